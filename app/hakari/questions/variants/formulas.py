"""A formula of an item's variables, worked out with how its value is to be shown."""

import math
from collections.abc import Mapping
from fractions import Fraction
from functools import lru_cache

from hakari.errors import InvalidError
from hakari.questions.maths.tree import Node, names_in, ops_in, walk
from hakari.questions.variants.values import Value

Values = Mapping[str, Value | str]

_MOST_BITS = 333  # about 10^100
_MOST_PLACES = 100
_ROUNDINGS = ("round", "fixed", "sig")
_OF_WHOLE_NUMBERS = {"name", "number", "add", "mul", "neg"}


class Formula:
    """The parser and the calculator are slow to import, so they wait until they are needed."""

    def __init__(self, text: str, names: frozenset[str]) -> None:
        from hakari.questions.maths import formulas

        self._maths = formulas
        self._tree = formulas.parse(text, names)
        self.names = names_in(self._tree)
        self._has_decimal = any(
            one.op in _ROUNDINGS or (one.op == "number" and not one.text.isdigit())
            for one in walk(self._tree)
        )
        self._keeps_whole = not self._has_decimal and ops_in(self._tree) <= _OF_WHOLE_NUMBERS

    def value(self, values: Values) -> Value | str:
        tree = self._tree
        if tree.op == "name":
            return values[tree.text]
        used = self._used(values)
        at = {name: one.number for name, one in used.items()}
        if self._keeps_whole and all(one.denominator == 1 for one in at.values()):
            number, is_exact = Fraction(_whole_value(tree, at)), True
        else:
            number, is_exact = self._maths.value(tree, at)
        if abs(number.numerator.bit_length() - number.denominator.bit_length()) > _MOST_BITS:
            raise InvalidError("This number is too large or too small.")
        if tree.op in _ROUNDINGS:
            return Value(number, decimal=True, places=self._places(number, at))
        is_short = number.denominator < 10**30
        if is_exact and is_short and all(one.exact for one in used.values()):
            return Value(number, self._has_decimal or any(one.decimal for one in used.values()))
        value = Value(number, decimal=True, exact=False)
        if value.rounded(30) == value.rounded(12):  # as the sine of 30° is
            return Value(Fraction(value.rounded(12)), decimal=True)
        return value

    def holds(self, values: Values) -> bool:
        tree = self._tree
        if tree.op in ("=", "≠") and all(one.op == "name" for one in tree.args):
            left, right = (values[one.text] for one in tree.args)
            if isinstance(left, str) or isinstance(right, str):
                return (left == right) == (tree.op == "=")
        return self._maths.holds(tree, {n: one.number for n, one in self._used(values).items()})

    def _used(self, values: Values) -> dict[str, Value]:
        used = {}
        for name in self.names:
            if isinstance(one := values[name], str):
                raise InvalidError(
                    "{name} is a word, so nothing can be worked out from it.", name=name
                )
            used[name] = one
        return used

    def _places(self, number: Fraction, at: Mapping[str, Fraction]) -> int | None:
        """fixed and sig keep their final zeros, unless a power of ten is easier to read."""
        op, args = self._tree.op, self._tree.args
        if op == "round":
            return None
        places = int(self._maths.value(args[1], at)[0])
        if op == "sig":
            size = Value(number).rounded(20).adjusted()
            if not -9 <= size < 15:
                return None
            places -= size + 1
        return max(0, min(places, _MOST_PLACES))


def _whole_value(tree: Node, at: Mapping[str, Fraction]) -> int:
    """Most formulas are sums and products of whole numbers, which need no calculator."""
    if not tree.args:
        return at[tree.text].numerator if tree.op == "name" else int(tree.text)
    args = [_whole_value(arg, at) for arg in tree.args]
    return sum(args) if tree.op == "add" else math.prod(args) if tree.op == "mul" else -args[0]


@lru_cache(4096)
def read_formula(text: str, names: frozenset[str]) -> Formula:
    return Formula(text, names)
