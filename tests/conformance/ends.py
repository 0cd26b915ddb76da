"""Each connector as one end of a job. Its rows are read back with a client that is not ours.

A new connector gets a class here, and every test of the suite then covers it.
"""

import csv
import json
import re
import uuid
from functools import cache
from subprocess import check_output

from rig.s3 import BUCKET
from tests.e2e.support.dialects import sessions
from tests.e2e.support.increments import NOW
from tests.e2e.support.output import columnar_rows
from tests.e2e.support.program import BIN, wait_until
from tests.e2e.support.server import HDFS, JDBC, login_of
from tests.e2e.support.syncs import login
from tests.hadoop.warehouse import Warehouse
from tests.sinks.lakehouse import Lake

LABELS = ["plain", None, "a,b", 'say "hi"', "it's", "two\nlines", "null", "Zoë 😀", "back\\slash"]


def rows_from(first, count=3, edition=""):
    """Rows as (id, label)."""
    labels = {n: LABELS[n % len(LABELS)] for n in range(first, first + count)}
    return [(n, label and label + edition) for n, label in labels.items()]


@cache
def capabilities():
    """The manual's two tables, as {"Source" or "Target": {connector: {heading: cell}}}."""
    tables = {}
    for block in check_output([BIN / "ladle", "help", "--capabilities"], text=True).split("\n\n"):
        if block.startswith("|"):
            head, _, *rows = ([cell.strip(" `") for cell in line.split("|")[1:-1]] for line in block.splitlines())
            tables[head[0]] = {row[0]: dict(zip(head, row, strict=True)) for row in rows}
    return tables


class End:
    """`title` is its name in the manual.

    `writing` and `reading` are its options on the command line. `link`, `writes` and `reads` are its connector and
    inputs in the server. `syncing` is the `to` of a sync file.
    """

    adding = ()

    def __init__(self, request, site, name):
        self.site, self.ladle, self.name = site, site.ladle, name
        self.open(request)

    @classmethod
    def can(cls, heading):
        cell = capabilities()["Target"][cls.title][heading]
        return cell != "no" and cell

    def import_args(self, table, *args):
        return ["import", *table.reading, *self.writing, *args]

    def export_args(self, table, *args):
        return ["export", *table.reading, *self.reading, *args]

    def rows(self):
        return sorted(((int(row[0]), row[1]) for row in self.read()), key=lambda row: (row[0], row[1] or ""))


class Table(End):
    title = "a database table"

    def open(self, request):
        lent = request.getfixturevalue("new_database")(self.dialect)
        self.db = self.ladle.enter_context(lent)
        time = "TIMESTAMP(3)" if self.dialect == "postgres" else "DATETIME(3)"
        self.db.run(f"CREATE TABLE {self.name} (id INTEGER PRIMARY KEY, label VARCHAR(40), changed {time})")
        self.reading = [*self.db.connect_args(), "--table", self.name]
        self.writing = [*self.db.connect_args("to-"), "--to-table", self.name]
        self.syncing = login(self.db)
        self.link = JDBC, login_of(self.db)
        self.reads = self.writes = {"tableName": self.name}

    def put(self, rows):
        """Adds them or changes them."""
        mark = "?" if self.dialect == "sqlite" else "%s"
        with self.db.session() as session:
            session.query("BEGIN")
            session.query(f"DELETE FROM {self.name} WHERE id IN ({', '.join(str(n) for n, _ in rows)})")
            insert = f"INSERT INTO {self.name} VALUES ({mark}, {mark}, {NOW[self.dialect]})"
            session.connection.cursor().executemany(insert, rows)
            session.query("COMMIT")
        return rows

    def hold_only(self, rows):
        self.db.run(f"DELETE FROM {self.name}")
        return self.put(rows)

    def await_other_sessions(self):
        """The server may still be at the commit of a run that was killed."""
        if self.dialect != "sqlite":
            wait_until(lambda: not sessions(self.db), "the sessions have ended")

    def import_args(self, table, *args):
        return ["copy", *table.reading, *self.writing, *args]

    def export_args(self, table, *args):
        return table.import_args(self, *args)

    def read(self):
        return self.db.query(f"SELECT id, label FROM {self.name}")


