"""The commands and files of docs/recipes.md and the statements of docs/dba.md work as those pages show them."""

import re
import subprocess
from dataclasses import replace

import pyarrow.dataset
import pytest

from rig import Postgres, ServerDatabase
from rig.server import PASSWORD, USER
from tests.e2e.support import REPOSITORY
from tests.e2e.support.dialects import DIALECTS, make_items, on, on_servers
from tests.e2e.support.program import BIN, ONE_CONNECTION, PATIENCE_SECONDS, wait_until
from tests.e2e.support.syncs import Sync, appended, login, merged, texts

DOCS = REPOSITORY / "docs"
COMMANDS = re.compile(r"(?<=\n\n)(?: {4}.*\n)+")
NAMED_FILE = re.compile(r"```\w+ (\S+)\n(.*?)```", re.S)
FENCED = re.compile(r"^```.*?^```", re.S | re.M)
ORDERS = (
    "CREATE TABLE orders (id INT PRIMARY KEY, placed_at DATETIME, total DECIMAL(8,2));"
    "INSERT INTO orders VALUES (1, '2025-02-28 23:59:59', 5), (2, '2025-03-01', 120.50), (3, '2025-03-02', NULL)"
)
STAFF = (
    "CREATE TABLE departments (id INT PRIMARY KEY, name VARCHAR(20), manager_id INT);"
    "CREATE TABLE employees (id INT PRIMARY KEY, department_id INT NOT NULL,"
    " FOREIGN KEY (department_id) REFERENCES departments (id));"
    "ALTER TABLE departments ADD FOREIGN KEY (manager_id) REFERENCES employees (id)"
)


def section(page, title):
    return re.search(rf"^#+ {title}\n(.*?)(?=^## |\Z)", (DOCS / page).read_text(), re.S | re.M)[1]


