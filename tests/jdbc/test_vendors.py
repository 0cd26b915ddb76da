"""What is particular to one dialect, as far as H2's modes can show it."""

import re
from functools import partial
from pathlib import Path

import pyarrow as pa
import pytest

from rig.jvm import compiled
from tests.e2e.support.loading import UPSERT, export, export_args
from tests.e2e.support.output import PARQUET
from tests.e2e.support.program import ONE_CONNECTION
from tests.jdbc.databases import only
from tests.jdbc.test_dialects import ORIGINAL, STOCK, make_stock, rows_of

ITEMS = ["--table", "items", "-m", 1, "--delete-target-dir"]


@only("oracle")
def test_oracle_types_keep_their_time_zone_and_digits(ladle, other):
    other.create(
        "n NUMBER, d DATE, z TIMESTAMP WITH TIME ZONE, r RAW(4)",
        "1E-30, TIMESTAMP '2020-01-02 03:04:05', TIMESTAMP WITH TIME ZONE '2020-01-02 03:04:05+05:30', X'00ff'",
    )
    ladle.environment["TZ"] = "Asia/Tokyo"
    row = f"0.{'0' * 29}1,2020-01-02 03:04:05.0,2020-01-01 {{}}:34:05.0,00 ff\n"
    assert ladle.load(other, *ITEMS, name="sqoop").bytes().decode() == row.format(21)
    in_paris = ["import", "-D", "oracle.sessionTimeZone=Europe/Paris", *ladle.import_args(other, *ITEMS)[1:]]
    ladle.run(*in_paris, name="sqoop").succeeded()
    assert ladle.target.bytes().decode() == row.format(22)
    types = ladle.load(other, *ITEMS, PARQUET).schema().types
    assert types == [pa.string(), pa.timestamp("us"), pa.timestamp("us", "UTC"), pa.binary()]


@only("oracle")
def test_every_oracle_connection_moves_to_one_scn_or_one_reads_alone(ladle, other):
    other.create("id INTEGER PRIMARY KEY", "0")
    other.double(8, "id + {n}")
    command = ["--table", "ITEMS", "-m", 3, "--delete-target-dir", "--verbose"]
    assert re.search(f"{ONE_CONNECTION}.*EXECUTE", ladle.attempt(other, *command).succeeded().stderr)
    other.run(
        "CREATE SCHEMA DBMS_FLASHBACK",
        "CREATE ALIAS DBMS_FLASHBACK.GET_SYSTEM_CHANGE_NUMBER FOR 'java.lang.System.nanoTime'",
        "CREATE ALIAS DBMS_FLASHBACK.ENABLE_AT_SYSTEM_CHANGE_NUMBER FOR 'java.lang.Long.signum'",
    )
    numbers = re.findall(r"ENABLE_AT_SYSTEM_CHANGE_NUMBER\((\d+)\)", ladle.attempt(other, *command).succeeded().stderr)
    assert (len(numbers), len(set(numbers))) == (3, 1)
    assert (len(ladle.target.parts), ladle.target.ids()) == (3, list(range(256)))


@pytest.fixture
def flashback(ladle, other):
    """The options for a driver that lets Oracle's clauses pass."""
    classes = compiled(Path(__file__).with_name("Flashback.java"), ":".join(other.jars))
    ladle.environment["HADOOP_CLASSPATH"] += f":{classes}"
    return ["--driver", "Flashback"]


def with_properties(ladle, command, **properties):
    given = [f"-Doraoop.{name.replace('_', '.')}={value}" for name, value in properties.items()]
    return ladle.run(command[0], *given, *command[1:], "--direct")


@only("oracle")
def test_oracle_reads_a_table_in_parallel_as_of_one_scn(ladle, other, flashback):
    other.create("id INTEGER PRIMARY KEY", "0")
    other.double(8, "id + {n}")
    other.run("CREATE TABLE V$DATABASE AS SELECT 4711 current_scn")
    log = ladle.attempt(other, "--table", "ITEMS", "-m", 3, "--verbose", *flashback).succeeded().stderr
    assert (len(ladle.target.parts), ladle.target.ids()) == (3, list(range(256)))
    assert set(re.findall(r'debug: SELECT .* FROM "ITEMS"( AS OF SCN \d+|)', log)) == {" AS OF SCN 4711"}
    assert "ENABLE_AT" not in log


