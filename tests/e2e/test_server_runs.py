"""The server's queue and history, and what a stop, a crash or a kill leaves."""

import itertools
import json
import os
import signal
from pathlib import Path

import pytest
import requests

from rig.server import PASSWORD
from tests.e2e.support.dialects import make_items, on, stuck_sessions
from tests.e2e.support.increments import event_ids, make_events, new_event
from tests.e2e.support.program import BIN, wait_until
from tests.e2e.support.server import (
    COUNTERS,
    HDFS,
    JDBC,
    form,
    login_of,
    rows_of,
    stuck_job,
    values_of,
)

ROWS = 20_000
EVENTS = {"tableName": "events", "checkColumn": "id", "lastValue": 0}


@pytest.fixture
def busy(idle, db):
    """A server with one place, which `stuck` has, while `next` waits."""
    make_items(db, ROWS)
    server = idle.start({"ladle.server.concurrency": 1})
    server.job(
        "next", server.database_link(db), server.files_link(), {"tableName": "items"}, {"outputDirectory": "out"}
    )
    assert server.act(stuck_job(server, db, "stuck", ROWS), "start")["status"] == "BOOTING"
    server.act("next", "start")
    wait_until(
        lambda: server.act("stuck", "status").get("counters", {}).get(COUNTERS, {}).get("ROWS_READ"), "rows move"
    )
    return server


def states(server, query=""):
    return [(run["job-name"], run["state"]) for run in server.call("GET", f"runs{query}")["runs"]]


def leftovers(server):
    return list(server.ladle.target.path.parent.iterdir())


@on("postgres")
def test_action_that_names_its_run_can_be_repeated(busy):
    assert [busy.act("next", "stop?run=2")["id"] for _ in range(2)] == [2, 2]
    assert [busy.act("next", "start?after=2")["id"] for _ in range(2)] == [3, 3]
    assert busy.act("next", "stop?run=2")["status"] == "FAILED"
    assert busy.refusal("PUT", "job/next/stop?run=1") == ("SERVER_0006", "Job 'next' has no run 1.")
    assert busy.refusal("PUT", "job/next/stop?run=last")[0] == "SERVER_0004"
    assert states(busy) == [("next", "queued"), ("next", "stopped"), ("stuck", "running")]


def test_start_says_where_the_page_and_the_token_are(ladle, idle):
    try:
        said = ladle.run("server", "start").succeeded().stderr
    finally:
        ladle.run("server", "stop").succeeded()
    assert (f"{idle.url}/" in said, str(idle.folder / "server.token") in said) == (True, True)


@on("postgres")
def test_runs_wait_their_turn_show_their_progress_and_can_be_stopped(busy, db):
    live = busy.act("stuck", "status")
    assert (live["status"], 0 < live["progress"] < 1) == ("RUNNING", True)
    assert states(busy) == [("next", "queued"), ("stuck", "running")]
    assert {"ladle_runs_queued 1", "ladle_runs_running 1"} <= set(busy.request("GET", "/metrics").text.splitlines())
    for method, path in (("PUT", "job/stuck/start"), ("PUT", "job/next/start"), ("DELETE", "job/stuck")):
        assert busy.refusal(method, path)[0] == "DRIVER_0002"
    (task,) = busy.task_ids()
    assert Path(f"/proc/{task}/cmdline").read_bytes() == b"ladle\0server\0task\0"
    assert PASSWORD.encode() not in Path(f"/proc/{task}/environ").read_bytes()

    assert busy.act("next", "stop")["status"] == "FAILED"
    busy.act("next", "start")
    stopped = busy.act("stuck", "stop?user.name=ann")
    assert (stopped["status"], stopped["error-summary"]) == ("FAILED", "Stopped by ann.")
    assert leftovers(busy) == []
    wait_until(lambda: not stuck_sessions(db), "the query is cancelled")
    assert rows_of(busy.wait("next")) == ROWS
    page = busy.call("GET", "runs?limit=1")
    assert (page["runs"][0]["rows"], page["runs"][0]["rows-per-second"] > 0) == (ROWS, True)
    assert states(busy, f"?before={page['next']}") == [("next", "stopped"), ("stuck", "stopped")]
    assert states(busy, "?job=stuck") == [("stuck", "stopped")]


@on("postgres")
def test_crash_of_a_run_fails_only_that_run(busy):
    os.kill(busy.task_ids()[0], signal.SIGKILL)
    assert busy.wait("stuck")["error-summary"] == "The run's process was ended by signal 9."
    assert not busy.ladle.target.path.exists()
    assert rows_of(busy.wait("next")) == ROWS


