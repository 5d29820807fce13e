"""A file that meets the questions which a bank already has."""

import re
from html import unescape

import pytest

from tests.support.banks import fields_of, import_items
from tests.support.quizzes import png

WEEK_1 = """ID,Question,A,B,C,Answer
1,Capital of Spain?,Madrid,Lisbon,Rome,A
2,Capital of Italy?,Madrid,Lisbon,Rome,C
3,Capital of Portugal?,Madrid,Lisbon,Rome,B
"""
WEEK_2 = """ID,Question,A,B,C,Answer
1,Longest river?,Nile,Seine,Po,A
2,Highest mountain?,K2,Everest,Fuji,B
3,Largest ocean?,Pacific,Indian,Arctic,A
4,Largest desert?,Gobi,Sahara,Namib,B
"""
UNCODED = re.sub(r"(?m)^\w+,", "", WEEK_1)


def bank_of(teacher, sheet):
    bank = teacher.bank([])
    import_items(teacher, bank, sheet)
    return bank


def stems(teacher, bank):
    return {code: item["stem"] for code, item in teacher.items(bank).items()}


def test_the_page_shows_old_beside_new_and_adds_unless_told_to_replace(teacher, pages_of):
    pages, bank = pages_of(teacher), bank_of(teacher, WEEK_1)
    before = stems(teacher, bank)

    def upload():
        return pages.post(f"/banks/{bank}/uploads/items", files={"items": ("week2.csv", WEEK_2)})

    preview = upload()
    assert re.search(r"(?s)Stays in the bank.*?Spain.*?Is added.*?Longest river", preview.text)
    link = unescape(re.search(r'href="(\?[^"]*)">Replace the old', preview.text)[1])
    assert "They will replace" in pages.get(preview.url.path + link).text
    pages.post(preview.url.path)
    after = stems(teacher, bank)
    assert list(after) == ["1", "2", "3", "1-2", "2-2", "3-2", "4"]
    assert before.items() <= after.items()
    assert "would change nothing" in upload().text


@pytest.mark.parametrize("code", ["1", "4"])
def test_an_import_overwrites_nothing_that_was_saved_after_its_preview(teacher, pages_of, code):
    pages, bank = pages_of(teacher), bank_of(teacher, WEEK_1)
    path = pages.post(f"/banks/{bank}/uploads/items", files={"items": ("w.csv", WEEK_2)}).url.path
    path += "?taken_codes=replace"
    form = {"previewed": fields_of(pages.get(path))["previewed"]}
    teacher.post(
        f"/banks/{bank}/items", [teacher.items(bank)["1"] | {"code": code, "stem": "Ours"}]
    )
    refused = pages.post(path, form)
    assert (refused.status_code, stems(teacher, bank)[code]) == (409, "Ours")
    assert re.search(r"(?s)Nothing was imported.*In the bank.*Ours", refused.text)

    teacher.post(f"/banks/{bank}/items", [teacher.items(bank)["2"] | {"code": "unrelated"}])
    pages.post(path, {"previewed": fields_of(refused)["previewed"]})
    assert stems(teacher, bank)[code] != "Ours"


def test_a_replaced_question_inherits_neither_answers_nor_values(teacher):
    bank = bank_of(teacher, WEEK_1)
    teacher.post(f"/banks/{bank}/items", [teacher.items(bank)["1"] | {"b": 2.0, "prior": None}])
    teacher.import_responses(bank, "id,1,2\na,A,C\nb,B,C\n")
    first = import_items(teacher, bank, WEEK_2, dry_run=True)["preview"][0]
    assert (first["before"]["stem"], first["replaces"]) == ("Capital of Spain?", True)
    reply = import_items(teacher, bank, WEEK_2)
    assert reply["replaced"] == reply["started_afresh"] == ["1", "2", "3"]
    item = teacher.items(bank)["1"]
    assert (item["stem"], item["answer_count"], item["b"]) == ("Longest river?", 0, 0)


