import fnmatch
import random

import pytest

from hakari.errors import InvalidError
from hakari.questions.item import parse_item
from hakari.questions.marking import Answer, check_answer, guess_chance, mark, precision_hint


def item(kind, **fields):
    return parse_item({"code": "q", "kind": kind, "stem": "?", **fields})


OPTIONS = [{"text": text, "correct": text in "ac"} for text in "abcd"]
CHOICE, MULTI = item("choice", options=OPTIONS), item("multi", options=OPTIONS)
NUMBER, TEXT = item("number", answers=["3/4"]), item("text", answers=["Café de l'Est", "Straße"])


@pytest.mark.parametrize(
    ("content", "answer", "right"),
    [
        (CHOICE, Answer(choice=(0,)), True),
        (CHOICE, Answer(choice=(2,)), True),
        (CHOICE, Answer(choice=(1,)), False),
        (CHOICE, Answer(skip=True), False),
        (MULTI, Answer(choice=(2, 0)), True),
        (MULTI, Answer(choice=(0,)), False),
        (MULTI, Answer(choice=(0, 1, 2)), False),
        (NUMBER, Answer(text=".75"), True),
        (NUMBER, Answer(text="0.75000000000000000001"), False),
        (TEXT, Answer(text=" CAFE\u0301\u3000de  l’ｅｓｔ\u200b"), True),
        (TEXT, Answer(text="STRASSE"), True),
        (TEXT, Answer(text="Cafe de l'Est"), False),
        (item("text", answers=["Co"], case_sensitive=True), Answer(text="CO"), False),
        (item("text", answers=["2*3"]), Answer(text="23"), False),
        (item("text", answers=[r"2\*3*"], wildcards=True), Answer(text="2*3=6"), True),
        (item("text", answers=[r"2\*3*"], wildcards=True), Answer(text="2x3=6"), False),
    ],
)
def test_an_answer_that_fits_is_taken_and_marked(content, answer, right):
    check_answer(content, answer)
    assert mark(content, answer) is right


@pytest.mark.parametrize(
    ("content", "answer", "field"),
    [
        (CHOICE, Answer(), "choice"),
        (CHOICE, Answer(choice=(0, 2)), "choice"),
        (CHOICE, Answer(choice=(-2,)), "choice"),
        (CHOICE, Answer(text="a"), "choice"),
        (CHOICE, Answer(choice=(0,), skip=True), "skip"),
        (MULTI, Answer(), "choice"),
        (MULTI, Answer(choice=(0, 0)), "choice"),
        (MULTI, Answer(choice=(0, 4)), "choice"),
        (NUMBER, Answer(choice=(0,)), "text"),
        (NUMBER, Answer(text="1,500"), "text"),
        (NUMBER, Answer(text="three"), "text"),
        (TEXT, Answer(text=" \u200b"), "text"),
        (TEXT, Answer(text="a\x00"), "text"),
        (TEXT, Answer(text="\ud800"), "text"),
        (TEXT, Answer(text="a" * 1001), "text"),
    ],
)
def test_an_answer_that_does_not_fit_is_asked_again_and_never_right(content, answer, field):
    with pytest.raises(InvalidError) as refusal:
        check_answer(content, answer)
    assert [problem.where for problem in refusal.value.problems] == [field]
    assert mark(content, answer) is False


def test_both_ends_of_a_tolerance_are_right():
    content = item("number", answers=[0.1, "42 ± 1"], tolerance=0.3)
    assert all(mark(content, Answer(text=text)) for text in ["0.4", "-0.2", "41", "43"])
    assert not any(mark(content, Answer(text=text)) for text in ["0.4001", "-0.2001", "43.001"])


def test_wildcards_agree_with_fnmatch():
    rng = random.Random(1)
    for _ in range(1000):
        key, text = ("".join(rng.choices(of, k=rng.randint(1, 6))) for of in ("ab*", "ab"))
        content = item("text", answers=[key], wildcards=True)
        assert mark(content, Answer(text=text)) == fnmatch.fnmatchcase(text, key)


def test_many_wildcards_do_not_backtrack():
    assert not mark(
        item("text", answers=["*a" * 400 + "b"], wildcards=True), Answer(text="a" * 999)
    )


def test_guess_chance():
    assert [guess_chance(each) for each in (CHOICE, MULTI, NUMBER, TEXT)] == [1 / 2, 1 / 15, 0, 0]


def test_the_hint_says_how_exact_to_be_and_nothing_of_the_key():
    assert precision_hint(TEXT) is None
    assert precision_hint(NUMBER) == precision_hint(item("number", answers=[7]))
    assert "within 0.001 of" in precision_hint(item("number", answers=[1], tolerance=0.001))
    assert "within 0.4 of" in precision_hint(item("number", answers=["48.37 ± 0.4837"]))
    assert "within 200 of" in precision_hint(item("number", answers=[1], tolerance=250))
