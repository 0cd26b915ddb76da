"""Other tools on the same imports, each on two connections and, where it can, with two writers."""

import json
import os
import socket
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from subprocess import run

from bench.clients import client, halves, plain_url
from bench.formats import PARQUET, TEXT, Format, Reader, read_csv, read_escaped, read_inserts, read_parquet
from bench.route import DIALECTS, SERVERS, Command, Job, Route
from bench.tables import Table
from rig import Database, ServerDatabase, SqliteDatabase
from rig.jdbc import jars_of
from rig.jvm import class_path, java_home
from rig.server import HOST, find_program

HERE = Path(__file__).parent
ENVIRONMENT = HERE.parent / "build" / "peers"
DRIVERS = {"postgres": "postgresql", "mysql": "mysql-connector"}
SLING_CSV = {"format": "csv", "header": False, "datetime_format": "2006-01-02 15:04:05.000000"}


def install() -> Path:
    python = ENVIRONMENT / "bin" / "python"
    if not python.exists():
        run([sys.executable, "-m", "venv", ENVIRONMENT], check=True)
    run([python, "-m", "pip", "install", "-q", "--disable-pip-version-check", "-r", HERE / "peers.txt"], check=True)
    return python


def program_command(job: Job, name: str, db: Database, form: Format = TEXT, queries: Sequence[str] = ()) -> Command:
    """One of those in peer_programs.py."""
    job.target.mkdir()
    task = {
        "dialect": db.dialect,
        "url": str(db.path) if isinstance(db, SqliteDatabase) else plain_url(db),
        "table": job.table.name,
        "queries": queries,
        "form": form.name,
        "target": str(job.target),
    }
    return [str(job.shop.once("peers", install)), "-I", str(HERE / "peer_programs.py"), name, json.dumps(task)]


def program(name: str) -> Callable[[Job, Format], list[Command]]:
    return lambda job, form: [program_command(job, name, job.db, form, halves(job.db, job.table))]


def psql(job: Job, _form: Format) -> list[Command]:
    job.target.mkdir()
    queries = halves(job.db, job.table)
    return [client(job.db, f"\\copy ({half}) to '{job.target}/part-{n}' csv") for n, half in enumerate(queries)]


def closed_port(job: Job) -> int:
    """A port of ours on which nothing listens."""
    held = job.shop.stack.enter_context(socket.socket())
    held.bind((HOST, 0))
    return int(held.getsockname()[1])


def sling_command(job: Job, *variables: str) -> Command:
    job.shop.once("peers", install)
    (binary,) = ENVIRONMENT.glob("lib/*/site-packages/sling_linux_amd64/bin/sling-linux-amd64")
    # Its check for updates has no switch, and so is given a proxy that refuses it.
    proxy = f"HTTPS_PROXY=http://{HOST}:{job.shop.once(closed_port, lambda: closed_port(job))}"
    settings = [proxy, "SLING_DISABLE_TELEMETRY=true", "SLING_LOADED_AT_COLUMN=false", f"HOME={job.shop.scratch}"]
    return ["/usr/bin/env", "-i", *settings, *variables, str(binary), "run"]


def sling(job: Job, _form: Format) -> list[Command]:
    options = json.dumps(SLING_CSV)
    start = [*sling_command(job), "--src-conn", plain_url(job.db)]
    return [
        [*start, "--src-stream", half, "--tgt-object", f"file://{job.target}/part-{n}.x", "--tgt-options", options]
        for n, half in enumerate(halves(job.db, job.table))
    ]


def mydumper(job: Job, _form: Format) -> list[Command]:
    assert isinstance(job.db, ServerDatabase)
    tool = find_program("mydumper", None, "install your system's package of that name")
    login = ["-h", HOST, "-P", job.db.server.port, "-u", job.db.user, "-p", job.db.password, "-B", job.db.name]
    work = ["-T", job.table.name, "-t", 2, "--rows", job.table.rows // 8, "--no-schemas", "--trx-consistency-only"]
    return [[tool, *map(str, [*login, *work, "-o", job.target])]]


def with_java(job: Job) -> Command:
    return ["/usr/bin/env", f"JAVA_HOME={java_home()}", f"HOME={job.shop.scratch}"]


def spark(job: Job, form: Format) -> list[Command]:
    assert isinstance(job.db, ServerDatabase)
    python = Path(os.environ["LADLE_SPARK_PREFIX"]) / "bin" / "python"
    (driver,) = jars_of(DRIVERS[job.db.dialect])
    conditions = [half.partition(" WHERE ")[2] for half in halves(job.db, job.table)]
    task = [driver, job.db.url, job.db.user, job.db.password, job.table.name, form.name, str(job.target), *conditions]
    return [[*with_java(job), f"SPARK_LOCAL_IP={HOST}", str(python), "-I", str(HERE / "spark_program.py"), *task]]


def sqoop(job: Job, _form: Format) -> list[Command]:
    classes = job.shop.scratch / "sqoop"
    classes.mkdir(exist_ok=True)
    jars = ":".join([class_path(HERE / "sqoop.xml"), *jars_of(DRIVERS[job.db.dialect]), str(classes)])
    java = [java_home() / "bin" / "java", "-XX:+UseParallelGC", "-Xmx2g", "-cp", jars, "org.apache.sqoop.Sqoop"]
    site = ["-Dmapreduce.local.map.tasks.maximum=2", f"-Dhadoop.tmp.dir={job.shop.scratch / 'hadoop'}"]
    table = ["--table", job.table.name, "--split-by", job.table.columns[0].name, "-m", 2, "--target-dir", job.target]
    # Or it would take the columns from MySQL 8 in the order of their names.
    table += ["--columns", ",".join(column.name for column in job.table.columns)]
    text = ["--optionally-enclosed-by", '"', "--escaped-by", "\\\\", "--bindir", classes, "--outdir", classes]
    command = [*java, "import", *site, *job.db.connect_args(), *table, *text, "--hadoop-mapred-home", classes]
    return [[*with_java(job), *map(str, command)]]


@dataclass(frozen=True)
class Peer:
    name: str
    commands: Callable[[Job, Format], list[Command]]
    dialects: tuple[str, ...] = SERVERS
    forms: tuple[Format, ...] = (TEXT, PARQUET)
    read_text: Reader = read_csv
    files: str = "part-*"
    # Several times as slow as the others, and so measured once and on one table.
    slow: bool = False

    def route(self, dialect: str, table: Table, form: Format) -> Route:
        def check(job: Job, _printed: str) -> None:
            read = read_parquet if form == PARQUET else self.read_text
            job.shop.checker.files(job.target.glob(self.files), read, table)

        label = f"{self.name}-{form.name}/m2"
        return Route(dialect, table, label, lambda job: self.commands(job, form), check, theirs=True, once=self.slow)


DUCKDB = Peer("duckdb", program("duckdb"), DIALECTS)
SQOOP = Peer("sqoop", sqoop, forms=(TEXT,), read_text=read_escaped, slow=True)
PEERS = (
    DUCKDB,
    Peer("adbc", program("adbc"), ("postgres",)),
    Peer("apitap", program("apitap")),
    Peer("connectorx", program("connectorx")),
    Peer("psql", psql, ("postgres",), (TEXT,)),
    Peer("mydumper", mydumper, ("mysql",), (TEXT,), read_inserts, "*.sql"),
    # For Parquet it downloads another program.
    Peer("sling", sling, forms=(TEXT,), slow=True),
    Peer("spark", spark, slow=True),
    SQOOP,
)
