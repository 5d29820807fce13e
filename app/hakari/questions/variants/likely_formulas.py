"""The formula behind numbers that were typed for different variants, for finding a wrong key."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import combinations, permutations

from hakari.errors import InvalidError
from hakari.questions.numbers import parse_number
from hakari.questions.variants.formulas import Values, read_formula
from hakari.questions.variants.variables import Draw, Variables

_MOST_PAIRED = 4  # variables
_MOST_WRITTEN = 20
_ROUNDING = Fraction(1, 200)


def likely_formulas(variables: Variables, written: Iterable[str]) -> list[str]:
    """Those that the item has anywhere, their negatives, and one operation on two variables."""
    names = sorted(variables.names)
    own = list(dict.fromkeys([*written, *names]))[:_MOST_WRITTEN]
    return [
        *own,
        *(f"-({one})" for one in own),
        *(sign.join(two) for two in combinations(names[:_MOST_PAIRED], 2) for sign in "+*"),
        *(sign.join(two) for two in permutations(names[:_MOST_PAIRED], 2) for sign in "-/"),
    ]


def formulas_behind(
    variables: Variables, formulas: Sequence[str], typed: Sequence[tuple[Draw, str]]
) -> list[str | None]:
    """For each, the formula that gives it. Of several, the one that explains most answers."""
    fitting = []
    for draw, text in typed:
        values = variables.values(draw)
        fitting.append([one for one in formulas if _gives(variables, one, values, text)])
    counts = Counter(one for own in fitting for one in own)
    return [max(own, key=counts.__getitem__, default=None) for own in fitting]


def _gives(variables: Variables, formula: str, values: Values, text: str) -> bool:
    with suppress(InvalidError):
        number = parse_number(text)
        value = read_formula(formula, variables.names).value(values)
        if not isinstance(value, str):
            margin = _ROUNDING * abs(value.number) if value.number.denominator > 1 else 0
            return abs(number - value.number) <= margin
    return False
