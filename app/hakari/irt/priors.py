"""The default priors on item parameters."""

from dataclasses import replace

import numpy as np

from hakari.irt.data import D, Ints, Prior

# An item that came with measured values and no standard errors.
MEASURED_LOG_A_SD = 0.25
MEASURED_B_SD = 0.4

# An item that came with a guess, or with nothing.
PROVISIONAL_A = 0.8
PROVISIONAL_B = 0.0
PROVISIONAL_LOG_A_SD = 0.5
PROVISIONAL_B_SD = 1.0
DIFFICULTY_B = {"easy": -1.0, "medium": 0.0, "hard": 1.0}
# Such an item's floor, as a share of a blind guess's chance: wrong options draw some who guess.
FLOOR_SHARE = 0.9

# An item of a response file, whose difficulty may lie anywhere.
GENERIC_B_SD = 2.0
# In setting the file's origin and unit, that prior has the weight of this many examinees.
GENERIC_SCALE_WEIGHT = 100.0

# The 3PL's c has a beta prior with this mean, and the weight of this many answers.
GENERIC_C = 0.2
C_WEIGHT = 20.0


def provisional_a(max_marks: int) -> float:
    """The slope counts once for each mark, and the marks of one item tell much the same."""
    return float(PROVISIONAL_A * max_marks**-0.4)


def provisional_steps(a: float, b: float, max_marks: int) -> list[float] | None:
    """Half as far apart as if the marks were independent: all and none are commoner than that."""
    if max_marks < 2:
        return None
    marks = np.arange(1, max_marks + 1)
    return list(map(float, b + np.log(marks / marks[::-1]) / (2 * D * a)))


def scale_error(b_sd: float) -> float:
    """The error that an unmeasured item's b shares with the others', given the SD of its own.

    Guesses are often too easy or too hard all together. Answers mend only some of that, since the
    guesses also set the bank's origin and unit.
    """
    return 0.08 + 0.12 * min(b_sd, PROVISIONAL_B_SD)


def generic_prior(n_items: int) -> Prior:
    """A weak prior for items of which nothing is known. It keeps every estimate finite."""
    return Prior(
        a=np.full(n_items, PROVISIONAL_A),
        log_a_sd=np.full(n_items, PROVISIONAL_LOG_A_SD),
        b=np.full(n_items, PROVISIONAL_B),
        b_sd=np.full(n_items, GENERIC_B_SD),
        c=np.zeros(n_items),
    )


def with_steps(prior: Prior, max_marks: Ints, *, graded: bool) -> Prior:
    """A prior that was made for one mark an item, for items with these. b stays as it is."""
    a, offsets = prior.a.astype(float), np.full((len(max_marks), max_marks.max(initial=1)), np.nan)
    for marks in np.unique(max_marks).tolist():
        items = max_marks == marks
        # The graded model's slope counts only once. Its steps are to make all scores as likely.
        a[items] *= 1 if graded else provisional_a(marks) / PROVISIONAL_A
        at_unit_a = provisional_steps(0.5 if graded else 1, 0, marks) or [0]
        offsets[items, :marks] = np.outer(1 / a[items], at_unit_a)
    return replace(prior, a=a, offsets=offsets)
