"""The web page in a real browser, with Sqoop 2's jobs: signing in, acting on them, and what a run shows."""

import re

import pytest

from tests.clients.browser import ENTER, ESCAPE, TAB
from tests.clients.page import Page, button
from tests.e2e.support.dialects import make_items
from tests.e2e.support.program import wait_until
from tests.e2e.support.server import HDFS, stuck_job

MARKUP = "<img src=x onerror=document.title=1>/..%2F"
ROWS = 20_000


@pytest.fixture
def shop(server, db):
    make_items(db, ROWS)
    server.database_link(db)
    server.files_link()
    return server


def appending_job(server, name, **reads):
    writes = {"outputDirectory": server.ladle.home / "out", "appendMode": True}
    return server.job(name, "db", "files", {"tableName": "items", **reads}, writes, numExtractors=1)


def runs(server):
    return [(run["job-name"], run["state"]) for run in server.call("GET", "runs")["runs"]]


def wait_until_at_rest(browser, job):
    """By then, whatever the clicks have asked for has reached the server."""
    browser.wait_for(button("start", job))


def test_page_asks_for_the_token_and_loads_nothing_from_elsewhere(browser, server):
    origin = f"{server.url}/"
    browser.open(origin)
    browser.type("#token", "guess" + ENTER)
    browser.wait_for("#refusal")
    assert not browser.texts("main")
    browser.type("#token", server.token + ENTER)
    browser.wait_for("#rows", "ladle job --create")
    loaded = browser.evaluate("performance.getEntriesByType('resource').map((entry) => entry.name)")
    assert {name.partition("sqoop/v1/")[0] for name in loaded} == {origin}
    browser.click("#sign-out")
    browser.wait_for("#sign-in")

    Page(browser, server)
    assert browser.evaluate("location.href") == origin
    assert browser.complaints() == []


def test_token_leaves_the_address_and_the_job_stays(browser, shop):
    appending_job(shop, "orders")
    Page(browser, shop, job="orders")
    assert (browser.texts("#job h2"), browser.evaluate("location.hash")) == (["orders"], "#job=orders")


@pytest.mark.parametrize("pause_ms", [0, 300, 700])
def test_two_clicks_on_start_make_one_run(browser, shop, pause_ms):
    appending_job(shop, "items")
    page = Page(browser, shop)
    browser.click_twice(browser.middle(button("start", "items")), pause_ms)
    page.wait_for_job("items", "succeeded")
    wait_until_at_rest(browser, "items")
    assert runs(shop) == [("items", "succeeded")]


@pytest.mark.parametrize("view", [{}, {"state": "running"}])
def test_two_clicks_on_stop_neither_start_the_job_nor_stop_the_next(browser, shop, db, view):
    for name in ("first", "second"):
        shop.act(stuck_job(shop, db, name, ROWS, directory=name), "start")
    page = Page(browser, shop, **view)
    for name in ("first", "second"):
        wait_until(lambda name=name: re.search(r"\b\d+,\d{3}\b", page.wait_for_job(name, "running")), "rows move")
    browser.click_twice(browser.middle(button("stop", "first")), 300)
    wait_until(lambda: ("first", "stopped") in runs(shop), "it stops")
    browser.wait_for(button("stop", "second"))
    assert runs(shop) == [("second", "running"), ("first", "stopped")]

    facts = page.open_run("first")
    assert (facts["State"], facts["Rows committed"]) == ("stopped", "none recorded")
    assert 1000 < int(facts["Rows read"].replace(",", "")) < ROWS


def test_second_click_on_the_next_page_starts_no_job_of_that_page(browser, shop):
    for number in range(110):
        appending_job(shop, f"job{number:03}")
    Page(browser, shop)
    # What the buttons are like when they first show, however slow this machine is.
    browser.evaluate("""new MutationObserver((_, observer) => {
        const start = document.querySelector('[data-action=start][data-job=job060]');
        if (start) { start.click(); observer.disconnect(); }
    }).observe(document.body, {childList: true, subtree: true})""")
    browser.click("#pages [data-key=Next]")
    wait_until_at_rest(browser, "job060")
    assert runs(shop) == []


