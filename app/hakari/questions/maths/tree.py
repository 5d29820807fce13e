"""An expression as a tree."""

from collections.abc import Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple


class Node(NamedTuple):
    """`op` is a function's name, one of RELATIONS, or one of these:

    number, name, constant   leaves, which have a `text`
    add, mul, div, pow, neg  a - b is add(a, neg(b))
    mixed                    a whole number and a fraction, as in 1½
    ±, ∓                     of one argument
    point                    also an interval, whose `text` is its brackets if one is square
    set, and, or
    """

    op: str
    args: tuple["Node", ...] = ()
    text: str = ""


RELATIONS = frozenset("=≠<≤>≥")
CONDITIONS = RELATIONS | {"and", "or"}


def node(op: str, *args: Node) -> Node:
    return Node(op, args)


def number(value: object) -> Node:
    return Node("number", (), str(value))


@lru_cache(4096)
def fraction(text: str) -> Fraction:
    return Fraction(text)


def walk(tree: Node) -> Iterator[Node]:
    waiting = [tree]
    while waiting:
        yield (one := waiting.pop())
        waiting += one.args


@lru_cache(4096)
def _contents(tree: Node) -> tuple[frozenset[str], frozenset[str]]:
    nodes = [tree]
    for one in nodes:
        nodes += one.args
    names = [one.text for one in nodes if one.op == "name"]
    return frozenset(names), frozenset([one.op for one in nodes])


def names_in(tree: Node) -> frozenset[str]:
    return _contents(tree)[0]


def ops_in(tree: Node) -> frozenset[str]:
    return _contents(tree)[1]


def substituted(tree: Node, names: Mapping[str, Node]) -> Node:
    if not tree.args:
        return names.get(tree.text, tree) if tree.op == "name" else tree
    return Node(tree.op, tuple(substituted(arg, names) for arg in tree.args), tree.text)


def minus(left: Node, right: Node) -> Node:
    return node("add", left, node("neg", right))


def flattened(tree: Node, op: str) -> list[Node]:
    """The terms of a sum, say, whatever its brackets."""
    return [one for arg in tree.args for one in flattened(arg, op)] if tree.op == op else [tree]
