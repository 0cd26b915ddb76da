"""The --hcatalog options: any storage, dynamic partitions, and export."""

import re

import pytest

from tests.hadoop.warehouse import METASTORES, PEOPLE, PEOPLE_ROWS, SAMPLE, SAMPLE_ROWS, from_mysql, through

CREATE = ["--create-hcatalog-table", "--hcatalog-storage-stanza"]
ACID = "stored as orc tblproperties ('transactional'='true')"
CITIES = ["Paris", "a/b=c", "it's 100%", "${x};", "Zoë", None]


@from_mysql
@pytest.mark.parametrize(
    ("warehouse", "stanza"),
    [
        ("hive4-metastore", ""),
        ("hive4-metastore", "row format delimited fields terminated by '\\t' stored as textfile"),
        ("hive4-metastore", 'STORED AS PARQUET TBLPROPERTIES ("parquet.compression"="GZIP")'),
        ("hive4-both", "stored as rcfile"),
        ("hive4-both", ACID),
        ("spark-metastore", "stored as textfile"),
        ("spark-server", "stored as rcfile"),
    ],
    indirect=["warehouse"],
)
def test_rows_go_there_and_back_in_any_storage(warehouse, db, stanza):
    db.run(SAMPLE + "; CREATE TABLE back LIKE sample")
    # Hive refuses to put no bytes in an RCFile.
    kept = [row for row in SAMPLE_ROWS if row[-1] != b"" or "rcfile" not in stanza]
    db.run(f"DELETE FROM sample WHERE id NOT IN {tuple(row[0] for row in kept)}")
    warehouse.hcatalog("import", "sample", "T", *CREATE, stanza).succeeded()
    assert warehouse.rows("t") == kept
    assert warehouse.tables() == ["t"]
    warehouse.hcatalog("export", "back", "t").succeeded()
    assert db.query("SELECT * FROM back") == db.query("SELECT * FROM sample")


