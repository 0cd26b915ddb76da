"""A job gets over a lost connection or a deadlock by itself, and never where that could repeat a row."""

import json
import os
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from rig.server import free_port
from tests.e2e.support.dialects import (
    end_sessions,
    make_items,
    make_table,
    on,
    on_servers,
    stuck_sessions,
    waiting_sessions,
)
from tests.e2e.support.increments import BY_ID, AsJob
from tests.e2e.support.loading import export_args
from tests.e2e.support.output import Dataset
from tests.e2e.support.program import wait_until
from tests.e2e.support.proxy import Fault, Proxy

ROW_COUNT = 2000
ALL_IDS = list(range(1, ROW_COUNT + 1))
RECORDS = "".join(f"{n},{'filler ' * 13}\n" for n in ALL_IDS)
AT_ONCE = ["--retry-wait", 0]
ITEMS = ["--table", "items", *AT_ONCE]
AMONG_THE_ROWS = 100_000

pytestmark = pytest.mark.exhaustive
seeded = pytest.mark.parametrize(("seed", "cuts"), [(1, 4), (2, 10)])
with_and_without_tls = pytest.mark.parametrize("tls", [False, True], ids=["plain", "tls"])


@pytest.fixture
def items(db):
    make_items(db, ROW_COUNT)


@pytest.fixture
def sink(db):
    """A table without a key, which would take a row twice."""
    db.run("CREATE TABLE sink (id INTEGER, label VARCHAR(100))")


def sunk_ids(db):
    return sorted(int(row[0]) for row in db.query("SELECT id FROM sink"))


def export_through(ladle, db, fault, *args, table="sink"):
    with Proxy(db, faults=[fault]) as proxy:
        result = ladle.run(*export_args(ladle, proxy.db, RECORDS, *AT_ONCE, *args, table=table))
    assert fault.struck
    return result


def cut_at_random_bytes(db, seed, cuts, run, directions=(False,)):
    """Yields the result of `run` for each cut. Half fall among the first statements, where most can go wrong."""
    with Proxy(db) as whole:
        yield run(whole.db).succeeded()
    choose = random.Random(seed)
    for cut in range(cuts):
        in_requests = choose.choice(directions)
        total = whole.carried[in_requests]
        fault = Fault(choose.randrange(min(total, 12_000) if cut % 2 else total), choose.choice(["close", "reset"]))
        fault.in_requests = in_requests
        with Proxy(db, faults=[fault]) as proxy:
            result = run(proxy.db)
        print(fault, result.stderr)
        yield result


@on_servers
@with_and_without_tls
@seeded
@pytest.mark.usefixtures("items")
def test_import_that_is_cut_at_any_byte_adds_each_row_once(ladle, db, plain, tls, seed, cuts):
    mappers = random.Random(seed)
    retries = 0

    def run(through):
        return ladle.attempt(through, *ITEMS, "--append", "-m", mappers.choice([1, 3]))

    for result in cut_at_random_bytes(db if tls else plain, seed, cuts, run):
        if result.status != 0:
            result.failed("Cannot connect")
            assert ladle.target.ids() == []
            run(db).succeeded()
        assert ladle.target.ids() == ALL_IDS
        assert list(ladle.target.path.parent.iterdir()) == [ladle.target.path]
        retries += result.retries
        for part in ladle.target.parts:
            part.unlink()
    assert retries > 0


@on_servers
@with_and_without_tls
@seeded
@pytest.mark.parametrize("tool", ["export", "copy"])
@pytest.mark.usefixtures("items", "sink")
def test_load_that_is_cut_at_any_byte_adds_each_row_once(ladle, db, plain, tool, tls, seed, cuts):
    def run(through):
        if tool == "export":
            return ladle.run(*export_args(ladle, through, RECORDS, *AT_ONCE, table="sink"))
        return ladle.run("copy", *through.connect_args(), *ITEMS, "--to-connect", through.url, "--to-table", "sink")

    retries = 0
    for result in cut_at_random_bytes(db if tls else plain, seed, cuts, run, (False, True, True)):
        if result.status == 0:
            assert sunk_ids(db) == ALL_IDS
        elif "during the commit" in result.failed():
            assert sunk_ids(db) in ([], ALL_IDS)
        else:
            result.failed("Cannot connect")
            assert sunk_ids(db) == []
        retries += result.retries
        db.run("DELETE FROM sink")
    assert retries > 0


