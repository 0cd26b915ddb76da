"""Export finds its files, and each column in them or in their folders."""

import shutil
from datetime import date
from decimal import Decimal

import pyarrow as pa
import pytest

from tests.e2e.support.dialects import insert_rows, on
from tests.e2e.support.hadoop_files import RECORDED, RECORDED_CASES
from tests.e2e.support.loading import export, export_args, export_from, parquet, table_rows

TYPED = ["--as-parquetfile", "--as-avrodatafile", "--as-orcfile", "--as-sequencefile"]
HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@pytest.fixture
def items(db):
    db.run("CREATE TABLE items (id INTEGER, day DATE, name TEXT)")
    return db


# What Sqoop lost in writing a folder.
LOST = {
    "pg-avro": ("stamp", "date_trunc('milliseconds', stamp)"),
    "mysql-avro": ("stamp", "stamp - INTERVAL MICROSECOND(stamp) % 1000 MICROSECOND"),
    "pg-collisions-hive-drop": ("body", r"translate(body, E'\n\r\x01', '')"),
    "pg-collisions-hive-replace": ("body", r"translate(body, E'\n\r\x01', '   ')"),
}
FOR_READING = {"--fields-terminated-by", "--null-string", "--null-non-string", "--columns", "--map-column-java"}
FOR_READING |= {"--enclosed-by", "--optionally-enclosed-by", "--escaped-by"}


@pytest.mark.parametrize(
    ("dialect", "name"),
    [(case["database"], name) for name, case in RECORDED_CASES.items() if name != "pg-collisions-raw"],
)
@pytest.mark.since(mysql=8)
def test_folder_that_sqoop_wrote_gives_an_equal_table(ladle, db, name):
    args = RECORDED_CASES[name]["args"]
    table = args[1]
    db.run((RECORDED / f"{db.dialect}.sql").read_text())
    options = [word for i, arg in enumerate(args) if arg in FOR_READING for word in args[i : i + 2]]
    options += {"--mysql-delimiters"}.intersection(args)
    db.run(f"CREATE TABLE meant AS SELECT * FROM {table}")
    db.run(f"CREATE TABLE twin AS SELECT * FROM {table} WHERE 1 = 0")
    if name in LOST:
        db.run("UPDATE meant SET {} = {}".format(*LOST[name]))
    ladle.environment["TZ"] = "UTC"
    export_from(ladle, db, RECORDED / name, *options, table="twin", name="sqoop").succeeded()
    assert db.query("SELECT * FROM twin ORDER BY id") == db.query("SELECT * FROM meant ORDER BY id")


@on("sqlite")
def test_folder_in_which_sqoop_left_delimiters_bare_stops(ladle, db):
    db.run("CREATE TABLE items (id INTEGER, body TEXT)")
    export_from(ladle, db, RECORDED / "pg-collisions-raw").failed("line 2 of", "3 fields, not 2")


@on("sqlite")
def test_large_object_needs_its_side_file_and_a_binary_column(ladle, db):
    db.run("CREATE TABLE items (id INTEGER, body BLOB); CREATE TABLE texts (id INTEGER, body TEXT)")
    export_from(ladle, db, RECORDED / "mysql-lob-text", table="texts").failed("'body'", "only go into a binary column")
    shutil.copy(RECORDED / "mysql-lob-text" / "part-m-00000", ladle.home)
    export_from(ladle, db, "part-m-00000").failed("_lob/large_obj")


@on("sqlite")
def test_bytes_that_spell_a_reference_stay_as_they_are(ladle, db):
    db.run("CREATE TABLE items (body BLOB)")
    lookalike = b"externalLob(lf,_lob/x.lob,68,1)"
    export(ladle, db, lookalike.hex(" ")).succeeded()
    assert db.query("SELECT * FROM items") == [(lookalike,)]


