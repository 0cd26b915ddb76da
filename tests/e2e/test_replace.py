"""--replace, --before-sql and --after-sql are all within the load's one transaction."""

from dataclasses import replace

import pytest

from tests.e2e.support.dialects import DIALECTS, limited_user, on, on_servers
from tests.e2e.support.syncs import Sync, login

OLD = [("1", "old"), ("2", "old")]


@pytest.fixture
def db(db):
    db.run("CREATE TABLE items (id INTEGER PRIMARY KEY, label VARCHAR(9)); CREATE TABLE notes (note VARCHAR(40))")
    db.run("INSERT INTO items VALUES (1, 'old'), (2, 'old')")
    return db


def export(ladle, db, text, *args):
    (ladle.home / "in").write_text(text)
    connect = db.connect_args()
    connect[1] += "?foreign_keys=on" * (db.dialect == "sqlite")
    return ladle.run("export", *connect, "--table", "items", "--export-dir", "in", *args)


def rows(db, table="items"):
    return sorted(tuple(map(str, row)) for row in db.query(f"SELECT * FROM {table}"))


@pytest.mark.parametrize("staged", [False, True])
def test_rows_are_replaced_or_stay_as_they_were(ladle, db, staged):
    db.run("CREATE TABLE stage (id INTEGER, label VARCHAR(9))")
    args = ["--replace", "--validate", *["--staging-table", "stage"] * staged]
    export(ladle, db, "2,new\n2,twice\n", *args).failed()
    assert rows(db) == OLD
    export(ladle, db, "2,new\n3,new\n", *args).succeeded()
    assert rows(db) == [("2", "new"), ("3", "new")]
    export(ladle, db, "", *args).succeeded()
    assert rows(db) == []


def test_copy_replaces_a_table_that_it_made(ladle, db):
    args = ["copy", *db.connect_args(), "--table", "items", *db.connect_args("to-"), "--to-table", "twin"]
    for _ in range(2):
        ladle.run(*args, "--create-table", "--replace").succeeded()
    assert rows(db, "twin") == OLD


def test_rows_that_refer_to_the_table_are_neither_deleted_nor_left_without_a_parent(ladle, db):
    db.run("CREATE TABLE parts (item INTEGER, FOREIGN KEY (item) REFERENCES items (id) ON DELETE CASCADE)")
    db.run("INSERT INTO parts VALUES (2)")
    export(ladle, db, "1,new\n", "--replace").failed("parts", "foreign key")
    assert rows(db) == OLD
    export(ladle, db, "2,new\n", "--replace").succeeded()
    assert rows(db, "parts") == [("2",)]
    db.run("PRAGMA foreign_keys = ON; " * (db.dialect == "sqlite") + "DELETE FROM items")
    assert rows(db, "parts") == []


def test_new_rows_must_have_their_parents(ladle, db):
    db.run("DROP TABLE items; CREATE TABLE kinds (id INTEGER PRIMARY KEY); INSERT INTO kinds VALUES (1)")
    db.run("CREATE TABLE items (kind INTEGER, FOREIGN KEY (kind) REFERENCES kinds (id)); INSERT INTO items VALUES (1)")
    assert "foreign key" in export(ladle, db, "9\n", "--replace").failed().lower()
    assert rows(db) == [("1",)]


@on_servers
def test_replacing_needs_only_the_grants_on_rows(ladle, db):
    user = limited_user(db, "SELECT, INSERT, DELETE")
    export(ladle, user, "3,new\n", "--replace").succeeded()
    assert rows(db) == [("3", "new")]
    db.run("CREATE TABLE parts (item INTEGER, FOREIGN KEY (item) REFERENCES items (id) ON DELETE CASCADE)")
    db.run("INSERT INTO parts VALUES (3)")
    result = export(ladle, user, "3,newer\n", "--replace")
    result.failed("--update-key") if db.dialect == "postgres" else result.succeeded()
    assert rows(db, "parts") == [("3",)]


