"""`ladle cat`: which files it finds, how it lays them out, and other programs' Parquet."""

import gzip
import json
import uuid
from datetime import UTC, date, datetime, time
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyarrow import orc

from tests.e2e.support.dialects import insert_rows, on
from tests.e2e.support.hadoop_files import RECORDED
from tests.e2e.support.shown import cat


def save(ladle, name, contents):
    path = ladle.home / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(contents.encode() if isinstance(contents, str) else contents)
    return path


def save_parquet(ladle, columns, **options):
    pq.write_table(pa.table(columns), ladle.home / "t.parquet", **options)
    return "t.parquet"


def test_columns_line_up_and_nothing_is_hidden(ladle):
    words = ["数据", "e\u0301", "a\tb\n\x1b\\", None, "null", "", " x", "\u202e"]
    path = save_parquet(ladle, {"word": words, "n": [1, 20, 300, None, 5, 6, 7, 8]})
    assert ladle.run("cat", path).succeeded().stdout.splitlines() == [
        "word         |    n",
        "-------------+-----",
        "数据         |    1",
        "e\u0301            |   20",
        r"a\tb\n\x1b\\ |  300",
        "NULL         | NULL",
        '"null"       |    5',
        "             |    6",
        '" x"         |    7',
        r"\u202e       |    8",
    ]


def test_directories_and_globs_give_their_visible_files_in_order(ladle):
    for name in ["d/part-m-00001", "d/part-m-00000", "d/y=1/000000_0", "d/_lob/a", "d/.crc", "e[1]/part-0", "f/part-0"]:
        save(ladle, name, name + "\n")
    save(ladle, "d/part-m-00002.gz", gzip.compress(b"zipped\n"))
    save(ladle, "d/part-m-00003", "")

    def shown(*paths):
        return [value for (value,) in cat(ladle, *paths).rows]

    assert shown("d") == ["d/part-m-00000", "d/part-m-00001", "zipped", "d/y=1/000000_0"]
    assert shown("d/*") == shown("d")
    assert shown("{f,d}/part-*0", "e[1]") == ["d/part-m-00000", "f/part-0", "e[1]/part-0"]
    assert shown("d/_lob") == shown("d/_*") == ["d/_lob/a"]
    ladle.run("cat", "d", "d/*.orc").failed("d/*.orc")


def test_limit_counts_across_files_and_reads_no_further(ladle):
    save(ladle, "d/part-0", "1,a\n")
    save(ladle, "d/part-1", "2,b\n3\n")
    assert cat(ladle, "d", "--limit", 2).rows == [("1", "a"), ("2", "b")]
    assert cat(ladle, "--limit", 0, "d").rows == []
    ladle.run("cat", "d", "--limit", -1).failed("--limit")
    result = ladle.run("cat", "d")
    result.failed("part-1, line 2, column 2")
    assert result.stdout.endswith("2  | b\n")


def test_text_takes_the_options_for_reading_or_those_that_wrote_it(ladle):
    for prefix in ("--input-", "--"):
        options = [f"{prefix}fields-terminated-by", "\\t", f"{prefix}null-string", "\\\\N"]
        assert cat(ladle, RECORDED / "pg-text-tab-nulls", *options).rows[2] == ("3", *[None] * 14)


def test_large_objects_show_as_their_references(ladle):
    assert cat(ladle, RECORDED / "mysql-lob-text").rows[1][1].endswith(".lob,68,300)")


def test_sqoops_avro_shows_its_milliseconds_as_dates(ladle):
    assert cat(ladle, RECORDED / "pg-avro").rows[0][10:13] == ("2010-02-10", "13:05:09", "2010-02-10 13:05:09.0")


def test_sqoops_sequence_file_asks_for_its_record_class(ladle):
    ladle.run("cat", RECORDED / "pg-sequence").failed("Ordinary", "--jar-file", "--class-name")


@pytest.mark.parametrize("key", ["parquet.avro.schema", "avro.schema"])
def test_sqoops_parquet_footer_tells_dates_and_large_objects(ladle, key):
    fields = [("day", "long", "91"), ("n", "long", "-5"), ("body", "bytes", "-4")]
    declared = [{"name": name, "type": ["null", kind], "sqlType": code} for name, kind, code in fields]
    reference = "externalLob(lf,_lob/a.lob,68,3)"
    table = pa.table({"day": [86_400_000], "n": [86_400_000], "body": [reference.encode()]})
    footer = {key: json.dumps({"type": "record", "name": "t", "fields": declared})}
    pq.write_table(table.replace_schema_metadata(footer), ladle.home / "t")
    assert cat(ladle, "t").rows == [("1970-01-02", "86400000", reference)]


def test_closed_pipe_is_quiet_and_a_full_disk_is_not(ladle):
    path = save(ladle, "part-0", "a line of text\n" * 200_000)
    piped = ladle.run("cat", path, wrapper=["bash", "-c", 'set -o pipefail; "$@" | head -1', "-"])
    assert (piped.status, piped.stdout, piped.stderr) == (0, "c1\n", "")
    ladle.run("cat", path, wrapper=["bash", "-c", '"$@" > /dev/full', "-"]).failed("standard output")


def test_text_from_a_pipe_arrives_whole(ladle):
    result = ladle.run("cat", wrapper=["bash", "-c", '"$@" <(echo first line of it)', "-"]).succeeded()
    assert result.stdout.splitlines()[2:] == ["first line of it"]


