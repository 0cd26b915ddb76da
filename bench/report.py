"""The results as Markdown: what was measured, then each target."""

import math
import os
import re
from collections.abc import Iterable
from pathlib import Path

from bench.measuring import Sample
from bench.route import Route, Target

FIGURES = {"wall": "wall s", "client": "client CPU s", "server": "server CPU s", "peak_mb": "peak MB"}


def judge(target: Target, results: dict[Route, Sample]) -> list[str]:
    measure, value = FIGURES[target.figure], getattr(results[target.route], target.figure)
    if baseline := target.baseline:
        figure = target.baseline_figure or target.figure
        below = getattr(results[baseline], figure)
        value = value / below if below else math.inf
        other = baseline.label if baseline.table == target.route.table else baseline.table.name
        measure += f" / {FIGURES[figure]}" if baseline == target.route else f" / that of {other}"
    verdict = "met" if value <= target.limit else "**missed**"
    return [target.route.name, measure, f"{value:.2f}", f"{target.limit:.3g}", verdict]


def markdown_table(header: list[str], rows: Iterable[list[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows))


def machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return f"{len(os.sched_getaffinity(0))} cores of {model[1] if model else os.uname().machine}"


def report(outcomes: dict[Route, Sample | None], targets: list[Target], runs: int) -> str:
    results = {route: sample for route, sample in outcomes.items() if sample}
    wrong = [route.name for route in outcomes if route not in results]
    measured = [
        [route.name, f"{s.wall:.3f}", f"{s.client:.2f}", f"{s.server:.2f}", f"{s.peak_mb:.0f}", f"{s.output_mb:.0f}"]
        for route, s in results.items()
    ]
    judged = [judge(t, results) for t in targets if t.route in results and (t.baseline or t.route) in results]
    return "\n\n".join(
        [
            f"Medians of {runs} interleaved runs on {machine()}, shared by client and server. Loopback, no TLS.",
            markdown_table(["Route", "Wall s", "Client CPU s", "Server CPU s", "Peak MB", "Output MB"], measured),
            markdown_table(["Route", "Measure", "Value", "At most", "Target"], judged),
            *([f"Failed, or delivered other values: {', '.join(wrong)}."] if wrong else []),
        ]
    )
