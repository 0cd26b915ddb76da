"""`verify` and --validate find every difference, and none where there is none."""

import pytest

from tests.e2e.support.awkward import FORMATS, TABLES, import_with_remedies, schema_args
from tests.e2e.support.dialects import make_table, on
from tests.e2e.support.loading import export, table_rows

ALL_FORMATS = ["--as-textfile", "--as-parquetfile", "--as-avrodatafile", "--as-orcfile", "--as-sequencefile"]


@pytest.fixture
def orders(db):
    columns = "id INTEGER PRIMARY KEY, price DECIMAL(8,2), day DATE, note VARCHAR(20)"
    make_table(db, columns, "g, g * 0.25, '2024-02-29', CASE WHEN g % 3 > 0 THEN 'a, b' END", 500)
    return db


def verify(ladle, db, *args):
    return ladle.run("verify", *ladle.import_args(db, "--table", "items", *args)[1:])


def verdict(result, status):
    assert result.status == status, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize("types", ["logical", "sqoop"])
@on("sqlite")
def test_import_in_any_format_equals_its_table_and_the_other_formats(ladle, orders, types):
    for form in ALL_FORMATS:
        options = [form, "--types", types, "--time-zone", "Asia/Tokyo"]
        ladle.load(orders, "--table", "items", "--validate", *options)
        assert verdict(verify(ladle, orders, *options), 0).startswith("Equal: 500 rows in the database, and 500 in")
        ladle.target.path.rename(ladle.home / form[2:])
        sides = ["--left", "as-textfile", "--right", form[2:], "--time-zone", "Asia/Tokyo"]
        verdict(ladle.run("verify", *sides), 0)


def test_changed_values_are_named_by_column_and_key(ladle, orders):
    ladle.load(orders, "--table", "items", "--as-parquetfile")
    orders.run("UPDATE items SET price = price + 0.01 WHERE id = 7; UPDATE items SET note = '' WHERE id = 9")
    lines = verdict(verify(ladle, orders), 1).splitlines()
    assert lines[1:] == [
        "Columns that differ: price, note.",
        "Among the rows that differ:",
        "  id=7: differs in price",
        "  id=9: differs in note",
    ]


@on("sqlite")
def test_values_that_changed_rows_differ(ladle, orders):
    ladle.load(orders, "--table", "items")
    orders.run("UPDATE items SET price = 0.75 - price WHERE id <= 2")
    assert "Columns that differ: price." in verdict(verify(ladle, orders), 1)


@on("sqlite")
def test_missing_and_repeated_rows_are_named(ladle, orders):
    ladle.load(orders, "--table", "items", "--where", "id <> 4")
    ladle.load(orders, "--table", "items", "--where", "id = 5", "--append")
    report = verdict(verify(ladle, orders), 1)
    assert "  id=4: 1 more in the database\n" in report
    assert f"  id=5: 1 more in {ladle.target.path}\n" in report


@pytest.mark.parametrize(("text", "status"), [("1.5", 0), ("15e-1", 0), ("1.501", 1), ("null", 1), ("much", 1)])
@on("sqlite")
def test_text_is_compared_by_value_and_nothing_is_rounded(ladle, db, text, status):
    db.run("CREATE TABLE items (price DECIMAL(8,2)); INSERT INTO items VALUES (1.5)")
    (part,) = ladle.load(db, "--table", "items", "-m", 1).parts
    part.write_text(text + "\n")
    verdict(verify(ladle, db), status)


@on("sqlite")
def test_what_cannot_be_compared_gives_status_2(ladle, orders):
    assert "No file or directory matches" in verify(ladle, orders).stderr
    ladle.load(orders, "--table", "items", "--columns", "id,day")
    for result in (verify(ladle, orders), verify(ladle, orders, "--key", "di"), ladle.run("verify", "--left", "a")):
        assert verdict(result, 2) == ""
    verdict(verify(ladle, orders, "--columns", "id,day"), 0)


@on("sqlite")
def test_validate_says_what_sqoop_said_also_of_a_part_of_a_table(ladle, orders):
    options = ["--where", "id > 9", "--validate", "--hive-delims-replacement", "_", "--null-string", "a b"]
    orders.run("UPDATE items SET note = 'a' || char(10) WHERE id = 10; UPDATE items SET note = 'a b' WHERE id = 11")
    result = ladle.attempt(orders, "--table", "items", *options, name="sqoop").succeeded()
    assert "INFO validation.RowCountValidator: Data successfully validated" in result.stderr


def test_validated_export_fails_if_the_table_does_not_gain_its_rows(ladle, db):
    db.run("CREATE TABLE items (id INTEGER); INSERT INTO items VALUES (0)")
    export(ladle, db, "1\n", "--validate").succeeded()
    if db.dialect == "sqlite":
        db.run("CREATE TRIGGER thief AFTER INSERT ON items BEGIN DELETE FROM items WHERE id = 2; END")
        export(ladle, db, "2\n3\n", "--validate").failed("Error validating row counts")
    assert table_rows(db) == [("0",), ("1",)]


@pytest.mark.exhaustive
@pytest.mark.parametrize("file_format", FORMATS[:2])
@pytest.mark.parametrize(("dialect", "table"), [case for case in TABLES if case[1].startswith("t_")])
def test_awkward_table_is_validated_and_verified(ladle, awkward_databases, dialect, table, file_format):
    db, _, options = import_with_remedies(ladle, awkward_databases(dialect), table, file_format, "--validate")
    verdict(ladle.run("verify", *ladle.import_args(db, "--table", table, *options, *schema_args(db))[1:]), 0)
