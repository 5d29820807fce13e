"""The one grammar of typed maths. What could be read in two ways is refused, with its place."""

import re
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

from lark import Token, UnexpectedToken

from hakari.messages import Message
from hakari.questions.maths.parser import Parser
from hakari.questions.maths.tokens import FUNCTIONS, INVERTIBLE, UnreadableError, plain, tokens
from hakari.questions.maths.tree import CONDITIONS, Node, node, number, walk

MAX_LENGTH = 300
MAX_DEPTH = 40

# A run is what stands side by side, as in 2x sin x. How far a function without brackets reaches
# in it is settled afterwards, since that depends on spaces.
GRAMMAR = """
?start: items
items: either (_COMMA either)*
?either: both (_OR both)*
?both: relation (_AND relation)*
?relation: sum (RELATION sum)*
?sum: term (SIGN term)*
?term: product | SIGN term -> signed
?product: run (TIMES factor)*
?factor: run | SIGN factor -> signed
?run: power | FUNCTION -> run | (power | FUNCTION) (power | FUNCTION)+
?power: after | after _POWER exponent
?exponent: power | SIGN exponent -> signed | FUNCTION power -> bare_call
?after: atom | after AFTER
?atom: NUMBER -> number | NAME -> leaf | CONSTANT -> leaf | EMPTY -> empty | OPEN CLOSE -> empty
     | OPEN items CLOSE -> group | CALL OPEN items CLOSE -> call
%declare NUMBER NAME CONSTANT EMPTY FUNCTION CALL OPEN CLOSE SIGN TIMES AFTER RELATION
%declare _POWER _COMMA _AND _OR
"""

_CLOSERS = {"(": ")", "[": "]", "{": "}", "|": "|"}
_NOT_VALUES = CONDITIONS | {"point", "set"}
_TIGHT_COMMA = re.compile(r"\d,\d")
_THOUSANDS = re.compile(r"(?<![\d.,])(?!0)\d{1,3}(?:,\d{3})+(?!\d|,\d)")
_LIST_IN_BRACKETS = re.compile(r"[({\[](?:[^(){}\[\];,]|,(?! )|\([^(),]*\))*[)}\]]")
_A_TIMES = re.compile(r"(?<=[aA])(?=sin|cos|tan)")
_UNMATCHED = Message("These brackets do not match.")
_TWO_WAYS = Message("This can be read in two ways. Add brackets, as in (1/2)x or 1/(2x).")
_TWO_POWERS = Message("This can be read in two ways. Add brackets, as in e^(2x) or (e^2)x.")
_TWO_REACHES = Message("This can be read in two ways. Add brackets, as in √(2x) or sin(x)/2.")


class Part(NamedTuple):
    """A tree with its place, and how it was written."""

    tree: Node
    start: int
    end: int
    closed: bool = False  # it is all in brackets
    bare: bool = False  # it ends with a function's argument that has no brackets
    factors: int = 1  # how many stand side by side in it
    exponent: Node | None = None  # the last one, if that has no brackets
    opened: bool = False  # it is a power of something in brackets


def _values(*parts: Part) -> list[Node]:
    for part in parts:
        if part.tree.op in _NOT_VALUES:
            why = Message("A list or a comparison cannot be part of a calculation.")
            raise UnreadableError(why, part.start, part.end)
    return [part.tree for part in parts]


def _joined(op: str, *parts: Part) -> Part:
    return Part(node(op, *_values(*parts)), parts[0].start, parts[-1].end)


def _place(token: Token) -> tuple[int, int]:
    return token.start_pos or 0, token.end_pos or 0


def _applied(function: Token, args: list[Part], end: int, *, bare: bool) -> Part:
    (name, base, power), start = function.value, _place(function)[0]
    trees = _values(*args)
    if base:
        letter = Node("constant" if base == "e" else "name", (), base)
        trees.append(number(base) if base.isdigit() else letter)
    if not FUNCTIONS[name][0] <= len(trees) <= FUNCTIONS[name][1]:
        why = Message("This function takes another number of values.")
        raise UnreadableError(why, start, end)
    if power == "-1" and name in INVERTIBLE:
        name, power = "a" + name, ""
    if power.startswith("-"):
        raise UnreadableError(_TWO_POWERS, start, end)
    tree = node(name, *trees)
    return Part(node("pow", tree, number(power)) if power else tree, start, end, bare=bare)


