import csv
from pathlib import Path

import pytest

from hakari.errors import InvalidError
from hakari.questions.item import parse_item
from hakari.questions.kinds import Expression
from tests.support.expression_pairs import pairs, sympy_verdict

LINES = Path(__file__).with_name("cases.txt").read_text("utf-8").splitlines()[1:]
ROWS = [line.split(" | ") for line in LINES]


def item(key, form="any"):
    raw = {"code": "q", "kind": "expression", "stem": "?", "answers": [key], "form": form}
    return parse_item(raw)


def verdict(content, text):
    try:
        answered = content.read_reply({"text": [text]}, {}, "")
    except InvalidError:
        return "again"
    assert all("broken" not in one for one in Expression.reading(text).formulas)
    return "right" if content.mark({}, answered) else "wrong"


@pytest.mark.parametrize(("key", "form", "expected", "texts"), ROWS)
def test_an_answer_gets_a_teachers_verdict(key, form, expected, texts):
    content = item(key, form)
    assert [text for text in texts.split(" ¦ ") if verdict(content, text) != expected] == []


def test_the_reference_cases_get_their_verdicts(reference_dir):
    lines = (reference_dir / "cases/marking.tsv").read_text("utf-8").splitlines()
    rows = [row for row in csv.reader(lines, delimiter="\t") if row[0] == "expression"]
    assert rows
    for _, key, form, text, expected in rows:
        allowed = ("wrong", "again") if expected == "not right" else (expected,)
        assert verdict(item(key, form), text) in allowed, (key, form, text)


def test_the_verdict_is_sympys():
    for key, text in pairs(30, seed=1):
        assert item(key).accepts({"text": text}) == sympy_verdict(key, text), (key, text)


@pytest.mark.parametrize(
    ("text", "place"),
    [("3+1/2x", "3+▸1/2x◂"), ("（ｘ＋１", "▸（◂ｘ＋１"), ("x²+*2", "x²+▸*◂2"), ("x+", "x▸+◂")],
)
def test_the_place_of_a_fault_is_marked(text, place):
    assert place in item("x").fault_in(text)


@pytest.mark.parametrize(
    "key", ["1/0", "1/2x", "9^9^9^9", "1,5", "x<1, x>2", r"\vec a", "x+" * 200]
)
def test_a_key_that_cannot_mark_is_refused(key):
    with pytest.raises(InvalidError) as refusal:
        item(key)
    assert refusal.value.problems[0].where == "answers[0]"


def test_the_author_is_asked_about_a_doubtful_key():
    assert not list(item("(x-1)(x+1)", "factorised").doubts())
    assert "not itself in the form" in next(item("6/8", "simplified").doubts()).why
    assert "log10" in next(item("log(x)").doubts()).why
    assert "a*sin" in next(item("asin(t) + b").doubts()).why


def test_keys_are_compared_and_proposed_by_value():
    assert item("x+1").same_key(item("1+x"))
    assert not item("x+1").same_key(item("x+2"))
    assert not item("x+1").same_key(item("x+1", "expanded"))
    assert item("x").key_for({"text": "0,5x"}, as_well=True) == {"answers": ["x", "0.5x"]}
    assert item("x").key_for({"text": "1/0"}) is None
    assert item("x(x+1)", "factorised").key_for({"text": "x^2+x"}) is None
