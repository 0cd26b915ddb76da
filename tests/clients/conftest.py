"""The server under its real clients: Sqoop's Java library, and a browser."""

import pytest

from tests.clients.browser import Browser
from tests.e2e.conftest import idle, ladle, mysql, new_database, postgres, server  # noqa: F401


@pytest.fixture
def db(new_database):  # noqa: F811
    with new_database("postgres") as database:
        yield database


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    with Browser(tmp_path_factory.mktemp("chromium")) as browser:
        yield browser


@pytest.fixture
def browser(chromium):
    """A server's port is its own origin, so each test starts with nothing stored."""
    yield chromium
    chromium.open("about:blank")
    chromium.emulate()
    chromium.complaints()
