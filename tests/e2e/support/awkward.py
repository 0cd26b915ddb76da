"""The awkward tables, and the values among them that stop an import."""

import re
from dataclasses import dataclass, replace

import pytest

from rig import MariaDb, mysql_flavour
from tests.e2e.support import CASES
from tests.e2e.support.dialects import DIALECTS, major_version
from tests.e2e.support.output import AVRO, ORC, PARQUET, TEXT


@dataclass(frozen=True)
class Stop:
    """A column that cannot be held as it is. Which of its offending `ids` is met first is left open."""

    column: str
    kinds: str
    ids: tuple | range = ()
    formats: tuple = (TEXT, PARQUET, AVRO, ORC)


def typed_range(column, *ids):
    return Stop(column, "range", ids, (PARQUET, AVRO, ORC))


def parquet_range(column, *ids):
    return Stop(column, "range", ids, (PARQUET, AVRO))


def misfit(column, *ids):
    return Stop(column, "range|precision", ids)


STOPS = {
    ("postgres", "t_numeric"): [typed_range(column, 3) for column in ("n38", "neg_scale", "big_scale")],
    ("postgres", "t_time"): [
        typed_range("d", 3, 4),
        parquet_range("t", 2),
        *(Stop(column, "range", (2,), (TEXT,)) for column in ("ts", "tz")),
        *(typed_range(column, 2, 3, 4) for column in ("ts", "tz")),
        Stop("ts", "precision", (7,), (ORC,)),
    ],
    ("postgres", "t_user"): [typed_range("d", 3)],
    ("mysql", "t_int"): [Stop("flag", "tinyint1", (1,)), Stop("bo", "tinyint1", (1,))],
    ("mysql", "t_time"): [
        Stop("d", "zero-dates", (1, 4, 5)),
        Stop("dt", "zero-dates", (1, 3, 4)),
        Stop("dt", "precision", (6,), (ORC,)),
        Stop("ts", "zero-dates", (1,)),
        parquet_range("t", 2, 3, 4, 5, 6),
    ],
    ("mysql", "t_enum"): [Stop("e", "range", (9,))],
    ("mysql", "t_zero_not_null"): [Stop("d", "zero-dates", (1,))],
    ("mysql", "t_surrogate"): [Stop("v", "range", (1,))],
    ("mysql", "t_charset"): [Stop("gb", "range", (3,)), Stop("cp", "range", (1, 2))],
    ("sqlite", "t_mismatch"): [
        misfit("i", 3, 6, 7, 8, 9, 10, 13),
        misfit("r", 6, 7, 8, 9, 10),
        misfit("t", 8, 9, 10),
        misfit("b", 1, 2, 3, 4, 5, 6, 7, 10, 12, 13, 14),
        misfit("n", 6, 7, 8, 9, 10),
        misfit("untyped", 1, 2, 3, 4, 5, 8, 9, 10, 12, 13, 14),
    ],
    ("sqlite", "t_late_mismatch"): [misfit("i", 20000)],
    ("sqlite", "t_declared"): [
        *(misfit("bo", 1, 2), misfit("u", 2), misfit("fp", 2), misfit("uu", 2)),
        typed_range("d", 1),
    ],
    ("sqlite", "t_time"): [misfit("d", 2, 3, 4, 5, 6), misfit("dt", 1, 2, 3, 4, 5, 6), misfit("t", 1, 2, 3, 4, 5)],
    ("sqlite", "t_bad_utf8"): [Stop("v", "range", (1, 2, 3, 4))],
    ("sqlite", "t_strict"): [misfit("a", 1, 2, 3)],
    ("sqlite", "s_null_key"): [misfit("k")],
    ("sqlite", "s_wide"): [misfit("c1000")],
}