@on("postgres")
@pytest.mark.parametrize("how", ["stopped", "killed", "killed with its runs"])
def test_runs_of_a_server_that_ended_have_failed_and_left_no_target(busy, how):
    (task,) = busy.task_ids()
    if how == "killed with its runs":
        os.kill(task, signal.SIGSTOP)
    busy.running.process.send_signal(signal.SIGTERM if how == "stopped" else signal.SIGKILL)
    if how == "killed with its runs":
        os.kill(task, signal.SIGKILL)
    busy.running.process.wait()
    busy.start()
    for job in ("stuck", "next"):
        submission = busy.act(job, "status")
        assert (submission["status"], submission["error-summary"]) == ("FAILED", "The server ended before the run did.")
    assert not busy.ladle.target.path.exists()
    assert leftovers(busy) == [] or how == "killed with its runs"
    busy.job("again", "db", "files", {"tableName": "items"}, {"outputDirectory": busy.ladle.target.path})
    assert rows_of(busy.run("again")) == ROWS
    assert leftovers(busy) == [busy.ladle.target.path]


def ids_in(folder):
    return sorted(int(line.split(",")[0]) for file in folder.iterdir() for line in file.read_text().splitlines())


def runs_killed_at_each_step(server, db, job):
    """Adds a row and runs the job, until a run outlives the kill. Yields each time with a sound server running."""
    for step in itertools.count(1):
        db.run(new_event(db))
        server.running.signal(signal.SIGTERM)
        server.start(wrapper=["env", f"LD_PRELOAD={BIN / 'kill_switch.so'}", f"KILL_AT_STEP={step}"])
        try:
            status = server.run(job)["status"]
        except requests.ConnectionError:
            status = None
        server.running.signal(signal.SIGKILL)
        server.start()
        yield
        if status == "SUCCEEDED":
            assert step > 5
            return


@on("sqlite")
@pytest.mark.exhaustive
def test_incremental_job_to_files_delivers_each_row_once_wherever_it_is_killed(ladle, server, db):
    make_events(db, 1)
    writes = {"outputDirectory": ladle.target.path, "appendMode": True}
    rows_of(server.run(server.job("j", server.database_link(db), server.files_link(), EVENTS, writes)))
    for _ in runs_killed_at_each_step(server, db, "j"):
        rows_of(server.run("j"))
        assert ids_in(ladle.target.path) == event_ids(db)


@on("sqlite")
@pytest.mark.exhaustive
@pytest.mark.parametrize("keeps_tokens", [True, False])
def test_incremental_job_to_a_table_asks_only_if_it_could_repeat_a_row(server, db, keeps_tokens):
    make_events(db)
    if not keeps_tokens:
        db.run("CREATE VIEW ladle_commits AS SELECT 1 AS token")
    db.run("CREATE TABLE twin (id INTEGER, label TEXT, changed TEXT)")
    server.job("j", server.database_link(db), "db", EVENTS, {"tableName": "twin"})
    doubts = set()
    for _ in runs_killed_at_each_step(server, db, "j"):
        if "may or may not be in the table" in server.run("j").get("error-summary", ""):
            arrived = len(db.query("SELECT id FROM twin")) == len(event_ids(db))
            doubts.add(arrived)
            job = server.call("GET", "job/j")
            if arrived:
                job["jobs"][0]["from-config-values"] = form("fromJobConfig", EVENTS | {"lastValue": event_ids(db)[-1]})
            server.call("PUT", "job/j", job)
            rows_of(server.run("j"))
        assert sorted(int(row[0]) for row in db.query("SELECT id FROM twin")) == event_ids(db)
    assert doubts == (set() if keeps_tokens else {False, True})


def tool(ladle, *args):
    return ladle.run(*args, name="sqoop2-tool")


