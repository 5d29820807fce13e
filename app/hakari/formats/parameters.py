"""Tables of item parameters (ours, and those of mirt, catR and Concerto), put on our metric."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any, Literal

import numpy as np

from hakari.errors import InvalidError, Problem
from hakari.formats.tables.answers import is_no_answer
from hakari.formats.tables.cells import SUMMARY_LABELS, brief, fold, plain, to_number, words
from hakari.formats.tables.reading import Table, read_table
from hakari.irt.data import D
from hakari.irt.models.parameters import Parameters
from hakari.messages import Message

ScaleConstant = Literal["1", "1.7"]

SCALE_QUESTION = Message(
    "The table does not say whether its slopes are for a scale constant D of 1 or of 1.7. Which "
    "was used? catR and Concerto use 1 unless told otherwise."
)

_CODE_HEADINGS = (
    words("code, item code, コード, 問題コード"),
    words("item id, item, item name, items, question id, task, 問題ID, 項目ID, 項目, 問題番号"),
    words("id, name, label, 番号"),
)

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
_LITERAL_NAMES = {"d", "g", "u", "a1", "a2", "d1", "d2", "b1", "b2"}
PARAMETERS = (*_NAMES, *sorted(_LITERAL_NAMES), "p1", "p2", "p3", "p4")
_MODEL_COLUMNS = ("a b", "a d", "a b1", "a1 d", "a1 d1", "p1 p2", "model p1")
_MODELS = {"1pl": ("b",), "rasch": ("b",), "2pl": ("a", "b"), "3pl": ("a", "b", "c")}
_STEP_MODELS = {"gpcm": "gpcm", "graded": "graded", "grm": "graded"}
_STEP = re.compile(r"(step|b)(\d+)")


@dataclass(frozen=True)
class ParameterColumns:
    """A header's index, the column of each parameter that it names, and of the codes."""

    header: int
    columns: Mapping[str, int]
    code: int | None
    scale: float | None  # the constant D that the slopes go with, if the columns tell
    steps: Sequence[int] = ()

    @property
    def roles(self) -> dict[int, str]:
        named = {**self.columns, "code": self.code}
        roles = {column: role for role, column in named.items() if column is not None}
        return dict.fromkeys(self.steps, "step") | roles


@dataclass
class ParameterFile:
    """Each code with its a, b, c and steps, on our metric, and the rows that gave none."""

    values: list[tuple[str, float, float, float | None, list[float] | None]] = field(
        default_factory=list
    )
    skipped: list[Problem] = field(default_factory=list)
    errors: list[Problem] = field(default_factory=list)
    notes: list[Message] = field(default_factory=list)
    step_model: str | None = None
    topics: list[str] = field(default_factory=list)

    @property
    def codes(self) -> list[str]:
        return [code for code, *_ in self.values]

    @property
    def parameters(self) -> Parameters:
        a, b, c = np.array([(a, b, c or 0.0) for _, a, b, c, _ in self.values]).T.copy()
        steps = [steps for *_, steps in self.values]
        return Parameters.of(a, b, c, steps, graded=self.step_model == "graded")


def is_parameter_table(data: bytes, name: str, **source: str | None) -> bool:
    """Whether a file holds parameters rather than responses. `source` is its encoding and sheet."""
    return find_parameter_columns(_read_table(data, name, top_only=True, **source)) is not None


def read_parameters(
    data: bytes,
    name: str,
    *,
    scale_constant: ScaleConstant | None = None,
    model: str = "",
    **source: str | None,
) -> ParameterFile:
    """A table's parameters on our metric. It raises if the table's own metric is not known.

    model is that of the steps in rows that do not name their own.
    """
    table = _read_table(data, name, **source)
    return read_parameter_table(table, name, find_parameter_columns(table), scale_constant, model)


def read_parameter_table(
    table: Table,
    name: str,
    found: ParameterColumns | None,
    scale_constant: ScaleConstant | None,
    model: str,
) -> ParameterFile:
    if found is None:
        raise InvalidError('"{name}" needs the columns code, a and b.', name=name)
    if (scale := float(scale_constant) if scale_constant else found.scale) is None:
        raise InvalidError("{why} Give it as --scale-constant.", why=SCALE_QUESTION)
    rows = read_parameter_rows(table, found, scale, model=model)
    if rows.errors or not rows.values:
        problems = rows.errors or rows.skipped
        raise InvalidError('"{name}" has rows that cannot be used.', name=name, problems=problems)
    rows.notes[:0] = table.notes
    return rows


def _read_table(data: bytes, name: str, **options: Any) -> Table:
    return read_table(data, name, prefer=find_parameter_columns, spaces=True, **options)


def find_parameter_columns(table: Table) -> ParameterColumns | None:
    for index, row in enumerate(table.top):
        if not names_a_model(name_columns(row)):
            continue
        headings = table.headings(index) if 0 in name_columns(row).values() else row
        columns, below = name_columns(headings), table.top[index + 1 :]
        code = _code_column(headings, below)
        is_coded = code is not None and fold(headings[code]) in _CODE_HEADINGS[0]
        ours = is_coded and columns.keys() >= {"a", "b"}
        numbers = {to_number(cells[column]) for cells in below for column in columns.values()}
        # A response file's items may be called a and b, or P1 and P2.
        if numbers <= {None, 0, 1, -99} and not (ours or columns.keys() >= {"a1", "d"}):
            return None
        by_letter = ours and fold(headings[columns["b"]]) == "b"
        scale = scale_of(columns, ours=by_letter)
        return ParameterColumns(index, columns, code, scale, _step_columns(headings))
    return None


