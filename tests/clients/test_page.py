"""The web page, in a real browser."""

import json
import shutil
import signal

from rig.server import HOST
from tests.e2e.support.dialects import DIALECTS, at_row, stuck_sessions
from tests.e2e.support.increments import BY_ID, EVENTS, AsJob, make_events
from tests.e2e.support.metastore import Metastore
from tests.e2e.support.program import wait_until
from tests.e2e.support.shell import FILES_LINK, WIDGETS, database_link, job_line, run_script, stuck_source

ENTER = "\ue007"
MARKUP = "<img src=x onerror=document.title=1>/..%2F"


def add_jobs(ladle, db, *jobs):
    db.run(WIDGETS)
    run_script(ladle, database_link(db), FILES_LINK, *jobs).succeeded()


def open_page(browser, server):
    browser.open(f"http://{HOST}:{server.port}/#token={server.token}")
    browser.wait_for("#connection", "Live")


def facts(browser):
    browser.wait_for("dialog dl")
    return dict(zip(browser.texts("dialog dt"), browser.texts("dialog dd"), strict=True))


def test_page_asks_for_the_token_and_loads_nothing_from_elsewhere(browser, server):
    origin = f"http://{HOST}:{server.port}/"
    browser.open(origin)
    browser.type("#token", "guess" + ENTER)
    browser.wait_for("#refusal")
    assert not browser.texts("main")
    browser.type("#token", server.token + ENTER)
    browser.wait_for("#jobs", "There are no jobs yet")
    loaded = browser.evaluate("performance.getEntriesByType('resource').map((entry) => entry.name)")
    assert {name.partition("sqoop/v1/")[0] for name in loaded} == {origin}
    browser.click("#sign-out")
    browser.wait_for("#sign-in")

    open_page(browser, server)
    assert browser.evaluate("location.href") == origin
    assert browser.complaints() == []


def test_job_is_started_and_its_run_shows_in_the_history_and_the_chart(browser, ladle, db, server):
    add_jobs(ladle, db, job_line(ladle, "widgets"), job_line(ladle, "idle"), "disable job -n idle")
    open_page(browser, server)
    assert browser.texts("#jobs button:disabled") == ["Start"]
    browser.click("[aria-label='Start widgets']")
    browser.wait_for("#runs tr", "succeeded")
    assert len(list(ladle.target.path.iterdir())) > 0
    browser.click("#chart g")
    assert facts(browser).items() >= {"State": "succeeded", "Rows": "3"}.items()
    browser.click("dialog button")

    browser.click("[aria-label='Start widgets']")
    browser.wait_for("#runs tr", "failed")
    assert browser.texts("#totals dd")[::3] == ["2", "1"]
    assert browser.evaluate(
        "[...document.querySelectorAll('#chart rect:not(.slot)')].map((bar) => bar.classList[0])"
    ) == [
        "succeeded",
        "failed",
    ]
    browser.type("#filter", "idl")
    assert browser.texts("#jobs .link") == ["idle"]
    browser.click("#jobs .link")
    browser.wait_for("#runs", "no runs yet")
    assert browser.texts("#history-title") == ["History of idle"]
    assert browser.complaints() == []


def test_live_run_is_stopped_and_a_lost_server_is_reported(browser, ladle, db, server):
    add_jobs(ladle, db, job_line(ladle, "slow", stuck_source(DIALECTS["postgres"])), "start job -n slow")
    open_page(browser, server)
    wait_until(lambda: stuck_sessions(db), "the query is stuck")
    browser.wait_for("#live li", "rows")
    assert browser.texts("#live progress")
    browser.click("#live [data-action=stop]")
    browser.wait_for("#runs tr", "stopped")
    assert not browser.texts("#live-section")
    assert not ladle.target.surroundings()

    run_script(ladle, "disable link -n db").succeeded()
    browser.click("[aria-label='Start slow']")
    browser.wait_for("#notice", "disabled")
    ladle.run("server", "stop").succeeded()
    browser.wait_for("#connection", "does not answer")


def test_names_and_errors_stay_text(browser, ladle, db, server):
    add_jobs(ladle, db, job_line(ladle, f"'{MARKUP}'", f"--from-fromJobConfig-tableName '{MARKUP}'"))
    open_page(browser, server)
    browser.click("#jobs [data-action=start]")
    browser.wait_for("#runs tr", "failed")
    browser.click("#jobs td .link")
    browser.wait_for("#history-title", MARKUP)
    browser.click("#runs .link")
    browser.wait_for("dialog pre", MARKUP)
    assert browser.texts("dialog h2") == [f"Run #1 of {MARKUP}"]
    assert browser.evaluate("[document.images.length, document.title]") == [0, "Ladle"]
    assert browser.complaints() == []


def test_older_runs_are_shown_on_demand(browser, ladle, db, server):
    add_jobs(ladle, db, job_line(ladle, "j"))
    ladle.run("server", "stop").succeeded()
    ladle.run("repositorydump", "-o", "dump", name="sqoop2-tool").succeeded()
    dump = json.loads((ladle.home / "dump").read_text())
    times = [{"creation-date": n * 1000, "last-update-date": n * 1000 + 500} for n in range(1, 71)]
    dump["submissions"]["submissions"] = [{"job-name": "j", "status": "SUCCEEDED", **each} for each in times]
    (ladle.home / "dump").write_text(json.dumps(dump))
    shutil.rmtree(server.folder)
    ladle.run("repositoryload", "-i", "dump", name="sqoop2-tool").succeeded()
    open_page(browser, server.start())
    assert len(browser.texts("#runs tr")) == 50
    browser.click("#more button")
    browser.wait_for("#runs tr", "1970-01-01 00:00:01")
    assert (len(browser.texts("#runs tr")), browser.texts("#more")) == (70, [])


def test_metastore_shows_its_saved_jobs(browser, ladle, db):
    make_events(db, 3)
    metastore = Metastore(ladle).start()
    runs = AsJob(ladle, db, *EVENTS, *BY_ID, store=metastore.args)
    runs.run()
    running = runs.start("--last-value", 0, *at_row(3, DIALECTS["postgres"].never_ends))
    open_page(browser, metastore)
    browser.wait_for("#live li", "nightly")
    assert not browser.texts("[data-action=start], [data-action=stop]")
    running.signal(signal.SIGKILL)
    browser.click("#jobs td .link")
    browser.wait_for("#runs tr", "succeeded")
    browser.wait_for("#runs tr", "killed")
    browser.click("#runs tr:last-child .link")
    assert facts(browser).items() >= {"Rows": "3", "Last value": "3"}.items()
    assert browser.complaints() == []
