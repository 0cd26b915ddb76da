"""The files and folders of Spark, Hive, spreadsheets and table formats are read for what they are."""

import datetime
import io
import json
from decimal import Decimal

import fastavro
import pyarrow as pa
import pytest
from pyarrow import orc

from tests.e2e.support.dialects import insert_rows, on
from tests.e2e.support.loading import export, export_from, parquet, table_rows

SPARK = "part-0000{}-4f2a9c1e-7b3d-4e5f-8a6b-0c1d2e3f4a5b-c000.csv"
OPEN_QUOTE = '1,"To be or not\n2,plain\n3,to be"\n'
pytestmark = on("postgres")


@pytest.fixture
def items(db):
    db.run("CREATE TABLE items (id INTEGER, v TEXT)")
    return db


def orc_file(**columns):
    out = io.BytesIO()
    orc.write_table(pa.table(columns), out)
    return out.getvalue()


def avro_file(fields, records, **metadata):
    out = io.BytesIO()
    schema = {"type": "record", "name": "row", "fields": [{"name": n, "type": t} for n, t in fields.items()]}
    fastavro.writer(out, schema, records, metadata=metadata)
    return out.getvalue()


def test_quote_across_whole_records_stops_unless_we_wrote_it(ladle, items):
    export(ladle, items, OPEN_QUOTE).failed("line 1", "--input-quotes none", "--input-quotes doubled")
    insert_rows(items, "id INTEGER, v TEXT", [(1, "To be or not\n2,plain\n3,to be")], name="source")
    assert ladle.load(items, "--table", "source", "-m", 1, "--delete-target-dir").bytes() == OPEN_QUOTE.encode()
    export_from(ladle, items, ladle.target.path).succeeded()
    assert table_rows(items) == table_rows(items, "source")


def test_sparks_headers_are_matched_by_name_and_its_empty_field_is_null(ladle, db):
    db.run("CREATE TABLE items (name TEXT, city TEXT)")
    files = {
        SPARK.format(0): "city,name\nOslo,ann\n,bo\n",
        SPARK.format(1): 'city,name\n"",cy\n',
        SPARK.format(2): "city,name\n",
    }
    export(ladle, db, files).succeeded()
    assert table_rows(db) == [("ann", "Oslo"), ("bo", None), ("cy", "")]


@pytest.mark.parametrize("name", ["part-m-00000", "in.csv", SPARK.format(0)])
@pytest.mark.parametrize(
    ("answer", "text", "expected"),
    [
        ("yes", "ville,nom\nOslo,ann\n", [("Oslo", "ann")]),
        ("yes", "name,city\nann,Oslo\n", [("Oslo", "ann")]),
        ("no", "city,name\nOslo,ann\n", [("Oslo", "ann"), ("city", "name")]),
    ],
)
def test_header_option_settles_what_the_first_line_is(ladle, db, name, answer, text, expected):
    db.run("CREATE TABLE items (city TEXT, name TEXT)")
    export(ladle, db, {name: text}, "--input-header", answer).succeeded()
    assert sorted(table_rows(db)) == expected


@pytest.mark.parametrize("options", [[], ["--input-optionally-enclosed-by", '"', "--input-escaped-by", "\\\\"]])
def test_sparks_backslash_escapes_only_within_quotes(ladle, items, options):
    export(ladle, items, {SPARK.format(0): '1,c:\\tmp\n2,"say \\"hi\\""\n3,"a,\\\\b"\n'}, *options).succeeded()
    assert table_rows(items) == [("1", "c:\\tmp"), ("2", 'say "hi"'), ("3", "a,\\b")]


@pytest.mark.parametrize("separator", [";", "\t", "|"])
@pytest.mark.parametrize("start", ["", "\ufeff", "Sales report\r\n\r\n"])
def test_header_shows_the_separator(ladle, items, separator, start):
    text = start + '"v";id\r\n"a;b";1\r\nc,d;2\r\n'.replace(";", separator)
    export(ladle, items, {"in.csv": text}).succeeded()
    assert table_rows(items) == [("1", f"a{separator}b"), ("2", "c,d")]


