"""Text files as people and programs save them load like clean ones, or say what is wrong."""

import gzip
import random
import re

import pytest

from tests.e2e.support.dialects import insert_rows, on
from tests.e2e.support.loading import export, table_rows

pytestmark = on("sqlite")

COLUMNS = "id INTEGER, full_name TEXT, price DECIMAL(10,2), day DATE"
CLEAN = "1,Zoë,1234.5,2024-03-04\n2,Bob,-0.25,2023-12-25\n"
ROWS = [("1", "Zoë", "1234.5", "2024-03-04"), ("2", "Bob", "-0.25", "2023-12-25")]
HEADER = "id,full_name,price,day\n"
SEMICOLONS = ["--input-fields-terminated-by", ";"]
HIVE_NULLS = ["--input-null-string", "\\\\N", "--input-null-non-string", "\\\\N"]


@pytest.fixture
def load(ladle, db):
    """Exports one file into a new table."""

    def run(content, *args, name="items.csv", columns=COLUMNS):
        db.run(f"DROP TABLE IF EXISTS items; CREATE TABLE items ({columns})")
        return export(ladle, db, {name: content}, *args)

    return run


SAVED = {
    "byte order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "blank lines": "\n" + CLEAN.replace("\n", "\n  \n\n"),
    "empty rows": CLEAN + ",,,\n,,,\n",
    "all quoted": re.sub(r"[^,\n]+", r'"\g<0>"', HEADER + CLEAN),
    "header": "\ufeff" + HEADER + CLEAN,
    "header in another order": "Day,Full Name,ID,PRICE\n2024-03-04,Zoë,1,1234.5\n2023-12-25,Bob,2,-0.25\n",
    "titles": "Sales report\nExported 2024-05-01,,,\n\n" + HEADER + CLEAN,
    "title that names a column": "Price\n" + HEADER + CLEAN,
    "files joined with their headers": HEADER + CLEAN.replace("\n", "\n" + HEADER, 1),
    "index column": "," + HEADER + "0," + CLEAN.replace("\n", "\n1,", 1),
    "separator at the end": CLEAN.replace("\n", ",\n"),
    "separator at the end of the header too": (HEADER + CLEAN).replace("\n", ",\n"),
    "space after separators": (HEADER + CLEAN).replace(",", ", "),
    "midnight with T": CLEAN.replace("-04", "-04T00:00:00"),
}


@pytest.mark.parametrize("form", SAVED)
def test_file_as_it_was_saved_loads_like_the_clean_one(load, db, form):
    load(SAVED[form]).succeeded()
    assert table_rows(db) == ROWS


@pytest.mark.parametrize(
    ("content", "options", "cause"),
    [
        (CLEAN.replace(",", ";"), SEMICOLONS, "--input-fields-terminated-by ';'"),
        (CLEAN.replace(",", "\t"), ["--input-fields-terminated-by", "\\t"], "by '\\t'"),
        (CLEAN.replace(",", ";").replace(".", ","), [*SEMICOLONS, "--input-decimal-mark", ","], "by ';'"),
        (CLEAN.replace("1234.5", '"1.234,5"').replace("-0.25", '"-0,25"'), ["--input-decimal-mark", ","], "mark ','"),
        (CLEAN.replace("1234.5", '"1,234.5"'), ["--input-decimal-mark", "."], "--input-decimal-mark '.'"),
        (CLEAN.encode("cp1252"), ["--input-encoding", "windows-1252"], "--input-encoding"),
        ((HEADER + CLEAN).encode("utf-16"), ["--input-encoding", "UTF-16"], "--input-encoding"),
        (CLEAN.encode("utf-16-le"), ["--input-encoding", "UTF-16LE"], "--input-encoding"),
        (CLEAN.replace("2024-03-04", "04/03/2024"), ["--input-date-format", "dd/MM/yyyy"], "--input-date-format"),
    ],
)
def test_foreign_form_names_the_option_that_then_reads_it(load, db, content, options, cause):
    load(content).failed(cause)
    assert table_rows(db) == []
    load(content, *options).succeeded()
    assert table_rows(db) == ROWS


@pytest.mark.parametrize(
    ("pattern", "text", "meant"),
    [
        ("MM/dd/yyyy", "3/4/2024", "2024-03-04 00:00:00"),
        ("dd.MM.yyyy", "04.03.2024 13:05", "2024-03-04 13:05:00"),
        ("dd.MM.yyyy HH:mm:ss", "04.03.2024", "2024-03-04 00:00:00"),
        ("d MMM yyyy", "4 MARCH 2024", "2024-03-04 00:00:00"),
        ("M/d/yy h:mm a", "3/4/69 12:05 AM", "1969-03-04 00:05:00"),
        ("M/d/yy h:mm a", "3/4/68 12:05 pm", "2068-03-04 12:05:00"),
        ("yyyyMMdd'T'HHmmss.SSS", "20240304T130509.25", "2024-03-04 13:05:09.25"),
        ("dd/MM/yyyy", "12/25/2024", None),
        ("dd/MM/yyyy", "30/02/2024", None),
        ("dd/MM/yyyy", "04/03/24", None),
        ("dd/MM/yy", "04/03/2024", None),
        ("M/d/yy h:mm a", "3/4/24 1:05", None),
    ],
)
def test_date_is_read_by_its_pattern_or_stops(load, db, pattern, text, meant):
    result = load(text, "--input-date-format", pattern, columns="at DATETIME")
    if meant:
        result.succeeded()
        assert db.query(f"SELECT julianday(at) - julianday('{meant}') FROM items") == [(0,)]
    else:
        result.failed("line 1 of", text, pattern)


