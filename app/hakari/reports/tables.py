"""Results as named columns, the one source of both JSON and spreadsheets."""

from collections.abc import Sequence
from functools import cache, partial
from operator import attrgetter
from typing import Any

import numpy as np

from hakari.irt.data import Ints
from hakari.irt.diagnostics import completed_matrix
from hakari.irt.models.parameters import Parameters
from hakari.reports.analysis import Analysis
from hakari.reports.columns import Table


def parameter_table(codes: Sequence[str], parameters: Parameters) -> Table:
    guessing = {"c": parameters.c} if parameters.c.any() else {}
    columns = {"code": codes, "a": parameters.a, "b": parameters.b}
    return Table(columns | guessing | _steps(parameters))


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


def _lazy(analysis: Analysis, **paths: str) -> dict[str, Any]:
    """Columns that are attributes of the analysis, such as "errors.a", read when they are used."""
    return {name: partial(attrgetter(path), analysis) for name, path in paths.items()}


def item_table(analysis: Analysis) -> Table:
    fit, codes = analysis.fit, analysis.file.items
    names = "abc" if fit.method.model == "3pl" else "ab"
    table = Table({"code": codes} | _lazy(analysis, answers="answers"))
    table |= {name: getattr(fit.parameters, name) for name in names}
    table |= _lazy(analysis, **{f"se_{name}": f"errors.{name}" for name in names})
    if steps := _steps(fit.parameters):
        table |= steps | _lazy(analysis, se_steps="errors.steps")
    for name in names if fit.posterior else "":
        summary = getattr(fit.posterior, name)
        table |= {
            f"{name}_low": summary.low,
            f"{name}_high": summary.high,
            f"r_hat_{name}": summary.r_hat,
            f"ess_{name}": summary.effective_size,
        }

    def of_concerns(field: str) -> list[str | None]:
        return [getattr(analysis.concerns.get(item), field, None) for item in range(len(codes))]

    table["share_right"] = lambda: analysis.right / analysis.possible
    table |= _lazy(analysis, s_x2="totals_fit.s_x2")
    table["s_x2_df"] = lambda: [int(df) if df > 0 else None for df in analysis.totals_fit.df]
    table |= _lazy(analysis, s_x2_p="totals_fit.p", infit="curves.infit", outfit="curves.outfit")
    table["flag"] = partial(of_concerns, "kind")
    if analysis.file.written:
        table["suggested_answer"] = partial(of_concerns, "answer")
    return table


def person_table(analysis: Analysis) -> Table:
    responses, max_marks = analysis.file.responses, analysis.fit.parameters.max_marks
    most = cache(lambda: max_marks[responses.item])

    def total(each: Any = None) -> Ints:
        return np.bincount(responses.person, each, responses.n_persons).astype(int)

    table = Table(id=lambda: list(analysis.file.persons), answers=total)
    table["correct"] = lambda: total(responses.marks == most())
    if max_marks.max() > 1:
        table |= {"marks": lambda: total(responses.marks), "max_marks": lambda: total(most())}
    table |= _lazy(analysis, theta="abilities.theta", se="abilities.se")
    table |= _lazy(analysis, wle="person_fit.wle", lz="person_fit.lz")
    if analysis.seconds is not None:
        table |= _lazy(analysis, speed="speeds.ratio", surprise="oddities.surprise")
    return table


def trace_table(analysis: Analysis) -> Table:
    fit = analysis.fit
    return Table(
        iteration=range(1, len(fit.rmse_trace) + 1),
        rmse=np.array(fit.rmse_trace),
        log_likelihood=np.array(fit.log_likelihood_trace),
    )


def matrix_table(analysis: Analysis) -> Table:
    """The answers, with the expected marks in every empty cell."""
    file = analysis.file
    matrix = completed_matrix(file.responses, analysis.fit.parameters, analysis.abilities.theta)
    first = "" if "person" in file.items else "person"
    return Table({first: file.persons} | dict(zip(file.items, matrix.T, strict=True)))
