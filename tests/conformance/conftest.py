"""Every connector's real server. Each starts when a test first needs it."""

import pytest

from rig.hbase import HBase
from rig.kafka import Kafka
from tests.conformance.ends import ENDS
from tests.e2e.conftest import ladle, mysql, new_database, postgres  # noqa: F401
from tests.hadoop.conftest import hive4  # noqa: F401
from tests.hadoop.stores import HdfsStore
from tests.sinks.conftest import iceberg, s3  # noqa: F401
from tests.yarn.clusters import RealCluster, UnrulyCluster
from tests.yarn.conftest import hdfs, yarn  # noqa: F401


@pytest.fixture(scope="session")
def kafka():
    with Kafka() as server:
        yield server


@pytest.fixture(scope="session")
def hbase():
    with HBase() as server:
        yield server


@pytest.fixture
def runner():
    """Tests put "yarn" in its place, or "twice" for tasks that each run twice at once."""
    return "threads"


@pytest.fixture
def site(request, runner, ladle, hdfs):  # noqa: F811
    """A folder on HDFS, and the settings that every job of the test runs with."""
    if runner == "threads":
        return HdfsStore(ladle, hdfs)
    if runner == "yarn":
        return RealCluster(ladle, request.getfixturevalue("yarn"))
    cluster = UnrulyCluster(ladle, hdfs)
    cluster.behave(copies=2)
    return cluster


@pytest.fixture
def source(request, site):
    return ENDS[request.param](request, site, "origin")


@pytest.fixture
def target(request, site):
    return ENDS[request.param](request, site, "items")
