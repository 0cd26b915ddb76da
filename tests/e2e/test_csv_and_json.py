"""Other programs read the CSV and JSON that import writes, export reads it back, and tables are made from it."""

import csv
import gzip
import json
from datetime import UTC, date, datetime
from decimal import Decimal
from functools import partial

import duckdb
import pytest

from tests.e2e.support.dialects import DIALECTS, insert_rows, make_items, on
from tests.e2e.support.increments import BY_ID, BY_TIME, EVENTS, NOW, AsJob, make_events, new_event
from tests.e2e.support.loading import export_from

NOTES = ["plain", "", None, "null", "\\N", "a,b", 'say "hi"', "two\r\nlines", " padded ", "note", "\\.", "送", '"']
ITEMS = ["--table", "items"]
both_formats = pytest.mark.parametrize("form", ["--as-csvfile", "--as-jsonfile"])


def files(ladle):
    return sorted(ladle.target.path.glob("part-*"))


def objects(ladle):
    """The rows as dictionaries of text, by Python's own readers."""
    rows = []
    for file in files(ladle):
        with file.open(newline="") as text:
            if file.suffix == ".csv":
                rows += csv.DictReader(text, quoting=csv.QUOTE_NOTNULL)
            else:
                rows += (json.loads(line, parse_int=str) for line in text)
    return rows


export = partial(export_from, table="twin")


def write(ladle, name, content):
    path = ladle.home / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@both_formats
def test_null_and_every_awkward_string_stay_apart(ladle, db, form):
    insert_rows(db, "id INTEGER PRIMARY KEY, note VARCHAR(40)", list(enumerate(NOTES)))
    ladle.load(db, *ITEMS, form, "--validate")
    assert {int(row["id"]): row["note"] for row in objects(ladle)} == dict(enumerate(NOTES))
    ladle.run("verify", *ladle.import_args(db, *ITEMS, form)[1:]).succeeded()
    db.run("CREATE TABLE twin (note VARCHAR(40), id INTEGER)")
    export(ladle, db, ladle.target.path).succeeded()
    assert db.query("SELECT id, note FROM twin ORDER BY id") == db.query("SELECT * FROM items ORDER BY id")


@on("postgres")
@both_formats
def test_duckdb_reads_the_values_in_their_types(ladle, db, form):
    db.run(
        "CREATE TABLE items AS SELECT 7 AS id, 1.5::float8 AS ratio, true AS flag, DATE '2024-02-29' AS day,"
        " TIMESTAMP '2024-02-29 23:59:58.5' AS local, TIMESTAMPTZ '2024-02-29 01:00+02' AS instant"
    )
    ladle.load(db, *ITEMS, form, "--time-zone", "Asia/Tokyo", name="sqoop")
    (row,) = duckdb.sql(
        f"SELECT id, ratio, flag, day, local::timestamp, epoch(instant::timestamptz) FROM '{files(ladle)[0]}'"
    ).fetchall()
    instant = datetime(2024, 2, 28, 23, tzinfo=UTC).timestamp()
    assert row == (7, 1.5, True, date(2024, 2, 29), datetime(2024, 2, 29, 23, 59, 58, 500000), instant)


@on("sqlite")
@pytest.mark.parametrize("rows", [[("a",), (None,), ("",), (None,)], [("a", "b"), (None, None), ("", None)]])
def test_csv_that_was_piped_to_a_file_is_read_back_with_the_same_option(ladle, db, rows):
    columns = ", ".join(f"{name} TEXT" for name in "ab"[: len(rows[0])])
    insert_rows(db, columns, rows)
    db.run(f"CREATE TABLE twin ({columns})")
    text = (
        ladle.run("import", *db.connect_args(), *ITEMS, "--as-csvfile", "--target-dir", "-", "-m", 1).succeeded().stdout
    )
    export(ladle, db, write(ladle, "saved.txt", text), "--as-csvfile").succeeded()
    assert db.query("SELECT * FROM twin") == rows


@on("sqlite")
def test_csv_that_was_copied_without_its_label_is_known_by_name_and_header(ladle, db):
    db.run("CREATE TABLE twin (id INTEGER, note TEXT)")
    export(ladle, db, write(ladle, "part-m-00000.csv", 'id,note\n1,\n2,""\n')).succeeded()
    export(ladle, db, write(ladle, "part-m-00001.csv", "3,null\n4,\n")).succeeded()
    assert db.query("SELECT * FROM twin") == [(1, None), (2, ""), (3, None), (4, "")]


