"""Reads the school LaTeX of the starter bank into SymPy, so that tests see what examinees see."""

import re
from functools import cache

import sympy as sp

_LAYOUT = re.compile(r"\\(?:left|right|displaystyle|,)|, \\ldots")
_TOKEN = re.compile(r"\^\\circ|\\[a-zA-Z]+|\\%|\d+(?:\.\d+)?|\S")
_RELATIONS = {"=": sp.Eq, "<": sp.Lt, ">": sp.Gt, r"\le": sp.Le, r"\ge": sp.Ge}
_FUNCTIONS = {r"\sin": sp.sin, r"\cos": sp.cos, r"\tan": sp.tan, r"\ln": sp.log, r"\log": sp.log}
_CONSTANTS = {"e": sp.E, "i": sp.I, r"\pi": sp.pi}
_UNITS = {r"^\circ": sp.pi / 180, r"\%": sp.Rational(1, 100)}
_TIMES = (r"\times", r"\cdot")
_ENDS_PRODUCT = {None, *_RELATIONS, *"+-)},:|d"}


def variable(name):
    return sp.Symbol(name, real=True)


@cache
def read_latex(source):
    reader = _Reader(_TOKEN.findall(_LAYOUT.sub(" ", source)))
    value = reader.listing()
    assert reader.peek() is None, f"could not read all of {source}"
    return value


class _Reader:
    """Recursive descent, from the loosest binding to the tightest."""

    def __init__(self, tokens):
        self.tokens = tokens

    def peek(self):
        return self.tokens[0] if self.tokens else None

    def take(self, *wanted):
        return self.tokens.pop(0) if self.peek() in wanted else None

    def before(self, closer, read):
        value = read()
        assert self.take(closer), f"expected {closer} before {self.tokens}"
        return value

    def listing(self):
        parts = [self.relation()]
        while self.take(",", ":"):
            parts.append(self.relation())
        return sp.ImmutableMatrix(parts) if len(parts) > 1 else parts[0]

    def relation(self):
        left, links = self.sum(), []
        while sign := self.take(*_RELATIONS):
            right = self.sum()
            links.append(_RELATIONS[sign](left, right))
            left = right
        return sp.And(*links) if links else left

    def sum(self):
        value = -self.product() if self.take("-") else self.product()
        while sign := self.take("+", "-"):
            value += self.product() if sign == "+" else -self.product()
        return value

    def product(self, stop=()):
        value = self.power()
        while self.peek() not in _ENDS_PRODUCT and self.peek() not in stop:
            self.take(*_TIMES)
            value = value / self.power() if self.take(r"\div") else value * self.power()
        return value

    def power(self):
        value = self.atom()
        if unit := self.take(*_UNITS):
            return value * _UNITS[unit]
        return value ** self.atom() if self.take("^") else value

    def atom(self):
        token = self.tokens.pop(0)
        if token[0].isdigit():
            return sp.Rational(token)
        if token in "({":
            return self.before(")" if token == "(" else "}", self.listing)
        if token == "|":
            return sp.Abs(self.before("|", self.sum))
        if token in (r"\frac", r"\dfrac"):
            return self.atom() / self.atom()
        if token == r"\sqrt":
            return sp.sqrt(self.atom())
        if token == r"\vec":
            return self.atom()
        if token in _FUNCTIONS:
            base = [self.atom()] if self.take("_") else []
            argument = self.atom() if self.peek() == "(" else self.product(stop=_FUNCTIONS)
            return _FUNCTIONS[token](argument, *base)
        if token in (r"\sum", r"\int", r"\lim"):
            return self.operator(token)
        if token in ("f", "g") or self.take("_"):
            return sp.Function(token)(self.atom())
        assert token.isalpha() or token in (r"\pi", r"\alpha", r"\beta", r"\theta"), token
        return _CONSTANTS.get(token) or variable(token.lstrip("\\"))

    def operator(self, name):
        assert self.take("_")
        if name == r"\lim":
            assert self.take("{")
            moving, target = self.before(r"\to", self.atom), self.before("}", self.sum)
            return sp.Limit(self.product(), moving, target, "+-")
        low, high = self.before("^", self.atom), self.atom()
        if name == r"\sum":
            return sp.Sum(self.product(), (low.lhs, low.rhs, high))
        return sp.Integral(self.before("d", self.product), (self.atom(), low, high))
