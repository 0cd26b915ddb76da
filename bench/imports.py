"""Imports: each format and codec, the smallest and largest tables, and whole databases."""

from dataclasses import replace
from subprocess import run

from bench.formats import ALL_FORMATS, AVRO, MAIN_FORMATS, ORC, PARQUET, SEQUENCE, TEXT, Format, with_codecs
from bench.loading import many_tables
from bench.loads import LOADED, empty_twin
from bench.route import DIALECTS, SERVERS, Command, Job, Plan, Route, Target
from bench.tables import LINEITEM, TICKETS, Table

PEAK_MB = 192
# Allocators and thread timing move the peak by a few percent from run to run.
FLAT = 1.1
SMALL = LINEITEM.sized(100)


def main_tables(rows: int) -> list[Table]:
    # A ticket is about three times as large as a line item.
    return [LINEITEM.sized(rows), TICKETS.sized(rows // 3)]


def check_files(job: Job, form: Format) -> None:
    if form.read:
        job.shop.checker.files(job.target.glob("part-*"), form.read, job.table)
        return
    empty_twin(job, keyed=False)
    run(job.ladle("export", "--table", LOADED, "--export-dir", job.target), check=True, capture_output=True)
    job.shop.checker.table(job.db, LOADED, job.table)


def import_route(dialect: str, table: Table, form: Format, connections: int = 2) -> Route:
    def commands(job: Job) -> list[Command]:
        return [
            job.ladle("import", "--table", table.name, "-m", connections, "--target-dir", job.target, *form.options)
        ]

    return Route(dialect, table, f"{form.name}/m{connections}", commands, lambda job, _: check_files(job, form))


def check_tables(job: Job, tables: tuple[Table, ...], form: Format) -> None:
    assert form.read
    for n, table in enumerate(tables):
        job.shop.checker.files(job.target.glob(f"t{n}/part-*"), form.read, table)


def all_tables_route(dialect: str, count: int) -> Route:
    tables = (SMALL,) * count

    def commands(job: Job) -> list[Command]:
        whole = replace(job, db=many_tables(job, tables))
        return [whole.ladle("import-all-tables", "-m", 2, "--warehouse-dir", job.target)]

    return Route(dialect, SMALL, f"{count}-tables/m2", commands, lambda job, _: check_tables(job, tables, TEXT))


def plan_imports(plan: Plan, rows: int, tenfold: bool) -> None:
    formats = {form: plan.add(import_route("postgres", LINEITEM.sized(rows // 3), form)) for form in ALL_FORMATS}
    plan.targets += [Target(formats[form], "client", 1.5, formats[TEXT]) for form in (AVRO, SEQUENCE)]

    plan.targets.append(Target(formats[ORC], "client", 1.5, formats[PARQUET]))
    plain, gzip, *_ = (
        plan.add(import_route("postgres", LINEITEM.sized(rows // 3), form, 1))
        for form in (TEXT, *with_codecs(TEXT, "gzip", "bzip2", "zstd"))
    )
    plan.targets.append(Target(gzip, "wall", 1.5, plain))

    for dialect in DIALECTS:
        for form in MAIN_FORMATS:
            plan.targets.append(Target(plan.add(import_route(dialect, SMALL, form)), "client", 0.015))
            if tenfold:
                usual = plan.add(import_route(dialect, LINEITEM.sized(rows), form))
                large = plan.add(import_route(dialect, LINEITEM.sized(rows * 10), form))
                plan.targets.append(Target(large, "peak_mb", FLAT, usual))

    for dialect in SERVERS:
        some, more = (plan.add(all_tables_route(dialect, count)) for count in (200, 500))
        plan.targets += [Target(some, "wall", 2), Target(more, "peak_mb", FLAT, some)]
