import re
from html import unescape

import pytest

from hakari.questions.markup.rendering import one_line
from hakari.web.items.variables import variables_from_form
from tests.support.api import choice_item
from tests.support.forms import form_to
from tests.support.kinds import options

TIMES = {
    "code": "times",
    "kind": "number",
    "variables": {"p": "3..9", "q": "3..9"},
    "stem": "Work out [[p]] × [[q]].",
    "answers": ["[[p*q]]"],
    "explanation": "It is [[p*q]].",
}


def numbers(question):
    return [int(one) for one in re.findall(r"\d+", one_line(question["stem_html"]))]


def address(teacher, bank):
    (item,) = teacher.items(bank).values()
    return f"/banks/{bank}/items/{item['id']}"


def test_the_review_statistics_and_a_correction_use_the_values_that_were_seen(teacher, pages_of):
    bank = teacher.bank([TIMES | {"answers": ["[[p + q]]"]}])
    test = teacher.test(bank, length=1, feedback="review")
    seen = []
    for number in range(8):
        attempt = teacher.start(test, f"Student {number}")
        p, q = numbers(attempt.state["question"])
        assert numbers(attempt.reload()["question"]) == [p, q]
        assert "values" not in str(attempt.state)
        (review,) = attempt.reply({"text": str(p * q + number % 2)})["review"]
        assert (review["correct"], review["right_answers"]) == (False, [str(p + q)])
        seen.append((attempt, p, q))
    assert len({(p, q) for _, p, q in seen}) > 1

    teacher.post(address(teacher, bank) + "/key", {"answers": ["[[p*q]]"]})
    page = unescape(pages_of(teacher).get(address(teacher, bank)).text)
    for number, (attempt, p, q) in enumerate(seen):
        (review,) = attempt.reload()["review"]
        assert (review["correct"], review["right_answers"]) == (number % 2 == 0, [str(p * q)])
        assert numbers(review["question"]) == [p, q]
        assert f"It is {p * q}." in review["explanation_html"]
        assert f"{p * q + number % 2} (p = {p}, q = {q})" in page


@pytest.mark.parametrize(
    "fields",
    [
        {"kind": "choice", "options": options("[[p*q]]", "[[p + q]]", right=["[[p*q]]"])},
        {"kind": "multi", "options": options("[[p*q]]", "[[p + q]]", right=["[[p*q]]"])},
        {"kind": "text", "answers": ["[[p]] by [[q]]"]},
        {"kind": "order", "sequence": ["[[p]]", "[[p + q]]", "[[p*q]]"]},
        {"kind": "match", "pairs": [{"left": one, "right": f"[[p {one} q]]"} for one in "+*"]},
        {
            "kind": "gaps",
            "stem": "[[p]]: [[1]]",
            "gaps": [{"kind": "number", "answers": ["[[p]]"]}],
        },
    ],
    ids=lambda fields: fields["kind"],
)
def test_every_kind_is_asked_and_comes_back_from_the_editor_unchanged(teacher, pages_of, fields):
    variables = {"p": "3..9", "q": [3, 4], "a, b": [[1, "x, y"], [0.5, "z"]]}
    item = TIMES | {"answers": [], "variables": variables, "conditions": ["p != q"]} | fields
    bank, pages = teacher.bank([item]), pages_of(teacher)
    attempt = teacher.start(teacher.test(bank, length=1, feedback="review"))
    assert "[[" not in str(attempt.state) + str(attempt.reply({"skip": True}))
    before, page = teacher.items(bank), address(teacher, bank)
    assert "For example, with" in pages.get(page).text
    assert pages.get(f"{page}/key").is_success
    pages.post(f"{page}/edit", form_to(f"{page}/edit", pages.get(f"{page}/edit")))
    teacher.post(f"/banks/{bank}/items", list(before.values()))
    assert teacher.items(bank) == before


def test_the_editor_takes_variables_in_plain_words(teacher, pages_of):
    bank, pages = teacher.bank([]), pages_of(teacher)
    new = f"/banks/{bank}/items/new"
    form = form_to(new, pages.get(new)) | {"kind": "number", "stem": TIMES["stem"]}
    form |= {"answers": "[[r]]", "conditions": "p ≠ q\n"}
    for number, row in enumerate([("p", "9 to 2"), ("q", "2, 3"), ("r", "max(p*q, 0)")], 1):
        form[f"variable-{number}"], form[f"values-{number}"] = row
    refused = pages.post(new, form)
    assert refused.status_code == 422
    assert re.search(r'id="values-1"[^>]*aria-invalid', refused.text)
    assert "This range is empty" in pages.post(f"/banks/{bank}/editor/preview", form).text

    form["values-1"] = "２〜９"
    assert pages.post(f"/banks/{bank}/editor/preview", form).text.count("For example") == 3
    pages.post(new, form)
    (item,) = teacher.items(bank).values()
    assert item["variables"] == {"p": "2..9", "q": [2, 3], "r": "max(p*q, 0)"}
    assert item["conditions"] == ["p ≠ q"]


@pytest.mark.parametrize(("key", "suggested"), [("[[p + q]]", ["[[p*q]]"]), ("[[p*q]]", None)])
def test_a_wrong_formula_is_flagged_with_the_one_that_able_pupils_used(
    teacher, calibrate, key, suggested
):
    sound = [choice_item(f"q{n}", a=1.5, b=n / 2 - 0.75) for n in range(4)]
    bank = teacher.bank([*sound, TIMES | {"answers": [key], "explanation": ""}])
    test = teacher.test(bank, form=["q0", "q1", "q2", "q3", "times"])
    for number in range(40):
        attempt = teacher.start(test, f"Student {number}")
        for place in range(4):
            attempt.answer(place < number % 5)
        p, q = numbers(attempt.state["question"])
        attempt.reply({"text": str(p * q if number % 5 > 1 else 100 + number)})
    calibrate(bank)
    keys = [flag["suggested_key"] for flag in teacher.items(bank)["times"]["flags"]]
    assert keys == ([{"answers": suggested}] if suggested else [])


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("2-9", "2..9"), ("-3 – 1.5", "-3..1.5"), ("10-90 step 5", "10..90 step 5"), ("9-q", "9-q")],
)
def test_two_numbers_with_a_dash_are_a_range(typed, meant):
    form = {"variable-1": "p", "values-1": typed}
    assert variables_from_form(form, None)["variables"] == {"p": meant}
