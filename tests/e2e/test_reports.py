"""--report and --log-format json tell a program what the log tells a person."""

import json
import signal
from datetime import UTC, datetime

import pytest

from tests.e2e.support.dialects import make_items, on, start_stuck_import
from tests.e2e.support.increments import BY_ID, AsJob
from tests.e2e.support.loading import export

pytestmark = on("sqlite")

REPORT = ["--report", "report.json"]
ITEMS = ["--table", "items", *REPORT]


@pytest.fixture(autouse=True)
def items(db):
    make_items(db, 100)


def report(ladle, **expected):
    fields = json.loads((ladle.home / "report.json").read_text())
    assert {name: fields[name] for name in expected} == expected
    return fields


def test_import_reports_its_counts_timings_files_and_losses(ladle, db):
    db.run("UPDATE items SET label = 'two' || char(10) || 'lines' WHERE id < 4")
    output = ladle.load(db, *ITEMS, "-m", 2, "--hive-drop-import-delims")
    fields = report(ladle, tool="import", status="succeeded", exit_status=0, error=None, retries=[], rows=100)
    assert (fields["source"], fields["target"]) == ("items", str(output.path))
    assert (fields["files"], fields["bytes"]) == ([str(part) for part in output.parts], len(output.bytes()))
    assert fields["losses"] == [{"column": "label", "kind": "delimiters", "values": 3}]
    assert 0 < fields["transfer_seconds"] + fields["commit_seconds"] <= fields["seconds"] + 0.002
    assert abs((datetime.now(UTC) - datetime.fromisoformat(fields["started"])).total_seconds()) < 600
    ladle.load(db, *ITEMS, "-m", 1, "--append")
    report(ladle, files=[str(output.path / "part-m-00002")])
    assert [entry.name for entry in ladle.home.iterdir()] == ["report.json"]


@pytest.mark.parametrize(
    ("args", "kind"),
    [
        (["--map-column-java", "label=Integer"], "data"),
        (["--columns", "lable"], "usage"),
        (["--no-such-option"], "usage"),
        (["--append", "--delete-target-dir"], "usage"),
    ],
)
def test_failed_run_replaces_the_report_of_the_last(ladle, db, args, kind):
    (ladle.home / "report.json").write_text('{"status": "succeeded"}')
    line = ladle.attempt(db, *ITEMS, *args).failed()
    fields = report(ladle, status="failed", exit_status=1)
    assert fields["error"]["kind"] == kind
    assert line.removeprefix("ladle: error: ") in fields["error"]["message"]


def test_interrupted_run_says_so_and_a_killed_one_is_still_running(ladle, db):
    start_stuck_import(ladle, db, 100, *REPORT).signal(signal.SIGTERM)
    report(ladle, status="failed", error={"kind": "cancelled", "message": "Cancelled."})
    start_stuck_import(ladle, db, 100, *REPORT).signal(signal.SIGKILL)
    report(ladle, status="running", exit_status=None)


def test_report_that_cannot_be_written_stops_the_run_before_it_starts(ladle, db):
    for path in ("missing/report.json", "."):
        ladle.attempt(db, "--table", "items", "--report", path).failed("--report")
    assert ladle.target.surroundings() == {}


def test_report_that_is_lost_after_the_commit_leaves_the_status_alone(ladle, db):
    result = ladle.attempt(db, "--table", "items", "--report", "/dev/full").succeeded()
    assert "The report was not written" in result.stderr


def test_report_can_go_to_standard_output(ladle, db):
    assert json.loads(ladle.attempt(db, "--table", "items", "--report", "-").succeeded().stdout)["rows"] == 100


def test_saved_job_reports_its_position(ladle, db):
    runs = AsJob(ladle, db, *ITEMS, *BY_ID, last_value=90)
    assert not (ladle.home / "report.json").exists()
    runs.run()
    report(
        ladle, tool="import", job="nightly", rows=10, position={"check_column": "id", "from": "90", "last_value": "100"}
    )
    runs.run()
    report(ladle, rows=0, files=[], position={"check_column": "id", "from": "100", "last_value": "100"})
    db.run("DROP TABLE items")
    assert runs.start().wait().status == 1
    assert "items" in report(ladle, status="failed")["error"]["message"]
    assert runs.job("--exec", "weekly", *REPORT).status == 1
    report(ladle, job="weekly", status="failed")


def test_every_table_has_its_entry(ladle, db):
    db.run("CREATE TABLE taken (n INTEGER)")
    (ladle.home / "taken").mkdir()
    assert ladle.run("import-all-tables", *db.connect_args(), *REPORT).status == 1
    tables = {table["source"]: table for table in report(ladle, status="failed", rows=100)["tables"]}
    assert (tables["items"]["status"], tables["items"]["target"]) == ("succeeded", str(ladle.home / "items"))
    assert "already exists" in tables["taken"]["error"]


def test_export_and_copy_report_what_the_table_took(ladle, db):
    upsert = ["--update-key", "id", "--update-mode", "allowinsert", "--rejects", "bad"]
    export(ladle, db, "1,a\n101,b\n102,c\nx,d\n", *upsert, *REPORT).succeeded()
    report(ladle, tool="export", target="items", rows=3, inserted=2, updated=1, rejected=1)
    ladle.run("copy", *db.connect_args(), *ITEMS, "--to-connect", "sqlite:other.db", "--create-table").succeeded()
    report(ladle, tool="copy", rows=102, inserted=102)


def test_merge_and_verify_report_too(ladle, db):
    ladle.load(db, "--table", "items", "--as-parquetfile")
    db.run("UPDATE items SET label = 'new' WHERE id = 7")
    assert ladle.run("verify", *ladle.import_args(db, *ITEMS)[1:]).status == 1
    fields = report(ladle, status="succeeded", exit_status=1, equal=False, source_rows=100, columns=["label"])
    assert [example["key"] for example in fields["examples"]] == ["id=7"]
    ladle.run("import", *db.connect_args(), "--table", "items", "--where", "id = 7", "--as-parquetfile").succeeded()
    sides = ["--new-data", "items", "--onto", ladle.target.path, "--target-dir", "merged", "--merge-key", "id"]
    ladle.run("merge", *sides, *REPORT).succeeded()
    report(ladle, rows=1, replaced=1, files=sorted(map(str, (ladle.home / "merged").glob("part-*"))))


@pytest.mark.parametrize("name", ["ladle", "sqoop"])
def test_each_line_of_a_json_log_is_an_object(ladle, db, name):
    def log(*args, generic=()):
        command = ladle.import_args(db, *args)
        lines = [
            json.loads(line) for line in ladle.run(command[0], *generic, *command[1:], name=name).stderr.splitlines()
        ]
        assert all(list(line) == ["time", "level", "logger", "message"] for line in lines)
        assert all(datetime.fromisoformat(line["time"]).tzinfo == UTC for line in lines)
        return [(line["level"], line["message"]) for line in lines]

    lines = log("--table", "items", "--log-format", "json", "--verbose", "-m", 0)
    assert {level for level, _ in lines} == {"debug", "info", "warning"}
    assert (("info", "Retrieved 100 records.") in lines) == (name == "sqoop")
    level, message = log("--table", 'a"\n\udcff', generic=["-Dladle.log-format=json"])[-1]
    assert (level, 'a"\n\ufffd' in message) == ("error", True)
    assert log("--log-format=json", "--no-such-option")[-1][0] == "error"
