"""Whether a typed answer is a key: as a value, a point, a list of solutions or a condition."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import product

from hakari.messages import Message
from hakari.questions.deadline import check_deadline
from hakari.questions.maths import sampling
from hakari.questions.maths.equivalence import same_up_to_a_constant, same_value
from hakari.questions.maths.forms import has_form, subject
from hakari.questions.maths.grammar import read
from hakari.questions.maths.regions import is_multiple, same_solutions
from hakari.questions.maths.tokens import UnreadableError, plain
from hakari.questions.maths.tree import (
    CONDITIONS,
    RELATIONS,
    Node,
    flattened,
    names_in,
    node,
    ops_in,
    substituted,
    walk,
)
from hakari.questions.maths.values import Calculator, OverBudgetError, UndefinedError

_LISTS = ("set", "or", "and")
_INEQUALITIES = RELATIONS - {"="}
_TIGHT_COMMA = re.compile(r"(?<=\d),(?=\d)")
_INFINITY = Node("name", (), "∞")
_SECONDS_A_CHARACTER = 15e-6  # to read
_MAX_SIGNS = 3  # that are ± in one value
_CONSTANTS = {"E": Node("constant", (), "e"), "I": Node("constant", (), "i")}


@lru_cache(4096)
def readings(text: str) -> list[Node]:
    check_deadline(len(text) * _SECONDS_A_CHARACTER)
    return read(text)


def reading_fault(text: str) -> Message | None:
    try:
        readings(text)
    except UnreadableError as error:
        return error.placed_in(text)
    return None


@lru_cache(8192)
def is_right(text: str, keys: tuple[str, ...], form: str = "any") -> bool:
    """What cannot be read, or worked out within the bounds, is not right."""
    if reading_fault(text):
        return False
    trees = [readings(key)[0] for key in keys if not reading_fault(key)]
    for key, typed in product(trees, readings(text)):
        # Schools differ on whether log is to base e or 10, so either will do if it is the key's.
        calculator = Calculator()
        for calculator.log_base in (None, 10) if _has_log(key) or _has_log(typed) else (None,):
            with suppress(UndefinedError, OverBudgetError):
                if _is_right(key, typed, form, calculator):
                    return True
    return False


def _has_log(tree: Node) -> bool:
    return "log" in ops_in(tree) and any(
        one.op == "log" and len(one.args) == 1 for one in walk(tree)
    )


def as_key(text: str) -> str:
    """A key has one reading, so 0,5 is written 0.5."""
    return _TIGHT_COMMA.sub(".", text) if not reading_fault(text) and _is_unclear(text) else text


def _is_unclear(key: str) -> bool:
    return len(readings(key)) > 1 and bool(_TIGHT_COMMA.search(plain(key)[0]))


def key_doubt(text: str, form: str) -> Message | None:
    if key_fault(text):
        return None
    if not is_right(text, (text,), form):
        return Message("This key is not itself in the form that you ask for.")
    key = readings(text)[0]
    if _has_log(key):
        return Message("Both ln and log10 will count for log. Write the one that you mean.")
    if len(names_in(key)) > 1 and names_in(readings(text)[-1]) - names_in(key):
        return Message("Here asin means arcsin, and so on. For a product, write a*sin.")
    return None


@lru_cache(4096)
def key_fault(text: str) -> Message | None:
    if why := reading_fault(text):
        return why
    key = readings(text)[0]
    if _is_unclear(text):
        return Message("A comma here can be read in two ways. Write 1.5, or a set as {{1, 2}}.")
    if _has_inequality(key) and not _is_condition(key):
        return Message('Join inequalities with "and" or "or".')
    try:
        members = _members(key)
        values = [side for one in members for side in _sides(one)]
        if all(_has_value(value) for value in values):
            return None
    except OverBudgetError:
        pass
    return Message("This has no value that can be worked out. Look for a 0 or a huge power.")


def _sides(tree: Node) -> list[Node]:
    is_several = tree.op == "point" or tree.op in RELATIONS
    return list(tree.args) if is_several else [tree]


def _has_value(tree: Node) -> bool:
    calculator, whole = Calculator(), sampling.needs_whole_numbers(tree)
    for point in sampling.plain_points(sorted(names_in(tree)), whole=whole):
        with suppress(UndefinedError):
            calculator.value(tree, point)
            return True
    return False


def _is_right(key: Node, typed: Node, form: str, calculator: Calculator) -> bool:
    if form == "antiderivative":
        key = _without_constant(key, lambda name: name[0] in "CcKk")
        known = {name.lower() for name in names_in(key)}
        typed = _without_constant(typed, lambda name: name[0] == "C" or name.lower() not in known)
    typed = _in_the_keys_letters(typed, key)
    if _has_inequality(key) or _has_inequality(typed):
        name = Node("name", (), min((names_in(key) | names_in(typed)) - {"∞"}, default="x"))
        key, typed = _as_condition(key, name), _as_condition(typed, name)
        # A comma between inequalities means "and" to some, and "or" to others.
        joined = [node(op, *_members(typed, "set")) for op in ("and", "or")]
        same = _is_condition(key) and any(
            _is_condition(one) and same_solutions(key, one, calculator)
            for one in (joined if len(joined[0].args) > 1 else joined[0].args)
        )
    else:
        same = _same_members(key, typed, form, calculator)
    return same and has_form(form, typed, key)


def _has_inequality(tree: Node) -> bool:
    return not ops_in(tree).isdisjoint(_INEQUALITIES)


def _is_condition(tree: Node) -> bool:
    if tree.op in RELATIONS:
        return ops_in(tree).isdisjoint("±∓")
    return tree.op in CONDITIONS and all(map(_is_condition, tree.args))


def _as_condition(tree: Node, name: Node) -> Node:
    """With inequalities for its intervals, and none that ends at ∞."""
    if tree.op == "point" and len(tree.args) == 2:
        (low, high), signs = tree.args, ["<≤"[end in "[]"] for end in tree.text or "()"]
        tree = node("and", node(signs[0], low, name), node(signs[1], name, high))
    if tree.op not in _LISTS:
        return tree
    parts = [_as_condition(arg, name) for arg in tree.args]
    if tree.op == "and":
        parts = [part for part in parts if not _is_no_bound(part)] or parts
    return parts[0] if len(parts) == 1 else node(tree.op, *parts)


def _is_no_bound(tree: Node) -> bool:
    if tree.op not in ("<", ">"):
        return False
    low, high = tree.args if tree.op == "<" else tree.args[::-1]
    return high == _INFINITY or low == node("neg", _INFINITY)


def _in_the_keys_letters(typed: Node, key: Node) -> Node:
    """A phone makes the first letter a capital. Case counts only if the key has both."""
    known = names_in(key)

    def meant(name: str) -> Node:
        spellings = (name.swapcase(), name[0] if name[1:2] == "(" else "")  # y(x) is y
        if found := next((one for one in spellings if one in known), None):
            return Node("name", (), found)
        return _CONSTANTS.get(name, Node("name", (), name.lower()))

    others = names_in(typed) - known
    return substituted(typed, {name: meant(name) for name in others}) if others else typed


def _without_constant(tree: Node, is_constant: Callable[[str], bool]) -> Node:
    """Without its + C."""
    if tree.op == "=":
        return node("=", *(_without_constant(side, is_constant) for side in tree.args))
    uses = Counter(one.text for one in walk(tree) if one.op == "name")
    terms = flattened(tree, "add")
    bare = [term.args[0] if term.op == "neg" else term for term in terms]
    kept = [
        term
        for term, one in zip(terms, bare, strict=True)
        if one.op != "name" or uses[one.text] > 1 or not is_constant(one.text)
    ]
    return node("add", *kept) if 0 < len(kept) < len(terms) else tree


def _members(tree: Node, *lists: str) -> list[Node]:
    """Of a list, with each ± taken both ways. A value is a list of one."""
    if tree.op in (lists or _LISTS):
        return list(dict.fromkeys(one for arg in tree.args for one in _members(arg, *lists)))
    if ops_in(tree).isdisjoint("±∓"):
        return [tree]
    signs = [one.op for one in walk(tree) if one.op in ("±", "∓")]
    if len(signs) > _MAX_SIGNS:
        raise OverBudgetError
    ways = product((True, False), repeat=len(signs))
    return [_signed(tree, iter(way)) for way in ways if "∓" not in signs or len(set(way)) == 1]


def _signed(tree: Node, upper: Iterator[bool]) -> Node:
    args = tuple(_signed(arg, upper) for arg in tree.args)
    if tree.op in ("±", "∓"):
        return args[0] if next(upper) == (tree.op == "±") else node("neg", *args)
    return tree._replace(args=args)


def _solved(tree: Node) -> tuple[str, Node]:
    """The x and the 2 of x = 2. Anything else has no name."""
    if tree.op == "=" and (name := subject(tree)):
        return name.text, tree.args[tree.args[0] == name]
    return "", tree


def _is_system(tree: Node, members: list[Node]) -> bool:
    """As x = 1, y = 2 is, and x_1 = 1, x_2 = 2 is not."""
    letters = {_solved(one)[0][:1] for one in members}
    return len(members) == len(letters) > 1 and "" not in letters and tree.op != "or"


def _same_members(key: Node, typed: Node, form: str, calculator: Calculator) -> bool:
    keys, given = _members(key), _members(typed)
    if key.op == "point" and _is_system(typed, given):
        given = [node("point", *(value for _, value in sorted(map(_solved, given))))]
    elif _is_system(key, keys):
        if typed.op == "point" and len(typed.args) == len(keys):
            names = sorted(Node("name", (), _solved(one)[0]) for one in keys)
            given = [node("=", *pair) for pair in zip(names, typed.args, strict=True)]
        elif not _is_system(typed, given):
            return False
    elif all(one.op != "=" for one in keys) and len({_solved(x)[0][:1] for x in given} - {""}) > 1:
        return False
    matched: set[Node] = set()
    for one in given:
        # A solution that is given twice, in two ways, does no harm.
        waiting = sorted(keys, key=lambda other: (other in matched, other != one))
        match = next((other for other in waiting if _same(other, one, form, calculator)), None)
        if match is None:
            return False
        matched.add(match)
    return all(
        other in matched or any(_same(other, one, form, calculator) for one in given)
        for other in keys
    )


def _has_label(typed: Node, key: Node) -> bool:
    """As Un = 2n + 3 has, with an index that could not be lowered."""
    letters = typed.args[0].args if typed.op == "=" and typed.args[0].op == "mul" else ()
    return [one.op for one in letters] == ["name"] * 2 and letters[0].text not in names_in(key)


def _same(key: Node, typed: Node, form: str, calculator: Calculator) -> bool:
    calculator.spend(10)
    (asked, right), (name, given) = _solved(key), _solved(typed)
    is_solution = bool(asked) and not names_in(right)
    if asked and (name == asked or (is_solution and name[:1] == asked)):
        key, typed = right, given
    elif key.op == typed.op == "=":
        # 2^x = 8 has the solution x = 3, but it is the question and not its answer.
        return (is_multiple if is_solution else same_solutions)(key, typed, calculator)
    elif is_solution or asked[1:2] in ("(", "'") or "/" in asked:  # f(x) = only names the value
        key = right
    elif name not in names_in(key):
        typed = typed.args[1] if _has_label(typed, key) else given
    if key.op == typed.op == "point" and (len(key.args), key.text) == (len(typed.args), typed.text):
        return all(map(same_value, key.args, typed.args, [calculator] * len(key.args)))
    if {key.op, typed.op} & {"=", "point"}:
        return False
    if (key.op == "deg2rad") != (typed.op == "deg2rad"):  # 30° will do for 30
        right, given = (one.args[0] if one.op == "deg2rad" else one for one in (key, typed))
        if same_value(right, given, calculator):
            return True
    same = same_up_to_a_constant if form == "antiderivative" else same_value
    return same(key, typed, calculator)
