"""Whether an answer is written in the form that was asked for. Its value is judged elsewhere."""

import math
from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from hakari.questions.maths.tokens import FUNCTIONS
from hakari.questions.maths.tree import RELATIONS, Node, fraction, names_in, node, number, walk

_SIGNS = ("neg", "±", "∓")
_LISTS = ("set", "point", "and", "or")
_MAX_DEGREE = 20
_I = Node("constant", (), "i")


class Term(NamedTuple):
    """A product taken apart. A factor below the line has a negative power."""

    sign: int
    above: list[Fraction]
    below: list[Fraction]
    factors: list[tuple[Node, Fraction]]

    @property
    def coefficient(self) -> Fraction:
        return Fraction(self.sign) * math.prod(self.above) / (math.prod(self.below) or 1)

    @property
    def sums(self) -> list[tuple[Node, Fraction]]:
        return [(base, n) for base, n in self.factors if base.op == "add" and n.denominator == 1]


def _plain_number(tree: Node) -> Fraction | None:
    if tree.op == "number":
        return fraction(tree.text)
    if tree.op not in ("neg", "div", "mixed"):
        return None
    values = [value for arg in tree.args if (value := _plain_number(arg)) is not None]
    if len(values) < len(tree.args) or not values[-1]:
        return None
    if tree.op == "neg":
        return -values[0]
    return values[0] / values[1] if tree.op == "div" else values[0] + values[1]


def _term(tree: Node) -> Term:
    term, sign, waiting = Term(1, [], [], []), 1, [(tree, 1)]
    while waiting:
        one, side = waiting.pop()
        if one.op in _SIGNS or one.op == "mul":
            sign *= -1 if one.op == "neg" else 1
            waiting += [(arg, side) for arg in one.args]
        elif one.op == "div":
            waiting += [(one.args[0], side), (one.args[1], -side)]
        elif (value := _plain_number(one)) is not None:
            (term.above if side > 0 else term.below).append(value)
        elif one.op == "pow" and (power := _plain_number(one.args[1])) is not None:
            term.factors.append((one.args[0], side * power))
        elif one.op in ("sqrt", "cbrt"):
            term.factors.append((one.args[0], Fraction(side, 2 if one.op == "sqrt" else 3)))
        else:
            term.factors.append((one, Fraction(side)))
    return term._replace(sign=sign)


def _terms(tree: Node) -> list[Term]:
    if tree.op == "add":
        return [term for arg in tree.args for term in _terms(arg)]
    return [_term(tree)]


def _has_like_terms(terms: list[Term]) -> bool:
    return len({frozenset(term.factors) for term in terms}) < len(terms)


def _is_tidy(term: Term, *, alone: bool) -> bool:
    """One coefficient in its lowest terms, and each factor once."""
    bases = [(base, power.denominator) for base, power in term.factors]  # x√x is tidy
    if len(term.above) > 1 or len(term.below) > 1 or len(set(bases)) < len(bases):
        return False
    for base, power in term.factors:
        is_product = base.op in ("mul", "div", "neg", "pow", "sqrt") or base == _I
        if power == 0 or (is_product and power.denominator == 1 and abs(power) > 1):
            return False
    if term.above == [0]:
        return alone and not term.factors and not term.below
    if not term.below:
        return True
    above, below = (term.above or [Fraction(1)])[0], term.below[0]
    return below > 1 and (above / below).denominator == below and above.denominator == 1


def _is_expanded(tree: Node) -> bool:
    terms = _terms(tree)
    return not _has_like_terms(terms) and all(
        _is_tidy(term, alone=len(terms) == 1)
        and not any(power > 0 for _, power in term.sums)
        and not any(base.op == "number" and 1 < n < 9 and not n % 1 for base, n in term.factors)
        for term in terms
    )


def _content(terms: list[Term]) -> int:
    """The whole number that divides every term."""
    coefficients = [term.coefficient for term in terms]
    if any(one.denominator > 1 for one in coefficients):
        return 1
    return math.gcd(*(one.numerator for one in coefficients))


def _splits(tree: Node) -> bool:
    """Whether a sum has a common factor or a rational root, as x² - 1 and a² - b² do."""
    terms = _terms(tree)
    if _content(terms) > 1 or set.intersection(
        *({b for b, n in t.factors if n >= 1} for t in terms)
    ):
        return True
    powers = [dict(term.factors) for term in terms]
    bases = sorted({base for one in powers for base in one})
    is_polynomial = all(n in range(1, _MAX_DEGREE) for one in powers for n in one.values())
    is_even = len(bases) == 2 and len({sum(one.values()) for one in powers}) == 1
    if not is_polynomial or not (len(bases) == 1 or is_even):
        return False
    by_power = {
        int(one.get(bases[0], 0)): t.coefficient for one, t in zip(powers, terms, strict=True)
    }
    if max(by_power) < 2 or not all(1e-30 < abs(one) < 1e30 for one in by_power.values()):
        return False
    roots = np.roots([float(by_power.get(n, 0)) for n in range(max(by_power), -1, -1)])
    near = {Fraction(root.real).limit_denominator(1000) for root in roots}
    return any(not sum(one * root**n for n, one in by_power.items()) for root in near)


def _factors(tree: Node) -> Iterator[tuple[Node, Fraction]]:
    """With their powers, through any brackets."""
    for base, power in _term(tree).factors:
        if base.op in ("mul", "div", "pow", *_SIGNS) and base != tree and power.denominator == 1:
            yield from ((inner, power * n) for inner, n in _factors(base))
        else:
            yield base, power


