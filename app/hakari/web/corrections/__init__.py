"""Correcting a key."""

from hakari.web.corrections import api, pages

API = [api.router]
PAGES = [pages.router]
