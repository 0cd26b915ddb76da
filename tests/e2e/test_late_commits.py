"""A transaction that commits late, with a lower id or an earlier time, still arrives once."""

import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tests.e2e.support.dialects import limited_user, make_table, on, on_servers, sessions
from tests.e2e.support.increments import (
    APPEND_BY_TIME,
    BY_ID,
    BY_TIME,
    EVENTS,
    NO_WAIT,
    AsJob,
    ByHint,
    both_ways,
    event_ids,
    make_events,
    new_event,
)
from tests.e2e.support.program import wait_until
from tests.e2e.support.standby import Standby, await_replay

BY_TIME_APPENDING = [*BY_TIME, "--append"]
by_id_or_time = pytest.mark.parametrize("mode", [BY_ID, BY_TIME_APPENDING], ids=["id", "time"])


@on_servers
@both_ways
@by_id_or_time
def test_position_stays_below_a_transaction_that_outlasts_the_wait(ladle, db, way, mode):
    make_events(db, 1)
    runs = way(ladle, limited_user(db), *EVENTS, *mode, *NO_WAIT)
    runs.run()
    with db.session() as late:
        late.run("BEGIN; " + new_event(db))
        db.run(new_event(db))
        result = runs.run()
        if way is AsJob:
            assert ladle.target.ids() == [1, 3]
        else:
            assert ladle.target.ids() == [1]
            assert "is still open" in result.stderr
        late.run("COMMIT")
    runs.run()
    runs.run()
    assert ladle.target.ids() == [1, 2, 3]


@on_servers
@by_id_or_time
def test_transaction_that_ends_within_the_wait_arrives_in_that_run(ladle, db, mode):
    make_events(db, 1)
    with db.session() as late:
        late.run("BEGIN; " + new_event(db))
        db.run(new_event(db))
        running = ByHint(ladle, db, *EVENTS, *mode, "--incremental-wait", 60).start()
        at_fence = "query LIKE '%virtualtransaction%'" if db.dialect == "postgres" else "info LIKE 'LOCK TABLES%'"
        wait_until(lambda: sessions(db, at_fence), "the import waits")
        late.run("COMMIT")
    running.wait().succeeded()
    assert ladle.target.ids() == [1, 2, 3]


@on("postgres")
@both_ways
@pytest.mark.parametrize(
    ("mode", "taken", "insert"),
    [
        (BY_ID, "nextval('events_id_seq')", "currval('events_id_seq'), 'late', now()"),
        (APPEND_BY_TIME, "now()", "DEFAULT, 'late', now()"),
    ],
    ids=["id", "time"],
)
def test_value_that_was_taken_and_not_yet_written_is_waited_for(ladle, db, way, mode, taken, insert):
    make_events(db, 1)
    runs = way(ladle, db, *EVENTS, *mode, *NO_WAIT, "--incremental-overlap", 0)
    with db.session() as late:
        late.run(f"BEGIN; SELECT {taken}")
        db.run(new_event(db))
        runs.run()
        late.run(f"INSERT INTO events VALUES ({insert}); COMMIT")
    runs.run()
    assert ladle.target.ids() == [1, 2, 3]


@on("postgres")
def test_first_import_of_which_nothing_is_safe_fails(ladle, db):
    make_events(db)
    with db.session() as late:
        late.run("BEGIN; " + new_event(db))
        db.run(new_event(db))
        ladle.attempt(db, *EVENTS, *BY_ID, *NO_WAIT).failed("still open", "--incremental-wait")
    assert ladle.target.surroundings() == {}


@on("postgres")
def test_job_moves_on_although_some_hidden_transaction_is_always_open(ladle, db):
    make_events(db, 1)
    # The job cannot remember the rows of a query that changes from day to day.
    query = ["--query", "SELECT id, changed, current_date FROM events WHERE $CONDITIONS", "-m", 1]
    runs = AsJob(ladle, limited_user(db), *query, *BY_TIME_APPENDING, *NO_WAIT)
    for expected in ([], [1], [1, 2]):
        with db.session() as report:
            report.run("BEGIN; SELECT 1")
            runs.run()
            report.run("COMMIT")
        assert ladle.target.ids() == expected
        db.run(new_event(db))


@on("postgres")
def test_job_keeps_asking_for_the_ids_that_a_cached_sequence_left_out(ladle, db):
    make_events(db)
    db.run("ALTER SEQUENCE events_id_seq CACHE 20")
    runs = AsJob(ladle, db, *EVENTS, *BY_ID)
    with db.session() as first, db.session() as second:
        for _ in range(3):
            first.run(new_event(db))
            second.run(new_event(db))
            runs.run()
    assert ladle.target.ids() == [1, 2, 3, 21, 22, 23]


