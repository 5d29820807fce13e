"""Making and running tests."""

from hakari.web.tests import api, forecast, pages, settings

API = [api.router]
PAGES = [settings.router, pages.router, forecast.router]
