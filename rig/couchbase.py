"""CouchbaseMock, which Couchbase's makers test their clients on, and a Python that has their client."""

import json
from urllib.request import ProxyHandler, build_opener

from rig import jvm
from rig.network import require_loopback_only
from rig.packages import python_with
from rig.server import HOST, PASSWORD, Daemon, free_port

CLIENT = "couchbase==4.4.0"
BUCKET = "shop"


class Couchbase(Daemon):
    """Its nodes listen everywhere, so it starts only within `loopback_only`. What it needs is fetched when it is made.

    `environment` is that of a site with the client, and `options` are those that reach BUCKET.
    """

    product = "Couchbase"

    def __init__(self) -> None:
        self._libraries = jvm.class_path(jvm.SOURCES / "couchbase.xml")
        self.environment = {"LADLE_PYTHON": str(python_with(CLIENT))}

    def ask(self, path: str) -> dict[str, object]:
        with build_opener(ProxyHandler({})).open(f"http://{HOST}:{self._port}/mock/{path}", timeout=60) as reply:
            answer: dict[str, object] = json.load(reply)
        return answer

    def documents(self, *keys: str) -> dict[str, str]:
        """Those of the keys that it has, by the mock's own account."""
        found = {}
        for key in keys:
            copies = self.ask(f"keyinfo?Bucket={BUCKET}&Key={key}")["payload"]
            assert isinstance(copies, list)
            for copy in filter(None, copies):
                if copy.get("Cache"):
                    found[key] = copy["Cache"]["Value"]
        return found

    def _bring_up(self) -> None:
        require_loopback_only()
        self._port = free_port()
        command = [*jvm.java_command(self.folder, 512, self._libraries), "com.couchbase.mock.CouchbaseMock"]
        command += ["--host", HOST, "--port", str(self._port), "--nodes", "2", "--replicas", "0", "--cccp"]
        self._serve(
            [*command, "--buckets", f"{BUCKET}:{PASSWORD}:couchbase"], lambda: self.ask("get_mcports?bucket=shop")
        )
        ports = self.ask(f"get_mcports?bucket={BUCKET}")["payload"]
        assert isinstance(ports, list)
        self.url = f"couchbase://{HOST}:{ports[0]}"
        self.options = ["--couchbase-url", self.url, "--couchbase-password", PASSWORD, "--couchbase-bucket", BUCKET]
