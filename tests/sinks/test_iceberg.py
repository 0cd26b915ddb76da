"""Imports create, append to and replace Iceberg tables, which other programs then read."""

import datetime as dt
import re
import sys
from decimal import Decimal

import pyarrow.parquet as pq
import pytest
from pyiceberg.conversions import from_bytes
from pyiceberg.types import LongType

from rig.s3 import BUCKET
from tests.e2e.support.awkward import SCHEMAS, STOPS, TABLES, schema_args
from tests.e2e.support.dialects import insert_rows, make_items, make_table, on
from tests.e2e.support.oracle import expectation
from tests.e2e.support.output import PARQUET, assert_same_rows

QUICK_TABLES = {("postgres", "t_numeric"), ("postgres", "t_time"), ("postgres", "t_float")}


@pytest.fixture
def dialect():
    return "sqlite"


@pytest.mark.parametrize(
    ("dialect", "table"),
    [pytest.param(*case, marks=() if case in QUICK_TABLES else pytest.mark.exhaustive) for case in TABLES],
)
def test_awkward_table_arrives_as_it_does_in_parquet(lake, awkward_databases, dialect, table):
    db = awkward_databases(dialect)
    options = ["-m", 2, "--allow-loss", "all", "--validate", *schema_args(db)]
    plain = lake.ladle.load(db, "--table", table, PARQUET, *options)
    names = [name.lower() for name in plain.schema().names]
    if len(set(names)) < len(names):
        lake.attempt(db, *options, source=("--table", table)).failed("a name of its own")
        return
    lake.load(db, *options, source=("--table", table))
    stops = any(PARQUET in stop.formats for stop in STOPS.get((dialect, table), []))
    assert_same_rows(lake.texts(), plain.rows() if stops else expectation(db, table, SCHEMAS.get(dialect)).rows)
    assert len(lake.server.engine("read", lake.name)) == len(plain.rows())


@on("postgres")
def test_types_and_statistics_are_icebergs_own_under_sqoops_name_too(lake, db):
    db.run(r"""
        CREATE TABLE items (id int PRIMARY KEY, big bigint, flag bool, f real, d float8, small numeric(9,2),
            wide numeric(30,4), free numeric, day date, clock time, stamp timestamp, moment timestamptz, label text,
            raw bytea, nothing int);
        INSERT INTO items VALUES
            (1, -5, true, 1.5, 'NaN', -1.28, -129, 1.5, '1969-12-31', '01:02:03.000004', '2024-02-29 10:00:00.123456',
             '2024-01-01 00:00+02', repeat('é', 20), '\x00', NULL),
            (2, 7, false, -2, 1, 1.28, 1e25, NULL, '2024-01-01', NULL, '1900-01-01', NULL, 'a',
             decode('01' || repeat('ff', 20), 'hex'), NULL)""")
    lake.ladle.run(*lake.args(db, "-m", 1), name="sqoop").succeeded()

    table = lake.table()
    assert table.format_version == 2
    assert "; ".join(str(field.field_type) for field in table.schema().fields) == (
        "int; long; boolean; float; double; decimal(9, 2); decimal(30, 4); string; date; time; timestamp; timestamptz; "
        "string; binary; int"
    )
    assert lake.rows_in_java()[0][:13] == (
        *("1", "-5", "true", "1.5", "NaN", "-1.28", "-129.0000", "1.5", "1969-12-31", "01:02:03.000004"),
        *("2024-02-29T10:00:00.123456", "2023-12-31T22:00Z", "é" * 20),
    )
    (file,) = lake.data_files()
    bounds = {
        field.name: tuple(
            from_bytes(field.field_type, of[field.field_id]) for of in (file.lower_bounds, file.upper_bounds)
        )
        for field in table.schema().fields
        if field.field_id in file.lower_bounds
    }
    assert bounds == {
        "id": (1, 2),
        "big": (-5, 7),
        "flag": (False, True),
        "f": (-2, 1.5),
        "small": (Decimal("-1.28"), Decimal("1.28")),
        "wide": (-129, 10**25),
        "free": ("1.5", "1.5"),
        "day": (-1, 19723),
        "clock": (3723000004, 3723000004),
        "stamp": (-2208988800000000, 1709200800123456),
        "moment": (1704060000000000, 1704060000000000),
        "label": ("a", "é" * 15 + "ê"),
        "raw": (b"\x00", b"\x02"),
    }
    assert (file.value_counts[15], file.null_value_counts[15], dict(file.nan_value_counts)) == (2, 2, {4: 0})
    assert lake.ids("d is nan") == [1]
    footer = pq.read_metadata(file.file_path.removeprefix("file://"))
    assert [int(field.metadata[b"PARQUET:field_id"]) for field in footer.schema.to_arrow_schema()] == [*range(1, 16)]
    assert file.split_offsets == [4]
    assert sum(file.column_sizes.values()) == file.file_size_in_bytes - footer.serialized_size - 12


