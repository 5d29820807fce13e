import gc
import os
from pathlib import Path

import pytest

from tests.support.needs import missing

pytest_plugins = [
    "tests.support.databases",
    "tests.support.site",
    "tests.support.accounts",
    "tests.support.server",
    "tests.support.browser",
    "tests.support.command_line",
    "tests.support.school",
    "tests.support.lti",
]


def pytest_configure():
    gc.set_threshold(50_000)  # the default, 700, looks through every loaded module too often


def pytest_itemcollected(item):
    for name in {"browser", "server"}.intersection(item.fixturenames):
        item.add_marker(name)


def pytest_collection_modifyitems(items):
    """The slow files go first, so that no process is left to finish one alone."""
    slow = {one.path for one in items if {"browser", "server"} & set(one.keywords)}
    items.sort(key=lambda one: one.path not in slow)


@pytest.fixture(autouse=True)
def stored_messages_have_keys(monkeypatch):
    """A test fails if it stores a message that stored.json does not list."""
    unlisted = []
    monkeypatch.setattr("hakari.messages.new_key", unlisted.append)
    yield
    assert unlisted == [], "Give these a key: see Stored messages in docs/developing.md."


@pytest.fixture(scope="session")
def reference_dir():
    """The folder of other people's data and samples, which are not part of the project."""
    folder = os.environ.get("HAKARI_REFERENCE_DIR")
    if not folder or not (Path(folder) / "data").is_dir():
        missing("the reference data (set HAKARI_REFERENCE_DIR)")
    return Path(folder)
