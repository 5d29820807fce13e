from dataclasses import replace

import numpy as np
import pytest
from axe_playwright_python.sync_playwright import Axe

from hakari import calibrate
from tests.support.browser import PHONE
from tests.support.command_line import simulated_form

OUTSIDE_ITS_CARD = """[...document.querySelectorAll('article .chart text')].filter(text => {
    const box = text.getBoundingClientRect();
    const card = text.closest('article').getBoundingClientRect();
    return box.left < card.left || box.right > card.right || box.height < 11;
}).map(text => text.textContent)"""


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_the_report_is_readable_on_a_phone(page, scheme):
    responses = simulated_form(52, 5)
    responses.marks[responses.item == 0] = 1
    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme=scheme)
    seconds = np.where(np.arange(52)[:, None], 30 + np.arange(260).reshape(52, 5) % 7, 3)
    marks = responses.marks.reshape(52, 5)
    fit = calibrate(marks, group=["x" * 60, "y"] * 26, seconds=seconds, trace=True)
    page.set_content(replace(fit, name="a" * 80).report())
    page.get_by_text("The curve of every question").click()
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    assert page.evaluate(OUTSIDE_ITS_CARD) == []
    assert [violation["id"] for violation in Axe().run(page).response["violations"]] == []
