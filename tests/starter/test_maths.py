import json
import os
import re
from collections import Counter
from importlib.resources import files
from itertools import combinations

import pytest
import sympy as sp
from sympy.parsing.sympy_parser import parse_expr

from hakari.questions.item import parse_items
from tests.support.kinds import any_answer
from tests.support.latex import read_latex, variable
from tests.support.starter_keys import DERIVATIONS


def load(language):
    return json.loads((files("hakari") / f"starter/maths.{language}.json").read_bytes())


ENGLISH, JAPANESE = parse_items(load("en")), parse_items(load("ja"))
VARIANTS_CHECKED = int(os.environ.get("STARTER_VARIANTS", 8))  # 200 checks them all


def formulas(text):
    return re.findall(r"\$([^$]+)\$", text)


class Givens:
    def __init__(self, stem):
        self.formulas = formulas(stem)

    def __getitem__(self, index):
        return read_latex(self.formulas[index])

    def value(self, index):
        return read_latex(self.formulas[index].rpartition("=")[2])


def meaning(option):
    """An expression, a point, the right side of y = ..., or the set that conditions allow."""
    sources = dict.fromkeys(s.replace(r"\pm", sign) for s in formulas(option) for sign in "+-")
    values = [read_latex(source.removeprefix("y = ")) for source in sources]
    if all(isinstance(value, sp.Rel | sp.And) for value in values):
        return sp.Union(*(value.as_set() for value in values))
    (value,) = values
    return value


def same(first, second):
    if isinstance(first, sp.Set):
        return first == second
    if isinstance(first, sp.MatrixBase):
        return all(same(*pair) for pair in zip(first, second, strict=True))
    gap = sp.sympify(first - second)
    return all(
        abs(gap.subs(dict.fromkeys(gap.free_symbols, point)).evalf(70)) < 1e-60
        for point in (sp.Rational(7, 3), 5, 11, 17)
    )


def typed_meaning(key):
    """By SymPy's parser, not ours."""
    source = re.sub(r"√(\d+)", r"sqrt(\1)", key.removeprefix("y = "))
    names = {"x": variable("x"), "n": variable("n"), "e": sp.E}
    value = parse_expr(source, names, transformations="all")
    return sp.FiniteSet(*value) if isinstance(value, set) else value


@pytest.mark.parametrize("item", ENGLISH, ids=lambda item: item.code)
def test_the_key_follows_from_the_stem_and_no_distractor_does(item):
    for shown in item.samples(VARIANTS_CHECKED):
        check_key(item.variant(shown), DERIVATIONS[item.code])


def check_key(item, derive):
    derived = derive(Givens(item.stem))
    if item.kind == "gaps":
        assert [typed_meaning(key) for gap in item.gaps for key in gap.answers] == list(derived)
        return
    if item.kind in ("number", "expression"):
        assert [same(derived, typed_meaning(key)) for key in item.answers] == [True]
        assert item.accepts({"text": item.answers[0]})
        return
    meanings = [meaning(option.text) for option in item.options]
    is_right = derived if item.kind == "multi" else lambda value: same(value, derived)
    assert [is_right(value) for value in meanings] == [option.correct for option in item.options]
    assert not any(same(*pair) for pair in combinations(meanings, 2))


def test_the_bank_has_96_explained_items_over_the_whole_range():
    difficulties = [item.b for item in ENGLISH]
    assert len(ENGLISH) == len(set(difficulties)) == 96
    assert all(item.provisional and item.explanation for item in ENGLISH)
    assert min(Counter(item.topic for item in ENGLISH).values()) >= 10
    assert -2.5 <= min(difficulties) < -2 and 2 < max(difficulties) <= 2.5
    assert sum(abs(b) <= 1.5 for b in difficulties) >= 72
    assert sum(-1 <= b <= 0 for b in difficulties) >= 12
    kinds = Counter(item.kind for item in ENGLISH)
    assert kinds["choice"] >= 72 and kinds["number"] >= 8 and kinds["multi"] >= 1
    assert kinds["expression"] >= 8 and kinds["gaps"] >= 3
    assert sum(bool(item.variables) for item in ENGLISH) >= 20


def test_at_least_80_items_differ_in_more_than_their_numbers():
    shapes = Counter(re.sub(r"[-+\d.\s]+", "", item.stem) for item in ENGLISH)
    assert sum(count == 1 for count in shapes.values()) >= 80


@pytest.mark.parametrize(
    "pick",
    [
        *(lambda texts, place=place: texts[place] for place in range(4)),
        lambda texts: max(texts, key=len),
        lambda texts: min(texts, key=len),
    ],
    ids=["first", "second", "third", "last", "longest", "shortest"],
)
def test_picking_by_place_or_length_does_little_better_than_chance(pick):
    choices = [item.variant({}).options for item in ENGLISH if item.kind == "choice"]
    hits = sum(
        option.correct and option.text == pick([each.text for each in options])
        for options in choices
        for option in options
    )
    assert hits / len(choices) < 1 / 3


def test_the_japanese_bank_has_the_same_maths_keys_and_difficulties():
    def maths(text):
        # Japanese schools write ≦, ≧ and log where English ones write ≤, ≥ and ln.
        return sorted(formulas(text.replace("eqq", "e").replace(r"\ln", r"\log")))

    def essence(item):
        options = [(maths(option.text), option.correct) for option in getattr(item, "options", ())]
        settings = item.model_dump(exclude={"stem", "explanation", "options", "topic"})
        return settings, options, maths(item.stem), maths(item.explanation)

    for english, japanese in zip(ENGLISH, JAPANESE, strict=True):
        assert essence(japanese) == essence(english)
        texts = [japanese.topic, japanese.stem, japanese.explanation]
        prose = re.sub(r"\$[^$]+\$", "", " ".join(texts + japanese.option_texts))
        assert set(re.findall(r"[a-z]+", prose)) <= {"cm", "mg"}
    pairs = {(one.topic, other.topic) for one, other in zip(ENGLISH, JAPANESE, strict=True)}
    assert len(pairs) == len({item.topic for item in JAPANESE}) == 9


def test_every_item_can_be_answered_and_reviewed(teacher):
    starter = next(bank["id"] for bank in teacher.get("/banks")["data"] if bank["starter"])
    test = teacher.test(starter, form=[item.code for item in ENGLISH], feedback="review")
    attempt = teacher.start(test)
    while question := attempt.state["question"]:
        attempt.reply({"text": "1"} if question["kind"] == "expression" else any_answer(question))
    assert len(attempt.state["review"]) == 96
    assert "[[" not in json.dumps(attempt.state["review"])
