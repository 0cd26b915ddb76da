"""Incremental imports, and merges of changed rows."""

from bench.formats import MAIN_FORMATS, Format, read_text
from bench.imports import check_files, import_route
from bench.route import SERVERS, Command, Job, Plan, Route, Target
from bench.tables import LINEITEM, Table

NEW_ROWS = 1000
PEAK_MB = 256
# One row in a hundred, spread over the whole table.
CHANGED = "MOD(l_partkey, 100) = 0"


def append_route(dialect: str, table: Table) -> Route:
    def commands(job: Job) -> list[Command]:
        ((last,),) = job.db.query(f"SELECT l_orderkey FROM {table.name} ORDER BY 1 DESC LIMIT 1 OFFSET {NEW_ROWS}")
        position = ("--incremental", "append", "--check-column", "l_orderkey", "--last-value", last)
        return [job.ladle("import", "--table", table.name, "-m", 2, "--target-dir", job.target, *position)]

    def check(job: Job, _printed: str) -> None:
        job.shop.checker.files(job.target.glob("part-*"), read_text, table, table.rows - NEW_ROWS)

    return Route(dialect, table, f"{NEW_ROWS}-new-rows/m2", commands, check)


def merge_route(table: Table, form: Format) -> Route:
    def commands(job: Job) -> list[Command]:
        stale = f"CASE WHEN {CHANGED} THEN 0 ELSE l_suppkey END AS l_suppkey"
        values = ", ".join(stale if column.name == "l_suppkey" else column.name for column in table.columns)
        query = f"SELECT {values} FROM {table.name} WHERE $CONDITIONS"
        old = job.imported("--query", query, "--split-by", "l_orderkey", "-m", 2, *form.options)
        new = job.imported("--table", table.name, "--where", CHANGED, "-m", 2, *form.options)
        key = table.key if form.name == "parquet" else "c1,c4"
        paths = ("--new-data", new, "--onto", old, "--target-dir", job.target)
        return [list(map(str, (job.shop.ladle, "merge", *paths, "--merge-key", key)))]

    return Route("postgres", table, f"merge-{form.name}", commands, lambda job, _: check_files(job, form))


def plan_increments(plan: Plan, rows: int) -> None:
    table = LINEITEM.sized(rows)
    plan.targets += [Target(plan.add(append_route(dialect, table)), "wall", 0.3) for dialect in SERVERS]
    for form in MAIN_FORMATS:
        merging, importing = plan.add(merge_route(table, form)), plan.add(import_route("postgres", table, form))
        plan.targets += [Target(merging, "wall", 1, importing), Target(merging, "peak_mb", PEAK_MB)]
