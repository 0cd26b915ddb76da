"""--direct on PostgreSQL decodes the table's pages, and writes what the ordinary path writes."""

import random
import re
from dataclasses import replace

import pytest

from tests.e2e.support.awkward import script, table_names
from tests.e2e.support.dialects import limited_user, sessions
from tests.e2e.support.output import AVRO, ORC, PARQUET, TEXT, assert_same_rows
from tests.e2e.support.program import wait_until
from tests.e2e.support.proxy import Fault, Proxy
from tests.e2e.support.standby import Standby
from tests.e2e.test_snapshots import repeatedly

exhaustive = pytest.mark.exhaustive

# For each type, a random value. Text runs from nothing to past the 126 bytes of a short header.
WORDS = "repeat('aé,\"', (random() ^ 4 * 40)::int)"
VALUES = {
    "boolean": "random() < 0.5",
    "smallint": "(random() - 0.5) * 65534",
    "integer": "(random() - 0.5) * 4e9",
    "bigint": "(random() - 0.5) * 1e19 * random() ^ 9",
    "oid": "(random() * 4e9)::bigint",
    "real": "(random() - 0.5) * 10 ^ (random() * 60 - 30)",
    "double precision": "(random() - 0.5) * 10 ^ (random() * 600 - 300)",
    "numeric(15,2)": "(random() - 0.5) * 10 ^ (random() * 13)",
    "numeric(38,9)": "((random() - 0.5) * 10 ^ (random() * 35 - 6))::numeric",
    "numeric(4,-3)": "(random() - 0.5) * 1e7",
    "numeric": "((random() - 0.5) * 10 ^ (random() ^ 5 * 400 - 110))::numeric",
    "money": "((random() - 0.5) * 1e12)::numeric",
    "date": "date '2000-01-01' + ((random() - 0.5) * 200000)::int",
    "time": "time '00:00' + random() * interval '23 hours'",
    "timestamp": "timestamp '2000-01-01' + (random() - 0.5) * interval '400 years'",
    "timestamptz": "timestamptz '2000-01-01 00:00+00' + (random() - 0.5) * interval '400 years'",
    "text": WORDS,
    "varchar(200)": WORDS,
    "char(3)": "left(md5(random()::text), (random() * 3)::int)",
    "name": WORDS,
    "json": f"to_json({WORDS})",
    "xml": f"'<?xml version=\"1.0\" encoding=\"UTF-8\"?><a>' || {WORDS} || '</a>'",
    "uuid": "md5(random()::text)",
    "bytea": "decode(repeat('00ff0a', (random() ^ 4 * 60)::int), 'hex')",
    "mood": "(enum_range(NULL::mood))[1 + (random() * 2)::int]",
    "small_price": "random() * 99",
    "known_mood": "'ok'",
}
TYPES = """
    CREATE TYPE mood AS ENUM ('', 'a,b', 'ok'); CREATE DOMAIN known_mood AS mood;
    CREATE DOMAIN price AS numeric(12,2); CREATE DOMAIN small_price AS price CHECK (VALUE < 100)
"""


@pytest.fixture(scope="module")
def shared_db(new_database):
    with new_database("postgres", "pages") as database:
        database.run(f'CREATE SCHEMA "Tools"; CREATE EXTENSION pageinspect SCHEMA "Tools"; {TYPES}')
        yield replace(database, parameters="sslmode=disable")


@pytest.fixture
def db(shared_db):
    yield shared_db
    shared_db.run("DROP TABLE IF EXISTS t CASCADE")


def make(db, rows=2000, columns="id int PRIMARY KEY, v text", values="g, 'row ' || g", then=()):
    with db.session() as session:
        session.run(f"CREATE TABLE t ({columns}); INSERT INTO t SELECT {values} FROM generate_series(1, {rows}) g")
        for statement in (*then, "VACUUM t"):
            session.run(statement)


