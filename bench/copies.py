"""Copies into a new PostgreSQL table with a primary key, beside apitap."""

from collections.abc import Callable
from dataclasses import replace
from shlex import join

from bench.clients import client, plain_url
from bench.peers import program_command
from bench.route import Command, Job, Plan, Route, Target
from bench.tables import LINEITEM, Table
from rig import ServerDatabase

COPIES = "copies"


def destination(job: Job) -> ServerDatabase:
    assert isinstance(job.db, ServerDatabase)
    return replace(job.db, name=COPIES)


def by_ladle(job: Job) -> Command:
    into = ["--to-connect", destination(job).url, "--to-table", job.table.name, "--create-table"]
    return job.ladle("copy", "--table", job.table.name, "-m", 2, *into)


def by_apitap(job: Job) -> Command:
    """It makes no key."""
    copy = program_command(job, "apitap-copy", job.db, queries=[job.table.name, plain_url(destination(job))])
    add_key = client(destination(job), f"ALTER TABLE {job.table.name} ADD PRIMARY KEY ({job.table.key})")
    return ["/bin/sh", "-c", f"{join(copy)} && {join(add_key)}"]


def copy_route(table: Table, label: str, command: Callable[[Job], Command]) -> Route:
    def commands(job: Job) -> list[Command]:
        for sql in (f"DROP DATABASE IF EXISTS {COPIES}", f"CREATE DATABASE {COPIES}", "CHECKPOINT"):
            job.db.run(sql)
        return [command(job)]

    def check(job: Job, _printed: str) -> None:
        job.shop.checker.table(job.db, table.name, table)  # The checker learns the source's digest.
        job.shop.checker.table(destination(job), table.name, table)

    return Route("postgres", table, label, commands, check, theirs=command is by_apitap)


def plan_copies(plan: Plan, rows: int, with_peers: bool) -> None:
    table = LINEITEM.sized(rows)
    ours = plan.add(copy_route(table, "copy-new/m2", by_ladle))
    if with_peers:
        plan.targets.append(Target(ours, "wall", 1, plan.add(copy_route(table, "apitap-copy-new/m2", by_apitap))))