def user_of_items(db):
    """The same database, as a login that has privileges on no other table."""
    user = replace(db, user=f"{db.name}_items", password="items-pw")
    db.run(DIALECTS[db.dialect].create_user.format(user=user.user, password=user.password))
    db.run(f"GRANT SELECT, INSERT, DELETE ON items TO {user.user}")
    return user


def add_parts(db, action=""):
    db.run(f"CREATE TABLE parts (item INTEGER, FOREIGN KEY (item) REFERENCES items (id) {action})")
    db.run("INSERT INTO parts VALUES (2)")


@on("mysql")
def test_rows_that_the_login_cannot_see_are_not_left_without_a_parent(ladle, db):
    user = user_of_items(db)
    export(ladle, user, "1,old\n2,old\n", "--replace").succeeded()
    add_parts(db)
    export(ladle, user, "1,new\n", "--replace").failed("items", "this login SELECT on")
    db.run(f"GRANT SELECT ON parts TO {user.user}")
    export(ladle, user, "1,new\n", "--replace").failed("parts", "foreign key")
    assert rows(db) == OLD
    export(ladle, user, "2,new\n", "--replace").succeeded()
    assert (rows(db), rows(db, "parts")) == ([("2", "new")], [("2",)])


@on("mysql")
def test_login_with_one_table_replaces_rows_that_refer_to_each_other(ladle, db):
    db.run("ALTER TABLE items ADD up INTEGER, ADD FOREIGN KEY (up) REFERENCES items (id)")
    db.run("UPDATE items SET up = 1 WHERE id = 2")
    user = user_of_items(db)
    export(ladle, user, "3,new,9\n", "--replace").failed("foreign key")
    export(ladle, user, "3,new,4\n4,new,4\n", "--replace").succeeded()
    assert rows(db) == [("3", "new", "4"), ("4", "new", "4")]


@on("mysql")
@pytest.mark.parametrize("action", ["ON DELETE CASCADE", "ON DELETE SET NULL"])
def test_rows_that_the_login_cannot_see_are_neither_deleted_nor_changed(ladle, db, new_database, action):
    add_parts(db, action)
    user = user_of_items(db)
    with new_database("sqlite") as source:
        source.run("CREATE TABLE items (id INTEGER PRIMARY KEY, label VARCHAR(9)); INSERT INTO items VALUES (2, 'new')")
        results = [export(ladle, user, "2,new\n", "--replace"), Sync(ladle, source, to=login(user)).attempt()]
    for result in results:
        # Only MySQL 8 tells of such a key.
        assert result.status == 0 or f"SELECT on {db.name}.parts" in result.stdout + result.stderr, result.stderr
    assert rows(db, "parts") == [("2",)]


def test_statements_run_around_the_rows_and_fail_with_them(ladle, db):
    before = ["--before-sql", "DELETE FROM items WHERE id = 1; INSERT INTO notes VALUES ('a;b'); -- done"]
    after = ["--after-sql", "INSERT INTO notes SELECT label FROM items WHERE id = 3"]
    export(ladle, db, "2,twice\n", *before, *after).failed()
    export(ladle, db, "3,new\n", *before, "--after-sql", "DELETE FROM missing").failed("--after-sql", "missing")
    assert (rows(db), rows(db, "notes")) == (OLD, [])
    export(ladle, db, "3,new\n", *before, *after).succeeded()
    assert (rows(db), rows(db, "notes")) == ([("2", "old"), ("3", "new")], [("a;b",), ("new",)])


def test_statements_that_would_end_the_transaction_are_refused(ladle, db):
    export(ladle, db, "3,new\n", "--before-sql", "DELETE FROM items; /* now */ COMMIT").failed("COMMIT", "eval")
    if db.dialect == "mysql":
        export(ladle, db, "3,new\n", "--before-sql", "TRUNCATE items").failed("--replace")
    export(ladle, db, "3,new\n", "--replace", "--commit", "per-task").failed("--replace", "per-task")
    assert rows(db) == OLD