@pytest.mark.parametrize("text", ["1.5", "1.23,4", "1234.567", "0.123", "1,2,3"])
def test_point_that_groups_no_thousands_stops_under_a_decimal_comma(load, text):
    load(f'"{text}"', "--input-decimal-mark", ",", columns="n REAL").failed("line 1 of", "column 'n'")


def test_bad_option_or_wrong_character_set_is_named(load):
    load(CLEAN, "--input-date-format", "DD/MM/YYYY").failed("--input-date-format", "dd/MM/yyyy")
    load(CLEAN, "--input-encoding", "klingon").failed("klingon")
    load(CLEAN, "--input-encoding", "US-ASCII").failed("items.csv", "US-ASCII")


def test_long_file_is_decoded_across_buffers(load, db):
    rows = [(str(n), "数据" * (n % 50)) for n in range(5000)]
    text = "".join(f"{n},{name}\n" for n, name in rows)
    load(text.encode("gb18030"), "--input-encoding", "GB18030", columns="id INTEGER, name TEXT").succeeded()
    assert table_rows(db) == rows


def test_booleans_have_their_usual_spellings(load, db):
    load("TRUE\nf\nYes\nn\n1\n0\non\n\n", columns="flag BOOLEAN", name="flags.txt").succeeded()
    assert db.query("SELECT flag FROM items") == [(1,), (0,), (1,), (0,), (1,), (0,), (1,)]


def test_skipped_lines_and_fields_are_reported(load, db):
    result = load("Report\nid,full_name,price,day,remark\n\n" + CLEAN.replace("\n", ",x\n")).succeeded()
    assert 'the header on line 2, 1 line above it, 1 blank line, the field "remark".' in result.stderr
    assert table_rows(db) == ROWS


def test_columns_that_a_header_leaves_out_get_their_defaults(load, db):
    result = load("name,id\nx,1\n", columns="id INTEGER, name TEXT, n INTEGER DEFAULT 42").succeeded()
    assert table_rows(db) == [("1", "x", "42")]
    assert "no field for n" in result.stderr


def test_columns_choose_among_the_fields_of_a_header(load, db):
    load(HEADER + CLEAN, "--columns", "price").succeeded()
    assert db.query("SELECT id, price FROM items") == [(None, 1234.5), (None, -0.25)]


def test_quoted_header_shows_that_quotes_are_no_data(load, db):
    load(SAVED["all quoted"], name="items.txt").failed("--input-optionally-enclosed-by")
    load(SAVED["all quoted"], "--input-optionally-enclosed-by", '"', name="items.txt").succeeded()
    assert table_rows(db) == ROWS


def test_row_of_quoted_empty_strings_is_no_blank_line(load, db):
    load('"",""\n,\n', columns="a TEXT, b TEXT").succeeded()
    assert table_rows(db) == [("", "")]


def test_misspelt_header_stops(load):
    load(HEADER.replace("price", "prize") + CLEAN).failed("line 1 of", "'prize'", "'price'")


def test_files_whose_headers_name_other_columns_stop(ladle, db):
    db.run(f"CREATE TABLE items ({COLUMNS})")
    export(ladle, db, {"a.csv": HEADER + CLEAN, "b.csv": "id,price\n3,4\n"}).failed("a.csv", "b.csv", "--columns")
    assert table_rows(db) == []


@pytest.mark.parametrize("text", ["1,name,kind\n2,a,b\n", "1,a,b\nid,name,kind\n", "name,a,b\nx,y,z\n"])
def test_data_that_holds_column_names_is_no_header(load, db, text):
    load(text, columns="id TEXT, name TEXT, kind TEXT").succeeded()
    assert db.query("SELECT * FROM items") == [tuple(line.split(",")) for line in text.splitlines()]


def test_no_line_of_a_hadoop_named_file_is_skipped(load, db):
    load("name\n\nx\n", name="part-m-00000", columns="name TEXT").succeeded()
    assert table_rows(db) == [("",), ("name",), ("x",)]
    load(CLEAN + "\n", name="000000_0").failed("line 3 of", "1 field, not 4")