def test_only_a_run_without_a_free_place_waits_and_one_that_never_began_has_no_start(browser, idle, db):
    make_items(db, ROWS)
    server = idle.start({"ladle.server.concurrency": 1})
    server.database_link(db)
    server.files_link()
    appending_job(server, "next")
    server.act(stuck_job(server, db, "stuck", ROWS), "start")
    assert server.call("GET", "board?job=stuck")["job"]["state"] in ("starting", "running")
    server.act("next", "start")
    page = Page(browser, server)
    page.wait_for_job("next", "queued", "Waiting for a free place")
    browser.click(button("stop", "next"))
    page.wait_for_job("next", "stopped")
    facts = page.open_run("next")
    assert (facts.keys() & {"Started", "Time", "Asked for"}, facts["External ID"]) == ({"Asked for"}, "job_local_0002")


def test_refusal_and_lost_server_are_explained_until_it_is_back(browser, shop):
    appending_job(shop, "items")
    appending_job(shop, "off")
    shop.call("PUT", "job/off/disable")
    shop.call("PUT", "link/db/disable")
    page = Page(browser, shop)
    page.wait_for_job("off", "disabled")
    browser.click(button("start", "items"))
    browser.wait_for("#notice", "Link 'db' is disabled")
    wait_until_at_rest(browser, "items")
    assert not browser.texts(button("start", "off"))

    shop.ladle.run("server", "stop").succeeded()
    browser.wait_for("#connection", "does not answer")
    browser.click(button("start", "items"))
    browser.wait_for("#notice", "Cannot start items. The server does not answer.")
    shop.start()
    browser.wait_for("#connection", "Live")
    assert not browser.texts("#notice")


def test_job_is_started_and_its_run_is_read_by_keyboard_alone(browser, shop):
    for name in ("a", "b"):
        appending_job(shop, name)
    page = Page(browser, shop)

    def focused():
        return browser.evaluate("document.activeElement.ariaLabel")

    def tab_to(label):
        wait_until(lambda: focused() == label or browser.press(TAB), f"the focus is on {label}")

    tab_to("Start a")
    browser.wait_for(button("start", "a"))
    browser.press(ENTER)
    page.wait_for_job("a", "succeeded")
    assert focused() == "Start a"
    tab_to("Run 1 of a: succeeded")
    browser.press(ENTER)
    assert page.facts()["Rows committed"] == "20,000"
    browser.press(ESCAPE)
    wait_until(lambda: "run=" not in browser.evaluate("location.hash"), "the run leaves the address")
    assert (browser.texts("dialog"), focused()) == ([], "Run 1 of a: succeeded")


def test_run_shows_the_values_that_it_changed(browser, shop, db):
    db.run("CREATE TABLE days (id INT PRIMARY KEY, day DATE); INSERT INTO days VALUES (1, 'infinity'), (2, 'infinity')")
    lake = shop.link("lake", HDFS, uri="file:///", configOverrides={"ladle.allow-loss": "all"})
    writes = {"outputDirectory": shop.ladle.target.path, "outputFormat": "PARQUET_FILE"}
    shop.run(shop.job("days", "db", lake, {"tableName": "days"}, writes))
    page = Page(browser, shop, state="changed")
    page.wait_for_job("days", "succeeded", "2 values changed")
    page.open_run("days")
    assert browser.texts("dialog td") == ["day", "range", "2"]


def test_names_and_errors_stay_text_and_an_error_can_be_selected(browser, shop):
    appending_job(shop, MARKUP, tableName=MARKUP)
    page = Page(browser, shop)
    browser.click(button("start", MARKUP))
    page.wait_for_job(MARKUP, "failed")
    browser.click("#rows .name")
    browser.wait_for("#job h2", MARKUP)
    browser.click("#rows .outcome")
    assert browser.wait_for("dialog pre", MARKUP) == [shop.act(MARKUP, "status")["error-summary"]]
    assert browser.texts("dialog h2") == [f"Run 1 of {MARKUP}"]
    assert browser.evaluate("[document.images.length, document.title]") == [0, "Ladle (1 failed)"]

    browser.drag(browser.middle("dialog pre"), (5, 5))
    assert (len(browser.texts("dialog")), browser.evaluate("getSelection().isCollapsed")) == (1, False)
    browser.drag((5, 5), (5, 5))
    wait_until(lambda: not browser.texts("dialog"), "a click beside it closes the dialog")
    assert browser.complaints() == []
