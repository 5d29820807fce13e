"""Saying what a question table's columns hold, on the page and over REST."""

import re

from tests.support.banks import import_items

UNKNOWN = "Pergunta,Certa,Errada,Outra\nQuanto?,7,6,8\n"


def form_of(page):
    hidden = re.findall(r'name="(shown_\w+)" value="([^"]*)"', page.text)
    chosen = re.findall(r'name="(layout_\w+)">.*?value="(\w+)" selected', page.text, re.DOTALL)
    return dict(hidden + chosen)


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
    roles = {"layout_B": "answer", "layout_C": "wrong", "layout_D": "wrong"}
    shown = pages.post(asked.url.path, form_of(asked) | roles | {"again": ""})
    # A role that is changed just before Import is shown first, and not dropped.
    swapped = {"layout_B": "wrong", "layout_C": "answer"}
    shown = pages.post(str(shown.url), form_of(shown) | swapped)
    assert teacher.items(bank) == {}
    pages.post(str(shown.url), form_of(shown))
    assert right_options(teacher, bank) == ["6"]
