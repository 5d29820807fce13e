"""Every route that a browser calls. Each form names the REST call that does the same."""

from tests.support.accounts import OTHER_PASSWORD, PASSWORD
from tests.support.calls import (
    ADMIN,
    ANYONE,
    EXAMINEE,
    OWNER,
    OWNER_ALONE,
    STAFF,
    asked,
    form,
    page,
)
from tests.support.rest_calls import ATTEMPT, ITEM, PERSON
from tests.support.school import QUESTIONS, responses

NOTHING_STORED = "it changes only what this browser holds, or drops a file that waits for it"

_QUESTION = {
    **{"code": "new", "topic": "t", "kind": "choice", "stem": "Why?", "text_format": "markdown"},
    **{"option-1": "a", "right-1": "on", "option-2": "b", "explanation": "", "difficulty": ""},
    **{"a": "1", "b": "0", "c": "", "item_id": "", "image": "", "earlier_answers": "afresh"},
}
_EDIT = _QUESTION | {"version": "{item_version}"}
_TYPED = {"kind": "number", "stem": "1 + 1?", "answers": "2", "tolerance": "0", "item_id": ""}
_KEY = {"options": "2", "revision": "2", "explanation": "Why."}
_SETTINGS = {
    **{"title": "New", "class_id": "{class}", "length": "5", "selection": "nearest", "form": ""},
    **{"min_length": "", "target_se": "", "top_k": "1", "pretest_count": "0", "minutes": "10"},
    **{"exposure_limit": "", "topic": "algebra", "share": "", "max_attempts": "1"},
    **{"level": ["Low", "High"], "cut": ["", "0"], "time_zone": "Asia/Tokyo", "opens_at": ""},
    **{"closes_at": "2100-01-01T09:00", "feedback": "score", "counting": "first"},
}
_NEW_PASSWORD = {"password": OTHER_PASSWORD, "again": OTHER_PASSWORD}
_IMPORT_ITEMS, _PREVIEW = "POST /banks/{bank}/imports/items", "POST /banks/{bank}/previews"
_TICKED = {"attempt_ids": "{expired}"}
_START = "POST /tests/{test}/attempts"

