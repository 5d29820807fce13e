"""Marginal maximum likelihood, or its posterior mode, by accelerated EM (Bock and Aitkin, 1981)."""

from collections.abc import Callable

import numpy as np

from hakari.irt.data import Floats
from hakari.irt.engine.acceleration import Anderson
from hakari.irt.engine.cohort_step import cohort_log_prior
from hakari.irt.engine.design import Design
from hakari.irt.engine.estimate import Estimate
from hakari.irt.engine.expectation import Block, expect
from hakari.irt.engine.maximisation import maximise
from hakari.irt.engine.quadrature import NO_NODES, choose_nodes
from hakari.irt.engine.state import State

# Is shown each new estimate, and how far it is expected to move yet.
Watch = Callable[[State, float], None]

MOST_ITERATIONS = 1000
# A leap may lose this much log posterior, beyond float32's rounding, before it is taken back.
TOLERATED_LOSS = 0.1
ROUNDING = 1e-7


class MarginalEM:
    """Fits the design's model to blocks, in which the longest row holds this many answers."""

    def __init__(self, design: Design, blocks: list[Block], longest: int) -> None:
        self.design, self.blocks, self.longest = design, blocks, longest
        self.nodes = NO_NODES

    def run(self, state: State, tolerance: float, watch: Watch | None = None) -> Estimate:
        """Climb from state until no parameter is expected to move by more than tolerance.

        That is judged by the leap as well as the step: where little information is observed,
        EM's steps are tiny long before it has arrived.
        """
        design, anderson = self.design, Anderson(len(state.vector))
        reached, image = -np.inf, state
        for iteration in range(1, MOST_ITERATIONS + 1):
            nodes = choose_nodes(design, image, self.longest, self.nodes)
            if nodes is not self.nodes:  # sums on different nodes do not compare
                self.nodes, reached, anderson.last = nodes, -np.inf, None
            counts, height = self._expect(state)
            if state is not image and not height > reached * (1 + ROUNDING) - TOLERATED_LOSS:
                anderson.fail()
                state = image
                continue
            step, weight = maximise(design, state, nodes, counts)
            reached, image = height, state.at(state.vector + step)
            leap = anderson.leap(step, image.vector, weight)
            # A parameter whose standard error is above 1 is measured in that unit.
            ahead = np.maximum(np.abs(step), np.abs(step + leap))
            remaining = float((ahead * np.sqrt(np.minimum(weight, 1))).max())
            if watch:
                watch(image, remaining)
            state = self._leap_in_range(image, anderson.shorten(leap)) if anderson.count else image
            if remaining < tolerance and (anderson.count or remaining < 0.01 * tolerance):
                return Estimate(state, True, iteration)
        return Estimate(image, False, MOST_ITERATIONS)

    def _expect(self, state: State) -> tuple[Floats, float]:
        """The expected counts and the log posterior."""
        design = self.design
        table = state.log_table(self.nodes, design.guessing)
        counts, height = expect(self.blocks, table, design.mapper)
        height += design.penalty.log_density(state.items).sum()
        return counts, height + (cohort_log_prior(state) if design.fits_cohorts else 0)

    def _leap_in_range(self, image: State, leap: Floats) -> State:
        """No parameter goes all the way to its limit, from which EM could not bring it back."""
        state = image.at(image.vector + leap)
        if self.design.penalty.prior:
            np.maximum(state.slope, 0.5 * image.slope, out=state.slope)
        np.maximum(state.sd, 0.7 * image.sd, out=state.sd)
        for new, old in ((state.c, image.c), (state.share, image.share)):
            np.minimum(np.maximum(new, 0.2 * old), 0.5 + 0.5 * old, out=new)
        return state
