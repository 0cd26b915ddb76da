"""Every kind of value into every type of column, by every way of loading: it reads back equal, or it is refused."""

import datetime
import json
import random
import re
import struct
import uuid
from dataclasses import replace
from decimal import Decimal, InvalidOperation

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from tests.e2e.support.dialects import limited_user, major_version
from tests.e2e.support.loading import UPDATE, UPSERT

UTC = datetime.UTC
WITH_BINARY_FORMS = [
    "boolean", "smallint", "integer", "bigint", "real", "double precision", "numeric", "numeric(5,2)",
    "numeric(3,-2)" if major_version("postgres") >= 15 else "numeric(3)",
    "money", "date", "time", "time(0)", "timestamp", "timestamp(2)", "timestamptz", "text",
    "varchar(3)", "char(3)", "bytea", "uuid", "json", "jsonb", "bit(1)",
]  # fmt: skip
TYPES = {
    "postgres": [
        *WITH_BINARY_FORMS,
        "bit(8)", "varbit(8)", '"char"', "interval", "interval day", "interval hour to minute", "interval(0)",
        "timetz(0)", "inet", "mood", "numeric(5,2)[]", "date[]", "real[]", "varchar(3)[]", "cents",
        "cents[]" if major_version("postgres") >= 11 else "int[]",
        "tsrange", "priced",
    ],
    "mysql": [
        "BOOLEAN", "TINYINT UNSIGNED", "INT", "BIGINT", "BIGINT UNSIGNED", "FLOAT", "DOUBLE", "DOUBLE(20,6)",
        "FLOAT(7,2)", "DECIMAL(5,2)", "DECIMAL(40,20)", "YEAR", "DATE", "TIME", "TIME(6)", "DATETIME", "DATETIME(6)",
        "TIMESTAMP(3) NULL", "TEXT", "VARCHAR(3)", "CHAR(3)", "VARCHAR(9) CHARACTER SET latin1", "BLOB", "BINARY(4)",
        "VARBINARY(4)", "BIT(1)", "BIT(8)", "BIT(64)", "JSON", "ENUM('paid','5')", "SET('paid','open')",
    ],
    "sqlite": [
        "INTEGER", "REAL", "NUMERIC", "DECIMAL(5,2)", "BOOLEAN", "DATE", "TIME", "DATETIME", "TEXT", "BLOB",
        "STRING", "",
    ],
}  # fmt: skip
OWN_TYPES = (
    "CREATE TYPE mood AS ENUM ('paid', '5'); CREATE DOMAIN cents AS numeric(5,2);"
    "CREATE TYPE priced AS (label text, price numeric(5,2))"
)
INSERTS_ONLY = "allowLoadLocalInfile=false"
STAGED = ["--staging-table", "stage"]

TEXTS = [
    "", "5", "-1", "0", "1", "2", "53", "1.5", "1.239", "1e3", "16777217", "0.1", "0.1234567890123456789",
    "9007199254740993", "00000101", "2024", "NaN", "true", "yes", "seven", "paid", "PAID", "paid ", "open,paid",
    "abc", "abcd", "ab  ", "é", "😀", 'a\x00b', "it's", '\\N', 'a\tb\nc\\', "2024-03-04", "2024-02-30",
    "2024-03-04 13:05:09", "2024-03-04 13:05:09.125", "2024-03-04T13:05:09Z", "2024-03-04 13:05:09+02", "13:05:09",
    "13:05:09.5", "25:00:00", "1 day", "1 day 02:00:00", "02:00:30", "{1.239}", "{1.25,NULL}", "{2024-03-04}",
    '{"2024-03-04 13:05:09"}', "{16777217}", '{"abc  "}', "(x,1.239)", "(x,1.25)", '["2024-03-04 13:05:09+02",)',
    "123e4567-e89b-12d3-a456-426614174000",
]  # fmt: skip


