"""How right the numerics are: python -m benchmarks.irt.accuracy SUBJECT [--only SCENARIO ...]

The tests run the same scenarios over fewer seeds. Real answers need HAKARI_REFERENCE_DIR.
"""

import argparse
import os
import sys
from pathlib import Path

from tests.support.scenarios import calibration, flags, passages, recalibration, scale, selection
from tests.support.scenarios.seeds import over_seeds

SUBJECTS = {
    "calibration": [calibration.recovery, calibration.mcmc],
    "selection": [
        selection.rules,
        selection.marks,
        selection.decisions,
        selection.weeks,
        selection.replay,
    ],
    "passages": [passages.ranges, passages.learnt],
    "recalibration": [
        recalibration.one_run,
        recalibration.closed_loop,
        recalibration.cold_start,
        recalibration.gate,
        recalibration.clickers_after_honest,
        recalibration.clickers_in_class,
    ],
    "scale": [scale.first_comers, scale.gain_across_chapters],
    "flags": [
        flags.wrong_key_on_form,
        flags.wrong_key_in_attempts,
        flags.drift_and_flat_items,
        flags.false_flags,
        flags.typed_keys,
        flags.missing_spelling,
        flags.misconceptions,
    ],
}


def add_options(parser):
    parser.add_argument("--only", nargs="+", metavar="SCENARIO")
    parser.add_argument("--seeds", type=int, default=8)


def report(scenarios, options):
    by_name = {scenario.__name__: scenario for scenario in scenarios}
    if not set(options.only or ()) <= set(by_name):
        sys.exit(f"The scenarios are: {', '.join(by_name)}")
    for name in options.only or by_name:
        print(f"{name}: {by_name[name].__doc__.splitlines()[0]}")
        for figure, values in over_seeds(by_name[name], range(options.seeds)).items():
            spread = f"{len(values)} from {values.min():.3f} to {values.max():.3f}"
            print(f"  {figure:48} {values.mean():8.3f}   ({spread})", flush=True)


def report_gaps_to_r():
    reference = Path(os.environ["HAKARI_REFERENCE_DIR"])
    for data_set in calibration.log_likelihoods_in_r(reference):
        figures = calibration.gaps_to_r(reference, data_set).items()
        print(f"{data_set:18}", ", ".join(f"{name} {gap:.5f}" for name, gap in figures))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subject", choices=SUBJECTS)
    add_options(parser)
    options = parser.parse_args()
    if options.subject == "calibration" and not options.only:
        report_gaps_to_r()
    report(SUBJECTS[options.subject], options)
