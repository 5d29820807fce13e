import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hakari.errors import InvalidError
from hakari.messages import Message
from hakari.questions.item import Content, FlatItem, parse_item, parse_items

RIGHT, WRONG = {"text": "$3$", "correct": True}, {"text": "$4$"}
CHOICE = {"code": "q1", "kind": "choice", "stem": "Solve $2x = 6$.", "options": [RIGHT, WRONG]}
NUMBER = {"code": "q2", "kind": "number", "stem": "Halve 3.", "answers": ["3/2"]}


def problems(parse, raw):
    with pytest.raises(InvalidError) as refusal:
        parse(raw)
    for problem in refusal.value.problems:
        assert isinstance(problem.why, Message)
        assert b"\0" not in (problem.where + problem.why).encode()
    return refusal.value.problems


BAD_VALUES = {
    "code": [None, "", " ", 7, "a\nb", "x" * 201, "a\x00"],
    "topic": [[], "x" * 201, "\udc00"],
    "kind": [None, "essay", ["choice"]],
    "text_format": ["latex", {}],
    "difficulty": ["tough"],
    "stem": [None, " \n", "\u200b", 5, "a\x00", "\ud800", "x" * 50_001, r"$\frac{1$", "![](a.png)"],
    "explanation": [r"\(\nosuch\)", False],
    "options": [None, [], [RIGHT], [WRONG, WRONG], "ab", [RIGHT] * 51],
    "answers": [["3"]],
    "tolerance": [0.5, -1],
    "wildcards": [True],
    "shuffle": ["no", 0],
    "a": [0, -1, 10.01, math.nan, math.inf, True, "1", 10**400],
    "b": [10.01, -10.01, math.nan, False],
    "c": [1, -0.1, math.nan],
    "se_b": [0, math.inf],
    "explaination": ["a typo", None],
}


@pytest.mark.parametrize("field", BAD_VALUES)
def test_a_bad_value_is_refused_by_its_field(field):
    for value in BAD_VALUES[field]:
        assert [p.where for p in problems(parse_item, {**CHOICE, field: value})] == [field], value


@pytest.mark.parametrize(
    ("raw", "where"),
    [
        ({**CHOICE, "options": [RIGHT, WRONG, {"text": "$x^$"}]}, "options[2].text"),
        ({**CHOICE, "options": [RIGHT, {"text": " "}]}, "options[1].text"),
        ({**CHOICE, "options": [RIGHT, {"text": "a", "correct": "no"}]}, "options[1].correct"),
        ({**CHOICE, "options": [RIGHT, {"text": "a", "right": True}]}, "options[1].right"),
        ({**CHOICE, "options": [RIGHT, "4"]}, "options[1]"),
        ({**CHOICE, "text_format": "html", "stem": "<p>&nbsp;<script>1</script></p>"}, "stem"),
        ({**CHOICE, "text_format": "html", "stem": "a <IMG alt='>' SRC=//a.example/b>"}, "stem"),
        ({**CHOICE, "stem": "![](data:image/png;base64,AAAA)"}, "stem"),
        ({**CHOICE, "stem": "![](data:image/svg+xml;base64,AAAA)"}, "stem"),
        ({**NUMBER, "options": [RIGHT, WRONG]}, "options"),
        ({**NUMBER, "answers": []}, "answers"),
        ({**NUMBER, "answers": "3"}, "answers"),
        ({**NUMBER, "tolerance": math.nan}, "tolerance"),
        *(
            ({**NUMBER, "answers": [1, key]}, "answers[1]")
            for key in ["x", "1,500", "1 ± -1", True, None, math.nan, 10**5000]
        ),
        ({**NUMBER, "kind": "text", "answers": [" "]}, "answers[0]"),
        ([], "item"),
    ],
)
def test_a_fault_is_named_by_its_place(raw, where):
    assert [problem.where for problem in problems(parse_item, raw)] == [where]


def test_an_upload_names_every_faulty_item_and_field():
    upload = [CHOICE, {**NUMBER, "a": 0, "stem": ""}, {**NUMBER, "code": " q1"}, None]
    assert [problem.where for problem in problems(parse_items, upload)] == [
        "item 2 (q2), stem",
        "item 2 (q2), a",
        "item 3 (q1), code",
        "item 4, item",
    ]


@pytest.mark.parametrize("raw", [CHOICE, NUMBER])
def test_an_item_that_was_read_can_be_sent_back(raw):
    item = parse_item({**raw, "b": -10})
    extras = {"id": "x", "answer_count": 3, "flags": [], "revision": 2, "retired": False}
    assert parse_item({**FlatItem(**dict(item)).model_dump(), **extras, "resting": False}) == item
    assert (item.a, item.b) == (None, -10)


def test_an_odd_name_hides_no_other_fault():
    found = problems(parse_item, {**CHOICE, "\ud800": 1, "stem": ""})
    assert {problem.where for problem in found} == {"\ufffd", "stem"}


def test_a_stored_revision_loads_though_it_breaks_the_rules():
    stored = {"kind": "number", "stem": r"$\frac{1$", "answers": ["1,500", "2"], "tolerance": 0.5}
    assert Content.model_validate(stored).mark({}, {"text": "2.4"}) == 1
    assert len(problems(parse_item, stored | {"code": "q"})) == 2


def test_keys_may_be_json_numbers():
    assert parse_item({**NUMBER, "answers": [0, 0.1, 1e-7]}).answers == ["0", "0.1", "0.0000001"]


def test_a_misspelt_field_gets_a_suggestion():
    assert '"tolerance"' in problems(parse_item, {**NUMBER, "Tolerence": 1})[0].why


JSON_VALUES = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats()
    | st.text("a$\\{<\x00\ud800", max_size=6),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["text", "correct"]), inner)
    ),
    max_leaves=5,
)


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(
    st.sampled_from([CHOICE, NUMBER]),
    st.dictionaries(st.sampled_from(list(FlatItem.model_fields)), JSON_VALUES, max_size=2),
)
def test_any_json_is_refused_or_can_be_stored(base, changes):
    try:
        item = parse_item({**base, **changes})
    except InvalidError as error:
        assert error.problems
    else:
        stored = json.dumps(item.model_dump(), allow_nan=False, ensure_ascii=False).encode()
        assert parse_item(json.loads(stored)) == item
