"""Named bars, one above another, so that long names fit a phone."""

from collections.abc import Sequence
from dataclasses import dataclass

from markupsafe import Markup

from hakari.charts.svg import NARROW, Tone, frame, text, text_width

PITCH = 38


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
