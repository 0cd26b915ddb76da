"""What only MySQL's and MariaDB's logs have in them."""

import json
import random

import pytest

from tests.log.support import BINLOGS, ITEMS, on, started

THOUSAND = "INSERT INTO items VALUES " + ", ".join(f"({n}, 'row {n}')" for n in range(10, 1010))


@on(*BINLOGS)
def test_change_that_was_logged_as_a_statement_has_the_tables_copied(ladle, db):
    trigger = """CREATE TABLE other (id INT);
        CREATE TRIGGER t AFTER INSERT ON other FOR EACH ROW DELETE FROM items WHERE id = NEW.id"""
    capture = started(ladle, db, f"{ITEMS}; {trigger}", "items")
    capture.after("SET binlog_format = STATEMENT; INSERT INTO other VALUES (1)", copied={"items": "binlog_format"})


@on(*BINLOGS)
@pytest.mark.since(mysql=8.1)
def test_compressed_events_arrive(ladle, db, kind):
    capture = started(ladle, db)
    if kind != "mariadb":
        capture.after(f"SET binlog_transaction_compression = ON; {THOUSAND}; DELETE FROM items WHERE id < 20")
        return
    db.run("SET GLOBAL log_bin_compress = ON, GLOBAL log_bin_compress_min_len = 10")
    db.run(f"""{THOUSAND}; UPDATE items SET label = 'x' WHERE id < 500; DELETE FROM items WHERE id < 20;
        ALTER TABLE items ADD n INT""")
    db.run("SET GLOBAL log_bin_compress = OFF")
    capture.catch_up()


def random_json(rng, depth=0):
    makers = [
        lambda: rng.choice([None, True, False, 0, -1, 32767, 65536, -(2**31), 2**31, 2**63, -(2**63), 2**64 - 1]),
        lambda: (
            rng.choice([0.5, 1.0, 1.25, 123456789.0, 1.2345678901234567])
            * rng.choice([1, -1])
            * 10.0 ** rng.randint(-22, 22)
        ),
        lambda: "".join(rng.choices('a"\\/\b\f\n\r\t\x00\x1f\x7fé😀', k=rng.choice([0, 3, 200]))),
        lambda: [random_json(rng, depth + 1) for _ in range(rng.randrange(6))],
        lambda: {f"k{rng.randrange(500)}\n": random_json(rng, depth + 1) for _ in range(rng.randrange(6))},
    ]
    return rng.choice(makers[: 5 if depth < 3 else 3])()


@on("mysql")
def test_json_has_the_text_that_select_gives(ladle, db):
    capture = started(ladle, db, "CREATE TABLE items (id INT AUTO_INCREMENT PRIMARY KEY, j JSON)")
    rng = random.Random(1)
    documents = [random_json(rng) for _ in range(600)]
    with db.session() as session:
        session.connection.cursor().executemany(
            "INSERT INTO items (j) VALUES (%s)", [json.dumps(each) for each in [*documents, documents]]
        )
    capture.after("""INSERT INTO items (j) VALUES (JSON_ARRAY(1.50, -0.001, 0e0, 1e15, 1e14, 1e-15, DATE '2024-02-03',
        TIME '-838:59:58.5', TIMESTAMP '2024-02-03 04:05:06.7',
        JSON_OBJECT('large', REPEAT('x', 70000), 'n', 70000)))""")
    capture.after("INSERT INTO items (j) VALUES (JSON_ARRAY(x'00ff'))", copied={"items": "bytes"})


@on("mysql")
@pytest.mark.since(mysql=8)
def test_update_of_part_of_a_json_value_arrives(ladle, db):
    capture = started(
        ladle,
        db,
        """CREATE TABLE items (id INT PRIMARY KEY, j JSON);
        INSERT INTO items VALUES (1, JSON_OBJECT('a', 1, 'b', REPEAT('x', 99)))""",
    )
    capture.after(
        "SET binlog_row_value_options = PARTIAL_JSON; UPDATE items SET j = JSON_SET(j, '$.a', 2)",
        copied={"items": "JSON"},
    )


