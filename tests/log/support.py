"""Syncs in the mode log, and whether their targets equal their sources."""

import re
import signal
from urllib.request import urlopen

import pytest

from rig import MariaDb, MySql, Postgres, SqliteDatabase
from tests.e2e.support.program import wait_until
from tests.e2e.support.syncs import Sync, login, texts

SERVERS = {
    "postgres": lambda: Postgres().with_options("--wal_level=logical", "--wal_writer_delay=10ms"),
    "mysql": MySql,
    "no-gtids": lambda: MySql().with_options("--gtid-mode=OFF", "--loose-binlog-row-metadata=FULL"),
    "mariadb": lambda: MariaDb().with_options("--binlog-format=ROW"),
}
BINLOGS = ["mysql", "no-gtids", "mariadb"]
ITEMS = (
    "CREATE TABLE items (id INT PRIMARY KEY, label VARCHAR(40)); INSERT INTO items VALUES (1, 'a'), (2, 'b'), (3, 'c')"
)


def on(*kinds):
    return pytest.mark.parametrize("kind", kinds)


def await_idle_slots(db):
    """PostgreSQL's sender outlives its client for a moment, in which it holds its slot and may still move it."""
    active = "SELECT 1 FROM pg_replication_slots WHERE database = current_database() AND active"
    wait_until(lambda: not db.query(active), "no sender holds a slot")


class Capture(Sync):
    """By default into Parquet. With a `target` database, into that."""

    def __init__(self, ladle, db, *tables, target=None, **top):
        if target == "sqlite":
            target = SqliteDatabase(ladle.home / "target.db")
        super().__init__(ladle, db, *tables, **{"to": target and login(target), "mode": "log", "m": 2, **top})
        self.db, self.target = db, target

    def stored(self, table):
        if self.target:
            return texts(self.target, f"SELECT * FROM {table}")
        return sorted((tuple(None if v is None else str(v) for v in row) for row in self.rows(table)), key=repr)

    def is_equal(self, table="items"):
        return self.stored(table) == texts(self.db, f"SELECT * FROM {table}")

    def copies(self):
        """By table, why the last run copied it again."""
        remarks = {name: " ".join(table["remarks"]) for name, table in self.report().items()}
        return {name: text for name, text in remarks.items() if "It was copied" in text}

    def catch_up(self, *tables, copied=None):
        """Runs, and finds those tables equal. `copied` has a word of the reason for each that had to be read."""
        self.run()
        for table in tables or ["items"]:
            assert self.stored(table) == texts(self.db, f"SELECT * FROM {table}")
        assert self.copies().keys() == (copied or {}).keys(), self.copies()
        for table, word in (copied or {}).items():
            assert word in self.copies()[table]

    def after(self, script, *tables, copied=None):
        self.db.run(script)
        self.catch_up(*tables, copied=copied)

    def events(self, table="items"):
        """Those of a history, in order, each as its operation and its values."""
        rows = sorted(self.table(table).to_pylist(), key=lambda row: (row["ladle_seq"], repr(row)))
        return [(row["ladle_op"], *(v for name, v in row.items() if not name.startswith("ladle_"))) for row in rows]

    def follow(self, *args):
        return Follower(self.start("--follow", "--metrics-address", "127.0.0.1:0", *args))


def started(ladle, db, script=ITEMS, *tables, **how):
    """A sync that has made its first copy."""
    db.run(script)
    capture = Capture(ladle, db, *tables, **how)
    capture.run()
    return capture


class Follower:
    def __init__(self, running):
        self.running = running
        self.url = re.search(r"http://\S+", running.process.stderr.readline().decode())[0]

    def metrics(self):
        with urlopen(self.url) as reply:
            samples = [line.rsplit(" ", 1) for line in reply.read().decode().splitlines() if line[0] != "#"]
        return {name: float(value) for name, value in samples}

    def metric(self, name, table="items"):
        return self.metrics().get(f'ladle_sync_{name}{{sync="shop",table="{table}"}}')

    def wait_until(self, condition, what):
        def holds():
            assert self.running.process.poll() is None, self.running.wait().stderr
            return condition()

        wait_until(holds, what)

    def wait_until_started(self):
        self.wait_until(lambda: self.metric("lag_seconds") is not None, "it reads the log")
        return self

    def stop(self):
        return self.running.signal(signal.SIGTERM).succeeded()
