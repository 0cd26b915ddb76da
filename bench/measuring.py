"""Runs one route once, and checks what it delivered."""

import json
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import astuple, dataclass

from bench import stopwatch
from bench.checking import WrongResultError
from bench.route import Job, Route
from rig import Database, ServerDatabase


@dataclass(frozen=True)
class Sample:
    wall: float
    client: float
    server: float
    peak_mb: float
    output_mb: float


def median(samples: list[Sample]) -> Sample:
    return Sample(*map(statistics.median, zip(*map(astuple, samples), strict=True)))


def server_seconds(db: Database) -> float:
    if not isinstance(db, ServerDatabase):
        return 0
    # A backend that is exiting is counted neither by itself nor by its parent.
    time.sleep(0.1)
    return db.server.cpu_seconds()


def measure(route: Route, job: Job) -> Sample:
    shutil.rmtree(job.target, ignore_errors=True)
    command = [sys.executable, "-I", "-S", stopwatch.__file__, json.dumps(route.commands(job))]
    before = server_seconds(job.db)
    # An Avro import leaves its schema in the current folder.
    run = subprocess.run(command, capture_output=True, text=True, cwd=job.shop.scratch)
    server = server_seconds(job.db) - before
    if run.returncode != 0:
        raise WrongResultError(f"It failed:\n{run.stderr[-2000:]}")
    if "Reading on one connection" in run.stderr:
        print(f"{route.name}: {run.stderr}", file=sys.stderr)
    sample = Sample(
        server=server,
        output_mb=sum(part.stat().st_size for part in job.target.glob("*")) / 2**20,
        **json.loads(run.stdout.splitlines()[-1]),
    )
    print(f"  {route.name}: {sample.wall:.2f} s", file=sys.stderr)
    route.check(job, run.stdout)
    return sample
