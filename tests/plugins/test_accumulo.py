from secrets import token_hex

import pytest

from rig.accumulo import Accumulo
from rig.network import loopback_only
from tests.e2e.support.dialects import make_table
from tests.e2e.support.increments import BY_ID, RECORD_PASSWORD
from tests.plugins.conformance import conforms

CELLS = {"1": {"label": 'Zoë, "😀"', "price": "12.50", "bytes": "00 ff"}, "2": {"label": ""}, "3": {"id": "3"}}
CREATE = "--accumulo-create-table"


@pytest.fixture(scope="module", params=["2.1.4", pytest.param("1.10.4", marks=pytest.mark.exhaustive)])
def accumulo(request):
    server = Accumulo(request.param)
    with loopback_only(), server:
        yield server


class Target:
    def __init__(self, server, ladle, db):
        ladle.environment |= server.environment
        self.server, self.ladle, self.name = server, ladle, f"t{token_hex(4)}"
        self.command = ["import", *db.connect_args(), "--accumulo-table", self.name, "--accumulo-column-family", "f"]

    def args(self, *args, table="items"):
        return [*self.command, "--table", table, *args, *self.server.options]

    def load(self, *args, **which):
        return self.ladle.run(*self.args(*args, **which))

    def cells(self, *authorizations):
        return self.server.scan(self.name, "f", *authorizations)


@pytest.fixture
def target(accumulo, ladle, db):
    return Target(accumulo, ladle, db)


def test_cells_have_their_label_and_a_null_deletes(target, db):
    label = ["--accumulo-visibility", "sales&internal", "--accumulo-batch-size", 100000, "--accumulo-max-latency", 10]
    target.load(CREATE, *label).succeeded()
    assert (target.cells("sales"), target.cells("sales", "internal")) == ({}, CELLS)
    db.run("UPDATE items SET price = NULL")
    target.load(*label).succeeded()
    assert target.cells("sales", "internal")["1"] == {"label": 'Zoë, "😀"', "bytes": "00 ff"}


def test_mistakes_are_named_and_write_nothing(target, db, ladle):
    target.load().failed("no table", CREATE)
    target.load(CREATE, "--accumulo-password", "wrong").failed("refuses the login")
    target.load(CREATE, "--accumulo-visibility", "a&|b").failed("--accumulo-visibility")
    target.load(CREATE, "--accumulo-row-key", "label", "--where", "id <> 2").failed("NULL", "id=3")
    db.run("UPDATE items SET label = 'same'")
    target.load(CREATE, "--accumulo-row-key", "label").failed("loses 2 of")
    assert target.name not in target.server.tables()
    del ladle.environment["HADOOP_CLASSPATH"]
    target.load(CREATE).failed("ACCUMULO_HOME")


def test_saved_job_that_is_killed_while_it_writes_is_completed_by_the_next_run(target, db, ladle):
    make_table(db, "id INTEGER PRIMARY KEY, label TEXT", "g, 'row ' || g", 100_000, name="many")
    ladle.run("job", RECORD_PASSWORD, "--create", "j", "--", *target.args(CREATE, *BY_ID, table="many")).succeeded()
    running = ladle.start("job", "--exec", "j")
    while target.name not in target.server.tables():
        assert running.process.poll() is None
    running.signal(9)
    ladle.run("job", "--exec", "j").succeeded()
    assert target.cells() == {str(n): {"label": f"row {n}"} for n in range(1, 100_001)}


@conforms()
def test_it_conforms(request, ladle, accumulo, check):
    check(request, ladle, "accumulo")
