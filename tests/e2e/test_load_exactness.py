"""A table ends with what the input says, or as it was, whatever its server would have let pass."""

from dataclasses import replace

import pyarrow as pa
import pytest

from tests.e2e.support.dialects import insert_rows, limited_user, on, on_servers
from tests.e2e.support.loading import UPSERT, export, export_from, parquet, table_rows


def copy(ladle, source, target, *args, table="items", to="twin"):
    there = target.connect_args("to-")
    return ladle.run("copy", *source.connect_args(), "--table", table, *there, "--to-table", to, *args)


@pytest.fixture(params=["ON", "OFF"])
def local_infile(request, db):
    ((before,),) = db.query("SELECT @@local_infile")
    db.run(f"SET GLOBAL local_infile = {request.param}")
    yield
    db.run(f"SET GLOBAL local_infile = {before}")


@on("mysql")
@pytest.mark.usefixtures("local_infile")
@pytest.mark.parametrize("required", ["DECIMAL(9,2)", "DATE", "TEXT"])
def test_no_value_is_invented_for_a_required_column(ladle, db, required):
    db.run(f"CREATE TABLE items (id INT, needed {required} NOT NULL, v TEXT)")
    assert export(ladle, db, {"in.csv": "id,v\n1,a\n"}).status == 1
    export(ladle, db, "1,a\n", "--columns", "id,v").failed("needed")
    assert table_rows(db) == []


@on("mysql")
@pytest.mark.usefixtures("local_infile")
def test_integer_goes_into_bits_as_its_value(ladle, db):
    db.run("CREATE TABLE items (flags BIT(8))")
    export(ladle, db, {"a.parquet": parquet(flags=[5])}).succeeded()
    assert db.query("SELECT flags + 0 FROM items") == [("5",)]


@on("postgres")
@pytest.mark.parametrize(
    ("sql_type", "cut", "kept"), [("numeric(5,2)[]", "{1.239}", "{1.23}"), ("interval day", "1 day 02:00:00", "1 day")]
)
def test_value_that_a_modifier_would_cut_stops(ladle, db, sql_type, cut, kept):
    db.run(f"CREATE TABLE items (v {sql_type})")
    export(ladle, db, cut + "\n").stopped("v", "precision")
    export(ladle, db, kept + "\n").succeeded()
    assert db.query("SELECT v::text FROM items") == [(kept,)]


@on("mysql")
@pytest.mark.parametrize("mode", [[], UPSERT])
def test_zero_in_a_counter_means_the_next_id_as_sqoop(ladle, db, mode):
    db.run("CREATE TABLE items (id INT AUTO_INCREMENT PRIMARY KEY, v TEXT)")
    export(ladle, db, "0,a\n0,b\n0,c\n", *mode, name="sqoop").succeeded()
    assert [v for _, v in table_rows(db)] == ["a", "b", "c"]


@on("mysql")
def test_copy_keeps_a_zero_in_a_counter(ladle, db):
    insert_rows(db, "id INT", [(0,)])
    db.run("CREATE TABLE twin (id INT AUTO_INCREMENT PRIMARY KEY)")
    copy(ladle, db, db).succeeded()
    assert table_rows(db, "twin") == [("0",)]


def test_upsert_leaves_a_row_that_matches_only_another_key(ladle, db):
    insert_rows(db, "id INT PRIMARY KEY, email VARCHAR(9) UNIQUE, name TEXT", [(1, "a@x", "alice")])
    export(ladle, db, "2,a@x,bob\n", *UPSERT).failed()
    assert table_rows(db) == [("1", "a@x", "alice")]


@on("mysql")
def test_upsert_leaves_a_row_that_matches_only_the_start_of_its_key(ladle, db):
    insert_rows(db, "id VARCHAR(9), name TEXT, UNIQUE (id(3))", [("abc1", "alice")])
    export(ladle, db, "abc2,bob\n", *UPSERT).failed("another update key")
    assert table_rows(db) == [("abc1", "alice")]


@on("sqlite")
def test_created_key_keeps_values_that_differ_by_a_trailing_space(ladle, db, new_database):
    insert_rows(db, "id TEXT PRIMARY KEY", [("a",), ("a ",)])
    target = ladle.enter_context(new_database("mysql"))
    copy(ladle, db, target, "--create-table").succeeded()
    assert table_rows(target, "twin") == [("a",), ("a ",)]


@on("postgres")
def test_created_table_takes_long_names_wide_keys_and_foreign_types(ladle, db, new_database):
    name = "列" * 22
    export(ladle, db, {"a.parquet": parquet(**{name: [1]})}, "--create-table", table="named").succeeded()
    assert table_rows(db, "named") == [("1",)]
    db.run("CREATE TYPE mood AS ENUM ('glad')")
    keys = ", ".join(f"{key} VARCHAR(10)" for key in "abcd")
    insert_rows(db, f"{keys}, m mood, PRIMARY KEY (a, b, c, d)", [("1", "2", "3", "4", "glad")])
    for target in map(ladle.enter_context, map(new_database, ["postgres", "mysql"])):
        copy(ladle, db, target, "--create-table").succeeded()
        assert table_rows(target, "twin") == [("1", "2", "3", "4", "glad")]


@on("mysql")
def test_view_on_a_table_that_cannot_roll_back_is_refused(ladle, db):
    db.run("CREATE TABLE base (id INT PRIMARY KEY) ENGINE = MyISAM; CREATE VIEW items AS SELECT * FROM base")
    export(ladle, db, "1\n2\n2\n").failed()
    assert table_rows(db) == []


