"""Imports through a real REST gateway, read back with HBase's own Java client."""

import base64
import threading
import uuid
from contextlib import closing
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from rig import jvm
from rig.hbase import HBase
from rig.kdc import Kdc
from rig.server import HOST, PASSWORD, USER, free_port
from tests.e2e.support.increments import BY_ID

on_sqlite = pytest.mark.parametrize("dialect", ["sqlite"])
on_postgres = pytest.mark.parametrize("dialect", ["postgres"])


@pytest.fixture(scope="module")
def hbase():
    with Kdc() as kdc, HBase(kdc=kdc) as server:
        yield server


@pytest.fixture(scope="module")
def families(hbase):
    """Making a table takes HBase far longer than a test, so most get one family of the same table."""
    table, names = unique_name(), [f"f{i}" for i in range(40)]
    hbase.create(table, *names, versions=3)
    return ((table, name) for name in names)


def unique_name():
    return f"t{uuid.uuid4().hex[:12]}"


class Target:
    def __init__(self, hbase, ladle, db, table, family):
        self.hbase, self.ladle, self.db, self.table, self.family = hbase, ladle, db, table, family
        self.gateway = ["--hbase-url", hbase.url]

    def args(self, *args):
        properties = [arg for arg in args if str(arg).startswith("-D")]
        rest = [arg for arg in args if arg not in properties]
        target = ["--hbase-table", self.table, "--column-family", self.family, *self.gateway]
        source = [] if "--query" in args else ["--table", "t"]
        return ["import", *properties, *self.db.connect_args(), *source, *target, *rest]

    def load(self, *args, **how):
        return self.ladle.run(*self.args(*args), **how)

    def cells(self):
        return self.hbase.scan(self.table, self.family)

    def rows(self):
        return {key.decode(): {name: v.decode() for name, v in row.items()} for key, row in self.cells().items()}


@pytest.fixture
def target(hbase, ladle, db, families):
    return Target(hbase, ladle, db, *next(families))


@pytest.fixture
def absent(hbase, ladle, db):
    return Target(hbase, ladle, db, unique_name(), "d")


