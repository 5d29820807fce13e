"""Whether two equations or inequalities have the same real solutions.

Unless one is a multiple of the other, they are compared along lines on which one variable moves:
at each place where a side overtakes the other, and between those places.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import islice
from typing import Any

import numpy as np

from hakari.questions.maths import sampling
from hakari.questions.maths.equivalence import sign_of_ratio
from hakari.questions.maths.sampling import Floats
from hakari.questions.maths.tree import (
    RELATIONS,
    Node,
    minus,
    names_in,
    node,
    number,
    substituted,
    walk,
)
from hakari.questions.maths.values import SIGNS_THAT_HOLD, Calculator, UndefinedError

_CROSSINGS = 8  # of one relation on one line, those nearest to 0
_HAIR = number("1e-40")


def is_multiple(key: Node, typed: Node, calculator: Calculator) -> bool:
    if key.op not in RELATIONS or typed.op not in RELATIONS:
        return False
    sign = sign_of_ratio(minus(*key.args), minus(*typed.args), calculator)
    turned = {sign * one for one in SIGNS_THAT_HOLD[typed.op]}
    return sign != 0 and turned == set(SIGNS_THAT_HOLD[key.op])


def same_solutions(key: Node, typed: Node, calculator: Calculator) -> bool:
    if key == typed or is_multiple(key, typed, calculator):
        return True
    names, edges = sorted(names_in(key) | names_in(typed)), 0
    for point in islice(sampling.plain_points(names), 3 if len(names) == 2 else min(len(names), 2)):
        for name in names:
            others = {other: number(float(point[other])) for other in names if other != name}
            line = _Line(substituted(key, others), substituted(typed, others), name, calculator)
            if not all(line.agreements()):
                return False
            edges += line.edges
    return edges > 0  # or nothing was learnt: two circles may both have been missed


def _truth(tree: Node, signs: Mapping[Node, Any]) -> Any:
    if tree.op in RELATIONS:
        return np.logical_or.reduce([signs[tree] == sign for sign in SIGNS_THAT_HOLD[tree.op]])
    join = np.logical_and if tree.op == "and" else np.logical_or
    return join.reduce([_truth(arg, signs) for arg in tree.args])


class _Line:
    """Two conditions on one variable."""

    def __init__(self, key: Node, typed: Node, name: str, calculator: Calculator) -> None:
        self.key, self.typed, self.name, self.calculator = key, typed, name, calculator
        parts = (one for tree in (key, typed) for one in walk(tree))
        self.gaps = {one: minus(*one.args) for one in parts if one.op in RELATIONS}
        self.edges = 0

    def agreements(self) -> Iterator[bool]:
        roots = {root: self._floats(root, np.zeros(1))[0] for root in self._exact_roots()}
        self.edges += len(roots)
        yield from map(self._agree_at, roots)
        if any(one.op != "=" for one in self.gaps):
            for root in roots:
                yield self._agree_at(node("add", root, _HAIR))
                yield self._agree_at(minus(root, _HAIR))

        places = np.sort(sampling.grid(list(self.gaps.values()), self.calculator))
        signs = self._signs(places)
        seeming = places[_truth(self.key, signs) != _truth(self.typed, signs)]
        for place in sorted(seeming, key=abs)[:2]:
            yield self._agree_at(number(Fraction(place)))
        known = list(roots.values())
        for relation, gap in self.gaps.items():
            changes = np.flatnonzero(signs[relation][:-1] * signs[relation][1:] < 0)
            for at in sorted(changes, key=lambda at: abs(places[at]))[:_CROSSINGS]:
                ends = self._crossing(gap, places[at : at + 2])
                if ends is not None and not any(ends[0] <= x <= ends[1] for x in known):
                    known.append(ends.mean())
                    self.edges += 1
                    within = self._signs(ends).items()
                    there = {one: (below + above) / 2 for one, (below, above) in within}
                    yield _truth(self.key, there) == _truth(self.typed, there)

    def _floats(self, tree: Node, places: Floats) -> Floats:
        return sampling.floats(tree, {self.name: places}, self.calculator)

    def _signs(self, places: Floats) -> dict[Node, Floats]:
        return {one: np.sign(self._floats(gap, places)) for one, gap in self.gaps.items()}

    def _at(self, tree: Node, place: Node) -> Node:
        return substituted(tree, {self.name: place})

    def _agree_at(self, place: Node) -> bool:
        key, typed = (self._at(tree, place) for tree in (self.key, self.typed))
        return self.calculator.holds(key, {}) == self.calculator.holds(typed, {})

    def _exact_roots(self) -> Iterator[Node]:
        """Of the linear relations, as trees, so that x > π is told from x > 3.14159265358979."""
        for gap in self.gaps.values():
            start, end = self._at(gap, number(0)), self._at(gap, number(1))
            root = node("div", start, minus(start, end))
            with suppress(UndefinedError):
                value = self.calculator.real(root, {})
                root = number(value) if isinstance(value, Fraction) else root
                if not self.calculator.real(self._at(gap, root), {}):
                    yield root

    def _crossing(self, gap: Node, ends: Floats) -> Floats | None:
        """Two close places with a root between them. None if the sign changes at a pole."""
        first = 0.0
        for _ in range(3):
            places = np.linspace(ends[0], ends[1], 258)
            values = self._floats(gap, places)
            first = first or max(abs(values[0]), abs(values[-1]))
            at = max(int(np.argmax(np.sign(values) != np.sign(values[0]))), 1)
            ends = places[at - 1 : at + 1]
        is_root = abs(values[at]) < first / 100
        return ends + np.array([-1, 1]) * (ends[1] - ends[0]) if is_root else None
