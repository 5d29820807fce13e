import re
from html import unescape

import pytest
from sqlalchemy import select

from hakari.models import BankItem, Flag
from tests.support.api import choice_item
from tests.support.banks import fields_of
from tests.support.quizzes import png

QUESTIONS = "question,option A,option B,answer\nWhat is $x^2$?,x,y,B\n"


@pytest.fixture
def pages(teacher, pages_of):
    return pages_of(teacher)


def one_item(teacher, item):
    """A new bank with it, and the address of its page."""
    bank = teacher.bank([item])
    return bank, f"/banks/{bank}/items/{teacher.items(bank)[item['code']]['id']}"


def upload(pages, bank, what, data, name="file.csv"):
    return pages.post(f"/banks/{bank}/uploads/{what}", files={what: (name, data)})


def test_a_new_teacher_creates_and_copies_a_bank(pages, teacher):
    landing = pages.get("/banks").text
    assert 'aria-invalid="true"' in pages.post("/banks", {"name": " "}).text
    made = pages.post("/banks", {"name": "<b>Mine"}).text
    assert "no questions yet" in made and "&lt;b&gt;Mine" in made
    copied = pages.post(re.search(r'action="(/banks/\w+/copy)"', landing)[1]).text
    assert "Copy of Starter bank" in copied and "1 to 50 of 96" in copied


def test_the_filter_form_works_with_its_empty_fields(pages, teacher):
    path = f"/banks/{teacher.bank()}"
    found = pages.get(path, params={**fields_of(pages.get(path)), "q": "q1"})
    assert re.findall(r"Item (q\d+)", found.text) == ["q1", "q10", "q11"]
    assert pages.get(f"{path}?sort=colour").status_code == 422


def test_settings_and_deleting(pages, teacher):
    path = f"/banks/{teacher.bank(auto_calibrate=True)}"
    assert pages.post(f"{path}/settings", {"name": ""}).status_code == 422
    pages.post(f"{path}/settings", {"name": "New", "needs_approval": "true"})
    bank = teacher.get(path)
    assert (bank["name"], bank["auto_calibrate"], bank["needs_approval"]) == ("New", False, True)
    assert "Delete the bank" in pages.get(f"{path}/delete").text
    pages.post(f"{path}/delete")
    teacher.get(path, status=404)


@pytest.mark.parametrize(
    "item",
    [
        choice_item("x", stem="\n  a\r\nb\n", shuffle=False, a=1.23456789, b=0.1, c=0.2, se_b=0.05),
        choice_item("x", kind="multi", stem="<p>a &amp; b</p>", text_format="html", topic='"t"'),
        {"kind": "number", "answers": ["3/4", "2 ± 0.5"], "tolerance": 1e-07, "difficulty": "hard"},
        {"kind": "text", "answers": [" a\nb", "c*"], "wildcards": True, "case_sensitive": True},
    ],
)
def test_saving_an_item_unchanged_changes_nothing(pages, teacher, item):
    bank, path = one_item(teacher, {"code": "x", "stem": "Why?", "explanation": "So.", **item})
    before = teacher.items(bank), teacher.get(f"/banks/{bank}")
    saved = pages.post(f"{path}/edit", fields_of(pages.get(f"{path}/edit")))
    assert "was saved" in saved.text
    assert (teacher.items(bank), teacher.get(f"/banks/{bank}")) == before


def test_a_new_item_keeps_what_was_typed_and_never_overwrites(pages, teacher):
    bank = teacher.bank([choice_item("x")])
    path = f"/banks/{bank}/items/new"
    typed = {"stem": "Solve $x$", "option-2": "$\\frac{1$", "option-4": "b", "right-4": "on"}
    form = fields_of(pages.get(path)) | typed
    refused = pages.post(path, form)
    assert (refused.status_code, fields_of(refused) | {"once": form["once"]}) == (422, form)
    assert re.findall(r'id="([\w-]+)-error"', refused.text) == ["option-2"]
    form["option-2"] = "a"
    taken = pages.post(path, form | {"code": "x"})
    assert (taken.status_code, 'id="code-error"' in taken.text) == (409, True)
    assert "<math" in pages.post(path, form | {"difficulty": "easy"}).text
    old, new = teacher.items(bank).values()
    assert (old["stem"], new["b"]) == ("Item x", -1)
    assert new["options"] == [{"text": "a", "correct": False}, {"text": "b", "correct": True}]


