"""What scripts that were written for Sqoop rely on: its connectors' habits, its log, and sources that change."""

import json
import subprocess
from types import SimpleNamespace

import pytest

from rig.server import free_port
from tests.e2e.support.dialects import make_items, on
from tests.e2e.support.loading import export, export_from, table_rows

ITEMS = ["--table", "items", "-m", 1]
REPLACE = [*ITEMS, "--delete-target-dir"]
APPEND = [*ITEMS, "--append"]


def reached(db, url=None, user=None):
    """The database by another URL, or as a user whose password is "least-grants"."""
    login = ["--username", user, "--password", "least-grants"] if user else db.connect_args()[2:]
    return SimpleNamespace(connect_args=lambda: ["--connect", url or db.url, *login])


def with_url(db, parameters):
    return reached(db, f"{db.url}?{parameters}")


def imported(ladle, db, *args, name="sqoop"):
    return ladle.load(db, *REPLACE, *args, name=name).bytes().decode()


@on("mysql")
@pytest.mark.since(mysql=8.1)
def test_sqoop_leaves_out_invisible_columns_unless_they_are_named(ladle, db):
    db.run("CREATE TABLE items (id INT AUTO_INCREMENT PRIMARY KEY INVISIBLE, a INT, b CHAR(1))")
    export(ladle, db, "10,x\n", name="sqoop").succeeded()
    assert imported(ladle, db) == "10,x\n"
    assert imported(ladle, db, "--columns", "id,a") == "1,10\n"
    assert imported(ladle, db, name="ladle") == "1,10,x\n"


@on("mysql")
def test_a_year_is_a_date_where_sqoop_left_it_to_the_driver(ladle, db):
    generic = ["--driver", "com.mysql.jdbc.Driver"]
    db.run("CREATE TABLE items (y YEAR)")
    export(ladle, db, "2021-01-01\n", *generic, name="sqoop").succeeded()
    assert export(ladle, db, "2021-05-01\n", *generic, name="sqoop").status == 1
    assert imported(ladle, db, *generic) == "2021-01-01\n"
    assert imported(ladle, with_url(db, "yearIsDateType=false"), *generic) == "2021\n"
    assert imported(ladle, db, *generic, "--map-column-java", "y=Integer") == "2021\n"
    assert imported(ladle, db) == imported(ladle, with_url(db, "yearIsDateType=true")) == "2021\n"
    assert imported(ladle, db, *generic, name="ladle") == "2021\n"
    assert imported(ladle, with_url(db, "yearIsDateType=true"), name="ladle") == "2021-01-01\n"


@on("mysql")
@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ("serverTimezone=Asia/Shanghai", "2020-12-31 18:00:00.0,2020-12-31 18:00:00.0"),
        ("serverTimezone=GMT%2B8", "2020-12-31 18:00:00.0,2020-12-31 18:00:00.0"),
        ("serverTimezone=UTC", "2021-01-01 02:00:00.0,2021-01-01 02:00:00.0"),
        ("connectionTimeZone=%2B08:00&preserveInstants=false", "2021-01-01 02:00:00.0,2021-01-01 02:00:00.0"),
        (
            "connectionTimeZone=%2B08:00&forceConnectionTimeZoneToSession=true",
            "2020-12-31 18:00:00.0,2021-01-01 02:00:00.0",
        ),
    ],
)
def test_sqoop_moves_timestamps_as_the_url_says(ladle, db, parameters, expected):
    ladle.environment["TZ"] = "UTC"
    db.run("CREATE TABLE items (d DATETIME, t TIMESTAMP NULL); CREATE TABLE back LIKE items")
    db.run("INSERT INTO items VALUES ('2021-01-01 02:00:00', '2021-01-01 02:00:00')")
    assert imported(ladle, with_url(db, parameters), "--validate") == expected + "\n"
    export_from(ladle, with_url(db, parameters), ladle.target.path, table="back", name="sqoop").succeeded()
    assert table_rows(db, "back") == table_rows(db)