@on(*BINLOGS)
def test_rows_of_an_xa_transaction_arrive_if_and_when_it_commits(ladle, db):
    capture = started(ladle, db)

    def prepare(name, n):
        return f"XA START '{name}'; INSERT INTO items VALUES ({n}, '{name}'); XA END '{name}'; XA PREPARE '{name}';"

    one_phase = "XA START 'c'; DELETE FROM items WHERE id = 1; XA END 'c'; XA COMMIT 'c' ONE PHASE"
    capture.after(f"{prepare('a', 4)} XA COMMIT 'a'; {prepare('b', 5)} XA ROLLBACK 'b'; {one_phase}")
    with db.session() as first, db.session() as second:
        first.run(prepare("kept", 6))
        second.run(prepare("undone", 7))
        capture.catch_up()
        second.run("XA ROLLBACK 'undone'")
        capture.catch_up()
        first.run("XA COMMIT 'kept'")
    capture.catch_up(copied={"items": "XA"})


@on(*BINLOGS)
def test_xa_transactions_that_were_rolled_back_leave_room_for_later_ones(ladle, db):
    capture = started(ladle, db, f"{ITEMS}; CREATE TABLE other (filler LONGTEXT)", "items")
    twelve_megabytes = "INSERT INTO other VALUES " + ", ".join(["(REPEAT('x', 1000000))"] * 12)
    capture.after(
        "; ".join(
            f"""XA START '{n}'; {twelve_megabytes}; INSERT INTO items VALUES ({n}, 'xa'); XA END '{n}';
            XA PREPARE '{n}'; XA {end} '{n}'"""
            for n, end in [(4, "ROLLBACK"), (5, "ROLLBACK"), (6, "COMMIT")]
        )
    )


@on("mariadb")
def test_rows_that_were_logged_and_rolled_back_do_not_arrive(ladle, db):
    capture = started(ladle, db, f"{ITEMS}; CREATE TABLE loose (n INT) ENGINE = MyISAM", "items")
    db.run("""BEGIN; DELETE FROM items WHERE id = 1; SAVEPOINT s; INSERT INTO items VALUES (4, 'no');
        INSERT INTO loose VALUES (1); ROLLBACK TO s; COMMIT""")
    capture.run()
    assert capture.is_equal()


@on("mysql")
@pytest.mark.since(mysql=8.4)
def test_transactions_with_tagged_gtids_arrive_once(ladle, db):
    capture = started(ladle, db, history=True)
    for n in range(4, 7):
        db.run(f"SET gtid_next = 'AUTOMATIC:tag_{n % 2}'; INSERT INTO items VALUES ({n}, 'x')")
        capture.run()
    assert [event[1] for event in capture.events()] == [1, 2, 3, 4, 5, 6]


@on("mysql")
@pytest.mark.since(mysql=8.1)
def test_invisible_columns_and_those_of_indexes_shift_no_value(ladle, db):
    table = "CREATE TABLE items (a INT, b INT, KEY ((a + b)))"
    capture = started(ladle, db, f"SET sql_generate_invisible_primary_key = ON; {table}")
    db.run("INSERT INTO items VALUES (5, 6), (7, 8); DELETE FROM items WHERE a = 5")
    capture.run()
    assert (capture.rows("items"), capture.copies()) == ([(2, 7, 8)], {})


@on("mysql", "mariadb")
def test_times_do_not_shift_between_the_copy_and_the_log(ladle, db):
    ladle.environment["TZ"] = "America/New_York"
    db.run("SET GLOBAL time_zone = '+08:00'")
    ladle.callback(db.run, "SET GLOBAL time_zone = SYSTEM")
    table = "CREATE TABLE items (id INT PRIMARY KEY, n INT, ts TIMESTAMP(3) NULL, dt DATETIME(1), t TIME(2))"
    capture = started(
        ladle,
        db,
        f"{table}; INSERT INTO items VALUES (1, 0, '2024-03-10 15:30:00.125', '2024-03-10 02:30:00.5', '01:02:03.04')",
    )
    (copied,) = capture.rows("items")
    db.run("UPDATE items SET n = 1")
    capture.run()
    assert (capture.rows("items"), capture.copies()) == ([(1, 1, *copied[2:])], {})


@on(*BINLOGS)
def test_key_in_another_character_set_finds_its_row(ladle, db):
    table = "CREATE TABLE items (k CHAR(9) CHARSET latin1, w VARCHAR(9) CHARSET utf16, n INT, PRIMARY KEY (k, w))"
    capture = started(ladle, db, f"{table}; INSERT INTO items VALUES ('é€ ', 'a😀', 1), ('e2', 'b', 2)")
    capture.after("UPDATE items SET n = 3")