def make_random(db, seed, types, rows):
    rng = random.Random(seed)
    columns = ", ".join(f"c{n} {name}" for n, name in enumerate(types))
    # Only the later rows have NULLs, so that there are pages without any.
    values = ", ".join(
        f"CASE WHEN g < {rows // 3} OR random() >= {rng.choice([0, 0.1, 0.9])} THEN ({VALUES[name]})::{name} END"
        for name in types
    )
    db.run(
        f"SELECT setseed({rng.random()}); CREATE TABLE t ({columns}) WITH (toast_tuple_target = 8160);"
        f"INSERT INTO t SELECT {values} FROM generate_series(1, {rows}) g"
    )
    db.run("VACUUM t")


def page_counts(log):
    """How many pages were decoded, and how many there are."""
    counts = re.findall(r"Decoded (\d+) of (\d+) pages", log)
    return sum(int(decoded) for decoded, _ in counts), sum(int(pages) for _, pages in counts)


def compare(ladle, db, *args, table="t", mappers=1, **how):
    """Imports both ways, which must give the same rows, and on one connection in the same order. Returns the log."""
    outputs = []
    for way in ([], ["--direct", "--verbose"]):
        result = ladle.attempt(db, "--table", table, "-m", mappers, "--delete-target-dir", *way, *args, **how)
        result.succeeded()
        is_typed = {PARQUET, AVRO, ORC} & set(args)
        outputs.append(ladle.target.rows() if is_typed or mappers > 1 else ladle.target.bytes().split(b"\n"))
    assert_same_rows(outputs[1], outputs[0])
    assert mappers > 1 or outputs[1] == outputs[0]
    return result.stderr


def assert_all_decoded(log):
    decoded, pages = page_counts(log)
    assert decoded == pages > 0, log[-500:]


def assert_some_decoded(log):
    decoded, pages = page_counts(log)
    assert 0 < decoded < pages, log[-500:]


@pytest.mark.parametrize("file_format", [TEXT, PARQUET, AVRO, ORC])
@pytest.mark.parametrize("name", ["ladle", pytest.param("sqoop", marks=exhaustive)])
def test_every_decoded_type_in_every_format(ladle, db, file_format, name):
    make_random(db, file_format, list(VALUES), 150)
    assert_all_decoded(compare(ladle, db, file_format, "--allow-loss", "precision", name=name))


@pytest.mark.parametrize("seed", [0, 1, *(pytest.param(seed, marks=exhaustive) for seed in range(2, 12))])
def test_random_layouts(ladle, db, seed):
    rng = random.Random(seed)
    types = rng.choices(list(VALUES), k=rng.choice([2, 7, 9, 20]))
    make_random(db, seed, types, 600)
    wanted = ",".join(f"c{n}" for n in rng.sample(range(len(types)), rng.randint(1, len(types))))
    over_tls = replace(db, parameters="sslmode=require") if seed % 2 else db
    log = compare(ladle, over_tls, "--columns", wanted, rng.choice([TEXT, PARQUET]), mappers=rng.choice([1, 3]))
    assert_all_decoded(log)


def test_extreme_values_and_their_losses(ladle, db):
    make(db, 1, "n numeric, d numeric(5,2), f float8, day date, at timestamp", "0, 0, '-0', '4713-01-01 BC', NULL")
    db.run("""INSERT INTO t VALUES ('NaN', 'NaN', 'NaN', 'infinity', 'infinity'),
        ('Infinity', -0.01, '-Infinity', '-infinity', '-infinity'), ('-Infinity', 999.99, 0, NULL, '0001-01-01 BC'),
        (1e-16383, 0, 0, '5874897-12-31', NULL), (-1e1000, 0, 0, NULL, NULL), (1e-63, 0, 0, NULL, NULL),
        (1e255, 0, 0, NULL, NULL), (1e256, 0, 0, NULL, NULL)""")
    db.run("VACUUM t")
    assert_all_decoded(compare(ladle, db))
    errors = {
        ladle.attempt(db, "--table", "t", "--delete-target-dir", PARQUET, *way).stopped("d", "range")
        for way in ([], ["--direct"])
    }
    assert len(errors) == 1


