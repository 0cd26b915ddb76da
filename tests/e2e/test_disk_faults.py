"""Whatever the local disk does, and whenever a run dies, the target is the old one or the new one, whole."""

import errno
import itertools
import random
import shutil
import signal
from pathlib import Path

import pytest

from tests.e2e.support.dialects import make_items, make_table, on
from tests.e2e.support.output import AVRO, ORC, PARQUET, TEXT
from tests.e2e.support.program import faulty_disk

pytestmark = [on("sqlite"), pytest.mark.exhaustive]

ALL_FORMATS = [TEXT, PARQUET, AVRO, ORC, "--as-sequencefile"]
OLD = [(str(n), "old", "2020-01-01 00:00:00.0") for n in (1, 2, 3)]
NEW = [(str(n), "new", "2021-01-01 00:00:00.0") for n in range(3, 40)]
MERGE = [
    "--incremental",
    "lastmodified",
    "--check-column",
    "changed",
    "--last-value",
    "2020-06-01",
    "--merge-key",
    "id",
]
# The options, the rows before and the rows after.
COMMITS = {
    "create": ([], [], NEW),
    "replace": (["--delete-target-dir"], OLD, NEW),
    "append": (["--append"], OLD, OLD + NEW),
    "merge": (MERGE, OLD, OLD[:2] + NEW),
}


class Commit:
    """One import onto a target that can be put back as it was."""

    def __init__(self, ladle, db, kind):
        self.ladle, self.db = ladle, db
        options, self.before, self.after = COMMITS[kind]
        self.options = ["--table", "items", "-m", 2, "--retry-wait", 0, *options]
        columns = "id INTEGER PRIMARY KEY, label TEXT, changed DATETIME"
        make_table(db, columns, "g + 2, 'new', '2021-01-01 00:00:00'", len(NEW))
        self.restore()

    def restore(self):
        shutil.rmtree(self.ladle.target.path, ignore_errors=True)
        if self.before:
            self.ladle.target.path.mkdir()
            (self.ladle.target.path / "_SUCCESS").touch()
            (self.ladle.target.path / "part-m-00000").write_text("".join(",".join(row) + "\n" for row in self.before))

    def run(self, **faults):
        return self.ladle.attempt(self.db, *self.options, wrapper=faulty_disk(**faults))

    def holds(self, rows):
        return sorted(self.ladle.target.rows()) == sorted(rows)

    def settle(self):
        """Takes the target's lock and changes nothing itself."""
        self.ladle.attempt(self.db, "--table", "items", "--map-column-java", "label=Integer", "--append").failed(
            "label"
        )

    def assert_done(self):
        assert self.holds(self.after)
        assert list(self.ladle.target.path.parent.iterdir()) == [self.ladle.target.path]
        assert [name for name in self.ladle.target.names if not name.startswith("part-")] == ["_SUCCESS"]


@pytest.fixture(params=COMMITS)
def commit(request, ladle, db):
    return Commit(ladle, db, request.param)


def test_kill_at_any_step_loses_nothing_and_the_next_run_clears_up(commit):
    for step in itertools.count(1):
        result = commit.run(KILL_AT_STEP=step)
        if result.status == 0:
            break
        assert result.status == -signal.SIGKILL, result.stderr
        if "--append" in commit.options:
            assert set(commit.ladle.target.rows()) >= set(commit.before)
        else:
            assert commit.holds(commit.before) or commit.holds(commit.after)
        commit.settle()
        if commit.holds(commit.before):
            commit.run().succeeded()
        commit.assert_done()
        commit.restore()
    assert step > 5


@pytest.mark.parametrize("error", [errno.ENOSPC, errno.EIO], ids=["full", "hiccup"])
def test_exit_status_tells_what_a_failing_step_left(commit, error):
    retries = 0
    for step in itertools.count(1):
        result = commit.run(FAIL_AT_STEP=step, FAIL_WITH=error)
        retries += result.retries
        if result.status != 0:
            result.failed(str(commit.ladle.target.path.parent))
            assert commit.holds(commit.before)
            commit.run().succeeded()
        commit.assert_done()
        if result.status == 0 and "Cannot" not in result.stderr:
            break
        commit.restore()
    assert step > 5
    assert (retries > 0) == (error == errno.EIO)


def test_files_and_their_names_are_synced_before_they_are_published(commit):
    trace = commit.ladle.home / "trace"
    commit.run(DISK_TRACE=trace).succeeded()
    target = commit.ladle.target.path
    unsynced, published = set(), 0
    for event, *paths in (line.split("\t") for line in trace.read_text().splitlines()):
        path = Path(paths[-1])
        if event == "write":
            unsynced |= {path, *([path.parent] if path.parent.name == "new" else [])}
        elif event == "sync":
            unsynced.discard(path)
        elif path.is_relative_to(target):
            assert {left for left in unsynced if left != path.parent} == set()
            unsynced.add(path.parent)
            published += 1
    assert published > 0
    assert unsynced == set()


@pytest.mark.parametrize("file_format", ALL_FORMATS)
def test_disk_that_fills_at_any_byte_keeps_the_old_data(ladle, db, file_format):
    make_items(db, 3000)
    options = ["--table", "items", "-m", 2, "--delete-target-dir", file_format]
    size = len(ladle.load(db, *options).bytes())
    before = ladle.load(db, *options, "--where", "id < 4").surroundings()
    for capacity in (0, size * 8 // 10, *random.Random(file_format).sample(range(size // 2), 2)):
        ladle.attempt(db, *options, wrapper=faulty_disk(DISK_BYTES=capacity)).failed("No space left on device")
        assert ladle.target.surroundings() == before


@pytest.mark.parametrize("file_format", ALL_FORMATS)
def test_short_and_interrupted_writes_change_nothing(ladle, db, file_format):
    make_table(db, "id INTEGER PRIMARY KEY, noise TEXT", "g, hex(g * 2654435761 % 1000003)", 5000)
    options = ["--table", "items", "-m", 1, file_format]
    size = len(ladle.load(db, *options).bytes())
    trace = ladle.home / "trace"
    ladle.load(db, *options, "--delete-target-dir", wrapper=faulty_disk(SHORT_WRITES=7, DISK_TRACE=trace))
    assert trace.read_text().count("write\t") > size // 5000 > 2
    assert len(ladle.target.bytes()) == size
    ladle.run("verify", *ladle.import_args(db, *options)[1:]).succeeded()


def test_runs_that_race_for_one_target_leave_whole_imports(ladle, db):
    make_items(db, 4000)
    parts = [list(range(start or 4, 4001, 4)) for start in range(4)]

    def race(mode):
        runs = [
            ladle.start(*ladle.import_args(db, "--table", "items", "--where", f"id % 4 = {n}", mode)) for n in range(4)
        ]
        return [running.wait() for running in runs]

    results = race("--delete-target-dir")
    for result in results:
        assert result.status == 0 or result.failed("Another run")
    first = ladle.target.ids()
    assert results[parts.index(first)].status == 0
    for result in race("--append"):
        result.succeeded()
    assert ladle.target.ids() == sorted([*first, *range(1, 4001)])
    ladle.target.assert_finished()
