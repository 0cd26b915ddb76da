"""Exports and copies into a table with a primary key, beside each database's own loader."""

from collections.abc import Callable
from pathlib import Path

from bench.clients import client
from bench.route import SERVERS, Command, Job, Plan, Route, Target
from bench.tables import LINEITEM, Table

LOADED = "loaded"
# Both servers' loaders read this layout by default.
TABS = ("--fields-terminated-by", "\\t")
OWN_LOADER = {
    "postgres": f"\\copy {LOADED} from '{{}}'",
    "mysql": f"LOAD DATA LOCAL INFILE '{{}}' INTO TABLE {LOADED} CHARACTER SET utf8mb4",
}


def empty_twin(job: Job, keyed: bool = True) -> None:
    like = f"LIKE {job.table.name}"
    if job.db.dialect == "postgres":
        like = f"({like} INCLUDING ALL)" if keyed else f"({like})"
    job.db.run(f"DROP TABLE IF EXISTS {LOADED}; CREATE TABLE {LOADED} {like}")


def one_file(job: Job, *options: str) -> Path:
    (file,) = job.imported("--table", job.table.name, "-m", 1, *options).glob("part-*")
    return file


def export(job: Job, *options: object, written: tuple[str, ...] = TABS) -> Command:
    read = TABS if written == TABS else ()
    return job.ladle("export", "--table", LOADED, "--export-dir", one_file(job, *written), "-m", 2, *read, *options)


def upsert(job: Job) -> Command:
    """Half of the records change a row, and half are new."""
    values = ", ".join("0" if column.name == "l_partkey" else column.name for column in job.table.columns)
    job.db.run(f"INSERT INTO {LOADED} SELECT {values} FROM {job.table.name} WHERE MOD(l_orderkey, 2) = 0")
    return export(job, "--update-key", job.table.key, "--update-mode", "allowinsert")


def copy(job: Job) -> Command:
    url = job.db.connect_args()[1]
    return job.ladle("copy", "--table", job.table.name, "-m", 2, "--to-connect", url, "--to-table", LOADED)


def copy_to_new(job: Job) -> Command:
    job.db.run(f"DROP TABLE {LOADED}")
    return [*copy(job), "--create-table"]


def load_route(dialect: str, table: Table, label: str, command: Callable[[Job], Command]) -> Route:
    def commands(job: Job) -> list[Command]:
        empty_twin(job)
        prepared = command(job)
        # Or one route would pay for writing back the pages of the one before.
        if dialect == "postgres":
            job.db.run("CHECKPOINT")
        return [prepared]

    return Route(dialect, table, label, commands, lambda job, _: job.shop.checker.table(job.db, LOADED, table))


def plan_loads(plan: Plan, rows: int) -> None:
    commands: dict[str, Callable[[Job], Command]] = {
        "own-loader/m1": lambda job: client(job.db, OWN_LOADER[job.db.dialect].format(one_file(job, *TABS))),
        "export-text/m2": export,
        "export-parquet/m2": lambda job: export(job, written=("--as-parquetfile",)),
        "export-per-task/m2": lambda job: export(job, "--commit", "per-task"),
        "upsert/m2": upsert,
        "copy/m2": copy,
        "copy-create/m2": copy_to_new,
    }
    for dialect in SERVERS:
        own, *ours = (plan.add(load_route(dialect, LINEITEM.sized(rows), *named)) for named in commands.items())
        text, _, per_task, upserting, _, creating = ours
        plan.targets += [
            Target(text, "wall", 1, own),
            Target(per_task, "wall", 1 / 1.5, own),
            Target(creating, "wall", 1 / 1.5, own),
            Target(upserting, "wall", 2, text),
            *(Target(route, "peak_mb", 256) for route in ours),
        ]
