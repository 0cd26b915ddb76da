"""Each error that names an option is provoked, its advice is followed through the same tool, and the rows are right."""

import re
import shlex

import pytest

from tests.e2e.support import REPOSITORY
from tests.e2e.support.dialects import insert_rows, make_items, on
from tests.e2e.support.loading import export_args, parquet, table_rows
from tests.e2e.support.output import Dataset

SPARK = "part-00000-4f2a9c1e-c000.csv"
TABS = r"--fields-terminated-by '\t'"


def follow(ladle, args, advice):
    """`advice` is in the message word for word, with the values that it leaves to the user in braces."""
    ladle.run(*args).failed(*[words.strip() for words in re.split(r"\{.*?\}", advice)])
    return ladle.run(*args, *shlex.split(re.sub("[{}]", "", advice))).succeeded()


@pytest.mark.parametrize(
    ("dialect", "sql_type", "value", "options", "advice", "text"),
    [
        ("postgres", "TEXT", "a\tb", TABS, r"--escaped-by '\\'", "a\\\tb"),
        ("postgres", "TEXT", "a\nb", TABS, "--hive-drop-import-delims", "ab"),
        ("postgres", "TEXT", "a\nb", TABS, "--hive-delims-replacement ' '", "a b"),
        ("postgres", "TEXT", "a\nb", TABS, r"--escaped-by '\\'", "a\\\nb"),
        ("postgres", "TEXT", "a\tb", TABS, "--allow-loss delimiters", "a\tb"),
        ("postgres", "TEXT", "null", TABS, r"--null-string '\\N'", "null"),
        ("postgres", "TEXT", "null", TABS, "--allow-loss null-text", "null"),
        ("mysql", "TINYINT(1)", 5, TABS, "--map-column-java v=Integer", "5"),
        ("mysql", "TINYINT(1)", 5, TABS, "--allow-loss tinyint1", "true"),
        ("sqlite", "INTEGER", "seven", TABS, "--map-column-java v=String", "seven"),
    ],
)
def test_advice_on_a_value_of_an_import(ladle, db, sql_type, value, options, advice, text):
    insert_rows(db, f"id INT PRIMARY KEY, v {sql_type}", [(1, value)])
    follow(ladle, ladle.import_args(db, "--table", "items", *shlex.split(options)), advice)
    assert ladle.target.bytes().decode() == f"1\t{text}\n"


@on("postgres")
@pytest.mark.parametrize(
    ("sql_type", "value", "options", "advice", "expected"),
    [
        ("DATE", "infinity", "--as-parquetfile", "--map-column-java v=String", "infinity"),
        ("DATE", "infinity", "--as-parquetfile", "--allow-loss range", None),
        ("NUMERIC(5,2)", "NaN", "--as-orcfile", "--map-column-java v=String", "NaN"),
        (
            "TIMESTAMP",
            "2024-03-04 13:05:09.000001",
            "--as-avrodatafile --types sqoop",
            "--types logical",
            "2024-03-04 13:05:09.000001",
        ),
    ],
)
def test_advice_on_a_value_of_a_typed_file(ladle, db, sql_type, value, options, advice, expected):
    insert_rows(db, f"id INT PRIMARY KEY, v {sql_type}", [(1, value)])
    first, *rest = ladle.import_args(db, "--table", "items", options.split()[0])
    follow(ladle, [first, *(["-D", "ladle.types=sqoop"] if "sqoop" in options else []), *rest], advice)
    assert ladle.target.rows() == [("1", expected)]


@on("postgres")
@pytest.mark.parametrize(
    ("options", "advice", "ids"),
    [
        ("--table items", "--delete-target-dir", [1, 2]),
        ("--table items", "--append", [1, 1, 2, 2]),
        ("--query 'SELECT * FROM items WHERE $CONDITIONS' --delete-target-dir", "--split-by {id}", [1, 2]),
        ("--query 'SELECT * FROM items WHERE $CONDITIONS' --delete-target-dir", "-m 1", [1, 2]),
        ("--table items --incremental lastmodified --check-column at", "--merge-key {id}", [1, 2]),
        ("--table items --incremental lastmodified --check-column at", "--append", [1, 1, 2, 2]),
    ],
)
def test_advice_on_the_options_of_an_import(ladle, db, options, advice, ids):
    insert_rows(db, "id INT PRIMARY KEY, at TIMESTAMPTZ", [(1, "2020-01-01"), (2, "2020-01-01")])
    ladle.load(db, "--table", "items")
    follow(ladle, ladle.import_args(db, *shlex.split(options)), advice)
    assert ladle.target.ids() == ids


