"""Saying what a question table's columns hold, on the page and over REST."""

import re
from html import unescape

from tests.support.banks import import_items

UNKNOWN = "Pergunta,Certa,Errada,Outra\nQuanto?,7,6,8\n"


def right_options(teacher, bank):
    items = teacher.items(bank).values()
    return [option["text"] for item in items for option in item["options"] if option["correct"]]


def test_rest_gives_the_layout_to_edit_and_takes_it_back(teacher):
    bank = teacher.bank([])
    (error,) = import_items(teacher, bank, UNKNOWN, status=422)["errors"]
    layout = error["layout"].replace("B-D=ignore", "B=answer,C-D=wrong")
    assert import_items(teacher, bank, UNKNOWN, layout=layout, dry_run=True)["layout"] == layout
    assert (
        import_items(teacher, bank, UNKNOWN, layout="B=x", status=422)["errors"][0]["where"]
        == "layout"
    )
    import_items(teacher, bank, UNKNOWN, layout=layout)
    assert right_options(teacher, bank) == ["7"]


def test_the_page_asks_what_each_column_holds(teacher, pages_of):
    bank, pages = teacher.bank([]), pages_of(teacher)
    asked = pages.post(f"/banks/{bank}/uploads/items", files={"items": ("q.csv", UNKNOWN)})
    assert "No column holds the keys" in asked.text and "--layout" not in asked.text
    form = dict(re.findall(r'name="(shown_\w+)" value="([^"]*)"', asked.text))
    form |= re.findall(r'name="(layout_\w+)">.*?value="(\w+)" selected', asked.text, re.DOTALL)
    assert (form["layout_A"], form["layout_header"]) == ("question", "1")
    form |= {"layout_B": "answer", "layout_C": "wrong", "layout_D": "wrong"}
    answered = pages.get(asked.url.copy_merge_params(form))
    pages.post(unescape(re.search(r'action="([^"]+layout_B[^"]+)"', answered.text)[1]))
    assert right_options(teacher, bank) == ["7"]
