"""Random transactions, DDL and kills. After each run that ends, every target equals its source."""

import random
from collections import Counter

import pytest

from tests.e2e.support.program import faulty_disk
from tests.e2e.support.syncs import entry, texts
from tests.log.support import Capture

TABLES = ["one", "two"]


class Model:
    def __init__(self, db, seed):
        self.db, self.rng, self.counts = db, random.Random(seed), Counter()
        self.extras = {table: [] for table in TABLES}
        for table in TABLES:
            db.run(f"CREATE TABLE {table} (id INT PRIMARY KEY, n INT, body TEXT)")

    def body(self):
        # Random digits do not compress, so PostgreSQL stores a long text apart from its row.
        return self.rng.choice(["NULL", "''", "'é😀'", f"'{self.rng.randbytes(2000).hex()}'"])

    def change(self, session):
        rng, table = self.rng, self.rng.choice(TABLES)
        key, other = rng.randrange(30), rng.randrange(30)
        is_free = not session.query(f"SELECT 1 FROM {table} WHERE id = {other}")
        column = rng.choice(["n", *self.extras[table]])
        choices = {
            "update": f"UPDATE {table} SET {column} = {other} WHERE id BETWEEN {key} AND {key + 3}",
            "update body": f"UPDATE {table} SET body = {self.body()} WHERE id = {key}",
            "delete": f"DELETE FROM {table} WHERE id = {key}",
        }
        if is_free:
            choices = {"insert": f"INSERT INTO {table} (id, n, body) VALUES ({other}, {key}, {self.body()})"}
            choices["key change"] = f"UPDATE {table} SET id = {other} WHERE id = {key}"
        self.do(session, *rng.choice(list(choices.items())))

    def do(self, session, name, statement):
        self.counts[name] += 1
        session.query(statement)

    def transaction(self, session):
        session.query("BEGIN")
        for _ in range(self.rng.randrange(1, 6)):
            if self.rng.random() < 0.15:
                session.query("SAVEPOINT s")
                self.change(session)
                self.do(session, "savepoint", "ROLLBACK TO SAVEPOINT s")
            self.change(session)
        ending = "ROLLBACK" if self.rng.random() < 0.1 else "COMMIT"
        self.do(session, ending.lower(), ending)

    def ddl(self, session):
        table = self.rng.choice(TABLES)
        extras, new = self.extras[table], f"c{self.counts.total()}"
        action = self.rng.choice(["add", "add with default", "truncate", *["drop"] * len(extras)])
        if action == "drop":
            self.do(session, "ddl", f"ALTER TABLE {table} DROP {extras.pop(self.rng.randrange(len(extras)))}")
        elif action == "truncate":
            self.do(session, "ddl", f"TRUNCATE TABLE {table}")
        else:
            extras.append(new)
            self.do(session, "ddl", f"ALTER TABLE {table} ADD {new} INT{' DEFAULT 7' * (action != 'add')}")

    def write(self):
        with self.db.session() as session:
            for _ in range(self.rng.randrange(8)):
                self.ddl(session) if self.rng.random() < 0.04 else self.transaction(session)


def replayed(capture, table):
    """The rows that a history's events add up to, in the columns that never change."""
    rows = {}
    for operation, key, n, body, *_ in capture.events(table):
        if operation == "truncate":
            rows.clear()
        elif operation == "delete":
            del rows[key]
        else:
            assert (key in rows) == (operation == "update")
            rows[key] = (str(key), None if n is None else str(n), body)
    return sorted(rows.values(), key=repr)


def check_model(ladle, db, target, rounds, seed):
    model = Model(db, seed)
    capture = Capture(
        ladle, db, entry("*", history=target == "history"), target="sqlite" if target == "sqlite" else None
    )
    for _ in range(rounds):
        model.write()
        while model.rng.random() < 0.5:
            counts_sends = {"SENDS_COUNT": 1} if model.rng.random() < 0.4 else {}
            step = model.rng.randrange(1, 120 if counts_sends else 30)
            status = capture.attempt(wrapper=faulty_disk(KILL_AT_STEP=step, **counts_sends)).status
            assert status in (0, -9)
            model.counts["kill"] += status != 0
            model.write()
        capture.run()
        model.counts.update(run=1, copy=len(capture.copies()))
        for table in TABLES:
            if target == "history":
                assert replayed(capture, table) == texts(db, f"SELECT id, n, body FROM {table}")
            else:
                assert capture.stored(table) == texts(db, f"SELECT * FROM {table}")
    assert model.counts["copy"] < rounds
    return model.counts


@pytest.mark.parametrize("target", ["parquet", "sqlite", "history"])
def test_target_equals_its_source_after_every_run(ladle, db, kind, target):
    check_model(ladle, db, target, 8, f"{kind} {target}")


@pytest.mark.exhaustive
@pytest.mark.parametrize("target", ["parquet", "sqlite", "history"])
def test_target_equals_its_source_after_hundreds_of_runs(ladle, db, kind, target):
    print(dict(check_model(ladle, db, target, 150, f"long {kind} {target}")))
