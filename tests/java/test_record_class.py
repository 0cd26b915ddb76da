"""Generated classes, compiled by codegen and run on Hadoop's own jars."""

import zipfile

import pytest

from tests.e2e.support.hadoop_files import RECORDED

STRINGS = ["plain", "a,b", "a|b", "two\nlines", "cr\r\nlf", 'say "hi"', '"', '"quoted"', '""', "it's", "back\\slash"]
STRINGS += ["end\\", "null", "\\N", "", None, " ", "Zoë 数据 🙂", "nul\0byte", "ctrl\1a", "§"]


def generate(ladle, db, *args):
    ladle.run("codegen", *db.connect_args(), "--bindir", "bin", *args).succeeded()
    return ladle.home / "bin"


def fill(db, values):
    db.run("CREATE TABLE t (a TEXT, n INTEGER, b TEXT)")
    with db.session() as session:
        session.connection.executemany("INSERT INTO t VALUES (?1, NULL, ?1)", [(value,) for value in values])


@pytest.mark.parametrize(
    "options",
    [
        [],
        ["--escaped-by", "\\\\", "--fields-terminated-by", "§", "--lines-terminated-by", "|"],
        ["--mysql-delimiters"],
        ["--enclosed-by", '"', "--escaped-by", "\\\\"],
        ["--null-string", "NIL", "--input-null-string", "NIL", "--null-non-string", ""],
        ["--optionally-enclosed-by", '"', "--escaped-by", '"', "--null-string", "~", "--input-null-string", "~"],
    ],
    ids=["default", "escaped", "mysql", "enclosed", "named-null", "quote-escapes"],
)
def test_the_class_parses_what_import_wrote_and_prints_the_same(ladle, db, jvm, options):
    fill(db, STRINGS)
    (part,) = ladle.load(db, "--table", "t", "-m", "1", *options).parts
    rows = jvm.probe("RecordProbe", "file", "t", part, bindir=generate(ladle, db, "--table", "t", *options))
    assert rows == [[value, None, value] for value in STRINGS]


def test_lines_that_import_would_not_write_follow_sqoop_or_fail_clearly(ladle, db, jvm):
    fill(db, [])
    lines = ['"as is",1,"a" b', "short", "a,,c,extra", "", 'a,1,"cut', "a,one,c"]
    *rows, cut, bad = jvm.probe("RecordProbe", "lines", "t", *lines, bindir=generate(ladle, db, "--table", "t"))
    assert rows == [['"as is"', "1", '"a" b'], ["short", None, None], ["a", None, "c"], [None, None, None]]
    assert "ParseError: The quote at position 4 is not closed" in cut
    assert "Can't parse input data: 'one' in column n" in bad


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
def test_every_type_agrees_with_sqoops_own_files_and_with_jdbc(ladle, db, jvm):
    db.run((RECORDED / "postgres.sql").read_text() + "CREATE TABLE copied (LIKE ordinary)")
    bindir = generate(ladle, db, "--table", "ordinary", "--class-name", "Ordinary")
    text = RECORDED / "pg-text" / "part-m-00000"
    assert len(jvm.probe("RecordProbe", "file", "Ordinary", text, bindir=bindir)) == 5

    ours = ladle.load(db, "--table", "ordinary", "-m", "1", "--as-sequencefile", "--class-name", "Ordinary").parts
    sequences = [RECORDED / "pg-sequence" / "part-m-00000", *ours]
    assert jvm.probe("HadoopProbe", "sequence", *sequences, bindir=bindir) == [text.read_text()] * 2

    lines = jvm.probe("RecordProbe", "jdbc", "Ordinary", db.url, db.user, db.password, bindir=bindir)
    assert "".join(lines) == text.read_text()
    assert db.query("SELECT * FROM copied ORDER BY id") == db.query("SELECT * FROM ordinary ORDER BY id")


@pytest.mark.parametrize("db", ["mysql"], indirect=True)
def test_times_with_fractions_signs_and_many_hours_keep_their_text(ladle, db, jvm):
    db.run("CREATE TABLE t (a TIME(6)); INSERT INTO t VALUES ('13:05:09.000123'), ('-00:00:01.5'), ('838:59:59')")
    (part,) = ladle.load(db, "--table", "t", "-m", "1").parts
    rows = jvm.probe("RecordProbe", "file", "t", part, bindir=generate(ladle, db, "--table", "t"))
    assert rows == [["13:05:09"], ["23:59:58"], ["22:59:59"]]


@pytest.mark.parametrize("table", ["String", "Layout", "java", "数据"])
def test_any_names_and_two_thousand_columns_compile_without_a_warning(ladle, db, jvm, table):
    names = ["class", "1x", "_id", "a */ b", "\\u000a", 'q"', "°C", "名前", "🙂🙂", "line\nbreak", "value"]
    names += [f"c{n}" for n in range(2000 - len(names) if table == "String" else 1)]
    db.run(f"CREATE TABLE {db.quote(table)} ({', '.join(f'{db.quote(name)} TEXT' for name in names)})")
    bindir = generate(ladle, db, "--table", table, "--input-null-string", '*/\\\\u0022\\"')
    jvm.compile(ladle.home / "strict", ladle.home / f"{table}.java", using=(bindir / "ladle-records.jar",))
    (row,) = jvm.probe("RecordProbe", "lines", table, '*/\\u0022"' + ",x" * (len(names) - 1), bindir=bindir)
    assert row == [None] + ["x"] * (len(names) - 1)


def test_a_table_may_be_named_record_as_it_could_under_java_8(ladle, db, jvm):
    db.run("CREATE TABLE record (a TEXT)")
    assert jvm.probe("RecordProbe", "lines", "record", "x", bindir=generate(ladle, db, "--table", "record")) == [["x"]]


def test_the_jars_hold_java_8_classes_and_none_of_hadoops(ladle, db):
    fill(db, [])
    args = ("--table", "t", "--package-name", "com.acme", "--bindir", "bin", "--outdir", "src")
    log = ladle.run("codegen", *db.connect_args(), *args, name="sqoop").succeeded().stderr
    assert "INFO orm.CompilationManager: Writing jar file: bin/t.jar\n" in log
    assert (ladle.home / "src/com/acme/t.java").exists()
    with zipfile.ZipFile(ladle.home / "bin/t.jar") as jar:
        assert jar.read("com/acme/t.class") == (ladle.home / "bin/com/acme/t.class").read_bytes()
        assert int.from_bytes(jar.read("com/acme/t.class")[6:8]) == 52
    with zipfile.ZipFile(ladle.home / "bin/ladle-records.jar") as jar:
        assert "ladle/record/GeneratedRecord.class" in jar.namelist()
        assert not [name for name in jar.namelist() if "hadoop" in name]


def test_a_clobs_length_counts_characters_and_a_wrong_reference_fails(ladle, db, jvm):
    fill(db, [])
    mark, body = bytes(range(16)), "Zoë 数据 🙂"
    (ladle.home / "a.lob").write_bytes(b"LOB\0" + mark + b"\0" + mark + b"\0\x09" + body.encode() + mark)
    (ladle.home / "cut.lob").write_bytes((ladle.home / "a.lob").read_bytes()[:-18])
    references = [f"externalLob(lf,{where},9)" for where in ("a.lob,21", "a.lob,22", "cut.lob,21")]
    read, misplaced, cut = jvm.probe("ClobProbe", ladle.home, *references, bindir=generate(ladle, db, "--table", "t"))
    assert read == body
    assert "no entry of that length starts there" in misplaced
    assert "truncated" in cut
