"""What a sync needs of its source, what it leaves there, and what it does when its position is lost."""

import re
import signal
from dataclasses import replace

import pytest

from rig import MariaDb, MySql, Postgres, ServerDatabase
from rig.postgres import PostgresStandby
from rig.server import HOST, PASSWORD, USER
from tests.e2e.support.dialects import limited_user
from tests.e2e.support.program import wait_until
from tests.e2e.support.standby import await_replay
from tests.e2e.support.syncs import login
from tests.log.support import BINLOGS, ITEMS, SERVERS, Capture, await_idle_slots, on, started

OURS = "FROM pg_replication_slots WHERE database = current_database()"


def advice(capture):
    """The statements that --plan asks for."""
    assert capture.attempt("--plan").status == 1
    return re.findall(r"Run: (.*?;)", capture.report()["items"]["error"])


def is_lost(capture, *mentions):
    before = capture.stored("items")
    capture.refused("items", "--reload", *mentions)
    assert capture.stored("items") == before
    capture.run("--reload", "*")
    return capture.is_equal()


def test_plan_gives_each_missing_grant_and_those_are_enough(ladle, db):
    db.run(ITEMS)
    capture = Capture(ladle, limited_user(db))
    for statement in advice(capture):
        db.run(statement)
    assert capture.run("--plan")
    assert "first time" in capture.report()["items"]["remarks"][0]
    if db.dialect == "postgres":
        assert db.query(f"SELECT 1 {OURS}") == []
    capture.run()
    capture.after("DELETE FROM items WHERE id = 1")
    capture.attempt("--drop").succeeded()


@pytest.mark.parametrize("flavour", [Postgres, MariaDb])
def test_plan_gives_each_missing_setting(ladle, flavour):
    with flavour() as server:
        db = ServerDatabase.create(server, "plain")
        db.run(ITEMS)
        capture = Capture(ladle, db)
        capture.refused("items", "wal_level" if flavour is Postgres else "binlog_format")
        for statement in advice(capture):
            db.run(statement)
        if flavour is Postgres:
            server.stop(signal.SIGINT)
            server.start_again()
        capture.run()
        capture.after("DELETE FROM items WHERE id = 1")


@on("postgres")
def test_applications_updates_never_fail_for_a_publication(ladle, db):
    tables = {
        "bare": "id INT, n INT",
        "deferred": "id INT PRIMARY KEY DEFERRABLE, n INT",
        "keyed": "id INT PRIMARY KEY, n INT",
    }
    capture = started(
        ladle, db, "".join(f"CREATE TABLE {t} ({c}); INSERT INTO {t} VALUES (1, 1);" for t, c in tables.items())
    )
    update = "".join(f"UPDATE {table} SET n = n + 1;" for table in tables)
    capture.after(update, *tables, copied={"bare": "REPLICA IDENTITY FULL", "deferred": "replica identity"})
    db.run("ALTER TABLE keyed DROP CONSTRAINT keyed_pkey")
    capture.run()
    capture.after(update, *tables, copied=dict.fromkeys(tables, "replica identity"))


@on("postgres")
def test_idle_slot_reaches_the_end_and_what_it_holds_is_reported(ladle, db, new_database):
    capture = started(ladle, db)
    new_database("postgres").run("CREATE TABLE noise AS SELECT n FROM generate_series(1, 200000) n")
    [(end,)] = db.query("SELECT pg_current_wal_lsn()")
    result = capture.attempt().succeeded()
    assert capture.report()["items"]["status"] == "unchanged"
    await_idle_slots(db)
    assert db.query(f"SELECT confirmed_flush_lsn >= '{end}' {OURS}") == [("t",)]
    assert re.search(r"The replication slot ladle_shop_\w+ holds back [\d,]+ bytes", result.stdout)


@on("postgres")
def test_slot_that_holds_ever_more_draws_a_warning(ladle, db):
    capture = started(ladle, db, f"{ITEMS}; {ITEMS.replace('items', 'more')}")
    db.run("SELECT pg_logical_emit_message(true, 'noise', repeat('x', 70000000))")
    assert "has grown to" in capture.attempt("--only", "items").succeeded().stderr


@on("postgres")
def test_commit_that_is_not_yet_flushed_arrives(ladle, db):
    started(ladle, db).after("SET synchronous_commit = off; DELETE FROM items WHERE id = 1")


