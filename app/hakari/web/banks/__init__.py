"""Banks and their sharing."""

from hakari.web.banks import api, pages

API = [api.router]
PAGES = [pages.router]
