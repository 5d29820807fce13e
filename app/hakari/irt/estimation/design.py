"""What the estimators share: a calibration's inputs, its current estimate and its nodes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, TypeVar

import numpy as np
from scipy import sparse

from hakari.irt.data import (
    Bools,
    Cohorts,
    Floats,
    Ints,
    Prior,
    Responses,
    indicator,
)
from hakari.irt.estimation.expectation import (
    Block,
    CompleteBlock,
    Mapper,
    complete_blocks,
    distinct_rows,
    longest_row,
    split,
)
from hakari.irt.estimation.fit import Posterior, Progress
from hakari.irt.models.base import ItemModel, guessing_table
from hakari.irt.scoring import log_normal

Model = TypeVar("Model", bound=ItemModel, covariant=True)
AnyModel = TypeVar("AnyModel", bound=ItemModel)

# Even a typed answer is sometimes guessed, and no answer may be impossible for a guesser.
RAREST_GUESS = 1e-3
FIRST_GUESSER_SHARE = 0.1

NO_NODES = np.empty(0)
MOST_NODES = 240
# The information of one answer at the best-measured ability, over the squared slope.
INFORMATION_PER_ANSWER = 0.2
# With nodes further apart, a steep item's b would fall between two, and its slope diverge.
LOGITS_BETWEEN_NODES = 2.5
# New nodes are this much closer than needed, so that they need not change at every step.
HEADROOM = 1.1


@dataclass(frozen=True)
class Accuracy:
    """How finely a fit is carried out.

    The nodes reach this many SDs from each cohort's mean, and are at most spacing posterior SDs
    and widest apart. The fit ends when no parameter is expected to move by more than tolerance.
    """

    reach: float
    spacing: float
    widest: float
    tolerance: float


STANDARD = Accuracy(reach=4.4, spacing=1.6, widest=0.7, tolerance=2e-3)
# Plain maximum likelihood is what gets compared with other programs, to the last digit.
PRECISE = Accuracy(reach=6.0, spacing=1.2, widest=0.22, tolerance=1e-4)


class State:
    """Everything that is estimated, as named views of one vector that can be extrapolated.

    items is as the ItemModel lays it out. mean, sd and share (of guessers) are (n_cohorts,).
    """

    def __init__(self, vector: Floats, shape: tuple[int, ...]) -> None:
        size = shape[0] * shape[1]
        self.vector, self.items = vector, vector[:size].reshape(shape)
        self.cohorts = vector[size:].reshape(3, -1)
        self.slope, self.intercept = self.items[0], self.items[1]
        self.mean, self.sd, self.share = self.cohorts[0], self.cohorts[1], self.cohorts[2]

    @classmethod
    def of(cls, items: Floats, mean: Floats, sd: Floats, share: Floats) -> "State":
        return cls(np.concatenate([items.ravel(), mean, sd, share], dtype=float), items.shape)

    def at(self, vector: Floats) -> "State":
        return State(vector, self.items.shape)


class Offsets:
    """The offset on b that the answered items of each family share.

    The best offsets follow from the items, so they are no part of the State.
    """

    def __init__(self, prior: Prior, family: Ints, answered: Bools) -> None:
        self.prior, self.family = prior, family.clip(0)
        self.is_member = answered & (family >= 0)
        self.precision = self.is_member / prior.b_sd**2
        self.total = np.bincount(self.family, self.precision) + prior.family_sd**-2
        # The part of the prior's curvature against a shift of all b that the offsets take away.
        self.slack = float(((self.total - prior.family_sd**-2) ** 2 / self.total).sum())

    def centre(self, model: ItemModel, state: State) -> float:
        """Centre the model's prior on the best offsets, and give their log prior."""
        misfit = -state.intercept / state.slope - self.prior.b
        offsets = np.bincount(self.family, self.precision * misfit) / self.total
        model.recentre(self.prior.b + self.is_member * offsets[self.family])
        return -float(offsets @ offsets) / (2 * self.prior.family_sd**2)


