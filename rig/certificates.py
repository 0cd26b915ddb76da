"""A private certificate authority and a server certificate for 127.0.0.1."""

import subprocess
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Certificates:
    ca: Path
    certificate: Path
    key: Path


def issue_certificates(folder: Path, name: str = "IP:127.0.0.1", *, rsa: bool = False) -> Certificates:
    """By default the certificate names the address only, so that `localhost` is a wrong name for the same server."""

    def issue(stem: str, subject: str, options: str = "") -> None:
        make_key = (
            f"genrsa -traditional -out {stem}.key"
            if rsa
            else f"ecparam -genkey -noout -name prime256v1 -out {stem}.key"
        )
        sign = f"req -x509 -days 30 -key {stem}.key -subj /CN={subject} -out {stem}.crt {options}"
        for command in (f"{make_key} -out {stem}.key", sign):
            subprocess.run(["openssl", *command.split()], cwd=folder, check=True, capture_output=True)

    issue("ca", "ladle-test-ca")
    extensions = f"-addext subjectAltName={name} -addext basicConstraints=CA:FALSE"
    issue("server", "127.0.0.1", f"-CA ca.crt -CAkey ca.key {extensions}")
    return Certificates(folder / "ca.crt", folder / "server.crt", folder / "server.key")
