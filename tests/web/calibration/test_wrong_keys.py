"""A wrong key on each kind: from the answers to a flag, and from the flag to a correction."""

import html
import re

import numpy as np
import pytest

from hakari.questions.item import Content
from hakari.services.calibration.snapshot import take_snapshot
from tests.support.answers import chance
from tests.support.api import choice_item, option_id

SCRIPT = "<b>{x}</b> 100%"
OPTIONS = [{"text": text, "correct": text in "ab"} for text in "abcd"]
# By code: the item's own fields, and what those who know the answer give in turn.
FAULTY = {
    "number": ({"answers": ["8.91"], "tolerance": 0.05}, ["9.8", "9.81", "9.8", "49/5"]),
    "text": ({"answers": ["Sydney"]}, [SCRIPT, SCRIPT.upper(), SCRIPT]),
    "multi": ({"options": OPTIONS}, ["ac"]),
}


def reply(attempt, given):
    if attempt.state["question"]["options"]:
        return attempt.reply({"choice": [option_id(attempt.state, text) for text in given]})
    return attempt.reply({"text": given})


def sat_bank(teacher, size=30):
    """Each pupil answers the faulty items, whose codes are their kinds, after four sound ones."""
    sound = [choice_item(f"q{n}", a=1.5, b=n / 2 - 0.75) for n in range(4)]
    faulty = [{"code": kind, "kind": kind, "stem": "?", **own} for kind, (own, _) in FAULTY.items()]
    bank = teacher.bank(sound + faulty, auto_calibrate=False)
    test = teacher.test(bank, form=[item["code"] for item in sound + faulty])
    rng = np.random.default_rng(0)
    for number, theta in enumerate(np.linspace(-2, 2, size)):
        attempt = teacher.start(test, f"Student {number}")
        for item in sound:
            attempt.answer(rng.random() < chance(item, theta))
        for kind, (_, known) in FAULTY.items():
            wrong = "bd"[: 1 + number % 2] if kind == "multi" else str(100 + number)
            reply(attempt, known[number % len(known)] if theta > -0.6 else wrong)
    return bank, sum(np.linspace(-2, 2, size) > -0.6)


def confirm(pages, preview):
    action, form = re.search(r'(?s)action="([^"]*/key)"(.*?)</form>', preview).groups()
    fields = {}
    for name, value in re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', form):
        fields.setdefault(name, []).append(html.unescape(value))
    return pages.post(action, fields).text


def test_the_answer_that_able_pupils_gave_is_named_and_becomes_the_key(
    teacher, calibrate, pages_of
):
    bank, knew = sat_bank(teacher)
    calibrate(bank)
    items, pages = teacher.items(bank), pages_of(teacher)
    flags = {code: flag for code, item in items.items() for flag in item["flags"]}
    assert {code: flag["suggested_key"] for code, flag in flags.items()} == {
        "number": {"answers": ["9.8"]},
        "text": {"answers": [SCRIPT]},
        "multi": {"options": [1, 3]},
    }
    assert [flags[kind]["suggested_answer"] for kind in FAULTY] == ["9.8", SCRIPT, None]
    assert f"{knew / 30:.0%}" in flags["number"]["detail"]
    paths = {kind: f"/banks/{bank}/items/{items[kind]['id']}" for kind in FAULTY}

    effect = teacher.post(paths["number"] + "/key", flags["number"]["suggested_key"])
    assert effect["now_right"] == knew
    for kind, offers in [("text", ["replace", "add"]), ("multi", ["replace"])]:
        shown = pages.get(paths[kind]).text
        assert re.findall(r"/key\?suggested=(\w+)", shown) == offers
        preview = pages.get(f"{paths[kind]}/key?suggested={offers[-1]}").text
        assert "<b>" not in shown + preview
        assert preview.count('class="option good"') == 2
        assert f"Marks changed: {knew}." in confirm(pages, preview)
    calibrate(bank)
    items = teacher.items(bank)
    assert items["text"]["answers"] == ["Sydney", SCRIPT]
    assert not any(item["flags"] for item in items.values())


def test_an_answer_that_all_give_is_offered_until_the_options_move(teacher, calibrate):
    item = {"code": "m", "kind": "multi", "stem": "?", "options": OPTIONS}
    sound = [choice_item(f"q{n}", a=1.5, b=n - 1) for n in range(3)]
    bank = teacher.bank([item, *sound])
    test = teacher.test(bank, form=["m", "q0", "q1", "q2"])
    for number in range(32):
        reply(attempt := teacher.start(test, f"Student {number}"), "c")
        for place in range(3):
            attempt.answer(place < number % 4)
    calibrate(bank)
    [flag] = teacher.items(bank)["m"]["flags"]
    assert (flag["suggested_key"], flag["suggested_option"]) == ({"options": [3]}, None)
    teacher.post(f"/banks/{bank}/items", [item | {"options": OPTIONS[::-1]}])
    [flag] = teacher.items(bank)["m"]["flags"]
    assert flag["suggested_key"] is None


def test_an_order_is_one_answer_in_every_variant(teacher, calibrate):
    """As text, these numbers sort in another order for each p."""
    item = {"code": "o", "kind": "order", "stem": "Lowest first", "variables": {"p": [2, 6]}}
    sound = [choice_item(f"q{n}", a=1.5, b=n - 1) for n in range(3)]
    bank = teacher.bank([item | {"sequence": ["[[p+5]]", "[[p]]", "[[p+20]]"]}, *sound])
    test = teacher.test(bank, form=["o", "q0", "q1", "q2"])
    for number in range(32):
        attempt = teacher.start(test, f"Student {number}")
        rising = sorted(attempt.state["question"]["options"], key=lambda one: int(one["html"]))
        attempt.reply({"order": [one["id"] for one in rising]})
        for place in range(3):
            attempt.answer(place < number % 4)
    calibrate(bank)
    [flag] = teacher.items(bank)["o"]["flags"]
    assert flag["suggested_key"] == {"sequence": ["[[p]]", "[[p+5]]", "[[p+20]]"]}


def test_only_an_answer_that_several_gave_is_listed(teacher, database, calibrate):
    bank = teacher.bank([{"code": "t", "kind": "text", "stem": "?", "answers": ["key"]}])
    test = teacher.test(bank, length=1)
    given = ["key", "KEY", *["pair"] * 2, *["many"] * 3, "Many.", "alone"]
    for number, text in enumerate(given):
        reply(teacher.start(test, f"Student {number}"), text)
    for _ in range(3):
        reply(teacher.start(test, "Keen"), "again")
    teacher.start(test, "Unsure").reply({"skip": True})
    calibrate(bank)
    snapshot = take_snapshot(database, bank)
    assert snapshot.named == [{None: [{}, {"text": "many"}]}]
    assert snapshot.evidence.chosen.tolist() == [0, 0, 2, 2, 1, 1, 1, 1, 2, 2, -1]


@pytest.mark.parametrize(
    ("fields", "given", "same", "other"),
    [
        ({"kind": "text", "answers": ["a*"], "wildcards": True}, "2*x", "2 * x", "2+x"),
        ({"kind": "text", "answers": ["a"], "case_sensitive": True}, "CO\n2", "CO 2", "co 2"),
        ({"kind": "number", "answers": ["42 +/- 0.5"]}, "24", "24.4", "24.6"),
    ],
)
def test_a_suggested_key_accepts_that_answer_and_no_other(fields, given, same, other):
    content = Content.model_validate({"stem": "?", **fields})
    key = Content.model_validate(content.corrected(content.key_for({"text": given})))
    assert [key.accepts({"text": one}) for one in (given, same, other)] == [True, True, False]