@pytest.mark.parametrize("allowed", ["all", "sqoop", "range,precision"])
def test_field_that_does_not_parse_is_a_bad_record_whatever_is_allowed(ladle, db, allowed):
    insert_rows(db, "id INT PRIMARY KEY, n INT", [(1, 7)])
    assert "--allow-loss" not in export(ladle, db, "1,seven\n", "--update-key", "id", "--allow-loss", allowed).failed()
    assert table_rows(db) == [("1", "7")]


def test_short_record_is_filled_with_nulls_only_as_sqoop_did(ladle, db):
    db.run("CREATE TABLE items (id INT, name TEXT, n INT)")
    assert "--allow-loss" not in export(ladle, db, "1\n2,b,3\n").failed("1 field, not 3")
    export(ladle, db, "1\n2,b,3\n", "--allow-loss", "all").failed()
    export(ladle, db, "1\n2,b,3\n", "--allow-loss", "sqoop").succeeded()
    assert table_rows(db) == [("1", None, None), ("2", "b", "3")]


@on("mysql")
def test_double_with_a_scale_comes_back(ladle, db):
    insert_rows(db, "v DOUBLE(20,6)", [("-0.000001",)])
    db.run("CREATE TABLE twin LIKE items")
    export_from(ladle, db, ladle.load(db, "--table", "items", "-m", 1).path, table="twin").succeeded()
    assert table_rows(db, "twin") == table_rows(db)


@on("postgres")
def test_copy_moves_a_sequence_past_the_ids(ladle, db):
    insert_rows(db, "id INT", [(1,), (2,)])
    db.run("CREATE TABLE twin (id SERIAL PRIMARY KEY)")
    copy(ladle, db, db).succeeded()
    assert db.query("SELECT nextval('twin_id_seq')") == [("3",)]


@on("postgres")
@pytest.mark.parametrize(("mode", "expected"), [(UPSERT[:2], [("1", "b")]), (UPSERT, [("1", "b"), ("2", None)])])
def test_update_needs_no_temporary_table(ladle, db, mode, expected):
    insert_rows(db, "id INT PRIMARY KEY, v TEXT", [(1, "a")])
    ((name,),) = db.query("SELECT current_database()")
    db.run(f"REVOKE TEMP ON DATABASE {name} FROM PUBLIC")
    export(ladle, limited_user(db, "SELECT, INSERT, UPDATE"), "1,b\n2,null\n", *mode).succeeded()
    assert table_rows(db) == expected


@on("mysql")
@pytest.mark.usefixtures("local_infile")
def test_row_above_the_packet_limit_is_named_and_not_tried_again(ladle, db):
    db.run("CREATE TABLE items (id INT PRIMARY KEY, v LONGTEXT)")
    ((before,),) = db.query("SELECT @@max_allowed_packet")
    db.run("SET GLOBAL max_allowed_packet = 1048576")
    try:
        export(ladle, db, f"1,a\n2,{'x' * 2_000_000}\n", *UPSERT).failed("line 2", "max_allowed_packet")
    finally:
        db.run(f"SET GLOBAL max_allowed_packet = {before}")
    assert table_rows(db) == []


@on_servers
def test_time_in_a_skipped_hour_is_called_that(ladle, db):
    db.run(f"CREATE TABLE items (at {'TIMESTAMPTZ' if db.dialect == 'postgres' else 'TIMESTAMP NULL'})")
    export(ladle, db, "2024-03-10 02:30:00\n", "--time-zone", "America/New_York").failed("skipped")


@on("postgres")
def test_bytes_that_are_no_text_are_named_and_can_be_imported(ladle, db):
    db.run("CREATE DATABASE ascii_only ENCODING 'SQL_ASCII' TEMPLATE template0")
    old = replace(db, name="ascii_only")
    old.run(r"CREATE TABLE items (id INT PRIMARY KEY, v TEXT); INSERT INTO items VALUES (7, E'caf\xe9')")
    message = ladle.attempt(old, "--table", "items").failed("'v'", "7")
    mapping = "v=org.apache.hadoop.io.BytesWritable"
    assert f"--map-column-java {mapping}" in message
    assert ladle.load(old, "--table", "items", "--map-column-java", mapping).rows() == [("7", "63 61 66 e9")]


@pytest.mark.exhaustive
@on("sqlite")
def test_blob_too_large_for_a_record_comes_back(ladle, db):
    db.run(
        "CREATE TABLE items (v BINARY); INSERT INTO items VALUES (zeroblob(400000000)); CREATE TABLE twin (v BINARY)"
    )
    export_from(ladle, db, ladle.load(db, "--table", "items", "-m", 1).path, table="twin").succeeded()
    assert db.query("SELECT length(v), v = zeroblob(400000000) FROM twin") == [(400_000_000, 1)]


def test_integer_is_no_time_unless_its_unit_is_given(ladle, db):
    db.run(f"CREATE TABLE items (at {'TIMESTAMP' if db.dialect == 'postgres' else 'DATETIME'})")
    for power, unit in enumerate(["seconds", "millis", "micros", "nanos"]):
        files = {"a.parquet": parquet(at=pa.array([1_700_000_000 * 1000**power]))}
        export(ladle, db, files).failed("--input-epoch-unit")
        export(ladle, db, files, "--input-epoch-unit", unit).succeeded()
    assert [at[:19] for (at,) in table_rows(db)] == ["2023-11-14 22:13:20"] * 4
