"""How well each method predicts answers that it has not seen (the paper's §5, §8 and §10.2)."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, get_args

import numpy as np

from hakari.errors import InvalidError
from hakari.irt.data import Floats, Ints, Responses
from hakari.irt.diagnostics import cell_probability, rmse
from hakari.irt.estimation.calibration import calibrate
from hakari.irt.estimation.fit import Fit, Method, Progress
from hakari.irt.experiments.decomposition import Settings, choose_settings, decompose
from hakari.irt.experiments.holdout import split
from hakari.irt.models.mixed import ModelName
from hakari.irt.priors import generic_prior, with_steps
from hakari.irt.scoring import score_persons
from hakari.messages import Message

MethodName = Literal["em-posterior", "em-point", "md", "md-unclipped", "item-mean", "random"]
METHODS: tuple[MethodName, ...] = get_args(MethodName)

Predictor = Callable[[Responses], Floats]


@dataclass(frozen=True)
class Spread:
    """The mean and SD of a figure over repetitions. The SD of a single one is given as 0."""

    mean: float
    sd: float

    @classmethod
    def of(cls, values: Sequence[float]) -> "Spread":
        return cls(float(np.mean(values)), float(np.std(values, ddof=len(values) > 1)))


@dataclass(frozen=True)
class Accuracy:
    train_rmse: Spread
    test_rmse: Spread
    misclassification: Spread


@dataclass(frozen=True)
class Evaluation:
    """test_share is the share that was hidden, which a thin table holds below the one asked."""

    methods: dict[MethodName, Accuracy]
    splits: int
    test_share: float
    warnings: list[Message]


def evaluate(
    responses: Responses,
    *,
    test_share: float,
    splits: int,
    seed: int,
    methods: Sequence[MethodName] = METHODS,
    model: ModelName = "2pl",
    md_settings: Settings | None = None,
    progress: Progress = lambda share: None,
) -> Evaluation:
    """Every method meets the same splits, and those do not depend on which methods are run.

    Unless md_settings fixes them, the decomposition's are chosen anew in each training set.
    Errors are in shares of an item's marks, and a miss is a prediction on the wrong side of half.
    """
    max_marks = np.ones(responses.n_items, responses.marks.dtype)
    np.maximum.at(max_marks, responses.item, responses.marks)
    scores: dict[MethodName, list[tuple[float, float, float]]] = {name: [] for name in methods}
    unconverged = dict.fromkeys(methods, 0)
    hidden = 0
    for done, rng in enumerate(np.random.default_rng(seed).spawn(splits), start=1):
        train, test = split(responses, test_share, rng)
        if not len(test.marks):
            raise InvalidError(
                "There are too few answers to hide any: every examinee and every item must keep "
                "one. Use a file with at least two examinees who each answered several items."
            )
        hidden += len(test.marks)
        seen, truth = (cells.marks / max_marks[cells.item] for cells in (train, test))
        for name, predict, converged in _fit_each(
            train, methods, model, max_marks, md_settings, rng
        ):
            guesses = predict(test)
            missed = float(np.mean((guesses >= 0.5) != (truth >= 0.5)))
            scores[name].append((rmse(predict(train), seen), rmse(guesses, truth), missed))
            unconverged[name] += not converged
        progress(done / splits)
    accuracies = {
        name: Accuracy(*map(Spread.of, zip(*rows, strict=True))) for name, rows in scores.items()
    }
    share = hidden / splits / len(responses.marks)
    warnings = [unsettled(name, count, splits) for name, count in unconverged.items() if count]
    if (test_share - share) * len(responses.marks) > 1:
        warnings.append(
            Message(
                "Only {percent}% of the answers could be hidden, as every examinee and every item "
                "must keep one.",
                percent=round(100 * share, 1),
            )
        )
    return Evaluation(accuracies, splits, share, warnings)


def unsettled(method: str, count: int, total: int) -> Message:
    return Message(
        "Fits by {method} that did not converge: {count} of {total}.",
        method=method,
        count=count,
        total=total,
    )


def fit_with_abilities(
    train: Responses, method: Method, max_marks: Ints | None = None
) -> tuple[Fit, Floats]:
    """max_marks is for items whose highest mark may be among the hidden answers."""
    prior = generic_prior(train.n_items)
    if max_marks is not None and max_marks.max() > 1:
        prior = with_steps(prior, max_marks.astype(int), graded=method.model == "graded")
    fit = calibrate(train, prior=prior, method=method)
    return fit, score_persons(train, fit.parameters).theta if fit.theta is None else fit.theta


def _fit_each(
    train: Responses,
    methods: Sequence[MethodName],
    model: ModelName,
    max_marks: Ints,
    md_settings: Settings | None,
    rng: np.random.Generator,
) -> Iterator[tuple[MethodName, Predictor, bool]]:
    md_rng, guess_rng = rng.spawn(2)
    if "em-posterior" in methods:
        yield "em-posterior", *_em_type(train, Method(model, "posterior"), max_marks)
    if "em-point" in methods:
        yield "em-point", *_em_type(train, Method(model, "point"), max_marks)
    shares: Any = train.marks / max_marks[train.item]
    train = replace(train, marks=shares)
    if "md" in methods or "md-unclipped" in methods:
        md = decompose(train, md_settings or choose_settings(train, md_rng), md_rng)
        if "md" in methods:
            yield "md", lambda cells: md.predict(cells).clip(0, 1), True
        if "md-unclipped" in methods:
            yield "md-unclipped", md.predict, True
    if "item-mean" in methods:
        answers = np.bincount(train.item, minlength=train.n_items)
        means = np.bincount(train.item, train.marks, train.n_items) / np.maximum(answers, 1)
        yield "item-mean", lambda cells: means[cells.item], True
    if "random" in methods:
        yield "random", lambda cells: guess_rng.random(len(cells.marks)), True


def _em_type(train: Responses, method: Method, max_marks: Ints) -> tuple[Predictor, bool]:
    fit, theta = fit_with_abilities(train, method, max_marks)
    return lambda cells: cell_probability(cells, fit.parameters, theta), fit.converged
