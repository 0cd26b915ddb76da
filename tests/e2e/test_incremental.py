"""Which rows an incremental import takes, and what it says about going on."""

import re

import pytest

from tests.e2e.support.dialects import DIALECTS, insert_rows, make_table, on, on_servers
from tests.e2e.support.increments import (
    APPEND_BY_TIME,
    BY_ID,
    BY_TIME,
    EVENTS,
    NOW,
    AsJob,
    ByHint,
    both_ways,
    event_ids,
    make_events,
    new_event,
)
from tests.e2e.support.output import AVRO, ORC, PARQUET

on_sqlite = on("sqlite")
NOTHING_NEW = "INFO tool.ImportTool: No new rows detected since last import."


def import_tool_lines(result):
    return re.findall(r"INFO tool.ImportTool: (.*)", result.stderr)


@on("mysql")
def test_walkthrough_append_prints_the_next_value_and_a_job_remembers_it(ladle, db):
    make_table(db, "id INT PRIMARY KEY, widget_name VARCHAR(64)", "g, 'sprocket'", 3, name="widgets")
    command = ["import", *db.connect_args(), "--table", "widgets", *BY_ID, "--last-value"]
    assert import_tool_lines(ladle.run(*command, 1, name="sqoop").succeeded()) == [
        "Incremental import based on column `id`",
        "Lower bound value: 1",
        "Upper bound value: 3",
        "Incremental import complete! To run another incremental import of all data following this import, "
        "supply the following arguments:",
        " --incremental append",
        "  --check-column id",
        "  --last-value 3",
        "(Consider saving this with 'sqoop job --create')",
    ]
    ladle.run("--create", "widgets", "--", *command, 3, name="sqoop-job").succeeded()
    for new_id in (4, 5):
        db.run(f"INSERT INTO widgets VALUES ({new_id}, 'gizmo')")
        result = ladle.run("job", "--exec", "widgets", "--", "--password", db.password, name="sqoop").succeeded()
        assert "Retrieved 1 records." in result.stderr
        assert import_tool_lines(result)[-2:] == [
            "Saving incremental import state to the metastore",
            "Updated data for job: widgets",
        ]
    parts = sorted((ladle.home / "widgets").iterdir())
    assert "".join(part.read_text() for part in parts) == "2,sprocket\n3,sprocket\n4,gizmo\n5,gizmo\n"


@on("mysql")
@both_ways
def test_walkthrough_lastmodified_with_a_merge_key_leaves_one_current_row_per_key(ladle, db, way):
    make_events(db, 3)
    runs = way(ladle, db, *EVENTS, *BY_TIME, "--merge-key", "id")
    runs.run()
    db.run(f"UPDATE events SET label = 'newer', changed = NOW(6) WHERE id = 2; {new_event(db)}")
    runs.run()
    runs.run()
    assert sorted(row[:2] for row in ladle.target.rows()) == [("1", "new"), ("2", "newer"), ("3", "new"), ("4", "new")]


@both_ways
@pytest.mark.parametrize(
    "mode",
    [BY_ID, pytest.param(APPEND_BY_TIME, marks=pytest.mark.exhaustive), [*BY_TIME, "--append"]],
    ids=["id", "time", "lastmodified"],
)
def test_each_row_arrives_in_the_first_run_after_its_commit(ladle, db, way, mode):
    make_events(db)
    runs = way(ladle, db, *EVENTS, *mode)
    for count in (0, 3, 0, 2):
        for _ in range(count):
            db.run(new_event(db))
        runs.run()
        assert ladle.target.ids() == event_ids(db)
    assert list(ladle.target.path.parent.iterdir()) == [ladle.target.path]


@on_sqlite
@pytest.mark.parametrize("file_format", [PARQUET, AVRO, ORC, "--as-sequencefile"])
@pytest.mark.parametrize("mode", [BY_ID, [*BY_TIME, "--merge-key", "id,label"]], ids=["append", "merge"])
def test_every_format_takes_increments(ladle, db, file_format, mode):
    make_events(db)
    runs = AsJob(ladle, db, *EVENTS, "--columns", "id,label", *mode, file_format)
    for label in ("first", "second"):
        db.run(new_event(db, label))
        runs.run()
    assert re.findall("first|second", ladle.run("cat", ladle.target.path).succeeded().stdout) == ["first", "second"]


@on_sqlite
@both_ways
def test_append_with_nothing_new_writes_nothing(ladle, db, way):
    make_events(db, 2)
    runs = way(ladle, db, *EVENTS, *BY_ID)
    runs.run()
    before = ladle.target.surroundings()
    result = runs.run()
    assert NOTHING_NEW in result.stderr
    assert "--last-value" not in result.stderr
    assert (ladle.target.surroundings(), runs.last_value) == (before, "2")


