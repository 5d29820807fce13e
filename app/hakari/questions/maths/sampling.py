"""Where to compare two trees. Floats at hundreds of points find the places; they decide nothing."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from functools import cache, reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hakari.questions.maths.tokens import INVERTIBLE
from hakari.questions.maths.tree import Node, fraction, names_in, ops_in, walk
from hakari.questions.maths.values import RECIPROCALS, Calculator

Floats = NDArray[np.float64]
Point = dict[str, Fraction]

# An expression made only of these is analytic: if it is 0 at two arbitrary points, it is 0.
_SMOOTH = {
    "name",
    "number",
    "add",
    "mul",
    "div",
    "neg",
    "exp",
    "deg2rad",
    *INVERTIBLE,
    *RECIPROCALS,
}
_OF_WHOLE_NUMBERS = ("factorial", "binomial", "gcd", "lcm")
_SIZES = (1, -1, 0.1, -3, 7, 0.0001, -0.0001, 1000)


def _root(value: Any, degree: Any) -> Any:
    return np.where(degree % 2 == 1, np.sign(value), np.sqrt(np.sign(value))) * abs(value) ** (
        1 / degree
    )


def _power(base: Any, exponent: Any) -> Any:
    if np.ndim(exponent) == 0 and np.isfinite(exponent) and exponent % 1:
        above, below = Fraction(float(exponent)).limit_denominator(99).as_integer_ratio()
        if below % 2 and math.isclose(above / below, exponent):
            return _root(base, below) ** above
    return base**exponent


_FLOAT_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name) for name in (*INVERTIBLE, "exp", "sqrt", "cbrt", "abs", "mod")},
    **{name: getattr(np, name) for name in ("floor", "ceil", "sign", "deg2rad", "rad2deg")},
    **{"a" + name: getattr(np, "arc" + name) for name in (*INVERTIBLE, "tan2")},
    **dict.fromkeys(("add", "mixed"), lambda *args: reduce(np.add, args)),
    "mul": lambda *args: reduce(np.multiply, args),
    "min": lambda *args: reduce(np.minimum, args),
    "max": lambda *args: reduce(np.maximum, args),
    "log": lambda value, base=np.e: np.log(value) / np.log(base),
    "round": lambda value, places=0: np.round(value * 10**places) / 10**places,
    "div": np.divide, "neg": np.negative, "ln": np.log, "pow": _power, "root": _root,
}  # fmt: skip


_CONSTANTS = {"π": np.pi, "e": np.e, "i": np.nan}


def _float(text: str) -> float:
    try:
        return float(fraction(text))
    except OverflowError:
        return math.inf


def floats(tree: Node, at: Mapping[str, Any], calculator: Calculator) -> Floats:
    """NaN wherever it is not real."""

    def value(one: Node) -> Any:
        if not one.args:
            if one.op == "name":
                return at[one.text]
            return np.float64(_CONSTANTS[one.text] if one.op == "constant" else _float(one.text))
        args = [value(arg) for arg in one.args]
        calculator.spend(len(args) if one.op in ("add", "mul", "div", "neg") else 12)
        if one.op in RECIPROCALS:
            return 1 / _FLOAT_FUNCTIONS[RECIPROCALS[one.op]](*args)
        if one.op == "log" and len(args) == 1 and calculator.log_base:
            args.append(calculator.log_base)
        return _FLOAT_FUNCTIONS[one.op](*args) if one.op in _FLOAT_FUNCTIONS else np.float64("nan")

    with np.errstate(all="ignore"):
        result: Floats = value(tree) + np.zeros(max(map(np.size, at.values()), default=1))
    return result


@cache
def _wide() -> Floats:
    """Moderate values first. Few binary digits keep exact arithmetic on them short."""
    rng = np.random.default_rng(1)
    sizes = [rng.uniform(0.2, 3, 30), np.linspace(0.03, 13, 120), np.geomspace(1e-5, 1e10, 90)]
    mantissa, exponent = np.frexp(np.concatenate([*sizes, [1e13, 1e18, 1e30]]))
    odd = np.ldexp(np.floor(mantissa * 2048) * 2 + 1, exponent - 12)
    return np.stack([odd, -odd], axis=1).ravel()


def grid(trees: Sequence[Node], calculator: Calculator) -> Floats:
    """Over a wide range, and on both sides of the constants that occur."""
    found, waiting = {0.0}, list(trees)
    while waiting and len(found) < 16:
        if names_in(one := waiting.pop()):
            waiting += one.args
        else:
            found.add(abs(float(floats(one, {}, calculator)[0])))
    sizes = sorted(size for size in found if 0 < size < 1e100)
    near = [size + step for size in sizes for step in (size / 512, 0.40625, -size / 512, -0.40625)]
    return np.concatenate([_wide(), near, np.negative(near)])


@cache
def _shuffled(size: int, index: int) -> NDArray[np.intp]:
    """Another variable's order of the grid. Moderate values stay together, and first."""
    rng = np.random.default_rng(index)
    parts = np.split(np.arange(size), [60, 300])
    return np.concatenate([rng.permutation(part) if index else part for part in parts])


