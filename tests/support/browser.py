"""Real Chromium, found on the PATH."""

import re
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

from tests.support.needs import missing

PHONE = {"width": 360, "height": 740}
DESKTOP = {"width": 1200, "height": 800}
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
_MARGINS = dict.fromkeys(("top", "right", "bottom", "left"), "12mm")


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        missing("Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=QUIET)


@pytest.fixture
def page(browser):
    with browser.new_context(locale="en") as context:
        yield context.new_page()


@contextmanager
def next_page(page):
    """Waits until the next page is there, whether it is loaded or put in this one's place."""
    page.evaluate("document.body.dataset.left = ''")
    yield
    page.locator("body:not([data-left])").wait_for(state="attached")
    page.wait_for_load_state()


def go(target):
    """Click, and wait for the next page, even if a script leads to it."""
    in_place = target.first.evaluate("one => one.form?.hasAttribute('data-in-place')")
    with next_page(target.page) if in_place else target.page.expect_event("load"):
        target.first.click()


def press(page, button):
    go(page.get_by_role("button", name=button, exact=True))


def follow(page, link):
    go(page.get_by_role("link", name=link, exact=True))


def printed_pages(page, paper="A4"):
    return len(re.findall(rb"/Type /Page\b", page.pdf(format=paper, margin=_MARGINS)))


def choose_file(page, label, name, content):
    data = content.encode() if isinstance(content, str) else content
    page.get_by_label(label).set_input_files({"name": name, "mimeType": "text/csv", "buffer": data})
