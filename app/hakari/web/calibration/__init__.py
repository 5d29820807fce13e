"""Importing answers, and recalibrating a bank."""

from hakari.web.calibration import api, api_responses, pages

API = [api_responses.router, api.router]
PAGES = [pages.router]