@on("postgres")
@pytest.mark.parametrize("ending", ["--drop", "another mode"])
def test_nothing_is_left_on_the_source(ladle, db, ending):
    capture = started(ladle, db)
    if ending == "--drop":
        capture.attempt("--drop").succeeded()
    else:
        capture.keys["mode"] = "replace"
        capture.run()
    assert db.query(f"SELECT slot_name {OURS} UNION ALL SELECT pubname FROM pg_publication") == []
    assert capture.is_equal()


@on("postgres")
def test_slot_of_another_sync_with_the_same_name_is_left_alone(ladle, db):
    capture = started(ladle, db)
    db.run("DELETE FROM items WHERE id = 1")
    assert "another sync" in capture.attempt("--meta-connect", f"jdbc:sqlite:{ladle.home}/other.db").stdout
    capture.catch_up()


@on("postgres")
@pytest.mark.parametrize("is_made_anew", [False, True])
def test_slot_that_was_dropped_stops_the_job_until_a_reload(ladle, db, is_made_anew):
    capture = started(ladle, db, f"{ITEMS}; {ITEMS.replace('items', 'more')}")
    await_idle_slots(db)
    [(name,)] = db.query(f"SELECT slot_name {OURS}")
    db.run(f"SELECT pg_drop_replication_slot('{name}'); DELETE FROM items WHERE id = 1; DELETE FROM more")
    if is_made_anew:
        db.run(f"SELECT pg_create_logical_replication_slot('{name}', 'pgoutput')")
    assert ("missing" if is_made_anew else "gone") in capture.attempt().stdout
    # The slot that this makes or moves does not have the other table's changes.
    assert capture.attempt("--reload", "more").status == 1
    assert is_lost(capture, "missing")


@on(*BINLOGS)
def test_purged_log_stops_the_job_only_if_it_was_unread(ladle, db):
    def purge():
        newest = db.query("SHOW BINARY LOGS")[-1][0]
        wait_until(
            lambda: db.query(f"PURGE BINARY LOGS TO '{newest}'") or len(db.query("SHOW BINARY LOGS")) == 1,
            "it is purged",
        )

    capture = started(ladle, db, f"{ITEMS}; CREATE TABLE other (n INT)", "items")
    capture.after("INSERT INTO other VALUES (1); FLUSH BINARY LOGS; INSERT INTO other VALUES (2)")
    purge()
    capture.after("DELETE FROM items WHERE id = 1")
    db.run("DELETE FROM items WHERE id = 2; FLUSH BINARY LOGS")
    purge()
    assert is_lost(capture, "no longer")


def replicate(replica, primary):
    """Returns once it has caught up."""
    is_maria = isinstance(primary, MariaDb)
    new_words = not is_maria and primary.version >= (8, 1)
    start = (
        "MASTER_USE_GTID = slave_pos"
        if is_maria
        else "MASTER_AUTO_POSITION = 1, MASTER_SSL = " + str(int(primary.version >= (8,)))
    )
    sql = f"""CHANGE MASTER TO MASTER_HOST = '{HOST}', MASTER_PORT = {primary.port}, MASTER_USER = '{USER}',
        MASTER_PASSWORD = '{PASSWORD}', {start}; START SLAVE"""
    if new_words:
        sql = (
            sql.replace("CHANGE MASTER", "CHANGE REPLICATION SOURCE")
            .replace("MASTER_", "SOURCE_")
            .replace("SLAVE", "REPLICA")
        )
    ServerDatabase(replica, "mysql").run(sql)
    databases = "SELECT 1 FROM information_schema.tables WHERE table_name = 'caught_up'"
    ServerDatabase(primary, "mysql").run("CREATE TABLE shop.caught_up (n INT)")
    wait_until(lambda: ServerDatabase(replica, "mysql").query(databases), "the replica has caught up")


