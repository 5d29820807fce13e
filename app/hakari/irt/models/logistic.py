"""Calibration of right-or-wrong items: the 1PL, 2PL and 3PL."""

from typing import Literal

import numpy as np
from scipy.special import expit

from hakari.irt.data import Bools, D, Floats, Ints, Prior
from hakari.irt.models.base import ItemModel
from hakari.irt.models.parameters import FARTHEST_LOGIT, Parameters, log_chances
from hakari.irt.priors import C_WEIGHT, GENERIC_B_SD, GENERIC_C, PROVISIONAL_A, generic_prior

LogisticName = Literal["1pl", "2pl", "3pl"]

# A flat curve has no difficulty. This slope keeps b finite, and changes no chance noticeably.
FLATTEST = 1e-6
SMALLEST_FIRST_C = 0.01

# With no prior, the likelihood of an item that all got right, or that splits its few examinees
# perfectly, has no maximum. A prior far too weak to move any other estimate keeps those finite,
# with a steep penalty on slopes above any real item's.
VAGUE_PRECISION = 1e-4
VAGUE_C_WEIGHT = 0.01
STEEPEST_A = 6.0

# Newton's step is limited to this in an item's slope and intercept, or half their size if more.
LONGEST_STEP = 1.0
# A step this short is taken with no line search.
SURE_STEP = 0.02
MOST_SHORTENINGS = 6
# At most these shares of the information on an intercept and on a slope are taken to be missing.
MOST_HIDDEN, MOST_BLURRED = 0.5, 0.75