@on("sqlite")
@pytest.mark.parametrize("types", ["logical", "sqoop"])
@pytest.mark.parametrize("file_format", ["parquetfile", "orcfile", "avrodatafile", "sequencefile"])
def test_imported_dates_show_as_dates_under_either_mapping(ladle, db, file_format, types):
    row = ("1", "1500-03-01", "13:05:09", "2021-07-01 00:00:00.0")
    insert_rows(db, "id BIGINT, day DATE, clock TIME, stamp DATETIME", [row])
    zone = ["--time-zone", "Asia/Tokyo"]
    output = ladle.load(db, "--table", "items", "-m", 1, f"--as-{file_format}", "--types", types, *zone)
    assert cat(ladle, output.path, *zone).rows == [row]
    suffix = " as epoch milliseconds" if types == "sqoop" and file_format != "sequencefile" else ""
    assert cat(ladle, output.path, "--schema").rows[:2] == [("id", "bigint"), ("day", "date" + suffix)]


WIDE = "-" + "1234567890" * 6 + ".0123456789"
PARQUET_VALUES = [
    (pa.int8(), -128, "-128"),
    (pa.uint8(), 255, "255"),
    (pa.uint16(), 65535, "65535"),
    (pa.uint32(), 2**32 - 1, "4294967295"),
    (pa.uint64(), 2**64 - 1, "18446744073709551615"),
    (pa.float16(), 1.5, "1.5"),
    (pa.bool_(), True, "true"),
    (pa.decimal128(4, 2), Decimal("-0.05"), "-0.05"),
    (pa.decimal128(18, 0), Decimal("9" * 18), "9" * 18),
    (pa.decimal128(38, 38), Decimal("-0." + "9" * 38), "-0." + "9" * 38),
    (pa.decimal256(70, 10), Decimal(WIDE), WIDE),
    (pa.decimal256(76, 76), Decimal("-1e-76"), "-0." + "0" * 75 + "1"),
    (pa.date32(), date(1, 1, 1), "0001-01-01"),
    (pa.time32("ms"), time(1, 2, 3, 4000), "01:02:03.004"),
    (pa.time64("ns"), time(23, 59, 59, 999999), "23:59:59.999999"),
    (pa.timestamp("ms"), datetime(9999, 12, 31, 1, 2, 3, 4000), "9999-12-31 01:02:03.004"),
    (pa.timestamp("ns", "UTC"), datetime(1969, 12, 31, 23, 59, 59, 1, UTC), "1969-12-31 23:59:59.000001"),
    (pa.large_string(), "Zoë", "Zoë"),
    (pa.dictionary(pa.int8(), pa.string()), "again", "again"),
    (pa.binary(2), b"\x00\xff", "00 ff"),
    (pa.uuid(), uuid.UUID(int=2**127 + 255).bytes, "80000000-0000-0000-0000-0000000000ff"),
    (pa.null(), None, None),
]


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"use_deprecated_int96_timestamps": True, "compression": "gzip"},
        {"store_decimal_as_integer": True, "use_dictionary": False, "data_page_version": "2.0", "row_group_size": 3},
    ],
)
def test_other_writers_parquet_types_are_exact(ladle, options):
    columns = {str(kind): pa.array([None, value, None, value], kind) for kind, value, _ in PARQUET_VALUES}
    texts = tuple(text for *_, text in PARQUET_VALUES)
    assert cat(ladle, save_parquet(ladle, columns, **options)).rows == [(None,) * len(texts), texts] * 2


def test_pages_that_end_at_different_rows_stay_in_step(ladle):
    numbers = range(20_000)
    columns = {"n": numbers, "text": [None if n % 7 == 0 else f"{n}" * (n % 5 + 1) for n in numbers]}
    schema = pa.schema([pa.field("n", pa.int64(), nullable=False), ("text", pa.string())])
    options = {"data_page_size": 999, "write_batch_size": 37, "use_dictionary": False}
    encodings = {"n": "DELTA_BINARY_PACKED", "text": "DELTA_BYTE_ARRAY"}
    pq.write_table(pa.table(columns, schema), ladle.home / "t", column_encoding=encodings, **options)
    assert cat(ladle, "t").rows == list(zip(map(str, numbers), columns["text"], strict=True))


def test_nanoseconds_are_cut_with_a_warning(ladle):
    result = ladle.run("cat", save_parquet(ladle, {"at": pa.array([-1], pa.timestamp("ns"))})).succeeded()
    assert "1969-12-31 23:59:59.999999" in result.stdout
    assert "'at'" in result.stderr


def test_page_that_fails_its_checksum_is_refused(ladle):
    path = ladle.home / save_parquet(ladle, {"s": ["needle"]}, write_page_checksum=True, compression="none")
    path.write_bytes(path.read_bytes().replace(b"needle", b"noodle", 1))
    ladle.run("cat", path).failed("t.parquet", "offset")


@pytest.mark.parametrize("write", [pq.write_table, orc.write_table])
@pytest.mark.parametrize(("value", "text"), [([1], "[1]"), ({"a": 1}, '{"a":1}')])
def test_nested_column_is_shown_as_json(ladle, write, value, text):
    write(pa.table({"id": [1], "tags": [value]}), ladle.home / "nested")
    assert ladle.run("cat", "nested").succeeded().stdout.endswith(f" 1 | {text}\n")


@pytest.mark.parametrize("name", ["a.parquet", "a.orc"])
@pytest.mark.parametrize("contents", ["", "PA"])
def test_file_cut_before_its_mark_is_not_taken_for_text(ladle, name, contents):
    ladle.run("cat", save(ladle, name, contents)).failed(name, "offset")
