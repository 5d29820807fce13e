"""Results, as teachers see them."""

from hakari.web.results import answers, api, attempt, pages

API = [api.router, answers.api]
PAGES = [pages.router, attempt.router, answers.pages]
