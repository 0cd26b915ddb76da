"""Runs each page's commands in one shell, from the installation on, in a stand-in for a clone.

An indented block is commands, which must succeed. A `text` block holds lines that the commands before it must print,
with `...` for anything. A `yaml` block is the file that its first line names. The MySQL login of the examples stands
for the test's server.
"""

import re
import shlex
import subprocess

import pyarrow.dataset
import pytest

from tests.e2e.support import REPOSITORY
from tests.package.installed import BUNDLE, PACKAGING

EXAMPLE_LOGIN = "--connect jdbc:mysql://db/shop --username etl -P"
BLOCK = re.compile(r"(?<=\n\n)(?P<commands>(?: {4}.*\n)+)|```text\n(?P<output>(?:.*\n)+?)```")
FILE = re.compile(r"```yaml\n# (\S+)\n((?:.*\n)+?)```")
MARK = "--- next block ---"
# The program is built already, and these tests cannot run themselves.
DEV = f"""#!/bin/sh
if [ "$1" = install ]; then exec {shlex.join(map(str, [PACKAGING / "install.sh", BUNDLE]))} "$2"; fi
grep -q "^  $1) " {shlex.quote(str(REPOSITORY / "dev"))}
"""


@pytest.fixture
def shop(new_database):
    with new_database("mysql") as db:
        db.run(
            "CREATE TABLE orders (id INT PRIMARY KEY, total DECIMAL(8,2), placed_at DATETIME);"
            "INSERT INTO orders VALUES (1, 12.50, '2025-01-01 09:00'), (2, NULL, NULL);"
            "CREATE TABLE orders_copy LIKE orders"
        )
        yield db


def follow(page, ladle, db=None):
    text, steps = (REPOSITORY / page).read_text(), []
    if db:
        text = text.replace(EXAMPLE_LOGIN, " ".join(db.connect_args()))
        text = text.replace("jdbc:mysql://db/shop\n  username: etl", f"{db.url}\n  username: {db.user}")
        ladle.environment["DB_PASSWORD"] = db.password
    for name, contents in FILE.findall(text):
        (ladle.home / name).write_text(contents)
    for block in BLOCK.finditer(text):
        if block["commands"]:
            steps.append((block["commands"], []))
        else:
            steps[-1][1].extend(block["output"].splitlines())
    (ladle.home / "dev").write_text(DEV)
    (ladle.home / "dev").chmod(0o755)
    script = "exec 2>&1\n" + f"echo '{MARK}'\n".join(commands for commands, _ in steps)
    done = subprocess.run(
        ["bash", "-ec", script], cwd=ladle.home, env=ladle.environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout
    for (commands, lines), printed in zip(steps, done.stdout.split(MARK), strict=True):
        for line in lines:
            pattern = ".*".join(map(re.escape, line.split("...")))
            assert re.search(rf"^ *{pattern}$", printed, re.MULTILINE), f"{commands}{printed}"


def test_readme_works_as_shown(ladle, shop):
    ladle.environment["PATH"] += f":{ladle.home}/.local/bin"
    follow("README.md", ladle, shop)
    assert pyarrow.dataset.dataset(ladle.home / "lake" / "shop" / "orders").count_rows() == 2
    assert shop.query("SELECT id, total FROM orders_copy ORDER BY id") == [("1", "12.50"), ("2", None)]
    assert (ladle.home / "lake" / "orders" / "_SUCCESS").exists()


def test_getting_started_works_as_shown(ladle):
    follow("docs/getting-started.md", ladle)
    parts = (ladle.home / "ladle-demo" / "lake" / "new").glob("part-*")
    assert sum(len(part.read_text().splitlines()) for part in parts) == 10_001
