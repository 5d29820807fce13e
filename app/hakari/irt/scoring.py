"""Posterior scoring: EAP (Bock and Mislevy, 1982) from any model's table of log chances.

Scorer takes one attempt, score_persons many, and score_paths many after each answer. They differ
only in their nodes and in how they add up the table's rows. The first and the last give results,
so they also take Adjustments.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np
from scipy import sparse

from hakari.irt.data import Floats, Ints, Responses, indicator
from hakari.irt.models.parameters import Parameters

Number = TypeVar("Number", float, Floats)

REACH = 7.0
MOST_NODES = 801
BLOCK_CELLS = 100_000
# In place of an answer's marks: "I don't know".
SKIPPED = -1
# The error of a scale's unit, as a multiple of the error of its origin.
_UNIT_ERROR = 0.75
# A passage suits one examinee more than another, which moves all its items at once (Bradlow,
# Wainer and Wang, 1999). A result's error allows for an effect with this SD.
PASSAGE_SD = 1.0

# Scorer's stored table. A curve with a greater a than _STEEP_A rises between two of its nodes.
_SPACING, _STEEP_A = 0.125, 5.0
NODES = np.linspace(-REACH, REACH, 113)
_POWERS_AND_ENDS = np.stack([NODES**0, NODES, NODES**2, np.abs(NODES) == REACH])
_WIDE_NODES = np.linspace(-16, 16, 321)


class Ability(NamedTuple):
    theta: float
    se: float


@dataclass(frozen=True, eq=False)
class Abilities:
    """Each examinee's posterior mean and SD, both (n_persons,)."""

    theta: Floats
    se: Floats


@dataclass(frozen=True, eq=False)
class Scored(Abilities):
    """With the marginal log chance of each examinee's answers, (n_persons,)."""

    log_likelihood: Floats


@dataclass(frozen=True, eq=False)
class Adjustments:
    """What a result allows for besides the items' curves. Each is (n_items,).

    "I don't know" counts as skip_credit of a right answer. b_error is the SD of the item's own
    error in b, and scale_error that of the error which it shares with the other items.
    """

    skip_credit: Floats
    b_error: Floats
    scale_error: Floats

    @classmethod
    def none(cls, n_items: int) -> "Adjustments":
        return cls(*np.zeros((3, n_items)))

    def __getitem__(self, index: Ints) -> "Adjustments":
        return Adjustments(self.skip_credit[index], self.b_error[index], self.scale_error[index])

    def table(self, items: Parameters, nodes: Floats) -> Floats:
        """The items' log_table, with a last row for each SKIPPED, and two columns for _widen."""
        chances, credit, categories = items.log_table(nodes), self.skip_credit, items.categories
        every, size = np.arange(len(credit)), len(chances)
        table = np.empty((size + len(every), len(nodes) + 2))
        none, full = chances[every], chances[categories.row[items.max_marks, every]]
        table[:size, :-2], table[size:, :-2] = chances, none + credit[:, None] * (full - none)
        item = np.concatenate([categories.item, every])
        table[:, -2], table[:, -1] = self.b_error[item] ** 2, self.scale_error[item]
        return table


def table_rows(items: Parameters) -> Ints:
    """The row of Adjustments.table for each number of marks, or SKIPPED, and each item."""
    return np.vstack([items.categories.row, len(items.categories) + np.arange(len(items.b))])


def _widen(theta: Number, sd: Number, own: Number, shared: Number, count: Number) -> Number:
    """A posterior SD with the items' errors added, given the sums of b_error² and scale_error.

    θ follows a shift of the items by its reliability. Their own errors average out as more are
    asked, and what they share does not. own also holds (PASSAGE_SD × answers)² for each passage.
    """
    shift = (own + shared * shared * (1 + (_UNIT_ERROR * theta) ** 2)) / (count * count)
    widened: Number = (sd * sd + (1 - sd * sd) ** 2 * shift) ** 0.5
    return widened


def powers(nodes: Floats) -> Floats:
    """(n_nodes, 3). Weights on the nodes, times this, are the sums that mean_and_sd takes."""
    return np.array([np.ones(len(nodes)), nodes, nodes * nodes]).T


def mean_and_sd(mass: Number, first: Number, second: Number) -> tuple[Number, Number]:
    """Of posteriors that need not be normalised, from their sums of 1, θ and θ²."""
    mean = first / mass
    return mean, abs(second / mass - mean * mean) ** 0.5


