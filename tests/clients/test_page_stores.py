"""The web page in a real browser, with the saved jobs and syncs of local and shared stores."""

import signal
import time

import pytest

from rig import ServerDatabase
from rig.server import PASSWORD, free_port
from tests.clients.page import Page
from tests.e2e.support.dialects import DIALECTS, at_row, make_items
from tests.e2e.support.gate import held_at_row
from tests.e2e.support.increments import BY_ID, EVENTS, AsJob, make_events, store_args
from tests.e2e.support.metastore import Metastore
from tests.e2e.support.program import wait_until
from tests.e2e.support.syncs import Sync, appended, entry, login
from tests.log.support import SERVERS, started

NEVER_ENDS = DIALECTS["postgres"].never_ends


def test_one_page_has_the_jobs_and_syncs_of_every_store(browser, ladle, db, idle, new_database):
    make_events(db, 3)
    with new_database("postgres") as shared, new_database("mysql") as finance:
        metastore = Metastore(ladle).start()
        for store in ([], metastore.args, store_args(shared), store_args(finance)):
            AsJob(ladle, db, *EVENTS, "--delete-target-dir", store=store).run()
        Sync(ladle, db).run()
        Sync(ladle, db, **{f"meta-{key}": value for key, value in login(finance).items()}).run()
        settings = {"ladle.server.store.down.url": f"jdbc:postgresql://127.0.0.1:{free_port()}/none"}
        for prefix, store in {
            "sqoop.metastore.client.autoconnect": shared,
            "ladle.server.store.finance": finance,
        }.items():
            settings |= {f"{prefix}.url": store.url, f"{prefix}.username": store.user, f"{prefix}.password": PASSWORD}
        server = idle.start(settings)
        server.job(
            "nightly", server.database_link(db), server.files_link(), {"tableName": "t"}, {"outputDirectory": "o"}
        )

        page = Page(browser, server)
        page.wait_for_names(*["nightly"] * 4, "shop", "shop", "nightly")
        assert sorted(line.split(" · ")[0] for line in browser.texts("#rows td:first-child small")) == [
            *(f"Saved job{store}" for store in ("", " in finance", " in metastore", " in shared")),
            "Sqoop 2 job",
            "Sync",
            "Sync in finance",
        ]
        assert len(browser.texts("[data-action=start]")) == 1
        browser.wait_for("#problems", "Saved jobs in down")
        browser.choose("kind", "sync")
        page.wait_for_names("shop", "shop")
        page.go(job="nightly", **{"in": "job@finance"})
        assert page.facts("#job").items() >= {"Kind": "Saved job in finance", "From": "events"}.items()
        server.running.signal(signal.SIGTERM).succeeded()


def test_store_of_an_older_release_is_not_upgraded_by_a_look(browser, ladle, db, idle):
    db.run("CREATE TABLE ladle_format (version INTEGER PRIMARY KEY); INSERT INTO ladle_format VALUES (1), (2)")
    store = {"url": db.url, "username": db.user, "password": PASSWORD}
    Page(browser, idle.start({f"ladle.server.store.old.{key}": value for key, value in store.items()}))
    browser.wait_for("#problems", "The store has format 2")
    assert db.query("SELECT MAX(version) FROM ladle_format") == [("2",)]


@pytest.mark.parametrize("watcher", ["metastore", "server", "server, through the metastore"])
def test_saved_job_shows_its_rows_while_it_runs_and_after_it_is_killed(browser, ladle, db, idle, watcher):
    make_items(db, 20_000)
    metastore = Metastore(ladle).start()
    job = AsJob(ladle, db, "--table", "items", *BY_ID, "-m", 1, store=metastore.args)
    job.run()
    running = job.start("--last-value", 0, *at_row(19_999, NEVER_ENDS))
    settings = {"sqoop.metastore.client.autoconnect.url": metastore.url} if "," in watcher else {}
    page = Page(browser, metastore if watcher == "metastore" else idle.start(settings))
    page.wait_for_job("nightly", "running")
    page.open_run("nightly")
    wait_until(lambda: "," in page.facts()["Rows read"], "it has read thousands")
    running.signal(signal.SIGKILL)
    browser.wait_for("dialog .state", "killed")
    assert "," in page.facts()["Rows read"]
    assert page.open_run("nightly", run=1).items() >= {"Rows committed": "20,000", "Last value": "20000"}.items()
    assert browser.complaints() == []


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_run_that_outlives_its_metastore_is_unknown_until_it_has_succeeded(browser, ladle, db, how):
    make_events(db, 3)
    metastore = Metastore(ladle).start()
    job = AsJob(ladle, db, *EVENTS, store=metastore.args)
    with held_at_row(db, 3, job.start) as running:
        metastore.running.signal(how)
        page = Page(browser, metastore.start())
        page.wait_for_job("nightly", "outcome unknown")
        assert browser.texts("#totals .unknown b") == ["1"]
    running.wait().succeeded()
    page.wait_for_job("nightly", "succeeded")
    assert page.open_run("nightly")["Rows committed"] == "3"


