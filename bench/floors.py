"""What the server alone takes: clients on two connections that keep nothing."""

import re
import sys

from bench import discarding
from bench.checking import expect
from bench.clients import client, halves, plain_url
from bench.route import Command, Job, Route
from bench.tables import Table


def floor_route(dialect: str, table: Table) -> Route:
    def commands(job: Job) -> list[Command]:
        program = [sys.executable, "-I", discarding.__file__, plain_url(job.db)]
        return [[*program, half] for half in halves(job.db, table)]

    def check(_job: Job, printed: str) -> None:
        # The program itself checks that the reply is complete. No row has a shorter frame and key than this.
        expect(sum(map(int, re.findall(r"bytes (\d+)", printed))) >= table.rows * 13, True)

    return Route(dialect, table, "floor/m2", commands, check)


def psql_route(table: Table) -> Route:
    def commands(job: Job) -> list[Command]:
        return [client(job.db, f"\\copy ({half}) to '/dev/null' binary") for half in halves(job.db, table)]

    def check(_job: Job, printed: str) -> None:
        expect(sum(map(int, re.findall(r"COPY (\d+)", printed))), table.rows)

    return Route("postgres", table, "psql-discard/m2", commands, check)
