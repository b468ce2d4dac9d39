"""Tables and line charts for reports."""

import re
from collections.abc import Mapping, Sequence
from html import escape

from waysay.metrics.measure import Score

_COLOURS = ("#1f6fd0", "#2a9d4b", "#d1495b", "#8a5cc2")
_WIDTH, _HEIGHT, _MARGIN = 560, 340, 48


def markdown_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    lines = (header, ["---"] * len(header), *rows)
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def with_interval(score: Score | None) -> str:
    if score is None or score.value is None or score.interval is None:
        return "n/a"
    return "{:.2f} ({:.2f} to {:.2f})".format(score.value, *score.interval)


def beside(score: Score, quoted: float | None) -> str:
    """Ours, and the paper's figure in square brackets if it has one."""
    ours = "n/a" if score.value is None else f"{score.value:.2f}".removesuffix(".00")
    if score.signature.startswith("TC|"):
        ours = with_interval(score)
    return ours if quoted is None else f"{ours} [{quoted}]"


def plain_text(text: str) -> str:
    """Users' text as one cell of a table, in which nothing is taken for markup."""
    return re.sub(r"([\\`*_|<>\[\]&])", r"\\\1", " ".join(text.split()))


def line_chart(
    curves: Mapping[str, Sequence[tuple[float, float]]], x_name: str, y_name: str
) -> str:
    """An SVG with both axes from zero."""
    right, top = (max(max(p[axis] for c in curves.values() for p in c), 1) for axis in (0, 1))

    def at(x: float, y: float) -> tuple[float, float]:
        across, up = (_WIDTH - 2 * _MARGIN) * x / right, (_HEIGHT - 2 * _MARGIN) * y / top
        return _MARGIN + across, _HEIGHT - _MARGIN - up

    def line(points: Sequence[tuple[float, float]], colour: str) -> str:
        corners = " ".join("{:.1f},{:.1f}".format(*at(*point)) for point in points)
        return f'<polyline points="{corners}" fill="none" stroke="{colour}" stroke-width="2"/>'

    def text(x: float, y: float, words: str, colour: str = "black") -> str:
        return f'<text x="{x:.0f}" y="{y:.0f}" fill="{colour}">{escape(words)}</text>'

    parts = [line([(0, top), (0, 0), (right, 0)], "grey")]
    for share in (0, 0.25, 0.5, 0.75, 1):
        parts.append(text(at(share * right, 0)[0], _HEIGHT - _MARGIN + 18, f"{share * right:g}"))
        parts.append(text(_MARGIN - 22, at(0, share * top)[1] + 4, f"{share * top:.1f}"))
    parts += [text(_WIDTH / 2, _HEIGHT - 8, x_name), text(_MARGIN, _MARGIN - 18, y_name)]
    for row, ((name, points), colour) in enumerate(zip(curves.items(), _COLOURS, strict=False)):
        parts += [line(points, colour), text(_WIDTH - 150, _HEIGHT - 110 + 18 * row, name, colour)]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {_HEIGHT}" '
        'font-family="sans-serif" font-size="13" text-anchor="middle" style="background:white">'
        f"{''.join(parts)}</svg>"
    )
