"""Imports to HDFS, S3, FTP, SFTP and Hive, beside the same to a local directory. The servers share the machine."""

import shutil
from collections.abc import Callable, Mapping

from pyarrow import fs

from bench.checking import expect
from bench.formats import MAIN_FORMATS, Format
from bench.imports import SMALL, import_route
from bench.route import Command, Job, Plan, Route, Target
from bench.tables import LINEITEM, Table
from rig.ftp import Ftp, Sftp
from rig.hdfs import Hdfs
from rig.hive import Hive4
from rig.s3 import BUCKET, S3
from rig.server import USER

REMOTE = "/tmp/bench"


def hdfs(job: Job) -> Hdfs:
    return job.shop.server(Hdfs)


def s3(job: Job) -> S3:
    return job.shop.server(S3)


def ftp(job: Job) -> Ftp:
    return job.shop.server(Ftp)


def sftp(job: Job) -> Sftp:
    return job.shop.server(Sftp)


def hive(job: Job) -> Hive4:
    server: Hive4 = job.shop.once(Hive4, lambda: job.shop.stack.enter_context(Hive4(hdfs=hdfs(job))))
    return server


def import_with(job: Job, site: Mapping[str, object], *options: str, source: tuple[str, ...] = ()) -> list[Command]:
    program, tool, *rest = job.ladle("import", *(source or ("--table", job.table.name)), "-m", 2, *options)
    return [[program, tool, *(f"-D{name}={value}" for name, value in site.items()), *rest]]


def fetch_from_hdfs(job: Job) -> None:
    copy = hdfs(job).folder / "copy"
    hdfs(job).dfs("-get", REMOTE, copy)
    hdfs(job).dfs("-rm", "-r", REMOTE)
    shutil.move(copy, job.target)


def fetch_from_s3(job: Job) -> None:
    job.target.mkdir()
    fs.copy_files(BUCKET + REMOTE, str(job.target), source_filesystem=s3(job).client)
    s3(job).client.delete_dir(BUCKET + REMOTE)


STORES: dict[str, tuple[Callable[[Job], Hdfs | S3 | Ftp | Sftp], Callable[[Job], object]]] = {
    "ftp": (ftp, lambda job: shutil.move(f"{ftp(job).files}{REMOTE}", job.target)),
    "sftp": (sftp, lambda job: shutil.move(f"{sftp(job).files}{REMOTE}", job.target)),
    "hdfs": (hdfs, fetch_from_hdfs),
    "s3": (s3, fetch_from_s3),
}


def store_route(store: str, table: Table, form: Format) -> Route:
    server, fetch = STORES[store]
    local = import_route("postgres", table, form)

    def commands(job: Job) -> list[Command]:
        return import_with(job, server(job).site, "--target-dir", server(job).uri + REMOTE, *form.options)

    def check(job: Job, printed: str) -> None:
        fetch(job)
        local.check(job, printed)

    return Route("postgres", table, f"{store}-{form.name}/m2", commands, check)


def hive_route(way: str) -> Route:
    def commands(job: Job) -> list[Command]:
        site = hdfs(job).site | {"fs.permissions.umask-mode": "000"}
        if way == "metastore":
            return import_with(job, site | {"hive.metastore.uris": hive(job).metastore}, "--hive-import")
        return import_with(job, site, "--hive-import", "--hs2-url", hive(job).url, "--hs2-user", USER)

    def check(job: Job, _printed: str) -> None:
        query = f"SELECT l_orderkey, l_linenumber, l_extendedprice, l_comment FROM {SMALL.name}"
        expect(sorted(tuple(map(str, row)) for row in hive(job).query(query)), sorted(job.db.query(query)))
        hive(job).query(f"DROP TABLE {SMALL.name}")

    return Route("postgres", SMALL, f"hive-{way}/m2", commands, check)


def partitions_route(table: Table) -> Route:
    query = f"SELECT l_orderkey, l_comment, l_partkey % 1000 AS part FROM {table.name} WHERE $CONDITIONS"

    def commands(job: Job) -> list[Command]:
        site = hdfs(job).site | {"fs.permissions.umask-mode": "000", "hive.metastore.uris": hive(job).metastore}
        hive(job).query("DROP TABLE IF EXISTS parts")
        hive(job).query(
            "CREATE TABLE parts (l_orderkey BIGINT, l_comment STRING) PARTITIONED BY (part INT) STORED AS ORC"
        )
        return import_with(
            job, site, "--hcatalog-table", "parts", "--split-by", "l_orderkey", source=("--query", query)
        )

    def check(job: Job, _printed: str) -> None:
        expect(len(hive(job).query("SHOW PARTITIONS parts")), 1000)
        found = hive(job).query("SELECT l_orderkey, l_comment, part FROM parts WHERE part = 7")
        expected = job.db.query(query.replace("$CONDITIONS", "l_partkey % 1000 = 7"))
        expect(sorted(tuple(map(str, row)) for row in found), sorted(expected))

    return Route("postgres", table, "hive-1000-partitions/m2", commands, check, once=True)


def plan_stores(plan: Plan, rows: int) -> None:
    table = LINEITEM.sized(rows)
    for form in MAIN_FORMATS:
        local = plan.add(import_route("postgres", table, form))
        for store in STORES:
            route = plan.add(store_route(store, table, form))
            plan.targets += [Target(route, "client", 1.3, local), Target(route, "peak_mb", 384)]
    plan.targets.append(Target(plan.add(partitions_route(LINEITEM.sized(rows // 3))), "wall", 30))
    # The wall includes Hive's own work, and so is more than Ladle adds.
    plan.targets += [Target(plan.add(hive_route(way)), "wall", 1) for way in ("metastore", "server")]
