"""Imports to Iceberg, beside the same to plain Parquet. The catalog shares the machine, and its warehouse is local."""

import shutil
from pathlib import Path
from subprocess import run

from bench.formats import PARQUET, read_parquet
from bench.imports import import_route
from bench.route import Command, Job, Plan, Route, Target
from bench.tables import LINEITEM, Table
from rig.iceberg import Iceberg

NAME = "bench.items"
PEAK_MB = 384


def catalog(job: Job) -> Iceberg:
    def start() -> Iceberg:
        server: Iceberg = job.shop.stack.enter_context(Iceberg())
        # A catalog that has just started would spend the first run on loading its classes.
        query = f"SELECT * FROM {job.table.name} WHERE 1 = 0 AND $CONDITIONS"
        run(import_to(job, server, "bench.warm", "--query", query, "-m", 1), check=True, capture_output=True)
        return server

    server: Iceberg = job.shop.once(Iceberg, start)
    return server


def import_to(job: Job, server: Iceberg, name: str, *options: object) -> Command:
    return job.ladle("import", "--iceberg-catalog", server.url, "--iceberg-table", name, *options)


def iceberg_route(table: Table, label: str, *options: str, merged: str = "") -> Route:
    """With `merged`, the rows that meet that condition are merged into a table that has them all."""

    def commands(job: Job) -> list[Command]:
        command = import_to(job, catalog(job), NAME, "--table", table.name, "-m", 2, *options)
        if not merged:
            return [command]
        run(command, check=True, capture_output=True)
        return [[*command, "--where", merged, "--merge-key", table.key]]

    def check(job: Job, _printed: str) -> None:
        client = catalog(job).client
        written = client.load_table(NAME)
        files = [Path(task.file.file_path.removeprefix("file://")) for task in written.scan().plan_files()]
        job.shop.checker.files(files, read_parquet, table)
        client.drop_table(NAME)
        shutil.rmtree(written.location().removeprefix("file://"))

    return Route("postgres", table, f"{label}/m2", commands, check)


def plan_iceberg(plan: Plan, rows: int) -> None:
    table = LINEITEM.sized(rows)
    plain = plan.add(import_route("postgres", table, PARQUET))
    routes = [
        plan.add(iceberg_route(table, "iceberg")),
        plan.add(iceberg_route(table, "iceberg-by-day", "--iceberg-partition-by", "day(l_shipdate)")),
        plan.add(iceberg_route(table, "iceberg-merge", merged="l_orderkey % 100 = 1")),
    ]
    plan.targets += [Target(routes[0], "wall", 1.15, plain), *(Target(route, "peak_mb", PEAK_MB) for route in routes)]