@on("postgres")
@pytest.mark.parametrize(
    ("sql_type", "files", "advice", "values"),
    [
        ("TEXT", '1,"a\n2,b"\n', "--input-quotes none", ['"a', 'b"']),
        ("TEXT", '1,"a\n2,b"\n', "--input-quotes doubled", ["a\n2,b"]),
        ("TEXT", {SPARK: '1,"a,\\\\b"\n'}, "--input-quotes backslash", ["a,\\b"]),
        ("TEXT", {SPARK: '1,"a,\\\\b"\n'}, "--input-quotes doubled", ["a,\\\\b"]),
        ("TEXT", "1\1a\n", r"--input-fields-terminated-by '\001'", ["a"]),
        ("TEXT", "1,\\N\n", r"--input-null-string '\\N' --input-null-non-string '\\N'", [None]),
        ("TEXT", "1,a,b\n", "--allow-loss delimiters", ["a"]),
        ("TEXT", "1,a\0b\n", "--allow-loss range", ["ab"]),
        ("TEXT", {"in.csv": b"1,caf\xe9\n"}, "--input-encoding {windows-1252}", ["café"]),
        ("TEXT", {"in.csv": "1,é\n".encode("utf-16")}, "--input-encoding {UTF-16}", ["é"]),
        ("TEXT", {"a.parquet": parquet(id=[1])}, "--columns {id}", [None]),
        ("DATE", "1,04/03/2024\n", "--input-date-format {dd/MM/yyyy}", ["2024-03-04"]),
        ("DATE", {"a.parquet": parquet(id=[1], v=[86_400])}, "--input-epoch-unit {seconds}", ["1970-01-02"]),
        ("NUMERIC(5,2)", {"in.csv": '1,"1,5"\n'}, "--input-decimal-mark {,}", ["1.50"]),
        ("NUMERIC(5,2)", "1,1.239\n", "--allow-loss precision", ["1.24"]),
        ("SMALLINT", "1,70000\n", "--allow-loss range", [None]),
    ],
)
def test_advice_on_an_export(ladle, db, sql_type, files, advice, values):
    db.run(f"CREATE TABLE items (id INT, v {sql_type})")
    follow(ladle, export_args(ladle, db, files), advice)
    assert [v for (v,) in db.query("SELECT v::text FROM items ORDER BY id")] == values


@on("postgres")
def test_advice_on_a_trigger_that_skips_rows(ladle, db):
    db.run(
        "CREATE TABLE items (id INT); CREATE FUNCTION odd() RETURNS trigger LANGUAGE plpgsql AS"
        " 'BEGIN RETURN CASE WHEN NEW.id % 2 = 1 THEN NEW END; END';"
        " CREATE TRIGGER odd BEFORE INSERT ON items FOR EACH ROW EXECUTE PROCEDURE odd()"
    )
    follow(ladle, export_args(ladle, db, "1\n2\n"), "--allow-loss skipped-rows")
    assert table_rows(db) == [("1",)]


@on("postgres")
def test_advice_on_a_sequence_that_was_restarted(ladle, db):
    db.run("CREATE TABLE items (id SERIAL PRIMARY KEY); INSERT INTO items DEFAULT VALUES")
    first, *rest = ladle.import_args(db, "--table", "items", "--incremental", "append", "--check-column", "id")
    ladle.run(first, *rest, "--last-value", 9).failed("--last-value null")
    follow(ladle, [first, *rest, "--last-value", 9], "--allow-loss late-rows")
    ladle.run(first, *rest, "--last-value", "null").succeeded()
    assert ladle.target.ids() == [1]


@on("sqlite")
def test_advice_on_a_second_import_of_all_tables(ladle, db):
    make_items(db, 2)
    args = ["import-all-tables", *db.connect_args(), "--warehouse-dir", "lake"]
    ladle.run(*args).succeeded()
    refused = ladle.run(*args)
    assert set(re.findall(r"--[a-z-]+", refused.stdout + refused.stderr)) == {"--delete-target-dir", "--append"}
    items = Dataset(ladle.home / "lake" / "items")
    ladle.run(*args, "--append").succeeded()
    assert items.ids() == [1, 1, 2, 2]
    ladle.run(*args, "--delete-target-dir").succeeded()
    assert items.ids() == [1, 2]


@on("postgres")
def test_advice_on_saving_a_password(ladle, db):
    make_items(db, 2)
    url, user = db.url, db.user
    command = ["--", "import", "--connect", url, "--username", user, "--password", db.password, "--table", "items"]
    command += ["--target-dir", ladle.target.path]
    (setting,) = re.findall(r"\S+record\.password=\w+", ladle.run("job", "--create", "a", *command).succeeded().stderr)
    ladle.run("job", "-D", setting, "--create", "b", *command).succeeded()
    ladle.run("job", "--exec", "b").succeeded()
    assert ladle.target.ids() == [1, 2]


def test_every_option_that_a_message_names_exists(ladle):
    known = set(re.findall(r"--[a-z][a-z0-9-]+", ladle.run("help", "--markdown").succeeded().stdout)) | {
        "--capabilities"
    }
    unknown = set()
    for folder in ["connector", "db", "engine", "format", "job", "option", "storage", "types"]:
        for source in (REPOSITORY / "src" / folder).rglob("*.cpp"):
            for text in re.findall(r'"[^"\n]* [^"\n]*"', source.read_text()):
                unknown |= set(re.findall(r"--[a-z][a-z0-9-]*[a-z0-9](?![a-z0-9{-])", text)) - known
    # One is for Hadoop's own program, and one for a connector, after the command's "--".
    of_mysqld = {"--binlog-do-db", "--binlog-ignore-db", "--log-bin", "--log-slave-updates", "--server-id"}
    assert unknown - of_mysqld == {"--glob", "--identity-insert"}