@on("mysql", "mariadb")
def test_job_goes_on_by_gtid_on_a_replica(ladle, kind):
    with SERVERS[kind]() as primary, SERVERS[kind]().with_options("--server-id=2", "--log-slave-updates") as replica:
        if kind == "mariadb":
            ServerDatabase(replica, "mysql").run("RESET MASTER")
            ServerDatabase(primary, "mysql").run("RESET MASTER")
        db = ServerDatabase.create(primary, "shop")
        capture = started(ladle, db, ITEMS, "items")
        db.run("DELETE FROM items WHERE id = 1")
        replicate(replica, primary)
        primary.stop()
        capture.db = replace(db, server=replica)
        capture.keys["from"] = login(capture.db)
        capture.after("INSERT INTO items VALUES (4, 'promoted')")


@on("no-gtids")
def test_without_gtids_another_server_is_refused(ladle, db):
    capture = started(ladle, db)
    with MySql().with_options("--gtid-mode=OFF") as other:
        capture.db = ServerDatabase.create(other, db.name)
        capture.db.run(ITEMS.replace("3", "4"))
        capture.keys["from"] = login(capture.db)
        assert is_lost(capture, "another server")


@on("postgres")
@pytest.mark.since(postgres=17)
@pytest.mark.parametrize("was_ahead", [False, True])
def test_job_goes_on_after_a_failover_unless_it_had_read_what_was_lost(ladle, kind, was_ahead):
    with SERVERS[kind]() as primary, PostgresStandby(primary).with_options("--wal_level=logical") as standby:
        db = ServerDatabase.create(primary, "shop")
        capture = started(ladle, db)
        db.run("DELETE FROM items WHERE id = 1")
        copy = replace(db, server=standby)

        def has_copied_the_slot():
            db.query("SELECT pg_log_standby_snapshot()")
            # The standby refuses to copy a slot that is ahead of it.
            await_replay(standby)
            ServerDatabase(standby, "postgres").query("SELECT pg_sync_replication_slots()")
            capture.run()
            return copy.query("SELECT 1 FROM pg_replication_slots WHERE synced AND NOT temporary")

        wait_until(has_copied_the_slot, "the slot is copied")
        db.run("DELETE FROM items WHERE id = 2")
        wait_until(lambda: len(copy.query("TABLE items")) == 1, "the standby has caught up")
        copy.run("SELECT pg_promote()")
        if was_ahead:
            capture.after("DELETE FROM items")
        copy.run("INSERT INTO items SELECT n, 'promoted' FROM generate_series(10, 999) n")
        capture.db, capture.keys["from"] = copy, login(copy)
        if was_ahead:
            assert is_lost(capture, "not the one")
        else:
            capture.catch_up()


@on("postgres")
def test_slot_lets_go_of_the_log_in_the_run_that_reads_it(ladle, db):
    capture = started(ladle, db)
    for _ in range(2):
        db.run("CHECKPOINT")
        db.run("SELECT pg_logical_emit_message(true, 'noise', repeat('x', 20000000))")
    db.run("CHECKPOINT")
    capture.after("DELETE FROM items WHERE id = 1")
    await_idle_slots(db)
    assert db.query(f"SELECT pg_current_wal_lsn() - restart_lsn < 10000000 {OURS}") == [("t",)]


@on("postgres")
@pytest.mark.parametrize("obstacle", ["none", "one slot", "no slot", "no temporary files"])
def test_large_backlog_arrives_once_and_in_order_with_whatever_the_server_can_spare(ladle, db, obstacle):
    capture = started(ladle, db, "CREATE TABLE items (id INT PRIMARY KEY, label TEXT)", history=True)
    with db.session() as early, db.session() as session:
        early.run("BEGIN; INSERT INTO items VALUES (9000, 'open across all ranges')")
        for n in range(9000):
            session.run(f"INSERT INTO items VALUES ({n}, repeat('x', 1500))")
        early.run("COMMIT")
        if obstacle == "no temporary files":
            session.run(f"ALTER DATABASE {db.name} SET temp_file_limit = 0")
        free = "current_setting('max_replication_slots')::int - (SELECT count(*) FROM pg_replication_slots)"
        left = {"one slot": 1, "no slot": 0}.get(obstacle, 99)
        session.run(f"""SELECT pg_create_physical_replication_slot('taken' || n, false, true)
            FROM generate_series(1, {free} - {left}) n""")
        capture.run()
    assert [event[1] for event in capture.events()] == list(range(9001))
    wait_until(lambda: len(db.query(f"SELECT 1 {OURS}")) == 1, "the temporary slots have gone")
