"""Making and running tests."""

from hakari.web.tests import api, pages, settings, term

API = [api.router]
PAGES = [settings.router, pages.router, term.router]
