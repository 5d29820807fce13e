"""Making and running tests."""

from hakari.web.tests import api, pages, settings

API = [api.router]
PAGES = [settings.router, pages.router]
