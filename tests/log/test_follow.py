"""--follow keeps the targets up to date until it is stopped."""

import signal

import pytest

from rig import ServerDatabase
from tests.e2e.support.syncs import entry
from tests.log.support import ITEMS, SERVERS, Capture, await_idle_slots, on, started


def follows(follower, capture, script, table="items"):
    capture.db.run(script)
    follower.wait_until(
        lambda: capture.target.query(f"SELECT 1 FROM sqlite_master WHERE name = '{table}'") and capture.is_equal(table),
        f"{table} has: {script}",
    )


def test_changes_arrive_as_they_commit_and_are_counted(ladle, db):
    db.run(ITEMS)
    capture = Capture(ladle, db, target="sqlite")
    follower = capture.follow().wait_until_started()
    assert follower.url.startswith("http://127.0.0.1:")
    follows(follower, capture, "DELETE FROM items WHERE id = 1; INSERT INTO items VALUES (4, 'd')")
    follows(follower, capture, "ALTER TABLE items ADD n INT; UPDATE items SET n = id")
    follower.wait_until(lambda: follower.metric("changes_total") == 5, "all are counted")
    assert follower.metric("copies_total") == 1
    follows(follower, capture, "ALTER TABLE items ADD tier INT DEFAULT 7")
    assert any("held_log_bytes" in name for name in follower.metrics()) or db.dialect == "mysql"
    assert "already running" in capture.attempt().stderr
    assert "Synced" in follower.stop().stdout
    capture.after("DELETE FROM items WHERE id = 2")


@on("postgres", "mysql")
def test_new_tables_and_those_of_other_modes_are_run_at_each_interval(ladle, db):
    capture = started(
        ladle, db, f"{ITEMS}; CREATE TABLE whole (n INT)", "*", entry("whole", mode="replace"), target="sqlite"
    )
    follower = capture.follow("--follow-interval", 1).wait_until_started()
    follows(follower, capture, "INSERT INTO whole VALUES (1)", "whole")
    follows(follower, capture, ITEMS.replace("items", "more"), "more")
    follows(follower, capture, "DELETE FROM more WHERE id = 1", "more")
    follower.stop()


@on("postgres", "mysql", "mariadb")
def test_it_outlasts_a_restart_and_a_crash_of_its_source(ladle, kind):
    with SERVERS[kind]() as server:
        capture = started(ladle, ServerDatabase.create(server, "shop"), target="sqlite")
        follower = capture.follow().wait_until_started()
        for n, how in enumerate([signal.SIGINT if kind == "postgres" else signal.SIGTERM, None], 1):
            follows(follower, capture, f"INSERT INTO items VALUES ({n + 10}, 'before')")
            server.stop(how)
            server.start_again()
            follows(follower, capture, f"DELETE FROM items WHERE id = {n}")
        assert follower.metric("copies_total") == 0
        assert "Trying again" in follower.stop().stderr


@on("postgres")
def test_it_stops_when_its_position_is_lost(ladle, db):
    capture = started(ladle, db)
    await_idle_slots(db)
    db.run("SELECT pg_drop_replication_slot(slot_name) FROM pg_replication_slots WHERE database = current_database()")
    result = capture.follow().running.wait()
    assert result.status == 1
    assert "--reload" in result.stdout


@on("mysql")
@pytest.mark.parametrize("address", ["nowhere", "127.0.0.1:99999"])
def test_address_that_is_none_is_refused(ladle, db, address):
    Capture(ladle, db).attempt("--follow", "--metrics-address", address).failed("--metrics-address")
