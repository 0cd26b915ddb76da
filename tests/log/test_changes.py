"""Inserts, updates and deletes reach each kind of target from the log alone."""

import re
import threading
import time
from contextlib import suppress
from itertools import product
from pathlib import Path

import pytest

from tests.e2e.support.program import faulty_disk
from tests.e2e.support.syncs import entry, texts
from tests.log.support import BINLOGS, ITEMS, Capture, on, started

TARGETS = ["parquet", "sqlite", "postgres", "mysql"]
# PostgreSQL stores it apart from its row, and leaves it out of the log where it does not change.
LARGE = "(SELECT string_agg(md5(n::text || {}), '') FROM generate_series(1, 400) n)"
DOCUMENTS = f"""CREATE TABLE items (id INT PRIMARY KEY, n INT, body TEXT);
    INSERT INTO items SELECT g, 0, {LARGE.format("g")} FROM generate_series(1, 5) g"""


@pytest.fixture(params=TARGETS)
def target(request, new_database):
    files = {"parquet": None, "sqlite": "sqlite"}
    return files[request.param] if request.param in files else new_database(request.param)


def test_changes_arrive_and_an_idle_run_commits_nothing(ladle, db):
    capture = started(ladle, db)
    capture.after(
        "INSERT INTO items VALUES (4, NULL); UPDATE items SET label = 'B' WHERE id = 2; DELETE FROM items WHERE id = 1"
    )
    assert capture.report()["items"]["rows"] == 3
    files = {path: path.stat().st_mtime_ns for path in capture.lake.rglob("*.parquet")}
    assert capture.run() == {"items": "unchanged"}
    assert files == {path: path.stat().st_mtime_ns for path in capture.lake.rglob("*.parquet")}
    capture.after("DELETE FROM items")
    assert capture.table("items").column_names == ["id", "label"]
    capture.after("INSERT INTO items VALUES (1, 'again')")
    assert capture.run("--verify") == {"items": "succeeded"}


@on("postgres", "mysql")
def test_old_key_goes_in_any_order_of_moves(ladle, db, target):
    capture = started(ladle, db, target=target)
    if target not in (None, "sqlite"):
        target.run(f"ALTER TABLE items ADD UNIQUE (label{'(9)' * (target.dialect == 'mysql')})")
    moves = [(1, 9), (2, 1), (9, 2), (3, 4), (4, 5)]
    db.run("".join(f"UPDATE items SET id = {new} WHERE id = {old};" for old, new in moves))
    capture.after("INSERT INTO items VALUES (3, 'new'), (7, 'brief'); DELETE FROM items WHERE id = 7")


@on("postgres", "mysql")
def test_key_of_several_columns_changes_only_in_its_case_or_its_zeros(ladle, db, target):
    table = "CREATE TABLE items (n DECIMAL(9, 2), name VARCHAR(9), v INT, PRIMARY KEY (name, n))"
    capture = started(ladle, db, f"{table}; INSERT INTO items VALUES (1.25, 'a', 1), (2.25, 'a', 2)", target=target)
    capture.after("UPDATE items SET name = 'A' WHERE v = 1; DELETE FROM items WHERE v = 2")


@on("postgres")
def test_numbers_that_are_equal_but_written_apart_are_one_key(ladle, db):
    capture = started(ladle, db, "CREATE TABLE items (id NUMERIC PRIMARY KEY); INSERT INTO items VALUES (1.0)")
    capture.after("UPDATE items SET id = 1.00")


@on("postgres")
def test_large_value_that_did_not_change_stays(ladle, db, target):
    capture = started(ladle, db, DOCUMENTS, target=target)
    capture.after(f"""UPDATE items SET n = 1 WHERE id < 4; UPDATE items SET id = 12 WHERE id = 2;
        UPDATE items SET id = 2 WHERE id = 3; UPDATE items SET body = {LARGE.format(9)} WHERE id = 4;
        UPDATE items SET n = 2, id = id + 20 WHERE id IN (2, 4)""")


@on("postgres")
def test_large_value_that_did_not_change_keeps_its_mask_and_is_in_each_event(ladle, db):
    capture = started(ladle, db, DOCUMENTS, entry("items", mask={"id": "sha256", "body": "sha256"}), history=True)
    read = {key: body for _, key, _, body in capture.events()}
    for n in (1, 2):
        db.run(f"UPDATE items SET n = {n}; UPDATE items SET n = n + 10 WHERE id = 1")
        capture.run()
    assert [(key, body) for _, key, _, body in capture.events()[5:] if read[key] != body] == []
    assert (len(capture.events()), capture.copies()) == (17, {})


