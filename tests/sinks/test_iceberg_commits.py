"""A commit happens once or not at all, whatever other writers, the network or a kill do."""

import json
import signal
import threading
from urllib.parse import parse_qs

import pyarrow as pa
import pytest

from rig.s3 import BUCKET
from rig.server import HOST, PASSWORD, USER, free_port
from tests.e2e.support.dialects import insert_rows, on
from tests.e2e.support.program import PATIENCE_SECONDS
from tests.e2e.support.stored import restore
from tests.e2e.test_upgrade import STORED
from tests.sinks.lakehouse import Lake, Request

IMPATIENT = ["ladle.storage.retry-seconds=0"]


@pytest.fixture
def dialect():
    return "sqlite"


@pytest.fixture
def filled(lake, db):
    """The table has the rows 1 and 2, and the source has a new 2 and a 3."""
    insert_rows(db, "id INTEGER PRIMARY KEY, label TEXT", [(1, "old"), (2, "old")])
    lake.load(db, "-m", 1)
    db.run("DELETE FROM items; INSERT INTO items VALUES (2, 'new'), (3, 'new')")


def error(status, message="It went wrong"):
    return lambda _: (status, json.dumps({"error": {"message": message, "code": status}}).encode())


def after(action, answer=Request.forward):
    def both(request):
        action(request)
        return answer(request)

    return both


def cut(_request):
    return None


def their_row(lake, id):
    return lambda _: lake.table().append(pa.table({"id": [id], "label": ["theirs"]}))


@pytest.mark.usefixtures("filled")
@pytest.mark.parametrize(
    ("mode", "labels"),
    [
        (["--append"], "1old 2new 2old 3new 3theirs 4theirs"),
        (["--iceberg-overwrite"], "2new 3new"),
        (["--merge-key", "id"], "1old 2new 3new 4theirs"),
    ],
)
def test_conflict_is_retried_on_top_of_the_other_writers_rows(lake, db, relay, mode, labels):
    relay.at_commits(after(their_row(lake, 3)), after(their_row(lake, 4)))
    lake.load(db, *mode)
    assert sorted(f"{id}{label}" for id, label in lake.rows()) == labels.split()
    assert lake.stored() == lake.referenced()


@pytest.mark.usefixtures("filled")
def test_row_that_is_deleted_during_a_merge_does_not_come_back(lake, db, relay):
    relay.at_commits(after(lambda _: lake.server.engine("delete-positions", lake.name, positions=[0])))
    lake.load(db, "--merge-key", "id")
    assert lake.rows() == [(2, "new"), (3, "new")]


@pytest.mark.usefixtures("filled")
def test_schema_that_changes_meanwhile_is_followed_unless_the_files_ids_are_taken(lake, db, relay):
    relay.at_commits(after(lambda _: lake.table().update_schema().rename_column("label", "title").commit()))
    lake.load(db, "--append", "--where", "id = 3")
    db.run("ALTER TABLE items ADD ours INTEGER DEFAULT 7")
    relay.at_commits(
        after(lambda _: lake.table().update_schema().union_by_name(pa.schema({"theirs": pa.bool_()})).commit())
    )
    assert "altered during the import" in lake.attempt(db, "--append").stderr
    assert lake.rows() == [(1, "old", None), (2, "old", None), (3, "new", None)]
    assert lake.stored() == lake.referenced()


@pytest.mark.usefixtures("filled")
def test_table_that_is_dropped_meanwhile_gets_no_rows(lake, db, relay):
    before = lake.stored()
    relay.at_commits(after(lambda _: lake.server.client.drop_table(lake.name)))
    lake.attempt(db, "--append", "-m", 1).failed("dropped during the import")
    assert not lake.exists()
    assert lake.stored() == before


def test_simultaneous_appends_to_a_new_table_all_arrive(lake, db):
    insert_rows(db, "id INTEGER PRIMARY KEY", [(id,) for id in range(6)])
    runs = [lake.ladle.start(*lake.args(db, "--append", "--where", f"id = {id}")) for id in range(6)]
    for run in runs:
        run.wait().succeeded()
    assert lake.ids() == [*range(6)]
    assert lake.stored() == lake.referenced()


