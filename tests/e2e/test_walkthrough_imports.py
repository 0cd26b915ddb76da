"""A first day with Sqoop: one table, part of it, a query, a whole database, and what an import leaves beside it."""

import json

import pytest

from tests.e2e.support.dialects import on
from tests.e2e.support.shell import WIDGETS

pytestmark = on("mysql")

SPROCKET = "1,sprocket,0.25,2010-02-10,1,Connects two gizmos"
GIZMO = "2,gizmo,4.00,2009-11-30,4,null"
GADGET = "3,gadget,99.99,1983-08-13,13,Our flagship product"


@pytest.fixture
def sqoop(ladle, db):
    db.run(WIDGETS)
    return lambda tool, *args: ladle.run(tool, *db.connect_args(), *args, name="sqoop").succeeded()


def lines(directory):
    return sorted(line for part in directory.glob("part-m-*") for line in part.read_text().splitlines())


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ([], [SPROCKET, GIZMO, GADGET]),
        (["--split-by", "design_date"], [SPROCKET, GIZMO, GADGET]),
        (["--where", "price > 1"], [GIZMO, GADGET]),
        (["--direct", "--", "--default-character-set=latin1"], [SPROCKET, GIZMO, GADGET]),
    ],
)
def test_table_goes_to_a_directory_of_its_name(ladle, sqoop, options, expected):
    result = sqoop("import", "--table", "widgets", *options)
    assert lines(ladle.home / "widgets") == expected
    assert f"INFO mapreduce.ImportJobBase: Retrieved {len(expected)} records." in result.stderr
    assert [path.name for path in ladle.home.iterdir()] == ["widgets"]


def test_query_is_split_on_a_column_and_appended(ladle, sqoop):
    for _ in range(2):
        query = "SELECT widget_name, version FROM widgets WHERE version > 1 AND $CONDITIONS"
        sqoop("import", "--query", query, "--split-by", "id", "--target-dir", "later", "--append")
    assert lines(ladle.home / "later") == ["gadget,13", "gadget,13", "gizmo,4", "gizmo,4"]


def test_whole_database_goes_to_a_directory_for_each_table(ladle, db, sqoop):
    db.run("CREATE TABLE makers (name VARCHAR(9)); INSERT INTO makers VALUES ('Acme')")
    sqoop("import-all-tables")
    assert lines(ladle.home / "widgets") == [SPROCKET, GIZMO, GADGET]
    assert lines(ladle.home / "makers") == ["Acme"]


def test_avro_import_leaves_its_schema(ladle, sqoop):
    sqoop("import", "--table", "widgets", "--as-avrodatafile")
    schema = json.loads((ladle.home / "widgets.avsc").read_text())
    assert [field["name"] for field in schema["fields"]][:3] == ["id", "widget_name", "price"]


def test_record_class_is_left_when_it_is_named(ladle, sqoop):
    sqoop("import", "--table", "widgets", "--class-name", "shop.Widget", "--outdir", "source")
    assert "class Widget" in (ladle.home / "source" / "shop" / "Widget.java").read_text()