@on("mysql")
@by_id_or_time
def test_job_on_a_replica_picks_up_what_no_fence_saw(ladle, db, mode):
    make_events(db, 3)
    ((changed,),) = db.query("SELECT changed FROM events WHERE id = 2")
    db.run("DELETE FROM events WHERE id = 2; SET GLOBAL read_only = ON")
    try:
        runs = AsJob(ladle, db, *EVENTS, *mode)
        runs.run()
        db.run(f"INSERT INTO events VALUES (2, 'late', '{changed}')")
        runs.run()
        runs.run()
    finally:
        db.run("SET GLOBAL read_only = OFF")
    assert ladle.target.ids() == [1, 2, 3]


@pytest.fixture
def standby(db):
    """The same database on a hot standby."""
    with Standby(db.server) as server:
        yield replace(db, server=server)


@pytest.mark.exhaustive
@on("postgres")
@by_id_or_time
def test_job_on_a_standby_takes_late_commits_once(ladle, db, standby, mode):
    make_events(db, 1)
    runs = AsJob(ladle, standby, *EVENTS, *mode, *NO_WAIT)
    with db.session() as seen, db.session() as unseen:
        seen.run("BEGIN; " + new_event(db))
        unseen.run("BEGIN; SELECT nextval('events_id_seq')")
        db.run(new_event(db))
        for late, end in [(seen, ""), (unseen, "INSERT INTO events VALUES (3, 'late', now());"), (seen, "BEGIN;")]:
            await_replay(standby.server)
            runs.run()
            assert ladle.target.ids() == event_ids(db)
            late.run(end + "COMMIT")
    assert ladle.target.ids() == [1, 2, 3, 4]


@on_servers
def test_job_with_more_gaps_than_a_query_names_loses_none_that_is_in_doubt(ladle, db):
    make_table(db, "id INTEGER PRIMARY KEY", "2 * g", 1500)
    runs = AsJob(ladle, limited_user(db), "--table", "items", *BY_ID, *NO_WAIT, last_value=0)
    with db.session() as late:
        late.run("BEGIN; INSERT INTO items VALUES (3), (2999)")
        runs.run()
        assert ladle.target.ids() == list(range(2, 3001, 2))
        late.run("COMMIT")
    runs.run()
    assert ladle.target.ids() == sorted([3, 2999, *range(2, 3001, 2)])


@pytest.mark.exhaustive
@on("mysql")
def test_overlap_too_large_to_remember_shrinks_and_repeats_nothing(ladle, db):
    make_table(db, "id INTEGER PRIMARY KEY, changed DATETIME", "g, NOW() - INTERVAL 9 SECOND", 100_001)
    runs = AsJob(ladle, limited_user(db), "--table", "items", *BY_TIME_APPENDING)
    runs.run()
    runs.run()
    assert ladle.target.ids() == list(range(1, 100_002))


def keep_writing(db, seed, done):
    chance = random.Random(seed)
    with db.session() as session:
        while not done.is_set():
            session.run("BEGIN")
            for _ in range(chance.randint(1, 3)):
                time.sleep(chance.random() * 0.03)
                session.run(new_event(db))
            time.sleep(chance.choice([0, 0, 0.05, 0.3]))
            session.run("ROLLBACK" if chance.random() < 0.15 else "COMMIT")


def import_under_writers(ladle, db, runs, seconds):
    done, chance = threading.Event(), random.Random(1)
    with ThreadPoolExecutor() as pool:
        writers = [pool.submit(keep_writing, db, seed, done) for seed in range(5)]
        try:
            deadline = time.monotonic() + seconds
            while time.monotonic() < deadline:
                if isinstance(runs, AsJob):
                    running = runs.start()
                    time.sleep(chance.random() * 0.25)
                    running.signal(signal.SIGKILL)
                runs.run()
            wait_until(lambda: len(event_ids(db)) > 20, "the writers have committed rows")
        finally:
            done.set()
    for writer in writers:
        writer.result()
    runs.run()
    assert ladle.target.ids() == event_ids(db)


@pytest.mark.parametrize(("dialect", "mode"), [("postgres", BY_TIME_APPENDING), ("mysql", BY_ID)])
def test_job_equals_the_table_after_writers_rollbacks_and_kills(ladle, db, mode):
    make_events(db, 1)
    import_under_writers(ladle, db, AsJob(ladle, limited_user(db), *EVENTS, *mode, *NO_WAIT), 1)


@pytest.mark.exhaustive
@on_servers
@by_id_or_time
@pytest.mark.parametrize(("way", "only_select"), [(AsJob, False), (AsJob, True), (ByHint, False)])
def test_target_equals_the_table_after_a_longer_storm(ladle, db, mode, way, only_select):
    make_events(db, 1)
    user = limited_user(db) if only_select else db
    import_under_writers(ladle, db, way(ladle, user, *EVENTS, *mode, "--incremental-wait", 1), 2.5)
