"""Metropolis within Gibbs (Patz and Junker, 1999), with abilities drawn on the quadrature nodes.

A sweep draws every ability from its exact posterior, which leaves a small table of counts, and
then moves every item by random-walk Metropolis on that table. Alternating alone mixes slowly in
the scale as a whole, so a sweep also proposes to shift and stretch it, judged on the marginal
likelihood. Cohort distributions and guesser shares stay at their two-stage estimates.

The generic prior is a guess at how items spread, made once for all of them. Taken as independent
priors it would stretch the whole scale, and the intervals would miss. So its unit is sampled too.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from hakari.irt.data import D, Floats
from hakari.irt.estimation.design import Design, State
from hakari.irt.estimation.expectation import Block, Joint, expect
from hakari.irt.estimation.fit import Posterior, Progress, Summary
from hakari.irt.models.logistic import LogisticModel

CHAINS = 4
WARM_UP = 100
KEPT_DRAWS = 250
# The run is doubled, and thinned to the same number of draws, up to this many times.
MOST_DOUBLINGS = 4
LARGEST_R_HAT = 1.05
SMALLEST_EFFECTIVE_SIZE = 100

ITEM_MOVES = 4
WALK_LENGTH = 2.4
WANTED_ACCEPTANCE = 0.35
LOG_UNIT_SD = 0.5
# Below this many matrix entries, threads would mostly wait for each other's interpreter lock.
THREADS_FROM = 100_000


class Chain:
    """One chain. The blocks' rows must be single examinees, and may change between sweeps."""

    def __init__(
        self,
        design: Design[LogisticModel],
        blocks: list[Block],
        nodes: Floats,
        mode: State,
        rng: np.random.Generator,
    ) -> None:
        self.design, self.blocks, self.nodes, self.rng = design, blocks, nodes, rng
        self.state = mode.at(mode.vector.copy())
        self.scale_step = 1 / np.sqrt(design.responses.n_persons)
        self.log_unit = 0.0
        # Each item's random walk has the shape of its posterior at the mode.
        counts = design.item_counts(expect(blocks, design.log_table(mode, nodes), map)[0], nodes)
        _, information = design.model.derivatives(mode.items, nodes, counts)
        self.walked = slice(int(design.model.shared_slope), len(information))
        covariance = np.linalg.inv(information[self.walked, self.walked].T)
        covariance *= WALK_LENGTH**2 / covariance.shape[1]
        self.root = np.linalg.cholesky(covariance).transpose(1, 2, 0)
        # Chains that start apart let R-hat see a failure to mix.
        scattered = self._proposal(stretch=1.5)
        self.state.items[:] = np.where(self._in_range(scattered), scattered, mode.items)

    def run(self, n_draws: int, thin: int = 1, *, tune: bool = False) -> Floats:
        """The items after every thin sweeps, (3, n_items, n_draws)."""
        draws = np.empty((*self.state.items.shape, n_draws))
        for sweep in range(n_draws * thin):
            joints, accepted = self._move_scale()
            if tune:
                self.scale_step *= np.exp(0.2 * (accepted - WANTED_ACCEPTANCE))
            self._move_items(self._draw_counts(joints))
            if self.design.model.is_generic:
                self._move_unit()
            draws[..., sweep // thin] = self.state.items
        return draws

    def _move_scale(self) -> tuple[list[Joint], bool]:
        state, moved = self.state, self.state.at(self.state.vector.copy())
        stretch, shift = self.scale_step * self.rng.normal(size=2)
        moved.intercept += shift * np.exp(stretch / 2) * state.slope
        moved.slope *= np.exp(stretch)
        n_slopes = len(state.slope) * self.design.model.slope_weight
        log_unit = self.log_unit - stretch * self.design.model.is_generic
        joints, now = self._marginal(state, self.log_unit)
        moved_joints, then = self._marginal(moved, log_unit)
        if then - now + n_slopes * stretch > -self.rng.exponential():
            self.state, self.log_unit = moved, log_unit
            return moved_joints, True
        return joints, False

    def _move_unit(self) -> None:
        items = self.state.items
        proposal = self.log_unit + self.rng.normal(0, 1 / np.sqrt(items.shape[1]))
        gain = self._log_prior(items, proposal) - self._log_prior(items, self.log_unit)
        if gain.sum() > -self.rng.exponential():
            self.log_unit = proposal

    def _marginal(self, state: State, log_unit: float) -> tuple[list[Joint], float]:
        table = self.design.log_table(state, self.nodes)
        joints = [block.joint(table) for block in self.blocks]
        log_prior = self._log_prior(state.items, log_unit).sum()
        return joints, sum(joint.log_likelihood for joint in joints) + log_prior

    def _draw_counts(self, joints: list[Joint]) -> Floats:
        """Draw each examinee's node, and count the answers there: (2, n_items, n_nodes)."""
        counts = 0.0
        for block, (density, _, _) in zip(self.blocks, joints, strict=True):
            below = density @ np.tri(density.shape[1], dtype=density.dtype).T
            threshold = below[:, -1] * self.rng.random(len(below), np.float32)
            chosen = np.zeros_like(density)
            node = (below > threshold[:, None]).argmax(axis=1)
            chosen[np.arange(len(node)), node] = block.weight
            counts += block.transposed @ chosen
        return self.design.item_counts(np.asarray(counts, float), self.nodes)

    def _move_items(self, counts: Floats) -> None:
        items = self.state.items
        now = self._conditional(items, counts)
        for _ in range(ITEM_MOVES):
            proposal = self._proposal()
            proposal = np.where(self._in_range(proposal), proposal, items)
            then = self._conditional(proposal, counts)
            accepted = then - now > -self.rng.exponential(size=len(now))
            np.copyto(items, proposal, where=accepted)
            np.copyto(now, then, where=accepted)

    def _proposal(self, stretch: float = 1.0) -> Floats:
        proposal = self.state.items.copy()
        noise = self.rng.normal(0, stretch, self.root.shape[1:])
        proposal[self.walked] += (self.root * noise).sum(axis=1)
        return proposal

    def _in_range(self, items: Floats) -> Floats:
        slope, _, c = items
        allowed = slope > 0 if self.design.model.prior else np.ones(len(slope), bool)
        if self.design.model.fits_c:
            allowed &= (c > 0) & (c < 1)
        return allowed

    def _conditional(self, items: Floats, counts: Floats) -> Floats:
        log_prior = self._log_prior(items, self.log_unit)
        return self.design.model.log_likelihood(items, self.nodes, counts) + log_prior

    def _log_prior(self, items: Floats, log_unit: float) -> Floats:
        """As a density in slope and intercept, where the prior is one in log a and b."""
        model = self.design.model
        if not model.prior:
            return model.log_prior(items)
        in_units = items.copy()
        in_units[0] *= np.exp(log_unit)
        jacobian = (1 + model.slope_weight) * np.log(items[0]) + log_unit
        unit_misfit = (log_unit / LOG_UNIT_SD) ** 2 / (2 * items.shape[1])
        result: Floats = model.log_prior(in_units) - jacobian - unit_misfit
        return result


@dataclass(frozen=True, eq=False)
class Draws:
    """The posterior means as a state, with the summaries of the draws."""

    state: State
    posterior: Posterior
    converged: bool
    sweeps: int


class Sampler:
    """Several chains, started around the posterior mode."""

    def __init__(
        self,
        design: Design[LogisticModel],
        blocks: list[Block],
        nodes: Floats,
        mode: State,
        seed: int,
    ) -> None:
        self.design, self.mode = design, mode
        streams = np.random.default_rng(seed).spawn(CHAINS)
        self.chains = [Chain(design, blocks, nodes, mode, rng) for rng in streams]
        is_large = sum(block.matrix.size for block in blocks) >= THREADS_FROM
        self.mapper = design.mapper if is_large else map

    def draw(self, n_draws: int, thin: int = 1, *, tune: bool = False) -> Floats:
        """(3, n_items, n_chains, n_draws)."""
        runs = self.mapper(lambda chain: chain.run(n_draws, thin, tune=tune), self.chains)
        return np.stack(list(runs), axis=2)

    def mean(self, draws: Floats) -> State:
        """The means of a, b and c. With no prior a slope may cross 0, where b has no mean, so
        the intercept is averaged instead.
        """
        state = self.mode.at(self.mode.vector.copy())
        state.items[:] = draws.mean(axis=(2, 3))
        if self.design.model.prior:
            state.intercept[:] = state.slope * (draws[1] / draws[0]).mean(axis=(1, 2))
        if not self.design.model.fits_c:
            state.items[2] = self.mode.items[2]
        return state

    def sample(self, progress: Progress) -> Draws:
        """Draw until R-hat and the effective size pass for every answered item, or give up."""
        self.draw(WARM_UP, tune=True)
        draws, thin = self._batch(1, progress, done=0), 1
        for doubling in range(MOST_DOUBLINGS + 1):
            posterior = self._posterior(draws)
            converged = self._has_mixed(posterior)
            if converged or doubling == MOST_DOUBLINGS:
                break
            later = self._batch(thin, progress, done=doubling + 1)
            draws, thin = np.concatenate([draws, later], axis=3)[..., 1::2], 2 * thin
        return Draws(self.mean(draws), posterior, converged, WARM_UP + thin * KEPT_DRAWS)

    def _batch(self, thin: int, progress: Progress, done: int) -> Floats:
        parts = []
        for part in range(1, 11):
            parts.append(self.draw(KEPT_DRAWS // 10, thin))
            progress(1 - 0.5 ** (done + part / 10))
        return np.concatenate(parts, axis=3)

    def _posterior(self, draws: Floats) -> Posterior:
        slope, intercept, c = draws
        return Posterior(
            a=summarise(slope / D),
            b=summarise(-intercept / slope),
            c=summarise(c) if self.design.model.fits_c else None,
            draws=CHAINS * KEPT_DRAWS,
        )

    def _has_mixed(self, posterior: Posterior) -> bool:
        answered = self.design.answered
        return all(
            summary.r_hat[answered].max() <= LARGEST_R_HAT
            and summary.effective_size[answered].min() >= SMALLEST_EFFECTIVE_SIZE
            for summary in (posterior.a, posterior.b, posterior.c)
            if summary
        )


def summarise(draws: Floats) -> Summary:
    """With the split, rank-normalised diagnostics of Vehtari et al. (2021).

    draws is (n_items, n_chains, n_draws), with an even number of draws.
    """
    pooled = draws.reshape(len(draws), -1)
    low, high = np.quantile(pooled, [0.025, 0.975], axis=1)
    halves = _normal_scores(pooled).reshape(len(draws), 2 * draws.shape[1], -1)
    length = halves.shape[2]
    means = halves.mean(axis=2, keepdims=True)
    spectrum = np.abs(np.fft.rfft(halves - means, 2 * length)) ** 2
    autocovariance = np.fft.irfft(spectrum.mean(axis=1))[:, :length] / (length - 1)
    within = autocovariance[:, :1]
    overall = within * (length - 1) / length + means.var(axis=1, ddof=1)
    return Summary(
        sd=pooled.std(axis=1, ddof=1),
        low=low,
        high=high,
        r_hat=np.sqrt(overall / within)[:, 0],
        effective_size=pooled.shape[1] / _correlation_time(1 - (within - autocovariance) / overall),
    )


def _normal_scores(values: Floats) -> Floats:
    size = values.shape[1]
    scores = np.empty(values.shape)
    quantiles = ndtri((np.arange(size) + 0.625) / (size + 0.25))
    np.put_along_axis(scores, values.argsort(axis=1), quantiles[None], axis=1)
    return scores


def _correlation_time(autocorrelation: Floats) -> Floats:
    """Geyer's (1992) sum over pairs of lags, for as long as they are positive and falling."""
    pairs = autocorrelation[:, :-1:2] + autocorrelation[:, 1::2]
    time: Floats = 2 * np.minimum.accumulate(pairs, axis=1).clip(0).sum(axis=1) - 1
    return time.clip(0.5)
