"""Canvas's own kinds of question in QTI 1.2: blanks, drop-downs, matching and formulas."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from xml.etree.ElementTree import Element

from hakari.formats.questions import drafts
from hakari.formats.questions.drafts import Answer, Draft, slot
from hakari.formats.questions.markup import Files, Text, is_blank, words
from hakari.formats.questions.qti import v1_rules
from hakari.formats.questions.qti.v1_material import in_a_row, option_text, shown
from hakari.formats.questions.types import UnusableError
from hakari.formats.questions.xml_tree import text_of
from hakari.messages import Message
from hakari.questions.characters import unescape
from hakari.questions.numbers import parse_number

_NAME = re.compile(r"\[([^\[\]]{1,200})\]")
_NAME_OR_TICKED = re.compile(rf"{_NAME.pattern}|`([^`]{{1,200}})`")  # New Quizzes write `x`


@dataclass
class Question:
    item: Element
    responses: list[Element]
    stem: list[Text]
    files: Files
    shuffles: bool

    def label(self, response: Element) -> Text:
        return in_a_row(list(shown(response, self.files)) or [Text("")])

    def options(self, response: Element) -> dict[str, Text]:
        labels = list(response.iter("response_label"))
        drafts.check_count(labels)
        return {label.get("ident", "").strip(): option_text(label, self.files) for label in labels}

    def keys(self) -> list[list[str]]:
        """For each response, the idents of its right options."""
        tests: dict[str | None, list[str]] = defaultdict(list)
        for rule in v1_rules.scoring_rules(self.item):
            for test in v1_rules.wanted(rule.condition) if rule.points > 0 else ():
                tests[test.get("respident")].append(text_of(test))
        idents = [response.get("ident") for response in self.responses]
        counts = Counter(idents)
        if any(len(tests[ident]) != count for ident, count in counts.items() if count > 1):
            raise UnusableError(drafts.UNKNOWN_RULES)
        # The gaps of a word bank may share an ident, and then take its rules in turn.
        return [tests[one] if counts[one] == 1 else [tests[one].pop(0)] for one in idents]

    def with_names(
        self, pattern: re.Pattern[str], replace: Callable[[str], str | None]
    ) -> list[Text]:
        def one(found: re.Match[str]) -> str:
            return replace(unescape(found[found.lastindex or 0])) or found[0]

        return [text._replace(text=pattern.sub(one, text.text)) for text in self.stem]


def _blanks(question: Question, *, typed: bool) -> Draft:
    named: dict[str, list[Draft]] = {}
    for response, key in zip(question.responses, question.keys(), strict=True):
        types = {label.get("answer_type") for label in response.iter("response_label")}
        if typed and types <= {None, "openEntry"}:
            gap = _typed(response, question)
        else:
            options = _checked(question.options(response), key)
            answers = [Answer(text, ident in key) for ident, text in options.items()]
            gap = Draft("choice", answers, shuffle=None if question.shuffles else False)
        name = response.get("ident", "").removeprefix("response_")
        if not any(f"[{name}]" in unescape(text.text) for text in question.stem):
            name = question.label(response).text
        named.setdefault(name, []).append(gap)
    draft, used = Draft("gaps"), Counter[str]()

    def place(name: str) -> str | None:
        if name not in named:
            return None
        gap = named[name][min(used[name], len(named[name]) - 1)]
        used[name] += 1
        if gap.kind == "choice" and len(gap.answers) == 1:
            draft.notes.append(Message("A gap with only one option was filled in."))
            return gap.answers[0].text.text
        draft.gaps.append(gap)
        return slot(len(draft.gaps))

    draft.stem = question.with_names(_NAME, place)
    if len(question.responses) == 1 and gap.kind == "text":
        gap.stem = question.with_names(_NAME, lambda name: drafts.GAP if name in named else None)
        return gap
    if not draft.gaps:
        raise UnusableError(drafts.NO_GAP)
    if len(used) < len(named):
        draft.notes.append(Message("A key whose gap is not in the question was left out."))
    return draft


def _typed(response: Element, question: Question) -> Draft:
    """Canvas writes a blank as a choice, whose options are all that may be typed."""
    labels = list(response.iter("response_label"))
    methods = {label.get("scoring_algorithm", "TextInChoices") for label in labels}
    given = [option_text(label, question.files) for label in labels]
    texts = [words(text) if text.format == "html" else text.text for text in given]
    contains = methods == {"TextContainsAnswer"}
    if contains:
        texts = ["*{}*".format(text.replace("*", r"\*")) for text in texts]
    elif not methods <= {"TextInChoices", "TextEquivalence"}:
        raise UnusableError(drafts.UNKNOWN_RULES)
    exact = any(label.get("ignore_case") == "false" for label in labels)
    answers = [Answer(Text(text), 1) for text in texts]
    return Draft("text", answers, wildcards=contains, case_sensitive=exact)


def _checked(options: dict[str, Text], key: list[str]) -> dict[str, Text]:
    if not key:
        raise UnusableError(drafts.NO_KEY)
    for ident in key:
        if ident not in options:
            raise drafts.unknown_option(ident)
    return options


def _matching(question: Question) -> Draft:
    draft, decoys = Draft("match", stem=question.stem), dict[str, Text]()
    for response, key in zip(question.responses, question.keys(), strict=True):
        left, options = question.label(response), question.options(response)
        decoys |= options
        if not is_blank(left):
            if len(set(key)) > 1:
                raise UnusableError(drafts.UNKNOWN_RULES)
            draft.pairs.append((left, _checked(options, key)[key[0]]))
    draft.pairs += [(Text(""), text) for text in decoys.values()]
    return draft


def _categories(question: Question) -> Draft:
    """Each thing is matched with its category."""
    draft, unplaced = Draft("match", stem=question.stem), set[str]()
    keys = question.keys()
    for response, key in zip(question.responses, keys, strict=True):
        category, options = question.label(response), question.options(response)
        unplaced |= options.keys()
        draft.pairs += [(_checked(options, key)[ident], category) for ident in key]
        draft.pairs.append((Text(""), category))
    if unplaced.difference(*keys):
        draft.notes.append(drafts.UNMATCHED)
    return draft


def _formula(question: Question) -> Draft:
    """Canvas marks by the answer that it stored with each set of values, and so do we."""
    found = question.item.find("itemproc_extension/calculated")
    calculated = Element("none") if found is None else found
    scales = {one.get("name", ""): one.get("scale", "") for one in calculated.findall("vars/var")}
    drafts.check_count(scales)
    names = drafts.variable_names([*scales, "answer " if "answer" in scales else "answer"])
    *_, answer = names.values()
    rows = []
    for one in calculated.findall("var_sets/var_set"):
        values = {value.get("name"): text_of(value) for value in one.findall("var")}
        written = [*(values.get(name, "") for name in scales), text_of(one.find("answer"))]
        if all(re.search("[0-9]", value) for value in written):  # not NaN
            rows.append([parse_number(value) for value in written])
    draft = Draft("number", variables=drafts.drawn_together(names.values(), rows))

    def value(name: str) -> str | None:
        if name not in scales:
            return None
        has_places = re.fullmatch("[1-9]", scales[name])
        return slot(f"fixed({names[name]}, {scales[name]})" if has_places else names[name])

    draft.stem = question.with_names(_NAME_OR_TICKED, value)
    stated = calculated.find("answer_tolerance")
    tolerance = abs(parse_number(text_of(stated).removesuffix("%") or "0"))
    margin = drafts.decimal_text(tolerance)
    if text_of(stated).endswith("%") or (
        stated is not None and stated.get("margin_type") == "percent"
    ):
        margin = slot(f"abs({answer})*{drafts.decimal_text(tolerance / 100)}")
    draft.answers = [Answer(Text(slot(answer) + (f" ± {margin}" if tolerance else "")), 1)]
    return draft


READERS: dict[str, Callable[[Question], Draft]] = {
    "fill_in_multiple_blanks_question": partial(_blanks, typed=True),
    "multiple_dropdowns_question": partial(_blanks, typed=False),
    "matching_question": _matching,
    "categorization_question": _categories,
    "calculated_question": _formula,
}
