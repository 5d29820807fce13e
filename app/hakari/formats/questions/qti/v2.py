"""Reads the items of QTI 2.0, 2.1, 2.2 and 3.0, and works out their keys."""

import re
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction
from html import escape
from xml.etree.ElementTree import Element

from hakari.errors import InvalidError
from hakari.formats.questions import drafts
from hakari.formats.questions.drafts import Answer, Draft, Kind, check_count, unsupported
from hakari.formats.questions.markup import Files, Text, without_verdicts
from hakari.formats.questions.types import UnusableError
from hakari.formats.questions.xml_tree import inner_html, text_of
from hakari.messages import Message
from hakari.questions.characters import excerpt
from hakari.questions.numbers import parse_number

# Our exports give this toolName, the code as the title and the topic as the label. They write
# an element that QTI 2.1 lacks, such as <u>, as a span or a div whose class is "html-u".
TOOL_NAME = "hakari"
CLASS_PREFIX = "html-"

_OWN_FORMULA = re.compile(
    rf'<math class="{CLASS_PREFIX}latex" alttext="([^"<]*+)"(?:[^<]++|<(?!/?math))*+</math>'
)
_UNSUPPORTED = {
    "extendedTextInteraction": drafts.ESSAY,
    "uploadInteraction": drafts.UPLOAD,
    "orderInteraction": drafts.ORDERING,
    "gapMatchInteraction": drafts.CLOZE,
    **dict.fromkeys(("matchInteraction", "associateInteraction"), drafts.MATCHING),
}
_FEEDBACK = ("modalFeedback", "feedbackBlock", "feedbackInline")
_NOT_SHOWN = (*_FEEDBACK, "endAttemptInteraction", "printedVariable", "stylesheet", "catalogInfo")

_SIGNS = {"gt": ">", "gte": ">=", "lt": "<", "lte": "<="}
_MIRRORED = str.maketrans("<>", "><")
_PATTERN_PART = re.compile(r"(\.\*)|\\(\W)|\[(\w)(\w)\]|([^\\.\[\](){}*+?|])")


def with_own_latex(document: str) -> str:
    """Our exports give each formula's source, so its MathML, most of the file, needs no parsing."""
    return "".join(_OWN_FORMULA.split(document))


def read_item(item: Element, files: Files, passage: Callable[[str], Text]) -> Draft:
    """`passage` gives the text in another file of the package."""
    body = item.find("itemBody")
    parts = [] if body is None else list(body.iter())
    interactions = [
        part for part in parts if part.tag.endswith("Interaction") and part.tag not in _NOT_SHOWN
    ]
    if item.get("adaptive") == "true":
        raise UnusableError("The question changes as it is answered, so it cannot be used here.")
    if item.find("templateDeclaration") is not None:
        raise unsupported(drafts.CALCULATED)
    if body is None or not interactions:
        raise unsupported(drafts.DESCRIPTION)
    if len(interactions) > 1:
        raise unsupported(drafts.CLOZE)
    interaction = interactions[0]
    if interaction.tag in ("choiceInteraction", "inlineChoiceInteraction"):
        draft = _choice(item, interaction, files)
    elif interaction.tag == "textEntryInteraction":
        draft = _Rules(item, _declaration(item, interaction)).key(several=False)
    else:
        raise unsupported(_UNSUPPORTED.get(interaction.tag, interaction.tag))

    links = [*item.findall("assessmentStimulusRef"), *body.iter("include")]
    check_count(links)
    _drop_box_on_last_line(body, interaction)
    draft.stem = [*(passage(link.get("href", "")) for link in links), content(body, files)]
    in_options = set(interaction.iter())
    feedback = [
        content(part, files)
        for part in item.iter()
        if part.tag in _FEEDBACK and part not in in_options
    ]
    draft.title = item.get("title") or item.get("identifier", "")
    if item.get("toolName") == TOOL_NAME:
        draft.code, draft.topic, draft.feedback = draft.title, item.get("label", ""), feedback
    else:
        draft.feedback = without_verdicts(feedback)
    return draft


