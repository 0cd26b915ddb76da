"""Imports to Kafka and HBase. The servers share the machine, and no figure counts their processor time."""

import itertools
import shutil
import sys
import time
from collections.abc import Mapping
from pathlib import Path

import pyarrow as pa

from bench.formats import TEXT
from bench.imports import check_files
from bench.route import Command, Job, Plan, Route, Target
from bench.tables import LINEITEM, Table
from rig.hbase import HBase
from rig.kafka import Kafka
from rig.server import HOST

# HBase takes a row about this many times slower than Kafka does.
HBASE_SHARE = 10
FAMILY = "d"
POST = (
    "import http.client, sys; c = http.client.HTTPConnection(sys.argv[1]);"
    "c.request('POST', '/', '\\0'.join(sys.argv[2:])); sys.exit(c.getresponse().status != 200)"
)
NUMBERS = itertools.count()


def kafka(job: Job) -> Kafka:
    server: Kafka = job.shop.once(Kafka, lambda: job.shop.stack.enter_context(Kafka(at_full_speed=True)))
    return server


def hbase(job: Job) -> HBase:
    server: HBase = job.shop.once(HBase, lambda: job.shop.stack.enter_context(HBase(at_full_speed=True)))
    return server


def kafka_route(table: Table, by_ladle: bool) -> Route:
    """The other sender is Kafka's own producer, in a JVM that is already running, with the lines ready in a file."""
    topics: list[str] = []

    def commands(job: Job) -> list[Command]:
        server = kafka(job)
        topics.append(f"bench{next(NUMBERS)}")
        server.create(topics[-1], 2)
        if by_ladle:
            target = ("--kafka-topic", topics[-1], "--kafka-brokers", server.brokers)
            return [job.ladle("import", "--table", table.name, "-m", 2, *target)]
        lines = shutil.copy(job.imported("--table", table.name, "-m", 1) / "part-m-00000", server.folder / "lines")
        return [[sys.executable, "-I", "-c", POST, f"{HOST}:{server.control_port}", "send", topics[-1], str(lines)]]

    def check(job: Job, _printed: str) -> None:
        while kafka(job).has_open_transaction(topics[-1]):
            time.sleep(0.05)
        job.target.mkdir()
        with (job.target / "part-messages").open("wb") as file:
            file.writelines((message.value or b"") + b"\n" for message in kafka(job).read(topics[-1]))
        kafka(job).request("delete", topics.pop())
        check_files(job, TEXT)

    return Route("postgres", table, "kafka/m2" if by_ladle else "kafka-java-producer", commands, check)


def check_cells(job: Job, cells_by_key: Mapping[str, Mapping[str, str | bytes]]) -> None:
    key_names = job.table.key.split(", ")
    rows = [{**cells, **dict(zip(key_names, key.split("_"), strict=True))} for key, cells in cells_by_key.items()]

    def read_back(_: Path, names: list[str]) -> list[pa.RecordBatch]:
        return [pa.RecordBatch.from_pylist(rows, pa.schema((name, pa.string()) for name in names))]

    job.shop.checker.files([job.target], read_back, job.table)


def hbase_route(table: Table) -> Route:
    def commands(job: Job) -> list[Command]:
        hbase(job).create(table.name, FAMILY)
        target = ("--hbase-table", table.name, "--column-family", FAMILY, "--hbase-url", hbase(job).url)
        return [job.ladle("import", "--table", table.name, "-m", 2, *target, "--hbase-row-key", table.key)]

    def check(job: Job, _printed: str) -> None:
        check_cells(job, {key.decode(): cells for key, cells in hbase(job).scan(table.name, FAMILY).items()})
        hbase(job).request("drop", table.name)

    return Route("postgres", table, "hbase/m2", commands, check)


def plan_services(plan: Plan, rows: int) -> None:
    table = LINEITEM.sized(rows)
    to_kafka, by_java = (plan.add(kafka_route(table, by_ladle)) for by_ladle in (True, False))
    to_hbase = plan.add(hbase_route(LINEITEM.sized(rows // HBASE_SHARE)))
    plan.targets += [
        # Ladle's wall also holds reading the table.
        Target(to_kafka, "wall", 1.5, by_java),
        # For the rest of the time, Ladle waits for the gateway.
        Target(to_hbase, "client", 0.2, to_hbase, "wall"),
        Target(to_kafka, "peak_mb", 384),
        Target(to_hbase, "peak_mb", 384),
    ]
