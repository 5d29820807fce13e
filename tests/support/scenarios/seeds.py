"""Runs scenarios over many seeds. A scenario takes a seed and gives its figures by name."""

import numpy as np


def over_seeds(scenario, seeds, **settings):
    """Each figure's values over the seeds. A figure may be a list, of one value for each case."""
    runs = [scenario(seed, **settings) for seed in seeds]
    return {name: np.hstack([run[name] for run in runs]).astype(float) for name in runs[0]}
