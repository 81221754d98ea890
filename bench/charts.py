"""SVG charts. They have a white ground, so that they can be read on a dark page too."""

import math
from collections.abc import Mapping, Sequence
from html import escape

WIDTH = 720
COLOURS = {"Linux": "#8a8f98", "lionpy": "#c2570c"}
GRID = "#e3e3e3"


def _text(x: float, y: float, text: str, anchor: str = "start", fill: str = "#222") -> str:
    place = f'x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"'
    return f'<text {place} fill="{fill}">{escape(text)}</text>'


def _line(points: Sequence[tuple[float, float]], colour: str, width: int = 1) -> str:
    path = " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def _picture(title: str, height: int, parts: Sequence[str]) -> str:
    size = f'width="{WIDTH}" height="{height}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif"'
    heading = f'<g font-weight="bold">{_text(16, 24, title)}</g>'
    lines = [f'{opening} font-size="13">', f'<rect {size} fill="white"/>', heading, *parts]
    return "\n".join([*lines, "</svg>\n"])


def ratio_chart(title: str, bars: Sequence[tuple[str, float, float | None]]) -> str:
    """Each bar is a label, a ratio and its target. One that would pass 2 is cut off there."""
    left, top, pitch, unit = 280, 58, 24, 190
    bottom = top + pitch * len(bars)
    parts = [_line([(left + unit, top - 4), (left + unit, bottom)], COLOURS["Linux"], 2)]
    parts += [_text(left + unit, top - 10, "Linux", "middle", COLOURS["Linux"])]
    for index, (label, ratio, target) in enumerate(bars):
        y, length = top + pitch * index, min(ratio, 2) * unit
        size = f'width="{length:.0f}" height="14"'
        parts += [f'<rect x="{left}" y="{y + 3}" {size} fill="{COLOURS["lionpy"]}"/>']
        parts += [_text(left - 8, y + 15, label, "end")]
        parts += [_text(WIDTH - 12, y + 15, f"{ratio:.2f}", "end")]
        if target:
            parts += [_line([(left + target * unit, y), (left + target * unit, y + 20)], "#222", 2)]
    return _picture(title, bottom + 12, parts)


def curve_chart(
    title: str, axis: str, places: Sequence[str], series: Mapping[str, Sequence[float | None]]
) -> str:
    """The places are evenly spaced, and the values start from zero."""
    left, right, top, bottom = 90, WIDTH - 90, 48, 230
    highest = max(value or 0 for values in series.values() for value in values) or 1
    decade = 10 ** math.floor(math.log10(highest / 4))
    step = next(decade * each for each in (1, 2, 5, 10) if decade * each * 4 >= highest)
    steps = math.ceil(highest / step)
    xs = [left + (right - left) * (index + 0.5) / len(places) for index in range(len(places))]

    def y_of(value: float) -> float:
        return float(bottom - (bottom - top) * value / (step * steps))

    parts = [_text(x, bottom + 20, place, "middle") for x, place in zip(xs, places, strict=True)]
    parts += [_text((left + right) / 2, bottom + 40, axis, "middle")]
    for level in (step * index for index in range(steps + 1)):
        parts += [_line([(left, y_of(level)), (right, y_of(level))], GRID)]
        parts += [_text(left - 8, y_of(level) + 4, f"{level:,.10g}", "end")]
    for index, (name, values) in enumerate(series.items()):
        colour = COLOURS[name]
        points = [(x, y_of(v)) for x, v in zip(xs, values, strict=True) if v is not None]
        parts += [_line(points, colour, 2), _text(right + 16, top + 20 * index, name, fill=colour)]
        parts += [f'<circle cx="{x:.0f}" cy="{y:.0f}" r="4" fill="{colour}"/>' for x, y in points]
    return _picture(title, bottom + 54, parts)
