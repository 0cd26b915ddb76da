"""The target follows all that changes a table with no row in the log."""

import itertools

import pytest

from tests.e2e.support.program import faulty_disk
from tests.e2e.support.syncs import entry
from tests.log.support import BINLOGS, ITEMS, Capture, on, started

ORDERS = """CREATE TABLE shops (id INT PRIMARY KEY, n INT); INSERT INTO shops VALUES (1, 0), (2, 0);
    CREATE TABLE orders (id INT PRIMARY KEY, shop INT, n INT,
        FOREIGN KEY (shop) REFERENCES shops (id) ON DELETE CASCADE);
    CREATE TABLE items (id INT PRIMARY KEY, of_order INT,
        FOREIGN KEY (of_order) REFERENCES orders (id) ON DELETE CASCADE ON UPDATE CASCADE);
    INSERT INTO orders VALUES (1, 1, 0), (2, 1, 0), (3, 2, 0); INSERT INTO items VALUES (1, 1), (2, 2), (3, 3)"""


@pytest.mark.parametrize("target", [None, "sqlite"])
def test_new_column_without_values_and_new_index_need_no_copy(ladle, db, target):
    capture = started(ladle, db, target=target)
    capture.after("""UPDATE items SET label = 'x' WHERE id = 1; ALTER TABLE items ADD note VARCHAR(9);
        CREATE INDEX by_note ON items (note); CREATE TABLE IF NOT EXISTS items (id INT);
        INSERT INTO items VALUES (4, 'd', 'new')""")
    capture.after("ALTER TABLE items ADD n INT")


@pytest.mark.parametrize("target", [None, "sqlite"])
def test_old_rows_get_the_default_of_a_new_column(ladle, db, target):
    capture = started(ladle, db, target=target)
    capture.after("ALTER TABLE items ADD tier INT DEFAULT 7", copied={"items": ""})
    capture.after(
        "ALTER TABLE items ADD other INT DEFAULT 8; ALTER TABLE items ALTER other DROP DEFAULT", copied={"items": ""}
    )
    capture.after("ALTER TABLE items DROP other; ALTER TABLE items ADD other INT", copied={"items": ""})
    capture.after(
        "UPDATE items SET tier = 1; ALTER TABLE items DROP label; DELETE FROM items WHERE id = 1", copied={"items": ""}
    )


@on("postgres")
def test_values_that_ddl_changes_are_noticed(ladle, db):
    capture = started(
        ladle, db, "CREATE TYPE mood AS ENUM ('ok'); CREATE TABLE items (id INT PRIMARY KEY, n INT, m mood[])"
    )
    capture.after("INSERT INTO items VALUES (1, 1, '{ok}')")
    capture.after("ALTER TABLE items ALTER n TYPE INT USING n * 2", copied={"items": ""})
    capture.after("ALTER TYPE mood RENAME VALUE 'ok' TO 'fine'", copied={"items": "columns"})
    capture.after("ALTER TABLE items ALTER n SET NOT NULL")
    capture.after(
        "ALTER TABLE items RENAME n TO x; UPDATE items SET x = 5; ALTER TABLE items RENAME x TO n",
        copied={"items": "other columns"},
    )


@on("postgres")
@pytest.mark.since(postgres=11)
def test_vacuum_full_needs_no_copy(ladle, db):
    started(ladle, db).after("VACUUM FULL items")


@on(*BINLOGS)
def test_values_that_a_change_there_and_back_has_cut_are_noticed(ladle, db):
    capture = started(
        ladle, db, "CREATE TABLE items (id INT PRIMARY KEY, n DECIMAL(9, 2)); INSERT INTO items VALUES (1, 1.25)"
    )
    there_and_back = "".join(
        f"/* a tool */ ALTER TABLE `{db.name}`.`items` /*!50100 MODIFY n {kind} */;"
        for kind in ("INT", "DECIMAL(9, 2)")
    )
    capture.after(f"SET sql_mode = ''; USE mysql; {there_and_back}", copied={"items": "altered"})


@on("postgres")
@pytest.mark.since(postgres=11)
def test_partitioned_table_equals_its_root_after_any_ddl(ladle, db):
    capture = started(
        ladle,
        db,
        """CREATE TABLE items (id INT PRIMARY KEY, label TEXT) PARTITION BY RANGE (id);
        CREATE TABLE low PARTITION OF items FOR VALUES FROM (0) TO (10);
        CREATE TABLE high (label TEXT, id INT PRIMARY KEY);
        ALTER TABLE items ATTACH PARTITION high FOR VALUES FROM (10) TO (20)""",
        "items",
    )
    capture.after("INSERT INTO items VALUES (1, 'a'), (2, 'b'), (11, 'c'); UPDATE items SET id = 12 WHERE id = 2")
    for ddl in [
        "CREATE TABLE top PARTITION OF items FOR VALUES FROM (20) TO (30); INSERT INTO items VALUES (21, 'd')",
        "ALTER TABLE items DETACH PARTITION high",
        "ALTER TABLE items ATTACH PARTITION high FOR VALUES FROM (10) TO (20)",
        "TRUNCATE low",
        "DROP TABLE top",
    ]:
        capture.after(ddl, copied={"items": "partition"})


