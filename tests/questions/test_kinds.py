import fnmatch
import random

import pytest

from hakari.errors import InvalidError
from hakari.questions.item import Reply, parse_item


def item(kind, **fields):
    return parse_item({"code": "q", "kind": kind, "stem": "?", **fields})


def mark(content, reply):
    return content.mark(SHOWN, content.read_reply(reply, SHOWN, "id"))


SHOWN = {"order": [0, 1, 2, 3]}
OPTIONS = [{"text": text, "correct": text in "ac"} for text in "abcd"]
CHOICE, MULTI = item("choice", options=OPTIONS), item("multi", options=OPTIONS)
NUMBER, TEXT = item("number", answers=["3/4"]), item("text", answers=["Café de l'Est", "Straße"])


@pytest.mark.parametrize(
    ("content", "answer", "right"),
    [
        (CHOICE, Reply(choice=["id01"]), True),
        (CHOICE, Reply(choice=["id03"]), True),
        (CHOICE, Reply(choice=["id02"]), False),
        (CHOICE, Reply(skip=True), False),
        (MULTI, Reply(choice=["id03", "id01"]), True),
        (MULTI, Reply(choice=["id01"]), False),
        (MULTI, Reply(choice=["id01", "id02", "id03"]), False),
        (NUMBER, Reply(text=".75"), True),
        (NUMBER, Reply(text="0.75000000000000000001"), False),
        (TEXT, Reply(text=" CAFE\u0301\u3000de  l’ｅｓｔ\u200b"), True),
        (TEXT, Reply(text="STRASSE"), True),
        (TEXT, Reply(text="Cafe de l'Est"), False),
        (item("text", answers=["Co"], case_sensitive=True), Reply(text="CO"), False),
        (item("text", answers=["2*3"]), Reply(text="23"), False),
        (item("text", answers=[r"2\*3*"], wildcards=True), Reply(text="2*3=6"), True),
        (item("text", answers=[r"2\*3*"], wildcards=True), Reply(text="2x3=6"), False),
    ],
)
def test_an_answer_that_fits_is_taken_and_marked(content, answer, right):
    assert mark(content, answer) == right


@pytest.mark.parametrize(
    ("content", "answer", "field"),
    [
        (CHOICE, Reply(), "choice"),
        (CHOICE, Reply(choice=["id01", "id03"]), "choice"),
        (CHOICE, Reply(choice=["id-1"]), "choice"),
        (CHOICE, Reply(text="a"), "text"),
        (CHOICE, Reply(choice=["id01"], skip=True), "skip"),
        (MULTI, Reply(), "choice"),
        (MULTI, Reply(choice=["id01", "id05"]), "choice"),
        (NUMBER, Reply(choice=["id01"]), "choice"),
        (NUMBER, Reply(text="1,500"), "text"),
        (NUMBER, Reply(text="three"), "text"),
        (TEXT, Reply(text=" \u200b"), "text"),
        (TEXT, Reply(text="a\x00"), "text"),
        (TEXT, Reply(text="\ud800"), "text"),
        (TEXT, Reply(text="a" * 1001), "text"),
    ],
)
def test_an_answer_that_does_not_fit_is_asked_again(content, answer, field):
    with pytest.raises(InvalidError) as refusal:
        content.read_reply(answer, SHOWN, "id")
    assert [problem.where for problem in refusal.value.problems] == [field]


@pytest.mark.parametrize("content", [CHOICE, MULTI, NUMBER, TEXT])
def test_a_stored_answer_that_does_not_fit_the_key_is_wrong(content):
    for answered in [{}, {"choice": [0, 9]}, {"choice": [9]}, {"text": "1,500"}]:
        assert content.mark(SHOWN, answered) == 0


def test_both_ends_of_a_tolerance_are_right():
    content = item("number", answers=[0.1, "42 ± 1"], tolerance=0.3)
    assert all(mark(content, Reply(text=text)) for text in ["0.4", "-0.2", "41", "43"])
    assert not any(mark(content, Reply(text=text)) for text in ["0.4001", "-0.2001", "43.001"])


def test_wildcards_agree_with_fnmatch():
    rng = random.Random(1)
    for _ in range(1000):
        key, text = ("".join(rng.choices(of, k=rng.randint(1, 6))) for of in ("ab*", "ab"))
        content = item("text", answers=[key], wildcards=True)
        assert mark(content, Reply(text=text)) == fnmatch.fnmatchcase(text, key)


def test_many_wildcards_do_not_backtrack():
    assert not mark(item("text", answers=["*a" * 400 + "b"], wildcards=True), Reply(text="a" * 999))


def test_guess_chance():
    assert [each.guess_chance for each in (CHOICE, MULTI, NUMBER, TEXT)] == [1 / 2, 1 / 15, 0, 0]


def test_the_hint_says_how_exact_to_be_and_nothing_of_the_key():
    assert TEXT.hint is None
    assert NUMBER.hint == item("number", answers=[7]).hint
    assert "within 0.001 of" in item("number", answers=[1], tolerance=0.001).hint
    assert "within 0.4 of" in item("number", answers=["48.37 ± 0.4837"]).hint
    assert "within 200 of" in item("number", answers=[1], tolerance=250).hint