FORMATS = [
    pytest.param(TEXT, id="text"),
    pytest.param(PARQUET, id="parquet"),
    pytest.param(AVRO, id="avro", marks=pytest.mark.exhaustive),
    pytest.param(ORC, id="orc", marks=pytest.mark.exhaustive),
]
SCHEMAS = {"postgres": "awkward"}
TESTED_APART = {"s_no_columns", "s_view_unstable"}
LIST_TABLES = {
    "postgres": """SELECT relname FROM pg_class
        WHERE relnamespace = 'awkward'::regnamespace AND relkind IN ('r', 'p', 'v', 'm')""",
    "mysql": "SELECT table_name FROM information_schema.tables WHERE table_schema = 'awkward'",
    "sqlite": "SELECT name FROM pragma_table_list WHERE type <> 'shadow' AND name NOT LIKE 'sqlite%'",
}


# The major version that a table needs. Older packages of PostgreSQL come without ICU.
SINCE = {
    "postgres": {
        "t_numeric": 15,
        "t_array": 11,
        "t_doc": 12,
        "t_range": 14,
        "t_misc": 13,
        "s_generated": 12,
        "s_part": 11,
        "icu": 18,
        "s_ci": 18,
        "t_interval": 15,
    },
    "mysql": {"s_generated": 8.1},
}


def script(dialect):
    """Without what the server is too old for. A statement's further lines are indented."""
    too_new = [name for name, version in SINCE.get(dialect, {}).items() if major_version(dialect) < version]
    statements = re.split(r"(?m)^(?=\S)", (CASES / f"awkward-{dialect}.sql").read_text())
    return "".join(text for text in statements if not any(name in text.partition("\n")[0] for name in too_new))


def table_names(dialect):
    """Reads the names from the script, because tests are collected before any server runs."""
    definition = r"""CREATE (?:\w+ )?(?:TABLE|VIEW) (?:(["`])((?:(?!\1).|\1\1)+)\1|(\w+)) """
    found = re.findall(definition, script(dialect))
    names = {bare or quoted.replace(mark * 2, mark) for mark, quoted, bare in found}
    # MySQL 8 has none of the vendor types.
    return sorted(names if mysql_flavour() is MariaDb or major_version("mysql") >= 9 else names - {"t_vendor"})


TABLES = [(d, table) for d in DIALECTS for table in table_names(d) if table not in TESTED_APART]


def schema_args(db):
    return ["--", "--schema", SCHEMAS[db.dialect]] if db.dialect in SCHEMAS else []


def attempt(ladle, db, table, *args):
    return ladle.attempt(db, "--table", table, "-m", 3, *args, *schema_args(db))


def expected_stop(line, stops):
    def explains(stop):
        has_row = not stop.ids or re.search(rf"\bid=({'|'.join(map(str, stop.ids))})\b", line)
        return column[1] == stop.column and re.search(rf"--allow-loss ({stop.kinds})\b", line) and has_row

    column = re.search(r"column '(\w+)'", line)
    assert column, line
    stop = next(filter(explains, stops), None)
    assert stop, line
    return stop


def import_with_remedies(ladle, db, table, file_format, *args):
    """Follows each stop's advice until the import succeeds. Returns the database, mappings and options of that run."""
    like = TEXT if file_format in ("--as-csvfile", "--as-jsonfile") else file_format
    stops = [stop for stop in STOPS.get((db.dialect, table), []) if like in stop.formats]
    mapped, options = {}, []
    while (result := attempt(ladle, db, table, file_format, *args, *options)).status != 0:
        line = result.failed()
        stop = expected_stop(line, stops)
        assert ladle.target.surroundings() == {}
        if stop.kinds == "tinyint1":
            assert "tinyInt1isBit=false" in line
            assert not db.parameters, f"the remedy did not work: {line}"
            db = replace(db, parameters="tinyInt1isBit=false")
            mapped |= {other.column: "Integer" for other in stops if other.kinds == "tinyint1"}
            continue
        remedy = re.search(rf"--map-column-java {stop.column}=([\w.]*\w)", line)
        assert remedy, line
        assert mapped.get(stop.column) != remedy[1], f"the remedy did not work: {line}"
        mapped[stop.column] = remedy[1]
        options = ["--map-column-java", ",".join(f"{column}={java}" for column, java in mapped.items())]

    assert mapped.keys() == {stop.column for stop in stops}
    return db, mapped, options
