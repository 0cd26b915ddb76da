"""Tables that other programs made or changed are written rightly, or refused with the reason."""

import uuid
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import orc
from pyiceberg import types
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.partitioning import PartitionField, PartitionSpec
from pyiceberg.schema import Schema
from pyiceberg.transforms import BucketTransform, IdentityTransform
from pyiceberg.typedef import Record

from tests.e2e.support.dialects import insert_rows, make_table, on

COLUMNS = "id INTEGER PRIMARY KEY, label TEXT"
ARROW = pa.schema({"id": pa.int64(), "label": pa.string()})


@pytest.fixture
def dialect():
    return "sqlite"


def arrow_rows(*rows, schema=ARROW):
    return pa.Table.from_pylist([dict(zip(schema.names, row, strict=True)) for row in rows], schema)


def fields(*triples):
    return Schema(*(types.NestedField(i + 1, name, of, required) for i, (name, of, required) in enumerate(triples)))


def test_merge_rewrites_only_the_files_with_changed_keys_and_moves_rows_between_partitions(lake, db):
    make_table(db, "id INTEGER PRIMARY KEY, kind TEXT", "g, 'k' || (g % 3)", 9)
    lake.load(db, "--iceberg-partition-by", "kind")
    before = {file.partition[0]: file.file_path for file in lake.data_files()}
    db.run("UPDATE items SET kind = 'moved' WHERE id = 4; INSERT INTO items VALUES (10, NULL)")
    result = lake.load(db, "--merge-key", "id", "--where", "id IN (4, 10)")
    assert "New rows: 2; old rows replaced: 1; old files rewritten: 1 of 3." in result.stderr
    assert lake.rows() == db.query("SELECT * FROM items")
    assert {kind for kind, path in before.items() if path in {file.file_path for file in lake.data_files()}} == {
        "k0",
        "k2",
    }
    assert lake.summary().items() >= {"operation": "overwrite", "total-records": "10", "total-data-files": "5"}.items()


def test_merge_does_not_open_a_file_whose_bounds_exclude_the_new_keys(lake, db):
    insert_rows(db, COLUMNS, [(1, "a"), (2, "b")])
    lake.load(db, "--where", "id = 1")
    path = Path(lake.data_files()[0].file_path.removeprefix("file://"))
    hidden = path.rename(path.with_suffix(".hidden"))
    lake.load(db, "--merge-key", "id", "--where", "id = 2")
    lake.attempt(db, "--merge-key", "id", "-m", 1).failed(path.name)
    hidden.rename(path)
    assert lake.ids() == [1, 2]


@pytest.mark.parametrize(
    ("label", "mention"), [("a", 'More than one new row has the key label="a"'), (None, "id=2 is NULL")]
)
def test_merge_key_that_identifies_no_row_changes_nothing(lake, db, label, mention):
    insert_rows(db, COLUMNS, [(1, "a"), (2, label)])
    lake.load(db, "--where", "id = 1")
    before = lake.stored()
    lake.attempt(db, "--merge-key", "label", "-m", 1).failed(mention)
    assert lake.stored() == before


@pytest.mark.parametrize("partitioning", [[], ["--iceberg-partition-by", "truncate(100, id)"]])
def test_deleted_rows_stay_deleted_and_new_rows_are_not_hit_by_old_deletes(lake, db, partitioning):
    make_table(db, COLUMNS, "g, 'v' || g", 6)
    lake.load(db, "-m", 1, *partitioning)
    lake.server.engine("delete-positions", lake.name, positions=[0, 2])
    lake.server.engine("delete-equal", lake.name, column="label", value="v2")
    db.run("INSERT INTO items VALUES (7, 'v2'); UPDATE items SET label = 'new' WHERE id IN (3, 4)")
    lake.load(db, "--append", "--where", "id = 7")
    assert [row[0] for row in lake.rows_in_java()] == ["4", "5", "6", "7"]

    assert "old rows replaced: 1;" in lake.load(db, "--merge-key", "id", "--where", "id IN (3, 4)").stderr
    assert lake.rows_in_java() == [("3", "new"), ("4", "new"), ("5", "v5"), ("6", "v6"), ("7", "v2")]
    lake.load(db, "--iceberg-overwrite")
    assert lake.summary().items() >= {"removed-delete-files": "2", "total-delete-files": "0"}.items()
    assert lake.ids() == [*range(1, 8)]


def test_equality_delete_on_a_dropped_column_still_holds_in_a_merge(lake, db):
    make_table(db, COLUMNS, "g, 'v' || g", 3)
    lake.load(db, "-m", 1)
    lake.server.engine("delete-equal", lake.name, column="label", value="v2")
    lake.table().update_schema().delete_column("label").commit()
    lake.attempt(db, "--append").failed("'label' was dropped", "--columns")
    lake.load(db, "--columns", "id", "--merge-key", "id", "--where", "id = 3")
    assert lake.table().inspect.data_files()["record_count"].to_pylist() == [1, 1]


