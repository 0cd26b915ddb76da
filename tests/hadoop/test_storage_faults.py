"""Broken connections, killed runs and lost leases, on the remote file systems."""

import signal
import time

import pytest

from tests.e2e.support.dialects import make_items, make_table
from tests.e2e.support.program import PATIENCE_SECONDS
from tests.hadoop.stores import on_both

FEW_ROWS = ["--table", "items", "--where", "id <= 3", "-m", 1]
OTHER_ROWS = ["--table", "items", "--where", "id > 3", "-m", 2]
OTHER_IDS = list(range(4, 101))
WIDE = ["--table", "wide", "-m", 1]
MEGABYTE = 1 << 20

on_hdfs = pytest.mark.parametrize("store", ["hdfs"], indirect=True)
on_s3 = pytest.mark.parametrize("store", ["s3"], indirect=True)

STAGING_A_PART = r"^PUT \S*/new/part-m-00000"
# Halfway through publishing OTHER_ROWS.
HALFWAY = {
    ("hdfs", "--delete-target-dir"): r"^PUT \S*/new\?op=RENAME",
    ("hdfs", "--append"): r"^PUT \S*/new/part-m-00002\?op=RENAME",
    ("s3", "--delete-target-dir"): r"^PUT \S*/out/part-m-00001 ",
    ("s3", "--append"): r"^PUT \S*/out/part-m-00002 ",
}


@pytest.fixture(autouse=True)
def items(db):
    make_items(db, 100)


@pytest.fixture
def wide(db, ladle):
    """Makes a table of 40 MB, and returns its text."""
    make_table(db, "id INTEGER PRIMARY KEY, v TEXT", "g, hex(randomblob(10000))", 2000, "wide")
    ladle.run("import", *db.connect_args(), *WIDE, "--target-dir", f"file://{ladle.target.path}").succeeded()
    return ladle.target.bytes()


def start_held(store, db, fault, *args):
    running = store.start(db, *args)
    assert fault.struck.wait(PATIENCE_SECONDS), running.wait().stderr
    return running


def assert_all_struck(gateway):
    assert [fault.pattern for fault in gateway.faults if not fault.struck.is_set()] == []


@on_hdfs
def test_broken_upload_to_hdfs_goes_on_from_the_right_byte(store, gateway, db, wide):
    gateway.inject(r"op=CREATE.*chunked", "cut", 3 * MEGABYTE)
    gateway.inject(r"op=CREATE.*chunked", "cut", 20 * MEGABYTE)
    gateway.inject(r"op=APPEND.*chunked", "cut", 5 * MEGABYTE)
    gateway.inject(r"op=APPEND.*chunked", "lose")
    assert store.load(db, *WIDE).bytes() == wide
    assert_all_struck(gateway)


@on_s3
def test_broken_upload_to_s3_sends_the_part_again_and_copies_no_data(store, gateway, db, wide):
    for _ in range(3):
        gateway.inject(r"partNumber=2", "cut", MEGABYTE)
    gateway.inject(r"partNumber=3", "lose")
    gateway.inject(r"^POST \S*uploadId", "lose")
    assert store.load(db, *WIDE).bytes() == wide
    assert_all_struck(gateway)
    assert gateway.count(r"x-amz-copy-source: \S*part-m") == 0


@on_both
def test_broken_download_is_repeated_and_reading_takes_few_requests(store, gateway, db, wide):
    store.put("out/part-m-00000", wide)
    reading = r"op=OPEN.*namenoderpcaddress|range: bytes"
    for after in (100_000, 300_000, 200_000):
        gateway.inject(reading, "truncate", after)
    db.run("CREATE TABLE copy (id INTEGER PRIMARY KEY, v TEXT)")
    store.ladle.run("export", *db.connect_args(), "--table", "copy", "--export-dir", f"{store.uri}/out").succeeded()
    assert db.query("SELECT count(*) FROM copy JOIN wide USING (id, v)") == [(2000,)]
    assert_all_struck(gateway)
    assert gateway.count(reading) < 25


@on_both
def test_file_that_is_replaced_while_it_is_read_makes_the_export_start_over(store, gateway, db):
    db.run("CREATE TABLE numbers (n INTEGER)")
    store.put("out/part-0", b"1\n" * MEGABYTE)
    later_read = gateway.inject(r"op=OPEN&offset=[1-9]|range: bytes=[1-9]", "hold")
    running = store.ladle.start("export", *db.connect_args(), "--table", "numbers", "--export-dir", f"{store.uri}/out")
    assert later_read.struck.wait(PATIENCE_SECONDS)
    store.put("out/part-0", b"2\n" * MEGABYTE)
    later_read.release.set()
    assert "changed while it was being read" in running.wait().succeeded().stderr
    assert db.query("SELECT n, count(*) FROM numbers GROUP BY n") == [(2, MEGABYTE)]


