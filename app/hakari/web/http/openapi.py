"""The OpenAPI document: what FastAPI makes of the routes, with plain names and examples."""

from typing import Any

DESCRIPTION = """
Send `Authorization: Bearer TOKEN`. A teacher's or admin's token comes from
`hakari token create NAME`; an attempt has a token of its own, given when it starts.

Errors are RFC 9457 problem details. A list is `{"data": [...], "next": URL or null}`.
"""

# In the order in which a test is made, taken and learnt from.
TAGS = [
    {"name": name, "description": description}
    for name, description in {
        "banks": "Sets of questions, and who shares them.",
        "items": "A bank's questions.",
        "files": "Questions and answers, in and out of a bank.",
        "classes": "Rosters and access codes.",
        "tests": "Ways to give a bank to examinees.",
        "attempts": "Taking a test.",
        "home": "A student's tests and results, and practice by topic.",
        "results": "Scores, and corrections to them.",
        "calibration": "Fitting a bank's parameters to its answers.",
        "analyses": "Reports on a response file that belongs to no bank.",
        "LMS": "Connecting an LMS by LTI 1.3, and the grades that go back to it.",
        "users and tokens": "Teachers and admins, and how they sign in.",
        "audit log": "Who changed a key, a result or a parameter set.",
        "health": "For whatever watches over the service.",
    }.items()
]

# Without one, the page at /docs fills every field with a dummy that the service would refuse.
_EXAMPLES: dict[str, dict[str, Any]] = {
    "Acceptance": {"secret": "SECRET", "password": "NEW PASSWORD"},
    "BankChange": {"auto_calibrate": False},
    "ClassName": {"name": "Year 9"},
    "CopyIn": {"name": "My algebra"},
    "Credentials": {"name": "teacher1", "password": "PASSWORD", "label": "upload script"},
    "Decision": {"approved": True},
    "ExamineeChange": {"student_number": "2041"},
    "Extra": {"extra_seconds": 600},
    "ItemChange": {"retired": True},
    "NewShare": {"name": "teacher2"},
    "PasswordChange": {"current_password": "PASSWORD", "password": "NEW PASSWORD"},
    "PublicationIn": {"set_id": "SET_ID"},
    "Reopening": {"minutes": 10},
    "Reply": {"choice": ["OPTION_ID"]},
    "TestSettings": {"time_limit_seconds": 1200},
    "UserChange": {"disabled": True},
}


def tidy(document: dict[str, Any]) -> dict[str, Any]:
    _rename_references(document)
    schemas = document["components"]["schemas"]
    document["components"]["schemas"] = {
        _plain_name(name): schema | {"title": _plain_name(name)} for name, schema in schemas.items()
    }
    for name, example in _EXAMPLES.items():
        document["components"]["schemas"][name].setdefault("examples", [example])
    for methods in document["paths"].values():
        for operation in methods.values():
            _tidy_operation(operation)
    return document


def _plain_name(generated: str) -> str:
    match generated.split("_"):
        case ["Body", *_]:  # FastAPI names a form's body after its route, and each is one file
            return "Upload"
        case ["Listing", row, ""]:
            return f"{row.removesuffix('Out')}List"
    return generated


def _rename_references(part: Any) -> None:
    if isinstance(part, dict):
        if "$ref" in part:
            folder, _, name = part["$ref"].rpartition("/")
            part["$ref"] = f"{folder}/{_plain_name(name)}"
        part = list(part.values())
    for inner in part if isinstance(part, list) else ():
        _rename_references(inner)


def _tidy_operation(operation: dict[str, Any]) -> None:
    operation["operationId"] = operation["summary"].lower().replace(" ", "_")
    operation["summary"] = operation["summary"].capitalize()
    for status, response in operation["responses"].items():
        if not status.startswith("2"):  # FastAPI files a model under the route's own media type
            problem = {"schema": {"$ref": "#/components/schemas/ProblemDetails"}}
            response["content"] = {"application/problem+json": problem}
