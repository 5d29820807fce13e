"""How far scores hold up in a simulated school: python -m benchmarks.school [ROW ...] [--seeds N]

It prints the tables of docs/figures.md, and exits with 1 if a figure falls short of its target.
"""

import argparse
import itertools
import sys
import time
from dataclasses import dataclass
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from tests.support.databases import connected, installed
from tests.support.scenarios import partial_credit, school, term
from tests.support.scenarios.seeds import over_seeds
from tests.support.scenarios.simulated_school import School


@dataclass(frozen=True)
class Target:
    """The mean of a scenario's figure over the seeds must be from low to high."""

    figure: str
    title: str
    low: float = -np.inf
    high: float = np.inf
    style: str = ".2f"

    def __str__(self):
        low, high = format(self.low, self.style), format(self.high, self.style)
        if self.low == -np.inf:
            return f"{high} or less"
        return f"{low} or more" if self.high == np.inf else f"{low} to {high}"

    def is_met(self, values):
        return self.low <= values.mean() <= self.high

    def worst(self, values):
        return values[np.maximum(self.low - values, values - self.high).argmax()]


def holds(figure, title):
    return Target(figure, title, 0.92, 0.98, ".1%")


TARGETS = {
    school.guessing: [
        holds("holds", "New bank, pupils guess, 25 questions: the range holds"),
        Target("holds for the weakest", "The same, for the weakest fifth", low=0.8, style=".0%"),
        Target("cost of skipping", 'What "I don\'t know" costs a weak pupil, in θ', -0.15, 0.15),
    ],
    school.no_guessing: [
        holds("holds", "Nobody guesses, from the second class on: the range of θ holds"),
        holds("score holds", "The same, for the range of the score"),
    ],
    school.first_comers: [
        Target("off", "Error of ordinary classes' mean θ, after the worst first comer", high=0.25),
        Target("shift", "Largest shift of a class's mean θ, rescored after later runs", high=0.1),
    ],
    school.unlinked: [
        Target("verdicts", "A gain across chapters, unlinked: verdicts", high=0, style=".0%"),
    ],
    school.linked: [
        Target("error", "With three linking questions: error of a gain of 0.6", high=0.15),
        Target("holds", "The same: its range holds", low=0.87, style=".0%"),
    ],
    school.weekly: [
        Target("forecast off", "Week 6: forecast RMSE against the real one", -0.15, 0.15, "+.0%"),
    ],
    school.precise: [
        Target("RMSE", "θ RMSE after five `precise` questions", high=0.425, style=".3f"),
    ],
    partial_credit.three_marks: [
        Target("nearest", "θ RMSE after five questions of three marks", high=0.40, style=".3f"),
        Target("precise", "The same, by `precise`", high=0.32, style=".3f"),
        Target("nearest ratio", "From no parameters, 3,000 attempts on: RMSE to that", high=1.1),
        Target("precise ratio", "The same, by `precise`", high=1.1),
    ],
    partial_credit.wrong_parts: [
        Target("caught", "Wrong keys with three marks flagged by 60 answers", low=0.8, style=".0%"),
        Target("false flags", "The same: false flags a run", high=0.2),
    ],
    school.pass_or_fail: [
        Target("asked", "Pass or fail at −0.5: questions asked", high=8.5, style=".1f"),
        Target("wrong", "The same: wrong decisions", high=0.07, style=".1%"),
    ],
    school.wrong_keys: [
        Target("caught", "Wrong typed keys flagged by 60 answers", low=0.9, style=".0%"),
        Target("false flags", "The same: false flags a run", high=0.2),
    ],
}


def mostly_holds(title):
    return [Target("holds", f"{title}: the range holds", low=0.9, style=".0%")]


# What the model does not expect. These run when they are named, or all as `surprises`.
SURPRISES = {
    school.five_questions: mostly_holds("Five questions"),
    school.mixed_habits: mostly_holds("Some guess, some skip, some rule out an option"),
    school.rushing: mostly_holds("A quarter rush the end, for the others"),
    school.leak: mostly_holds("Three answers of 30 get out"),
    school.tiny_classes: mostly_holds("Classes of six"),
    school.streamed_classes: mostly_holds("Classes sorted by ability"),
    school.drilled_topic: mostly_holds("After a class that was drilled in one topic"),
    school.wrong_labels: mostly_holds("Labels given at random"),
    school.growing_bank: mostly_holds("Harder questions are added during the term"),
    school.many_names: mostly_holds("After a wrecker with 150 names"),
    school.no_gain: [
        Target("verdicts on the class", "No gain: the class is told of one", high=0.1, style=".0%"),
        Target("verdicts on pupils", "The same, for a pupil", high=0.07, style=".0%"),
    ],
}


# The standing. These run when they are named, or all as `term`.
TERM = {
    term.standing: [
        Target("one test", "Week 8's test alone: θ RMSE", high=0.6, style=".3f"),
        Target("RMSE", "The standing, with wandering of 0.1 a week", high=0.28, style=".3f"),
        holds("holds", "The same: its range holds"),
    ],
    term.wandering: [
        Target("RMSE", "The standing, with wandering of 0.2", high=0.36, style=".3f"),
        holds("holds", "The same: its range holds"),
    ],
    term.chapters: [
        Target("standing", "Unlinked chapters: rank correlation with the truth", 0.8, style=".3f"),
        Target("better", "The same, less that of the mean score", low=0, style="+.3f"),
    ],
    **{
        scenario: [
            Target("named", f"{title}: those who fall are named", low=0.7, style=".1%"),
            Target("steady named", "The same: steady pupils are", high=0.05, style=".1%"),
        ]
        for scenario, title in ((term.falling, "Week 8"), (term.weekly_checks, "Weekly checks"))
    },
}


def run(scenario, seed):
    """In an installation of its own."""
    numbers = itertools.count()
    with installed() as (settings, token), connected(settings) as database:
        return scenario(lambda: School(database, token, [seed, next(numbers)]))


def report(scenario, seeds, *, details):
    """Print a scenario's rows, and give the titles of those that fall short."""
    began, short = time.process_time(), []
    figures = over_seeds(partial(run, scenario), range(seeds))
    for target in (TARGETS | SURPRISES | TERM)[scenario]:
        values = figures[target.figure]
        mean, worst = (format(one, target.style) for one in (values.mean(), target.worst(values)))
        if not target.is_met(values):
            short.append(target.title)
            mean += " (short)"
        print(f"| {target.title} | {mean} | {worst} | {target} |", flush=True)
    if details:
        for name, values in figures.items():
            print(f"    {name:36} {values.mean():7.3f}  ", *(f"{one:6.2f}" for one in values))
        print(f"    {time.process_time() - began:.0f} CPU seconds", flush=True)
    return short


def main():
    rows = {one.__name__: [one] for one in TARGETS | SURPRISES | TERM}
    rows |= {"surprises": SURPRISES, "term": TERM}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of: {', '.join(rows)}")
    parser.add_argument("--seeds", type=int, default=8)
    parser.add_argument("--details", action="store_true", help="every figure, for each seed")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(rows):
        parser.error(f"there is no row {unknown.pop()}")
    print("| In the simulated school | Mean | Worst seed | Target |\n| --- | --- | --- | --- |")
    chosen = [scenario for name in options.rows for scenario in rows[name]] or TARGETS
    short = [
        title for one in chosen for title in report(one, options.seeds, details=options.details)
    ]
    if short:
        sys.exit("\n- ".join(["These fall short:", *short]))


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
