"""Installs plug-ins for one test."""

import re
import sys

from tests.e2e.support import REPOSITORY


def manuals_example():
    return re.search(r"```python\n(.*?)```", (REPOSITORY / "docs" / "plugins.md").read_text(), re.S)[1]


def install(ladle, text=None, name="crate"):
    program = ladle.home / ".ladle" / "connectors" / name
    program.parent.mkdir(parents=True, exist_ok=True)
    program.write_text((text or manuals_example()).replace("/usr/bin/env python3", sys.executable))
    program.chmod(0o755)
    return program
