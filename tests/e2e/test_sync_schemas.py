"""A sync's targets follow their sources' columns, and a database gets their keys too."""

import signal

import pytest

from tests.e2e.support.dialects import DIALECTS, end_sessions, limited_user, on, on_servers
from tests.e2e.support.increments import make_events, new_event
from tests.e2e.support.program import wait_until
from tests.e2e.support.syncs import Sync, appended, entry, login, merged, texts

SHOP = """
CREATE TABLE teams (id INTEGER PRIMARY KEY, code VARCHAR(9) NOT NULL UNIQUE, boss INTEGER);
CREATE TABLE staff (id INTEGER PRIMARY KEY, team INTEGER NOT NULL REFERENCES teams, mentor INTEGER REFERENCES staff);
CREATE TABLE lands (code VARCHAR(2) PRIMARY KEY);
CREATE TABLE trips (id INTEGER PRIMARY KEY, land VARCHAR(2) REFERENCES lands, who INTEGER REFERENCES staff);
INSERT INTO teams VALUES (1, 'a', 2); INSERT INTO staff VALUES (1, 1, 2), (2, 1, NULL);
INSERT INTO lands VALUES ('fr'); INSERT INTO trips VALUES (1, 'fr', 1);
ALTER TABLE teams ADD FOREIGN KEY (boss) REFERENCES staff
"""
SHOP_TABLES = ["teams", "staff", "lands", "trips"]
CHECKED = {"sqlite": "PRAGMA foreign_keys = ON; "}


@pytest.fixture
def source(new_database):
    with new_database("postgres") as database:
        yield database


def assert_equal(source, db, *tables):
    for table in tables:
        assert texts(db, f"SELECT * FROM {table}") == texts(source, f"SELECT * FROM {table}")


def assert_refused(db, statement):
    with pytest.raises(Exception, match=r"(?i)foreign key|null|unique|duplicate"):
        db.run(CHECKED.get(db.dialect, "") + statement)


def test_database_gets_not_null_and_keys_and_is_replaced_despite_them(ladle, source, db):
    source.run(SHOP)
    to = login(db)
    to["connect"] += "?foreign_keys=on" * (db.dialect == "sqlite")
    sync = Sync(ladle, source, to=to)
    for change in (
        "SELECT 1",
        "INSERT INTO staff VALUES (3, 1, 3); UPDATE teams SET boss = 3; UPDATE trips SET who = 3;"
        " DELETE FROM staff WHERE id < 3",
    ):
        source.run(change)
        assert "warning" not in sync.attempt().succeeded().stderr
        assert_equal(source, db, *SHOP_TABLES)
        for row in (
            "teams VALUES (1, 'b', NULL)",
            "teams VALUES (2, NULL, NULL)",
            "teams VALUES (2, 'b', 9)",
            "trips VALUES (2, 'de', NULL)",
        ):
            assert_refused(db, f"INSERT INTO {row}")
    sync.run("--only", "staff")
    assert_equal(source, db, *SHOP_TABLES)
    sync.run("--verify")
    if db.dialect != "mysql":
        assert_refused(db, "INSERT INTO teams VALUES (2, 'a', NULL)")


@on("mysql")
def test_keys_are_copied_by_a_login_that_may_only_read(ladle, db, new_database):
    db.run("CREATE TABLE teams (id INTEGER PRIMARY KEY)")
    db.run("CREATE TABLE staff (team INTEGER, FOREIGN KEY (team) REFERENCES teams (id))")
    with new_database("mysql") as target:
        Sync(ladle, limited_user(db), to=login(target)).run()
        assert_refused(target, "INSERT INTO staff VALUES (9)")


@on_servers
def test_rows_are_added_to_parents_before_their_children_without_any_ddl(ladle, source, db):
    for each in (source, db):
        each.run("CREATE TABLE z (id INTEGER PRIMARY KEY)")
        each.run("CREATE TABLE a (id INTEGER PRIMARY KEY, FOREIGN KEY (id) REFERENCES z (id))")
    db.run("CREATE TABLE ladle_commits (token VARCHAR(64) PRIMARY KEY)")
    source.run("INSERT INTO z SELECT generate_series(1, 9); INSERT INTO a SELECT generate_series(1, 9)")
    Sync(ladle, source, appended("*"), to=login(limited_user(db, "SELECT, INSERT, DELETE"))).run()
    assert_equal(source, db, "a", "z")


@on("postgres")
def test_keys_that_a_killed_run_had_lifted_are_put_back(ladle, source, db):
    for each in (source, db):
        each.run(SHOP.replace("REFERENCES lands", "REFERENCES lands ON DELETE CASCADE"))
    keys = "SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint WHERE contype = 'f' ORDER BY 1"
    before = db.query(keys)
    sync = Sync(ladle, source, "*", entry("lands", after_sql="SELECT pg_sleep(600)"), to=login(db), m=1)
    running = sync.start()
    wait_until(lambda: db.query("SELECT pid FROM pg_stat_activity WHERE query = 'SELECT pg_sleep(600)'"), "it is stuck")
    running.signal(signal.SIGKILL)
    end_sessions(db)
    assert db.query(keys) != before
    del sync.keys["tables"]
    sync.run()
    assert db.query(keys) == before
    assert_equal(source, db, *SHOP_TABLES)