def values_by_kind(chance):
    def some(make):
        return [make() for _ in range(3)]

    def moment():
        return datetime.datetime(1990, 1, 1) + datetime.timedelta(microseconds=chance.randrange(10**15))

    whole = [0, 1, 2, 5, -1, 53, 101, 255, 256, 2024, 16777217]
    moments = [datetime.datetime(2024, 3, 4), datetime.datetime(2024, 3, 4, 13, 5, 9), datetime.datetime(1, 1, 1)]
    reals = [0.0, 1.0, 5.0, 0.1, 1.5, -0.000001, 1e20, 1e-30, float("nan"), float("inf")]
    return {
        "boolean": pa.array([True, False]),
        "int32": pa.array([*whole, *some(lambda: chance.randint(-(2**31), 2**31 - 1))], pa.int32()),
        "int64": pa.array([*whole, 2**53 + 1, -(2**63), *some(lambda: chance.randint(0, 2**63 - 1))], pa.int64()),
        "uint64": pa.array([0, 5, 2**63, 2**64 - 1], pa.uint64()),
        "float": pa.array([*reals, *some(chance.random)], pa.float32()),
        "double": pa.array([*reals, 1e300, 16777217.0, *some(chance.random)], pa.float64()),
        "decimal": pa.array(
            [*map(Decimal, ["0", "5", "1.25", "1.239", "-999.99", "1200"]),
             *some(lambda: Decimal(chance.getrandbits(90)) / 10**20)],
            pa.decimal128(38, 20),
        ),
        "date": pa.array([*(m.date() for m in moments), *some(lambda: moment().date())]),
        "time": pa.array([datetime.time(0), datetime.time(13, 5, 9), *some(lambda: moment().time())]),
        "timestamp": pa.array([*moments, *some(moment)], pa.timestamp("us")),
        "instant": pa.array([*moments[:2], *some(moment)], pa.timestamp("us", "UTC")),
        "string": pa.array(TEXTS),
        "binary": pa.array([b"", b"5", b"\x05", b"abcd", b"\xff\x00", b"2024-03-04",
                            *some(lambda: chance.randbytes(4))]),
    }  # fmt: skip


def as_float(number):
    return struct.unpack("f", struct.pack("f", number))[0]


def numbers_of(real, is_single):
    """A float stands for its shortest decimal, and for its own exact value."""
    if not is_single:
        return {Decimal(repr(real)), Decimal(real)}
    shortest = next(text for digits in range(9) if as_float(float(text := f"{real:.{digits}e}")) == real)
    return {Decimal(shortest), *numbers_of(real, False)}


def meanings_of_text(text):
    found = {text}
    words = {"true": 1, "t": 1, "yes": 1, "false": 0, "f": 0, "nan": "nan", "inf": "inf", "infinity": "inf"}
    if text.lower() in words:
        return found | {words[text.lower()]}
    for read in (Decimal, datetime.datetime.fromisoformat, uuid.UUID):
        try:
            found |= meanings(read(text))
        except (ValueError, InvalidOperation):
            continue
    if span := re.fullmatch(r"(?:(\d+) days? ?)?(?:(\d+):(\d+):([\d.]+)(?:\+00)?)?", text or "-"):
        days, hours, minutes, seconds = (Decimal(part or 0) for part in span.groups())
        found.add(("span", days, hours * 3600 + minutes * 60 + seconds))
    if re.fullmatch(r"[{(\[].*[})\]]", text):
        parts = [meanings_of_text(part.strip('"')) for part in text[1:-1].split(",")]
        found.add(tuple(min(map(repr, part - {p for p in part if isinstance(p, str)} or part)) for part in parts))
    return found


def meanings(value, is_single=False):
    """All that a value could be taken for. Two values are equal if they share one."""
    match value:
        case float() if value != value or abs(value) == float("inf"):
            return meanings_of_text(repr(value))
        case float():
            return numbers_of(value, is_single)
        case Decimal() if not value.is_finite():
            return meanings(float(value))
        case Decimal():
            return {Decimal(f"{value:f}".rstrip("0").rstrip(".") or 0) if "." in f"{value:f}" else value}
        case datetime.datetime():
            return {value.astimezone(UTC).replace(tzinfo=None) if value.tzinfo else value}
        case datetime.date():
            return {datetime.datetime.combine(value, datetime.time())}
        case datetime.time():
            return meanings_of_text(value.isoformat())
        case bytes():
            return {value, value.decode(errors="surrogateescape")}
        case str():
            return meanings_of_text(value)
    return {value}


def read_back(db, sql_type, stored):
    """The meanings of what the database shows."""
    kind = sql_type.lower()
    if isinstance(stored, str) and kind == "bytea":
        stored = bytes.fromhex(stored[2:])
    if kind.startswith(("bit", "varbit")):
        bits = "".join(f"{byte:08b}" for byte in stored) if isinstance(stored, bytes) else stored
        return {bits, int(bits or "0", 2)} | ({stored} if isinstance(stored, bytes) else set())
    if db.dialect != "sqlite" and kind.startswith(("real", "float", "double")) and not kind.endswith("]"):
        is_single = not kind.startswith("double")
        real = as_float(float(stored)) if is_single else float(stored)
        # Such a column shows its values at its scale.
        shown = {Decimal(f"{real:.{int(kind[-2])}f}")} if "," in kind else set()
        return meanings(real, is_single) | shown
    if kind == "money":
        stored = stored.replace("$", "").replace(",", "")
    if kind.startswith("set"):
        return {stored, ",".join(reversed(stored.split(",")))}
    return meanings(stored)


def select_list(db, types):
    def shown(i, sql_type):
        is_real = db.dialect == "mysql" and sql_type.startswith(("FLOAT", "DOUBLE"))
        return f"c{i} + 0e0" if is_real else f"c{i}"

    return ", ".join(shown(i, sql_type) for i, sql_type in enumerate(types))


