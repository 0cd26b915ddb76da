"""Loading a table: all or nothing, updates and upserts, staging, procedures and rejects."""

import signal
from dataclasses import replace

import pytest

from tests.e2e.support.dialects import limited_user, make_items, on, on_servers, sessions
from tests.e2e.support.loading import UPDATE, UPSERT, export, export_args, table_rows
from tests.e2e.support.program import wait_until

STOCK = "id INTEGER PRIMARY KEY, name VARCHAR(10), n INTEGER DEFAULT 42"
# Enough for several chunks.
MANY = 60_000


@pytest.fixture
def stock(db):
    db.run(f"CREATE TABLE items ({STOCK}); INSERT INTO items VALUES (1, 'old', 1), (2, 'old', 2)")
    return db


ORIGINAL = [("1", "old", "1"), ("2", "old", "2")]


def lines(first, last):
    return "".join(f"{n},name{n % 1000},{n}\n" for n in range(first, last + 1))


in_every_way = pytest.mark.parametrize(
    ("dialect", "either_way"),
    [("postgres", "only"), ("mysql", "load-data"), ("mysql", "insert"), ("sqlite", "only")],
    indirect=["either_way"],
)


@pytest.fixture
def either_way(request, stock):
    """MySQL loads by LOAD DATA where the server allows it, and else by INSERT."""
    if stock.dialect != "mysql":
        yield stock
        return
    stock.run(f"SET GLOBAL local_infile = {int(request.param == 'load-data')}")
    yield stock
    stock.run("SET GLOBAL local_infile = DEFAULT")


@in_every_way
def test_rows_are_inserted_and_counted(ladle, either_way):
    result = export(ladle, either_way, "0,it's\t\\N,null\n4,,4\n").succeeded()
    assert table_rows(either_way) == [("0", "it's\t\\N", None), *ORIGINAL, ("4", "", "4")]
    assert "2 inserted, 0 updated, 0 unmatched" in result.stderr


def test_columns_may_be_in_any_order_and_the_others_get_their_defaults(ladle, stock):
    export(ladle, stock, "new,3\n", "--columns", "name,id", "--batch", "--direct").succeeded()
    assert table_rows(stock)[-1] == ("3", "new", "42")


@in_every_way
def test_duplicate_key_late_in_the_input_names_its_line_and_changes_nothing(ladle, either_way):
    files = {"part-m-00000": lines(3, MANY), "part-m-00001": lines(MANY + 1, MANY + 6) + "2,again,0\n" + lines(-9, -1)}
    export(ladle, either_way, files).failed("line 7 of", "part-m-00001")
    assert table_rows(either_way) == ORIGINAL


@pytest.mark.since(mysql=8)
@in_every_way
def test_broken_constraint_stops_the_job(ladle, either_way):
    either_way.run("CREATE TABLE checked (id INTEGER NOT NULL, n INTEGER, CHECK (n > 0))")
    export(ladle, either_way, "1,1\n2,0\n", table="checked").failed("line 2 of")
    export(ladle, either_way, "1,1\n2,2\nnull,3\n", table="checked").failed("line 3 of")
    assert table_rows(either_way, "checked") == []


def test_update_counts_matched_and_unmatched_and_the_last_record_wins(ladle, stock):
    result = export(ladle, stock, "first,1\nlost,9\nlast,1\nold,2\n", "--columns", "name,id", *UPDATE).succeeded()
    assert table_rows(stock) == [("1", "last", "1"), ("2", "old", "2")]
    assert "0 inserted, 3 updated, 1 unmatched" in result.stderr


def test_upsert_inserts_or_updates_and_the_last_record_in_file_order_wins(ladle, stock):
    files = {"part-m-00000": "1,a,0\n2,old,2\n3,a,0\n3,b,0\n" + lines(10, MANY), "part-m-00001": "3,c,3\n10,late,0\n"}
    result = export(ladle, stock, files, *UPSERT, "-m", 4).succeeded()
    assert table_rows(stock)[:4] == [("1", "a", "0"), ("2", "old", "2"), ("3", "c", "3"), ("10", "late", "0")]
    assert f"{MANY - 8:,} inserted, 5 updated" in result.stderr


@pytest.mark.parametrize(
    ("record", "counts"), [("1,old,1", "0 inserted, 1"), ("1,a,1", "0 inserted, 1"), ("5,a,1", "1 inserted, 0")]
)
def test_upsert_of_one_record_is_counted_rightly(ladle, stock, record, counts):
    assert f"{counts} updated" in export(ladle, stock, record + "\n", *UPSERT).succeeded().stderr


def test_upsert_on_a_composite_key_keeps_records_whose_key_holds_null(ladle, db):
    db.run("CREATE TABLE items (a INTEGER, b INTEGER, v INTEGER, UNIQUE (b, a)); INSERT INTO items VALUES (1, 1, 0)")
    export(ladle, db, "1,1,1\n2,null,2\n2,null,3\n", "--update-key", "a,B", "--update-mode", "allowinsert").succeeded()
    assert sorted(row[2] for row in table_rows(db)) == ["1", "2", "3"]


