"""A `ladle` whose site sends every job to a cluster, and ways to look into a run and to upset it."""

import json
import os
import re
import shlex
import signal
import sys
from contextlib import suppress
from pathlib import Path

from rig import jvm
from tests.e2e.support.program import BIN, wait_until
from tests.hadoop.stores import HdfsStore

RUNS = "/user/etl/.ladle/runs"


def application_of(output):
    return re.search(r"application_\d+_\d+", output)[0]


class Cluster(HdfsStore):
    """`nodes` is the folder below which tasks run."""

    def __init__(self, ladle, hdfs, nodes):
        super().__init__(ladle, hdfs)
        self.nodes = nodes
        ladle.environment["SQOOP_CONF_DIR"] = str(self.conf)
        ladle.environment["TMPDIR"] = str(ladle.home)
        jvm.write_site(self.conf / "sqoop-site.xml", {"ladle.runner": "yarn"})

    def run_files(self):
        self.server.dfs("-mkdir", "-p", RUNS)
        self.server.dfs("-chown", "-R", "etl", "/user/etl")
        return self.server.dfs("-ls", "-R", "-C", RUNS).split()

    def tasks(self):
        """The folders in /proc of the tasks that are running."""
        found = []
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                is_task = (process / "cmdline").read_bytes().endswith(b"/ladle\0yarn-task\0")
                if is_task and (process / "cwd").readlink().is_relative_to(self.nodes):
                    found.append(process)
        return found

    def await_rows(self, running, tasks):
        """Waits until so many tasks are in the middle of their rows."""

        def are_busy():
            assert running.process.poll() is None, running.wait().stderr
            with suppress(RuntimeError):  # A note was renamed during the listing.
                return sum(bool(re.search(r"/present\.1\..*\.[1-9]\d*$", name)) for name in self.run_files()) >= tasks

        wait_until(are_busy, "the tasks have rows")

    def kill_a_task(self):
        os.kill(int(self.tasks()[0].name), signal.SIGKILL)

    def export_args(self, db, *args, table="copies", source="out"):
        return ["export", *db.connect_args(), "--table", table, "--export-dir", f"{self.uri}/{source}", *args]

    def put_items(self, files, rows_each, source="out"):
        """Returns the rows, as the database will print them."""
        rows = [(str(n), f"label {n}") for n in range(files * rows_each)]
        for file in range(files):
            self.put(f"{source}/part-m-{file:05}", "".join(f"{a},{b}\n" for a, b in rows[file::files]).encode())
        return rows


class RealCluster(Cluster):
    def __init__(self, ladle, yarn):
        super().__init__(ladle, yarn.hdfs, yarn.folder)
        self.yarn = yarn
        del ladle.environment["HADOOP_CONF_DIR"]
        ladle.environment["HADOOP_HOME"] = str(yarn.home)

    def summary(self, application):
        return wait_until(lambda: self.yarn.summary(application), "the application has ended")

    def history(self, application, ending):
        return wait_until(lambda: self.yarn.history(application, ending), "the job's history is written")

    def event(self, application, kind):
        (line,) = re.findall(rf'^.*"type":"{kind}".*', self.history(application, ".jhist"), re.M)
        (event,) = json.loads(line)["event"].values()
        return event

    def counters(self, application):
        groups = self.event(application, "JOB_FINISHED")["totalCounters"]["groups"]
        return {counter["name"]: counter["value"] for group in groups for counter in group["counts"]}


class UnrulyCluster(Cluster):
    """Real HDFS, and tasks that unruly_hadoop.py starts."""

    def __init__(self, ladle, hdfs):
        super().__init__(ladle, hdfs, ladle.home.parent / "nodes")
        self.nodes.mkdir()
        home = ladle.home.parent / "hadoop"
        (home / "bin").mkdir(parents=True)
        (home / "hadoop-streaming.jar").touch()
        command = shlex.join([sys.executable, "-I", str(Path(__file__).with_name("unruly_hadoop.py"))])
        (home / "bin" / "hadoop").write_text(f'#!/bin/sh\nexec {command} "$@"\n')
        (home / "bin" / "hadoop").chmod(0o755)
        ladle.environment.update(
            HADOOP_HOME=str(home), UNRULY_WEB=hdfs.web[0], UNRULY_FOLDER=str(self.nodes), UNRULY_BUNDLE=str(BIN.parent)
        )
        self.behave()

    def behave(self, copies=1, slots=8):
        self.ladle.environment.update(UNRULY_COPIES=str(copies), UNRULY_SLOTS=str(slots))

    def attempts(self):
        return len(list(self.nodes.iterdir()))