def load(ladle, db, login, types, values, way):
    """Each row has one value, in one column. Returns what was stored, by type and the value's place."""
    columns = ", ".join(f"c{i} {sql_type}" for i, sql_type in enumerate(types))
    for table in ("items", "stage"):
        db.run(f"DROP TABLE IF EXISTS {table}; CREATE TABLE {table} (id INTEGER PRIMARY KEY, {columns})")
    ids = range(len(types) * len(values))
    if login.connect_args() != db.connect_args() and db.dialect == "postgres":
        db.run(f"GRANT ALL ON items TO {login.user}")
    if way is UPDATE:
        db.run("INSERT INTO items (id) VALUES " + ", ".join(f"({n})" for n in ids))
    data = {
        f"c{i}": values.take(pa.array([n % len(values) if n // len(values) == i else None for n in ids], pa.int32()))
        for i in range(len(types))
    }
    pq.write_table(pa.table({"id": list(ids), **data}), ladle.home / "in.parquet")
    options = ["--table", "items", "--export-dir", "in.parquet", "--rejects", "bad", "--max-rejects", len(ids)]
    ladle.run("export", *login.connect_args(), *options, *way).succeeded()
    refused = {
        int(line) - 1
        for line in re.findall(r"In row (\d+) of", (ladle.home / "bad.reasons").read_text(errors="replace"))
    }
    stored = {}
    for row in db.query(f"SELECT id, {select_list(db, types)} FROM items"):
        column, place = divmod(int(row[0]), len(values))
        if int(row[0]) not in refused:
            stored[types[column], place] = row[1 + column]
    assert len(stored) + len(refused) == len(ids)
    return stored


def ways_of(db):
    """The login, the column types and the options of each way."""
    types = TYPES[db.dialect]
    ways = [(db, types, way) for way in ([], UPDATE, UPSERT, STAGED)]
    if db.dialect == "postgres":
        db.run(f"{OWN_TYPES}; REVOKE TEMP ON DATABASE {db.name} FROM PUBLIC")
        ways += [(db, WITH_BINARY_FORMS, []), (limited_user(db), types, UPSERT)]
    if db.dialect == "mysql":
        for parameters in (
            INSERTS_ONLY,
            "sessionVariables=sql_mode=''",
            f"{INSERTS_ONLY}&sessionVariables=sql_mode=''",
        ):
            ways.append((replace(db, parameters=parameters), types, []))
    return ways


def is_equal(db, sql_type, value, stored, is_single):
    if stored is None:
        return False
    # The type itself says that spaces at the end do not count.
    if sql_type.lower() == "char(3)":
        stored = stored.rstrip(" ")
        value = value.rstrip(" ") if isinstance(value, str) else value
    # A number of seconds, or of its last field, is how an interval's own text may be written.
    if sql_type.startswith("interval") and isinstance(value, str) and re.fullmatch(r"-?[\d.]+", value):
        return True
    if sql_type.lower().startswith("json") and isinstance(value, str) and value[:1] in '["':
        return json.loads(stored) == json.loads(value)
    # Before version 12, PostgreSQL prints a float with more digits than it has.
    if sql_type == "real[]" and re.sub(r"\d+\.\d{7,}", lambda number: f"{float(number[0]):.7g}", stored) == value:
        return True
    # Bits are a number, whose leading zeros do not count.
    if sql_type.startswith("BIT") and isinstance(value, bytes):
        return int.from_bytes(value) == int.from_bytes(stored)
    given = meanings(value, is_single) | (
        meanings(value.decode(errors="replace")) if isinstance(value, bytes) else set()
    )
    return bool(given & read_back(db, sql_type, stored))


@pytest.mark.parametrize(
    "kind",
    [
        kind if kind in ("int64", "string") else pytest.param(kind, marks=pytest.mark.exhaustive)
        for kind in values_by_kind(random.Random())
    ],
)
def test_value_reads_back_equal_or_is_refused_alike_by_every_way(ladle, db, kind):
    values = values_by_kind(random.Random(f"{kind} {db.dialect}"))[kind]
    ways = ways_of(db)
    if kind == "int64":
        # Such a column stops the whole job, since nothing says what the integers count.
        is_dated = re.compile(r"(date|time|datetime|timestamp|timestamptz)(\(\d\))?( NULL)?", re.IGNORECASE).fullmatch
        ways = [(login, [one for one in types if not is_dated(one)], way) for login, types, way in ways]
    outcomes = [(types, load(ladle, db, login, types, values, way)) for login, types, way in ways]
    first = outcomes[0][1]
    changed = [
        (sql_type, values[place].as_py(), stored)
        for (sql_type, place), stored in first.items()
        if not is_equal(db, sql_type, values[place].as_py(), stored, kind == "float")
    ]
    assert changed == []
    assert first, "every value was refused"
    for types, stored in outcomes[1:]:
        assert stored == {where: value for where, value in first.items() if where[0] in types}
