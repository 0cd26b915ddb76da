"""How the three databases differ, as far as the tests need to know."""

from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import pytest

from rig import Postgres, Session, mysql_flavour
from tests.e2e.support.program import wait_until


@dataclass(frozen=True)
class Dialect:
    # Integer expressions over a column `id`.
    never_ends: str
    fails: str
    random_below_1000: str
    # What the database says about `fails`.
    failure: str
    # Statements and types.
    analyze: str
    caseless_text: str
    timestamp: str
    binary: str
    # The rest applies to servers only.
    instant: str = ""
    no_tls: str = ""
    sessions: str = ""
    is_stuck: str = ""
    waits_for_lock: str = ""
    end_session: str = ""
    cancel_query: str = ""
    create_user: str = ""
    grant: str = ""
    set_default: str = ""
    reset_default: str = ""


DIALECTS = {
    "postgres": Dialect(
        never_ends="length(pg_sleep(600 + id)::text)",
        fails="1 / (id - id)",
        random_below_1000="(random() * 999)::int",
        failure="division by zero",
        analyze="ANALYZE {}",
        caseless_text='VARCHAR(40) COLLATE "und-x-icu"',
        timestamp="TIMESTAMP",
        binary="BYTEA",
        instant="TIMESTAMPTZ",
        no_tls="sslmode=disable",
        sessions="SELECT pid FROM pg_stat_activity WHERE datname = '{}'",
        is_stuck="wait_event = 'PgSleep'",
        waits_for_lock="pid IN (SELECT pid FROM pg_locks WHERE NOT granted)",
        end_session="SELECT pg_terminate_backend({})",
        cancel_query="SELECT pg_cancel_backend({})",
        create_user="CREATE USER {user} PASSWORD '{password}'",
        grant="GRANT {privileges} ON ALL TABLES IN SCHEMA public TO {user}",
        set_default="ALTER DATABASE {database} SET {name} = {value}",
        reset_default="ALTER DATABASE {database} RESET {name}",
    ),
    "mysql": Dialect(
        # Unlike SLEEP, this does not notice that its client has gone.
        never_ends="BENCHMARK(100000000000, id + 1)",
        fails="9223372036854775807 + id",
        random_below_1000="CAST(RAND() * 999 AS SIGNED)",
        failure="out of range",
        analyze="ANALYZE TABLE {}",
        caseless_text="VARCHAR(40) COLLATE utf8mb4_general_ci",
        timestamp="DATETIME(6)",
        binary="VARBINARY(100)",
        instant="TIMESTAMP(6) NULL",
        no_tls="useSSL=false&allowPublicKeyRetrieval=true",
        sessions="SELECT id FROM information_schema.processlist WHERE db = '{}'",
        is_stuck="time >= 1 AND info LIKE '%BENCHMARK%' AND info NOT LIKE 'EXPLAIN%'",
        waits_for_lock="state LIKE 'Waiting for table%'",
        end_session="KILL CONNECTION {}",
        cancel_query="KILL QUERY {}",
        create_user="CREATE USER {user} IDENTIFIED BY '{password}'",
        grant="GRANT {privileges} ON {database}.* TO {user}",
        set_default="SET GLOBAL {name} = {value}",
        reset_default="SET GLOBAL {name} = DEFAULT",
    ),
    "sqlite": Dialect(
        never_ends="(WITH RECURSIVE n(x) AS (SELECT id UNION ALL SELECT x FROM n) SELECT count(*) FROM n)",
        fails="abs(-9223372036854775807 - id / id)",
        random_below_1000="abs(random() % 1000)",
        failure="integer overflow",
        analyze="ANALYZE {}",
        caseless_text="TEXT COLLATE NOCASE",
        timestamp="DATETIME",
        binary="BLOB",
    ),
}


@cache
def major_version(dialect):
    """Of the server that the tests will start, such as 9.5, 18 or 8.4."""
    first, second, *_ = (Postgres if dialect == "postgres" else mysql_flavour())().version
    return first + second / 10 if first < 10 else first


