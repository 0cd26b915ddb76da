"""Compares two builds of Ladle on the same routes."""

import statistics
from dataclasses import replace
from pathlib import Path

from bench.loading import ensure_loaded
from bench.measuring import Sample, measure
from bench.route import Job, Route, Workshop


def compare(routes: list[Route], shop: Workshop, earlier: Path, runs: int) -> str:
    """Each ratio is the median over pairs of runs, whose order alternates so that neither build is always second."""
    lines = ["| Route | Wall | Earlier | Wall ratio | Client CPU ratio |", "|---|--:|--:|--:|--:|"]
    for route in (route for route in routes if not route.theirs):
        jobs = [Job(each, shop.databases[route.dialect], route.table) for each in (shop, replace(shop, ladle=earlier))]
        ensure_loaded(shop.checker.duck, jobs[0].db, route.table, shop.scratch)
        measure(route, jobs[0])
        new: list[Sample] = []
        old: list[Sample] = []
        for turn in range(runs):
            for job, samples in list(zip(jobs, (new, old), strict=True))[:: -1 if turn % 2 else 1]:
                samples.append(measure(route, job))
        walls = [statistics.median(sample.wall for sample in samples) for samples in (new, old)]
        wall = statistics.median(a.wall / b.wall for a, b in zip(new, old, strict=True))
        client = statistics.median(a.client / b.client for a, b in zip(new, old, strict=True))
        lines.append(f"| {route.name} | {walls[0]:.3f} | {walls[1]:.3f} | {wall:.3f} | {client:.3f} |")
    return "\n".join(lines)
