"""--hive-import and create-hive-table, judged by what Hive and Spark then select."""

import signal
from decimal import Decimal

import pytest

from tests.e2e.support.program import wait_until
from tests.hadoop.filters import check_filters
from tests.hadoop.warehouse import METASTORES, PEOPLE, PEOPLE_ROWS, SAMPLE, SAMPLE_ROWS, SERVERS, from_mysql, through

EVERY_WAY = through(*SERVERS, *METASTORES)
BOTH_WAYS = through("hive4-server", "hive4-metastore")
ONE_WAY = through("hive4-server")


@EVERY_WAY
@from_mysql
@pytest.mark.parametrize("form", ["--as-textfile", "--as-parquetfile", "--as-orcfile"])
def test_a_new_table_selects_what_the_source_holds(warehouse, db, form):
    db.run(SAMPLE)
    result = warehouse.hive_import("sample", form, "-m", 2, "--validate")
    assert f"7 rows to the Hive table {warehouse.name}.sample" in result.summary
    assert warehouse.rows("sample") == SAMPLE_ROWS
    assert not [name for name in warehouse.files() if "ladle" in name]


@ONE_WAY
@from_mysql
def test_a_query_that_needs_a_job_reads_text_alike(warehouse, db):
    db.run(SAMPLE)
    warehouse.hive_import("sample").succeeded()
    assert warehouse.sql("SELECT * FROM sample ORDER BY id") == SAMPLE_ROWS


@through("spark-metastore")
def test_filters_on_orc_lose_no_row(warehouse, db):
    check_filters(warehouse, db)


@through("spark-metastore")
@from_mysql
@pytest.mark.parametrize("form", ["Parquet", "Orc"])
def test_the_readers_of_hive_2_agree(warehouse, db, form):
    db.run(SAMPLE)
    warehouse.hive_import("sample", f"--as-{form.lower()}file").succeeded()
    warehouse.sql(f"SET spark.sql.hive.convertMetastore{form}=false")
    try:
        assert warehouse.rows("sample") == SAMPLE_ROWS
    finally:
        warehouse.sql(f"RESET spark.sql.hive.convertMetastore{form}")


@ONE_WAY
@from_mysql
def test_sqoops_types_keep_decimals_and_unsigned_numbers(warehouse, db):
    db.run(SAMPLE)
    mapping = ["--map-column-hive", "id=BIGINT,price=DECIMAL(12%2C4),raw=string"]
    result = warehouse.hive_import("sample", *mapping, name="sqoop").succeeded()
    assert "INFO hive.HiveImport: Hive import complete." in result.stderr
    assert " ".join(warehouse.columns("sample").values()) == (
        "bigint string decimal(12,4) decimal(38,10) string string smallint decimal(20,0) double boolean string"
    )
    assert warehouse.rows("sample", "id, seen, tiny, raw")[0] == (1, "2024-03-10 02:30:00.123456", 255, "00 ff 0a 01")


@EVERY_WAY
def test_imports_add_rows_until_one_overwrites(warehouse, db):
    db.run(PEOPLE)
    for _ in range(2):
        warehouse.hive_import("people", "-z").succeeded()
    assert warehouse.rows("people") == sorted(PEOPLE_ROWS * 2, key=lambda row: row[0])
    warehouse.hive_import("people", "--create-hive-table").failed("already exists")
    warehouse.hive_import("people", "--hive-overwrite", "--where", "id = 1").succeeded()
    assert warehouse.rows("people") == PEOPLE_ROWS[:1]
    warehouse.hive_import("people", "--hive-overwrite", "--where", "id = 0").succeeded()
    assert warehouse.rows("people") == []


@EVERY_WAY
def test_a_partition_is_replaced_alone_whatever_its_value(warehouse, db):
    db.run(PEOPLE)
    odd = 'it\'s \\ a/b=c; "${env:HOME}" 100% é'

    def load(value, *args):
        warehouse.hive_import(
            "people", "--hive-partition-key", "Day", "--hive-partition-value", value, *args
        ).succeeded()

    load("monday")
    load(odd)
    load(odd, "--hive-overwrite", "--where", "id = 1")
    assert set(warehouse.rows("people")) == {(1, "Ann", odd), *((*row, "monday") for row in PEOPLE_ROWS)}
    warehouse.hive_import("people").failed("partitioned by 'day'")


@through(*SERVERS, "hive4-metastore")
@pytest.mark.parametrize(
    "storage",
    [
        "ROW FORMAT DELIMITED FIELDS TERMINATED BY ' ' ESCAPED BY '!' NULL DEFINED AS 'Cy'",
        "ROW FORMAT DELIMITED FIELDS TERMINATED BY ',' ESCAPED BY '\\\\'"
        " TBLPROPERTIES ('serialization.null.format'='')",
        "STORED AS AVRO",
    ],
    ids=["space", "comma", "avro"],
)
def test_an_existing_table_is_obeyed(warehouse, db, storage):
    db.run(PEOPLE + "; INSERT INTO people VALUES (4, 'a, b!\\' || char(10))")
    warehouse.sql(f"CREATE TABLE people (name VARCHAR(9), id TINYINT) {storage}")
    result = warehouse.hive_import("people", "--fields-terminated-by", "|").succeeded()
    assert "used instead of the command's" in result.stderr
    assert warehouse.rows("people", "id, name") == [*PEOPLE_ROWS, (4, "a, b!\\\n")]