@on("mysql")
def test_the_sites_connector_5_moved_no_timestamp(ladle, db):
    db.run("CREATE TABLE items (d DATETIME); INSERT INTO items VALUES ('2021-01-01 02:00:00')")
    (ladle.home / "lib").mkdir()
    (ladle.home / "lib" / "mysql-connector-java-5.1.47.jar").touch()
    ladle.environment |= {"SQOOP_HOME": str(ladle.home), "TZ": "UTC"}
    assert imported(ladle, with_url(db, "serverTimezone=GMT%2B8")) == "2021-01-01 02:00:00.0\n"
    asked = with_url(db, "serverTimezone=GMT%2B8&useLegacyDatetimeCode=false")
    assert imported(ladle, asked) == "2020-12-31 18:00:00.0\n"


@on("mysql")
def test_the_urls_encoding_is_that_of_literals_and_costs_no_character(ladle, db):
    db.run("CREATE TABLE items (s VARCHAR(9) PRIMARY KEY); INSERT INTO items VALUES ('中😀')")
    query = ["--query", "SELECT s, HEX('中') h FROM items WHERE $CONDITIONS", "-m", 1]
    assert ladle.load(with_url(db, "characterEncoding=gbk"), *query).rows() == [("中😀", "D6D0")]


@on("mysql")
@pytest.mark.parametrize("parameter", ["padCharsWithSpace=true", "maxRows=1", "serverTimezone=Asia/Tokyo"])
def test_a_parameter_that_changed_values_and_does_not_here_draws_a_warning(ladle, db, parameter):
    make_items(db, 3)
    command = ladle.import_args(with_url(db, parameter), *REPLACE)
    assert "warning: The URL's" in ladle.run(*command).succeeded().stderr
    assert "The URL's" in ladle.run("check", *command).succeeded().stdout
    assert "The URL's" not in ladle.attempt(with_url(db, "useUnicode=true&maxRows=0"), *REPLACE).stderr


@on("mysql")
@pytest.mark.parametrize("form", ["address=(protocol=tcp)(host={})(port={})", "(host={},port={})"])
def test_connector_js_other_forms_of_an_address(ladle, db, form):
    make_items(db, 3)
    url = f"jdbc:mysql://{form.format('127.0.0.1', db.server.port)}/{db.name}"
    assert ladle.load(reached(db, url), *ITEMS).ids() == [1, 2, 3]


@on("mysql")
def test_a_view_is_divided_with_nothing_but_select_on_it(ladle, db):
    make_items(db, 50)
    db.run(f"CREATE VIEW v AS SELECT * FROM items; CREATE USER {db.name} IDENTIFIED BY 'least-grants'")
    db.run(f"GRANT SELECT ON v TO {db.name}")
    assert ladle.load(
        reached(db, user=db.name), "--table", "v", "--split-by", "id", "--snapshot", "none"
    ).ids() == list(range(1, 51))


def test_split_by_takes_an_expression(ladle, db):
    db.run("CREATE TABLE items (k VARCHAR(9)); INSERT INTO items VALUES ('1'), ('20'), ('300'), (NULL)")
    for expression in ("cast(k as decimal)", "rand()" if db.dialect == "mysql" else "random()"):
        output = ladle.load(db, "--table", "items", "--split-by", expression, "--delete-target-dir")
        assert sorted(output.rows(), key=str) == [("1",), ("20",), ("300",), (None,)]
    ladle.attempt(db, *REPLACE, "--split-by", "kk").failed("no column", "'k'")


@on("sqlite")
@pytest.mark.parametrize("options", [[], ["-z", "--null-string", "\\\\N", "--enclosed-by", '"']], ids=["plain", "own"])
def test_text_gains_the_column_that_its_source_gained(ladle, db, options):
    db.run("CREATE TABLE items (id INTEGER PRIMARY KEY, a TEXT); INSERT INTO items VALUES (1, 'x,y')")
    ladle.load(db, *APPEND, *options)
    db.run("ALTER TABLE items ADD b TEXT; ALTER TABLE items ADD n INT; INSERT INTO items VALUES (2, 'a', 'b', 3)")
    ladle.load(db, *APPEND, *options, "--where", "id = 2")
    db.run("CREATE TABLE back AS SELECT * FROM items WHERE 0")
    reading = [option.replace("--", "--input-") for option in options[1:]]
    export_from(ladle, db, ladle.target.path, *reading, table="back").succeeded()
    assert table_rows(db, "back") == table_rows(db)