def test_the_server_really_sends_no_rows(ladle, db):
    make(db)

    def rows_scanned():
        wait_until(lambda: not sessions(db), "the import's sessions end")
        return int(db.query("SELECT seq_tup_read FROM pg_stat_user_tables WHERE relname = 't'")[0][0])

    before = rows_scanned()
    assert ladle.load(db, "--table", "t", "-m", 1, "--direct").ids() == list(range(1, 2001))
    assert rows_scanned() == before
    ladle.load(db, "--table", "t", "-m", 1, "--delete-target-dir")
    assert rows_scanned() == before + 2000


def test_redirected_and_unused_line_pointers_and_empty_pages(ladle, db):
    changes = ["DELETE FROM t WHERE id % 3 = 0 OR id BETWEEN 500 AND 1200", "VACUUM t"]
    make(db, then=[*changes, "UPDATE t SET v = 'new' WHERE id % 7 = 0", "SELECT FROM t WHERE id < 50 FOR SHARE"])
    states = db.query("""SELECT DISTINCT lp_flags FROM "Tools".heap_page_items("Tools".get_raw_page('t', 0))""")
    assert sorted(states) == [("0",), ("1",), ("2",)]
    assert_all_decoded(compare(ladle, db))


@pytest.mark.parametrize(
    "change",
    [
        "UPDATE t SET v = repeat('compressed', 1000) WHERE id = 4000",
        "UPDATE t SET v = (SELECT string_agg(md5(g::text), '') FROM generate_series(1, 400) g) WHERE id = 4000",
        "ALTER TABLE t ADD w int DEFAULT 7; INSERT INTO t SELECT g, 'late', g FROM generate_series(9001, 9900) g",
    ],
    ids=["compressed", "toasted", "added column"],
)
def test_unusual_pages_go_to_the_server(ladle, db, change):
    make(db, 5000, then=[change])
    assert_some_decoded(compare(ladle, db))


def test_changed_pages_keep_their_place_across_windows(ladle, db):
    # 1,500 pages of two rows each, and enough columns for the server's runs to be sent in several parts.
    columns = ", ".join(f"c{n} smallint" for n in range(200))
    db.run(f"CREATE TABLE t (id int PRIMARY KEY, v char(250), {columns}) WITH (fillfactor = 10)")
    db.run("INSERT INTO t SELECT g, g FROM generate_series(1, 3000) g")
    db.run("VACUUM t")
    db.run("UPDATE t SET c7 = 1 WHERE id % 37 = 0 OR id BETWEEN 2040 AND 2060; DELETE FROM t WHERE id % 401 = 1")
    with db.session() as uncommitted:
        uncommitted.run("BEGIN; INSERT INTO t VALUES (0); DELETE FROM t WHERE id % 500 = 9")
        assert_some_decoded(compare(ladle, db))


@exhaustive
def test_long_stretch_of_changed_pages(ladle, db):
    db.run("CREATE TABLE t (id int, v char(500)) WITH (fillfactor = 10)")
    db.run("INSERT INTO t SELECT g, g FROM generate_series(1, 5000) g")
    db.run("VACUUM t")
    db.run("UPDATE t SET v = 'new' WHERE id < 1500")
    for mappers in (1, 2):
        assert_some_decoded(compare(ladle, db, mappers=mappers))


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ("ALTER TABLE t DROP v", "dropped column"),
        ("ALTER TABLE t ADD w int GENERATED ALWAYS AS (id * 2) VIRTUAL", "virtual column"),
        ("CREATE TABLE child () INHERITS (t); INSERT INTO child VALUES (0, 'c')", "partitions or children"),
        ("ALTER TABLE t ENABLE ROW LEVEL SECURITY", "row security"),
        ("ALTER TABLE t ALTER v TYPE jsonb USING to_jsonb(v)", "print column 'v'"),
        ("ALTER TABLE t ALTER v TYPE regclass USING 't'", "print column 'v'"),
        (
            "CREATE ACCESS METHOD am TYPE TABLE HANDLER heap_tableam_handler; ALTER TABLE t SET ACCESS METHOD am",
            "not an",
        ),
    ],
    ids=["dropped", "virtual", "children", "row security", "jsonb", "regclass", "access method"],
)
def test_unusual_tables_go_to_the_server(ladle, db, change, reason):
    make(db, 300, then=[change])
    log = compare(ladle, db)
    assert re.search(f"in the ordinary way: .*{reason}", log)
    assert page_counts(log) == (0, 0)


