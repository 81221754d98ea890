"""The figures as lines for the terminal, and as the performance page's tables and charts."""

import hashlib
import json
import os
import re
import statistics
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

from bench import footprint, growth
from bench.charts import curve_chart, ratio_chart
from bench.linux.packages import locked_packages, versions
from bench.measure import Figure
from bench.rows import COLLECTION, CURVES, GROWTH, PERF_BENCH, PERF_BENCH_TARGET, Curve, Row
from bench.servers import SERVERS
from bench.sides import LINUX, LIONPY, SIDES
from lionpy.places import ROOT, cache
from lionpy.run.qemu import find_qemu
from lionpy.system.board_file import load_board
from lionpy.system.schema import DEFAULT_BOARD

PAGE = ROOT / "docs/reference/performance.md"
CHARTS = "charts"  # beside the page
BEGIN = "<!-- `make bench` rewrites from here -->"
END = "<!-- to here -->"
LABELS = {LINUX: "Linux", LIONPY: "lionpy"}

Figures = dict[str, Figure]  # by side
Results = dict[str, Figures]  # by the name of the row


class Headline(NamedTuple):
    name: str
    title: str
    figures: Figures
    ratio: float | None
    target: float | None


def _number(value: float | None) -> str:
    """To three figures."""
    return "" if value is None else f"{float(f'{value:.3g}'):,.12g}"


def _ratio(figures: Figures) -> float | None:
    linux, lionpy = (figures.get(side, Figure()).value for side in SIDES)
    return lionpy / linux if linux and lionpy is not None else None


def _times(ratio: float | None) -> str:
    return "" if ratio is None else f"{ratio:.2f}\N{MULTIPLICATION SIGN}"


def as_line(name: str, figures: Figures) -> str:
    def describe(figure: Figure) -> str:
        parts = [
            figure.failure and f"FAILED, {figure.failure}",
            figure.value is not None and f"{figure.value:,.0f}",
            figure.spread is not None and f"range {figure.spread:.0%}",
            figure.per_s is not None and f"{_number(figure.per_s)}/s",
            figure.p99_ms is not None and f"p99 {_number(figure.p99_ms)} ms",
            figure.note,
        ]
        return ", ".join(part for part in parts if part)

    sides = " | ".join(f"{side} {describe(figures[side])}" for side in SIDES if side in figures)
    return f"{name:32} {_times(_ratio(figures)):6} {sides}"


def perf_bench_mean(rows: Sequence[Row], results: Results) -> float | None:
    """Only if both sides have run them all."""
    ratios = [_ratio(results.get(row.name, {})) for row in rows if row.group == PERF_BENCH]
    return statistics.geometric_mean(filter(None, ratios)) if all(ratios) else None


def _table(heading: Sequence[str], lines: Iterable[Sequence[str]]) -> str:
    cells = [heading, ["---"] * len(heading), *lines]
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def _costs(figures: Figures, unit: int = 1) -> list[str]:
    def cell(figure: Figure | None) -> str:
        if not figure or figure.failure:
            return "failed" if figure else "not run"
        return _number(figure.value and figure.value / unit)

    return [cell(figures.get(side)) for side in SIDES]


def _by_the_clock(figures: Figures) -> list[str]:
    both = [figures.get(side, Figure()) for side in SIDES]
    pairs = ([each.per_s for each in both], [each.p99_ms for each in both])
    return [" / ".join(_number(n) or "-" for n in pair) if any(pair) else "" for pair in pairs]


def _verdict(value: float | None, target: float | None, shown: str) -> str:
    if target is None or value is None:
        return shown
    return f"{shown}, {'met' if value <= target else 'missed'}"


