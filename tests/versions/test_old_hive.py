"""What Hive 1, 2 and 3 themselves select, after an import by each way in."""

import sqlite3

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from rig.jvm import write_site
from rig.server import free_port
from tests.hadoop.filters import check_filters
from tests.hadoop.warehouse import PEOPLE, PEOPLE_ROWS

COLUMNS = "id INTEGER PRIMARY KEY, name TEXT, price DECIMAL(10,2), born DATE, seen TIMESTAMP, raw BLOB"
ROWS = [
    (1, "two\nlines\r, \1 and \\n \\", "0.25", "2010-02-10", "2024-07-10 02:30:00.123456", b"\0\xff\n"),
    (2, None, None, None, None, None),
    (3, "\\N", "-99999999.99", "0001-01-01", "0001-01-01 00:00:00", b"NULL"),
    (4, "NULL", "1.5", "1500-03-01", "1850-01-01 12:00:00.5", b"a"),
    (5, " Zoë 😀 | ", "7.75", "9999-12-31", "2024-01-10 23:59:59", b"b"),
]
AS_TEXT = "id, hex(name), CAST(price AS STRING), CAST(born AS STRING), CAST(seen AS STRING), hex(raw)"
FORMATS = {"text": "--as-textfile", "orc": "--as-orcfile", "parquet": "--as-parquetfile"}


def only_through(*ways):
    return pytest.mark.parametrize("way", ways)


def since_1900(rows):
    """Where Hive shifts timestamps by its zone, earlier ones stop the job."""
    return [(*row[:4], row[4] and max(row[4], "1901-01-01 00:00:00"), row[5]) for row in rows]


def fill(db, rows):
    db.run(f"CREATE TABLE sample ({COLUMNS}); CREATE TABLE back ({COLUMNS})")
    with sqlite3.connect(db.path) as connection:
        connection.executemany("INSERT INTO sample VALUES (?, ?, ?, ?, ?, ?)", rows)


def shown(rows):
    def hexed(value):
        return value and (value.encode() if isinstance(value, str) else value).hex().upper()

    return [(key, hexed(name), price, born, seen, hexed(raw)) for key, name, price, born, seen, raw in rows]


def selected(warehouse, table):
    def trimmed(text):
        return text.rstrip("0").rstrip(".") if text and "." in text else text

    return [(k, n, trimmed(p), b, trimmed(s), r) for k, n, p, b, s, r in warehouse.rows(table, AS_TEXT)]


@pytest.mark.parametrize("file_format", FORMATS)
def test_hive_selects_the_source_and_gives_it_back(warehouse, db, hive, file_format):
    breaks_lines = file_format == "text" and hive.release < (2, 0)
    rows = [(1, "a \1 and \\n \\", *ROWS[0][2:]), *ROWS[1:]] if breaks_lines else ROWS
    rows = since_1900(rows) if hive.release == (1, 1) and file_format != "text" else rows
    fill(db, rows)
    day = [FORMATS[file_format], "--validate", "--hive-partition-key", "day", "--hive-partition-value"]
    warehouse.hive_import("sample", *day, "a b", "--where", "id < 3").succeeded()
    warehouse.hive_import("sample", *day, "a b", "--hive-overwrite").succeeded()
    assert selected(warehouse, "sample") == shown(rows)
    assert warehouse.sql("SELECT id FROM sample WHERE seen > CAST('2024-06-01 00:00:00' AS TIMESTAMP)") == [(1,)]
    warehouse.hcatalog("export", "back", "sample").succeeded()
    compared = "SELECT id, name, price, born, strftime('%Y-%m-%d %H:%M:%f', seen), hex(raw) FROM {} ORDER BY id"
    assert db.query(compared.format("back")) == db.query(compared.format("sample"))


def test_rows_choose_their_partitions_in_a_new_orc_table(warehouse, db):
    fill(db, since_1900(ROWS))
    db.run("ALTER TABLE sample ADD half INT; UPDATE sample SET half = id % 2")
    stanza = ["--create-hcatalog-table", "--hcatalog-storage-stanza", "partitioned by (half int) stored as orc"]
    warehouse.hcatalog("import", "sample", "halves", *stanza).succeeded()
    assert selected(warehouse, "halves") == shown(since_1900(ROWS))
    assert warehouse.rows("halves WHERE half = 0", "id") == [(2,), (4,)]


@only_through("metastore")
def test_avro_shows_the_same_times(warehouse, db):
    rows = [(*row[:4], row[4] and row[4][:23], row[5]) for row in since_1900(ROWS)]
    fill(db, rows)
    stanza = ["--create-hcatalog-table", "--hcatalog-storage-stanza", "stored as avro", "--validate"]
    warehouse.hcatalog("import", "sample", "sample", *stanza).succeeded()
    assert selected(warehouse, "sample") == shown(rows)


