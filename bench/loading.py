"""Puts a generated table into a database, unless it is already there."""

import sys
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from duckdb import DuckDBPyConnection, DuckDBPyRelation

from bench.route import Job
from bench.tables import Table
from rig import Database, ServerDatabase, Session

CHUNK_VALUES = 4_000_000
# A table gets its real name last, so that an interrupted load is never measured.
LOADING = "loading"


def write_tsv(rows: DuckDBPyRelation, scratch: Path) -> Path:
    """Both servers read this form by default. The generated text has no tab, line break or backslash."""
    path = scratch / "chunk.tsv"
    rows.write_csv(str(path), sep="\t", na_rep="\\N", header=False, quotechar="")
    return path


def copy_to_postgres(session: Session, rows: DuckDBPyRelation, scratch: Path) -> None:
    with write_tsv(rows, scratch).open("rb") as file:
        session.connection.cursor().copy_expert(f"COPY {LOADING} FROM STDIN", file, size=1 << 20)


def copy_to_mysql(session: Session, rows: DuckDBPyRelation, scratch: Path) -> None:
    session.run(f"LOAD DATA LOCAL INFILE '{write_tsv(rows, scratch)}' INTO TABLE {LOADING} CHARACTER SET utf8mb4")


def copy_to_sqlite(session: Session, rows: DuckDBPyRelation, _scratch: Path) -> None:
    stored_as = {"decimal": "DOUBLE", "date": "VARCHAR", "timestamp": "VARCHAR"}
    casts = [f"{name}::{stored_as.get(kind.id, kind)}" for name, kind in zip(rows.columns, rows.types, strict=True)]
    insert = f"INSERT INTO {LOADING} VALUES ({', '.join('?' * len(casts))})"
    session.query("BEGIN")
    session.connection.executemany(insert, rows.project(", ".join(casts)).fetchall())
    session.query("COMMIT")


@dataclass(frozen=True)
class Loader:
    copy: Callable[[Session, DuckDBPyRelation, Path], None]
    list_tables: str
    finish: str
    types: dict[str, str] = field(default_factory=dict)


MYSQL_TYPES = {"TIMESTAMP": "DATETIME(6)", "TEXT": "MEDIUMTEXT"}
LOADERS = {
    "postgres": Loader(copy_to_postgres, "SELECT tablename FROM pg_tables", f"VACUUM (FREEZE, ANALYZE) {LOADING}"),
    "mysql": Loader(copy_to_mysql, "SHOW TABLES", f"ANALYZE TABLE {LOADING}", MYSQL_TYPES),
    "sqlite": Loader(copy_to_sqlite, "SELECT name FROM sqlite_schema", "", {"TIMESTAMP": "DATETIME"}),
}
LIST_DATABASES = {"postgres": "SELECT datname FROM pg_database", "mysql": "SHOW DATABASES"}
# Writing back the loaded pages would otherwise be counted as the server's work during a run.
FLUSH = {"postgres": "CHECKPOINT", "mysql": "FLUSH TABLES {} FOR EXPORT"}


def ensure_loaded(duck: DuckDBPyConnection, db: Database, table: Table, scratch: Path) -> None:
    loader = LOADERS[db.dialect]
    with db.session() as session:
        if (table.name,) in session.query(loader.list_tables):
            return
        print(f"Loading {table.name} into {db.dialect}", file=sys.stderr)
        columns = ", ".join(f"{column.name} {loader.types.get(column.type, column.type)}" for column in table.columns)
        session.run(f"DROP TABLE IF EXISTS {LOADING}; CREATE TABLE {LOADING} ({columns}, PRIMARY KEY ({table.key}))")
        chunk = CHUNK_VALUES // len(table.columns)
        for start in range(0, table.rows, chunk):
            loader.copy(session, duck.sql(table.select(start, min(start + chunk, table.rows))), scratch)
        session.run(loader.finish)
        session.run(f"ALTER TABLE {LOADING} RENAME TO {table.name}")
        session.run(FLUSH.get(db.dialect, "").format(table.name))


def many_tables(job: Job, tables: tuple[Table, ...]) -> ServerDatabase:
    """Another database of the job's server, which has these tables as t0, t1 and so on. It is made once."""
    assert isinstance(job.db, ServerDatabase)
    name = f"many_{zlib.crc32(' '.join(table.name for table in tables).encode())}"
    db = replace(job.db, name=name)
    if (name,) not in job.db.query(LIST_DATABASES[db.dialect]):
        job.db.run(f"CREATE DATABASE {name}")
    like = "(LIKE {} INCLUDING ALL)" if db.dialect == "postgres" else "LIKE {}"
    with db.session() as session:
        if (f"t{len(tables) - 1}",) in session.query(LOADERS[db.dialect].list_tables):
            return db
        first: dict[Table, int] = {}
        for n, table in enumerate(tables):
            session.run(f"DROP TABLE IF EXISTS t{n}")
            if (model := first.setdefault(table, n)) < n:
                session.run(f"CREATE TABLE t{n} {like.format(f't{model}')}; INSERT INTO t{n} SELECT * FROM t{model}")
            else:
                ensure_loaded(job.shop.checker.duck, db, table, job.shop.scratch)
                session.run(f"ALTER TABLE {table.name} RENAME TO t{n}")
    return db
