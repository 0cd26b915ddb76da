"""The Sqoop 2 server, driven through its REST API as Sqoop's client would."""

import json
import socket
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote_plus, unquote_plus

import requests

from rig.server import HOST, PASSWORD, free_port
from tests.e2e.support.dialects import DIALECTS, at_row
from tests.e2e.support.program import PATIENCE_SECONDS, wait_until

JDBC, HDFS = "generic-jdbc-connector", "hdfs-connector"
COUNTERS = "org.apache.sqoop.submission.counter.SqoopCounters"
CONFIGS = {
    "checkColumn": "incrementalRead",
    "lastValue": "incrementalRead",
    "incrementalType": "incremental",
    "lastImportedDate": "incremental",
    "identifierEnclose": "dialect",
}


def wire_value(value):
    if isinstance(value, dict):
        return value
    if isinstance(value, list):
        return "&".join(map(quote_plus, value))
    return str(value).lower() if isinstance(value, bool) else quote_plus(str(value))


def form(config, values):
    """Inputs go by their short names, and belong to `config` unless they have one of their own."""
    inputs = [{"name": f"{CONFIGS.get(name, config)}.{name}", "value": wire_value(v)} for name, v in values.items()]
    return {"configs": [{"name": config, "inputs": inputs}], "validators": []}


def values_of(config_list):
    inputs = [each for config in config_list["configs"] for each in config["inputs"] if "value" in each]
    return {i["name"].split(".")[1]: i["value"] if i["type"] == "MAP" else unquote_plus(i["value"]) for i in inputs}


def link_body(name, connector, **values):
    return {"links": [{"name": name, "connector-name": connector, "link-config-values": form("linkConfig", values)}]}


def job_body(name, source, target, reads, writes, **driver):
    job = {"name": name, "from-link-name": source, "to-link-name": target}
    job["from-config-values"], job["to-config-values"] = form("fromJobConfig", reads), form("toJobConfig", writes)
    return {"jobs": [job | {"driver-config-values": form("throttlingConfig", driver)}]}


def login_of(db):
    if db.dialect == "sqlite":
        return {"jdbcDriver": "org.sqlite.JDBC", "connectionString": db.connect_args()[1]}
    return {"jdbcDriver": "some.Driver", "connectionString": db.url, "username": db.user, "password": db.password}


def messages(reply, status="ERROR"):
    """Those of a validation, by their keys."""
    found = [(key, each) for result in reply["validation-result"] for key, all_of in result.items() for each in all_of]
    return {key: each["message"] for key, each in found if each["status"] == status}


def in_path(name):
    return quote_plus(quote_plus(str(name)))


def rows_of(submission):
    assert submission["status"] == "SUCCEEDED", submission
    return submission["counters"][COUNTERS]["ROWS_WRITTEN"]


def stuck_job(server, db, name, rows, directory=None):
    """It reads nearly all `rows` of `items` from the link db to the link files, and is then held up for good."""
    condition = at_row(rows - 1, DIALECTS[db.dialect].never_ends)[1]
    reads = {"sql": f"SELECT * FROM items WHERE {condition} AND ${{CONDITIONS}}", "partitionColumn": "id"}
    writes = {"outputDirectory": directory or server.ladle.target.path}
    return server.job(name, "db", "files", reads, writes, numExtractors=1)


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex((HOST, port)) == 0


class Server:
    """It runs in the foreground, and ends with `ladle`."""

    def __init__(self, ladle):
        self.ladle = ladle
        self.folder = ladle.home / ".ladle"
        self.port = free_port()
        self.url = f"http://{HOST}:{self.port}"
        self.session = ladle.enter_context(requests.Session())
        self.session.trust_env = False
        self.running = None
        (ladle.home / "conf").mkdir(exist_ok=True)
        ladle.environment |= {
            "SQOOP_HTTP_PORT": str(self.port),
            "SQOOP_CONF_DIR": str(ladle.home / "conf"),
            "TZ": "UTC",
        }

    def configure(self, properties):
        lines = [f"{name}={value}\n" for name, value in properties.items()]
        (self.ladle.home / "conf" / "sqoop.properties").write_text("".join(lines))

    def start(self, properties=None, name="sqoop2-server", **how):
        if properties is not None:
            self.configure(properties)
        self.running = self.ladle.start(*(["server"] if name == "ladle" else []), "run", name=name, **how)
        lines = [self.running.process.stdout.readline() for _ in range(2)]
        assert lines[1] == b"Sqoop2 server started.\n", self.running.wait().stderr
        return self

    @property
    def token(self):
        return (self.folder / "server.token").read_text().strip()

    def request(self, method, path, body=None, headers=None, **how):
        """A path that does not start with a slash is below /sqoop/v1/. A header that is None is left out."""
        usual = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/x-www-form-urlencoded"}
        reply = self.session.request(
            method,
            self.url + (path if path.startswith("/") else f"/sqoop/v1/{path}"),
            data=json.dumps(body) if isinstance(body, dict) else body,
            headers=usual | (headers or {}),
            timeout=PATIENCE_SECONDS,
            **how,
        )
        assert PASSWORD not in unquote_plus(reply.text)
        return reply

    def call(self, method, path, body=None):
        reply = self.request(method, path, body)
        assert reply.status_code == 200, reply.text
        return reply.json()

    def refusal(self, method, path, body=None):
        """Returns Sqoop's code and the message."""
        reply = self.request(method, path, body)
        assert reply.status_code == 500, reply.text
        assert dict(reply.raw.headers)["sqoop-internal-error-code"] == reply.json()["error-code"]
        return reply.json()["error-code"], reply.json()["message"]

    def link(self, name, connector, **values):
        reply = self.call("POST", "link/", link_body(name, connector, **values))
        assert reply["validation-result"] == [{}]
        return name

    def database_link(self, db, name="db"):
        return self.link(name, JDBC, **login_of(db))

    def files_link(self, name="files", **values):
        return self.link(name, HDFS, uri="file:///", **values)

    def job(self, name, source, target, reads, writes, **driver):
        reply = self.call("POST", "job/", job_body(name, source, target, reads, writes, **driver))
        assert reply["validation-result"] == [{}, {}, {}]
        return name

    def act(self, job, action):
        (submission,) = self.call("GET" if action == "status" else "PUT", f"job/{in_path(job)}/{action}")["submissions"]
        return submission

    def wait(self, job):
        def ended():
            submission = self.act(job, "status")
            return submission["status"] not in ("BOOTING", "RUNNING") and submission

        return wait_until(ended, f"job {job} ends")

    def run(self, job):
        """Returns the submission, however it ended."""
        self.act(job, "start")
        return self.wait(job)

    def failure(self, job):
        submission = self.run(job)
        assert submission["status"] == "FAILED", submission
        return submission["error-summary"]

    def task_ids(self):
        """The processes of its runs."""
        found = []
        for thread in Path(f"/proc/{self.running.process.pid}/task").iterdir():
            with suppress(FileNotFoundError, ProcessLookupError):  # The thread has ended.
                found += map(int, (thread / "children").read_text().split())
        return found
