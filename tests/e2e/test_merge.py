"""--merge-key, the merge tool, and columns that are added at the source."""

import gzip
import json
import random
import shutil

import duckdb
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

from tests.e2e.support import CASES
from tests.e2e.support.avro_files import avro_metadata
from tests.e2e.support.dialects import DIALECTS, insert_rows, make_items, on
from tests.e2e.support.hadoop_files import RECORDED, RECORDED_CASES
from tests.e2e.support.output import AVRO, ORC, PARQUET, TEXT, Dataset, assert_same_rows
from tests.e2e.support.shown import cat
from tests.e2e.test_large_objects import make_objects, value_of

SEQUENCE = "--as-sequencefile"
ITEMS = ["--table", "items"]
BY_ID = ["--merge-key", "id"]
# With no last value, the rows that --where chooses are the new ones.
MERGING = ["--incremental", "lastmodified", "--check-column", "touched"]
MERGING_BY_ID = [*MERGING, *BY_ID]
on_sqlite = on("sqlite")
typed_formats = pytest.mark.parametrize("file_format", [PARQUET, AVRO, ORC])


def checkable(db, columns="id,label", table="items"):
    """Gives the table a check column, and returns the options that import only its other columns."""
    db.run(f"ALTER TABLE {table} ADD touched {DIALECTS[db.dialect].timestamp}")
    return ["--table", table, "--columns", columns]


def inodes(dataset):
    return {part.name: part.stat().st_ino for part in dataset.parts}


def import_to(ladle, db, folder, *args, **how):
    ladle.run("import", *db.connect_args(), "--target-dir", folder, *args, **how).succeeded()
    return Dataset(ladle.home / folder)


def write_files(ladle, files):
    for name, content in files.items():
        (ladle.home / name).parent.mkdir(parents=True, exist_ok=True)
        (ladle.home / name).write_bytes(content)


def merge(ladle, *args, properties=(), **how):
    paths = ["--new-data", "new", "--onto", "old", "--target-dir", ladle.target.path]
    return ladle.run("merge", *properties, *paths, *args, **how)


@on_sqlite
@pytest.mark.parametrize(
    ("options", "reading"),
    [
        ([TEXT], []),
        (["-z"], []),
        (["--compression-codec", "snappy"], ["--mysql-delimiters"]),
        (["--compression-codec", "bzip2"], ["--fields-terminated-by", "§", "--escaped-by", "\\\\"]),
        ([PARQUET], []),
        ([PARQUET, "--types", "sqoop", "--compression-codec", "zstd"], []),
        ([AVRO, "-z"], []),
        ([ORC], []),
        ([SEQUENCE], []),
        ([SEQUENCE, "-z"], []),
    ],
    ids=" ".join,
)
def test_after_each_of_many_merges_the_directory_equals_the_table(ladle, db, options, reading):
    chance = random.Random(7)
    names = ["a", "a,", "a\n", '"', "ab", "", "null", "§"]
    db.run("CREATE TABLE items (n INTEGER, name TEXT, run INTEGER, note TEXT, PRIMARY KEY (n, name))")
    items = checkable(db, "n,name,run,note")
    for run in range(5):
        keys = {(chance.randrange(200), chance.choice(names)) for _ in range(chance.choice([1, 40, 900]))}
        values = ", ".join(f"({n}, '{name}', {run}, {chance.choice(['NULL', repr('x,y')])})" for n, name in keys)
        db.run(f"INSERT OR REPLACE INTO items (n, name, run, note) VALUES {values}")
        args = ladle.import_args(db, *items, "-m", 3, "--where", f"run = {run}", *MERGING, "--merge-key", "n,name")
        memory = [f"-Dladle.merge.memory={chance.choice([1, 100_000])}"] if run % 2 else []
        ladle.run("import", *memory, *args[1:], *options, *reading).succeeded()
        whole = import_to(ladle, db, "whole", *items, "--delete-target-dir", *options, *reading)
        assert_same_rows(cat(ladle, ladle.target.path, *reading).rows, cat(ladle, whole.path, *reading).rows)
    assert list(ladle.target.path.parent.iterdir()) == [ladle.target.path]


