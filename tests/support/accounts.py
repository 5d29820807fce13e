"""Accounts with passwords, and visitors who sign in through the pages."""

import re

import pytest
from argon2 import PasswordHasher, profiles
from fastapi.testclient import TestClient

from hakari.services.accounts import passwords

PASSWORD, OTHER_PASSWORD = "maple harbour violin", "copper meadow lantern"


class Visitor(TestClient):
    """A browser with cookies and an address of its own."""

    def sign_in(self, name, password=PASSWORD, **fields):
        return self.post("/sign-in", data={"name": name, "password": password, **fields})

    def choose_password(self, link, password=PASSWORD, **fields):
        return self.post(link, data={"password": password, "again": password, **fields})

    def send_form(self, path, **fields):
        csrf = re.search(r'name="csrf" value="(\w+)"', self.get("/account").text)[1]
        return self.post(path, data={"csrf": csrf, **fields})

    @property
    def signed_in(self):
        return self.get("/account").status_code == 200


def hash_cheaply(monkeypatch):
    monkeypatch.setattr(passwords, "_hasher", PasswordHasher.from_parameters(profiles.CHEAPEST))


@pytest.fixture
def visit(client, monkeypatch):
    hash_cheaply(monkeypatch)
    return lambda address="192.0.2.1": Visitor(
        client.app, client=(address, 1), follow_redirects=False
    )


@pytest.fixture
def member(admin, visit):
    """The teacher "Member", whose password is PASSWORD."""
    return admin.post("/users", {"name": "Member", "password": PASSWORD})
