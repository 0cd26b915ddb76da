"""The formats that are measured, and how each is read back for checking."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pyarrow as pa
from pyarrow import csv, orc, parquet

# Takes a file and its columns' names.
Reader = Callable[[Path, list[str]], Iterable[pa.RecordBatch]]


@dataclass(frozen=True)
class Format:
    name: str
    options: tuple[str, ...]
    # Without one, the files are checked by exporting them.
    read: Reader | None = None


def read_fields(source: Any, names: list[str], null: str, **syntax: object) -> Iterable[pa.RecordBatch]:
    strings = csv.ConvertOptions(
        column_types=dict.fromkeys(names, pa.string()),
        null_values=[null],
        strings_can_be_null=True,
        quoted_strings_can_be_null=False,
    )
    reading = csv.ReadOptions(column_names=names, block_size=16 << 20)
    yield from csv.open_csv(source, reading, csv.ParseOptions(newlines_in_values=True, **syntax), strings)


def read_text(file: Path, names: list[str]) -> Iterable[pa.RecordBatch]:
    return read_fields(file, names, "null")


def read_csv(file: Path, names: list[str]) -> Iterable[pa.RecordBatch]:
    return read_fields(file, names, "")


def read_csv_with_header(file: Path, names: list[str]) -> Iterable[pa.RecordBatch]:
    return read_fields(pa.py_buffer(file.read_bytes().partition(b"\n")[2]), names, "")


def read_escaped(file: Path, names: list[str]) -> Iterable[pa.RecordBatch]:
    return read_fields(file, names, "null", escape_char="\\")


def read_inserts(file: Path, names: list[str]) -> Iterable[pa.RecordBatch]:
    """A dump that has each row of an INSERT on a line of its own."""
    rows = b"\n".join(line[1:-2] for line in file.read_bytes().splitlines() if line.startswith(b"("))
    return read_fields(pa.py_buffer(rows), names, "NULL", escape_char="\\") if rows else ()


def read_parquet(file: Path, _: list[str]) -> Iterable[pa.RecordBatch]:
    yield from parquet.ParquetFile(file).iter_batches()


def read_orc(file: Path, _: list[str]) -> Iterable[pa.RecordBatch]:
    stripes = orc.ORCFile(file)
    yield from map(stripes.read_stripe, range(stripes.nstripes))


def with_codecs(form: Format, *codecs: str, readable: bool = True) -> list[Format]:
    read = form.read if readable else None
    return [Format(f"{form.name}-{codec}", (*form.options, "--compression-codec", codec), read) for codec in codecs]


TEXT = Format("text", ("--as-textfile",), read_text)
CSV = Format("csv", ("--as-csvfile",), read_csv_with_header)
JSON = Format("json", ("--as-jsonfile",))
PARQUET = Format("parquet", ("--as-parquetfile",), read_parquet)
ORC = Format("orc", ("--as-orcfile",), read_orc)
AVRO = Format("avro", ("--as-avrodatafile",))
SEQUENCE = Format("sequence", ("--as-sequencefile",))
MAIN_FORMATS = (TEXT, PARQUET)
ALL_FORMATS = (
    TEXT,
    *with_codecs(TEXT, "gzip", "bzip2", "zstd"),
    *with_codecs(TEXT, "deflate", "snappy", "lz4", "lzop", readable=False),
    CSV,
    JSON,
    PARQUET,
    *with_codecs(PARQUET, "none", "gzip", "zstd"),
    ORC,
    *with_codecs(ORC, "zstd"),
    AVRO,
    *with_codecs(AVRO, "deflate", "snappy", "zstd"),
    SEQUENCE,
    *with_codecs(SEQUENCE, "snappy"),
)