@pytest.mark.parametrize("file_format", [TEXT, PARQUET])
def test_only_files_with_a_changed_key_are_rewritten(ladle, db, file_format):
    make_items(db, 30)
    items = checkable(db)
    for part in range(3):
        output = ladle.load(db, *items, "-m", 1, "--append", "--where", f"id % 3 = {part}", file_format)
    before, expected = inodes(output), output.rows()
    changed = output.parts[1].name
    for name in (f".{changed}.crc", f".{output.parts[0].name}.crc", "_notes"):
        (output.path / name).write_text("x")
    db.run("UPDATE items SET label = 'changed' WHERE id = 4")
    result = ladle.attempt(db, *items, "--where", "id = 4", *MERGING_BY_ID, file_format).succeeded()
    assert "New rows: 1; old rows replaced: 1; old files rewritten: 1 of 3." in result.stderr
    assert [name for name, inode in before.items() if inodes(output)[name] != inode] == [changed]
    assert_same_rows(output.rows(), [("4", "changed") if row[0] == "4" else row for row in expected])
    assert [name for name in output.names if name[0] in "._"] == [f".{output.parts[0].name}.crc", "_SUCCESS", "_notes"]


@on_sqlite
def test_nightly_merges_do_not_pile_up_files(ladle, db):
    make_items(db, 40)
    items = checkable(db)
    first = inodes(ladle.load(db, *items, "-m", 1, "--where", "id <= 20", *MERGING_BY_ID))
    for night in range(21, 41):
        output = ladle.load(db, *items, "--where", f"id = {night}", *MERGING_BY_ID)
        assert len(output.parts) <= 9
    assert output.ids() == list(range(1, 41))
    before = inodes(output)
    assert first.items() <= before.items()
    assert inodes(ladle.load(db, *items, "--where", "id < 0", *MERGING_BY_ID)) == before


@on_sqlite
def test_keys_compare_by_value_and_other_rows_keep_their_bytes(ladle, db):
    insert_rows(db, "price DECIMAL(9,2), seen TIMESTAMP, note TEXT", [("1.50", "2020-01-02 03:04:05.1", "new")])
    ladle.target.path.mkdir()
    stays = b'1.5,2020-01-02 03:04:05.2,"a,\nb"\r\nnull,null,say "x"\n+15,2020-01-02 03:04:05.1,\n' * 2
    goes = b"1.5,2020-01-02 03:04:05.100,old\r\n15E-1,2020-01-02 03:04:05.1,old"
    (ladle.target.path / "part-m-00000").write_bytes(goes + b"\n" + stays + goes)
    output = ladle.load(db, *checkable(db, "price,seen,note"), "-m", 1, *MERGING, "--merge-key", "PRICE, seen")
    assert output.bytes() == stays + b"1.50,2020-01-02 03:04:05.1,new\n"


@on("postgres")
@pytest.mark.parametrize("case", ["pg-text-enclosed", "pg-text-lz4", "pg-sequence-snappy", "pg-avro"])
def test_rows_replace_those_that_sqoop_wrote(ladle, db, case):
    db.run((RECORDED / "postgres.sql").read_text())
    shutil.copytree(RECORDED / case, ladle.target.path)
    columns = "id,small,big,flag,price,tiny,ratio,weight,code,name,day,clock,stamp,instant,raw"
    args = [*checkable(db, columns, "ordinary"), *RECORDED_CASES[case]["args"][2:], "--allow-loss", "precision"]
    reading = args[6:10] if "enclosed" in case else []
    db.run("UPDATE ordinary SET name = 'changed' WHERE id = 4")
    output = ladle.load(db, *args, "--where", "id = 4", *MERGING, "--merge-key", "tiny,weight,day,instant,raw")
    whole = import_to(ladle, db, "whole", *args, "--types", "sqoop")
    assert_same_rows(cat(ladle, output.path, *reading).rows, cat(ladle, whole.path, *reading).rows)


@on_sqlite
def test_commas_that_sqoop_left_in_strings_matter_only_before_the_key(ladle, db):
    insert_rows(db, "id INTEGER, label TEXT", [(1, "new")])
    args = [*checkable(db), "-m", 1, *MERGING, "--merge-key"]
    write_files(ladle, {ladle.target.path / "part-m-00000": b"1,a,b\n2,c,d\n3,e\n"})
    ladle.attempt(db, *args, "id,label").failed("line 1", "3 fields, not 2")
    assert ladle.load(db, *args, "id").bytes() == b"2,c,d\n3,e\n1,new\n"