@on_servers
@pytest.mark.usefixtures("items")
def test_import_whose_backend_is_killed_starts_over_in_a_new_snapshot(ladle, db, sql):
    db.run("CREATE TABLE gate (id INTEGER); INSERT INTO gate VALUES (1)")
    held = f"CASE WHEN id = {ROW_COUNT} AND EXISTS (SELECT 1 FROM gate) THEN {sql.never_ends} ELSE 0 END >= 0"
    running = ladle.start(*ladle.import_args(db, *ITEMS, "--where", held, "-m", 1))
    wait_until(lambda: stuck_sessions(db), "the query is stuck")
    db.run("DELETE FROM gate; DELETE FROM items WHERE id = 1")
    end_sessions(db)
    assert running.wait().succeeded().retries == 1
    assert ladle.target.ids() == ALL_IDS[1:]
    ladle.target.assert_finished()


@on_servers
@pytest.mark.usefixtures("sink")
def test_export_whose_backend_is_killed_starts_over(ladle, db, plain):
    fault = Fault(AMONG_THE_ROWS, lambda: end_sessions(db), in_requests=True)
    assert export_through(ladle, plain, fault).succeeded().retries == 1
    assert sunk_ids(db) == ALL_IDS


@on_servers
@pytest.mark.usefixtures("items")
def test_server_that_goes_away_is_tried_a_bounded_number_of_times(ladle, db):
    with Proxy(db, faults=[Fault(AMONG_THE_ROWS, refusals=99)]) as proxy:
        result = ladle.attempt(proxy.db, *ITEMS, "-m", 1, "--retries", 2)
    assert (result.status, result.retries, ladle.target.surroundings()) == (1, 2, {})
    with Proxy(db, faults=[Fault(AMONG_THE_ROWS, refusals=2)]) as proxy:
        assert ladle.attempt(proxy.db, *ITEMS, "-m", 1).succeeded().retries == 3
    assert ladle.target.ids() == ALL_IDS


@on_servers
def test_wrong_password_or_address_is_not_tried_again(ladle, db):
    for wrong in (replace(db, password="not-the-one"), replace(db, via_port=free_port())):
        ladle.attempt(wrong, *ITEMS).failed("Cannot connect")
        ladle.run("import-all-tables", *wrong.connect_args(), *AT_ONCE).failed("Cannot connect")
        ladle.run(*export_args(ladle, wrong, RECORDS, *AT_ONCE)).failed("Cannot connect")


@on("postgres")
@pytest.mark.usefixtures("items")
def test_interrupt_ends_the_pause(ladle, db):
    with Proxy(db, faults=[Fault(AMONG_THE_ROWS)]) as proxy:
        running = ladle.start(*ladle.import_args(proxy.db, "--table", "items", "-m", 1, "--retry-wait", 3600))
        assert b"Starting over in" in running.process.stderr.readline()
        running.signal(signal.SIGTERM).failed("Cancelled.")
    assert ladle.target.surroundings() == {}


@on_servers
def test_victim_of_a_deadlock_starts_over(ladle, db):
    def wait_for_waiters(count):
        def waiters():
            if db.dialect == "postgres":
                return waiting_sessions(db)
            time.sleep(0.11)  # InnoDB refreshes this table only after such a pause.
            return db.query("SELECT 1 FROM information_schema.innodb_trx WHERE trx_state = 'LOCK WAIT'")

        wait_until(lambda: len(waiters()) == count, "the sessions wait for each other")

    db.run("CREATE TABLE sink (id INTEGER PRIMARY KEY)")
    if db.dialect == "postgres":
        db.run(f"ALTER DATABASE {db.name} SET deadlock_timeout = '50ms'")
    with db.session() as rival, db.session() as gate, ThreadPoolExecutor() as background:
        # PostgreSQL ends whoever looks first, and MySQL the smaller transaction.
        if db.dialect == "postgres":
            rival.run("SET deadlock_timeout = '1h'")
        rival.run("BEGIN; INSERT INTO sink VALUES " + ", ".join(f"({n})" for n in range(3, 50)))
        gate.run("BEGIN; INSERT INTO sink VALUES (2)")
        running = ladle.start(*export_args(ladle, db, "1\n2\n3\n", *AT_ONCE, table="sink"))
        wait_for_waiters(1)
        crossing = background.submit(rival.run, "INSERT INTO sink VALUES (1); ROLLBACK")
        wait_for_waiters(2)
        gate.run("ROLLBACK")
        crossing.result()
    result = running.wait().succeeded()
    assert (result.retries, "deadlock" in result.stderr.lower()) == (1, True)
    assert sunk_ids(db) == [1, 2, 3]


