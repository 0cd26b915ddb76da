"""Every kind of job, with tasks that run twice at once, are killed, or cannot all run together."""

import os
import signal
import time

import pytest

from rig import ServerDatabase
from rig.jdbc import GENERIC_MANAGER, jars_of
from rig.jvm import java_home
from rig.server import PASSWORD
from tests.e2e.support.dialects import limited_user, make_items, make_table, on, on_servers, sessions
from tests.e2e.support.increments import BY_TIME, EVENTS, RECORD_PASSWORD, make_events, new_event
from tests.e2e.support.output import AVRO, ORC, TEXT, assert_same_rows
from tests.e2e.support.program import wait_until
from tests.e2e.test_snapshots import assert_balanced, open_accounts, repeatedly, transfer

ITEMS = ["--table", "items"]
COPIES = "CREATE TABLE copies (id INTEGER PRIMARY KEY, label VARCHAR(100))"
ONE_TASK = "Reading in one task: "


def error_of(result):
    assert result.status == 1, result.stderr
    return result.stderr.splitlines()[-1]


def beside_target(cluster):
    return sorted(path.name for path in cluster.dataset().path.parent.iterdir())


def tables_of(db):
    own = "table_schema = DATABASE()" if db.dialect == "mysql" else "table_schema = 'public'"
    return sorted(name for (name,) in db.query(f"SELECT table_name FROM information_schema.tables WHERE {own}"))


@on("postgres")
@pytest.mark.parametrize("options", [[TEXT, "--validate"], [AVRO, "--direct"], [ORC]], ids=["text", "avro", "orc"])
def test_speculated_tasks_give_the_rows_of_a_local_run_once(unruly, db, options):
    make_table(db, "id INTEGER PRIMARY KEY, price DECIMAL(9,2), note TEXT", "g, g / 7.0, 'a,b' || g", 3000)
    local = unruly.load(db, *ITEMS, "-m", 2, *options, "--runner", "local", target="local")
    unruly.behave(copies=2)
    output = unruly.load(db, *ITEMS, "-m", 2, *options)
    assert unruly.attempts() == 4
    assert sorted(os.listdir(output.path)) == sorted(os.listdir(local.path))
    assert_same_rows(output.rows(), local.rows())
    assert beside_target(unruly) == ["local", "out"]


@on("postgres")
def test_large_objects_and_appended_files_come_back_from_tasks_that_run_one_by_one(unruly, db):
    make_table(db, "id INTEGER PRIMARY KEY, body BYTEA", "g, decode(repeat(md5(g::text), 9), 'hex')", 400)
    db.run("CREATE TABLE copies (id INTEGER, body BYTEA)")
    unruly.behave(copies=2, slots=1)
    for half in ("id <= 200", "id > 200"):
        query = ["--query", f"SELECT * FROM items WHERE {half} AND $CONDITIONS", "--split-by", "id"]
        output = unruly.load(db, *query, "-m", 2, "--append", "--inline-lob-limit", 100)
    assert [part.name for part in output.parts] == [f"part-m-0000{n}" for n in range(4)]
    unruly.ladle.run(*unruly.export_args(db)).succeeded()
    assert_same_rows(db.query("SELECT * FROM copies"), db.query("SELECT * FROM items"))


@on("postgres")
def test_a_value_that_does_not_fit_stops_the_job_or_is_counted(unruly, db):
    make_table(db, "id INTEGER PRIMARY KEY, note TEXT", "g, CASE WHEN g IN (5, 2995) THEN 'a|b' ELSE 'c' END", 3000)
    options = [*ITEMS, "-m", 2, "--fields-terminated-by", "|"]
    assert "column 'note' in the row with id=" in error_of(unruly.attempt(db, *options))
    assert beside_target(unruly) == []
    unruly.attempt(db, *options, "--allow-loss", "delimiters").counted("note", 2)


@on_servers
def test_a_saved_merge_remembers_the_rows_that_its_task_saw(unruly, db):
    make_events(db, 3)
    command = [
        "import",
        *db.connect_args(),
        *EVENTS,
        *BY_TIME,
        "--merge-key",
        "id",
        "--target-dir",
        f"{unruly.uri}/out",
    ]
    unruly.ladle.run("job", RECORD_PASSWORD, "--create", "nightly", "--", *command).succeeded()
    assert "Imported 3 rows" in unruly.ladle.run("job", "--exec", "nightly").summary
    # This change bears an old time, so only the memory of the first run tells it from its neighbours.
    db.run(f"UPDATE events SET label = 'changed' WHERE id = 2; {new_event(db)}")
    assert "Imported 2 rows" in unruly.ladle.run("job", "--exec", "nightly").summary
    assert_same_rows([row[:2] for row in unruly.dataset().rows()], db.query("SELECT id, label FROM events"))