@only("oracle")
def test_oraoops_properties_choose_partitions_and_columns(ladle, other, flashback):
    for number, name in enumerate(("items", "items_p1", "items_p2")):
        other.create("id INTEGER, body CLOB", f"{number}, 'x'", name=name)
    command = ladle.import_args(other, *ITEMS, *flashback)
    with_properties(ladle, command, import_partitions="p1").succeeded()
    assert ladle.target.rows() == [("1", "x")]
    with_properties(ladle, command, import_partitions='p1,"P2"', import_omit_lobs_and_long="true").succeeded()
    assert ladle.target.rows() == [("1",), ("2",)]
    first = "SET SCHEMA {my.schema|public}; -- nothing; DELETE FROM items"
    with_properties(ladle, command, oracle_session_initialization_statements=first).succeeded()
    assert ladle.target.rows() == []


@only("oracle")
@pytest.mark.parametrize("how", [["-m", 1], ["-m", 3], ["-m", 3, "--snapshot", "none"]])
def test_oraoop_reads_at_the_scn_that_it_is_given(ladle, other, flashback, how):
    other.create("id INTEGER PRIMARY KEY", "0")
    other.double(8, "id + {n}")
    command = ladle.import_args(other, "--table", "ITEMS", "--verbose", *how, *flashback)
    at = partial(with_properties, ladle, import_consistent_read="true")
    log = at(command, import_consistent_read_scn=5).succeeded().stderr
    assert ladle.target.ids() == list(range(256))
    assert set(re.findall(r'debug: SELECT .* FROM "ITEMS"( AS OF SCN \d+|)', log)) == {" AS OF SCN 5"}
    at(command, import_consistent_read_scn="5 OR 1").failed("must be a whole number")


@only("oracle")
def test_oraoops_merge_is_an_upsert(ladle, other):
    make_stock(other)
    command = export_args(ladle, other, "1,new,1\n3,new,3\n", "--update-key", "id")
    assert "1 inserted, 1 updated" in with_properties(ladle, command, export_merge="true").succeeded().stderr
    assert (
        "2 unmatched"
        in with_properties(
            ladle, export_args(ladle, other, "1,a,9\n3,a,9\n", "--update-key", "id"), update_key_extra_columns="n"
        ).stderr
    )
    with_properties(ladle, command, template_table="other").failed("oraoop.template.table")


@only("oracle", "sqlserver", "db2")
def test_merge_needs_no_unique_key(ladle, other):
    other.create(STOCK.replace(" PRIMARY KEY", ""), "1, 'old', 1")
    assert "MERGE INTO" in export(ladle, other, "1,new,1\n2,new,2\n", *UPSERT, "--verbose").succeeded().stderr
    assert rows_of(other) == [("1", "new", "1"), ("2", "new", "2")]


@only("sqlserver")
def test_sql_server_takes_a_schema_hints_and_names_in_brackets(ladle, other):
    other.run("CREATE SCHEMA sales")
    other.create(
        "[order] INTEGER, [unit price] MONEY, g UNIQUEIDENTIFIER",
        "1, 2.5, '123e4567-e89b-12d3-a456-426614174000'",
        name="sales.items",
    )
    extra = ["--columns", "[order],unit price,g", "--verbose", "--", "--schema", "sales", "--table-hints", "NOLOCK"]
    assert "[ITEMS] WITH (NOLOCK)" in ladle.attempt(other, *ITEMS, *extra).succeeded().stderr
    assert ladle.target.bytes() == b"1,2.5000,123e4567-e89b-12d3-a456-426614174000\n"


