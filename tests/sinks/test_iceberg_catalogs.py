"""Iceberg without a REST service. Each catalog is read back, and written to, by PyIceberg's own client for it."""

import json
import threading
import urllib.error
import urllib.request
import uuid
from contextlib import ExitStack
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import patch

import pyarrow
import pytest
from hive_metastore import ThriftHiveMetastore
from hive_metastore.ttypes import GetTableRequest, ShowLocksRequest, UnlockRequest
from moto.server import ThreadedMotoServer
from pyiceberg.catalog import load_catalog

from rig.hive import Hive4
from rig.iceberg import run_spark
from tests.e2e.support.dialects import make_items, on
from tests.e2e.support.increments import NOW, make_events, new_event
from tests.e2e.support.program import wait_until
from tests.e2e.support.syncs import Sync, merged

pytestmark = on("sqlite")
KEYS = {"AWS_ACCESS_KEY_ID": "test-id", "AWS_SECRET_ACCESS_KEY": "test-secret", "AWS_REGION": "eu-west-1"}


class StrictGlue(BaseHTTPRequestHandler):
    """moto, behind the check of a table's version that Glue makes and moto does not."""

    def ask_moto(self, target, body):
        headers = dict(self.headers) | {"X-Amz-Target": target, "Content-Length": str(len(body))}
        try:
            with urllib.request.urlopen(urllib.request.Request(self.server.moto, body, headers)) as reply:
                return reply.status, reply.read()
        except urllib.error.HTTPError as refusal:
            return refusal.status, refusal.read()

    def answer(self, target, body):
        request = json.loads(body)
        if target.endswith("UpdateTable") and self.server.before_update:
            self.server.before_update.pop()()
        with self.server.lock:
            if target.endswith("UpdateTable"):
                name = {"DatabaseName": request["DatabaseName"], "Name": request["TableInput"]["Name"]}
                table = json.loads(self.ask_moto("AWSGlue.GetTable", json.dumps(name).encode())[1])["Table"]
                if request["VersionId"] != table["VersionId"]:
                    return 400, b'{"__type": "ConcurrentModificationException"}'
            return self.ask_moto(target, body)

    def do_POST(self):
        status, reply = self.answer(self.headers["X-Amz-Target"], self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def glue():
    moto = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    moto.start()
    with ThreadingHTTPServer(("127.0.0.1", 0), StrictGlue) as server:
        server.moto = f"http://127.0.0.1:{moto.get_host_and_port()[1]}"
        server.lock, server.before_update = threading.Lock(), []
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()
    moto.stop()


@pytest.fixture(scope="module")
def hive():
    """Hive 4 has dropped the call by which PyIceberg asks for a table."""

    def get_table(client, dbname, tbl_name):
        return client.get_table_req(GetTableRequest(dbname, tbl_name)).table

    with Hive4() as server, patch.object(ThriftHiveMetastore.Client, "get_table", get_table):
        yield server


class Catalog:
    def __init__(self, kind, request, ladle):
        self.namespace, warehouse = f"n{uuid.uuid4().hex}", ladle.target.path
        self.keys = {"iceberg-warehouse": str(warehouse)}
        self.settings = {"type": "sql", "uri": f"sqlite:///{warehouse}/catalog.db"}
        if kind == "hive":
            self.keys["iceberg-catalog"] = request.getfixturevalue("hive").metastore
            self.settings = {"type": "hive", "uri": self.keys["iceberg-catalog"]}
        if kind == "glue":
            url = f"http://127.0.0.1:{request.getfixturevalue('glue').server_port}"
            ladle.environment |= KEYS | {"AWS_ENDPOINT_URL_GLUE": url}
            self.keys["iceberg-catalog"] = "glue"
            login = dict(
                zip(["glue.access-key-id", "glue.secret-access-key", "glue.region"], KEYS.values(), strict=True)
            )
            self.settings = {"type": "glue", "glue.endpoint": url, **login}
        self.args = [word for key, value in self.keys.items() for word in (f"--{key}", value)]
        self.args += ["--iceberg-table", f"{self.namespace}.items"]

    def table(self, name="items"):
        with ExitStack() as stack:
            client = load_catalog("default", **self.settings)
            stack.callback(client.close)
            return client.load_table(f"{self.namespace}.{name}")

    def ids(self):
        return sorted(self.table().scan().to_arrow()["id"].to_pylist())

    def add(self, number):
        self.table().append(pyarrow.table({"id": [number], "label": ["theirs"]}))


@pytest.fixture(params=["sqlite", "hive", "glue"])
def catalog(request, ladle):
    return Catalog(request.param, request, ladle)


def load(ladle, db, catalog, *args):
    return ladle.start("import", *db.connect_args(), "--table", "items", *catalog.args, *args)


def test_table_is_shared_with_another_writer_and_read_back(ladle, db, catalog):
    make_items(db, 3)
    load(ladle, db, catalog, "--where", "id = 1", "--iceberg-partition-by", "id").wait().succeeded()
    catalog.add(9)
    load(ladle, db, catalog, "--where", "id > 1", "--append").wait().succeeded()
    assert catalog.ids() == [1, 2, 3, 9]
    assert len(catalog.table().metadata.metadata_log) == 2
    db.run("CREATE TABLE twin (id INTEGER, label TEXT)")
    ladle.run("export", *db.connect_args(), "--table", "twin", *catalog.args).succeeded()
    assert db.query("SELECT count(*) FROM twin") == [(4,)]


# The rig's metastore is on Derby, which deadlocks when several ask for locks at once.
@pytest.mark.parametrize("catalog", ["sqlite", "glue"], indirect=True)
def test_runs_that_make_the_same_table_at_once_all_get_their_rows_in(ladle, db, catalog):
    make_items(db, 5)
    for running in [load(ladle, db, catalog, "--where", f"id = {n}", "--append") for n in range(1, 6)]:
        running.wait().succeeded()
    assert catalog.ids() == [1, 2, 3, 4, 5]


def test_sync_merges_and_follows_columns(ladle, db, catalog):
    make_events(db, 2)
    sync = Sync(ladle, db, merged(), to=catalog.keys | {"iceberg-namespace": catalog.namespace})
    sync.run()
    db.run(f"ALTER TABLE events ADD more INTEGER; {new_event(db)}")
    db.run(f"UPDATE events SET more = 7, changed = {NOW['sqlite']} WHERE id = 1")
    sync.run()
    rows = catalog.table("events").scan().to_arrow().sort_by("id")
    assert rows["more"].to_pylist() == [7, None, None]
    sync.run("--verify")


@pytest.mark.parametrize("catalog", ["hive"], indirect=True)
def test_commit_waits_for_the_lock_of_another_writer(ladle, db, catalog):
    make_items(db, 2)
    load(ladle, db, catalog, "--where", "id = 1").wait().succeeded()
    theirs = load_catalog("default", **catalog.settings)
    with theirs._client as metastore:
        lock = metastore.lock(theirs._create_lock_request(catalog.namespace, "items"))
        running = load(ladle, db, catalog, "--where", "id = 2", "--append")
        wait_until(lambda: len(metastore.show_locks(ShowLocksRequest(catalog.namespace)).locks) == 2, "it waits")
        assert catalog.ids() == [1]
        metastore.unlock(UnlockRequest(lock.lockid))
    running.wait().succeeded()
    assert catalog.ids() == [1, 2]


@pytest.mark.parametrize("catalog", ["glue"], indirect=True)
def test_commit_that_glue_finds_overtaken_is_made_again(ladle, db, catalog, glue):
    make_items(db, 2)
    load(ladle, db, catalog, "--where", "id = 1").wait().succeeded()
    glue.before_update.append(lambda: catalog.add(9))
    load(ladle, db, catalog, "--where", "id = 2", "--append").wait().succeeded()
    assert catalog.ids() == [1, 2, 9]


@pytest.mark.parametrize("catalog", ["sqlite"], indirect=True)
def test_catalog_that_pyiceberg_made_is_used_under_its_own_name(ladle, db, catalog):
    make_items(db, 2)
    ladle.target.path.mkdir()
    with load_catalog("theirs", **catalog.settings) as theirs:
        theirs.create_namespace("other")
        load(ladle, db, catalog).wait().succeeded()
        assert theirs.load_table(f"{catalog.namespace}.items").scan().to_arrow().num_rows == 2


@pytest.mark.exhaustive
@pytest.mark.parametrize("catalog", ["sqlite"], indirect=True)
def test_spark_opens_the_embedded_catalog(ladle, db, catalog):
    make_items(db, 2)
    load(ladle, db, catalog).wait().succeeded()
    folder = ladle.target.path
    settings = {"type": "jdbc", "uri": f"jdbc:sqlite:{folder}/catalog.db", "warehouse": str(folder)}
    assert run_spark("default", settings, f"SELECT id FROM {catalog.namespace}.items ORDER BY id") == [[[1], [2]]]
