"""Python packages that conda-forge lacks."""

import fcntl
import subprocess
import sys
from pathlib import Path

from rig.jvm import cached


def python_with(*requirements: str) -> Path:
    """A Python that has them from PyPI, besides all that this one has."""
    folder = cached("python", *requirements, sys.executable)
    python = folder / "bin" / "python"
    with cached("pip-lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "complete").exists():
            subprocess.run([sys.executable, "-m", "venv", "--system-site-packages", folder], check=True)
            subprocess.run(
                [python, "-m", "pip", "install", "-q", "--disable-pip-version-check", *requirements], check=True
            )
            (folder / "complete").touch()
    return python