@on_servers
def test_all_tables_are_one_job_and_one_moment_and_a_bad_table_stops_no_other(unruly, db):
    make_table(db, "id INTEGER PRIMARY KEY, balance INTEGER, a INT, b INT, c INT, d INT", "g, 0, 1, 1, 1, 1", 100_000)
    db.run("CREATE TABLE ledger (id INTEGER PRIMARY KEY, moves INTEGER); INSERT INTO ledger VALUES (1, 0)")
    make_table(db, "id INTEGER PRIMARY KEY, note VARCHAR(9)", "g, 'a,b'", 50, "bad")
    change = "BEGIN; UPDATE items SET balance = balance + 1 WHERE id = {}; UPDATE ledger SET moves = moves + 1; COMMIT"
    options = ["--warehouse-dir", unruly.uri, "-m", 2, "--fields-terminated-by", ","]
    with repeatedly(db, lambda rng: change.format(rng.randint(1, 100_000))):
        result = unruly.ladle.run("import-all-tables", *db.connect_args(), *options)
    assert "1 of 3 tables failed" in error_of(result)
    assert unruly.attempts() == 2
    assert beside_target(unruly) == ["items", "ledger"]
    items = unruly.dataset("items")
    ((_, moves),) = unruly.dataset("ledger").rows()
    assert len(items.parts) == 2
    assert sum(int(row[1]) for row in items.rows()) == int(moves) > 0


def test_mysql_tasks_align_under_a_lock_or_else_one_does_the_work(unruly, mysql_without_binlog):
    db = ServerDatabase.create(mysql_without_binlog, "aligning")
    open_accounts(db)
    reader = limited_user(db)
    with repeatedly(db, transfer):
        result = unruly.attempt(reader, *ITEMS, "-m", 3).succeeded()
        assert ONE_TASK + "to share a snapshot, connections need the LOCK TABLES privilege" in result.stderr
        assert len(unruly.dataset().parts) == 1
        assert_balanced(unruly.dataset())

        db.run(f"GRANT LOCK TABLES ON aligning.* TO {reader.user}")
        output = unruly.load(reader, *ITEMS, "-m", 3, target="locked")
        assert len(output.parts) == 3
        assert_balanced(output)


def test_a_mysql_task_that_hangs_cannot_keep_the_table_locked(unruly, mysql_without_binlog):
    db = ServerDatabase.create(mysql_without_binlog, "hanging")
    open_accounts(db)
    with db.session() as writer:
        # While this is open the job waits for its lock, with every task at its gate.
        writer.run("BEGIN; UPDATE items SET balance = balance WHERE id = 1")
        running = unruly.start(db, *ITEMS, "-m", 2)
        wait_until(lambda: sessions(db, "info LIKE 'LOCK TABLES%'"), "the job asks for its lock")
        frozen = [running.process.pid, int(unruly.tasks()[0].name)]
        for process in frozen:
            os.kill(process, signal.SIGSTOP)
        writer.run("COMMIT")
        began = time.monotonic()
        writer.run("UPDATE items SET balance = balance WHERE id = 2")
        waited = time.monotonic() - began
    for process in frozen:
        os.kill(process, signal.SIGCONT)
    assert 0.3 < waited < 2
    assert ONE_TASK in running.wait().succeeded().stderr
    assert_balanced(unruly.dataset())


@on("mysql")
def test_mysql_is_read_by_one_task_where_the_queue_has_no_room_for_all(unruly, db):
    open_accounts(db)
    unruly.behave(slots=2)
    unruly.configure({"ladle.yarn.gather-seconds": 1})
    result = unruly.attempt(db, *ITEMS, "-m", 3).succeeded()
    assert ONE_TASK + "to share MySQL's snapshot all 3 must run at once" in result.stderr
    assert_balanced(unruly.dataset())


@on("mysql")
def test_a_mysql_task_that_cannot_rejoin_the_snapshot_fails_the_job(unruly, db):
    open_accounts(db)
    running = unruly.start(db, *ITEMS, "-m", 2, "--max-rows-per-second", 500, "--retries", 0)
    unruly.await_rows(running, 2)
    unruly.kill_a_task()
    assert "cannot rejoin the job's snapshot" in error_of(running.wait())
    assert beside_target(unruly) == []