@pytest.mark.parametrize("store", ["local", "s3"])
def test_table_is_created_appended_to_replaced_and_merged_into(lake, db, s3, store):
    place = ["--iceberg-location", f"s3://{BUCKET}/{lake.namespace}"] if store == "s3" else []
    how = {"properties": [f"{name}={value}" for name, value in s3.site.items()]}
    make_items(db, 300)
    assert f"to the Iceberg table {lake.name}" in lake.load(db, *place, "--where", "id <= 100", **how).summary
    lake.attempt(db, **how).failed(lake.name, "--append", "--iceberg-overwrite")
    lake.load(db, "--append", "--where", "id > 200", **how)
    assert lake.ids() == [*range(1, 101), *range(201, 301)]
    assert lake.summary().items() >= {"operation": "append", "added-records": "100", "total-records": "200"}.items()

    lake.load(db, "--delete-target-dir", "--where", "id <= 5", **how)
    assert lake.summary().items() >= {"operation": "overwrite", "deleted-records": "200", "total-records": "5"}.items()
    db.run("UPDATE items SET label = 'new'")
    lake.load(db, "--merge-key", "id", "--where", "id IN (5, 6)", **how)
    assert [label == "new" for _, label in lake.rows_in_java()] == [False] * 4 + [True] * 2

    table = lake.table()
    assert all(file.file_path.startswith("s3://" if place else "file://") for file in lake.data_files())
    assert [len(table.scan(snapshot_id=each.snapshot_id).to_arrow()) for each in table.snapshots()] == [100, 200, 5, 6]
    assert s3.open_uploads() == 0


def test_report_lists_the_new_files_wherever_the_table_puts_them(lake, db, tmp_path):
    make_items(db, 3)
    lake.load(db, "--report", tmp_path / "report", properties=[f"iceberg.table.write.data.path=file://{tmp_path}/far/"])
    paths = {file.file_path.removeprefix("file://") for file in lake.data_files()}
    assert paths == {*map(str, (tmp_path / "far").iterdir())}
    assert all(path in (tmp_path / "report").read_text() for path in paths)


def test_expiring_snapshots_frees_exactly_the_replaced_files(lake, db):
    make_items(db, 10)
    lake.load(db)
    lake.load(db, "--iceberg-overwrite", "--where", "id < 4")
    lake.load(db, "--merge-key", "id", "--where", "id = 2")
    lake.load(db, "--append", "--where", "id = 4")
    lake.server.engine("expire", lake.name)
    assert lake.stored() == lake.referenced()
    assert lake.ids() == [1, 2, 3, 4]


def test_empty_source_creates_an_empty_table_and_empties_a_full_one(lake, db):
    make_items(db, 3)
    lake.load(db, "--where", "id < 0")
    assert lake.rows_in_java() == []
    lake.load(db)
    assert lake.ids() == [1, 2, 3]
    lake.load(db, "--iceberg-overwrite", "--where", "id < 0")
    assert lake.rows_in_java() == lake.rows() == []


