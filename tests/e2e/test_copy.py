"""`copy --incremental` keeps a table in another database up to date, and `verify` compares the two."""

import re
from dataclasses import replace

import pytest

from tests.e2e.support.dialects import DIALECTS, limited_user, on, on_servers
from tests.e2e.support.increments import BY_ID, BY_TIME, EVENTS, RECORD_PASSWORD, event_ids, make_events, new_event
from tests.e2e.support.program import faulty_disk
from tests.e2e.support.proxy import Fault, Proxy

RUN = ["job", "--exec", "nightly"]


@pytest.fixture
def source(new_database):
    with new_database("sqlite") as database:
        make_events(database, 3)
        yield database


@pytest.fixture
def events(db):
    """Without a key, so that it would take a row twice."""
    db.run(f"CREATE TABLE events (id BIGINT, label VARCHAR(40), changed {DIALECTS[db.dialect].timestamp})")
    return db


def both(source, target):
    return [*source.connect_args(), *EVENTS, *target.connect_args("to-")]


def save(ladle, source, target, *args):
    ladle.run("job", RECORD_PASSWORD, "--create", "nightly", "--", "copy", *both(source, target), *args).succeeded()


def test_printed_last_value_starts_the_next_copy(ladle, source, events):
    first = ladle.run("copy", *both(source, events), *BY_ID).succeeded()
    source.run(new_event(source))
    (last_value,) = re.findall(r"--last-value (\S+)", first.stderr)
    second = ladle.run("copy", *both(source, events), *BY_ID, "--last-value", last_value).succeeded()
    assert "Copied 1 row " in second.stderr
    assert event_ids(events) == [1, 2, 3, 4]
    assert "ladle_commits" not in ladle.run("list-tables", *events.connect_args()).stdout


def test_saved_copy_makes_its_table_follows_changes_and_leaves_no_token(ladle, source, db):
    save(ladle, source, db, *BY_TIME, "--merge-key", "id", "--create-table")
    ladle.run(*RUN).succeeded()
    source.run(f"DELETE FROM events WHERE id = 3; {new_event(source, 'again')}; {new_event(source)}")
    ladle.run(*RUN).succeeded()
    assert [label for (label,) in db.query("SELECT label FROM events ORDER BY id")] == ["new", "new", "again", "new"]
    assert db.query("SELECT * FROM ladle_commits") == []
    assert ladle.run("verify", *both(source, db)).succeeded().stdout.startswith("Equal: 4 rows")


def test_saved_copy_within_one_database(ladle, db):
    make_events(db, 3)
    save(ladle, db, db, *BY_ID, "--to-table", "copies", "--create-table")
    for _ in range(2):
        db.run(new_event(db))
        ladle.run(*RUN).succeeded()
    # SQLite's times are text, and Ladle writes no zeros at the end of a fraction.
    rows = f"SELECT id, label, {'julianday(changed)' if db.dialect == 'sqlite' else 'changed'} FROM {{}} ORDER BY id"
    assert db.query(rows.format("copies")) == db.query(rows.format("events"))


@on("sqlite")
def test_changed_rows_need_a_key_to_replace_the_old_ones(ladle, source, events):
    ladle.run("copy", *both(source, events), *BY_TIME).failed("--merge-key or --update-key")


def test_rows_that_the_target_refuses_leave_the_position(ladle, source, db):
    db.run(f"CREATE TABLE events (id BIGINT PRIMARY KEY, label VARCHAR(40), changed {DIALECTS[db.dialect].timestamp})")
    db.run("INSERT INTO events (id) VALUES (3)")
    save(ladle, source, db, *BY_ID)
    ladle.run(*RUN).failed("id=3")
    db.run("DELETE FROM events")
    ladle.run(*RUN).succeeded()
    assert event_ids(db) == [1, 2, 3]


@on_servers
@pytest.mark.parametrize("fate", ["lose the answer", "close"])
def test_commit_without_an_answer_is_settled_by_its_token(ladle, source, events, sql, fate):
    fault = Fault(b"COMMIT", fate, in_requests=True)
    with Proxy(replace(events, parameters=sql.no_tls), faults=[fault]) as proxy:
        save(ladle, source, proxy.db, *BY_ID)
        ladle.run(*RUN)
        assert fault.struck
        source.run(new_event(source))
        ladle.run(*RUN).succeeded()
    assert event_ids(events) == [1, 2, 3, 4]


@on_servers
@pytest.mark.since(postgres=15)
def test_login_that_cannot_make_the_table_of_tokens_is_asked_after_a_kill(ladle, source, events):
    save(ladle, source, limited_user(events, "SELECT, INSERT"), *BY_ID)
    assert "CREATE TABLE ladle_commits" in ladle.run(*RUN).succeeded().stderr
    doubts = 0
    for step in range(1, 100):
        source.run(new_event(source))
        if ladle.run(*RUN, wrapper=faulty_disk(KILL_AT_STEP=step)).status == 0:
            break
        if (result := ladle.run(*RUN)).status != 0:
            doubts += 1
            if_in, if_not = re.findall(r"--last-value '(\d+)'", result.failed("may or may not"))
            are_in = event_ids(events) == event_ids(source)
            ladle.run(*RUN, "--", "--last-value", if_in if are_in else if_not).succeeded()
    assert doubts > 0
    assert event_ids(events) == event_ids(source)


@on_servers
@pytest.mark.since(postgres=15)
def test_advice_on_the_table_of_tokens_ends_the_warning(ladle, source, events, sql):
    user = limited_user(events, "SELECT, INSERT")
    save(ladle, source, user, *BY_ID)
    (create,) = re.findall(r"grant SELECT, INSERT and DELETE on this table: (.*)", ladle.run(*RUN).stderr)
    events.run(f"{create}; GRANT SELECT, INSERT, DELETE ON ladle_commits TO {user.user}")
    source.run(new_event(source))
    assert "ladle_commits" not in ladle.run(*RUN).succeeded().stderr
    assert event_ids(events) == [1, 2, 3, 4]


def test_verify_names_the_rows_that_differ_between_two_databases(ladle, source, db):
    to_copies = [*both(source, db), "--to-table", "copies"]
    ladle.run("copy", *to_copies, "--create-table").succeeded()
    ladle.run("verify", *to_copies).succeeded()
    db.run("UPDATE copies SET label = 'New' WHERE id = 1; DELETE FROM copies WHERE id = 2")
    result = ladle.run("verify", *to_copies)
    assert result.status == 1
    assert "id=1: differs in label" in result.stdout
    assert "id=2: 1 more in the source" in result.stdout


@on("postgres")
def test_new_table_gets_its_key_after_its_rows_or_is_not_made(ladle, source, db):
    source.run("CREATE TABLE keyed (k PRIMARY KEY); INSERT INTO keyed VALUES (1), ('1')")
    copy = ["copy", *source.connect_args(), "--table", "keyed", *db.connect_args("to-"), "--create-table"]
    copy += ["--map-column-java", "k=String"]
    ladle.run(*copy).failed("(k)=(1)")
    assert db.query("SELECT to_regclass('keyed')::text") == [(None,)]
    source.run("DELETE FROM keyed WHERE typeof(k) = 'text'")
    ladle.run(*copy, "--after-sql", "INSERT INTO keyed VALUES ('1') ON CONFLICT (k) DO NOTHING").succeeded()
    assert db.query("SELECT k FROM keyed") == [("1",)]
