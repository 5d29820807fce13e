"""Signing in, and managing users and their tokens."""

from hakari.web.accounts import account, api, people

API = [api.router]
PAGES = [people.router, account.router]
