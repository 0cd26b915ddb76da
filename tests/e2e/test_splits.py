"""However a table or query is divided, every selected row arrives once."""

import hashlib

import pytest

from tests.e2e.support.dialects import insert_rows, make_items, make_table, on
from tests.e2e.support.oracle import expectation, query_texts
from tests.e2e.support.output import assert_same_rows
from tests.e2e.support.program import ONE_CONNECTION

QUERY = ["--query", "SELECT * FROM items WHERE $CONDITIONS"]
from_table_or_query = pytest.mark.parametrize("source", [["--table", "items"], QUERY], ids=["table", "query"])


@pytest.fixture
def items(db):
    """2,000 rows. A quarter of `k` is NULL, as is all of `blank`."""
    columns = "id INTEGER PRIMARY KEY, k INTEGER, blank INTEGER, kind INTEGER"
    make_table(db, columns, "g, CASE WHEN g % 4 > 0 THEN g END, NULL, g % 5", 2000)
    return db


def test_twelve_ids_give_twelve_rows_for_any_number_of_mappers(ladle, db):
    make_items(db, 12)
    for mappers in (1, 2, 3, 5, 7, 11, 12, 13, 20):
        for split in ([], ["--split-by", "id"]):
            output = ladle.load(db, "--table", "items", "-m", mappers, "--delete-target-dir", *split)
            assert output.ids() == list(range(1, 13)), (mappers, split)
            assert len(output.parts) <= mappers


@pytest.mark.parametrize("split", [[], ["--split-by", "id"]], ids=["default", "split-by"])
def test_skewed_keys_are_shared_evenly(ladle, db, split):
    count = 200_000
    key_type = "INTEGER" if db.dialect == "sqlite" else "BIGINT"
    make_table(db, f"id {key_type} PRIMARY KEY", f"CASE WHEN g > {count - 2000} THEN g * 10000000000 ELSE g END", count)
    output = ladle.load(db, "--table", "items", "-m", 4, *split)
    sizes = [part.read_bytes().count(b"\n") for part in output.parts]
    assert sum(sizes) == len(set(output.bytes().split())) == count
    assert len(sizes) == 4
    # Cutting min..max evenly puts 99% in one file. The margin is for workers that get unequal time.
    assert max(sizes) < 0.7 * count


@pytest.mark.since(postgres=14)
def test_table_without_a_key_needs_no_split_column(ladle, db):
    make_table(db, "a INTEGER, b VARCHAR(9)", "g % 10, 'same'", 20_000)
    result = ladle.attempt(db, "--table", "items", "-m", 3).succeeded()
    expectation(db, "items").check(ladle.target)
    parallel = db.dialect != "mysql"
    assert len(ladle.target.parts) == (3 if parallel else 1)
    assert (ONE_CONNECTION in result.stderr) != parallel


def test_autoreset_to_one_mapper_accepts_a_table_without_a_key(ladle, db):
    make_table(db, "id INTEGER", "g", 100)
    assert ladle.load(db, "--table", "items", "--autoreset-to-one-mapper").ids() == list(range(1, 101))


@pytest.mark.parametrize("column", ["k", "blank", "kind"])
@from_table_or_query
def test_null_and_repeated_split_keys_lose_no_row(ladle, items, source, column):
    expectation(items, "items").check(ladle.load(items, *source, "--split-by", column, "-m", 4))


