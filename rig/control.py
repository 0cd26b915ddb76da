"""A server in a JVM that also runs its own Java client for us, through java/Control.java."""

from base64 import b64decode
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from rig import jvm
from rig.certificates import issue_certificates
from rig.kdc import Kdc
from rig.server import HOST, PASSWORD, Daemon, free_port


class ControlledServer(Daemon):
    """With a `kdc` it has secured ways in as well, and `keys` is the PKCS #12 store of its `certificates`.

    `at_full_speed` is for measuring: a larger heap, and the optimising compiler.
    """

    def __init__(self, *, kdc: Kdc | None = None, at_full_speed: bool = False) -> None:
        self.kdc = kdc
        self.at_full_speed = at_full_speed
        self.control_port = free_port()

    def request(self, *words: object) -> list[list[Any]]:
        """The records of the reply, whose fields are bytes or None."""
        with closing(HTTPConnection(HOST, self.control_port, timeout=300)) as connection:
            connection.request("POST", "/", "\0".join(map(str, words)).encode())
            reply = connection.getresponse()
            text = reply.read().decode()
        if reply.status != 200:
            raise RuntimeError(f"{words} failed: {text}")
        return [[None if field == "-" else b64decode(field) for field in line.split(" ")] for line in text.splitlines()]

    def _issue_keys(self) -> None:
        self.certificates = issue_certificates(self.folder, "DNS:localhost")
        self.keys = self.folder / "keys.p12"
        pair = ["-in", self.certificates.certificate, "-inkey", self.certificates.key]
        jvm.run_tool("openssl", "pkcs12", "-export", *pair, "-out", self.keys, "-passout", f"pass:{PASSWORD}")

    def _java(self, pom: str, source: str, *paths: Path) -> list[str]:
        """The start of the command, up to the JVM's further options."""
        libraries = jvm.class_path(jvm.SOURCES / pom)
        libraries += f":{jvm.compiled(jvm.SOURCES / 'Control.java', '.')}"
        classes = jvm.compiled(jvm.SOURCES / source, libraries)
        command = jvm.java_command(self.folder, 2048 if self.at_full_speed else 768, *paths, classes, libraries)
        command += ["-XX:TieredStopAtLevel=4"] if self.at_full_speed else []
        command += ["-Dorg.slf4j.simpleLogger.defaultLogLevel=warn", "-Dsun.net.httpserver.nodelay=true"]
        return command + ([f"-Djava.security.krb5.conf={self.kdc.config}"] if self.kdc else [])