def test_rows_that_were_renumbered_are_not_added_twice(teacher):
    bank = bank_of(teacher, WEEK_1)
    head, *rows = UNCODED.splitlines()
    rows = enumerate(["Longest river?,Nile,Seine,Po,A", *rows], 1)
    sheet = "\n".join([f"ID,{head}", *(f"{number},{row}" for number, row in rows)])
    reply = import_items(teacher, bank, sheet, taken_codes="add")
    assert (reply["created"], reply["revised"], reply["added_as"]) == (1, 0, {"1": "1-2"})


@pytest.mark.parametrize(
    ("right", "typo"),
    [
        ("Capital of Spain", "Captial of Spian"),
        ("Italy?,Madrid", "Italy?,Madrod"),
        ("Lisbon", "Lisbn"),
    ],
)
def test_a_mended_typo_makes_no_duplicate(teacher, right, typo):
    bank = bank_of(teacher, UNCODED.replace(right, typo))
    codes = list(teacher.items(bank))
    for revised in (UNCODED.count(right), 0):
        reply = import_items(teacher, bank, UNCODED)
        assert (reply["created"], reply["revised"], reply["started_afresh"]) == (0, revised, [])
    assert list(teacher.items(bank)) == codes


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("What is 2+2?,,,,4", "What is 2*2?,,,,4"),
        ("Iran is in Asia.,,,,true", "Iraq is in Asia.,,,,true"),
        ("Which is prime?,4,6,7,C", "Which is prime?,4,6,11,C"),
    ],
)
def test_a_similar_question_in_another_file_is_added(teacher, one, other):
    bank = bank_of(teacher, f"Question,option A,option B,option C,Answer\n{one}\n")
    sheet = f"Question,option A,option B,option C,Answer\n{other}\n"
    assert import_items(teacher, bank, sheet)["created"] == 1


@pytest.mark.parametrize("sheet", [WEEK_1, UNCODED])
@pytest.mark.parametrize("edit", ["Spain?", "Spain??", "_Spain_?"])
def test_a_sheet_sent_again_keeps_what_it_cannot_hold(teacher, sheet, edit):
    bank = bank_of(teacher, sheet)
    url = teacher.post(f"/banks/{bank}/images", files={"file": ("a.png", png())})["url"]
    code, item = next(iter(teacher.items(bank).items()))
    item["stem"] += f"\n\n![A map]({url})"
    item["options"][0]["text"] += f" ![A square]({url})"
    item |= {"text_format": "markdown", "explanation": "So.", "topic": "maps", "shuffle": False}
    teacher.post(f"/banks/{bank}/items", [item])
    for revised in (edit != "Spain?", 0):
        reply = import_items(teacher, bank, sheet.replace("Spain?", edit))
        assert (reply["created"], reply["revised"], reply["started_afresh"]) == (0, revised, [])
    item = teacher.items(bank)[code]
    shown = teacher.post(f"/banks/{bank}/previews", item)
    assert edit in shown["stem_html"] and url in shown["stem_html"]
    assert url in shown["options_html"][0] and "So." in shown["explanation_html"]
    assert (item["topic"], item["shuffle"]) == ("maps", False)


def test_a_preview_says_what_an_update_would_remove(teacher, pages_of):
    head = "code,question,option A,option B,option C,answer,explanation\n"
    bank, sheet = bank_of(teacher, head + "x,Why?,p,q,r,A,So.\n"), head + "x,Why?,p,q,,A,\n"
    [entry] = import_items(teacher, bank, sheet, dry_run=True)["preview"]
    assert entry["removes"] == ["explanation", "option"]
    page = pages_of(teacher).post(f"/banks/{bank}/uploads/items", files={"items": ("a.csv", sheet)})
    assert "Importing would remove: the explanation, an option" in page.text


def test_restoring_undoes_a_replacement(teacher):
    bank = bank_of(teacher, WEEK_1)
    teacher.import_responses(bank, "id,1,2\na,A,C\nb,B,C\n")
    edit = {"b": 2.0, "prior": None, "explanation": "So."}
    teacher.post(f"/banks/{bank}/items", [teacher.items(bank)["1"] | edit])
    before = teacher.items(bank)["1"]
    import_items(teacher, bank, WEEK_2)
    restored = teacher.post(f"/banks/{bank}/items/{before['id']}/revisions/2/restore")
    assert restored == before | {"revision": 4}
