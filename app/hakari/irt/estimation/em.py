"""Marginal maximum likelihood, or the posterior mode, by accelerated EM (Bock and Aitkin, 1981)."""

from collections.abc import Callable, Sequence

import numpy as np

from hakari.irt.data import Bools, Floats
from hakari.irt.estimation.design import NO_NODES, Design, Estimate, State, choose_nodes
from hakari.irt.estimation.expectation import Block, CompleteBlock, expect
from hakari.irt.models.base import ItemModel
from hakari.irt.scoring import log_normal, powers

# Called with each new estimate, and how far it is still expected to move.
Watch = Callable[[State, float], None]

MOST_ITERATIONS = 1000
# A leap may lose this much log posterior, beyond float32's rounding, before it is taken back.
TOLERATED_LOSS = 0.1
ROUNDING = 1e-7
LONGEST_SCALE_STEP = 0.25
# No step is trusted to leave less than this share of the way.
FASTEST_RATE = 0.2
# The nodes are checked again once a parameter has moved this far.
NODES_SERVE = 0.1
# About what an answer adds to the precision of θ, before the items are known.
FIRST_INFORMATION = 0.3

# Anderson acceleration: the steps remembered, the ridge on their fit, and the trust radius.
MEMORY, RIDGE, LONGEST_LEAP = 10, 1e-6, 1.0

# A large fit starts from a rough fit to a sample of its blocks, where iterations are cheap.
# That pays sooner if the items' numbers of answers differ, as in adaptive tests, which need many.
SAMPLE_FROM_BLOCKS, SAMPLE_IF_UNEVEN = 8, 4
SAMPLE_STRIDE = 12
SAMPLE_TOLERANCE = 0.1

# Examinees who all answer alike, or who each get all right or all wrong, would take an SD to 0
# or to infinity.
NARROWEST_COHORT, WIDEST_COHORT = 0.25, 4.0

# A class of guessers must explain about this many examinees to exist at all. That sends an
# honest cohort's share to 0, where plain likelihood leaves it at a few per cent by chance.
GUESSER_COST = 2.0
SMALL_SHARE = 0.01


def find_mode(
    design: Design[ItemModel], first: State, watch: Watch | None = None
) -> tuple[Estimate, Floats]:
    """The two-stage fit to the observed cells, and the nodes that it used."""
    blocks, longest = design.blocks()
    em = MarginalEM(design, blocks, longest)
    # Merged rows stand for very different numbers of examinees, so a subset is no fair sample.
    is_sample = 2 * sum(len(block.weight) for block in blocks) > design.responses.n_persons
    is_uneven = 4 * design.answers.std() > design.answers.mean()
    fewest = SAMPLE_IF_UNEVEN if is_uneven else SAMPLE_FROM_BLOCKS
    if not design.warm and is_sample and len(blocks) >= fewest:
        rough = MarginalEM(design, blocks[::SAMPLE_STRIDE], longest)
        first, em.blur = rough.run(first, SAMPLE_TOLERANCE).state, rough.blur
    return em.run(first, design.accuracy.tolerance, watch), em.nodes