@through(*METASTORES)
@from_mysql
def test_avro_keeps_milliseconds_and_stops_for_more(warehouse, db):
    db.run(SAMPLE + "; CREATE TABLE back LIKE sample")
    warehouse.hcatalog("import", "sample", "t", *CREATE, "stored as avro").stopped("seen", "precision")
    db.run("UPDATE sample SET seen = LEFT(seen, 23)")
    warehouse.hcatalog("import", "sample", "t", *CREATE, "stored as avro").succeeded()
    cut = [(*r[:5], r[5] and r[5].replace(microsecond=r[5].microsecond // 1000 * 1000), *r[6:]) for r in SAMPLE_ROWS]
    assert warehouse.rows("t") == cut
    warehouse.hcatalog("export", "back", "t", "--time-zone", "Asia/Tokyo").succeeded()
    assert db.query("SELECT * FROM back") == db.query("SELECT * FROM sample")


@through("hive4-metastore")
def test_columns_go_by_name_and_others_are_null(warehouse, db):
    db.run(PEOPLE)
    warehouse.hcatalog("import", "people", "t").failed("no table", "--create-hcatalog-table")
    warehouse.sql("CREATE TABLE t (extra DOUBLE, name STRING, id SMALLINT) STORED AS ORC")
    warehouse.hcatalog("import", "people", "t").succeeded()
    assert warehouse.rows("t", "id, name, extra") == [(*row, None) for row in PEOPLE_ROWS]
    db.run("ALTER TABLE people ADD age INT")
    warehouse.hcatalog("import", "people", "t").failed("no column 'age'")
    warehouse.hcatalog("export", "people", "t").failed("no column 'age'", "--columns")


@through(*METASTORES, "hive4-server", "spark-server")
def test_rows_choose_their_partitions(warehouse, db):
    db.run("CREATE TABLE t (id INTEGER PRIMARY KEY, city TEXT, n INT); CREATE TABLE back (city TEXT, id INT, src TEXT)")
    values = [f"({i}, {'NULL' if city is None else repr(city)}, {i % 2})" for i, city in enumerate(CITIES)]
    db.run("INSERT INTO t VALUES " + ", ".join(values).replace('"it\'s 100%"', "'it''s 100%'"))
    warehouse.sql("CREATE TABLE t (id INT) PARTITIONED BY (n INT, src STRING, city STRING) STORED AS PARQUET")
    static = ["--hcatalog-partition-keys", "src", "--hcatalog-partition-values", "db"]
    warehouse.hcatalog("import", "t", "t", *static).succeeded()
    warehouse.hcatalog("import", "t", "t", *static, "--where", "id = 1").succeeded()
    expected = [(i, i % 2, "db", CITIES[i]) for i in (0, 1, 1, 2, 3, 4, 5)]
    shown = [(*row[:3], None if row[3] == "__HIVE_DEFAULT_PARTITION__" else row[3]) for row in warehouse.rows("t")]
    assert shown == expected

    warehouse.hcatalog("export", "back", "t", "--hive-partition-key", "n", "--hive-partition-value", "01").succeeded()
    assert db.query("SELECT id, city, src FROM back ORDER BY id") == [(i, CITIES[i], "db") for i in (1, 1, 3, 5)]
    db.run("INSERT INTO t VALUES (9, '', 0)")
    warehouse.hcatalog("import", "t", "t", *static).stopped("city", "null-text", "id=9")


@through("spark-metastore")
def test_a_thousand_partitions_take_one_file_each_and_little_memory(warehouse, db, monkeypatch):
    monkeypatch.setattr("tests.e2e.support.program.PATIENCE_SECONDS", 300)
    db.run("""CREATE TABLE t (id INTEGER PRIMARY KEY, filler TEXT, k INT);
        WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n LIMIT 400000)
        INSERT INTO t SELECT i, printf('%01000d', i), i % 1000 FROM n""")
    stanza = "partitioned by (k int) stored as parquet"
    result = warehouse.hcatalog("import", "t", "t", *CREATE, stanza, wrapper=warehouse.measuring)
    assert "(1,000 files" in result.summary
    assert int(re.search(r"peak (\d+)", result.stderr)[1]) < 256 * 1024
    assert len(warehouse.sql("SHOW PARTITIONS t")) == 1000
    assert warehouse.rows("t WHERE k = 7", "id, filler") == [(i, f"{i:01000}") for i in range(7, 400000, 1000)]


@through("hive4-metastore", "hive4-server", "spark-metastore")
def test_drop_and_create_replaces_the_table_only_on_success(warehouse, db):
    db.run(PEOPLE + "; CREATE TABLE pets (kind TEXT); INSERT INTO pets VALUES ('cat')")
    again = ["--drop-and-create-hcatalog-table", "-m", 1]
    warehouse.hcatalog("import", "people", "t", *again).succeeded()
    warehouse.hcatalog("import", "pets", "t", *again, "--map-column-hive", "kind=INT").failed("column 'kind'")
    warehouse.hcatalog("import", "pets", "t", *again, "--hcatalog-storage-stanza", "stored as nothing").failed()
    assert (warehouse.tables(), warehouse.rows("t")) == (["t"], PEOPLE_ROWS)
    warehouse.hcatalog("import", "pets", "t", *again).succeeded()
    assert (warehouse.rows("t"), warehouse.files()) == ([("cat",)], ["t", "t/part-m-00000.orc"])


@through("hive4-metastore")
def test_drop_and_create_over_one_folder_leaves_only_the_new_rows(warehouse, db):
    db.run(PEOPLE)
    stanza = ["--hcatalog-storage-stanza", f"stored as orc location '{warehouse.location}/here'"]
    for _ in range(2):
        warehouse.hcatalog("import", "people", "t", "--drop-and-create-hcatalog-table", *stanza).succeeded()
    assert (warehouse.tables(), warehouse.rows("t")) == (["t"], PEOPLE_ROWS)


@through("spark-metastore")
@pytest.mark.parametrize("storage", ["TEXTFILE", "PARQUET", "ORC", "AVRO"])
def test_files_that_others_wrote_are_exported(warehouse, db, storage):
    db.run("CREATE TABLE back (id INT, later TEXT, name TEXT, at DATETIME)")
    warehouse.sql(f"CREATE TABLE t (id TINYINT, name STRING, `at` TIMESTAMP) STORED AS {storage}")
    warehouse.sql("INSERT INTO t VALUES (1, 'null \\\\n', TIMESTAMP '2020-01-02 03:04:05.5'), (2, NULL, NULL)")
    warehouse.sql("ALTER TABLE t ADD COLUMNS (later STRING)")
    warehouse.hcatalog("export", "back", "t").succeeded()
    assert db.query("SELECT id, later, name, strftime('%F %H:%M:%f', at) FROM back ORDER BY id") == [
        (1, None, "null \\n", "2020-01-02 03:04:05.500"),
        (2, None, None, None),
    ]


@through("hive4-metastore")
def test_immutable_table_is_filled_once(warehouse, db):
    db.run(PEOPLE)
    stanza = "stored as orc tblproperties ('immutable'='true')"
    warehouse.hcatalog("import", "people", "t", *CREATE, stanza).succeeded()
    advice = warehouse.hcatalog("import", "people", "t").failed("immutable").partition("run in Hive: ")[2]
    assert warehouse.rows("t") == PEOPLE_ROWS
    warehouse.sql(advice)
    warehouse.hcatalog("import", "people", "t").succeeded()
    assert len(warehouse.rows("t")) == 2 * len(PEOPLE_ROWS)


@through("hive4-metastore")
def test_overwritten_files_go_to_the_trash_unless_the_table_purges(warehouse, db):
    db.run(PEOPLE)
    options = ["-D", "fs.trash.interval=60", *db.connect_args(), *warehouse.hive_args("people"), "-m", 1]

    def trashed_after_overwrite():
        warehouse.ladle.run("import", *options, "--hive-overwrite", wrapper=warehouse.sharing).succeeded()
        paths = warehouse.hive.hdfs.dfs("-ls", "-R", "-C", "/user").splitlines()
        return len(
            [path for path in paths if re.search(rf"\.Trash/Current/.*{warehouse.name}.db/people\d*/part", path)]
        )

    warehouse.hive_import("people", "-m", 1).succeeded()
    assert [trashed_after_overwrite(), trashed_after_overwrite()] == [1, 2]
    warehouse.sql("ALTER TABLE people SET TBLPROPERTIES ('auto.purge'='true')")
    assert trashed_after_overwrite() == 2
    assert warehouse.rows("people") == PEOPLE_ROWS


@through("hive4-metastore")
@from_mysql
def test_two_tables_with_one_name_in_hive_are_refused_before_either_is_written(warehouse, db):
    db.run("CREATE TABLE orders (id INT); CREATE TABLE Orders (id INT)")
    args = ["--hive-import", "--hive-overwrite", "--hive-database", warehouse.name]
    warehouse.run("import-all-tables", *args).failed("'orders'", "'Orders'", "--exclude-tables")
    assert warehouse.tables() == []
