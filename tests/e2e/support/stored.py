"""What a release leaves on disk, kept as one JSON file for later releases to go on from.

LADLE_BIN_DIR=RELEASE/bin python -m tests.e2e.support.stored > tests/cases/stored-by-VERSION.json
"""

import itertools
import json
import os
import signal
import sqlite3
import sys
import tempfile
from contextlib import closing, contextmanager
from pathlib import Path

from rig import SqliteDatabase
from rig.iceberg import Iceberg
from tests.e2e.support.increments import BY_ID, BY_TIME, EVENTS, NOW, AsJob, make_events, new_event
from tests.e2e.support.program import Ladle, faulty_disk
from tests.e2e.support.server import Server, rows_of
from tests.sinks.lakehouse import Lake

OPEN_PROMISES = "SELECT 1 FROM ladle_jobs WHERE promise_progress IS NOT NULL"
JOBS = {"append": BY_ID, "merge": [*BY_TIME, "--merge-key", "id"], "replace": ["--delete-target-dir"]}


def shop(ladle):
    return SqliteDatabase(ladle.home / "shop.db")


def change(db):
    db.run(f"UPDATE events SET label = label || '+', changed = {NOW['sqlite']} WHERE id = 1; {new_event(db)}")


def particulars(root, catalog):
    """What differs from one home to the next. The server knows a file by the FNV-1a of its time, size and path."""
    digest = 0xCBF29CE484222325
    for byte in f"1000 6 {root}/home/in/first".encode():
        digest = (digest ^ byte) * 0x100000001B3 % 2**64
    return {"{ROOT}": str(root), "{CATALOG}": catalog, "{DIGEST}": f"{digest:016x}"}


def substituted(found, changes):
    text = json.dumps(found)
    for old, new in changes:
        text = text.replace(old, new)
    return json.loads(text)


def snapshot(root, catalog="{CATALOG}"):
    """By path: null for a folder, a file's text, or a database's statements."""
    found = {}
    for path in sorted(root.rglob("*")):
        if path.suffix == ".db":
            with closing(sqlite3.connect(path)) as database:
                found[str(path.relative_to(root))] = list(database.iterdump())
        elif path.suffix not in (".db-journal", ".db-wal", ".db-shm", ".java", ".jar", ".log", ".token"):
            found[str(path.relative_to(root))] = None if path.is_dir() else path.read_text()
    return substituted(found, ((value, mark) for mark, value in particulars(root, catalog).items()))


def restore(found, root, catalog=""):
    for name, content in substituted(found, particulars(root, catalog).items()).items():
        if content is None:
            (root / name).mkdir(exist_ok=True)
        elif isinstance(content, str):
            (root / name).write_text(content)
            (root / name).chmod(0o600)
            os.utime(root / name, (1, 1))
        else:
            with closing(sqlite3.connect(root / name)) as database:
                database.executescript("\n".join(content))


@contextmanager
def new_home():
    with tempfile.TemporaryDirectory() as folder, Ladle(Path(folder)) as ladle:
        make_events(shop(ladle), 2)
        yield ladle


def killed_jobs():
    """Each kind of job is killed at each step of its second run. Of states that look alike, one is kept."""
    states = {}
    for kind, options in JOBS.items():
        shapes = set()
        for step in itertools.count(1):
            with new_home() as ladle:
                job = AsJob(ladle, shop(ladle), *EVENTS, "-m", 1, *options)
                job.run()
                change(shop(ladle))
                status = job.start(wrapper=faulty_disk(KILL_AT_STEP=step)).wait().status
                state = snapshot(ladle.home.parent)
            files = tuple(len(f"{name}{content}") for name, content in state.items() if name.startswith("lake"))
            (saved,) = (line for lines in state.values() for line in lines or () if 'INTO "ladle_jobs"' in line)
            if (shape := (files, saved.count("NULL"), status)) not in shapes:
                shapes.add(shape)
                states[f"{kind}-{step}"] = state
            if status != -signal.SIGKILL:
                break
    return states


def server_with_jobs():
    """Its three incremental jobs have each run once."""
    with new_home() as ladle:
        shop(ladle).run("CREATE TABLE copies (id INTEGER, label TEXT, changed DATETIME)")
        shop(ladle).run("CREATE TABLE notes (id INTEGER, label TEXT)")
        (ladle.home / "in").mkdir()
        (ladle.home / "in" / "first").write_text("1,'a'\n")
        os.utime(ladle.home / "in" / "first", (1, 1))
        server = Server(ladle).start()
        db, files = server.database_link(shop(ladle)), server.files_link()
        events = {"tableName": "events", "checkColumn": "id", "lastValue": "0"}
        arrivals = {"inputDirectory": ladle.home / "in", "incrementalType": "NEW_FILES"}
        for job in [
            server.job("import", db, files, events, {"outputDirectory": ladle.target.path, "appendMode": True}),
            server.job("copy", db, db, events, {"tableName": "copies"}),
            server.job("export", files, db, arrivals, {"tableName": "notes"}),
        ]:
            assert rows_of(server.run(job)) > 0
        server.running.signal(signal.SIGTERM)
        return snapshot(ladle.home.parent)


def killed_iceberg_jobs():
    """A job whose promise is open, with the table's rows and properties: once before its commit, and once after."""
    states = {}
    with Iceberg() as catalog:
        for step in range(1, 30):
            with new_home() as ladle:
                lake = Lake(catalog, ladle, "stored")
                ladle.run("job", "--create", "nightly", "--", *lake.args(shop(ladle), *BY_ID, source=EVENTS))
                ladle.run("job", "--exec", "nightly").succeeded()
                change(shop(ladle))
                ladle.run("job", "--exec", "nightly", wrapper=faulty_disk(KILL_AT_STEP=step))
                home = snapshot(ladle.home.parent, catalog.url)
                if SqliteDatabase(ladle.home / ".ladle" / "store.db").query(OPEN_PROMISES):
                    table = {"rows": [row[:2] for row in lake.rows()], "properties": lake.table().properties}
                    states["committed" if len(lake.ids()) == 3 else "promised"] = table | {"home": home}
                catalog.client.drop_table(lake.name)
    return states


if __name__ == "__main__":
    stored = {"killed jobs": killed_jobs(), "server": server_with_jobs(), "iceberg": killed_iceberg_jobs()}
    json.dump(stored, sys.stdout, indent=1)
