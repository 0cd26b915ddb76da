"""What the server's jobs move, between tables and files in any pairing."""

import io
import os
import re
from decimal import Decimal

import pyarrow.parquet as pq
import pytest

from tests.e2e.support.awkward import SCHEMAS, STOPS
from tests.e2e.support.dialects import make_items, on
from tests.e2e.support.hadoop_files import DECODERS, take_int
from tests.e2e.support.increments import make_events, new_event
from tests.e2e.support.output import TEXT
from tests.e2e.support.program import Ladle
from tests.e2e.support.server import (
    Server,
    form,
    job_body,
    rows_of,
    values_of,
)
from tests.e2e.test_round_trip import RESTORED, contents, twin  # noqa: F401

UUID = "[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
ITEMS = {"tableName": "items"}
COLUMNS = """id INT, s TEXT, b BYTEA, n NUMERIC(12,8), f FLOAT4, d FLOAT8, y BOOL, day DATE, t TIME, ts TIMESTAMP,
    tz TIMESTAMPTZ"""
VALUES = r"""
    (1, E'O''Neil, "Jr"\\\n\r\t\x1a é', '\x00e927', 12.5, 1, 1e10, true, '2020-01-02', '03:04:05',
     '2020-01-02 03:04:05.1', '2020-01-02 00:00:00+00'),
    (2, 'NULL', '', -0.00000012, 0.1, 'NaN', false, '0044-03-15 BC', '03:04:05.123456', '2020-01-02 03:04:05.000001',
     '1800-01-01 00:00:00+00'),
    (3, '', NULL, 0, NULL, NULL, NULL, 'infinity', NULL, '-infinity', NULL)"""
LINES = [
    r"""1,'O\'Neil, \"Jr\"\\\n\r"""
    + "\t"
    + r"""\Z é','\0é\'',12.50000000,1.0,1.0E10,true,'2020-01-02','03:04:05.000',"""
    "'2020-01-02 03:04:05.100','2020-01-02 08:00:00.000+0800'",
    "2,'NULL','',-1.2E-7,0.1,NaN,false,'0044-03-15 BC','03:04:05.123456','2020-01-02 03:04:05.000001',"
    "'1800-01-01 00:00:00.000+0000'",
    "3,'',NULL,0E-8,NULL,NULL,NULL,'infinity',NULL,'-infinity',NULL",
]


def one_off(server, source, target, reads, writes, **driver):
    """Runs a new job, and returns its submission."""
    return server.run(server.call("POST", "job/", job_body("", source, target, reads, writes, **driver))["id"])


def only_file(folder):
    (file,) = folder.iterdir()
    return file


def lines_in(folder):
    return sorted(line for file in folder.iterdir() for line in file.read_bytes().decode().split("\n")[:-1])


def sequence_keys(data):
    """Of a short file without a codec, whose keys have fewer than 256 bytes."""
    head = b"SEQ\x06\x19org.apache.hadoop.io.Text\x21org.apache.hadoop.io.NullWritable" + bytes(6)
    assert data.startswith(head)
    stream, keys = io.BytesIO(data[len(head) + 16 :]), []
    while size := take_int(stream):
        assert take_int(stream) == size
        key = stream.read(size)
        length, text = (key[1], key[2:]) if key[0] == 0x8F else (key[0], key[1:])
        assert length == len(text)
        keys.append(text.decode())
    return keys


@on("postgres")
def test_lines_are_sqoop_2s_csv_and_load_back_equal(ladle, idle, db):
    db.run(f"CREATE TABLE items ({COLUMNS}); INSERT INTO items VALUES {VALUES}; CREATE TABLE twin (LIKE items)")
    ladle.environment["TZ"] = "Asia/Shanghai"
    server = idle.start()
    server.database_link(db)
    server.files_link()
    for folder, file_format in (("txt", "TEXT_FILE"), ("seq", "SEQUENCE_FILE")):
        writes = {"outputDirectory": folder, "outputFormat": file_format}
        assert rows_of(one_off(server, "db", "files", ITEMS, writes, numExtractors=1)) == 3
        assert re.fullmatch(rf"{UUID}\.{folder}", only_file(ladle.home / folder).name)
        db.run("DELETE FROM twin")
        assert rows_of(one_off(server, "files", "db", {"inputDirectory": folder}, {"tableName": "twin"})) == 3
        assert db.query("SELECT twin::text FROM twin ORDER BY id") == db.query(
            "SELECT items::text FROM items ORDER BY id"
        )
    assert lines_in(ladle.home / "txt") == LINES
    assert sequence_keys(only_file(ladle.home / "seq").read_bytes()) == LINES


