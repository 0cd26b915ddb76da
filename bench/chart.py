"""The comparison on one table as an SVG of bars."""

from bench.formats import MAIN_FORMATS
from bench.measuring import Sample
from bench.route import DIALECTS, Route
from bench.tables import Table

NAMES = {"postgres": "PostgreSQL", "mysql": "MySQL", "sqlite": "SQLite", "text": "text", "parquet": "Parquet"}
OURS = {"": "Ladle", "direct-": "Ladle --direct"}
LINE, LABELS, BARS, PANEL = 20, 110, 250, 420
# A longer bar is cut, or the slowest peer would leave no room to tell the others apart.
LONGEST_SECONDS = 6


def bars(results: dict[Route, Sample], dialect: str, table: Table, form: str) -> list[tuple[float, str, str]]:
    """Seconds, name and colour, from the shortest."""
    found = []
    for route, sample in results.items():
        if (route.dialect, route.table) != (dialect, table) or route.label.startswith("2ms"):
            continue
        prefix = route.label.removesuffix(f"{form}/m2")
        if route.label == "floor/m2":
            found.append((sample.wall, "the floor", "#d0d7de"))
        elif prefix in OURS:
            found.append((sample.wall, OURS[prefix], "#1f6feb"))
        elif route.theirs and prefix != route.label:
            found.append((sample.wall, prefix.rstrip("-"), "#8c959f"))
    return sorted(found)


def chart(results: dict[Route, Sample], table: Table) -> str:
    parts, top = [], 0
    for dialect in DIALECTS:
        panels = [bars(results, dialect, table, form.name) for form in MAIN_FORMATS]
        for column, (form, panel) in enumerate(zip(MAIN_FORMATS, panels, strict=True)):
            left = column * PANEL + LABELS
            title = f"{NAMES[dialect]} to {NAMES[form.name]}"
            parts.append(f'<text x="{left}" y="{top + 24}" font-weight="bold">{title}</text>')
            for line, (seconds, name, colour) in enumerate(panel):
                y, width = top + 32 + line * LINE, round(min(seconds / LONGEST_SECONDS, 1) * BARS)
                value = f"{seconds:.2f} s" if seconds <= LONGEST_SECONDS else f"… {seconds:.0f} s"
                parts += [
                    f'<text x="{left - 8}" y="{y + 12}" text-anchor="end">{name}</text>',
                    f'<rect x="{left}" y="{y}" width="{width}" height="15" fill="{colour}"/>',
                    f'<text x="{left + width + 6}" y="{y + 12}">{value}</text>',
                ]
        top += 40 + max(map(len, panels)) * LINE
    size = f'width="{2 * PANEL}" height="{top}"'
    start = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13" fill="#1f2328">'
    return "\n".join([start, f'<rect {size} fill="white"/>', *parts, "</svg>\n"])