def _headlines(rows: Sequence[Row], results: Results) -> Iterator[Headline]:
    for row in rows:
        if not row.group:
            figures = results.get(row.name, {})
            title = row.title + (" (tap)" if row.machine.on_tap else "")
            yield Headline(row.name, title, figures, _ratio(figures), row.target)
    mean = perf_bench_mean(rows, results)
    blank = dict.fromkeys(SIDES, Figure()) if mean else {}
    yield Headline(PERF_BENCH, "perf_bench, geometric mean", blank, mean, PERF_BENCH_TARGET)
    boot = results.get(footprint.NAME, {})
    yield Headline(footprint.NAME, "reset to first page", boot, _ratio(boot), footprint.BOOT_TARGET)


def _remarks(names: Iterable[str], results: Results) -> str:
    lines = []
    for name in names:
        said = [
            f"{LABELS[side]} {f'failed, `{figure.failure}`' if figure.failure else figure.note}"
            for side in SIDES
            if (figure := results.get(name, {}).get(side)) and (figure.failure or figure.note)
        ]
        lines += [f"- `{name}`: {'; '.join(said)}."] if said else []
    return "\n".join(lines)


def _chart(name: str, title: str, picture: str, page: Path) -> str:
    (page.parent / CHARTS).mkdir(exist_ok=True)
    (page.parent / CHARTS / f"{name}.svg").write_text(picture)
    return f"![{title}]({CHARTS}/{name}.svg)"


def _headline_section(rows: Sequence[Row], results: Results, page: Path) -> Iterator[str]:
    headlines = list(_headlines(rows, results))
    title = "lionpy's instructions over Linux's; a tick marks the target"
    bars = [(h.title.replace("`", ""), h.ratio, h.target) for h in headlines if h.ratio]
    yield _chart("ratios", title, ratio_chart(title, bars), page)
    yield (
        "Guest instructions for one operation. The last two columns are by the host's clock, for"
        " Linux and then lionpy. `python -m bench ROW` measures one row."
    )
    yield _table(
        ["work", "row", "Linux", "lionpy", "ratio", "target", "per second", "p99, ms"],
        (
            [
                each.title,
                f"`{each.name}`",
                *_costs(each.figures),
                _times(each.ratio),
                _verdict(each.ratio, each.target, _times(each.target)),
                *_by_the_clock(each.figures),
            ]
            for each in headlines
        ),
    )
    yield _remarks((each.name for each in headlines), results)
    lines = []
    for name, size in footprint.SIZES.items():
        figures = results.get(name, {})
        used = figures.get(LIONPY, Figure()).value
        verdict = _verdict(used, size.target * size.unit_bytes, str(size.target))
        lines.append([f"{size.title}, {size.unit}", *_costs(figures, size.unit_bytes), verdict])
    yield _table([f"the web server (`{footprint.NAME}`)", "Linux", "lionpy", "target"], lines)


def _curve_section(curve: Curve, rows: list[Row], results: Results, page: Path) -> Iterator[str]:
    points = [results.get(row.name, {}) for row in rows]
    measure, unit = ("per_s", "replies a second") if curve.by_rate else ("value", "instructions")
    series = {
        LABELS[side]: [getattr(point.get(side, Figure()), measure) for point in points]
        for side in SIDES
    }
    title = f"{curve.title}: {unit}"
    picture = curve_chart(title, curve.axis, [row.title for row in rows], series)
    yield _chart(rows[0].group, title, picture, page)
    yield _table(
        [f"{curve.axis} (`{rows[0].group}`)", "Linux", "lionpy", "ratio", "per second", "p99, ms"],
        (
            [row.title, *_costs(point), _times(_ratio(point)), *_by_the_clock(point)]
            for row, point in zip(rows, points, strict=True)
        ),
    )
    yield _remarks((row.name for row in rows), results)


def _growth_line(small: Row, large: Row, results: Results) -> list[str]:
    before, after = results.get(small.name, {}), results.get(large.name, {})
    first, last = (each.get(LIONPY, Figure()).value for each in (before, after))
    rise, ratio = last / first if first and last else None, _ratio(after)
    return [
        f"`{large.title}`",
        *_costs(after),
        _verdict(ratio, growth.RATIO_TARGET, _times(ratio)),
        _verdict(rise, growth.GROWTH_TARGET, _times(rise)),
    ]