@on("postgres")
def test_the_tasks_of_a_killed_job_end_and_remove_its_passwords(unruly, db):
    make_items(db, 10_000)
    unruly.configure({"ladle.storage.lease-seconds": 3})
    running = unruly.start(db, *ITEMS, "-m", 1, "--max-rows-per-second", 100)
    unruly.await_rows(running, 1)
    running.signal(signal.SIGKILL)
    wait_until(lambda: not unruly.tasks() and not sessions(db) and not unruly.run_files(), "the tasks are gone")
    assert_same_rows(unruly.load(db, *ITEMS).rows(), db.query("SELECT * FROM items"))
    assert beside_target(unruly) == ["out"]


@on("postgres")
def test_tasks_get_the_password_of_this_machine_and_the_configuration_gets_no_secret(unruly, db):
    make_items(db, 10)
    unruly.ladle.environment["PGPASSWORD"] = PASSWORD
    unruly.configure(
        {
            "fs.s3a.secret.key": "hush",
            "fs.azure.account.key.lake.dfs.core.windows.net": "hush",
            "ladle.hs2-url": "jdbc:hive2://localhost/;password=hush",
            "my.url": "jdbc:mysql://etl:hush@localhost/shop",
            "mapreduce.map.java.opts": "-Djavax.net.ssl.keyStorePassword=hush",
            "mapreduce.job.priority": "HIGH",
        }
    )
    unruly.ladle.run("import", *db.connect_args()[:4], *ITEMS, "--target-dir", f"{unruly.uri}/out").succeeded()
    assert len(unruly.dataset().rows()) == 10
    (configuration,) = unruly.nodes.glob("*/ladle-job.xml")
    assert "HIGH" in configuration.read_text()
    assert "hush" not in configuration.read_text()


@on_servers
@pytest.mark.parametrize("options", [[], ["--staging-table", "staged"], ["--commit", "per-task"]], ids=repr)
def test_speculated_tasks_load_each_row_once(unruly, db, options):
    rows = unruly.put_items(3, 500)
    db.run(f"{COPIES}; {COPIES.replace('copies', 'staged')}")
    unruly.behave(copies=2)
    result = unruly.ladle.run(*unruly.export_args(db, "-m", 2, "--validate", *options)).succeeded()
    assert "1,500 inserted" in result.stderr
    assert_same_rows(db.query("SELECT * FROM copies"), rows)
    assert db.query("SELECT * FROM staged") == []
    assert tables_of(db) == ["copies", "staged"]


@on_servers
@pytest.mark.parametrize(("record", "cause"), [("x,bad", "line 1 of"), ("7,again", "uplicate")])
def test_a_failed_export_leaves_no_row_and_no_table(unruly, db, record, cause):
    unruly.put_items(2, 100)
    unruly.put("out/part-m-00002", f"{record}\n".encode())
    db.run(COPIES)
    assert cause in error_of(unruly.ladle.run(*unruly.export_args(db)))
    assert db.query("SELECT * FROM copies") == []
    assert tables_of(db) == ["copies"]


@on("postgres")
def test_an_upsert_is_one_task_in_which_the_last_record_wins(unruly, db):
    unruly.put("out/part-m-00000", b"1,first\n2,first\n")
    unruly.put("out/part-m-00001", b"1,last\n")
    db.run(f"{COPIES}; INSERT INTO copies VALUES (2, 'old')")
    unruly.behave(copies=2)
    result = unruly.ladle.run(*unruly.export_args(db, "--update-key", "id", "--update-mode", "allowinsert"))
    assert "Loading in one task: of the records with one key, the last must win." in result.succeeded().stderr
    assert "1 inserted, 2 updated" in result.stderr
    assert_same_rows(db.query("SELECT * FROM copies"), [("1", "last"), ("2", "first")])


@on("mysql")
def test_a_table_whose_unique_key_holds_the_start_of_a_column_is_loaded_by_several_tasks(unruly, db):
    rows = unruly.put_items(2, 10)
    db.run("CREATE TABLE copies (id INTEGER, label VARCHAR(100), UNIQUE (id, label(5)))")
    result = unruly.ladle.run(*unruly.export_args(db, "-m", 2)).succeeded()
    assert "Loading in one task" not in result.stderr
    assert_same_rows(db.query("SELECT * FROM copies"), rows)


