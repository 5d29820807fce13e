"""Whether two expressions have the same value, wherever both have one."""

from collections.abc import Iterable
from contextlib import suppress

from hakari.questions.maths import sampling
from hakari.questions.maths.sampling import Point
from hakari.questions.maths.tree import Node, minus, names_in, node, number, substituted
from hakari.questions.maths.values import Calculator, UndefinedError


def _points(key: Node, typed: Node, calculator: Calculator) -> tuple[Iterable[Point], int]:
    """The points to try, and how many agreements settle it."""
    names = sorted(names_in(key) | names_in(typed))
    if names and any(map(sampling.needs_whole_numbers, (key, typed))):
        return sampling.plain_points(names, whole=True), 6
    if not names or all(map(sampling.is_smooth, (key, typed))):
        return sampling.plain_points(names), 2
    points = sampling.telling_points(key, typed, names, calculator)
    return points or sampling.plain_points(names), len(points) or 5


def same_value(key: Node, typed: Node, calculator: Calculator) -> bool:
    if key == typed:
        return True
    (points, enough), gap, agreed = _points(key, typed, calculator), minus(key, typed), 0
    for point in points:
        with suppress(UndefinedError):
            if calculator.value(gap, point):
                return False
            if (agreed := agreed + 1) == enough:
                break
    return agreed > 0


def _at_one_point(key: Node, typed: Node, calculator: Calculator) -> tuple[Node, Node] | None:
    """Both, as constants, at some point where they have values other than 0."""
    for point in _points(key, typed, calculator)[0]:
        with suppress(UndefinedError):
            calculator.value(key, point)
            key_left_reals = calculator.left_reals
            if calculator.value(typed, point) and calculator.left_reals == key_left_reals:
                numbers = {name: number(value) for name, value in point.items()}
                return substituted(key, numbers), substituted(typed, numbers)
    return None


def same_up_to_a_constant(key: Node, typed: Node, calculator: Calculator) -> bool:
    fixed = _at_one_point(key, typed, calculator)
    if fixed is None or not names_in(key):
        return same_value(key, typed, calculator)
    return same_value(minus(key, fixed[0]), minus(typed, fixed[1]), calculator)


def sign_of_ratio(key: Node, typed: Node, calculator: Calculator) -> int:
    """1 or -1 if one is a constant multiple of the other, and otherwise 0."""
    fixed = _at_one_point(key, typed, calculator)
    if fixed is None or not (ratio := calculator.value(node("div", *fixed), {})):
        return 0
    if not same_value(node("mul", key, fixed[1]), node("mul", typed, fixed[0]), calculator):
        return 0
    return 1 if ratio.real > 0 else -1
