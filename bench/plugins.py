"""Plug-ins and the mainframe. The servers share the machine, and no figure counts their processor time."""

import json
import sys
from contextlib import ExitStack
from pathlib import Path

from bench.checking import expect
from bench.route import Command, Job, Plan, Route, Target
from bench.services import FAMILY, check_cells
from bench.tables import LINEITEM, Table
from rig.accumulo import Accumulo
from rig.couchbase import Couchbase
from rig.mainframe import Mainframe
from rig.network import loopback_only

MEMBERS = 4
Server = Accumulo | Couchbase


def discarding_route(dialect: str, table: Table, by_plugin: bool) -> Route:
    """The built-in way to discard rows is to print them to /dev/null."""

    def commands(job: Job) -> list[Command]:
        program = job.shop.scratch / "connectors" / "void"
        if not program.exists():
            program.parent.mkdir()
            program.write_text(f"#!{sys.executable}\n{Path(__file__).with_name('discarding_plugin.py').read_text()}")
            program.chmod(0o755)
        target = ["--void-name", "any"] if by_plugin else ["--target-dir", "-"]
        shell = ["/bin/sh", "-c", 'LADLE_HOME=$0 exec "$@" 2>&1 >/dev/null', str(job.shop.scratch)]
        return [shell + job.ladle("import", "--table", table.name, "-m", 2, *target)]

    def check(_job: Job, printed: str) -> None:
        expect(f"Imported {table.rows:,} rows" in printed, True)

    return Route(dialect, table, f"discard-{'plugin' if by_plugin else 'built-in'}/m2", commands, check)


def isolated_route(table: Table, make: type[Server], options: list[str]) -> Route:
    """Each run has a server in a network of its own, from which only SQLite can be reached."""
    running = ExitStack()
    servers: list[Server] = []

    def commands(job: Job) -> list[Command]:
        server = make()
        servers.append(server)
        job.shop.stack.push(running)
        running.enter_context(loopback_only())
        running.enter_context(server)
        environment = ["/usr/bin/env", *(f"{name}={value}" for name, value in server.environment.items())]
        return [environment + job.ladle("import", "--table", table.name, "-m", 2, *options, *server.options)]

    def check(job: Job, _printed: str) -> None:
        with running:
            server = servers.pop()
            if isinstance(server, Accumulo):
                check_cells(job, server.scan(table.name, FAMILY))
            else:
                check_documents(job, server)

    return Route("sqlite", table, f"{make.product.lower()}/m2", commands, check, once=True)


def check_documents(job: Job, server: Couchbase) -> None:
    """The mock tells of one key at a time, so a sample has to do."""
    query = f"SELECT l_orderkey || '_' || l_linenumber, l_comment FROM {job.table.name} WHERE l_orderkey % 199 = 1"
    expected = {row[0]: row[1] for row in job.db.query(query)}
    expect({key: json.loads(text)["l_comment"] for key, text in server.documents(*expected).items()}, expected)


def mainframe_route(table: Table) -> Route:
    """The data set has the table's lines of text, in several members."""

    def lines(job: Job) -> list[str]:
        return (job.imported("--table", table.name, "-m", 1) / "part-m-00000").read_text().splitlines()

    def commands(job: Job) -> list[Command]:
        host = job.shop.server(Mainframe)
        records = lines(job)
        for n in range(MEMBERS):
            host.put(f"BENCH(M{n})", *records[n::MEMBERS])
        options = ["--dataset", "BENCH", "--input-encoding", "ISO-8859-1", "-m", "2", "--target-dir", str(job.target)]
        return [[str(job.shop.ladle), "import-mainframe", *host.options, *options]]

    def check(job: Job, _printed: str) -> None:
        found = [line for file in job.target.glob("M*") for line in file.read_text().splitlines()]
        expect(sorted(found) == sorted(lines(job)), True)

    return Route("sqlite", table, "mainframe/m2", commands, check)


def plan_plugins(plan: Plan, rows: int) -> None:
    for dialect in ("postgres", "sqlite"):
        plugin, built_in = (plan.add(discarding_route(dialect, LINEITEM.sized(rows), by)) for by in (True, False))
        plan.targets.append(Target(plugin, "wall", 1.25, built_in))
    small = LINEITEM.sized(rows // 30)
    cells = ["--accumulo-table", small.name, "--accumulo-column-family", FAMILY, "--accumulo-create-table"]
    routes = [
        isolated_route(small, Accumulo, [*cells, "--accumulo-row-key", small.key]),
        isolated_route(small, Couchbase, ["--couchbase-row-key", small.key]),
        mainframe_route(LINEITEM.sized(rows // 3)),
    ]
    plan.targets += [Target(plan.add(route), "peak_mb", 384) for route in routes]
