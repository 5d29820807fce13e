"""The curves of items with several marks, from the logit of each step, 1.7 a (θ − step).

In the generalised partial credit model (Muraki, 1992) that is the log odds of k marks against
k − 1. In the graded response model (Samejima, 1969) it is that of k or more against fewer, so its
steps are in order. With one mark both are the 2PL. logits are always (n_steps, ...).
"""

import numpy as np

from hakari.irt.data import Floats

_NEAR_CENTRE = np.linspace(-4, 4, 9)


def log_expit(logits: Floats, out: Floats | None = None) -> Floats:
    """Several times as fast as scipy.special.log_expit, which is not vectorised."""
    result: Floats = np.subtract(np.minimum(logits, 0), np.log1p(np.exp(-np.abs(logits))), out=out)
    return result


def log_marks(logits: Floats, graded: bool) -> Floats:
    """The log chance of each number of marks, (n_steps + 1, ...)."""
    table = np.zeros((len(logits) + 1, *logits.shape[1:]))
    if graded:
        # A product, since the difference of two curves would lose its digits in the tails.
        log_expit(logits, table[1:])
        table[:-1] += table[1:] - logits
        table[1:-1] += np.log(-np.expm1(np.minimum(logits[1:] - logits[:-1], -1e-12)))
        return table
    for marks, logit in enumerate(logits):  # quicker than cumsum along the first axis
        table[marks + 1] = table[marks] + logit
    table -= table.max(axis=0)
    table -= np.log(np.exp(table).sum(axis=0))
    return table


def at_least(chances: Floats) -> Floats:
    """The chance of 1 mark or more, of 2 or more, and so on."""
    return chances[:0:-1].cumsum(axis=0)[::-1]


def chances_passed(logits: Floats, graded: bool) -> Floats:
    return at_least(np.exp(log_marks(logits, graded)))


def logit_information(logits: Floats, graded: bool) -> Floats:
    """The Fisher information about a shift of all the logits."""
    chances = np.exp(log_marks(logits, graded))
    passed = at_least(chances)
    if graded:
        scores = chances.copy()
        scores[:-1] += 2 * passed
        scores -= 1
    else:
        scores = np.subtract.outer(np.arange(len(chances)), passed.sum(axis=0))
    result: Floats = (chances * scores**2).sum(axis=0)
    return result


def peak_information(logits: Floats, graded: bool) -> Floats:
    """About the most that logit_information gets, from the logits at the item's b."""
    near = logit_information(logits[..., None] + _NEAR_CENTRE, graded)
    result: Floats = near.max(axis=-1, initial=0.25)
    return result