class Target:
    """Reads a sync's table `t` back as dictionaries of text."""

    def __init__(self, ladle, source, db, *tables, **top):
        self.db = db
        self.sync = Sync(ladle, source, *tables, to=db and login(db), **top)

    def rows(self, *columns):
        if self.db:
            return texts(self.db, f"SELECT {', '.join(columns)} FROM t")
        return [
            tuple(None if row[name] is None else str(row[name]) for name in columns)
            for row in self.sync.table("t").sort_by("id").to_pylist()
        ]

    def columns(self):
        if not self.db:
            return self.sync.table("t").column_names
        with self.db.session() as session:
            cursor = session.connection.cursor()
            cursor.execute("SELECT * FROM t")
            return [column[0] for column in cursor.description]


@pytest.fixture(params=["files", *DIALECTS])
def target(request, new_database, source):
    source.run(
        "CREATE TABLE t (id INTEGER PRIMARY KEY, n INTEGER NOT NULL, label VARCHAR(3) NOT NULL, changed TIMESTAMP)"
    )
    source.run("INSERT INTO t VALUES (1, 10, 'one', now())")
    if request.param == "files":
        yield None
    else:
        with new_database(request.param) as database:
            yield database


modes = pytest.mark.parametrize("mode", [entry("t"), appended("t"), merged("t")], ids=["replace", "append", "merge"])


@modes
def test_target_follows_gained_widened_and_renamed_columns(ladle, source, target, mode):
    copy, replaces = Target(ladle, source, target, mode), "mode" not in mode
    copy.sync.run()
    source.run(
        "ALTER TABLE t ADD more INTEGER DEFAULT 5, ALTER n TYPE BIGINT, ALTER label TYPE VARCHAR(9),"
        " ALTER n DROP NOT NULL"
    )
    source.run("INSERT INTO t VALUES (2, 5000000000, 'longer', now(), 6), (3, NULL, '', now(), NULL)")
    assert "gained 'more'" in copy.sync.attempt().succeeded().stdout
    assert copy.rows("id", "n", "label", "more") == [
        ("1", "10", "one", "5" if replaces else None),
        ("2", "5000000000", "longer", "6"),
        ("3", None, "", None),
    ]
    source.run("ALTER TABLE t RENAME label TO title; INSERT INTO t VALUES (4, 1, 'four', now(), 7)")
    copy.sync.run()
    copy.sync.run()
    assert copy.rows("id", "title")[-1] == ("4", "four")
    assert ("label" in copy.columns()) != replaces
    if mode == appended("t"):
        assert copy.rows("id", "label", "title")[::3] == [("1", "one", None), ("4", None, "four")]


@modes
def test_any_other_change_needs_a_new_copy(ladle, source, target, mode):
    copy = Target(ladle, source, target, mode)
    copy.sync.run()
    source.run("ALTER TABLE t ALTER n TYPE TEXT USING 'ten'")
    if "mode" in mode:
        copy.sync.refused("t", "changed 'n'", "--reload")
        assert copy.rows("n") == [("10",)]
    copy.sync.run(*["--reload", "t"] * ("mode" in mode))
    source.run("INSERT INTO t VALUES (2, 'two', 'two', now())")
    copy.sync.run()
    assert copy.rows("id", "n") == [("1", "ten"), ("2", "two")]


@on("sqlite")
def test_schema_change_can_stop_the_table(ladle, db):
    make_events(db, 1)
    sync = Sync(ladle, db, on_schema_change="stop")
    sync.run()
    db.run("ALTER TABLE events ADD more INTEGER")
    sync.refused("events", "gained 'more'", "on-schema-change")
    assert "more" not in sync.table("events").column_names
    sync.run("--reload", "events")
    sync.run()
    assert "more" in sync.table("events").column_names


def test_names_that_the_target_cannot_tell_apart_are_refused(ladle, source, db):
    source.run("CREATE TABLE a AS SELECT 1 AS id; CREATE TABLE b AS SELECT 2 AS id")
    first, second = ("é" * 32 + "1", "é" * 32 + "2") if db.dialect == "postgres" else ("Items", "items")
    sync = Sync(ladle, source, entry("a", into=first), entry("b", into=second), to=login(db))
    sync.attempt().failed("would both go to", "into")


def test_another_database_gets_all_rows_and_not_only_the_new_ones(ladle, source, db, new_database):
    make_events(source, 2)
    Sync(ladle, source, appended("events"), to=login(db)).run()
    source.run(new_event(source))
    with new_database(db.dialect) as other:
        Sync(ladle, source, appended("events"), to=login(other)).run()
        assert texts(other, "SELECT id FROM events") == [("1",), ("2",), ("3",)]


@on_servers
def test_plan_gives_the_grants_that_the_target_lacks(ladle, source, db):
    source.run("CREATE TABLE old AS SELECT 1 AS id; CREATE TABLE fresh AS SELECT 2 AS id")
    db.run("CREATE TABLE old (id INTEGER); INSERT INTO old VALUES (9)")
    db.run("REVOKE CREATE ON SCHEMA public FROM PUBLIC" if db.dialect == "postgres" else "SELECT 1")
    sync = Sync(ladle, source, to=login(limited_user(db, "SELECT, INSERT")))
    lines = sync.attempt("--plan").stdout.splitlines()[1:]
    fresh, old = (line.partition("To allow that, run: ")[2] for line in lines)
    assert old.startswith("GRANT DELETE ON")
    db.run(fresh + old)
    sync.attempt("--plan").succeeded()
    with pytest.raises(Exception, match="exist"):
        db.query("SELECT * FROM fresh")
    sync.run()
    assert_equal(source, db, "old", "fresh")
