import random
import re
from fractions import Fraction

import pytest
import sympy as sp
from sympy.parsing.sympy_parser import parse_expr

from hakari.errors import InvalidError
from hakari.questions.item import Content, parse_item, parse_items
from hakari.questions.variants.filling import Filler
from hakari.questions.variants.variables import MAX_VARIANTS, variables_of

SOLVE = {
    "code": "solve",
    "kind": "number",
    "variables": {"p": "2..9", "q": [2, 3, 5]},
    "stem": "Solve $[[p]]x = [[p*q]]$.",
    "answers": ["[[q]]"],
}


def put(text, field="stem", **values):
    draw = {name: str(value) for name, value in values.items()}
    variables = variables_of({name: [one] for name, one in draw.items()}, [])
    return Filler(variables, draw, "markdown").fields({field: text}, [field])[field]


def variants(item):
    return [item.variant(shown) for shown in item.samples(MAX_VARIANTS)]


@pytest.mark.parametrize(
    ("text", "a", "b", "expected"),
    [
        ("$[[a]]x + [[b]]$", 1, -3, "$x - 3$"),
        ("$[[a]]x - [[b]]$", -1, -3, "$-x + 3$"),
        ("$[[a]]x + [[b]] = 2$", 0, -3, "$-3 = 2$"),
        ("$x^2 + [[a]]x + [[b]] = 0$", 0, 0, "$x^2 = 0$"),
        ("$y = [[a]]x + [[b]]$", 0, 0, "$y = 0$"),
        ("$[[a]]x^{[[b]]}$", 3, 1, "$3x$"),
        ("$x^[[a]] + 10^{[[b]]}$", 12, 1, "$x^{12} + 10^{1}$"),
        (r"$\int_0^{[[a]]} x_{[[b]]}$", 1, 1, r"$\int_0^{1} x_{1}$"),
        (r"$[[a]]^2 - 4 \times [[b]]$", -3, -2, r"$(-3)^2 - 4 \times (-2)$"),
        ("$5 - ([[a]]) + [[b]]$", -3, 0, "$5 - (-3) + 0$"),
        ("$x = -[[a]]$ or $x = -[[b]]$", -3, 0, "$x = 3$ or $x = 0$"),
        ("$x + [[a/b]]$", 2, -6, r"$x - \frac{1}{3}$"),
        ("$[[a/b]]^2$", 1, 2, r"$\left(\frac{1}{2}\right)^2$"),
        (r"$\sqrt[[[a]]]{[[b]]}$", 3, 8, r"$\sqrt[3]{8}$"),
        (r"$y \le[[a]]x + [[b]]\sin x$", 1, -1, r"$y \le x - \sin x$"),
        (r"$[[a]]\text{ of [[b]] m}$, $[[a]]cm$", 1, 1, r"$1\text{ of 1 m}$, $1cm$"),
        (r"$(x + [[a]])^2 + f(x - [[a]]) + \sin [[b]]x$", 0, 1, r"$x^2 + f(x) + \sin x$"),
        (r"$\sin [[a]]x + 2 \div [[b]]x$", 0, 1, r"$\sin 0x + 2 \div 1x$"),
        ("[[a]]xと[[b]]個", 1, 1, "xと1個"),
        ("$0.[[a]]x + 2[[b]]y$", 1, 0, "$0.1x + 20y$"),
        ("[[a + b]]", "0.1", "0.2", "0.3"),
        ("[[a/b]], [[1.0*a/b]], [[fixed(a/4, 3)]]", 2, 3, "2/3, 0.666667, 0.500"),
        ("[[sig(a, 3)]] [[round(b, 1)]] [[sin(pi/6)]]", 2, "2.25", "2.00 2.3 0.5"),
        ("$[[a*10^23]]$", "6.02", 0, r"$6.02\times10^{23}$"),
        ("Solve [[a]]x + [[b]] = 0.", 1, -3, "Solve x - 3 = 0."),
        ("The [[a]]st is [[a]]m by [[b]]kg.", 1, 0, "The 1st is 1m by 0kg."),
        ("- [[a]] at night - [[b]] by day", -3, -1, "- -3 at night - -1 by day"),
        ("From [[a]] to **[[b]]**", -3, -1, "From -3 to **-1**"),
        ("Pay $[[a]] or $[[b]].", "2.50", "1/2", "Pay $2.50 or $1/2."),
        ("[[a]] fills [[1]].", "Ann", 0, "Ann fills [[1]]."),
    ],
)
def test_values_come_out_as_a_teacher_writes_them(text, a, b, expected):
    assert put(text, a=a, b=b) == expected


