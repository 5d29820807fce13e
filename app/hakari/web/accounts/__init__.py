"""Signing in, and managing users and their tokens."""

from hakari.web.accounts import account, api, people, signing_in

API = [api.router]
PAGES = [signing_in.router, people.router, account.router]