def test_failed_tables_show_their_reasons_and_a_wrong_option_is_a_failed_run(browser, ladle, db, server):
    db.run("CREATE TABLE days (day DATE); INSERT INTO days VALUES ('infinity'); CREATE TABLE fine AS SELECT 1 AS id")
    all_tables = ["import-all-tables", *db.connect_args(), "--warehouse-dir", "lake", "--as-parquetfile"]
    ladle.run("job", "--create", "all", "--", *all_tables).succeeded()
    execute = ["job", "--exec", "all", "--", "--password", PASSWORD, "--delete-target-dir"]
    assert ladle.run(*execute).status == 1
    page = Page(browser, server)
    assert page.open_run("all")["Rows committed"] == "1"
    page.wait_for_row("dialog tbody tr", "days", "--allow-loss range")

    ladle.run(*execute, "--allow-loss", "range").succeeded()
    page.open_run("all")
    assert browser.texts("dialog td") == ["days.day", "range", "1"]

    ladle.run(*execute, "--no-such-option").failed("no-such-option")
    page.go()
    page.wait_for_job("all", "failed", "no-such-option")


def test_sync_shows_each_tables_state_lag_and_schema_changes(browser, ladle, db, server):
    make_events(db, 3)
    db.run("CREATE TABLE strict AS SELECT 1 AS id")
    sync = Sync(ladle, db, appended(), entry("strict", on_schema_change="stop"))
    sync.run()
    db.run("ALTER TABLE events ADD note TEXT; ALTER TABLE strict ADD note TEXT")
    for _ in range(2):
        sync.refused("strict")
    page = Page(browser, server)
    page.wait_for_job("shop", "failed", "2 tables, lag")
    browser.click("#rows .name")
    page.wait_for_row("#tables tbody tr:first-child", "strict", "failed", "on-schema-change is stop", " s")
    page.wait_for_row("#tables tbody tr:last-child", "events", "append", "unchanged", "The source gained 'note'.", " s")

    sync.keys["from"]["password"] = "wrong"
    assert sync.attempt().status == 1
    page.wait_for_row("#rows tr:first-child", "Run 4", "failed", "password")


def test_following_sync_shows_its_held_log_and_is_behind_once_it_hangs(browser, ladle, server):
    with SERVERS["postgres"]() as postgres:
        db = ServerDatabase.create(postgres, "shop")
        follower = started(ladle, db).follow().wait_until_started()
        page = Page(browser, server, job="shop")
        db.run("ALTER TABLE items ADD note TEXT; INSERT INTO items VALUES (4, 'd', 'new')")
        page.wait_for_row("#tables tbody tr", "items", "log", "The source gained 'note'.")
        facts = page.facts("#job")
        assert ("running" in facts["Latest run"], "by the slot ladle_shop" in facts["Log held back"]) == (True, True)
        assert not browser.texts(".behind")
        follower.stop()
        browser.wait_for("#job .state", "stopped")

    # The status that it would have left two minutes ago.
    store = ["eval", "--connect", f"sqlite:{server.folder}/store.db", "--query"]
    stale = f"json_set(status, '$.tables.items.fresh_at', {int(time.time() - 120) * 1000})"
    ladle.run(*store, f"UPDATE ladle_sync_status SET status = {stale}").succeeded()
    page.wait_for_row("#tables tbody tr", "behind", "2 min")
    assert browser.texts("#totals .behind b") == ["1"]