def test_renamed_moved_and_promoted_columns_are_followed_by_id(lake, db):
    old = pa.schema({"id": pa.int32(), "label": pa.string(), "weight": pa.float32(), "price": pa.decimal128(5, 2)})
    table = lake.create(old)
    table.append(arrow_rows((1, "a", 0.1, Decimal("1.50")), (2, "b", None, None), schema=old))
    with table.update_schema() as change:
        change.rename_column("label", "title").update_column("id", types.LongType()).move_after("label", "price")
        change.update_column("weight", types.DoubleType()).update_column("price", types.DecimalType(20, 2))
    insert_rows(db, "ID INTEGER PRIMARY KEY, label TEXT, weight REAL, price DECIMAL(9, 1)", [(2, "new", 0.1, 7.5)])
    assert "'label' goes to 'title'" in lake.load(db, "--merge-key", "id").stderr
    assert lake.table().schema().column_names == ["id", "weight", "price", "title"]
    assert lake.rows() == [(1, 0.10000000149011612, Decimal("1.50"), "a"), (2, 0.1, Decimal("7.50"), "new")]


def test_files_of_an_earlier_partition_spec_are_rewritten_into_the_current_one(lake, db):
    table = lake.create(ARROW)
    table.update_spec().add_identity("label").commit()
    table.append(arrow_rows((1, "a"), (2, "a"), (3, "a"), (4, "b")))
    table.update_spec().remove_field("label").add_field("id", BucketTransform(64), "id_bucket").commit()
    insert_rows(db, COLUMNS, [(2, "new")])
    assert "keeps its own partitions" in lake.load(db, "--merge-key", "id", "--iceberg-partition-by", "label").stderr
    assert sorted(file.spec_id for file in lake.data_files()) == [1, 2, 2, 2]
    assert [lake.rows(f"id = {id}") for id in (1, 2, 3, 4)] == [[(1, "a")], [(2, "new")], [(3, "a")], [(4, "b")]]
    assert len(lake.rows_in_java()) == 4


def test_version_1_is_refused_and_once_upgraded_its_manifests_are_carried(lake, db):
    table = lake.create(ARROW, properties={"format-version": "1"})
    table.append(arrow_rows((1, "a"), (2, "b")))
    table.append(arrow_rows((3, "c")))
    insert_rows(db, COLUMNS, [(2, "new")])
    lake.attempt(db, "--append").failed("format version 1", "upgrades it")
    table.transaction().upgrade_table_version(2).commit_transaction()
    lake.load(db, "--merge-key", "id")
    assert lake.rows_in_java() == [("1", "a"), ("2", "new"), ("3", "c")]


def test_version_3_is_refused(lake, db):
    lake.create(ARROW, properties={"format-version": "3"})
    insert_rows(db, COLUMNS, [(1, "a")])
    lake.attempt(db).failed("format version 3")


def test_adopted_file_without_field_ids_is_read_by_the_name_mapping(lake, db):
    table = lake.create(ARROW)
    path = lake.server.warehouse / f"{lake.namespace}.parquet"
    pq.write_table(arrow_rows((1, "a"), (2, "b")).select(["label", "id"]), path)
    table.add_files([f"file://{path}"])
    table.update_schema().rename_column("label", "title").commit()
    insert_rows(db, COLUMNS, [(2, "new")])
    lake.load(db, "--merge-key", "id")
    assert lake.rows() == [(1, "a"), (2, "new")]
    assert path.exists()


def adopt(table, path, file_format, partition):
    """Lists a file of two rows in the table, as a migration from Hive does."""
    file = DataFile.from_args(
        content=DataFileContent.DATA,
        file_path=f"file://{path}",
        file_format=file_format,
        partition=Record(partition),
        record_count=2,
        file_size_in_bytes=path.stat().st_size,
    )
    file.spec_id = table.spec().spec_id
    with table.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
        append.append_data_file(file)


def test_hives_file_gets_its_partition_column_in_a_merge_and_an_orc_file_stops_one(lake, db):
    table = lake.create(ARROW, properties={"schema.name-mapping.default": '[{"field-id": 1, "names": ["id"]}]'})
    table.update_spec().add_identity("label").commit()
    path = lake.server.warehouse / f"{lake.namespace}.parquet"
    pq.write_table(pa.table({"id": [1, 2]}), path)
    adopt(table, path, FileFormat.PARQUET, "east")
    insert_rows(db, COLUMNS, [(2, "new")])
    lake.load(db, "--merge-key", "id")
    assert lake.rows_in_java() == [("1", "east"), ("2", "new")]

    orc.write_table(pa.table({"id": [2, 3]}), path.with_suffix(".orc"))
    adopt(lake.table(), path.with_suffix(".orc"), FileFormat.ORC, "west")
    lake.attempt(db, "--merge-key", "id", "-m", 1).failed("only Parquet", ".orc")


