"""Works out the key of one response of a QTI 2 or 3 item."""

import re
from decimal import Decimal
from fractions import Fraction
from xml.etree.ElementTree import Element

from hakari.errors import InvalidError
from hakari.formats.questions import drafts
from hakari.formats.questions.drafts import Answer, Draft, Kind, check_count
from hakari.formats.questions.markup import Text
from hakari.formats.questions.types import UnusableError
from hakari.formats.questions.xml_tree import text_of
from hakari.messages import Message
from hakari.questions.characters import excerpt
from hakari.questions.numbers import parse_number

_SIGNS = {"gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
_MIRRORED = str.maketrans("<>", "><")
_PATTERN_PART = re.compile(r"(\.\*)|\\(\W)|\[(\w)(\w)\]|([^\\.\[\](){}*+?|])")


def _points(written: str) -> float:
    return float(max(min(parse_number(written), Fraction(10**9)), Fraction(-(10**9))))


class Rules:
    """What one response of an item is worth."""

    def __init__(self, item: Element, declaration: Element) -> None:
        self.item = item
        self.response = declaration.get("identifier")
        self.numeric = declaration.get("baseType") in ("float", "integer")
        self.kind: Kind = "number" if self.numeric else "text"
        self.correct = [text_of(value) for value in declaration.findall("correctResponse/value")]
        self.mapping = declaration.findall("mapping/mapEntry")
        processing = item.find("responseProcessing")
        self.processing = Element("none") if processing is None else processing
        self.uses_mapping = self.processing.find(".//mapResponse") is not None or not (
            len(self.processing) or "match_correct" in self.processing.get("template", "")
        )
        check_count([*self.correct, *self.mapping])

    def key(self, *, several: bool) -> Draft:
        """From the mapping or rules that mark the item, which must agree with correctResponse."""
        if several and self.correct:
            return self._declared()
        mapped = self._mapped()
        has_mapping = any(answer.credit > 0 for answer in mapped.answers)
        if has_mapping and (self.uses_mapping or not self.correct) and not self._has_tolerance():
            return self._checked(mapped)
        try:
            from_rules = self._from_rules(several=several)
        except UnusableError:
            if not self.correct:
                raise
            note = Message("Its marking rules could not be followed: only the stated key counts.")
            return self._declared(note)
        if not (from_rules.answers or self.correct):
            raise UnusableError(drafts.NO_KEY)
        return self._checked(from_rules) if from_rules.answers else self._declared()

    def _declared(self, *notes: Message) -> Draft:
        answers = [self._exactly(value, 1) for value in self.correct]
        return Draft(self.kind, answers, case_sensitive=True, notes=list(notes))

    def _exactly(self, value: str, credit: float) -> Answer:
        if self.numeric:
            return drafts.written_answer(value, credit)
        return Answer(Text(value), credit)

    def _mapped(self) -> Draft:
        answers = [
            self._exactly(entry.get("mapKey", "").strip(), _points(entry.get("mappedValue", "")))
            for entry in self.mapping
        ]
        told_apart = {(answer.text.text.casefold(), answer.credit) for answer in answers}
        differs_by_case = len(told_apart) > len({text for text, _ in told_apart})
        exact = any(entry.get("caseSensitive") in ("true", "1") for entry in self.mapping)
        return Draft(self.kind, answers, case_sensitive=exact or differs_by_case)

    def _checked(self, key: Draft) -> Draft:
        best = max(answer.credit for answer in key.answers)
        full = {one.text.text.casefold() for one in key.answers if one.credit == best}
        stated = set() if self.numeric or key.wildcards else set(map(str.casefold, self.correct))
        if stated and full.isdisjoint(stated):
            raise InvalidError(
                'The correct response is given as "{value}", but another gets the most points. '
                "Make the two agree.",
                value=excerpt(self.correct[0]),
            )
        return key

    def _has_tolerance(self) -> bool:
        return self.numeric and any(
            any(map(self._is_response, test))
            for test in self.processing.iter()
            if test.tag in ("equal", "equalRounded", *_SIGNS)
        )

    def _from_rules(self, *, several: bool) -> Draft:
        if several and len(self.processing.findall(".//match")) > 1:  # each may name another set
            raise UnusableError(drafts.UNKNOWN_RULES)
        key = Draft(self.kind, [])
        for branch in self.processing.iter():
            if branch.tag in ("responseIf", "responseElseIf", "responseElse"):
                credit = sum(map(self._awarded, branch.findall("setOutcomeValue")))
                if credit > 0 and not self._is_for_another(branch[0]):
                    key.answers += self._accepted(branch[0], credit, key)
                    check_count(key.answers)
        if not key.answers and self._has_tolerance():
            raise UnusableError(drafts.UNKNOWN_RULES)
        if not key.wildcards:
            for answer in key.answers:
                answer.text = Text(answer.text.text.replace(r"\*", "*"))
        return key

    def _is_for_another(self, test: Element) -> bool:
        named = {variable.get("identifier") for variable in test.iter("variable")}
        responses = {one.get("identifier") for one in self.item.iterfind("responseDeclaration")}
        return self.response not in named and bool(named & responses)

    def _awarded(self, change: Element) -> float:
        is_score = re.fullmatch(r"score(_\w+)?", change.get("identifier", ""), re.I)
        if not is_score or change.find("subtract") is not None:
            return 0
        total = sum(_points(text_of(value)) for value in change.iter("baseValue"))
        for variable in change.iter("variable"):
            if variable.get("identifier", "").upper().startswith("MAX"):
                total += self._default(variable.get("identifier", ""))
        return total

    def _default(self, outcome: str) -> float:
        for declaration in self.item.iterfind("outcomeDeclaration"):
            if declaration.get("identifier") == outcome:
                return _points(text_of(declaration.find("defaultValue")) or "1")
        return 1

    def _accepted(self, test: Element, credit: float, key: Draft) -> list[Answer]:
        parts = [part for part in test if part.tag != "not" or part.find("isNull") is None]
        if test.tag == "or" or (test.tag == "and" and len(parts) == 1):
            return [answer for part in parts for answer in self._accepted(part, credit, key)]
        if test.tag == "and" and self.numeric and all(part.tag in _SIGNS for part in parts):
            return [drafts.bounded_answer([self._bound(part) for part in parts], credit)]
        if test.tag == "patternMatch" and not self.numeric:
            return [Answer(Text(_wildcard(test.get("pattern", ""), key)), credit)]
        if test.tag == "match" and test.find("mapResponse") is not None:  # as OpenOlat writes it
            wanted, mapped = _points(text_of(test.find("baseValue")) or "1"), self._mapped()
            key.case_sensitive |= mapped.case_sensitive
            return [Answer(one.text, credit) for one in mapped.answers if one.credit == wanted]
        values = self._compared_with(test)
        if self.numeric and test.tag in ("equal", "equalRounded", "match"):
            return [_near(test, parse_number(value), credit) for value in values]
        if not self.numeric and test.tag in ("match", "member", "stringMatch"):
            key.case_sensitive |= test.get("caseSensitive", "true") in ("true", "1")
            if test.get("substring") != "true":
                return [Answer(Text(value.replace("*", r"\*")), credit) for value in values]
        raise UnusableError(drafts.UNKNOWN_RULES)

    def _compared_with(self, test: Element) -> list[str]:
        others = [part for part in test if not self._is_response(part)]
        if len(test) != 2 or len(others) != 1:
            raise UnusableError(drafts.UNKNOWN_RULES)
        if (other := others[0]).tag == "correct":
            return self.correct
        values = list(other) if other.tag == "multiple" else others
        if any(value.tag != "baseValue" for value in values):
            raise UnusableError(drafts.UNKNOWN_RULES)
        return list(map(text_of, values))

    def _is_response(self, part: Element) -> bool:
        return part.tag == "variable" and part.get("identifier") == self.response

    def _bound(self, test: Element) -> tuple[str, Fraction]:
        values, sign = self._compared_with(test), _SIGNS[test.tag]
        if len(values) != 1:
            raise UnusableError(drafts.UNKNOWN_RULES)
        is_first = self._is_response(test[0])
        return sign if is_first else sign.translate(_MIRRORED), parse_number(values[0])


def _near(test: Element, value: Fraction, credit: float) -> Answer:
    """The numbers that `equal` or `equalRounded` takes for the value."""
    if test.tag == "equalRounded":
        figures = test.get("figures", "")
        if not re.fullmatch(r"[0-9]{1,2}", figures):
            raise UnusableError(drafts.UNKNOWN_RULES)
        unit = Fraction(10) ** -int(figures)
        if test.get("roundingMode") != "decimalPlaces":
            unit *= Fraction(10) ** ((Decimal(value.numerator) / value.denominator).adjusted() + 1)
        return drafts.number_answer(round(value / unit) * unit, unit / 2, credit)
    mode, written = test.get("toleranceMode", "exact"), test.get("tolerance", "").split()
    if mode == "exact" or not written:
        return drafts.number_answer(value, Fraction(0), credit)
    scale = abs(value) / 100 if mode == "relative" else 1
    below, above = (parse_number(one) * scale for one in (written[0], written[-1]))
    if test[0].tag == "variable":  # the tolerances are around the first of the two
        below, above = above, below
    return drafts.range_answer(value - below, value + above, credit)


def _wildcard(pattern: str, key: Draft) -> str:
    """A regular expression that has only letters, [aA] and .* as an answer with wildcards."""
    parts = list(_PATTERN_PART.finditer(pattern))
    either_case = [part for part in parts if part[3]]
    if sum(len(part[0]) for part in parts) < len(pattern) or any(
        part[3].lower() != part[4].lower() for part in either_case
    ):
        raise UnusableError(drafts.UNKNOWN_RULES)
    key.wildcards = True
    key.case_sensitive |= any(part[5] and part[5].lower() != part[5].upper() for part in parts)
    return "".join(
        "*" if part[1] else (part[2] or part[3] or part[5]).replace("*", r"\*") for part in parts
    )
