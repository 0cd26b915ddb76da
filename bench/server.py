"""The server: an import through it, and its answers while many clients poll."""

import asyncio
import json
import math
import os
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import pyarrow as pa
from pyarrow import csv

from bench.formats import TEXT
from bench.imports import PEAK_MB, import_route
from bench.report import markdown_table
from bench.route import Command, Job, Plan, Route, Target
from bench.tables import LINEITEM
from rig import ServerDatabase
from rig.server import HOST, free_port

RUNS = 10_000
CLIENTS = 50
POLL_SECONDS = 0.1
LOAD_SECONDS = 20
PATIENCE_SECONDS = 10
LATENCY_MS = 20
IDLE_MB = 80
TRANSFERS = ("first", "second")

# The server is a child here, so that its time and memory, and those of its workers, are counted.
SERVE_ONE_SCRIPT = """
"$0" server run >/dev/null 2>&1 &
until (: <"/dev/tcp/$2/$SQOOP_HTTP_PORT") 2>/dev/null; do kill -0 $! || exit 1; sleep 0.005; done
"$0" shell "$1"; status=$?
kill $!; wait; exit $status
"""


def read_sqoop2_text(file: Path, names: list[str]) -> Iterable[pa.RecordBatch]:
    """For tables whose text has no control characters."""
    if file.stat().st_size > 0:
        strings = csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()),
            null_values=["NULL"],
            strings_can_be_null=True,
            quoted_strings_can_be_null=False,
        )
        quoting = csv.ParseOptions(quote_char="'", escape_char="\\", double_quote=False)
        yield from csv.open_csv(file, csv.ReadOptions(column_names=names), quoting, strings)


class Home:
    """A $LADLE_HOME with a port of its own."""

    def __init__(self, job: Job) -> None:
        self.job = job
        self.path = Path(tempfile.mkdtemp(dir=job.shop.scratch))
        self.port = free_port()

    def command(self, *words: object) -> Command:
        port = [f"{name}={self.port}" for name in ("SQOOP_HTTP_PORT", "SQOOP2_PORT")]
        places = [f"{name}={self.path}" for name in ("HOME", "LADLE_HOME", "SQOOP_CONF_DIR")]
        return ["/usr/bin/env", *port, *places, f"SQOOP2_HOST={HOST}", *map(str, words)]

    def ladle(self, *args: object) -> None:
        done = subprocess.run(self.command(self.job.shop.ladle, *args), capture_output=True, text=True)
        if done.returncode != 0:
            raise SystemExit(f"ladle {args[0]} failed:\n{done.stderr}")

    def script(self, name: str, *lines: str) -> Path:
        path = self.path / f"{name}.sqoop"
        path.write_text("\n".join(lines))
        return path

    def start_script(self, name: str) -> Path:
        return self.script(name, "set option -n poll-timeout -v 20", f"start job -n {name} -s")

    def in_new_server(self, script: Path) -> Command:
        return self.command("bash", "-c", SERVE_ONE_SCRIPT, self.job.shop.ladle, script, HOST)

    def create_jobs(self, targets: dict[str, Path]) -> None:
        db = self.job.db
        assert isinstance(db, ServerDatabase)
        inputs = {"jdbcDriver": "native", "connectionString": db.url, "username": db.user, "password": db.password}
        login = " ".join(f"--link-linkConfig-{name} {value}" for name, value in inputs.items())
        source = f"--from-fromJobConfig-tableName {self.job.table.name} --driver-throttlingConfig-numExtractors 2"
        script = self.script(
            "setup",
            f"create link -c generic-jdbc-connector --name db {login}",
            "create link -c hdfs-connector --name files --link-linkConfig-uri file:///",
            *(
                f"create job -f db -t files --name {name} {source} --to-toJobConfig-outputDirectory '{target}'"
                for name, target in targets.items()
            ),
        )
        subprocess.run(self.in_new_server(script), check=True, stdout=subprocess.DEVNULL)

    @contextmanager
    def serving(self) -> Iterator[int]:
        """Gives the server's process id."""
        self.ladle("server", "start")
        try:
            yield int((self.path / "server.pid").read_text())
        finally:
            self.ladle("server", "stop")


def check_transfer(job: Job, target: Path) -> None:
    job.shop.checker.files(target.iterdir(), read_sqoop2_text, job.table)


def plan_server(plan: Plan, rows: int) -> None:
    """The time includes starting and stopping the server and the shell."""

    def commands(job: Job) -> list[Command]:
        home = Home(job)
        home.create_jobs({"import": job.target})
        return [home.in_new_server(home.start_script("import"))]

    table = LINEITEM.sized(rows)
    route = Route("postgres", table, "server-text/m2", commands, lambda job, _: check_transfer(job, job.target))
    served = plan.add(replace(route, epilogue=load_report))
    direct = plan.add(import_route("postgres", table, TEXT))
    plan.targets += [Target(served, "wall", 1.25, direct), Target(served, "peak_mb", PEAK_MB)]


