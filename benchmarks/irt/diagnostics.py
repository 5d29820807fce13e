"""False alarms and power: python -m benchmarks.irt.diagnostics [SEEDS] [SCENARIO ...]"""

import sys

from tests.support.scenarios import diagnostics
from tests.support.scenarios.seeds import over_seeds

SCENARIOS = ["item_misfit", "one_ability", "biased_items", "odd_attempts", "pass_or_fail"]


def main(seeds="100", *only):
    print(f"{'':48}" + "".join(f"{design:>10}" for design in diagnostics.DESIGNS))
    for name in only or SCENARIOS:
        scenario = getattr(diagnostics, name)
        runs = [over_seeds(scenario, range(int(seeds)), design=one) for one in diagnostics.DESIGNS]
        print(scenario.__doc__)
        for figure in runs[0]:
            cells = (f"{run[figure].mean():.2%}" if figure in run else "" for run in runs)
            print(f"  {figure:46}" + "".join(f"{cell:>10}" for cell in cells), flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