def test_a_form_that_was_saved_adds_another_question_only_when_asked(pages, teacher):
    bank = teacher.bank([choice_item("x")])
    path = f"/banks/{bank}/items/new"
    form = fields_of(pages.get(path)) | {"kind": "number", "stem": "2 + 2?", "answers": "5"}
    pages.post(path, form)
    refused = pages.post(path, form | {"stem": "2 + 3?"})
    assert (refused.status_code, len(teacher.items(bank))) == (409, 2)
    assert 'saved, as the question "q2"' in unescape(refused.text)
    pages.post(path, fields_of(refused))
    assert [item["stem"] for item in teacher.items(bank).values()][1:] == ["2 + 2?", "2 + 3?"]


@pytest.mark.parametrize(
    ("given", "typed", "expected"),
    [
        ({"a": 1.5, "b": 1, "c": 0.2}, {"b": "−0.5"}, [1.5, -0.5, 0.2, False]),
        ({"difficulty": "hard"}, {"a": "1.2"}, [1.2, 1, 0.225, True]),
        ({}, {"b": "0"}, [0.8, 0, 0, False]),
    ],
)
def test_a_value_that_is_left_empty_stays(pages, teacher, given, typed, expected):
    bank, path = one_item(teacher, choice_item("x", **given))
    form = fields_of(pages.get(f"{path}/edit"))
    assert 'id="c-error"' in pages.post(f"{path}/edit", form | {"c": "nan"}).text
    pages.post(f"{path}/edit", form | typed)
    item = teacher.items(bank)["x"]
    assert [item[name] for name in ("a", "b", "c", "provisional")] == expected


def test_two_editors_get_a_conflict(pages, teacher):
    bank, path = one_item(teacher, choice_item("x"))
    form = fields_of(pages.get(f"{path}/edit"))
    pages.post(f"{path}/edit", form | {"stem": "Theirs"})
    previewed = fields_of(pages.post(f"/banks/{bank}/editor", form | {"stem": "Mine"}))
    conflict = pages.post(f"{path}/edit", previewed)
    assert (conflict.status_code, teacher.items(bank)["x"]["stem"]) == (409, "Theirs")
    assert "Theirs" in conflict.text
    pages.post(f"{path}/edit", fields_of(conflict))
    assert teacher.items(bank)["x"]["stem"] == "Mine"


@pytest.mark.parametrize(("choice", "kept"), [("keep", 1), ("afresh", 0)])
def test_a_new_key_for_an_answered_item_asks_first(pages, teacher, choice, kept):
    bank, path = one_item(teacher, choice_item("x"))
    teacher.start(teacher.test(bank, length=1)).finish()
    asked = pages.post(f"{path}/edit", fields_of(pages.get(f"{path}/edit")) | {"option-1": "new"})
    assert (asked.status_code, teacher.items(bank)["x"]["revision"]) == (422, 1)
    assert f'href="{path}/key"' in asked.text
    assert pages.post(f"{path}/edit", fields_of(asked)).status_code == 422
    pages.post(f"{path}/edit", fields_of(asked) | {"earlier_answers": choice})
    item = teacher.items(bank)["x"]
    assert (item["revision"], item["answer_count"]) == (2, kept)


@pytest.mark.parametrize("text_format", ["markdown", "html"])
def test_an_image_needs_to_be_safe_and_described(pages, teacher, text_format):
    bank, path = one_item(teacher, choice_item("x", text_format=text_format))
    form, alt = fields_of(pages.get(f"{path}/edit")), 'A "dot" [1] at $2 * <b> $x$ `y`'

    def add(data, **typed):
        return pages.post(f"/banks/{bank}/editor", form | typed, files={"image": ("a.png", data)})

    assert 'id="image-error"' in add(b"<svg/>", image_alt=alt).text
    assert 'id="image_alt-error"' in add(png()).text
    shown = pages.post(f"{path}/edit", fields_of(add(png(), image_alt=alt, image_place="option-2")))
    image = re.search(r'<img(?=[^>]* src="(/images/\w+)")(?=[^>]* alt="([^"]*)")', shown.text)
    assert (pages.get(image[1]).content, unescape(image[2])) == (png(), alt)


