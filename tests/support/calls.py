"""One valid request to a route, with who may send it. The tables are rest_calls and page_calls."""

import json
import re
from dataclasses import dataclass, field

from fastapi.routing import iter_route_contexts

ROLES = ("stranger", "examinee", "colleague", "owner", "admin")
ANYONE, STAFF, OWNER = ROLES, ROLES[2:], ROLES[3:]
EXAMINEE, OWNER_ALONE, ADMIN = ("examinee",), ("owner",), ("admin",)

API = "/api/v1"
# {bank} is the id of one of a teacher's things, and {=csv} is a path parameter that is just csv.
_PLACE = re.compile(r"\{([\w=:.]+)\}")


def pattern_of(method, path):
    """Alike for a route and for each call to it."""
    return f"{method} {_PLACE.sub('{}', path.partition('?')[0])}"


def routes_of(app, *, in_lms=False):
    """Those under /lti/ take a launch, so tests/web/lti/test_roles.py has their table."""
    routes = iter_route_contexts(app.routes)
    routes = (one for one in routes if one.path.startswith("/lti/") == in_lms)
    return {pattern_of(method, one.path) for one in routes for method in one.methods - {"HEAD"}}


def filled_in(text, things):
    return _PLACE.sub(lambda at: at[1][1:] if at[1][0] == "=" else things[at[1]], text)


@dataclass(frozen=True)
class Call:
    """body is JSON for the API and a form for a page. twin is the REST call that does the same."""

    line: str
    allowed: tuple
    status: int
    is_page: bool
    body: object = None
    files: dict | None = None
    headers: dict = field(default_factory=dict)
    twin: str | None = None

    def __str__(self):
        return self.line

    @property
    def method(self):
        return self.line.split()[0]

    @property
    def path(self):
        return self.line.split()[1]

    @property
    def pattern(self):
        return pattern_of(self.method, self.path)

    @property
    def user(self):
        """Who would usually send it."""
        return self.allowed[0] if self.allowed in (ANYONE, EXAMINEE, ADMIN) else "owner"

    def places(self, *, in_body=False):
        text = self.path + json.dumps(self.body) if in_body else self.path.partition("?")[0]
        return _PLACE.findall(text)

    def request(self, person, things):
        """The arguments of httpx's request()."""
        body, headers = json.loads(filled_in(json.dumps([self.body, self.headers]), things))
        request = {"method": self.method, "url": filled_in(self.path, things), "files": self.files}
        if not self.is_page:
            return request | {"headers": person.bearer | headers, "json": body}
        form = person.csrf | (body or {}) if self.method == "POST" else None
        return request | {"headers": person.cookie | headers, "data": form}


def rest(line, allowed, body=None, status=None, *, prefix=API, **more):
    usual = 204 if line.startswith("DELETE") else 200
    return Call(line.replace(" ", f" {prefix}"), allowed, status or usual, False, body, **more)


def page(path, allowed, status=200):
    return Call(f"GET {path}", allowed, status, True)


def form(path, allowed, twin, fields=None, status=303, **more):
    return Call(f"POST {path}", allowed, status, True, fields, twin=twin, **more)


def asked(path, allowed, twin, status=303):
    """A page that asks first, and its button."""
    return page(path, allowed), form(path, allowed, twin, status=status)