def _declaration(item: Element, interaction: Element) -> Element:
    for declaration in item.iterfind("responseDeclaration"):
        if declaration.get("identifier") == interaction.get("responseIdentifier"):
            return declaration
    raise InvalidError("The question has no responseDeclaration to give its key. Export it again.")


def _choice(item: Element, interaction: Element, files: Files) -> Draft:
    declaration, limit = _declaration(item, interaction), interaction.get("maxChoices", "0")
    several = declaration.get("cardinality") == "multiple" and limit != "1"
    choices = [part for part in interaction if part.tag in ("simpleChoice", "inlineChoice")]
    identifiers = [choice.get("identifier", "").strip() for choice in choices]
    drafts.check_distinct(identifiers)
    key = _Rules(item, declaration).key(several=several)
    credits: dict[str, float] = {}
    for answer in key.answers:
        if answer.credit > 0 and answer.text.text not in identifiers:
            raise drafts.unknown_option(answer.text.text)
        credits.setdefault(answer.text.text, answer.credit)
    if several and limit in map(str, range(2, sum(credit > 0 for credit in credits.values()))):
        raise UnusableError(drafts.SEVERAL_KEYS)
    options = [
        Answer(
            content(choice, files),
            credits.get(identifier, 0),
            [content(part, files) for part in choice.iter() if part.tag in _FEEDBACK],
        )
        for choice, identifier in zip(choices, identifiers, strict=True)
    ]
    fixed = any(choice.get("fixed") == "true" for choice in choices)
    shuffle = interaction.get("shuffle") == "true" and not fixed
    return Draft("multi" if several else "choice", options, shuffle=shuffle, notes=key.notes)


def _drop_box_on_last_line(body: Element, interaction: Element) -> None:
    """A box on a line of its own, below the question, is no gap in a sentence."""
    last = body[-1]
    if list(last) == [interaction] and not text_of(last) and not (last.tail or "").strip():
        body.remove(last)


def content(element: Element, files: Files) -> Text:
    return Text(inner_html(element, _replace).strip(), "html", files)


def _replace(part: Element) -> str | None:
    if part.tag in _NOT_SHOWN or part.tag == "include":
        return ""
    if part.tag in ("textEntryInteraction", "inlineChoiceInteraction"):
        return drafts.GAP
    if part.tag == "choiceInteraction":
        return "".join(_block(prompt) for prompt in part.iterfind("prompt"))
    if part.tag == "rubricBlock":  # those for scorers may give the answer away
        return _block(part) if "candidate" in part.get("view", "") else ""
    if part.tag == "object" and part.get("type", "").startswith("image/"):
        return f'<img src="{escape(part.get("data", ""))}" alt="{escape(text_of(part))}">'
    style = part.get("class", "")
    if part.tag == "contentBody" or style == CLASS_PREFIX + "body":
        return inner_html(part, _replace)
    if style.startswith(CLASS_PREFIX) or "qti-underline" in style:
        tag = "u" if "qti-underline" in style else escape(style.removeprefix(CLASS_PREFIX))
        return f"<{tag}>{inner_html(part, _replace)}</{tag}>"
    return None


def _block(element: Element) -> str:
    return f"<div>{inner_html(element, _replace).strip()}</div>"


def _points(written: str) -> float:
    return float(max(min(parse_number(written), Fraction(10**9)), Fraction(-(10**9))))


class _Rules:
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
        check_count([*self.correct, *self.mapping])

    def key(self, *, several: bool) -> Draft:
        """From the mapping or rules that mark the item, which must agree with correctResponse."""
        if several and self.correct:
            return self._declared()
        uses_mapping = self.processing.find(".//mapResponse") is not None or not (
            len(self.processing) or "match_correct" in self.processing.get("template", "")
        )
        mapped = self._mapped()
        has_mapping = any(answer.credit > 0 for answer in mapped.answers)
        if has_mapping and (uses_mapping or not self.correct) and not self._has_tolerance():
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
                if credit > 0:
                    key.answers += self._accepted(branch[0], credit, key)
                    check_count(key.answers)
        if not key.answers and self._has_tolerance():
            raise UnusableError(drafts.UNKNOWN_RULES)
        if not key.wildcards:
            for answer in key.answers:
                answer.text = Text(answer.text.text.replace(r"\*", "*"))
        return key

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