def test_a_draft_is_previewed_with_its_faults(pages, teacher):
    path = f"/banks/{teacher.bank([])}/editor"
    draft = {"kind": "number", "stem": "$x^2$ <script> $\\frac{1$", "answers": "3/"}
    html = pages.post(f"{path}/preview", draft).text
    assert "<math" in html and "&lt;script&gt;" in html and "notice warn" in html
    assert "option-5" in fields_of(
        pages.post(path, {f"option-{n}": "" for n in "1234"} | {"more": "option"})
    )


def test_a_flagged_item_leads_to_its_key_or_back_into_use(pages, teacher, database, clock):
    bank, path = one_item(teacher, choice_item("x"))
    with database.writing() as session:
        item_pk = session.scalars(select(BankItem.pk).filter_by(bank_id=bank)).one()
        found = {"kind": "wrong_key", "detail": "Look again.", "suggested": {"choice": [2]}}
        session.add(Flag(item_pk=item_pk, raised_at=clock(), **found))
    assert "Check the key" in pages.get(f"/banks/{bank}?state=flagged").text
    shown = pages.get(path).text
    assert all(
        words in shown for words in ("is resting", "Look again.", f"{path}/key?suggested=replace")
    )
    assert "is resting" not in pages.post(f"{path}/serve-again").text
    assert "is retired" in pages.post(f"{path}/retire").text
    pages.post(f"{path}/restore")
    assert not teacher.items(bank)["x"]["resting"]


def test_an_upload_is_previewed_and_then_saved(pages, teacher):
    bank = teacher.bank([])
    preview = upload(pages, bank, "items", (QUESTIONS + "Größe?,x,y,Z\n").encode("cp1252"))
    assert all(words in preview.text for words in ("<math", "Windows-1252", "Import the rest"))
    assert (pages.post(preview.url.path).status_code, teacher.items(bank)) == (422, {})
    assert "New questions: 1" in pages.post(preview.url.path, {"partial": "true"}).text
    assert pages.get(preview.url.path).status_code == 404
    assert "would change nothing" in upload(pages, bank, "items", QUESTIONS).text
    assert "cannot be imported" in upload(pages, bank, "items", b"\0\1\2").text
    assert 'id="items-error"' in pages.post(f"/banks/{bank}/uploads/items").text


def test_an_ambiguous_upload_asks(pages, teacher):
    bank = teacher.bank([choice_item("x")])
    asked = upload(pages, bank, "items", "item,a,b,c,d\nx,1.7,0.5,0,1\n")
    answered = pages.get(asked.url.path + re.search(r'href="(\?scale_constant=1)"', asked.text)[1])
    pages.post(re.search(r'action="([^"]+\?scale[^"]+)"', answered.text)[1])
    assert teacher.items(bank)["x"]["a"] == 1


def test_an_upload_waits_a_day_for_the_one_who_sent_it(pages, pages_of, teacher, admin, clock):
    path = upload(pages, teacher.bank([]), "items", QUESTIONS).url.path
    assert pages_of(admin).get(path).status_code == 404
    clock.advance(hours=25)
    assert pages_of(teacher).get(path).status_code == 404


def test_answers_are_uploaded_and_removed(pages, teacher):
    bank = teacher.bank()
    refused = upload(pages, bank, "responses", "id,q0,other\na,1,0\nb,0,1\n", "<b>.csv")
    assert "The bank has no question" in refused.text
    listed = pages.post(f"{refused.url.path}?ignore=other").text
    assert "&lt;b&gt;.csv" in listed and teacher.items(bank)["q0"]["answer_count"] == 2
    pages.post(re.search(r'href="([^"]+/remove)"', listed)[1])
    assert teacher.items(bank)["q0"]["answer_count"] == 0


def test_an_export_first_says_what_it_lacks(pages, teacher):
    path = f"/banks/{teacher.bank()}/files/export/items"
    assert len(pages.get(path).json()) == 12
    assert "no place for a, b" in pages.get(f"{path}?format=gift").text
    assert (
        "attachment" in pages.get(f"{path}?format=gift&anyway=true").headers["content-disposition"]
    )


