"""Every awkward table arrives exactly, or stops with a remedy that then keeps its values."""

import re

import pytest

from tests.e2e.support.awkward import (
    FORMATS,
    LIST_TABLES,
    SCHEMAS,
    STOPS,
    TABLES,
    attempt,
    import_with_remedies,
    table_names,
)
from tests.e2e.support.dialects import limited_user, on
from tests.e2e.support.oracle import expectation
from tests.e2e.support.output import AVRO, PARQUET, in_both_formats


@pytest.fixture
def db(dialect, awkward_databases):
    return awkward_databases(dialect)


@pytest.mark.parametrize("file_format", FORMATS)
@pytest.mark.parametrize(("dialect", "table"), TABLES)
def test_table_arrives_exactly_or_stops_with_a_remedy_that_works(ladle, db, table, file_format):
    if file_format == AVRO and table.startswith("Odd "):
        attempt(ladle, db, table, AVRO).failed("column 'a_b' and column 'a.b'", "--query")
        return
    db, mapped, _ = import_with_remedies(ladle, db, table, file_format, "--inline-lob-limit", 2**30)
    ladle.target.assert_finished()
    assert len(ladle.target.parts) <= 3
    expectation(db, table, SCHEMAS.get(db.dialect), mapped).check(ladle.target)


def test_no_table_of_the_script_is_left_out(db):
    assert table_names(db.dialect) == sorted(name for (name,) in db.query(LIST_TABLES[db.dialect]))


@in_both_formats
@pytest.mark.parametrize(("dialect", "table"), [table for table in TABLES if table in STOPS])
def test_allowing_every_loss_delivers_every_row(ladle, db, table, file_format):
    attempt(ladle, db, table, file_format, "--allow-loss", "all").succeeded()
    qualified = ".".join(filter(None, [SCHEMAS.get(db.dialect), table]))
    rows = ladle.target.rows() if file_format == PARQUET else re.findall(b"\n", ladle.target.bytes())
    assert len(rows) == int(db.query(f"SELECT count(*) FROM {qualified}")[0][0])


@in_both_formats
def test_view_with_a_random_split_column_gives_each_row_once(ladle, db, file_format):
    attempt(ladle, db, "s_view_unstable", file_format, "--split-by", "k").succeeded()
    assert ladle.target.ids() == list(range(1, 1001))


@on("postgres")
def test_table_without_columns_is_refused_by_name(ladle, db):
    attempt(ladle, db, "s_no_columns").failed("s_no_columns")
    assert ladle.target.surroundings() == {}


@on("postgres")
@pytest.mark.parametrize("table", ["t_int", pytest.param("s_part_b", marks=pytest.mark.since(postgres=11))])
def test_schema_option_chooses_among_tables_of_one_name(ladle, db, table):
    expectation(db, table, "Other Schema").check(ladle.load(db, "--table", table, "--", "--schema", "Other Schema"))


@on("postgres")
def test_row_security_that_hides_rows_stops_the_import(ladle, db):
    reader = limited_user(db)
    db.run(f"GRANT USAGE ON SCHEMA awkward TO {reader.user}; GRANT SELECT ON awkward.s_row_security TO {reader.user}")
    attempt(ladle, reader, "s_row_security").failed("security")
    assert ladle.target.surroundings() == {}