@on("mysql")
def test_rejects_and_skipped_lines_reach_the_user(unruly, db):
    unruly.put("out/a.csv", b"id,label\n1,one\nx,bad\n")
    unruly.put("out/b.csv", b"id,label\n1,again\n2,two\n")
    db.run(COPIES)
    rejects = unruly.ladle.home / "rejects"
    result = unruly.ladle.run(*unruly.export_args(db, "--rejects", f"file://{rejects}")).succeeded()
    assert "b.csv': the header on line 1" in result.stderr
    assert sorted(rejects.read_text().splitlines()) == ["1,again", "x,bad"]
    assert len(rejects.with_suffix(".reasons").read_text().splitlines()) == 2
    assert_same_rows(db.query("SELECT * FROM copies"), [("1", "one"), ("2", "two")])


@on("postgres")
def test_a_user_who_may_make_no_table_exports_in_one_task(unruly, db):
    rows = unruly.put_items(2, 10)
    db.run(COPIES)
    result = unruly.ladle.run(*unruly.export_args(limited_user(db, "SELECT, INSERT"))).succeeded()
    assert "Loading in one task: no staging table could be made" in result.stderr
    assert_same_rows(db.query("SELECT * FROM copies"), rows)


@on("mysql")
def test_a_task_whose_rows_cannot_be_rolled_back_is_not_repeated(unruly, db):
    unruly.put_items(1, 10_000)
    db.run("CREATE TABLE copies (id INTEGER, label VARCHAR(100)) ENGINE = MyISAM")
    running = unruly.ladle.start(*unruly.export_args(db, "--commit", "per-task", "--max-rows-per-second", 500))
    wait_until(lambda: db.query("SELECT 1 FROM copies LIMIT 1"), "rows are in")
    unruly.kill_a_task()
    assert "cannot be rolled back" in error_of(running.wait())
    assert db.query("SELECT id FROM copies GROUP BY id HAVING COUNT(*) > 1") == []


@on("mysql")
def test_a_copy_makes_its_table_in_another_database(unruly, db, new_database):
    make_items(db, 5000)
    with new_database("postgres") as other:
        login = ["--to-connect", other.url, "--to-username", other.user, "--to-password", other.password]
        unruly.ladle.run("copy", *db.connect_args(), *ITEMS, *login, "--create-table", "-m", 2).succeeded()
        assert_same_rows(other.query("SELECT * FROM items"), db.query("SELECT * FROM items"))
        assert tables_of(other) == ["items"]
    assert unruly.attempts() == 2


@on("postgres")
def test_a_jdbc_driver_is_shipped_and_its_connections_share_a_snapshot_and_a_staging_table(unruly, db):
    open_accounts(db)
    db.run("CREATE TABLE copies (LIKE items)")
    unruly.ladle.environment.update(JAVA_HOME=str(java_home()), LADLE_JAVA_OPTIONS="-XX:TieredStopAtLevel=1")
    bridged = ["-libjars", *jars_of("postgresql"), *db.connect_args(), *GENERIC_MANAGER, "-m", 2]
    with repeatedly(db, transfer):
        unruly.ladle.run("import", *bridged, *ITEMS, "--target-dir", f"{unruly.uri}/out").succeeded()
    assert_balanced(unruly.dataset())
    unruly.ladle.run("export", *bridged, "--table", "copies", "--export-dir", f"{unruly.uri}/out").succeeded()
    assert unruly.attempts() == 4
    assert_same_rows(db.query("SELECT * FROM copies"), unruly.dataset().rows())
    assert tables_of(db) == ["copies", "items"]


@on("postgres")
def test_what_the_nodes_cannot_reach_is_refused_before_any_task_starts(unruly, db, new_database):
    make_items(db, 10)
    db.run(COPIES)
    ladle, way_out = unruly.ladle, "add --runner local"
    local = ["import", *db.connect_args(), *ITEMS, "--target-dir", f"file://{ladle.target.path}"]
    ladle.run(*local).failed(f"cannot reach '{ladle.target.path}'", way_out)
    assert os.listdir(ladle.target.path.parent) == []
    ladle.run("import", "-jt", "local", *local[1:]).succeeded()
    ladle.run("export", *db.connect_args(), "--table", "copies", "--export-dir", local[-1]).failed(
        "local path", way_out
    )
    assert tables_of(db) == ["copies", "items"]
    with new_database("sqlite") as file:
        make_items(file, 10)
        unruly.attempt(file, *ITEMS).failed("SQLite file", way_out)
    del ladle.environment["HADOOP_HOME"]
    unruly.attempt(db, *ITEMS).failed("needs the hadoop command", way_out)
    assert unruly.attempts() == 0