def home_with_history(job: Job, targets: dict[str, Path]) -> Home:
    first, home = Home(job), Home(job)
    first.create_jobs(targets)
    file = first.path / "dump.json"
    first.ladle("repository", "repositorydump", "--include-sensitive", "-o", file)
    dump = json.loads(file.read_text())
    now = int(time.time() * 1000)
    counters = {"org.apache.sqoop.submission.counter.SqoopCounters": {"ROWS_WRITTEN": job.table.rows}}
    dump["submissions"]["submissions"] = [
        {
            "job-name": TRANSFERS[n % len(TRANSFERS)],
            "status": "SUCCEEDED",
            "creation-date": now - n * 5000,
            "last-update-date": now - n * 5000 + 2000,
            "counters": counters,
        }
        for n in range(1, RUNS + 1)
    ]
    file.write_text(json.dumps(dump))
    home.ladle("repository", "repositoryload", "-i", file)
    return home


@dataclass
class Polls:
    """One event loop plays every client, each on a connection of its own, so that no lock in Python adds to a time."""

    home: Home
    until: float
    seconds: list[float] = field(default_factory=list)
    while_running: int = 0
    failures: int = 0

    async def run(self) -> None:
        token = (self.home.path / "server.token").read_text().strip()
        await asyncio.gather(*(self._client(number, token) for number in range(CLIENTS)))

    async def _client(self, number: int, token: str) -> None:
        path = f"/sqoop/v1/job/{TRANSFERS[number % len(TRANSFERS)]}/status"
        request = f"GET {path} HTTP/1.1\r\nHost: {HOST}:{self.home.port}\r\nAuthorization: Bearer {token}\r\n\r\n"
        await asyncio.sleep(POLL_SECONDS * number / CLIENTS)
        while time.monotonic() < self.until:
            try:
                await self._connection(request.encode())
            except (OSError, EOFError, ValueError):
                self.failures += 1
                await asyncio.sleep(POLL_SECONDS)

    async def _connection(self, request: bytes) -> None:
        start = time.monotonic()
        reader, writer = await asyncio.open_connection(HOST, self.home.port)
        try:
            while start < self.until:
                writer.write(request)
                async with asyncio.timeout(PATIENCE_SECONDS):
                    head = (await reader.readuntil(b"\r\n\r\n")).lower()
                    length = re.match(rb"(?s)http/1.1 200 .*content-length: (\d+)", head)
                    if not length:
                        raise ValueError(head)
                    body = await reader.readexactly(int(length[1]))
                self.seconds.append(time.monotonic() - start)
                self.while_running += json.loads(body)["submissions"][0]["status"] == "RUNNING"
                await asyncio.sleep(start + POLL_SECONDS - time.monotonic())
                if b"connection: close" in head:
                    return
                start = time.monotonic()
        finally:
            writer.close()

    def percentile_ms(self, share: float) -> float:
        return sorted(self.seconds)[math.ceil(share * len(self.seconds)) - 1] * 1000


def resident_mb(pid: int) -> float:
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def load_report(job: Job, seconds: float = LOAD_SECONDS) -> str:
    """Polls while two imports of the job's table, which must be loaded, run again and again. Returns Markdown."""
    targets = {name: job.shop.scratch / f"load-{name}" for name in TRANSFERS}
    home = home_with_history(job, targets)

    def keep_transferring(name: str) -> int:
        script, count = home.start_script(name), 0
        while time.monotonic() < polls.until:
            shutil.rmtree(targets[name], ignore_errors=True)
            home.ladle("shell", script)
            count += 1
        return count

    with home.serving() as pid, ThreadPoolExecutor(len(TRANSFERS)) as pool:
        idle_before = resident_mb(pid)
        polls = Polls(home, time.monotonic() + seconds)
        counts = pool.map(keep_transferring, TRANSFERS)
        asyncio.run(polls.run())
        transfers = sum(counts)
        idle_after = resident_mb(pid)
    if not polls.while_running:
        raise SystemExit("No poll found a job running: use more rows")
    for target in targets.values():
        check_transfer(job, target)
        shutil.rmtree(target)

    def judged(measure: str, value: float, limit: float) -> list[str]:
        return [measure, f"{value:.3g}", str(limit), "met" if value <= limit else "**missed**"]

    rows = [
        ["Status, median ms", f"{polls.percentile_ms(0.5):.3g}", "", ""],
        judged("Status, 99th percentile ms", polls.percentile_ms(0.99), LATENCY_MS),
        judged("Failed requests", polls.failures, 0),
        judged("Idle server before, MB", idle_before, IDLE_MB),
        judged("Idle server after, MB", idle_after, IDLE_MB),
    ]
    return (
        f"{CLIENTS} clients each ask for a status every {POLL_SECONDS} s for {seconds} s, with {RUNS:,} runs in the "
        f"history, while two jobs import {job.table.name} {transfers} times in all. Of {len(polls.seconds):,} answers, "
        f"{polls.while_running / len(polls.seconds):.0%} found their job running.\n\n"
        + markdown_table(["Measure", "Value", "At most", "Target"], rows)
    )