@pytest.mark.usefixtures("filled")
@pytest.mark.parametrize("fault", ["answer lost", "error after", "request lost", "error before", "late", "overtaken"])
def test_unknown_outcome_is_settled_and_the_rows_arrive_once(lake, db, relay, fault):
    held = []
    faults = {
        "answer lost": [after(Request.forward, cut)],
        "error after": [after(Request.forward, error(504))],
        "request lost": [cut],
        "error before": [error(500), error(429), error(503)],
        "late": [after(held.append, cut), after(lambda _: held[0].forward())],
        "overtaken": [after(held.append, after(their_row(lake, 0), cut)), after(lambda _: held[0].forward())],
    }
    relay.at_commits(*faults[fault])
    lake.load(db, "--append")
    assert not relay.pending
    assert lake.ids("id > 0") == [1, 2, 2, 3]
    assert lake.stored() == lake.referenced()


@pytest.mark.usefixtures("filled")
def test_outcome_that_stays_unknown_keeps_the_files_for_a_late_commit(lake, db, relay):
    held = []
    relay.at_commits(*[after(held.append, error(502))] * 9)
    line = lake.attempt(db, "--merge-key", "id", "-m", 1, properties=IMPATIENT).failed("not known whether")
    assert held[0].forward()[0] == 200
    assert str(lake.table().current_snapshot().snapshot_id) in line
    assert lake.rows() == [(1, "old"), (2, "new"), (3, "new")]


@pytest.mark.usefixtures("filled")
def test_table_that_is_renamed_while_the_outcome_is_unknown_keeps_its_files(lake, db, relay):
    moved = f"{lake.namespace}.moved"
    relay.at_commits(after(Request.forward, after(lambda _: lake.server.client.rename_table(lake.name, moved), cut)))
    lake.attempt(db, "--append", "-m", 1).failed("not known whether")
    lake.name = moved
    assert lake.ids() == [1, 2, 2, 3]


@pytest.mark.usefixtures("filled")
def test_proxys_404_is_not_taken_for_a_missing_table(lake, db, relay):
    relay.answer = lambda request: (404, b"No route") if "/tables/" in request.path else request.forward()
    lake.attempt(db, "--append").failed(f"did not load {lake.name}")


@pytest.mark.usefixtures("filled")
def test_refused_commit_gives_the_catalogs_reason_and_leaves_no_file(lake, db, relay):
    before = lake.stored()
    relay.at_commits(error(403, "Not your table.\nat Server.java"))
    lake.attempt(db, "--append", "-m", 1).failed("HTTP 403", "Not your table.")
    assert lake.stored() == before


def create_job(lake, db, *options):
    create = ["job", "-Dsqoop.metastore.client.record.password=true", "--create", "nightly"]
    lake.ladle.run(*create, "--", *lake.args(db, *options)).succeeded()
    return ["job", "--exec", "nightly"]


@pytest.mark.parametrize("moment", ["before", "after", "after and expired", "in flight"])
def test_saved_job_that_is_killed_at_its_commit_delivers_each_row_once(lake, db, relay, moment):
    insert_rows(db, "id INTEGER PRIMARY KEY, label TEXT", [(1, "a")])
    job = create_job(lake, db, "--incremental", "append", "--check-column", "id")
    lake.ladle.run(*job).succeeded()
    db.run("INSERT INTO items VALUES (2, 'b')")
    held, reached, killed = [], threading.Event(), threading.Event()

    def hold(request):
        held.append(request)
        reached.set()
        killed.wait(PATIENCE_SECONDS)

    relay.at_commits(hold)
    run = lake.ladle.start(*job)
    assert reached.wait(PATIENCE_SECONDS)
    run.signal(signal.SIGKILL)
    killed.set()
    if moment.startswith("after"):
        held[0].forward()
    if moment == "after and expired":
        their_row(lake, 0)(None)
        lake.server.engine("expire", lake.name)
    if moment == "in flight":
        assert "incremental.last.value = 1" in lake.ladle.run("job", "--show", "nightly").succeeded().stdout
        assert held[0].forward()[0] == 409

    db.run("INSERT INTO items VALUES (3, 'c')")
    lake.ladle.run(*job).succeeded()
    assert lake.ids("id > 0") == [1, 2, 3]
    assert lake.summary().items() >= {"ladle.check-column": "id", "ladle.last-value": "3"}.items()
    snapshots = len(lake.table().snapshots())
    assert "No new rows" in lake.ladle.run(*job).succeeded().stderr
    assert len(lake.table().snapshots()) == snapshots


def test_saved_job_whose_commit_is_refused_keeps_its_position(lake, db, relay):
    insert_rows(db, "id INTEGER PRIMARY KEY", [(1,)])
    job = create_job(lake, db, "--incremental", "append", "--check-column", "id")
    relay.at_commits(error(403))
    assert "HTTP 403" in lake.ladle.run(*job).stderr
    lake.ladle.run(*job).succeeded()
    assert lake.ids() == [1]


