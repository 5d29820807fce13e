"""hakari.calibrate, and its result."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from time import perf_counter
from typing import Any, Literal, Unpack

from hakari.errors import InvalidError
from hakari.formats.responses.types import ResponseFile
from hakari.formats.tables import frames
from hakari.formats.tables.reading import some_of
from hakari.irt.estimation import calibration as estimation
from hakari.irt.estimation.fit import Estimator, Fill, FirstFill, Method, Progress
from hakari.irt.estimation.options import find_options
from hakari.irt.models.mixed import ModelName
from hakari.irt.priors import generic_prior
from hakari.library.errors import FitWarning, check_choice, public, warn
from hakari.library.inputs import (
    Answers,
    FilePath,
    KnownItems,
    Reading,
    options_of,
    read_answers,
    read_times,
)
from hakari.library.results import Result, write_report
from hakari.reports import evidence, tables
from hakari.reports.analysis import Analysis
from hakari.reports.columns import Table
from hakari.reports.groups import choose_reference

PriorName = Literal["default", "none"]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Calibration(Result, Analysis):
    """What calibrate gives. A figure or a column is worked out when it is first read.

    `items` and `persons` line up with the columns and the rows of an array or a frame.
    """

    name: str = "answers"

    @cached_property
    def items(self) -> Table:
        table, listed = tables.item_table(self), self.file.listed_items
        return table.spread(*listed) if listed else table

    @cached_property
    def persons(self) -> Table:
        table, listed = tables.person_table(self), self.file.listed_persons
        return table.spread(*listed) if listed else table

    @cached_property
    def bias(self) -> Table:
        """A row for each item and each group but the reference."""
        return evidence.bias_table(self)

    @cached_property
    def pairs(self) -> Table:
        """Q3 for each pair of items that enough people had, the most dependent first."""
        return evidence.pair_table(self)

    @cached_property
    def dimensions(self) -> dict[str, Any] | None:
        """Whether one ability is enough. None with too few items or people to tell."""
        return evidence.dimensions(self)

    @cached_property
    def options(self) -> Table:
        """Who gave each answer, if the answers came with a key row or a column of options."""
        return evidence.option_table(self)

    @cached_property
    def unusual(self) -> Table:
        """The attempts worth a look, the most unusual first."""
        return evidence.unusual_table(self)

    def decisions(self, cuts: float | Sequence[float] | None = None) -> Table:
        """How accurate and how consistent a pass or a fail is at each of these abilities."""
        return evidence.decision_table(self, cuts)

    def report(
        self,
        path: FilePath | None = None,
        *,
        cuts: Sequence[float] | None = None,
        gettext: Callable[[str], str] = str,
        language: str = "en",
    ) -> str:
        """The HTML report, which is also written to the path if one is given."""
        from hakari.reports.pages import calibration_report

        page = calibration_report(self, self.name, cuts=cuts, gettext=gettext, language=language)
        return write_report(page, path)

    def known_items(self) -> KnownItems:
        file = self.file
        listed = file.listed_items.labels if file.listed_items else ()
        return KnownItems(file.items, self.fit.parameters, listed=listed, lowest=file.lowest)

    @property
    def converged(self) -> bool:
        return self.fit.converged

    @property
    def iterations(self) -> int:
        return self.fit.iterations

    def fields(self) -> dict[str, Any]:
        """The figures and tables that `hakari calibrate --json` always gives, by its names."""
        fields = {
            "converged": self.converged,
            "iterations": self.iterations,
            "log_likelihood": self.log_likelihood,
            "aic": self.aic,
            "bic": self.bic,
            "rmse": self.rmse,
            "fit_seconds": self.fit_seconds,
            "reliability": self.reliability,
            "warnings": self.warnings,
            "notes": self.file.notes,
            "layout": self.file.preview.layout,
            "items": self.items,
            "persons": self.persons,
        }
        if self.reference is not None:
            fields |= {"reference": self.reference, "bias": self.bias}
        if self.seconds is not None:
            fields["unusual"] = self.unusual
        return fields

    def summary(self) -> dict[str, Any]:
        figures = {
            "model": self.fit.method.model,
            "persons": len(self.file.persons),
            "converged": self.converged,
            "log_likelihood": self.log_likelihood,
            "reliability": self.reliability,
            "warnings": self.warnings,
        }
        shown = ("code", "answers", "a", "se_a", "b", "se_b", "c", "steps", "share_right", "flag")
        return figures | {"items": Table({x: self.items[x] for x in shown if x in self.items})}


@public
def calibrate(
    answers: Answers,
    model: ModelName = "2pl",
    prior: PriorName = "default",
    *,
    group: str | Iterable[Any] | None = None,
    reference: object = None,
    seconds: Answers | None = None,
    fill: Fill = "posterior",
    first_fill: FirstFill = "item-mean",
    estimator: Estimator = "two-stage",
    seed: int = 0,
    trust_marks: bool = False,
    trace: bool = False,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> Calibration:
    """Estimate item parameters and abilities from marked answers.

    answers is a path, a pandas or polars frame, or a 2-D array with a row for each person and NaN
    for no answer. Marks above 1 need the model "gpcm" or "graded", and are refused if they behave
    as chosen options do, unless trust_marks is set. group is the name of the column that has each
    person's group, or those groups. Each is checked for bias against the reference, which is the
    largest unless named. seconds has the time of each answer, in any form that answers may take.
    trace keeps each iteration's fit, for the report. progress is told the share that is done.
    """
    check_choice("model", model, ModelName)
    check_choice("prior", prior, PriorName)
    check_choice("fill", fill, Fill)
    check_choice("first_fill", first_fill, FirstFill)
    check_choice("estimator", estimator, Estimator)
    if group is None or isinstance(group, str):
        file = read_answers(answers, options_of(reading, group), model=model)
    else:
        file = _with_groups(read_answers(answers, options_of(reading), model=model), group, answers)
    wanted = None if reference is None else frames.texts_of(frames.as_column([reference]))[0]
    base = choose_reference(file.groups, wanted, group if isinstance(group, str) else "group")
    times = None if seconds is None else read_times(seconds, file)
    method, started = Method(model, fill, estimator, seed, first_fill, trace), perf_counter()
    belief = generic_prior(file.responses.n_items) if prior == "default" else None
    fit = estimation.calibrate(file.responses, prior=belief, method=method, progress=progress)
    seconds_taken = perf_counter() - started
    if not trust_marks and len(options := find_options(file.responses, fit)):
        raise InvalidError(
            "The numbers in {codes} look like chosen options, as the ablest did not get the "
            'highest. Add a row of the right options, labelled "key", or leave these columns out. '
            "If they really are marks or ratings, say so with --trust-marks or trust_marks=True.",
            codes=some_of([file.items[item] for item in options]),
        )
    name = Path(answers).name if isinstance(answers, str | PathLike) else "answers"
    result = Calibration(file, fit, seconds_taken, base, times, name=name)
    if not fit.converged:
        warn(result.warnings, kind=FitWarning)
    return result


def _with_groups(file: ResponseFile, group: Any, answers: Any) -> ResponseFile:
    groups = frames.texts_of(frames.as_column(group))
    labels, places = file.listed_persons or (file.persons, range(len(file.persons)))
    if len(groups) != len(labels):
        raise InvalidError(
            "There are {count} groups for {persons} people. Give one for each, or a column's name.",
            count=len(groups),
            persons=len(labels),
        )
    # A pandas Series goes by its index, where that names the same people in another order.
    if hasattr(group, "iloc") and hasattr(answers, "iloc"):
        index = frames.texts_of(frames.as_column(group.index))
        rows = frames.row_labels(answers) or list(map(str, range(len(labels))))
        by_row = dict(zip(index, groups, strict=True))
        if len(by_row) == len(rows) and by_row.keys() == set(rows):
            groups = [by_row[row] for row in rows]
    return replace(file, groups=[groups[at] for at in places])