class LogisticModel(ItemModel):
    """Items are (3, n_items): slope, intercept and c, with a logit of slope × θ + intercept.

    In that form the 2PL's M-step is concave, and a slope can pass through zero. Derivatives are
    in the first n_free rows: c is held except in the 3PL.
    """

    def __init__(self, name: LogisticName, prior: Prior | None, max_marks: Ints) -> None:
        super().__init__(prior, max_marks, shared_slope=name == "1pl")
        self.fits_c, n_items = name == "3pl", len(max_marks)
        self.n_free = 3 if self.fits_c else 2
        # The 1PL's one slope would otherwise count its prior once for each item.
        self.slope_weight = 1 / n_items if self.shared_slope else 1.0
        centre = prior or generic_prior(n_items)
        self.c_centre = np.where(centre.c > 0, centre.c, GENERIC_C)
        self.c_weight = C_WEIGHT if prior else VAGUE_C_WEIGHT
        self.centre = Parameters(centre.a, centre.b, self.c_centre if self.fits_c else centre.c)
        self.log_slope = np.log(D * centre.a)
        self.log_slope_precision = self.slope_weight / centre.log_a_sd**2
        self.b_precision = 1 / centre.b_sd**2

    def pack(self, parameters: Parameters) -> Floats:
        slope = D * parameters.a
        return np.array([slope, -slope * parameters.b, parameters.c], float)

    def unpack(self, items: Floats, answered: Bools) -> Parameters:
        """An item that nobody answered gets its prior's centre, apart from a shared slope."""
        slope = np.where(np.abs(items[0]) < FLATTEST, FLATTEST, items[0])
        return Parameters(
            a=np.where(answered | self.shared_slope, slope / D, self.centre.a),
            b=np.where(answered, -items[1] / slope, self.centre.b),
            c=np.where(answered, items[2], self.centre.c),
        )

    def first_items(self, counts: Ints, start: Parameters | None) -> Floats:
        """The given start where it is usable, else the prior, or the share right if that is vague.

        The share right comes last because an adaptive test makes it a half for every item.
        """
        a, b, c, answers = self.centre.a, self.centre.b, self.centre.c, counts.sum(axis=0)
        share = (counts[1] + 1) / (answers + 2)
        knew = np.maximum((share - c) / (1 - c), share / 4)
        is_vague = (answers > 0) & (self.prior is None or self.prior.b_sd >= GENERIC_B_SD)
        b = np.where(is_vague, -np.log(knew / (1 - knew)) * np.hypot(1, a) / (D * a), b)
        if start:
            usable = (answers > 0) & (start.a > 0) & np.isfinite(start.a * start.b)
            a, b = np.where(usable, start.a, a), np.where(usable, start.b, b)
            c = np.where(usable & self.fits_c & (start.c >= SMALLEST_FIRST_C), start.c, c)
        if self.shared_slope:
            a = np.full(len(a), np.exp(np.log(a).mean()))
        return self.pack(Parameters(a, b, c))

    def log_table(self, items: Floats, nodes: Floats) -> Floats:
        return log_chances(_logits(items, nodes), items[2, :, None])

    def log_likelihood(self, items: Floats, nodes: Floats, counts: Floats) -> Floats:
        """Of the counts at each node, item by item."""
        result: Floats = np.vecdot(counts, self.log_table(items, nodes)).sum(axis=0)
        return result

    def m_step(self, items: Floats, nodes: Floats, counts: Floats, blur: float = 0.0) -> Floats:
        """One Newton step for all items at once, shortened item by item to stay in range."""
        gradient, information = self.derivatives(items, nodes, counts)
        step = _solve(gradient, information, shared_slope=self.shared_slope)
        if blur and self.prior and not (self.fits_c or self.shared_slope):
            pivot = information[0, 1] / information[1, 1]
            variance = 1 / (information[0, 0] - pivot * information[0, 1])
            shift, turn = self._lengthening(items, counts, blur, information[1, 1], variance)
            turn *= step[0]
            step[0] += turn
            step[1] += shift * gradient[1] - turn * pivot
        room = np.maximum(LONGEST_STEP, 0.5 * np.abs(items[: self.n_free]))
        if self.prior:
            room[0] = np.where(step[0] < 0, 0.5 * items[0], room[0])
        if self.fits_c:
            room[2] = np.where(step[2] < 0, 0.7 * items[2], 0.2 * (1 - items[2]))
        step /= np.maximum((np.abs(step) / room).max(axis=None if self.shared_slope else 0), 1)
        result = np.zeros((3, *items.shape))
        result[:, : self.n_free] = step, information.diagonal().T, gradient
        if not self.shared_slope and (self.prior is None or self.fits_c):
            result[0] *= self._backtrack(items, result[0], nodes, counts)
        return result

    def _lengthening(
        self, items: Floats, counts: Floats, blur: float, of_shift: Floats, of_slope: Floats
    ) -> tuple[Floats, Floats]:
        """What to add to a step, for each unit of the intercept's gradient and the slope's step.

        An answer moves its own examinee's θ, which hides part of a shift of the item. And the
        spread of θ that a slope is measured on is partly blur. of_shift is the information on the
        intercept, and of_slope the variance of the slope, both at known abilities.
        """
        squares = items[0] ** 2
        of_answers = of_shift - self.b_precision / squares
        each = of_answers / (counts.sum(axis=(0, 2)) + 1e-9)
        hidden = np.minimum(blur * squares * each * of_answers / of_shift, MOST_HIDDEN)
        blurred = np.minimum(blur * of_answers * of_slope, MOST_BLURRED)
        return hidden / ((1 - hidden) * of_shift), blurred / (1 - blurred)

    def keep_in_range(self, items: Floats, before: Floats) -> None:
        if self.prior:
            np.maximum(items[0], 0.5 * before[0], out=items[0])
        if self.fits_c:
            items[2].clip(0.2 * before[2], 0.5 + 0.5 * before[2], out=items[2])

    def derivatives(self, items: Floats, nodes: Floats, counts: Floats) -> tuple[Floats, Floats]:
        """The gradient (n_free, n_items) and Fisher information (n_free, n_free, n_items)."""
        n_items, size = items.shape[1], self.n_free
        right, seen, c = counts[1], counts[0] + counts[1], items[2]
        powers = nodes ** np.array([[2], [1], [0]])
        knows = 1 / (1 + np.exp(np.minimum(-_logits(items, nodes), FARTHEST_LOGIT)))
        gradient, information = np.empty((size, n_items)), np.empty((size, size, n_items))
        if c.any():
            chance = c[:, None] + (1 - c[:, None]) * knows
            surprise, spread = (right - seen * chance) / chance, seen * (1 - chance) / chance
            residual, weight = surprise * knows, spread * knows**2
            if self.fits_c:
                gradient[2] = surprise.sum(axis=1) / (1 - c)
                information[2, 2] = spread.sum(axis=1) / (1 - c) ** 2
                information[2, :2] = powers[1:] @ (spread * knows).T / (1 - c)
                information[:2, 2] = information[2, :2]
            else:
                # Below its floor, as with a wrong key, an item's likelihood bends far more than
                # Fisher's information says, and the steps would overshoot for ever.
                rise = knows * (1 - chance) / chance
                bend = counts[0] * knows * (1 - knows) - right * rise * (1 - 2 * knows - rise)
                weight = np.maximum(weight, bend)
        else:
            expected = seen * knows
            residual, weight = right - expected, expected * (1 - knows)
        gradient[:2] = powers[1:] @ residual.T
        moments = powers @ weight.T
        information[0, :2], information[1, :2] = moments[:2], moments[1:]
        self._add_prior(items, gradient, information)
        return gradient, information

    def column_gradients(self, items: Floats, nodes: Floats) -> Floats:
        knows, c = expit(_logits(items, nodes)), items[2, :, None]
        chance = np.maximum(c + (1 - c) * knows, 1e-300)
        in_logit = np.concatenate([-knows, knows * (1 - chance) / chance])
        rows = [in_logit * nodes, in_logit]
        if self.fits_c:
            rows.append(np.concatenate([np.full_like(knows, -1) / (1 - c), (1 - knows) / chance]))
        return np.stack(rows, axis=1)

    def complete_information(self, items: Floats, nodes: Floats, counts: Floats) -> Floats:
        gradients = self.column_gradients(items, nodes).reshape(2, -1, self.n_free, len(nodes))
        weighted = gradients * counts[:, :, None]
        information = (weighted @ gradients.swapaxes(2, 3)).sum(axis=0).transpose(1, 2, 0)
        # Less the curvature of the item's curve, times the residuals.
        residual, powers = weighted[:, :, 1].sum(axis=0), np.stack([nodes, np.ones_like(nodes)])
        bend = residual * (1 - 2 * expit(_logits(items, nodes)))
        information[:2, :2] -= (powers * powers[:, None]) @ bend.T
        if self.fits_c:
            information[2, :2] += powers @ residual.T / (1 - items[2])
            information[:2, 2] = information[2, :2]
        self._add_prior(items, np.zeros(information.shape[1:]), information)
        return np.asarray(information.transpose(2, 0, 1))

    def log_prior(self, items: Floats) -> Floats:
        slope, intercept, c = items[:3]
        if self.prior:
            misfit = self.log_slope_precision * (np.log(slope) - self.log_slope) ** 2
            misfit += self.b_precision * (intercept / slope + self.prior.b) ** 2
        else:
            misfit = VAGUE_PRECISION * ((slope - D * PROVISIONAL_A) ** 2 + intercept**2)
            misfit += np.abs(_excess_slope(slope)) ** 3 / 3
        result: Floats = -0.5 * misfit
        if self.fits_c:
            centre = self.c_centre
            result += self.c_weight * (centre * np.log(c) + (1 - centre) * np.log1p(-c))
        return result

    def scale_information(self, items: Floats, moved: Bools) -> Floats:
        if not self.prior:
            squares = items[0] ** 2 * moved
            vague = VAGUE_PRECISION * squares.sum()
            return np.array([vague, vague + np.abs(_excess_slope(items[0])) @ squares])
        against_stretch = self.log_slope_precision + self.b_precision * (items[1] / items[0]) ** 2
        return np.array([self.b_precision @ moved, against_stretch @ moved])

    def _add_prior(self, items: Floats, gradient: Floats, information: Floats) -> None:
        """Add the log prior's derivatives to the gradient and the information, in place.

        Where the exact curvature would leave an item's step pointing downhill, it is left out,
        as in Gauss-Newton.
        """
        slope, intercept, c = items[:3]
        if self.fits_c:
            right, wrong = self.c_weight * self.c_centre, self.c_weight * (1 - self.c_centre)
            gradient[2] += right / c - wrong / (1 - c)
            information[2, 2] += right / c**2 + wrong / (1 - c) ** 2
        if not self.prior:
            excess = _excess_slope(slope)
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

    def _backtrack(self, items: Floats, step: Floats, nodes: Floats, counts: Floats) -> Floats:
        """The fraction of each item's step to take. Where the likelihood is nearly flat, as it can
        be with no prior or with a free c, full Newton steps would oscillate.
        """
        fraction = np.ones(items.shape[1])
        doubtful = np.flatnonzero(np.abs(step).max(axis=0) > SURE_STEP)
        if not len(doubtful):
            return fraction

        def log_posterior(trial: Floats) -> Floats:
            fit = self.log_likelihood(trial[:, doubtful], nodes, counts[:, doubtful])
            return fit + self.log_prior(trial)[doubtful]

        before = log_posterior(items)
        for _ in range(MOST_SHORTENINGS):
            is_worse = log_posterior(items + fraction * step) < before
            doubtful, before = doubtful[is_worse], before[is_worse]
            if not len(doubtful):
                break
            fraction[doubtful] /= 3
        return fraction


def _logits(items: Floats, nodes: Floats) -> Floats:
    logits: Floats = items[0, :, None] * nodes + items[1, :, None]
    return logits


def _excess_slope(slope: Floats) -> Floats:
    return slope - np.minimum(np.maximum(slope, -D * STEEPEST_A), D * STEEPEST_A)


def _solve(gradient: Floats, information: Floats, *, shared_slope: bool) -> Floats:
    """Eliminate the last parameter until only the slope is left, which the items may share."""
    if len(gradient) == 1:
        if shared_slope:
            return np.full_like(gradient, gradient.sum() / information.sum())
        slope_step: Floats = gradient / information[0]
        return slope_step
    pivot, last = information[-1, -1], information[-1, :-1]
    ratio = last / pivot
    rest = _solve(
        gradient[:-1] - ratio * gradient[-1],
        information[:-1, :-1] - ratio[:, None] * last,
        shared_slope=shared_slope,
    )
    return np.concatenate([rest, [gradient[-1] / pivot - (ratio * rest).sum(axis=0)]])
