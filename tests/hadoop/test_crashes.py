"""A run is killed at each step of its commit on real servers, and the next one ends in the new state, whole."""

import itertools
import signal

import pytest

from tests.e2e.support.dialects import make_items
from tests.e2e.support.increments import BY_ID, BY_TIME, NOW, make_events, new_event
from tests.e2e.support.program import faulty_disk, wait_until
from tests.hadoop.stores import on_both
from tests.hadoop.warehouse import PEOPLE, through

# The requests that change a target or its journal. Those of the lock and of staging a file are left out.
COMMIT_STEP = (
    r"^(?!\S+ \S*/lock)(\S+ \S*op=(RENAME|DELETE)|PUT \S*/(journal|appending|swapping|handing)\S*namenoderpcaddress"
    r"|(?!\S+ /webhdfs)(DELETE |PUT (?!\S*/(new|scratch)/)))"
)


def killed_at_each_step(gateway, start):
    """Yields after each run, the last of which has run out of steps and succeeded."""
    for step in itertools.count():
        fault = gateway.inject(COMMIT_STEP, "hold", skip=step)
        running = start(step)
        wait_until(lambda: fault.struck.wait(0.01) or running.process.poll() is not None, "the step")  # noqa: B023
        fault.taken = True
        result = running.signal(signal.SIGKILL)
        assert result.status == (-signal.SIGKILL if fault.struck.is_set() else 0), result.stderr
        yield step
        if result.status == 0:
            assert step >= 2
            return


@on_both
@pytest.mark.parametrize("mode", ["--delete-target-dir", "--append"])
def test_replace_or_append(store, gateway, db, mode):
    def rows_of(step):
        return list(range(2 * step + 3, 2 * step + 5))

    def options(step):
        return ["--table", "items", "-m", 2, "--where", f"id IN {tuple(rows_of(step))}"]

    make_items(db, 100)
    before = store.load(db, *options(-1)).ids()
    for step in killed_at_each_step(gateway, lambda step: store.start(db, *options(step), mode)):
        after = (before if mode == "--append" else []) + rows_of(step)
        # This settles what was left, and changes nothing itself.
        store.attempt(db, *options(step)).failed("already exists")
        settled = store.dataset()
        assert settled.ids() in (before, after)
        assert list(settled.path.parent.iterdir()) == [settled.path]
        before = settled.ids()
    assert before == after


@on_both
@pytest.mark.parametrize("mode", [BY_ID, [*BY_TIME, "--merge-key", "id"]], ids=["append", "merge"])
def test_saved_job(store, gateway, db, mode):
    def start(step):
        db.run(new_event(db))
        if mode != BY_ID:
            db.run(f"UPDATE events SET label = 'step {step}', changed = {NOW[db.dialect]} WHERE id = 1")
        return store.ladle.start("job", "--exec", "nightly")

    make_events(db, 3)
    job = ["import", *db.connect_args(), "--table", "events", "--target-dir", f"{store.uri}/out", *mode]
    store.ladle.run("job", "--create", "nightly", "--", *job).succeeded()
    store.ladle.run("job", "--exec", "nightly").succeeded()
    for _ in killed_at_each_step(gateway, start):
        store.ladle.run("job", "--exec", "nightly").succeeded()
        output = store.dataset()
        assert sorted((int(row[0]), row[1]) for row in output.rows()) == db.query("SELECT id, label FROM events")
        assert list(output.path.parent.iterdir()) == [output.path]


class HiveJob:
    """A saved job that adds a row to the table `people` with each start."""

    def __init__(self, warehouse, *options):
        self.warehouse = warehouse
        warehouse.db.run(PEOPLE)
        job = ["import", *warehouse.db.connect_args(), *warehouse.options, *options]
        warehouse.ladle.run("job", "--create", "nightly", "--", *job).succeeded()
        self.start(0).wait().succeeded()

    def start(self, step, wrapper=()):
        self.warehouse.db.run(f"INSERT INTO people (name) VALUES ('step{step % 3}')")
        return self.warehouse.ladle.start("job", "--exec", "nightly", wrapper=(*self.warehouse.sharing, *wrapper))

    def recover(self):
        self.warehouse.ladle.run("job", "--exec", "nightly", wrapper=self.warehouse.sharing).succeeded()
        assert self.warehouse.rows("people") == self.warehouse.db.query("SELECT * FROM people")


@pytest.mark.parametrize("store", ["hdfs"], indirect=True)
@pytest.mark.parametrize(
    ("warehouse", "mode"),
    [("hive4-metastore", "partitions"), ("hive4-server", "append")],
    indirect=["warehouse"],
)
def test_hive_table_on_hdfs(store, gateway, warehouse, mode):
    warehouse.ladle.environment["HADOOP_CONF_DIR"] = str(store.conf)
    store.configure({"fs.permissions.umask-mode": "000"})
    options = [*warehouse.hive_args("people"), *BY_ID]
    if mode == "partitions":
        warehouse.sql("CREATE EXTERNAL TABLE people (id BIGINT) PARTITIONED BY (name STRING) STORED AS ORC")
        options = ["--table", "people", "--hcatalog-database", warehouse.name, "--hcatalog-table", "people", *BY_ID]
    job = HiveJob(warehouse, *options, "--where", "name IS NOT NULL", "-m", 1)
    warehouse.db.run("DELETE FROM people WHERE name IS NULL")
    for _ in killed_at_each_step(gateway, job.start):
        job.recover()
    assert not [name for name in warehouse.files() if "ladle" in name]


@through("hive4-metastore")
def test_hive_table_on_a_local_disk(warehouse):
    folder = warehouse.hive.folder / "tmp" / warehouse.name
    local = ["--external-table-dir", f"file://{folder}/people"]
    job = HiveJob(warehouse, *warehouse.hive_args("people"), *local, *BY_ID, "-m", 1)
    for step in itertools.count(1):
        result = job.start(step, faulty_disk(KILL_AT_STEP=step)).wait()
        assert result.status in (0, -signal.SIGKILL), result.stderr
        job.recover()
        if result.status == 0:
            break
    assert step > 5
    assert [entry.name for entry in folder.iterdir()] == ["people"]
