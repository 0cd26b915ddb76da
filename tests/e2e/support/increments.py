"""A table that keeps changing, and the two ways to keep importing it."""

import re

import pytest

from tests.e2e.support.dialects import DIALECTS

BY_ID = ["--incremental", "append", "--check-column", "id"]
BY_TIME = ["--incremental", "lastmodified", "--check-column", "changed"]
APPEND_BY_TIME = ["--incremental", "append", "--check-column", "changed"]
NO_WAIT = ["--incremental-wait", 0]
EVENTS = ["--table", "events"]
RECORD_PASSWORD = "-Dsqoop.metastore.client.record.password=true"

IDS = {"postgres": "BIGSERIAL", "mysql": "BIGINT AUTO_INCREMENT", "sqlite": "INTEGER"}
NOW = {"postgres": "now()", "mysql": "NOW(6)", "sqlite": "strftime('%Y-%m-%d %H:%M:%f', 'now')"}


def make_events(db, count=0, time_type=None):
    time_type = time_type or DIALECTS[db.dialect].timestamp
    db.run(f"CREATE TABLE events (id {IDS[db.dialect]} PRIMARY KEY, label VARCHAR(40), changed {time_type})")
    db.run("CREATE INDEX events_changed ON events (changed)")
    for _ in range(count):
        db.run(new_event(db))


def new_event(db, label="new", changed=None):
    return f"INSERT INTO events (label, changed) VALUES ('{label}', {changed or NOW[db.dialect]})"


def event_ids(db):
    return sorted(int(row[0]) for row in db.query("SELECT id FROM events"))


class ByHint:
    """Runs as a script does that passes the printed value to the next run."""

    def __init__(self, ladle, db, *args, last_value=None):
        self.ladle, self.args, self.last_value = ladle, ladle.import_args(db, *args), last_value

    def start(self, *args, **how):
        last = [] if self.last_value is None or "--last-value" in args else ["--last-value", self.last_value]
        return self.ladle.start(*self.args, *last, *args, name="sqoop", **how)

    def run(self, *args):
        result = self.start(*args).wait().succeeded()
        if hint := re.search(r"  --last-value (.*)", result.stderr):
            self.last_value = hint[1]
        return result


class AsJob:
    def __init__(self, ladle, db, *args, last_value=None, store=()):
        self.ladle, self.store = ladle, store
        last = [] if last_value is None else ["--last-value", last_value]
        self.job("--create", "nightly", "--", *ladle.import_args(db, *args, *last)).succeeded()

    def job(self, *args):
        return self.ladle.run("job", RECORD_PASSWORD, *self.store, *args, name="sqoop")

    def start(self, *args, **how):
        return self.ladle.start("job", *self.store, "--exec", "nightly", "--", *args, name="sqoop", **how)

    def run(self, *args):
        return self.start(*args).wait().succeeded()

    @property
    def last_value(self):
        shown = re.search(r"^incremental.last.value = (.*)", self.job("--show", "nightly").succeeded().stdout, re.M)
        return shown and shown[1]


both_ways = pytest.mark.parametrize("way", [ByHint, AsJob])


def store_args(db):
    """The options that keep jobs in a database."""
    return db.connect_args("meta-")
