"""Banks and their sharing."""

from hakari.web.banks import api, api_sharing, pages, sharing

API = [api.router, api_sharing.router]
PAGES = [pages.router, sharing.router]