@pytest.mark.parametrize(
    "options",
    [
        ["--where", "id % 2 = 0"],
        ["--boundary-query", "SELECT 10, 20"],
        ["--incremental", "append", "--check-column", "id", "--last-value", 250],
        ["--map-column-java", "id=String"],
    ],
    ids=lambda options: options[0],
)
def test_filters_and_mappings_are_obeyed(ladle, db, options):
    make(db, 300)
    result = ladle.attempt(db, "--table", "t", "--direct", "--verbose", *options).succeeded()
    expected = {"--where": range(2, 301, 2), "--boundary-query": range(10, 21), "--incremental": range(251, 301)}
    assert ladle.target.ids() == list(expected.get(options[0], range(1, 301)))
    assert page_counts(result.stderr) == (0, 0)


def test_unwanted_columns_may_have_any_type(ladle, db):
    columns = "a jsonb, id int PRIMARY KEY, b interval, c float8[], d macaddr, v text, e timetz"
    values = "to_jsonb(g), g, '1 day', array_fill(1.5, ARRAY[g % 20]), '08:00:2b:01:02:03', g, '01:02+03'"
    make(db, 300, columns, values, then=["ALTER TABLE t SET UNLOGGED"])
    assert_all_decoded(compare(ladle, db, "--columns", "v", "--snapshot", "none", mappers=2))


def test_without_the_privilege_or_the_extension_it_is_the_ordinary_path(ladle, db, new_database):
    make(db, 300)
    assert "not a superuser" in compare(ladle, limited_user(db))
    with new_database("postgres") as bare:
        make(bare, 300)
        bare.run("CREATE FUNCTION get_raw_page(text, int8) RETURNS bytea RETURN ''::bytea")
        assert "pageinspect is not installed" in compare(ladle, bare)
        assert bare.query("SELECT extname FROM pg_extension") == [("plpgsql",)]


def test_another_encoding_goes_to_the_server(ladle, db):
    db.run("CREATE DATABASE latin ENCODING 'LATIN1' TEMPLATE template0")
    latin = replace(db, name="latin")
    make(latin, 300, values="g, chr(233)", then=["CREATE EXTENSION pageinspect"])
    assert "not UTF-8" in compare(ladle, latin)
    assert ladle.target.rows()[0] == ("1", "é")


@exhaustive
def test_a_standby_is_read_in_the_ordinary_way(ladle, db):
    make(db)
    with Standby(db.server) as standby:
        assert "is a standby" in compare(ladle, replace(db, server=standby))


def import_during(ladle, db, *statements):
    """Imports 3,000 pages. The first to arrive are held back while the statements run."""

    def interfere():
        for statement in statements:
            db.run(statement)

    db.run("CREATE TABLE t (id int PRIMARY KEY, v char(500)) WITH (fillfactor = 10)")
    db.run("INSERT INTO t SELECT g, 'old' FROM generate_series(1, 3000) g")
    db.run("VACUUM t")
    first_row = Fault(b"old".ljust(20), interfere)
    with Proxy(replace(db, parameters="sslmode=disable"), faults=[first_row]) as proxy:
        result = ladle.attempt(proxy.db, "--table", "t", "-m", 1, "--direct", "--verbose")
    assert first_row.struck
    return result


def test_vacuum_after_the_snapshot_shows_and_hides_nothing(ladle, db):
    result = import_during(
        ladle,
        db,
        "UPDATE t SET v = 'new' WHERE id > 1000 AND id % 50 = 0; DELETE FROM t WHERE id > 2900",
        "INSERT INTO t SELECT g, 'new' FROM generate_series(5000, 5100) g",
        "VACUUM (FREEZE, DISABLE_PAGE_SKIPPING) t",
    )
    assert_some_decoded(result.succeeded().stderr)
    assert ladle.target.rows() == [(str(n), "old".ljust(500)) for n in range(1, 3001)]


