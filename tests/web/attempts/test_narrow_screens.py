"""What must stay readable on a small phone."""

from tests.support.api import Caller, add_user
from tests.support.browser import PHONE, press

LONG = "x^5 + 5x^4y + 10x^3y^2 + 10x^2y^3 + 5xy^4 + y^5 - 1000"
CUT_OFF = """() => [...document.querySelectorAll(".question-text, .question-text *")]
    .filter(one => one.clientWidth && one.matches("span, div, p, math")
        && one.scrollWidth > one.clientWidth + 1).map(one => one.outerHTML)"""
LINES = """elements => elements.map(one => {
    const text = document.createRange();
    text.selectNodeContents(one);
    return new Set([...text.getClientRects()].map(box => box.top)).size;
})"""


def test_long_formulas_wrap_and_level_names_stay_whole(server, database, page):
    teacher = Caller(server.client, add_user(database, "teacher"))
    options = [{"text": f"${LONG} {end}$", "correct": end == "+ 1"} for end in ("+ 1", "- 1")]
    item = {
        "code": "q",
        "kind": "choice",
        "stem": f"Is ${LONG}$, or $${LONG}$$",
        "options": options,
    }
    names = ["Unsatisfactory", "Developing", "Satisfactory", "Accomplished", "Distinguished"]
    levels = [
        {"name": name, "min_theta": at - 2.5 if at else None} for at, name in enumerate(names)
    ]
    test_id = teacher.test(teacher.bank([item]), length=1, levels=levels)
    page.set_viewport_size(PHONE)
    page.goto(teacher.get(f"/tests/{test_id}")["url"])
    page.get_by_label("Your name").fill("Student 01")
    press(page, "Start")
    page.evaluate("document.fonts.ready")
    assert page.locator("math").count() == 4
    assert page.evaluate(CUT_OFF) == []
    press(page, "I don't know")
    assert page.locator(".level bdi, .scale bdi").evaluate_all(LINES) == [1] * 6
