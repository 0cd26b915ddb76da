"""S3, as SeaweedFS serves it."""

import json
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from pyarrow.fs import S3FileSystem

from rig.certificates import issue_certificates
from rig.server import HOST, PASSWORD, USER, Daemon, find_program, free_port, hand_over

BUCKET = "lake"

# A login that may write only below landing/own.
CONFINED = "confined"


class S3(Daemon):
    """One bucket, at `uri`. `site` has the fs.s3a.* properties that reach it, and `client` is Arrow's own S3 client.

    It answers HTTP on `port` and HTTPS on `tls_port`. USER and PASSWORD are its keys.
    """

    product = "SeaweedFS"
    uri = f"s3a://{BUCKET}"

    def open_uploads(self) -> int:
        """The number of multipart uploads that are neither completed nor aborted."""
        url = f"http://{HOST}:{self.filer_port}/buckets/{BUCKET}/.uploads/?limit=10000"
        try:
            with urlopen(Request(url, headers={"Accept": "application/json"})) as reply:
                return len(json.load(reply)["Entries"] or [])
        except HTTPError as error:
            if error.code != 404:
                raise
            return 0

    def _bring_up(self) -> None:
        self.port, self.tls_port, self.filer_port = free_port(), free_port(), free_port()
        self.certificates = issue_certificates(self.folder)
        hand_over(self.certificates.key)
        self.site = {
            "fs.s3a.endpoint": f"http://{HOST}:{self.port}",
            "fs.s3a.path.style.access": True,
            "fs.s3a.access.key": USER,
            "fs.s3a.secret.key": PASSWORD,
        }
        identity = {"name": USER, "credentials": [{"accessKey": USER, "secretKey": PASSWORD}], "actions": ["Admin"]}
        rights = [f"Read:{BUCKET}", f"List:{BUCKET}", f"Write:{BUCKET}/landing/own/*"]
        confined = {
            "name": CONFINED,
            "credentials": [{"accessKey": CONFINED, "secretKey": PASSWORD}],
            "actions": rights,
        }
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity, confined]}))
        settings = {
            "ip": HOST,
            "dir": self.folder,
            "master.telemetry": "false",
            "master.peers": "none",
            "master.volumeSizeLimitMB": 2048,
            "volume.max": 32,
            "volume.minFreeSpace": "100MiB",
            "filer.port": self.filer_port,
            "filer.localSocket": self.folder / "filer.socket",
            "s3": "true",
            "s3.config": self.folder / "s3.json",
            "s3.localSocket": self.folder / "s3.socket",
            "s3.port": self.port,
            "s3.port.https": self.tls_port,
            "s3.port.iceberg": 0,
            "s3.cert.file": self.certificates.certificate,
            "s3.key.file": self.certificates.key,
        }
        settings |= {f"{part}.port": free_port() for part in ("master", "volume")}
        settings |= {f"{part}.port.grpc": free_port() for part in ("master", "volume", "filer", "s3")}
        weed = find_program("weed", None, "run through ./dev, which puts SeaweedFS on PATH")
        self.client: Any = S3FileSystem(
            access_key=USER,
            secret_key=PASSWORD,
            region="us-east-1",
            endpoint_override=self.site["fs.s3a.endpoint"],
            allow_bucket_creation=True,
        )
        self._serve([weed, "server", *(f"-{name}={value}" for name, value in settings.items())], self._first_write)

    def _first_write(self) -> None:
        self.client.create_dir(BUCKET)
        with self.client.open_output_stream(f"{BUCKET}/ready") as stream:
            stream.write(b"ready")
        self.client.delete_file(f"{BUCKET}/ready")