class Scorer:
    """Scores one attempt at a time under N(0, 1), by look-ups in a table that is built once.

    passage is (n_items,): a number from 1 to n_items for each passage, and 0 for none.
    """

    def __init__(
        self,
        parameters: Parameters,
        adjustments: Adjustments | None = None,
        passage: Ints | None = None,
    ) -> None:
        self.passage = np.zeros(len(parameters.b), int) if passage is None else passage
        self._passage_of = {item: one for item, one in enumerate(self.passage.tolist()) if one}
        self.has_passages = bool(self._passage_of)
        self.parameters, self.n_items = parameters, len(parameters.b)
        self.adjustments = adjustments or Adjustments.none(self.n_items)
        table, prior = self.adjustments.table(parameters, NODES), np.append(-(NODES**2) / 2, [0, 0])
        self._table, self._prior_row = np.vstack([table, prior]), len(table)
        rows = zip(table_rows(parameters).T.tolist(), parameters.max_marks.tolist(), strict=True)
        self._rows = [{k: own[k] for k in range(SKIPPED, most + 1)} for own, most in rows]
        self._steep = frozenset(np.flatnonzero(parameters.steepness > _STEEP_A).tolist())

    def log_posterior(self, items: Sequence[int], marks: Sequence[int]) -> Floats:
        """At NODES, up to a constant. It takes the parameters as exact."""
        return self._sums(items, marks)[:-2]

    def ability(self, items: Sequence[int], marks: Sequence[int]) -> Ability:
        if not len(items):
            return Ability(0.0, 1.0)
        sums = self._sums(items, marks)
        weights = _weights(sums[:-2])
        mass, first, second, at_ends = _POWERS_AND_ENDS.dot(weights).tolist()
        theta, se = mean_and_sd(mass, first, second)
        is_inside = at_ends < 1e-7 * mass
        if not (se > _SPACING and is_inside and self._steep.isdisjoint(items)):
            theta, se = self._on_own_nodes(np.array(items), marks, weights if is_inside else None)
        own = sums.item(-2)
        if self.has_passages:
            answers = Counter(filter(None, map(self._passage_of.get, items)))
            own += PASSAGE_SD**2 * sum(count * count for count in answers.values())
        if own:
            se = _widen(theta, se, own, sums.item(-1), len(items))
        return Ability(theta, se)

    def _sums(self, items: Sequence[int], marks: Sequence[int]) -> Floats:
        rows = [self._rows[item][mark] for item, mark in zip(items, marks, strict=True)]
        rows.append(self._prior_row)
        sums: Floats = np.add.reduce(self._table.take(rows, 0))
        return sums

    def _on_own_nodes(
        self, items: Ints, marks: Sequence[int], weights: Floats | None
    ) -> tuple[float, float]:
        """For a posterior too narrow or too sharp for NODES, or (with no weights) too far out."""
        asked, adjustments = self.parameters[items], self.adjustments[items]
        rows = table_rows(asked)[np.array(marks, int), np.arange(len(items))]

        def weights_on(nodes: Floats) -> Floats:
            return _weights(adjustments.table(asked, nodes)[rows, :-2].sum(axis=0) - nodes**2 / 2)

        held = (
            _WIDE_NODES[weights_on(_WIDE_NODES) > 1e-9]
            if weights is None
            else NODES[weights > 1e-9]
        )
        spacing = _spacing(asked.most_information.sum(), asked.steepness.max())
        nodes = np.arange(held[0] - _SPACING, held[-1] + _SPACING + spacing, spacing)
        return mean_and_sd(*(weights_on(nodes) @ powers(nodes)).tolist())


def score_persons(
    responses: Responses,
    parameters: Parameters,
    mean: Floats | float = 0.0,
    sd: Floats | float = 1.0,
) -> Scored:
    """Under θ ~ N(mean, sd²), each a scalar or (n_persons,). With no answers, that is the score."""
    theta, se, log_likelihood = np.empty((3, responses.n_persons))
    answers = indicator(responses, parameters.categories)
    for rows, nodes, posterior, log_total in posteriors(answers, parameters, mean, sd):
        theta[rows], se[rows] = mean_and_sd(*(posterior @ powers(nodes)).T)
        log_likelihood[rows] = log_total
    return Scored(theta, se, log_likelihood)