@on("postgres")
def test_saved_job_merges_changed_rows(lake, db):
    db.run("""CREATE TABLE items (id int PRIMARY KEY, label text, changed timestamptz DEFAULT now());
        INSERT INTO items VALUES (1, 'old'), (2, 'old')""")
    job = create_job(lake, db, "--incremental", "lastmodified", "--check-column", "changed", "--merge-key", "id")
    lake.ladle.run(*job).succeeded()
    db.run("UPDATE items SET label = 'new', changed = now() WHERE id = 2; INSERT INTO items VALUES (3, 'new')")
    lake.ladle.run(*job).succeeded()
    lake.ladle.run(*job).succeeded()
    assert [row[:2] for row in lake.rows()] == [(1, "old"), (2, "new"), (3, "new")]


def test_catalog_that_is_away_or_is_none_gives_one_line(lake, db, relay):
    insert_rows(db, "id INTEGER PRIMARY KEY", [(1,)])
    for body in (b"<html>", b"{}", b"[" * 100_000):
        relay.answer = lambda _, body=body: (200, body)
        lake.attempt(db).failed(lake.url, "does not answer as an Iceberg REST catalog")
    lake.url = f"http://{HOST}:{free_port()}"
    lake.attempt(db).failed(lake.url.removeprefix("http://"))


def test_login_prefix_and_vended_keys_are_used_and_never_shown(lake, db, relay, s3):
    tokens = []

    def guarded(request):
        if request.path == "/v1/oauth/tokens":
            form = parse_qs(request.body.decode())
            if (form["client_id"], form["client_secret"]) != ([USER], [PASSWORD]):
                return 401, json.dumps({"error_description": f"{form['client_secret'][0]} is wrong"}).encode()
            tokens.append(f"token-{len(tokens)}")
            return 200, json.dumps({"access_token": tokens[-1]}).encode()
        expired = request.is_commit and len(tokens) == 1
        if expired or not tokens or request.headers.get("Authorization") != f"Bearer {tokens[-1]}":
            return error(401)(request)
        if request.path == "/v1/config?warehouse=main%20lake":
            return 200, b'{"defaults": {"s3.path-style-access": "true"}, "overrides": {"prefix": "a/b"}}'
        assert request.path.startswith("/v1/a/b/")
        assert request.headers["X-Realm"] == "east"
        request.path = request.path.replace("/a/b", "", 1)
        status, body = request.forward()
        keys = {"s3.access-key-id": USER, "s3.secret-access-key": PASSWORD}
        vended = {
            "config": {"s3.endpoint": s3.site["fs.s3a.endpoint"], "client.region": "us-east-1"},
            "storage-credentials": [{"prefix": f"s3://{BUCKET}/", "config": keys}],
        }
        return status, json.dumps(json.loads(body) | vended).encode()

    relay.answer = guarded
    insert_rows(db, "id INTEGER PRIMARY KEY", [(1,)])
    options = ["--iceberg-warehouse", "main lake", "--iceberg-location", f"s3://{BUCKET}/{lake.namespace}"]
    lake.attempt(db, *options).failed("HTTP 401", "iceberg.credential")
    assert "misspelt" not in lake.attempt(db, properties=[f"iceberg.credential={USER}:misspelt"]).failed("is wrong")
    login = [f"iceberg.credential={USER}:{PASSWORD}", "iceberg.header.X-Realm=east"]
    assert "token-" not in lake.load(db, *options, "--verbose", properties=login).stderr
    lake.load(db, *options, "--append", properties=["iceberg.token=token-1", login[1]])
    assert lake.ids() == [1, 1]

    lake.ladle.run("job", "--create", "nightly", "--", *lake.args(db, properties=login)).succeeded()
    assert not any(PASSWORD.encode() in path.read_bytes() for path in lake.ladle.home.rglob("*") if path.is_file())


@pytest.mark.parametrize("state", ["promised", "committed"])
def test_promise_that_an_earlier_release_left_open_is_settled(iceberg, ladle, state):
    stored, lake = STORED["iceberg"][state], Lake(iceberg, ladle, "stored")
    restore(stored["home"], ladle.home.parent, iceberg.url)
    schema = pa.schema({"id": pa.int64(), "label": pa.string(), "changed": pa.timestamp("us")})
    rows = pa.Table.from_pylist([{"id": n, "label": label} for n, label in stored["rows"]], schema)
    lake.create(schema, properties=stored["properties"]).append(rows)
    ladle.run("job", "--exec", "nightly").succeeded()
    assert lake.ids() == [1, 2, 3]
    iceberg.client.drop_table(lake.name)
