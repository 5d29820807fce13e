"""A tree as LaTeX, which shows how it was read."""

from itertools import pairwise

from hakari.questions.markup.formulas import formula_html
from hakari.questions.markup.mathml import allow_line_breaks
from hakari.questions.maths.tree import RELATIONS, Node

_SIGNS = {"neg": "-", "±": r"\pm ", "∓": r"\mp "}
_AROUND = {
    "sqrt": r"\sqrt{{{0}}}",
    "cbrt": r"\sqrt[3]{{{0}}}",
    "root": r"\sqrt[{{{1}}}]{{{0}}}",
    "div": r"\frac{{{0}}}{{{1}}}",
    "mixed": "{0}{1}",
    "abs": r"\left|{0}\right|",
    "floor": r"\left\lfloor {0}\right\rfloor ",
    "ceil": r"\left\lceil {0}\right\rceil ",
    "binomial": r"\binom{{{0}}}{{{1}}}",
}
_AFTER = {"factorial": "!", "deg2rad": "°"}
_JOINS = {"and": r"\;\text{and}\;", "or": r"\;\text{or}\;"}


def _in_brackets(text: str, ends: str = "()") -> str:
    is_tall = any(command in text for command in (r"\frac", r"\left", r"\binom"))
    return rf"\left{ends[0]}{text}\right{ends[1]}" if is_tall else ends[0] + text + ends[1]


def typeset(tree: Node, both: str, either: str) -> str:
    """As MathML, with the reader's words for "and" and "or"."""
    source = latex(tree).replace("{and}", f"{{{both}}}").replace("{or}", f"{{{either}}}")
    return allow_line_breaks(formula_html(r"\displaystyle " + source, False))


def latex(tree: Node) -> str:
    op, args = tree.op, tree.args

    def of(arg: Node, *bracketed: str) -> str:
        return _in_brackets(latex(arg)) if arg.op in bracketed else latex(arg)

    def base(arg: Node) -> str:
        text = of(arg)
        is_closed = (not arg.args and "times" not in text) or arg.op in ("abs", "floor", "ceil")
        return text if is_closed else _in_brackets(text)

    if op == "number":
        digits, _, tens = tree.text.partition("e")
        return rf"{digits}\times 10^{{{int(tens)}}}" if tens else digits
    if op in ("name", "constant"):
        letter, _, index = tree.text.partition("_")
        return f"{letter}_{{{index}}}" if index else letter
    if op in _AROUND:
        return _AROUND[op].format(*map(of, args))
    if op in _SIGNS:
        return _SIGNS[op] + of(args[0], "add", *_SIGNS)
    if op in _AFTER:
        return base(args[0]) + _AFTER[op]
    if op == "pow":
        return f"{{{base(args[0])}}}^{{{of(args[1])}}}"
    if op == "add":
        rest = (("" if arg.op in _SIGNS else "+") + of(arg, "add") for arg in args[1:])
        return of(args[0], "add") + "".join(rest)
    if op == "mul":
        first, *rest_of = (of(arg, "add", *_SIGNS) for arg in args)
        starts = ((one, one.lstrip("{")) for one in rest_of)
        return first + "".join(
            (r"\cdot " if start[0] in "0123456789." or start.startswith(r"\frac") else " ") + one
            for one, start in starts
        )
    if op in RELATIONS:
        return f" {op} ".join(map(of, args))
    if op == "and" and all(arg.op in RELATIONS for arg in args) and _is_chain(args):
        return of(args[0].args[0]) + "".join(f" {arg.op} {of(arg.args[1])}" for arg in args)
    if op in _JOINS:
        return _JOINS[op].join(of(arg, "or") for arg in args)
    listed = r",\;".join(map(of, args))
    if op in ("set", "point"):
        return (
            _in_brackets(listed, tree.text or "()") if op == "point" else listed or r"\varnothing "
        )
    if op == "log" and len(args) == 2:
        return rf"\log_{{{of(args[1])}}}" + _in_brackets(of(args[0]))
    name = "arc" + op[1:] if op[0] == "a" else op
    return rf"\operatorname{{{name}}}" + _in_brackets(listed)


def _is_chain(links: tuple[Node, ...]) -> bool:
    return all(one.args[1] == after.args[0] for one, after in pairwise(links))