@on("postgres")
@pytest.mark.usefixtures("sink")
@pytest.mark.parametrize(("state", "status", "ids"), [("40001", 0, ALL_IDS), ("40003", 1, [])])
def test_commit_is_tried_again_only_if_the_server_says_that_it_rolled_back(ladle, db, state, status, ids):
    db.run(f"""CREATE SEQUENCE tries;
        CREATE FUNCTION object_once() RETURNS trigger LANGUAGE plpgsql AS
            $$ BEGIN IF nextval('tries') = 1 THEN RAISE SQLSTATE '{state}'; END IF; RETURN NULL; END $$;
        CREATE CONSTRAINT TRIGGER at_commit AFTER INSERT ON sink INITIALLY DEFERRED
            FOR EACH ROW EXECUTE FUNCTION object_once()""")
    result = ladle.run(*export_args(ladle, db, RECORDS, *AT_ONCE, table="sink"))
    assert (result.status, result.retries, sunk_ids(db)) == (status, 1 - status, ids)


@on_servers
@pytest.mark.usefixtures("sink")
@pytest.mark.parametrize(("then", "ids"), [("lose the answer", ALL_IDS), ("close", [])])
def test_commit_of_unknown_outcome_is_never_repeated(ladle, db, plain, then, ids):
    fault = Fault(b"COMMIT\0" if db.dialect == "postgres" else b"\3COMMIT", then, in_requests=True)
    export_through(ladle, plain, fault).failed("during the commit")
    assert sunk_ids(db) == ids


@on_servers
@pytest.mark.usefixtures("sink")
def test_per_task_commits_start_over_only_until_the_first_is_sent(ladle, db, plain):
    per_task = ["--commit", "per-task", "-m", 2]
    assert export_through(ladle, plain, Fault(AMONG_THE_ROWS, in_requests=True), *per_task).succeeded().retries == 1
    assert sunk_ids(db) == ALL_IDS
    db.run("DELETE FROM sink")
    fault = Fault(b"COMMIT\0" if db.dialect == "postgres" else b"\3COMMIT", "lose the answer", in_requests=True)
    export_through(ladle, plain, fault, *per_task).failed("Some of the rows may be in")
    assert len(set(sunk_ids(db))) == len(sunk_ids(db))


@on_servers
@pytest.mark.usefixtures("sink")
def test_staging_table_is_emptied_before_the_job_starts_over(ladle, db, plain):
    db.run("CREATE TABLE stage (id INTEGER, label VARCHAR(100))")
    fault = Fault(b" SELECT " + db.quote("id").encode(), in_requests=True)  # The move from one table to the other.
    assert export_through(ladle, plain, fault, "--staging-table", "stage", "-m", 2).succeeded().retries == 1
    assert (sunk_ids(db), db.query("SELECT * FROM stage")) == (ALL_IDS, [])


@on("mysql")
@pytest.mark.parametrize("target", [["--table", "sink", "--commit", "per-task"], ["--call", "keep"]])
def test_rows_that_no_rollback_takes_back_are_not_sent_again(ladle, db, plain, target):
    db.run("CREATE TABLE sink (id INTEGER, label VARCHAR(100)) ENGINE MyISAM")
    db.run("CREATE PROCEDURE keep(id INTEGER, label VARCHAR(100)) INSERT INTO sink VALUES (id, label)")
    fault = Fault(AMONG_THE_ROWS, in_requests=True)
    export_through(ladle, plain, fault, *target, table=None).failed("Some of the rows may be in")
    assert len(set(sunk_ids(db))) == len(sunk_ids(db))