class Postgres(Table):
    dialect = "postgres"


class Mysql(Table):
    dialect = "mysql"


class Sqlite(Table):
    dialect = "sqlite"


class Directory(End):
    title = "a directory"
    adding = ("--append",)

    def open(self, request):
        uri = f"{self.site.uri}/{self.name}"
        self.writing, self.reading = ["--target-dir", uri, "--as-parquetfile"], ["--export-dir", uri]
        self.syncing = {"warehouse-dir": self.site.uri, "as-parquetfile": True}
        self.link = HDFS, {"confDir": self.site.conf}
        self.reads = {"inputDirectory": uri}
        self.writes = {"outputDirectory": uri, "outputFormat": "PARQUET_FILE", "appendMode": True}

    def read(self):
        return [row for part in self.site.dataset(self.name).path.glob("*.parquet") for row in columnar_rows(part)]


class Hive(End):
    title = "Hive"

    def open(self, request):
        environment = dict(self.ladle.environment)
        server = request.getfixturevalue("hive4")
        self.warehouse = Warehouse(server, "none", self.ladle, None)
        self.ladle.environment = environment
        self.site.configure({"hive.metastore.uris": server.metastore})
        database, url = self.warehouse.name, ["--hs2-url", server.url]
        self.writing = [*url, "--hive-import", "--hive-database", database, "--hive-table", self.name, "--as-orcfile"]
        self.reading = [*url, "--hcatalog-database", database, "--hcatalog-table", self.name]
        self.syncing = {"hs2-url": server.url, "hive-database": database, "as-orcfile": True}
        self.link = "hive-connector", {"hs2Url": server.url, "confDir": self.site.conf}
        self.reads = {"hcatalogDatabase": database, "hcatalogTable": self.name}
        self.writes = {"hiveDatabase": database, "hiveTable": self.name}

    def read(self):
        return self.warehouse.sql(f"SELECT id, label FROM {self.warehouse.name}.{self.name}")


class Iceberg(End):
    title = "Iceberg"
    adding = ("--append",)

    def open(self, request):
        self.site.configure(request.getfixturevalue("s3").site)
        self.lake = Lake(request.getfixturevalue("iceberg"), self.ladle, f"n{uuid.uuid4().hex}")
        location = f"s3://{BUCKET}/{self.lake.namespace}"
        self.reading = ["--iceberg-catalog", self.lake.url, "--iceberg-table", self.lake.name]
        self.writing = [*self.reading, "--iceberg-location", location]
        self.syncing = {"iceberg-catalog": self.lake.url, "iceberg-namespace": self.lake.namespace}
        self.link = "iceberg-connector", {"icebergCatalog": self.lake.url, "confDir": self.site.conf}
        self.reads = {"icebergTable": self.lake.name}
        self.writes = self.reads | {"icebergLocation": location, "append": True}

    def read(self):
        return self.lake.rows()


class Kafka(End):
    title = "Kafka"

    def open(self, request):
        self.server, self.topic = request.getfixturevalue("kafka"), uuid.uuid4().hex
        self.server.create(self.topic)
        self.writing = ["--kafka-brokers", self.server.brokers, "--kafka-topic", self.topic, "--kafka-format", "json"]
        self.syncing = {"kafka-brokers": self.server.brokers, "kafka-topic": self.topic, "kafka-format": "json"}
        self.link = "kafka-connector", {"brokerList": self.server.brokers, "zookeeperConnect": "unused.invalid:2181"}
        self.writes = {"topic": self.topic}

    def messages(self):
        wait_until(lambda: not self.server.has_open_transaction(self.topic), "the topic's transactions have ended")
        return self.server.read(self.topic)

    def read(self):
        return [self.parse(message.value.decode()) for message in self.messages()]

    @staticmethod
    def parse(value):
        """The server sends Sqoop 2's lines."""
        if value.startswith("{"):
            return list(json.loads(value).values())
        if re.match(r"\d+,NULL,", value):
            return value.partition(",")[0], None
        return next(csv.reader([value.replace("\\n", "\\\n")], quotechar="'", escapechar="\\"))


