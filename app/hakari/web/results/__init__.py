"""Results, as teachers see them."""

from hakari.web.results import api, attempt, pages

API = [api.router]
PAGES = [pages.router, attempt.router]
