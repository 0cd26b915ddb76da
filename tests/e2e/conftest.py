import itertools
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cache

import pytest

from rig import Postgres, ServerDatabase, Session, SqliteDatabase, mysql_flavour
from tests.e2e.support.awkward import script
from tests.e2e.support.dialects import DIALECTS, end_sessions, major_version
from tests.e2e.support.program import Ladle
from tests.e2e.support.server import Server


def pytest_collection_modifyitems(config, items):
    def is_too_new(item):
        dialect = item.callspec.params.get("dialect") if hasattr(item, "callspec") else None
        needed = [mark.kwargs[dialect] for mark in item.iter_markers("since") if dialect in mark.kwargs]
        return any(major_version(dialect) < version for version in needed)

    config.hook.pytest_deselected(items=[item for item in items if is_too_new(item)])
    items[:] = [item for item in items if not is_too_new(item)]


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture(scope="session")
def mysql():
    with mysql_flavour()() as server:
        yield server


@pytest.fixture(scope="session")
def mysql_without_binlog():
    with mysql_flavour()(binlog=False) as server:
        yield server


@pytest.fixture(scope="session")
def new_database(request, tmp_path_factory):
    """Lends an empty database. A server starts when a test first needs it."""
    numbers = itertools.count()

    @contextmanager
    def lend(dialect, name=None):
        name = name or f"test{next(numbers)}"
        if dialect == "sqlite":
            yield SqliteDatabase(tmp_path_factory.mktemp("sqlite") / f"{name}.db")
            return
        db = ServerDatabase.create(request.getfixturevalue(dialect), name)
        yield db
        end_sessions(db)
        with Session(db.server.connect()) as session:
            session.run(f"DROP DATABASE {name}")

    return lend


@pytest.fixture(scope="module")
def awkward_databases(new_database):
    """Loads the awkward tables of a dialect when a module first asks for them."""
    with ExitStack() as stack:

        @cache
        def load(dialect):
            db = stack.enter_context(new_database(dialect, "awkward"))
            db.run(script(dialect))
            return db

        yield load


@pytest.fixture(params=DIALECTS)
def dialect(request):
    return request.param


@pytest.fixture
def sql(dialect):
    return DIALECTS[dialect]


@pytest.fixture
def db(dialect, new_database):
    with new_database(dialect) as database:
        yield database


@pytest.fixture
def plain(db, sql):
    """The database, reached so that a proxy can read the traffic."""
    return replace(db, parameters=sql.no_tls)


@pytest.fixture
def ladle(tmp_path):
    with Ladle(tmp_path) as program:
        yield program


@pytest.fixture
def idle(ladle):
    """A Sqoop 2 server that is yet to be started."""
    return Server(ladle)


@pytest.fixture
def server(idle):
    return idle.start()
