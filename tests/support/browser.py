"""Real Chromium, found on the PATH."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.support.needs import missing

PHONE = {"width": 360, "height": 740}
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
