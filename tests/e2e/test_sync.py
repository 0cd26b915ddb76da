"""`ladle sync` keeps the tables of a file up to date, each by its mode."""

import hashlib
import hmac
import itertools
import shutil
import signal

import pytest

from tests.e2e.support.dialects import insert_rows, limited_user, make_items, make_table, on, on_servers
from tests.e2e.support.increments import NOW, event_ids, make_events, new_event
from tests.e2e.support.program import faulty_disk, wait_until
from tests.e2e.support.syncs import Sync, appended, entry, merged


def ids(sync, table="events"):
    return sorted(sync.table(table)["id"].to_pylist())


def test_each_mode_follows_its_kind_of_change(ladle, db):
    make_events(db, 3)
    make_items(db, 3)
    db.run(
        "CREATE TABLE tmp_x (id INTEGER); CREATE TABLE clicks (id INTEGER PRIMARY KEY); INSERT INTO clicks VALUES (1)"
    )
    sync = Sync(ladle, db, "*", merged(), appended("clicks"), exclude=["tmp_*"])
    assert sync.run() == dict.fromkeys(["events", "items", "clicks"], "succeeded")
    assert sync.run() == {"events": "unchanged", "items": "succeeded", "clicks": "unchanged"}
    db.run(f"UPDATE events SET label = 'x', changed = {NOW[db.dialect]} WHERE id = 2; {new_event(db)}")
    db.run("DELETE FROM items WHERE id = 1; INSERT INTO clicks VALUES (2); CREATE TABLE later (id INTEGER)")
    assert sync.run()["later"] == "succeeded"
    assert [row[:2] for row in sync.rows("events")] == [(1, "new"), (2, "x"), (3, "new"), (4, "new")]
    assert (ids(sync, "items"), ids(sync, "clicks")) == ([2, 3], [1, 2])
    assert sync.attempt("--verify").succeeded().stdout.count("Equal.") == 4
    db.run("DELETE FROM events WHERE id = 1")
    assert "One row that differs has id=1" in sync.attempt("--verify").stdout
    assert sync.run("--only", "ev*", "--reload", "events") == {"events": "succeeded"}
    assert ids(sync) == [2, 3, 4]
    assert sync.attempt("--runs").succeeded().stdout.count("succeeded") == 4


@on_servers
def test_all_tables_are_of_one_moment(ladle, db):
    make_table(db, "id INTEGER PRIMARY KEY", "g", 4000, "big")
    make_events(db, 1)
    make_items(db, 1)
    sync = Sync(ladle, db, "*", appended(), m=1, max_rows_per_second=2000)
    running = sync.start()
    wait_until(lambda: sync.lake.exists() and list(sync.lake.iterdir()), "the largest table is being written")
    db.run(f"{new_event(db)}; DELETE FROM items")
    running.wait().succeeded()
    assert (ids(sync), ids(sync, "items")) == ([1], [1])


@on("sqlite")
def test_table_that_fails_or_disappears_holds_no_other_up(ladle, db):
    make_items(db, 2)
    make_events(db, 1)
    sync = Sync(ladle, db, "items", "events")
    sync.run()
    db.run(f"UPDATE items SET label = CAST(x'ff' AS TEXT); {new_event(db)}")
    sync.refused("items", "label")
    assert (ids(sync), ids(sync, "items")) == ([1, 2], [1, 2])
    db.run("DROP TABLE items")
    assert sync.run() == {"items": "gone", "events": "succeeded"}
    assert ids(sync, "items") == [1, 2]


@on("sqlite")
def test_rows_are_never_added_to_others_of_unknown_origin(ladle, db):
    make_events(db, 2)
    sync = Sync(ladle, db, appended())
    sync.run()
    sync.attempt("--drop").succeeded()
    sync.refused("events", "already has rows", "--reload", "last-value")
    db.run(new_event(db))
    sync.keys["tables"] = [appended(last_value=2)]
    sync.run()
    assert ids(sync) == [1, 2, 3]
    sync.keys["tables"] = [merged(last_value=2)]
    sync.refused("events", "--reload")
    for tables in ([merged()], ["events"], [appended()]):
        sync.keys["tables"] = tables
        sync.run(*["--reload", "events"] * (tables == [merged()]))
        assert ids(sync) == [1, 2, 3]


