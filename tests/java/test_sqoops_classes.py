"""What Sqoop 1.4.7 itself generates and writes, on Ladle's support jar and under its export."""

from pathlib import Path

import pytest

from rig.jdbc import jars_of
from rig.jvm import QUICK, class_path
from tests.e2e.support import REPOSITORY
from tests.java.test_record_class import RECORDED, generate

TEXT = "Zoë, 数据 🙂\n" * 40


def sqoop(jvm, ladle, tool, *args, driver):
    classes = ladle.home / "sqoops"
    classes.mkdir(exist_ok=True)
    jars = ":".join([class_path(REPOSITORY / "bench" / "sqoop.xml"), *jars_of(driver), str(classes)])
    places = ["--bindir", classes, "--outdir", classes, "--hadoop-mapred-home", classes]
    start = [jvm.home / "bin" / "java", *QUICK, "-cp", jars, "org.apache.sqoop.Sqoop", tool]
    jvm.call(*start, f"-Dhadoop.tmp.dir={ladle.home / 'hadoop'}", *args, *places)
    return classes


@pytest.mark.parametrize("db", ["postgres"], indirect=True)
def test_class_that_sqoop_generated_parses_prints_and_reaches_jdbc(ladle, db, jvm):
    db.run((RECORDED / "postgres.sql").read_text() + "CREATE TABLE copied (LIKE ordinary)")
    table = ["--table", "ordinary", "--class-name", "Ordinary"]
    bindir = sqoop(jvm, ladle, "codegen", *db.connect_args(), *table, driver="postgresql")
    Path(generate(ladle, db, *table) / "ladle-records.jar").rename(bindir / "ladle-records.jar")
    text = RECORDED / "pg-text" / "part-m-00000"
    first = text.read_text().splitlines()[0]
    (parsed,) = jvm.probe("RecordProbe", "lines", "Ordinary", first, bindir=bindir)
    assert {"9007199254740993", "19.90", "ab  ", "2010-02-10 11:05:09.25", "00 ff 10"} < set(parsed)
    assert jvm.probe("HadoopProbe", "sequence", RECORDED / "pg-sequence" / "part-m-00000", bindir=bindir) == [
        text.read_text()
    ]
    assert (
        "".join(jvm.probe("RecordProbe", "jdbc", "Ordinary", db.url, db.user, db.password, bindir=bindir))
        == text.read_text()
    )
    assert db.query("SELECT * FROM copied ORDER BY id") == db.query("SELECT * FROM ordinary ORDER BY id")


@pytest.mark.parametrize("form", ["--as-textfile", "--as-sequencefile"])
def test_clobs_in_sqoops_side_files_are_exported(ladle, db, jvm, form):
    rows = f"SELECT 1 ID, CAST('{TEXT}' AS CLOB) BODY UNION ALL SELECT 2, CAST('short' AS CLOB)"
    (ladle.home / "notes.sql").write_text(f"CREATE TABLE IF NOT EXISTS NOTES AS {rows}")
    source = [
        "--connect",
        f"jdbc:h2:mem:m;INIT=RUNSCRIPT FROM '{ladle.home / 'notes.sql'}'",
        "--driver",
        "org.h2.Driver",
    ]
    target = ["--target-dir", ladle.target.path, "--inline-lob-limit", 100, "-m", 1, form]
    classes = sqoop(jvm, ladle, "import", *source, "--table", "NOTES", *target, driver="h2")
    assert list((ladle.target.path / "_lob").glob("*.lob"))
    db.run("CREATE TABLE notes (id INTEGER, body TEXT)")
    record = ["--jar-file", classes / "NOTES.jar", "--class-name", "NOTES"] * (form == "--as-sequencefile")
    ladle.run("export", *db.connect_args(), "--table", "notes", "--export-dir", ladle.target.path, *record).succeeded()
    assert db.query("SELECT body FROM notes ORDER BY id") == [(TEXT,), ("short",)]
