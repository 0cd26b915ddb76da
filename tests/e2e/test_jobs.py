"""Saved jobs: the tool, its stores, passwords, and that data and position commit together."""

import itertools
import shutil
import signal
import sqlite3
import stat
from contextlib import closing

import pytest

from tests.e2e.support import CASES
from tests.e2e.support.dialects import at_row, on, on_servers, stuck_sessions
from tests.e2e.support.increments import (
    BY_ID,
    BY_TIME,
    EVENTS,
    NOW,
    RECORD_PASSWORD,
    AsJob,
    event_ids,
    make_events,
    new_event,
    store_args,
)
from tests.e2e.support.output import Dataset
from tests.e2e.support.program import faulty_disk, wait_until

on_sqlite = on("sqlite")


@pytest.fixture(autouse=True)
def events(db):
    make_events(db, 3)


def store_file(ladle):
    return ladle.home / ".ladle" / "store.db"


def history(result):
    """The outcome, rows and last value of each run."""
    return [tuple(line.split()[4:7]) for line in result.succeeded().stdout.splitlines()[1:]]


def test_job_is_created_listed_run_shown_and_deleted_in_any_store(ladle, db):
    def job(*args):
        return ladle.run("job", RECORD_PASSWORD, *store_args(db), *args)

    assert job("--list").succeeded().stdout == "Available jobs:\n"
    command = ladle.import_args(db, *EVENTS, *BY_ID, "--last-value", 1, "--where", "label <> 'Zoë''s \\\\ 市'")
    for name in ("it's", "IT'S"):
        job("--create", name, "--", *command).succeeded()
    job("--create", "it's", "--", *command).failed("Job it's already exists")
    assert job("--list").stdout == "Available jobs:\n  IT'S\n  it's\n"

    job("--exec", "it's", "--", "--table", "absent").failed("absent")
    job("--exec", "it's").succeeded()
    assert ladle.target.ids() == [2, 3]
    assert history(job("--history", "it's")) == [("failed", "-", "-"), ("succeeded", "2", "3")]
    shown = job("--show", "it's").succeeded().stdout.splitlines()
    assert shown[:4] == ["Job: it's", "Tool: import", "Options:", "-" * 28]
    assert {
        "incremental.last.value = 3",
        "incremental.mode = AppendRows",
        "db.table = events",
        "db.where.clause = label <> 'Zoë''s \\\\ 市'",
        "codegen.output.delimiters.field = 44",
    } <= set(shown)
    assert "incremental.last.value = 1\n" in job("--show", "IT'S").stdout

    for _ in range(2):
        job("--delete", "it's").succeeded()
    job("--exec", "it's").failed("Cannot restore missing job it's")
    assert not store_file(ladle).exists()


@on_sqlite
def test_default_store_is_private_and_made_only_when_needed(ladle, db):
    ladle.run("job", "--list").succeeded()
    ladle.run("job", "--show", "j").failed("missing job j")
    ladle.run("job", "--create", "j", "--", "import", *db.connect_args()).failed("--table or --query")
    ladle.run("job", "--create", "j", "--", "job", "--list").failed("cannot run the job tool")
    assert not store_file(ladle).parent.exists()
    ladle.environment["LADLE_HOME"] = str(ladle.home / "state")
    ladle.run("job", "--create", "j", "--", "list-tables", *db.connect_args()).succeeded()
    assert stat.S_IMODE((ladle.home / "state" / "store.db").stat().st_mode) == 0o600
    ladle.run("job", "--create", "a\nb", "--", "list-tables", *db.connect_args()).failed("one line")


@on_sqlite
def test_any_tool_can_be_saved(ladle, db):
    db.run("CREATE TABLE copied (id INT, label TEXT, changed DATETIME)")
    for tool, *args in [
        ["import-all-tables", "--warehouse-dir", "house"],
        ["export", "--table", "copied", "--export-dir", "house/events"],
        ["eval", "-e", "SELECT 100 + COUNT(*) FROM copied"],
    ]:
        ladle.run("job", "--create", tool, "--", tool, *db.connect_args(), *args).succeeded()
        result = ladle.run("job", "--exec", tool).succeeded()
    assert "103" in result.stdout
    assert history(ladle.run("job", "--history", "export")) == [("succeeded", "3", "-")]


