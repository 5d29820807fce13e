"""hakari.evaluate, and its result."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Unpack

from hakari.errors import InvalidError
from hakari.irt.estimation.fit import Progress
from hakari.irt.experiments import evaluate as experiment
from hakari.irt.experiments.evaluate import METHODS, MethodName
from hakari.irt.models.mixed import ModelName
from hakari.library.calibration import calibrate
from hakari.library.errors import FitWarning, check_choice, public, warn
from hakari.library.inputs import Answers, Reading, options_of, read_answers
from hakari.library.results import Result
from hakari.reports.columns import Table


class Evaluation(Result, experiment.Evaluation):
    """What evaluate gives. `methods["md"].test_rmse.mean` is one figure, and `table` has all."""

    @property
    def table(self) -> Table:
        rows = [asdict(accuracy) for accuracy in self.methods.values()]
        table = Table(method=list(self.methods))
        for name in rows[0]:
            table[name] = [row[name]["mean"] for row in rows]
            table[f"{name}_sd"] = [row[name]["sd"] for row in rows]
        return table

    def fields(self) -> dict[str, Any]:
        """As `hakari evaluate --json` names them."""
        return asdict(self)

    def summary(self) -> dict[str, Any]:
        return self.fields() | {"methods": self.table}


@public
def evaluate(
    answers: Answers,
    model: ModelName = "2pl",
    *,
    test_share: float = 0.1,
    splits: int = 30,
    methods: Sequence[str] | None = None,
    seed: int = 0,
    trust_marks: bool = False,
    progress: Progress = lambda share: None,
    **reading: Unpack[Reading],
) -> Evaluation:
    """How well each method predicts a share of the answers that is hidden from it.

    With several marks the errors are in shares of the marks, and em-point is left out.
    """
    check_choice("model", model, ModelName)
    methods = [methods] if isinstance(methods, str) else methods
    for name in methods or ():
        check_choice("method", name, MethodName)
    if not 0 < test_share < 1 or splits < 1:
        raise InvalidError("Give a test_share between 0 and 1, and 1 split or more.")
    file = read_answers(answers, options_of(reading), model=model)
    several = file.responses.marks.max() > 1
    if several and not trust_marks:
        calibrate(file, model)  # it refuses chosen options
    wanted = methods or [name for name in METHODS if not (several and name == "em-point")]
    found = experiment.evaluate(
        file.responses,
        test_share=test_share,
        splits=splits,
        seed=seed,
        methods=[name for name in METHODS if name in wanted],
        model=model,
        progress=progress,
    )
    warn(found.warnings, kind=FitWarning)
    return Evaluation(**vars(found))