@on("sqlite")
def test_merged_target_that_was_lost_is_copied_again(ladle, db):
    make_events(db)
    db.run(new_event(db, changed="'2001-01-01 00:00:00'") + ";" + new_event(db))
    sync = Sync(ladle, db, merged())
    sync.run()
    shutil.rmtree(sync.lake)
    sync.run()
    assert ids(sync) == [1, 2]


@on("sqlite")
@pytest.mark.parametrize("target", ["files", "database"])
def test_run_that_is_killed_at_any_step_repeats_and_skips_no_row(ladle, db, new_database, target):
    make_events(db, 1)
    make_items(db, 1)
    with new_database("sqlite") as other:
        to = {"connect": f"sqlite:{other.path}"} if target == "database" else None
        sync = Sync(ladle, db, "items", appended(), to=to, m=1)
        for step in itertools.count(1):
            db.run(new_event(db))
            status = sync.attempt(wrapper=faulty_disk(KILL_AT_STEP=step)).status
            sync.run()
            assert (event_ids(other) if to else ids(sync)) == event_ids(db)
            if status != -signal.SIGKILL:
                break
    assert step > 5


@on("sqlite")
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
def test_killed_run_goes_on_with_the_tables_that_it_had_not_finished(ladle, db, how):
    make_table(db, "id INTEGER PRIMARY KEY, a INTEGER, b INTEGER", "g, g, g", 1000, "first")
    make_table(db, "id INTEGER PRIMARY KEY", "g", 2900, "second")
    sync = Sync(ladle, db, m=1, max_rows_per_second=2000)
    running = sync.start()
    wait_until(lambda: sync.lake.exists() and any("second" in each.name for each in sync.lake.iterdir()), "its turn")
    ladle.run("sync", "shop.yaml").failed("already running")
    running.signal(how)
    del sync.keys["max-rows-per-second"]
    assert sync.run() == {"first": "kept", "second": "succeeded"}
    assert sync.run() == {"first": "succeeded", "second": "succeeded"}


@on("postgres", "sqlite")
def test_resumed_import_reads_only_the_ranges_that_were_left(ladle, db):
    make_table(db, "id INTEGER PRIMARY KEY, version INTEGER", "g, 1", 400_000)
    args = ["--table", "items", "--resume", "-m", 1]
    running = ladle.start(*ladle.import_args(db, *args, "--max-rows-per-second", 100_000))
    wait_until(lambda: list(ladle.home.glob(".ladle/resume/*/range-0")), "a range is finished")
    running.signal(signal.SIGKILL)
    db.run("UPDATE items SET version = 2 WHERE id IN (1, 400000)")
    assert "more than one moment" in ladle.attempt(db, *args).summary
    rows = sorted((int(n), version) for n, version in ladle.target.rows())
    assert [n for n, _ in rows] == list(range(1, 400_001))
    assert (rows[0], rows[-1]) == ((1, "1"), (400_000, "2"))
    assert list(ladle.home.glob(".ladle/resume/*")) == []
    assert "Resumed" not in ladle.attempt(db, *args, "--replace").summary


def test_shards_go_into_one_table_with_a_position_each(ladle, db):
    for shard, count in (("orders_1", 3), ("orders_2", 1)):
        make_table(db, "id INTEGER PRIMARY KEY", "g", count, shard)
    sync = Sync(ladle, db, appended("orders_[0-9]*", into="orders", shard_column="shard"))
    sync.run()
    db.run("INSERT INTO orders_2 VALUES (2)")
    make_table(db, "id INTEGER PRIMARY KEY", "g", 1, "orders_3")
    sync.run()
    assert sync.rows("orders") == [(int(n), f"orders_{shard}") for n, shard in ("11", "12", "13", "21", "22", "31")]
    sync.attempt("--verify").succeeded()
    db.run("ALTER TABLE orders_3 ADD more INTEGER")
    sync.refused("orders", "orders_3", "'more'")


