"""An item's key as QTI 2.1's declarations and rules. Standard templates are the best known."""

import re
from collections.abc import Iterable

from hakari.formats.questions.exporting import Lose, decimal_keys, spellings
from hakari.formats.questions.xml_tree import xml_text
from hakari.messages import Message
from hakari.questions.content import Content
from hakari.questions.kinds import Gaps, Match, Number, Order, Text

_TEMPLATE = (
    '<responseProcessing template="http://www.imsglobal.org/question/qti_v2p1/rptemplates/{}"/>'
)
_SET_SCORE = '<setOutcomeValue identifier="SCORE">{}</setOutcomeValue>'


def option_id(index: int) -> str:
    return f"option-{index + 1}"


def gap_id(number: int) -> str:
    return f"GAP-{number}"


def key_of(item: Content, lose: Lose) -> tuple[str, str]:
    """The declarations of the responses, and their processing."""
    if isinstance(item, Gaps):
        return _by_rules({gap_id(number): gap for number, gap in enumerate(item.gaps, 1)}, lose)
    if isinstance(item, Number) or (isinstance(item, Text) and item.wildcards):
        return _by_rules({"RESPONSE": item}, lose)
    mapping, right = "", [option_id(index) for index in item.right_options]
    if isinstance(item, Text):
        right = spellings(item, lose)
        kind, mapping, right = (
            "single string",
            _mapping(right, exact=item.case_sensitive),
            right[:1],
        )
    elif isinstance(item, Match):
        right = [f"{option_id(left)} {option_id(to)}" for left, to in enumerate(item.arrangement)]
        kind, mapping = "multiple directedPair", _mapping(right)
    elif isinstance(item, Order):
        if item.max_marks > 1:
            lose(Message("In QTI an order is right or wrong, with no partial credit."))
        kind, right = "ordered identifier", [option_id(index) for index in item.arrangement]
    elif item.kind == "multi":
        kind, mapping = "multiple identifier", _mapping(right, others=-1) * (item.max_marks > 1)
    else:
        kind, mapping, right = "single identifier", _mapping(right) * (len(right) > 1), right[:1]
    template = _TEMPLATE.format("map_response" if mapping else "match_correct")
    return _declaration("RESPONSE", kind, right, mapping), template


def _mapping(keys: Iterable[str], *, exact: bool = True, others: int = 0) -> str:
    entries = "".join(
        f'<mapEntry mapKey="{xml_text(key)}" mappedValue="1" caseSensitive="{flag(exact)}"/>'
        for key in keys
    )
    return f'<mapping lowerBound="0" defaultValue="{others}">{entries}</mapping>'


def _declaration(name: str, kind: str, correct: list[str], mapping: str = "") -> str:
    cardinality, base_type = kind.split()
    values = "".join(f"<value>{xml_text(value)}</value>" for value in correct)
    stated = f"<correctResponse>{values}</correctResponse>" if values else ""
    return (
        f'<responseDeclaration identifier="{name}" cardinality="{cardinality}" '
        f'baseType="{base_type}">{stated}{mapping}</responseDeclaration>'
    )


def _by_rules(parts: dict[str, Content], lose: Lose) -> tuple[str, str]:
    """A mark for each response that passes any of its tests."""
    declarations, rules = "", _SET_SCORE.format(_value("float", "0"))
    gain = _SET_SCORE.format(f'<sum><variable identifier="SCORE"/>{_value("float", "1")}</sum>')
    for name, part in parts.items():
        base_type, right, tests = _tests(part, f'<variable identifier="{name}"/>', lose)
        declarations += _declaration(name, f"single {base_type}", right[:1])
        test = tests[0] if len(tests) == 1 else f"<or>{''.join(tests)}</or>"
        rules += f"<responseCondition><responseIf>{test}{gain}</responseIf></responseCondition>"
    return declarations, f"<responseProcessing>{rules}</responseProcessing>"


def _tests(part: Content, response: str, lose: Lose) -> tuple[str, list[str], list[str]]:
    """The response's type, its right values, and the tests."""
    if isinstance(part, Number):
        keys = decimal_keys(part, lose)
        tests = [
            f'<equal toleranceMode="absolute" tolerance="{tolerance} {tolerance}">'
            f"{_value('float', value)}{response}</equal>"
            for value, tolerance in keys
        ]
        return "float", [value for value, _ in keys], tests
    if not isinstance(part, Text):
        right = [option_id(index) for index in part.right_options]
        return (
            "identifier",
            right,
            [f"<match>{response}{_value('identifier', x)}</match>" for x in right],
        )
    right = spellings(part, lose)
    if part.wildcards:
        patterns = (xml_text(_pattern(answer, part.case_sensitive)) for answer in right)
        return (
            "string",
            [],
            [f'<patternMatch pattern="{x}">{response}</patternMatch>' for x in patterns],
        )
    opening = f'<stringMatch caseSensitive="{flag(part.case_sensitive)}">{response}'
    return "string", right, [f"{opening}{_value('string', x)}</stringMatch>" for x in right]


def _value(base_type: str, value: str) -> str:
    return f'<baseValue baseType="{base_type}">{xml_text(value)}</baseValue>'


def _pattern(answer: str, case_sensitive: bool) -> str:
    """An answer with wildcards as a regular expression of XML Schema, which has no flags."""
    parts = []
    for token in re.findall(r"\\\*|.", answer):
        other = token.swapcase()
        if token == "*":
            parts.append(".*")
        elif not case_sensitive and other != token and re.fullmatch(r"\w", other):
            parts.append(f"[{token}{other}]")
        else:
            parts.append("\\" + token if token in r"\.[](){}+?|" else token)
    return "".join(parts)


def flag(value: bool) -> str:
    return str(value).lower()
