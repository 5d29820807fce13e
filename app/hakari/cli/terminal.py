"""What commands print: results on stdout, and notes and progress on stderr."""

import sys
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import islice
from time import monotonic
from typing import TYPE_CHECKING, Any
from unicodedata import east_asian_width

if TYPE_CHECKING:
    from hakari.irt.estimation.fit import Progress

QUIET_SECONDS = 1.0
JSON_BATCH = 1000


def tell(label: str, messages: Iterable[str], source: str = "") -> None:
    for message in messages:
        print(printable(": ".join(filter(None, [label, source, message]))), file=sys.stderr)


def printable(text: str) -> str:
    """Without control characters, so that a file's text cannot move the cursor."""
    return text if text.isprintable() else "".join(x if x.isprintable() else " " for x in text)


def number(value: float | None, decimals: int = 2) -> str:
    return "-" if value is None else f"{value:z.{decimals}f}"


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[str]], *, notes: bool = False
) -> None:
    """Names at the left and figures to the right. With notes, the last column is text too."""
    # Rich's tables take longer to import than a small file takes to calibrate.
    lines = [[printable(cell) for cell in row] for row in [header, *rows]]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    textual = {0, len(header) - 1} if notes else {0}
    for line in lines:
        gaps = (" " * (width - _width(cell)) for cell, width in zip(line, widths, strict=True))
        cells = (
            line[index] + gap if index in textual else gap + line[index]
            for index, gap in enumerate(gaps)
        )
        print("  ".join(cells).rstrip())


def print_json(fields: Mapping[str, Any]) -> None:
    """One object. An iterator, or a table's records, is written as a list, a little at a time."""
    # Several times as fast as json.dumps, and Typer has imported it already.
    from pydantic_core import to_json

    def encode(value: Any) -> str:
        return to_json(value, ensure_ascii=True, inf_nan_mode="null").decode()

    write = sys.stdout.write
    for index, (name, value) in enumerate(fields.items()):
        write(f"{', ' if index else '{'}{encode(name)}: ")
        records = value.records() if hasattr(value, "records") else value
        if not isinstance(records, Iterator):
            write(encode(value))
            continue
        write("[")
        separator = ""
        while batch := list(islice(records, JSON_BATCH)):
            write(separator + encode(batch)[1:-1])
            separator = ", "
        write("]")
    write("}\n")


@contextmanager
def progress(label: str) -> Iterator["Progress"]:
    """Gives a function that takes the share done. Work that ends quickly shows nothing.

    The library's warnings are told meanwhile.
    """
    from hakari.library.errors import FitWarning, InputWarning

    def show(message: Warning | str, category: type[Warning], *args: Any, **kwargs: Any) -> None:
        tell("Note" if category is InputWarning else "Warning", [str(message)])

    live = sys.stderr.isatty()
    started = monotonic()
    due, shown = started + QUIET_SECONDS, ""

    def update(share: float) -> None:
        nonlocal due, shown
        if (now := monotonic()) >= due:
            due = now + (0.2 if live else 5)
            shown = f"{label}: {share:.0%} after {now - started:.0f} s"
            print(f"\r{shown} " if live else f"{shown}\n", end="", file=sys.stderr, flush=True)

    try:
        with warnings.catch_warnings():
            warnings.showwarning = show
            for kind in (InputWarning, FitWarning):
                warnings.simplefilter("always", kind)
            yield update
    finally:
        if live and shown:
            print(f"\r{' ' * len(shown)} \r", end="", file=sys.stderr, flush=True)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return len(text) + sum(east_asian_width(letter) in "WF" for letter in text)
