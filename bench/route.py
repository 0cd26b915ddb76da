"""The terms in which the other modules say what is measured."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from subprocess import run
from typing import Any, Literal, TypeVar

from bench.checking import Checker
from bench.tables import Table
from rig import Database

Command = list[str]
Started = TypeVar("Started")
Figure = Literal["wall", "client", "server", "peak_mb"]
DIALECTS = ("postgres", "mysql", "sqlite")
SERVERS = ("postgres", "mysql")


@dataclass
class Workshop:
    """What all routes share. Whatever is entered on `stack` lasts until the benchmark ends."""

    ladle: Path
    scratch: Path
    checker: Checker
    stack: ExitStack
    databases: dict[str, Database]
    made: dict[object, Any] = field(default_factory=dict)

    def once(self, key: object, make: Callable[[], object]) -> Any:
        if key not in self.made:
            self.made[key] = make()
        return self.made[key]

    def server(self, make: Callable[[], AbstractContextManager[Started]]) -> Started:
        """Started on first use, and kept until the benchmark ends."""
        started: Started = self.once(make, lambda: self.stack.enter_context(make()))
        return started


@dataclass(frozen=True)
class Job:
    shop: Workshop
    db: Database
    table: Table

    @property
    def target(self) -> Path:
        """Removed before each run."""
        return self.shop.scratch / "out"

    def ladle(self, tool: str, *args: object) -> Command:
        return [str(self.shop.ladle), tool, *self.db.connect_args(), *map(str, args)]

    def imported(self, *args: object) -> Path:
        """A directory that an import with these options has filled, outside any measurement."""

        def make() -> Path:
            path = self.shop.scratch / f"input{len(self.shop.made)}"
            run(self.ladle("import", *args, "--target-dir", path), check=True, capture_output=True)
            return path

        return Path(self.shop.once((self.db.dialect, *args), make))


@dataclass(frozen=True)
class Route:
    """`commands` prepares a run and gives the processes that run side by side. `check` gets what they printed."""

    dialect: str
    table: Table
    label: str
    commands: Callable[[Job], list[Command]]
    check: Callable[[Job, str], None]
    # Another program's. If it fails or changes the data, the report says so and the benchmark goes on.
    theirs: bool = False
    # Takes part in the first turn alone.
    once: bool = False
    # A further measurement after all runs, which gives its own text.
    epilogue: Callable[[Job], str] | None = None

    @property
    def name(self) -> str:
        return f"{self.dialect}/{self.table.name}/{self.label}"


@dataclass(frozen=True)
class Target:
    """A limit on one figure of a route, or on its ratio to a figure of `baseline`."""

    route: Route
    figure: Figure
    limit: float
    baseline: Route | None = None
    baseline_figure: Figure | None = None


@dataclass
class Plan:
    routes: dict[str, Route] = field(default_factory=dict)
    targets: list[Target] = field(default_factory=list)

    def add(self, route: Route) -> Route:
        return self.routes.setdefault(route.name, route)
