"""Every source meets every target, and each mode works or is refused, as docs/capabilities.md says."""

import pytest

from tests.conformance.ends import ENDS, PLUGINS, SOURCES, capabilities, fill, rows_from, targets_that
from tests.e2e.support import REPOSITORY
from tests.e2e.support.increments import BY_ID, BY_TIME, RECORD_PASSWORD
from tests.e2e.support.server import Server, rows_of


def sources(*names):
    return pytest.mark.parametrize("source", names, indirect=True)


def targets(*names):
    return pytest.mark.parametrize("target", names, indirect=True)


def load(source, target, *args):
    return source.ladle.run(*target.import_args(source, *args))


def assert_refused(source, target, option, *args):
    """By `check` as well as by the run. What Sqoop passed over only draws a warning."""
    command = target.import_args(source, option, *args)
    ran, checked = source.ladle.run(*command), source.ladle.run("check", *command)
    assert option in ran.stderr
    assert option in checked.stdout + checked.stderr
    assert ran.status == checked.status
    assert ran.status == 1 or (target.title in ("HBase", "Accumulo", "Couchbase") and "no effect" in ran.stderr)


def save_job(source, target, *args):
    """Returns the command that runs it."""
    source.ladle.run(
        "job", RECORD_PASSWORD, "--create", "nightly", "--", *target.import_args(source, *args)
    ).succeeded()
    return ["job", "--exec", "nightly"]


def server_job(server, source, target, **reads):
    links = [server.link(name, end.link[0], **end.link[1]) for name, end in [("from", source), ("to", target)]]
    return server.job("move", *links, source.reads | reads, target.writes, numExtractors=2)


def test_the_manual_lists_the_capabilities_and_the_suite_has_every_connector(ladle):
    assert (REPOSITORY / "docs" / "capabilities.md").read_text() == ladle.run("help", "--capabilities").stdout
    covered = {end.title for end in [*ENDS.values(), *PLUGINS.values()]} | {"a mainframe"}
    assert covered == set(capabilities()["Target"]) | set(capabilities()["Source"])


@targets(*ENDS)
@sources(*SOURCES)
def test_server_joins_any_source_to_any_target(request, ladle, source, target):
    rows = fill(source, rows_from(1, 20), request)
    server = Server(ladle).start()
    assert rows_of(server.run(server_job(server, source, target))) == 20
    assert target.rows() == rows


@targets(*ENDS)
@sources("postgres")
def test_server_moves_each_new_row_once(ladle, source, target):
    server = Server(ladle).start()
    job = server_job(server, source, target, checkColumn="id", lastValue="0")
    for first in (1, 4):
        source.put(rows_from(first))
        assert rows_of(server.run(job)) == 3
    assert rows_of(server.run(job)) == 0
    assert target.rows() == source.rows()


@targets(*ENDS)
@sources("postgres", "mysql", "sqlite")
def test_target_is_made_and_added_to(source, target):
    first = source.put(rows_from(1, 20))
    load(source, target).succeeded()
    assert target.rows() == first
    second = source.hold_only(rows_from(21, 20))
    load(source, target, *target.adding).succeeded()
    assert target.rows() == first + second


@targets(*ENDS)
@sources("postgres")
def test_rows_are_replaced(source, target):
    source.put(rows_from(1))
    if not (option := target.can("Replaced by")):
        return assert_refused(source, target, "--delete-target-dir")
    load(source, target).succeeded()
    rows = source.hold_only(rows_from(3, edition="!"))
    load(source, target, option).succeeded()
    assert target.rows() == rows


@targets(*ENDS)
@sources("postgres")
def test_changed_rows_are_merged(ladle, source, target):
    source.put(rows_from(1, 20))
    if not target.can("--merge-key"):
        return assert_refused(source, target, "--merge-key", "id")
    job = save_job(source, target, *BY_TIME, "--merge-key", "id")
    ladle.run(*job).succeeded()
    source.put(rows_from(15, 10, edition="!"))
    ladle.run(*job).succeeded()
    assert target.rows() == source.rows()


@targets(*ENDS)
@sources("postgres")
def test_staged_rows_are_validated(source, target):
    rows = source.put(rows_from(1, 20))
    if not target.can("--validate"):
        return assert_refused(source, target, "--validate")
    load(source, target, "--validate").succeeded()
    assert target.rows() == rows


@targets(*targets_that("verify"))
@sources("postgres")
def test_verify_finds_the_row_that_differs(ladle, source, target):
    source.put(rows_from(1, 20))
    load(source, target).succeeded()
    verify = ["verify", *target.import_args(source)[1:]]
    ladle.run(*verify).succeeded()
    source.put([(7, "changed")])
    differs = ladle.run(*verify)
    assert differs.status == 1
    assert "id=7" in differs.stdout


@targets("postgres", "mysql", "sqlite")
@sources(*SOURCES)
def test_table_is_loaded_updated_and_upserted(request, ladle, source, target):
    rows = fill(source, rows_from(1, 20), request)
    ladle.run(*source.export_args(target)).succeeded()
    assert target.rows() == rows
    target.hold_only([(2, "old"), (30, "other")])
    ladle.run(*source.export_args(target, "--update-key", "id")).succeeded()
    assert target.rows() == [rows[1], (30, "other")]
    ladle.run(*source.export_args(target, "--update-key", "id", "--update-mode", "allowinsert")).succeeded()
    assert target.rows() == [*rows, (30, "other")]


on_clusters = pytest.mark.parametrize("runner", ["twice", pytest.param("yarn", marks=pytest.mark.exhaustive)])


@on_clusters
@targets(*ENDS)
@sources("postgres")
def test_saved_job_runs_on_a_cluster(ladle, site, source, target):
    if not target.can("--runner yarn") or target.__class__ is ENDS["sqlite"]:
        return assert_refused(source, target, "--runner", "yarn")
    job = save_job(source, target, *BY_ID, "-m", 2)
    for first in (1, 2001):
        source.put(rows_from(first, 2000))
        assert "application_" in ladle.run(*job).succeeded().stderr
    assert target.rows() == source.rows()
    assert site.run_files() == []


@pytest.mark.exhaustive
@pytest.mark.parametrize("runner", ["twice"])
@targets("postgres", "directory", "hive", "iceberg", "kafka")
@sources("postgres", "directory", "hive", "iceberg")
def test_server_joins_them_on_a_cluster(request, ladle, source, target):
    rows = fill(source, rows_from(1, 20), request)
    server = Server(ladle).start({"ladle.runner": "yarn"})
    submission = server.run(server_job(server, source, target))
    assert (rows_of(submission), "local" in submission["external-id"]) == (20, False)
    assert target.rows() == rows


@on_clusters
@targets("postgres")
@sources("directory", "hive", "iceberg")
def test_source_is_read_on_a_cluster(request, ladle, site, source, target):
    rows = fill(source, rows_from(1, 2000), request)
    assert "application_" in ladle.run(*source.export_args(target, "-m", 2)).succeeded().stderr
    assert target.rows() == rows
    assert site.run_files() == []
