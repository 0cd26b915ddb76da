"""The web page, as an operator uses it."""

import json
import tempfile
from contextlib import contextmanager
from urllib.parse import urlencode

from rig.server import HOST
from tests.clients.browser import Browser
from tests.e2e.support.program import wait_until


def button(action, job):
    """Once it works."""
    return f"[data-action={action}][data-job={json.dumps(job)}]:not([aria-disabled])"


class Page:
    """`server` is Sqoop 2's or a metastore."""

    def __init__(self, browser, server, **choices):
        self.browser, self.server = browser, server
        self.origin = f"http://{HOST}:{server.port}/"
        self.go(token=server.token, **choices)

    def go(self, **choices):
        """Loads the page anew, as from a link that somebody has shared."""
        self.browser.open("about:blank")
        self.browser.open(f"{self.origin}#{urlencode(choices)}")
        self.browser.wait_for("#connection", "Live")

    def names(self):
        return self.browser.texts("#rows .name")

    def wait_for_names(self, *names):
        wait_until(lambda: self.names() == list(names), f"the list is {names}")

    def wait_for_row(self, selector, *mentions):
        def matching():
            return [row for row in self.browser.texts(selector) if all(each in row for each in mentions)]

        return wait_until(matching, f"a row of {selector} has {mentions}")[0]

    def wait_for_job(self, name, *mentions):
        return self.wait_for_row(f"#rows tr[data-key$={json.dumps(' ' + name)}]", *mentions)

    def facts(self, within="dialog"):
        self.browser.wait_for(f"{within} dl")
        pairs = (
            f"[...document.querySelectorAll('{within} dl > div')].map((e) => [...e.children].map((c) => c.innerText))"
        )
        return dict(self.browser.evaluate(pairs))

    def open_run(self, job, run=None):
        """Its latest, unless a number is given. Returns its facts."""
        self.go(job=job)
        self.browser.click(f"#rows tr[data-key$=' {run}'] .outcome" if run else "#rows .outcome")
        return self.facts()


@contextmanager
def watching(server):
    """For a suite that has no browser of its own."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder, Browser(folder) as browser:
        yield Page(browser, server)
        assert browser.complaints() == []
