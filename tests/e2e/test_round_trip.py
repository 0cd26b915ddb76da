"""An awkward table that leaves its database comes back equal, by the database's own text for each value."""

import re
from collections import Counter
from dataclasses import replace

import pytest

from tests.e2e.support.awkward import SCHEMAS, TABLES, attempt, import_with_remedies, schema_args
from tests.e2e.support.dialects import DIALECTS
from tests.e2e.support.oracle import CATALOG
from tests.e2e.support.output import AVRO, ORC, PARQUET, TEXT

# The tables that do not come back equal, and why.
NOT_RESTORED = {
    # Neither text nor any one type can say which storage class each value had.
    *(("sqlite", table) for table in ("t_mismatch", "t_declared", "t_time", "t_strict", "s_null_key", "s_wide")),
    # The server refuses a view that is a join, and an ENUM's error value, from anyone.
    *((dialect, table) for dialect in DIALECTS for table in ("s_view", "thousand")),
    ("mysql", "t_enum"),
    ("sqlite", "s_fts"),
    # No text gives a JSON document a decimal, so a long one stops the export.
    ("mysql", "t_json"),
}
RESTORED = [case for case in TABLES if case not in NOT_RESTORED]
# Zero and impossible dates go in only where the session allows them.
MYSQL_MODE = "sessionVariables=sql_mode='ALLOW_INVALID_DATES'"


@pytest.fixture
def db(dialect, awkward_databases):
    return awkward_databases(dialect)


def qualified(db, table):
    return ".".join(db.quote(part) for part in (SCHEMAS.get(db.dialect), table) if part)


def contents(db, table):
    catalog = CATALOG[db.dialect].format(table=table.replace("'", "''"), qualified=qualified(db, table))
    forms = {"postgres": "{0}, {0}::text", "mysql": "HEX({0}), CAST({0} AS BINARY)", "sqlite": "typeof({0}), {0}"}
    columns = [(db.quote(name), declared) for name, declared in db.query(catalog)]
    # PostgreSQL takes at most 1,664 expressions, and MySQL prints a FLOAT inexactly.
    selected = ", ".join(
        name
        if len(columns) > 800
        else f"{name} * 1e0"
        if declared.startswith("float")
        else forms[db.dialect].format(name)
        for name, declared in columns
    )
    return Counter(db.query(f"SELECT {selected} FROM {qualified(db, table)}"))


@pytest.fixture
def twin(db, table):
    """An empty table like `table`, with its references to itself."""
    name, source = qualified(db, "twin"), qualified(db, table)
    if table == "s_self_ref":
        db.run(f"CREATE TABLE {name} (id INT PRIMARY KEY, boss INT, FOREIGN KEY (boss) REFERENCES {name} (id))")
    elif db.dialect == "sqlite":
        ((sql,),) = db.query(f"SELECT sql FROM sqlite_schema WHERE name = '{table}'")
        db.run(f"CREATE TABLE twin {sql[sql.index(' (') :]}")
    elif db.dialect == "mysql":
        db.run(f"CREATE TABLE {name} LIKE {source}" + (f"; ALTER TABLE {name} ENGINE InnoDB" * (table == "s_myisam")))
    else:
        computed = "INCLUDING GENERATED INCLUDING IDENTITY" if table == "s_generated" else ""
        db.run(f"CREATE TABLE {name} (LIKE {source} {computed})")
    yield "twin"
    db.run(f"DROP TABLE {name}")


def loading_args(db):
    if db.dialect == "mysql":
        db = replace(db, parameters="&".join(filter(None, (db.parameters, MYSQL_MODE))))
    return db.connect_args()


def assert_restored(ladle, db, table, twin, options):
    target = [*loading_args(db), "--table", twin]
    ladle.run("export", *target, "--export-dir", ladle.target.path, *options, *schema_args(db)).succeeded()
    assert contents(db, twin) == contents(db, table)


ODD = 'Odd "Name".x'
# Avro cannot tell some of the odd tables' names apart.
ROUND_TRIPS = [
    pytest.param(
        dialect, table, form, marks=[] if form == TEXT and table.startswith("t_") else [pytest.mark.exhaustive]
    )
    for dialect, table in RESTORED
    for form in (TEXT, PARQUET, AVRO, ORC)
    if not (table.startswith("Odd ") and form == AVRO)
]


