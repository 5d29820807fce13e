"""The value of a tree: exact while it is rational, and otherwise to as many digits as it needs.

Every intermediate value is bounded in size, and all the work on one answer by one budget. The
budget counts steps, not time, so that a mark is the same on every machine.
"""

import math
from collections.abc import Callable, Mapping
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Any

from mpmath import MPContext

from hakari.questions.deadline import check_deadline
from hakari.questions.maths.tokens import INVERTIBLE
from hakari.questions.maths.tree import CONDITIONS, Node, fraction, minus

Value = Any  # a Fraction, or mpmath's real or complex number

MAX_BITS = 3400  # sizes from about 10^-1000 to 10^1000
BUDGET = 8000  # a step takes 2 to 4 µs
# The bits of each precision, and the steps that a function such as sin costs in it.
PRECISIONS = {256: 12, 1024: 50, 3840: 500}
_STEPS_BETWEEN_CHECKS = 50  # of a deadline
_NOISE = 40  # the last bits of a result, which rounding may have spoilt
_MAX_EXACT_BITS = 2 * MAX_BITS

ZERO = Fraction(0)
_OF_MPMATH = ("exp", "ln", *INVERTIBLE, *("a" + name for name in INVERTIBLE))
RECIPROCALS = {
    "sec": "cos", "csc": "sin", "cot": "tan", "sech": "cosh", "csch": "sinh", "coth": "tanh",
}  # fmt: skip
SIGNS_THAT_HOLD = {"=": (0,), "≠": (-1, 1), "<": (-1,), "≤": (-1, 0), ">": (1,), "≥": (0, 1)}


class UndefinedError(ArithmeticError):
    """There is no such value, as with 1/0."""


class OutOfRangeError(UndefinedError):
    """Some value on the way is too large or too small."""


class OverBudgetError(Exception):
    pass


@cache
def _context(bits: int) -> Any:
    """Threads share it, so only functions that leave its precision alone are used."""
    context = MPContext()
    context.prec = bits
    return context


def _whole(value: Value) -> int:
    if type(value) is not Fraction or value.denominator != 1:
        raise UndefinedError
    return value.numerator


def _count(value: Value) -> int:
    if _whole(value) > 1000:
        raise OutOfRangeError
    return _whole(value)


def _round(value: Fraction, places: Fraction = ZERO) -> Fraction:
    """Halves go away from zero, as at school."""
    _count(abs(places))
    unit = Fraction(10) ** -_whole(places)
    return math.floor(abs(value) / unit + Fraction(1, 2)) * (unit if value > 0 else -unit)


def _significant(value: Fraction, digits: Fraction) -> Fraction:
    size = (Decimal(value.numerator) / value.denominator).adjusted()
    return _round(value, digits - 1 - size)


_ON_FRACTIONS: dict[str, Callable[..., Fraction | int]] = {
    "floor": math.floor,
    "ceil": math.ceil,
    "round": _round,
    "fixed": _round,
    "sig": _significant,
    "sign": lambda value: (value > 0) - (value < 0),
    "mod": lambda value, modulus: value % modulus,
    "gcd": lambda *values: math.gcd(*map(_whole, values)),
    "lcm": lambda *values: math.lcm(*map(_whole, values)),
    "factorial": lambda value: math.factorial(_count(value)),
    "binomial": lambda n, k: math.comb(_count(n), _count(k)),
}


