"""Files past the limits of docs/limits.md are refused at once, and those at the limits are read."""

import gzip
import io
import json
import zlib

import pyarrow as pa
import pyarrow.orc
import pyarrow.parquet
import pytest

from rig import SqliteDatabase

pytestmark = pytest.mark.exhaustive

MIB = 1 << 20
MOST_COLUMNS = 65_535
# 1 GiB of memory, and 10 seconds of the processor.
CAPPED = ["sh", "-c", 'ulimit -d 1048576 && ulimit -t 10 && exec "$@"', "sh"]
SYNC = b"0123456789abcdef"


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def zstd_of_letters(mebibytes):
    return pa.compress(b"x" * MIB, "zstd", asbytes=True) * mebibytes


def avro_bytes(data):
    return varint(2 * len(data)) + data


def avro_file(fields, codec=b"null", block=None):
    schema = f'{{"type": "record", "name": "r", "fields": {fields}}}'.encode()
    header = b"Obj\1\4" + b"".join(map(avro_bytes, [b"avro.schema", schema, b"avro.codec", codec])) + b"\0" + SYNC
    return header if block is None else header + b"\2" + avro_bytes(block) + SYNC


def avro_fields(count, kind="int"):
    return json.dumps([{"name": f"c{i}", "type": kind} for i in range(count)])


def hadoop_text(data):
    return bytes([len(data)]) + data if len(data) < 128 else b"\x8c" + len(data).to_bytes(4) + data


def sequence_file(columns, record=None):
    """A record is compressed by itself, with zstd."""
    header = b"SEQ\6" + hadoop_text(b"org.apache.hadoop.io.LongWritable") + hadoop_text(b"r") + b"\1\0"
    header += hadoop_text(b"org.apache.hadoop.io.compress.ZStandardCodec") + (1).to_bytes(4)
    header += hadoop_text(b"ladle.columns") + hadoop_text(columns.encode()) + SYNC
    return header if record is None else header + (8 + len(record)).to_bytes(4) + (8).to_bytes(4) + bytes(8) + record


def sequence_columns(count):
    return json.dumps([{"name": f"c{i}", "type": "int", "sqlType": 4} for i in range(count)])


def parquet_file(depth=0, columns=1):
    """Only a footer, in Thrift's compact form: `depth` groups, one in the other, around some integer columns."""
    groups = [b"\x35\0\x18\1g\x15" + varint(2 * children) + b"\0" for children in [1] * depth + [columns]]
    elements = groups + [b"\x15\2\x25\0\x18\6" + b"c%05d\0" % i for i in range(columns)]
    footer = b"\x15\2\x19\xfc" + varint(len(elements)) + b"".join(elements) + b"\x16\0\x19\x0c\0"
    return b"PAR1" + footer + len(footer).to_bytes(4, "little") + b"PAR1"


def protobuf_field(number, data):
    return varint(number * 8 + 2) + varint(len(data)) + data


def orc_footer(depth=0, columns=1):
    def struct(first, count):
        names = b"".join(protobuf_field(3, b"c%d" % i) for i in range(count))
        return b"\x08\x0c" + protobuf_field(2, b"".join(map(varint, range(first, first + count)))) + names

    types = [struct(level + 1, 1) for level in range(depth)] + [struct(depth + 1, columns)] + [b"\x08\x03"] * columns
    return b"".join(protobuf_field(4, one) for one in types)