@on_hdfs
@pytest.mark.parametrize(("mode", "kept"), [("--delete-target-dir", []), ("--append", [1, 2, 3])])
def test_lost_answers_from_hdfs_repeat_nothing(store, gateway, db, mode, kept):
    store.load(db, *FEW_ROWS)
    for pattern in (r"part-m-\d+\?op=CREATE.*namenoderpcaddress", "op=MKDIRS", "op=DELETE", "op=RENAME", "op=RENAME"):
        gateway.inject(pattern, "lose")
    written = store.load(db, *OTHER_ROWS, mode)
    written.assert_finished()
    assert written.ids() == kept + OTHER_IDS
    assert_all_struck(gateway)


@on_hdfs
@pytest.mark.parametrize("option", [b"renameoptions", b"xxxxxxxxxxxxx"], ids=["webhdfs", "as_httpfs_which_ignores_it"])
def test_files_never_move_into_a_directory_that_appears_at_the_target(store, gateway, db, option):
    gateway.edit = lambda data: data.replace(b"renameoptions", option)
    rename = gateway.inject("op=RENAME", "hold")
    running = start_held(store, db, rename, *FEW_ROWS)
    store.put("out/theirs", b"x")
    rename.release.set()
    running.wait().failed(f"{store.path}/out")
    assert store.dataset().surroundings() == {"out": False, "out/theirs": b"x"}
    assert store.load(db, *FEW_ROWS, "--delete-target-dir").ids() == [1, 2, 3]


@on_both
@pytest.mark.parametrize("mode", ["--delete-target-dir", "--append"])
def test_run_that_is_killed_halfway_through_publishing_is_settled_by_the_next(request, store, gateway, db, mode):
    kind = request.node.callspec.params["store"]
    store.load(db, *FEW_ROWS)
    start_held(store, db, gateway.inject(HALFWAY[kind, mode], "hold"), *OTHER_ROWS, mode).signal(signal.SIGKILL)
    finished = (kind, mode) == ("s3", "--delete-target-dir")
    if finished:
        assert "_SUCCESS" not in store.dataset().names
    store.attempt(db, *FEW_ROWS).failed("already exists")
    settled = store.dataset()
    settled.assert_finished()
    assert settled.ids() == (OTHER_IDS if finished else [1, 2, 3])


@on_s3
def test_upload_of_a_killed_run_is_never_seen_and_is_aborted_by_the_next(store, gateway, db, wide):
    earlier = store.server.open_uploads()
    start_held(store, db, gateway.inject("partNumber=3", "hold"), *WIDE).signal(signal.SIGKILL)
    assert (store.dataset().path.exists(), store.server.open_uploads()) == (False, earlier + 1)
    store.load(db, *FEW_ROWS).assert_finished()
    assert store.server.open_uploads() == earlier


@on_both
def test_living_run_keeps_its_lock_for_longer_than_a_lease(store, gateway, db):
    store.configure({"ladle.storage.lease-seconds": 3})
    staging = gateway.inject(STAGING_A_PART, "hold")
    running = start_held(store, db, staging, *FEW_ROWS)
    time.sleep(4.5)
    store.attempt(db, *OTHER_ROWS).failed("Another run")
    staging.release.set()
    running.wait().succeeded()
    assert store.dataset().ids() == [1, 2, 3]


@on_both
def test_run_that_lost_its_lease_publishes_nothing(store, gateway, db):
    store.configure({"ladle.storage.lease-seconds": 2})
    staging = gateway.inject(STAGING_A_PART, "hold")
    sleeper = start_held(store, db, staging, *FEW_ROWS, "--delete-target-dir")
    sleeper.process.send_signal(signal.SIGSTOP)
    store.load(db, *OTHER_ROWS, "--append")
    staging.release.set()
    assert sleeper.signal(signal.SIGCONT).status == 1
    assert store.dataset().ids() == OTHER_IDS
    assert list(store.dataset().path.parent.glob(".*")) == []


@on_hdfs
def test_import_outlasts_a_failover(store, gateway, db):
    rename = gateway.inject("op=RENAME", "hold")
    running = start_held(store, db, rename, *OTHER_ROWS)
    store.server.activate(1)
    try:
        rename.release.set()
        running.wait().succeeded()
        store.configure({"ladle.hdfs.url.lake": None})
        assert store.load(db, *FEW_ROWS, "--append").ids() == [1, 2, 3, *OTHER_IDS]
    finally:
        store.server.activate(0)
