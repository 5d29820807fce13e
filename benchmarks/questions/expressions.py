"""The verdict on pairs of expressions, and its speed, beside SymPy's.

python -m benchmarks.questions.expressions [PAIRS]
"""

import sys

from benchmarks.usage import cpu_timed
from hakari.questions.maths import marking
from tests.support.expression_pairs import pairs, sympy_verdict

_TURN = 50  # pairs that each marks before the other has its turn


def ours(key, typed):
    """Both texts are read afresh, as SymPy's are."""
    marking.readings.cache_clear()
    return marking.is_right.__wrapped__(typed, (key,))


def main(count=10_000):
    waiting, seconds, equal, differences = list(pairs(count)), [0.0, 0.0], 0, 0
    for start in range(0, count, _TURN):
        turn, verdicts = waiting[start : start + _TURN], []
        for index, judge in enumerate((ours, sympy_verdict)):
            said, took = cpu_timed(list, (judge(*pair) for pair in turn))
            verdicts.append(said)
            seconds[index] += took
        for pair, own, theirs in zip(turn, *verdicts, strict=True):
            equal, differences = equal + theirs, differences + (own != theirs)
            if own != theirs:
                print(f"hakari {own}, SymPy {theirs}:", *pair, sep="  ", flush=True)
    own, theirs = (1000 * one / count for one in seconds)
    print(f"{count:,} pairs, {equal:,} equal by SymPy, {differences} verdicts differ")
    print(f"A pair: hakari {own:.2f} ms, SymPy {theirs:.1f} ms, {theirs / own:.0f} times as fast")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
