"""Whole attempts on each kind of question, beside plain choices.

python -m benchmarks.service.kinds [BANK ...]

Each bank is sat 2,000 times, in rounds by turns. No question or variant is rendered beforehand,
and few typed expressions recur.
"""

import sys
from collections import defaultdict
from functools import partial
from itertools import cycle, islice

import numpy as np

from benchmarks import usage
from benchmarks.service.site import running
from tests.support import kinds, load_client

ROUNDS, ROUND = 5, 400  # attempts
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


def cost(site, test_id):
    """The seconds that a round takes, and those of the server's CPU."""
    examinee = partial(load_client.over_rest, test_id=test_id)
    cpu = usage.cpu_seconds(site.server.web_pid)
    tally, took = load_client.run(load_client.flat_out(site.port, examinee, attempts=ROUND))
    if tally.errors:
        sys.exit(f"Requests failed: {dict(tally.errors)}")
    return took, usage.cpu_seconds(site.server.web_pid) - cpu


def main(names):
    costs = defaultdict(list)
    with running("--workers", "1") as site:
        teacher = site.teacher
        tests = {one: teacher.test(teacher.bank(bank_of(BANKS[one]))) for one in (PLAIN, *names)}
        cost(site, site.new_test())
        for _ in range(ROUNDS):
            for name, test_id in tests.items():
                costs[name].append(cost(site, test_id))
    print("| bank | attempts/s | of plain | by server CPU | first round | last round |")
    print("| --- | --- | --- | --- | --- | --- |")
    plain = np.array(costs[PLAIN])
    for name, rounds in costs.items():
        total, by_cpu = np.sum(rounds, axis=0), (plain / rounds)[:, 1]
        shares = [*plain.sum(axis=0) / total, by_cpu[0], by_cpu[-1]]
        cells = " | ".join(f"{one:.0%}" for one in shares)
        print(f"| {name} | {ROUNDS * ROUND / total[0]:,.0f} | {cells} |")


if __name__ == "__main__":
    main(sys.argv[1:] or [*NEW, "all five"])
