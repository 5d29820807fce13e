"""Attempts worth a look: far faster than the others, or with an unlikely pattern of answers."""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtr

from hakari.irt.data import Bools, Floats, Ints, Responses

# The chance that each of the two checks names an ordinary attempt.
FALSE_ALARMS = 0.005
# Fewer attempts cannot show what is usual, and fewer answers no habit.
FEWEST_ATTEMPTS, FEWEST_ANSWERS = 10, 3
# However sure it is, a smaller lead in speed is not worth anyone's time.
LEAST_SPEED = 1.25
_LIMIT_Z = -ndtri(FALSE_ALARMS)
_MAD_TO_SD, _MAD_EFFICIENCY = 1.4826, 0.37
# An item's spread of times is drawn toward the test's with the weight of this many answers.
_POOLED = 10
# An answer this many SDs from its expected time, such as one after a break, counts as that far.
_FURTHEST = 2.5


@dataclass(frozen=True, eq=False)
class Speeds:
    """Both (n_persons,), and NaN without enough times. A ratio of 2 is twice as fast as the
    typical examinee on the same items, and z is how unusual that is, as a standard normal.
    """

    ratio: Floats
    z: Floats


def speeds(responses: Responses, seconds: Floats) -> Speeds:
    """By van der Linden's (2006) model: log time is the item's length less the examinee's speed.

    seconds is (n_answers,), with NaN or 0 where there is no time.
    """
    timed = seconds > 0
    timed &= np.bincount(responses.item, timed, responses.n_items)[responses.item] > 1
    person, item, log_time = responses.person[timed], responses.item[timed], np.log(seconds[timed])
    judged = np.bincount(person, minlength=responses.n_persons) >= FEWEST_ANSWERS
    if judged.sum() < FEWEST_ATTEMPTS:
        return Speeds(*np.full((2, responses.n_persons), np.nan))
    count = np.bincount(item).clip(1)
    length, speed = np.bincount(item, log_time) / count, np.zeros(responses.n_persons)
    reach: Floats | float = np.inf
    for _ in range(8):
        error = (log_time - length[item] + speed[person]).clip(-reach, reach)
        pooled = np.square(error).mean() + 1e-6
        variance = (np.bincount(item, error**2) + _POOLED * pooled) / (count + _POOLED)
        weight, reach = 1 / variance[item], _FURTHEST * np.sqrt(variance)[item]
        precision = np.bincount(person, weight, len(speed)).clip(1e-9)
        step = np.bincount(person, weight * error, len(speed)) / precision
        speed -= step
        length += np.bincount(item, error - step[person]) / count
    speed = np.where(judged, speed - np.median(speed[judged]), np.nan)
    # Medians, so that a ring of fast examinees cannot hide itself by widening the spread.
    spread = (_MAD_TO_SD * np.median(np.abs(speed[judged]))) ** 2
    between = max(spread - np.median(1 / precision[judged]), 0)
    t = speed / np.sqrt(between + 1 / precision)
    z = -np.sign(t) * ndtri(stdtr(_MAD_EFFICIENCY * judged.sum(), -np.abs(t)).clip(1e-300))
    return Speeds(np.exp(speed), z)


@dataclass(frozen=True, eq=False)
class Unusual:
    """All (n_persons,). surprise is the z of the more unusual of the two checks."""

    is_fast: Bools
    is_unlikely: Bools
    surprise: Floats

    @property
    def ranked(self) -> Ints:
        """Those worth a look, the most unusual first."""
        order = np.argsort(-self.surprise, kind="stable")
        return order[(self.is_fast | self.is_unlikely)[order]]


def unusual(pattern_z: Floats, speed: Speeds | None) -> Unusual:
    is_unlikely = pattern_z < -_LIMIT_Z
    if speed is None:
        return Unusual(np.zeros_like(is_unlikely), is_unlikely, -pattern_z)
    is_fast = (speed.z > _LIMIT_Z) & (speed.ratio >= LEAST_SPEED)
    return Unusual(is_fast, is_unlikely, np.fmax(speed.z, -pattern_z))