def test_added_column_arrives_in_the_commit_of_its_rows(lake, db):
    insert_rows(db, "id INTEGER, label TEXT", [(1, "a")])
    lake.load(db, "-m", 1)
    db.run("ALTER TABLE items ADD weight REAL; UPDATE items SET id = 2, weight = 2.5")
    query = ("--query", "SELECT id, weight, label FROM items WHERE $CONDITIONS")
    assert "weight" in lake.load(db, "--append", "-m", 1, source=query).stderr
    assert lake.rows() == [(1, "a", None), (2, "a", 2.5)]
    assert [snapshot.schema_id for snapshot in lake.table().snapshots()] == [0, 1]
    assert len(lake.table().metadata.metadata_log) == 1


@on("postgres")
def test_value_of_a_widened_column_arrives_once_the_table_is_altered_as_advised(lake, db):
    insert_rows(db, "id INTEGER", [(1,)])
    lake.load(db, "-m", 1)
    db.run(f"ALTER TABLE items ALTER id TYPE BIGINT; UPDATE items SET id = {2**40}")
    lake.attempt(db, "--append", "-m", 1).stopped("id", "range", "ALTER COLUMN id TYPE bigint")
    lake.table().update_schema().update_column("id", LongType()).commit()
    lake.load(db, "--append", "-m", 1)
    assert lake.rows() == [(1,), (2**40,)]


@on("postgres")
def test_every_transform_puts_a_row_where_readers_look_for_it(lake, db):
    make_table(
        db,
        'id int PRIMARY KEY, big bigint, price numeric(20,2), "sold on" date, stamp timestamp, moment timestamptz, '
        "clock time, label text, raw bytea, flag bool",
        """g, (g - 9) * 1000000007::bigint, (g - 9) * 1.29, date '1969-12-25' + g * 20 - 40,
        timestamp '1969-12-31 20:30' + g * interval '50 minutes',
        timestamptz '1969-11-30 23:00+00' + g * interval '9 days',
        time '00:00' + g * interval '1 hour', nullif(repeat('é€', g % 4) || g % 3, '0'), int4send(g), g % 2 = 0""",
        16,
    )
    terms = (
        "bucket(7, id), truncate(1000, big), bucket(big, 5), price, truncate(50, price), bucket(9, price), "
        "years(`sold on`), bucket(3, `sold on`), hour(stamp), stamp, day(moment), clock, truncate(3, label), "
        "bucket(11, label), bucket(4, raw), truncate(2, raw), flag"
    )
    lake.load(db, "--iceberg-partition-by", terms)
    table = lake.table()
    for file in lake.data_files():
        (row,) = pq.read_table(file.file_path.removeprefix("file://")).to_pylist()
        for position, part in enumerate(table.spec().fields):
            source = table.schema().find_field(part.source_id)
            value = row[source.name]
            if isinstance(value, dt.date | dt.time):
                value = pq.read_table(file.file_path.removeprefix("file://"))[source.name]
                value = value.cast("int32" if source.name == "sold on" else "int64")[0].as_py()
            assert file.partition[position] == part.transform.transform(source.field_type)(value), (part, row)
    assert lake.ids() == [int(row[0]) for row in lake.rows_in_java()] == [*range(1, 17)]
    assert lake.ids("price = -1.29 or label is null") == [8, 12]
    assert len(lake.data_files("id = 5")) == 1


PEAK_OF_CHILD = """import resource, subprocess, sys
status = subprocess.call(sys.argv[2:])
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=open(sys.argv[1], "w"))
sys.exit(status)"""


