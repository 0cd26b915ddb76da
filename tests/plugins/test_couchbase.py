import json
from secrets import token_hex

import pytest

from rig.couchbase import BUCKET, Couchbase
from rig.network import loopback_only
from rig.server import PASSWORD
from tests.e2e.support.dialects import make_table
from tests.e2e.support.loading import table_rows
from tests.e2e.support.output import text_rows
from tests.plugins.conformance import conforms

VIEW = "--couchbase-create-view"


@pytest.fixture(scope="module")
def couchbase():
    server = Couchbase()
    with loopback_only(), server:
        yield server


@pytest.fixture
def prefix():
    return token_hex(4)


@pytest.fixture
def bucket(couchbase, ladle, prefix):
    ladle.environment |= couchbase.environment
    return [*couchbase.options, "--couchbase-key-prefix", prefix]


def test_reading_asks_before_it_creates_the_view(ladle, bucket):
    ladle.run("import", *bucket, "--target-dir", "out").failed(VIEW)
    ladle.run("import", *bucket, "--target-dir", "out", VIEW).succeeded()


def test_rows_become_documents_and_come_back(ladle, db, couchbase, bucket, prefix):
    db.run(
        "UPDATE items SET bytes = NULL; CREATE TABLE twin (id INTEGER, label TEXT, price DECIMAL(10, 2), bytes BLOB)"
    )
    ladle.run("import", *db.connect_args(), "--table", "items", *bucket).succeeded()
    stored = couchbase.documents(f"{prefix}1")[f"{prefix}1"]
    assert json.loads(stored, parse_float=str) == {"id": 1, "label": 'Zoë, "😀"', "price": "12.50", "bytes": None}
    ladle.run("export", *db.connect_args(), "--table", "twin", *bucket, VIEW).succeeded()
    assert table_rows(db, "twin") == table_rows(db)
    ladle.run("import", *bucket, "--target-dir", "out").succeeded()
    assert dict(text_rows(ladle.home / "out" / "part-m-00000"))[f"{prefix}1"] == stored


def test_bucket_of_several_pages_is_read_once(ladle, db, bucket):
    make_table(db, "id INTEGER PRIMARY KEY", "g", 5000, name="many")
    ladle.run("import", *db.connect_args(), "--table", "many", *bucket).succeeded()
    ladle.run("import", *bucket, VIEW, "--couchbase-fields", "id", "--target-dir", "out").succeeded()
    assert sorted(int(n) for (n,) in text_rows(ladle.home / "out" / "part-m-00000")) == list(range(1, 5001))


def test_connect_may_name_it(ladle, couchbase, bucket, prefix):
    (ladle.home / "in.csv").write_text(f"code,n\n{prefix},123456789012345678901234567890.5\n")
    command = ["export", "--connect", couchbase.url, "--table", BUCKET, "--export-dir", "in.csv"]
    command += ["--couchbase-row-key", "code"]
    assert "Exported 1 row" in ladle.run(*command, "--password", PASSWORD).succeeded().stderr
    assert "123456789012345678901234567890.5" in couchbase.documents(prefix)[prefix]


def test_missing_client_is_named(ladle, db, bucket):
    ladle.environment["LADLE_PYTHON"] = "/usr/bin/python3"
    ladle.run("import", *db.connect_args(), "--table", "items", *bucket).failed("pip install couchbase pyarrow")


@conforms(is_source=True)
def test_it_conforms(request, ladle, couchbase, check):
    check(request, ladle, "couchbase")