@on_sqlite
def test_overrides_last_for_one_run_but_the_position_stays(ladle, db):
    runs = AsJob(ladle, db, *EVENTS, "--columns", "id", *BY_ID, "--as-parquetfile")
    runs.run("--target-dir", "other", "--as-textfile", "--last-value", 2)
    assert Dataset(ladle.home / "other").bytes() == b"3\n"
    db.run(new_event(db))
    runs.run()
    assert (ladle.target.names, ladle.target.ids()) == (["part-m-00000.parquet"], [4])


@on("postgres")
@pytest.mark.parametrize("dashes", [["--"], ["--", "--"]])
def test_properties_and_extra_arguments_are_saved(ladle, db, dashes):
    db.run("CREATE SCHEMA sales; ALTER TABLE events SET SCHEMA sales")
    command = ladle.import_args(db, *EVENTS, "-m", 1, *dashes, "--schema", "sales")
    ladle.run("job", RECORD_PASSWORD, "-Dmapreduce.output.basename=day", "--create", "j", "--", *command).succeeded()
    ladle.run("job", "--exec", "j").succeeded()
    assert ladle.target.names == ["_SUCCESS", "day-m-00000"]


@on("postgres")
@pytest.mark.parametrize("recorded", [False, True])
@pytest.mark.parametrize(
    "login",
    [
        "{url} --username {user} --password {password}",
        "{url}?password={password}&user={user}",
        "postgresql://{user}:{password}@{address}",
    ],
)
def test_password_is_saved_only_when_asked_and_never_shown(ladle, db, login, recorded):
    words = login.format(url=db.url, user=db.user, password=db.password, address=db.url.partition("//")[2]).split()
    properties = [f"-Dfs.s3a.secret.key={db.password}", *[RECORD_PASSWORD] * recorded]
    ladle.run("job", *properties, "--verbose", "--create", "j", "--", "list-tables", "--connect", *words).succeeded()
    assert (db.password.encode() in store_file(ladle).read_bytes()) == recorded
    shown = ladle.run("job", "--show", "j").succeeded().stdout
    assert ("********" in shown, "db.require.password = true" in shown) == (recorded, not recorded)

    terminal = ladle.start_on_terminal("job", "--exec", "j", "--verbose")
    if not recorded:
        terminal.wait_for("Enter password")
        terminal.type(db.password + "\n")
    assert terminal.wait() == 0
    assert "events" in terminal.screen
    assert db.password not in terminal.screen


@on("postgres")
def test_password_file_is_read_at_each_run(ladle, db):
    login = ["--connect", db.url, "--username", db.user, "--password-file", "secret"]
    ladle.run("job", "--create", "j", "--", "list-tables", *login).succeeded()
    (ladle.home / "secret").write_text(db.password)
    assert ladle.run("job", "--exec", "j").succeeded().stdout == "events\n"


@pytest.mark.parametrize(("dialect", "shared"), [("postgres", False), ("postgres", True), ("mysql", True)])
def test_running_job_is_not_started_again_and_its_lock_dies_with_it(ladle, db, sql, shared):
    runs = AsJob(ladle, db, *EVENTS, *BY_ID, store=store_args(db) if shared else ())
    running = runs.start(*at_row(3, sql.never_ends))
    wait_until(lambda: stuck_sessions(db), "the query is stuck")
    for operation, refusal in (("--exec", "already running"), ("--delete", "is running")):
        result = runs.job(operation, "nightly")
        assert (result.status, refusal in result.stderr) == (1, True)
    running.signal(signal.SIGKILL)
    runs.run()
    assert history(runs.job("--history", "nightly")) == [("killed", "-", "-"), ("succeeded", "3", "3")]


def kill_at_each_step(ladle, db, runs, after_kill):
    for step in itertools.count(1):
        db.run(new_event(db))
        result = runs.start(wrapper=faulty_disk(KILL_AT_STEP=step)).wait()
        assert result.status in (0, -signal.SIGKILL), result.stderr
        after_kill()
        if result.status == 0:
            assert step > 5
            return