@on("postgres")
@pytest.mark.parametrize(("rows", "rounds"), [(240_000, 1), pytest.param(2_000_000, 2, marks=pytest.mark.exhaustive)])
def test_rows_scattered_over_many_partitions_get_one_file_each_in_bounded_memory(lake, db, tmp_path, rows, rounds):
    db.run(f"CREATE TABLE numbers (id int PRIMARY KEY); INSERT INTO numbers SELECT generate_series(1, {rows}); ANALYZE")
    query = (
        "SELECT id, date '2020-01-01' + id % 400 * 31 AS day, repeat(md5(id::text), 40) FROM numbers WHERE $CONDITIONS"
    )
    args = lake.args(db, "-m", 2, "--iceberg-partition-by", "month(day)", source=("--query", query, "--split-by", "id"))
    result = lake.ladle.run(*args, wrapper=[sys.executable, "-c", PEAK_OF_CHILD, tmp_path / "peak"])
    assert f"({400 * rounds} files" in result.summary
    assert int((tmp_path / "peak").read_text()) < 256 * 1024
    assert sum(file.record_count for file in lake.data_files()) == rows
    assert lake.ids("day = '2020-02-01'") == [*range(1, rows + 1, 400)]


def test_rows_of_a_large_partition_and_of_small_ones_all_arrive(lake, db):
    make_table(
        db, "id INTEGER PRIMARY KEY, kind TEXT", "g, CASE WHEN g < 70000 OR g % 3 = 0 THEN 'big' ELSE g % 2 END", 99999
    )
    lake.load(db, "-m", 1, "--iceberg-partition-by", "kind", "--validate")
    assert sorted(file.partition[0] for file in lake.data_files()) == ["0", "1", "big"]
    assert lake.rows() == [(int(id), kind) for id, kind in db.query("SELECT * FROM items")]


def test_partitioning_by_a_unique_column_is_refused_before_it_makes_the_files(lake, db):
    make_table(db, "id INTEGER PRIMARY KEY", "g", 100_001)
    lake.server.client.create_namespace(lake.namespace)
    lake.attempt(db, "-m", 1, "--iceberg-partition-by", "id").failed("100,000 partitions")
    assert not lake.exists()


def test_tables_properties_choose_codec_statistics_and_when_manifests_are_joined(lake, db):
    make_items(db, 4)
    settings = {
        "write.parquet.compression-codec": "zstd",
        "write.metadata.metrics.column.label": "none",
        "commit.manifest.min-count-to-merge": 3,
    }
    lake.load(db, "--where", "id = 1", properties=[f"iceberg.table.{name}={value}" for name, value in settings.items()])
    for id in (2, 3):
        lake.load(db, "--append", "--where", f"id = {id}")
    lake.load(db, "--append", "--where", "id = 4", "--compression-codec", "gzip")
    paths = {file.file_path.removeprefix("file://"): file for file in lake.data_files()}
    assert (
        sorted(pq.read_metadata(path).row_group(0).column(0).compression for path in paths) == ["GZIP"] + ["ZSTD"] * 3
    )
    assert all({*file.lower_bounds} == {*file.value_counts} == {1} for file in paths.values())
    table = lake.table()
    new, joined = table.current_snapshot().manifests(table.io)
    assert (new.added_files_count, joined.existing_files_count, joined.min_sequence_number) == (1, 3, 1)
    assert sorted(entry.sequence_number for entry in joined.fetch_manifest_entry(table.io)) == [1, 2, 3]
    assert len(lake.rows_in_java()) == 4


def test_all_tables_go_to_a_namespace_and_can_be_replaced(lake, db):
    insert_rows(db, "id INTEGER PRIMARY KEY", [(1,)], name="one")
    insert_rows(db, "id INTEGER PRIMARY KEY", [(2,), (3,)], name='"two & more"')
    command = ["import-all-tables", *db.connect_args(), "--iceberg-catalog", lake.url]
    command += ["--iceberg-namespace", f"{lake.namespace}.inner"]
    lake.ladle.run(*command).succeeded()
    assert "2 of 2 tables failed" in lake.ladle.run(*command).stderr
    lake.ladle.run(*command, "--iceberg-overwrite").succeeded()
    for table, ids in {"one": [1], "two & more": [2, 3]}.items():
        lake.name = (lake.namespace, "inner", table)
        assert lake.ids() == ids


