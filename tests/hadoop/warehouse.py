"""A fresh database in Hive, and Ladle set up to reach it one way."""

import itertools
import os
import shlex
import sys
from datetime import datetime
from decimal import Decimal

import pytest

from rig.hive import Hive4, SparkOnHive2
from rig.jvm import write_site

SERVERS = ["hive4-server", "spark-server"]
METASTORES = ["hive4-metastore", "spark-metastore"]
NUMBERS = itertools.count()

SAMPLE = """
    CREATE TABLE sample (id INT PRIMARY KEY, name VARCHAR(80), price DECIMAL(10,2), big DECIMAL(38,10), born DATE,
        seen DATETIME(6), tiny TINYINT UNSIGNED, huge BIGINT UNSIGNED, ratio DOUBLE, flag BIT(1), raw BLOB);
    INSERT INTO sample VALUES
        (1, 'plain', 0.25, 1234567890123456789012345678.0123456789, '2010-02-10', '2024-03-10 02:30:00.123456', 255,
            18446744073709551615, 0.1, 1, x'00ff0a01'),
        (2, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL),
        (3, 'two\\nlines\\r, \x01 and \\\\n \\\\', -99999999.99, -0.0000000001, '9999-12-31',
            '9999-12-31 23:59:59.999999', 0, 0, -1.7976931348623157e308, 0, ''),
        (4, 'null', 0, 0, '1600-01-01', '1960-01-01 00:00:00.000001', 1, 1, 1e-300, 0, 'null'),
        (5, '\\\\N', 1, 1, '1970-01-01', '1970-01-01 00:00:00', 1, 1, 1, 1, '\\\\N'),
        (6, '', 1, 1, '1970-01-01', '1970-01-01 00:00:00', 1, 1, 1, 1, 'é'),
        (7, ' Zoë 😀 "q" ', 1, 1, '1970-01-01', '1970-01-01 00:00:00', 1, 1, 1, 1, ' ')"""
ONES = (Decimal(1), Decimal(1), "1970-01-01", datetime(1970, 1, 1), 1, Decimal(1), 1.0, True)
# fmt: off
SAMPLE_ROWS = [
    (1, "plain", Decimal("0.25"), Decimal("1234567890123456789012345678.0123456789"), "2010-02-10",
     datetime(2024, 3, 10, 2, 30, 0, 123456), 255, Decimal(2**64 - 1), 0.1, True, b"\0\xff\n\1"),
    (2, *[None] * 10),
    (3, "two\nlines\r, \1 and \\n \\", Decimal("-99999999.99"), Decimal("-1e-10"), "9999-12-31",
     datetime(9999, 12, 31, 23, 59, 59, 999999), 0, Decimal(0), -1.7976931348623157e308, False, b""),
    (4, "null", Decimal(0), Decimal(0), "1600-01-01", datetime(1960, 1, 1, 0, 0, 0, 1), 1, Decimal(1), 1e-300, False,
     b"null"),
    (5, "\\N", *ONES, b"\\N"),
    (6, "", *ONES, "é".encode()),
    (7, ' Zoë 😀 "q" ', *ONES, b" "),
]
# fmt: on
PEOPLE = """CREATE TABLE people (id INTEGER PRIMARY KEY, name TEXT);
    INSERT INTO people VALUES (1, 'Ann'), (2, NULL), (3, 'Cy')"""
PEOPLE_ROWS = [(1, "Ann"), (2, None), (3, "Cy")]


def through(*ways):
    return pytest.mark.parametrize("warehouse", ways, indirect=True)


from_mysql = pytest.mark.parametrize("db", ["mysql"], indirect=True)


class Warehouse:
    """`way` is server, metastore, both, program or none. Tables are named without the database."""

    # The servers run as another user, who has to move our files.
    sharing = ("sh", "-c", 'umask 0; exec "$@"', "sh")
    # Prints the peak of memory in KiB.
    measuring = (
        sys.executable,
        "-c",
        "import resource as r, subprocess, sys; status = subprocess.call(sys.argv[1:]);"
        "print('peak', r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr); sys.exit(status)",
    )

    def __init__(self, hive, way, ladle, db):
        self.hive, self.ladle, self.db = hive, ladle, db
        self.is_spark = isinstance(hive, SparkOnHive2)
        self.is_on_hdfs = isinstance(hive, Hive4)
        self.name = f"db{os.getpid()}_{next(NUMBERS)}"
        self.options = ["--hs2-url", hive.url] if way in ("server", "both") else []
        if way == "program":
            self.install("hive", hive.program)
        if self.is_on_hdfs:
            ladle.environment["HADOOP_CONF_DIR"] = str(hive.hdfs.conf)
        if way in ("metastore", "both"):
            write_site(ladle.home / "hive" / "hive-site.xml", {"hive.metastore.uris": hive.metastore})
            ladle.environment["HIVE_CONF_DIR"] = str(ladle.home / "hive")
        hive.query(f"CREATE DATABASE {self.name}")
        hive.query(f"USE {self.name}")
        self.sql = hive.query
        self.location = f"{hive.warehouse}/{self.name}.db"

    def install(self, name, command):
        """Puts a program on PATH."""
        program = self.ladle.home / "bin" / name
        program.parent.mkdir(exist_ok=True)
        program.write_text(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')
        program.chmod(0o755)
        self.ladle.environment["PATH"] += f":{program.parent}"

    def start(self, tool, *args, name="ladle", wrapper=()):
        sharing = (*self.sharing, *wrapper)
        return self.ladle.start(tool, *self.db.connect_args(), *self.options, *args, name=name, wrapper=sharing)

    def run(self, tool, *args, **how):
        return self.start(tool, *args, **how).wait()

    def hive_args(self, table):
        staging = ["--warehouse-dir", self.hive.folder / "staging"] if not self.is_on_hdfs else []
        return ["--table", table, "--hive-import", "--hive-database", self.name, *staging]

    def hive_import(self, table, *args, **how):
        return self.run("import", *self.hive_args(table), *args, **how)

    def hcatalog(self, tool, table, hive_table, *args, **how):
        target = ["--hcatalog-database", self.name, "--hcatalog-table", hive_table]
        return self.run(tool, "--table", table, *target, *args, **how)

    def rows(self, table, columns="*"):
        if self.is_spark:
            self.sql(f"REFRESH TABLE {table.split()[0]}")
        return sorted(self.sql(f"SELECT {columns} FROM {table}"), key=lambda row: (row[0], repr(row)))

    def columns(self, table):
        rows = itertools.takewhile(lambda row: row[0] and row[0][0] != "#", self.sql(f"DESCRIBE {table}"))
        return {row[0]: row[1] for row in rows}

    def tables(self):
        return sorted(row[1 if self.is_spark else 0] for row in self.sql("SHOW TABLES"))

    def files(self):
        """Every file and folder below the database's, hidden or not."""
        if not self.is_on_hdfs:
            root = self.hive.folder / "warehouse" / f"{self.name}.db"
            return sorted(str(path.relative_to(root)) for path in root.rglob("*"))
        lines = self.hive.hdfs.dfs("-ls", "-R", "-C", self.location).splitlines()
        return sorted(line.removeprefix(self.location + "/") for line in lines)
