"""PostgreSQL, from the programs on PATH."""

import os
import signal
from typing import Any

import psycopg2

from rig.server import HOST, PASSWORD, USER, Server, find_program, free_port, version_of

AS_TEXT = psycopg2.extensions.new_type(tuple(psycopg2.extensions.string_types), "AS_TEXT", lambda text, _: text)


def postgres_program(name: str) -> str:
    prefix = os.environ.get("LADLE_POSTGRES_PREFIX")
    return find_program(
        name, prefix and os.path.join(prefix, "bin"), "run through ./dev, which puts PostgreSQL on PATH"
    )


class Postgres(Server):
    product = "PostgreSQL"
    dialect = "postgres"
    url_scheme = "postgresql"
    # Stops at once, yet frees shared memory and ends the backends, which SIGKILL would not.
    stop_signal = signal.SIGQUIT
    connection_error = psycopg2.OperationalError

    @property
    def version(self) -> tuple[int, ...]:
        return version_of(postgres_program("postgres"))

    def connect(self, database: str | None = None) -> Any:
        connection = psycopg2.connect(
            host=HOST, port=self.port, user=USER, password=PASSWORD, dbname=database or "postgres", sslmode="disable"
        )
        connection.autocommit = True
        if connection.server_version < 120_000:
            connection.cursor().execute("SET extra_float_digits = 3")
        psycopg2.extensions.register_type(AS_TEXT, connection)
        return connection

    def _initialise(self) -> None:
        (self.folder / "password").write_text(PASSWORD)
        method = "scram-sha-256" if self.version >= (10,) else "md5"
        options = f"--username={USER} --pwfile=password --auth={method} --encoding=UTF8 --locale=C -N"
        self._run([postgres_program("initdb"), f"--pgdata={self.data}", *options.split()])

    def _command(self) -> list[str]:
        settings = {
            "listen_addresses": HOST,
            "port": self.port,
            "unix_socket_directories": "",
            "ssl": "on",
            "ssl_cert_file": self.certificates.certificate,
            "ssl_key_file": self.certificates.key,
            "shared_buffers": f"{self.cache_mb}MB",
            "max_wal_size": "4GB",
            "fsync": "off",
            # Background work would show up in the measured CPU time.
            "autovacuum": "off",
        }
        return [postgres_program("postgres"), "-D", str(self.data), *(f"--{k}={v}" for k, v in settings.items())]


class PostgresStandby(Postgres):
    """Follows `primary` through a physical slot, and keeps copies of its logical ones. It needs version 17."""

    def __init__(self, primary: Server) -> None:
        super().__init__()
        self.primary = primary
        self.with_options("--hot_standby_feedback=on", "--sync_replication_slots=off")

    def _initialise(self) -> None:
        source = f"host={HOST} port={self.primary.port} user={USER} password={PASSWORD} dbname=postgres"
        options = f"--checkpoint=fast --no-sync --write-recovery-conf --create-slot --slot=standby --pgdata={self.data}"
        self._run([postgres_program("pg_basebackup"), f"--dbname={source}", *options.split()])


class PgBouncer(Postgres):
    """Hands each transaction to the one session that it keeps with `server`. It comes from the system's packages."""

    product = "PgBouncer"
    stop_signal = signal.SIGKILL

    def __init__(self, server: Server) -> None:
        super().__init__()
        self.server = server

    def _bring_up(self) -> None:
        self.port = free_port()
        (self.folder / "users").write_text(f'"{USER}" "{PASSWORD}"\n')
        (self.folder / "pool.ini").write_text(
            f"[databases]\n* = host={HOST} port={self.server.port}\n"
            f"[pgbouncer]\nlisten_addr = {HOST}\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\npool_mode = transaction\ndefault_pool_size = 1\n"
        )
        program = find_program("pgbouncer", "/usr/sbin:/usr/bin", "apt-get install --no-install-recommends pgbouncer")
        self._process = self._spawn([program, "pool.ini"])
        if not self._await(lambda: self.connect().close(), self.connection_error):
            raise self._failure("stopped while starting")