@on(*BINLOGS)
def test_cells_that_a_minimal_image_lacks_keep_their_values(ladle, db, target):
    table = "CREATE TABLE items (id INT PRIMARY KEY, n INT DEFAULT 7, at DATE, price DECIMAL(9, 2))"
    capture = started(
        ladle, db, f"{table}; INSERT INTO items VALUES (1, 1, '2024-02-03', 1.25), (2, 2, NULL, 2.25)", target=target
    )
    minimal = "SET binlog_row_image = MINIMAL;"
    capture.after(
        f"{minimal} UPDATE items SET n = 5; UPDATE items SET id = 3 WHERE id = 1; DELETE FROM items WHERE id = 2"
    )
    capture.after(f"{minimal} INSERT INTO items (id) VALUES (9)", copied={"items": "binlog_row_image"})


def test_only_what_follows_a_truncate_is_left(ladle, db):
    capture = started(ladle, db)
    db.run("INSERT INTO items VALUES (8, 'gone'); TRUNCATE TABLE items; INSERT INTO items VALUES (9, 'stays')")
    capture.run()
    assert capture.stored("items") == [("9", "stays")]


@pytest.mark.since(postgres=11)
def test_history_has_each_change_in_order(ladle, db):
    capture = started(ladle, db, history=True)
    db.run("UPDATE items SET label = 'A' WHERE id = 1; UPDATE items SET id = 4 WHERE id = 2")
    capture.run()
    db.run("TRUNCATE TABLE items; INSERT INTO items VALUES (5, 'e')")
    capture.run()
    capture.run("--reload", "items")
    old = "b" if db.dialect == "mysql" else None
    assert capture.events() == [
        *(("read", n, label) for n, label in enumerate("abc", 1)),
        *[("update", 1, "A"), ("delete", 2, old), ("insert", 4, "b"), ("truncate", None, None), ("insert", 5, "e")],
        *[("truncate", None, None), ("read", 5, "e")],
    ]
    changes = [row for row in capture.table("items").to_pylist() if row["ladle_op"] in ("update", "insert")]
    assert all(row["ladle_position"] and row["ladle_time"].year >= 2025 for row in changes)


@on("postgres", "mysql")
def test_history_in_a_database_has_no_key_and_keeps_its_events_over_a_new_column(ladle, db, target):
    capture = started(ladle, db, target=target, history=True)
    db.run("DELETE FROM items WHERE id = 1; ALTER TABLE items ADD n INT; INSERT INTO items VALUES (1, 'x', 7)")
    capture.run()
    if target:
        events = texts(capture.target, "SELECT ladle_seq, ladle_op, id, n FROM items WHERE ladle_seq > 1")
        assert events == [("2", "delete", "1", None), ("3", "insert", "1", "7")]
    else:
        assert [(event[0], event[-1]) for event in capture.events()[3:]] == [("delete", None), ("insert", 7)]


def test_one_of_three_equal_rows_is_deleted(ladle, db):
    identity = "ALTER TABLE items REPLICA IDENTITY FULL" if db.dialect == "postgres" else "DO 0"
    capture = started(ladle, db, f"CREATE TABLE items (a INT, b INT); {identity}")
    capture.after("INSERT INTO items VALUES (1, NULL), (1, NULL), (1, NULL)")
    one = "WHERE ctid = (SELECT min(ctid::text) FROM items)::tid" if db.dialect == "postgres" else "LIMIT 1"
    capture.after(f"DELETE FROM items {one}", copied={"items": "no key"})
    assert len(capture.stored("items")) == 2


def test_rows_written_during_the_first_copy_arrive_once(ladle, db):
    for name in ("a", "b"):
        db.run(f"CREATE TABLE {name} (writer INT, n INT)")
        db.run(f"ALTER TABLE {name} REPLICA IDENTITY FULL" if db.dialect == "postgres" else "DO 0")
    capture, done = Capture(ladle, db), threading.Event()

    def write(writer):
        with db.session() as session:
            for n in range(10**9):
                session.query(f"INSERT INTO {'ab'[n % 2]} VALUES ({writer}, {n})")
                if done.is_set():
                    return

    writers = [threading.Thread(target=write, args=(n,)) for n in range(3)]
    for writer in writers:
        writer.start()
    try:
        capture.run()
        capture.run("--reload", "b")
    finally:
        done.set()
        for writer in writers:
            writer.join()
    capture.catch_up("a", "b")


