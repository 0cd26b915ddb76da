"""`ladle sync` on whole databases: a first copy beside other tools, many tables, and a run that finds nothing new."""

import json
from collections.abc import Callable
from itertools import cycle, islice
from subprocess import run

from bench import peers
from bench.checking import expect
from bench.clients import plain_url
from bench.formats import CSV, PARQUET, Format
from bench.imports import SMALL, check_tables
from bench.loading import many_tables
from bench.route import SERVERS, Command, Job, Plan, Route, Target
from bench.shapes import CLICKS, LEDGER, NARROW
from bench.tables import LINEITEM, TICKETS, Table
from rig import ServerDatabase

PEAK_MB = 256
MIXED_TABLES = 200
Tables = tuple[Table, ...]
Commands = Callable[[Job, ServerDatabase, Format], list[Command]]


def mixed(rows: int) -> Tables:
    """About `rows` in all. As in most databases, a few are large and most are small."""
    shapes = islice(cycle((LINEITEM, CLICKS, LEDGER, TICKETS, NARROW)), MIXED_TABLES)
    return tuple(shape.sized(max(int(rows / 2.5 / rank**1.5), 1)) for rank, shape in enumerate(shapes, 1))


def sync_command(job: Job, db: ServerDatabase, name: str, keys: dict[str, object]) -> Command:
    file = job.shop.scratch / f"{name}.yaml"
    login = {"connect": db.url, "username": db.user, "password": db.password}
    file.write_text(json.dumps({"from": login, "m": 2, **keys}))
    return ["/usr/bin/env", f"LADLE_HOME={job.shop.scratch / 'home'}", str(job.shop.ladle), "sync", str(file)]


def first_sync(job: Job, db: ServerDatabase, form: Format) -> list[Command]:
    command = sync_command(job, db, "first", {"to": {"warehouse-dir": str(job.target), form.options[0][2:]: True}})
    run([*command, "--drop"], check=True, capture_output=True)
    return [command]


def duckdb(job: Job, db: ServerDatabase, form: Format) -> list[Command]:
    return [peers.program_command(job, "duckdb-all", db, form, [f"t{n}" for n in range(MIXED_TABLES)])]


def sling(job: Job, db: ServerDatabase, _form: Format) -> list[Command]:
    """Its free edition runs one table at a time, so two processes take every other one."""
    schema = "public" if db.dialect == "postgres" else db.name
    target = f"file://{job.target}/{{stream_table}}/part-0.csv"
    defaults = {"mode": "full-refresh", "object": target, "target_options": peers.SLING_CSV | {"header": True}}
    commands = []
    for half in range(2):
        streams = dict.fromkeys(f"{schema}.t{n}" for n in range(half, MIXED_TABLES, 2))
        file = job.shop.scratch / f"sling{half}.yaml"
        file.write_text(json.dumps({"source": "DB", "target": "LOCAL", "defaults": defaults, "streams": streams}))
        commands.append([*peers.sling_command(job, f"DB={plain_url(db)}"), "-r", str(file)])
    return commands


def first_copy(dialect: str, tables: Tables, label: str, commands: Commands, form: Format) -> Route:
    return Route(
        dialect,
        SMALL,
        f"{label}-{form.name}/m2",
        lambda job: commands(job, many_tables(job, tables), form),
        lambda job, _: check_tables(job, tables, form),
        theirs=commands != first_sync,
        once=commands == sling,
    )


def nothing_new(dialect: str, mode: str, count: int) -> Route:
    def commands(job: Job) -> list[Command]:
        name = f"{dialect}-{mode}"
        target = {"warehouse-dir": str(job.shop.scratch / name), "as-parquetfile": True}
        keys: dict[str, object] = {"to": target, "mode": mode, "check-column": "id" if mode == "append" else "seen_at"}
        command = sync_command(job, many_tables(job, (CLICKS.sized(100),) * count), name, keys)
        job.shop.once(name, lambda: run(command, check=True, capture_output=True))
        return [command]

    label = f"sync-{count}-unchanged-{mode}/m2"
    return Route(dialect, SMALL, label, commands, lambda _, printed: expect(printed.count("Nothing new."), count))


def plan_syncs(plan: Plan, rows: int, with_peers: bool) -> None:
    for dialect in SERVERS:
        for form in (CSV, PARQUET):
            ours = plan.add(first_copy(dialect, mixed(rows), "sync-mixed", first_sync, form))
            plan.targets.append(Target(ours, "peak_mb", PEAK_MB))
            for peer in ([duckdb, sling] if form == CSV else [duckdb]) if with_peers else []:
                theirs = plan.add(first_copy(dialect, mixed(rows), f"sync-mixed-{peer.__name__}", peer, form))
                plan.targets.append(Target(ours, "wall", 0.5, theirs))
        some, many = (
            plan.add(first_copy(dialect, (SMALL,) * count, f"sync-{count}-tables", first_sync, PARQUET))
            for count in (500, 5000)
        )
        plan.targets += [Target(many, "wall", 11, some), Target(many, "peak_mb", PEAK_MB)]
        plan.targets += [Target(plan.add(nothing_new(dialect, mode, 1000)), "wall", 3) for mode in ("append", "merge")]
