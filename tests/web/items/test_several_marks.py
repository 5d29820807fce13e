"""Gaps, matching, ordering and partial credit, from the editor to a corrected key."""

import re
from html import unescape

import pytest

from hakari.questions.item import parse_item
from tests.support.forms import form_to
from tests.support.kinds import GAPS, MATCH, ORDER, PARTIAL
from tests.support.quizzes import png

EVERY = pytest.mark.parametrize("raw", [GAPS, MATCH, ORDER, PARTIAL], ids=lambda raw: raw["kind"])


@pytest.fixture
def pages(teacher, pages_of):
    return pages_of(teacher)


def alone(teacher, raw):
    """The bank, the item's address, and a test of it."""
    bank = teacher.bank([raw])
    path = f"/banks/{bank}/items/{teacher.items(bank)[raw['code']]['id']}"
    return bank, path, teacher.test(bank, length=1, feedback="review")


def ids(shown):
    return {one["html"]: one["id"] for one in shown}


def partly_right(question):
    """An answer that is one mark short."""
    option = ids(question["options"])
    if question["kind"] == "gaps":
        circle = ids(question["gaps"][1]["options"])["circle"]
        return {"gaps": [{"text": "6"}, {"choice": [circle]}, {"text": "die"}]}
    if question["kind"] == "match":
        return {"matches": dict.fromkeys(ids(question["prompts"]).values(), option["Peru"])}
    if question["kind"] == "order":
        return {"order": [option[name] for name in ("pupa", "larva", "moth")]}
    return {"choice": [option["2"], option["3"]]}


# What makes that answer right, over REST and in the form.
CORRECTIONS = {
    "gaps": ({"gaps": [{}, {"options": [2]}, {}]}, {"gap-2-options": "2"}),
    "match": (
        {"pairs": [pair | {"right": "Peru"} for pair in MATCH["pairs"]]},
        {"match-2": "5"},
    ),
    "order": ({"sequence": ["pupa", "larva", "moth"]}, {"place-1": "2", "place-2": "1"}),
    "multi": ({"options": [1, 2]}, {"options": ["1", "2"]}),
}


@EVERY
@pytest.mark.parametrize("on_page", [False, True], ids=["rest", "page"])
def test_a_corrected_key_marks_an_answer_again(teacher, pages, raw, on_page):
    _, path, test = alone(teacher, raw)
    attempt = teacher.start(test)
    [before] = attempt.reply(partly_right(attempt.state["question"]))["review"]
    assert before["marks"] == before["max_marks"] - 1
    key, fields = CORRECTIONS[raw["kind"]]
    if on_page:
        form = form_to(f"{path}/key/preview", pages.get(f"{path}/key")) | fields
        previewed = pages.post(f"{path}/key/preview", form)
        assert pages.post(f"{path}/key", form_to(f"{path}/key", previewed)).status_code == 200
    else:
        teacher.post(f"{path}/key", key)
    [after] = attempt.reload()["review"]
    assert after["correct"] and after["question"] == before["question"]
    assert len(teacher.get(f"{path}/history")["wordings"]) == 2
    for page in (path, f"/tests/{test}/attempts/{attempt.id}"):
        assert pages.get(page).status_code == 200


@pytest.mark.parametrize(
    ("raw", "key"),
    [
        (GAPS, {"gaps": [{}]}),
        (GAPS, {"gaps": [{"answers": ["six"]}, {}, {}]}),
        (GAPS, {"gaps": [{}, {"options": "x"}, {}]}),
        (GAPS, {"gaps": [{"options": [1]}, {}, {}]}),
        (MATCH, {"pairs": [pair | {"right": "Spain"} for pair in MATCH["pairs"]]}),
        (MATCH, {"pairs": ["Lima"]}),
        (ORDER, {"sequence": ["pupa", "larva"]}),
    ],
)
def test_a_correction_that_does_not_fit_is_refused(teacher, raw, key):
    _, path, _ = alone(teacher, raw)
    [fault] = teacher.post(f"{path}/key", key, status=422)["errors"]
    assert next(iter(key)) in fault["where"]


@EVERY
def test_an_untouched_edit_changes_nothing(teacher, pages, raw):
    raw = raw | {"stem": raw["stem"] + "\r\nSee `[[x]]`."}
    bank, path, _ = alone(teacher, raw)
    saved = pages.post(f"{path}/edit", form_to(f"{path}/edit", pages.get(f"{path}/edit")))
    assert (saved.status_code, teacher.items(bank)[raw["code"]]["revision"]) == (200, 1)


def test_a_gap_is_written_as_its_answer_and_keeps_its_fields_among_new_ones(teacher, pages):
    bank = teacher.bank([])
    new, redraw = f"/banks/{bank}/items/new", f"/banks/{bank}/editor"
    written = {"kind": "gaps", "code": "c", "stem": "Each face is a [[square]]."}
    form = form_to(new, pages.post(redraw, written))
    assert form["stem"] == ["Each face is a [[#1]]."]
    form |= {"gap-1-kind": "choice", "gap-1-option-2": "circle"}
    form["stem"] = "Of [[6]] faces and [[]] edges, each is a [[#1]]."
    refused = pages.post(new, form)
    assert re.search(r'id="gap-2-answers-error"[^>]*>Type the right answer', refused.text)
    form = form_to(new, refused)
    form["stem"] = form["stem"][0].replace(" and [[#2]] edges", "")
    assert pages.post(new, form).status_code == 200
    item = parse_item(teacher.items(bank)["c"]).stored()
    assert item["stem"] == "Of [[1]] faces, each is a [[2]]."
    assert item["gaps"] == parse_item(GAPS).stored()["gaps"][:2]