@on("postgres", "sqlite")
def test_upsert_on_a_key_that_is_not_unique_is_refused(ladle, stock):
    export(ladle, stock, "3,old,3\n", "--update-key", "name", "--update-mode", "allowinsert").failed("unique", "name")
    assert table_rows(stock) == ORIGINAL


@on("mysql")
def test_mysql_upserts_on_the_tables_own_keys_and_needs_only_insert_and_update(ladle, stock):
    writer = limited_user(stock, "SELECT, INSERT, UPDATE")
    result = export(ladle, writer, "1,new,7\n", "--update-key", "name", "--update-mode", "allowinsert").succeeded()
    assert "(name) is not one" in result.stderr
    assert table_rows(stock)[0] == ("1", "new", "7")


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["kill", "ctrl-c"])
@on_servers
def test_signal_in_mid_load_changes_nothing(ladle, stock, sql, how):
    with stock.session() as blocker:
        blocker.run("BEGIN")
        blocker.run(f"INSERT INTO items VALUES ({MANY}, 'held', 0)")
        running = ladle.start(*export_args(ladle, stock, lines(3, MANY)))
        waiting = "time >= 1 AND command = 'Query'" if stock.dialect == "mysql" else sql.waits_for_lock
        wait_until(lambda: sessions(stock, waiting), "the load waits for the held row")
        assert running.signal(how).status != 0
        blocker.run("ROLLBACK")
    wait_until(lambda: not sessions(stock), "the load's session ends")
    assert table_rows(stock) == ORIGINAL


@on("sqlite")
def test_kill_after_sqlite_has_written_pages_changes_nothing(ladle, stock):
    size = stock.path.stat().st_size
    running = ladle.start(*export_args(ladle, stock, lines(3, 1_500_000), "--max-rows-per-second", 200_000))
    wait_until(lambda: stock.path.stat().st_size > size, "the cache spills")
    assert running.signal(signal.SIGKILL).status == -signal.SIGKILL
    assert table_rows(stock) == ORIGINAL


def test_staging_table_is_loaded_moved_and_left_empty(ladle, stock):
    stock.run(f"CREATE TABLE stage ({STOCK}); INSERT INTO stage VALUES (0, 'stale', 0)")
    staged = ["--staging-table", "stage", "-m", 3]
    export(ladle, stock, lines(3, MANY), *staged).failed("--clear-staging-table")
    export(ladle, stock, lines(2, MANY), *staged, "--clear-staging-table").failed()
    assert (table_rows(stock), table_rows(stock, "stage")) == (ORIGINAL, [])
    assert (
        f"Migrated {MANY - 2} records" in export(ladle, stock, lines(3, MANY), *staged, name="sqoop").succeeded().stderr
    )
    assert (len(table_rows(stock)), table_rows(stock, "stage")) == (MANY, [])


@on_servers
def test_staging_table_that_would_alter_values_is_refused(ladle, db):
    db.run("CREATE TABLE items (v DECIMAL(5,2)); CREATE TABLE stage (v DECIMAL(5,0))")
    export(ladle, db, "1.25\n", "--staging-table", "stage").failed("stage", "'v'")


def test_per_task_commits_load_every_row(ladle, stock):
    result = export(ladle, stock, lines(3, MANY), "--commit", "per-task", "-m", 3, name="sqoop").succeeded()
    assert f"INFO mapreduce.ExportJobBase: Exported {MANY - 2} records." in result.stderr
    assert len(table_rows(stock)) == MANY


@on("mysql")
def test_table_that_cannot_roll_back_needs_consent(ladle, stock):
    stock.run("ALTER TABLE items ENGINE = MyISAM")
    export(ladle, stock, "3,a,3\n").failed("MyISAM", "--commit per-task")
    export(ladle, stock, "3,a,3\n", "--commit", "per-task").succeeded()
    assert len(table_rows(stock)) == 3


@pytest.mark.parametrize(
    ("dialect", "definition"),
    [
        ("mysql", "CREATE PROCEDURE put(k INT, v VARCHAR(9)) INSERT INTO items VALUES (k, v, k * 2)"),
        pytest.param(
            "postgres",
            "CREATE PROCEDURE put(k int, v text) LANGUAGE sql AS 'INSERT INTO items VALUES (k, v, k * 2)'",
            marks=pytest.mark.since(postgres=11),
        ),
        (
            "postgres",
            "CREATE FUNCTION put(int, text) RETURNS void LANGUAGE sql AS 'INSERT INTO items VALUES ($1, $2, $1 * 2)'",
        ),
    ],
)
def test_call_runs_the_procedure_for_each_record_in_one_transaction(ladle, stock, definition):
    stock.query(definition)
    export(ladle, stock, "3,x\n1,taken\n", "--call", "put", table=None).failed("line 2 of")
    export(ladle, stock, "3,'); --\n4,null\n", "--call", "put", table=None).succeeded()
    assert table_rows(stock) == [*ORIGINAL, ("3", "'); --", "6"), ("4", None, "8")]


