"""The audit log."""

from hakari.web.audit import api, pages

API = [api.router]
PAGES = [pages.router]
