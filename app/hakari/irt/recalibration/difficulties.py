"""How far the answers bear out difficulties that were given with no error (empirical Bayes).

The default prior is wide enough for values from another school. Under it, a few dozen answers move
a good value by chance, and a term of short tests leaves a well measured bank worse than it came.
"""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from hakari.irt.data import Bools, Prior
from hakari.irt.priors import MEASURED_B_SD
from hakari.irt.recalibration.leave_one_out import LeftOut, difficulty_sd
from hakari.irt.recalibration.screening import Screened

# An item is as it was given, or has moved. The counts are the prior of how many are which.
_SD, _COUNTS = np.array([0.05, MEASURED_B_SD]), np.array([1.0, 2.0])
_EM_STEPS = 50


def borne_out(prior: Prior, screened: Screened, left_out: LeftOut, among: Bools) -> Prior:
    """The prior of the screened fit, narrowed for each of these items that has likely not moved."""
    precision = difficulty_sd(screened, left_out, prior)[among, None] ** -2.0
    gap = (screened.fit.parameters.b - prior.b)[among, None]
    # Each item's likelihood of b is taken as normal: its posterior, less its prior.
    information = (precision - MEASURED_B_SD**-2).clip(0)
    variance = 1 / (information + _SD**-2)
    fits, counts = ((precision * gap) ** 2 * variance + np.log(variance / _SD**2)) / 2, _COUNTS
    for _ in range(_EM_STEPS):
        share = softmax(fits + np.log(counts), axis=1)
        counts = _COUNTS + share.sum(axis=0)
    # The one normal prior that gives the mixture's posterior mean.
    b_sd = prior.b_sd.copy()
    b_sd[among] = (1 / (share * variance).sum(axis=1) - information[:, 0]) ** -0.5
    return replace(prior, b_sd=b_sd)