def orc_file(footer, repeats=1):
    """Only a footer, in chunks of 256 KiB under zlib."""
    chunks = [zlib.compress(footer[at : at + MIB // 4], wbits=-15) for at in range(0, len(footer), MIB // 4)]
    packed = b"".join((2 * len(chunk)).to_bytes(3, "little") + chunk for chunk in chunks) * repeats
    postscript = b"\x08" + varint(len(packed)) + b"\x10\1\x18" + varint(MIB // 4) + protobuf_field(4, b"\0\x0c")
    postscript += protobuf_field(8000, b"ORC")
    return b"ORC" + packed + postscript + bytes([len(postscript)])


def written(write, mebibytes, **options):
    """One value of letters, which takes a few kilobytes under zstd."""
    file = io.BytesIO()
    write(pa.table({"c": [b"x" * (mebibytes * MIB)]}), file, compression="zstd", **options)
    return file.getvalue()


def enum_in_every_column(symbols, columns):
    first = {"name": "first", "type": {"type": "enum", "name": "e", "symbols": symbols}}
    return json.dumps([first, *json.loads(avro_fields(columns - 1, "e"))])


DEEP_JSON = "[" * 4_000_000 + "]" * 4_000_000
EXPANDS = "200 times"
PAST_A_LIMIT = {
    "wide.json": (lambda: json.dumps({f"c{i}": 1 for i in range(MOST_COLUMNS + 1)}).encode(), "65,535 names"),
    "record.zst": (lambda: zstd_of_letters(8192), EXPANDS),
    "open-quote.csv.gz": (lambda: gzip.compress(b'"') + gzip.compress(b"x\n" * MIB) * 400, EXPANDS),
    "block.avro": (lambda: avro_file(avro_fields(1), b"zstandard", zstd_of_letters(8192)), EXPANDS),
    "record.seq": (lambda: sequence_file(sequence_columns(1), zstd_of_letters(8192)), EXPANDS),
    "page.parquet": (
        lambda: written(pa.parquet.write_table, 260, use_dictionary=False, write_statistics=False),
        EXPANDS,
    ),
    "stream.orc": (lambda: written(pa.orc.write_table, 260), EXPANDS),
    "symbol.avro": (lambda: avro_file(enum_in_every_column(["x" * MIB], 9999), block=bytes(9999)), EXPANDS),
    "wide.txt": (lambda: b"," * MOST_COLUMNS + b"\n", "65,535"),
    "wide.avro": (lambda: avro_file(avro_fields(MOST_COLUMNS + 1)), "65,535"),
    "wide.seq": (lambda: sequence_file(sequence_columns(MOST_COLUMNS + 1)), "65,535"),
    "wide.parquet": (lambda: parquet_file(columns=MOST_COLUMNS + 1), "65,535"),
    "wide.orc": (lambda: orc_file(orc_footer(columns=MOST_COLUMNS + 1)), "65,535"),
    "deep.avro": (lambda: avro_file(DEEP_JSON), "100 levels"),
    "deep.seq": (lambda: sequence_file(DEEP_JSON), "100 levels"),
    "deep.parquet": (lambda: parquet_file(depth=200_000), "100 levels"),
    "deep.orc": (lambda: orc_file(orc_footer(depth=60_000)), "100 levels"),
    "schema.avro": (lambda: avro_file("[" + "{}," * 6 * MIB + "{}]"), "16 MiB"),
    "schema.seq": (lambda: sequence_file("[" + "{}," * 6 * MIB + "{}]"), "16 MiB"),
    "footer.orc": (lambda: orc_file(protobuf_field(7, b"") * (MIB // 8), repeats=10), "1,000,000 entries"),
    "tail.orc": (lambda: orc_file(bytes(MIB // 4), repeats=2048), EXPANDS),
}


@pytest.fixture
def file(tmp_path, name):
    return tmp_path / name


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_file_past_a_limit_is_refused_in_little_memory_and_time(ladle, name, file):
    make, limit = PAST_A_LIMIT[name]
    file.write_bytes(make())
    ladle.run("cat", file, wrapper=CAPPED).failed(name, "limit", limit)


@pytest.mark.parametrize("name", ["part-m-00000.zst"])
def test_export_past_a_limit_loads_no_row(ladle, tmp_path, file):
    db = SqliteDatabase(tmp_path / "target.db")
    db.run("CREATE TABLE t (c TEXT)")
    file.write_bytes(pa.compress(b"fine\n" * 200_000, "zstd", asbytes=True) + zstd_of_letters(8192))
    ladle.run("export", *db.connect_args(), "--table", "t", "--export-dir", file, wrapper=CAPPED).failed(EXPANDS)
    assert db.query("SELECT count(*) FROM t") == [(0,)]


AT_A_LIMIT = {
    "wide.txt": lambda: b"," * (MOST_COLUMNS - 1) + b"\n",
    "wide.avro": lambda: avro_file(avro_fields(MOST_COLUMNS), block=bytes(MOST_COLUMNS)),
    "enums.avro": lambda: avro_file(enum_in_every_column(["s"] * 100_000, MOST_COLUMNS), block=bytes(MOST_COLUMNS)),
    "wide.seq": lambda: sequence_file(sequence_columns(MOST_COLUMNS)),
    "wide.parquet": lambda: parquet_file(columns=MOST_COLUMNS),
    "wide.orc": lambda: orc_file(orc_footer(columns=MOST_COLUMNS)),
}


@pytest.mark.parametrize("name", AT_A_LIMIT)
def test_file_with_the_most_columns_is_read(ladle, name, file):
    file.write_bytes(AT_A_LIMIT[name]())
    heading = ladle.run("cat", file, wrapper=CAPPED).succeeded().stdout.partition("\n")[0]
    assert heading.count("|") + 1 == MOST_COLUMNS


@pytest.mark.parametrize("name", ["zeros.avro"])
def test_ratio_can_be_raised_for_a_real_file(ladle, file):
    block = pa.compress(varint(2 * 257 * MIB), "zstd", asbytes=True) + zstd_of_letters(257)
    file.write_bytes(avro_file(avro_fields(1, "string"), b"zstandard", block))
    compare = ["verify", "--left", file, "--right", file]
    assert "LADLE_MAX_EXPANSION" in ladle.run(*compare).stderr
    ladle.environment["LADLE_MAX_EXPANSION"] = "100000"
    assert "Equal: 1 row" in ladle.run(*compare).succeeded().stdout
