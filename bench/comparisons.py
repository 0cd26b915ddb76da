"""Imports to text and Parquet beside the floor and the peers, on every shape of table, and the goals for them."""

from dataclasses import replace

from bench.distance import distant
from bench.floors import floor_route, psql_route
from bench.formats import MAIN_FORMATS, Format
from bench.imports import PEAK_MB, SMALL, import_route, main_tables
from bench.peers import DUCKDB, PEERS, SQOOP, Peer
from bench.route import DIALECTS, SERVERS, Command, Job, Plan, Route, Target
from bench.shapes import other_shapes
from bench.tables import Table


def direct_route(table: Table, form: Format) -> Route:
    ordinary = import_route("postgres", table, form)

    def commands(job: Job) -> list[Command]:
        job.db.run("CREATE EXTENSION IF NOT EXISTS pageinspect")
        return [[*command, "--direct"] for command in ordinary.commands(job)]

    return replace(ordinary, label=f"direct-{ordinary.label}", commands=commands)


def plan_floors(plan: Plan, table: Table, form: Format) -> None:
    for dialect in SERVERS:
        ours = plan.add(import_route(dialect, table, form))
        floor = plan.add(floor_route(dialect, table))
        plan.targets += [Target(ours, "wall", 1.25, floor), Target(ours, "client", 0.45, ours, "server")]
    psql = plan.add(psql_route(table))
    plan.targets += [
        Target(plan.add(import_route("postgres", table, form)), "wall", 1.1, psql),
        Target(plan.add(direct_route(table, form)), "wall", 0.5, psql),
    ]


def plan_peers(plan: Plan, dialect: str, table: Table, form: Format, peers: list[Peer]) -> None:
    ours = plan.add(import_route(dialect, table, form))
    for peer in peers:
        if dialect in peer.dialects and form in peer.forms:
            theirs = plan.add(peer.route(dialect, table, form))
            wall, cpu = (1 / 5, 1 / 20) if peer == SQOOP else (1 / 2, 1 / 3)
            plan.targets += [Target(ours, "wall", wall, theirs), Target(ours, "client", cpu, theirs)]


def plan_distance(plan: Plan, table: Table, form: Format, with_peers: bool) -> None:
    for dialect in SERVERS:
        ours = plan.add(distant(import_route(dialect, table, form)))
        if table != SMALL:
            plan.targets.append(Target(ours, "wall", 1.25, plan.add(distant(floor_route(dialect, table)))))
        if with_peers and dialect == "postgres":
            plan.targets.append(Target(ours, "wall", 0.5, plan.add(distant(DUCKDB.route(dialect, table, form)))))


def plan_comparisons(plan: Plan, rows: int, with_peers: bool) -> None:
    lineitem, tickets = main_tables(rows)
    for table in (lineitem, tickets, *other_shapes(rows)):
        peers = [peer for peer in PEERS if with_peers and (table == lineitem or not peer.slow)]
        for form in MAIN_FORMATS:
            plan_floors(plan, table, form)
            for dialect in DIALECTS:
                plan.targets.append(Target(plan.add(import_route(dialect, table, form)), "peak_mb", PEAK_MB))
                plan_peers(plan, dialect, table, form, peers)
                if table in (lineitem, tickets):
                    plan.add(import_route(dialect, table, form, 1))
    for table in (lineitem, SMALL):
        for form in MAIN_FORMATS:
            plan_distance(plan, table, form, with_peers)
