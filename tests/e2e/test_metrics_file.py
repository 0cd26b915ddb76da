"""--metrics-file tells Prometheus's textfile collector how a run is going, and how the last one ended."""

import re
import signal
import time

import pytest

from tests.e2e.support.dialects import make_items, on, start_stuck_import
from tests.e2e.support.increments import AsJob
from tests.e2e.support.program import wait_until
from tests.e2e.support.syncs import Sync

METRICS = ["--metrics-file", "nightly.prom"]
ITEMS = ["--table", "items", "--delete-target-dir"]
SAMPLE = re.compile(r'ladle_(\w+)\{((?:\w+="(?:[^"\\\n]|\\[\\"n])*",?)+)\} ([\d.]+)')


def samples(ladle):
    """By the name without its prefix, and with any labels but the run's own."""
    text = (ladle.home / "nightly.prom").read_text()
    found = [SAMPLE.fullmatch(line).groups() for line in text.splitlines() if not line.startswith("# ")]
    assert all(text.count(f"# TYPE ladle_{name} ") == 1 for name, _, _ in found)
    return {name if labels == 'name="nightly"' else (name, labels): float(value) for name, labels, value in found}


def has(ladle, **expected):
    found = samples(ladle)
    assert {name: found.get(name) for name in expected} == expected
    return found


@on("postgres")
def test_file_follows_the_run_and_keeps_the_last_outcome_until_there_is_another(ladle, db):
    make_items(db, 20_000)
    ladle.load(db, *ITEMS, *METRICS)
    first = has(ladle, run_running=0, run_committed_rows=20_000, last_run_succeeded=1)
    success = first["last_success_timestamp_seconds"]
    assert abs(success - time.time()) < 600

    running = start_stuck_import(ladle, db, 19_999, "--delete-target-dir", "-m", 1, *METRICS)
    wait_until(lambda: samples(ladle)["run_rows"] > 1000, "the file has the rows so far")
    has(ladle, run_running=1, run_committed_rows=0, last_run_succeeded=1)
    assert running.signal(signal.SIGTERM).status == 1
    has(ladle, run_running=0, run_committed_rows=0, last_run_succeeded=0, last_success_timestamp_seconds=success)
    assert [file.name for file in ladle.home.iterdir()] == ["nightly.prom"]
    assert (ladle.home / "nightly.prom").stat().st_mode & 0o004


@on("sqlite")
@pytest.mark.parametrize("is_saved", [False, True])
def test_wrong_option_is_a_failed_run(ladle, db, is_saved):
    make_items(db, 3)
    db.run("UPDATE items SET label = 'two' || char(10) || 'lines'")
    args = [*ITEMS, "--hive-drop-import-delims", *METRICS]
    start = (
        AsJob(ladle, db, *args).start if is_saved else lambda *more: ladle.start(*ladle.import_args(db, *args, *more))
    )
    start().wait().succeeded()
    has(ladle, last_run_succeeded=1, run_changed_values=3)
    assert start("--no-such-option").wait().status == 1
    has(ladle, last_run_succeeded=0, run_changed_values=0)


@on("sqlite")
def test_sync_adds_its_tables_and_a_look_at_it_is_no_run(ladle, db):
    db.run('CREATE TABLE "a""b" AS SELECT 1 AS id; CREATE TABLE strict AS SELECT 1 AS id')
    sync = Sync(ladle, db, metrics_file="nightly.prom", on_schema_change="stop")
    sync.run()
    first = has(ladle, last_run_succeeded=1, run_committed_rows=2, run_failed_tables=0)
    assert first["sync_copied_rows_total", r'sync="shop",table="a\"b"'] == 1
    db.run("ALTER TABLE strict ADD note TEXT")
    sync.refused("strict")
    for look in (["--runs"], ["--runs", *METRICS], ["--drop", *METRICS]):
        sync.attempt(*look).succeeded()
    second = has(ladle, last_run_succeeded=0, run_failed_tables=1)
    freshness = ("sync_source_timestamp_seconds", 'sync="shop",table="strict"')
    assert second[freshness] == first[freshness]


@on("sqlite")
@pytest.mark.parametrize(
    ("path", "cause"), [("none/x.prom", "does not exist"), (".", "directory"), ("hdfs:///x.prom", "local file")]
)
def test_file_that_cannot_be_written_stops_the_run_before_it_begins(ladle, db, path, cause):
    make_items(db, 3)
    ladle.attempt(db, *ITEMS, "--metrics-file", path).failed("--metrics-file", cause)
    assert not ladle.target.path.exists()
