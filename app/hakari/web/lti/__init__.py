"""LTI 1.3. What is in OPEN is called from an LMS's site, and so has no check of its origin."""

from hakari.web.lti import api, grades, launching, platforms, visit

API = [api.router]
PAGES = [platforms.router, grades.router]
# A whole class comes through these at once, so the application tries them early.
OPEN, VISITS, ATTEMPTS = launching.router, visit.router, visit.attempts_router
