"""Results as named columns, the one source of both JSON and spreadsheets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

import numpy as np

from hakari.irt.diagnostics import completed_matrix
from hakari.irt.models.parameters import Parameters
from hakari.reports.analysis import Analysis


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    columns: Sequence[Sequence[Any]]

    @classmethod
    def of(cls, columns: dict[str, Any]) -> "Table":
        """Arrays become lists of plain numbers, with None for any that is not finite."""
        return cls(list(columns), [_plain(column) for column in columns.values()])

    def flat(self) -> "Table":
        """For a spreadsheet: a column of lists, such as steps, becomes step1, step2 and so on."""
        header, columns = [], []
        for name, column in zip(self.header, self.columns, strict=True):
            if not isinstance(next(filter(None, column), None), list):
                header.append(name)
                columns.append(column)
                continue
            for place, part in enumerate(zip_longest(*(cell or [] for cell in column)), 1):
                header.append(f"{name.removesuffix('s')}{place}")
                columns.append(part)
        return Table(header, columns)

    def rows(self) -> Iterator[tuple[Any, ...]]:
        return zip(*self.columns, strict=True)

    def records(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.header, row, strict=True)) for row in self.rows())


def parameter_table(codes: Sequence[str], parameters: Parameters) -> Table:
    guessing = {"c": parameters.c} if parameters.c.any() else {}
    columns = {"code": codes, "a": parameters.a, "b": parameters.b}
    return Table.of(columns | guessing | _steps(parameters))


def _steps(parameters: Parameters) -> dict[str, Any]:
    """Steps mean different things in the two models, so each row names its own."""
    if not any(parameters.steps):
        return {}
    model = "graded" if parameters.graded else "gpcm"
    names = [
        model if own else "3pl" if c else "2pl"
        for own, c in zip(parameters.steps, parameters.c, strict=True)
    ]
    return {"model": names, "steps": parameters.steps}


def item_table(analysis: Analysis) -> Table:
    fit = analysis.fit
    names = "abc" if fit.method.model == "3pl" else "ab"
    columns: dict[str, Any] = {"code": analysis.file.items, "answers": analysis.answers}
    columns |= {name: getattr(fit.parameters, name) for name in names}
    columns |= {f"se_{name}": getattr(analysis.errors, name) for name in names}
    if steps := _steps(fit.parameters):
        columns |= steps | {"se_steps": analysis.errors.steps}
    for name in names if fit.posterior else "":
        summary = getattr(fit.posterior, name)
        columns |= {
            f"{name}_low": summary.low,
            f"{name}_high": summary.high,
            f"r_hat_{name}": summary.r_hat,
            f"ess_{name}": summary.effective_size,
        }
    flags = {item: concern.kind for item, concern in analysis.concerns.items()}
    columns["share_right"] = analysis.right / analysis.possible
    columns["flag"] = [flags.get(item) for item in range(len(analysis.answers))]
    if analysis.file.written:
        named = {item: concern.answer for item, concern in analysis.concerns.items()}
        columns["suggested_answer"] = [named.get(item) for item in range(len(analysis.answers))]
    return Table.of(columns)


def person_table(analysis: Analysis) -> Table:
    responses = analysis.file.responses
    most = analysis.fit.parameters.max_marks[responses.item]
    counted: dict[str, Any] = {"answers": None, "correct": responses.marks == most}
    if most.max() > 1:
        counted |= {"marks": responses.marks, "max_marks": most}
    return Table.of(
        {"id": analysis.file.persons}
        | {name: np.bincount(responses.person, each).astype(int) for name, each in counted.items()}
        | {"theta": analysis.abilities.theta, "se": analysis.abilities.se}
    )


def trace_table(analysis: Analysis) -> Table:
    fit = analysis.fit
    return Table.of(
        {
            "iteration": range(1, len(fit.rmse_trace) + 1),
            "rmse": np.array(fit.rmse_trace),
            "log_likelihood": np.array(fit.log_likelihood_trace),
        }
    )


def matrix_table(analysis: Analysis) -> Table:
    """The answers, with the expected marks in every empty cell."""
    file = analysis.file
    matrix = completed_matrix(file.responses, analysis.fit.parameters, analysis.abilities.theta)
    return Table(["person", *file.items], [file.persons, *matrix.T.tolist()])


def _plain(column: Any) -> Sequence[Any]:
    if not isinstance(column, np.ndarray):
        return list(column)
    values: list[Any] = column.tolist()
    for index in np.flatnonzero(~np.isfinite(column)):
        values[index] = None
    return values