@pytest.mark.parametrize(
    ("raw", "place"), [(GAPS, "gap-2-option-1"), (MATCH, "match-2"), (ORDER, "entry-1")]
)
def test_an_image_goes_in_any_of_their_texts_and_is_shown(teacher, pages, client, raw, place):
    _, path, test = alone(teacher, raw)
    form = form_to(f"{path}/edit", pages.get(f"{path}/edit"))
    form |= {"image_place": place, "image_alt": "A dot"}
    assert pages.post(f"{path}/edit", form, files={"image": ("a.png", png())}).status_code == 200
    assert 'alt="A dot"' in client.post(f"/t/{test}", data={"examinee": "Student 01"}).text


def test_they_are_found_by_their_keys(teacher):
    bank = teacher.bank([GAPS, MATCH, ORDER])
    for word, code in {"dice": "cube", "circle": "cube", "Chile": "cities", "pupa": "moth"}.items():
        assert [one["code"] for one in teacher.get(f"/banks/{bank}/items?q={word}")["data"]] == [
            code
        ]


def sit(client, test):
    """The question's page, the address of its form, and the form's fields."""
    page = client.post(f"/t/{test}", data={"examinee": "Student 01"})
    action = re.search(r'action="(/attempts/[^"]+/answers/1)"', page.text)[1]
    return page, action, form_to(action, page)


def test_gaps_that_are_asked_again_keep_all_that_was_typed(teacher, client):
    page, action, _ = sit(client, alone(teacher, GAPS)[2])
    square = re.search(r'value="(\w+)">square', page.text)[1]
    sent = {"gap-1": ["six"], "gap-2": [square], "gap-3": ['"<b>']}
    again = client.post(action, data=sent)
    assert (again.status_code, form_to(action, again)) == (422, sent)
    assert re.findall(r'name="([\w-]+)"[^>]*aria-invalid', again.text) == ["gap-1"]
    review = client.post(action, data=sent | {"gap-1": ""}).text
    assert "1 of 3 marks" in review and "Left empty" in review and "<b>" not in review


def test_an_order_is_given_without_javascript_by_places(teacher, client):
    page, action, _ = sit(client, alone(teacher, ORDER)[2])
    entries = re.findall(r'name="(place-\w+)"[^>]*Place of (\w+)', page.text)
    twice = {name: ["1"] for name, _ in entries}
    again = client.post(action, data=twice)
    assert "a place of its own" in again.text and form_to(action, again) == twice
    places = {name: ORDER["sequence"].index(entry) + 1 for name, entry in entries}
    assert "2 of 2 marks" in client.post(action, data=places).text


@pytest.mark.parametrize(
    ("raw", "other"),
    [
        (GAPS, {"gaps": [{"kind": "number", "answers": ["-123456.5"]}, *GAPS["gaps"][1:]]}),
        (
            MATCH,
            {
                "pairs": [p | {"right": "Chile"} for p in MATCH["pairs"]],
                "decoys": ["Peru", "Norway"],
            },
        ),
        (ORDER | {"sequence": ["a", "b"]}, {"sequence": ["b", "a"]}),
        (PARTIAL, {"options": [one | {"correct": True} for one in PARTIAL["options"]]}),
    ],
    ids=["gaps", "match", "order", "multi"],
)
def test_another_key_gives_the_same_page_and_reply(teacher, client, monkeypatch, raw, other):
    monkeypatch.setattr("random.shuffle", list.reverse)
    seen = set()
    for item in (raw, raw | other):
        test = alone(teacher, item)[2]
        both = sit(client, test)[0].text + str(teacher.start(test).state["question"])
        seen.add(re.sub(r"[0-9a-f]{20}|[0-9a-f]{6}(?=p?\d\d)", "", both))
    assert len(seen) == 1


def test_an_answer_is_tried_without_saving_or_javascript(teacher, pages):
    bank = teacher.bank([])
    new, redraw = f"/banks/{bank}/items/new", f"/banks/{bank}/editor"
    page = pages.post(redraw, {"kind": "gaps", "stem": "[[6]] faces, each a [[square]]"})
    state = unescape(re.search(r'name="try" value="([^"]+)"', page.text)[1])
    form = form_to(new, page) | {"try": state, "try-gap-1": "12/2", "try-gap-2": "oval"}
    assert "1 of 2 marks" in pages.post(redraw, form).text
    assert "Gap 1: " in pages.post(redraw, form | {"try-gap-1": "six"}).text
    for outdated in ({"stem": "[[#1]] faces"}, {"try": state[:-1]}):
        assert "try-marks" not in pages.post(redraw, form | outdated).text
    assert teacher.items(bank) == {}


def test_the_trial_has_no_button_that_would_save(teacher, pages):
    written = {"kind": "gaps", "stem": "[[2x + 1]], [[H2O]], [[x-ray]], [[a]] and [[-3/4]]"}
    page = pages.post(f"/banks/{teacher.bank([])}/editor", written).text
    kinds = re.findall(r'name="gap-\d-kind".*?value="(\w+)" selected', page, re.S)
    assert kinds == ["expression", "text", "text", "text", "number"]
    buttons = re.findall(
        "<button[^>]*>",
        page[page.index('id="try"') : page.index("</form>", page.index('id="try"'))],
    )
    assert all("formaction" in one or 'type="button"' in one for one in buttons)


def test_a_gap_may_be_typed_in_wide_brackets_and_with_other_spellings(teacher, pages_of):
    bank = teacher.bank([])
    stem = "私［［は｜が］］ and [[ goes | walks ]] and [[|x|]]"
    pages_of(teacher).post(f"/banks/{bank}/items/new", {"kind": "gaps", "stem": stem})
    [item] = teacher.items(bank).values()
    assert [gap["answers"] for gap in item["gaps"]] == [["は", "が"], ["goes", "walks"], ["|x|"]]
