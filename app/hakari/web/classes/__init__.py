"""Classes and rosters."""

from hakari.web.classes import api, examinees, pages

API = [api.router]
PAGES = [pages.router, examinees.router]
