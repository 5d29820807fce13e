"""Summaries of MCMC draws, with the split, rank-normalised diagnostics of Vehtari et al. (2021)."""

import numpy as np
from scipy.special import ndtri

from hakari.irt.data import Floats
from hakari.irt.fit import Summary


def summarise(draws: Floats) -> Summary:
    """draws is (n_items, n_chains, n_draws), with an even number of draws."""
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
