"""An LMS on loopback, as strict as Moodle or as Canvas. It signs and checks with PyJWT.

It is at localhost and hakari at 127.0.0.1, so to a browser they are two sites.
"""

import json
import random
import secrets
import threading
from collections import Counter
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cache
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlencode, urlsplit

import httpx2
import jwt
from cryptography.hazmat.primitives.asymmetric import rsa

LTI = "https://purl.imsglobal.org/spec/lti/claim/"
DL = "https://purl.imsglobal.org/spec/lti-dl/claim/"
AGS = "https://purl.imsglobal.org/spec/lti-ags/claim/endpoint"
NRPS = "https://purl.imsglobal.org/spec/lti-nrps/claim/namesroleservice"
TOOL = "https://purl.imsglobal.org/spec/lti-tool-configuration"
SCORE = "https://purl.imsglobal.org/spec/lti-ags/scope/score"
ROSTER = "https://purl.imsglobal.org/spec/lti-nrps/scope/contextmembership.readonly"
SUBMISSION = "https://canvas.instructure.com/lti/submission"
LIS = "http://purl.imsglobal.org/vocab/lis/v2/"
ROLES = {
    "student": [LIS + "membership#Learner"],
    "teacher": [LIS + "membership#Instructor"],
    "non-editing teacher": [LIS + "membership#Instructor"],
    "observer": [LIS + "membership#Mentor"],
    "test student": [
        LIS + "membership#Learner",
        "http://purl.imsglobal.org/vocab/lti/system/person#TestUser",
    ],
}

# The frame that answers LTI's storage messages, as Canvas has one beside the tool's.
STORAGE = """<script>const kept = {};
addEventListener("message", ({data, origin, source}) => {
  const place = origin + data.key;
  if (data.subject === "lti.put_data") kept[place] = data.value;
  source.postMessage({...data, subject: data.subject + ".response", value: kept[place]}, origin);
});</script>"""


@cache
def private_key(kid):
    return rsa.generate_private_key(65537, 2048)


class Refused(Exception):
    """Its arguments are a status and a text."""


def need(condition, status, text):
    if not condition:
        raise Refused(status, text)


@dataclass
class Cell:
    """One student's grade in one activity. scores has every message that was accepted."""

    value: float | None = None
    time: datetime | None = None
    attempts: int = 0
    scores: list = field(default_factory=list)


@dataclass
class Activity:
    id: str
    course: str
    custom: dict
    cells: dict = field(default_factory=dict)

    def grade(self, user):
        return self.cells[user].value if user in self.cells else None


