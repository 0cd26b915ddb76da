"""Accumulo's mini cluster, and its own Java client."""

import os
import signal
from pathlib import Path

from rig import jvm
from rig.control import ControlledServer
from rig.network import require_loopback_only
from rig.server import PASSWORD, free_port


class Accumulo(ControlledServer):
    """Its servers listen everywhere, so it starts only within `loopback_only`. Its jars are fetched when it is made.

    `environment` is that of a site with its client, and `options` are those that log in.
    """

    product = "Accumulo"
    # If the tests are killed, it then ends the processes that it has started.
    stop_signal = signal.SIGTERM

    def __init__(self, release: str = "2.1.4") -> None:
        super().__init__()
        libraries = jvm.class_path(jvm.SOURCES / "accumulo.xml", release=release)
        home = Path(os.environ["LADLE_JAVA11_PREFIX"]) / "lib" / "jvm" if release.startswith("1.") else jvm.java_home()
        self.environment = {"JAVA_HOME": str(home), "HADOOP_CLASSPATH": libraries, "LADLE_JAVA_OPTIONS": jvm.QUICK[0]}
        libraries += f":{jvm.compiled(jvm.SOURCES / 'Control.java', '.', '--release', '11')}"
        classes = jvm.compiled(jvm.SOURCES / "MiniAccumulo.java", libraries, "--release", "11", "-nowarn")
        self._command = [str(home / "bin" / "java"), "-Xmx256m", "-cp", f"{classes}:{libraries}", "MiniAccumulo"]

    def tables(self) -> list[str]:
        return [name.decode() for (name,) in self.request("tables")]

    def scan(self, table: str, family: str, *authorizations: str) -> dict[str, dict[str, str]]:
        rows: dict[str, dict[str, str]] = {}
        for key, found, qualifier, value in self.request("scan", table, *authorizations):
            if found.decode() == family:
                rows.setdefault(key.decode(), {})[qualifier.decode()] = value.decode()
        return rows

    def _bring_up(self) -> None:
        require_loopback_only()
        port = free_port()
        self.login = {"instance": "rig", "zookeepers": f"localhost:{port}", "user": "root", "password": PASSWORD}
        self.options = [word for name, value in self.login.items() for word in (f"--accumulo-{name}", value)]
        arguments = map(str, [self.control_port, self.folder / "data", port, PASSWORD])
        self._serve([*self._command, *arguments], self.tables, JAVA_TOOL_OPTIONS=f"{jvm.QUICK[0]} -XX:-UsePerfData")
        # Its own shutdown leaves ZooKeeper and the tablet server running.
        self._cleanup.callback(os.killpg, self._process.pid, signal.SIGKILL)
