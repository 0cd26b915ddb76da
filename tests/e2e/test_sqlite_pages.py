"""A large SQLite table is read from the file's pages, and gives what the library's SELECT gives."""

import random
import sqlite3
import struct

import pytest

from rig import SqliteDatabase
from tests.e2e.support.output import PARQUET, TEXT

FROM_PAGES = "Reading the pages of"
# A filter sends the import through the library.
THROUGH_LIBRARY = ("--where", "1 = 1")


@pytest.fixture
def file(tmp_path):
    connection = sqlite3.connect(tmp_path / "pages.db", autocommit=True)
    connection.executescript("PRAGMA synchronous = OFF; PRAGMA page_size = 512")
    yield connection
    connection.close()


@pytest.fixture
def db(tmp_path):
    return SqliteDatabase(tmp_path / "pages.db")


def insert(file, rows, table="t"):
    file.execute("BEGIN")
    file.executemany(f"INSERT OR IGNORE INTO {table} VALUES ({', '.join('?' * len(rows[0]))})", rows)
    file.execute("COMMIT")


def numbered(file, columns="id INTEGER PRIMARY KEY, v TEXT", ending=""):
    file.execute(f"CREATE TABLE t ({columns}) {ending}")
    insert(file, [(n, f"row {n} " * 3) for n in range(1, 3001)])


def any_integer(rng):
    """Of every width that a record has."""
    return rng.choice([0, 1, -(2**63), 2**63 - 1, rng.randrange(-(2**63), 2**63) >> rng.randrange(64)])


def compare(ladle, db, *args, table="t", mappers=1):
    """Imports both ways, which must give the same rows in the same order. Returns whether pages were read."""
    outputs, logs = [], []
    for way in (THROUGH_LIBRARY, ()):
        run = ladle.attempt(db, "--table", table, "-m", mappers, "--delete-target-dir", "--verbose", *way, *args)
        logs.append(run.succeeded().stderr)
        rows = ladle.target.rows()
        outputs.append(rows if mappers == 1 else sorted(rows, key=repr))
    assert outputs[0]
    assert outputs[1] == outputs[0]
    assert FROM_PAGES not in logs[0]
    return FROM_PAGES in logs[1]


@pytest.mark.parametrize(
    ("page_size", "file_format", "mappers"), [(512, TEXT, 1), (1024, PARQUET, 3), (4096, TEXT, 2), (65536, PARQUET, 1)]
)
def test_random_rows_of_every_length(ladle, db, file, page_size, file_format, mappers):
    rng = random.Random(page_size)
    file.executescript(f"PRAGMA page_size = {page_size}; PRAGMA auto_vacuum = {rng.randrange(3)}")
    file.execute("CREATE TABLE t (n INT, id INTEGER PRIMARY KEY, r REAL, s TEXT, b BLOB, d DECIMAL(12,2))")

    def row():
        # Records end on each side of the sizes at which they spill into one further page, and into two.
        length = rng.choice(
            [rng.randrange(40), rng.randrange(40), rng.randrange(1, 3) * page_size - rng.randrange(130)]
        )
        real = rng.choice([float(rng.randrange(-999, 999)), float(2**40), rng.uniform(-1e9, 1e9), float("inf")])
        values = [any_integer(rng), real, "é" + "x" * length, rng.randbytes(rng.randrange(9)), rng.randrange(9999) / 4]
        n, *rest = (None if rng.random() < 0.1 else value for value in values)
        return n, any_integer(rng), *rest

    insert(file, [row() for _ in range(6000 if page_size < 65536 else 2000)])
    file.execute("DELETE FROM t WHERE id % 7 = 3")
    assert compare(ladle, db, file_format, mappers=mappers)


def test_rows_from_before_a_column_was_added_have_its_default(ladle, db, file):
    numbered(file)
    for column in ("a TEXT DEFAULT 'old'", "b REAL DEFAULT 7", "c INT", "d INT DEFAULT '-5'"):
        file.execute(f"ALTER TABLE t ADD COLUMN {column}")
        file.execute(f"UPDATE t SET {column[0]} = {ord(column[0])} WHERE id % {ord(column[0])} = 0")
    assert compare(ladle, db)
    assert tuple(ladle.target.rows()[0][2:]) == ("old", "7.0", None, "-5")


