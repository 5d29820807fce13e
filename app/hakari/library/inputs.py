"""Answers and item parameters, from wherever a caller has them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Any, Literal, Protocol, TypedDict, runtime_checkable

from numpy.typing import ArrayLike

from hakari.errors import InvalidError
from hakari.formats.parameters import (
    ParameterColumns,
    ParameterFile,
    ScaleConstant,
    find_parameter_columns,
    is_parameter_table,
    name_columns,
    names_a_model,
    read_parameter_table,
    read_parameters,
    scale_notes,
)
from hakari.formats.responses.frames import read_array, read_frame
from hakari.formats.responses.reading import read_responses
from hakari.formats.responses.seconds import read_seconds
from hakari.formats.responses.types import ItemKey, ResponseFile, ResponseOptions
from hakari.formats.tables import frames
from hakari.formats.tables.reading import TOP_ROWS, read_table
from hakari.formats.tables.reading import Table as Cells
from hakari.formats.text import read_bytes
from hakari.irt.data import D, Floats
from hakari.irt.models.parameters import Parameters
from hakari.library.errors import check_choice, warn
from hakari.reports.columns import Table

FilePath = str | PathLike[str]
NoAnswer = Literal["missing", "wrong"]
Repeats = Literal["first", "last", "all"]


class Frame(Protocol):
    """A pandas or polars DataFrame."""

    @property
    def columns(self) -> Any: ...
    def __getitem__(self, name: Any, /) -> Any: ...


@dataclass(frozen=True, eq=False)
class KnownItems:
    """Items with their parameters. listed has the codes of an array's columns, if those differ.

    lowest is the number in a table of answers that stands for no marks.
    """

    codes: Sequence[str]
    parameters: Parameters
    topics: Sequence[str] = ()
    listed: Sequence[str] = ()
    lowest: int = 0


@runtime_checkable
class HasItems(Protocol):
    """The result of calibrate or of equate."""

    def known_items(self) -> KnownItems: ...


Answers = FilePath | Frame | Mapping[str, Any] | ArrayLike | ResponseFile
Items = FilePath | Frame | Mapping[str, Any] | HasItems | KnownItems


class Reading(TypedDict, total=False):
    """How to read the answers, as the commands' options of the same names say."""

    sheet: str | None
    encoding: str | None
    layout: str | None
    ignore: str | Sequence[str] | None
    missing: str | float | Sequence[str | float] | None
    no_answer: NoAnswer
    repeats: Repeats | None
    count_from: Literal["0", "1"] | None


def options_of(reading: Reading, group: str | None = None) -> ResponseOptions:
    if unknown := reading.keys() - Reading.__optional_keys__:
        raise TypeError(f"got an unexpected keyword argument {min(unknown)!r}")
    check_choice("no_answer", reading.get("no_answer", "missing"), NoAnswer)
    check_choice("repeats", reading.get("repeats") or "first", Repeats)

    def as_text(value: Any) -> Any:
        is_list = isinstance(value, Iterable) and not isinstance(value, str)
        return value if value is None else ",".join(map(str, value if is_list else [value]))

    return ResponseOptions(**{name: as_text(one) for name, one in reading.items()}, group=group)


def read_answers(
    source: Answers,
    options: ResponseOptions,
    *,
    model: str = "2pl",
    keys: Mapping[str, ItemKey] | None = None,
    codes: Sequence[str] = (),
) -> ResponseFile:
    """codes name the columns of an array. Whatever the reader left out or assumed is warned of."""
    several, name = model in ("gpcm", "graded"), ""
    if isinstance(source, ResponseFile):
        return source
    if isinstance(source, str | PathLike):
        data, name = read_bytes(source), Path(source).name
        file = read_responses(data, name, options=options, keys=keys, several_marks=several)
    elif frames.is_frame(source):
        file = read_frame(source, options, keys, several_marks=several)
    else:
        file = read_array(source, codes, options, keys, several_marks=several)
    warn(file.notes, name)
    return file


def read_times(source: Answers, file: ResponseFile) -> Floats:
    """The seconds of each answer. An array has the rows and the columns of the answers."""
    if isinstance(source, str | PathLike):
        table = read_table(read_bytes(source), Path(source).name, spaces=True)
    elif frames.is_frame(source):
        labels = frames.row_labels(source)
        table = frames.table_of(
            ({"": frames.as_column(labels)} if labels else {}) | frames.columns_of(source)
        )
    else:
        matrix = frames.as_matrix(source)
        persons = file.listed_persons.labels if file.listed_persons else file.persons
        codes = file.listed_items.labels if file.listed_items else file.items
        if matrix.shape != (len(persons), len(codes)):
            raise InvalidError(
                "The times need {rows} rows and {columns} columns, as the answers have.",
                rows=len(persons),
                columns=len(codes),
            )
        table = frames.table_of(
            {"": frames.as_column(persons)} | dict(zip(codes, matrix.T, strict=True))
        )
    return read_seconds(table, file)


def read_items(
    source: Items,
    scale_constant: ScaleConstant | None = None,
    model: str = "",
    name: str = "items",
    **where: str | None,
) -> KnownItems:
    """model is that of steps which name none. where is a file's encoding and sheet."""
    if isinstance(source, KnownItems | HasItems):
        return source if isinstance(source, KnownItems) else source.known_items()
    rows: ParameterFile
    if isinstance(source, str | PathLike):
        data, name = read_bytes(source), Path(source).name
        rows = read_parameters(data, name, scale_constant=scale_constant, model=model, **where)
    elif frames.is_frame(source):
        cells = _parameter_cells(source)
        found, columns = find_parameter_columns(cells), name_columns(cells.row(0))
        if not found and names_a_model(columns):  # with values that could pass for marks
            found = ParameterColumns(0, columns, None, None)
        if found and found.columns.keys() <= {"a", "b", "c", "model"}:
            found = replace(found, scale=D)  # the names of our own results
        rows = read_parameter_table(cells, name, found, scale_constant, model)
        rows.notes = scale_notes(float(scale_constant or (found and found.scale) or D))
    else:
        raise InvalidError('"{name}" needs the columns code, a and b.', name=name)
    warn([*rows.notes, *(f"{row.where} was skipped. {row.why}" for row in rows.skipped)], name)
    return KnownItems(rows.codes, rows.parameters, rows.topics)


def holds_items(source: object, **where: str | None) -> bool:
    """Whether it has item parameters, and not answers."""
    if isinstance(source, str | PathLike):
        return is_parameter_table(read_bytes(source), Path(source).name, **where)
    if frames.is_frame(source):
        return find_parameter_columns(_parameter_cells(source, TOP_ROWS)) is not None
    return isinstance(source, KnownItems | HasItems)


def _parameter_cells(frame: Any, n_rows: int | None = None) -> Cells:
    """With a column for each step, and a pandas index as the codes if no column has them."""
    columns = frames.columns_of(frame)
    if "code" not in columns and (labels := frames.row_labels(frame)):
        columns = {"": frames.as_column(labels)} | columns
    flat = Table(
        {
            name: [one.tolist() if hasattr(one, "tolist") else one for one in column[:n_rows]]
            for name, column in columns.items()
        }
    ).flat()
    return frames.table_of(frames.columns_of(flat))
