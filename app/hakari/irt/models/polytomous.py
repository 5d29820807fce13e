"""Calibration of items that all have the same number of marks, above one. See steps.py."""

from dataclasses import replace

import numpy as np

from hakari.irt.data import Bools, D, Floats, Ints, Prior
from hakari.irt.models import steps
from hakari.irt.models.logistic import LONGEST_STEP, VAGUE_PRECISION, LogisticModel
from hakari.irt.models.parameters import Parameters
from hakari.irt.priors import GENERIC_B_SD, PROVISIONAL_A, generic_prior, with_steps

# The graded model's steps would meet at a score that nobody got. As if this many had got it,
# they stay apart.
GAP_WEIGHT, VAGUE_GAP_WEIGHT = 0.5, 0.001
# One move may shrink the gap between two of them to this share.
LEAST_GAP_LEFT = 0.3
# A step that moves the logits by less than this, in mean square, is taken with no line search.
SURE_GAIN = 0.5


class PolytomousModel(LogisticModel):
    """Items are (2 + n_steps, n_items): slope, intercept, and each step's deviation.

    A step's logit is slope × θ + intercept + deviation, and the deviations add up to 0. So a and
    b have the 2PL's prior, and a change of scale leaves the deviations alone. Their prior is
    normal, and as wide as that of b. Derivatives are in the slope and each step's whole intercept.
    """

    def __init__(self, prior: Prior | None, max_marks: Ints, *, graded: bool) -> None:
        super().__init__("2pl", prior, max_marks)
        self.graded, self.n_steps = graded, int(max_marks[0])
        self.n_free = 1 + self.n_steps
        centre = prior or with_steps(generic_prior(len(max_marks)), max_marks, graded=graded)
        self.centre = Parameters(centre.a, centre.b, 0 * centre.a, centre.offsets, graded)
        self.deviation = self.pack(self.centre)[2:]
        # Not narrower for the small a of many marks, whose steps' priors would add up to too much.
        width = D * np.maximum(centre.a, PROVISIONAL_A) * centre.b_sd
        self.precision = width**-2 if prior else VAGUE_PRECISION
        self.gap_weight = GAP_WEIGHT if prior else VAGUE_GAP_WEIGHT

    def pack(self, parameters: Parameters) -> Floats:
        assert parameters.offsets is not None
        ones = np.ones(len(parameters.b))
        rows = [ones, -parameters.b, *-parameters.offsets[:, : self.n_steps].T]
        return D * parameters.a * np.array(rows)

    def unpack(self, items: Floats, answered: Bools) -> Parameters:
        found = super().unpack(items, answered)
        offsets = np.where(answered, items[2:], self.deviation) / (-D * found.a)
        return replace(self.centre, a=found.a, b=found.b, offsets=offsets.T)

    def first_items(self, counts: Ints, start: Parameters | None) -> Floats:
        items, seen = self.pack(self.centre), counts.astype(float) + 0.5
        if self.graded:
            passed = steps.at_least(seen)
            logits = np.log(passed / (seen.sum(axis=0) - passed)) * np.hypot(1, self.centre.a)
        else:
            logits = np.diff(np.log(seen), axis=0)
            logits += self.deviation + logits.mean(axis=0)  # the spread of θ about halves that
        answered = counts.any(axis=0)
        is_vague = answered & (self.prior is None or self.prior.b_sd >= GENERIC_B_SD)
        np.copyto(items[1:], _centred(logits), where=is_vague)
        if start and start.graded == self.graded and (start.max_marks == self.n_steps).all():
            given = self.pack(start)
            np.copyto(items, given, where=answered & (start.a > 0) & np.isfinite(given).all(axis=0))
        return items

    def steepness(self, items: Floats) -> Floats:
        return np.asarray(2 * items[0] * np.sqrt(steps.peak_information(items[2:], self.graded)))

    def log_table(self, items: Floats, nodes: Floats) -> Floats:
        return steps.log_marks(_logits(items, nodes), self.graded)

    def m_step(self, items: Floats, nodes: Floats, counts: Floats, blur: float = 0.0) -> Floats:
        gradient, information = self.derivatives(items, nodes, counts)
        sides = np.zeros((*gradient.T.shape, 2))
        sides[..., 0], sides[:, 0, 1] = gradient.T, 1
        free, with_slope = np.linalg.solve(information.T, sides).T
        of_shift, pull = information[1:, 1:].sum(axis=(0, 1)), gradient[1:].sum(axis=0)
        # Near the mode the log posterior is as good as quadratic.
        is_sure = self.prior and (np.vecdot(free.T, gradient.T) < SURE_GAIN * of_shift).all()
        if blur and is_sure:
            shift, turn = self._lengthening(items, counts, blur, of_shift, with_slope[0])
            free += turn * free[0] / with_slope[0] * with_slope
            free[1:] += shift * pull
        result = np.zeros((3, *items.shape))
        step, weight = result[0], result[1]
        step[0], step[1:] = free[0], _centred(free[1:])
        room = np.maximum(LONGEST_STEP, 0.5 * np.abs(items))
        if self.prior:
            room[0] = np.where(step[0] < 0, 0.5 * items[0], room[0])
        excess = (np.abs(step) / room).max(axis=0, initial=1)
        if self.graded:
            closing = -_gaps(step) / ((1 - LEAST_GAP_LEFT) * _gaps(items))
            excess = np.maximum(excess, closing.max(axis=0))
        step /= excess
        if not is_sure:
            step *= self._backtrack(items, step, nodes, counts)
        weight[0], weight[1] = information[0, 0], of_shift
        weight[2:] = information.diagonal().T[1:]
        result[2, :2] = gradient[0], pull
        return result

    def keep_in_range(self, items: Floats, before: Floats) -> None:
        super().keep_in_range(items, before)
        if self.graded:
            too_close = (_gaps(items) < LEAST_GAP_LEFT * _gaps(before)).any(axis=0)
            np.copyto(items[2:], before[2:], where=too_close)

    def derivatives(self, items: Floats, nodes: Floats, counts: Floats) -> tuple[Floats, Floats]:
        """The gradient (n_free, n_items), and minus the Hessian (n_free, n_free, n_items)."""
        size, n_items, each = self.n_free, items.shape[1], np.arange(self.n_steps)
        gradient, information = np.zeros((size, n_items)), np.zeros((size, size, n_items))
        # The prior on a and b. The intercept that it takes is the mean of the steps'.
        self._add_prior(items, gradient, information)
        source, share = np.minimum(np.arange(size), 1), np.full((size, 1), 1 / self.n_steps)
        share[0] = 1
        gradient = share * gradient[source]
        information = share * share[:, None] * information[source][:, source]
        of_steps, among_steps = gradient[1:], information[1:, 1:]
        of_steps -= self.precision * (items[2:] - self.deviation)
        among_steps += (np.eye(self.n_steps) - 1 / self.n_steps)[..., None] * self.precision

        if self.graded:
            passed, beside = (
                np.exp(steps.log_expit(_logits(items, nodes))),
                counts[1:] + counts[:-1],
            )
            residual, weight = counts[1:] - beside * passed, beside * passed * (1 - passed)
            among_steps[each, each] += weight.sum(axis=2)
            rate, widens = _gap_rate(items), -np.diff(np.eye(self.n_steps), axis=0)
            pull = (counts[1:-1].sum(axis=2) + self.gap_weight) * rate
            of_steps += widens.T @ pull
            among_steps += (widens.T[:, None] * widens.T) @ (pull * (1 + rate))
        else:
            chances, seen = np.exp(self.log_table(items, nodes)), counts.sum(axis=0)
            passed = steps.at_least(chances)
            expected = seen * passed
            residual = steps.at_least(counts) - expected
            surprise = np.arange(size)[:, None, None] - passed.sum(axis=0)
            weight = seen * steps.at_least(chances * surprise)
            among_steps += expected.sum(axis=2)[np.maximum.outer(each, each)]
            among_steps -= (expected.swapaxes(0, 1) @ passed.transpose(1, 2, 0)).T
        of_steps += residual.sum(axis=2)
        gradient[0] += residual.sum(axis=0) @ nodes
        information[0, 0] += weight.sum(axis=0) @ nodes**2
        information[0, 1:] += weight @ nodes
        information[1:, 0] = information[0, 1:]
        return gradient, information

    def column_gradients(self, items: Floats, nodes: Floats) -> Floats:
        passed = steps.chances_passed(_logits(items, nodes), self.graded)
        marks, step = np.ogrid[: self.n_steps + 1, 1 : self.n_steps + 1]
        beyond = (marks - step)[..., None, None]
        if self.graded:
            rate = np.pad(_gap_rate(items), ((1, 1), (0, 0)))[:, None, :, None]
            of_steps = (beyond == 0) * (1 - passed + rate) - (beyond == -1) * (passed + rate)
        else:
            of_steps = (beyond >= 0) - passed
        rows = np.concatenate([of_steps.sum(axis=1, keepdims=True) * nodes, of_steps], axis=1)
        return rows.swapaxes(1, 2).reshape(-1, self.n_free, len(nodes))

    def complete_information(self, items: Floats, nodes: Floats, counts: Floats) -> Floats:
        return self.derivatives(items, nodes, counts)[1].T

    def log_prior(self, items: Floats) -> Floats:
        misfit = self.precision * ((items[2:] - self.deviation) ** 2).sum(axis=0)
        result: Floats = super().log_prior(items) - misfit / 2
        if self.graded:
            result += self.gap_weight * np.log(-np.expm1(-_gaps(items))).sum(axis=0)
        return result


def _logits(items: Floats, nodes: Floats) -> Floats:
    logits: Floats = items[0, :, None] * nodes + (items[1] + items[2:])[..., None]
    return logits


def _centred(intercepts: Floats) -> Floats:
    """The steps' mean intercept, and then each one's deviation."""
    mean = intercepts.mean(axis=0, keepdims=True)
    return np.concatenate([mean, intercepts - mean])


def _gaps(items: Floats) -> Floats:
    gaps: Floats = items[2:-1] - items[3:]
    return gaps


def _gap_rate(items: Floats) -> Floats:
    """How fast the log chance of each graded score between two steps grows with their gap."""
    return 1 / np.expm1(np.minimum(_gaps(items), 200))
