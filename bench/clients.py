"""Command lines for the databases' own clients."""

from bench.route import Command
from bench.tables import Table
from rig import Database, MySql, ServerDatabase
from rig.postgres import postgres_program
from rig.server import HOST


def plain_url(db: Database) -> str:
    """The form that libpq and Python's libraries take."""
    assert isinstance(db, ServerDatabase)
    url = f"{db.server.url_scheme}://{db.user}:{db.password}@{HOST}:{db.via_port or db.server.port}/{db.name}"
    return f"{url}?{db.parameters}" if db.dialect == "postgres" else url


def client(db: Database, statement: str) -> Command:
    assert isinstance(db, ServerDatabase)
    if not isinstance(db.server, MySql):
        return [postgres_program("psql"), "-X", plain_url(db), "-c", statement]
    login = [f"--host={HOST}", f"--port={db.server.port}", f"--user={db.user}", f"--password={db.password}"]
    options = ["--ssl-mode=DISABLED", "--get-server-public-key", "--local-infile"]
    return [db.server.program("mysql"), "--no-defaults", *login, *options, db.name, "-e", statement]


def halves(db: Database, table: Table) -> list[str]:
    """Two queries that give half of the rows each, divided in the way that costs the server least."""
    if db.dialect == "postgres":
        ((page,),) = db.query(f"SELECT relpages / 2 FROM pg_class WHERE oid = '{table.name}'::regclass")
        column, middle = "ctid", f"'({page},0)'"
    else:
        column = table.columns[0].name
        ((middle,),) = db.query(f"SELECT {column} FROM {table.name} ORDER BY 1 LIMIT 1 OFFSET {table.rows // 2}")
    return [f"SELECT * FROM {table.name} WHERE {column} {side} {middle}" for side in ("<", ">=")]