class Calculator:
    """For one answer or formula. `log_base` is that of a log which names none; None is e."""

    def __init__(self, log_base: int | None = None) -> None:
        self.log_base = log_base
        self.steps = self._next_check = 0
        self.left_reals = False  # whether the last value took, say, the root of a negative
        self.mp = _context(min(PRECISIONS))

    def spend(self, steps: int) -> None:
        self.steps += steps
        if self.steps > BUDGET:
            raise OverBudgetError
        if self.steps >= self._next_check:
            self._next_check = self.steps + _STEPS_BETWEEN_CHECKS
            check_deadline()

    def value(self, tree: Node, at: Mapping[str, Value]) -> Value:
        """What cancels down to rounding noise is exactly 0.

        So that a tiny term is never taken for noise, the precision rises with the range of sizes
        that occur.
        """
        self._at = at
        for bits in PRECISIONS:
            self.mp, self.left_reals, self._rounded = _context(bits), False, False
            self._largest = self._smallest = 0
            try:
                result = self._value(tree)
            except (ZeroDivisionError, ValueError):
                result = None
            if not self._rounded or 2 * (self._largest - self._smallest) + 2 * _NOISE < bits:
                break
        if result is None:
            raise UndefinedError
        return result

    def real(self, tree: Node, at: Mapping[str, Value]) -> Value:
        value = self.value(tree, at)
        if self.left_reals or value.imag:
            raise UndefinedError
        return value

    def holds(self, tree: Node, at: Mapping[str, Value]) -> bool:
        """A comparison with something undefined is false."""
        if tree.op in ("and", "or"):
            return (all if tree.op == "and" else any)(self.holds(arg, at) for arg in tree.args)
        if tree.op not in CONDITIONS:
            raise UndefinedError
        try:
            gap = self.real(minus(*tree.args), at)
        except OutOfRangeError:
            raise
        except UndefinedError:
            return False
        return (gap > 0) - (gap < 0) in SIGNS_THAT_HOLD[tree.op]

    def inexact(self, value: Value) -> Value:
        self._rounded = True
        if type(value) is Fraction:
            top = self.mp.mpf(value.numerator)
            return top if value.denominator == 1 else top / value.denominator
        return value

    def rational(self, value: Value) -> Fraction:
        """Without its noise, so that the floor of log(1000, 10) is 3."""
        if type(value) is Fraction:
            return value
        if value.imag:
            raise UndefinedError
        return Fraction(self.mp.nstr(value, 40)) if value else ZERO

    def _value(self, tree: Node) -> Value:
        op = tree.op
        if op == "number":
            return self._bounded(fraction(tree.text))
        if op == "name":
            value = self._at[tree.text]
            return self._bounded(value if type(value) is Fraction else self.mp.convert(value))
        if op == "constant":
            self._rounded = True
            return +{"π": self.mp.pi, "e": self.mp.e, "i": self.mp.j}[tree.text]
        args = [self._value(arg) for arg in tree.args]
        self.spend(len(args))
        if op == "neg":
            return -args[0]
        if op in ("add", "mixed"):
            return self._bounded(self._sum(args))
        if op in ("mul", "div"):
            result, *others = self._alike(args)
            for other in others:
                if type(other) is Fraction and type(result) is not Fraction:  # it grew too long
                    result, other = self._alike([result, other])
                result = self._bounded(result * other if op == "mul" else result / other)
            return result
        result = self._function(op, args)
        if type(result) is self.mp.mpc and not any(arg.imag for arg in args):
            self.left_reals = True
        return self._bounded(result)

    def _alike(self, args: list[Value]) -> list[Value]:
        if all(type(arg) is Fraction for arg in args):
            return args
        self.spend(len(args) * (1 + self.mp.prec // 1000))
        return [self.inexact(arg) for arg in args]

    def _size(self, value: Value) -> int:
        if type(value) is Fraction:
            return value.numerator.bit_length() - value.denominator.bit_length()
        return int(self.mp.mag(value)) if value else -MAX_BITS

    def _bounded(self, value: Value) -> Value:
        if not value:
            return ZERO
        if type(value) is Fraction:
            below = value.denominator.bit_length()
            size = value.numerator.bit_length() - below
            if below > 32:  # a long decimal may differ from π only in its last place
                self.spend(below // 200)
                self._smallest = min(self._smallest, -below // 2)
                value = self.inexact(value) if below > _MAX_EXACT_BITS else value
        else:
            self._rounded = True
            size = self.mp.mag(value)
            if type(size) is not int:  # it is infinite
                raise ZeroDivisionError
            if type(value) is self.mp.mpc and self._is_noise(value.imag, size):
                value = value.real
        if size > self._largest:
            self._largest = size
        elif size < self._smallest:
            self._smallest = size
        if abs(size) > MAX_BITS:
            raise OutOfRangeError
        return value

    def _is_noise(self, value: Value, size: int) -> bool:
        return not value or bool(self._size(value) < size - self.mp.prec + _NOISE)

    def _sum(self, args: list[Value]) -> Value:
        first, *others = args = self._alike(args)
        total = sum(others, first)
        if type(first) is not Fraction and self._is_noise(total, max(map(self._size, args))):
            return ZERO
        return total

    def _function(self, op: str, args: list[Value]) -> Value:
        first = args[0] if args else ZERO
        match op:
            case "pow":
                return self._power(*args)
            case "sqrt" | "cbrt" | "root":
                degree = args[1] if op == "root" else Fraction(2 if op == "sqrt" else 3)
                return self._power(first, 1 / degree)
            case "abs":
                return abs(first)
            case "min" | "max":
                return (min if op == "min" else max)(args, key=self.rational)
            case "deg2rad":
                return self.inexact(first) * self.mp.pi / 180
            case "rad2deg":
                return self.inexact(first) * 180 / self.mp.pi
            case "log":
                base = args[1:] or ([Fraction(self.log_base)] if self.log_base else [])
                logs = [self._bounded(self._function("ln", [arg])) for arg in (first, *base)]
                self.left_reals |= any(log.imag for log in logs) and not first.imag
                return self.inexact(logs[0]) / self.inexact(logs[1]) if base else logs[0]
        self.spend(PRECISIONS[self.mp.prec] * (4 if first.imag or op[0] == "a" else 1))
        if op in _ON_FRACTIONS:
            return Fraction(_ON_FRACTIONS[op](*map(self.rational, args)))
        if op in ("tan", "cot"):
            sin, cos = (self.inexact(self._function(name, args)) for name in ("sin", "cos"))
            return sin / cos if op == "tan" else cos / sin
        if op in RECIPROCALS:
            return 1 / self._bounded(self._function(RECIPROCALS[op], args))
        if op == "atan2":
            return self.mp.atan2(*(self.inexact(self.rational(arg)) for arg in args))
        if op not in _OF_MPMATH:
            raise UndefinedError  # a point, say
        size = self._size(first)
        if size > 12 and (op in ("exp", "sinh", "cosh", "tanh") or first.imag):
            raise OutOfRangeError
        result = getattr(self.mp, op)(self.inexact(first))
        return ZERO if op in ("sin", "cos", "ln") and self._is_noise(result, 0) else result

    def _power(self, base: Value, exponent: Value) -> Value:
        if not base:
            if exponent.real <= 0:
                raise ZeroDivisionError
            return ZERO
        if self._size(exponent) > 40:
            raise OutOfRangeError
        if type(exponent) is Fraction:
            above, below = exponent.as_integer_ratio()
            if below % 2 and 1 < below < 100 and not base.imag and base < 0:
                return self._power(-base, exponent) * (-1 if above % 2 else 1)  # ∛-8 is -2
            if type(base) is Fraction:
                bits = max(base.numerator.bit_length(), base.denominator.bit_length())
                if below == 1 and bits * abs(above) <= _MAX_EXACT_BITS:
                    return base**above
                if below < 10 and base > 0 and bits < 50 and abs(above) < 100:
                    root = Fraction(*(round(n ** (1 / below)) for n in base.as_integer_ratio()))
                    if root**below == base:
                        return root**above
            if below <= 2 and abs(above) < 100:
                self.spend(PRECISIONS[self.mp.prec] // 4)
                base = self.inexact(base)
                return (self.mp.sqrt(base) if below == 2 else base) ** above
        self.spend(2 * PRECISIONS[self.mp.prec] * (3 if base.imag or base.real < 0 else 1))
        log = self.inexact(exponent) * self.mp.ln(self.inexact(base))
        if abs(log.real) > MAX_BITS:
            raise OutOfRangeError
        return self._bounded(self.mp.exp(log))