def _count_factors(tree: Node) -> tuple[Fraction, Fraction]:
    """Above and below the line. Those of a whole number are numbers."""
    if names_in(tree):
        powers = [power for base, power in _factors(tree) if names_in(base)]
    else:
        term = _term(tree)
        powers = [Fraction(1) for one in term.above if one > 1] + [Fraction(-1)] * len(term.below)
        powers += [power for base, power in _factors(tree) if base != number(1)]
    zero = Fraction(0)
    return sum((n for n in powers if n > 0), zero), -sum((n for n in powers if n < 0), zero)


def _is_factorised(tree: Node, key: Node) -> bool:
    """As far as the key is, and at least until no factor plainly splits."""
    (above, below), (key_above, key_below) = _count_factors(tree), _count_factors(key)
    if above < key_above or (below > key_below and above > key_above):
        return False
    if tree.op == "add" and key.op != "add" and _term(key).coefficient not in (1, -1):
        return False
    kept = {base for base, _ in _factors(key)} - {key}
    sums = [base for base, n in _factors(tree) if base.op == "add" and n.denominator == 1]
    return all(base in kept or (_is_expanded(base) and not _splits(base)) for base in sums)


def _is_lowest_root(value: Fraction, degree: int) -> bool:
    if value.denominator > 1 or value <= 1 or degree > 9:
        return degree > 9
    return all(value.numerator % factor**degree for factor in range(2, 200))


def _nothing_to_work_out(tree: Node) -> bool:
    if tree.op == "mixed":
        part = _term(tree.args[1])
        return _is_tidy(part, alone=True) and part.coefficient < 1
    if tree.op == "neg" and tree.args[0].op == "neg":
        return False
    terms = _terms(tree)
    if _has_like_terms(terms) or not all(_is_tidy(t, alone=len(terms) == 1) for t in terms):
        return False
    for term in terms:
        roots = [(_plain_number(base), n) for base, n in term.factors if n.denominator > 1]
        surds = [(value, n.denominator) for value, n in roots if value is not None]
        if len({degree for _, degree in surds}) < len(surds):
            return False
        if not all(_is_lowest_root(*surd) for surd in surds):
            return False
        # As in (2x + 2)/4.
        sides = [[*term.above], [*term.below]]
        for base, power in term.sums:
            sides[power < 0].append(Fraction(_content(_terms(base))))
        if math.gcd(*(math.prod(side, start=Fraction(1)).numerator for side in sides)) > 1:
            return False
    return True


def _features(tree: Node) -> Counter[str]:
    """What a simplified answer may have only as often as its key."""
    found = Counter[str]()
    for one in walk(tree):
        if one.op in FUNCTIONS and one.op not in ("pow", "sqrt", "cbrt", "root", "exp"):
            found["function"] += 1
        if one.op == "exp" or (one.op == "pow" and _plain_number(one.args[1]) is None):
            found["exponential"] += 1
    for term in _terms(tree):
        found["fraction"] += any(n < 0 and names_in(base) for base, n in term.factors)
        for base, power in term.factors:
            constant = not names_in(base)
            is_root = power.denominator > 1
            found["root"] += is_root
            found["power of a number"] += base.op == "number" and not is_root
            found["irrational divisor"] += power < 0 and constant and base.text not in ("π", "e")
            found["divisor"] += power < 0 and not constant and base.op == "add"
            found["bracket of numbers"] += (
                base.op == "add" and constant and not is_root and (power != 1 or not term.below)
            )
            if base.op == "add" and not is_root:
                found["root"] += _features(base)["root"]
    return found


def _is_simplified(tree: Node, key: Node) -> bool:
    if not all(map(_nothing_to_work_out, walk(tree))) or _features(tree) - _features(key):
        return False

    def letters(one: Node) -> int:
        return sum(part.op == "name" for part in walk(one))

    def degree_below(one: Node) -> Fraction:
        """Of its denominators, which shows a common factor that was left in."""
        below = [(base, -n) for term in _terms(one) for base, n in term.factors if n < 0]
        return sum((n * _degree(base) for base, n in below), Fraction(0))

    # A sum and a product are equally simple, however many letters they take.
    is_plain = _is_expanded(tree) or (tree.op != "add" and _is_factorised(tree, tree))
    return degree_below(tree) <= degree_below(key) and (is_plain or letters(tree) <= letters(key))


def _degree(tree: Node) -> Fraction:
    if not names_in(tree):
        return Fraction(0)
    return max(
        sum((n * (1 if base == tree else _degree(base)) for base, n in term.factors), Fraction(0))
        for term in _terms(tree)
    )


def subject(relation: Node) -> Node | None:
    """The variable that stands alone on one side, and only there."""
    for side, other in (relation.args, relation.args[::-1]):
        if side.op == "name" and side.text not in names_in(other):
            return side
    return None


def _sides(tree: Node) -> list[Node]:
    if tree.op in _LISTS or tree.op in RELATIONS:
        return [side for arg in tree.args for side in _sides(arg)]
    return [tree]


def has_form(form: str, typed: Node, key: Node) -> bool:
    """It is asked of each side of an equation, and each member of a list."""
    sides, models = _sides(typed), _sides(key)
    if form == "expanded":
        return all(map(_is_expanded, sides))
    if form == "factorised":
        most = (max(one, key=_count_factors, default=node("set")) for one in (sides, models))
        return _is_factorised(*most)
    if form == "simplified":
        subjects, asked = (
            {subject(one) for one in walk(tree) if one.op in RELATIONS} for tree in (typed, key)
        )
        is_solved = None in asked or subjects <= asked or not asked
        return is_solved and all(any(_is_simplified(s, model) for model in models) for s in sides)
    return True
