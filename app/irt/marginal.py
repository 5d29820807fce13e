"""Marginal maximum likelihood, or its posterior mode, by accelerated EM (Bock and Aitkin, 1981)."""

from collections.abc import Callable

import numpy as np

from app.irt import maximisation
from app.irt.acceleration import Anderson
from app.irt.data import Floats
from app.irt.design import Design
from app.irt.estimate import Estimate
from app.irt.expectation import Block, expect
from app.irt.quadrature import choose_nodes
from app.irt.state import State

# Is shown each new estimate, and how far it is expected to move yet.
Watch = Callable[[State, float], None]

MOST_ITERATIONS = 1000
# A leap may lose this much log posterior, beyond float32's rounding, before it is taken back.
TOLERATED_LOSS = 0.1
ROUNDING = 1e-7
LONGEST_LEAP = 1.0


class MarginalEM:
    """Fits the design's model to blocks, in which the longest row holds this many answers."""

    def __init__(self, design: Design, blocks: list[Block], longest: int) -> None:
        self.design, self.blocks, self.longest = design, blocks, longest
        self.nodes = np.empty(0)

    def run(self, state: State, tolerance: float, watch: Watch | None = None) -> Estimate:
        """Climb from state until no parameter is expected to move by more than tolerance."""
        anderson = Anderson(len(state.vector))
        answers, accuracy = self.design.answers, self.design.accuracy
        best, retreat = -np.inf, state
        for iteration in range(1, MOST_ITERATIONS + 1):
            nodes = choose_nodes(retreat, answers, self.longest, accuracy, self.nodes)
            if nodes is not self.nodes:
                self.nodes, best, anderson.last = nodes, -np.inf, None
            image, objective, weight = self.update(state, nodes)
            if state is not retreat and not objective > best - TOLERATED_LOSS + ROUNDING * best:
                anderson.forget()
                state = retreat
                continue
            best, retreat = objective, image
            step = image.vector - state.vector
            leap = anderson.leap(step, image.vector, weight)
            remaining = float(max(np.abs(step).max(), np.abs(step + leap).max()))
            if watch:
                watch(image, remaining)
            state = self._within_range(image, leap) if anderson.count else image
            if remaining < tolerance:
                return Estimate(state, True, iteration)
        return Estimate(retreat, False, MOST_ITERATIONS)

    def update(self, state: State, nodes: Floats) -> tuple[State, float, Floats]:
        """One EM cycle: the next state, this one's log posterior, and each entry's information."""
        design = self.design
        counts, objective = expect(
            self.blocks, state.log_table(nodes, design.guessing), design.mapper
        )
        objective += design.penalty.log_density(state.items).sum()
        image, weight = state.at(state.vector.copy()), state.at(np.zeros_like(state.vector))
        gradient, information = maximisation.item_derivatives(state, nodes, counts, design.penalty)
        size = len(gradient)
        image.items[:size] += maximisation.item_step(state, gradient, information, design.penalty)
        weight.items[:size] = information.diagonal().T
        if design.guessing is not None or not design.cohorts.fixed.all():
            objective += maximisation.cohort_log_prior(state)
            mass = counts[2 * len(state.slope) :]
            honest = mass[:, : len(nodes)]
            image.cohorts[:2] = maximisation.cohort_moments(
                state, nodes, honest, design.cohorts.fixed
            )
            weight.cohorts[:2] = (honest.sum(axis=1) + 1) / state.sd**2
            if design.guessing is not None:
                image.share[:] = maximisation.guesser_shares(state, mass)
                weight.share[:] = mass.sum(axis=1) / (state.share * (1 - state.share) + 0.01)
        return image, objective, weight.vector

    def _within_range(self, image: State, leap: Floats) -> State:
        """Leap from the image, at most a good part of the way to any parameter's limit."""
        state = image.at(
            image.vector + leap * (LONGEST_LEAP / max(LONGEST_LEAP, np.abs(leap).max()))
        )
        if self.design.penalty.prior:
            np.maximum(state.slope, 0.5 * image.slope, out=state.slope)
        np.maximum(state.sd, 0.7 * image.sd, out=state.sd)
        for new, old in ((state.c, image.c), (state.share, image.share)):
            np.minimum(np.maximum(new, 0.2 * old), 0.5 + 0.5 * old, out=new)
        return state
