"""A stream that breaks is never taken for the end of the table."""

from dataclasses import replace

import pytest

from tests.e2e.support.dialects import at_row, make_items, on_servers, start_stuck_import, stuck_sessions
from tests.e2e.support.output import in_both_formats
from tests.e2e.support.proxy import Proxy

ROW_COUNT = 20_000


@pytest.fixture(autouse=True)
def items(db):
    make_items(db, ROW_COUNT)


@in_both_formats
@pytest.mark.parametrize("mappers", [1, 3])
def test_error_from_the_database_after_many_rows_fails_the_import(ladle, db, sql, mappers, file_format):
    result = ladle.attempt(db, "--table", "items", *at_row(ROW_COUNT - 5, sql.fails), "-m", mappers, file_format)
    result.failed(sql.failure)
    assert ladle.target.surroundings() == {}


@on_servers
@pytest.mark.parametrize("action", ["end_session", "cancel_query"])
def test_query_that_an_administrator_ends_fails_the_import(ladle, db, sql, action):
    running = start_stuck_import(
        ladle, db, ROW_COUNT - 5, "-m", 1, *([] if action == "cancel_query" else ["--retries", 0])
    )
    (session,) = stuck_sessions(db)
    db.query(getattr(sql, action).format(session))
    running.wait().failed()
    assert ladle.target.surroundings() == {}


@on_servers
@pytest.mark.parametrize("mappers", [1, 2])
@pytest.mark.parametrize("tls", [False, True], ids=["plain", "tls"])
@pytest.mark.parametrize("cut", ["close", "reset"])
def test_connection_cut_among_the_rows_fails_the_import(ladle, db, sql, cut, tls, mappers):
    with Proxy(replace(db, parameters="" if tls else sql.no_tls), limit=300_000, then=cut) as proxy:
        ladle.attempt(proxy.db, "--table", "items", "-m", mappers, "--retries", 0).failed()
        assert proxy.reached_limit.is_set()
    assert ladle.target.surroundings() == {}
