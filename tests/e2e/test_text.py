"""Text output: Sqoop's recorded bytes, and the rules for values that collide with the framing."""

import re

import pytest

from tests.e2e.support.dialects import insert_rows, on
from tests.e2e.support.hadoop_files import RECORDED, RECORDED_CASES

NOT_PLAIN_TEXT = {"-z", "--compression-codec", "--as-sequencefile", "--as-avrodatafile", "--inline-lob-limit"}
PLAIN_CASES = [
    pytest.param(case["database"], case["name"], case["args"], id=case["name"])
    for case in RECORDED_CASES.values()
    if NOT_PLAIN_TEXT.isdisjoint(case["args"])
]
NEEDS_CONSENT = {"pg-collisions-raw": ["--allow-loss", "delimiters"]}

BACKSLASH = ["--escaped-by", "\\\\"]
TABS = ["--fields-terminated-by", "\\t"]


@pytest.fixture
def write(ladle, db):
    """Imports a table of these strings, with ids from 1."""

    def attempt(values, *args):
        insert_rows(db, "id INTEGER PRIMARY KEY, v TEXT", list(enumerate(values, 1)))
        return ladle.attempt(db, "--table", "items", "-m", 1, *args)

    return attempt


@pytest.mark.parametrize("name", ["ladle", "sqoop"])
@pytest.mark.parametrize(("dialect", "case", "args"), PLAIN_CASES)
def test_bytes_equal_those_that_sqoop_wrote(ladle, db, case, args, name):
    db.run((RECORDED / f"{db.dialect}.sql").read_text())
    ladle.environment["TZ"] = "UTC"
    output = ladle.load(db, *args, *NEEDS_CONSENT.get(case, []), name=name)
    assert output.names == sorted(path.name for path in (RECORDED / case).iterdir())
    assert output.bytes() == (RECORDED / case / "part-m-00000").read_bytes()


def test_default_format_quotes_only_what_would_be_misread(ladle, write):
    quoted = {
        "a,b": '"a,b"',
        "a\nb": '"a\nb"',
        "a\rb": '"a\rb"',
        "null": '"null"',
        "\\N": '"\\N"',
        '"a': '"""a"',
        'a,"b"': '"a,""b"""',
    }
    plain = {value: value for value in ("", " ", "NULL", 'a"b', "it's", "a\tb", "a\\b", "nulls")} | {None: "null"}
    fields = quoted | plain
    result = write(fields).succeeded()
    assert ladle.target.bytes().decode() == "".join(f"{n},{field}\n" for n, field in enumerate(fields.values(), 1))
    assert re.search(rf"\b{len(quoted)}\b\D*quoted|quoted\D*\b{len(quoted)}\b", result.summary)


@on("sqlite")
@pytest.mark.parametrize(
    ("args", "value", "expected"),
    [
        (TABS, "a,b", "1\ta,b\n"),
        (["--fields-terminated-by", "\\001"], '"a', '1\x01"a\n'),
        (["--fields-terminated-by", "\\0x7c", "--lines-terminated-by", ";"], "a,b", "1|a,b;"),
        (["--fields-terminated-by", "§"], "a", "1§a\n"),
        (BACKSLASH, "a,b\\c\nd", "1,a\\,b\\\\c\\\nd\n"),
        (BACKSLASH, "a\rb", "1,a\rb\n"),
        (["--enclosed-by", '"'], "a,b", '"1","a,b"\n'),
        (["--enclosed-by", '"'], None, '"1","null"\n'),
        (["--enclosed-by", '"', *BACKSLASH], 'a"b', '"1","a\\"b"\n'),
        (["--optionally-enclosed-by", "'"], "a,b", "1,'a,b'\n"),
        (["--optionally-enclosed-by", "'", "--enclosed-by", '"'], "a", '"1","a"\n'),
        (["--mysql-delimiters", *TABS], "it's,", "1,'it\\'s,'\n"),
        (["--null-string", ""], None, "1,\n"),
        (["--null-string", "\\\\N"], "null", "1,null\n"),
        (["--null-string", "\\\\N", *BACKSLASH], None, "1,\\\\N\n"),
        (["--null-non-string", "?"], None, "1,null\n"),
        (["--hive-drop-import-delims"], "a\r\nb\x01c", "1,abc\n"),
        (["--hive-delims-replacement", "<\\t>"], "a\r\nb", "1,a<\t><\t>b\n"),
    ],
)
def test_own_delimiters_follow_sqoops_rules(ladle, write, args, value, expected):
    write([value], *args).succeeded()
    assert ladle.target.bytes().decode() == expected


