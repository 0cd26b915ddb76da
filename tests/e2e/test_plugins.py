"""Plug-ins, by way of the manual's example and of spoilt copies of it."""

import datetime as dt
import json
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.e2e.support.dialects import make_items, on
from tests.e2e.support.increments import BY_ID
from tests.e2e.support.loading import table_rows
from tests.e2e.support.plugins import install, manuals_example
from tests.e2e.support.server import JDBC, Server, login_of, rows_of
from tests.e2e.support.syncs import Sync, appended

pytestmark = on("sqlite")

CRATE = ["--crate-path", "crate"]
READ = 'reply(rows=copy(pa.ipc.open_stream(call["split"]), replies))'
WRITE = "reply(rows=copy(pa.ipc.open_stream(calls), staged))"


def changed(*olds_and_news):
    text = manuals_example()
    for old, new in zip(olds_and_news[::2], olds_and_news[1::2], strict=True):
        assert old in text
        text = text.replace(old, new)
    return text


def into_crate(ladle, db, *args, generic=()):
    return ladle.run("import", *generic, *db.connect_args(), "--table", "items", *CRATE, *args)


def in_crate(ladle, folder="crate"):
    files = sorted((ladle.home / folder).glob("*.arrows"))
    return pa.concat_tables(pa.ipc.open_stream(str(file)).read_all() for file in files) if files else None


def put_in_crate(ladle, table):
    (ladle.home / "crate").mkdir()
    with pa.ipc.new_stream(str(ladle.home / "crate" / "a.arrows"), table.schema) as stream:
        stream.write(table)


def test_example_passes_the_test_for_authors_and_is_listed(ladle, db):
    program = install(ladle)
    assert ladle.run("connector", "test", "crate", *CRATE).succeeded().stdout.count("ok  ") == 6
    assert str(program) in ladle.run("connector", "list").succeeded().stdout
    assert "--crate-path DIR" in ladle.run("help", "export").stdout
    ladle.run("check", "import", *db.connect_args(), "--table", "t", *CRATE).succeeded()


def test_the_test_for_authors_finds_a_sink_that_publishes_early(ladle, db):
    install(ladle, changed('prefix=".")', 'suffix=".arrows", delete=False)'))
    ladle.run("connector", "test", "crate", *CRATE).failed("none of a job that did not commit")


def test_rows_go_from_a_table_to_the_plugin_and_back(ladle, db):
    install(ladle)
    make_items(db, 30_000)
    db.run("UPDATE items SET label = NULL WHERE id % 7 = 0; CREATE TABLE twin (id INTEGER, label TEXT)")
    for half in ("id <= 100", "id > 100"):
        into_crate(ladle, db, "--where", half).succeeded()
    ladle.run("export", *db.connect_args(), "--table", "twin", *CRATE).succeeded()
    assert table_rows(db, "twin") == table_rows(db)
    ladle.run("verify", *db.connect_args(), "--table", "items", *CRATE).succeeded()


def test_every_type_passes_between_files_and_the_plugin(ladle, db):
    install(ladle)
    values = {
        pa.bool_(): True,
        pa.int32(): -(2**31),
        pa.int64(): 2**63 - 1,
        pa.uint64(): 2**64 - 1,
        pa.float32(): 0.5,
        pa.float64(): 1e-300,
        pa.decimal128(9, 2): Decimal("-1234567.89"),
        pa.decimal128(38, 0): Decimal("9" * 38),
        pa.date32(): dt.date(1, 1, 1),
        pa.time64("us"): dt.time(23, 59, 59, 999999),
        pa.timestamp("us"): dt.datetime(1969, 12, 31, 23, 59, 59, 1),
        pa.timestamp("us", "UTC"): dt.datetime(2038, 1, 19, 3, 14, 8, tzinfo=dt.UTC),
        pa.string(): "Zoë\0😀",
        pa.binary(): b"\xff\n",
    }
    table = pa.table({f"c{n}": pa.array([v, None, v] * 50, kind) for n, (kind, v) in enumerate(values.items())})
    pq.write_table(table, ladle.home / "in.parquet")
    ladle.run("export", "--export-dir", "in.parquet", *CRATE).succeeded()
    assert in_crate(ladle) == table
    ladle.run("import", *CRATE, "--target-dir", "out", "--as-parquetfile").succeeded()
    assert pq.read_table(ladle.home / "out").to_pylist() == table.to_pylist()


@pytest.mark.parametrize(
    ("column", "mention"), [(pa.array([1], pa.timestamp("ns")), "precision"), (pa.array([[1]]), "list<item: int64>")]
)
def test_value_that_ladle_cannot_hold_stops_the_job(ladle, db, column, mention):
    install(ladle)
    put_in_crate(ladle, pa.table({"odd": column}))
    ladle.run("import", *CRATE, "--target-dir", "out").failed("odd", mention)


def test_columns_can_be_taken_from_a_source_without_its_key(ladle, db):
    rows = "t = pa.ipc.open_stream({}).read_all(); t = t.select(call['columns'] or t.column_names); "
    plan = rows.format("files[0]") + "reply(splits=files, key=['id'])"
    read = rows.format("call['split']") + "w = pa.ipc.new_stream(replies, t.schema); w.write(t); w.close(); "
    schema = "pa.ipc.open_stream(files[0]).schema"
    install(ladle, changed("reply(splits=files)", plan, schema, "t.schema", READ, read + "reply(rows=len(t))"))
    put_in_crate(ladle, pa.table({"id": [1], "label": ["one"]}))
    db.run("CREATE TABLE twin (id INTEGER, label TEXT)")
    ladle.run("export", *db.connect_args(), "--table", "twin", "--columns", "label", *CRATE).succeeded()
    assert table_rows(db, "twin") == [(None, "one")]


