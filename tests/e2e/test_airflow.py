"""The command lines of Airflow's SqoopHook. It starts `sqoop` without a shell, and looks only at the exit status."""

import pytest

from tests.e2e.support.dialects import make_items, on, on_servers
from tests.e2e.support.output import assert_same_rows

DRIVERS = {"mysql": "com.mysql.jdbc.Driver", "postgres": "org.postgresql.Driver"}


def hook(ladle, db, tool, *args, with_extras=True):
    """In the hook's order: properties, the connection's extras, the login, the hook's settings and the address."""
    jar = ladle.home / "driver.jar"
    jar.touch()
    extras = ["-fs", "file:///", "-jt", "resourcemanager:8032", "-libjars", jar, "-files", jar, "-archives", jar]
    generic = ["-D", "mapreduce.job.queuename=etl", "-D", "mapreduce.map.memory.mb=2048", *extras]
    login = ["--username", db.user, "--password", db.password]
    start = [*generic, *login, "--verbose", "--num-mappers", "2"] if with_extras else login
    return ladle.run(tool, *start, "--connect", db.url, *args, name="sqoop")


@on_servers
def test_import_table_with_every_argument(ladle, db):
    make_items(db, 100)
    first = ["--target-dir", ladle.target.path, "--append", "--as-textfile", "--split-by", "id", "--direct"]
    further = ["--driver", DRIVERS[db.dialect], "--null-string", "\\\\N"]
    last = ["--table", "items", "--columns", "id,label", "--where", "id > 10"]
    hook(ladle, db, "import", *first, *further, *last).succeeded()
    assert_same_rows(ladle.target.rows(), db.query("SELECT * FROM items WHERE id > 10"))


@on("postgres")
@pytest.mark.parametrize("file_type", ["textfile", "avrodatafile", "sequencefile", "parquetfile"])
def test_import_query_and_export_table_in_each_file_type(ladle, db, file_type):
    make_items(db, 100)
    db.run("CREATE SCHEMA mart; CREATE TABLE mart.copies (LIKE items)")
    source = ["--split-by", "id", "--query", "SELECT * FROM items WHERE $CONDITIONS"]
    hook(ladle, db, "import", "--target-dir", ladle.target.path, f"--as-{file_type}", *source).succeeded()
    target = ["--export-dir", ladle.target.path, "--table", "copies", "--", "--schema", "mart"]
    hook(ladle, db, "export", *target, with_extras=False).succeeded()
    assert_same_rows(db.query("SELECT * FROM mart.copies"), db.query("SELECT * FROM items"))


@on_servers
def test_export_table_with_every_argument(ladle, db):
    db.run("CREATE TABLE copies (id INTEGER, label VARCHAR(20)); CREATE TABLE staged (id INTEGER, label VARCHAR(20))")
    db.run("INSERT INTO staged VALUES (9, 'left over')")
    (ladle.home / "part-m-00000").write_text('1|"a|b"\n\\N|\\N\n')
    nulls = ["--input-null-string", "\\\\N", "--input-null-non-string", "\\\\N"]
    staging = ["--staging-table", "staged", "--clear-staging-table"]
    text = ["--enclosed-by", '"', "--escaped-by", "^", "--input-fields-terminated-by", "|"]
    text += ["--input-lines-terminated-by", "\n", "--input-optionally-enclosed-by", '"']
    rest = ["--batch", "--relaxed-isolation", "--export-dir", ladle.home / "part-m-00000", "--table", "copies"]
    hook(ladle, db, "export", *nulls, *staging, *text, *rest).succeeded()
    assert_same_rows(db.query("SELECT * FROM copies"), [("1", "a|b"), (None, None)])


@on("postgres")
def test_hcatalog_options_may_come_with_the_file_type_that_the_hook_always_adds(ladle, db):
    hcatalog = ["--hcatalog-database", "lake", "--hcatalog-table", "items"]
    command = ["import", *hcatalog, "--connect", db.url, "--as-textfile", "--create-hcatalog-table", "--table", "items"]
    ladle.run("check", *command).succeeded()


@on("postgres")
def test_a_failure_is_in_the_exit_status(ladle, db):
    assert hook(ladle, db, "import", "--as-textfile", "--table", "absent").status == 1