COLLISIONS = pytest.mark.parametrize(
    ("args", "value", "kind", "sqoops_record"),
    [
        (TABS, "private\tvalue", "delimiters", "2\tprivate\tvalue\n"),
        (TABS, "private\nvalue", "delimiters", "2\tprivate\nvalue\n"),
        (TABS, "private\rvalue", "delimiters", "2\tprivate\rvalue\n"),
        (["--lines-terminated-by", ";"], "private;value", "delimiters", "2,private;value;"),
        (["--enclosed-by", '"'], 'private","value', "delimiters", '"2","private","value"\n'),
        (["--optionally-enclosed-by", '"'], '"private', "delimiters", '2,"private\n'),
        (TABS, "null", "null-text", "2\tnull\n"),
    ],
)


@on("sqlite")
@COLLISIONS
def test_value_that_own_delimiters_cannot_hold_stops_unless_allowed(ladle, db, write, args, value, kind, sqoops_record):
    line = write(["fine", value], *args).stopped("v", kind, "id=2", "--escaped-by")
    assert "private" not in line
    assert ladle.target.surroundings() == {}

    ladle.attempt(db, "--table", "items", "-m", 1, *args, "--allow-loss", kind).counted("v", 1)
    assert ladle.target.bytes().decode().endswith(sqoops_record)


@on("sqlite")
def test_allowing_one_kind_of_loss_does_not_allow_another(write):
    write(["a\tb", "null"], *TABS, "--allow-loss", "delimiters,precision").stopped("v", "null-text", "id=2")


@on("sqlite")
def test_delimiter_inside_a_number_stops_too(ladle, db):
    insert_rows(db, "id INTEGER PRIMARY KEY, n INTEGER", [(1, -5)])
    ladle.attempt(db, "--table", "items", "--fields-terminated-by", "-").stopped("n", "delimiters", "id=1")


@on("sqlite")
def test_escape_character_tells_the_word_null_from_null(ladle, write):
    write(["null", None], *BACKSLASH).succeeded()
    word, null = ladle.target.bytes().decode().splitlines()
    assert null == "2,null"
    assert word.count("\\") == 1
    assert re.sub(r"\\(.)", r"\1", word) == "1,null"


@on("sqlite")
def test_value_equal_to_an_explicit_null_string_is_written_and_counted(ladle, write):
    write(["NA", None, "NA"], "--null-string", "NA").counted("v", 2)
    assert ladle.target.bytes() == b"1,NA\n2,NA\n3,NA\n"


@on("sqlite")
def test_dropped_hive_delimiters_are_counted(write):
    write(["a\nb", "c", "d\x01"], "--hive-drop-import-delims").counted("v", 2)


def test_null_options_apply_by_column_type(ladle, db):
    insert_rows(db, "n INTEGER, s VARCHAR(5), d DATE", [(None, None, None)])
    output = ladle.load(db, "--table", "items", "-m", 1, "--null-string", "S", "--null-non-string", "\\\\N")
    assert output.bytes() == b"\\N,S,\\N\n"


def test_floats_have_javas_layout(ladle, db):
    texts = ["0.0", "1.0", "0.001", "9.999E-4", "9999999.0", "1.0E7", "-1.23456789E7", "0.30000000000000004", "2.0E23"]
    insert_rows(db, "v DOUBLE PRECISION", [(float(text),) for text in texts])
    assert ladle.load(db, "--table", "items", "-m", 1).bytes().decode().split() == texts
