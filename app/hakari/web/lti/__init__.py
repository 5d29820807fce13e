"""LTI 1.3. What is in OPEN is called from an LMS's site, and so has no check of its origin."""

from hakari.web.lti import api, grades, launching, platforms, visit

API = [api.router]
PAGES = [platforms.router, grades.router, visit.router]
OPEN, ATTEMPTS = launching.router, visit.attempts_router
