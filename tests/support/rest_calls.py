"""Every route that a program calls."""

from tests.support.accounts import OTHER_PASSWORD, PASSWORD
from tests.support.api import choice_item
from tests.support.calls import ADMIN, ANYONE, EXAMINEE, OWNER, STAFF, rest
from tests.support.quizzes import png
from tests.support.school import QUESTIONS, responses

ITEM = "/banks/{bank}/items/{item}"
PERSON = "/classes/{class}/examinees/{examinee}"
ATTEMPT = "/tests/{test}/attempts/{attempt}"
_RESPONSES = {"file": ("more.csv", responses(seed=4))}

REST_CALLS = [
    rest("GET /livez", ANYONE, prefix=""),
    rest("GET /healthz", ANYONE, prefix=""),
    rest("GET /readyz", ANYONE, prefix=""),
    rest("GET /openapi.json", ANYONE, prefix=""),
    rest("GET /metrics", ADMIN, prefix=""),
    # Banks
    rest("POST /banks", STAFF, {"name": "New"}, 201),
    rest("GET /banks", STAFF),
    rest("GET /banks/{bank}", OWNER),
    rest("PATCH /banks/{bank}", OWNER, {"name": "Renamed"}),
    rest("DELETE /banks/{unused_bank}", OWNER),
    rest("POST /banks/{bank}/copies", OWNER, {"name": "Copy"}, 201),
    rest("GET /banks/{bank}/shares", OWNER),
    rest("POST /banks/{unused_bank}/shares", OWNER, {"name": "owner's friend"}, 201),
    rest("DELETE /banks/{bank}/shares/{user}", OWNER),
    # Items
    rest("POST /banks/{bank}/items", OWNER, [choice_item("new", a=1.0, b=0.5, topic="t")]),
    rest("GET /banks/{bank}/items", OWNER),
    rest(f"GET {ITEM}", OWNER),
    rest(f"PUT {ITEM}", OWNER, choice_item("{item_code}"), headers={"If-Match": "{item_version}"}),
    rest(f"PATCH {ITEM}", OWNER, {"retired": True}),
    rest(f"GET {ITEM}/statistics", OWNER),
    rest(f"GET {ITEM}/history", OWNER),
    rest(f"POST {ITEM}/serve-again", OWNER),
    rest(f"POST {ITEM}/key", OWNER, {"options": [2], "explanation": "Why.", "revision": 1}),
    rest("POST /banks/{bank}/previews", OWNER, choice_item("new")),
    # Files
    rest("POST /banks/{bank}/images", OWNER, None, 201, files={"file": ("dot.png", png())}),
    rest("POST /banks/{bank}/imports/items", OWNER, files={"file": ("new.txt", QUESTIONS)}),
    rest("GET /banks/{bank}/exports/items", OWNER),
    rest("GET /banks/{bank}/exports/items/losses", OWNER),
    rest("GET /banks/{bank}/templates/{=items}", OWNER),
    rest("POST /banks/{bank}/imports/responses", OWNER, files=_RESPONSES),
    rest("GET /banks/{bank}/imports/responses", OWNER),
    rest("DELETE /banks/{bank}/imports/responses/{import}", OWNER),
    rest("GET /banks/{bank}/exports/responses", OWNER),
    # Classes
    rest("POST /classes", STAFF, {"name": "New"}, 201),
    rest("GET /classes", STAFF),
    rest("GET /classes/{class}", OWNER),
    rest("PATCH /classes/{class}", OWNER, {"name": "Renamed"}),
    rest("DELETE /classes/{unused_class}", OWNER),
    rest("GET /classes/{class}/examinees", OWNER),
    rest("POST /classes/{class}/examinees", OWNER, [{"name": "New", "student_number": "n1"}]),
    rest("POST /classes/{class}/imports/roster", OWNER, files={"file": ("a.txt", b"New\n")}),
    rest(f"PATCH {PERSON}", OWNER, {"name": "Renamed", "student_number": "n1"}),
    rest(f"POST {PERSON}/renew-code", OWNER),
    rest(f"GET {PERSON}/export", OWNER),
    rest(f"DELETE {PERSON}", OWNER),
    # Tests
    rest("POST /tests", OWNER, {"bank_id": "{bank}", "class_id": "{class}", "title": "New"}, 201),
    rest("GET /tests", STAFF),
    rest("GET /tests/{test}", OWNER),
    rest("PATCH /tests/{untaken_test}", OWNER, {"class_id": "{unused_class}", "length": 6}),
    rest("DELETE /tests/{untaken_test}", OWNER),
    rest("POST /tests/{test}/close", OWNER),
    rest("POST /tests/{exit_test}/move-to-live-set", OWNER),
    rest("GET /tests/{test}/qr", OWNER),
    rest("GET /tests/{exit_test}/allowances", OWNER),
    rest("PUT /tests/{exit_test}/allowances/{examinee}", OWNER, {"extra_seconds": 60}),
    rest("POST /banks/{bank}/forecasts", OWNER, {"length": 10}),
    rest("GET /tests/{test}/forecast", OWNER),
    # Attempts
    rest("POST /tests/{untaken_test}/attempts", OWNER, {"examinee_id": "{examinee}"}, 201),
    rest("GET /attempts/{under_way}", EXAMINEE),
    rest("PUT /attempts/{under_way}/answers/{=2}", EXAMINEE, {"skip": True}),
    # Results
    rest("GET /tests/{test}/results", OWNER),
    rest("GET /tests/{test}/progress", OWNER),
    rest("GET /tests/{test}/figures", OWNER),
    rest("GET /tests/{exit_test}/change?earlier={entry_test}", OWNER),
    rest(f"GET {ATTEMPT}", OWNER),
    rest(f"POST {ATTEMPT}/void", OWNER),
    rest(f"POST {ATTEMPT}/restore", OWNER),
    rest("POST /tests/{timed_test}/attempts/{expired}/reopen", OWNER, {"minutes": 5}),
    rest(f"GET {ATTEMPT}/examinee/export", OWNER),
    rest(f"DELETE {ATTEMPT}/examinee", OWNER),
    # Calibration
    rest("POST /banks/{bank}/calibrations", OWNER, {}, 202),
    rest("GET /banks/{bank}/calibrations", OWNER),
    rest("GET /calibrations/{run}", OWNER),
    rest("GET /calibrations/{run}/cohorts", OWNER),
    rest("POST /calibrations/{run}/decision", OWNER, {"approved": True}),
    rest("GET /banks/{bank}/publications", OWNER),
    rest("POST /banks/{bank}/publications", OWNER, {"set_id": "{set}"}, 201),
    rest("GET /banks/{bank}/parameter-sets/{set}", OWNER),
    rest("POST /analyses", STAFF, None, 202, files=_RESPONSES),
    rest("GET /analyses", STAFF),
    rest("GET /analyses/{analysis}", OWNER),
    rest("GET /analyses/{analysis}/report", OWNER),
    rest("DELETE /analyses/{analysis}", OWNER),
    # Accounts
    rest("POST /sign-in", ANYONE, {"name": "owner", "password": PASSWORD, "label": "new"}, 201),
    rest("POST /welcome", ANYONE, {"secret": "{invitation}", "password": OTHER_PASSWORD}),
    rest("GET /me", STAFF),
    rest("PUT /me/password", STAFF, {"current_password": PASSWORD, "password": OTHER_PASSWORD}),
    rest("POST /tokens", ADMIN, {"label": "new"}, 201),
    rest("GET /tokens", STAFF),
    rest("DELETE /tokens/{token}", OWNER),
    rest("POST /users", ADMIN, {"name": "New"}, 201),
    rest("GET /users", ADMIN),
    rest("PATCH /users/{user}", ADMIN, {"role": "admin"}),
    rest("POST /users/{user}/invitations", ADMIN, None, 201),
    rest("GET /audit", STAFF),
]
