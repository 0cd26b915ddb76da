"""PostgreSQL to text through its JDBC driver, beside a Java loop that only fetches the same rows."""

import re
from dataclasses import replace
from pathlib import Path

from bench.checking import expect
from bench.formats import TEXT
from bench.imports import import_route, main_tables
from bench.route import Command, Job, Plan, Route, Target
from bench.tables import Table
from rig.jdbc import GENERIC_MANAGER, jars_of
from rig.jvm import compiled, java_home

SLOWDOWN = 1.3
PEAK_MB = 512
# The system reports the peak of the larger process, so this limit keeps their sum within PEAK_MB.
EACH_PEAK_MB = PEAK_MB / 2


def bare_route(table: Table) -> Route:
    def commands(job: Job) -> list[Command]:
        (driver,) = jars_of("postgresql")
        classes = compiled(Path(__file__).with_name("BareLoop.java"), driver)
        java = [str(java_home() / "bin" / "java"), "-XX:+UseSerialGC", "-Xmx1g", "-cp", f"{classes}:{driver}"]
        return [[*java, "BareLoop", *job.db.connect_args()[1::2], f"SELECT * FROM {table.name}"]]

    def check(_job: Job, printed: str) -> None:
        expect(sum(map(int, re.findall(r"rows (\d+)", printed))), table.rows)

    return Route("postgres", table, "bridge-bare-java/m1", commands, check)


def bridge_route(table: Table, connections: int) -> Route:
    native = import_route("postgres", table, TEXT, connections)

    def commands(job: Job) -> list[Command]:
        variables = [f"JAVA_HOME={java_home()}", f"HADOOP_CLASSPATH={':'.join(jars_of('postgresql'))}"]
        return [["/usr/bin/env", *variables, *command, *GENERIC_MANAGER] for command in native.commands(job)]

    return replace(native, label=f"bridge-text/m{connections}", commands=commands)


def plan_bridge(plan: Plan, rows: int) -> None:
    for table in main_tables(rows):
        bare, one, two = map(plan.add, (bare_route(table), bridge_route(table, 1), bridge_route(table, 2)))
        plan.targets += [
            Target(one, "wall", SLOWDOWN, bare),
            Target(two, "wall", 1, one),
            *(Target(route, "peak_mb", EACH_PEAK_MB) for route in (one, two)),
        ]