@ONE_WAY
@from_mysql
def test_a_table_that_sqoop_made_stops_only_for_a_value(warehouse, db):
    db.run("""CREATE TABLE t (id INT PRIMARY KEY, price DECIMAL(30,2), born DATE, note TEXT);
        INSERT INTO t VALUES (1, 19.90, '2010-02-10', NULL), (2, 12345678901234567890.01, NULL, 'x'),
            (3, 1, NULL, 'a\\nb')""")
    warehouse.sql("CREATE TABLE t (id INT, price DOUBLE, born STRING, note STRING) ROW FORMAT DELIMITED")
    warehouse.hive_import("t", "--where", "id = 1").succeeded()
    before = warehouse.files()
    warehouse.hive_import("t", "--where", "id < 3", "--hive-overwrite").stopped("price", "precision", "id=2")
    warehouse.hive_import("t", "--where", "id = 3").stopped("note", "delimiters", "id=3")
    assert warehouse.files() == before
    warehouse.hive_import("t", "--where", "id = 3", "--allow-loss", "delimiters", "--validate").failed("find 2 rows")
    warehouse.hive_import("t", "--where", "id = 3", "--hive-delims-replacement", " ").counted("note", 1)
    assert warehouse.rows("t") == [(1, 19.9, "2010-02-10", None), (3, 1.0, None, "a b")]


@through("hive4-metastore")
@pytest.mark.parametrize(
    ("columns", "mention"),
    [
        ("(name STRING)", "1 columns, not 2"),
        ("(label STRING, id INT)", "no column 'name'"),
        ("(id DATE, name STRING)", "'id' is date"),
        ("(id INT, name ARRAY<STRING>)", "array<string>"),
        ("(id INT, name VARCHAR(2))", "longer than the column's type"),
        ("(id INT, name STRING) TBLPROPERTIES ('skip.header.line.count'='1')", "hide some of the rows"),
        ("(id INT, name STRING) STORED AS RCFILE", "--hs2-url"),
    ],
)
def test_a_table_that_cannot_take_the_rows_stays_empty(warehouse, db, columns, mention):
    db.run(PEOPLE)
    warehouse.sql(f"CREATE TABLE people {columns}")
    warehouse.hive_import("people").failed(mention)
    assert warehouse.files() == ["people"]


@ONE_WAY
def test_columns_of_other_names_go_by_position(warehouse, db):
    db.run(PEOPLE)
    warehouse.sql("CREATE TABLE people (id DECIMAL(3,1), full_name STRING)")
    assert "'name' goes to 'full_name'" in warehouse.hive_import("people").succeeded().stderr
    assert warehouse.rows("people")[0] == (Decimal(1), "Ann")


@through("hive4-server", "spark-metastore")
def test_names_stay_names(warehouse, db):
    db.run(
        """CREATE TABLE "select" ("from" INT, "a`b) --" TEXT, "Zoë's" TEXT);
        INSERT INTO "select" VALUES (1, 'x', 'y')"""
    )
    for _ in range(2):
        warehouse.hive_import("select", "-m", 1).succeeded()
    assert list(warehouse.columns("`select`")) == ["from", "a`b) --", "zoë's"]
    assert warehouse.rows("`select`") == [(1, "x", "y")] * 2


@BOTH_WAYS
def test_a_failure_creates_nothing(warehouse, db):
    db.run("CREATE TABLE t (id INTEGER PRIMARY KEY, n INT); INSERT INTO t VALUES (1, 1), (2, 300)")
    warehouse.hive_import("t", "--map-column-hive", "n=TINYINT").stopped("n", "range", "id=2")
    warehouse.run("import", "--table", "t", "--hive-import", "--hive-table", "nowhere.t").failed("nowhere")
    assert (warehouse.tables(), warehouse.files()) == ([], [])


@BOTH_WAYS
def test_a_killed_run_changes_nothing_and_the_next_clears_up(warehouse, db):
    db.run(PEOPLE)
    warehouse.hive_import("people").succeeded()
    endless = "WITH RECURSIVE n(id) AS (SELECT 1 UNION ALL SELECT id + 1 FROM n) SELECT id, 'x' AS name FROM n"
    target = [
        "--hive-import",
        "--hive-table",
        f"{warehouse.name}.people",
        "--target-dir",
        f"{warehouse.location}/stage",
    ]
    query = ["--query", f"{endless} WHERE id % 100000 = 0 AND $CONDITIONS", "-m", 1, "--hive-overwrite"]
    running = warehouse.start("import", *target, *query)
    wait_until(lambda: any("scratch" in name for name in warehouse.files()), "rows are staged")
    running.signal(signal.SIGKILL)
    assert warehouse.rows("people") == PEOPLE_ROWS
    warehouse.run("import", "--table", "people", *target, "--hive-overwrite").succeeded()
    assert warehouse.rows("people") == PEOPLE_ROWS
    assert not [name for name in warehouse.files() if "ladle" in name]


