"""Answers as a file that R and `hakari calibrate` read."""

from collections.abc import Sequence

import numpy as np

from hakari.errors import InvalidError, TooLargeError
from hakari.formats.responses.reading import read_responses
from hakari.formats.tables.reading import TOP_ROWS
from hakari.formats.tables.writing import SheetFormat, write_csv, write_table
from hakari.irt.data import Responses

_MAX_WIDE_CELLS = 5_000_000


def write_responses(
    persons: Sequence[str], items: Sequence[str], responses: Responses, format: SheetFormat
) -> bytes:
    """A wide file, or a long one where wide would be huge and mostly empty.

    No two persons may have the same name.
    """
    n_cells = len(persons) * len(items)
    sparse = n_cells > _MAX_WIDE_CELLS and n_cells > 10 * len(responses.marks)
    if not sparse and _wide_reads_back(persons, items):
        marks = np.full((len(persons), len(items)), -1, np.int8)
        marks[responses.person, responses.item] = responses.marks
        cells = np.array([*range(marks.max(initial=1) + 1), None])
        wide = ([person, *cells[row].tolist()] for person, row in zip(persons, marks, strict=True))
        return write_table(format, "responses", ["person", *items], wide)
    order = np.argsort(responses.person, kind="stable")
    long = zip(
        map(persons.__getitem__, responses.person[order].tolist()),
        map(items.__getitem__, responses.item[order].tolist()),
        responses.marks[order].astype(int).tolist(),
        strict=True,
    )
    return write_table(format, "responses", ["person", "item", "correct"], long)


def _wide_reads_back(persons: Sequence[str], items: Sequence[str]) -> bool:
    """Not if an item is called "total", say, or a person "key"."""
    # Only the rows near either end are searched for such labels.
    ends = list(dict.fromkeys([*persons[:TOP_ROWS], *persons[-TOP_ROWS:]]))
    if not ends or not items:
        return True
    trial = write_csv(["person", *items], ([person, *[1] * len(items)] for person in ends))
    try:
        read = read_responses(trial, "trial")
    except (InvalidError, TooLargeError):
        return False
    return (read.persons, read.items) == (ends, list(items))
