"""Classes and rosters."""

from hakari.web.classes import api, examinees, pages, sharing

API = [api.router]
PAGES = [pages.router, examinees.router, sharing.router]