def _growth_section(rows: Sequence[Row], results: Results) -> Iterator[str]:
    sized = [row for row in rows if row.group == GROWTH]
    small, large = growth.SIZES
    yield (
        f"Guest instructions for {large:,} items, beside CPython in the Linux guest. The last"
        f" column is lionpy's cost over its cost for {small:,} items. The targets are"
        f" {growth.RATIO_TARGET} and {growth.GROWTH_TARGET} times."
    )
    yield _table(
        [f"`{GROWTH}`", "CPython", "lionpy", "ratio", "for ten times the data"],
        (_growth_line(*pair, results) for pair in zip(sized[::2], sized[1::2], strict=True)),
    )
    collections = [row for row in rows if row.group == COLLECTION]
    lines = []
    for row in collections:
        figures = results.get(row.name, {})
        cost, target = figures.get(LIONPY, Figure()).value, growth.COLLECTION_TARGET
        lines.append([row.title, _costs(figures)[-1], _verdict(cost, target, _number(target))])
    yield _table([f"heap (`{COLLECTION}`)", "one collection, for each live MiB", "target"], lines)
    yield _remarks((row.name for row in (*sized, *collections)), results)


def _conditions() -> str:
    command = [find_qemu(load_board(DEFAULT_BOARD)), "--version"]
    qemu = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()[3]
    host = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    packages = ", ".join(f"`{name}` {version}" for name, version in versions().items())
    servers = ", ".join(
        f"`{each.name}` {each.version}"
        for server in SERVERS
        for each in locked_packages(server.package)
        if each.name == server.package
    )
    return (
        f"Measured under QEMU {qemu} with TCG, on {os.cpu_count()} host cores"
        f" ({host[1] if host else os.uname().machine}). The Linux guest is Debian's {packages}."
        f" In the rows `debian-*`, both systems run {servers}."
    )


def as_markdown(rows: Sequence[Row], results: Results, page: Path) -> str:
    """The charts are written beside `page`."""
    blocks = ["## Against Linux", *_headline_section(rows, results, page), "## How cost grows"]
    for group, curve in CURVES.items():
        blocks += _curve_section(curve, [row for row in rows if row.group == group], results, page)
    benchmarks = {row: results.get(row.name, {}) for row in rows if row.group == PERF_BENCH}
    lines = [[row.title, *_costs(each), _times(_ratio(each))] for row, each in benchmarks.items()]
    blocks += ["## The interpreter", _table([f"`{PERF_BENCH}`", "Linux", "lionpy", "ratio"], lines)]
    blocks += [_remarks((row.name for row in benchmarks), results)]
    blocks += ["## Everyday work as data grows", *_growth_section(rows, results)]
    return "\n\n".join(filter(None, blocks))


def rewrite_section(page: Path, generated: str) -> None:
    """On a page with no such section yet, it goes at the end."""
    before, _, rest = page.read_text().partition(BEGIN)
    after = rest.partition(END)[2] or "\n"
    page.write_text(f"{before.rstrip()}\n\n{BEGIN}\n\n{generated}\n\n{END}{after}")


def write_docs(rows: Sequence[Row], results: Results) -> Path:
    """Rows that were not measured now keep the figures that were last written from here."""
    kept = cache("bench") / f"results-{hashlib.sha256(bytes(ROOT)).hexdigest()[:12]}.json"
    earlier = json.loads(kept.read_text()) if kept.exists() else {}
    merged = {
        name: {side: Figure(**fields) for side, fields in figures.items()}
        for name, figures in earlier.items()
    } | results
    kept.write_text(json.dumps(merged, default=asdict))
    rewrite_section(PAGE, f"{as_markdown(rows, merged, PAGE)}\n\n{_conditions()}")
    return PAGE
