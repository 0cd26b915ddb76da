"""Exports text that a test spells out, and reads the table back."""

import io
import shutil

import pyarrow as pa
import pyarrow.parquet as pq

from tests.e2e.support.oracle import query_texts

UPDATE = ["--update-key", "id"]
UPSERT = [*UPDATE, "--update-mode", "allowinsert"]


def export_args(ladle, db, files, *args, table="items"):
    """`files` is the text of one Hadoop-named file, or texts or bytes by path."""
    shutil.rmtree(ladle.target.path, ignore_errors=True)
    ladle.target.path.mkdir()
    for name, text in ({"part-m-00000": files} if isinstance(files, str) else files).items():
        path = ladle.target.path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode() if isinstance(text, str) else text)
    return [
        "export",
        *db.connect_args(),
        *(["--table", table] if table else []),
        "--export-dir",
        ladle.target.path,
        *args,
    ]


def export(ladle, db, files, *args, table="items", **how):
    return ladle.run(*export_args(ladle, db, files, *args, table=table), **how)


def table_rows(db, table="items"):
    return query_texts(db, f"SELECT * FROM {table} ORDER BY 1")


def parquet(metadata=None, **columns):
    out = io.BytesIO()
    pq.write_table(pa.table(columns, metadata=metadata), out)
    return out.getvalue()


def export_from(ladle, db, path, *args, table="items", **how):
    return ladle.run("export", *db.connect_args(), "--table", table, "--export-dir", path, *args, **how)
