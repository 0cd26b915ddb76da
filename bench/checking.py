"""Compares what a route delivered with what it should have, by row count and a checksum of every column."""

from collections.abc import Iterable
from itertools import chain
from pathlib import Path

import pyarrow as pa
from duckdb import DuckDBPyConnection

from bench.formats import Reader
from bench.tables import Table
from rig import Database

TABLE_DIGEST = {
    "postgres": "SELECT count(*), sum(hashtext(t::text)) FROM {} t",
    "mysql": "CHECKSUM TABLE {}",
}


class WrongResultError(Exception):
    """A route failed, or delivered other rows than it should have."""


def expect(found: object, expected: object) -> None:
    if found != expected:
        raise WrongResultError(f"The wrong rows were delivered: {found} instead of {expected}")


class Checker:
    def __init__(self, duck: DuckDBPyConnection) -> None:
        self.duck = duck
        self._expected: dict[object, object] = {}

    def _digest(self, table: Table, source: str) -> object:
        values = ", ".join(f"{column.name}::{column.type}" for column in table.columns)
        return self.duck.execute(f"SELECT count(*), sum(hash({values})) FROM {source}").fetchone()

    def files(self, files: Iterable[Path], read: Reader, table: Table, first_row: int = 0) -> None:
        """Against the generator, with a reader that is not ours."""
        if (table, first_row) not in self._expected:
            self._expected[table, first_row] = self._digest(table, f"({table.select(first_row, table.rows)})")
        names = [column.name for column in table.columns]
        batches = (batch for file in files for batch in read(file, names))
        first = next(batches)
        self.duck.register("output", pa.RecordBatchReader.from_batches(first.schema, chain([first], batches)))
        expect(self._digest(table, "output"), self._expected[table, first_row])

    def table(self, db: Database, name: str, table: Table) -> None:
        """Against the table that was loaded from the generator, in the database itself."""

        def digest(of: str) -> object:
            return [cell for cell in db.query(TABLE_DIGEST[db.dialect].format(of))[0] if not cell.endswith(of)]

        if (db.dialect, table) not in self._expected:
            self._expected[db.dialect, table] = digest(table.name)
        expect(digest(name), self._expected[db.dialect, table])