class MarginalEM:
    """Fits the design's model to blocks. longest is the most answers in one of their rows."""

    def __init__(
        self, design: Design[ItemModel], blocks: Sequence[Block | CompleteBlock], longest: int
    ) -> None:
        self.design, self.blocks, self.longest = design, blocks, longest
        self.nodes, self.blur = NO_NODES, 0.0

    def run(self, state: State, tolerance: float, watch: Watch | None = None) -> Estimate:
        """Iterate from state until no parameter is expected to move by more than tolerance.

        That is judged by the extrapolation (the leap) as well as by the step: where much of the
        information is missing, EM's steps are tiny long before it has converged.
        """
        design, anderson = self.design, Anderson(len(state.vector))
        reached, image, checked, nodes = -np.inf, state, state.vector + np.inf, self.nodes
        is_first, boldness, before, rate = not self.blur, 0.9, 0.0, 1.0
        self.blur = self.blur or 1 / (1 + FIRST_INFORMATION * self.longest)
        for iteration in range(1, MOST_ITERATIONS + 1):
            if np.abs(image.vector - checked).max() > NODES_SERVE:
                nodes, checked = choose_nodes(design, image, self.longest, nodes), image.vector
            if nodes is not self.nodes:  # sums on different nodes do not compare
                self.nodes, reached, anderson.last = nodes, -np.inf, None
            counts, objective = self._expect(state)
            if not objective > reached * (1 + ROUNDING) - TOLERATED_LOSS:
                if state is not image:
                    anderson.fail()
                    state = image
                    continue
                boldness /= 2  # a lengthened step went too far
            step, weight = _maximise(design, state, nodes, counts, boldness * self.blur)
            size = counts[design.counts.size :].sum()
            self.blur = size / (size + state.slope**2 @ state.at(weight).intercept)
            reached, image = objective, state.at(state.vector + step)
            leap = anderson.leap(step, image.vector, weight)
            if is_first:  # that step comes from too far away to learn from
                is_first, anderson.last = False, None
            # A parameter whose standard error is above 1 is measured in that unit.
            ahead = np.maximum(np.abs(step), np.abs(step + leap))
            remaining = float((ahead * np.sqrt(np.minimum(weight, 1))).max())
            if watch:
                watch(image, remaining)
            state = self._leap_in_range(image, anderson.shorten(leap)) if anderson.count else image
            last, rate, before = rate, remaining / max(before, 1e-300), remaining
            left = remaining * min(max(last, rate, FASTEST_RATE), 1)
            if left < tolerance and (anderson.count or left < 0.01 * tolerance):
                sums, size = counts[:, : len(nodes)] @ powers(nodes), design.counts.size
                moments, of_each = sums[size:].sum(axis=0), sums[:size, :2].T
                return Estimate(state, True, iteration, moments=moments, category_sums=of_each)
        return Estimate(image, False, MOST_ITERATIONS)

    def _expect(self, state: State) -> tuple[Floats, float]:
        """The expected counts and the log posterior."""
        design = self.design
        table = design.log_table(state, self.nodes)
        counts, objective = expect(self.blocks, table, design.mapper)
        if design.offsets:
            objective += design.offsets.centre(design.model, state)
        objective += design.model.log_prior(state.items).sum()
        return counts, objective + (_cohort_log_prior(state) if design.fits_cohorts else 0)

    def _leap_in_range(self, image: State, leap: Floats) -> State:
        """No parameter may reach its bound, from which EM could not bring it back."""
        state = image.at(image.vector + leap)
        self.design.model.keep_in_range(state.items, image.items)
        np.maximum(state.sd, 0.7 * image.sd, out=state.sd)
        if self.design.guessing is not None:
            state.share.clip(0.2 * image.share, 0.5 + 0.5 * image.share, out=state.share)
        return state


class Anderson:
    """Anderson acceleration (Walker and Ni, 2011): extrapolates to where the steps would be 0."""

    def __init__(self, size: int) -> None:
        self.step_changes, self.image_changes = np.empty((2, MEMORY, size))
        self.count = 0
        self.last: tuple[Floats, Floats] | None = None
        self.radius = LONGEST_LEAP

    def leap(self, step: Floats, image: Floats, weight: Floats) -> Floats:
        """The extrapolation from image, the point that a plain EM step has just reached.

        weight is each entry's information, under which the iteration is nearly symmetric.
        """
        if self.last is not None:
            slot = self.count % MEMORY
            self.step_changes[slot] = step - self.last[0]
            self.image_changes[slot] = image - self.last[1]
            self.count += 1
        self.last = step, image
        if not self.count:
            return np.zeros_like(step)
        changes = self.step_changes[: self.count]
        weighted = changes * weight
        gram = weighted @ changes.T
        gram += np.diag(RIDGE * gram.diagonal() + np.finfo(float).tiny)
        leap: Floats = -np.linalg.solve(gram, weighted @ step) @ self.image_changes[: self.count]
        # Steps vanish at a saddle too. A leap that leads downhill is heading for one.
        return -leap if (step + leap) @ (weight * step) < 0 else leap

    def shorten(self, leap: Floats) -> Floats:
        """Cut a leap to the trust radius, which grows until a leap fails."""
        self.radius = min(1.3 * self.radius, LONGEST_LEAP)
        longest: float = np.abs(leap).max()
        return leap * (self.radius / longest) if longest > self.radius else leap

    def fail(self) -> None:
        """The last leap lowered the objective."""
        self.count, self.last = 0, None
        self.radius /= 3