@on("sqlite")
@both_formats
def test_compressed_and_empty_files(ladle, db, form):
    make_items(db, 3)
    ladle.load(db, *ITEMS, form, "-z", "-m", 1)
    (file,) = files(ladle)
    assert file.name == f"part-m-00000.{form[5:-4]}.gz"
    assert gzip.decompress(file.read_bytes()).count(b"filler filler") == 3 * 6
    assert "label" in ladle.run("cat", ladle.target.path).succeeded().stdout
    ladle.load(db, *ITEMS, form, "--where", "id < 0", "--replace", "-m", 1)
    assert files(ladle)[0].read_text() == ("id,label\n" if form == "--as-csvfile" else "")
    db.run("CREATE TABLE twin (id INTEGER, label TEXT)")
    assert "Exported 0 rows" in export(ladle, db, ladle.target.path).succeeded().stderr


@on("postgres")
@both_formats
@pytest.mark.parametrize("mode", [BY_ID, [*BY_TIME, "--merge-key", "id"]], ids=["append", "merge"])
def test_increments_follow_a_new_column(ladle, db, form, mode):
    make_events(db, 3)
    job = AsJob(ladle, db, *EVENTS, form, *mode)
    job.run()
    db.run(f"ALTER TABLE events ADD extra INTEGER; {new_event(db)}; UPDATE events SET extra = 5 WHERE id = 4")
    if mode != BY_ID:
        db.run(f"UPDATE events SET label = '', changed = {NOW['postgres']} WHERE id = 1")
    job.run()
    found = sorted((row["id"], row["label"], row["extra"]) for row in objects(ladle))
    assert found == db.query("SELECT id, label, extra FROM events ORDER BY id")


@on("sqlite")
def test_other_formats_and_delimiters_are_refused(ladle, db):
    make_items(db, 1)
    ladle.attempt(db, *ITEMS, "--as-csvfile", "--null-string", "x").failed("--null-string", "CSV")
    ladle.attempt(db, *ITEMS, "--as-jsonfile", "--hive-import").failed("--as-jsonfile")
    ladle.load(db, *ITEMS, "--as-csvfile")
    ladle.attempt(db, *ITEMS, "--append").failed("Cannot add text", "CSV")


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text.encode(),
        lambda text: ("\ufeff" + text.replace("\n", "\r\n") + "\r\n \r\n").encode(),
        lambda text: text.replace("\n", "\n\n").strip().encode(),
    ],
    ids=["plain", "windows", "blank lines"],
)
def test_json_of_other_programs(ladle, db, save):
    db.run(f"CREATE TABLE twin (id BIGINT, user_name TEXT, tags TEXT, photo {DIALECTS[db.dialect].binary})")
    text = (
        '{"id": 9007199254740993, "userName": "\\u00e9\\ud83d\\ude00", "tags": [1, {"a": null}] , "photo": "AP8="}\n'
        ' { "more": {}, "id": 2 } \n'
    )
    result = export(ladle, db, write(ladle, "in.jsonl", save(text))).succeeded()
    assert "the members more" in result.stderr
    rows = db.query("SELECT id, user_name, tags, length(photo) FROM twin ORDER BY id")
    assert [tuple(value and str(value) for value in row) for row in rows] == [
        ("2", None, None, None),
        ("9007199254740993", "é😀", '[1, {"a": null}]', "2"),
    ]


@on("sqlite")
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"id": 2', "not one JSON object"),
        (b'{"id": 2} {"id": 3}', "line 2"),
        (b'{"id": 02}', "neither a number"),
        (b'{"id": 2, "x": [tru]}', "neither a number"),
        (b'{"id": 2, "id": 3}', "two members"),
        (b"[2]", "no JSON object"),
        (b'{"id": 2, "note": "\xe9"}', "--input-encoding"),
        (b'{"id": "two"}', "'id'"),
        (b'{"id": 2, "x": ' + b"[" * 5000 + b"]" * 5000 + b"}", "line 2"),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_bad_json_line_is_named_or_set_aside(ladle, db, line, cause):
    db.run("CREATE TABLE twin (id INTEGER, note TEXT)")
    path = write(ladle, "in.json", b'{"id": 1, "note": "a"}\n' + line + b'\n{"id": 4}\n')
    export(ladle, db, path).failed("line 2", cause)
    assert db.query("SELECT * FROM twin") == []
    export(ladle, db, path, "--rejects", ladle.home / "bad").succeeded()
    assert db.query("SELECT id FROM twin") == [(1,), (4,)]
    assert (ladle.home / "bad").read_bytes() == line + b"\n"


