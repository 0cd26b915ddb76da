"""MySQL from $LADLE_MYSQL_PREFIX, and MariaDB from the system's packages."""

import os
import signal
import ssl
from pathlib import Path
from typing import Any

import pymysql

from rig.server import HOST, PASSWORD, USER, Server, find_program, version_of


class MySql(Server):
    """With `binlog`, transactions have positions by which a client can align snapshots without a lock."""

    product = "MySQL"
    dialect = "mysql"
    url_scheme = "mysql"
    stop_signal = signal.SIGKILL
    connection_error = pymysql.OperationalError

    def __init__(self, *, cache_mb: int = 128, keep_data: Path | None = None, binlog: bool = True) -> None:
        super().__init__(cache_mb=cache_mb, keep_data=keep_data)
        self.binlog = binlog

    @property
    def version(self) -> tuple[int, ...]:
        return version_of(self.program())

    @property
    def needs_rsa(self) -> bool:
        return self.version < (8,)

    def connect(self, database: str | None = None) -> Any:
        # caching_sha2_password needs TLS for a user's first login.
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        tls.load_verify_locations(self.certificates.ca)
        return pymysql.connect(
            host=HOST,
            port=self.port,
            user=USER,
            password=PASSWORD,
            database=database,
            ssl=tls if self.version >= (8,) else None,
            ssl_disabled=self.version < (8,),
            autocommit=True,
            conv=pymysql.converters.encoders,
            client_flag=pymysql.constants.CLIENT.MULTI_STATEMENTS,
            local_infile=True,
        )

    def program(self, name: str = "mysqld") -> str:
        folder = os.path.join(os.environ.get("LADLE_MYSQL_PREFIX", "/nonexistent"), "bin")
        return find_program(name, folder, "run through ./dev, which sets LADLE_MYSQL_PREFIX")

    def _storage_options(self) -> list[str]:
        return ["--no-defaults", f"--datadir={self.data}", "--innodb-doublewrite=OFF", "--innodb-use-native-aio=OFF"]

    def _product_options(self) -> list[str]:
        positions = ["--log-bin=binlog", "--gtid-mode=ON", "--enforce-gtid-consistency=ON"]
        positions = positions if self.binlog else ["--skip-log-bin"]
        # The package of 5.7 does not find its own error messages.
        messages = [f"--lc-messages-dir={Path(self.program()).parents[1]}/share/mysql"] if self.version < (8,) else []
        return ["--loose-mysqlx=OFF", "--server-id=1", *positions, *messages]

    def _initialise(self) -> None:
        self._run(
            [self.program(), *self._storage_options(), "--initialize-insecure", "--loose-auto-generate-certs=OFF"]
        )

    def _command(self) -> list[str]:
        accounts = self.folder / "accounts.sql"
        accounts.write_text(
            f"CREATE USER IF NOT EXISTS {USER} IDENTIFIED BY '{PASSWORD}';\n"
            f"GRANT ALL ON *.* TO {USER} WITH GRANT OPTION;\n"
            "DROP USER IF EXISTS root@localhost;\n"
        )
        settings = {
            "bind-address": HOST,
            "port": self.port,
            "socket": "socket",
            "pid-file": self.folder / "pid",
            "init-file": accounts,
            "skip-name-resolve": "ON",
            "ssl-ca": self.certificates.ca,
            "ssl-cert": self.certificates.certificate,
            "ssl-key": self.certificates.key,
            "character-set-server": "utf8mb4",
            "max-allowed-packet": "64M",
            "local-infile": "ON",
            "secure-file-priv": self.folder,
            "innodb-buffer-pool-size": f"{self.cache_mb}M",
            "innodb-flush-log-at-trx-commit": 2,
            "sync-binlog": 0,
        }
        options = [f"--{name}={value}" for name, value in settings.items()]
        return [self.program(), *self._storage_options(), *options, *self._product_options()]


class MariaDb(MySql):
    product = "MariaDB"

    def program(self, name: str = "mariadbd") -> str:
        remedy = "apt-get install --no-install-recommends mariadb-server-core mariadb-client-core"
        return find_program(name, "/usr/sbin:/usr/bin", remedy)

    def _product_options(self) -> list[str]:
        return ["--log-bin=binlog", "--server-id=1"] if self.binlog else []

    def _initialise(self) -> None:
        self._run([self.program("mariadb-install-db"), *self._storage_options(), "--skip-test-db"])


def mysql_flavour() -> type[MySql]:
    return MariaDb if os.environ.get("LADLE_TEST_MARIADB") == "1" else MySql
