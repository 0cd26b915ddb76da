"""Runs that wait at a row until a test lets them go on."""

from contextlib import contextmanager

from tests.e2e.support.dialects import at_row
from tests.e2e.support.program import wait_until


@contextmanager
def held_at_row(db, row_id, start):
    """Starts a run on PostgreSQL with `start`, and keeps it waiting at that row until the block ends."""
    with db.session() as gate:
        gate.run(f"SELECT pg_advisory_lock({row_id})")
        running = start(*at_row(row_id, "length(pg_advisory_xact_lock_shared(id)::text)"))
        wait_until(lambda: db.query("SELECT 1 FROM pg_locks WHERE locktype = 'advisory' AND NOT granted"), "it waits")
        yield running