@on("sqlite")
def test_merged_text_gains_a_column(ladle, db):
    db.run("CREATE TABLE items (id INTEGER PRIMARY KEY, at TIMESTAMP)")
    db.run("INSERT INTO items VALUES (1, '2020-01-01 00:00:00'), (2, '2020-01-01 00:00:00')")
    merge = [*ITEMS, "--incremental", "lastmodified", "--check-column", "at", "--merge-key", "id"]
    ladle.load(db, *merge)
    db.run("ALTER TABLE items ADD n INT; UPDATE items SET n = 7, at = '2021-01-01 00:00:00' WHERE id = 2")
    rows = ladle.load(db, *merge, "--last-value", "2020-06-01 00:00:00").rows()
    assert sorted((row[0], row[2]) for row in rows) == [("1", None), ("2", "7")]


@on("sqlite")
def test_sqoops_own_text_gains_a_column_only_where_its_place_is_plain(ladle, db):
    db.run(
        "CREATE TABLE items (id INTEGER PRIMARY KEY, a TEXT, n INT, b TEXT); INSERT INTO items VALUES (2, 'a', 3, 'b')"
    )

    def append(columns, *properties):
        ladle.target.path.mkdir(exist_ok=True)
        for part in ladle.target.parts:
            part.unlink()
        (ladle.target.path / "part-m-00000").write_text("1,x\n")
        return ladle.run("import", *properties, *ladle.import_args(db, *APPEND, "--columns", columns)[1:])

    append("id,a,n").succeeded()
    assert ladle.target.rows() == [("1", "x", None), ("2", "a", "3")]
    append("id,n,a").failed("ladle.columns.added")
    append("id,a,b").failed("ladle.columns.added")
    append("id,a,b", "-Dladle.columns.added=true").succeeded()
    assert ladle.target.rows() == [("1", "x", None), ("2", "a", "b")]


@on("sqlite")
@pytest.mark.exhaustive
def test_a_long_run_logs_its_progress(ladle, db):
    make_items(db, 1200)
    slowly = ["import", *db.connect_args(), "--table", "items", "-m", 2, "--max-rows-per-second", 100]
    as_sqoop = ladle.start(*slowly, "--target-dir", "a", name="sqoop")
    as_json = ladle.start(*slowly, "--target-dir", "b", "--log-format", "json")
    lines = [line.partition("mapreduce.Job:  map ")[2] for line in as_sqoop.wait().succeeded().stderr.splitlines()]
    first, *_, last = [int(line.partition("%")[0]) for line in lines if line]
    assert 0 < first < last == 100
    assert any(json.loads(line)["message"].startswith("Progress: ") for line in as_json.wait().stderr.splitlines())


@on("sqlite")
@pytest.mark.parametrize(("target", "to_output"), [("System.out", True), (None, True), ("System.err", False)])
def test_the_log_goes_where_the_sites_log4j_sent_it(ladle, db, target, to_output):
    make_items(db, 3)
    lines = [
        "log4j.rootLogger=${hadoop.root.logger}, EventCounter",
        "log4j.appender.console=org.apache.log4j.ConsoleAppender",
    ]
    lines += [f"log4j.appender.console.target={target}"] if target else []
    (ladle.home / "log4j.properties").write_text("\n".join(lines))
    ladle.environment["HADOOP_CONF_DIR"] = str(ladle.home)
    result = ladle.attempt(db, *REPLACE, name="sqoop").succeeded()
    assert ("Transferred" in result.stdout, "Transferred" in result.stderr) == (to_output, not to_output)
    assert ladle.attempt(db, *REPLACE).succeeded().stdout == ""