def _code_column(headings: list[str], rows: list[list[str]]) -> int | None:
    folded = [fold(heading) for heading in headings]
    for names in _CODE_HEADINGS:
        for index, heading in enumerate(folded):
            cells = [row[index] for row in rows]
            if heading in names and (heading != "task" or len(set(cells)) == len(cells)):
                return index
    return 0 if folded[0] in ("", "x", "unnamed0") else None  # R's row names


def read_parameter_rows(
    table: Table, found: ParameterColumns, scale: float, *, model: str = "", for_bank: bool = False
) -> ParameterFile:
    """A bank takes only an a up to 10 and a b within ±10, and steps only of the gpcm."""
    rows = ParameterFile(notes=scale_notes(scale))
    if found.code is None:
        note = Message("The table has no codes, so its questions are called item1, item2…")
        rows.notes.append(note)
    seen = set()
    step_columns = list(found.steps)
    headings = [fold(one) for one in table.headings(max(found.header, 0))]
    for number, index in enumerate(range(found.header + 1, len(table)), 1):
        row = table.row(index)
        code = f"item{number}" if found.code is None else row[found.code].strip()
        try:
            if not code or code in seen:
                raise UnusableRow(Message("Give the question a code of its own."), found.code)
            if fold(code) in SUMMARY_LABELS and index >= len(table) - 3:
                raise UnusableRow(SUMS_UP)
            seen.add(code)
            steps = None
            if own := _step_model(row, found.columns, step_columns, model):
                _check_step_model(own, rows.step_model, for_bank=for_bank)
                a, steps = _convert_steps(row, found.columns, step_columns, scale, own)
                b, c, rows.step_model = fmean(steps), None, own
            else:
                a, b, c = convert_row(row, found.columns, scale)
            if for_bank and max(a, abs(b)) > 10:
                raise UnusableRow(Message("A bank takes an a up to 10, and a b from -10 to 10."))
            if for_bank and steps and max(map(abs, steps)) > 20:
                raise UnusableRow(Message("A bank takes steps from -20 to 20."))
            rows.values.append((code, a, b, c, steps))
            rows.topics.append(row[headings.index("topic")].strip() if "topic" in headings else "")
        except UnusableRow as fault:
            problems = rows.skipped if fault.column is None else rows.errors
            problems.append(Problem(table.where(index, fault.column), fault.why))
    if rows.step_model:
        first, last = (table.row(max(found.header, 0))[step_columns[end]] for end in (0, -1))
        note = Message(
            "Steps were read from the columns {first} to {last}.", first=first, last=last
        )
        rows.notes.append(note)
    return rows


class UnusableRow(Exception):
    """With a `column`, an error in that cell. Without one, a valid row that is skipped."""

    def __init__(self, why: Message, column: int | None = None) -> None:
        self.why, self.column = why, column


def _step_columns(headings: list[str]) -> list[int]:
    """step1, step2 and so on, or R's b1, b2."""
    found = [_STEP.fullmatch(fold(_PREFIX.sub("", plain(heading)))) for heading in headings]
    numbered = {int(match[2]): column for column, match in enumerate(found) if match}
    return [numbered[number] for number in sorted(numbered)]


def _step_model(
    row: list[str], columns: Mapping[str, int], step_columns: list[int], given: str
) -> str | None:
    """Of a row with several steps. Nothing in their values tells the two models apart."""
    if all(read_number(row, column) is None for column in step_columns[1:]):
        return None
    named = fold(row[columns["model"]]) if "model" in columns else ""
    if (model := _STEP_MODELS.get(named or given)) is None:
        why = Message(
            'The question has several steps. Say whether they are "gpcm" or "graded" in a column '
            'headed "model".'
        )
        raise UnusableRow(why)
    return model


def _check_step_model(model: str, earlier: str | None, *, for_bank: bool) -> None:
    if for_bank and model != "gpcm":
        raise UnusableRow(Message('A bank takes the steps of "gpcm", and not those of "graded".'))
    if earlier not in (None, model):
        raise UnusableRow(Message('One table cannot mix the steps of "gpcm" and of "graded".'))


def _convert_steps(
    row: list[str], columns: Mapping[str, int], step_columns: list[int], scale: float, model: str
) -> tuple[float, list[float]]:
    """a and the steps, on our metric."""
    slope = {name: at for name, at in columns.items() if name in ("a", "a1", "a2")}
    last = max(place for place, at in enumerate(step_columns) if read_number(row, at) is not None)
    each = [convert_row(row, slope | {"b": at}, scale) for at in step_columns[: last + 1]]
    steps = [step for _, step, _ in each]
    if model == "graded" and steps != sorted(set(steps)):
        raise UnusableRow(Message('The steps of "graded" must rise.'), step_columns[0])
    return each[0][0], steps


def name_columns(headings: list[str]) -> dict[str, int]:
    columns: dict[str, int] = {}
    for index, heading in enumerate(headings):
        folded = fold(_PREFIX.sub("", plain(heading)))
        name = next((name for name, names in _NAMES.items() if folded in names), None)
        if numbered := _NUMBERED.fullmatch(folded):
            name = f"p{numbered[1]}"
        name = name or (folded if folded in _LITERAL_NAMES else None)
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
    located = next((name for name in ("b", "b1") if value(name) is not None), "b")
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
    if model in _STEP_MODELS and "p1" not in columns:  # with one step, they are the 2PL
        return columns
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
