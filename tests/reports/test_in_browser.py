import pytest
from axe_playwright_python.sync_playwright import Axe

from hakari.formats.responses.reading import read_responses
from hakari.reports.pages import report_on_file
from tests.support.browser import PHONE
from tests.support.command_line import as_csv, simulated_form

OUTSIDE_ITS_CARD = """[...document.querySelectorAll('article .chart text')].filter(text => {
    const box = text.getBoundingClientRect();
    const card = text.closest('article').getBoundingClientRect();
    return box.left < card.left || box.right > card.right || box.height < 11;
}).map(text => text.textContent)"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_report_is_readable_on_a_phone(page, scheme):
    responses = simulated_form(20, 4)
    responses.marks[responses.item == 0] = 1
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme=scheme)
    page.set_content(report_on_file(read_responses(as_csv(responses), "a.csv"), "a" * 80))
    page.get_by_text("The curve of every question").click()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert page.evaluate(OUTSIDE_ITS_CARD) == []
    assert [violation["id"] for violation in Axe().run(page).response["violations"]] == []
