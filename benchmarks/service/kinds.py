"""Whole attempts on each kind of question, beside plain choices.

python -m benchmarks.service.kinds [ROUNDS]

"At first" is by CPU in the first round, when no question or variant has been rendered yet.
"""

import sys
from collections import defaultdict
from functools import partial
from itertools import cycle, islice

import numpy as np

from benchmarks.service.load import measure
from benchmarks.service.site import running
from tests.support import kinds, load_client

PLAIN = "plain choices"
CHOICE = {
    "kind": "choice",
    "stem": "Solve $3x + 5 = 20$.",
    "options": kinds.options("$5$", "$15$", "$-5$", "$20$", right=["$5$"]),
}
VARIANT = {
    "kind": "choice",
    "variables": {"p": "3..20", "q": "1..30", "r": "2..20"},
    "stem": "Solve $[[p]]x + [[q]] = [[p*r + q]]$.",
    "options": kinds.options(
        "$[[r]]$", "$[[p*r]]$", "$[[-r]]$", "$[[p*r + q]]$", right=["$[[r]]$"]
    ),
}
EXPRESSION = {
    "kind": "expression",
    "stem": "Factorise $x^2 + x - 2$.",
    "answers": ["(x - 1)(x + 2)"],
    "form": "factorised",
}
NEW = {
    "expressions": EXPRESSION,
    "gaps": kinds.GAPS,
    "matching": kinds.MATCH,
    "ordering": kinds.ORDER,
    "variants": VARIANT,
}
BANKS = {PLAIN: [CHOICE], **{name: [one] for name, one in NEW.items()}, "all five": NEW.values()}


def bank_of(models):
    spread = zip(islice(cycle(models), 96), np.linspace(-2.5, 2.5, 96), strict=True)
    return [
        model | {"code": f"q{n}", "stem": f"({n}) {model['stem']}", "a": 1, "b": b}
        for n, (model, b) in enumerate(spread)
    ]


def main(rounds):
    figures = defaultdict(list)
    with running("--workers", "1") as site:
        teacher = site.teacher
        tests = {name: teacher.test(teacher.bank(bank_of(one))) for name, one in BANKS.items()}
        starter = partial(load_client.over_rest, test_id=site.new_test())
        measure(site.port, site.server.web_pid, starter, 1)
        for _ in range(rounds):
            for name, test_id in tests.items():
                examinee = partial(load_client.over_rest, test_id=test_id)
                figures[name].append(measure(site.port, site.server.web_pid, examinee, 1.5))
    medians = {name: np.median(rows, axis=0) for name, rows in figures.items()}
    print("| bank | attempts/s | of plain | server CPU a request, µs | by CPU | at first |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name, (_, attempts, _, cpu) in medians.items():
        rate, cost = attempts / medians[PLAIN][1], medians[PLAIN][3] / cpu
        first = figures[PLAIN][0][3] / figures[name][0][3]
        print(f"| {name} | {attempts:,.0f} | {rate:.0%} | {cpu:.0f} | {cost:.0%} | {first:.0%} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 5)
