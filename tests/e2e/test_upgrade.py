"""What an earlier release stored opens whole, and the commits that it left half done are settled."""

import json

import pytest

from tests.e2e.support import CASES
from tests.e2e.support.increments import event_ids, new_event
from tests.e2e.support.server import rows_of
from tests.e2e.support.stored import change, restore, shop

STORED = json.loads((CASES / "stored-by-0.2.0.json").read_text())


@pytest.mark.parametrize("state", STORED["killed jobs"])
def test_job_that_was_killed_goes_on_without_repeating_or_skipping_a_row(ladle, state):
    restore(STORED["killed jobs"][state], ladle.home.parent)
    db = shop(ladle)
    for _ in range(2):
        ladle.run("job", "--exec", "nightly", name="sqoop").succeeded()
        assert ladle.target.ids() == event_ids(db)
        if not state.startswith("append"):
            assert {(int(n), label) for n, label, _ in ladle.target.rows()} == set(
                db.query("SELECT id, label FROM events")
            )
        assert list(ladle.target.path.parent.iterdir()) == [ladle.target.path]
        change(db)


def test_server_keeps_its_links_history_and_positions(ladle, idle):
    restore(STORED["server"], ladle.home.parent)
    db, server = shop(ladle), idle.start()
    db.run(new_event(db))
    (ladle.home / "in" / "second").write_text("2,'b'\n")
    for job in ("import", "copy", "export"):
        assert rows_of(server.act(job, "status")) > 0
        assert [rows_of(server.run(job)) for _ in range(2)] == [1, 0]
    assert db.query("SELECT id FROM copies UNION ALL SELECT id FROM notes") == [(1,), (2,), (3,), (1,), (2,)]
    assert sum(len(file.read_text().splitlines()) for file in ladle.target.path.glob("*.txt")) == 3
