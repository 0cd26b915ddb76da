"""Runs an installed program as if on another machine."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.e2e.support import REPOSITORY
from tests.e2e.support.program import BIN, PATIENCE_SECONDS, Result

BUILD_PREFIX = Path(os.environ["LADLE_BUILD_PREFIX"])
BUNDLE = BIN.parent
PACKAGING = REPOSITORY / "packaging"
HIDE = (
    'while [ "$1" != -- ]; do [ ! -d "$1" ] || mount -t tmpfs none "$1" || exit; shift; done; shift; exec env -i "$@"'
)


def install(prefix):
    return subprocess.run([PACKAGING / "install.sh", BUNDLE, prefix], capture_output=True, text=True)


@dataclass(frozen=True)
class Installed:
    prefix: Path
    folder: Path

    def run(self, name, *args, wrapper=()):
        """With no variables. To this process alone, the checkout, its environment and the system's zones are empty."""
        hidden = [BUILD_PREFIX, REPOSITORY, "/usr/share/zoneinfo"]
        elsewhere = ["unshare", "--map-root-user", "--mount", "sh", "-c", HIDE, "sh", *hidden, "--"]
        command = [*elsewhere, *wrapper, self.prefix / "bin" / name, *args]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=PATIENCE_SECONDS)
        return Result(done.returncode, done.stdout, done.stderr)