@only("sqlserver")
def test_identity_insert_is_switched_on_before_the_rows(ladle, other):
    make_stock(other)
    # H2 lacks the statement, and repeats it in its refusal.
    export(ladle, other, "3,a,3\n", "--", "--identity-insert").failed("IDENTITY_INSERT [ITEMS] ON")
    assert rows_of(other) == ORIGINAL


@only("h2", "derby")
def test_digits_below_a_microsecond_reach_text_and_stop_other_formats(ladle, other, kind):
    other.create(f"t TIMESTAMP{'(9)' if kind == 'h2' else ''}", "'2020-01-02 03:04:05.1234567'")
    ladle.attempt(other, *ITEMS, PARQUET).stopped("T", "precision", "--map-column-java T=String")
    for options in (["--validate"], [PARQUET, "--map-column-java", "T=String"]):
        assert ladle.load(other, *ITEMS, *options).rows() == [("2020-01-02 03:04:05.1234567",)]


@only("h2")
def test_digits_below_a_microsecond_reach_standard_output(ladle, other):
    other.create("t TIMESTAMP(9)", "'2020-01-02 03:04:05.1234567'")
    result = ladle.run("import", *other.connect_args(), "--table", "items", "-m", 1, "--target-dir", "-")
    assert result.succeeded().stdout == "2020-01-02 03:04:05.1234567\n"


@only("h2")
@pytest.mark.parametrize(
    ("column", "value", "mention"),
    [("INTEGER ARRAY", "ARRAY[1]", "no exact text"), ("VARCHAR(5)", "CHAR(55357)", "--allow-loss")],
    ids=["array", "half-a-surrogate-pair"],
)
def test_value_that_java_would_garble_stops_the_job(ladle, other, column, value, mention):
    other.create(f"v {column}", value)
    ladle.attempt(other, *ITEMS).failed("'V'", mention)


@only("h2")
@pytest.mark.parametrize("query", ["SELECT TOP 5 id FROM items", "SELECT MEDIAN(id) id FROM items", "SELECT id FROM v"])
def test_query_that_ranges_could_change_is_read_on_one_connection(ladle, other, query):
    other.create("id INTEGER PRIMARY KEY", "1", "2", "3")
    other.run("CREATE VIEW v AS SELECT id FROM items")
    result = ladle.attempt(other, "--query", f"{query} WHERE $CONDITIONS", "--split-by", "id").succeeded()
    assert re.search(f"{ONE_CONNECTION}(the query uses|'V' is a view)", result.stderr)


@only("hsqldb")
def test_staging_rejects_and_procedures_work(ladle, other):
    make_stock(other)
    other.create(STOCK, name="stage")
    export(ladle, other, "3,a,3\n", "--staging-table", "stage").succeeded()
    export(ladle, other, "3,again,0\n4,b,4\n", "--rejects", ladle.home / "bad").succeeded()
    assert (ladle.home / "bad").read_text() == "3,again,0\n"
    other.run("CREATE PROCEDURE put(k INT, v VARCHAR(9)) MODIFIES SQL DATA INSERT INTO items VALUES (k, v, k)")
    export(ladle, other, "5,c\n6,d\n", "--call", "put", table=None).succeeded()
    other.run("DROP PROCEDURE put")
    assert [row[1] for row in rows_of(other)] == ["old", "old", "a", "b", "c", "d"]


@only("derby")
@pytest.mark.parametrize("dialect", ["postgres"])
def test_copy_makes_its_target_from_either_side(ladle, other, db):
    make_stock(other)
    there = ["--to-connect", db.url, "--to-username", db.user, "--to-password", db.password, "--create-table"]
    ladle.run("copy", *other.connect_args(), "--table", "items", *there).succeeded()
    other.tables.append('"twin"')
    back = ["--to-connect", other.url, "--to-username", other.user, "--to-password", other.password, "--create-table"]
    ladle.run("copy", *db.connect_args()[:6], "--table", "items", "--to-table", "twin", *back).succeeded()
    assert other.query('SELECT * FROM "twin" ORDER BY 1') == ORIGINAL