class Lms:
    """interfere(path) may raise, wait, or give a reply of its own."""

    def __init__(self, kind, url, tool_url, clock=None, tool_client=None):
        self.kind, self.url, self.tool_url, self.is_canvas = kind, url, tool_url, kind == "canvas"
        self.clock = clock or (lambda: datetime.now(UTC))
        self.issuer = "https://canvas.instructure.com" if self.is_canvas else url
        self.client_id, self.deployment_id, self.kid = secrets.token_hex(4), "7", "first"
        self.granted, self.offers_storage = {SCORE, ROSTER}, self.is_canvas
        self.members, self.activities, self.tokens, self.hints = {}, [], {}, {}
        self.calls, self.interfere, self.failing = Counter(), lambda path: None, 0.0
        self._tool, self._tool_keys, self._jtis = tool_client, {}, set()
        private_key(self.kid)  # or threads would each make one
        self._lock, self._random = threading.Lock(), random.Random(0)

    def settings(self):
        paths = {f"{name}_url": f"{self.url}/{name}" for name in ("auth", "token", "jwks")}
        ids = {"client_id": self.client_id, "deployment_ids": [self.deployment_id]}
        return {"name": self.kind, "issuer": self.issuer, **ids, **paths}

    def enrol(self, user, role="student", course="c1", name=None):
        self.members.setdefault(course, {})[user] = (role, name or f"Name of {user}")

    def add(self, custom, course="c1"):
        self.activities.append(Activity(str(len(self.activities)), course, custom))
        return self.activities[-1]

    def login(self, user, activity=None):
        """The fields that start a launch: of this activity, or else for deep linking."""
        hint = secrets.token_hex(8)
        self.hints[hint] = activity
        fields = {"iss": self.issuer, "login_hint": user, "lti_message_hint": hint}
        fields |= {"client_id": self.client_id, "target_link_uri": self.tool_url + "/lti/launch"}
        return fields | self._storage()

    def _storage(self):
        return {"lti_storage_target": "storage"} if self.offers_storage else {}

    def claims(self, asked):
        """For an authentication request, which is answered only once."""
        fixed = {"scope": "openid", "response_type": "id_token", "response_mode": "form_post"}
        fixed |= {"prompt": "none", "client_id": self.client_id}
        fixed["redirect_uri"] = self.tool_url + "/lti/launch"
        need(fixed.items() <= asked.items(), 400, "invalid_request")
        need(asked["lti_message_hint"] in self.hints, 400, "This login was answered before.")
        user, activity = asked["login_hint"], self.hints.pop(asked["lti_message_hint"])
        course, now = activity.course if activity else "c1", int(self.clock().timestamp())
        role, name = self.members[course][user]
        claims = {"iss": self.issuer, "aud": self.client_id, "sub": user, "name": name}
        claims |= {"iat": now, "exp": now + 60, "nonce": asked["nonce"]}
        elsewhere = [LIS + "institution/person#Instructor"] if self.is_canvas else []
        own = {
            "version": "1.3.0",
            "message_type": "LtiResourceLinkRequest" if activity else "LtiDeepLinkingRequest",
            "deployment_id": self.deployment_id,
            "target_link_uri": fixed["redirect_uri"],
            "roles": ROLES[role] + elsewhere,
            "context": {"id": course, "title": "Algebra", "label": course},
            "lis": {"person_sourcedid": f"no-{user}"},
        }
        claims[NRPS] = {"context_memberships_url": f"{self.url}/members/{course}"}
        if activity:
            own |= {"resource_link": {"id": activity.id}, "custom": activity.custom}
            query = "" if self.is_canvas else "?type_id=1"
            claims[AGS] = {"scope": [SCORE], "lineitem": f"{self.url}/items/{activity.id}{query}"}
        else:
            claims[DL + "deep_linking_settings"] = {
                "deep_link_return_url": f"{self.url}/picked",
                "accept_types": ["ltiResourceLink"],
                "data": "opaque",
            }
        return claims | {LTI + name: value for name, value in own.items()}

    def sign(self, claims):
        return jwt.encode(claims, private_key(self.kid), "RS256", {"kid": self.kid})

    def from_tool(self, token, audience):
        kid = jwt.get_unverified_header(token)["kid"]
        if kid not in self._tool_keys:
            url = self.tool_url + "/lti/jwks"
            got = self._tool.get(url) if self._tool else httpx2.get(url, trust_env=False)
            self._tool_keys = {key.key_id: key for key in jwt.PyJWKSet(got.json()["keys"]).keys}
        off = {"verify_exp": False, "verify_iat": False}  # by this platform's own clock instead
        key = self._tool_keys[kid]
        claims = jwt.decode(token, key, ["RS256"], off, audience=audience, issuer=self.client_id)
        need(claims["iat"] <= self.clock().timestamp() < claims["exp"], 400, "Not valid now.")
        return claims

    def answer(self, path, query, headers, body):
        """Gives a page's HTML, or JSON data, or that with a Link header."""
        name, *parts = path.strip("/").split("/")
        self.calls[name] += 1
        if own := self.interfere(name):
            return own
        with self._lock:
            luck = self._random.random() if name in ("token", "items", "members") else 1
            need(luck >= self.failing / 2, 503, "Busy.")
            need(hasattr(self, f"_on_{name}"), 404, "Not found.")
            reply = getattr(self, f"_on_{name}")(*parts, query=query, headers=headers, body=body)
            need(luck >= self.failing, 502, "It was done, and the reply was lost.")
            return reply

    def _on_frame(self, query, **_):
        """A course's page, with the tool in a frame."""
        if "url" in query:
            offer = {"openid_configuration": f"{self.url}/openid", "registration_token": "reg"}
            source = escape(f"{query['url']}&{urlencode(offer)}")
        else:
            source = f"/start?{urlencode(query)}"
        return (
            "<script>onmessage = ({data}) => document.title = data.subject</script>"
            '<iframe name="storage" src="/storage" hidden></iframe>'
            f'<iframe name="tool" src="{source}" style="width:100%;height:95vh;border:0"></iframe>'
        )

    def _on_storage(self, **_):
        return STORAGE

    def _on_start(self, query, **_):
        activity = self.activities[int(query["activity"])] if "activity" in query else None
        return posting(self.tool_url + "/lti/login", self.login(query["user"], activity))

    def _on_auth(self, query, **_):
        fields = {"id_token": self.sign(self.claims(query)), "state": query["state"]}
        return posting(query["redirect_uri"], fields | self._storage())

    def _on_jwks(self, **_):
        public = jwt.algorithms.RSAAlgorithm.to_jwk(private_key(self.kid).public_key(), True)
        return {"keys": [public | {"kid": self.kid}]}

    def _on_openid(self, headers, **_):
        need(not self.is_canvas or headers["Authorization"] == "Bearer reg", 401, "No token.")
        school = self.url.replace("localhost", "127.0.0.1") if self.is_canvas else self.url
        return {
            "issuer": self.issuer,
            "authorization_endpoint": f"{self.url}/auth",
            "token_endpoint": f"{self.url}/token",
            "jwks_uri": f"{self.url}/jwks",
            "registration_endpoint": f"{school}/register",
            "scopes_supported": sorted(self.granted),
        }

    def _on_register(self, headers, body, **_):
        need(headers["Authorization"] == "Bearer reg", 401, "No token.")
        tool = json.loads(body)
        given = [tool["initiate_login_uri"], *tool["redirect_uris"], tool["jwks_uri"]]
        expected = [f"{self.tool_url}/lti/{name}" for name in ("login", "launch", "jwks")]
        need(given == expected and set(tool["scope"].split()) <= self.granted, 400, "Invalid.")
        return {"client_id": self.client_id, TOOL: {"deployment_id": self.deployment_id}}

    def _on_picked(self, body, **_):
        claims = self.from_tool(dict(parse_qsl(body.decode()))["JWT"], self.issuer)
        said = [claims[name] for name in (LTI + "message_type", LTI + "deployment_id", DL + "data")]
        need(said == ["LtiDeepLinkingResponse", self.deployment_id, "opaque"], 400, "Invalid.")
        [item] = claims[DL + "content_items"]
        need(item["type"] == "ltiResourceLink" and item["lineItem"]["scoreMaximum"], 400, "Item.")
        self.add(item["custom"])
        return f"<p>Added: {escape(item['title'])}</p>"

    def _on_token(self, body, **_):
        form = dict(parse_qsl(body.decode()))
        claims = self.from_tool(form["client_assertion"], f"{self.url}/token")
        need(form["grant_type"] == "client_credentials", 400, "unsupported_grant_type")
        need(claims["sub"] == self.client_id and claims["jti"] not in self._jtis, 400, "Invalid.")
        self._jtis.add(claims["jti"])
        asked, token = set(form["scope"].split()), secrets.token_hex(8)
        need(
            asked <= self.granted if self.is_canvas else asked & self.granted, 400, "invalid_scope"
        )
        self.tokens[f"Bearer {token}"] = asked & self.granted
        return {"access_token": token, "token_type": "Bearer", "expires_in": 3600}

    def _on_items(self, activity_id, last="", *, query, headers, body):
        need(last == "scores" and (self.is_canvas or query == {"type_id": "1"}), 404, "Not found.")
        need(SCORE in self.tokens.get(headers["Authorization"], ()), 401, "No token.")
        need(headers["Content-Type"] == "application/vnd.ims.lis.v1.score+json", 400, "Type.")
        activity, score = self.activities[int(activity_id)], json.loads(body)
        invalid, given = 422 if self.is_canvas else 400, score.get("scoreGiven")
        role, _ = self.members[activity.course].get(score["userId"], (None, None))
        need(role == "student", invalid, "This user is not a student.")
        need(given is None or 0 <= given <= score["scoreMaximum"], invalid, "Invalid score.")
        need(score["activityProgress"], invalid, "No progress.")
        cell = activity.cells.setdefault(score["userId"], Cell())
        time = datetime.fromisoformat(score["timestamp"])
        if self.is_canvas:
            need(cell.time is None or cell.time <= time, 400, "The timestamp is earlier.")
            cell.attempts += score.get(SUBMISSION, {}).get("new_submission", True)
        else:
            time = time.replace(microsecond=0)
            need(cell.time is None or cell.time < time, 409, "The timestamp is not later.")
        counts = ("FullyGraded", "PendingManual")[: 1 + self.is_canvas]
        cell.time, cell.value = time, given if score["gradingProgress"] in counts else None
        cell.scores.append(score)
        return {}

    def _on_members(self, course, query, headers, **_):
        need(ROSTER in self.tokens.get(headers["Authorization"], ()), 401, "No token.")
        need("membershipcontainer" in headers["Accept"], 400, "Type.")
        members = [
            {
                "user_id": user,
                "name": name,
                "roles": self._in_roster(role),
                "status": "Active",
                "lis_person_sourcedid": f"no-{user}",
            }
            for user, (role, name) in self.members[course].items()
        ]
        start = int(query.get("from", 0))
        end = start + 50 if self.is_canvas else len(members)
        link = f'<{self.url}/members/{course}?from={end}>; rel="next"' if members[end:] else None
        return {"members": members[start:end]}, link

    def _in_roster(self, role):
        return ROLES[role] if self.is_canvas else ["Instructor" if role == "teacher" else "Learner"]