def plain_points(names: Sequence[str], *, whole: bool = False) -> Iterator[Point]:
    for turn in range(len(_SIZES) if names else 1):
        yield {name: _plain_value(turn, index, whole) for index, name in enumerate(names)}


@cache
def _plain_value(turn: int, index: int, whole: bool) -> Fraction:
    if whole:
        return Fraction(3 + (turn * (2 * index + 3) + 5 * index) % 17)
    size = Fraction(str(_SIZES[turn])) * Fraction(
        1201 + (turn * 389 + 563 * (turn + 1) * index**2 + 178 * index) % 907, 1009
    )
    return -size if turn and index % 2 else size


def needs_whole_numbers(tree: Node) -> bool:
    """As n! and (-1)^n do."""
    return not ops_in(tree).isdisjoint(("pow", *_OF_WHOLE_NUMBERS)) and any(
        names_in(one)
        if one.op in _OF_WHOLE_NUMBERS
        else one.op == "pow" and one.args[0].op == "neg" and names_in(one.args[1])
        for one in walk(tree)
    )


def is_smooth(tree: Node) -> bool:
    def smooth(one: Node) -> bool:
        if one.op != "pow":
            return one.op in _SMOOTH
        base, exponent = one.args
        return exponent.text.isdigit() or not names_in(base)

    return ops_in(tree) <= _SMOOTH or all(smooth(one) or not names_in(one) for one in walk(tree))


def telling_points(
    key: Node, typed: Node, names: Sequence[str], calculator: Calculator
) -> list[Point]:
    """Where both are real: where they seem to differ, and then one of each sign.

    A key that is real everywhere, as ln|x| is, must be matched everywhere.
    """
    values = grid([key, typed], calculator)
    size = len(values)
    # Each point has a close neighbour, since a true difference is steady and rounding noise is not.
    columns = {name: values[_shuffled(size, index)] for index, name in enumerate(names)}
    twice = {name: np.concatenate([one, one * (1 + 1e-12)]) for name, one in columns.items()}
    right, given = (floats(tree, twice, calculator).reshape(2, size) for tree in (key, typed))
    with np.errstate(all="ignore"):
        gap, near = right - given
        real = np.isfinite(gap)
        differs = (abs(gap) > 1e-10 * abs(right[0])) & (abs(gap - near) < abs(gap) / 1000)
    seeming = np.flatnonzero(differs & real)
    chosen = [*seeming[:1], *seeming[len(seeming) // 2 :][:1], *seeming[-1:]]
    if real.any() and not np.isnan(right[0, :300]).any():
        chosen += [*np.flatnonzero(np.isnan(given[0]) & np.isfinite(right[0]))[:1]]
    for side in (values > 0, values < 0):
        chosen += [*np.flatnonzero(real & side)[:1]]
    if len(chosen) == 1:
        chosen += [*np.flatnonzero(real)[1:2]]
    return [{name: Fraction(columns[name][at]) for name in names} for at in dict.fromkeys(chosen)]
