"""pyftpdlib and OpenSSH. Each serves files that a test can also reach directly, below `files`."""

import socket
import subprocess
from pathlib import Path

from rig.certificates import issue_certificates
from rig.packages import python_with
from rig.server import HOST, PASSWORD, USER, Daemon, find_program, free_port, hand_over

FTP_PROGRAM = """
import sys
from pyftpdlib import authorizers, handlers, servers
port, root, user, password, *tls = sys.argv[2:]
handler = handlers.TLS_FTPHandler if tls else handlers.FTPHandler
if tls:
    handler.certfile, handler.keyfile = tls
    handler.tls_control_required = handler.tls_data_required = True
handler.auth_failed_timeout = 0
handler.authorizer = authorizers.DummyAuthorizer()
handler.authorizer.add_user(user, password, root, perm="elradfmwMT")
servers.ThreadedFTPServer((sys.argv[1], int(port)), handler).serve_forever()
"""


class FileServer(Daemon):
    """`uri` is that of `files`, and `site` has the properties that log in."""

    def _open_files(self) -> None:
        self.port = free_port()
        self.files = self.folder / "files"
        self.files.mkdir()
        hand_over(self.files)

    def _probe(self) -> None:
        socket.create_connection((HOST, self.port)).close()


class Ftp(FileServer):
    product = "FTP"

    def __init__(self, *, tls: bool = False) -> None:
        self.tls = tls

    def _bring_up(self) -> None:
        self._open_files()
        self.uri = f"{'ftps' if self.tls else 'ftp'}://{HOST}:{self.port}"
        self.site = {f"fs.ftp.user.{HOST}": USER, f"fs.ftp.password.{HOST}": PASSWORD}
        keys: list[Path] = []
        if self.tls:
            certificates = issue_certificates(self.folder)
            keys = [certificates.certificate, certificates.key]
            self.site["ssl.client.truststore.location"] = str(certificates.ca)
        arguments = map(str, [HOST, self.port, self.files, USER, PASSWORD, *keys])
        python = python_with("pyasynchat==1.0.4", "pyasyncore==1.0.4")
        self._serve([str(python), "-I", "-c", FTP_PROGRAM, *arguments], self._probe)


class Sftp(FileServer):
    """It runs as its one user, and so can check a key but no password."""

    product = "SFTP"

    def _bring_up(self) -> None:
        self._open_files()
        remedy = "run through ./dev, which puts OpenSSH on PATH"
        keygen = find_program("ssh-keygen", None, remedy)
        for name in ("host", "user"):
            subprocess.run([keygen, "-q", "-t", "ed25519", "-N", "", "-f", self.folder / name], check=True)
        hand_over(self.folder / "host")
        self.known_hosts = self.folder / "known_hosts"
        self.known_hosts.write_text(f"[{HOST}]:{self.port} {(self.folder / 'host.pub').read_text()}")
        settings = {
            "ListenAddress": f"{HOST}:{self.port}",
            "HostKey": self.folder / "host",
            "AuthorizedKeysFile": self.folder / "user.pub",
            "PidFile": "none",
            "StrictModes": "no",
            "PerSourcePenalties": "no",
            "Subsystem": f"sftp internal-sftp -d {self.files}",
        }
        (self.folder / "config").write_text("".join(f"{name} {value}\n" for name, value in settings.items()))
        daemon = find_program("sshd", f"{Path(keygen).parent}:{Path(keygen).parents[1] / 'sbin'}", remedy)
        self._serve([daemon, "-D", "-e", "-f", str(self.folder / "config")], self._probe)
        self.user = self.files.owner()
        self.uri = f"sftp://{HOST}:{self.port}{self.files}"
        self.site = {
            f"fs.sftp.user.{HOST}": self.user,
            "fs.sftp.keyfile": str(self.folder / "user"),
            "ladle.sftp.known-hosts": str(self.known_hosts),
        }
