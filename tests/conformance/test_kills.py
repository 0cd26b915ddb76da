"""A run is killed at each of its last steps: a sync, a rename, or a message to a server. The next run mends all."""

import signal
from secrets import token_hex

import pytest

from tests.conformance.ends import ENDS, SOURCES, fill, rows_from, targets_that
from tests.conformance.test_modes import load, save_job, sources, targets
from tests.e2e.support.increments import BY_ID, BY_TIME
from tests.e2e.support.program import faulty_disk

# Every commit takes fewer.
LAST_STEPS = 40


def kills(ladle, next_command):
    """Yields after each killed run. The first run is left alone, to count its steps."""
    trace = ladle.home / "steps"
    ladle.run(*next_command(), wrapper=faulty_disk(SENDS_COUNT=1, DISK_TRACE=trace)).succeeded()
    steps = sum(not line.startswith("write") for line in trace.read_text().splitlines())
    yield
    killed = 0
    for step in range(max(steps - LAST_STEPS, 1), steps + 1):
        result = ladle.run(*next_command(), wrapper=faulty_disk(SENDS_COUNT=1, KILL_AT_STEP=step))
        # A plug-in inherits the switch, and may reach that step first.
        assert result.status in (0, -signal.SIGKILL) or "ended by signal 9" in result.stderr, result.stderr
        killed += result.status != 0
        yield
    assert killed >= min(steps, LAST_STEPS) / 2


def fresh_rows():
    """A function that gives rows with ids that it has never given."""
    ids = iter(range(1, 10**6, 2))
    return lambda: rows_from(next(ids), 2)


@targets(*ENDS)
@sources("sqlite")
def test_saved_job_delivers_each_row_once(ladle, source, target):
    job, fresh = save_job(source, target, *BY_ID, "-m", 1), fresh_rows()
    source.put(fresh())
    ladle.run(*job).succeeded()
    for _ in kills(ladle, lambda: source.put(fresh()) and job):
        ladle.run(*job).succeeded()
    assert target.rows() == source.rows()


@pytest.mark.exhaustive
@targets(*targets_that("--merge-key"))
@sources("sqlite")
def test_saved_merge_ends_equal_to_its_source(ladle, source, target):
    job, fresh = save_job(source, target, *BY_TIME, "--merge-key", "id", "-m", 1), fresh_rows()
    source.put(fresh())
    ladle.run(*job).succeeded()
    for _ in kills(ladle, lambda: source.put([(1, token_hex(8)), *fresh()]) and job):
        ladle.run(*job).succeeded()
        assert target.rows() == source.rows()


@pytest.mark.exhaustive
@targets(*(name for name, end in ENDS.items() if end.can("A saved job delivers") == "exactly once"))
@sources("sqlite")
def test_append_adds_all_of_its_rows_or_none(ladle, source, target):
    fresh = fresh_rows()
    rows = source.put(fresh())
    load(source, target).succeeded()
    append = target.import_args(source, *target.adding, "-m", 1)
    for _ in kills(ladle, lambda: source.hold_only(fresh()) and append):
        in_doubt, certain = source.rows(), source.hold_only(fresh())
        ladle.run(*append).succeeded()
        before, rows = rows, target.rows()
        assert rows in (before + certain, before + in_doubt + certain)


@pytest.mark.exhaustive
@targets(*targets_that("Replaced by"))
@sources("sqlite")
def test_replacing_can_be_repeated(ladle, source, target):
    fresh = fresh_rows()
    source.put(fresh())
    load(source, target).succeeded()
    replace = target.import_args(source, target.can("Replaced by"), "-m", 1)
    for _ in kills(ladle, lambda: source.hold_only(fresh()) and replace):
        ladle.run(*replace).succeeded()
        assert target.rows() == source.rows()


@pytest.mark.exhaustive
@targets("postgres", "mysql", "sqlite")
@sources(*SOURCES)
def test_table_gets_all_rows_or_none(request, ladle, source, target):
    rows, old = fill(source, rows_from(1, 20), request), [(0, "old")]
    for _ in kills(ladle, lambda: target.hold_only(old) and source.export_args(target)):
        target.await_other_sessions()
        assert target.rows() in (old, old + rows)