@on("postgres")
def test_key_of_several_columns_is_compared_by_value(lake, db):
    db.run("CREATE TABLE items (id int, n numeric, s text); INSERT INTO items VALUES (1, 1.5, 'a'), (2, 1.5, 'A')")
    lake.load(db, "-m", 1)
    db.run("UPDATE items SET id = 3, n = 1.50 WHERE id = 1")
    lake.load(db, "--merge-key", "n,s", "--where", "id = 3")
    assert lake.rows() == [(2, "1.5", "A"), (3, "1.50", "a")]


@on("postgres")
def test_required_uuid_and_fixed_columns_are_written_and_checked(lake, db):
    schema = fields(
        ("id", types.IntegerType(), True), ("tag", types.UUIDType(), True), ("code", types.FixedType(2), False)
    )
    lake.create(schema, partition_spec=PartitionSpec(PartitionField(2, 1000, BucketTransform(2), "tag_bucket")))
    tags = [uuid.UUID(int=(2**128 - 1) // n) for n in (1, 3, 7)]
    rows = [(id, str(tag), b"ab" if id else None) for id, tag in enumerate(tags)]
    insert_rows(db, "id bigint PRIMARY KEY, tag uuid, code bytea", rows)
    lake.load(db, "--validate")
    lake.load(db, "--merge-key", "tag", "--where", "id = 1")
    assert lake.rows() == [(0, tags[0], None), (1, tags[1], b"ab"), (2, tags[2], b"ab")]
    assert [row[1] for row in lake.rows_in_java()] == [*map(str, tags)]
    bucket = BucketTransform(2).transform(types.UUIDType())
    assert {file.partition[0] for file in lake.data_files()} == {*map(bucket, tags)}

    for change, mention in [
        ("code = 'abc'", "length"),
        ("code = NULL, tag = NULL", "DROP NOT NULL"),
        ("tag = gen_random_uuid(), id = 1e10", "does not fit"),
    ]:
        db.run(f"UPDATE items SET {change} WHERE id = 2")
        lake.attempt(db, "--append", "-m", 1).failed(mention)
    lake.attempt(db, "--append", "--columns", "id,code").failed("no column 'tag'", "requires")
    assert lake.stored() == lake.referenced()


def test_columns_that_the_import_lacks_are_null_unless_that_would_lose_or_split_values(lake, db):
    schema = pa.schema({"id": pa.int64(), "note": pa.string(), "tags": pa.list_(pa.string())})
    lake.create(schema).append(arrow_rows((1, "kept", ["x"]), schema=schema))
    insert_rows(db, "id INTEGER PRIMARY KEY, remark TEXT, tags TEXT", [(2, "r", "t")])
    lake.attempt(db, "--columns", "id", "--merge-key", "id").failed("no column 'note'", "erase")
    lake.attempt(db, "--columns", "id,remark", "--append").failed("'remark'", "'note'", "renamed")
    lake.attempt(db, "--columns", "id,tags", "--append").failed("'tags'", "list")
    assert "get NULL: note, tags" in lake.load(db, "--columns", "id", "--append").stderr
    assert lake.rows() == [(1, "kept", ["x"]), (2, None, None)]


def test_partition_of_floating_point_values_is_refused(lake, db):
    spec = PartitionSpec(PartitionField(1, 1000, IdentityTransform(), "weight"))
    lake.create(fields(("weight", types.DoubleType(), False)), partition_spec=spec)
    insert_rows(db, "weight REAL", [(1.5,)])
    lake.attempt(db, "-m", 1).failed("'weight'", "floating-point")


def test_other_branches_and_the_main_branchs_retention_are_left_alone(lake, db):
    table = lake.create(ARROW)
    table.append(arrow_rows((1, "a")))
    first = table.current_snapshot().snapshot_id
    table.manage_snapshots().create_branch(first, "main", min_snapshots_to_keep=9).create_branch(
        first, "audit"
    ).commit()
    lake.table().append(arrow_rows((9, "z")), branch="audit")
    insert_rows(db, COLUMNS, [(2, "b")])
    lake.load(db, "--append")
    table = lake.table()
    assert lake.ids() == [1, 2]
    assert table.refs()["main"].min_snapshots_to_keep == 9
    assert sorted(table.scan().use_ref("audit").to_arrow()["id"].to_pylist()) == [1, 9]


@pytest.mark.parametrize("part", ["list", "manifest"])
def test_damaged_manifest_is_named_and_nothing_is_committed(lake, db, part):
    insert_rows(db, COLUMNS, [(1, "a")])
    lake.load(db)
    table = lake.table()
    snapshot = table.current_snapshot()
    uri = snapshot.manifest_list if part == "list" else snapshot.manifests(table.io)[0].manifest_path
    path = Path(uri.removeprefix("file://"))
    whole, before = path.read_bytes(), lake.stored()
    header = whole[: whole.index(whole[-16:]) + 16]
    for damaged in (
        b"",
        whole[:-20],
        header,
        whole.replace(b'"record"', b'"rec0rd"'),
        whole.replace(b"field-id", b"field-iD"),
    ):
        path.write_bytes(damaged)
        lake.attempt(db, "--merge-key", "id", "-m", 1).failed(path.name)
    assert lake.stored() == before
    assert lake.table().current_snapshot() == snapshot
