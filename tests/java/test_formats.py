"""Our files, read by Hadoop's and Avro's own classes."""

import json
import struct
from itertools import pairwise
from subprocess import check_output

import pytest

from rig.jvm import write_site

CODECS = {"gzip": ".gz", "deflate": ".deflate", "bzip2": ".bz2", "snappy": ".snappy", "lz4": ".lz4", "zstd": ".zst"}


@pytest.fixture
def rows(db):
    """Several blocks' worth for every format, and one value that is larger than any codec's buffer."""
    db.run("""
        CREATE TABLE t (id INTEGER PRIMARY KEY, body TEXT);
        WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 12000)
        INSERT INTO t SELECT i, iif(i % 7, 'Zoë ' || hex(randomblob(iif(i = 5000, 300000, 80))), NULL) FROM n
    """)
    return db.query("SELECT * FROM t")


def import_each(ladle, db, codecs, *args):
    """Returns two files for each codec: one with the table and one with no rows."""
    files = []
    for codec in codecs:
        for where in ("1", "0"):
            target = ladle.home / f"{codec}-{where}"
            choice = ("--compression-codec", codec, "--where", where, "--target-dir", target)
            ladle.run("import", *db.connect_args(), "--table", "t", "-m", "1", *choice, *args).succeeded()
            files += target.glob("part-*")
    return files


def assert_texts(files, texts, rows):
    whole = "".join(f"{key},{body or 'null'}\n" for key, body in rows)
    expected = [whole, ""] * (len(files) // 2)
    assert [file.parent.name for file, got, want in zip(files, texts, expected, strict=True) if got != want] == []


def test_hadoops_codecs_read_compressed_text(ladle, db, jvm, rows):
    files = import_each(ladle, db, CODECS)
    assert [file.suffix for file in files[::2]] == list(CODECS.values())
    assert_texts(files, jvm.probe("HadoopProbe", "text", *files), rows)


def test_hadoop_reads_sequence_files_of_every_codec_in_splits(ladle, db, jvm, rows):
    ladle.run("codegen", *db.connect_args(), "--table", "t", "--bindir", ".").succeeded()
    files = import_each(ladle, db, ["none", *CODECS], "--as-sequencefile")
    assert len(files) == 14
    assert_texts(files, jvm.probe("HadoopProbe", "sequence", *files, bindir=ladle.home), rows)


@pytest.mark.parametrize(
    "options", [["lzop"], ["lzo"], ["lzo", "--as-sequencefile"], ["lzop", "--as-sequencefile"]], ids=str
)
def test_another_lzo_reads_ours(ladle, db, jvm, rows, options):
    ladle.run("codegen", *db.connect_args(), "--table", "t", "--bindir", ".").succeeded()
    files = import_each(ladle, db, options[:1], *options[1:])
    assert_texts(
        files, jvm.probe("HadoopProbe", "sequence" if options[1:] else "text", *files, bindir=ladle.home), rows
    )


def test_hadoop_lzos_indexer_finds_places_to_split_at(ladle, db, jvm, rows):
    file, _ = import_each(ladle, db, ["lzop"])
    site = ladle.home / "core-site.xml"
    write_site(site, {"io.compression.codecs": "com.hadoop.compression.lzo.LzopCodec"})
    jvm.run("com.hadoop.compression.lzo.LzoIndexer", file, using=(site.parent,))
    places = [place for (place,) in struct.iter_unpack(">q", file.with_suffix(".lzo.index").read_bytes())]
    packed = file.read_bytes()
    pieces = [packed[: places[0]] + packed[start:end] + bytes(4) for start, end in pairwise([*places, -4])]
    assert len(pieces) > 10
    assert_texts([file, file], [b"".join(check_output(["lzop", "-dc"], input=p) for p in pieces).decode(), ""], rows)


def test_avros_generic_api_reads_every_codec(ladle, db, jvm, rows):
    files = import_each(ladle, db, ["none", "deflate", "snappy", "zstd", "bzip2"], "--as-avrodatafile")
    texts = jvm.probe("HadoopProbe", "avro", *files)
    assert [[tuple(json.loads(line).values()) for line in text.splitlines()] for text in texts] == [rows, []] * 5