@pytest.mark.parametrize(("dialect", "table", "file_format"), ROUND_TRIPS)
def test_export_restores_what_import_wrote(ladle, db, table, twin, file_format):
    db, _, options = import_with_remedies(ladle, db, table, file_format)
    assert_restored(ladle, db, table, twin, options)


@pytest.mark.exhaustive
@pytest.mark.parametrize("form", ["--as-csvfile", "--as-jsonfile"])
@pytest.mark.parametrize(("dialect", "table"), [case for case in RESTORED if case[1].startswith("t_")])
def test_export_restores_csv_and_json(ladle, db, table, twin, form):
    db, _, options = import_with_remedies(ladle, db, table, form)
    assert_restored(ladle, db, table, twin, options)


@pytest.mark.exhaustive
@pytest.mark.parametrize(("dialect", "table"), [case for case in RESTORED if case[1].startswith("t_")])
def test_export_restores_sequence_files(ladle, db, table, twin):
    """Java's types hold less than the other formats', so whatever remedy is offered is taken."""
    mapped, options = {}, []
    while (result := attempt(ladle, db, table, "--as-sequencefile", *options)).status != 0:
        column, java = re.search(r"--map-column-java (\w+)=([\w.]*\w)", result.failed()).groups()
        assert mapped.get(column) != java
        mapped[column] = java
        options = ["--map-column-java", ",".join(map("=".join, mapped.items()))]
    assert_restored(ladle, db, table, twin, options)


NAN_TABLES = dict.fromkeys(("s_float_split", "t_float", "t_numeric", "t_user"), "NaN")
# A parent's key does not cover the rows of its children, and only PostgreSQL tells ID from id.
FROM_POSTGRES = {**NAN_TABLES, "s_parent": "id=1", ODD: "uplicate column name"}
# Where a value or a name has no counterpart in the other database, and what the error says.
STOPPED = {
    ("postgres", "mysql"): {**FROM_POSTGRES, "t_time": "column 'd'"},
    ("postgres", "sqlite"): FROM_POSTGRES,
    ("mysql", "postgres"): {"t_text": "holds a NUL", "t_time": "time out of range for column 't'"},
    ("mysql", "sqlite"): {},
    ("sqlite", "postgres"): {"t_text": "holds a NUL", ODD: "zero-length"},
    ("sqlite", "mysql"): {"t_number": "Infinity", ODD: "Incorrect column name"},
}
# SQLite's REAL has one zero, which equals both of MySQL's.
PAIRS = [
    (dialect, table, other)
    for dialect, table in RESTORED
    for other in DIALECTS
    if other != dialect and (dialect, table, other) != ("mysql", "t_float", "sqlite")
]


def copy(ladle, source, table, target, to_table, *args):
    login = [f"--to-{word[2:]}" if word.startswith("--") else word for word in loading_args(target)]
    return ladle.run("copy", *source.connect_args(), "--table", table, *login, "--to-table", to_table, *args)


@pytest.mark.exhaustive
@pytest.mark.parametrize(("dialect", "table", "other"), PAIRS)
def test_copy_to_another_database_and_back_is_equal_or_stops(ladle, db, table, twin, other, awkward_databases):
    away = awkward_databases(other)
    db, _, options = import_with_remedies(ladle, db, table, TEXT)
    there = copy(ladle, db, table, away, "visitor", "--create-table", *options, *schema_args(db))
    if reason := STOPPED[db.dialect, other].get(table):
        there.failed(reason)
        assert "visitor" not in ladle.run("list-tables", *away.connect_args()).succeeded().stdout
        return
    there.succeeded()
    try:
        to_schema = ["--to-schema", SCHEMAS[db.dialect]] if db.dialect in SCHEMAS else []
        copy(ladle, away, "visitor", db, twin, *options, *to_schema).succeeded()
    finally:
        away.run("DROP TABLE visitor")
    assert contents(db, twin) == contents(db, table)
