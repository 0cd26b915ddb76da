"""Readers skip the rows of an ORC file by its statistics, and must lose none that way."""

from tests.e2e.support.dialects import insert_rows

COLUMNS = "id INTEGER PRIMARY KEY, flag BOOLEAN, price DECIMAL(12,2), ratio DOUBLE, born DATE, name TEXT"
SHOWN = "id, CAST(flag AS INT), CAST(price * 100 + 0.1 AS INT), length(name), substr(CAST(born AS VARCHAR(10)), 9)"
# Each picks a few rows, in other groups than the first, and means the same to SQLite.
FILTERS = [
    "id BETWEEN 29998 AND 30003",
    "price > 341.965",
    "ratio < -8549.0",
    "name > 'n34195' AND name < 'o'",
    "name > 'zzzz'",
    "name IS NULL AND id > 19990",
    "born IS NOT NULL AND id < 20030",
]


def row(n):
    flag = None if n % 7 == 0 else n % 3 == 0
    name = None if 10_000 < n <= 20_003 else "z" * 5000 if n == 25_000 else f"n{n:05}"
    return n, flag, f"{n / 100:.2f}", -n / 4, f"2020-01-{1 + n % 28:02}" if n > 20_020 else None, name


def check_filters(warehouse, db):
    insert_rows(db, COLUMNS, list(map(row, range(1, 34_201))), "filtered")
    warehouse.hive_import("filtered", "--as-orcfile", "-m", 1).succeeded()
    for condition in FILTERS:
        query = f"SELECT {SHOWN} FROM filtered WHERE {condition}"
        found = sorted(warehouse.sql(query))
        assert found
        assert found == db.query(query), (condition, found)
