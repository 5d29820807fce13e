"""Hiding some answers from a fit, to see how well it predicts them (the paper's §5)."""

from dataclasses import replace

import numpy as np

from hakari.irt.data import Bools, Ints, Responses


def split(
    responses: Responses, test_share: float, rng: np.random.Generator
) -> tuple[Responses, Responses]:
    """Training and test cells at random, every person and item keeping a training answer.

    The test set is smaller than asked, or empty, if too few answers can be spared.
    """
    total = len(responses.marks)
    order = rng.permutation(total)
    kept = np.zeros(total, bool)
    kept[_one_each(responses.person, order, responses.n_persons)] = True
    uncovered = ~np.isin(responses.item[order], responses.item[kept])
    kept[_one_each(responses.item, order[uncovered], responses.n_items)] = True
    # A fresh order: the rest of the first would favour the persons with the most answers.
    spare = rng.permutation(np.flatnonzero(~kept))
    hidden = np.zeros(total, bool)
    hidden[spare[: max(round(test_share * total), 1)]] = True
    return _cells(responses, ~hidden), _cells(responses, hidden)


def _one_each(group: Ints, cells: Ints, n_groups: int) -> Ints:
    """One of the given cells for each group that has any."""
    chosen = np.full(n_groups, -1)
    chosen[group[cells]] = cells
    return chosen[chosen >= 0]


def _cells(responses: Responses, mask: Bools) -> Responses:
    return replace(
        responses,
        person=responses.person[mask],
        item=responses.item[mask],
        marks=responses.marks[mask],
    )
