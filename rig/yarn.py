"""Hadoop's mini YARN cluster: a resource manager, two node managers and a history server, in one JVM."""

import re
import shlex
import shutil
import signal
from contextlib import suppress
from pathlib import Path

from rig import jvm
from rig.hdfs import SUPERUSER, Hdfs
from rig.server import Daemon, free_port

QUEUES = ("default", "nightly")
NODE_MB = 4096
STAGING = "/tmp/staging"
LOG4J = """log4j.rootLogger=${hadoop.root.logger}
log4j.logger.org.apache.hadoop.yarn.server.resourcemanager.RMAppManager$ApplicationSummary=INFO
log4j.appender.console=org.apache.log4j.ConsoleAppender
log4j.appender.console.target=System.err
log4j.appender.console.layout=org.apache.log4j.PatternLayout
log4j.appender.console.layout.ConversionPattern=%d{ISO8601} %p %c{2}: %m%n
"""


class Yarn(Daemon):
    """`home` is a HADOOP_HOME with the hadoop command, the streaming jar and the site's files.

    `preload` is a library for every JVM, which keeps on loopback those servers that have no setting for it.
    """

    product = "YARN"
    # The node managers then end their containers.
    stop_signal = signal.SIGTERM

    def __init__(self, hdfs: Hdfs, preload: Path) -> None:
        self.hdfs = hdfs
        self.preload = preload

    # The web applications of one JVM take over each other's requests, so these two read files instead.
    def summary(self, application: str) -> dict[str, str]:
        """What the resource manager has logged of an application that has ended. Empty until then."""
        line = re.search(rf"appId={application},.*", (self.folder / "log").read_text(errors="replace"))
        return dict(re.findall(r"(\w+)=([^,]*)", line[0])) if line else {}

    def history(self, application: str, ending: str) -> str:
        """The job's history file whose name has that ending, such as ".jhist" or "_conf.xml". It may be empty yet."""
        job = application.replace("application", "job")
        # The history server may be moving it.
        with suppress(RuntimeError):
            names = self.hdfs.dfs("-ls", "-R", "-C", f"{STAGING}/history").split()
            return "".join(self.hdfs.dfs("-cat", name) for name in names if job in name and name.endswith(ending))
        return ""

    def _bring_up(self) -> None:
        self.home = self.folder / "hadoop"
        self.conf = self.home / "etc" / "hadoop"
        shutil.copytree(self.hdfs.conf, self.conf)
        (self.conf / "log4j.properties").write_text(LOG4J)
        self._write_sites()

        jars = jvm.class_path(jvm.SOURCES / "yarn.xml").split(":")
        (streaming,) = (jar for jar in jars if "hadoop-streaming" in jar)
        libraries = ":".join(jar for jar in jars if jar != streaming)
        tools = self.home / "share" / "hadoop" / "tools" / "lib"
        tools.mkdir(parents=True)
        shutil.copy(streaming, tools)
        self._write_command(libraries)

        self.hdfs.dfs("-mkdir", "-p", STAGING)
        self.hdfs.dfs("-chmod", "777", STAGING)
        classes = jvm.compiled(jvm.SOURCES / "MiniYarn.java", libraries)
        ready = self.folder / "ready"
        java = jvm.java_command(self.folder, 768, self.conf, classes, libraries)
        self._serve(
            [*java, "-Dhadoop.root.logger=WARN,console", "MiniYarn", str(ready)],
            ready.stat,
            JAVA_HOME=str(jvm.java_home()),
            HADOOP_USER_NAME=SUPERUSER,
            LD_PRELOAD=str(self.preload),
        )

    def _write_command(self, libraries: str) -> None:
        java = shlex.join(jvm.java_command(self.folder, 256, self.conf, libraries))
        script = self.home / "bin" / "hadoop"
        script.parent.mkdir()
        script.write_text(
            "#!/bin/sh\n"
            'if [ "$1" = jar ]; then shift; set -- org.apache.hadoop.util.RunJar "$@"; fi\n'
            f'exec {java} -Dhadoop.root.logger="${{HADOOP_ROOT_LOGGER:-INFO,console}}" "$@"\n'
        )
        script.chmod(0o755)

    def _write_sites(self) -> None:
        def address() -> str:
            return f"localhost:{free_port()}"

        manager = {
            f"yarn.resourcemanager.{part}address": address()
            for part in ("", "scheduler.", "resource-tracker.", "admin.")
        }
        jvm.write_site(
            self.conf / "yarn-site.xml",
            manager
            | {
                "yarn.resourcemanager.webapp.address": address(),
                "yarn.resourcemanager.nodemanagers.heartbeat-interval-ms": 100,
                "yarn.is.minicluster": True,
                "yarn.minicluster.fixed.ports": True,
                "yarn.minicluster.yarn.nodemanager.resource.memory-mb": NODE_MB,
                "yarn.scheduler.minimum-allocation-mb": 256,
                "yarn.nodemanager.env-whitelist": "JAVA_HOME,PATH,LD_PRELOAD",
                "yarn.nodemanager.disk-health-checker.enable": False,
                "yarn.nodemanager.container-monitor.enabled": False,
                "yarn.client.application-client-protocol.poll-interval-ms": 50,
            },
        )
        queues = "yarn.scheduler.capacity.root"
        jvm.write_site(
            self.conf / "capacity-scheduler.xml",
            {"yarn.scheduler.capacity.maximum-am-resource-percent": 1, f"{queues}.queues": ",".join(QUEUES)}
            | {f"{queues}.{queue}.capacity": 100 // len(QUEUES) for queue in QUEUES}
            | {f"{queues}.{queue}.user-limit-factor": len(QUEUES) for queue in QUEUES},
        )
        small = " ".join([*jvm.QUICK, "-XX:-UsePerfData", "-Xmx256m", "-Djava.net.preferIPv4Stack=true"])
        jvm.write_site(
            self.conf / "mapred-site.xml",
            {
                "mapreduce.framework.name": "yarn",
                "mapreduce.jobhistory.address": address(),
                "mapreduce.jobhistory.admin.address": address(),
                "mapreduce.jobhistory.webapp.address": address(),
                "mapreduce.jobhistory.minicluster.fixed.ports": True,
                "mapreduce.jobhistory.jhist.format": "json",
                "mapreduce.map.memory.mb": 1024,
                "mapreduce.map.java.opts": small,
                "mapreduce.client.submit.file.replication": 1,
                "yarn.app.mapreduce.am.staging-dir": STAGING,
                "yarn.app.mapreduce.am.resource.mb": 512,
                "yarn.app.mapreduce.am.command-opts": small,
            },
        )