def posting(url, fields):
    inputs = "".join(
        f'<input type="hidden" name="{name}" value="{escape(value)}">'
        for name, value in fields.items()
    )
    form = f'<form method="post" action="{escape(url)}">{inputs}</form>'
    return form + "<script>document.forms[0].submit()</script>"


class _Handler(BaseHTTPRequestHandler):
    protocol_version, wbufsize = "HTTP/1.1", -1

    def do_POST(self):
        length, parts = int(self.headers["Content-Length"] or 0), urlsplit(self.path)
        if len(body := self.rfile.read(length)) < length:
            raise ConnectionResetError
        try:
            query = dict(parse_qsl(parts.query))
            status, reply = 200, self.server.lms.answer(parts.path, query, self.headers, body)
        except Refused as refusal:
            status, reply = refusal.args[0], {"error": refusal.args[1]}
        reply, link = reply if isinstance(reply, tuple) else (reply, None)
        is_page = isinstance(reply, str)
        data = (reply if is_page else json.dumps(reply)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/html" if is_page else "application/json")
        self.send_header("Content-Length", str(len(data)))
        if link:
            self.send_header("Link", link)
        if 300 <= status < 400:
            self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST

    def handle(self):
        with suppress(ConnectionError):  # a caller gave up, or was killed
            super().handle()

    def finish(self):
        with suppress(ConnectionError):
            super().finish()

    def log_message(self, *_):
        pass


class _Server(ThreadingHTTPServer):
    request_queue_size = 128


@contextmanager
def running_lms(kind, tool_url, clock=None, tool_client=None):
    with _Server(("127.0.0.1", 0), _Handler) as server:
        url = f"http://localhost:{server.server_port}"
        server.lms = Lms(kind, url, tool_url, clock, tool_client)
        threading.Thread(target=server.serve_forever, args=[0.005], daemon=True).start()
        try:
            yield server.lms
        finally:
            server.shutdown()
