"""`export` and `verify` read the rows that Iceberg's own library would, whoever wrote them."""

import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import orc
from pyiceberg import types
from pyiceberg.manifest import FileFormat

from tests.e2e.support.dialects import insert_rows, make_table, on
from tests.e2e.support.loading import table_rows
from tests.sinks.test_iceberg_others import ARROW, COLUMNS, adopt, arrow_rows, fields


@pytest.fixture
def dialect():
    return "sqlite"


def run(tool, lake, db, *args, table="copies"):
    return lake.ladle.run(tool, *lake.args(db, *args, source=("--table", table))[1:])


def exported(lake, db, *args, columns=COLUMNS):
    db.run(f"DROP TABLE IF EXISTS copies; CREATE TABLE copies ({columns})")
    run("export", lake, db, *args).succeeded()
    run("verify", lake, db, *args).succeeded()
    return db.query("SELECT * FROM copies ORDER BY 1")


def test_deleted_rows_are_left_out_and_later_ones_are_not(lake, db):
    make_table(db, COLUMNS, "g, 'v' || g", 5)
    lake.load(db, "-m", 1)
    lake.server.engine("delete-positions", lake.name, positions=[0, 2])
    lake.server.engine("delete-equal", lake.name, column="label", value="v2")
    lake.table().append(arrow_rows((7, "v2")))
    assert exported(lake, db) == [(4, "v4"), (5, "v5"), (7, "v2")]
    assert exported(lake, db, columns="id INTEGER") == [(4,), (5,), (7,)]
    assert "id=2: 1 more in the database" in run("verify", lake, db, table="items").stdout


@pytest.mark.parametrize("version", ["1", "2"])
def test_renamed_added_and_widened_columns_are_followed_by_id(lake, db, version):
    old = pa.schema({"id": pa.int32(), "name": pa.string()})
    table = lake.create(old, properties={"format-version": version})
    assert exported(lake, db, columns="id INTEGER, name TEXT") == []
    table.append(arrow_rows((1, "a"), schema=old))
    with table.update_schema() as change:
        change.rename_column("name", "label").update_column("id", types.LongType())
    table.update_schema().add_column("name", types.StringType()).commit()
    assert exported(lake, db, columns="name TEXT, LABEL TEXT, id INTEGER") == [(None, "a", 1)]


def test_adopted_file_gets_its_partition_value_and_an_orc_file_stops_the_job(lake, db):
    table = lake.create(ARROW, properties={"schema.name-mapping.default": '[{"field-id": 1, "names": ["id"]}]'})
    table.update_spec().add_identity("label").commit()
    path = lake.server.warehouse / f"{lake.namespace}.parquet"
    pq.write_table(pa.table({"id": [1, 2]}), path)
    adopt(table, path, FileFormat.PARQUET, "east")
    assert exported(lake, db) == [(1, "east"), (2, "east")]
    orc.write_table(pa.table({"id": [3, 4]}), path.with_suffix(".orc"))
    adopt(lake.table(), path.with_suffix(".orc"), FileFormat.ORC, "west")
    db.run("DELETE FROM copies")
    run("export", lake, db).failed("only Parquet", ".orc")
    assert table_rows(db, "copies") == []


def test_missing_or_nested_column_is_named_and_can_be_left_out(lake, db):
    schema = pa.schema({"id": pa.int64(), "tags": pa.list_(pa.string())})
    lake.create(schema).append(arrow_rows((1, ["a"]), schema=schema))
    db.run("CREATE TABLE copies (id INTEGER, label TEXT, tags TEXT)")
    run("export", lake, db).failed("no column 'label'", "--columns")
    run("export", lake, db, "--columns", "id,tags").failed("'tags'", "--columns")
    run("export", lake, db, "--columns", "id").succeeded()
    assert db.query("SELECT * FROM copies") == [(1, None, None)]


def test_last_of_the_rows_with_one_key_wins_an_upsert(lake, db):
    table = lake.create(ARROW)
    for label in "abcdef":
        table.append(arrow_rows((1, label)))
    insert_rows(db, COLUMNS, [(1, "old")], name="copies")
    run("export", lake, db, "--update-key", "id", "--update-mode", "allowinsert").succeeded()
    assert db.query("SELECT * FROM copies") == [(1, "f")]


@on("postgres")
def test_every_type_goes_there_and_back_into_a_table_that_is_created(lake, db):
    db.run(r"""
        CREATE TABLE items (id int, big bigint, flag bool, f real, d float8, price numeric(30,4), day date, clock time,
            stamp timestamp, moment timestamptz, label text, raw bytea);
        INSERT INTO items VALUES
            (1, -5, true, 0.1, 'NaN', -1e25, '0001-01-01', '01:02:03.000004', '2024-03-10 02:30:00.123456',
             '2024-01-01 00:00+02', 'é', '\x00'),
            (2, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)""")
    lake.ladle.environment["TZ"] = "America/New_York"
    lake.load(db, "-m", 1)
    run("export", lake, db, "--create-table").succeeded()
    assert table_rows(db, "copies") == table_rows(db)
    db.run("TRUNCATE copies")
    lake.ladle.run("export", *lake.args(db, source=("--table", "copies"))[1:], name="sqoop").succeeded()
    assert table_rows(db, "copies") == table_rows(db)


@on("postgres")
def test_uuid_and_decimal_keep_their_values(lake, db):
    lake.create(fields(("tag", types.UUIDType(), True), ("price", types.DecimalType(5, 2), False)))
    row = (str(uuid.UUID(int=(2**128 - 1) // 7)), Decimal("-1.50"))
    insert_rows(db, "tag uuid, price numeric(5, 2)", [row])
    lake.load(db, "-m", 1)
    exported(lake, db, columns="tag uuid, price numeric")
    assert table_rows(db, "copies") == [(row[0], "-1.50")]
