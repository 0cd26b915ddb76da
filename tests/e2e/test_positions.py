"""A position never passes a row that could still appear, and no budget is met by forgetting."""

import random
import shutil
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import datetime

import pytest

from tests.e2e.support.dialects import DIALECTS, insert_rows, limited_user, make_table, on, on_servers, series, sessions
from tests.e2e.support.increments import (
    APPEND_BY_TIME,
    BY_ID,
    BY_TIME,
    EVENTS,
    NO_WAIT,
    NOW,
    AsJob,
    ByHint,
    both_ways,
    event_ids,
    make_events,
    new_event,
)
from tests.e2e.support.program import wait_until

ITEMS = ["--table", "items"]
MERGE = [*BY_TIME, "--merge-key", "id"]
BY_BATCH = ["--incremental", "append", "--check-column", "batch"]


def in_zone(db, hours):
    if db.dialect == "postgres":
        return f"SET TIME ZONE {hours}; "
    return f"SET time_zone = '{hours:+03}:00'; "


@on("sqlite")
def test_times_in_mixed_forms_are_ordered_together(ladle, db):
    forms = ["2024-01-01 10:00:00", "2024-01-02T10:00:00+0000", "1704448800", "2024-01-05T10:00:00.000001Z", ""]
    insert_rows(db, "id INT PRIMARY KEY, changed TEXT", list(enumerate(forms)))
    runs = ByHint(ladle, db, *ITEMS, *BY_TIME, "--append")
    runs.run()
    db.run("INSERT INTO items VALUES (5, '2024-01-05 10:00:00.000002'), (6, '1704448801')")
    runs.run()
    assert ladle.target.ids() == list(range(7))
    db.run("INSERT INTO items VALUES (7, '06/01/2024')")
    assert "'06/01/2024', which is no time" in runs.start().wait().stderr


@on_servers
@pytest.mark.parametrize(
    ("way", "mode"),
    [(AsJob, MERGE), (ByHint, MERGE), (AsJob, APPEND_BY_TIME), (ByHint, [*BY_TIME, "--append"])],
    ids=["job-merge", "merge", "job-append", "append"],
)
def test_writer_in_a_zone_behind_ours_loses_no_row(ladle, db, way, mode):
    make_events(db)
    runs = way(ladle, db, *EVENTS, *mode)
    for _ in range(3):
        db.run(in_zone(db, -5) + new_event(db))
        runs.run()
    assert ladle.target.ids() == [1, 2, 3]


def clock_at(utc):
    """Settings under which a session's clock stands still on the day that `autumn` changes it."""
    return f"time_zone='Autumn/Fall',timestamp={int(datetime.fromisoformat(f'2025-10-26 {utc}Z').timestamp())}"


@pytest.fixture
def autumn(db):
    """A zone whose clocks go back from 03:00 to 02:00 at 2025-10-26 01:00 UTC."""
    db.run(
        "REPLACE INTO mysql.time_zone VALUES (9000, 'N');"
        "REPLACE INTO mysql.time_zone_name VALUES ('Autumn/Fall', 9000);"
        "REPLACE INTO mysql.time_zone_transition_type VALUES (9000, 0, 3600, 0, 'CET'), (9000, 1, 7200, 1, 'CEST');"
        "REPLACE INTO mysql.time_zone_transition VALUES (9000, 1743296400, 1), (9000, 1761440400, 0)"
    )


@on("mysql")
@pytest.mark.usefixtures("autumn")
@pytest.mark.parametrize("time_type", ["TIMESTAMP NULL", "DATETIME"])
@pytest.mark.parametrize(
    "mode", [MERGE, [*BY_TIME, "--append"], APPEND_BY_TIME], ids=["merge", "lastmodified", "append"]
)
@both_ways
def test_rows_of_the_hour_that_clocks_repeat_arrive_once(ladle, db, time_type, mode, way):
    make_events(db, time_type=time_type)
    runs = way(ladle, db, *EVENTS, "--columns", "id", *mode)
    for written, read in [("00:45", "00:50"), ("01:10", "01:15"), ("02:10", "02:15")]:
        db.run(f"SET {clock_at(written)}; " + new_event(db, changed="NOW()"))
        (ladle.home / "clock").write_text(f"sessionVariables={clock_at(read)}")
        runs.run("--connection-param-file", "clock")
    assert ladle.target.ids() == [1, 2, 3]


@on("mysql")
@pytest.mark.parametrize("mode", [MERGE, [*BY_TIME, "--append"]], ids=["merge", "append"])
def test_update_that_waits_for_a_row_lock_arrives_later_with_select_alone(ladle, db, mode):
    make_events(db, 2)
    runs = ByHint(ladle, limited_user(db), *EVENTS, *mode, *NO_WAIT)
    runs.run()
    with db.session() as holder, ThreadPoolExecutor() as background:
        holder.run("BEGIN; SELECT id FROM events WHERE id = 1 FOR UPDATE")
        update = background.submit(db.run, "UPDATE events SET label = 'slow', changed = NOW(6) WHERE id = 1")
        wait_until(lambda: sessions(db, "info LIKE 'UPDATE%'"), "the update waits")
        db.run(new_event(db))
        runs.run()
        holder.run("COMMIT")
        update.result()
    runs.run()
    rows = [row[:2] for row in ladle.target.rows()]
    assert (rows.count(("1", "slow")), rows.count(("3", "new"))) == (1, 1)


