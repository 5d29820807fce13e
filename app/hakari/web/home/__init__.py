"""A student's home, and the teacher's switch for its practice."""

from hakari.web.home import api, pages, practice

API = [api.router]
PAGES = [pages.router, practice.router]