@on_sqlite
@both_ways
def test_rows_with_a_null_check_value_arrive_in_the_first_import_only(ladle, db, way):
    insert_rows(db, "id INT PRIMARY KEY, batch INT", [(1, None)])
    runs = way(ladle, db, "--table", "items", "--incremental", "append", "--check-column", "batch")
    runs.run()
    db.run("INSERT INTO items VALUES (2, 7)")
    runs.run()
    assert (ladle.target.ids(), runs.last_value) == ([1, 2], "7")


@pytest.mark.parametrize(
    ("dialect", "sql_type", "low", "high"),
    [
        ("mysql", "BIGINT UNSIGNED", "18446744073709551614", "18446744073709551615"),
        ("mysql", "FLOAT", "16777215", "16777216"),
        ("mysql", "DATE", "2020-02-28", "2020-02-29"),
        ("mysql", "TIMESTAMP(6) NULL", "2020-01-02 03:04:05.000001", "2020-01-02 03:04:05.000002"),
        ("postgres", "NUMERIC", "1" * 45 + ".1", "1" * 45 + ".2"),
        pytest.param("postgres", "FLOAT8", "0.3", "0.30000000000000004", marks=pytest.mark.since(postgres=12)),
        ("postgres", "TIMESTAMPTZ", "2020-01-02 03:04:05.0", "2020-01-02 03:04:05.000001"),
        ("sqlite", "INTEGER", "-9007199254740993", "-9007199254740992"),
        ("sqlite", "DATETIME", "2020-01-02 03:04:05.0", "2020-01-02 03:04:05.25"),
    ],
)
def test_last_value_has_the_columns_full_precision(ladle, db, sql_type, low, high):
    insert_rows(db, f"id INT, mark {sql_type}", [(1, low)])
    runs = ByHint(ladle, db, "--table", "items", "-m", 1, "--incremental", "append", "--check-column", "mark")
    runs.run()
    assert runs.last_value == low
    db.run(f"INSERT INTO items VALUES (2, '{high}')")
    runs.run()
    assert (ladle.target.ids(), runs.last_value) == ([1, 2], high)


def test_lastmodified_takes_its_last_value_and_leaves_the_future(ladle, db, sql):
    times = ["2020-01-01 23:59:59", "2020-01-02 00:00:00", "2020-01-02T00:00:01", "2999-01-01 00:00:00"]
    insert_rows(db, f"id INT PRIMARY KEY, changed {sql.timestamp}", list(enumerate(times)))
    ByHint(ladle, db, "--table", "items", *BY_TIME, last_value="'2020-01-02'").run()
    assert ladle.target.ids() == [1, 2]


@on_servers
def test_lastmodified_goes_on_from_the_servers_clock(ladle, db):
    make_events(db)
    db.run(new_event(db))
    db.run(new_event(db, changed="'2020-01-01'"))
    ((before,),) = db.query(f"SELECT {NOW[db.dialect]}")
    runs = ByHint(ladle, db, *EVENTS, *BY_TIME, last_value="0")
    runs.run()
    assert before[:19] <= runs.last_value <= db.query(f"SELECT {NOW[db.dialect]}")[0][0]
    assert ladle.target.ids() == [1, 2]
    ladle.attempt(db, *EVENTS, *BY_TIME).failed("--merge-key or --append is required")


@on("postgres")
@both_ways
@pytest.mark.parametrize("time_type", ["TIMESTAMP", "TIMESTAMPTZ"])
def test_client_in_a_zone_ahead_of_the_writers_skips_nothing(ladle, db, way, time_type):
    make_events(db, 1, time_type)
    ladle.environment["TZ"] = "Asia/Tokyo"
    runs = way(ladle, db, *EVENTS, *BY_TIME, "--append")
    runs.run()
    db.run(new_event(db))
    runs.run()
    assert ladle.target.ids() == [1, 2]


@on("postgres")
def test_instant_in_a_repeated_hour_is_printed_with_its_offset(ladle, db):
    insert_rows(db, "id INT PRIMARY KEY, changed TIMESTAMPTZ", [(1, "2020-10-25 02:30:00+02")])
    ladle.environment["TZ"] = "Europe/Paris"
    runs = ByHint(ladle, db, "--table", "items", "--columns", "id", *APPEND_BY_TIME)
    runs.run()
    assert runs.last_value == "2020-10-25 00:30:00.0+00"
    db.run("INSERT INTO items VALUES (2, '2020-10-25 02:10:00+01')")
    runs.run()
    assert (ladle.target.ids(), runs.last_value) == ([1, 2], "2020-10-25 02:10:00.0")


@on_servers
@pytest.mark.parametrize("mode", [APPEND_BY_TIME, [*BY_TIME, "--append"]], ids=["append", "lastmodified"])
def test_todays_rows_wait_for_tomorrow_unless_a_job_can_remember_them(ladle, db, mode):
    make_events(db, time_type="DATE")
    for day in ("'2020-01-01'", "CURRENT_DATE"):
        db.run(new_event(db, changed=day))
    assert "left for a later run" in ByHint(ladle, db, *EVENTS, *mode).run().stderr
    assert ladle.target.ids() == [1]

    runs = AsJob(ladle, db, *EVENTS, *mode, last_value="2020-01-02")
    for _ in range(2):
        db.run(new_event(db, changed="CURRENT_DATE"))
        runs.run()
        assert ladle.target.ids() == event_ids(db)