@on("postgres")
@pytest.mark.parametrize("default", ["DEFAULT nextval('blocks')", ""], ids=["default", "application"])
def test_job_goes_back_for_the_ids_that_a_stepped_sequence_leaves_to_writers(ladle, db, default):
    db.run(f"CREATE SEQUENCE blocks INCREMENT 50; CREATE TABLE items (id BIGINT {default} PRIMARY KEY)")
    db.run(f"INSERT INTO items SELECT nextval('blocks') FROM {series(3000)}")
    runs = AsJob(ladle, limited_user(db), *ITEMS, *BY_ID)
    for late in (2, 3, 149_949):
        runs.run()
        db.run(f"INSERT INTO items VALUES ({late})")
    runs.run()
    assert ladle.target.ids() == sorted([2, 3, 149_949, *range(1, 150_000, 50)])


@on("postgres")
def test_last_value_alone_stops_at_a_stepped_sequence(ladle, db):
    db.run("CREATE TABLE items (id BIGSERIAL PRIMARY KEY); ALTER SEQUENCE items_id_seq INCREMENT 50")
    db.run("INSERT INTO items VALUES (DEFAULT), (DEFAULT)")
    ladle.attempt(db, *ITEMS, *BY_ID).failed("INCREMENT", "job --create", "--allow-loss late-rows")
    assert ladle.load(db, *ITEMS, *BY_ID, "--allow-loss", "late-rows").ids() == [1, 51]


@on("sqlite")
def test_more_late_rows_than_one_run_names_arrive_in_the_next(ladle, db):
    make_table(db, "id INT PRIMARY KEY", "2 * g", 700)
    runs = AsJob(ladle, db, *ITEMS, *BY_ID)
    runs.run()
    db.run("INSERT INTO items SELECT id - 1 FROM items")
    assert "left for the next" in runs.run().stderr
    runs.run()
    assert ladle.target.ids() == list(range(1, 1401))


@on("sqlite")
@pytest.mark.parametrize("key", ["PRIMARY KEY", ""])
@pytest.mark.parametrize("count", [3, 100_001])
def test_later_tie_arrives_or_stops_the_job(ladle, db, key, count):
    make_table(db, f"id INT {key}, batch INT", "g, 1", count)
    runs = AsJob(ladle, db, *ITEMS, "-m", 1, *BY_BATCH)
    runs.run()
    db.run(f"INSERT INTO items VALUES ({count + 1}, 1)")
    if key or count == 3:
        runs.run()
        runs.run()
        assert ladle.target.ids() == list(range(1, count + 2))
        db.run("INSERT INTO items VALUES (0, 1)")
    if count > 3:
        assert "1 more rows have come" in runs.start().wait().stderr
        shutil.rmtree(ladle.target.path)
        runs.run("--last-value", "null")
        assert len(ladle.target.ids()) == int(db.query("SELECT COUNT(*) FROM items")[0][0])


@on("sqlite")
def test_changed_row_without_a_key_is_not_appended_again(ladle, db):
    insert_rows(db, "id INT, label TEXT", [(1, "a")])
    runs = AsJob(ladle, db, *ITEMS, "-m", 1, *BY_ID)
    runs.run()
    db.run("UPDATE items SET label = 'b'")
    runs.run()
    assert ladle.target.ids() == [1]


@both_ways
def test_ids_that_start_anew_stop_the_import(ladle, db, way):
    make_events(db, 3)
    runs = way(ladle, db if db.dialect == "sqlite" else limited_user(db), *EVENTS, *BY_ID)
    runs.run()
    empty = {"postgres": "TRUNCATE events RESTART IDENTITY", "mysql": "TRUNCATE events", "sqlite": "DELETE FROM events"}
    db.run(f"{empty[db.dialect]}; {new_event(db, 'anew')}")
    result = runs.start().wait()
    assert (result.status, "below the last value, 3" in result.stderr) == (1, True)
    runs.run("--last-value", "null")
    assert ladle.target.ids() == [1, 1, 2, 3]


@on_servers
def test_deleting_the_newest_rows_is_no_new_start(ladle, db):
    make_events(db, 3)
    runs = AsJob(ladle, db, *EVENTS, *BY_ID)
    runs.run()
    db.run("DELETE FROM events")
    assert "No new rows" in runs.run().stderr