def _maximise(
    design: Design[ItemModel], state: State, nodes: Floats, counts: Floats, blur: float
) -> tuple[Floats, Floats]:
    """The M-step from state, and the information on each entry, both laid out like its vector."""
    step, weight, gradient = (state.at(part) for part in np.zeros((3, len(state.vector))))
    items = design.model.m_step(state.items, nodes, design.item_counts(counts, nodes), blur)
    step.items[:], weight.items[:], gradient.items[:] = items

    mass = counts[design.counts.size :]
    sizes, free = mass[:, : len(nodes)].sum(axis=1), ~design.cohorts.fixed
    if design.fits_cohorts:
        mean, sd = _cohort_moments(state, nodes, mass[:, : len(nodes)])
        step.cohorts[:2] = ([mean, sd] - state.cohorts[:2]) * free
        weight.cohorts[:2] = [[1], [2]] * ((sizes + 1) / state.sd**2)
        free &= (sd > NARROWEST_COHORT) & (sd < WIDEST_COHORT)
        spread = (sd**2 + step.mean**2 - state.sd**2) / (2 * state.sd)
        gradient.cohorts[:2] = weight.cohorts[:2] * [step.mean, spread] * free
    if design.guessing is not None:
        step.share[:] = _guesser_shares(state, mass) - state.share
        weight.share[:] = mass.sum(axis=1) / (state.share * (1 - state.share) + SMALL_SHARE)
    step.vector += _scale_step(design, state, gradient, sizes, free)
    return step.vector, weight.vector


def _scale_step(
    design: Design[ItemModel], state: State, gradient: State, sizes: Floats, free: Bools
) -> Floats:
    """A shift and a stretch of the whole scale, as in parameter expansion (Liu et al., 1998).

    Plain EM is slowest in these two directions, because it holds the abilities while the items
    move. Only the priors and the cohorts that are not free resist them, which gives Newton's step.
    """
    moved = design.answered | design.model.shared_slope
    directions = np.zeros((2, len(state.vector)))
    shift, stretch = state.at(directions[0]), state.at(directions[1])
    shift.intercept[:] = stretch.slope[:] = state.slope * moved
    if design.fits_cohorts:
        shift.mean[:] = -1.0 * free
        stretch.cohorts[:2] = -state.cohorts[:2] * free
    held = sizes * ~free + 1
    cohorts = [held @ state.sd**-2, held @ (2 + (state.mean / state.sd) ** 2)]
    if design.offsets:
        cohorts[0] -= design.offsets.slack
    lengths = directions @ gradient.vector
    lengths /= design.model.scale_information(state.items, moved) + cohorts
    step: Floats = lengths / max(np.abs(lengths).max() / LONGEST_SCALE_STEP, 1) @ directions
    return step


def _cohort_moments(state: State, nodes: Floats, mass: Floats) -> Floats:
    """New means and SDs, (2, n_cohorts), from the honest examinees' mass (n_cohorts, n_nodes)."""
    size = mass.sum(axis=1)
    # Only the departure from the nodes' own moments counts. Their small error would otherwise
    # push the scale the same way once for every examinee.
    surplus = mass - size[:, None] * np.exp(log_normal(nodes, state.mean, state.sd))
    mean = (size * state.mean + surplus @ nodes) / (size + 1)
    square = (size * (state.mean**2 + state.sd**2) + surplus @ nodes**2 + 1) / (size + 1)
    sd = np.sqrt((square - mean**2).clip(NARROWEST_COHORT**2, WIDEST_COHORT**2))
    return np.stack([mean, sd])


def _guesser_shares(state: State, mass: Floats) -> Floats:
    """New shares, from each cohort's mass at every node, of which the last is the guessers'."""
    against = GUESSER_COST * (1 - state.share) / (state.share + SMALL_SHARE)
    shares: Floats = mass[:, -1] / (mass.sum(axis=1) + against + 1)
    return shares


def _cohort_log_prior(state: State) -> float:
    """The prior that the two updates above imply."""
    ability = np.log(state.sd) + (1 + state.mean**2) / (2 * state.sd**2)
    guessers = GUESSER_COST * np.log1p(state.share / SMALL_SHARE) - np.log1p(-state.share)
    return -float((ability + guessers).sum())