@on_sqlite
def test_date_keys_from_another_time_zone_stop_the_merge(ladle, db):
    insert_rows(db, "day DATE, n INTEGER", [("2020-01-02", 1)])
    args = [*checkable(db, "day,n"), "-m", 1, AVRO, *MERGING, "--merge-key", "day"]
    ladle.load(db, *args, "--time-zone", "Europe/Paris", name="sqoop")
    ladle.attempt(db, *args).failed("--time-zone Europe/Paris")
    assert len(ladle.load(db, *args, "--time-zone", "Europe/Paris").rows()) == 1


@on_sqlite
@pytest.mark.parametrize("file_format", [TEXT, PARQUET])
@pytest.mark.parametrize(
    ("key", "mentions"),
    [("a", ["More than one", "a=1"]), ("id,b", ["null key", "id=2, b=NULL"]), ("idd", ["'idd'", "Did you mean 'id'"])],
)
def test_key_that_does_not_identify_the_new_rows_changes_nothing(ladle, db, file_format, key, mentions):
    insert_rows(db, "id INTEGER PRIMARY KEY, a INTEGER, b INTEGER", [(1, 1, 1), (2, 1, None)])
    items = checkable(db, "id,a,b")
    ladle.attempt(db, *items, "-m", 1, *MERGING, "--merge-key", key, file_format).failed(*mentions)
    assert ladle.target.surroundings() == {}
    before = ladle.load(db, *items, file_format).surroundings()
    ladle.attempt(db, *items, "-m", 1, *MERGING, "--merge-key", key, file_format).failed(*mentions)
    assert ladle.target.surroundings() == before


@on_sqlite
@pytest.mark.parametrize(
    ("name", "content", "mention"),
    [
        ("part-m-00009", b"7,a\n8\n", "line 2"),
        ("part-m-00009", b"7,a\n1.5,b\n", "key column 'id'"),
        ("part-m-00009.gz", gzip.compress(b"7,a\n" * 999)[:-9], "truncated"),
        ("day=1/part-m-00000", b"1,a\n", "folder 'day=1'"),
    ],
    ids=["fields", "key", "truncated", "folder"],
)
def test_old_files_that_cannot_be_read_change_nothing(ladle, db, name, content, mention):
    make_items(db, 5)
    items = checkable(db)
    write_files(ladle, {ladle.load(db, *items).path / name: content})
    before = ladle.target.surroundings()
    ladle.attempt(db, *items, *MERGING_BY_ID).failed(mention)
    assert ladle.target.surroundings() == before


@on_sqlite
def test_keys_spill_to_the_temporary_folder_only_when_they_must(ladle, db):
    make_items(db, 100)
    args = ladle.import_args(db, *checkable(db), *MERGING_BY_ID)
    ladle.environment["TMPDIR"] = str(ladle.home / "spill")
    ladle.run(*args).succeeded()
    ladle.run("import", "-Dladle.merge.memory=1000", *args[1:]).failed("temporary file", "spill")
    (ladle.home / "spill").mkdir()
    ladle.run("import", "-Dladle.merge.memory=1000", *args[1:]).succeeded()
    assert (ladle.target.ids(), list((ladle.home / "spill").iterdir())) == (list(range(1, 101)), [])


@on("mysql")
def test_large_objects_stay_reachable(ladle, db):
    make_objects(db, [b"a" * 50, b"b" * 50, b"small"])
    args = [*checkable(db, "id,body"), "--inline-lob-limit", 10]
    ladle.load(db, *args, *MERGING_BY_ID)
    import_to(ladle, db, "old", *args, PARQUET)
    shutil.copytree(ladle.target.path, ladle.home / "old-text")
    db.run("UPDATE items SET body = REPEAT('c', 60) WHERE id = 1")
    args += ["--where", "id = 1"]
    expected = {"0": b"a" * 50, "1": b"c" * 60, "2": b"small"}

    def objects():
        found = {n: value_of(ladle.target.path, field) for n, field in ladle.target.rows()}
        shutil.rmtree(ladle.target.path)
        return found

    ladle.load(db, *args, *MERGING_BY_ID)
    assert objects() == expected
    import_to(ladle, db, "new", *args, PARQUET, "--types", "sqoop")
    merge(ladle, *BY_ID).succeeded()
    assert objects() == expected
    import_to(ladle, db, "new", *args, "--delete-target-dir")
    shutil.rmtree(ladle.home / "old")
    (ladle.home / "old-text").rename(ladle.home / "old")
    merge(ladle, "--merge-key", "c1").succeeded()
    assert objects() == expected


