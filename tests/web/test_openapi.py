"""The OpenAPI document, and schemathesis run against it with real ids and tokens.

HAKARI_FUZZ_EXAMPLES=100 makes a longer run, with a new seed each time.
"""

import os
import re
from collections import Counter

import jsonschema_rs
import pytest
import requests
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.specs.openapi import checks

from hakari.web.http.openapi import TAGS
from tests.support.calls import filled_in, pattern_of
from tests.support.rest_calls import REST_CALLS

LONG_RUN = os.environ.get("HAKARI_FUZZ_EXAMPLES")
DOCUMENTED = [call for call in REST_CALLS if call.path != "/openapi.json"]
CHECKS = [
    schemathesis.checks.not_a_server_error,
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_schema_conformance,
]


@pytest.fixture
def document(school):
    return school.client.get("/openapi.json").json()


def operations(document):
    return [one for methods in document["paths"].values() for one in methods.values()]


def test_names_are_plain_and_distinct(document):
    assert [name for name in document["components"]["schemas"] if not name.isalpha()] == []
    assert Counter(one["operationId"] for one in operations(document)).most_common(1)[0][1] == 1
    assert {one["tags"][0] for one in operations(document)} == {tag["name"] for tag in TAGS}
    schemathesis.openapi.from_dict(document).validate()


def test_every_json_body_has_an_example_that_fits(document):
    for one in operations(document):
        if body := one.get("requestBody", {}).get("content", {}).get("application/json"):
            schema = body["schema"]
            named = re.search(r"schemas/(\w+)", str(schema))[1]
            examples = schema.get("examples") or document["components"]["schemas"][named].get(
                "examples"
            )
            assert examples, one["operationId"]
            for example in examples:
                jsonschema_rs.validate(schema | {"components": document["components"]}, example)


@pytest.fixture(scope="module")
def by_pattern(_school):
    schema = schemathesis.openapi.from_dict(_school.client.app.openapi())
    found = (one.ok() for one in schema.get_all_operations())
    return {pattern_of(one.method.upper(), one.path): one for one in found}


def with_real_ids(generated, valid):
    """A made-up id is a 404, behind which nothing would be tried."""
    if not isinstance(generated, dict) or not isinstance(valid, dict):
        return generated
    names = ("bank_id", "class_id", "set_id", "examinee_id", "earlier", "secret", "If-Match")
    return generated | {
        name: valid[name] for name in names if generated.get(name) and name in valid
    }


@pytest.mark.parametrize("call", DOCUMENTED, ids=str)
def test_schemathesis_finds_no_500_and_no_undocumented_reply(school, by_pattern, call):
    operation, things = by_pattern[call.pattern], school.things["owner"]
    valid = call.request(school.people[call.user], things)
    ids = zip(re.findall(r"\{(\w+)\}", operation.path), call.places(), strict=True)
    path = {name: filled_in(f"{{{place}}}", things) for name, place in ids}
    query = dict(re.findall(r"[?&](\w+)=(\w+)", valid["url"]))
    takes_more = bool(list(operation.query) or list(operation.body))
    modes = [GenerationMode.POSITIVE, GenerationMode.NEGATIVE][: 1 + takes_more]

    @settings(
        max_examples=int(LONG_RUN or 8) if takes_more else 1,
        derandomize=not LONG_RUN,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in modes]))
    def send(case):
        case.path_parameters = path
        case.query, case.body = (
            with_real_ids(case.query, query),
            with_real_ids(case.body, valid["json"]),
        )
        sent = case.as_transport_kwargs(base_url=str(school.client.base_url))
        prepared = requests.Request(**sent).prepare()
        headers = {"Content-Type": prepared.headers.get("Content-Type", "")} | valid["headers"]
        reply = school.client.request(
            call.method, prepared.url, content=prepared.body, headers=headers
        )
        if reply.is_success and call.method != "GET":
            school.put_back()
        case.validate_response(reply, checks=CHECKS)

    try:
        send()
    finally:
        school.put_back()
