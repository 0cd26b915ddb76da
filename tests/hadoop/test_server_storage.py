"""The Sqoop 2 server's HDFS connector on remote file systems."""

import gzip

import pytest

from tests.clients.page import watching
from tests.e2e.support.dialects import make_items
from tests.e2e.support.server import HDFS, Server, rows_of


@pytest.mark.parametrize(("store", "settings"), [("hdfs", "confDir"), ("s3", "configOverrides")], indirect=["store"])
def test_link_alone_leads_there_and_new_files_come_back_once(store, db, settings):
    make_items(db, 50)
    db.run("CREATE TABLE twin (id INTEGER, label TEXT)")
    del store.ladle.environment["HADOOP_CONF_DIR"]
    server = Server(store.ladle).start()
    server.database_link(db)
    how = store.conf if settings == "confDir" else {name: str(value) for name, value in store.site.items()}
    server.link("lake", HDFS, uri=store.uri.removesuffix(store.path), **{settings: how})
    writes = {"outputDirectory": f"{store.path}/out", "compression": "GZIP"}
    assert rows_of(server.run(server.job("there", "db", "lake", {"tableName": "items"}, writes, numExtractors=2))) == 50
    lines = [
        line for file in store.dataset().path.iterdir() for line in gzip.decompress(file.read_bytes()).splitlines()
    ]
    assert sorted(lines) == sorted(f"{n},'{'filler ' * 13}'".encode() for n in range(1, 51))
    assert "is not empty" in server.failure("there")

    reads = {"inputDirectory": f"{store.path}/out", "incrementalType": "NEW_FILES"}
    server.job("back", "lake", "db", reads, {"tableName": "twin"})
    assert [rows_of(server.run("back")) for _ in range(2)] == [50, 0]
    assert db.query("SELECT * FROM twin ORDER BY id") == db.query("SELECT * FROM items")

    with watching(server) as page:
        page.wait_for_job("there", "failed", "is not empty", f"lake: {store.path}/out")
        assert page.open_run("there", run=1).items() >= {"Rows committed": "50", "Files": "2"}.items()
        assert page.open_run("back", run=3)["Rows inserted"] == "50"