@on_sqlite
@typed_formats
@pytest.mark.parametrize("how", [["--append"], MERGING_BY_ID], ids=["append", "merge"])
def test_added_column_is_given_to_every_file(ladle, db, file_format, how):
    insert_rows(db, "id INTEGER PRIMARY KEY, price DECIMAL(5,2)", [(1, "1.50"), (2, "2.50")])
    ladle.load(db, *ITEMS, "-m", 2, file_format, name="sqoop")
    db.run("ALTER TABLE items ADD note TEXT")
    db.run("INSERT INTO items VALUES (3, 3.5, 'new')")
    output = ladle.load(db, *checkable(db, "id,note,price"), "--where", "id = 3", file_format, *how)
    expected = [("1", None, "1.50"), ("2", None, "2.50"), ("3", "new", "3.50")]
    assert sorted(output.rows()) == sorted(cat(ladle, output.path).rows) == expected
    if file_format == AVRO:
        (schema,) = {avro_metadata(part)["avro.schema"] for part in output.parts}
        assert json.loads(schema) == json.loads((ladle.home / "items.avsc").read_text())
    else:
        assert ds.dataset(output.path, format=output.parts[0].suffix[1:]).schema.names == ["id", "note", "price"]
    if file_format == PARQUET:
        assert duckdb.sql(f"SELECT max(note) FROM '{output.path}/*.parquet'").fetchall() == [("new",)]
    assert "_SUCCESS" in output.names


@on_sqlite
@pytest.mark.parametrize("how", [["--append"], MERGING_BY_ID], ids=["append", "merge"])
@pytest.mark.parametrize(
    ("file_format", "columns", "mention"),
    [
        (PARQUET, "id INTEGER, a TEXT", "'b' double there, and missing"),
        (AVRO, "id INTEGER, c TEXT, b DOUBLE", "'a' string there, and 'c' string"),
        (ORC, "id INTEGER, a TEXT, b TEXT, c TEXT", "'b' double there, and 'b' string"),
        (PARQUET, "id INTEGER, b DOUBLE, a TEXT", "'b' double there"),
        (SEQUENCE, "id INTEGER, a TEXT, b DOUBLE, c TEXT", "missing there, and 'c' string"),
        (TEXT, "id INTEGER, a TEXT", "3 fields, and the new rows 2"),
    ],
)
def test_any_other_change_of_columns_stops_and_is_shown(ladle, db, how, file_format, columns, mention):
    insert_rows(db, "id INTEGER, a TEXT, b DOUBLE", [(1, "a", 1.5)])
    before = ladle.load(db, *ITEMS, "-m", 1, file_format).surroundings()
    db.run("DROP TABLE items")
    db.run(f"CREATE TABLE items ({columns})")
    items = checkable(db, ",".join(column.split()[0] for column in columns.split(",")))
    ladle.attempt(db, *items, "-m", 1, file_format, *how).failed(mention)
    assert ladle.target.surroundings() == before


@on_sqlite
@pytest.mark.parametrize("file_format", [PARQUET, AVRO, ORC, SEQUENCE])
@pytest.mark.parametrize(("first", "second"), [("sqoop", "ladle"), ("ladle", "sqoop")])
def test_tool_needs_no_jar_and_follows_the_older_files(ladle, db, file_format, first, second):
    columns = 'day DATE, price DECIMAL(5,2), "1st name" TEXT'
    insert_rows(db, columns, [("2020-01-02", "1.50", "a"), ("2020-01-02", "2.50", "b")])
    args = [*ITEMS, "-m", 1, file_format]
    old = import_to(ladle, db, "old", *args, "--compression-codec", "zstd", "--class-name", "shop.Item", name=first)
    before = old.bytes()
    db.run("""UPDATE items SET "1st name" = 'c' WHERE price > 2""")
    if file_format != SEQUENCE:
        db.run("ALTER TABLE items ADD added INTEGER DEFAULT 5")
    import_to(ladle, db, "new", *args, "--where", "price > 2", name=second)
    merge(ladle, "--merge-key", "day,price").succeeded()

    (part,) = ladle.target.parts
    assert ladle.target.names == ["_SUCCESS", f"part-r-00000{old.parts[0].suffix}"]
    width = 3 if file_format == SEQUENCE else 4
    expected = [("2020-01-02", "1.50", "a", None), ("2020-01-02", "2.50", "c", "5")]
    assert cat(ladle, part).rows == [row[:width] for row in expected]
    assert cat(ladle, part, "--schema").rows[:3] == cat(ladle, old.path, "--schema").rows
    marks = {SEQUENCE: [b"shop.Item", b"ZStandard"], AVRO: [b'"shop"', b"zstandard"]}
    assert all(mark in part.read_bytes() for mark in marks.get(file_format, []))
    if file_format == PARQUET:
        assert pq.read_metadata(part).row_group(0).column(0).compression == "ZSTD"
    assert old.bytes() == before