def test_the_starter_bank_is_read_only_and_anothers_is_missing(pages_of, teacher, colleague):
    pages = pages_of(colleague)
    starter = next(one["id"] for one in teacher.get("/banks")["data"] if one["starter"])
    for bank, seen, changed in ((teacher.bank(), 404, 404), (starter, 200, 403)):
        home = f"/banks/{bank}"
        item = f"{home}/items/{next(iter(teacher.items(bank).values()))['id']}"
        assert {pages.get(path).status_code for path in (home, item)} == {seen}
        forms = (f"{item}/edit", f"{home}/items/new", f"{home}/settings", f"{home}/delete")
        assert {pages.get(path).status_code for path in (*forms, f"{home}/files")} == {changed}
        acts = (*forms, f"{item}/retire", f"{home}/editor", f"{home}/uploads/items")
        assert {pages.post(path).status_code for path in acts} == {changed}


@pytest.mark.parametrize("path", ["templates/items?format=csv", "export/items?format=csv"])
def test_a_japanese_page_gives_japanese_headings(pages, teacher, path):
    address = f"/banks/{teacher.bank()}/files/{path}"
    assert "問題文,選択肢 A" in pages.get(address, headers={"Accept-Language": "ja"}).text


@pytest.mark.parametrize(
    ("typed", "field"),
    [
        ({"right-2": "on"}, "options"),
        ({"option-3": "right"}, "option-3"),
        ({"kind": "text", "answers": "$3x^2$"}, "answers"),
        ({"stem": "Expand $x^3 $"}, "stem"),
    ],
)
def test_the_editor_asks_once_about_a_probable_slip(pages, teacher, typed, field):
    bank, path = one_item(teacher, choice_item("x"))
    asked = pages.post(f"{path}/edit", fields_of(pages.get(f"{path}/edit")) | typed)
    assert f'id="{field}-error"' in asked.text
    assert pages.post(f"{path}/edit", fields_of(asked)).status_code == 422
    meant = re.search(r'name="meant" value="([^"]+)"', asked.text)[1]
    pages.post(f"{path}/edit", fields_of(asked) | {"meant": meant})
    pages.post(f"{path}/edit", fields_of(pages.get(f"{path}/edit")) | {"explanation": "So."})
    assert teacher.items(bank)["x"]["revision"] == 3


def test_two_authors_at_once_get_a_code_each(pages, teacher):
    bank = teacher.bank([choice_item("q2")])
    path = f"/banks/{bank}/items/new"
    for form in [fields_of(pages.get(path)) for _ in range(2)]:
        pages.post(path, form | {"kind": "text", "stem": "Why?", "answers": "so"})
    assert list(teacher.items(bank)) == ["q2", "q3", "q4"]


def test_a_chosen_image_outlasts_a_refused_save(pages, teacher):
    bank, path = one_item(teacher, choice_item("x"))
    form = fields_of(pages.get(f"{path}/edit"))
    refused = pages.post(f"{path}/edit", form, files={"image": ("a.png", png())})
    assert 'id="image_alt-error"' in refused.text
    pages.post(f"{path}/edit", fields_of(refused) | {"image_alt": "A dot"})
    assert "![A dot](/images/" in teacher.items(bank)["x"]["stem"]


def test_a_small_tolerance_is_shown_without_an_exponent(pages, teacher):
    item = {"code": "x", "kind": "number", "stem": "?", "answers": [2e-05], "tolerance": 1e-05}
    _, path = one_item(teacher, item)
    for shown in (pages.get(path + end).text for end in ("", "/edit", "/key")):
        assert "0.00001" in shown and not re.search(r"\b\de-05", shown)


@pytest.mark.parametrize("tolerance", ["0.1", "0..", "-1"])
def test_the_preview_shows_a_half_typed_number_key(teacher, pages_of, tolerance):
    sent = {"kind": "number", "stem": "Half?", "answers": "1/2\r\n3/", "tolerance": tolerance}
    shown = pages_of(teacher).post(f"/banks/{teacher.bank([])}/editor/preview", sent).text
    assert "<bdi>1/2" in shown and "<bdi>3/" in shown


def test_the_editor_refuses_sound_and_keeps_what_was_typed(pages, teacher):
    bank, path = one_item(teacher, choice_item("x"))
    typed = {"text_format": "html", "stem": "Listen: <audio src=a.mp3></audio>"}
    refused = pages.post(f"{path}/edit", fields_of(pages.get(f"{path}/edit")) | typed)
    assert (refused.status_code, "It needs sound" in refused.text) == (422, True)
    assert (fields_of(refused)["stem"], 'name="meant"' in refused.text) == (typed["stem"], False)
    assert teacher.items(bank)["x"]["revision"] == 1
