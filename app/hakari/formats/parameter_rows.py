"""One row of item parameters, from whichever convention its headings show to our metric."""

import math
import re
from collections.abc import Mapping

from hakari.formats.responses.cells import is_no_answer
from hakari.formats.tables.cells import brief, fold, plain, to_number, words
from hakari.irt.data import D
from hakari.messages import Message

MANY_GRADES = Message("The question has more than two grades, and ours are right or wrong.")
SUMS_UP = Message("The row sums up the others.")

_NAMES = {
    "a": words("a, discrimination, slope, dscrmn, a param, 識別力"),
    "b": words("b, difficulty, location, dffclt, b param, 困難度, 難易度"),
    "c": words("c, guessing, guess, gussng, c param, 当て推量"),
    "model": words("model, item type"),
}
# R prefixes the columns of coef(..., simplify=TRUE) when it writes them.
_PREFIX = re.compile(r"items\.")
_NUMBERED = re.compile(r"(?:p|par)([1-4])")
_AS_IS = {"d", "g", "u", "a1", "a2", "d1", "d2", "b1", "b2"}
PARAMETERS = (*_NAMES, *sorted(_AS_IS), "p1", "p2", "p3", "p4")
_MODEL_COLUMNS = ("a b", "a d", "a b1", "a1 d", "a1 d1", "p1 p2", "model p1")
_MODELS = {"1pl": ("b",), "rasch": ("b",), "2pl": ("a", "b"), "3pl": ("a", "b", "c")}


class UnusableRow(Exception):
    """A faulty cell in `column`, or with no column, a sound row that we have no use for."""

    def __init__(self, why: Message, column: int | None = None) -> None:
        self.why, self.column = why, column


def name_columns(headings: list[str]) -> dict[str, int]:
    columns: dict[str, int] = {}
    for index, heading in enumerate(headings):
        folded = fold(_PREFIX.sub("", plain(heading)))
        name = next((name for name, names in _NAMES.items() if folded in names), None)
        if numbered := _NUMBERED.fullmatch(folded):
            name = f"p{numbered[1]}"
        name = name or (folded if folded in _AS_IS else None)
        if name and (name not in columns or folded == name):
            columns[name] = index
    return columns


def names_a_model(columns: Mapping[str, int]) -> bool:
    return any(columns.keys() >= set(pair.split()) for pair in _MODEL_COLUMNS)


def scale_of(columns: Mapping[str, int], *, ours: bool) -> float | None:
    """The constant D that the slopes go with, if the columns tell."""
    if columns.keys() & {"a1", "g", "u"}:
        return 1.0  # mirt's formula has none
    return D if ours and not columns.keys() & {"d", "p1"} else None


def read_number(row: list[str], column: int | None) -> float | None:
    if column is None:
        return None
    if (number := to_number(row[column])) is None and not is_no_answer(row[column]):
        why = Message('"{text}" is no number. Type one, such as 0.75.', text=brief(row[column]))
        raise UnusableRow(why, column)
    return number


def scale_notes(scale: float) -> list[Message]:
    note = Message("The slopes were for a scale constant of 1, and were divided by 1.7.")
    return [] if scale == D else [note]


def convert_row(
    row: list[str], columns: Mapping[str, int], scale: float
) -> tuple[float, float, float | None]:
    """a, b and c on our metric."""
    columns = _by_model(row, columns)

    def value(*names: str) -> float | None:
        return read_number(row, next((columns[name] for name in names if name in columns), None))

    def needed(name: str) -> float:
        if (number := value(name)) is None:
            raise UnusableRow(Message("Type a number here, such as 0.75."), columns.get(name))
        return number

    if value("d2", "b2") is not None:
        raise UnusableRow(MANY_GRADES)
    if value("a2"):
        raise UnusableRow(Message("The question measures more than one dimension."))
    slope = "a" if "a" in columns else "a1"
    a = needed(slope) if slope in columns else 1.0
    if not a > 0:
        raise UnusableRow(Message("The slope is {a}, and must be above 0.", a=a))
    # To mirt d is an intercept, and to catR the upper asymptote.
    located = next(
        (name for name in ("b", "b1") if name in columns and value(name) is not None), "b"
    )
    if located in columns or "b1" in columns:
        b, upper = needed(located), value("u") if "a1" in columns else value("u", "d")
    else:
        b, upper = -needed("d" if value("d1") is None else "d1") / a, value("u")
    if upper is not None and not math.isclose(upper, 1, abs_tol=1e-3):
        why = Message("The curve rises to {upper}, and ours always rise to 1.", upper=upper)
        raise UnusableRow(why)
    if (c := value("c", "g")) is not None and not 0 <= c < 1:
        why = Message("The chance of a guess is {c}. Type one from 0 to under 1.", c=c)
        raise UnusableRow(why, columns.get("c", columns.get("g")))
    if not (math.isfinite(b) and abs(b) < 1e6 and a < 1e6):
        raise UnusableRow(Message("The parameters are too large to be real."), columns.get(slope))
    return a * (scale / D), b + 0.0, c


def _by_model(row: list[str], columns: Mapping[str, int]) -> Mapping[str, int]:
    """What p1 to p4 stand for depends on the row's model."""
    model = fold(row[columns["model"]]) if "model" in columns else ""
    if model and model not in (*_MODELS, "4pl"):
        text = brief(row[columns["model"]])
        raise UnusableRow(Message('The model "{model}" is not 1PL, 2PL or 3PL.', model=text))
    if "p1" not in columns or "b" in columns:
        return columns
    names = enumerate(_MODELS.get(model, ("a", "b", "c", "d")), 1)
    by_name = {name: columns[f"p{number}"] for number, name in names if f"p{number}" in columns}
    if "b" not in by_name:
        raise UnusableRow(Message("The row has no difficulty."), columns["p1"])
    return by_name