@from_table_or_query
@pytest.mark.since(postgres=18)
def test_text_split_key_follows_the_databases_order(ladle, db, sql, source):
    digests = [hashlib.sha1(bytes([n % 256, n // 256])).hexdigest() for n in range(600)]
    keys = [key.upper() if n % 2 else key for n, key in enumerate(digests)]
    keys += ["", " ", "o'k", "back\\", "é", "Z", "z", "中", "😀", None]
    insert_rows(db, f"k {sql.caseless_text}", [(key,) for key in keys])
    db.run("CREATE INDEX by_key ON items (k)")
    expectation(db, "items").check(ladle.load(db, *source, "--split-by", "k", "-m", 5))


@pytest.mark.parametrize(
    ("column_type", "values"),
    [
        ("BIGINT", [-(2**63), -1, 0, 2**53 + 1, 2**63 - 2, 2**63 - 1]),
        ("DOUBLE PRECISION", [-1.7e308, 0.1, 0.1 + 0.2, 0.3, 0.7, 1.7e308]),
        ("DECIMAL(9,3)", ["-0.001", "0", "0.001", "0.002", "999999.999"]),
        ("DATE", ["1000-01-01", "1969-12-31", "1970-01-01", "9999-12-31"]),
        ("{0.timestamp}", ["2020-01-01 00:00:00", "2020-01-01 00:00:00.000001", "2020-01-01 00:00:01.5"]),
        ("BOOLEAN", [True, False, True]),
    ],
)
def test_split_key_of_any_type_covers_its_extremes(ladle, db, sql, column_type, values):
    insert_rows(db, f"k {column_type.format(sql)}", [(value,) for value in [*values, None]])
    expectation(db, "items").check(ladle.load(db, *QUERY, "--split-by", "k", "-m", 4))


@on("mysql")
@pytest.mark.parametrize(
    ("column_type", "values"),
    [("FLOAT", "(0.1), (0.7), (16777215)"), ("ENUM('z','m','a')", "(1), (2), (3)"), ("DATE", "(0), (19990101)")],
)
def test_split_key_that_compares_oddly_repeats_no_row(ladle, db, column_type, values):
    db.run(f"SET sql_mode = ''; CREATE TABLE items (k {column_type} NOT NULL, id INT AUTO_INCREMENT UNIQUE, KEY (k))")
    db.run(f"SET sql_mode = ''; INSERT INTO items (k) VALUES {values}")
    output = ladle.load(db, "--table", "items", "--columns", "id,k", "--split-by", "k", "--allow-loss", "zero-dates")
    assert output.ids() == list(range(1, values.count("(") + 1))


@pytest.mark.parametrize("where", ["kind = 1 OR id > 1900", "id BETWEEN 500 AND 510", "id < 0"])
def test_columns_and_where_select_part_of_a_table(ladle, items, where):
    output = ladle.load(items, "--table", "items", "--columns", "kind, k", "--where", where, "-m", 4)
    assert_same_rows(output.rows(), query_texts(items, f"SELECT kind, k FROM items WHERE {where}"))
    output.assert_finished()


@pytest.mark.parametrize("mappers", [1, 3])
def test_boundary_query_limits_the_range_but_keeps_null_keys(ladle, items, mappers):
    args = ["--split-by", "k", "--boundary-query", "SELECT 101, 203", "-m", mappers]
    expected = query_texts(items, "SELECT * FROM items WHERE k BETWEEN 101 AND 203 OR k IS NULL")
    assert_same_rows(ladle.load(items, "--table", "items", *args).rows(), expected)


def test_split_limit_changes_neither_the_rows_nor_the_limit_on_files(ladle, items):
    output = ladle.load(items, "--table", "items", "--split-by", "k", "--split-limit", 70, "-m", 2)
    expectation(items, "items").check(output)
    assert len(output.parts) <= 2


@pytest.mark.parametrize(
    ("query", "column"),
    [
        ("SELECT id, k FROM items WHERE $CONDITIONS ORDER BY id DESC LIMIT 10", "id"),
        ("SELECT kind, count(*) AS n, max(id) AS id FROM items WHERE $CONDITIONS GROUP BY kind", "id"),
        ("SELECT sum(kind) AS id FROM items WHERE $CONDITIONS", "id"),
        ("SELECT id, kind FROM items WHERE kind = 1 OR kind = 2 AND $CONDITIONS", "id"),
        ("SELECT id, kind FROM items WHERE $CONDITIONS AND kind = 1 or kind = 2", "id"),
        pytest.param(
            "SELECT id, row_number() OVER (ORDER BY id) AS n FROM items WHERE $CONDITIONS",
            "id",
            marks=pytest.mark.since(mysql=8),
        ),
        ("SELECT id FROM items WHERE $CONDITIONS UNION ALL SELECT id FROM items WHERE id < 9", "id"),
        ("SELECT DISTINCT kind FROM items WHERE $CONDITIONS", "kind"),
        ("SELECT a.id, b.id AS other FROM items a JOIN items b ON b.k = a.id + 1 WHERE $CONDITIONS", "a.id"),
    ],
    ids=["limit", "group", "sum", "or-before", "or-after", "window", "union", "distinct", "join"],
)
def test_query_gives_the_rows_that_it_gives_when_run_once(ladle, items, query, column):
    output = ladle.load(items, "--query", query, "--split-by", column, "-m", 4)
    assert_same_rows(output.rows(), query_texts(items, query.replace("$CONDITIONS", "1 = 1")))


@pytest.mark.parametrize(("tail", "parallel"), [("AND (kind = 1 OR kind = 2)", True), ("LIMIT 1500", False)])
def test_query_is_divided_where_that_is_safe_and_says_so_where_not(ladle, items, tail, parallel):
    query = f"SELECT id FROM items WHERE $CONDITIONS {tail}"
    result = ladle.attempt(items, "--query", query, "--split-by", "id", "-m", 3).succeeded()
    assert len(ladle.target.parts) == (3 if parallel else 1)
    assert (ONE_CONNECTION in result.stderr) != parallel


def test_query_on_one_mapper_keeps_its_order(ladle, items):
    query = "SELECT kind, id FROM items WHERE $CONDITIONS ORDER BY kind DESC, id"
    output = ladle.load(items, "--query", query, "-m", 1)
    assert output.rows() == query_texts(items, query.replace("$CONDITIONS", "1 = 1"))


def test_query_split_on_a_views_random_column_gives_each_row_once(ladle, items, sql):
    items.run(f"CREATE VIEW shuffled AS SELECT id, {sql.random_below_1000} AS r FROM items")
    output = ladle.load(items, "--query", "SELECT id, r FROM shuffled WHERE $CONDITIONS", "--split-by", "r", "-m", 4)
    assert output.ids() == list(range(1, 2001))


@pytest.mark.parametrize(("rows", "files"), [(3, 1), (128, 1), (2000, 2)])
def test_small_table_makes_one_file(ladle, db, rows, files):
    del ladle.environment["LADLE_SMALL_TABLE_ROWS"]
    make_items(db, rows)
    output = ladle.load(db, "--table", "items", "-m", 2)
    assert (len(output.parts), output.ids()) == (files, list(range(1, rows + 1)))


@on("sqlite")
def test_memory_budget_limits_the_parts_that_are_read_at_a_time(ladle, items):
    ladle.environment["LADLE_MEMORY_MB"] = "64"
    result = ladle.attempt(items, "--table", "items", "-m", 20, "--as-parquetfile").succeeded()
    assert "Reading 7 parts at a time, not 20" in result.stderr
    assert (len(ladle.target.parts), ladle.target.ids()) == (7, list(range(1, 2001)))
