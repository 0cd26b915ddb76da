"""Jobs on a real YARN cluster. Each takes some ten seconds, so each test checks all that its job can show."""

import os
import re
import signal
from pathlib import Path

from rig.server import PASSWORD
from rig.yarn import STAGING
from tests.e2e.support.dialects import make_items, on
from tests.e2e.support.increments import BY_ID, EVENTS, RECORD_PASSWORD, event_ids, make_events, new_event
from tests.e2e.support.output import PARQUET, assert_same_rows
from tests.e2e.test_snapshots import ACCOUNTS, assert_balanced, open_accounts, repeatedly, transfer
from tests.yarn.clusters import RUNS, application_of

SLOWLY = ["--max-rows-per-second", 5000]


def files_with_password(folder):
    """Logs, launch scripts and localised files, but for the copies of the program."""
    files = (Path(parent, name) for parent, _, names in os.walk(folder) if ".tar" not in parent for name in names)
    return [path for path in files if path.is_file() and holds_password(path)]


def holds_password(path):
    try:
        return PASSWORD.encode() in path.read_bytes()
    except FileNotFoundError:  # YARN is clearing up.
        return False


@on("mysql")
def test_walkthrough_10_is_a_map_only_job_with_a_task_for_each_mapper(cluster, db):
    open_accounts(db)
    generic = ["-D", "mapred.job.queue.name=nightly", "-Dmapreduce.job.tags=finance", f"-Dmy.copy={PASSWORD}"]
    source = [*db.connect_args(), "--table", "items", "-m", 2, "--mapreduce-job-name", "accounts"]
    with repeatedly(db, transfer):
        result = cluster.ladle.run("import", *generic, *source, "--target-dir", f"{cluster.path}/out", name="sqoop")
    output = cluster.dataset()
    assert f"Retrieved {ACCOUNTS} records." in result.succeeded().stderr
    assert sorted(path.name for path in output.path.iterdir()) == ["_SUCCESS", "part-m-00000", "part-m-00001"]
    assert_balanced(output)

    application = application_of(result.stderr)
    assert re.search(rf"The url to track the job: http://\S+/{application}/", result.stderr)
    assert f"Job {application.replace('application', 'job')} completed successfully" in result.stderr
    report = cluster.summary(application)
    assert (report["name"], report["user"], report["applicationTags"]) == ("accounts", "etl", "finance")
    assert (report["queue"], report["finalStatus"]) == ("root.nightly", "SUCCEEDED")
    job = cluster.event(application, "JOB_INITED")
    assert (job["totalMaps"], job["totalReduces"]) == (2, 0)
    counters = cluster.counters(application)
    assert [counters[name] for name in ("Rows", "MAP_INPUT_RECORDS", "MAP_OUTPUT_RECORDS")] == [ACCOUNTS] * 3
    assert counters["Bytes"] == sum(part.stat().st_size for part in output.parts)

    configuration = cluster.history(application, "_conf.xml")
    assert "nightly" in configuration
    assert PASSWORD not in configuration
    history = cluster.server.folder / application
    cluster.server.dfs("-get", STAGING, history)
    assert list(history.rglob("*.jhist"))
    assert list(cluster.nodes.rglob("stderr"))
    assert files_with_password(history) + files_with_password(cluster.nodes) == []


@on("postgres")
def test_an_import_survives_a_killed_task_and_keeps_its_snapshot_and_password(cluster, db):
    make_items(db, 20_000)
    expected = db.query("SELECT * FROM items")
    running = cluster.start(db, "--table", "items", "-m", 2, PARQUET, *SLOWLY)
    cluster.await_rows(running, 2)
    for task in cluster.tasks():
        assert b"mapreduce_task_attempt_id" in (task / "environ").read_bytes()
        assert not any(map(holds_password, (task / "environ", task / "cmdline")))
    db.run("UPDATE items SET label = 'later'")
    cluster.kill_a_task()
    (setup,) = [name for name in cluster.run_files() if name.endswith("/setup")]
    assert PASSWORD in cluster.server.dfs("-cat", setup)
    assert cluster.server.dfs("-stat", "%a %u", setup, f"{RUNS}/*").split() == ["600", "etl", "700", "etl"]

    result = running.wait().succeeded()
    assert re.search(r"YARN has started task \d again", result.stderr)
    assert_same_rows(cluster.dataset().rows(), expected)
    assert [path.name for path in cluster.dataset().path.parent.iterdir()] == ["out"]
    assert cluster.counters(application_of(result.stderr))["Rows"] == len(expected)
    assert files_with_password(cluster.nodes) == []


@on("mysql")
def test_an_export_survives_a_killed_task_and_shows_nothing_before_its_end(cluster, db):
    rows = cluster.put_items(2, 10_000)
    db.run("CREATE TABLE copies (id INTEGER, label VARCHAR(40))")
    running = cluster.ladle.start(*cluster.export_args(db, *SLOWLY))
    cluster.await_rows(running, 2)
    cluster.kill_a_task()
    assert len(db.query("SHOW TABLES LIKE 'ladle_staging%'")) == 1
    assert db.query("SELECT * FROM copies") == []

    assert "20,000 inserted" in running.wait().succeeded().stderr
    assert_same_rows(db.query("SELECT * FROM copies"), rows)
    assert db.query("SHOW TABLES") == [("copies",)]


@on("postgres")
def test_a_saved_job_goes_on_where_a_local_run_ended_and_back(cluster, db):
    make_events(db, 3)
    command = ["import", *db.connect_args(), *EVENTS, *BY_ID, "--target-dir", f"{cluster.uri}/out"]
    cluster.ladle.run("job", RECORD_PASSWORD, "--create", "nightly", "--", *command).succeeded()
    for runner in ("local", "yarn", "local"):
        db.run(new_event(db))
        result = cluster.ladle.run("job", "--exec", "nightly", "--", "--runner", runner).succeeded()
        assert ("Running on YARN" in result.stderr) == (runner == "yarn")
        assert sorted(int(row[0]) for row in cluster.dataset().rows()) == event_ids(db)
    assert "YARN" not in cluster.ladle.run("job", "--exec", "nightly").succeeded().stderr, "there are no new rows"


@on("postgres")
def test_the_bar_follows_the_tasks_and_ctrl_c_kills_the_application(cluster, db):
    make_items(db, 20_000)
    source = [*db.connect_args(), "--table", "items", "-m", 1, "--max-rows-per-second", 200]
    terminal = cluster.ladle.start_on_terminal("import", *source, "--target-dir", f"{cluster.uri}/out")
    terminal.wait_for(r"\d+% [\d,]+ rows")
    terminal.process.send_signal(signal.SIGINT)
    assert terminal.wait() == 1
    assert "Cancelled." in terminal.screen
    assert cluster.summary(application_of(terminal.screen))["finalStatus"] == "KILLED"
    assert list(cluster.dataset().path.parent.iterdir()) == []


@on("postgres")
def test_a_refusal_by_yarn_is_passed_on(cluster, db):
    make_items(db, 10)
    source = [*db.connect_args(), "--table", "items", "--target-dir", f"{cluster.uri}/out"]
    result = cluster.ladle.run("import", "-Dmapreduce.job.queuename=absent", *source)
    assert result.status == 1
    assert re.search("error: The job could not be submitted to YARN: .*unknown queue: absent", result.stderr)