PAGE_CALLS = [
    page("/", ANYONE),
    page("/docs", ANYONE),
    page("/static/{=base.css}", ANYONE),
    page("/images/{image}", ANYONE),
    page("/sounds/{image}", ANYONE),
    form("/language", ANYONE, NOTHING_STORED, {"language": "ja", "back": "/"}),
    # Taking a test
    page("/t/{test}", ANYONE),
    form("/t/{test}", ANYONE, _START, {"examinee": "Student 01", "examinee_id": ""}),
    form("/t/{untaken_test}/code", ANYONE, _START, {"access_code": "{access_code}"}),
    form("/t/{untaken_test}/leave", ANYONE, NOTHING_STORED),
    page("/attempts/{under_way}", EXAMINEE),
    page("/attempts/{under_way}/answers/{=1}", EXAMINEE),
    form(
        "/attempts/{under_way}/answers/{=2}",
        EXAMINEE,
        "PUT /attempts/{}/answers/{}",
        {"skip": "true"},
    ),
    # A student's home. Without their pass, it asks for a code.
    page("/home", ANYONE),
    form("/home", ANYONE, "POST /home", {"access_code": "{access_code}"}),
    form(
        "/home/practice",
        ANYONE,
        "POST /home/practice",
        {"examinee_id": "{examinee}", "bank_id": "{practice_bank}", "topic": ""},
    ),
    page("/classes/{class}/practice", OWNER),
    *asked(
        "/classes/{unused_class}/practice/{practice_bank}", OWNER, "PUT /classes/{}/practice/{}"
    ),
    form("/classes/{class}/practice/{practice_bank}/off", OWNER, "DELETE /classes/{}/practice/{}"),
    # Banks
    page("/banks", STAFF),
    form("/banks", STAFF, "POST /banks", {"name": "New"}),
    page("/banks/{bank}", OWNER),
    form("/banks/{bank}/copy", OWNER, "POST /banks/{}/copies"),
    page("/banks/{bank}/settings", OWNER),
    form("/banks/{bank}/settings", OWNER, "PATCH /banks/{}", {"name": "Renamed"}),
    *asked("/banks/{unused_bank}/delete", OWNER, "DELETE /banks/{}"),
    page("/banks/{bank}/sharing", OWNER),
    form(
        "/banks/{unused_bank}/sharing", OWNER, "POST /banks/{}/shares", {"name": "owner's friend"}
    ),
    *asked("/banks/{bank}/sharing/{user}/stop", OWNER, "DELETE /banks/{}/shares/{}"),
    # Items
    page("/banks/{bank}/items/new", OWNER),
    form("/banks/{bank}/items/new", OWNER, "POST /banks/{}/items", _QUESTION),
    form("/banks/{bank}/editor", OWNER, _PREVIEW, _QUESTION | {"more": "option"}, 200),
    form("/banks/{bank}/editor/preview", OWNER, _PREVIEW, _TYPED, 200),
    page(ITEM, OWNER),
    page(f"{ITEM}/edit", OWNER),
    form(f"{ITEM}/edit", OWNER, f"PUT {ITEM}", _EDIT),
    form(f"{ITEM}/retire", OWNER, f"PATCH {ITEM}"),
    form(f"{ITEM}/restore", OWNER, f"PATCH {ITEM}"),
    form(f"{ITEM}/revisions/{{=1}}/restore", OWNER, f"POST {ITEM}/revisions/{{}}/restore"),
    form(f"{ITEM}/serve-again", OWNER, f"POST {ITEM}/serve-again"),
    page(f"{ITEM}/key", OWNER),
    form(f"{ITEM}/key/preview", OWNER, f"POST {ITEM}/key", _KEY, 200),
    form(f"{ITEM}/key", OWNER, f"POST {ITEM}/key", _KEY),
    # Files
    page("/banks/{bank}/files", OWNER),
    page("/banks/{bank}/files/templates/{=items}", OWNER),
    page("/banks/{bank}/files/export/items", OWNER),
    page("/banks/{bank}/files/export/responses", OWNER),
    *asked(
        "/banks/{bank}/files/imported/{import}/remove",
        OWNER,
        "DELETE /banks/{}/imports/responses/{}",
    ),
    form(
        "/banks/{bank}/uploads/{=items}",
        OWNER,
        _IMPORT_ITEMS,
        files={"items": ("a.txt", QUESTIONS)},
    ),
    page("/banks/{bank}/uploads/items/{items_file}", OWNER_ALONE),
    form("/banks/{bank}/uploads/items/{items_file}", OWNER_ALONE, _IMPORT_ITEMS),
    page("/banks/{bank}/uploads/responses/{responses_file}", OWNER_ALONE),
    form(
        "/banks/{bank}/uploads/responses/{responses_file}",
        OWNER_ALONE,
        "POST /banks/{}/imports/responses",
    ),
    form("/banks/{bank}/uploads/cancel/{=gone}", OWNER, NOTHING_STORED),
    # Classes
    page("/classes", STAFF),
    form("/classes", STAFF, "POST /classes", {"name": "New"}),
    page("/classes/{class}", OWNER),
    form("/classes/{class}", OWNER, "PATCH /classes/{}", {"name": "Renamed"}),
    form("/classes/{class}/roster", OWNER, "POST /classes/{}/examinees", {"names": "New"}),
    page("/classes/{class}/roster/{roster_file}", OWNER_ALONE),
    form("/classes/{class}/roster/{roster_file}", OWNER_ALONE, "POST /classes/{}/imports/roster"),
    page("/classes/{class}/slips", OWNER),
    *asked("/classes/{unused_class}/delete", OWNER, "DELETE /classes/{}"),
    page("/classes/{class}/sharing", OWNER),
    form(
        "/classes/{unused_class}/sharing",
        OWNER,
        "POST /classes/{}/shares",
        {"name": "owner's friend"},
    ),
    *asked("/classes/{class}/sharing/{user}/stop", OWNER, "DELETE /classes/{}/shares/{}"),
    form("/classes/{class}/archive", OWNER, "POST /classes/{}/archive"),
    form("/classes/{class}/unarchive", OWNER, "POST /classes/{}/unarchive"),
    page(f"{PERSON}/move", OWNER),
    form(f"{PERSON}/move", OWNER, f"POST {PERSON}/move", {"class_id": "{unused_class}"}),
    page(PERSON, OWNER),
    form(PERSON, OWNER, f"PATCH {PERSON}", {"name": "Renamed", "student_number": "n1"}),
    *asked(f"{PERSON}/renew-code", OWNER, f"POST {PERSON}/renew-code"),
    page(f"{PERSON}/export", OWNER),
    *asked(f"{PERSON}/erase", OWNER, f"DELETE {PERSON}"),
    # Tests
    page("/tests", STAFF),
    page("/tests/new?bank_id={bank}", OWNER),
    form("/tests/new?bank_id={bank}", OWNER, "POST /tests", _SETTINGS),
    page("/tests/{exit_test}", OWNER),
    page("/tests/{exit_test}/settings", OWNER),
    form("/tests/{untaken_test}/settings", OWNER, "PATCH /tests/{}", _SETTINGS),
    page("/tests/{exit_test}/slips", OWNER),
    page("/tests/{test}/qr", OWNER),
    page("/tests/{test}/forecast", OWNER),
    form("/tests/{test}/preview", OWNER, _START),
    form(
        "/tests/{exit_test}/allowances",
        OWNER,
        "PUT /tests/{}/allowances/{}",
        {"examinee_id": "{examinee}", "extra_minutes": "5", "extra_attempts": "1"},
    ),
    form("/tests/{exit_test}/repeat", OWNER, "POST /tests/{}/repeats", {"weeks": "2"}),
    form("/tests/{test}/archive", OWNER, "POST /tests/{}/archive"),
    form("/tests/{test}/unarchive", OWNER, "POST /tests/{}/unarchive"),
    *asked("/tests/{test}/close", OWNER, "POST /tests/{}/close"),
    *asked("/tests/{exit_test}/move-to-live-set", OWNER, "POST /tests/{}/move-to-live-set"),
    *asked("/tests/{untaken_test}/delete", OWNER, "DELETE /tests/{}"),
    # Results
    page("/tests/{test}/results", OWNER),
    page("/tests/{test}/results/export", OWNER),
    page("/tests/{test}/figures", OWNER),
    page("/tests/{exit_test}/change?earlier={entry_test}", OWNER),
    page(ATTEMPT, OWNER),
    *asked(f"{ATTEMPT}/void", OWNER, f"POST {ATTEMPT}/void"),
    *asked(f"{ATTEMPT}/restore", OWNER, f"POST {ATTEMPT}/restore"),
    *asked("/tests/{timed_test}/attempts/{expired}/restart", OWNER, "POST /tests/{}/restart"),
    page("/tests/{timed_test}/cut-off", OWNER),
    form("/tests/{timed_test}/reopen", OWNER, "POST /tests/{}/reopen", _TICKED | {"minutes": "5"}),
    form("/tests/{timed_test}/restart", OWNER, "POST /tests/{}/restart", _TICKED),
    form("/tests/{untaken_test}/reserve", OWNER, "POST /tests/{}/reserve"),
    form("/tests/{reserving_test}/release", OWNER, "POST /tests/{}/release"),
    form(
        "/tests/{timed_test}/attempts/{expired}/reopen",
        OWNER,
        f"POST {ATTEMPT}/reopen",
        {"minutes": "5"},
    ),
    page(f"{ATTEMPT}/examinee/export", OWNER),
    *asked(f"{ATTEMPT}/examinee/erase", OWNER, f"DELETE {ATTEMPT}/examinee"),
    # Calibration
    page("/banks/{bank}/calibrations", OWNER),
    form("/banks/{bank}/calibrations", OWNER, "POST /banks/{}/calibrations"),
    page("/calibrations/{run}", OWNER),
    form("/calibrations/{queued_run}/cancel", OWNER, "POST /calibrations/{}/cancel"),
    form(
        "/calibrations/{run}/decision",
        OWNER,
        "POST /calibrations/{}/decision",
        {"approved": "true"},
    ),
    page("/banks/{bank}/publications", OWNER),
    *asked("/banks/{bank}/publications/{set}", OWNER, "POST /banks/{}/publications"),
    page("/analyses", STAFF),
    form(
        "/analyses",
        STAFF,
        "POST /analyses",
        files={"file": ("a.csv", responses(seed=4))},
    ),
    page("/analyses/uploads/{analysis_file}", OWNER_ALONE),
    form("/analyses/uploads/{analysis_file}", OWNER_ALONE, "POST /analyses"),
    page("/analyses/{analysis}", OWNER),
    page("/analyses/{analysis}/report", OWNER),
    *asked("/analyses/{analysis}/delete", OWNER, "DELETE /analyses/{}"),
    # Accounts
    page("/sign-in", ANYONE),
    form("/sign-in", ANYONE, "POST /sign-in", {"name": "owner", "password": PASSWORD, "back": "/"}),
    form("/sign-out", STAFF, "DELETE /tokens/{}"),
    page("/welcome/{invitation}", ANYONE),
    form("/welcome/{invitation}", ANYONE, "POST /welcome", {"name": "", **_NEW_PASSWORD}),
    page("/account", STAFF),
    form(
        "/account/password",
        STAFF,
        "PUT /me/password",
        {"current_password": PASSWORD, **_NEW_PASSWORD},
    ),
    form("/account/tokens", STAFF, "POST /sign-in", {"label": "new"}, 200),
    *asked("/account/tokens/{token}/revoke", OWNER, "DELETE /tokens/{}"),
    page("/people", ADMIN),
    form("/people", ADMIN, "POST /users", {"name": "New", "role": "teacher"}, 200),
    page("/people/{user}", ADMIN),
    form("/people/{user}", ADMIN, "PATCH /users/{}", {"role": "admin", "disabled": "false"}),
    *asked("/people/{user}/disable", ADMIN, "PATCH /users/{}"),
    *asked("/people/{user}/reset", ADMIN, "POST /users/{}/invitations", 200),
    page("/audit", STAFF),
]