@pytest.fixture(scope="module")
def shared_server(tmp_path_factory):
    with Ladle(tmp_path_factory.mktemp("server")) as ladle:
        server = Server(ladle).start()
        server.files_link()
        yield server


@pytest.mark.exhaustive
@pytest.mark.parametrize(("dialect", "table"), [case for case in RESTORED if case[1].startswith("t_")])
class TestAwkwardTables:
    @pytest.fixture
    def db(self, dialect, awkward_databases):
        return awkward_databases(dialect)

    def test_come_back_equal_or_stop_the_job(self, shared_server, db, table, twin, tmp_path):  # noqa: F811
        link = shared_server.database_link(db, tmp_path.name)
        schema = {"schemaName": SCHEMAS.get(db.dialect, "")}
        read = one_off(shared_server, link, "files", schema | {"tableName": table}, {"outputDirectory": tmp_path})
        if (db.dialect, table) in {key for key, stops in STOPS.items() if any(TEXT in s.formats for s in stops)}:
            assert "ladle.allow-loss=" in read["error-summary"]
            return
        rows_of(read)
        rows_of(one_off(shared_server, "files", link, {"inputDirectory": tmp_path}, schema | {"tableName": twin}))
        assert contents(db, twin) == contents(db, table)


@on("sqlite")
def test_each_codec_is_written_and_read(ladle, server, db):
    make_items(db, 3000)
    server.database_link(db)
    server.files_link()
    expected = "".join(f"{number},'{'filler ' * 13}'\n" for number in range(1, 3001)).encode()
    for number, (file_format, compression, codec, suffix) in enumerate(
        [
            ("TEXT_FILE", "GZIP", "gzip", ".gz"),
            ("TEXT_FILE", "DEFAULT", "deflate", ".deflate"),
            ("TEXT_FILE", "BZIP2", "bzip2", ".bz2"),
            ("TEXT_FILE", "LZ4", "lz4", ".lz4"),
            ("TEXT_FILE", "CUSTOM", "zstd", ".zst"),
            ("SEQUENCE_FILE", "SNAPPY", "SnappyCodec", ".seq"),
            ("PARQUET_FILE", "GZIP", "GZIP", ".parquet"),
        ]
    ):
        writes = {"outputDirectory": f"out{number}", "outputFormat": file_format, "compression": compression}
        if compression == "CUSTOM":
            writes["customCompression"] = "org.apache.hadoop.io.compress.ZStandardCodec"
        rows_of(one_off(server, "db", "files", ITEMS, writes, numExtractors=4, numLoaders=1))
        file = only_file(ladle.home / f"out{number}")
        assert re.fullmatch(UUID + re.escape(suffix), file.name)
        if file_format == "TEXT_FILE":
            assert DECODERS[codec](file.read_bytes()) == expected
        elif file_format == "SEQUENCE_FILE":
            assert codec.encode() in file.read_bytes()[:200]
        else:
            assert pq.read_metadata(file).row_group(0).column(0).compression == codec
        rows_of(
            one_off(server, "files", "files", {"inputDirectory": file.parent}, {"outputDirectory": f"copy{number}"})
        )
        assert only_file(ladle.home / f"copy{number}").read_bytes() == expected


@on("postgres")
def test_parquet_has_sqoops_types_unless_the_link_asks_for_logical_ones(ladle, server, db):
    db.run("CREATE TABLE items (n NUMERIC(5,2), ts TIMESTAMP); CREATE TABLE twin (ts TIMESTAMP, n NUMERIC(5,2))")
    db.run("INSERT INTO items VALUES (1.5, '1970-01-01 00:00:01.000001')")
    server.database_link(db)
    server.files_link()
    server.files_link("lossy", configOverrides={"ladle.allow-loss": "precision"})
    server.files_link("logical", configOverrides={"ladle.types": "logical"})

    def to_parquet(link):
        writes = {"outputDirectory": link, "outputFormat": "PARQUET_FILE"}
        return one_off(server, "db", link, ITEMS, writes, numExtractors=1)

    assert "microseconds" in to_parquet("files")["error-summary"]
    assert rows_of(to_parquet("lossy")) == rows_of(to_parquet("logical")) == 1
    assert pq.read_table(ladle.home / "lossy").to_pylist() == [{"n": "1.50", "ts": 1000}]
    assert pq.read_table(ladle.home / "logical")["n"].to_pylist() == [Decimal("1.50")]
    rows_of(one_off(server, "files", "db", {"inputDirectory": "logical"}, {"tableName": "twin"}))
    assert db.query("SELECT n, ts FROM twin") == db.query("SELECT * FROM items")