def test_date_that_can_mean_only_one_day_is_read(ladle, db):
    db.run("CREATE TABLE items (day DATE, at TIMESTAMP)")
    days = [
        "2024/03/04",
        "2024/3/4",
        "2024.03.04",
        "4 Mar 2024",
        "04-MAR-2024",
        "March 4, 2024",
        "20240304",
        "2024-03-04",
    ]
    export(ladle, db, {"in.csv": "".join(f'"{day}","{day} 13:05:09"\n' for day in days)}).succeeded()
    assert db.query("SELECT day::text, at::text FROM items") == [("2024-03-04", "2024-03-04 13:05:09")] * len(days)
    for day in ["03/04/2024", "04.03.2024", "2024/02/30", "24/03/04"]:
        export(ladle, db, {"in.csv": f"{day},\n"}).failed("column 'day'")


def commit(*actions):
    return "".join(json.dumps(action) + "\n" for action in actions)


def test_delta_table_gives_its_current_rows(ladle, items):
    files = {
        "v=a/old.parquet": parquet(id=[1]),
        "v=a/new one.parquet": parquet(id=[2]),
        "v=b/uncommitted.parquet": parquet(id=[3]),
        f"_delta_log/{0:020}.json": commit({"add": {"path": "v=a/old.parquet"}}),
        f"_delta_log/{1:020}.json": commit(
            {"remove": {"path": "v=a/old.parquet"}}, {"add": {"path": "v=a/new%20one.parquet"}}
        ),
    }
    export(ladle, items, files).succeeded()
    for part in ["v=a", "*/*.parquet"]:
        export_from(ladle, items, ladle.target.path / part).succeeded()
    assert table_rows(items) == [("2", "a")] * 3
    ladle.attempt(items, "--table", "items", "-m", 1, "--append", "--as-parquetfile").failed("Delta Lake")


@pytest.mark.parametrize(
    ("mark", "contents", "name"),
    [
        (
            f"_delta_log/{0:020}.json",
            commit({"add": {"path": "data/a.parquet", "deletionVector": {}}}),
            "deletion vectors",
        ),
        (f"_delta_log/{10:020}.json", commit({"add": {"path": "data/a.parquet"}}), "checkpoints"),
        ("metadata/v1.metadata.json", "{}", "Iceberg"),
        (".hoodie/hoodie.properties", "", "Hudi"),
        ("_spark_metadata/0", "v1", "streaming"),
        ("delete_delta_0000002_0000002_0000/bucket_00000", "", "transactions"),
    ],
)
def test_table_whose_files_are_not_its_rows_stops(ladle, items, mark, contents, name):
    export(ladle, items, {"data/a.parquet": parquet(id=[1], v=["a"]), mark: contents}).failed(name)
    ladle.run("cat", ladle.target.path).failed(name)
    assert table_rows(items) == []


@pytest.mark.parametrize("key", [{"org.apache.spark.legacyDateTime": ""}, {"org.apache.spark.version": "2.4.8"}])
def test_sparks_old_calendar_is_followed(ladle, db, key):
    db.run("CREATE TABLE items (day DATE)")
    days = [-719164, 19786]
    files = {
        "a.parquet": parquet(key, day=pa.array(days, pa.date32())),
        "b.avro": avro_file({"day": {"type": "int", "logicalType": "date"}}, [{"day": day} for day in days], **key),
    }
    export(ladle, db, files).succeeded()
    assert db.query("SELECT day::text FROM items ORDER BY 1") == [("0001-01-01",)] * 2 + [("2024-03-04",)] * 2


def test_sparks_old_calendar_is_followed_within_avros_nested_values(ladle, items):
    day, instant = {"type": "int", "logicalType": "date"}, {"type": "long", "logicalType": "timestamp-millis"}
    fields = {"id": "int", "v": {"type": "array", "items": [day, instant]}}
    records = [{"id": 1, "v": [-719164, 19786, -719164 * 86_400_000]}]
    old = {"org.apache.spark.version": "2.4.8"}
    export(ladle, items, {"a.avro": avro_file(fields, records, **old)}).failed("'v'", "before 1900")
    in_utc = old | {"org.apache.spark.timeZone": "UTC"}
    export(ladle, items, {"a.avro": avro_file(fields, records, **in_utc)}).succeeded()
    assert items.query("SELECT v FROM items") == [('["0001-01-01","2024-03-04","0001-01-01T00:00:00Z"]',)]