@on(*BINLOGS)
def test_partition_that_is_exchanged_truncated_or_dropped_takes_its_rows(ladle, db):
    parts = """PARTITION BY RANGE (id)
        (PARTITION p1 VALUES LESS THAN (2), PARTITION p2 VALUES LESS THAN (3), PARTITION p3 VALUES LESS THAN (9))"""
    capture = started(ladle, db, f"{ITEMS}; CREATE TABLE side LIKE items; ALTER TABLE items {parts}")
    capture.after(
        "ALTER TABLE items EXCHANGE PARTITION p1 WITH TABLE side", "items", "side", copied={"items": "", "side": ""}
    )
    for action in ("TRUNCATE PARTITION p2", "DROP PARTITION p3"):
        capture.after(f"ALTER TABLE items {action}", copied={"items": "altered"})


def test_generated_column_has_its_new_value(ladle, db, kind):
    if kind == "postgres" and db.server.version < (12,):
        columns = "total INT"
    else:
        columns = "total INT GENERATED ALWAYS AS (price * 2) STORED"
    columns += ", half INT AS (price + 1) VIRTUAL" if db.dialect == "mysql" else ""
    capture = started(ladle, db, f"CREATE TABLE items (id INT PRIMARY KEY, price INT, {columns})")
    is_logged = kind != "postgres" or not (12,) <= db.server.version < (18,)
    capture.after(
        "INSERT INTO items (id, price) VALUES (1, 1); UPDATE items SET price = 4",
        copied=None if is_logged else {"items": "generated"},
    )


@on("postgres", "mysql", "mariadb")
def test_rows_that_a_cascade_changes_go_too(ladle, db, kind):
    capture = started(ladle, db, ORDERS, "items")
    is_logged = kind == "postgres" or (kind == "mysql" and db.server.version >= (9, 6))
    capture.after("UPDATE orders SET n = 1; UPDATE shops SET n = 1; INSERT INTO orders VALUES (4, 1, 0)")
    for change in (
        "DELETE FROM orders WHERE id = 1",
        "UPDATE orders SET id = 9 WHERE id = 2",
        "DELETE FROM shops WHERE id = 2",
    ):
        capture.after(change, copied=None if is_logged else {"items": "cascaded"})


def test_target_follows_the_name_when_a_tool_swaps_tables(ladle, db):
    capture = started(ladle, db)
    db.run("""CREATE TABLE _items_gho (id INT PRIMARY KEY, label VARCHAR(40));
        INSERT INTO _items_gho SELECT id, 'new' FROM items""")
    capture.catch_up()
    swap = {
        "mysql": "RENAME TABLE items TO _items_del, _items_gho TO items",
        "postgres": "ALTER TABLE items RENAME TO _items_del; ALTER TABLE _items_gho RENAME TO items",
    }
    capture.after(swap[db.dialect], copied={"items": ""})
    capture.after("DELETE FROM items WHERE id = 1; DELETE FROM _items_del")
    assert [path.name for path in capture.lake.iterdir()] == ["items"]


def test_table_that_is_dropped_and_made_again_is_copied(ladle, db):
    capture = started(ladle, db)
    capture.after(f"DROP TABLE items; {ITEMS.replace('3', '4')}", copied={"items": ""})


@on("postgres", "mysql")
def test_on_schema_change_stop_keeps_the_target_as_it_was(ladle, db):
    capture = started(ladle, db, on_schema_change="stop")
    db.run("ALTER TABLE items ADD n INT; DELETE FROM items")
    capture.refused("items", "gained 'n'", "--reload")
    assert len(capture.stored("items")) == 3
    capture.run("--reload", "items")
    assert capture.is_equal()


@on("postgres", "mysql")
def test_table_that_the_log_cannot_follow_is_copied_whole_and_the_run_says_why(ladle, db):
    db.run(f"{ITEMS}; CREATE VIEW shown AS SELECT * FROM items")
    capture = Capture(ladle, db, entry("items", where="id < 9"), "shown")
    capture.run()
    capture.after("DELETE FROM items WHERE id = 1", "items", "shown", copied={"items": "condition", "shown": ""})


@on("mysql")
def test_other_settings_copy_a_mirror_again_and_never_replace_a_history(ladle, db):
    capture = started(ladle, db, ITEMS, entry("items"))
    capture.keys["tables"] = [entry("items", mask={"label": "null"})]
    capture.run()
    assert capture.rows("items") == [(1, None), (2, None), (3, None)]
    capture.keys["history"] = True
    capture.refused("items", "already has rows")
    capture.run("--reload", "items")
    capture.keys["tables"] = [entry("items")]
    capture.refused("items", "mask of label", "'into'")
    capture.keys["history"] = False
    capture.refused("items", "holds a history")


@on("mysql")
def test_dropped_column_stays_away_wherever_its_copy_is_killed(ladle, db):
    capture = started(ladle, db)
    for step in itertools.count(1):
        capture.after("ALTER TABLE items ADD n INT")
        db.run("ALTER TABLE items DROP n")
        was_killed = capture.attempt(wrapper=faulty_disk(KILL_AT_STEP=step)).status != 0
        db.run(f"UPDATE items SET label = '{step}'")
        capture.run()
        assert capture.is_equal()
        if not was_killed:
            break