FAULTS = {
    "crash": ('sys.exit("out of ink")', "out of ink"),
    "signal": ("os.kill(os.getpid(), 9)", "ended by signal 9"),
    "hang": ("__import__('time').sleep(600)", "silent for 2 s"),
    "noise": ("print('Loading...', flush=True)", "Loading..."),
    "half a line": ("print('{\"rows\": ', flush=True)", "does not keep to the protocol"),
    "error": ("reply(error='the disk is full')", "crate: the disk is full."),
}


def patience_for(fault):
    """On a busy machine a plug-in may need longer than this just to start."""
    return ["-Dladle.plugin.timeout-seconds=2"] if fault == "hang" else []


@pytest.mark.parametrize("fault", [*FAULTS, "miscount"])
def test_faulty_sink_fails_the_job_and_is_not_told_to_commit(ladle, db, fault):
    instead, mention = FAULTS.get(fault, (WRITE.replace("rows=", "rows=1 + "), "counts 50,001 rows"))
    install(ladle, changed(WRITE, instead))
    make_items(db, 50_000)
    into_crate(ladle, db, generic=patience_for(fault)).failed(mention)
    assert in_crate(ladle) is None


@pytest.mark.parametrize("fault", [*FAULTS, "cut"])
def test_source_that_fails_after_some_rows_publishes_nothing(ladle, db, fault):
    instead, mention = FAULTS.get(fault, ("replies.write(b'\\xff' * 4 + b'\\x10\\0\\0\\0' + b'x' * 16)", "Arrow"))
    some = "t = pa.ipc.open_stream(call['split']).read_all(); w = pa.ipc.new_stream(replies, t.schema); w.write(t)"
    install(ladle, changed(READ, f"{some}; replies.flush(); {instead}; replies.flush()"))
    put_in_crate(ladle, pa.table({"id": range(1000)}))
    ladle.run("import", *patience_for(fault), *CRATE, "--target-dir", ladle.target.path).failed(mention)
    assert list(ladle.target.path.parent.iterdir()) == []


def test_secrets_come_only_by_the_pipe_and_the_databases_do_not(ladle, db):
    option = '{"name": "crate-password", "argument": "TEXT", "help": "Its password"}'
    tell = 'open("told", "w").write(json.dumps([call["options"], sys.argv, dict(os.environ)]))'
    told = f"{tell}; reply(error='wrong: ' + call['options']['crate-password'])"
    install(
        ladle, changed('files"}]', f'files"}}, {option}]', 'case "open":\n            reply()', f'case "open": {told}')
    )
    make_items(db, 1)
    (ladle.home / "secret").write_text("s3cr3t-word")
    ladle.environment["DB_PASSWORD"] = "other-word"
    result = into_crate(ladle, db, "--crate-password-file", "secret", "--password", "other-word")
    assert "s3cr3t" not in result.failed("wrong: ")
    options, *outside = json.loads((ladle.home / "told").read_text())
    assert options == {"crate-path": "crate", "crate-password": "s3cr3t-word"}
    assert "-word" not in str(outside)


def test_saved_job_learns_from_the_token_that_a_crashed_commit_happened(ladle, db):
    install(
        ladle, changed('.arrows")\n            reply()', '.arrows"); os.path.exists("crash") and os._exit(1); reply()')
    )
    make_items(db, 5)
    ladle.run(
        "job", "--create", "j", "--", "import", *db.connect_args(), "--table", "items", *CRATE, *BY_ID
    ).succeeded()
    (ladle.home / "crash").touch()
    assert ladle.run("job", "--exec", "j").status == 1
    (ladle.home / "crash").unlink()
    db.run("INSERT INTO items VALUES (6, 'new')")
    ladle.run("job", "--exec", "j").succeeded()
    assert sorted(in_crate(ladle)["id"].to_pylist()) == [1, 2, 3, 4, 5, 6]


def test_sink_that_is_not_atomic_gets_nothing_unless_all_keys_differ(ladle, db):
    install(ladle, changed('{"tokens": True}', '{"atomic": False, "keyed": True, "values": "json"}'))
    make_items(db, 3)
    into_crate(ladle, db, "--crate-row-key", "label").failed("loses 2 of", "--crate-allow-duplicates")
    assert not (ladle.home / "crate").exists()
    into_crate(ladle, db, "--where", "id = 2").succeeded()
    assert in_crate(ladle).to_pylist() == [{"_key": "2", "id": "2", "label": json.dumps("filler " * 13)}]


def test_sync_and_server_take_its_options(ladle, db):
    program = install(ladle)
    make_items(db, 5)
    Sync(ladle, db, appended("items"), to={"crate-path": "lake/{table}"}).run()
    assert in_crate(ladle, "lake/items").num_rows == 5
    server = Server(ladle).start()
    links = server.link("db", JDBC, **login_of(db)), server.link("crates", "crate-connector")
    job = server.job("move", *links, {"tableName": "items"}, {"cratePath": ladle.home / "crate"})
    assert rows_of(server.run(job)) == in_crate(ladle).num_rows == 5

    server.running.signal(15)
    program.unlink()
    assert len(server.start().call("GET", "link/all")["links"]) == 2


@pytest.mark.parametrize(
    ("old", "new", "mention"),
    [('"protocol": 1', '"protocol": 2', "protocol 2"), ('{"name": "crate-path"', '{"name": "table"', "crate-WORD")],
)
def test_broken_plugin_is_named_and_stops_no_other_job(ladle, db, old, new, mention):
    install(ladle, changed(old, new))
    make_items(db, 1)
    assert mention in ladle.attempt(db, "--table", "items").succeeded().stderr
    assert ladle.run("connector", "list").status == 1
