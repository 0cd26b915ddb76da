"""No way of reading leaves the source's other users waiting behind us, or changes their sessions."""

import sqlite3
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import replace

import pytest

from rig import PgBouncer, ServerDatabase
from tests.e2e.support.dialects import limited_user, make_items, make_table, on, on_servers, waiting_sessions
from tests.e2e.support.increments import BY_ID
from tests.e2e.support.output import Dataset
from tests.e2e.support.program import ONE_CONNECTION, wait_until

ROWS = 4000
ALL_IDS = list(range(1, ROWS + 1))
ITEMS = ["--table", "items"]
# Long enough to outlast anyone's patience, and yet over soon.
SLOWLY = ["--max-rows-per-second", 1500, "--retry-wait", 0]
# The other users' own limit on waiting for a lock. It is no measure of speed: they fail if it runs out.
PATIENCE = {"postgres": "SET lock_timeout = '2s'", "mysql": "SET lock_wait_timeout = 2, innodb_lock_wait_timeout = 2"}
CHANGE = "ALTER TABLE items ADD extra INTEGER"

WAYS = {
    "table": ["import", *ITEMS, "--columns", "id", "--target-dir", "out/items"],
    "query": [
        "import",
        *["--query", "SELECT id FROM items WHERE $CONDITIONS", "-m", 1],
        *["--target-dir", "out/items"],
    ],
    "incremental": ["import", *ITEMS, *BY_ID, "--target-dir", "out/items"],
    "all-tables": ["import-all-tables", "--warehouse-dir", "out"],
    "copy": ["copy", *ITEMS, "--to-connect", "sqlite:copy.db", "--create-table"],
}
every_way = pytest.mark.parametrize(
    "way", [name if name == "table" else pytest.param(name, marks=pytest.mark.exhaustive) for name in WAYS]
)


@pytest.fixture(params=["postgres", "mysql", "mysql-without-binlog"])
def source(request, new_database):
    """Without a binary log, connections to MySQL need a lock to share a snapshot."""
    with ExitStack() as stack:
        if request.param == "mysql-without-binlog":
            db = ServerDatabase.create(request.getfixturevalue("mysql_without_binlog"), "source")
        else:
            db = stack.enter_context(new_database(request.param))
        make_items(db, ROWS)
        make_table(db, "id INTEGER PRIMARY KEY", "g", 3, name="others")
        yield db


def start(ladle, db, way, *args):
    tool, *options = WAYS[way]
    return ladle.start(tool, *db.connect_args(), *options, *args)


def ids_read(ladle, way):
    if way != "copy":
        return Dataset(ladle.home / "out" / "items").ids()
    with sqlite3.connect(ladle.home / "copy.db") as copy:
        return sorted(row[0] for row in copy.execute("SELECT id FROM items"))


def impatient(db):
    session = db.session()
    session.run(PATIENCE[db.dialect])
    return session


@contextmanager
def users_at_work(db):
    """Each transaction writes to one table and then to the other, and none may fail."""
    done = threading.Event()

    def work(first, second):
        with impatient(db) as session:
            while not done.wait(0.01):
                session.run(f"BEGIN; UPDATE {first} SET id = id WHERE id = {1 + (first == 'items')}")
                time.sleep(0.02)
                session.run(f"UPDATE {second} SET id = id WHERE id = {1 + (first == 'items')}; COMMIT")

    with ThreadPoolExecutor() as pool:
        users = [pool.submit(work, "items", "others"), pool.submit(work, "others", "items")]
        try:
            yield
        finally:
            done.set()
    for user in users:
        user.result()


def wait_until_reading(ladle, running):
    def has_rows():
        assert running.process.poll() is None, running.wait().stderr
        return list(ladle.home.glob("out/.items.ladle/**/part-*")) or list(ladle.home.glob("copy.db-journal"))

    wait_until(has_rows, "rows are being read")


@every_way
def test_users_work_on_beside_a_long_report_and_an_open_writer(ladle, source, way):
    with source.session() as report, source.session() as writer, ThreadPoolExecutor() as background:
        sleep = "pg_sleep" if source.dialect == "postgres" else "SLEEP"
        long_report = background.submit(report.query, f"SELECT {sleep}(5) FROM items WHERE id = 9")
        writer.run("BEGIN; UPDATE items SET label = 'open' WHERE id = 7")
        with users_at_work(source):
            running = start(ladle, source, way)
            time.sleep(1.5)
            writer.run("COMMIT")
            running.wait().succeeded()
            long_report.result()
    assert ids_read(ladle, way) == ALL_IDS