@on("postgres")
def test_advice_of_a_failed_run_works_on_the_link(ladle, server, db):
    db.run("CREATE TABLE items (day DATE); INSERT INTO items VALUES ('infinity')")
    server.database_link(db)
    server.files_link()
    server.files_link("advised", configOverrides={"ladle.map-column-java": "day=String"})
    writes = {"outputDirectory": "out", "outputFormat": "PARQUET_FILE"}
    failed = one_off(server, "db", "files", ITEMS, writes, numExtractors=1)
    assert "use ladle.map-column-java=day=String" in failed["error-summary"]
    assert rows_of(one_off(server, "db", "advised", ITEMS, writes, numExtractors=1)) == 1
    assert pq.read_table(ladle.home / "out").to_pylist() == [{"day": "infinity"}]


def test_query_and_table_reach_files_and_another_database(ladle, server, db, new_database):
    make_items(db, 500)
    server.database_link(db)
    server.files_link()
    reads = {"sql": "SELECT id, id AS again FROM items WHERE id > 100 AND ${CONDITIONS}", "partitionColumn": "id"}
    assert rows_of(one_off(server, "db", "files", reads, {"outputDirectory": "out"}, numExtractors=3)) == 400
    assert lines_in(ladle.home / "out") == sorted(f"{n},{n}" for n in range(101, 501))
    assert len(list((ladle.home / "out").iterdir())) <= 3

    # For MySQL, a schema is a database.
    schema = {"schemaName": {"postgres": "public", "mysql": getattr(db, "name", "")}.get(db.dialect, "")}
    with new_database("sqlite") as other:
        other.run("CREATE TABLE twin (note TEXT, id INTEGER); CREATE TABLE stage (note TEXT, id INTEGER)")
        writes = {"tableName": "twin", "columnList": ["id"], "stageTableName": "stage", "shouldClearStageTable": True}
        reads = schema | {"tableName": "ITEMS"}
        assert rows_of(one_off(server, "db", server.database_link(other, "other"), reads, writes)) == 500
        assert [tuple(map(int, row)) for row in other.query("SELECT SUM(id), COUNT(note) FROM twin")] == [(125_250, 0)]


@on("sqlite")
def test_output_directory_must_be_absent_or_empty_unless_appended_to(ladle, server, db):
    make_items(db, 1)
    (ladle.home / "out").mkdir()
    server.job("j", server.database_link(db), server.files_link(), ITEMS, {"outputDirectory": "out"})
    rows_of(server.run("j"))
    assert "is not empty" in server.failure("j")
    rows_of(one_off(server, "db", "files", ITEMS, {"outputDirectory": "out", "appendMode": True}))
    assert len(lines_in(ladle.home / "out")) == 2


@on("sqlite")
def test_null_value_is_bare_and_a_string_like_it_stays_a_string(ladle, server, db):
    db.run("CREATE TABLE items (a TEXT, b INTEGER); INSERT INTO items VALUES ('N', NULL), (NULL, 1), ('x,N,y', 2)")
    db.run("CREATE TABLE twin (a TEXT, b INTEGER)")
    server.database_link(db)
    server.files_link()
    as_n, as_empty = {"overrideNullValue": True, "nullValue": "N"}, {"overrideNullValue": True}
    rows_of(one_off(server, "db", "files", ITEMS, as_n | {"outputDirectory": "n"}))
    assert lines_in(ladle.home / "n") == ["'N',N", "'x,N,y',2", "N,1"]
    rows_of(one_off(server, "files", "files", as_n | {"inputDirectory": "n"}, as_empty | {"outputDirectory": "e"}))
    assert lines_in(ladle.home / "e") == ["'N',", "'x,N,y',2", ",1"]
    rows_of(one_off(server, "files", "db", as_empty | {"inputDirectory": "e"}, {"tableName": "twin"}))
    assert db.query("SELECT * FROM twin ORDER BY b") == db.query("SELECT * FROM items ORDER BY b")
    writes = {"outputDirectory": "p", "outputFormat": "PARQUET_FILE"}
    rows_of(one_off(server, "files", "files", as_n | {"inputDirectory": "n"}, writes))
    assert {"c1": "N", "c2": None} in pq.read_table(ladle.home / "p").to_pylist()