@on("postgres")
def test_dump_loads_elsewhere_with_its_ids_positions_and_history(ladle, server, db):
    make_events(db, 2)
    writes = {"outputDirectory": ladle.target.path, "appendMode": True}
    server.call("DELETE", f"link/{server.files_link()}")
    server.run(server.job("j", server.database_link(db), server.files_link(), EVENTS, writes))
    before = [server.call("GET", path) for path in ("link/all", "job/all", "submissions")]
    tool(ladle, "repositorydump", "-o", "plain.json").succeeded()
    assert PASSWORD not in (ladle.home / "plain.json").read_text()
    assert (
        tool(ladle, "repositorydump", "--output", "all.json", "--include-sensitive").succeeded().stdout.splitlines()[-1]
        == "Tool class org.apache.sqoop.tools.tool.RepositoryDumpTool has finished correctly."
    )
    assert (ladle.home / "all.json").stat().st_mode & 0o777 == 0o600
    ladle.run("repository", "repositoryload", "-i", "all.json").failed("Another server")

    server.running.signal(signal.SIGTERM)
    server.folder.rename(ladle.home / "old")
    assert tool(ladle, "repositoryload", "-i", "all.json").succeeded().stdout.count("loaded with id") == 3
    assert tool(ladle, "repositoryload", "-i", "all.json").succeeded().stdout.count("left as it is") == 3
    tool(ladle, "upgrade").succeeded()
    assert "Verification was successful.\n" in tool(ladle, "verify").succeeded().stdout
    server.start()
    assert [server.call("GET", path) for path in ("link/all", "job/all", "submissions")] == before
    db.run(new_event(db))
    assert rows_of(server.run("j")) == 1


@on("sqlite")
def test_dump_of_1_99_6_loads_all_that_can_run_here(ladle, idle, db):
    make_items(db, 3)

    def link(number, connector, **values):
        configs = form("linkConfig", values)["configs"]
        return {"id": number, "connector-id": 2, "connector-name": connector, "link-config-values": configs}

    def job(number, target, **writes):
        reads = form("fromJobConfig", {"tableName": "items", "columns": "label, id"})["configs"]
        ends = {"from-link-id": 6, "to-link-id": target, "from-config-values": reads}
        return {"id": number, "to-config-values": form("toJobConfig", writes)["configs"], **ends}

    jobs = [
        job(1, 7, outputDirectory="out"),
        job(2, 8),
        job(3, 7, outputDirectory="o", compression="CUSTOM", customCompression="Brotli"),
    ]
    dump = {
        "links": [link(6, JDBC, **login_of(db)), link(7, HDFS, uri="file:///"), link(8, "other-connector")],
        "jobs": {"jobs": jobs},
        "submissions": {"submissions": [{"job": 1, "status": "RUNNING", "creation-date": 5, "external-id": "job_1_1"}]},
    }
    (ladle.home / "cut.json").write_text(json.dumps(dump)[:-9])
    ladle.run("repository", "repositoryload", "-i", "cut.json").failed("malformed at byte")
    (ladle.home / "dump.json").write_text(json.dumps(dump))
    loaded = ladle.run("repository", "repositoryload", "-i", "dump.json")
    loaded.failed("2 of 6")
    assert loaded.stdout.splitlines()[2:] == [
        "link \"8\": NOT loaded. There is no connector 'other-connector'.",
        'job "1": loaded with id 1',
        "job \"2\": NOT loaded. Its 'to' link was not loaded.",
        'job "3": loaded with id 3, but it cannot run as it is. Ladle has no codec Brotli. '
        "It has gzip, deflate, bzip2, snappy, lz4, zstd and LZO.",
    ]
    server = idle.start()
    assert values_of(server.call("GET", "link/7")["links"][0]["link-config-values"]) == {"uri": "file:///"}
    earlier = server.act(1, "status")
    assert (earlier["status"], earlier["external-id"]) == ("FAILED", "job_1_1")
    assert rows_of(server.run(1)) == 3
    assert all(file.read_text().startswith("'filler") for file in (ladle.home / "out").iterdir())
    assert "Brotli" in server.failure(3)


def test_history_keeps_the_latest_ten_thousand_runs_of_a_job_or_those_of_an_age(ladle, idle):
    ends = {"from-link-name": "files", "to-link-name": "files"}
    ends["from-config-values"] = form("fromJobConfig", {"inputDirectory": "none"})
    ends["to-config-values"] = form("toJobConfig", {"outputDirectory": "out"})
    dump = {
        "links": [{"name": "files", "connector-name": HDFS, "link-config-values": []}],
        "jobs": [{"name": "j", **ends}],
        "submissions": [{"job-name": "j", "status": "SUCCEEDED", "creation-date": n} for n in range(1, 10_001)],
    }
    (ladle.home / "dump.json").write_text(json.dumps(dump))
    tool(ladle, "repositoryload", "-i", "dump.json").succeeded()
    server = idle.start()
    assert "none" in server.failure("j")
    assert [run["id"] for run in server.call("GET", "runs?before=4")["runs"]] == [3, 2]
    server.running.signal(signal.SIGTERM)
    server.start({"org.apache.sqoop.submission.purge.threshold": 86_400_000}).failure("j")
    assert states(server) == [("j", "failed")] * 2
