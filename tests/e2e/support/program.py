"""Runs the built program as a user would: in a folder of its own, with no activated environment."""

import os
import re
import select
import subprocess
import termios
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

from rig.server import PASSWORD
from tests.e2e.support import REPOSITORY
from tests.e2e.support.output import Dataset

BIN = Path(os.environ.get("LADLE_BIN_DIR", REPOSITORY / "build" / "release" / "bin"))
# Only turns a hang into a failure.
PATIENCE_SECONDS = 60
ONE_CONNECTION = "Reading on one connection: "
NOTES = (ONE_CONNECTION, "password on the command-line is insecure", "each record reads the whole table")


def faulty_disk(**settings):
    """A wrapper under which the disk misbehaves as kill_switch.cpp describes."""
    return ["env", f"LD_PRELOAD={BIN / 'kill_switch.so'}", *(f"{name}={value}" for name, value in settings.items())]


def wait_until(condition, what):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (result := condition()):
        assert time.monotonic() < deadline, f"gave up waiting until {what}"
        time.sleep(0.02)
    return result


@dataclass(frozen=True)
class Result:
    status: int
    stdout: str
    stderr: str

    def succeeded(self):
        assert self.status == 0, self.stderr
        return self

    def failed(self, *mentions):
        """Returns the one line that explains the failure."""
        assert self.status == 1, self.stderr
        lines = [line for line in self.stderr.splitlines() if not any(note in line for note in NOTES)]
        assert len(lines) == 1, self.stderr
        assert lines[0].startswith("ladle: error: ")
        for mention in mentions:
            assert mention in lines[0]
        return lines[0]

    def stopped(self, column, kind, *mentions):
        return self.failed(f"column '{column}'", f"--allow-loss {kind}", *mentions)

    @property
    def retries(self):
        return self.stderr.count("Starting over in")

    @property
    def summary(self):
        (line,) = [line for line in self.succeeded().stderr.splitlines() if line.startswith("Imported ")]
        return line

    def counted(self, column, count):
        """Checks that the summary has the count next to the column's name."""
        losses = re.sub(r"/\S+", "", self.summary)
        assert re.search(rf"\b{count}\b\D*\b{column}\b|\b{column}\b\D*\b{count}\b", losses), self.summary


class Running:
    def __init__(self, process):
        self.process = process

    def wait(self):
        stdout, stderr = self.process.communicate(timeout=PATIENCE_SECONDS)
        result = Result(self.process.returncode, stdout.decode(), stderr.decode())
        assert PASSWORD not in result.stdout + result.stderr
        return result

    def signal(self, number):
        self.process.send_signal(number)
        return self.wait()


class Terminal:
    """The user's side of the pseudo-terminal that a process runs on."""

    def __init__(self, process, descriptor):
        self.process = process
        self.descriptor = descriptor
        self.received = b""

    @property
    def screen(self):
        with suppress(OSError):  # Linux reports a closed terminal as an error.
            while select.select([self.descriptor], [], [], 0)[0]:
                self.received += os.read(self.descriptor, 65536)
        return self.received.decode(errors="replace")

    @property
    def echoes(self):
        return bool(termios.tcgetattr(self.descriptor)[3] & termios.ECHO)

    def wait_for(self, pattern):
        wait_until(lambda: self.process.poll() is not None or re.search(pattern, self.screen), f"{pattern} shows")
        assert re.search(pattern, self.screen)

    def type(self, keys):
        os.write(self.descriptor, keys.encode())

    def wait(self):
        wait_until(lambda: self.screen is not None and self.process.poll() is not None, "the program ends")
        return self.process.returncode


class Ladle(ExitStack):
    """Imports go to `target`, which is alone in its parent folder. Leaving the block kills what still runs."""

    def __init__(self, folder):
        super().__init__()
        self.home = folder / "home"
        self.target = Dataset(folder / "lake" / "out")
        self.home.mkdir()
        self.target.path.parent.mkdir()
        self.environment = {
            "HOME": str(self.home),
            "PATH": "/usr/bin:/bin",
            "TERM": "xterm",
            "AWS_EC2_METADATA_DISABLED": "true",
            # The tests' tables are small, and must still be cut into ranges.
            "LADLE_SMALL_TABLE_ROWS": "0",
            "MYSQL_UNIX_PORT": str(folder / "no-socket"),
        }

    def _spawn(self, args, name="ladle", wrapper=(), **streams):
        command = [*wrapper, str(BIN / name), *map(str, args)]
        process = self.enter_context(subprocess.Popen(command, cwd=self.home, env=self.environment, **streams))
        self.callback(process.kill)
        return process

    def start(self, *args, **how):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        return Running(self._spawn(args, start_new_session=True, **pipes, **how))

    def start_on_terminal(self, *args):
        ours, theirs = os.openpty()
        self.callback(os.close, ours)
        termios.tcsetwinsize(theirs, (24, 160))
        process = self._spawn(args, preexec_fn=lambda: os.login_tty(theirs))
        os.close(theirs)
        return Terminal(process, ours)

    def run(self, *args, **how):
        return self.start(*args, **how).wait()

    def import_args(self, db, *args):
        return ["import", *db.connect_args(), "--target-dir", self.target.path, *args]

    def attempt(self, db, *args, **how):
        return self.run(*self.import_args(db, *args), **how)

    def load(self, db, *args, **how):
        """Imports, which must succeed, and returns the output."""
        self.attempt(db, *args, **how).succeeded()
        return self.target