@on_servers
def test_job_takes_a_second_change_within_the_same_second(ladle, db):
    make_events(db, 2, "TIMESTAMP(0)" if db.dialect == "postgres" else "DATETIME")
    runs = AsJob(ladle, db, *EVENTS, *BY_TIME, "--append")
    runs.run()
    db.run("UPDATE events SET label = 'again' WHERE id = 2")
    runs.run()
    runs.run()
    assert sorted(row[:2] for row in ladle.target.rows()) == [("1", "new"), ("2", "again"), ("2", "new")]


@on_sqlite
def test_job_takes_more_rows_with_the_last_value_and_none_twice(ladle, db):
    insert_rows(db, "id INT PRIMARY KEY, batch INT, label TEXT", [(1, 7, "a")])
    runs = AsJob(ladle, db, "--table", "items", "--incremental", "append", "--check-column", "batch")
    runs.run()
    db.run("UPDATE items SET label = 'b'; INSERT INTO items VALUES (2, 7, 'a'), (3, 8, 'a')")
    runs.run()
    assert NOTHING_NEW in runs.run().stderr
    assert ladle.target.ids() == [1, 2, 3]


@on_sqlite
def test_overlap_counts_equal_rows_and_outlasts_an_added_column(ladle, db):
    insert_rows(db, "id INT, changed DATETIME", [(1, "2020-01-01 00:00:00")] * 2)
    runs = AsJob(ladle, db, "--table", "items", "-m", 1, *BY_TIME, "--append", PARQUET)
    runs.run()
    db.run("INSERT INTO items SELECT * FROM items LIMIT 1; ALTER TABLE items ADD extra TEXT")
    runs.run()
    assert ladle.target.ids() == [1, 1, 1]


@pytest.mark.parametrize(
    ("query", "column"),
    [
        ("SELECT e.id, e.label FROM events e JOIN events f ON f.id = e.id WHERE $CONDITIONS", "id"),
        ("SELECT id AS n FROM events WHERE label = 'new' OR label = 'old' AND $CONDITIONS", "n"),
        ("SELECT e.id FROM events e WHERE e.id > 0 AND $CONDITIONS ORDER BY 1", "e.changed"),
    ],
    ids=["join", "alias", "qualified"],
)
def test_query_is_narrowed_without_changing_its_meaning(ladle, db, query, column):
    make_events(db, 2)
    runs = AsJob(ladle, db, "--query", query, "-m", 1, "--incremental", "append", "--check-column", column)
    runs.run()
    db.run(new_event(db))
    runs.run()
    assert ladle.target.ids() == [1, 2, 3]


@pytest.mark.parametrize(
    "source",
    [["--table", "items", "--where", "id < 9 OR id > 99"], ["--query", "SELECT * FROM items WHERE $CONDITIONS"]],
    ids=["table", "query"],
)
def test_large_increment_is_read_in_parallel(ladle, db, source):
    make_table(db, "id INTEGER PRIMARY KEY", "g", 30_000)
    ladle.load(db, *source, "--split-by", "id", "-m", 2, *BY_ID, "--last-value", 99)
    assert len(ladle.target.parts) == 2
    assert ladle.target.ids() == list(range(100, 30_001))


@on_sqlite
@pytest.mark.parametrize(
    ("args", "mention"),
    [
        ([*BY_ID, "--last-value", "1; DROP TABLE events"], "must be a number"),
        ([*BY_ID, "--last-value", " "], "--last-value is empty"),
        ([*BY_TIME, "--last-value", "yesterday"], "must be a time"),
        ([*BY_ID[:3], "idd"], "Did you mean 'id'"),
        ([*BY_ID[:3], "label"], "can not be used"),
        ([*BY_TIME[:3], "id"], "neither timestamp nor date"),
        ([*BY_ID, "--incremental-wait", "-1"], "--incremental-wait"),
    ],
)
def test_bad_increment_is_refused_and_writes_nothing(ladle, db, args, mention):
    make_events(db, 1)
    ladle.attempt(db, *EVENTS, *args).failed(mention)
    assert ladle.target.surroundings() == {}


@on("mysql")
def test_zero_date_arrives_once(ladle, db):
    make_events(db, 1, DIALECTS["mysql"].instant)
    db.run("SET sql_mode = ''; " + new_event(db, changed="0"))
    runs = AsJob(ladle, db, *EVENTS, *BY_TIME, "--append", "--allow-loss", "zero-dates")
    runs.run()
    runs.run()
    assert ladle.target.ids() == [1, 2]