@pytest.mark.parametrize(
    ("dialect", "takes_folder"),
    [
        ("sqlite", False),
        pytest.param("sqlite", True, marks=pytest.mark.exhaustive),
        pytest.param("postgres", True, marks=pytest.mark.exhaustive),
        pytest.param("mysql", False, marks=pytest.mark.exhaustive),
    ],
)
def test_kill_at_any_step_neither_repeats_nor_skips_though_the_files_are_taken_away(ladle, db, takes_folder):
    runs = AsJob(ladle, db, *EVENTS, *BY_ID, store=() if db.dialect == "sqlite" else store_args(db))
    runs.run()
    taken = []

    def take_files():
        taken.extend(ladle.target.ids())
        for part in ladle.target.parts:
            part.unlink()
        if takes_folder:
            shutil.rmtree(ladle.target.path, ignore_errors=True)

    def recover():
        take_files()
        runs.run()
        take_files()
        assert sorted(taken) == event_ids(db)
        assert list(ladle.target.surroundings()) == ([] if takes_folder else ["out"])

    kill_at_each_step(ladle, db, runs, recover)


@pytest.mark.exhaustive
@on_sqlite
def test_kill_at_any_step_of_a_merge_leaves_one_current_row_per_key(ladle, db):
    runs = AsJob(ladle, db, *EVENTS, *BY_TIME, "--merge-key", "id")
    runs.run()

    def recover():
        db.run(f"UPDATE events SET label = label || '+', changed = {NOW['sqlite']} WHERE id = 1")
        runs.run()
        assert {(int(row[0]), row[1]) for row in ladle.target.rows()} == set(db.query("SELECT id, label FROM events"))
        assert ladle.target.ids() == event_ids(db)
        assert not [name for name in ladle.target.surroundings() if "ladle" in name]

    kill_at_each_step(ladle, db, runs, recover)


@pytest.mark.exhaustive
@on_sqlite
def test_show_gives_the_value_that_a_killed_run_had_published(ladle, db):
    runs = AsJob(ladle, db, *EVENTS, *BY_ID, store=store_args(db))
    runs.run()

    def compare():
        assert int(runs.last_value) == max(ladle.target.ids())

    kill_at_each_step(ladle, db, runs, compare)


@on_sqlite
def test_store_of_the_first_format_still_opens_and_a_newer_one_is_refused(ladle, db):
    store_file(ladle).parent.mkdir()
    shutil.copy(db.path, ladle.home / "shop.db")
    with closing(sqlite3.connect(ladle.home / "shop.db", autocommit=True)) as shop:
        shop.execute("UPDATE events SET changed = '2020-01-01 00:00:00'")
    with closing(sqlite3.connect(store_file(ladle), autocommit=True)) as store:
        store.executescript((CASES / "store-format-1.sql").read_text())
        for job in ("by-id", "by-time"):
            ladle.run("job", "--exec", job).succeeded()
            assert Dataset(ladle.home / job).ids() == [2]
        store.execute("INSERT INTO ladle_format VALUES (99)")
    before = store_file(ladle).read_bytes()
    ladle.run("job", "--delete", "by-id").failed("format 99", "newer")
    assert store_file(ladle).read_bytes() == before


@on_servers
def test_jobs_created_at_once_in_an_empty_database_all_exist(ladle, db):
    command = ["--", "list-tables", "--connect", "jdbc:sqlite:x"]
    for running in [ladle.start("job", *store_args(db), "--create", n, *command) for n in range(4)]:
        running.wait().succeeded()
    assert ladle.run("job", *store_args(db), "--list").stdout.split()[2:] == ["0", "1", "2", "3"]


@on_sqlite
def test_check_examines_what_a_job_would_run(ladle, db):
    AsJob(ladle, db, *EVENTS, *BY_TIME)
    assert "Open transactions" in ladle.run("check", "job", "--exec", "nightly").succeeded().stdout
    ladle.run("check", "job", "--exec", "nightly", "--", "--query", "q").failed("--table and --query")
    server = ["job", "--meta-connect", "jdbc:hsqldb:hsql://localhost:16000/sqoop", "--list"]
    assert "cannot run it" not in ladle.run("check", *server).succeeded().stdout
