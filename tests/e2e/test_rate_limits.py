"""--max-rows-per-second and --max-bytes-per-second. A busy machine can only make a run slower, so no upper bounds."""

import signal
import time
from contextlib import contextmanager

import pytest

from tests.e2e.support.dialects import make_table, on
from tests.e2e.support.output import Dataset
from tests.e2e.support.program import wait_until

COLUMNS = "id INTEGER PRIMARY KEY, note VARCHAR(100)"
NOTE = "x" * 90


@contextmanager
def taking_at_least(seconds):
    start = time.monotonic()
    yield
    assert time.monotonic() - start >= seconds


def make_notes(db, rows, name="items"):
    make_table(db, COLUMNS, f"g, '{NOTE}'", rows, name)


@pytest.mark.parametrize("limit", [("--max-rows-per-second", 4000), ("--max-bytes-per-second", 384_000)])
@on("postgres")
def test_connections_share_the_rate(ladle, db, limit):
    make_notes(db, 2000)
    with taking_at_least(0.5):
        output = ladle.load(db, "--table", "items", "-m", 3, *limit)
    assert output.ids() == list(range(1, 2001))


@on("sqlite")
def test_tables_share_a_rate_that_the_site_sets(ladle, db):
    for name in "abc":
        make_notes(db, 10, name)
    lake = ladle.target.path.parent
    with taking_at_least(0.5):
        ladle.run(
            "import-all-tables", "-D", "ladle.max-rows-per-second=60", *db.connect_args(), "--warehouse-dir", lake
        ).succeeded()
    assert [len(Dataset(lake / name).rows()) for name in "abc"] == [10, 10, 10]


@on("sqlite")
def test_export_is_paced_and_still_names_bad_records(ladle, db):
    db.run(f"CREATE TABLE items ({COLUMNS})")
    source = ladle.home / "in.csv"
    source.write_text("".join(f"{'bad' if i == 70 else i},note\n" for i in range(1, 102)))
    export = ["export", *db.connect_args(), "--table", "items", "--export-dir", source, "--max-rows-per-second", 250]
    ladle.run(*export).failed("line 70")
    with taking_at_least(0.4):
        ladle.run(*export, "--rejects", ladle.home / "rejects").succeeded()
    assert "bad,note" in (ladle.home / "rejects").read_text()
    assert db.query("SELECT count(*), sum(id) FROM items") == [(100, 5081)]


@on("sqlite")
def test_copy_is_paced(ladle, db):
    make_notes(db, 100)
    db.run(f"CREATE TABLE twin ({COLUMNS})")
    tables = ["--table", "items", "--to-connect", db.connect_args()[1], "--to-table", "twin"]
    with taking_at_least(0.4):
        ladle.run("copy", *db.connect_args(), *tables, "--max-rows-per-second", 250).succeeded()
    assert db.query("SELECT count(*), sum(id) FROM twin") == [(100, 5050)]


def test_ctrl_c_ends_the_wait(ladle, db):
    make_notes(db, 100)
    running = ladle.start(*ladle.import_args(db, "--table", "items", "-m", 1, "--max-bytes-per-second", 1))
    wait_until(lambda: any(ladle.target.path.parent.iterdir()), "the import stages")
    time.sleep(0.1)
    assert running.signal(signal.SIGINT).status != 0
    assert not any(ladle.target.path.parent.iterdir())


@on("postgres")
@pytest.mark.since(postgres=12)
def test_the_server_waits_for_a_slow_reader(ladle, db):
    make_table(db, "id INTEGER PRIMARY KEY, note TEXT", "g, repeat('x', 60000)", 250)
    limits = ("statement_timeout", "idle_in_transaction_session_timeout", "tcp_user_timeout")
    db.run("; ".join(f"ALTER DATABASE {db.name} SET {name} = 400" for name in limits))
    with taking_at_least(1):
        output = ladle.load(db, "--table", "items", "-m", 2, "--max-rows-per-second", 250)
    assert output.ids() == list(range(1, 251))


@on("sqlite")
@pytest.mark.parametrize("value", ["-1", "fast", "1.5"])
def test_a_rate_is_a_whole_number(ladle, db, value):
    ladle.attempt(db, "--table", "items", "--max-rows-per-second", value).failed("--max-rows-per-second")