@pytest.mark.parametrize(
    "columns",
    [
        "id INT PRIMARY KEY, v TEXT",
        "id INTEGER PRIMARY KEY DESC, v TEXT",
        "id INTEGER, v TEXT, PRIMARY KEY (id DESC)",
        "id INTEGER, v TEXT, PRIMARY KEY (id, v)",
        "id INTEGER UNIQUE, rowid TEXT",
    ],
)
def test_only_a_key_that_is_the_rowid_is_read_from_it(ladle, db, file, columns):
    numbered(file, columns)
    file.execute("UPDATE t SET id = id + 1000000")
    assert compare(ladle, db, mappers=2)


def test_chosen_columns_of_a_table_with_an_odd_name(ladle, db, file):
    numbered(file)
    file.executescript("""ALTER TABLE t ADD COLUMN gone; ALTER TABLE t RENAME TO "It's ""t" """)
    assert compare(ladle, db, "--columns", "V,id", table="it's \"t")


def test_a_table_without_a_rowid_goes_through_the_library(ladle, db, file):
    numbered(file, ending="WITHOUT ROWID")
    assert not compare(ladle, db)


def test_generated_columns_go_through_the_library(ladle, db, file):
    numbered(file, "id INTEGER PRIMARY KEY, twice INT AS (id * 2), v TEXT")
    assert not compare(ladle, db)


def test_utf16_goes_through_the_library(ladle, db, file):
    file.execute("PRAGMA encoding = 'UTF-16le'")
    numbered(file)
    assert not compare(ladle, db)


def test_pages_are_read_only_while_the_write_ahead_log_is_empty(ladle, db, file):
    file.execute("PRAGMA journal_mode = WAL")
    numbered(file)
    file.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    assert compare(ladle, db, mappers=2)
    file.execute("UPDATE t SET v = 'in the log'")
    assert not compare(ladle, db, mappers=2)
    assert {row[1] for row in ladle.target.rows()} == {"in the log"}


def test_a_checkpoint_during_the_read_does_not_change_its_rows(ladle, db, file):
    file.execute("PRAGMA journal_mode = WAL")
    file.execute("CREATE TABLE t (id INTEGER PRIMARY KEY, v TEXT)")
    insert(file, [(n, "before " * 40) for n in range(10_000)])
    file.executescript("PRAGMA wal_checkpoint(TRUNCATE); PRAGMA busy_timeout = 0")
    slowly = ("--max-rows-per-second", 10_000, "--verbose")
    running = ladle.start(*ladle.import_args(db, "--table", "t", "-m", 1, *slowly))
    assert any(FROM_PAGES.encode() in line for line in running.process.stderr)
    file.executescript("UPDATE t SET v = 'after'; PRAGMA wal_checkpoint(TRUNCATE)")
    running.wait().succeeded()
    assert [row[1] for row in ladle.target.rows()] == ["before " * 40] * 10_000


def test_a_damaged_tree_is_an_error(ladle, db, file):
    numbered(file)
    (root,) = file.execute("SELECT rootpage FROM sqlite_schema").fetchone()
    whole = db.path.read_bytes()
    last_child = (root - 1) * 512 + 8
    leaf = len(whole) - 512
    assert whole[leaf] == 13
    damage = {
        "a cycle": (last_child, struct.pack(">I", root)),
        "a child beyond the file": (last_child, struct.pack(">I", 10**6)),
        "a cell beyond its page": (leaf + 8, struct.pack(">H", 600)),
        "a cell twice": (leaf + 8, whole[leaf + 10 : leaf + 12]),
        "a page of another kind": (leaf, b"\x0a"),
    }
    for offset, written in damage.values():
        db.path.write_bytes(whole[:offset] + written + whole[offset + len(written) :])
        ladle.attempt(db, "--table", "t", "-m", 1).failed("malformed")
        assert not ladle.target.path.exists()
