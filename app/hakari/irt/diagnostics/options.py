"""Who chose each option of each item."""

from dataclasses import dataclass

import numpy as np

from hakari.irt.data import Floats, Ints, Responses


@dataclass(frozen=True, eq=False)
class Choices:
    """All (n_items, n_options): how many chose it, their share of the item's answers, their mean
    ability, and the correlation of choosing it with ability. NaN where that has no meaning.
    """

    count: Ints
    share: Floats
    theta: Floats
    correlation: Floats


def options_chosen(responses: Responses, chosen: Ints, theta: Floats) -> Choices:
    """chosen is (n_answers,), from 0, or −1 for none, which is counted in the last column."""
    width, own = int(chosen.max(initial=0)) + 2, theta[responses.person]
    cell = responses.item * np.int64(width) + chosen % np.int64(width)
    count, sums, squares = (
        np.bincount(cell, own**power, responses.n_items * width).reshape(-1, width)
        for power in range(3)
    )
    total = count.sum(axis=1, keepdims=True).clip(1)
    share, mean = count / total, sums / np.where(count > 0, count, np.nan)
    centre = sums.sum(axis=1, keepdims=True) / total
    variance = (squares.sum(axis=1, keepdims=True) / total - centre**2) * (1 - share)
    correlation = (mean - centre) * np.sqrt(share / np.where(variance > 1e-12, variance, np.nan))
    return Choices(count.astype(int), share, mean, correlation)
