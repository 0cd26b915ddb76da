"""One way to fill, query and name a database, whatever holds it."""

import sqlite3
from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from rig.server import HOST, PASSWORD, USER, Server

Row = tuple[Any, ...]


class Session:
    """One connection in autocommit mode. Servers give their own text for each value, and SQLite the value itself."""

    def __init__(self, connection: Any) -> None:
        self.connection = connection

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.connection.close()

    def query(self, statement: str) -> list[Row]:
        cursor = self.connection.cursor()
        cursor.execute(statement)
        return list(cursor.fetchall()) if cursor.description is not None else []

    def run(self, script: str) -> None:
        cursor = self.connection.cursor()
        if isinstance(cursor, sqlite3.Cursor):
            cursor.executescript(script)
        else:
            cursor.execute(script)
        # MySQL reports a later statement's error only when its result is collected, which closing does.
        cursor.close()


class Database(ABC):
    @property
    @abstractmethod
    def dialect(self) -> str:
        """postgres, mysql or sqlite."""

    @abstractmethod
    def session(self) -> Session: ...

    @abstractmethod
    def connect_args(self, prefix: str = "") -> list[str]:
        """The options that point Ladle at this database."""

    def query(self, statement: str) -> list[Row]:
        with self.session() as session:
            return session.query(statement)

    def run(self, script: str) -> None:
        with self.session() as session:
            session.run(script)

    def quote(self, name: str) -> str:
        mark = "`" if self.dialect == "mysql" else '"'
        return mark + name.replace(mark, mark * 2) + mark


@dataclass(frozen=True)
class SqliteDatabase(Database):
    path: Path

    @property
    def dialect(self) -> str:
        return "sqlite"

    def session(self) -> Session:
        connection = sqlite3.connect(self.path, autocommit=True, timeout=60)
        connection.text_factory = lambda data: data.decode(errors="surrogateescape")
        return Session(connection)

    def connect_args(self, prefix: str = "") -> list[str]:
        return [f"--{prefix}connect", f"jdbc:sqlite:{self.path}"]


@dataclass(frozen=True)
class ServerDatabase(Database):
    """The fields with defaults change only how Ladle connects. Our own sessions always have every privilege."""

    server: Server
    name: str
    parameters: str = ""
    via_host: str = HOST
    via_port: int | None = None
    user: str = USER
    password: str = PASSWORD

    @classmethod
    def create(cls, server: Server, name: str) -> Self:
        """Makes an empty database, replacing any of that name."""
        with Session(server.connect()) as session:
            session.run(f"DROP DATABASE IF EXISTS {name}")
            session.run(f"CREATE DATABASE {name}")
        return cls(server, name)

    @property
    def dialect(self) -> str:
        return self.server.dialect

    @property
    def url(self) -> str:
        address = f"jdbc:{self.server.url_scheme}://{self.via_host}:{self.via_port or self.server.port}/{self.name}"
        return f"{address}?{self.parameters}" if self.parameters else address

    def session(self) -> Session:
        return Session(self.server.connect(self.name))

    def connect_args(self, prefix: str = "") -> list[str]:
        return [f"--{prefix}connect", self.url, f"--{prefix}username", self.user, f"--{prefix}password", self.password]