@ONE_WAY
def test_jobs_on_tables_of_one_name_do_not_collide(warehouse, db):
    db.run(PEOPLE)
    runs = [warehouse.start("import", *warehouse.hive_args("people"), "--hive-table", name) for name in "aab"]
    for running in runs:
        running.wait().succeeded()
    assert (len(warehouse.rows("a")), warehouse.rows("b")) == (6, PEOPLE_ROWS)


@EVERY_WAY
def test_an_external_table_leaves_its_files_when_dropped(warehouse, db):
    db.run(PEOPLE)
    warehouse.hive_import("people", "--external-table-dir", f"{warehouse.location}/outside", "-m", 1).succeeded()
    assert warehouse.rows("people") == PEOPLE_ROWS
    warehouse.sql("DROP TABLE people")
    assert "outside/part-m-00000.escaped" in warehouse.files()


@ONE_WAY
def test_deleting_the_tables_own_directory_replaces_its_rows(warehouse, db):
    db.run(PEOPLE)
    for _ in range(2):
        warehouse.hive_import("people", "--warehouse-dir", warehouse.location, "--delete-target-dir").succeeded()
    assert warehouse.rows("people") == PEOPLE_ROWS


@through("hive4-metastore")
def test_count_is_not_answered_from_old_statistics(warehouse, db):
    db.run(PEOPLE)
    warehouse.sql("CREATE TABLE people (id BIGINT, name STRING)")
    assert "COLUMN_STATS_ACCURATE" in dict(warehouse.sql("SHOW TBLPROPERTIES people"))
    warehouse.hive_import("people").succeeded()
    assert not {"COLUMN_STATS_ACCURATE", "numRows"} & dict(warehouse.sql("SHOW TBLPROPERTIES people")).keys()


@BOTH_WAYS
def test_every_table_goes_to_hive(warehouse, db):
    db.run(PEOPLE + "; CREATE TABLE Pets (kind TEXT); INSERT INTO Pets VALUES ('cat')")
    options = ["--hive-import", "--hive-database", warehouse.name, "--map-column-hive", "kind=VARCHAR(5)"]
    warehouse.run("import-all-tables", *options).succeeded()
    assert (warehouse.rows("people"), warehouse.rows("pets")) == (PEOPLE_ROWS, [("cat",)])


@through("hive4-metastore", "spark-server")
def test_a_saved_job_appends_each_row_once(warehouse, db):
    db.run(PEOPLE)
    ladle = warehouse.ladle
    job = [*db.connect_args(), *warehouse.options, *warehouse.hive_args("people")]
    ladle.run(
        "job", "--create", "j", "--", "import", *job, "--incremental", "append", "--check-column", "id"
    ).succeeded()
    for added in ("(4, 'Di')", None, "(5, 'Ed')"):
        if added:
            db.run(f"INSERT INTO people VALUES {added}")
        ladle.run("job", "--exec", "j", wrapper=warehouse.sharing).succeeded()
    assert warehouse.rows("people") == [*PEOPLE_ROWS, (4, "Di"), (5, "Ed")]


@pytest.mark.parametrize(
    ("warehouse", "storage"),
    [
        ("hive4-server", None),
        ("hive4-metastore", "STORED AS PARQUET"),
        ("spark-server", "STORED AS ORC"),
        ("hive4-server", "STORED AS ORC TBLPROPERTIES ('transactional'='true')"),
    ],
    indirect=["warehouse"],
)
def test_a_merge_leaves_one_current_row_for_each_key(warehouse, db, storage):
    db.run("""CREATE TABLE t (id INTEGER PRIMARY KEY, note TEXT, at DATETIME);
        INSERT INTO t VALUES (1, 'a' || char(10), '2020-01-01 00:00:00'), (2, NULL, '2020-01-01 00:00:00'),
            (3, 'c', '2020-01-01 00:00:00'), (9, 'z', '2020-01-01 00:00:00')""")
    if storage:
        warehouse.sql(f"CREATE TABLE t (id INT, note STRING, `at` TIMESTAMP) {storage}")
    warehouse.hive_import("t", "-m", 2).succeeded()
    db.run("REPLACE INTO t VALUES (3, 'new', '2021-01-01 00:00:00'), (4, 'd', '2021-01-01 00:00:00')")
    since = ["--incremental", "lastmodified", "--check-column", "at", "--last-value", "2020-06-01 00:00:00"]
    refused = warehouse.hive_import("t", *since, "--merge-key", "at")
    assert (refused.status, "More than one new row has the key" in refused.stderr) == (1, True)
    warehouse.hive_import("t", *since, "--merge-key", "id").succeeded()
    rows = [(id, note, at.year) for id, note, at in warehouse.rows("t")]
    assert rows == [(1, "a\n", 2020), (2, None, 2020), (3, "new", 2021), (4, "d", 2021), (9, "z", 2020)]
    assert warehouse.tables() == ["t"]
