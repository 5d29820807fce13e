"""An author's formulas and conditions, whose variables have given names."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from fractions import Fraction
from functools import lru_cache

from hakari.errors import InvalidError
from hakari.questions.maths.grammar import read
from hakari.questions.maths.tokens import UnreadableError
from hakari.questions.maths.tree import CONDITIONS, Node
from hakari.questions.maths.values import (
    Calculator,
    OutOfRangeError,
    OverBudgetError,
    UndefinedError,
)


def parse(text: str, names: Iterable[str]) -> Node:
    return _parse(text, frozenset(names))


@lru_cache(4096)
def _parse(text: str, names: frozenset[str]) -> Node:
    try:
        return read(text, names)[0]
    except UnreadableError as error:
        raise InvalidError(error.placed_in(text)) from None


def value(tree: Node, values: Mapping[str, Fraction]) -> tuple[Fraction, bool]:
    """With whether it is exact. If not, it has 40 digits."""
    with _calculator() as calculator:
        result = calculator.real(tree, values)
        return calculator.rational(result), type(result) is Fraction


def holds(tree: Node, values: Mapping[str, Fraction]) -> bool:
    if tree.op not in CONDITIONS:
        raise InvalidError("A condition compares two values, as in a ≠ b.")
    with _calculator() as calculator:
        return calculator.holds(tree, values)


@contextmanager
def _calculator() -> Iterator[Calculator]:
    try:
        yield Calculator()
    except (OutOfRangeError, OverBudgetError):
        raise InvalidError("This number is too large or too small.") from None
    except UndefinedError:
        raise InvalidError("This has no value, as when a number is divided by 0.") from None
