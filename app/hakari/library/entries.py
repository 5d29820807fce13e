"""The parameters that a bank holds for an item, where they start, and the pool that they make."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from hakari.irt import priors
from hakari.irt.adaptive.pool import WEAK_A, Pool
from hakari.irt.data import Ints
from hakari.irt.models.parameters import Parameters
from hakari.irt.scoring import Adjustments
from hakari.questions.item import Content, Item, ItemPrior


class Entry(NamedTuple):
    """One item in a set. It is stored by these names, so a new field needs only a default."""

    counts_from: int  # the entry is out of date once the item's counts_from is higher
    a: float
    b: float
    c: float
    b_sd: float
    provisional: bool
    inherited: bool = False  # calibrated in another bank, on answers that this one lacks
    # As in Adjustments. They are stored, so that a set always scores as it first did.
    skip_credit: float = 0.0
    b_error: float = 0.0
    scale_error: float = 0.0
    steps: list[float] | None = None  # of an item with several marks

    @property
    def max_marks(self) -> int:
        return len(self.steps or ()) or 1

    @property
    def is_weak(self) -> bool:
        """Several marks make a steeper curve from the same a."""
        return self.a < WEAK_A and not (self.steps and parameters_of([self]).steepness >= WEAK_A)

    def adjusted(self, prior: Mapping[str, Any], guess_chance: float) -> "Entry":
        """With the adjustments that follow from what the item came with."""
        guessed = prior["provisional"]
        return self._replace(
            skip_credit=guess_chance if guessed else 0.0,
            b_error=self.b_sd if guessed or prior.get("se_given") else 0.0,
            scale_error=priors.scale_error(self.b_sd) if guessed else 0.0,
        )


def parameters_of(entries: Sequence[Entry]) -> Parameters:
    """The entries as the arrays of their IRT model."""
    a, b, c = (np.array([getattr(entry, name) for entry in entries], float) for name in "abc")
    # With b as it is stored: the steps' mean may differ in its last digit.
    return replace(Parameters.of(a, b, c, [entry.steps for entry in entries]), b=b)


def adjustments_of(entries: Sequence[Entry]) -> Adjustments:
    rows = [(entry.skip_credit, entry.b_error, entry.scale_error) for entry in entries]
    return Adjustments(*np.array(rows, float).reshape(-1, 3).T)


def stated_values(item: Item) -> ItemPrior:
    """The item's own parameters, with defaults for whatever it leaves out."""
    provisional = bool(item.provisional) or item.b is None
    a, several = item.a or priors.provisional_a(item.max_marks), item.max_marks > 1
    guessed_b = priors.DIFFICULTY_B.get(item.difficulty or "", priors.PROVISIONAL_B)
    b = guessed_b if item.b is None else item.b
    a_is_guessed = provisional or item.a is None
    log_a_sd = priors.PROVISIONAL_LOG_A_SD if a_is_guessed else priors.MEASURED_LOG_A_SD
    return ItemPrior(
        a=a,
        b=b,
        c=0.0 if several else item.c or 0.0,
        steps=(item.steps or priors.provisional_steps(a, b, item.max_marks)) if several else None,
        se_a=item.se_a or a * log_a_sd,
        se_b=item.se_b or (priors.PROVISIONAL_B_SD if provisional else priors.MEASURED_B_SD),
        provisional=provisional,
        se_given=not provisional and item.se_b is not None,
    )


def entry_from(values: ItemPrior, content: Content, counts_from: int) -> Entry:
    """An unmeasured item that can be guessed starts with a floor, if it has one mark."""
    has_floor = values.provisional and not values.steps
    c = values.c or has_floor * priors.FLOOR_SHARE * content.guess_chance
    entry = Entry(
        counts_from, values.a, values.b, c, values.se_b, values.provisional, steps=values.steps
    )
    return entry.adjusted(dict(values), content.guess_chance)


def pool_from(
    entries: Sequence[Entry], topics: Sequence[str], passage: Ints, never_with: Ints | None
) -> tuple[Pool, dict[str, int]]:
    """The pool, and each topic's number in it."""
    labels = {topic: index for index, topic in enumerate(sorted(set(topics)))}
    pool = Pool(
        parameters_of(entries),
        b_sd=np.array([entry.b_sd for entry in entries], float),
        provisional=np.array([entry.provisional for entry in entries], bool),
        topic=np.array([labels[topic] for topic in topics], int),
        adjustments=adjustments_of(entries),
        passage=passage,
        never_with=never_with,
    )
    return pool, labels


def labels_of(codes: Sequence[str]) -> Ints:
    """As the numerics take passages: numbered from 1, with 0 for none."""
    labels = {"": 0}
    return np.array([labels.setdefault(code, len(labels)) for code in codes], int)


def kept_apart(codes: Sequence[str], names: Sequence[str]) -> Ints | None:
    """One label for the items that share a name, or of which one names the other's code."""
    if not any(names):
        return None
    place = {code: index for index, code in enumerate(codes)}
    pairs = [(at, place.setdefault(name, len(place))) for at, name in enumerate(names) if name]
    graph = coo_array((np.ones(len(pairs)), tuple(np.array(pairs).T)), (len(place), len(place)))
    group = connected_components(graph, directed=False)[1][: len(codes)]
    return np.where(np.bincount(group)[group] > 1, group + 1, 0)