BAD = ["x,word,0\n", "5,too,many,fields\n", "2,taken,0\n", "6,a,1.5\n"]


@in_every_way
def test_rejects_are_set_aside_as_they_were_and_the_rest_is_committed(ladle, either_way):
    records = "3,a,3\n" + "".join(BAD) + "4,b,4\n"
    rejects = ladle.home / "bad.txt"
    export(ladle, either_way, records, "--rejects", rejects, "--max-rejects", 3).failed("--max-rejects")
    assert (table_rows(either_way), list(ladle.home.iterdir())) == (ORIGINAL, [])
    result = export(ladle, either_way, records, "--rejects", rejects, "--max-rejects", 4).succeeded()
    assert table_rows(either_way) == [*ORIGINAL, ("3", "a", "3"), ("4", "b", "4")]
    assert sorted(rejects.read_text().splitlines(keepends=True)) == sorted(BAD)
    assert "line 4 of" in (ladle.home / "bad.txt.reasons").read_text()
    assert "4 records rejected" in result.stderr


@on("postgres")
def test_row_that_a_trigger_drops_stops_the_job(ladle, stock):
    stock.run("""CREATE FUNCTION odd() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN IF NEW.id % 2 = 0 THEN RETURN NULL; END IF; RETURN NEW; END';
        CREATE TRIGGER odd BEFORE INSERT ON items FOR EACH ROW EXECUTE PROCEDURE odd()""")
    export(ladle, stock, "3,a,3\n4,b,4\n").failed("line 2 of", "trigger")


@on("postgres")
def test_view_and_table_with_row_security_take_rows(ladle, stock):
    stock.run("CREATE VIEW v AS SELECT * FROM items; ALTER TABLE items ENABLE ROW LEVEL SECURITY")
    stock.run("CREATE POLICY small ON items USING (id < 9)")
    export(ladle, stock, "3,a,3\n", table="v").succeeded()
    writer = limited_user(stock, "SELECT, INSERT")
    export(ladle, writer, "4,a,4\n").succeeded()
    export(ladle, writer, "10,a,4\n").failed("security")
    assert len(table_rows(stock)) == 4


@on("sqlite")
def test_table_that_ignores_conflicts_does_not_drop_a_row(ladle, db):
    db.run("CREATE TABLE items (id INTEGER PRIMARY KEY ON CONFLICT IGNORE, v)")
    export(ladle, db, "1,a\n1,b\n").failed("line 2 of", "UNIQUE")


@on_servers
def test_reference_to_no_row_fails_also_where_checks_are_put_off(ladle, db):
    db.run("CREATE TABLE items (id INT PRIMARY KEY, boss INT, CONSTRAINT led FOREIGN KEY (boss) REFERENCES items (id))")
    export(ladle, db, "1,2\n2,9\n").failed("led")
    assert table_rows(db) == []


def test_unknown_table_or_column_suggests_the_nearest(ladle, stock):
    export(ladle, stock, "", table="itmes").failed("Did you mean 'items'?")
    export(ladle, stock, "", "--columns", "id,nmae").failed("Did you mean 'name'?")


def test_copy_creates_its_target_with_the_key_and_can_upsert_into_it(ladle, db):
    make_items(db, MANY)
    command = [
        "copy",
        *db.connect_args(),
        "--table",
        "items",
        "--to-connect",
        db.connect_args()[1],
        "--to-table",
        "twin",
    ]
    ladle.run(*command).failed("twin")
    ladle.run(*command, "--create-table", "--where", "id > 5").succeeded()
    assert f"5 inserted, {MANY - 5:,} updated" in ladle.run(*command, *UPSERT).succeeded().stderr
    assert table_rows(db, "twin") == table_rows(db)
    ladle.run(*command, "--where", "id = 7").failed("the row with id=7")


@on("postgres")
def test_copy_sends_a_password_to_no_other_server(ladle, db):
    make_items(db, 1)
    elsewhere = replace(db, via_host="127.0.0.2").url
    command = ["copy", *db.connect_args(), "--table", "items", "--to-table", "twin", "--create-table"]
    ladle.run(*command, "--to-connect", elsewhere).failed("Cannot connect")


@on("sqlite")
@pytest.mark.parametrize("last", ["", "0,x,-1\n"], ids=["commits", "fails"])
def test_update_on_a_key_without_an_index_leaves_none_behind(ladle, db, last):
    db.run("CREATE TABLE items (id INTEGER, name TEXT, n INTEGER CHECK (n >= 0)); INSERT INTO items VALUES (0, '', 0)")
    export(ladle, db, "".join(f"{n},old,0\n" for n in range(1, MANY + 1))).succeeded()
    result = export(ladle, db, lines(1, MANY) + last, *UPDATE)
    assert (result.status == 0) == (not last)
    assert db.query("SELECT count(*) FROM items WHERE n = id AND id > 0") == [(0 if last else MANY,)]
    assert db.query("SELECT name FROM sqlite_schema") == [("items",)]