def test_check_live_tries_both_ends_and_moves_nothing(ladle, db):
    make_items(db, 3)
    said = ladle.run("check", "--live", *ladle.import_args(db, *ITEMS)).succeeded().stdout
    assert ("Database: ok" in said, "Target: ok" in said, ladle.target.surroundings()) == (True, True, {})
    ladle.load(db, *ITEMS)
    again = ladle.run("check", "--live", *ladle.import_args(db, *ITEMS))
    assert (again.status, "Target: FAILED. Output directory" in again.stdout) == (1, True)
    back = ["export", *db.connect_args(), "--table", "items", "--export-dir", ladle.target.path]
    said = ladle.run("check", "--live", *back, "--update-key", "id", "--update-mode", "allowinsert").succeeded().stdout
    assert ("Database: ok" in said, "Files: ok. 1 files" in said, len(table_rows(db))) == (True, True, 3)


@on("mysql", "postgres")
def test_check_live_finds_a_missing_grant_and_a_missing_hive(ladle, db):
    make_items(db, 3)
    ladle.load(db, *ITEMS)
    how = "IDENTIFIED BY" if db.dialect == "mysql" else "PASSWORD"
    db.run(f"CREATE USER {db.name}r {how} 'least-grants'; GRANT SELECT ON items TO {db.name}r")
    login = [*reached(db, user=f"{db.name}r").connect_args(), "--table", "items"]
    result = ladle.run("check", "--live", "export", *login, "--export-dir", ladle.target.path)
    assert (result.status, "Database: FAILED" in result.stdout, "denied" in result.stdout) == (1, True, True)
    result = ladle.run(
        "check", "--live", "import", *login, "--hive-import", "--hs2-url", f"jdbc:hive2://127.0.0.1:{free_port()}"
    )
    assert (result.status, "Database: ok" in result.stdout, "Hive: FAILED" in result.stdout) == (1, True, True)


def test_check_scan_lists_what_would_stop_an_export(ladle, db):
    db.run("CREATE TABLE items (id INT, total DECIMAL(12,2))")
    ladle.target.path.mkdir()
    (ladle.target.path / "part-m-00000").write_text("1,0.25\nx,1\ny,2\n")
    command = ["check", "--scan", "export", *db.connect_args(), "--table", "items", "--export-dir", ladle.target.path]
    result = ladle.run(*command)
    assert (result.status, "2 like this one" in result.stdout) == (1, True)
    (ladle.target.path / "part-m-00000").write_text("1,0.25\n")
    assert "no value would stop the export" in ladle.run(*command).succeeded().stdout
    assert table_rows(db) == []


@on("sqlite")
@pytest.mark.parametrize("options", [["-1"], ["-9", "--crc32"], ["-3", "--no-checksum"]], ids=" ".join)
def test_lzop_reads_our_files_and_we_read_its(ladle, db, options):
    db.run("CREATE TABLE items (id INTEGER PRIMARY KEY, v TEXT); CREATE TABLE back (id INTEGER PRIMARY KEY, v TEXT)")
    db.run("""WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 9000) INSERT INTO items
        SELECT i, iif(i % 3, printf('%.*c %x', i % 700, 'a', i * i % 997), hex(randomblob(i % 300))) FROM n""")
    plain = ladle.load(db, *ITEMS).bytes()
    (part,) = ladle.load(db, *REPLACE, "--compression-codec", "lzop").parts
    assert part.name == "part-m-00000.lzo"
    assert subprocess.check_output(["lzop", "-dc", part]) == plain
    part.write_bytes(subprocess.check_output(["lzop", "-c", *options], input=plain))
    part.with_suffix(".lzo.index").write_bytes(bytes(8))
    export_from(ladle, db, ladle.target.path, table="back").succeeded()
    assert table_rows(db, "back") == table_rows(db)


@on("sqlite")
def test_an_index_goes_with_the_lzo_file_that_it_described(ladle, db):
    make_items(db, 3)
    lzop = [*APPEND, "--compression-codec", "com.hadoop.compression.lzo.LzopCodec"]
    index = ladle.load(db, *lzop).parts[0].with_suffix(".lzo.index")
    index.write_bytes(bytes(8))
    ladle.load(db, *lzop)
    assert index.exists()
    db.run("ALTER TABLE items ADD n INT")
    ladle.load(db, *lzop)
    assert not index.exists()