@every_way
def test_reading_gives_way_to_a_change_that_waits_for_it(ladle, source, way):
    running = start(ladle, source, way, *SLOWLY)
    wait_until_reading(ladle, running)
    with impatient(source) as administrator:
        administrator.run(CHANGE)
    result = running.wait().succeeded()
    assert result.retries == 1
    assert ids_read(ladle, way) == ALL_IDS


@on_servers
def test_reading_gives_way_with_select_alone_and_names_the_way_to_hold_on(ladle, db):
    make_items(db, ROWS)
    reader = limited_user(db)
    running = start(ladle, reader, "table", *SLOWLY, "--retries", 0)
    wait_until_reading(ladle, running)
    with impatient(db) as administrator:
        administrator.run(CHANGE)
    running.wait().failed("gave way", "--lock-policy hold")

    running = start(ladle, reader, "table", *SLOWLY, "--retries", 0, "--lock-policy", "hold")
    wait_until_reading(ladle, running)
    db.run("TRUNCATE TABLE items")
    running.wait().succeeded()
    assert ids_read(ladle, "table") == ALL_IDS


@every_way
def test_waiting_behind_a_change_holds_no_other_table(ladle, source, way):
    with ThreadPoolExecutor() as background, source.session() as report:
        report.run("BEGIN; SELECT 1 FROM items WHERE id = 1")
        change = background.submit(source.run, CHANGE)
        wait_until(lambda: waiting_sessions(source), "the change waits")
        running = start(ladle, source, way)
        wait_until(lambda: len(waiting_sessions(source)) > 1, "the reading waits")
        with impatient(source) as administrator:
            administrator.run("ALTER TABLE others ADD extra INTEGER")
        report.run("COMMIT")
        change.result()
    running.wait().succeeded()
    assert ids_read(ladle, way) == ALL_IDS


def test_several_tables_share_a_snapshot_in_a_lull(ladle, mysql_without_binlog):
    db = ServerDatabase.create(mysql_without_binlog, "lull")
    make_items(db, 10)
    make_table(db, "id INTEGER PRIMARY KEY", "g", 3, name="others")
    assert ONE_CONNECTION not in start(ladle, db, "all-tables").wait().succeeded().stderr


@on("mysql")
def test_reading_of_myisam_gives_way_to_a_writer(ladle, db):
    # The server keeps its lock for as long as it has rows to send, so they must outweigh the sockets' buffers.
    make_table(db, "id INTEGER PRIMARY KEY, label TEXT", "g, REPEAT('x', 10000)", ROWS)
    db.run("ALTER TABLE items ENGINE = MyISAM")
    running = ladle.start("import", *db.connect_args(), *ITEMS, "--target-dir", "out/items", *SLOWLY)
    wait_until_reading(ladle, running)
    with impatient(db) as writer:
        writer.run("UPDATE items SET label = 'new' WHERE id = 1")
    assert running.wait().succeeded().retries == 1


@on("sqlite")
def test_sqlite_is_read_from_a_copy_once_a_writer_has_had_to_wait(ladle, db):
    make_items(db, ROWS)
    running = start(ladle, db, "table", *SLOWLY)
    wait_until_reading(ladle, running)
    with sqlite3.connect(db.path, timeout=2, autocommit=True) as writer:
        while running.process.poll() is None:
            writer.execute("UPDATE items SET label = random() WHERE id = 1")
            time.sleep(0.05)
    assert running.wait().succeeded().retries == 1
    assert ids_read(ladle, "table") == ALL_IDS


@pytest.mark.exhaustive
@on("postgres")
def test_pooled_sessions_keep_their_settings_and_ours_hold_in_every_transaction(ladle, db):
    db.run(
        "CREATE SCHEMA other; CREATE TABLE other.items AS SELECT 0.1::float8 + 0.2 AS id, ARRAY[date '2024-02-03'] d"
    )
    db.run(f"ALTER DATABASE {db.name} SET DateStyle = 'SQL, DMY'")
    with PgBouncer(db.server) as pooler, replace(db, server=pooler).session() as neighbour:
        through = replace(db, server=pooler, parameters="currentSchema=other")
        settings = "SELECT name, setting FROM pg_settings WHERE name <> 'application_name' ORDER BY 1"
        before = neighbour.query(settings)
        assert ladle.load(through, *ITEMS, "-m", 1).rows() == [("0.30000000000000004", "{2024-02-03}")]
        for tool in (
            ["list-tables"],
            ["eval", "--query", "SELECT * FROM items"],
            ["eval", "--query", "VACUUM other.items"],
            ["export", *ITEMS, "--export-dir", ladle.target.path],
        ):
            ladle.run(tool[0], *through.connect_args(), *tool[1:]).succeeded()
        assert neighbour.query(settings) == before
    assert db.query("SELECT count(*) FROM other.items") == [("2",)]
