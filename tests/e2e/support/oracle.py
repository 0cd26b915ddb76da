"""What an import must produce, worked out from the database's catalog and its own text for each value."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from decimal import Decimal

import pyarrow as pa

from tests.e2e.support import forms
from tests.e2e.support.output import COLUMNAR, assert_same_rows

AS_STRING = "String"
AS_BYTES = "org.apache.hadoop.io.BytesWritable"


@dataclass(frozen=True)
class Reading:
    """How to select a column, turn the answer into Sqoop's text, and which types Parquet may give it."""

    arrow_types: tuple
    form: Callable = str
    select: str = "{}"


def integer(*arrow_types):
    return Reading(arrow_types, lambda value: str(int(value)))


def boolean(select):
    return Reading((pa.bool_(),), lambda value: {"0": "false", "1": "true"}[str(value)], select)


def floating(single, select="{}"):
    def form(value):
        text = forms.float_text(float(value), single)
        # Java never prints fewer than two significant digits, which shows only in the smallest values.
        java = {"5.0E-324": "4.9E-324", "1.0E-45": "1.4E-45"}.get(text)
        return forms.Matching(text, lambda other: other in (text, java)) if java else text

    return Reading((pa.float32() if single else pa.float64(),), form, select)


def decimal(precision, scale):
    # Parquet allows neither a negative scale nor one above the precision.
    precision, scale = max(precision, scale, precision - scale), max(scale, 0)
    return Reading((pa.decimal128(precision, scale),)) if precision <= 38 else STRING


def sqlite_decimal(precision, scale):
    def form(value):
        number = Decimal(str(value))
        return f"{number:.{max(scale, -number.as_tuple().exponent)}f}"

    return Reading((pa.decimal128(precision, scale) if precision <= 38 else pa.string(),), form)


def clock(least):
    def trim(match):
        return forms.clock_text(match[1], match[2] or "", least)

    return lambda text: re.sub(r"(\d+:\d\d:\d\d)(?:\.(\d+))?(?:\+00)?", trim, text)


def sqlite_text(value):
    """SQLite has no one text for a REAL or a BLOB, so any that gives the value back will do."""
    if isinstance(value, bytes):
        return forms.Matching(value, lambda text: text.encode() == value or bytes.fromhex(text) == value)
    if isinstance(value, float):
        return forms.Matching(value, lambda text: float(text) == value)
    return str(value)


def sqlite_bytes(value):
    if isinstance(value, float):
        return forms.Matching(value, lambda text: float(bytes.fromhex(text)) == value)
    return forms.bytes_text(value if isinstance(value, bytes) else str(value).encode(errors="surrogateescape"))


STRING = Reading((pa.string(),))
SQLITE_STRING = Reading((pa.string(),), sqlite_text)
BINARY = Reading((pa.binary(),), forms.bytes_text)
DATE = Reading((pa.date32(),))
TIME = Reading((pa.time64("us"),), clock(least=""))
TIMESTAMP = Reading((pa.timestamp("us"),), clock(least="0"))
INSTANT = Reading((pa.timestamp("us", "UTC"),), clock(least="0"))

# The first pattern that matches the whole declared type wins. A function gets the pattern's groups as integers.
READINGS = {
    "postgres": [
        ("smallint|integer", integer(pa.int32())),
        ("bigint|oid", integer(pa.int64())),
        (r"boolean|bit\(1\)", boolean("{}::int")),
        ("real", floating(single=True)),
        ("double precision", floating(single=False)),
        (r"numeric\((\d+),(-?\d+)\)", decimal),
        ("money", Reading((pa.decimal128(19, 2),), select="{}::numeric")),
        ("date", DATE),
        (r"time(\(\d\))? without time zone", TIME),
        (r"timestamp(\(\d\))? without time zone", TIMESTAMP),
        (r"timestamp(\(\d\))? with time zone", INSTANT),
        ("bytea", Reading((pa.binary(),), lambda text: forms.bytes_text(bytes.fromhex(text[2:])))),
        ("xml", Reading((pa.string(),), select="{}::text")),
        (".*", STRING),
    ],
    "mysql": [
        (r"tinyint\(1\)|bit\(1\)", boolean("{} + 0")),
        ("bigint.* unsigned", integer(pa.uint64())),
        (r"bigint.*|int\b.* unsigned.*", integer(pa.int64())),
        ("mediumint.* unsigned", integer(pa.int32(), pa.int64())),
        ("(tiny|small|medium|)int.*|year.*", integer(pa.int32())),
        # The server prints a FLOAT with six digits, but a product in full.
        ("float.*", floating(single=True, select="{} * 1e0")),
        ("double.*", floating(single=False, select="{} * 1e0")),
        (r"decimal\((\d+),(\d+)\).*", decimal),
        ("date", DATE),
        ("datetime.*", TIMESTAMP),
        ("timestamp.*", INSTANT),
        ("time.*", TIME),
        # PyMySQL would take it for text.
        (r"vector\(.*", replace(BINARY, select="CAST({} AS BINARY)")),
        (r"(bit|binary|varbinary)\(.*|\w*(blob|point|linestring|polygon)|geom\w+", BINARY),
        (".*", STRING),
    ],
    "sqlite": [
        (".*int.*", integer(pa.int64())),
        ("boolean", boolean("{}")),
        ("real|double.*", floating(single=False)),
        (r"decimal\((\d+),(\d+)\)", sqlite_decimal),
        ("date", DATE),
        ("datetime", TIMESTAMP),
        ("time", TIME),
        ("blob", BINARY),
        (".*", SQLITE_STRING),
    ],
}