@on("sqlite")
def test_json_that_is_not_in_lines_or_misnames_a_column(ladle, db):
    db.run("CREATE TABLE twin (id INTEGER, note TEXT)")
    export(ladle, db, write(ladle, "a.json", '[\n {"id": 1}\n]')).failed("jq -c '.[]'")
    export(ladle, db, write(ladle, "b.json", '{"id": 1}'.encode("utf-16"))).failed("--input-encoding")
    export(ladle, db, write(ladle, "c.json", '{"id": 1, "nite": "a"}')).failed("'nite'", "'note'")
    assert db.query("SELECT * FROM twin") == []
    export(ladle, db, ladle.home / "b.json", "--input-encoding", "UTF-16").succeeded()


COLUMN_TYPES = (
    "SELECT format_type(atttypid, atttypmod) FROM pg_attribute WHERE attrelid = 'twin'::regclass AND attnum > 0"
)


@on("postgres")
@pytest.mark.parametrize(
    ("usual", "last", "declared"),
    [
        ("1", "-9223372036854775808", "bigint"),
        ("1", "9223372036854775808", "numeric(38,0)"),
        ("1", "2.125", "numeric(15,3)"),
        ("1.5", "1e-300", "double precision"),
        ("1", "007", "text"),
        ("1", "+1", "text"),
        ("1", "12E3", "text"),
        ("1", "1" * 40, "text"),
        ("true", "false", "boolean"),
        ("2024-02-29", "2024-03-01", "date"),
        ("2024-02-29", "2023-02-29", "text"),
        ("2024-02-29", "2024-03-01 10:00:00.5", "timestamp without time zone"),
        ("2024-02-29 10:00:00", "2024-02-29 10:00:00.1234567", "text"),
        ("2024-02-29T10:00:00Z", "2024-02-29 10:00:00+02:00", "timestamp with time zone"),
        ("2024-02-29T10:00:00Z", "2024-02-29 10:00:00", "text"),
    ],
)
def test_type_of_a_new_column_holds_the_very_last_row(ladle, db, usual, last, declared):
    path = write(ladle, "in.csv", "id,value\n" + f"1,{usual}\n" * 30_000 + f"2,\n3,{last}\n")
    export(ladle, db, path, "--create-table").succeeded()
    assert db.query(COLUMN_TYPES) == [("bigint",), (declared,)]
    assert db.query(f"SELECT id FROM twin WHERE id > 1 AND value = '{last}'") == [("3",)]


@on("postgres")
def test_table_from_json_has_the_members_of_every_line_and_keeps_strings(ladle, db):
    text = '{"id": 1, "zip": "12345", "day": "2024-01-31"}\n{"id": 2, "more": {"a": 1}, "price": 1.25, "none": null}\n'
    export(ladle, db, write(ladle, "in.ndjson", text), "--create-table").succeeded()
    assert [name for (name,) in db.query(COLUMN_TYPES)] == ["bigint", "text", "date", "text", "numeric(15,2)", "text"]


@pytest.mark.parametrize("separator", ",;\t")
def test_table_from_a_spreadsheet(ladle, db, separator):
    text = '\ufeffPrices,,\r\n\r\nid,name,price\r\n1,"a, b; c",2.50\r\n2,x,\r\n'.replace(",", separator)
    export(ladle, db, write(ladle, "in.csv", text), "--create-table").succeeded()
    rows = db.query("SELECT name, price FROM twin ORDER BY id")
    assert [(name, price and Decimal(str(price))) for name, price in rows] == [
        (f"a{separator} b; c", Decimal("2.5")),
        ("x", None),
    ]


@on("sqlite")
def test_table_needs_names_for_its_columns(ladle, db):
    export(ladle, db, write(ladle, "a.csv", "1,2\n3,4\n"), "--create-table").failed("--input-header yes")
    export(ladle, db, write(ladle, "b.csv", "a,A\n3,4\n"), "--create-table").failed("a name of its own")
    export(ladle, db, ladle.home / "a.csv", "--create-table", "--input-header", "yes").succeeded()
    assert db.query('SELECT "1", "2" FROM twin') == [(3, 4)]
