"""The life of one private server: its folder, port and process."""

import os
import random
import re
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any, ClassVar, Self

from rig import launcher
from rig.certificates import issue_certificates

HOST = "127.0.0.1"
USER = "ladle"
PASSWORD = "pw-Xq7.rig"
START_SECONDS = 120
PORT_ATTEMPTS = 3
GIVEN_PORTS: set[int] = set()


def find_program(name: str, search_path: str | None, remedy: str) -> str:
    program = shutil.which(name, path=search_path)
    if program is None:
        raise FileNotFoundError(f"cannot find {name}: {remedy}")
    return program


@cache
def version_of(program: str) -> tuple[int, ...]:
    found = re.search(r" (\d+)\.(\d+)", subprocess.check_output([program, "--version"], text=True))
    assert found is not None
    return tuple(map(int, found.groups()))


def free_port() -> int:
    """One that this process has not been given before, below those that the kernel lends to any new connection."""
    lent_from = int(Path("/proc/sys/net/ipv4/ip_local_port_range").read_text().split()[0])
    while True:
        port = random.SystemRandom().randrange(10_000, max(lent_from, 15_000))
        if port not in GIVEN_PORTS:
            GIVEN_PORTS.add(port)
            with suppress(OSError), socket.create_server((HOST, port)):
                return port


def hand_over(*paths: Path) -> None:
    """Gives files to the user that servers run as."""
    if os.geteuid() == 0:
        for path in paths:
            os.chown(path, launcher.NOBODY, launcher.NOBODY)


class Daemon(ABC):
    """Runs for the length of a `with` block, which must be entered on the main thread.

    The kernel stops the daemon if the thread that started it dies. Its folder goes with it.
    """

    product: ClassVar[str]
    stop_signal: ClassVar[signal.Signals] = signal.SIGKILL

    _process: subprocess.Popen[bytes]

    @abstractmethod
    def _bring_up(self) -> None:
        """Starts `self._process` in `self.folder`, and returns once it serves."""

    def __enter__(self) -> Self:
        with ExitStack() as self._cleanup:
            self.folder = self._make_folder()
            self._bring_up()
            self._cleanup = self._cleanup.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def cpu_seconds(self) -> float:
        """User and system time so far, of the server and of its children, living or reaped."""
        ticks = 0
        for stat in Path("/proc").glob("[0-9]*/stat"):
            try:
                fields = stat.read_text().rpartition(")")[2].split()
            except OSError:
                continue
            if str(self._process.pid) in (stat.parent.name, fields[1]):
                ticks += sum(map(int, fields[11:15]))
        return ticks / os.sysconf("SC_CLK_TCK")

    def _make_folder(self) -> Path:
        folder = tempfile.mkdtemp(prefix=f"ladle-{self.product.lower()}-")
        # The pipe closes however this process ends. The second try outlasts a server that is still writing.
        script = 'read -r _; rm -rf "$0" 2>/dev/null || { sleep 2; rm -rf "$0"; }'
        janitor = subprocess.Popen(["sh", "-c", script, folder], stdin=subprocess.PIPE, start_new_session=True)
        self._cleanup.enter_context(janitor)
        hand_over(Path(folder))
        return Path(folder)

    def _spawn(self, command: list[str], **environment: str) -> subprocess.Popen[bytes]:
        with (self.folder / "log").open("ab") as log:
            process = subprocess.Popen(
                [sys.executable, "-I", launcher.__file__, str(os.getpid()), str(self.stop_signal.value), *command],
                cwd=self.folder,
                env={"PATH": os.environ["PATH"], "TZ": "UTC", "TMPDIR": str(self.folder), **environment},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._cleanup.callback(process.wait)
        self._cleanup.callback(process.send_signal, self.stop_signal)
        return process

    def _run(self, command: list[str], **environment: str) -> None:
        if self._spawn(command, **environment).wait() != 0:
            raise self._failure("could not be initialised")

    def _await(self, probe: Callable[[], object], refusal: type[Exception] = OSError) -> bool:
        """Waits until `probe` no longer raises `refusal`. Returns false if the process ends first."""
        deadline = time.monotonic() + START_SECONDS
        while self._process.poll() is None:
            try:
                probe()
                return True
            except refusal as error:
                if time.monotonic() > deadline:
                    raise self._failure("does not answer") from error
                time.sleep(0.05)
        return False

    def _serve(self, command: list[str], probe: Callable[[], object], **environment: str) -> None:
        self._process = self._spawn(command, **environment)
        if not self._await(probe):
            raise self._failure("stopped while starting")

    def _failure(self, what: str) -> RuntimeError:
        return RuntimeError(f"{self.product} {what}:\n{(self.folder / 'log').read_text(errors='replace')[-4000:]}")


class Server(Daemon):
    """A database server. Data goes with it, unless `keep_data` names a folder for it. USER has every privilege."""

    dialect: ClassVar[str]
    url_scheme: ClassVar[str]
    connection_error: ClassVar[type[Exception]]

    def __init__(self, *, cache_mb: int = 128, keep_data: Path | None = None) -> None:
        self.cache_mb = cache_mb
        self._keep_data = keep_data
        self._options: tuple[str, ...] = ()

    def with_options(self, *options: str) -> Self:
        """Before it starts. They win over its usual ones."""
        self._options += options
        return self

    def stop(self, how: signal.Signals | None = None) -> None:
        self._process.send_signal(how or self.stop_signal)
        self._process.wait(START_SECONDS)

    def start_again(self) -> None:
        """On the same port."""
        if not self._listen():
            raise self._failure("stopped while starting")

    @property
    def needs_rsa(self) -> bool:
        """Whether its TLS library is too old for elliptic curves."""
        return False

    @abstractmethod
    def connect(self, database: str | None = None) -> Any:
        """A DB-API connection in autocommit mode whose values are the server's own text."""

    @abstractmethod
    def _initialise(self) -> None:
        """Fills the empty data folder."""

    @abstractmethod
    def _command(self) -> list[str]:
        """The command that serves the data folder on `self.port`."""

    def _bring_up(self) -> None:
        self.certificates = issue_certificates(self.folder, rsa=self.needs_rsa)
        self.data = self._keep_data.resolve() if self._keep_data else self.folder / "data"
        self.data.mkdir(mode=0o700, parents=True, exist_ok=True)
        hand_over(self.data, self.certificates.key)
        if not any(self.data.iterdir()):
            self._initialise()
        self._start()

    def _start(self) -> None:
        # Another process may take the port between our probe and the server's bind.
        for _ in range(PORT_ATTEMPTS):
            self.port = free_port()
            if self._listen():
                return
        raise self._failure("stopped while starting")

    def _listen(self) -> bool:
        self._process = self._spawn([*self._command(), *self._options])
        return self._await(lambda: self.connect().close(), self.connection_error)