def on(*dialects):
    """Narrows a test to some of the databases."""
    return pytest.mark.parametrize("dialect", dialects)


on_servers = on("postgres", "mysql")


def series(count):
    """A FROM item whose column `g` counts from 1, in SQL that all three accept."""
    digit = " UNION ALL ".join(f"SELECT {d} AS d" for d in range(10))
    places = range(len(str(max(count - 1, 1))))
    number = " + ".join(f"{10**place} * t{place}.d" for place in places)
    tables = " CROSS JOIN ".join(f"({digit}) t{place}" for place in places)
    return f"(SELECT g FROM (SELECT 1 + {number} AS g FROM {tables}) n WHERE g <= {count}) numbers"


def make_table(db, columns, values, count, name="items"):
    """Fills a new table with `values`, which are expressions over the row's number `g`."""
    db.run(f"CREATE TABLE {name} ({columns}); INSERT INTO {name} SELECT {values} FROM {series(count)} ORDER BY g")
    db.run(DIALECTS[db.dialect].analyze.format(name))


def make_items(db, count):
    """Makes the table `items`, with ids from 1 and about 100 bytes a row."""
    make_table(db, "id INTEGER PRIMARY KEY, label VARCHAR(100)", f"g, '{'filler ' * 13}'", count)


def insert_rows(db, columns, rows, name="items"):
    """Fills a new table with Python values."""
    marks = ", ".join(["?" if db.dialect == "sqlite" else "%s"] * len(rows[0]))
    with db.session() as session:
        session.run(f"CREATE TABLE {name} ({columns})")
        session.query("BEGIN")
        session.connection.cursor().executemany(f"INSERT INTO {name} VALUES ({marks})", rows)
        session.query("COMMIT")


def limited_user(db, privileges="SELECT", password="limited-pw"):
    """The same database, as a new user who holds only these privileges on its tables."""
    sql, user = DIALECTS[db.dialect], f"{db.name}_user"
    db.run(sql.create_user.format(user=user, password=password))
    db.run(sql.grant.format(privileges=privileges, database=db.name, user=user))
    return replace(db, user=user, password=password)


def at_row(row_id, expression):
    """Options that select every row, and evaluate the expression on reaching one of them."""
    return ["--where", f"CASE WHEN id = {row_id} THEN {expression} ELSE 0 END >= 0"]


def sessions(db, condition="1 = 1"):
    with Session(db.server.connect()) as session:
        return [row[0] for row in session.query(f"{DIALECTS[db.dialect].sessions.format(db.name)} AND {condition}")]


def end_sessions(db):
    for session_id in sessions(db):
        # It may have ended by itself since it was listed.
        with Session(db.server.connect()) as session, suppress(db.server.connection_error):
            session.query(DIALECTS[db.dialect].end_session.format(session_id))


def waiting_sessions(db):
    return sessions(db, DIALECTS[db.dialect].waits_for_lock)


def stuck_sessions(db):
    if db.dialect == "postgres" and major_version(db.dialect) < 10:
        return sessions(db, "state = 'active' AND query LIKE '%pg_sleep%' AND query_start < now() - interval '1s'")
    return sessions(db, DIALECTS[db.dialect].is_stuck)


def start_stuck_import(ladle, db, row_id, *args):
    """Starts an import of `items` and returns once it is held up for good at a row."""
    running = ladle.start(
        *ladle.import_args(db, "--table", "items", *at_row(row_id, DIALECTS[db.dialect].never_ends), *args)
    )

    def is_stuck():
        assert running.process.poll() is None, running.wait().stderr
        if db.dialect != "sqlite":
            return stuck_sessions(db)
        # SQLite spins inside the process, which otherwise needs far fewer clock ticks than this.
        return int(Path(f"/proc/{running.process.pid}/stat").read_text().split()[13]) > 40

    wait_until(is_stuck, "the query is stuck")
    return running