@pytest.mark.parametrize(
    ("name", "stored"), [("a.csv", ["a", "b,\n", 'c"', "null"]), ("part-r-00000", ['"a"', "b,\n", '"c"""', "null"])]
)
def test_quotes_follow_the_files_name(load, db, name, stored):
    load('1,"a"\n2,"b,\n"\n3,"c"""\n4,"null"\n', name=name, columns="id INTEGER, name TEXT").succeeded()
    assert [row[1] for row in table_rows(db)] == stored


def test_tsv_is_split_at_tabs_even_when_compressed(load, db):
    load(gzip.compress((HEADER + CLEAN).replace(",", "\t").encode()), name="items.TSV.gz").succeeded()
    assert table_rows(db) == ROWS


@pytest.mark.parametrize("escape", [[], ["--input-escaped-by", "\\\\"]])
@pytest.mark.parametrize(("text", "column"), [("1,\\N,1,null\n", "full_name"), ("1,null,\\N,null\n", "price")])
def test_backslash_n_is_null_or_stops(load, db, text, column, escape):
    load(text, *escape, name="000000_0").failed(f"column '{column}'", "--input-null-string '\\\\N'")
    load(text.replace(",null\n", ",\\N\n"), *escape, *HIVE_NULLS, name="000000_0").succeeded()
    assert table_rows(db) == [("1", None, "1", None) if column == "full_name" else ("1", "null", None, None)]


def test_escaped_file_is_decoded_as_hive_would(load, db):
    text = "1\x01a\\nb\\rc\\\x01d\\\\n\n2\x01\\N\n3\x01\\\\N\n4\x01null\n\\N\x01\n"
    load(text, name="part-m-00000.escaped", columns="id INTEGER, name TEXT").succeeded()
    assert table_rows(db) == [(None, ""), ("1", "a\nb\rc\x01d\\n"), ("2", None), ("3", "\\N"), ("4", "null")]


@pytest.mark.parametrize(
    ("record", "mentions"),
    [
        ("3,x\n", ["column 'price'", "2 fields, not 4"]),
        ("3,x,1,2024-01-01,y\n", ["5 fields, not 4", "--allow-loss delimiters"]),
        ('3,"x"y,1,2024-01-01\n', ["column 'full_name'", "closing quote"]),
        ('3,"x,1,2024-01-01\n', ["column 'full_name'", "never closed"]),
        ("3,x,cheap,2024-01-01\n", ["column 'price'", "cheap"]),
    ],
)
def test_bad_record_stops_with_its_place_and_reason(load, db, record, mentions):
    load('0,"two\nlines",1,\n' + CLEAN + record).failed("line 5 of", "items.csv", *mentions)
    assert table_rows(db) == []


def test_extra_fields_are_dropped_on_request(load, db):
    load(CLEAN.replace("\n", ",extra\n"), "--allow-loss", "delimiters").succeeded()
    assert table_rows(db) == ROWS


@pytest.mark.parametrize("encoding", [None, "cp1252"])
def test_rejected_records_keep_their_bytes(load, ladle, db, encoding):
    bad = [b'3,"\xe9\r\n",x,\r\n', b"4\n", b'5,"a"b,1,\n', b"6,a,1,,too,many"]
    good = CLEAN.encode(encoding or "utf-8").splitlines(keepends=True)
    options = ["--input-encoding", encoding] if encoding else []
    load(b"".join([bad[0], good[0], b"\n", *bad[1:3], good[1], bad[3]]), "--rejects", "bad", *options).succeeded()
    assert table_rows(db) == ROWS
    assert (ladle.home / "bad").read_bytes() == b"".join(bad) + b"\n"
    assert re.findall(r"line (\d+) of", (ladle.home / "bad.reasons").read_text()) == ["1", "5", "6", "8"]


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--escaped-by", "\\\\"],
        ["--mysql-delimiters"],
        ["--enclosed-by", '"', "--escaped-by", "\\\\", "--fields-terminated-by", "\\t"],
        ["--lines-terminated-by", "\\002", "--fields-terminated-by", "\\001", "--null-string", "~", "-z"],
        ["--escaped-by", "\\\\", "--null-string", "~", "--null-non-string", "\\\\N"],
    ],
)
def test_options_that_wrote_awkward_text_read_it_back(ladle, db, options):
    pieces = [
        "",
        ",",
        '"',
        "'",
        "\\",
        "\n",
        "\r",
        "\t",
        "N",
        "null",
        "\\N",
        " ",
        "é",
        "id",
        "externalLob(lf,_lob/x,1,2)",
    ]
    pick = random.Random(1)
    values = [*pieces, None, *("".join(pick.choices(pieces, k=3)) for _ in range(500))]
    insert_rows(db, "id INTEGER, name TEXT, n INTEGER", [(n, value, None) for n, value in enumerate(values)], "source")
    db.run("CREATE TABLE items (id INTEGER, name TEXT, n INTEGER)")
    ladle.load(db, "--table", "source", "-m", "1", *options)
    same = [option for option in options if option != "-z"]
    ladle.run("export", *db.connect_args(), "--table", "items", "--export-dir", ladle.target.path, *same).succeeded()
    assert table_rows(db) == table_rows(db, "source")
