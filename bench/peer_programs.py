"""Runs one peer, in the peers' own environment. Each imports only its own libraries, since that time is counted."""

import json
import sys
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from typing import Any

ROWS_PER_GROUP = 1 << 18


@dataclass(frozen=True)
class Task:
    dialect: str
    url: str
    table: str
    queries: list[str]
    form: str
    target: str


def in_parallel(task: Task, work: Callable[[str, str], None]) -> None:
    """Calls `work` with each query and the file for its rows."""
    files = [f"{task.target}/part-{n}" for n in range(len(task.queries))]
    with ThreadPoolExecutor() as pool:
        list(pool.map(work, task.queries, files))


def write(task: Task, batches: Iterable[Any], file: str) -> None:
    writer = None
    for batch in batches:
        writer = writer or open_writer(task, file, batch.schema)
        writer.write_batch(batch)
    if writer:
        writer.close()


def open_writer(task: Task, file: str, schema: Any) -> Any:
    if task.form == "parquet":
        from pyarrow import parquet

        return parquet.ParquetWriter(file, schema)
    from pyarrow import csv

    return csv.CSVWriter(file, schema, write_options=csv.WriteOptions(include_header=False, batch_size=1 << 14))


def attach_duckdb(task: Task) -> Any:
    import duckdb

    package = find_spec(f"duckdb_extension_{task.dialect}_scanner")
    assert package
    assert package.submodule_search_locations
    (extension,) = Path(package.submodule_search_locations[0]).glob("**/*.duckdb_extension")
    duck = duckdb.connect(config={"autoinstall_known_extensions": False, "preserve_insertion_order": False})
    duck.execute(f"LOAD '{extension}'; ATTACH '{task.url}' AS source (TYPE {task.dialect}, READ_ONLY)")
    return duck


def run_duckdb(task: Task) -> None:
    duck = attach_duckdb(task)
    form = "FORMAT parquet" if task.form == "parquet" else "FORMAT csv, HEADER false"
    if task.dialect == "mysql":  # This extension reads a table on one connection.
        copy = "COPY (FROM mysql_query('source', '{}')) TO '{}' ({})"
        in_parallel(task, lambda query, file: duck.cursor().execute(copy.format(query, file, form)).close())
    else:
        spread = "PER_THREAD_OUTPUT, FILENAME_PATTERN 'part-{i}'"
        duck.execute(f"COPY (FROM source.{task.table}) TO '{task.target}' ({form}, {spread})")


def run_duckdb_on_all_tables(task: Task) -> None:
    """Its queries are the names of the tables."""
    duck = attach_duckdb(task)

    def copy(table: str) -> None:
        folder = Path(task.target, table)
        folder.mkdir()
        duck.cursor().execute(f"COPY (FROM source.{table}) TO '{folder}/part-0' (FORMAT {task.form})").close()

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(copy, task.queries))


def run_connectorx(task: Task) -> None:
    import connectorx

    def work(query: str, file: str) -> None:
        write(task, connectorx.read_sql(task.url, query, return_type="arrow_stream", batch_size=ROWS_PER_GROUP), file)

    in_parallel(task, work)


def run_adbc(task: Task) -> None:
    import pyarrow
    from adbc_driver_postgresql import dbapi

    def plain(batch: Any) -> Any:
        """Decimals arrive as strings in an extension type, which the CSV writer refuses."""
        return pyarrow.record_batch([getattr(array, "storage", array) for array in batch.columns], batch.schema.names)

    def work(query: str, file: str) -> None:
        with dbapi.connect(task.url) as connection, connection.cursor() as cursor:
            cursor.execute(query)
            write(task, map(plain, cursor.fetch_record_batch()), file)

    in_parallel(task, work)


def run_apitap(task: Task) -> None:
    import apitap
    import pyarrow

    # Its two connections feed one stream, from which both writers take turns.
    stream, turn = iter(pyarrow.RecordBatchReader.from_stream(apitap.read(task.url, task.table, parallel=2))), Lock()

    def take() -> Any:
        with turn:
            return next(stream, None)

    in_parallel(task, lambda _, file: write(task, iter(take, None), file))


def transfer_by_apitap(task: Task, **options: object) -> None:
    """Its queries are the table and where that goes."""
    import apitap

    table, destination = task.queries
    source = task.url if task.dialect == "postgres" else f"{task.url}?ssl-mode=disabled"
    apitap.transfer(source, destination, table=table, **options)


PROGRAMS: dict[str, Callable[[Task], None]] = {
    "duckdb": run_duckdb,
    "duckdb-all": run_duckdb_on_all_tables,
    "connectorx": run_connectorx,
    "adbc": run_adbc,
    "apitap": run_apitap,
    "apitap-copy": lambda task: transfer_by_apitap(task, parallel=2),
    "apitap-log": lambda task: transfer_by_apitap(task, mode="log_based"),
}

if __name__ == "__main__":
    PROGRAMS[sys.argv[1]](Task(**json.loads(sys.argv[2])))