@on("sqlite")
def test_glob_takes_only_the_files_it_matches(ladle, items):
    export_args(ladle, items, {f"{name}.csv": f"{n},,{name}\n" for n, name in enumerate(["a", "b", "c"])})
    export_from(ladle, items, ladle.target.path / "{a,c}.*").succeeded()
    assert table_rows(items) == [("0", None, "a"), ("2", None, "c")]
    export_from(ladle, items, ladle.target.path / "d*").failed("No file or directory matches")


@on("sqlite")
def test_empty_and_hidden_files_hold_no_rows(ladle, items):
    nothing = {"_SUCCESS": "x", ".a.crc": "x", "000000_0": "", "a.csv": "id,name\n", "a.gz": "", "a.orc": ""}
    assert "Exported 0 rows" in export(ladle, items, {}).succeeded().stderr
    assert "a.gz': the whole file, which has no bytes" in export(ladle, items, nothing).succeeded().stderr
    export(ladle, items, {**nothing, "a0": parquet(id=[1], day=[date(2024, 1, 2)], name=["x"])}).succeeded()
    assert table_rows(items) == [("1", "2024-01-02", "x")]


@on("sqlite")
@pytest.mark.parametrize("content", [lambda n: f"{n}\n", lambda n: f"ID\n{n}\n", lambda n: parquet(id=[n])])
def test_folders_supply_their_columns(ladle, items, content):
    folders = [
        "day=2024-01-02/NAME=a%2Fb%3D%25/other=1",
        f"day={HIVE_NULL}/NAME=null",
        f"day=2024-01-03/NAME={HIVE_NULL}",
    ]
    export(ladle, items, {f"{folder}/data": content(n) for n, folder in enumerate(folders)}).succeeded()
    assert table_rows(items) == [("0", "2024-01-02", "a/b=%"), ("1", None, "null"), ("2", "2024-01-03", None)]


@on("sqlite")
def test_named_folder_supplies_its_column_only_if_the_file_lacks_it(ladle, items):
    export_args(ladle, items, {"day=2024-01-02/000000_0": "1,a\n", "day=2024-01-02/000001_0": "2,2020-05-06,b\n"})
    export_from(ladle, items, ladle.target.path / "day=2024-01-02").succeeded()
    assert table_rows(items) == [("1", "2024-01-02", "a"), ("2", "2020-05-06", "b")]


@on("sqlite")
def test_bare_delimiter_does_not_pass_for_a_partitions_column(ladle, items):
    export(ladle, items, {"name=x/000000_0": "1,2024-01-02,y\n"}).failed("3 fields, not 2")


@on("sqlite")
def test_table_is_created_with_the_folders_columns(ladle, db):
    export(ladle, db, {"land=de/a": parquet(id=[1]), "land=fr/a": parquet(id=[2])}, "--create-table").succeeded()
    assert db.query("SELECT id, land FROM items ORDER BY id") == [(1, "de"), (2, "fr")]
    export(ladle, db, "1\n", "--create-table", table="other").failed("declares no columns")


@on("sqlite")
@pytest.mark.parametrize("name", ["ladle", "sqoop"])
@pytest.mark.parametrize("file_format", TYPED)
def test_typed_file_comes_back_under_awkward_names_in_any_zone(ladle, db, file_format, name):
    columns = '"1st" INTEGER, "unit price" DECIMAL(8,2), class DATE, _at DATETIME, "a-b" TIME, a_c BLOB'
    rows = [(1, 1.25, "2024-03-10", "2024-11-03 01:30:00.125", "23:59:59", b"\0"), (2, *[None] * 5)]
    insert_rows(db, columns, [*rows, (3, -3, "1500-01-01", "9999-12-31 00:00:00", "00:00:00", b"")], "source")
    db.run(f"CREATE TABLE items ({columns})")
    ladle.environment["TZ"] = "America/Havana"
    ladle.load(db, "--table", "source", "-m", "1", file_format, name=name)
    export_from(ladle, db, ladle.target.path, name=name).succeeded()
    assert table_rows(db) == table_rows(db, "source")


