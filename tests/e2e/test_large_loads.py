"""The ways of loading that only large jobs, or tables without an index, take."""

import signal

import pytest

from tests.e2e.support.dialects import limited_user, make_items, on, on_servers, sessions
from tests.e2e.support.loading import export, export_args, parquet, table_rows
from tests.e2e.support.program import wait_until

ROWS = 150_000


def tables(ladle, db):
    return sorted(ladle.run("list-tables", *db.connect_args()).succeeded().stdout.split())


def new_table_args(ladle, db, *options, last="x"):
    files = {"a.parquet": parquet(id=range(ROWS), name=["x"] * (ROWS - 1) + [last])}
    return export_args(ladle, db, files, "--create-table", "-m", 3, *options)


@on_servers
def test_large_new_table_gets_its_name_and_key_with_its_rows(ladle, db):
    make_items(db, ROWS)
    db.run("ANALYZE items" if db.dialect == "postgres" else "ANALYZE TABLE items")
    into = ["--to-connect", db.connect_args()[1], "--to-table", "twin", "--create-table", "--validate"]
    ladle.run("copy", *db.connect_args(), "--table", "items", *into).succeeded()
    assert tables(ladle, db) == ["items", "twin"]
    assert db.query("SELECT count(*) FROM items JOIN twin USING (id, label)") == db.query("SELECT count(*) FROM twin")
    assert int(db.query("SELECT count(*) FROM twin")[0][0]) == ROWS
    assert "ladle_load" not in export(ladle, db, "1,again\n", table="twin").failed("line 1 of")


@on("postgres")
def test_failure_late_in_a_large_new_table_leaves_nothing(ladle, db):
    ladle.run(*new_table_args(ladle, db, last="\0")).failed("NUL")
    assert tables(ladle, db) == []


@on_servers
def test_next_run_removes_what_a_killed_one_left_of_a_large_new_table(ladle, db):
    running = ladle.start(*new_table_args(ladle, db, "--max-rows-per-second", 20_000))
    wait_until(lambda: len(sessions(db)) >= 3, "several connections load")
    running.signal(signal.SIGKILL)
    wait_until(lambda: not sessions(db), "its sessions have ended")
    assert "items" not in tables(ladle, db)
    ladle.run(*new_table_args(ladle, db)).succeeded()
    assert tables(ladle, db) == ["items"]
    assert int(db.query("SELECT count(DISTINCT id) FROM items")[0][0]) == ROWS


@on("mysql")
@pytest.mark.parametrize("grants", ["CREATE, INSERT, SELECT", "CREATE, INSERT, SELECT, DROP"])
def test_large_new_table_needs_no_grant_to_rename(ladle, db, grants):
    ladle.run(*new_table_args(ladle, limited_user(db, grants))).succeeded()
    assert tables(ladle, db) == ["items"]
    assert db.query("SELECT count(*) FROM items") == [(str(ROWS),)]


@on("mysql")
@pytest.mark.parametrize("grants", ["SELECT, UPDATE", "SELECT, UPDATE, CREATE TEMPORARY TABLES"])
def test_update_on_a_key_without_an_index_counts_and_matches_as_with_one(ladle, db, grants):
    db.run(
        "CREATE TABLE items (code VARCHAR(5), n INT NOT NULL, price DECIMAL(30, 10), flags BIT(8));"
        "INSERT INTO items VALUES ('a', 0, 0, 0), ('b', 0, 0, 0), ('b', 0, 0, 0), (NULL, 0, 0, 0), ('z', 0, 0, 0)"
    )
    user, price = limited_user(db, grants), "12345678901234567890.0123456789"
    records = f"a,1,1,1\nnull,2,2,2\nb,3,3,3\nc,4,4,4\nA,5,{price},5\nnull,6,6,6\n"
    export(ladle, user, records + "z,null,0,0\n", "--update-key", "code").failed("line 7 of")
    result = export(ladle, user, records, "--update-key", "code").succeeded()
    assert "3 updated, 3 unmatched" in result.stderr
    # Under GTIDs, 5.7 makes no temporary table within a transaction.
    is_slow = "TEMPORARY" not in grants or db.query("SELECT VERSION()")[0][0].startswith("5.7")
    assert ("reads the whole table" in result.stderr) == is_slow
    found = [(code, int(n), int(f)) for code, n, f in db.query("SELECT code, n, flags + 0 FROM items ORDER BY 1")]
    assert found == [(None, 0, 0), ("a", 5, 5), ("b", 3, 3), ("b", 3, 3), ("z", 0, 0)]
    assert table_rows(db)[1][2] == price