class Forwarder(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def forward(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.requests.append(self.command)
        status, reply = self.server.fault(self), b""
        if status is None:
            with closing(HTTPConnection(HOST, self.server.upstream)) as upstream:
                upstream.request(self.command, self.path.removeprefix(Relay.PATH), body, dict(self.headers))
                response = upstream.getresponse()
                status, reply = response.status, response.read()
        self.send_response(status)
        self.send_header("Content-Length", str(len(reply)))
        self.end_headers()
        self.wfile.write(reply)

    do_GET = do_PUT = do_POST = do_DELETE = forward

    def log_message(self, *_):
        pass


class Relay(ThreadingHTTPServer):
    """Stands in front of the gateway, below a path as Knox does. `fault` may answer a request with a status."""

    PATH = "/gateway/default/hbase"

    def __init__(self, target, fault=lambda request: None):
        super().__init__((HOST, 0), Forwarder)
        self.upstream, self.fault, self.requests = target.hbase.port, fault, []
        target.gateway = ["--hbase-url", f"http://{HOST}:{self.server_port}{self.PATH}/"]
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


def fill(db, rows):
    db.run("CREATE TABLE t (id INTEGER PRIMARY KEY, v VARCHAR(400), w VARCHAR(10))")
    numbers = f"WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < {rows})"
    db.run(f"INSERT INTO t {numbers} SELECT i, '{'x' * 200}' || i, NULL FROM n")
    return {str(i): {"v": f"{'x' * 200}{i}"} for i in range(1, rows + 1)}


def test_cells_hold_sqoops_text_and_nulls_have_none(target, db, sql):
    columns = f"name VARCHAR(40), price DECIMAL(10,2), r DOUBLE PRECISION, at {sql.timestamp}, b {sql.binary}"
    db.run(f"CREATE TABLE t (id INTEGER PRIMARY KEY, {columns})")
    binary = r"'\x00ff'" if db.dialect == "postgres" else "x'00ff'"
    db.run(f"INSERT INTO t VALUES (1, 'żółw,\n\"', 1.5, 1e7, '2024-02-03 04:05:06', {binary})")
    db.run("INSERT INTO t (id, name) VALUES (2, ''), (3, 'null')")
    result = target.load("--null-string", "NIL", "--fields-terminated-by", "|", name="sqoop").succeeded()
    assert "Retrieved 3 records." in result.stderr
    assert target.rows() == {
        "1": {"name": 'żółw,\n"', "price": "1.50", "r": "1.0E7", "at": "2024-02-03 04:05:06.0", "b": "00 ff"},
        "2": {"name": ""},
        "3": {"name": "null"},
    }


@on_postgres
def test_parallel_import_into_a_new_table_delivers_every_row_and_deletes_nothing(absent, db, hbase):
    expected = fill(db, 12_000)
    absent.load().failed(f"Could not find HBase table {absent.table}", "--hbase-create-table")
    with Relay(absent) as relay:
        summary = absent.load("--hbase-create-table", "-m", 3).summary
    assert summary.startswith(f"Imported 12,000 rows to the HBase table {absent.table} (")
    assert absent.rows() == expected
    assert len(relay.requests) < 20


@on_sqlite
def test_missing_family_is_added_beside_the_others_in_a_namespace(absent, db, hbase):
    expected = fill(db, 2)
    namespace = unique_name()
    absent.table = f"{namespace}:version"
    absent.load("--hbase-create-table").failed("NamespaceNotFound")
    hbase.request("namespace", namespace)
    hbase.create(absent.table, "old", versions=5)
    absent.load().failed("Could not find column family d", "which has old")
    absent.load("--hbase-create-table").succeeded()
    assert hbase.families(absent.table) == {"old": 5, "d": 1}
    assert absent.rows() == expected


@on_sqlite
def test_default_key_is_the_whole_primary_key(target, db):
    db.run("CREATE TABLE t (b TEXT, a INTEGER, v TEXT, PRIMARY KEY (a, b))")
    db.run("INSERT INTO t VALUES ('x', 1, 'p'), ('y_z', 1, 'q')")
    assert "add --hbase-row-key a" in target.load("--split-by", "a").succeeded().stderr
    assert target.rows() == {"1_x": {"v": "p"}, "1_y_z": {"v": "q"}}
    target.load("--columns", "a,v").failed("--columns leaves out part of the primary key")


@on_sqlite
def test_named_key_keeps_its_order_and_may_be_cells_too(target, db):
    db.run("CREATE TABLE t (id INTEGER PRIMARY KEY, a TEXT, \"b:c d\" TEXT); INSERT INTO t VALUES (1, 'x', 'y')")
    target.load("--hbase-row-key", "A, id").succeeded()
    target.load("--hbase-row-key", "a", "-Dsqoop.hbase.add.row.key=true").succeeded()
    assert target.rows() == {"x_1": {"b:c d": "y"}, "x": {"id": "1", "a": "x", "b:c d": "y"}}
    target.load("--hbase-row-key", "idd").failed("'idd'", "Did you mean 'id'?")


@on_sqlite
def test_query_is_keyed_by_its_split_column(target, db):
    expected = fill(db, 3)
    query = ["--query", "SELECT t.id, v FROM t WHERE $CONDITIONS"]
    target.load(*query, "-m", 1).failed("Could not determine the row-key column")
    target.load(*query, "--split-by", "t.id").succeeded()
    assert target.rows() == expected


@on_postgres
def test_sqoops_property_gives_tiny_decimals_an_exponent(target, db):
    db.run("CREATE TABLE t (id int PRIMARY KEY, n numeric(20,10))")
    db.run("INSERT INTO t VALUES (1, 0), (2, -0.000000012), (3, 0.000001)")
    target.load("-Dsqoop.bigdecimal.format.string=false").succeeded()
    assert [row["n"] for row in target.rows().values()] == ["0E-10", "-1.20E-8", "0.0000010000"]
    target.load().succeeded()
    assert [row["n"] for row in target.rows().values()] == ["0.0000000000", "-0.0000000120", "0.0000010000"]


@on_sqlite
def test_row_with_no_other_value_is_kept_by_its_key_columns(target, db):
    db.run("CREATE TABLE t (a INTEGER, b INTEGER, v TEXT, PRIMARY KEY (a, b))")
    db.run("INSERT INTO t VALUES (1, 2, NULL), (1, 3, 'x')")
    assert "no other value: 1." in target.load().succeeded().stderr
    assert target.rows() == {"1_2": {"a": "1", "b": "2"}, "1_3": {"v": "x"}}


@on_sqlite
def test_null_removes_every_version_of_its_cell_unless_told_otherwise(target, db):
    db.run("CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT, w TEXT); INSERT INTO t VALUES (1, 'first', 'w')")
    target.load().succeeded()
    db.run("UPDATE t SET v = 'second'")
    target.load().succeeded()
    db.run("UPDATE t SET v = NULL")
    target.load("--hbase-null-incremental-mode", "ignore").succeeded()
    assert "ordinary puts" in target.load("--hbase-bulkload", "--target-dir", "unused").succeeded().stderr
    assert target.rows() == {"1": {"v": "second", "w": "w"}}
    target.load().succeeded()
    assert target.rows() == {"1": {"w": "w"}}


@on_sqlite
def test_only_rows_that_have_a_stale_cell_cost_a_delete(target, db):
    expected = fill(db, 2000)
    db.run("UPDATE t SET w = 'old' WHERE id % 500 = 0")
    target.load().succeeded()
    db.run("UPDATE t SET w = NULL")
    with Relay(target) as relay:
        target.load().succeeded()
    assert target.rows() == expected
    assert relay.requests.count("DELETE") == 4
    assert len(relay.requests) < 40


@on_sqlite
def test_null_clears_its_cell_for_a_login_that_may_not_read(target, db):
    expected = fill(db, 2)
    db.run("UPDATE t SET w = 'old'")
    target.load().succeeded()
    db.run("UPDATE t SET w = NULL")
    with Relay(target, lambda request: 403 if "multiget" in request.path else None):
        target.load().succeeded()
    assert target.rows() == expected


@on_sqlite
def test_null_clears_its_own_cell_whatever_the_key_or_column_is_called(target, db):
    marks = [chr(code) for code in range(1, 128) if not chr(code).isalnum()]
    keys = [*(f"a{mark}" for mark in marks), *(f"{mark}a" for mark in marks), "a,b", "a/b", "%61", "a%2A", "żółw 😀"]
    keys += [".", "..", "schema", "regions", "scanner", "exists", "multiget", "k" * 32_767]
    db.run('CREATE TABLE t (k TEXT PRIMARY KEY, v TEXT, "v,w" TEXT, w TEXT)')
    with db.session() as session:
        session.connection.executemany("INSERT INTO t VALUES (?, 'v', 'vw', 'w')", [[key] for key in [*keys, "a", "b"]])
    target.load().succeeded()
    db.run("UPDATE t SET v = NULL WHERE k NOT IN ('a', 'b'); UPDATE t SET \"v,w\" = NULL WHERE k = 'b'")
    target.load("--where", "k <> 'a'").succeeded()
    others = {"a": {"v": "v", "v,w": "vw", "w": "w"}, "b": {"v": "v", "w": "w"}}
    assert target.rows() == {key: {"v,w": "vw", "w": "w"} for key in keys} | others


@on_sqlite
def test_binary_keys_and_values_are_hex_or_raw(target, db):
    db.run("CREATE TABLE t (k BLOB PRIMARY KEY, b BLOB, v TEXT); INSERT INTO t VALUES (x'00ff2f', x'fe00', 'v')")
    target.load().succeeded()
    target.load("--hbase-binary", "raw").succeeded()
    db.run("UPDATE t SET v = NULL")
    target.load("--hbase-binary", "raw").succeeded()
    assert target.cells() == {b"00 ff 2f": {"b": b"fe 00", "v": b"v"}, b"\x00\xff/": {"b": b"\xfe\x00"}}


@pytest.mark.parametrize("dialect", ["mysql"])
def test_large_objects_arrive_and_are_cleared(target, db):
    db.run("CREATE TABLE t (id INT PRIMARY KEY, b LONGBLOB, c LONGTEXT, v INT)")
    db.run("INSERT INTO t VALUES (1, REPEAT(x'00ff', 500000), REPEAT('é', 4500000), 0)")
    target.load("--inline-lob-limit", 100).succeeded()
    assert target.rows() == {"1": {"b": " ".join(["00 ff"] * 500_000), "c": "é" * 4_500_000, "v": "0"}}
    db.run("UPDATE t SET b = NULL, c = NULL")
    target.load().succeeded()
    assert target.rows() == {"1": {"v": "0"}}


@on_sqlite
def test_cell_over_the_limit_stops_the_job_before_anything_is_written(absent, db, hbase, ladle):
    db.run("CREATE TABLE t (id INTEGER PRIMARY KEY, b BLOB); INSERT INTO t VALUES (1, x'00'), (2, zeroblob(4000000))")
    absent.load("--hbase-create-table").failed("id=2", "column 'b'", "10,485,760", "--hbase-binary raw")
    scan = ladle.run("check", "--scan", *absent.args("--hbase-create-table"))
    assert (scan.status, "id=2" in scan.stdout) == (1, True)
    ladle.run("check", "--scan", *absent.args("--hbase-create-table", "--hbase-binary", "raw")).succeeded()
    assert absent.table not in hbase.tables()


@on_sqlite
def test_largest_cell_that_is_let_through_fits_and_the_servers_own_refusal_is_explained(target, db):
    largest = 10_485_760 - 24 - len(f"1{target.family}:v")
    db.run(f"CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT); INSERT INTO t VALUES (1, printf('%.{largest}c', 'x'))")
    target.load().succeeded()
    db.run("UPDATE t SET v = v || 'y'")
    target.load().failed("10,485,761 bytes")
    db.run("UPDATE t SET v = v || printf('%.100c', 'y')")
    unlimited = [f"-Dhbase.{side}.keyvalue.maxsize=0" for side in ("client", "server")]
    target.load(*unlimited).failed("larger than HBase allows", "may have some of the rows")
    assert target.rows() == {"1": {"v": "x" * largest}}


@on_sqlite
def test_key_that_hbase_cannot_hold_stops_the_job(target, db):
    db.run("CREATE TABLE t (id INTEGER PRIMARY KEY, k TEXT)")
    db.run("INSERT INTO t VALUES (1, 'fine'), (2, NULL), (3, ''), (4, printf('%.32768c', 'k'))")
    for row, complaint in ((2, "NULL"), (3, "has 0 bytes"), (4, "has 32,768 bytes")):
        target.load("--hbase-row-key", "k", "--where", f"id IN (1, {row})").failed(f"id={row}", complaint)
    target.load("--hbase-row-key", "id,k", "--where", "id < 3").failed("id=2", "column 'k'", "NULL")
    assert target.rows() == {}


@on_postgres
def test_rows_whose_keys_collide_stop_the_job_before_anything_is_written(target, db):
    db.run("CREATE TABLE t (id int, a text, b text, v text, PRIMARY KEY (a, b))")
    db.run("INSERT INTO t SELECT i, 'a_' || i, 'b', 'v' FROM generate_series(1, 30000) i")
    db.run("INSERT INTO t VALUES (30001, 'a', '17000_b', 'other')")
    target.load("-m", 3, "--split-by", "id", "--hbase-row-key", "a,b").failed("'a_17000_b'", "loses 1 of")
    assert target.rows() == {}


@on_sqlite
@pytest.mark.parametrize("consent", [["--hbase-allow-duplicates"], ["--allow-loss", "all"]])
def test_duplicates_that_are_allowed_are_counted_and_the_last_wins(target, db, consent):
    db.run("CREATE TABLE t (id INTEGER PRIMARY KEY, k TEXT, v TEXT)")
    db.run("INSERT INTO t VALUES (1, 'k', NULL), (2, 'k', 'two'), (3, 'k', 'three')")
    target.load("--hbase-row-key", "k").failed("'k'", "loses 2 of", "--hbase-allow-duplicates")
    assert "loses 2 of" in target.load("--hbase-row-key", "k", "-m", 1, *consent).succeeded().stderr
    assert target.rows() == {"k": {"id": "3", "v": "three"}}


@on_sqlite
@pytest.mark.parametrize(("mode", "kept"), [("delete", {}), ("ignore", {"v": "one"})])
@pytest.mark.parametrize("between", [1, 600_000], ids=["near", "far"])
def test_null_of_the_last_duplicate_follows_the_null_mode(target, db, mode, kept, between):
    db.run("CREATE TABLE t (id INTEGER PRIMARY KEY, k TEXT, v TEXT)")
    db.run(f"INSERT INTO t VALUES (1, 'k', 'one'), (2, 'other', '{'x' * between}'), (3, 'k', NULL)")
    nulls = ["--hbase-null-incremental-mode", mode]
    target.load("--hbase-row-key", "k", "-m", 1, "--hbase-allow-duplicates", *nulls).succeeded()
    assert target.rows()["k"] == {"id": "3", **kept}


@on_sqlite
def test_increment_stops_at_a_key_that_could_be_an_earlier_rows(target, db):
    db.run("CREATE TABLE t (id INTEGER, a TEXT, b TEXT, PRIMARY KEY (a, b)); INSERT INTO t VALUES (1, 'x', 'y_z')")
    target.load(*BY_ID).succeeded()
    db.run("INSERT INTO t VALUES (2, 'x_y', 'z')")
    target.load(*BY_ID, "--last-value", 1).stopped("a", "delimiters")
    assert target.rows() == {"x_y_z": {"id": "1"}}


@on_sqlite
def test_lastmodified_needs_no_merge_key(target, db):
    db.run("CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT, at DATETIME)")
    db.run("INSERT INTO t VALUES (1, 'a', '2020-01-01 00:00:00'), (2, 'b', '2020-01-01 00:00:00')")
    by_time = ["--incremental", "lastmodified", "--check-column", "at"]
    target.load(*by_time, name="sqoop").succeeded()
    db.run("UPDATE t SET v = NULL, at = '2021-01-01 00:00:00' WHERE id = 1; UPDATE t SET v = 'unseen' WHERE id = 2")
    target.load(*by_time, "--last-value", "2020-06-01 00:00:00", "--merge-key", "id", name="sqoop").succeeded()
    assert target.rows() == {"1": {"at": "2021-01-01 00:00:00.0"}, "2": {"v": "b", "at": "2020-01-01 00:00:00.0"}}


@on_sqlite
def test_saved_position_moves_only_after_every_write_has_succeeded(target, db, ladle):
    expected = fill(db, 6000)

    def refuse_later_puts(request):
        return 403 if request.command == "PUT" and request.server.requests.count("PUT") > 2 else None

    with Relay(target, refuse_later_puts) as relay:
        ladle.run("job", "--create", "j", "--", *target.args(*BY_ID, "-m", 1), name="sqoop").succeeded()
        ladle.run("job", "--exec", "j", name="sqoop")
        assert len(target.rows()) < len(expected)
        assert "incremental.last.value" not in ladle.run("job", "--show", "j", name="sqoop").succeeded().stdout
        relay.fault = lambda request: None
        ladle.run("job", "--exec", "j", name="sqoop").succeeded()
        db.run("INSERT INTO t VALUES (6001, 'new', NULL)")
        assert "Retrieved 1 records" in ladle.run("job", "--exec", "j", name="sqoop").succeeded().stderr
    assert target.rows() == expected | {"6001": {"v": "new"}}


@on_sqlite
def test_gateway_that_is_away_for_a_moment_is_waited_for(target, db):
    expected = fill(db, 3)
    with Relay(target, lambda request: 503 if request.command == "PUT" else None) as relay:
        target.load("-Dladle.storage.retry-seconds=0").failed("HTTP 503", "running the command again")
        relay.requests.clear()
        relay.fault = lambda request: 503 if request.command == "PUT" and relay.requests.count("PUT") < 4 else None
        target.load().succeeded()
    assert target.rows() == expected


@on_sqlite
def test_gateway_is_found_from_the_site_file_or_the_quorum(target, db, hbase, ladle):
    fill(db, 3)
    target.gateway = []
    ladle.environment["HBASE_CONF_DIR"] = str(ladle.home)
    target.load().failed("REST gateway", "--hbase-url")
    quorum = f"-Dhbase.zookeeper.quorum={HOST}:2181"
    target.load(quorum, f"-Dhbase.rest.port={free_port()}").failed("No answer from", "--hbase-url")
    target.load(quorum, f"-Dhbase.rest.port={hbase.port}", "--where", "id = 1").succeeded()
    ladle.environment["HBASE_CONF_DIR"] = str(hbase.conf)
    target.load("--where", "id = 2").succeeded()
    assert list(target.rows()) == ["1", "2"]
    assert f"must run at {hbase.url}." in ladle.run("check", *target.args()).succeeded().stdout
    elsewhere = ladle.run("check", *target.args("-Dhbase.zookeeper.quorum=a.invalid,b.invalid:2181")).stdout
    assert f"must run at http://a.invalid:{hbase.port} or http://b.invalid:{hbase.port}." in elsewhere
    with Relay(target, lambda request: 200) as relay:
        target.load().failed("does not answer as HBase's gateway does")
    assert relay.requests == ["GET"]


@on_sqlite
def test_secured_gateway_takes_a_kerberos_ticket_over_tls(target, db, hbase, ladle):
    expected = fill(db, 3000)
    trust = f"-Dssl.client.truststore.location={hbase.certificates.ca}"
    target.gateway = ["--hbase-url", hbase.secure_url]
    ladle.environment |= {"KRB5_CONFIG": str(hbase.kdc.config), "KRB5CCNAME": f"FILE:{ladle.home}/no-tickets"}
    target.load(trust).failed("kinit")
    ladle.environment |= hbase.kdc.login(USER)
    target.load().failed("certificate")
    db.run("UPDATE t SET w = 'old' WHERE id = 1")
    target.load(trust, "--where", "id = 1").succeeded()

    db.run("UPDATE t SET w = NULL")
    jvm.write_site(ladle.home / "hbase" / "conf" / "hbase-site.xml", hbase.secure_site)
    ladle.environment["HBASE_HOME"] = str(ladle.home / "hbase")
    target.gateway = []
    target.load(trust).succeeded()
    assert target.rows() == expected


@on_sqlite
def test_proxy_in_front_gets_its_password(target, db, ladle):
    expected = fill(db, 1)
    wanted = "Basic " + base64.b64encode(f"{USER}:{PASSWORD}".encode()).decode()
    secret = ladle.home / "knox.password"
    login = ["--hbase-user", USER, "--hbase-password-file", secret]
    with Relay(target, lambda request: None if request.headers["Authorization"] == wanted else 401):
        secret.write_text("wrong")
        target.load(*login).failed("did not accept the login")
        secret.write_text(PASSWORD)
        target.load(*login, "--verbose").succeeded()
    assert target.rows() == expected


@on_sqlite
def test_all_tables_need_a_table_or_family_each(absent, db, hbase, ladle):
    for name in ("a", "b"):
        db.run(f"CREATE TABLE {name} (id INTEGER PRIMARY KEY, v TEXT); INSERT INTO {name} VALUES (1, '{name}')")
    command = ["import-all-tables", *db.connect_args(), *absent.gateway, "--hbase-table", absent.table]
    ladle.run(*command, "--column-family", "d").failed("overwrite each other", "{table}")
    ladle.run(*command, "--column-family", "{table}", "--hbase-create-table").succeeded()
    assert [hbase.scan(absent.table, name) for name in "ab"] == [{b"1": {"v": b"a"}}, {b"1": {"v": b"b"}}]


@pytest.mark.parametrize(
    ("generic", "options", "complaint"),
    [
        ("", "--hbase-table a/schema --column-family d", "'a/schema' is not"),
        ("", "--hbase-table a:b:c --column-family d", "'a:b:c' is not"),
        ("", "--hbase-table t --column-family d:e", "'d:e' is not"),
        ("", "--hbase-table t --column-family d --hbase-url host:8080", "http://HOST:8080"),
        ("", f"--hbase-table t --column-family d --hbase-url http://u:{PASSWORD}@host", "no login"),
        ("", "--hbase-table t --column-family d --hbase-binary base64", "hex or raw"),
        ("", "--hbase-table t --column-family d --as-orcfile", "cannot be used together"),
        ("-Dsqoop.hbase.insert.put.transformer.class=my.Own", "--hbase-table t --column-family d", "my.Own"),
    ],
)
def test_check_refuses_what_could_not_run(ladle, generic, options, complaint):
    command = ["import", *generic.split(), "--connect", "jdbc:sqlite:x", "--table", "t", *options.split()]
    ladle.run("check", *command).failed(complaint)