@on("sqlite")
def test_fields_match_by_name_and_others_are_ignored(ladle, items):
    file = {"a": parquet(extra=[0.5], NAME=["x"], Id=[1])}
    export(ladle, items, file).failed("no field for column 'day'", "--columns")
    export(ladle, items, file, "--columns", "name,id").succeeded()
    assert table_rows(items) == [("1", None, "x")]


@on("sqlite")
def test_epoch_milliseconds_from_another_zone_do_not_become_another_day(ladle, items):
    file = {"a": parquet(id=[1, 2], day=[None, 1704150000000], name=["x", "y"])}
    export(ladle, items, file, "--input-epoch-unit", "millis").stopped("day", "precision", "row 2 of", "--time-zone")
    export(ladle, items, file, "--allow-loss", "sqoop", "--time-zone", "Europe/Berlin").succeeded()
    assert table_rows(items)[1] == ("2", "2024-01-02", "y")


@on("sqlite")
def test_files_may_differ_in_format_and_types(ladle, db):
    db.run("CREATE TABLE items (id INTEGER, price DECIMAL(9,3))")
    files = {
        "a": parquet(id=pa.array([1], pa.int32()), price=[Decimal("1.5")]),
        "b": parquet(price=[Decimal("12345.125")], id=[2**40]),
    }
    for more in ({}, {"c.csv": ",\n"}, {"0.csv": "3,4\n"}, {"c.csv": "3,4\n"}):
        db.run("DELETE FROM items")
        export(ladle, db, files | more).succeeded()
        text = [("3", "4")] if "3,4\n" in more.values() else []
        assert table_rows(db) == [("1", "1.5"), *text, (str(2**40), "12345.125")]


@on("sqlite")
def test_rejected_row_of_a_typed_file_is_kept_as_text(ladle, items):
    file = {"a": parquet(id=["1", "two"], day=["2024-01-02"] * 2, name=["x", "y,z"])}
    export(ladle, items, file, "--rejects", "bad").succeeded()
    assert table_rows(items) == [("1", "2024-01-02", "x")]
    assert (ladle.home / "bad").read_text() == 'two,2024-01-02,"y,z"\n'


@on("postgres")
def test_readers_share_a_large_file_with_quoted_line_breaks(ladle, db):
    db.run("CREATE TABLE items (id INTEGER PRIMARY KEY, note TEXT); CREATE TABLE stage (LIKE items)")
    count, note = 30_000, '7,""x""\n' * 40
    text = "id,note\n" + "".join(f'{n},"{note}"\n' for n in range(count))
    assert len(text) > 8 << 20
    export(ladle, db, {"a.csv": text}, "--commit", "per-task", "-m", "3").succeeded()
    ((stored, rows, last),) = db.query("SELECT note, count(*), max(id) FROM items GROUP BY 1")
    assert (stored, int(rows), int(last)) == (note.replace('""', '"'), count, count - 1)
    export(ladle, db, {"a.csv": text + "bad\n"}, "--staging-table", "stage").failed(f"line {41 * count + 2} ")


@on("mysql")
@pytest.mark.parametrize("way", [[], ["--direct"], ["--staging-table", "staged", "--clear-staging-table"]])
def test_hive_table_goes_back_to_mysql(ladle, db, way):
    db.run("CREATE TABLE sales_by_zip (volume DECIMAL(8,2), zip INTEGER); CREATE TABLE staged LIKE sales_by_zip")
    db.run("INSERT INTO staged VALUES (1, 1)")
    files = {"000000_0": "28.0\x0110005\n403.71000000000004\x0190210\n20.0\x0195014\n"}
    options = ["-m", "1", "--input-fields-terminated-by", "\\0001", *way]
    export(ladle, db, files, *options, table="sales_by_zip", name="sqoop").succeeded()
    assert table_rows(db, "sales_by_zip") == [("20.00", "95014"), ("28.00", "10005"), ("403.71", "90210")]