@pytest.mark.parametrize(
    ("way", "mode"),
    [(AsJob, MERGE), (ByHint, MERGE), (AsJob, APPEND_BY_TIME)],
    ids=["job-merge", "merge", "job-append"],
)
def test_new_row_without_a_time_arrives_once(ladle, db, way, mode):
    make_events(db, 1, DIALECTS[db.dialect].instant)
    runs = way(ladle, db, *EVENTS, *mode)
    for _ in range(2):
        runs.run()
        db.run(new_event(db, changed="NULL"))
    runs.run()
    assert ladle.target.ids() == [1, 2, 3]


@on("sqlite")
@pytest.mark.parametrize("keeps_folder", [False, True])
def test_merge_whose_target_is_gone_imports_all_again(ladle, db, keeps_folder):
    make_events(db)
    db.run(new_event(db, changed="'2020-01-01'"))
    runs = AsJob(ladle, db, *EVENTS, *MERGE)
    runs.run()
    shutil.rmtree(ladle.target.path)
    if keeps_folder:
        ladle.target.path.mkdir()
    db.run(new_event(db))
    assert "all are imported again" in runs.run().stderr
    assert ladle.target.ids() == [1, 2]


def test_boundary_query_may_not_hide_rows_from_the_position(ladle, db):
    make_events(db, 10)
    ladle.attempt(db, *EVENTS, *BY_ID, "--boundary-query", "SELECT 1, 5").failed("--boundary-query", "--where")
    ladle.load(db, *EVENTS, *BY_ID, "--boundary-query", "SELECT MIN(id), MAX(id) FROM events", "--where", "id <= 5")
    assert ladle.target.ids() == [1, 2, 3, 4, 5]


@on("sqlite")
def test_increment_may_replace_its_target_only_as_sqoop_let_it(ladle, db):
    make_events(db, 2)
    command = [*EVENTS, *BY_ID, "--last-value", 1, "--direct", "--delete-target-dir"]
    ladle.attempt(db, *command).failed("--delete-target-dir and --incremental")
    assert "only this run's" in ladle.attempt(db, *command, name="sqoop").succeeded().stderr


class Writer:
    """One session, in a zone of its own, that takes its ids and times some steps before it commits them."""

    def __init__(self, db, session, chance, zones, block, leaves_nulls):
        self.db, self.session, self.chance, self.block, self.leaves_nulls = db, session, chance, block, leaves_nulls
        self.spare_ids, self.is_open = [], False
        session.run(in_zone(db, chance.choice(zones)))

    def step(self):
        choice = self.chance.random()
        if self.is_open and choice < 0.45:
            self.session.run("COMMIT" if choice < 0.38 else "ROLLBACK")
            self.is_open = False
            return
        if not self.is_open:
            self.session.run("BEGIN")
            self.is_open = True
        changed = "NULL" if choice > 0.92 and self.leaves_nulls else NOW[self.db.dialect]
        self.session.run(f"INSERT INTO events VALUES ({self.next_id()}, 'new', {changed})")

    def next_id(self):
        if self.block == 1:
            return "DEFAULT"
        if not self.spare_ids:
            first = int(self.session.query("SELECT nextval('events_id_seq')")[0][0])
            self.spare_ids = list(range(first, first + self.block))
        return self.spare_ids.pop(0)


# A last value alone can follow only writers that share a zone, take their ids in order and leave no NULL.
MODELS = [
    (AsJob, BY_ID),
    (AsJob, APPEND_BY_TIME),
    (AsJob, [*BY_TIME, "--append"]),
    (AsJob, MERGE),
    (ByHint, MERGE),
    (ByHint, BY_ID),
    (ByHint, [*BY_TIME, "--append"]),
]


@on_servers
@pytest.mark.parametrize(
    "seed", [seed if seed < 2 else pytest.param(seed, marks=pytest.mark.exhaustive) for seed in range(21)]
)
def test_target_equals_the_table_whatever_a_model_of_writers_does(ladle, db, seed):
    chance = random.Random(seed)
    way, mode = MODELS[seed % len(MODELS)]
    can_look_back = way is AsJob or mode is MERGE
    whole_seconds = "TIMESTAMP(0)" if db.dialect == "postgres" else "DATETIME"
    make_events(db, 0, chance.choice([None, DIALECTS[db.dialect].instant, whole_seconds]))
    zones = [-11, -5, 0, 9] if can_look_back else [chance.choice([-5, 0])]
    block = 1
    if db.dialect == "postgres" and can_look_back:
        block = chance.choice([1, 1, 5])
        db.run(f"ALTER SEQUENCE events_id_seq INCREMENT {block} CACHE {chance.choice([1, 4])}")
    runs = way(ladle, chance.choice([db, limited_user(db)]), *EVENTS, *mode, *NO_WAIT)
    with ExitStack() as stack:
        writers = [Writer(db, stack.enter_context(db.session()), chance, zones, block, can_look_back) for _ in range(4)]
        runs.run()
        for _ in range(4):
            for _ in range(chance.randint(1, 12)):
                chance.choice(writers).step()
            runs.run()
        for writer in writers:
            writer.session.run("COMMIT")
    # A column of whole seconds may have rounded its last times up.
    time.sleep(0.6)
    runs.run()
    assert ladle.target.ids() == event_ids(db) != []
