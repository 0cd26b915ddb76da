"""Hive tables whose files are written and read by tasks in other processes, each of which runs twice at once."""

import pytest

from tests.e2e.support.dialects import make_table
from tests.e2e.support.output import assert_same_rows
from tests.hadoop.warehouse import through
from tests.yarn.clusters import UnrulyCluster

pytestmark = pytest.mark.parametrize("db", ["postgres"], indirect=True)


@pytest.fixture
def cluster(warehouse, db):
    make_table(db, "id INTEGER PRIMARY KEY, note TEXT, region TEXT", "g, E'a\\nb' || g, 'r' || g % 3", 900)
    unruly = UnrulyCluster(warehouse.ladle, warehouse.hive.hdfs)
    warehouse.hive.hdfs.dfs("-chmod", "777", warehouse.location)
    unruly.configure({"fs.permissions.umask-mode": "000"})
    unruly.behave(copies=2)
    return unruly


def as_text(rows):
    return [tuple(map(str, row)) for row in rows]


@through("hive4-server")
def test_hive_loads_only_the_files_of_the_attempts_that_won(warehouse, cluster, db):
    warehouse.hive_import("items", "-m", 2, "--validate").succeeded()
    assert cluster.attempts() == 4
    assert warehouse.files() == ["items", "items/part-m-00000.escaped", "items/part-m-00001.escaped"]
    assert_same_rows(as_text(warehouse.rows("items")), db.query("SELECT * FROM items"))


@through("hive4-metastore")
def test_dynamic_partitions_go_there_and_back(warehouse, cluster, db):
    warehouse.sql("CREATE EXTERNAL TABLE parts (id INT, note STRING) PARTITIONED BY (region STRING) STORED AS PARQUET")
    warehouse.hive.hdfs.dfs("-chmod", "-R", "777", warehouse.location)
    warehouse.hcatalog("import", "items", "parts", "-m", 2).succeeded()
    assert_same_rows(as_text(warehouse.rows("parts")), db.query("SELECT * FROM items"))
    db.run("CREATE TABLE copies (LIKE items)")
    assert "Running on YARN" in warehouse.hcatalog("export", "copies", "parts", "-m", 2).succeeded().stderr
    assert_same_rows(db.query("SELECT * FROM copies"), db.query("SELECT * FROM items"))
