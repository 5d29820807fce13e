"""Importing answers, and recalibrating a bank."""

from hakari.web.calibration import api, pages

API = [api.files_router, api.router]
PAGES = [pages.router]
