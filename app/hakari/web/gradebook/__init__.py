"""A class's gradebook, and its students' reports."""

from hakari.web.gradebook import api, pages

API = [api.router]
PAGES = [pages.router]
