"""--partition-by writes KEY=VALUE folders, and --target-dir - writes to standard output."""

import io
import subprocess

import pyarrow.dataset
import pyarrow.parquet
import pytest

from tests.e2e.support.dialects import DIALECTS, insert_rows, make_items, make_table, on
from tests.e2e.support.program import BIN

ITEMS = ["--table", "items"]
COLUMNS = "id INTEGER PRIMARY KEY, region VARCHAR(40), year INTEGER, note VARCHAR(40)"
ROWS = [
    (1, "a/b=c", 2024, "x"),
    (2, None, 2024, "y,z"),
    (3, "..", None, None),
    (4, "a/b=c", 2024, ""),
    (5, "é%20", 1, "w"),
]
BY_REGION = [*ITEMS, "--partition-by", "region,year"]


def arrow_rows(ladle):
    table = pyarrow.dataset.dataset(ladle.target.path, partitioning="hive").to_table()
    return sorted(tuple(row.values()) for row in table.select(["id", "region", "year", "note"]).to_pylist())


def test_arrow_finds_each_row_with_the_values_of_its_folders(ladle, db):
    insert_rows(db, COLUMNS, ROWS)
    ladle.load(db, *BY_REGION, "--as-parquetfile")
    assert arrow_rows(ladle) == ROWS
    file = ladle.target.path / "region=a%2Fb%3Dc" / "year=2024" / "part-m-00000.parquet"
    assert pyarrow.parquet.ParquetFile(file).schema.names == ["id", "note"]


@on("sqlite")
@pytest.mark.parametrize("form", ["text", "csv", "json", "avrodata", "orc", "parquet", "sequence"])
def test_partitions_are_added_to_verified_and_exported(ladle, db, form):
    insert_rows(db, COLUMNS, ROWS)
    args = [*BY_REGION, f"--as-{form}file"]
    ladle.load(db, *args, "--where", "id < 3", "--validate")
    ladle.load(db, *args, "--where", "id >= 3", "--append")
    ladle.run("verify", *ladle.import_args(db, *args)[1:]).succeeded()
    db.run(f"CREATE TABLE twin ({COLUMNS})")
    ladle.run("export", *db.connect_args(), "--table", "twin", "--export-dir", ladle.target.path).succeeded()
    assert db.query("SELECT * FROM twin") == ROWS


@on("sqlite")
def test_replacing_leaves_no_old_partition(ladle, db):
    insert_rows(db, COLUMNS, ROWS)
    ladle.load(db, *BY_REGION, "--as-parquetfile")
    ladle.load(db, *BY_REGION, "--as-parquetfile", "--where", "id = 5", "--replace")
    assert arrow_rows(ladle) == ROWS[4:]


@on("sqlite")
@pytest.mark.parametrize(
    ("first", "second"), [("region", "year"), ("region,year", "region"), ("region", ""), ("", "year")]
)
def test_append_needs_the_same_partitions(ladle, db, first, second):
    insert_rows(db, COLUMNS, ROWS)
    ladle.load(db, *ITEMS, *(["--partition-by", first] if first else []))
    ladle.attempt(db, *ITEMS, "--append", *(["--partition-by", second] if second else [])).failed("other partitions")


@on("sqlite")
def test_what_a_folder_or_a_file_cannot_hold_stops_the_job(ladle, db):
    insert_rows(db, COLUMNS, ROWS)
    ladle.attempt(db, *ITEMS, "--partition-by", "note").stopped("note", "null-text", "id=4")
    ladle.attempt(db, *ITEMS, "--partition-by", "regoin").failed("region")
    ladle.attempt(db, *ITEMS, "--partition-by", "id,region,year,note").failed("no column")
    commas = [*BY_REGION, "--fields-terminated-by", ","]
    ladle.attempt(db, *commas).stopped("note", "delimiters", "id=2")
    assert not ladle.target.path.exists()
    ladle.attempt(db, *commas, "--allow-loss", "delimiters").counted("note", 1)


def test_standard_output_gets_every_row_once_under_one_header(ladle, db):
    make_items(db, 30_000)
    result = ladle.run("import", *db.connect_args(), *ITEMS, "--target-dir", "-", "--as-csvfile").succeeded()
    header, *lines = result.stdout.splitlines()
    assert header == "id,label"
    assert sorted(int(line.split(",")[0]) for line in lines) == list(range(1, 30_001))
    assert not (ladle.home / "-").exists()


@on("sqlite")
def test_parquet_on_standard_output(ladle, db):
    make_items(db, 1000)
    command = [BIN / "ladle", "import", *db.connect_args(), *ITEMS, "--target-dir", "-", "--as-parquetfile"]
    done = subprocess.run(command, cwd=ladle.home, env=ladle.environment, capture_output=True, check=True)
    assert pyarrow.parquet.read_table(io.BytesIO(done.stdout)).num_rows == 1000


@on("postgres")
def test_failure_after_some_output_is_not_repeated(ladle, db):
    make_table(db, "id INTEGER", "g", 100_000)
    query = f"SELECT id, CASE WHEN id = 99999 THEN {DIALECTS['postgres'].fails} END FROM items WHERE $CONDITIONS"
    result = ladle.run("import", *db.connect_args(), "--query", query, "-m", 1, "--target-dir", "-")
    result.failed("division by zero")
    assert len(set(result.stdout.splitlines())) == len(result.stdout.splitlines())
    ladle.run("import", *db.connect_args(), *ITEMS, "--target-dir", "-", "--append").failed("standard output")
