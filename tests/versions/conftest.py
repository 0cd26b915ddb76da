"""Old Hive, in a network of its own. Versions between the oldest and the newest of a kind are marked exhaustive."""

import pytest

from rig.hive import OldHive
from rig.network import loopback_only
from tests.e2e.conftest import ladle, new_database  # noqa: F401
from tests.hadoop.warehouse import Warehouse

TRANSACTIONS = {"hive.support.concurrency": True, "hive.txn.manager": "org.apache.hadoop.hive.ql.lockmgr.DbTxnManager"}
# The jar of 1.1.1 in Maven's repository was miscompiled, and understands no STORED AS.
HIVES = {
    "1.1": ("1.1.0", {}),
    "1.2": ("1.2.2", {}),
    "2.1": ("2.1.1", {}),
    "2.3": ("2.3.10", {}),
    "3.1": ("3.1.3", {}),
    "3.1-acid": ("3.1.3", TRANSACTIONS | {"metastore.create.as.acid": True}),
    "3.1-strict": ("3.1.3", TRANSACTIONS | {"hive.strict.managed.tables": True}),
    "3.1-hdp": (
        "3.1.3",
        TRANSACTIONS
        | {"hive.strict.managed.tables": True, "hive.create.as.insert.only": True, "metastore.create.as.acid": True},
    ),
}
IN_CI = ("1.1", "3.1-hdp")
ZONE = "America/New_York"


@pytest.fixture(
    scope="module", params=[pytest.param(name, marks=[] if name in IN_CI else pytest.mark.exhaustive) for name in HIVES]
)
def hive(request):
    version, site = HIVES[request.param]
    server = OldHive(version, site | {"hive.optimize.index.filter": True}, ZONE)
    with loopback_only(), server:
        yield server


@pytest.fixture
def db(new_database):  # noqa: F811
    with new_database("sqlite") as database:
        yield database


# The hive program starts a JVM for each call, so CI runs only the tests that ask for it.
@pytest.fixture(params=["metastore", "server", pytest.param("program", marks=pytest.mark.exhaustive)])
def way(request):
    return request.param


@pytest.fixture
def warehouse(hive, way, ladle, db):  # noqa: F811
    ladle.environment["TZ"] = ZONE
    return Warehouse(hive, way, ladle, db)
