"""The mode log beside Debezium and apitap. Each run has a new table, a first copy of it, and then a backlog."""

import json
import re
import shutil
import signal
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen, run
from urllib.request import urlopen

from bench import peers
from bench.changes import NAME, ORDERS, Changes
from bench.checking import WrongResultError, expect
from bench.clients import plain_url
from bench.formats import read_parquet
from bench.loading import ensure_loaded
from bench.route import SERVERS, Command, Job, Plan, Route, Target
from bench.services import kafka
from bench.shapes import NARROW
from bench.syncs import PEAK_MB, sync_command
from rig import Postgres, ServerDatabase
from rig.iceberg import Iceberg
from rig.jvm import class_path, compiled, java_home
from rig.s3 import S3
from rig.server import HOST, PASSWORD, USER

CPU_PER_MILLION = 1.2
FOLLOWED_PER_SECOND = 20_000
NAMESPACE = "captured"
TOPICS = count()
Keys = dict[str, object]


def source_of(job: Job) -> ServerDatabase:
    assert isinstance(job.db, ServerDatabase)
    return job.db


def bootstrap(command: Command) -> Command:
    done = run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise WrongResultError(f"Its first run failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
    return command


@dataclass(frozen=True)
class Destination:
    """`empty` gives the keys that name it in a sync's file, and `url` is what apitap calls it."""

    name: str
    empty: Callable[[Job], Keys]
    check: Callable[[Job], None]
    url: Callable[[Job], str] = lambda _: ""


def warehouse(job: Job) -> ServerDatabase:
    """Another server than the source, whose processor time no figure counts."""

    def start() -> ServerDatabase:
        return ServerDatabase(job.shop.stack.enter_context(Postgres(cache_mb=1024)), "postgres", "sslmode=disable")

    db: ServerDatabase = job.shop.once(warehouse, start)
    return db


def empty_warehouse(job: Job) -> Keys:
    db = warehouse(job)
    ensure_loaded(job.shop.checker.duck, db, job.table, job.shop.scratch)
    db.run(f"DROP TABLE IF EXISTS {NAME}, _apitap_state; CHECKPOINT")
    return {"to": {"connect": db.url, "username": db.user, "password": db.password}}


def lake(job: Job) -> tuple[S3, Iceberg]:
    """apitap writes Iceberg only through a REST catalog, and only to S3."""

    def start() -> tuple[S3, Iceberg]:
        s3 = job.shop.stack.enter_context(S3())
        return s3, job.shop.stack.enter_context(Iceberg(s3, warehouse_in_s3=True))

    servers: tuple[S3, Iceberg] = job.shop.once(lake, start)
    return servers


def empty_lake(job: Job) -> Keys:
    s3, catalog = lake(job)
    if catalog.client.table_exists((NAMESPACE, NAME)):
        catalog.client.drop_table((NAMESPACE, NAME))
    return {"to": {"iceberg-catalog": catalog.url, "iceberg-namespace": NAMESPACE}, "properties": s3.site}


def lake_url(job: Job) -> str:
    s3, catalog = lake(job)
    keys = f"access_key_id={USER}&secret_access_key={PASSWORD}&region=us-east-1"
    return f"iceberg://{HOST}:{catalog.port}/{NAMESPACE}?endpoint=http://{HOST}:{s3.port}&{keys}"


def check_lake(job: Job) -> None:
    """PyIceberg cannot read apitap's equality deletes, so Ladle compares that table."""
    s3, catalog = lake(job)
    table = catalog.client.load_table((NAMESPACE, NAME))
    if any(name.startswith("apitap") for name in table.properties):
        site = [f"-D{name}={value}" for name, value in (s3.site | {"ladle.merge.memory": 4 << 30}).items()]
        ends = ["--table", NAME, "--iceberg-catalog", catalog.url, "--iceberg-table", f"{NAMESPACE}.{NAME}"]
        done = run([job.shop.ladle, "verify", *site, *job.db.connect_args(), *ends], capture_output=True, text=True)
        expect(done.returncode and done.stdout + done.stderr, 0)
    else:
        job.shop.checker.files([job.target], lambda *_: table.scan().to_arrow_batch_reader(), job.table)


DIRECTORY = Destination(
    "parquet",
    lambda job: {"to": {"warehouse-dir": str(job.target), "as-parquetfile": True}},
    lambda job: job.shop.checker.files((job.target / NAME).glob("part-*"), read_parquet, job.table),
)
ICEBERG = Destination("iceberg", empty_lake, check_lake, lake_url)
DATABASE = Destination(
    "postgres",
    empty_warehouse,
    lambda job: job.shop.checker.table(warehouse(job), NAME, job.table),
    lambda job: plain_url(warehouse(job)),
)


def first_copy(job: Job, keys: Keys) -> Command:
    command = sync_command(job, source_of(job), "captured", {**keys, "mode": "log", "tables": [{"table": NAME}]})
    return bootstrap(bootstrap([*command, "--drop"])[:-1])


def ladle(job: Job, to: Destination, _changes: Changes) -> Command:
    return first_copy(job, to.empty(job))


def reload(job: Job, to: Destination, changes: Changes) -> Command:
    return [*ladle(job, to, changes), "--reload", NAME]


def apitap(job: Job, to: Destination, _changes: Changes) -> Command:
    to.empty(job)
    return bootstrap(peers.program_command(job, "apitap-log", job.db, queries=[NAME, to.url(job)]))


def debezium(job: Job, _to: Destination, changes: Changes) -> Command:
    """It is spared the first copy, and throws its events away."""
    db, here = source_of(job), Path(__file__).parent
    shutil.rmtree(folder := job.shop.scratch / "debezium", ignore_errors=True)
    folder.mkdir()
    if db.dialect == "postgres":
        db.run("DROP PUBLICATION IF EXISTS dbz_publication")
        own: Keys = {"connector.class": "io.debezium.connector.postgresql.PostgresConnector", "plugin.name": "pgoutput"}
        own |= {"database.dbname": db.name, "database.sslmode": "disable", "table.include.list": f"public.{NAME}"}
    else:
        own = {"connector.class": "io.debezium.connector.mysql.MySqlConnector", "database.server.id": 77}
        own |= {"database.ssl.mode": "disabled", "table.include.list": f"{db.name}.{NAME}"}
        own |= {"schema.history.internal": "io.debezium.storage.file.history.FileSchemaHistory"}
        own |= {"schema.history.internal.file.filename": folder / "history", "include.schema.changes": "false"}
    own |= {"database.hostname": HOST, "database.port": db.server.port, "database.user": USER}
    own |= {"database.password": PASSWORD, "offset.storage.file.filename": folder / "offsets"}
    libraries = class_path(here / "debezium.xml")
    classes = compiled(here / "CountChanges.java", libraries)
    java = [str(java_home() / "bin" / "java"), "-XX:+UseParallelGC", "-Xmx1g", "-cp", f"{classes}:{libraries}"]
    command = [*java, "CountChanges", *(f"{name}={value}" for name, value in own.items())]
    bootstrap([*command, "changes=0"])
    return [*command, f"changes={changes.count}"]


def backlog(
    dialect: str, changes: Changes, tool: Callable[[Job, Destination, Changes], Command], to: Destination
) -> Route:
    def commands(job: Job) -> list[Command]:
        changes.start(job.db)
        command = tool(job, to, changes)
        changes.make(job.db)
        return [command]

    def check(job: Job, printed: str) -> None:
        if tool == debezium:
            expect(re.findall(r"changes (\d+)", printed), [str(changes.count)])
            return
        expect("copied again" in printed, tool == reload)
        to.check(job)

    label = f"log-{changes.count}-{tool.__name__}" + ("" if tool == debezium else f"-{to.name}")
    theirs = tool in (apitap, debezium)
    return Route(f"{dialect}-log", changes.table, label, commands, check, theirs, once=tool == debezium)


def lags(job: Job, changes: Changes, keys: Keys) -> list[float]:
    """For each transaction, the seconds from its commit to when the sync counts it as committed."""
    changes.start(job.db)
    command = [*first_copy(job, keys), "--follow", "--metrics-address", f"{HOST}:0"]
    with Popen(command, stdout=DEVNULL, stderr=PIPE, text=True) as follower, ThreadPoolExecutor() as pool:
        assert follower.stderr
        (url,) = re.findall(r"http://\S+", follower.stderr.readline())

        def write() -> list[float]:
            start, commits = time.monotonic(), []
            with job.db.session() as session:
                for n, transaction in enumerate(changes.transactions()):
                    time.sleep(max(start + n * changes.per_transaction / FOLLOWED_PER_SECOND - time.monotonic(), 0))
                    session.run(transaction)
                    commits.append(time.monotonic())
            expect(commits[-1] - start < 1.05 * changes.count / FOLLOWED_PER_SECOND, True)
            return commits

        writer = pool.submit(write)
        arrivals: list[float] = []
        try:
            while len(arrivals) * changes.per_transaction < changes.count:
                time.sleep(0.02)
                with urlopen(url) as reply:
                    arrived = sum(map(int, re.findall(rb"changes_total\{.*\} (\d+)", reply.read())))
                arrivals += [time.monotonic()] * (arrived // changes.per_transaction - len(arrivals))
        finally:
            follower.send_signal(signal.SIGTERM)
        return [arrival - commit for commit, arrival in zip(writer.result(), arrivals, strict=True)]


def lag_report(job: Job, changes: Changes) -> str:
    found = {"PostgreSQL": lags(job, changes, DATABASE.empty(job))}
    DATABASE.check(job)
    topic = f"captured{next(TOPICS)}"
    kafka(job).create(topic, 2)
    found["Kafka"] = lags(job, changes, {"to": {"kafka-topic": topic, "kafka-brokers": kafka(job).brokers}})
    operations = (json.loads(message.value)["op"] for message in kafka(job).read(topic) if message.value)
    expect(sum(operation != "r" for operation in operations), changes.count)
    figures = (f"into {to} {sum(all) / len(all):.2f} s, at most {max(all):.2f} s" for to, all in found.items())
    return f"Mean lag from {job.db.dialect} at {FOLLOWED_PER_SECOND:,} changes a second: {'; '.join(figures)}."


def plan_captures(plan: Plan, rows: int, with_peers: bool, tenfold: bool) -> None:
    def filling(number: int) -> Changes:
        """Every row that stays is new or updated."""
        number = max(number // 1000, 1) * 1000
        return Changes(ORDERS.sized(number * 9 // 10), number)

    many, followed = filling(rows // 3), filling(rows * 2 // 15)
    few = Changes(ORDERS.sized(rows), max(rows // 1000, 1) * 10, 10 if rows % 100_000 else 1000)
    for dialect in SERVERS:
        ours = {to: plan.add(backlog(dialect, many, ladle, to)) for to in (DIRECTORY, ICEBERG, DATABASE)}
        for route in ours.values():
            plan.targets.append(Target(route, "client", CPU_PER_MILLION * many.count / 1e6))
            plan.targets.append(Target(route, "peak_mb", PEAK_MB))
        if with_peers:
            plan.targets += [
                Target(ours[ICEBERG], "client", 1 / 20, plan.add(backlog(dialect, many, debezium, ICEBERG))),
                Target(ours[DATABASE], "wall", 1, plan.add(backlog(dialect, many, apitap, DATABASE))),
            ]
        # apitap does not take MySQL's changes to Iceberg.
        if with_peers and dialect == "postgres":
            plan.targets.append(Target(ours[ICEBERG], "wall", 0.5, plan.add(backlog(dialect, many, apitap, ICEBERG))))
        for to in (ICEBERG, DATABASE):
            catching_up, reloading = (plan.add(backlog(dialect, few, tool, to)) for tool in (ladle, reload))
            plan.targets.append(Target(catching_up, "wall", 0.2, reloading))
        plan.add(replace(backlog(dialect, followed, ladle, DATABASE), epilogue=lambda job: lag_report(job, followed)))
        if tenfold:
            size = many.count * 10
            whole = Changes(NARROW.sized(size * 9 // 10), size, per_transaction=size)
            for to in (DIRECTORY, ICEBERG, DATABASE):
                route = plan.add(replace(backlog(dialect, whole, ladle, to), once=True))
                plan.targets.append(Target(route, "peak_mb", PEAK_MB))
