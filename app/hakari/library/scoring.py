"""hakari.score: abilities from items whose parameters are known."""

from dataclasses import replace
from os import PathLike
from typing import Unpack

import numpy as np

from hakari.errors import InvalidError
from hakari.formats.parameters import ScaleConstant
from hakari.formats.responses.types import ItemKey, ResponseFile
from hakari.formats.tables.frames import as_matrix, is_frame
from hakari.irt.data import Responses
from hakari.irt.scoring import score_persons
from hakari.library.errors import public
from hakari.library.inputs import (
    Answers,
    Items,
    KnownItems,
    Reading,
    options_of,
    read_answers,
    read_items,
)
from hakari.reports.columns import Table


@public
def score(
    answers: Answers,
    items: Items,
    *,
    lowest: int | None = None,
    scale_constant: ScaleConstant | None = None,
    **reading: Unpack[Reading],
) -> Table:
    """Each person's `id`, `answers`, `correct`, `theta` and `se`, on the items' scale.

    items is the result of calibrate or equate, or a table of code, a and b. Columns of answers are
    matched by code, and those of an array by position. lowest is the number that stands for no
    marks, such as 1 for ratings from 1 to 5: unless given, that of the calibration, or else 0.
    """
    known = read_items(items, scale_constant)
    known = known if lowest is None else replace(known, lowest=lowest)
    codes, most = known.listed or known.codes, known.parameters.max_marks + known.lowest
    is_array = not (isinstance(answers, str | PathLike | ResponseFile) or is_frame(answers))
    if is_array and (width := as_matrix(answers).shape[1]) != len(codes):
        raise InvalidError(
            "The array has {width} columns, and there are {count} items. Give a column for each.",
            width=width,
            count=len(codes),
        )
    keys = dict.fromkeys(codes, ItemKey(max_marks=int(most.max())))
    keys |= {code: ItemKey(max_marks=n) for code, n in zip(known.codes, most.tolist(), strict=True)}
    file = read_answers(answers, options_of(reading), keys=keys, codes=codes)
    responses = _on_items(file, known)
    scored, person = score_persons(responses, known.parameters), responses.person
    possible = known.parameters.max_marks[responses.item]
    counted = {"answers": None, "correct": responses.marks == possible}
    if possible.max() > 1:
        counted |= {"marks": responses.marks, "max_marks": possible}
    table = Table(id=list(file.persons))
    table |= {name: np.bincount(person, each).astype(int) for name, each in counted.items()}
    table |= {"theta": scored.theta, "se": scored.se}
    return table.spread(*file.listed_persons) if file.listed_persons else table


def _on_items(file: ResponseFile, known: KnownItems) -> Responses:
    """The answers, with the known items' indices and marks."""
    place, responses = {code: at for at, code in enumerate(known.codes)}, file.responses
    if unknown := [code for code in file.items if code not in place]:
        raise InvalidError(
            '"{code}" had no answers to be calibrated on. Leave it out.', code=unknown[0]
        )
    if len(low := responses.item[responses.marks < known.lowest]):
        raise InvalidError(
            '"{code}" has a number below {lowest}, which stands for no marks.',
            code=file.items[low[0]],
            lowest=known.lowest,
        )
    item = np.array([place[code] for code in file.items])[responses.item]
    return replace(responses, item=item, marks=responses.marks - known.lowest, n_items=len(place))