# Readings of a column that the command asked to have in another type.
MAPPED = {
    ("postgres", AS_STRING): STRING,
    ("mysql", AS_STRING): STRING,
    ("mysql", AS_BYTES): Reading((pa.binary(),), forms.bytes_text, "CAST({} AS BINARY)"),
    ("mysql", "Integer"): integer(pa.int32()),
    ("sqlite", AS_STRING): SQLITE_STRING,
    ("sqlite", AS_BYTES): Reading((pa.binary(),), sqlite_bytes),
}

# Name and declared type of every column, hidden ones too.
CATALOG = {
    "postgres": """
        WITH RECURSIVE c(position, name, type, modifier) AS (
            SELECT attnum, attname, atttypid, atttypmod FROM pg_attribute
            WHERE attrelid = '{qualified}'::regclass AND attnum > 0 AND NOT attisdropped
            UNION ALL
            SELECT position, name, typbasetype, typtypmod FROM c JOIN pg_type ON oid = type WHERE typtype = 'd')
        SELECT name, format_type(type, modifier) FROM c JOIN pg_type ON oid = type
        WHERE typtype <> 'd' ORDER BY position""",
    "mysql": """
        SELECT column_name, column_type FROM information_schema.columns
        WHERE table_schema = DATABASE() AND table_name = '{table}'
        ORDER BY ordinal_position""",
    "sqlite": "SELECT name, lower(type) FROM pragma_table_xinfo('{table}') WHERE hidden <> 1",
}


def reading_for(dialect, declared):
    for pattern, reading in READINGS[dialect]:
        if match := re.fullmatch(pattern, declared):
            return reading if isinstance(reading, Reading) else reading(*map(int, match.groups()))


IN_ORC = {
    pa.uint64(): pa.decimal128(20, 0),
    pa.time64("us"): pa.string(),
    pa.timestamp("us"): pa.timestamp("ns"),
    pa.timestamp("us", "UTC"): pa.timestamp("ns", "UTC"),
}


@dataclass(frozen=True)
class Expectation:
    readings: dict
    rows: list

    def check(self, dataset):
        suffix = dataset.parts[0].suffix
        if suffix in COLUMNAR:
            instead = IN_ORC if suffix == ".orc" else {}
            schema = dataset.schema()
            assert schema.names == list(self.readings)
            for field in schema:
                assert field.type in [instead.get(t, t) for t in self.readings[field.name].arrow_types], field.name
        assert_same_rows(dataset.rows(), self.rows)


def expectation(db, table, schema=None, mapped=None):
    qualified = ".".join(db.quote(part) for part in (schema, table) if part)
    mapped = mapped or {}
    with db.session() as session:
        readings = {
            name: MAPPED[db.dialect, mapped[name]] if name in mapped else reading_for(db.dialect, declared)
            for name, declared in session.query(CATALOG[db.dialect].format(table=table, qualified=qualified))
        }
        selected = ", ".join(reading.select.format(db.quote(name)) for name, reading in readings.items())
        rows = session.query(f"SELECT {selected} FROM {qualified}")
    converters = [reading.form for reading in readings.values()]
    texts = [tuple(v if v is None else form(v) for form, v in zip(converters, row, strict=True)) for row in rows]
    return Expectation(readings, texts)


def query_texts(db, statement):
    """The result of a query of integers and strings."""
    return [tuple(value if value is None else str(value) for value in row) for row in db.query(statement)]