def _side_by_side(parts: list[Part]) -> Part:
    for left, right in pairwise(parts):
        first = right.tree
        while first.op in ("pow", "factorial", "deg2rad", "mixed") and not right.closed:
            first = first.args[0]
        starts_with_digit = first.op == "number" and not right.closed and not right.opened
        if starts_with_digit and not left.closed and (left.exponent or not left.tree.args):
            why = Message("Put a sign before this number, such as * to multiply or ^ for a power.")
            raise UnreadableError(why, right.start, right.end)
        if left.exponent and left.end == right.start:
            # Nobody means x^(2y) by x^2y, or e^(x(x+1)) by e^x(x+1).
            base, letter_next = left.tree.args[0], first.op in ("name", "constant")
            if left.exponent.op == "number":
                unclear = base.op in ("number", "constant") and (letter_next or right.closed)
            else:
                unclear = letter_next and not right.closed and not right.tree.args
            if unclear:
                raise UnreadableError(_TWO_POWERS, left.start, right.end)
    if len(parts) == 1:
        return parts[0]
    return _joined("mul", *parts)._replace(factors=len(parts), bare=parts[-1].bare)


def _reach(function: Token, following: list[Part]) -> int:
    """How many of the parts after a function without brackets are its argument."""
    is_root, count = function.value[0] in ("sqrt", "cbrt"), 1
    for left, right in pairwise(following):
        spaced = left.end < right.start
        is_call = right.tree.op in FUNCTIONS or (
            right.tree.op == "pow" and right.tree.args[0].op in FUNCTIONS
        )
        if is_call or following[0].closed or (is_root and (spaced or right.closed)):
            break
        if is_root or spaced or (right.closed and left.tree.op != "number"):
            raise UnreadableError(_TWO_REACHES, _place(function)[0], right.end)
        count += 1
    return count


class _Builder:
    def items(self, *parts: Part) -> list[Part]:
        return list(parts)

    def either(self, *parts: Part) -> Part:
        return Part(node("or", *(part.tree for part in parts)), parts[0].start, parts[-1].end)

    def both(self, *parts: Part) -> Part:
        return Part(node("and", *(part.tree for part in parts)), parts[0].start, parts[-1].end)

    def relation(self, *row: Any) -> Part:
        """A chain such as 1 < x < 2 holds if each link does."""
        if len(signs := [sign for sign in row[1::2] if sign == "="]) > 1:
            why = Message("Give only your result, with a comma between equations.")
            raise UnreadableError(why, *_place(signs[1]))
        links = [_joined(row[at].value, row[at - 1], row[at + 1]) for at in range(1, len(row), 2)]
        return links[0] if len(links) == 1 else self.both(*links)

    def sum(self, first: Part, *row: Any) -> Part:
        return _joined("add", first, *map(self.signed, row[::2], row[1::2]))

    def signed(self, sign: Token, part: Part) -> Part:
        op = "neg" if sign.value == "-" else sign.value
        tree = part.tree if op == "+" else node(op, *_values(part))
        return Part(tree, sign.start_pos or 0, *part[2:])

    def product(self, left: Part, *row: Any) -> Part:
        last = left
        for sign, right in zip(row[::2], row[1::2], strict=True):
            if sign == "/":
                if right.factors > 1:
                    raise UnreadableError(_TWO_WAYS, last.start, right.end)
                if last.bare and right.tree.op == "number":
                    raise UnreadableError(_TWO_REACHES, last.start, right.end)
                if last.exponent == number(1):
                    raise UnreadableError(_TWO_POWERS, last.start, right.end)
            left, last = _joined("div" if sign == "/" else "mul", left, right), right
        return left

    def run(self, *row: Part | Token) -> Part:
        parts: list[Part] = []
        for one in reversed(row):
            if isinstance(one, Part):
                parts.insert(0, one)
            elif not parts:
                why = Message("This function needs a value after it, in brackets.")
                raise UnreadableError(why, *_place(one))
            else:
                count = _reach(one, parts)
                parts[:count] = [self.bare_call(one, _side_by_side(parts[:count]))]
        return _side_by_side(parts)._replace(exponent=parts[-1].exponent)

    def bare_call(self, function: Token, part: Part) -> Part:
        bare = not part.closed and function.value[0] not in ("sqrt", "cbrt")  # √3/2 is plain
        return _applied(function, [part], part.end, bare=bare)

    def power(self, base: Part, exponent: Part) -> Part:
        last = exponent.exponent or exponent.tree
        while last.op == "neg":
            last = last.args[0]
        is_open = not exponent.closed and not last.args
        return _joined("pow", base, exponent)._replace(
            exponent=last if is_open else None, opened=base.closed
        )

    def after(self, part: Part, sign: Token) -> Part:
        if sign == "!" and part.tree.op == "factorial" and not part.closed:
            raise UnreadableError(Message("Add brackets, as in (3!)!."), *_place(sign))
        tree = node("factorial" if sign == "!" else "deg2rad", *_values(part))
        return Part(tree, part.start, _place(sign)[1])

    def number(self, token: Token) -> Part:
        whole, *parts = map(number, token.replace("/", " ").split())
        return Part(node("mixed", whole, node("div", *parts)) if parts else whole, *_place(token))

    def leaf(self, token: Token) -> Part:
        return Part(Node(token.type.lower(), (), token.value), *_place(token))

    def empty(self, *marks: Token) -> Part:
        start, end = _place(marks[0])[0], _place(marks[-1])[1]
        if "".join(marks) not in ("", "{}"):
            raise UnreadableError(Message("These brackets are empty."), start, end)
        return Part(node("set"), start, end)

    def group(self, opening: Token, parts: list[Part], closing: Token) -> Part:
        start, end = _place(opening)[0], _place(closing)[1]
        if len(parts) == 2 and (ends := opening + closing) in ("[]", "[)", "(]"):
            return Part(Node("point", tuple(_values(*parts)), ends), start, end, closed=True)
        if _CLOSERS[opening.value] != closing:
            raise UnreadableError(_UNMATCHED, start, end)
        if len(parts) == 1:
            tree = node("abs", *_values(*parts)) if opening == "|" else parts[0].tree
        elif opening in ("(", "{"):
            tree = node("point", *_values(*parts)) if opening == "(" else _listed(parts)
        else:
            why = Message("Write a point as (1, 2), a set as {{1, 2}}, or a range as 1 ≤ x ≤ 2.")
            raise UnreadableError(why, start, end)
        return Part(tree, start, end, closed=True)

    def call(self, function: Token, opening: Token, parts: list[Part], closing: Token) -> Part:
        start, end = _place(opening)[0], _place(closing)[1]
        if _CLOSERS[opening.value] != closing:
            raise UnreadableError(_UNMATCHED, start, end)
        return _applied(function, parts, end, bare=False)