class HBase(End):
    title = "HBase"
    # Making a table takes HBase far longer than a test, so each gets one family of the same table.
    families = [f"f{n}" for n in range(60)]

    def open(self, request):
        self.server = request.getfixturevalue("hbase")
        if "items" not in self.server.tables():
            self.server.create("items", *self.families)
        self.family = self.families.pop()
        self.writing = ["--hbase-url", self.server.url, "--hbase-table", "items", "--column-family", self.family]
        self.writing += ["--hbase-row-key", "id"]
        self.syncing = {"hbase-url": self.server.url, "hbase-table": "{table}", "column-family": self.family}
        self.link = "hbase-connector", {"hbaseUrl": self.server.url}
        self.writes = {"hbaseTable": "items", "columnFamily": self.family, "hbaseRowKey": "id"}

    def read(self):
        cells = self.server.scan("items", self.family)
        return [(key, row["label"].decode() if "label" in row else None) for key, row in cells.items()]


class Accumulo(End):
    title = "Accumulo"

    def open(self, request):
        self.server, self.family = request.getfixturevalue("accumulo"), uuid.uuid4().hex
        self.ladle.environment |= self.server.environment
        self.writing = [*self.server.options, "--accumulo-table", "items", "--accumulo-column-family", self.family]
        self.writing += ["--accumulo-create-table"]
        login = self.server.login
        self.syncing = {
            f"accumulo-{k}": v for k, v in (login | {"table": "{table}", "column-family": self.family}).items()
        }
        self.link = "accumulo-connector", {f"accumulo{name.title()}": value for name, value in login.items()}
        self.writes = {"accumuloTable": "items", "accumuloColumnFamily": self.family, "accumuloCreateTable": True}

    def read(self):
        return [(key, row.get("label")) for key, row in self.server.scan("items", self.family).items()]


class Couchbase(End):
    title = "Couchbase"

    def open(self, request):
        self.server, start = request.getfixturevalue("couchbase"), uuid.uuid4().hex
        self.ladle.environment |= self.server.environment
        self.prefix = start + self.name
        self.writing = [*self.server.options, "--couchbase-key-prefix", self.prefix, "--couchbase-create-view"]
        self.reading = self.writing
        given = dict(zip(self.server.options[::2], self.server.options[1::2], strict=True))
        self.syncing = {name[2:]: value for name, value in given.items()} | {"couchbase-key-prefix": start + "{table}"}
        self.link = (
            "couchbase-connector",
            {"couchbaseUrl": self.server.url, "couchbasePassword": given["--couchbase-password"]},
        )
        self.writes = {"couchbaseBucket": given["--couchbase-bucket"], "couchbaseKeyPrefix": self.prefix}

    def read(self):
        documents = self.server.documents(*(f"{self.prefix}{n}" for n in range(200)))
        return [(found["id"], found["label"]) for found in map(json.loads, documents.values())]


# Their servers need a network of their own, so tests/plugins takes them through this suite.
PLUGINS = {"accumulo": Accumulo, "couchbase": Couchbase}
ENDS = {end.__name__.lower(): end for end in [Postgres, Mysql, Sqlite, Directory, Hive, Iceberg, Kafka, HBase]}
SOURCES = [name for name, end in ENDS.items() if end.title in capabilities()["Source"]]


def targets_that(heading):
    return [name for name, end in ENDS.items() if end.can(heading)]


def fill(end, rows, request):
    """Gives a source its rows."""
    if isinstance(end, Table):
        return end.hold_only(rows)
    table = Sqlite(request, end.site, "seed")
    table.put(rows)
    end.ladle.run(*end.import_args(table, "--runner", "local")).succeeded()
    assert end.rows() == rows
    return rows
