"""Runs scenarios over many seeds. A scenario takes a seed and gives its figures by name."""

import argparse

import numpy as np


def over_seeds(scenario, seeds, **settings):
    """Each figure's values over the seeds. A figure may be a list, of one value for each case."""
    runs = [scenario(seed, **settings) for seed in seeds]
    return {name: np.hstack([run[name] for run in runs]).astype(float) for name in runs[0]}


def main(*scenarios):
    by_name = {scenario.__name__: scenario for scenario in scenarios}
    parser = argparse.ArgumentParser()
    parser.add_argument("--only", nargs="+", choices=by_name, default=by_name)
    parser.add_argument("--seeds", type=int, default=8)
    options = parser.parse_args()
    for name in options.only:
        print(f"{name}: {by_name[name].__doc__.splitlines()[0]}")
        for figure, values in over_seeds(by_name[name], range(options.seeds)).items():
            spread = f"{len(values)} from {values.min():.3f} to {values.max():.3f}"
            print(f"  {figure:48} {values.mean():8.3f}   ({spread})", flush=True)