class Recipe:
    """Writes a recipe's files. Each database of `hosts` takes the place of the example's on the host of that name."""

    def __init__(self, ladle, title, **hosts):
        self.ladle, self.hosts, self.lake = ladle, hosts, ladle.target.path.parent
        (ladle.home / "password").write_text(PASSWORD)
        text = section("recipes.md", title)
        for name, content in NAMED_FILE.findall(text):
            (ladle.home / name).write_text(self.localised(content))
        self.steps = COMMANDS.findall(FENCED.sub("", text))

    def localised(self, text):
        text = re.sub(
            r"jdbc:\w+://(\w+)/\w+", lambda url: self.hosts[url[1]].url if url[1] in self.hosts else "unused", text
        )
        text = re.sub(r"(username:?) etl", rf"\1 {USER}", text)
        return text.replace("/lake/", f"{self.lake}/").replace("/etc/etl/", f"{self.ladle.home}/")

    def run(self, *steps):
        (logins,) = COMMANDS.findall(section("recipes.md", "Recipes"))
        done = subprocess.run(
            ["bash", "-ec", self.localised(logins + "".join(steps))],
            cwd=self.ladle.home,
            env={**self.ladle.environment, "PATH": f"{BIN}:{self.ladle.environment['PATH']}"},
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert done.returncode == 0, done.stdout + done.stderr

    def rows(self, folder, *columns):
        table = pyarrow.dataset.dataset(self.lake / folder, partitioning="hive").to_table(list(columns))
        return sorted(tuple(row.values()) for row in table.to_pylist())


@pytest.fixture
def shop(new_database):
    with new_database("mysql") as db:
        yield db


@pytest.fixture
def reports(new_database):
    with new_database("postgres") as db:
        yield db


@pytest.fixture
def row_logging(mysql):
    """MariaDB logs statements unless it is told otherwise."""
    db = ServerDatabase(mysql, "mysql")
    ((before,),) = db.query("SELECT @@global.binlog_format")
    db.run("SET GLOBAL binlog_format = ROW")
    yield
    db.run(f"SET GLOBAL binlog_format = {before}")


def assert_copied(source, target, *tables):
    for table in tables:
        rows = texts(source, f"SELECT * FROM {table}")
        assert rows
        assert texts(target, f"SELECT * FROM {table}") == rows


def test_nightly_partition_from_mysql(ladle, shop):
    shop.run(ORDERS)
    recipe = Recipe(ladle, "A nightly partition", db=shop)
    to_directory, to_hive = recipe.steps
    recipe.run(to_directory.replace("2025-03-01", "2025-02-28"), to_directory)
    shop.run("INSERT INTO orders VALUES (4, '2025-03-01 23:59:59', 1)")
    recipe.run(to_directory, to_hive.replace("ladle import", "ladle check import"))
    assert recipe.rows("orders", "id", "day") == [(1, "2025-02-28"), (2, "2025-03-01"), (4, "2025-03-01")]


def test_nightly_incremental_import_from_mysql(ladle, shop):
    shop.run(
        "CREATE TABLE customers (id INT PRIMARY KEY, name TEXT, changed DATETIME(6));"
        "INSERT INTO customers VALUES (1, 'Ann', '2025-01-01'), (2, 'Bob', '2025-01-02')"
    )
    recipe = Recipe(ladle, "A nightly incremental import", db=shop)
    create, execute = recipe.steps
    recipe.run(create, execute)
    shop.run("REPLACE INTO customers VALUES (2, 'Rob', NOW(6)), (3, 'Cy', NOW(6)); DELETE FROM customers WHERE id = 1")
    recipe.run(execute)
    assert recipe.rows("customers", "id", "name") == [(1, "Ann"), (2, "Rob"), (3, "Cy")]


def test_upsert_with_rejects_into_postgres(ladle, reports):
    reports.run(
        "CREATE TABLE products (id INT PRIMARY KEY, name TEXT, price DECIMAL(8,2));"
        "INSERT INTO products VALUES (1, 'Spoon', 1), (2, 'Fork', 2)"
    )
    recipe = Recipe(ladle, "Upserting, with rejected rows", dw=reports)
    recipe.run(*recipe.steps)
    rows = [("1", "Ladle", "12.50"), ("2", "Fork", "2.00"), ("3", "Sieve", "7.25")]
    assert texts(reports, "SELECT * FROM products") == rows
    assert (ladle.home / "rejected.csv").read_text() == "2,Whisk,ask us\n"
    assert "price" in (ladle.home / "rejected.csv.reasons").read_text()


def test_copy_between_mysql_and_postgres(ladle, shop, reports):
    shop.run(ORDERS)
    recipe = Recipe(ladle, "Copying between MySQL and PostgreSQL", db=shop, dw=reports)
    there, back = recipe.steps
    recipe.run(there, back, back)
    assert_copied(shop, reports, "orders")
    assert shop.query("SELECT * FROM best_orders") == [("2", "120.50")]


@pytest.mark.parametrize("way", ["sync", "files"])
def test_circular_keys_from_mysql_to_postgres(ladle, shop, reports, way):
    reports.run(STAFF)
    shop.run(
        f"{STAFF}; SET foreign_key_checks = 0; INSERT INTO employees VALUES (7, 1), (8, 2);"
        "INSERT INTO departments VALUES (1, 'Sales', 8), (2, 'Stock', 7)"
    )
    recipe = Recipe(ladle, "Tables with circular foreign keys", db=shop, dw=reports)
    by_sync, by_files = recipe.steps
    if way == "sync":
        recipe.run(by_sync, by_sync)
    else:
        recipe.run("ladle import-all-tables $SHOP --as-parquetfile --warehouse-dir /lake/\n", by_files)
    assert_copied(shop, reports, "departments", "employees")
    assert reports.query("SELECT COUNT(*) FROM pg_constraint WHERE contype = 'f' AND convalidated") == [("2",)]


def test_shards_from_mysql_to_postgres(ladle, shop, reports, new_database):
    with new_database("mysql") as west:
        for db, table in [(shop, "orders_0"), (shop, "orders_1"), (west, "orders_0")]:
            db.run(f"CREATE TABLE {table} (id INT PRIMARY KEY); INSERT INTO {table} VALUES (1)")
        recipe = Recipe(ladle, "Shards into one table", east=shop, west=west, dw=reports)
        recipe.run(*recipe.steps)
        west.run("INSERT INTO orders_0 VALUES (2)")
        recipe.run(*recipe.steps)
    rows = [("east/orders_0", "1"), ("east/orders_1", "1"), ("west/orders_0", "1"), ("west/orders_0", "2")]
    assert texts(reports, "SELECT shard, id FROM orders") == rows


@pytest.mark.usefixtures("row_logging")
def test_sync_with_deletes_from_mysql_to_postgres(ladle, shop, reports):
    shop.run(ORDERS)
    recipe = Recipe(ladle, "Keeping a database in sync, with deletes", db=shop, dw=reports)
    plan, sync, verify, drop = recipe.steps
    recipe.run(plan, sync)
    shop.run("DELETE FROM orders WHERE id = 1; UPDATE orders SET total = 9; INSERT INTO orders (id) VALUES (4)")
    recipe.run(sync, verify, drop)
    assert_copied(shop, reports, "orders")


def statements(title, purpose):
    """The block of SQL in that section of dba.md whose comment starts with these words."""
    return re.search(rf"```sql\n-- {purpose}.*\n((?:.*\n)+?)```", section("dba.md", title))[1]


def server_statements(db, purpose):
    return statements({"postgres": "PostgreSQL", "mysql": "MySQL and MariaDB"}[db.dialect], purpose)


def run_for(db, script):
    db.run(re.sub(r"\betl\b", db.user, re.sub(r"\bshop\b", db.name, script)))


def granted(db, *purposes):
    """The same database, as a new login that has only what dba.md grants for these purposes."""
    db = replace(db, user=f"{db.name}_etl", password="least-pw")
    db.run(DIALECTS[db.dialect].create_user.format(user=db.user, password=db.password))
    if db.dialect == "postgres":
        db.run(f"REVOKE ALL ON DATABASE {db.name} FROM PUBLIC; REVOKE ALL ON SCHEMA public FROM PUBLIC")
        purposes = ("To connect", *purposes)
    for purpose in purposes:
        run_for(db, server_statements(db, purpose))
    return db


def export(ladle, db, records, *args):
    (ladle.home / "items.csv").write_text(f"id,label\n{records}")
    ladle.run("export", *db.connect_args(), "--table", "items", "--export-dir", "items.csv", *args).succeeded()
    return texts(db, "SELECT * FROM items")


def assert_imports_in_parallel(ladle, db):
    assert ONE_CONNECTION not in ladle.attempt(db, "--table", "items", "-m", "2").succeeded().stderr
    ladle.run("verify", *db.connect_args(), "--table", "items", "--target-dir", ladle.target.path).succeeded()


@on_servers
def test_grants_to_read(ladle, db):
    make_items(db, 1000)
    assert_imports_in_parallel(ladle, granted(db, "To read:"))


def test_grants_to_read_mysql_without_a_binary_log(ladle, mysql_without_binlog):
    db = ServerDatabase.create(mysql_without_binlog, "least_grants")
    make_items(db, 1000)
    assert_imports_in_parallel(ladle, granted(db, "To read:", "To lock"))


@on_servers
def test_grants_to_insert(ladle, db):
    db.run("CREATE TABLE items (id INT PRIMARY KEY, label TEXT)")
    assert export(ladle, granted(db, "To insert"), "1,a\n") == [("1", "a")]


@on_servers
def test_grants_to_change_rows(ladle, db):
    db.run("CREATE TABLE items (id INT PRIMARY KEY, label TEXT); INSERT INTO items VALUES (1, 'a')")
    db = granted(db, "To update")
    assert export(ladle, db, "1,b\n2,b\n", "--update-key", "id") == [("1", "b")]
    upsert = ["--update-key", "id", "--update-mode", "allowinsert"]
    assert export(ladle, db, "1,c\n2,c\n", *upsert) == [("1", "c"), ("2", "c")]
    assert export(ladle, db, "3,d\n", "--replace", "--validate") == [("3", "d")]


@on_servers
def test_grants_to_record_commits(ladle, db, new_database):
    make_items(db, 3)
    with new_database(db.dialect) as target:
        target.run("CREATE TABLE items (id INT PRIMARY KEY, label VARCHAR(100))")
        target = granted(target, "To update")
        run_for(target, statements("Tables that Ladle creates", "To record"))
        assert "warning" not in Sync(ladle, db, appended("items"), to=login(target)).attempt().succeeded().stderr
        assert_copied(db, target, "items")


@on_servers
def test_grants_to_sync_and_to_keep_the_store(ladle, db, new_database):
    db.run(
        "CREATE TABLE parents (id INT PRIMARY KEY); INSERT INTO parents VALUES (1);"
        "CREATE TABLE children (id INT PRIMARY KEY, parent INT, FOREIGN KEY (parent) REFERENCES parents (id));"
        f"CREATE TABLE events (id INT PRIMARY KEY, changed {DIALECTS[db.dialect].timestamp});"
        "INSERT INTO children VALUES (1, 1); INSERT INTO events VALUES (1, '2025-01-01')"
    )
    with new_database(db.dialect) as target:
        target = granted(target, "To create")
        store = {f"meta_{key}": value for key, value in login(target).items()}
        sync = Sync(ladle, granted(db, "To read:"), "*", merged(), to=login(target), **store)
        sync.run()
        db.run("ALTER TABLE children ADD label TEXT; UPDATE events SET changed = LOCALTIMESTAMP(6)")
        assert "warning" not in sync.attempt().succeeded().stderr
        assert_copied(db, target, "parents", "children", "events")


def assert_follows_the_log(ladle, db):
    db.run("CREATE TABLE orders (id INT PRIMARY KEY); INSERT INTO orders VALUES (1), (2)")
    sync = Sync(ladle, granted(db, "To read:", "To read the log"), mode="log")
    sync.run()
    db.run("DELETE FROM orders WHERE id = 1")
    sync.run()
    assert sync.rows("orders") == [(2,)]
    assert "copied" not in " ".join(sync.report()["orders"]["remarks"])


@pytest.mark.usefixtures("row_logging")
def test_grants_to_read_the_log_of_mysql(ladle, shop):
    assert_follows_the_log(ladle, shop)


@on("postgres")
@pytest.mark.since(postgres=10)
def test_grants_to_read_the_log_and_removal_by_hand(ladle, dialect):
    with Postgres().with_options("--wal_level=logical") as server:
        db = ServerDatabase.create(server, "shop")
        assert_follows_the_log(ladle, db)
        wait_until(lambda: not db.query("SELECT FROM pg_replication_slots WHERE active"), "the slot is free")
        leftovers = "SELECT slot_name FROM pg_replication_slots UNION ALL SELECT pubname FROM pg_publication"
        (slot,), (publication,) = db.query(leftovers)
        assert slot == publication
        db.run(re.sub(r"ladle_shop_\w{8}", slot, server_statements(db, "To remove")))
        assert db.query(leftovers) == []


@on_servers
def test_sessions_can_be_recognised(ladle, db):
    if db.dialect == "mysql" and db.query("SELECT @@performance_schema") == [("0",)]:
        pytest.skip("MariaDB has the Performance Schema off by default")
    listing = server_statements(db, "To list").rstrip(";\n")
    query = f"SELECT CASE WHEN EXISTS ({listing}) THEN 'listed' END AS found"
    assert "listed" in ladle.run("eval", *db.connect_args(), "--query", query).succeeded().stdout


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", page.read_text()), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_in_the_manual_resolve():
    broken = []
    for page in [REPOSITORY / "README.md", *sorted(DOCS.glob("*.md"))]:
        for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", FENCED.sub("", page.read_text())):
            path, _, anchor = link.partition("#")
            target = page.parent / path if path else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.name}: {link}")
    assert broken == []
