"""Real Chromium, found on the PATH."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support.needs import missing

PHONE = {"width": 360, "height": 740}
DESKTOP = {"width": 1200, "height": 800}
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        missing("Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=_QUIET)


@pytest.fixture
def page(browser):
    with browser.new_context(locale="en") as context:
        yield context.new_page()


def press(page, button):
    """Send a form, and wait for the page that answers it."""
    with page.expect_navigation():
        page.get_by_role("button", name=button, exact=True).first.click()


def follow(page, link):
    with page.expect_navigation():
        page.get_by_role("link", name=link, exact=True).first.click()


def choose_file(page, label, name, content):
    data = content.encode() if isinstance(content, str) else content
    page.get_by_label(label).set_input_files({"name": name, "mimeType": "text/csv", "buffer": data})