def meaning(text):
    """By SymPy's own parser, once LaTeX's braces are brackets."""
    text = re.sub(r"\\frac\{(\d+)\}\{(\d+)\}", r"(\1/\2)", text.strip("$"))
    text = re.sub(r"\\left|\\right", "", text).replace(r"\times", "*")
    return parse_expr(text.translate(str.maketrans("{}", "()")), transformations="all")


@pytest.mark.parametrize("field", ["stem", "answers"])
def test_tidying_never_changes_the_meaning(field):
    chance = random.Random(1)
    times, power = (r" \times ", "^{@}") if field == "stem" else ("*", "^(@)")
    terms = ["@", "@x", "@x^2", "@xy", f"@x{power}", "@^2", "x", "7", f"@{times}@", f"y{times}-@"]
    terms += ["@(#)", "(#)^2", "@x/3", "x/(# + 97y)", f"2{times}@x", "@x(#)", "y^3"]

    def expression(depth):
        chosen = chance.choices(terms if depth else terms[:10], k=chance.randint(1, 3))
        text = "".join(chance.choice([" + ", " - ", "+", "-"]) + one for one in chosen)
        return re.sub("#", lambda _: expression(depth - 1), text.lstrip(" +").replace("- ", "-", 1))

    at = {"x": sp.Rational(7, 3), "y": sp.Rational(11, 13)}
    for _ in range(250):
        first, *parts = expression(1).split("@")
        values = {
            f"v{n}": chance.choice([0, 1, -1, 2, -3, "1/2", "-2/3"]) for n in range(len(parts))
        }
        template = first + "".join(f"[[v{n}]]{part}" for n, part in enumerate(parts))
        bracketed = re.sub(r"\[\[(\w+)\]\]", lambda name, of=values: f"({of[name[1]]})", template)
        tidy = put(f"${template}$" if field == "stem" else template, field, unused=1, **values)
        gap = (meaning(tidy) - meaning(bracketed)).subs(at)
        assert abs(gap.evalf(30)) < 1e-20, (template, values, tidy)
        assert not re.search(r"[-+] ?[-+]", tidy), (template, values, tidy)


