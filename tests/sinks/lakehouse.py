"""One test's namespace in the Iceberg catalog, and a relay that can spoil requests to that catalog."""

import http.client
import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from rig.server import HOST
from tests.e2e.support.output import column_texts


class Lake:
    """Imports go to the table `name`, through `url`. PyIceberg reads it, straight from the catalog."""

    def __init__(self, server, ladle, namespace):
        self.server = server
        self.ladle = ladle
        self.namespace = namespace
        self.name = f"{namespace}.items"
        self.url = server.url

    def args(self, db, *args, properties=(), source=("--table", "items")):
        settings = [f"-D{setting}" for setting in properties]
        target = ["--iceberg-catalog", self.url, "--iceberg-table", self.name]
        return ["import", *settings, *db.connect_args(), *source, *target, *args]

    def attempt(self, db, *args, **how):
        return self.ladle.run(*self.args(db, *args, **how))

    def load(self, db, *args, **how):
        return self.attempt(db, *args, **how).succeeded()

    def create(self, schema, **how):
        self.server.client.create_namespace_if_not_exists(self.namespace)
        return self.server.client.create_table(self.name, schema, **how)

    def exists(self):
        return self.server.client.table_exists(self.name)

    def table(self):
        return self.server.client.load_table(self.name)

    def rows(self, *row_filter):
        """As Python's values, sorted by the first column."""
        rows = self.table().scan(*row_filter).to_arrow().to_pylist()
        return sorted((tuple(row.values()) for row in rows), key=lambda row: row[0])

    def texts(self):
        return list(zip(*map(column_texts, self.table().scan().to_arrow().columns), strict=True))

    def ids(self, *row_filter):
        return [row[0] for row in self.rows(*row_filter)]

    def rows_in_java(self):
        """As the text of Java's values, sorted by the number in the first column."""
        return sorted(map(tuple, self.server.engine("read", self.name)), key=lambda row: int(row[0]))

    def data_files(self, *row_filter):
        return [task.file for task in self.table().scan(*row_filter).plan_files()]

    def summary(self):
        summary = self.table().current_snapshot().summary
        return {"operation": summary.operation.value, **summary.additional_properties}

    def stored(self):
        """The files of the namespace that the catalog did not write itself."""
        paths = (self.server.warehouse / self.namespace).rglob("*")
        return {path for path in paths if path.is_file() and not path.name.endswith(".metadata.json")}

    def referenced(self):
        """The files that any snapshot refers to."""
        table = self.table()
        uris = {snapshot.manifest_list for snapshot in table.snapshots()}
        for manifest in {each for snapshot in table.snapshots() for each in snapshot.manifests(table.io)}:
            uris |= {manifest.manifest_path, *(e.data_file.file_path for e in manifest.fetch_manifest_entry(table.io))}
        return {Path(uri.removeprefix("file://")) for uri in uris}


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes
    port: int

    @property
    def is_commit(self):
        return self.method == "POST" and b'"add-snapshot"' in self.body

    def forward(self):
        connection = http.client.HTTPConnection(HOST, self.port)
        connection.request(self.method, self.path, self.body, {"Content-Type": "application/json"})
        with connection.getresponse() as reply:
            answer = reply.status, reply.read()
        connection.close()
        return answer


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, self.path, dict(self.headers), body, self.server.upstream)
        if answer := self.server.answer(request):
            self.send_response(answer[0])
            self.send_header("Content-Length", len(answer[1]))
            self.end_headers()
            self.wfile.write(answer[1])

    do_POST = do_GET

    def log_message(self, *_):
        pass


class Relay(ThreadingHTTPServer):
    """`answer` gives each request's status and body, or None to cut the connection."""

    def __init__(self, upstream):
        super().__init__((HOST, 0), Handler)
        self.upstream = upstream
        self.url = f"http://{HOST}:{self.server_port}"
        self.answer = Request.forward
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def at_commits(self, *actions):
        """Each of the next commits gets one of these answers. Everything else is passed on."""
        self.pending = list(actions)
        self.answer = lambda request: (self.pending.pop(0) if request.is_commit and self.pending else Request.forward)(
            request
        )

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()
