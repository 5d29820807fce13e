"""Each field of each form and each parameter of each address, given what nobody would type.

Every field gets a few of the odd values, in rotation. HAKARI_FUZZ_EXAMPLES gives it all of them.
"""

import json
import os
from itertools import cycle, islice
from urllib.parse import quote_from_bytes, urlencode

import pytest
from fastapi.dependencies.utils import get_flat_params
from fastapi.routing import iter_route_contexts

from tests.support.calls import filled_in, pattern_of
from tests.support.page_calls import PAGE_CALLS
from tests.support.rest_calls import REST_CALLS

LEFT_OUT, A_FILE, SURROGATE = object(), object(), "a\ud800"
TEXTS = [
    "a\0b",
    SURROGATE,
    "9" * 30,
    "-1",
    "1e308",
    "nan",
    "²",
    "0001-01-01T00:00",
    "{x}%s'\\",
    "x" * 9000,
]
IN_FORMS = [*TEXTS, LEFT_OUT, A_FILE, ""]
IN_JSON = [
    "a\0b",
    SURROGATE,
    10**30,
    -(2**31) - 1,
    1e308,
    float("nan"),
    None,
    [SURROGATE],
    {SURROGATE: 1},
]
# What a page reads from its address by itself, without telling FastAPI.
UNDECLARED = {
    "GET /banks/{}": ["q", "topic", "sort"],
    "GET /banks/{}/uploads/items/{}": ["encoding", "sheet", "format"],
    "GET /banks/{}/uploads/responses/{}": ["encoding", "sheet"],
}
BOUNDARY = "boundary"


def pairs(names, values, seed):
    """Each name with some of the values."""
    each = len(values) if os.environ.get("HAKARI_FUZZ_EXAMPLES") else 2
    turn = islice(cycle(values), len(seed), None)
    return [(name, next(turn)) for name in names for _ in range(each)]


def survives(school, call, what, **changes):
    """The client raises whatever the application did not handle."""
    try:
        reply = school.send(call, call.user, **changes)
    except Exception as error:
        school.put_back()
        error.add_note(f"Sent: {what!r:.100}")
        raise
    if call.method != "GET" and reply.status_code < 400:
        school.put_back()
    assert reply.status_code < 500, what
    assert reply.status_code not in (400, 403), "the request did not get as far as its fields"


def valid_request(school, call):
    return call.request(school.people[call.user], school.things["owner"])


def as_bytes(text):
    return text.encode(errors="surrogatepass")


def encoded(fields, files):
    """A form's type and body."""
    if not files and A_FILE not in fields.values() and SURROGATE not in fields.values():
        return "application/x-www-form-urlencoded", urlencode(fields, doseq=True).encode()
    parts = [
        (name, file_name, data) for name, (file_name, data) in files.items() if name not in fields
    ]
    for name, value in fields.items():
        for one in value if isinstance(value, list) else [value]:
            parts.append((name, "a.txt", b"1") if one is A_FILE else (name, "", as_bytes(one)))
    body = b""
    for name, file_name, data in parts:
        place = f'name="{name}"' + (f'; filename="{file_name}"' if file_name else "")
        body += (
            f"--{BOUNDARY}\r\nContent-Disposition: form-data; {place}\r\n\r\n".encode()
            + data
            + b"\r\n"
        )
    kind = f"multipart/form-data; boundary={BOUNDARY}"
    return kind, body + f"--{BOUNDARY}--\r\n".encode()


@pytest.mark.parametrize("call", [one for one in PAGE_CALLS if one.body or one.files], ids=str)
def test_odd_fields_in_a_form(school, call):
    valid = valid_request(school, call)
    for name, value in pairs([*(call.body or ()), *(call.files or ())], IN_FORMS, call.line):
        fields, files = valid["data"] | {name: value}, dict(call.files or {})
        if value is LEFT_OUT:
            del fields[name]
            files.pop(name, None)
        kind, body = encoded(fields, files)
        headers = valid["headers"] | {"Content-Type": kind}
        survives(school, call, (name, value), data=None, files=None, content=body, headers=headers)


@pytest.mark.parametrize("call", [one for one in REST_CALLS if one.body], ids=str)
def test_odd_fields_in_json(school, call):
    valid = valid_request(school, call)
    is_list = isinstance(call.body, list)
    fields = valid["json"][0] if is_list else valid["json"]
    headers = valid["headers"] | {"Content-Type": "application/json"}
    for name, value in pairs(fields, IN_JSON, call.line):
        body = json.dumps([fields | {name: value}] if is_list else fields | {name: value})
        survives(school, call, (name, value), json=None, content=body, headers=headers)


@pytest.fixture(scope="module")
def parameters(_school):
    return {
        pattern_of(method, route.path): [
            field.alias
            for field in get_flat_params(route.dependant)
            if field.field_info.in_.value == "query"
        ]
        for route in iter_route_contexts(_school.client.app.routes)
        for method in route.methods
        if route.path != "/openapi.json"
    }


def in_address(text):
    return quote_from_bytes(as_bytes(text), safe="")


@pytest.mark.parametrize("call", [one for one in PAGE_CALLS if one.method == "GET"], ids=str)
def test_odd_parameters_of_a_page(school, parameters, call):
    url = valid_request(school, call)["url"]
    for name, value in pairs(
        parameters[call.pattern] + UNDECLARED.get(call.pattern, []), TEXTS, call.line
    ):
        survives(
            school,
            call,
            (name, value),
            url=f"{url}{'&' if '?' in url else '?'}{name}={in_address(value)}",
        )


def test_odd_ids_in_a_path(school):
    values = cycle(TEXTS)
    for call in REST_CALLS + PAGE_CALLS:
        if places := call.places():
            value = next(values)
            path = in_address(value).join(call.path.rsplit(f"{{{places[-1]}}}", 1))
            url = filled_in(path, school.things["owner"])
            survives(school, call, (call.line, value), url=url)
