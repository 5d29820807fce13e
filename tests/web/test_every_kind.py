"""In Chromium, on a phone and by keyboard alone: write, sit and review a question of every kind."""

import pytest
from playwright.sync_api import expect

from hakari.questions.item import KINDS
from hakari.web.http.staff import LOGIN_COOKIE
from tests.support.accessibility import faults_on
from tests.support.browser import PHONE, next_page
from tests.support.site import login_secret, on_loopback

_TICK = " "
# What the teacher types, field by field, and what the examinee does. None presses a button.
WRITTEN = {
    "choice": {"Option 1": "$x^2$", "Right: option 1": _TICK, "Option 2": "no"},
    "multi": {
        **{"Option 1": "2", "Right: option 1": _TICK, "Option 2": "3", "Right: option 2": _TICK},
        **{"Option 3": "4", "Give partial credit": _TICK},
    },
    "number": {"Right answers": "3/4"},
    "text": {"Right answers": "Paris"},
    "expression": {"Right answers": "(x-1)(x+2)", "Form of the answer": "Fact"},
    "gaps": {
        "Question": "Of kind gaps. A cube has [[6]] faces, each a [[square]] of [[a^2]].",
        "Set up the gaps": None,
        "#gap-2-kind": "Choose",
        "#gap-2-option-2": "circle",
    },
    "match": {"Prompt 1": "Peru", "Match 1": "Lima", "Prompt 2": "Norway", "Match 2": "Oslo"},
    "order": {"Entry 1": "egg", "Entry 2": "larva", "Entry 3": "moth"},
}
ANSWERED = {
    "choice": {"[name=choice]": _TICK},
    "multi": {"2": _TICK},
    "number": {"Your answer": "0.75"},
    "text": {"Your answer": "paris"},
    "expression": {"Your answer": "(x+2)(x-1)"},
    "gaps": {"Gap 1": "6\n", "Gap 2": "circle", "Gap 3": "a*a"},
    "match": {"Peru": "Lima", "Norway": "Oslo"},
    "order": {"Move up: egg": _TICK * 2, "Move down: moth": _TICK * 2},
}
MARKS = {"multi": "1 of 2", "gaps": "2 of 3", "match": "2 of 2", "order": "2 of 2"}


@pytest.fixture
def page(browser, client, database, teacher):
    with (
        on_loopback(client) as url,
        browser.new_context(locale="en", base_url=url, viewport=PHONE) as context,
    ):
        secret = login_secret(database, teacher.token)
        context.add_cookies([{"name": LOGIN_COOKIE, "value": secret, "url": url}])
        context.set_default_timeout(10_000)
        yield context.new_page()


def tab_to(target):
    """By Tab or Shift+Tab, whichever way it lies."""
    way = """(one) => one === document.activeElement ? "" :
        one.compareDocumentPosition(document.activeElement) & 2 ? "Tab" : "Shift+Tab" """
    element = target.filter(visible=True).first.element_handle()
    for _ in range(60):
        if not (key := element.evaluate(way)):
            return
        target.page.keyboard.press(key)
    pytest.fail(f"The keyboard does not reach {target}")


def enter(page, fields):
    for name, keys in fields.items():
        if keys is None:
            tab_to(page.get_by_role("button", name=name, exact=True))
            with next_page(page):
                page.keyboard.press("Enter")
            continue
        labelled = page.get_by_label(name, exact=name != "Give partial credit")
        tab_to(page.locator(name) if name[0] in "#[" else labelled)
        page.keyboard.type(keys)


def check(page):
    assert faults_on(page) == []
    page.set_viewport_size(PHONE)


def test_a_question_of_every_kind_is_written_sat_and_reviewed(page, teacher):
    bank = teacher.bank([])
    page.goto(f"/banks/{bank}/items/new")
    for place, kind in enumerate(KINDS):
        tab_to(page.locator("[name=kind]:checked"))
        for _ in range(place):
            page.keyboard.press("ArrowDown")
        enter(page, {"Question": f"Of kind {kind}."} | WRITTEN[kind])
        if kind == "gaps":
            page.reload()  # its draft brings the gaps' fields back
            expect(page.locator("#gap-2-option-2")).to_have_value("circle")
            expect(page.locator("#try select")).to_be_attached()
            enter(page, {"#try summary": _TICK, "#try-gap-1": "12/2\n"})
            expect(page.locator("#try-marks")).to_have_text("1 of 3 marks")
        if kind in MARKS:
            check(page)
        enter(page, {"Save and write another": None})
    codes = {item["kind"]: code for code, item in teacher.items(bank).items()}

    page.goto(f"/t/{teacher.test(bank, form=[codes[kind] for kind in KINDS], feedback='review')}")
    enter(page, {"Your name": "Student 01", "Start": None})
    for kind in KINDS:
        expect(page.get_by_text(f"Of kind {kind}.")).to_be_visible()
        enter(page, ANSWERED[kind])
        check(page)
        enter(page, {"Send answer": None})

    for kind in list(KINDS)[1:]:
        marks = page.locator("article", has_text=f"Of kind {kind}.").locator("header .tag")
        expect(marks).to_contain_text(MARKS.get(kind, "Right"))
    # The check looks at the first four of a long list only.
    page.evaluate(
        "for (const one of document.querySelectorAll('article')) one.outerHTML = one.innerHTML"
    )
    check(page)
