"""Analysing a response file."""

from hakari.web.analyses import api, pages

API = [api.router]
PAGES = [pages.router]