def test_every_variant_is_drawn_and_marked_by_its_own_values():
    item = Content.model_validate(parse_item(SOLVE).stored())
    seen = set()
    for _ in range(600):
        shown = item.show()
        p, product = map(int, re.findall(r"\d+", item.variant(shown).stem))
        seen.add((p, product))
        assert [item.mark(shown, {"text": str(x)}) for x in (product // p, 7)] == [1, 0]
    assert seen == {(p, p * q) for p in range(2, 10) for q in (2, 3, 5)}


def test_ranges_rows_formulas_and_conditions():
    variables = {
        "r": "c*d",
        "d": "0.5..1.50 step 0.5",
        "a, b, c": [[3, 4, 5], [5, 12, 13]],
        "who": ["Ann", "Bo"],
        "other": ["Ann", "Bo"],
    }
    stem = "[[who]] [[other]] [[a]] [[b]] [[d]]"
    conditions = ["who != other", "2.5 < r <= 7.5"]
    raw = {"variables": variables, "conditions": conditions, "stem": stem, "answers": ["[[r]]"]}
    assert {(one.stem, *one.answers) for one in variants(parse_item(SOLVE | raw))} == {
        (f"{names} {numbers}", key)
        for names in ("Ann Bo", "Bo Ann")
        for numbers, key in [("3 4 1.00", "5"), ("3 4 1.50", "7.5"), ("5 12 0.50", "6.5")]
    }


def test_a_key_is_exact_or_has_a_tolerance():
    def keys(key, **more):
        return variants(
            parse_item(SOLVE | {"variables": {"p": [3], "q": [0.5]}, "answers": [key]} | more)
        )[0]

    assert keys("[[q/p]]").answers == ["1/6"]
    assert keys("[[sqrt(p)]]", tolerance=0.01).is_right("1.73")
    assert keys("[[-p]] ± [[p/100]]").number_keys == [(-3, Fraction(3, 100))]


def test_a_condition_may_guard_a_formula():
    guarded = {"variables": {"p": "-2..2", "q": "1/p"}, "conditions": ["q < 1", "p ≠ 0"]}
    assert len(variants(parse_item(SOLVE | guarded))) == 3


def test_without_variables_brackets_are_text():
    item = parse_item(
        {"code": "r", "kind": "text", "stem": "What is x[[p]]?", "answers": ["[[p]]"]}
    )
    assert item.variant(item.show()).stem == "What is x[[p]]?"


OPTIONS = [{"text": "$[[p + q]]$", "correct": True}, {"text": "$[[p*q]]$"}]


@pytest.mark.parametrize(
    ("change", "where", "why"),
    [
        ({"stem": "[[p + z]]"}, "stem", "z"),
        ({"explanation": "[[__import__('os')]]"}, "explanation", ""),
        ({"answers": ["[[9^9^9^p]]"]}, "answers[0]", "too large"),
        ({"answers": ["[[1/(p - 7)]]"]}, "answers[0]", "With p = 7, q = "),
        ({"answers": ["[[q]]/[[p - 7]]"]}, "answers[0]", "With p = 7, q = "),
        ({"answers": ["[[sqrt(q)]]"]}, "answers[0]", "Give a tolerance"),
        ({"kind": "choice", "answers": [], "options": OPTIONS}, "options[1].text", "p = 2, q = 2"),
        ({"variables": {"p": "9..2", "q": [1]}}, "variables.p", "empty"),
        ({"variables": {"p": "1..2 step 0", "q": [1]}}, "variables.p", "empty"),
        ({"variables": {"p": "1..n", "q": [1]}}, "variables.p", "Write a range"),
        ({"variables": {"p": [], "q": [1]}}, "variables.p", "list"),
        ({"variables": {"p": [True], "q": [1]}}, "variables.p", "Give a range"),
        ({"variables": {"p": ["a\0"], "q": [1]}}, "variables.p", "NUL"),
        ({"variables": {"p": ["Ann"], "q": [1]}}, "stem", "p is a word"),
        ({"variables": {"p, q": [[1, 2], [3]]}}, "variables.p, q", "every row"),
        ({"variables": {"p": "p + 1", "q": [1]}}, "variables.p", "itself"),
        ({"variables": {"2p": [1]}}, "variables", "cannot be a name"),
        ({"variables": ["p"]}, "variables", "Give 1 to"),
        ({"variables": {}, "conditions": ["p > 1"]}, "variables", "Give 1 to"),
        ({"conditions": ["p > 9"]}, "conditions", "No values"),
        ({"conditions": ["p + 1"]}, "conditions[0]", "compares"),
        ({"conditions": "p > 2"}, "conditions", "Give a list"),
    ],
)
def test_a_fault_names_its_item_and_field(change, where, why):
    with pytest.raises(InvalidError) as refused:
        parse_items([SOLVE | change])
    (problem,) = refused.value.problems
    assert problem.where == f"item 1 (solve), {where}"
    assert why in problem.why


def test_only_checked_variants_are_served():
    item = parse_item(SOLVE | {"variables": {"p": "1..1000000", "q": "1..1000000"}})
    checked = item.samples(10**6)
    assert len(checked) == MAX_VARIANTS
    assert all(item.draw() in checked for _ in range(500))


def test_revisions_are_compared_by_their_variants():
    old = parse_item(SOLVE)
    assert parse_item(SOLVE | {"answers": ["[[p*q/p]]"]}).same_key(old)
    rekeyed = parse_item(SOLVE | {"answers": ["[[p]]"], "variables": {"p": "2..20", "q": [2]}})
    assert not rekeyed.same_key(old) and rekeyed.can_mark(old)
    renamed = {"variables": {"p": "2..9", "r": [2]}, "stem": "[[p*r]]", "answers": ["[[r]]"]}
    assert not parse_item(SOLVE | renamed).can_mark(old)
    steps = [(old.show(), {"text": "2"}), ({}, {"text": "2"})]
    assert parse_item(SOLVE | renamed).comparable(steps) == [{}, {}]
    fails_at_2 = {"answers": ["[[1/(p - 2)]]"], "conditions": ["p > 2"]}
    assert not parse_item(SOLVE | fails_at_2).can_mark(old)


@pytest.mark.parametrize(("key", "doubted"), [("(x+p)(x+[[q]])", True), ("x+[[p+q]]", False)])
def test_a_key_that_names_a_variable_outside_brackets_is_doubted(key, doubted):
    item = parse_item(SOLVE | {"kind": "expression", "answers": [key]})
    assert ["Write [[p]]" in one.why for one in item.doubts()] == [True] * doubted


@pytest.mark.parametrize(
    ("stem", "doubted"),
    [("Expand $2[[a]](x+1)$", True), ("In R, what is x[[i]]?", False), ("[[a, b]]", False)],
)
def test_a_formula_without_variables_is_doubted(stem, doubted):
    item = parse_item({"code": "q", "kind": "text", "stem": stem, "answers": ["x"]})
    assert [one.where for one in item.doubts()] == ["stem"] * doubted
