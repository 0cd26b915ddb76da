"""Iceberg's own REST catalog, over SQLite."""

import json
import os
import struct
import subprocess
import tempfile
from pathlib import Path
from typing import Any
from urllib.request import urlopen

from pyiceberg.catalog.rest import RestCatalog

from rig import jvm
from rig.hive import spark_jars
from rig.s3 import BUCKET, S3
from rig.server import HOST, PASSWORD, USER, Daemon, free_port, hand_over

# An access control list that gives the owner, the group and others every right.
OPEN_TO_ALL = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", who, 0o7, -1) for who in (0x01, 0x04, 0x20))


def run_spark(name: str, catalog: dict[str, str], *statements: str) -> list[Any]:
    """Starts Spark on the catalog of that name and those settings, and gives the rows of each statement."""
    settings = {
        "master": "local[1]",
        "ui.enabled": "false",
        "driver.bindAddress": HOST,
        "driver.host": HOST,
        "sql.shuffle.partitions": 1,
        "sql.codegen.wholeStage": "false",
        "sql.session.timeZone": "UTC",
        "sql.defaultCatalog": name,
        f"sql.catalog.{name}": "org.apache.iceberg.spark.SparkCatalog",
        **{f"sql.catalog.{name}.{key}": value for key, value in catalog.items()},
    }
    libraries = f"{spark_jars()}:{jvm.class_path(jvm.SOURCES / 'iceberg-spark.xml')}"
    classes = jvm.compiled(jvm.SOURCES / "SparkStatements.java", libraries)
    with tempfile.TemporaryDirectory() as folder:
        command = jvm.java_command(Path(folder), 640, classes, libraries)
        command += [*(f"-Dspark.{key}={value}" for key, value in settings.items()), "SparkStatements"]
        environment = {"PATH": os.environ["PATH"], "LC_ALL": "C.UTF-8", "SPARK_LOCAL_IP": HOST}
        done = subprocess.run([*command, *statements], cwd=folder, env=environment, capture_output=True, timeout=300)
    if done.returncode != 0:
        raise RuntimeError(done.stderr.decode(errors="replace")[-4000:])
    return [json.loads(line) for line in done.stdout.splitlines()]


class Iceberg(Daemon):
    """The catalog is at `url`, and `client` is PyIceberg's. Tables go below `warehouse`, or to a place in `s3`."""

    product = "Iceberg"

    def __init__(self, s3: S3 | None = None, *, warehouse_in_s3: bool = False) -> None:
        self._s3 = s3
        self._warehouse_in_s3 = warehouse_in_s3

    def engine(self, action: str, table: str, **arguments: object) -> Any:
        """Has Iceberg's Java library read or change a table. RestCatalog.java lists the actions."""
        order = json.dumps({"action": action, "table": table, **arguments}).encode()
        with urlopen(f"{self.url}/engine", order) as reply:
            return json.load(reply)

    def spark(self, *statements: str) -> list[Any]:
        return run_spark("rig", {"type": "rest", "uri": self.url}, *statements)

    def _bring_up(self) -> None:
        self.port = free_port()
        self.url = f"http://{HOST}:{self.port}"
        self.warehouse = self.folder / "warehouse"
        self.warehouse.mkdir()
        if os.geteuid() == 0:
            # The catalog then runs as another user, and must write to the folders that its clients make.
            hand_over(self.warehouse)
            os.setxattr(self.warehouse, "system.posix_acl_default", OPEN_TO_ALL)
        storage = {}
        if self._s3:
            storage = {
                "s3.endpoint": f"http://{HOST}:{self._s3.port}",
                "s3.path-style-access": "true",
                "s3.access-key-id": USER,
                "s3.secret-access-key": PASSWORD,
                "client.region": "us-east-1",
            }
        settings = storage | {
            "uri": f"jdbc:sqlite:{self.folder}/catalog.db",
            "clients": "1",
            "jdbc.strict-mode": "true",
            "warehouse": f"s3://{BUCKET}/warehouse" if self._warehouse_in_s3 else f"file://{self.warehouse}",
            "http-client.type": "urlconnection",
        }
        libraries = jvm.class_path(jvm.SOURCES / "iceberg.xml")
        classes = jvm.compiled(jvm.SOURCES / "RestCatalog.java", libraries)
        command = [*jvm.java_command(self.folder, 384, classes, libraries)]
        command += ["-Dorg.slf4j.simpleLogger.defaultLogLevel=error", "RestCatalog", str(self.port)]
        command += [f"{name}={value}" for name, value in settings.items()]
        environment = {"LC_ALL": "C.UTF-8", "AWS_EC2_METADATA_DISABLED": "true"}
        # SeaweedFS refuses some requests that end in a checksum.
        environment["AWS_REQUEST_CHECKSUM_CALCULATION"] = "when_required"
        self._serve(command, lambda: urlopen(f"{self.url}/v1/config").close(), **environment)
        self.client = RestCatalog("rig", uri=self.url, **storage, **{"s3.region": "us-east-1"})
