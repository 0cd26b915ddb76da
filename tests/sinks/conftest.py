"""The databases, the program and the Iceberg catalog. Other servers are beside their tests."""

import itertools

import pytest

from rig.iceberg import Iceberg
from rig.s3 import S3
from tests.e2e.conftest import awkward_databases, db, dialect, ladle, mysql, new_database, postgres, sql  # noqa: F401
from tests.sinks.lakehouse import Lake, Relay

NAMESPACES = itertools.count()


@pytest.fixture(scope="session")
def s3():
    with S3() as server:
        yield server


@pytest.fixture(scope="session")
def iceberg(s3):
    with Iceberg(s3) as server:
        yield server


@pytest.fixture
def lake(iceberg, ladle):  # noqa: F811
    return Lake(iceberg, ladle, f"n{next(NAMESPACES)}")


@pytest.fixture
def relay(lake):
    """Stands between the program and the catalog."""
    with Relay(lake.server.port) as server:
        lake.url = server.url
        yield server
