"""Sqoop 2's connectors for Kite and Oracle."""

import json

import pytest

from tests.e2e.support.dialects import on
from tests.e2e.support.loading import table_rows
from tests.e2e.support.server import JDBC, form, login_of, rows_of

pytestmark = on("sqlite")

TABLES = """CREATE TABLE items (id INTEGER PRIMARY KEY, label TEXT);
    CREATE TABLE twin (id INTEGER PRIMARY KEY, label TEXT);
    INSERT INTO items VALUES (1, 'a,"b"'), (2, NULL), (3, 'c')"""


@pytest.mark.parametrize("file_format", ["CSV", "AVRO", "PARQUET"])
def test_kite_dataset_is_made_once_and_read_back(ladle, db, server, file_format):
    db.run(TABLES)
    table, kite = server.link("db", JDBC, **login_of(db)), server.link("kite", "kite-connector")
    dataset = {"uri": f"dataset:file:{ladle.target.path}"}
    there = server.job("there", table, kite, {"tableName": "items"}, dataset | {"fileFormat": file_format})
    assert rows_of(server.run(there)) == 3
    assert server.run(there)["status"] == "FAILED"
    assert rows_of(server.run(server.job("back", kite, table, dataset, {"tableName": "twin"}))) == 3
    assert table_rows(db, "twin") == table_rows(db)


def test_dump_with_an_oracle_link_is_loaded_and_its_job_runs(ladle, db, idle):
    """The connector takes any URL, so SQLite stands in."""
    db.run(f"{TABLES}; INSERT INTO twin VALUES (1, 'old')")
    link = form("connectionConfig", {"connectionString": db.connect_args()[1], "jdbcUrlVerbatim": True})
    reads = {"tableName": "items", "columns": ["id", "label"], "conditions": "id < 3", "consistentReadScn": 0}
    writes = {"tableName": "twin", "updateKey": ["id"], "updateMerge": True, "appendValuesHint": "AUTO"}

    def job(name, **more):
        ends = {"from-link-name": "ora", "to-link-name": "ora", "from-config-values": form("fromJobConfig", reads)}
        return {"name": name, "to-config-values": form("toJobConfig", writes | more), **ends}

    links = [{"name": "ora", "connector-name": "oracle-jdbc-connector", "link-config-values": link}]
    dump = {"links": links, "jobs": [job("merge"), job("like", templateTable="items")]}
    (ladle.home / "dump.json").write_text(json.dumps(dump))
    assert "no table from a template" in ladle.run("repository", "repositoryload", "-i", "dump.json").succeeded().stdout
    assert rows_of(idle.start().run("merge")) == 2
    assert table_rows(db, "twin") == table_rows(db)[:2]
