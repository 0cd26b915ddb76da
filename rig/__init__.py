"""Private database servers for the tests and the benchmark."""

from rig.database import Database, ServerDatabase, Session, SqliteDatabase
from rig.mysql import MariaDb, MySql, mysql_flavour
from rig.postgres import PgBouncer, Postgres
from rig.server import Server

__all__ = [
    "Database",
    "MariaDb",
    "MySql",
    "PgBouncer",
    "Postgres",
    "Server",
    "ServerDatabase",
    "Session",
    "SqliteDatabase",
    "mysql_flavour",
]