@dataclass(frozen=True, eq=False)
class Design(Generic[Model]):
    """counts has the model's table_shape. guessing is a guesser's chance of each category.

    warm says that the fit starts near its result.
    """

    responses: Responses
    counts: Ints
    model: Model
    cohorts: Cohorts
    guessing: Floats | None
    mapper: Mapper
    warm: bool
    offsets: Offsets | None

    @cached_property
    def answers(self) -> Ints:
        return np.bincount(self.model.categories.item, self.counts.ravel()).astype(int)

    @cached_property
    def answered(self) -> Bools:
        return self.answers > 0

    @cached_property
    def fits_cohorts(self) -> bool:
        return self.guessing is not None or not self.cohorts.fixed.all()

    @property
    def accuracy(self) -> Accuracy:
        return STANDARD if self.model.prior else PRECISE

    def indicator(self, dtype: type[np.floating] = np.float64) -> sparse.csr_array:
        return indicator(self.responses, self.model.categories, self.cohorts, dtype)

    def blocks(self) -> tuple[Sequence[Block | CompleteBlock], int]:
        """The answers as the E-step takes them, and the most that one examinee gave."""
        responses, model = self.responses, self.model
        # With few possible patterns, merging equal rows saves more.
        are_distinct = np.log2(model.max_marks + 1).sum() > math.log2(16 * responses.n_persons)
        if responses.table is not None and are_distinct and len(self.cohorts.fixed) == 1:
            # No marks is counted by a difference, whose rounding only a prior outweighs.
            dtype = np.float32 if model.prior else np.float64
            return complete_blocks(responses.table, model.categories, dtype), responses.n_items
        matrix = self.indicator(np.float32)
        return split(*distinct_rows(matrix)), longest_row(matrix)

    def first_state(self, items: Floats) -> State:
        ones = np.ones(len(self.cohorts.fixed))
        share = FIRST_GUESSER_SHARE if self.guessing is not None and self.answers.any() else 0.0
        return State.of(items, 0 * ones, ones, share * ones)

    def log_table(self, state: State, nodes: Floats) -> Floats:
        """The log chance of each indicator column at each node. Guessers are one more node."""
        items = self.model.log_table(state.items, nodes).reshape(-1, len(nodes))
        cohorts = log_normal(nodes, state.mean, state.sd)
        if self.guessing is None:
            return np.concatenate([items, cohorts])
        cohorts += np.log1p(-state.share)[:, None]
        guessers = np.log(np.concatenate([self.guessing, state.share]).clip(1e-12))
        return np.column_stack([np.concatenate([items, cohorts]), guessers])

    def item_counts(self, counts: Floats, nodes: Floats) -> Floats:
        """The items' part of the E-step's counts, as the model takes them."""
        return counts[: self.counts.size, : len(nodes)].reshape(*self.counts.shape, len(nodes))


def make_design(
    responses: Responses,
    model: AnyModel,
    cohorts: Cohorts | None = None,
    guessing: Floats | None = None,
    mapper: Mapper = map,
    warm: bool = False,
) -> Design[AnyModel]:
    """Without cohorts, everyone is in one that is N(0, 1)."""
    categories = model.categories
    counts = categories.counts(responses).reshape(model.table_shape)
    cohorts = cohorts or Cohorts(np.zeros(responses.n_persons, np.int8), np.ones(1, bool))
    if guessing is not None:
        table = guessing_table(guessing.clip(RAREST_GUESS, 1 - RAREST_GUESS), model.max_marks)
        guessing = table[categories.marks, categories.item]
    offsets = None
    if model.prior and model.prior.family is not None:
        offsets = Offsets(
            model.prior, model.prior.family, np.bincount(categories.item, counts.ravel()) > 0
        )
    return Design(responses, counts, model, cohorts, guessing, mapper, warm, offsets)


def choose_nodes(
    design: Design[ItemModel], state: State, longest: int, present: Floats = NO_NODES
) -> Floats:
    """The present nodes if they still serve, or else new ones, no coarser and no narrower.

    longest is the most answers that one examinee gave. On nodes h apart, the sum over a normal
    posterior of SD σ errs by about 2 exp(−2π²σ²/h²): five answers need 16 nodes, and 300 need 80.
    """
    accuracy, squares = design.accuracy, design.model.steepness(state.items) ** 2 * design.answered
    steepness = design.answers @ squares / max(len(design.responses.item), 1)
    precision = INFORMATION_PER_ANSWER * longest * steepness + state.sd.min() ** -2
    spacing = min(
        accuracy.spacing / math.sqrt(precision),
        accuracy.widest,
        LOGITS_BETWEEN_NODES / math.sqrt(max(squares.max(), 1)),
    )
    reach = accuracy.reach * state.sd
    low, high = (state.mean - reach).min(), (state.mean + reach).max()
    if len(present):
        gap = present[1] - present[0]
        is_fine = gap <= spacing or len(present) >= MOST_NODES - 1
        if is_fine and present[0] - gap <= low and high <= present[-1] + gap:
            return present
        low, high = min(low, present[0]), max(high, present[-1])
        spacing = min(spacing, gap * HEADROOM)
    # The sparse product takes four columns at a time, and a part of four costs more than a whole.
    guessers = int(design.guessing is not None)
    columns = 4 * math.ceil((HEADROOM * (high - low) / spacing + 1 + guessers) / 4)
    return np.linspace(low, high, min(columns, MOST_NODES) - guessers)


@dataclass(frozen=True, eq=False)
class Estimate:
    """As in Fit. trace holds S and log L for each iteration.

    moments are the sums of 1, θ and θ² over all examinees' posteriors, if the fit has them at hand.
    """

    state: State
    converged: bool
    iterations: int
    trace: list[tuple[float, float]] = field(default_factory=list)
    theta: Floats | None = None
    posterior: Posterior | None = None
    moments: Floats | None = None
    category_sums: Floats | None = None


class Meter:
    """Reports progress from 0 to 1, which never decreases."""

    def __init__(self, listener: Progress | None) -> None:
        self.listener, self.done = listener, 0.0

    def report(self, done: float) -> None:
        self.done = max(self.done, done)
        if self.listener:
            self.listener(self.done)

    def approach(self, remaining: float, tolerance: float, *, span: float = 0.95) -> None:
        """Convergence is linear, so progress is the share of the wanted digits gained."""
        self.report(span * math.log(max(remaining, tolerance)) / math.log(tolerance))
