"""Our counterparts of the paper's tables, each as Markdown. Rows marked "paper" are its own."""

from functools import cache, partial

import numpy as np

from hakari.irt import priors
from hakari.irt.diagnostics import rmse
from hakari.irt.equating import Criterion, equate
from hakari.irt.estimation.calibration import calibrate
from hakari.irt.estimation.fit import Method
from hakari.irt.experiments.evaluate import evaluate, fit_with_abilities
from hakari.irt.experiments.recovery import Truth, recover, simulate_truth
from hakari.irt.simulate import simulate_bank, simulate_responses
from tests.support.adaptive import perturb
from tests.support.scenarios import paper_data as data
from tests.support.scenarios.calibration import measured_prior

BANKS = 20
FILLS = ("posterior", "point")
SPLITS_A_BANK = 3

# Bias and var of p, random, θ, a and b, by the share kept.
PAPER_RECOVERY = {
    0.8: [1.69e-3, 8.09e-3, -0.170, 0.204, 0.0170, 0.113, 0.0413, 0.0727, -0.0578, 0.109],
    0.2: [9.08e-3, 2.37e-2, -0.172, 0.202, 0.0118, 0.317, 0.0628, 0.0787, -0.132, 0.268],
}


def markdown(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |".replace("| -0", "| −0") for line in lines)


@cache
def _recovery_rows():
    def fitted(name, rng):
        fit, theta = fit_with_abilities(data.real_sample(name, rng), Method())
        return Truth(fit.parameters, theta)

    truths = {"simulated": partial(simulate_truth, data.ROWS, data.COLUMNS)}
    truths |= {name: partial(fitted, name) for name in data.REAL_SETS[:2]}
    rows = []
    for keep, published in PAPER_RECOVERY.items():
        rows.append(([f"{keep:.0%}", "**paper**", "point"], published))
        for name, truth in truths.items():
            for fill in FILLS:
                rng = np.random.default_rng(0)
                mean = recover(truth, runs=BANKS, keep=keep, method=Method(fill=fill), rng=rng).mean
                errors = [mean[key] for key in ("p", "random", "theta", "a", "b")]
                figures = [figure for error in errors for figure in (error.bias, error.var)]
                rows.append(([f"{keep:.0%}", name, fill], figures))
    return rows


def tables_1_2():
    return markdown(
        ["kept", "truth", "fill", "bias of p", "var of p", "random: bias", "random: var"],
        [[*names, *(f"{x:.4f}" for x in figures[:4])] for names, figures in _recovery_rows()],
    )


def tables_3_4():
    return markdown(
        ["kept", "truth", "fill", *(f"{x} {kind}" for x in "θab" for kind in ("bias", "var"))],
        [[*names, *(f"{x:.3f}" for x in figures[4:])] for names, figures in _recovery_rows()],
    )


@cache
def _compare(name, test_share, banks):
    """For each method, its accuracy on each of several matrices."""
    makers = {"A": data.data_a, "B1": data.data_b1, "B2": data.data_b2}
    make = makers.get(name) or partial(data.real_sample, name)
    results = []
    for seed in range(banks):
        responses = make(np.random.default_rng(seed))
        run = partial(evaluate, responses, test_share=test_share, splits=SPLITS_A_BANK, seed=seed)
        untuned = run(methods=["md", "md-unclipped"], md_settings=data.UNTUNED).methods
        results.append(run().methods | {f"untuned {key}": one for key, one in untuned.items()})
    return {method: [result[method] for result in results] for method in results[0]}


def _cells(accuracies, methods, measure):
    """The mean over all splits, and the SD between the splits of one matrix."""
    spreads = ([getattr(one, measure) for one in accuracies[method]] for method in methods)
    return [
        f"{np.mean([x.mean for x in row]):.3f} ({rmse(np.array([x.sd for x in row])):.3f})"
        for row in spreads
    ]


METHODS = ["em-posterior", "em-point", "md", "untuned md", "item-mean"]
HEADINGS = ["posterior fill", "point fill", "MD, tuned", "MD, untuned", "item mean"]


def _rmse_rows(label, accuracies):
    return [
        [label, part, *_cells(accuracies, METHODS, f"{part}_rmse")] for part in ("train", "test")
    ]


def _paper_rows(label, em_train, em_test, md_train, md_test):
    return [
        [f"**paper**, {label}", part, "", em, "", md, ""]
        for part, em, md in [("train", em_train, md_train), ("test", em_test, md_test)]
    ]


def table_5():
    published = {
        0.2: ["0.358 (0.002)", "0.382 (0.009)", "0.215 (0.005)", "0.454 (0.014)"],
        0.8: ["0.327 (0.012)", "0.404 (0.006)", "0.030 (0.003)", "0.452 (0.007)"],
    }
    rows = []
    for share, figures in published.items():
        kept = f"{1 - share:.0%} kept"
        rows += _paper_rows(kept, *figures)
        rows += _rmse_rows(f"simulated, {kept}", _compare("A", share, BANKS))
        for name in data.REAL_SETS:
            rows += _rmse_rows(f"{name}, {kept}", _compare(name, share, 10))
    return markdown(["data", "cells", *HEADINGS], rows)


def table_6():
    published = {
        "B1": ["0.340 (0.004)", "0.521 (0.030)", "0.013 (0.001)", "0.523 (0.030)"],
        "B2": ["0.380 (0.002)", "0.443 (0.015)", "0.145 (0.004)", "0.501 (0.018)"],
    }
    rows = []
    for name, figures in published.items():
        rows += _paper_rows(name, *figures) + _rmse_rows(name, _compare(name, 0.1, 10))
    return markdown(["data", "cells", *HEADINGS], rows)


def table_7():
    published = {"B1": ["0.523 (0.030)", "0.557 (0.029)"], "B2": ["0.501 (0.018)", "0.575 (0.018)"]}
    methods = ["md", "md-unclipped", "untuned md", "untuned md-unclipped"]
    rows = []
    for name, figures in published.items():
        rows.append([f"**paper**, {name}", "", "", *figures])
        rows.append([name, *_cells(_compare(name, 0.1, 10), methods, "test_rmse")])
    header = ["tuned, clipped", "tuned, unclipped", "untuned, clipped", "untuned, unclipped"]
    return markdown(["data", *header], rows)


def table_8():
    published = {"B1": ["0.390 (0.061)", "0.337 (0.049)"], "B2": ["0.287 (0.025)", "0.259 (0.024)"]}
    rows = []
    for name, (em, md) in published.items():
        rows.append([f"**paper**, {name}", "", em, "", md, ""])
        rows.append([name, *_cells(_compare(name, 0.1, 10), METHODS, "misclassification")])
    return markdown(["data", *HEADINGS], rows)


def fills():
    """The error in b after five adaptive answers each, from a bank that starts roughly known."""
    sizes, errors = (138, 1000), {}
    for seed in range(3):
        rng = np.random.default_rng(seed)
        truth = simulate_bank(data.BANK, rng)
        rough, generic = perturb(truth, rng), priors.generic_prior(data.BANK)
        own = measured_prior(rough)
        for size in sizes:
            responses = simulate_responses(truth, rng.normal(size=size), rng, believed=rough)
            found = {("none: the bank as it came", ""): rough}
            for label, prior in [("generic", generic), ("the bank's", own)]:
                for fill in FILLS:
                    fit = calibrate(responses, prior=prior, method=Method(fill=fill))
                    found[fill, label] = fit.parameters
            for key, parameters in found.items():
                errors.setdefault(key, []).append(rmse(parameters.b, truth.b))
    return markdown(
        ["fill", "priors", *(f"{size:,} attempts" for size in sizes)],
        [
            [*key, *(f"{x:.2f}" for x in np.reshape(values, (-1, len(sizes))).mean(axis=0))]
            for key, values in errors.items()
        ],
    )


def equating():
    rows = []
    for examinees in (17, 200, 2000):
        cases = [data.pretest(np.random.default_rng(seed), examinees) for seed in range(BANKS)]
        for method in ("mean-sigma", "mean-mean", "haebara", "stocking-lord"):
            errors = []
            for bank, old, booklets in cases:
                result = equate(old, booklets, Criterion(method))
                lines = np.array([(link.line.shift, link.line.slope) for link in result.links])
                new_b = result.merged.parameters.b[data.OLD :] - bank.b[data.OLD :]
                errors.append(
                    [*np.square(lines - data.GROUPS).mean(axis=0), np.square(new_b).mean()]
                )
            shift, slope, b = np.sqrt(np.mean(errors, axis=0))
            rows.append([f"{examinees:,}", method, f"{slope:.3f}", f"{shift:.3f}", f"{b:.3f}"])
    return markdown(["examinees a booklet", "method", "A", "B", "b of the new items"], rows)