def _listed(parts: list[Part]) -> Node:
    return parts[0].tree if len(parts) == 1 else node("set", *(part.tree for part in parts))


_PARSER = Parser(GRAMMAR, _Builder())


def _parse(text: str, names: frozenset[str] | None, *, decimal_comma: bool = False) -> Node:
    made = list(tokens(text, names, decimal_comma=decimal_comma))
    try:
        tree = _listed(_PARSER.parse(made))
    except UnexpectedToken as error:
        if error.token.type != "$END":
            why = Message("Something is missing before this, or it does not belong here.")
            raise UnreadableError(why, *_place(error.token)) from None
        opened = []
        for token in made:
            if token.type == "OPEN":
                opened.append(token)
            elif token.type == "CLOSE":
                opened.pop()
        if opened:
            why = Message("This bracket is not closed.")
            raise UnreadableError(why, *_place(opened[-1])) from None
        why = Message("Something is missing after this.")
        raise UnreadableError(why, *(_place(made[-1]) if made else (0, len(text)))) from None
    level = [tree]
    for _ in range(MAX_DEPTH):
        if not level:
            return tree
        level = [arg for one in level for arg in one.args]
    if level:
        why = Message("This is nested more than {limit} deep.", limit=MAX_DEPTH)
        raise UnreadableError(why, 0, len(text))
    return tree


def _readings(text: str) -> list[Node]:
    """1,5 is a decimal or a list, +- is plus a negative or ±, and asin is arcsin or a sin."""
    is_list = _LIST_IN_BRACKETS.fullmatch(text.strip())
    if not is_list and (match := _THOUSANDS.search(text)):
        why = Message("This comma can be read in two ways. Write it as in 1500, 1.5 or 1; 500.")
        raise UnreadableError(why, *match.span())
    found = []
    if _TIGHT_COMMA.search(text) and not is_list and not re.search(r"\d,\d+[,.]\d|\.\d+,\d", text):
        with suppress(UnreadableError):
            tree = _parse(text, None, decimal_comma=True)
            if ";" in text or ", " in text or not any(one.op == "point" for one in walk(tree)):
                found.append(tree)
    both_signs = text.replace("+-", " ±").replace("-+", " ∓")
    for spelling in dict.fromkeys([text, both_signs, _A_TIMES.sub("*", text)]):
        try:
            found.append(_parse(spelling, None))
        except UnreadableError:
            if not found:
                raise
    if ";" in text:
        return found[:1]
    return found[-1:] if any(one.op == "point" for one in walk(found[-1])) else found


def read(text: str, names: frozenset[str] | None = None) -> list[Node]:
    """Each way to read the text, or an UnreadableError.

    A formula, which has `names`, has one. An answer has two only if they differ as a number
    does from a list, or in their letters, so that no question could take the one for the other.
    """
    ordinary, places = plain(text[: MAX_LENGTH + 1])
    if max(len(text), len(ordinary) // 2) > MAX_LENGTH:
        why = Message("This is too long. Use at most {limit} characters.", limit=MAX_LENGTH)
        raise UnreadableError(why, min(len(text), MAX_LENGTH), len(text))
    try:
        return _readings(ordinary) if names is None else [_parse(ordinary, names)]
    except UnreadableError as error:
        start = places[error.start]
        end = next((at for at in places[error.end :] if at > start), len(text))
        raise UnreadableError(error.message, start, end) from None
