"""Measures Ladle and its peers on PostgreSQL, MySQL and SQLite, and prints the results as Markdown."""

import argparse
import re
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from duckdb import ConversionException

from bench import (
    bridge,
    captures,
    comparisons,
    copies,
    iceberg,
    imports,
    increments,
    loads,
    plugins,
    server,
    services,
    stores,
    syncs,
)
from bench.checking import Checker, WrongResultError
from bench.loading import ensure_loaded
from bench.measuring import Sample, measure, median
from bench.regression import compare
from bench.report import report
from bench.route import Job, Plan, Route, Workshop
from bench.tables import open_generator
from rig import Database, MySql, Postgres, ServerDatabase, Session, SqliteDatabase

CACHE_MB = 2048
DEFAULT_LADLE = Path(__file__).resolve().parents[1] / "build" / "release" / "bin" / "ladle"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="./dev bench", description=__doc__)
    parser.add_argument("--rows", type=int, default=3_000_000, help="rows of lineitem; tickets gets a third of them")
    parser.add_argument("--runs", type=int, default=3, help="measured runs of each route")
    parser.add_argument("--only", metavar="REGEX", default="", help="routes to run, such as 'postgres/lineitem.*m2'")
    parser.add_argument("--list", action="store_true", help="print the names of the routes and stop")
    parser.add_argument("--tenfold", action="store_true", help="also check memory at ten times the rows")
    parser.add_argument("--peers", action="store_true", help="also install other tools, and measure them")
    parser.add_argument("--keep-data", metavar="DIR", type=Path, help="keep the databases here for later runs")
    parser.add_argument("--ladle", metavar="PATH", type=Path, default=DEFAULT_LADLE, help="the program to measure")
    parser.add_argument("--against", metavar="PATH", type=Path, help="only compare it with this earlier build")
    arguments = parser.parse_args()
    if arguments.rows < 1000 or arguments.runs < 1:
        parser.error("--rows must be at least 1000 and --runs at least 1")
    return arguments


def make_plan(arguments: argparse.Namespace) -> Plan:
    plan = Plan()
    comparisons.plan_comparisons(plan, arguments.rows, arguments.peers)
    imports.plan_imports(plan, arguments.rows, arguments.tenfold)
    loads.plan_loads(plan, arguments.rows // 3)
    copies.plan_copies(plan, arguments.rows // 3, arguments.peers)
    increments.plan_increments(plan, arguments.rows)
    syncs.plan_syncs(plan, arguments.rows, arguments.peers)
    captures.plan_captures(plan, arguments.rows, arguments.peers, arguments.tenfold)
    stores.plan_stores(plan, arguments.rows)
    iceberg.plan_iceberg(plan, arguments.rows)
    services.plan_services(plan, arguments.rows // 3)
    plugins.plan_plugins(plan, arguments.rows)
    server.plan_server(plan, arguments.rows)
    bridge.plan_bridge(plan, arguments.rows)
    return plan


def open_database(dialect: str, folder: Path, stack: ExitStack) -> Database:
    """A dialect that ends in -log is another server, which keeps a log of rows."""
    data, logs = folder / dialect, dialect.endswith("-log")
    if dialect == "sqlite":
        return SqliteDatabase(data)
    if dialect.startswith("postgres"):
        postgres = Postgres(cache_mb=CACHE_MB, keep_data=data).with_options(*["--wal_level=logical"] * logs)
        return ServerDatabase(stack.enter_context(postgres), "postgres", "sslmode=disable")
    mysql = stack.enter_context(MySql(cache_mb=CACHE_MB, keep_data=data, binlog=logs))
    with Session(mysql.connect()) as session:
        session.run("CREATE DATABASE IF NOT EXISTS bench")
    return ServerDatabase(mysql, "bench", "useSSL=false&allowPublicKeyRetrieval=true")


def attempt(route: Route, job: Job) -> list[Sample]:
    try:
        return [measure(route, job)]
    except (WrongResultError, ConversionException) as error:
        if not route.theirs:
            raise SystemExit(f"{route.name}: {error}") from error
        print(f"{route.name}: {error}", file=sys.stderr)
        return []


def open_workshop(arguments: argparse.Namespace, routes: list[Route], stack: ExitStack) -> Workshop:
    scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ladle-bench-")))
    folder = (arguments.keep_data or scratch).resolve()
    folder.mkdir(parents=True, exist_ok=True)
    databases = {dialect: open_database(dialect, folder, stack) for dialect in {route.dialect for route in routes}}
    checker = Checker(stack.enter_context(open_generator()))
    return Workshop(arguments.ladle.resolve(), scratch, checker, stack, databases)


def run(arguments: argparse.Namespace, routes: list[Route], shop: Workshop) -> dict[Route, Sample | None]:
    """None stands for a peer that failed or changed the data."""
    samples: dict[Route, list[Sample]] = {route: [] for route in routes}

    # Routes take turns within one table, which keeps it cached and spreads the machine's noise over all of them.
    for table in dict.fromkeys(route.table for route in routes):
        jobs = {route: Job(shop, shop.databases[route.dialect], table) for route in routes if route.table == table}
        for route in {route.dialect: route for route in reversed(jobs)}.values():
            ensure_loaded(shop.checker.duck, jobs[route].db, table, shop.scratch)
            attempt(route, jobs[route])
        for turn in range(arguments.runs):
            print(f"Measuring {table.name}, run {turn + 1} of {arguments.runs}", file=sys.stderr)
            for route, job in jobs.items():
                if turn == 0 or (len(samples[route]) == turn and not route.once):
                    samples[route] += attempt(route, job)
    complete = {route: got for route, got in samples.items() if len(got) == (1 if route.once else arguments.runs)}
    return {route: median(complete[route]) if route in complete else None for route in routes}


def main() -> None:
    arguments = parse_arguments()
    plan = make_plan(arguments)
    routes = [route for name, route in plan.routes.items() if re.search(arguments.only, name)]
    if not routes:
        raise SystemExit("--only matches no route; --list shows them")
    if arguments.list:
        print("\n".join(route.name for route in routes))
        return
    with ExitStack() as stack:
        shop = open_workshop(arguments, routes, stack)
        if arguments.against:
            print(compare(routes, shop, arguments.against.resolve(), arguments.runs))
            return
        outcomes = run(arguments, routes, shop)
        print(report(outcomes, plan.targets, arguments.runs), flush=True)
        for route in routes:
            if route.epilogue:
                print(f"\n{route.epilogue(Job(shop, shop.databases[route.dialect], route.table))}")


main()