def test_a_line_break_in_text_is_kept_or_stops_the_job(warehouse, db, hive):
    db.run(PEOPLE + "; INSERT INTO people VALUES (4, 'a' || char(13, 10) || 'b')")
    first, expected = warehouse.hive_import("people", name="sqoop"), "a\r\nb"
    if hive.release < (2, 0):
        assert first.status == 1
        assert "Hive 1" in first.stderr
        assert warehouse.tables() == []
        first, expected = warehouse.hive_import("people", "--hive-drop-import-delims", name="sqoop"), "ab"
    first.succeeded()
    assert warehouse.rows("people", "id, hex(name)")[-1] == (4, expected.encode().hex().upper())


def test_a_column_that_the_source_gains_is_added(warehouse, db):
    db.run(PEOPLE)
    day = ["--as-orcfile", "--hive-partition-key", "day", "--hive-partition-value", "1"]
    warehouse.hive_import("people", *day).succeeded()
    db.run("ALTER TABLE people ADD age INT; INSERT INTO people VALUES (4, 'Di', 44)")
    warehouse.hive_import("people", *day, "--where", "id = 4").succeeded()
    assert warehouse.rows("people", "id, name, age") == [*((*row, None) for row in PEOPLE_ROWS), (4, "Di", 44)]


@only_through("program")
def test_a_way_that_does_not_answer_gives_way_to_the_next(warehouse, ladle, db):
    db.run(PEOPLE)
    site = {"hive.server2.thrift.bind.host": "127.0.0.1", "hive.server2.thrift.port": free_port()}
    write_site(
        ladle.home / "conf" / "hive-site.xml", site | {"hive.metastore.uris": f"thrift://localhost:{free_port()}"}
    )
    result = warehouse.hive_import("people", "--hive-home", ladle.home).succeeded()
    assert result.stderr.count("instead") == 2
    assert warehouse.rows("people") == PEOPLE_ROWS


@only_through("metastore")
def test_the_site_decides_what_a_new_table_is(warehouse, db, hive):
    db.run(PEOPLE)
    warehouse.install("hive", hive.program)
    warehouse.hcatalog("import", "people", "people", "--create-hcatalog-table").succeeded()
    properties = dict(row[:2] for row in warehouse.sql("SHOW TBLPROPERTIES people"))
    assert (properties.get("transactional") == "true") == ("metastore.create.as.acid" in hive.site)
    assert warehouse.rows("people") == PEOPLE_ROWS


@only_through("metastore")
def test_with_glue_the_metastore_is_left_alone(warehouse, db):
    db.run(PEOPLE)
    glue = (
        "-Dhive.metastore.client.factory.class=com.amazonaws.glue.catalog.metastore.AWSGlueDataCatalogHiveClientFactory"
    )
    warehouse.ladle.run("import", glue, *db.connect_args(), *warehouse.hive_args("people")).failed("Cannot find Hive")
    assert warehouse.tables() == []


@only_through("server")
def test_a_staging_folder_may_have_any_name(warehouse, db, hive):
    db.run(PEOPLE)
    warehouse.hive_import("people", "--warehouse-dir", hive.folder / "it's $5; ok").succeeded()
    assert warehouse.rows("people") == PEOPLE_ROWS


@only_through("metastore")
@pytest.mark.parametrize("hive", ["2.1", "3.1-hdp"], indirect=True)
def test_timestamps_of_other_parquet_writers_are_exported_as_hive_shows_them(warehouse, db, hive):
    folder = hive.folder / warehouse.name
    folder.mkdir()
    noon = pa.array([1_235_908_800_000_000], pa.timestamp("us"))
    pq.write_table(
        pa.table({"seen": noon}),
        folder / "data.0.parq",
        use_deprecated_int96_timestamps=True,
        version="1.0",
        write_statistics=False,
    )
    warehouse.sql(f"CREATE EXTERNAL TABLE times (seen TIMESTAMP) STORED AS PARQUET LOCATION 'file://{folder}'")
    db.run("CREATE TABLE back (seen TIMESTAMP)")
    warehouse.hcatalog("export", "back", "times", name="sqoop").succeeded()
    assert db.query("SELECT substr(seen, 1, 19) FROM back") == warehouse.sql("SELECT CAST(seen AS STRING) FROM times")


@only_through("server")
def test_filters_on_orc_lose_no_row(warehouse, db):
    check_filters(warehouse, db)