@on_servers
def test_shards_of_several_servers_and_schemas_are_merged_by_shard_and_key(ladle, db, new_database):
    with new_database("postgres") as other:
        for each in (db, other):
            make_events(each, 2)
        other.run(
            "CREATE SCHEMA old; CREATE TABLE old.events (LIKE events INCLUDING ALL);INSERT INTO old.events TABLE events"
        )
        sync = Sync(
            ladle, [db, other], merged(shard_column="shard"), merged("ol?.events", into="old", shard_column="shard")
        )
        for server, name in zip(sync.keys["from"], "ab", strict=True):
            server["name"] = name
        sync.run()
        other.run("UPDATE events SET label = 'x', changed = now() WHERE id = 1")
        sync.run()
    found = sorted((shard, n, label) for n, label, _, shard in sync.rows("events"))
    assert found == [("a/events", 1, "new"), ("a/events", 2, "new"), ("b/events", 1, "x"), ("b/events", 2, "new")]
    assert {row[3] for row in sync.rows("old")} == {"b/old.events"}


def test_masked_values_reach_no_file_or_message(ladle, db):
    rows = [("ann@example.org", 7, "hidden", "é"), ("bob@example.org", None, None, None)]
    insert_rows(db, "email VARCHAR(40) PRIMARY KEY, pin INTEGER, note VARCHAR(9) , name VARCHAR(9)", rows)
    (ladle.home / "key").write_text("pepper\n")
    masks = {"email": "sha256", "PIN": "hmac-sha256", "note": None}
    sync = Sync(ladle, db, entry("items", mask=masks), mask_key_file="key", mask={"name": "sha256"})
    result = sync.attempt("--verbose").succeeded()

    def sha(text):
        return hashlib.sha256(text.encode()).hexdigest()

    pin = hmac.new(b"pepper", b"7", "sha256").hexdigest()
    assert set(sync.rows("items")) == {(sha(rows[0][0]), pin, None, sha("é")), (sha(rows[1][0]), None, None, None)}
    sync.attempt("--verify").succeeded()
    written = b"".join(file.read_bytes() for file in (*sync.lake.rglob("*"), *ladle.home.rglob("*")) if file.is_file())
    assert b"example.org" not in written + result.stderr.encode()
    masks["emial"] = "sha256"
    sync.attempt().failed("'emial' matches no column")


@on("sqlite")
def test_masked_column_that_is_renamed_stops_its_table(ladle, db):
    for table in ("a", "b"):
        insert_rows(db, "id INTEGER, email TEXT", [(1, "x")], table)
    sync = Sync(ladle, db, mask={"email": "sha256"})
    sync.run()
    db.run("ALTER TABLE b RENAME email TO mail")
    sync.refused("b", "renamed")


@on("postgres")
def test_plan_changes_nothing_and_gives_the_grant_that_is_missing(ladle, db):
    make_events(db, 2)
    user = limited_user(db)
    make_items(db, 1)
    sync = Sync(ladle, user, "*", appended())
    result = sync.attempt("--plan")
    assert "Copy every row for the first time" in result.stdout
    assert not sync.lake.exists()
    assert not (ladle.home / ".ladle").exists()
    db.run(result.stdout.split("To allow that, run: ")[1].splitlines()[0])
    sync.run()
    assert "Add the rows past id = 2." in sync.attempt("--plan").succeeded().stdout


def test_suggested_file_runs_and_holds_no_password(ladle, db):
    make_events(db, 2)
    make_table(db, "id INTEGER PRIMARY KEY", "g", 2, "click_log")
    db.run(f"CREATE TABLE {db.quote('null')} (id INTEGER)")
    url, *login = db.connect_args()[1:]
    ladle.run("sync", "--init", url, "shop.yaml", *login).succeeded()
    ladle.run("sync", "--init", url, "shop.yaml", *login).failed("already exists")
    ladle.environment["DB_PASSWORD"] = login[-1] if login else ""
    assert not login or login[-1] not in (ladle.home / "shop.yaml").read_text()
    lines = ladle.run("sync", "shop.yaml").succeeded().stdout.splitlines()
    assert [line.split()[:3] for line in lines[1:]] == [
        ["click_log", "append", "2"],
        ["events", "merge", "2"],
        ["null", "replace", "0"],
    ]


@on("sqlite")
def test_terminal_shows_the_tables_under_way(ladle, db):
    make_items(db, 1000)
    Sync(ladle, db, max_rows_per_second=1000).run()
    terminal = ladle.start_on_terminal("sync", "shop.yaml")
    terminal.wait_for("0 of 1 tables done, now items")
    assert terminal.wait() == 0
