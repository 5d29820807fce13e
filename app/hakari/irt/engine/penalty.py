"""The log prior of the item parameters, with its derivatives in slope, intercept and c."""

import numpy as np

from hakari.irt.data import Bools, D, Floats, Prior
from hakari.irt.fit import Model
from hakari.irt.priors import C_WEIGHT, GENERIC_B_SD, GENERIC_C, PROVISIONAL_A

# With no prior, the likelihood of an item that all got right, or that splits its few examinees
# perfectly, rises for ever. A pull far too weak to move any other estimate keeps those finite,
# with a wall for slopes steeper than any real item's.
VAGUE_PRECISION = 1e-4
VAGUE_C_WEIGHT = 0.01
STEEPEST_A = 6.0


class Penalty:
    """Methods take items as (3, n_items): slope, intercept and c."""

    def __init__(self, prior: Prior | None, model: Model, n_items: int) -> None:
        self.prior, self.model = prior, model
        self.is_generic = prior is not None and bool((prior.b_sd >= GENERIC_B_SD).all())
        # The 1PL's one slope would otherwise meet its prior once for each item.
        self.slope_weight = 1 / n_items if model == "1pl" else 1.0
        self.c_centre = np.full(n_items, GENERIC_C)
        self.c_weight = C_WEIGHT if prior else VAGUE_C_WEIGHT
        if prior:
            self.c_centre = np.where(prior.c > 0, prior.c, GENERIC_C)
            self.log_slope = np.log(D * prior.a)
            self.log_slope_precision = self.slope_weight / prior.log_a_sd**2
            self.b_precision = 1 / prior.b_sd**2

    def log_density(self, items: Floats) -> Floats:
        """Up to a constant, (n_items,)."""
        slope, intercept, c = items
        if self.prior:
            misfit = self.log_slope_precision * (np.log(slope) - self.log_slope) ** 2
            misfit += self.b_precision * (intercept / slope + self.prior.b) ** 2
        else:
            misfit = VAGUE_PRECISION * ((slope - D * PROVISIONAL_A) ** 2 + intercept**2)
            misfit += np.abs(_past_the_wall(slope)) ** 3 / 3
        result: Floats = -0.5 * misfit
        if self.model == "3pl":
            centre = self.c_centre
            result += self.c_weight * (centre * np.log(c) + (1 - centre) * np.log1p(-c))
        return result

    def scale_information(self, items: Floats, moved: Bools) -> Floats:
        """The prior's curvature against a shift and against a log stretch of these items."""
        if not self.prior:
            squares = items[0] ** 2 * moved
            vague = VAGUE_PRECISION * squares.sum()
            return np.array([vague, vague + np.abs(_past_the_wall(items[0])) @ squares])
        against_stretch = self.log_slope_precision + self.b_precision * (items[1] / items[0]) ** 2
        return np.array([self.b_precision @ moved, against_stretch @ moved])

    def add_derivatives(self, items: Floats, gradient: Floats, information: Floats) -> None:
        """Add to a (k, n_items) gradient and a (k, k, n_items) information; k is 3 for the 3PL.

        Where the exact curvature would leave an item's step pointing downhill, it is left out,
        as in Gauss-Newton.
        """
        slope, intercept, c = items
        if self.model == "3pl":
            right, wrong = self.c_weight * self.c_centre, self.c_weight * (1 - self.c_centre)
            gradient[2] += right / c - wrong / (1 - c)
            information[2, 2] += right / c**2 + wrong / (1 - c) ** 2
        if not self.prior:
            excess = _past_the_wall(slope)
            gradient[0] -= (
                VAGUE_PRECISION * (slope - D * PROVISIONAL_A) + excess * np.abs(excess) / 2
            )
            gradient[1] -= VAGUE_PRECISION * intercept
            information[0, 0] += VAGUE_PRECISION + np.abs(excess)
            information[1, 1] += VAGUE_PRECISION
            return
        run = 1 / slope
        b, run_squared = -intercept * run, run * run
        slope_pull = self.log_slope_precision * (np.log(slope) - self.log_slope)
        b_pull = self.b_precision * (b - self.prior.b)
        gradient[0] += (b_pull * b - slope_pull) * run
        gradient[1] += b_pull * run
        stiffness = self.b_precision * run_squared
        first = information[0, 0] + self.log_slope_precision * run_squared + stiffness * b * b
        cross = information[0, 1] + stiffness * b
        second = information[1, 1] + stiffness
        exact_first = first + (2 * b_pull * b - slope_pull) * run_squared
        exact_cross = cross + b_pull * run_squared
        is_safe = exact_first * second - exact_cross**2 > 0.25 * (first * second - cross**2)
        information[0, 0] = np.where(is_safe, exact_first, first)
        information[0, 1] = information[1, 0] = np.where(is_safe, exact_cross, cross)
        information[1, 1] = second


def _past_the_wall(slope: Floats) -> Floats:
    return slope - np.minimum(np.maximum(slope, -D * STEEPEST_A), D * STEEPEST_A)