@on("postgres", "mysql")
def test_shards_of_two_servers_follow_into_one_table(ladle, db, new_database, kind):
    other = new_database("no-gtids" if kind == "mysql" else kind)
    for each in (db, other):
        each.run(ITEMS.replace("items", "items_1") + ";" + ITEMS.replace("items", "items_2"))
    capture = Capture(ladle, [db, other], entry("items_*", into="items", shard_column="shard", columns=["id"]))
    for server, name in zip(capture.keys["from"], ("east", "west"), strict=True):
        server["name"] = name
    capture.run()
    db.run("DELETE FROM items_1 WHERE id > 1; DELETE FROM items_2")
    other.run("DELETE FROM items_1; UPDATE items_2 SET id = id + 10")
    capture.run()
    assert capture.rows("items") == [(1, "east/items_1"), *((n, "west/items_2") for n in (11, 12, 13))]
    assert capture.copies() == {}


@on("mysql")
def test_target_that_was_removed_is_copied_again(ladle, db):
    capture = started(ladle, db, target="sqlite")
    capture.target.run("DROP TABLE items")
    capture.after("INSERT INTO items VALUES (4, 'd')", copied={"items": "removed"})


@on("postgres", "mysql")
def test_table_that_fails_or_is_left_out_catches_up_later(ladle, db):
    capture = started(ladle, db, f"{ITEMS}; {ITEMS.replace('items', 'more')}", target="sqlite")
    capture.target.run("ALTER TABLE more RENAME TO away; CREATE VIEW more AS SELECT * FROM away")
    db.run("DELETE FROM items WHERE id = 1; DELETE FROM more WHERE id = 1")
    capture.refused("more")
    db.run("DELETE FROM items WHERE id = 2; DELETE FROM more WHERE id = 2")
    assert capture.run("--only", "items") == {"items": "succeeded"}
    capture.target.run("DROP VIEW more; ALTER TABLE away RENAME TO more")
    capture.catch_up("items", "more")


@on("postgres", "mysql")
def test_large_transaction_arrives_whole_in_bounded_memory_and_no_clear_value_reaches_a_file(ladle, db):
    digits = "(SELECT 0 d UNION ALL " + " UNION ALL ".join(f"SELECT {n}" for n in range(1, 10)) + ")"
    tables = ", ".join(f"{digits} d{n}" for n in range(5))
    number = " + ".join(f"{10**n} * d{n}.d" for n in range(5))
    table = "CREATE TABLE items (id INT PRIMARY KEY, secret TEXT)"
    capture = started(ladle, db, table, entry("items", mask={"secret": "sha256"}))
    db.run(f"INSERT INTO items SELECT {number}, repeat('private!', 200) FROM {tables}")
    running = capture.start()
    peak, spilled = 0, b""
    process = Path(f"/proc/{running.process.pid}")
    while running.process.poll() is None:
        with suppress(OSError, TypeError):  # It may have just ended.
            peak = max(peak, int(re.search(r"VmHWM:\s*(\d+)", (process / "status").read_text())[1]))
            for link in (process / "fd").iterdir():
                if not spilled and re.search(r"/ladle-\w{6} \(deleted\)", str(link.readlink())):
                    spilled = link.read_bytes()
        time.sleep(0.01)
    running.wait().succeeded()
    assert capture.table("items").num_rows == 100_000
    assert peak < 256_000
    assert spilled
    assert b"private!" not in spilled


KILLED_IN_CI = [("postgres", "sqlite", True), ("mysql", "parquet", False)]


@pytest.mark.parametrize(
    ("kind", "target", "history"),
    [
        pytest.param(*case, marks=[] if case in KILLED_IN_CI else pytest.mark.exhaustive)
        for case in product(["postgres", "mysql"], ["parquet", "sqlite"], [False, True])
    ],
    indirect=["target"],
)
def test_each_change_arrives_once_wherever_a_run_is_killed(ladle, db, target, history):
    capture = started(ladle, db, target=target, history=history)
    step = 0
    while True:
        step += 1
        db.run(f"INSERT INTO items VALUES ({step + 10}, 'new'); DELETE FROM items WHERE id = {step + 9}")
        if capture.attempt(wrapper=faulty_disk(KILL_AT_STEP=step)).status == 0:
            break
        capture.run()
        assert capture.copies() == {}
    assert step > 3
    if history:
        assert len(capture.stored("items")) == 3 + 2 * step - 1
    else:
        assert capture.is_equal()
