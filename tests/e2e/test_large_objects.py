"""BLOBs above the inline limit. Walkthrough 6's record class is in the Java suite."""

import re

import pyarrow.parquet as pq
import pytest

from tests.e2e.support.dialects import insert_rows, on
from tests.e2e.support.hadoop_files import RECORDED

pytestmark = on("mysql")

REFERENCE = re.compile(r"externalLob\(lf,(_lob/[\w.]+),(\d+),(\d+)\)")
SMALL_LIMIT = ["--table", "items", "--inline-lob-limit", 10]


def value_of(directory, field):
    """The object that a field of text holds or refers to."""
    reference = REFERENCE.fullmatch(field)
    if not reference:
        return bytes.fromhex(field)
    data = (directory / reference[1]).read_bytes()
    mark, start = data[4:20], int(reference[2])
    assert data[start : start + 16] == mark
    end = data.index(mark, start + 16)
    return data[end - int(reference[3]) : end]


def make_objects(db, objects):
    insert_rows(db, "id INTEGER PRIMARY KEY, body LONGBLOB", list(enumerate(objects)))


def without_randomness(directory):
    (part,) = directory.glob("part-*")
    (side,) = (directory / "_lob").iterdir()
    data = side.read_bytes()
    return part.read_text().replace(side.name, "FILE"), data.replace(data[4:20], b"<mark>")


def test_text_and_side_file_equal_those_that_sqoop_wrote(ladle, db):
    db.run((RECORDED / "mysql.sql").read_text())
    output = ladle.load(db, "--table", "documents", "-m", 1, "--inline-lob-limit", 100, "--allow-loss", "delimiters")
    assert without_randomness(output.path) == without_randomness(RECORDED / "mysql-lob-text")


def test_references_stay_valid_after_appends(ladle, db):
    objects = [b"ten bytes!", b"eleven bytes", bytes(range(256)) * 2000, b"", b"externalLob(lf,_lob/x,1,1)"]
    make_objects(db, objects)
    for _ in range(3):
        output = ladle.load(db, *SMALL_LIMIT, "-m", 2, "--append")
    assert sorted(value_of(output.path, field) for _, field in output.rows()) == sorted(objects * 3)
    assert {bool(REFERENCE.fullmatch(field)) for n, field in output.rows() if n in "03"} == {False}
    assert [name for name in output.names if not name.startswith("part-m-")] == ["_lob"]


def test_default_limit_is_16_mb_and_a_property_can_change_it(ladle, db):
    db.run("CREATE TABLE items (id INT PRIMARY KEY, body LONGBLOB)")
    db.run("INSERT INTO items VALUES (1, REPEAT('x', 16777217)), (2, 'four')")
    (_, large), (_, small) = ladle.load(db, "--table", "items", "-m", 1).rows()
    assert (value_of(ladle.target.path, large), small) == (b"x" * 16777217, "66 6f 75 72")
    args = ladle.import_args(db, "--table", "items", "--where", "id = 2", "--delete-target-dir")
    ladle.run("import", "-Dsqoop.inline.lob.length.max=3", *args[1:]).succeeded()
    assert REFERENCE.fullmatch(ladle.target.rows()[0][1])


@pytest.mark.parametrize("types", ["logical", "sqoop"])
def test_parquet_keeps_objects_inline_unless_it_has_sqoops_types(ladle, db, types):
    make_objects(db, [b"x" * 50])
    output = ladle.load(db, *SMALL_LIMIT, "-m", 1, "--as-parquetfile", "--types", types)
    (body,) = pq.read_table(output.parts[0])["body"].to_pylist()
    assert (body if types == "logical" else value_of(output.path, body.decode())) == b"x" * 50
    assert ("_lob" in output.names) == (types == "sqoop")
