"""The frame that every chart is drawn in, and the bar chart, which needs no more.

A chart has no viewBox. It is placed across in percentages and down in pixels, so it fills any
width while its text keeps one size. charts.css gives it side margins for the axis labels.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files
from typing import Literal
from unicodedata import east_asian_width

from markupsafe import Markup, escape

Tone = Literal["accent", "ink", "muted", "good", "bad", "warn"]

ROW = 20
# What a line of text may take on a 360 px screen.
NARROW = 290
# As the padding in charts.css.
LEFT_MARGIN = 44

PITCH = 38


@dataclass(frozen=True)
class Key:
    """An entry of the legend. Its swatch takes the classes of the mark that it explains."""

    label: str
    classes: str
    shape: Literal["line", "dot", "box"]


def stylesheet() -> str:
    return files("hakari.charts").joinpath("charts.css").read_text(encoding="utf-8")


def text(words: str, classes: str, x: str, y: float, dx: float = 0) -> str:
    return f'<text class="{classes}" x="{x}" y="{y:.0f}" dx="{dx:.0f}">{escape(words)}</text>'


def text_width(words: str) -> float:
    """A generous guess, as only the browser knows the font."""
    return sum(13 if east_asian_width(letter) in "WF" else 7 for letter in words)


def stretched(marks: str, *, top: float, height: float, view: tuple[int, int]) -> str:
    """Marks in their own coordinates, stretched over the width of the chart."""
    return (
        f'<svg y="{top:.0f}" width="100%" height="{height:.0f}" '
        f'viewBox="0 0 {view[0]} {view[1]}" preserveAspectRatio="none">{marks}</svg>'
    )


def frame(title: str, body: str, height: float, keys: Sequence[Key] = (), kind: str = "") -> Markup:
    """The finished chart: its body, then its legend. The title is its accessible name."""
    legend, legend_height = _legend(keys, top=height)
    return Markup(
        f'<svg class="{f"chart {kind}".strip()}" role="img" aria-label="{escape(title)}" '
        f'height="{height + legend_height:.0f}">{body}{legend}</svg>'
    )


def _legend(keys: Sequence[Key], top: float) -> tuple[str, float]:
    parts, x, row = [], 0.0, 0
    for key in dict.fromkeys(key for key in keys if key.label):
        width = 22 + text_width(key.label)
        if x and x + width > NARROW:
            x, row = 0, row + 1
        left, y = x - LEFT_MARGIN + 4, top + ROW * (row + 0.5)
        outline = {
            "line": f"M{left:.0f} {y:.0f}h16",
            "dot": f"M{left + 8:.0f} {y:.0f}h0",
            "box": f"M{left + 2:.0f} {y - 6:.0f}h12v12h-12z",
        }[key.shape]
        parts.append(f'<path class="{key.classes} swatch" d="{outline}"/>')
        parts.append(text(key.label, "key", "0", y + 4, dx=left + 22))
        x += width + 10
    return "".join(parts), ROW * (row + 1) if parts else 0


@dataclass(frozen=True)
class Bar:
    """note stands at the right, and should give the value in words or figures."""

    label: str
    value: float
    note: str
    tone: Tone = "accent"


def bar_chart(title: str, bars: Sequence[Bar], *, full: float | None = None) -> Markup:
    """full is the value that fills a bar: the largest, unless it is given."""
    full = full or max((bar.value for bar in bars), default=0) or 1
    parts = []
    for row, bar in enumerate(bars):
        top = row * PITCH
        share = min(1, bar.value / full) if bar.value > 0 else 0
        box = f'y="{top + 20}" height="10" rx="3"'
        parts += [
            text(_shortened(bar.label, NARROW - text_width(bar.note)), "key", "0", top + 14),
            text(bar.note, "end", "100%", top + 14),
            f'<rect class="track" width="100%" {box}/>',
            f'<rect class="bar tone-{bar.tone}" width="{share:.1%}" {box}/>',
        ]
    return frame(title, "".join(parts), len(bars) * PITCH, kind="flush")


def _shortened(words: str, width: float) -> str:
    used = 0.0
    for position, letter in enumerate(words):
        used += text_width(letter)
        if used > width:
            return words[:position] + "…"
    return words
