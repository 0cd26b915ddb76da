"""import-all-tables."""

import re

import pytest

from tests.e2e.support.dialects import limited_user, make_items, make_table, on, on_servers, sessions
from tests.e2e.support.output import Dataset
from tests.e2e.support.program import wait_until


@pytest.fixture
def warehouse(ladle):
    return ladle.target.path.parent


@pytest.fixture
def import_all(ladle, warehouse):
    def run(db, *args, **how):
        return ladle.run("import-all-tables", *db.connect_args(), "--warehouse-dir", warehouse, *args, **how)

    return run


def contents(warehouse):
    return {folder.name: len(Dataset(folder).rows()) for folder in warehouse.iterdir()}


def test_every_table_arrives_and_is_listed(db, warehouse, import_all):
    make_table(
        db, "id INTEGER PRIMARY KEY, a INTEGER, b INTEGER, c INTEGER, d INTEGER, e INTEGER", "g, g, g, g, g, g", 100_000
    )
    make_table(db, "a INTEGER", "g % 3", 20, "keyless")
    db.run("CREATE TABLE vacant (id INTEGER PRIMARY KEY)")
    result = import_all(db, "-m", 3, "--as-parquetfile").succeeded()
    assert contents(warehouse) == {"items": 100_000, "keyless": 20, "vacant": 0}
    assert len(Dataset(warehouse / "items").parts) == 3
    assert re.search(r"^items +100,000 .*Imported\.$", result.stdout, re.M)
    assert re.search(r"^vacant +0 ", result.stdout, re.M)


def test_views_are_taken_where_sqoop_took_them(db, warehouse, import_all):
    make_items(db, 5)
    db.run("CREATE VIEW few AS SELECT id FROM items WHERE id < 3")
    import_all(db).succeeded()
    assert contents(warehouse) == {"items": 5} | ({} if db.dialect == "postgres" else {"few": 2})


@on("sqlite")
def test_excluded_tables_are_skipped_as_sqoop_said_it(db, warehouse, import_all):
    for name in ("a", "b", "c"):
        make_table(db, "id INTEGER PRIMARY KEY", "g", 2, name)
    result = import_all(db, "--exclude-tables", "a,c,bb", name="sqoop").succeeded()
    assert result.stdout == "Skipping table: a\nSkipping table: c\n"
    assert "'bb', which is no table. Did you mean 'b'?" in result.stderr
    assert "Retrieved 2 records." in result.stderr
    assert contents(warehouse) == {"b": 2}


@pytest.mark.parametrize("mappers", [1, 2])
def test_table_that_fails_in_mid_stream_does_not_hide_the_others(db, warehouse, import_all, mappers):
    make_table(
        db, "id INTEGER PRIMARY KEY, v VARCHAR(9)", "g, CASE g WHEN 5 THEN 'a|b' ELSE 'fine' END", 100_000, "bad"
    )
    for n in range(4):
        make_table(db, "id INTEGER PRIMARY KEY", "g", 10 + n, f"good{n}")
    result = import_all(db, "-m", mappers, "--fields-terminated-by", "|")
    result.failed("1 of 5 tables failed", "bad")
    assert re.search(r"^bad .*FAILED: .*column 'v'.*id=5", result.stdout, re.M)
    assert contents(warehouse) == {f"good{n}": 10 + n for n in range(4)}


@on("postgres")
def test_table_that_may_not_be_read_fails_alone(db, warehouse, import_all):
    make_items(db, 5)
    reader = limited_user(db)
    make_table(db, "id INTEGER", "g", 1, "private")
    result = import_all(reader)
    result.failed("private")
    assert "permission denied" in result.stdout
    assert contents(warehouse) == {"items": 5}


@on("sqlite")
def test_existing_target_fails_only_its_table(db, warehouse, import_all):
    make_items(db, 5)
    make_table(db, "id INTEGER", "g", 1, "other")
    (warehouse / "items").mkdir()
    assert "already exists" in import_all(db).stdout
    assert contents(warehouse) == {"items": 0, "other": 1}


@on("sqlite")
def test_no_name_leads_out_of_the_warehouse(db, warehouse, import_all):
    db.run('CREATE TABLE ".." (id); CREATE TABLE "../up" (id); CREATE TABLE "/root" (id)')
    import_all(db).succeeded()
    assert set(contents(warehouse)) == {"%2E%2E", "..%2Fup", "%2Froot"}


@on("sqlite")
def test_mapping_applies_to_the_tables_that_have_the_column(db, warehouse, import_all):
    make_table(db, "n INTEGER", "g", 1, "has")
    make_table(db, "m INTEGER", "g", 1, "lacks")
    import_all(db, "--map-column-java", "n=Double").succeeded()
    assert [Dataset(warehouse / name).rows() for name in ("has", "lacks")] == [[("1.0",)], [("1",)]]


@on("postgres")
def test_schema_option_chooses_the_tables(db, warehouse, import_all):
    make_items(db, 5)
    db.run("CREATE SCHEMA other; CREATE TABLE other.things AS SELECT 1 AS id")
    import_all(db, "--", "--schema", "other").succeeded()
    assert contents(warehouse) == {"things": 1}


@on_servers
def test_many_tables_share_one_pool_of_connections(ladle, db, warehouse):
    db.run(";".join(f"CREATE TABLE t{n} (id INTEGER PRIMARY KEY); INSERT INTO t{n} VALUES ({n})" for n in range(40)))
    wait_until(lambda: not sessions(db), "our own session has ended")
    # A run that gives way to others opens further sessions to watch for them, once it has lasted a while.
    options = ["--warehouse-dir", warehouse, "-m", 3, "--lock-policy", "hold"]
    running = ladle.start("import-all-tables", *db.connect_args(), *options)
    seen = set()
    while running.process.poll() is None:
        seen.update(sessions(db))
    running.wait().succeeded()
    assert len(seen) <= 3
    assert contents(warehouse) == {f"t{n}": 1 for n in range(40)}


@on("postgres")
@pytest.mark.since(postgres=10)
def test_rows_of_partitions_and_heirs_are_imported_once(ladle, db):
    db.run(
        "CREATE TABLE sales (id INT) PARTITION BY LIST (id); CREATE TABLE one PARTITION OF sales FOR VALUES IN (1);"
        "CREATE TABLE city (id INT); CREATE TABLE capital (seat TEXT) INHERITS (city);"
        "INSERT INTO sales VALUES (1); INSERT INTO city VALUES (2); INSERT INTO capital VALUES (3, 'x')"
    )
    ladle.run("import-all-tables", *db.connect_args(), "--warehouse-dir", "lake").succeeded()
    rows = {folder.name: Dataset(folder).ids() for folder in (ladle.home / "lake").iterdir()}
    assert rows == {"sales": [1], "city": [2], "capital": [3]}


@on("sqlite")
def test_search_index_gives_its_rows_and_not_its_inner_tables(ladle, db):
    db.run("CREATE VIRTUAL TABLE notes USING fts5(body); INSERT INTO notes VALUES ('hello')")
    ladle.run("import-all-tables", *db.connect_args(), "--warehouse-dir", "lake").succeeded()
    assert {folder.name: Dataset(folder).rows() for folder in (ladle.home / "lake").iterdir()} == {
        "notes": [("hello",)]
    }
