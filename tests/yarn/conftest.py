"""HDFS and YARN on loopback. Each starts when a test first needs it."""

import pytest

from rig.hdfs import Hdfs
from rig.yarn import Yarn
from tests.e2e.conftest import (  # noqa: F401
    db,
    dialect,
    ladle,
    mysql,
    mysql_without_binlog,
    new_database,
    postgres,
    sql,
)
from tests.e2e.support.program import BIN
from tests.yarn.clusters import RealCluster, UnrulyCluster


@pytest.fixture(scope="session")
def hdfs():
    with Hdfs() as server:
        yield server


@pytest.fixture(scope="session")
def yarn(hdfs):
    with Yarn(hdfs, BIN / "loopback_only.so") as server:
        yield server


@pytest.fixture
def cluster(ladle, yarn):  # noqa: F811
    real = RealCluster(ladle, yarn)
    yield real
    assert real.run_files() == []


@pytest.fixture
def unruly(ladle, hdfs):  # noqa: F811
    injected = UnrulyCluster(ladle, hdfs)
    yield injected
    assert injected.run_files() == []