@pytest.mark.parametrize("file_format", ["--as-parquetfile", "--as-avrodatafile", "--as-orcfile"])
def test_our_files_say_their_zone(ladle, db, file_format):
    insert_rows(db, "id INT PRIMARY KEY, at TIMESTAMP, day DATE", [(1, "2024-07-01 12:00:00", "2024-07-01")])
    db.run("CREATE TABLE twin (LIKE items)")
    ladle.environment["TZ"] = "Europe/Berlin"
    ladle.load(db, "--table", "items", file_format, name="sqoop")
    export_from(ladle, db, ladle.target.path, table="twin").succeeded()
    assert table_rows(db, "twin") == table_rows(db)
    ladle.environment["TZ"] = "Asia/Tokyo"
    merge = [
        "--table",
        "items",
        file_format,
        "--incremental",
        "lastmodified",
        "--check-column",
        "at",
        "--merge-key",
        "id",
    ]
    refused = ladle.attempt(db, *merge, name="sqoop")
    assert (refused.status, "--time-zone Europe/Berlin" in refused.stderr) == (1, True)
    ladle.load(db, *merge, "--time-zone", "Europe/Berlin", name="sqoop")
    export_from(ladle, db, ladle.target.path, table="twin", name="sqoop").succeeded()
    assert table_rows(db, "twin") == table_rows(db) * 2


@pytest.mark.parametrize(
    ("options", "row"), [([], {"_col0": [1], "_col1": ["a"]}), (["--columns", "v,id"], {"_col0": ["a"], "_col1": [1]})]
)
def test_old_hives_orc_is_matched_by_position(ladle, items, options, row):
    export(ladle, items, {"000000_0": orc_file(**row)}, *options).succeeded()
    assert table_rows(items) == [("1", "a")]


NESTED = [
    {
        "tags": ["a", 'b"\n', None],
        "sizes": {"x": 0.1},
        "price": Decimal("1.50"),
        "day": datetime.date(2024, 3, 4),
        "raw": b"\xff",
    },
    {"tags": [], "sizes": None, "price": None, "day": None, "raw": None},
    None,
] * 2000
AS_JSON = [
    {"tags": ["a", 'b"\n', None], "sizes": {"x": 0.1}, "price": 1.5, "day": "2024-03-04", "raw": "/w=="},
    *NESTED[1:3],
] * 2000


def nested_files():
    ids = list(range(len(NESTED)))
    parts = {"tags": pa.list_(pa.string()), "sizes": pa.map_(pa.string(), pa.float64()), "price": pa.decimal128(5, 2)}
    values = pa.array(NESTED, pa.struct({**parts, "day": pa.date32(), "raw": pa.binary()}))
    fields = {
        "tags": {"type": "array", "items": ["null", "string"]},
        "sizes": {"type": "map", "values": "double"},
        "price": {"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 2},
        "day": {"type": "int", "logicalType": "date"},
        "raw": "bytes",
    }
    inner = {"type": "record", "name": "inner", "fields": [{"name": n, "type": ["null", t]} for n, t in fields.items()]}
    records = [{"v": value, "id": number} for number, value in enumerate(NESTED)]
    return {
        "a.parquet": parquet(v=values, id=ids),
        "a.orc": orc_file(v=values, id=ids),
        "a.avro": avro_file({"v": ["null", inner], "id": "long"}, records),
    }


@pytest.mark.parametrize("name", ["a.parquet", "a.orc", "a.avro"])
def test_nested_column_is_json_if_it_is_used_and_else_ignored(ladle, db, name):
    db.run("CREATE TABLE items (id INT, v JSONB); CREATE TABLE ids (id INT); CREATE TABLE docs (v TEXT)")
    files = {name: nested_files()[name]}
    for table in ["items", "ids", "docs"]:
        export(ladle, db, files, table=table).succeeded()
    assert [v and json.loads(v) for (v,) in db.query("SELECT v::text FROM items ORDER BY id")] == AS_JSON
    assert db.query("SELECT COUNT(DISTINCT id) FROM ids UNION ALL SELECT COUNT(v) FROM docs") == [("6000",), ("4000",)]


def test_avro_record_may_hold_itself(ladle, items):
    record = {"id": 1, "v": {"id": 2, "v": None}}
    export(ladle, items, {"a.avro": avro_file({"id": "int", "v": ["null", "row"]}, [record])}).succeeded()
    assert table_rows(items) == [("1", '{"id":2,"v":null}')]
