"""A hot standby of a PostgreSQL server."""

from rig import Postgres, ServerDatabase
from rig.postgres import postgres_program
from tests.e2e.support.program import wait_until


class Standby(Postgres):
    """It makes no slot and sends no feedback, so its primary can be one that other tests share."""

    def __init__(self, primary):
        super().__init__()
        self.primary = primary

    def _initialise(self):
        login = ServerDatabase(self.primary, "postgres")
        source = f"host={login.via_host} port={self.primary.port} user={login.user} password={login.password}"
        self._run([postgres_program("pg_basebackup"), "-d", source, "-D", str(self.data), "-R", "-N", "-c", "fast"])


def await_replay(standby):
    """Returns once the standby has all that its primary has written so far."""
    ((position,),) = ServerDatabase(standby.primary, "postgres").query("SELECT pg_current_wal_lsn()")
    has_replayed = f"SELECT 1 WHERE pg_last_wal_replay_lsn() >= '{position}'"
    wait_until(lambda: ServerDatabase(standby, "postgres").query(has_replayed), "the standby has caught up")