def score_paths(
    responses: Responses,
    parameters: Parameters,
    adjustments: Adjustments | None = None,
    passage: Ints | None = None,
) -> Abilities:
    """The ability under N(0, 1) after each answer, as (n_answers,).

    The answers must be sorted by person, and each person's are taken in the order given. An
    item with a = 0 stands for an unscored answer, which changes nothing. passage is (n_answers,),
    with 0 for none and for an unscored answer.
    """
    theta, se = np.empty((2, len(responses.marks)))
    if not len(theta):
        return Abilities(theta, se)
    used, item = np.unique(responses.item, return_inverse=True)
    asked = parameters[used]
    most_information = np.bincount(responses.person, asked.most_information[item]).max()
    reach = max(REACH, np.abs(asked.b).max() + REACH / 2)
    n_nodes = int(2 * reach / _spacing(most_information, asked.steepness.max())) + 2
    nodes = np.linspace(-reach, reach, n_nodes)
    adjustments = (adjustments or Adjustments.none(responses.n_items))[used]
    table = adjustments.table(asked, nodes)
    table = np.column_stack([table, np.ones(len(table))])
    table[np.append(asked.a[asked.categories.item], asked.a) == 0] = 0
    prior, sums = np.append(-(nodes**2) / 2, [0, 0, 0]), powers(nodes)
    row = table_rows(asked)[responses.marks, item]

    added = None if passage is None else passage_variance(responses.person, passage)

    lengths = np.bincount(responses.person)
    starts, longest_first = lengths.cumsum() - lengths, np.argsort(-lengths)
    size = max(BLOCK_CELLS // n_nodes, 1)
    for first in range(0, len(lengths), size):
        block = longest_first[first : first + size]
        totals = np.tile(prior, (len(block), 1))
        for position in range(lengths[block[0]]):
            cells = starts[block[lengths[block] > position]] + position
            going = totals[: len(cells)]
            going += table[row[cells]]
            if added is not None:
                going[:, -3] += added[cells]
            log_posterior, (own, shared, count) = going[:, :-3], going[:, -3:].T
            weights = np.exp(log_posterior - log_posterior.max(axis=1, keepdims=True))
            theta[cells], sd = mean_and_sd(*(weights @ sums).T)
            se[cells] = _widen(theta[cells], sd, own, shared, count.clip(1))
    return Abilities(theta, se)


def passage_variance(person: Ints, passage: Ints) -> Floats:
    """What each answer adds to own. A person's kth answer to a passage adds k² − (k − 1)²."""
    pair = person.astype(np.int64) * (passage.max() + 1) + passage
    order = np.argsort(pair, kind="stable")
    earlier = np.empty(len(pair))
    earlier[order] = np.arange(len(pair)) - pair[order].searchsorted(pair[order])
    return np.where(passage > 0, PASSAGE_SD**2 * (2 * earlier + 1), 0)


def posteriors(
    answers: sparse.csr_array,
    parameters: Parameters,
    mean: Floats | float = 0.0,
    sd: Floats | float = 1.0,
) -> Iterator[tuple[slice, Floats, Floats, Floats]]:
    """Block by block: the rows, the nodes, each row's posterior on them and its log-likelihood."""
    if not answers.shape[0]:
        return
    # With nodes no further apart than the narrowest posterior's SD, the sum errs by 1e-8.
    most_information = (answers @ parameters.most_information[parameters.categories.item]).max()
    spacing = (most_information + np.min(sd) ** -2.0) ** -0.5
    low, high = np.min(mean - REACH * sd), np.max(mean + REACH * sd)
    nodes = np.linspace(low, high, int(np.clip((high - low) / spacing + 2, 41, MOST_NODES)))
    table, size = parameters.log_table(nodes), BLOCK_CELLS // len(nodes)
    for first in range(0, answers.shape[0], size):
        rows = slice(first, first + size)
        posterior = answers[rows] @ table
        posterior += log_normal(
            nodes, *(x[rows] if x.ndim else x for x in map(np.asarray, (mean, sd)))
        )
        peak = posterior.max(axis=1)
        posterior -= peak[:, None]
        np.exp(posterior, out=posterior)
        total = posterior @ np.ones(len(nodes))  # several times as fast as a sum along short rows
        posterior *= 1 / total[:, None]
        yield rows, nodes, posterior, peak + np.log(total)


def log_normal(nodes: Floats, mean: Floats | float, sd: Floats | float) -> Floats:
    """The log weights of N(mean, sd²) on the nodes, with a row for each mean if it has several."""
    log_density = -0.5 * ((nodes - np.asarray(mean)[..., None]) / np.asarray(sd)[..., None]) ** 2
    result: Floats = log_density - np.log(np.exp(log_density).sum(axis=-1, keepdims=True))
    return result


def _weights(log_posterior: Floats) -> Floats:
    """One posterior, scaled to a peak of 1."""
    log_posterior -= log_posterior[log_posterior.argmax()]
    weights: Floats = np.exp(log_posterior)
    return weights


def _spacing(most_information: float, greatest_a: float) -> float:
    """Of nodes close enough for the narrowest posterior and for the steepest curve."""
    return min(1 / math.sqrt(most_information + 1), 0.5 / max(greatest_a, 1))