@on("postgres")
@pytest.mark.usefixtures("sink")
def test_export_from_a_pipe_does_not_start_over_with_what_is_left_in_it(ladle, db, plain):
    os.mkfifo(pipe := ladle.home / "part-0")
    threading.Thread(target=pipe.write_text, args=(RECORDS,), daemon=True).start()
    with Proxy(plain, faults=[Fault(AMONG_THE_ROWS, in_requests=True)]) as proxy:
        ladle.run("export", *proxy.db.connect_args(), "--table", "sink", "--export-dir", pipe, *AT_ONCE).failed()
    assert sunk_ids(db) == []


@on_servers
@pytest.mark.usefixtures("items")
def test_saved_job_that_starts_over_takes_each_row_once_and_moves_once(ladle, db):
    with Proxy(db, faults=[Fault(AMONG_THE_ROWS)]) as proxy:
        runs = AsJob(ladle, proxy.db, *ITEMS, *BY_ID, last_value=10)
        assert runs.run().retries == 1
        assert runs.run().retries == 0
    assert (ladle.target.ids(), runs.last_value) == (ALL_IDS[10:], str(ROW_COUNT))


@on_servers
@pytest.mark.parametrize("always", [False, True], ids=["once", "always"])
def test_only_the_tables_that_are_not_yet_published_start_over(ladle, db, plain, always):
    counts = {"first": 300, "second": 200, "third": 100}
    for name, count in counts.items():
        make_table(db, "id INTEGER PRIMARY KEY, label VARCHAR(20)", f"g, 'in {name}'", count, name)
    with Proxy(plain, faults=[Fault(b"in second") for _ in range(9 if always else 1)]) as proxy:
        options = ["-m", 1, "--warehouse-dir", "house", "--report", "report.json", *AT_ONCE]
        result = ladle.run("import-all-tables", *proxy.db.connect_args(), *options)
    assert (result.status, result.retries) == ((1, 3) if always else (0, 1))
    assert "as of a later moment than the others: second, third." in result.stderr
    tables = json.loads((ladle.home / "report.json").read_text())["tables"]
    assert {table["source"]: table.get("rows") for table in tables} == counts | ({"second": None} if always else {})
    assert {table["source"]: table["snapshot"] for table in tables if "rows" in table}.items() >= {
        ("first", 1),
        ("third", 2),
    }
    for name, count in counts.items():
        expected = [] if always and name == "second" else ALL_IDS[:count]
        assert Dataset(ladle.home / "house" / name).ids() == expected


DDL = {
    "add": "ALTER TABLE items ADD extra INTEGER DEFAULT 7",
    "drop": "ALTER TABLE items DROP label",
    "truncate": "TRUNCATE TABLE items",
    "swap": "ALTER TABLE items RENAME TO gone; CREATE TABLE items (id INTEGER PRIMARY KEY, label VARCHAR(100))",
}


@on_servers
@pytest.mark.usefixtures("items")
@pytest.mark.parametrize("change", DDL)
def test_ddl_during_a_read_that_holds_its_locks_waits_and_the_import_has_the_table_as_it_was(ladle, db, plain, change):
    changes = []
    with ThreadPoolExecutor() as background:

        def interfere():
            changes.append(background.submit(db.run, DDL[change]))
            wait_until(lambda: changes[0].done() or waiting_sessions(db), "the statement waits")

        with Proxy(plain, faults=[Fault(20_000, interfere)]) as proxy:
            ladle.load(proxy.db, *ITEMS, "-m", 2, "--lock-policy", "hold")
    changes[0].result()
    assert sorted(ladle.target.rows()) == sorted((str(n), "filler " * 13) for n in ALL_IDS)


@on_servers
def test_column_that_is_altered_as_the_import_begins_is_read_as_what_it_has_become(ladle, db, plain):
    make_table(db, "id INTEGER PRIMARY KEY, price INTEGER", "g, g", 3)
    alter = "ALTER price TYPE DECIMAL(5,2)" if db.dialect == "postgres" else "MODIFY price DECIMAL(5,2)"
    script = f"ALTER TABLE items {alter}; UPDATE items SET price = price + 0.25"
    with Proxy(plain, faults=[Fault(b"REPEATABLE READ", lambda: db.run(script), in_requests=True)]) as proxy:
        assert ladle.attempt(proxy.db, *ITEMS, "-m", 1, "--as-parquetfile").succeeded().retries == 1
    assert sorted(ladle.target.rows()) == [("1", "1.25"), ("2", "2.25"), ("3", "3.25")]
