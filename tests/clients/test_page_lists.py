"""The web page's lists in a real browser, with 2,000 jobs and 100,000 runs."""

import json
import sqlite3
import time
from contextlib import closing
from datetime import UTC, datetime

import pytest

from tests.clients.page import Page
from tests.e2e.support.program import Ladle, wait_until
from tests.e2e.support.server import Server

JOBS, RUNS_EACH = 2000, 50
HOUR, DAY = 3_600_000, 86_400_000
PREFIX = "warehouse_nightly_full_import_of_customer_accounts_"
LATE = 7
ERROR = "The table has gone. " * 40 + "The end."


def name_of(job):
    return f"{PREFIX}{job:04}"


def has_failed(job, run):
    """Five jobs failed last night, and one ten nights before that."""
    return (job % 400 == 0 and run == RUNS_EACH) or (job, run) == (1234, RUNS_EACH - 10)


@pytest.fixture(scope="module")
def last_night():
    return int(time.time() * 1000) - 2 * HOUR


@pytest.fixture(scope="module")
def site(tmp_path_factory, last_night):
    """Each job runs every night. One has missed its last three nights."""
    with Ladle(tmp_path_factory.mktemp("site")) as ladle:
        ladle.run("job", "--create", "model", "--", "list-tables", "--connect", "sqlite:none").succeeded()
        with closing(sqlite3.connect(ladle.home / ".ladle" / "store.db")) as store, store:
            (model,) = store.execute("SELECT command, progress FROM ladle_jobs")
            store.execute("DELETE FROM ladle_jobs")
            for job in range(JOBS):
                name = name_of(job)
                store.execute("INSERT INTO ladle_jobs (name, command, progress) VALUES (?, ?, ?)", (name, *model))
                details = json.dumps({"source": f"accounts_{job}", "target": f"/data/lake/raw/{PREFIX}/part={job}"})
                for run in range(1, RUNS_EACH + 1):
                    start = last_night - (RUNS_EACH - run + 3 * (job == LATE)) * DAY + job
                    end = ("failed", None, ERROR) if has_failed(job, run) else ("succeeded", job * run, "")
                    row = (name, run, start, start + 1000 + job + run, *end)
                    store.execute("INSERT INTO ladle_runs VALUES (?, ?, ?, ?, ?, ?, NULL, ?)", row)
                    store.execute("INSERT INTO ladle_runs_details VALUES (?, ?, ?)", (name, run, details))
        server = Server(ladle).start()
        wait_until(lambda: server.call("GET", "board")["totals"][""] == JOBS, "the server has read the store")
        yield server


def test_failed_and_late_jobs_come_first_and_their_tiles_are_links(browser, site):
    page = Page(browser, site)
    failed = [name_of(job) for job in range(0, JOBS, 400)]
    assert page.names()[:7] == [*failed, name_of(LATE), name_of(1)]
    assert (browser.texts("#totals b"), len(page.names())) == (["2,000", "5", "1", "0"], 50)
    browser.click("#totals .failed")
    page.wait_for_names(*failed)
    browser.click("#totals .behind")
    page.wait_for_names(name_of(LATE))
    page.wait_for_job(name_of(LATE), "Overdue: it usually runs every 24 h")


def test_runs_are_filtered_by_state_time_and_name_and_the_address_gives_the_same_view(browser, site, last_night):
    page = Page(browser, site, view="runs")
    browser.wait_for("#pages", "100,000 runs, page 1 of 2,000")
    browser.choose("state", "failed")
    browser.wait_for("#pages", "6 runs")
    browser.choose("hours", "168")
    browser.wait_for("#pages", "5 runs")
    browser.type("[name=name]", "ACCOUNTS_12")
    page.wait_for_names(name_of(1200))
    shared = browser.evaluate("location.href")
    browser.open("about:blank")
    browser.open(shared)
    page.wait_for_names(name_of(1200))
    values = "[...document.querySelector('#filters').elements].map((field) => field.value)"
    assert browser.evaluate(values) == ["ACCOUNTS_12", "", "failed", "168", "", ""]

    # The job has succeeded since, and no word of a name stands for a state.
    since, until = (datetime.fromtimestamp((last_night - days * DAY) / 1000, UTC).isoformat() for days in (11, 9))
    page.go(view="runs", state="failed", since=since, until=until)
    assert page.names() == [name_of(1234)]
    assert browser.evaluate(values)[4:] == [since[:16], until[:16]]
    page.go(name="failed")
    assert page.names() == []


def test_columns_sort_and_the_last_page_is_reached(browser, site):
    page = Page(browser, site, view="runs")
    browser.click("[data-sort=rows]")
    page.wait_for_row("#rows tr:first-child", name_of(1999), "Run 50", "99,950")
    browser.click("[data-sort=name]")
    page.wait_for_row("#rows tr:first-child", name_of(0), "Run 50")
    browser.click("#pages [data-key=Last]")
    page.wait_for_row("#rows tr:last-child", name_of(1999), "Run 1 ")
    assert browser.evaluate("scrollY") == 0


def test_chosen_job_shows_its_newest_runs_and_an_old_run_its_whole_error(browser, site):
    page = Page(browser, site, view="runs", page=3)
    browser.click("#rows tr:last-child .name")
    browser.wait_for("#job h2")
    assert "Run 50" in browser.texts("#rows tr")[0]
    assert (browser.evaluate("scrollY"), len(browser.texts("#chart rect"))) == (0, RUNS_EACH)
    page.open_run(name_of(1234), RUNS_EACH - 10)
    assert browser.texts("dialog pre") == [ERROR]


@pytest.mark.parametrize("width", [390, 900, 1280])
@pytest.mark.parametrize("view", [{}, {"view": "runs", "state": "failed"}, {"job": name_of(400)}])
def test_nothing_is_cut_off_or_hidden_at_any_width(browser, site, width, view):
    browser.emulate(width)
    page = Page(browser, site, **view)
    page.wait_for_row("#rows tr:first-child", PREFIX, "The table has gone", " s")
    too_wide = (
        "e.checkVisibility() && (e.getBoundingClientRect().right > innerWidth || e.scrollWidth > e.clientWidth + 1)"
    )
    parts = "[...document.querySelectorAll('html, header *, main :not(svg *)')]"
    assert browser.evaluate(f"{parts}.filter((e) => {too_wide}).map((e) => e.outerHTML.slice(0, 99))") == []


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_text_has_the_contrast_that_wcag_asks_for(browser, site, scheme):
    def luminance(colour):
        channels = [int(part) / 255 for part in colour[4:-1].split(",")]
        red, green, blue = (c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels)
        return 0.2126 * red + 0.7152 * green + 0.0722 * blue

    browser.emulate(scheme=scheme)
    Page(browser, site)
    pairs = browser.evaluate("""[...document.querySelectorAll('body *')]
        .filter((e) => e.checkVisibility() && [...e.childNodes].some((n) => n.data?.trim()))
        .map((e) => {
          let back = e;
          while (getComputedStyle(back).backgroundColor.startsWith('rgba')) back = back.parentElement;
          return [getComputedStyle(e).color, getComputedStyle(back).backgroundColor];
        })""")
    assert (luminance(pairs[0][1]) < 0.1) == (scheme == "dark")
    for pair in pairs:
        darker, lighter = sorted(map(luminance, pair))
        assert (lighter + 0.05) / (darker + 0.05) >= 4.5, pair