@on("postgres")
def test_value_that_iceberg_cannot_hold_stops_the_import_and_is_found_by_check(lake, db):
    db.run(
        "CREATE TABLE items (id int PRIMARY KEY, day date); INSERT INTO items VALUES (1, '2024-01-01'), (2, 'infinity')"
    )
    options = ["-m", 1, "--iceberg-partition-by", "day(day)"]
    scan = lake.ladle.run("check", "--scan", *lake.args(db, *options))
    assert scan.status == 1
    assert re.search(r"The command is valid\..*column 'day' in the row with id=2 is infinite", scan.stdout, re.DOTALL)
    assert not lake.server.client.namespace_exists(lake.namespace)

    lake.server.client.create_namespace(lake.namespace)
    lake.attempt(db, *options).stopped("day", "range", "id=2")
    assert not lake.exists()
    assert lake.stored() == set()
    lake.load(db, *options, "--allow-loss", "range")
    assert lake.ids("day is null") == [2]


@pytest.mark.parametrize(
    ("options", "mention"),
    [
        ("--iceberg-table a.b", "needs --iceberg-catalog"),
        ("--iceberg-catalog {url}", "needs --iceberg-table"),
        ("--iceberg-catalog nessie --iceberg-table a.b", "thrift://"),
        ("--iceberg-catalog {url} --iceberg-table b", "NAMESPACE.TABLE"),
        ("{target} --as-avrodatafile", "Parquet"),
        ("{target} --target-dir out", "--iceberg-location"),
        ("{target} --hive-import", "--hive-import"),
        ("{target} --iceberg-overwrite --merge-key id", "--merge-key"),
        ("{target} --compression-codec bzip2", "bzip2"),
        ("{target} --iceberg-partition-by week(id)", "week(id)"),
        ("{target} --iceberg-partition-by bucket(0,id)", "bucket(0,id)"),
        ("{target} --iceberg-partition-by day(label)", "whose type is string"),
        ("{target} --iceberg-partition-by lable", "Did you mean 'label'?"),
        ("{target} --merge-key nothing", "'nothing'"),
    ],
)
def test_mistaken_options_are_refused(lake, db, options, mention):
    make_items(db, 1)
    words = options.format(url=lake.url, target=f"--iceberg-catalog {lake.url} --iceberg-table {lake.name}").split()
    lake.ladle.run("import", *db.connect_args(), "--table", "items", *words).failed(mention)
    assert not lake.server.client.namespace_exists(lake.namespace)


@on("postgres")
def test_spark_reads_a_table_and_its_deletes_hold_in_a_merge(lake, db):
    columns = "id int PRIMARY KEY, price numeric(9,2), moment timestamptz, label text"
    make_table(db, columns, "g, g * 1.25, timestamptz '2024-01-01 00:00+00' + g * interval '6 hours', 'é' || g", 12)
    lake.load(db, "--iceberg-partition-by", "day(moment)", properties=["iceberg.table.write.delete.mode=merge-on-read"])
    found, _ = lake.server.spark(
        f"SELECT * FROM {lake.name} WHERE moment >= '2024-01-02' AND price < 6",
        f"DELETE FROM {lake.name} WHERE id = 5",
    )
    assert found == [{"id": 4, "price": 5, "moment": "2024-01-02 00:00:00", "label": "é4"}]
    assert lake.summary()["total-position-deletes"] == "1"
    lake.load(db, "--merge-key", "id", "--where", "id = 6")
    assert lake.ids() == [1, 2, 3, 4, *range(6, 13)]
