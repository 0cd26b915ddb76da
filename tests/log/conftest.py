"""Servers that keep a log of rows. Each starts when a test first needs it."""

import itertools
from contextlib import ExitStack
from functools import cache

import pytest

from rig import ServerDatabase, Session
from tests.e2e.conftest import ladle  # noqa: F401
from tests.e2e.support.dialects import end_sessions, major_version
from tests.log.support import SERVERS, await_idle_slots

NUMBERS = itertools.count()


def pytest_collection_modifyitems(config, items):
    def is_too_new(item):
        kind = item.callspec.params.get("kind") if hasattr(item, "callspec") else None
        dialect = "mysql" if kind == "no-gtids" else kind
        return any(
            major_version(dialect) < m.kwargs[dialect] for m in item.iter_markers("since") if dialect in m.kwargs
        )

    config.hook.pytest_deselected(items=[item for item in items if is_too_new(item)])
    items[:] = [item for item in items if not is_too_new(item)]


@pytest.fixture(scope="session")
def server_of():
    with ExitStack() as stack:
        yield cache(lambda kind: stack.enter_context(SERVERS[kind]()))


@pytest.fixture
def new_database(server_of, ladle):  # noqa: F811
    """Gives empty databases, and afterwards removes them with their slots."""
    made = []

    def create(kind, name=None):
        made.append(ServerDatabase.create(server_of(kind), name or f"log{next(NUMBERS)}"))
        return made[-1]

    yield create
    ladle.close()
    for db in made:
        end_sessions(db)
        if db.dialect == "postgres":
            await_idle_slots(db)
        with Session(db.server.connect()) as session:
            session.run(f"DROP DATABASE {db.name}")


@pytest.fixture(params=SERVERS)
def kind(request):
    return request.param


@pytest.fixture
def db(kind, new_database):
    return new_database(kind)
