"""A `sqoop metastore` on a free port, which ends with its `ladle`."""

import socket
import urllib.request

from rig.server import HOST, free_port
from tests.e2e.support.program import wait_until


class Metastore:
    def __init__(self, ladle):
        self.ladle = ladle
        self.port = free_port()
        self.url = f"jdbc:hsqldb:hsql://localhost:{self.port}/sqoop"
        self.args = ["--meta-connect", self.url]

    def start(self, *properties):
        self.running = self.ladle.start(
            f"-Dsqoop.metastore.server.port={self.port}", *properties, name="sqoop-metastore"
        )
        wait_until(self._listens, "the metastore listens")
        self.token = (self.ladle.home / ".ladle" / "server.token").read_text().strip()
        return self

    def _listens(self):
        assert self.running.process.poll() is None, self.running.wait().stderr
        with socket.socket() as probe:
            return probe.connect_ex((HOST, self.port)) == 0

    def shut_down(self):
        self.ladle.run("metastore", "--shutdown", name="sqoop").succeeded()
        self.running.wait().succeeded()

    def get(self, path):
        url = f"http://{HOST}:{self.port}/sqoop/v1/metastore/{path}"
        with urllib.request.urlopen(
            urllib.request.Request(url, headers={"Authorization": f"Bearer {self.token}"})
        ) as reply:
            return reply.read()
