"""Works out the key of a QTI 1.2 item, which states only rules for changing a score."""

import re
from collections.abc import Iterator, Set
from typing import NamedTuple
from xml.etree.ElementTree import Element

from hakari.formats.questions import drafts
from hakari.formats.questions.drafts import Answer, Draft, check_count
from hakari.formats.questions.markup import Text
from hakari.formats.questions.types import UnusableError
from hakari.formats.questions.xml_tree import text_of
from hakari.questions.numbers import parse_number

# Brightspace counts mistakes in D2L_Incorrect.
_NOT_A_SCORE = re.compile("incorrect|wrong|feedback|attempt", re.I)
_POINTS = re.compile(r"[-+]?(?:\d{1,9}\.?\d*|\.\d+)")
_NAMED_POINTS = {"score.max": 100.0, "true": 1.0}
BOUNDS = {"vargt": ">", "vargte": ">=", "varlt": "<", "varlte": "<="}


class Rule(NamedTuple):
    condition: Element
    points: float
    replaces: bool  # the score, where other rules add to it
    is_last: bool


def scoring_rules(item: Element) -> list[Rule]:
    conditions = item.findall("resprocessing/respcondition")
    check_count(conditions)
    rules = [rule for condition in conditions for rule in _rules(condition)]
    check_count(rules)
    if any(rule.points > 0 for rule in rules):
        return rules
    # Blackboard and Sakai may give no points, and only call a condition "correct".
    return [
        Rule(test, 1, replaces=True, is_last=True)
        for condition in conditions
        if "correct" in map(str.lower, [condition.get("title", ""), *feedback_idents(condition)])
        for test in condition.findall("conditionvar")
    ]


def feedback_idents(condition: Element) -> list[str]:
    """The idents of the feedback that a condition shows."""
    return [link.get("linkrefid", "") for link in condition.findall("displayfeedback")]


def _rules(condition: Element) -> Iterator[Rule]:
    test = condition.find("conditionvar")
    for change in condition.findall("setvar"):
        written, action = text_of(change).lower(), change.get("action", "set").lower()
        points = float(written) if _POINTS.fullmatch(written) else _NAMED_POINTS.get(written)
        if test is None or points is None or _NOT_A_SCORE.search(change.get("varname", "")):
            continue
        if action not in ("set", "add", "subtract"):
            raise UnusableError(drafts.UNKNOWN_RULES)
        # Many writers leave out continue="Yes" on rules that can only be meant to add up.
        is_last = action == "set" and condition.get("continue", "no").lower() == "no"
        yield Rule(test, -points if action == "subtract" else points, action == "set", is_last)


def option_credits(rules: list[Rule], idents: list[str], *, several: bool) -> list[float]:
    """Each option's credit, found by running the rules on trial answers."""
    drafts.check_distinct(idents)
    for rule in rules:
        for ident in _named(rule.condition) if rule.points > 0 else ():
            if ident and ident not in idents:
                raise drafts.unknown_option(ident)
    alone = [_score(rules, {ident}, several) for ident in idents]
    if not several:
        worst = min(alone, default=0)
        # A rule that lifts every option alike is no credit, unless all are meant to be right.
        return [score - worst for score in alone] if 0 < worst < max(alone) else alone
    nothing = _score(rules, set(), several)
    gaining = {ident for ident, score in zip(idents, alone, strict=True) if score > nothing}
    named = [one & set(idents) for one in named_sets(rules)]
    candidates = {frozenset(gaining), *(frozenset(one) for one in named if len(one) > 1)}
    scores = {chosen: _score(rules, chosen, several) for chosen in candidates if chosen}
    top = max(scores.values(), default=0)
    best = [chosen for chosen, score in scores.items() if score == top and top > 0]
    if len(best) > 1:
        raise UnusableError(drafts.SEVERAL_KEYS)
    return [bool(best) and ident in best[0] for ident in idents]


def named_sets(rules: list[Rule]) -> list[set[str]]:
    return [_named(rule.condition) for rule in rules if rule.points > 0]


def wanted(test: Element) -> list[Element]:
    """The tests of equality that a condition wants to hold, in order."""
    if test.tag == "varequal":
        return [test]
    return [] if test.tag == "not" else [one for part in test for one in wanted(part)]


def _named(test: Element) -> set[str]:
    """The options that the test wants chosen."""
    if test.tag == "varequal":
        return {text_of(test)}
    if test.tag == "varsubset":
        return {part.strip() for part in text_of(test).split(",")}
    return set() if test.tag == "not" else set().union(*map(_named, test))


def _score(rules: list[Rule], chosen: Set[str], several: bool) -> float:
    score, any_fitted = 0.0, False
    for rule in rules:
        is_other = rule.condition.find("other") is not None
        if not any_fitted if is_other else _holds(rule.condition, chosen, several):
            score = rule.points if rule.replaces else score + rule.points
            any_fitted = True
            if rule.is_last:
                break
    return score


def _holds(test: Element, chosen: Set[str], several: bool) -> bool:
    if test.tag == "varequal":
        return (test.text or "").strip() in chosen
    if test.tag == "varsubset":
        return _named(test) == chosen
    if test.tag == "unanswered":
        return not chosen
    results = (_holds(part, chosen, several) for part in test)
    if test.tag == "or" or (not several and _lists_alternatives(test)):
        return any(results)
    if test.tag == "not":
        return not any(results)
    if test.tag in ("and", "conditionvar"):
        return len(test) > 0 and all(results)
    raise UnusableError(drafts.UNKNOWN_RULES)


def _lists_alternatives(test: Element) -> bool:
    """The specification wants all of a conditionvar's tests, but Canvas lists answers there."""
    return test.tag == "conditionvar" and all(part.tag == "varequal" for part in test)


def _text_tests(test: Element) -> list[Element]:
    """The tests of typed text, any one of which is enough."""
    if test.tag in ("varequal", "varsubstring"):
        return [test]
    if test.tag in ("or", "conditionvar") or (test.tag == "and" and len(test) == 1):
        return [one for part in test for one in _text_tests(part)]
    raise UnusableError(drafts.UNKNOWN_RULES)


def text_draft(rules: list[Rule]) -> Draft:
    tests = [(test, rule.points) for rule in rules for test in _text_tests(rule.condition)]
    wildcards = any(test.tag == "varsubstring" for test, _ in tests)
    answers = []
    for test, points in tests:
        text = text_of(test).replace("*", r"\*") if wildcards else text_of(test)
        answers.append(Answer(Text(f"*{text}*" if test.tag == "varsubstring" else text), points))
    exact = any(test.get("case", "").lower() in ("yes", "yescase") for test, _ in tests)
    return Draft("text", answers, case_sensitive=exact, wildcards=wildcards)


def number_answers(test: Element, points: float) -> list[Answer]:
    if test.tag == "varequal":
        return [drafts.written_answer(text_of(test), points)]
    if test.tag not in ("or", "and", "conditionvar"):
        raise UnusableError(drafts.UNKNOWN_RULES)
    bounds = [
        (BOUNDS[part.tag], parse_number(text_of(part))) for part in test if part.tag in BOUNDS
    ]
    others = [part for part in test if part.tag not in BOUNDS]
    if (bounds and test.tag == "or") or (test.tag == "and" and others and len(test) > 1):
        raise UnusableError(drafts.UNKNOWN_RULES)
    answers = [answer for part in others for answer in number_answers(part, points)]
    return [*answers, drafts.bounded_answer(bounds, points)] if bounds else answers
