"""Results as named columns, the one source of both JSON and spreadsheets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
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

    def rows(self) -> Iterator[tuple[Any, ...]]:
        return zip(*self.columns, strict=True)

    def records(self) -> Iterator[dict[str, Any]]:
        return (dict(zip(self.header, row, strict=True)) for row in self.rows())


def parameter_table(codes: Sequence[str], parameters: Parameters) -> Table:
    guessing = {"c": parameters.c} if parameters.c.any() else {}
    return Table.of({"code": codes, "a": parameters.a, "b": parameters.b} | guessing)


def item_table(analysis: Analysis) -> Table:
    fit = analysis.fit
    names = "abc" if fit.method.model == "3pl" else "ab"
    columns: dict[str, Any] = {"code": analysis.file.items, "answers": analysis.answers}
    columns |= {name: getattr(fit.parameters, name) for name in names}
    columns |= {f"se_{name}": getattr(analysis.errors, name) for name in names}
    for name in names if fit.posterior else "":
        summary = getattr(fit.posterior, name)
        columns |= {
            f"{name}_low": summary.low,
            f"{name}_high": summary.high,
            f"r_hat_{name}": summary.r_hat,
            f"ess_{name}": summary.effective_size,
        }
    flags = {item: concern.kind for item, concern in analysis.concerns.items()}
    columns["share_right"] = analysis.right / analysis.answers
    columns["flag"] = [flags.get(item) for item in range(len(analysis.answers))]
    if analysis.file.written:
        named = {item: concern.answer for item, concern in analysis.concerns.items()}
        columns["suggested_answer"] = [named.get(item) for item in range(len(analysis.answers))]
    return Table.of(columns)


def person_table(analysis: Analysis) -> Table:
    responses = analysis.file.responses
    return Table.of(
        {
            "id": analysis.file.persons,
            "answers": np.bincount(responses.person),
            "correct": np.bincount(responses.person, responses.marks).astype(int),
            "theta": analysis.abilities.theta,
            "se": analysis.abilities.se,
        }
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
    """The answers, with the chance of a right one in every empty cell."""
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