@pytest.mark.parametrize("case", ["pg-text-gzip", "pg-sequence"])
def test_tool_reads_sqoops_files_by_their_record_class(ladle, case):
    for folder in ("old", "new"):
        shutil.copytree(RECORDED / case, ladle.home / folder)
    jar = ["--jar-file", CASES / "record-classes" / "sqoop-ordinary.jar", "--class-name", "Ordinary"]
    merge(ladle, *BY_ID).failed("--jar-file")
    paths = ["--new-data", "new", "--onto", "old", "--target-dir", ladle.target.path]
    assert "old rows replaced: 5" in ladle.run(*paths, *BY_ID, *jar, name="sqoop-merge").succeeded().stderr
    assert cat(ladle, ladle.target.path, *jar) == cat(ladle, RECORDED / case, *jar)
    merge(ladle, *BY_ID, *jar).failed("already exists")


@pytest.mark.parametrize("memory", [1, 1 << 28])
def test_tool_keeps_the_row_of_the_latest_append(ladle, memory):
    files = {
        "old/part-r-00000": b"1\tfirst\n2\tfirst\n3\tx\n3\ty\n\\N\tkept\n\\N\tkept\n",
        "old/part-m-00001": b"2\tsecond\n4\tsame\n4\tsame\n5\told",
        "old/part-m-00002": b"7\tuntouched\n",
        "new/part-m-00000": b"3\tnew\n6\tnew\n",
        "new/part-m-00001": b"6\tnewer\n",
    }
    write_files(ladle, files)
    options = ["--merge-key", "c1", "--fields-terminated-by", "\\t", "--null-string", "\\\\N"]
    result = merge(ladle, *options, properties=[f"-Dladle.merge.memory={memory}"]).succeeded()
    assert "New rows: 2; old rows replaced: 2; old files rewritten: 2 of 3." in result.stderr
    assert "in the same input: 3." in result.stderr
    carried, joined = ladle.target.parts
    assert carried.samefile(ladle.home / "old/part-m-00002")
    assert joined.read_bytes() == b"1\tfirst\n\\N\tkept\n\\N\tkept\n2\tsecond\n4\tsame\n5\told\n3\tnew\n6\tnewer\n"


def test_tool_will_not_choose_between_different_rows_of_one_file(ladle):
    for folder, keys, values in [("old", [1, 2, 2, 3, 3], "abbcd"), ("new", [1], "e")]:
        (ladle.home / folder).mkdir()
        pq.write_table(pa.table({"id": keys, "v": list(values)}), ladle.home / folder / "a.parquet")
    merge(ladle, *BY_ID).failed("Rows 4 and 5 of", "old/a.parquet", "id=3")
    assert ladle.target.surroundings() == {}
    pq.write_table(pa.table({"id": [3], "v": ["f"]}), ladle.home / "new" / "b.parquet")
    merge(ladle, *BY_ID).succeeded()
    assert sorted(ladle.target.rows()) == [("1", "e"), ("2", "b"), ("3", "f")]


def test_tool_keeps_files_of_another_syntax_apart(ladle):
    write_files(ladle, {"old/a.csv": b'\xef\xbb\xbf"1",a\r\n\r\n"2",b\r\n', "new/a.csv": b"1,c\n", "new/empty": b""})
    merge(ladle, "--merge-key", "c1").succeeded()
    assert cat(ladle, ladle.target.path).rows == [("2", "b"), ("1", "c")]


def test_tool_refuses_inputs_of_two_formats(ladle):
    shutil.copytree(RECORDED / "pg-avro", ladle.home / "old")
    shutil.copytree(RECORDED / "pg-text", ladle.home / "new")
    merge(ladle, *BY_ID).failed("which is text, with Avro")
    assert ladle.target.surroundings() == {}
