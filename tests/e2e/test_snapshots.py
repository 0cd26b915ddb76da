"""All connections of an import see one moment, while money moves between accounts."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from rig import ServerDatabase
from tests.e2e.support.dialects import limited_user, make_table, on
from tests.e2e.support.output import Dataset
from tests.e2e.support.program import ONE_CONNECTION, wait_until

ACCOUNTS = 10_000
OPENING_BALANCE = 100
MAPPERS = 4
IMPORTS = 8


def open_accounts(db, table_options=""):
    make_table(db, "id INTEGER PRIMARY KEY, balance INTEGER", f"g, {OPENING_BALANCE}", ACCOUNTS)
    if table_options:
        db.run(f"ALTER TABLE items {table_options}")


def assert_balanced(output):
    rows = output.rows()
    assert sorted(int(account) for account, _ in rows) == list(range(1, ACCOUNTS + 1))
    assert sum(int(balance) for _, balance in rows) == ACCOUNTS * OPENING_BALANCE


@contextmanager
def repeatedly(db, make_script):
    """The script has run once before the block begins."""
    has_run, stop = threading.Event(), threading.Event()

    def work():
        rng = random.Random(1)
        with db.session() as session:
            # The pause leaves gaps in which snapshots can be aligned, as a real workload does.
            while not stop.wait(0.002):
                session.run(make_script(rng))
                has_run.set()

    with ThreadPoolExecutor(1) as pool:
        writer = pool.submit(work)
        try:
            wait_until(lambda: has_run.is_set() or writer.done(), "the script has run")
            yield
        finally:
            stop.set()
        writer.result()


def transfer(rng):
    payer, payee = rng.sample(range(1, ACCOUNTS + 1), 2)
    return (
        f"UPDATE items SET balance = balance + CASE id WHEN {payer} THEN -7 ELSE 7 END WHERE id IN ({payer}, {payee})"
    )


def import_during_transfers(ladle, db, source=("--table", "items")):
    """Checks several imports for consistency, and returns for each whether it ran in parallel."""
    parallel, states = [], set()
    with repeatedly(db, transfer):
        for _ in range(IMPORTS):
            result = ladle.attempt(db, *source, "-m", MAPPERS, "--delete-target-dir").succeeded()
            assert_balanced(ladle.target)
            parallel.append(len(ladle.target.parts) > 1)
            assert (ONE_CONNECTION in result.stderr) != parallel[-1], result.stderr
            states.add(frozenset(ladle.target.rows()))
    assert len(states) > 1, "no transfer happened between the imports"
    return parallel


@on("postgres")
@pytest.mark.parametrize(
    "source",
    [("--table", "items"), ("--query", "SELECT * FROM items WHERE $CONDITIONS", "--split-by", "balance")],
    ids=["table", "query-split-on-the-changing-column"],
)
def test_postgres_shares_a_snapshot_with_select_alone(ladle, db, source):
    open_accounts(db)
    db.run("UPDATE items SET balance = balance + CASE id % 2 WHEN 0 THEN id % 20 ELSE -((id + 1) % 20) END")
    assert all(import_during_transfers(ladle, limited_user(db), source))


@on("mysql")
def test_mysql_aligns_snapshots_by_log_position_with_select_alone(ladle, db):
    open_accounts(db)
    # An import may run out of attempts on a busy machine, and then reads on one connection.
    assert any(import_during_transfers(ladle, limited_user(db)))


def test_all_tables_are_read_as_of_one_moment(ladle, db):
    open_accounts(db)
    db.run("CREATE TABLE ledger (id INTEGER PRIMARY KEY, moves INTEGER); INSERT INTO ledger VALUES (1, 0)")
    for n in range(6):
        make_table(db, "id INTEGER PRIMARY KEY, pad INTEGER", "g, g", 1000, f"filler{n}")
    change = "BEGIN; UPDATE items SET balance = balance + 1 WHERE id = {}; UPDATE ledger SET moves = moves + 1; COMMIT"
    counts = set()
    with repeatedly(db, lambda rng: change.format(rng.randint(1, ACCOUNTS))):
        for n in range(IMPORTS):
            warehouse = ladle.home / f"run{n}"
            ladle.run("import-all-tables", *db.connect_args(), "--warehouse-dir", warehouse).succeeded()
            ((_, moves),) = Dataset(warehouse / "ledger").rows()
            balances = [int(balance) for _, balance in Dataset(warehouse / "items").rows()]
            assert sum(balances) == ACCOUNTS * OPENING_BALANCE + int(moves)
            counts.add(moves)
    assert len(counts) > 1, "nothing changed between the imports"


def test_mysql_without_log_positions_aligns_snapshots_under_a_lock(ladle, mysql_without_binlog):
    db = ServerDatabase.create(mysql_without_binlog, "locking")
    open_accounts(db)
    assert all(import_during_transfers(ladle, limited_user(db, "SELECT, LOCK TABLES")))


def test_mysql_with_no_way_to_align_reads_on_one_connection_and_says_why(ladle, mysql_without_binlog):
    db = ServerDatabase.create(mysql_without_binlog, "reading")
    open_accounts(db)
    assert not any(import_during_transfers(ladle, limited_user(db)))


@on("mysql")
def test_myisam_is_read_on_one_connection(ladle, db):
    open_accounts(db, "ENGINE = MyISAM")
    assert not any(import_during_transfers(ladle, db))


@on("sqlite")
@pytest.mark.parametrize("journal_mode", ["wal", "delete"])
def test_sqlite_is_consistent_in_either_journal_mode(ladle, db, journal_mode):
    open_accounts(db)
    assert db.query(f"PRAGMA journal_mode = {journal_mode}") == [(journal_mode,)]
    import_during_transfers(ladle, db)
