"""The vendors' own drivers: Microsoft's against a scripted server, and the others as far as they go without one."""

from datetime import date, datetime, time

import pytest

from rig.jdbc import jar_of
from rig.server import HOST, free_port
from rig.tds import Counts, Failure, Rows, ScriptedSqlServer
from tests.e2e.support.loading import UPSERT, export

STOCK = Rows({"id": "int", "label": "varchar"})
NO_SNAPSHOT = Failure(3952, "Snapshot isolation transaction failed accessing database 'Sales'.")


@pytest.fixture(params=["6.2.2.jre8", "7.4.1.jre11", "8.2.0.jre11", "12.8.1.jre11"])
def server(request, ladle):
    # The oldest needs a class that Java 8 had.
    jars = [f"com.microsoft.sqlserver:mssql-jdbc:{request.param}", "javax.xml.bind:jaxb-api:2.3.1"]
    ladle.environment["HADOOP_CLASSPATH"] = ":".join(map(jar_of, jars))
    with ScriptedSqlServer() as scripted:
        yield scripted


def sent(server, word):
    return [values for sql, values in server.seen if sql.startswith(word)]


def test_old_dates_skipped_hours_and_nulls_are_read_as_they_are(ladle, server):
    ladle.environment["TZ"] = "America/New_York"
    rows = [
        (1, date(1, 1, 1), datetime(1, 1, 1), time(23, 59, 59, 123456), "é中"),
        (2, None, None, None, None),
        (3, date(2024, 3, 10), datetime(2024, 3, 10, 2, 30, 0, 1), time(0), ""),
    ]
    server.script["FROM .items."] = Rows(
        {"id": "int", "d": "date", "t": "datetime2", "c": "time", "s": "nvarchar"}, rows
    )
    assert ladle.load(server, "--table", "items", "-m", 1).bytes().decode().splitlines() == [
        "1,0001-01-01,0001-01-01 00:00:00.0,23:59:59.123456,é中",
        "2,null,null,null,null",
        "3,2024-03-10,2024-03-10 02:30:00.000001,00:00:00,",
    ]


def test_old_dates_and_skipped_hours_are_written_as_they_are(ladle, server):
    ladle.environment["TZ"] = "America/New_York"
    server.script |= {"FROM .items.": Rows({"d": "date", "t": "datetime2"}), "^INSERT": Counts([1])}
    export(ladle, server, "0001-01-01,0001-01-01 00:00:00\n2024-03-10,2024-03-10 02:30:00.000001\n").succeeded()
    assert sent(server, "INSERT") == [
        [datetime(1, 1, 1)] * 2,
        [datetime(2024, 3, 10), datetime(2024, 3, 10, 2, 30, 0, 1)],
    ]


def test_a_triggers_count_is_not_taken_for_the_statements(ladle, server):
    server.script |= {"^UPDATE": Counts([1, 0]), "^MERGE": Counts([1, 1]), "FROM .items.": STOCK}
    assert "1 inserted, 0 updated" in export(ladle, server, "7,a\n", *UPSERT).succeeded().stderr
    assert sent(server, "MERGE") == [[7, "a"]]


def test_a_database_without_snapshots_is_read_without_one(ladle, server):
    def rows():
        levels = [sql for sql, _ in server.seen if "isolation level" in sql]
        return NO_SNAPSHOT if levels and "snapshot" in levels[-1] else Rows(STOCK.columns, [(1, "a")])

    server.script |= {"snapshot_isolation_state": Rows({"one": "int"}, [[1]]), r"FROM \S*Orders": rows}
    result = ladle.attempt(server, "--table", "Sales.dbo.Orders", "-m", 1).succeeded()
    assert "without a snapshot" in result.stderr
    assert ladle.target.bytes() == b"1,a\n"


def test_a_character_outside_the_code_page_stops_the_export(ladle, server):
    pages = Rows({"name": "nvarchar", "page": "varchar"}, [("label", "windows-1252")])
    server.script |= {"CodePage": pages, "FROM .items.": STOCK, "^INSERT": Counts([1])}
    export(ladle, server, "1,é€\n2,人\n").failed("'label'", "character set")
    export(ladle, server, "1,é€\n").succeeded()
    assert sent(server, "INSERT") == [[1, "é€"]]


def test_only_a_rows_own_fault_sets_it_aside(ladle, server):
    server.script |= {"FROM .items.": STOCK, "^INSERT": Failure(9002, "The transaction log for 'shop' is full.")}
    rejects = ["--rejects", ladle.home / "bad"]
    export(ladle, server, "1,a\n", *rejects).failed("is full")
    server.script["^INSERT"] = Failure(547, "The INSERT statement conflicted with the CHECK constraint.")
    export(ladle, server, "1,a\n", *rejects).succeeded()
    assert (ladle.home / "bad").read_text() == "1,a\n"


@pytest.mark.parametrize(
    ("jar", "url"),
    [
        ("com.oracle.database.jdbc:ojdbc6:11.2.0.4", "jdbc:oracle:thin:@//{}:{}/shop"),
        ("com.oracle.database.jdbc:ojdbc11:23.5.0.24.07", "jdbc:oracle:thin:@//{}:{}/shop"),
        ("com.ibm.db2:jcc:11.5.9.0", "jdbc:db2://{}:{}/shop"),
        ("com.teradata.jdbc:terajdbc:17.20.00.15", "jdbc:teradata://{}/DBS_PORT={},COP=OFF"),
    ],
    ids=["ojdbc6", "ojdbc11", "db2", "teradata"],
)
def test_a_driver_takes_our_properties_and_looks_for_its_server(ladle, jar, url):
    ladle.environment["HADOOP_CLASSPATH"] = jar_of(jar)
    login = ["--connect", url.format(HOST, free_port()), "--username", "etl", "--password", "unchecked"]
    reason = ladle.run("list-tables", *login).failed("Cannot connect")
    assert any(words in reason for words in ("refused", "could not establish", "No listener"))
