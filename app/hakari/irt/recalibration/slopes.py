"""What a bank's own items say about the slope of one of them (empirical Bayes).

Under the wide default prior, the items that look steepest are mostly those that were lucky. A rule
that seeks information then asks just those, and gives too narrow a range.
"""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from hakari.irt.data import Bools, Prior
from hakari.irt.priors import PROVISIONAL_LOG_A_SD
from hakari.irt.recalibration.leave_one_out import LeftOut, precisions
from hakari.irt.recalibration.screening import Screened

# The mean and SD of log a about what the items came with. No real bank's slopes are all alike.
_MEAN, _SD = (
    one.reshape(-1, 1)
    for one in np.meshgrid(np.linspace(-1, 1, 41), np.geomspace(0.2, PROVISIONAL_LOG_A_SD, 9))
)


def pooled_slopes(prior: Prior, screened: Screened, left_out: LeftOut, among: Bools) -> Prior:
    """The prior of the screened fit, narrowed to the SD of log a that these items show."""
    precision = precisions(screened, left_out, prior)[2][among]
    gap = np.log(screened.fit.parameters.a / prior.a)[among]
    # Each item's likelihood of log a is taken as normal: its posterior, less its prior.
    information, pull = (precision - prior.log_a_sd[among] ** -2.0).clip(0), precision * gap
    widening = 1 + information * _SD**2
    fits = ((pull * _SD) ** 2 + 2 * pull * _MEAN - information * _MEAN**2) / widening
    sd = softmax((fits - np.log(widening)).sum(axis=1) / 2) @ _SD[:, 0]
    log_a_sd = np.where(among, prior.log_a_sd.clip(max=sd), prior.log_a_sd)
    # The centre moves toward the slopes by what keeps its pull on them all, and so the unit.
    moved = gap.mean() * (1 - (log_a_sd / prior.log_a_sd) ** 2)
    return replace(prior, a=prior.a * np.exp(moved), log_a_sd=log_a_sd)