@on("sqlite")
def test_lines_from_an_editor_load_and_bad_ones_stop_the_job_by_their_number(ladle, server, db):
    db.run("CREATE TABLE items (id INTEGER, label TEXT, data BLOB)")
    server.job("j", server.files_link(), server.database_link(db), {"inputDirectory": "in.txt"}, ITEMS)
    for line, mention in (
        (b"2,'a'", "has 2 fields, not 3"),
        *((b"2," + bad + b",NULL", "field 2 must be in single quotes") for bad in (b"'a", b"'a'b", b" 'a'", b'"a"')),
        (b"2,'a\\", "field 2 must be in single quotes"),
        (b"two,'a',NULL", "'two'"),
        (b"2,'\xff',NULL", "UTF-8"),
        ("2,'a','€'".encode(), "U+00FF"),
    ):
        (ladle.home / "in.txt").write_bytes(b"1,'a',NULL\n" + line)
        error = server.failure("j")
        assert mention in error
        assert re.search("(line|row) 2 of", error, re.IGNORECASE)
    assert db.query("SELECT * FROM items") == []
    (ladle.home / "in.txt").write_bytes(f"\ufeff1,'\\q',NULL\r\n\r\n2,bare,NULL\r\n3,'{'x' * 600_000}',NULL".encode())
    rows_of(server.run("j"))
    assert [row[0] for row in db.query("SELECT label FROM items ORDER BY id")] == ["q", "bare", "x" * 600_000]


def input_of(server, job, name):
    return values_of(server.call("GET", f"job/{job}")["jobs"][0]["from-config-values"]).get(name)


@on("postgres")
@pytest.mark.parametrize("target", ["files", "db"])
def test_incremental_read_moves_its_last_value_only_after_success(ladle, server, db, target):
    make_events(db, 3)
    db.run("CREATE TABLE twin (LIKE events)")
    server.database_link(db)
    server.files_link()
    reads = {"tableName": "events", "checkColumn": "id", "lastValue": 1}
    writes = {"outputDirectory": "out", "appendMode": True} if target == "files" else {"tableName": "twin"}
    server.job("j", "db", target, reads, writes)
    assert [rows_of(server.run("j")) for _ in range(2)] == [2, 0]
    db.run(new_event(db))
    db.run("ALTER TABLE events RENAME TO gone")
    server.failure("j")
    assert input_of(server, "j", "lastValue") == "3"
    db.run("ALTER TABLE gone RENAME TO events")
    assert (rows_of(server.run("j")), input_of(server, "j", "lastValue")) == (1, "4")
    job = server.call("GET", "job/j")
    job["jobs"][0]["from-config-values"] = form("fromJobConfig", reads | {"lastValue": 2})
    server.call("PUT", "job/j", job)
    rows_of(server.run("j"))
    arrived = (
        [line[0] for line in lines_in(ladle.home / "out")] if target == "files" else db.query("SELECT id FROM twin")
    )
    assert sorted(int(row[0]) for row in arrived) == [2, 3, 3, 4, 4]


@on("sqlite")
@pytest.mark.parametrize("target", ["files", "db"])
def test_new_files_are_read_once_even_if_they_arrive_with_an_old_time(ladle, server, db, target):
    def arrive(number, seconds):
        file = ladle.home / "in" / f"{number}.txt"
        file.write_text(f"{number}\n")
        os.utime(file, (seconds, seconds))

    (ladle.home / "in").mkdir()
    db.run("CREATE TABLE items (id INTEGER)")
    server.database_link(db)
    server.files_link()
    reads = {"inputDirectory": "in", "incrementalType": "NEW_FILES", "lastImportedDate": 100_000}
    server.job(
        "j", "files", target, reads, {"outputDirectory": "out", "appendMode": True} if target == "files" else ITEMS
    )
    arrive(1, 100)
    arrive(2, 300)
    assert [rows_of(server.run("j")) for _ in range(2)] == [1, 0]
    arrive(3, 200)
    assert (rows_of(server.run("j")), input_of(server, "j", "lastImportedDate")) == (1, "300000")
    arrived = lines_in(ladle.home / "out") if target == "files" else db.query("SELECT id FROM items")
    assert sorted(int(row[0]) for row in arrived) == [2, 3]