@exhaustive
def test_swapping_the_schema_fails_the_import(ladle, new_database):
    with new_database("postgres") as db:
        db.run("CREATE SCHEMA tools; CREATE EXTENSION pageinspect SCHEMA tools; CREATE SCHEMA next")
        db.run("CREATE TABLE next.t (id int, v char(500)) WITH (fillfactor = 10)")
        db.run("INSERT INTO next.t SELECT g, 'other' FROM generate_series(1, 3000) g")
        result = import_during(ladle, db, "ALTER SCHEMA public RENAME TO former; ALTER SCHEMA next RENAME TO public")
        assert result.status == 1
        assert "Another table took the name" in result.stderr
        assert ladle.target.surroundings() == {}


@pytest.mark.parametrize("imports", [4, pytest.param(60, marks=exhaustive)])
def test_each_import_is_one_moment_under_updates_and_vacuum(ladle, db, imports):
    # Step n of a seeded history writes n into a counter row, so an import says which state it must equal.
    size = 20_000
    make(db, size, "id int PRIMARY KEY, n int, v text", "g, 0, repeat('x', 100)", ["INSERT INTO t VALUES (0, 0, '')"])
    history = []

    def write(rng):
        n, changed, moved = len(history) + 1, rng.randint(1, size // 8), rng.randint(size // 2, size * 5 // 8)
        text = "y" * rng.choice([0, 100, 130, 5000])
        history.append((changed, text, moved))
        return f"""BEGIN; UPDATE t SET n = -1 WHERE id = {rng.randint(1, size // 8)}; ROLLBACK;
            BEGIN; UPDATE t SET n = {n} WHERE id = 0; UPDATE t SET n = {n}, v = '{text}' WHERE id = {changed};
            DELETE FROM t WHERE id = {moved}; INSERT INTO t VALUES ({size + n}, {n}, 'added'); COMMIT"""

    def state_after(steps):
        rows = dict.fromkeys(range(1, size + 1), (0, "x" * 100)) | {0: (steps, "")}
        for n, (changed, text, moved) in enumerate(history[:steps], 1):
            rows |= {changed: (n, text), size + n: (n, "added")}
            rows.pop(moved, None)
        return sorted(f"{key},{n},{text}" for key, (n, text) in rows.items())

    moments = set()
    with repeatedly(db, write), repeatedly(db, lambda _: "VACUUM (TRUNCATE false) t"):
        for attempt in range(imports):
            options = ["--table", "t", "--delete-target-dir", "--direct", "--verbose", "-m", 1 + attempt % 3]
            assert page_counts(ladle.attempt(db, *options).succeeded().stderr)[0] > 0
            lines = sorted(ladle.target.bytes().decode().splitlines())
            moments.add(steps := int(lines[0].split(",")[1]))
            assert_same_rows(lines, state_after(steps))
    assert len(moments) > 1


@pytest.fixture(scope="module")
def awkward_db(new_database):
    with new_database("postgres", "awkward") as database:
        database.run(script("postgres") + "; CREATE EXTENSION pageinspect")
        database.run("VACUUM")
        yield database


@exhaustive
@pytest.mark.parametrize("file_format", [TEXT, PARQUET])
def test_awkward_tables_are_the_same_both_ways(ladle, awkward_db, file_format):
    decoded = set()
    for table in set(table_names("postgres")) - {"s_no_columns", "s_view_unstable", "s_big_value"}:
        options = [file_format, "--allow-loss", "all", "--", "--schema", "awkward"]
        if page_counts(compare(ladle, awkward_db, *options, table=table))[0] > 0:
            decoded.add(table)
    assert decoded >= {"t_int", "t_float", "s_uuid_key", "s_matview", "s_unlogged", 'Odd "Name".x', "订单"}
