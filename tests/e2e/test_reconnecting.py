"""While PostgreSQL's snapshot lives on, a lost connection costs only the range that it was reading."""

import pytest

from tests.e2e.support.dialects import make_table, on
from tests.e2e.support.proxy import Fault, Proxy

ROWS = 60_000
READ_AGAIN = "only that range is read again"
pytestmark = on("postgres")


def fill(db, key="PRIMARY KEY"):
    make_table(db, f"id INTEGER {key}, label VARCHAR(120)", f"g, 'row ' || g || '.{'filler ' * 13}'", ROWS)


def import_through(ladle, db, faults, *args):
    with Proxy(db, faults=faults) as proxy:
        result = ladle.attempt(proxy.db, "--table", "items", "--retry-wait", 0, *args)
    assert all(fault.struck for fault in faults)
    return result, proxy.carried[0]


@pytest.mark.parametrize("key", ["PRIMARY KEY", ""], ids=["keyed", "keyless"])
@pytest.mark.parametrize("row", [3000, 14_000, 25_000, 59_000])
def test_each_row_arrives_once_and_as_of_the_first_moment(ladle, db, plain, key, row):
    fill(db, key)
    expected = db.query("SELECT * FROM items")
    change = Fault(b"row 2.", lambda: db.run("UPDATE items SET label = 'later' WHERE id % 100 = 0"))
    result, carried = import_through(ladle, plain, [change, Fault(f"row {row}.".encode())], "-m", 3, "--split-by", "id")
    assert READ_AGAIN in result.succeeded().stderr
    assert result.retries == 0
    assert sorted(ladle.target.rows()) == sorted(expected)
    assert carried < 1.5 * ROWS * 125


def test_job_starts_over_when_no_connection_keeps_the_snapshot(ladle, db, plain):
    fill(db)
    result, _ = import_through(ladle, plain, [Fault(b"row 30000.")], "-m", 1)
    assert (result.succeeded().retries, READ_AGAIN in result.stderr) == (1, False)
    assert ladle.target.ids() == list(range(1, ROWS + 1))


def test_no_retries_means_no_second_reading(ladle, db, plain):
    fill(db)
    result, _ = import_through(ladle, plain, [Fault(b"row 30000.")], "-m", 3, "--retries", 0)
    result.failed("connection")
    assert not ladle.target.path.exists()


def test_rows_that_come_in_another_order_make_the_job_start_over(ladle, db, plain):
    fill(db)
    query = ["--query", "SELECT * FROM items WHERE $CONDITIONS ORDER BY random()", "--split-by", "id", "-m", 2]
    with Proxy(plain, faults=[Fault(6_000_000)]) as proxy:
        assert ladle.attempt(proxy.db, *query, "--retry-wait", 0).succeeded().retries == 1
    assert ladle.target.ids() == list(range(1, ROWS + 1))
