"""The variables and formulas of Moodle's calculated questions, as in "{a} + {={a}*{b}}"."""

import re
from decimal import Decimal
from fractions import Fraction
from itertools import accumulate
from math import ceil, floor
from xml.etree.ElementTree import Element

from hakari.errors import InvalidError
from hakari.formats.questions import drafts
from hakari.formats.questions.drafts import Draft, slot
from hakari.formats.questions.markup import Text
from hakari.formats.questions.types import UnusableError
from hakari.formats.questions.xml_tree import text_of
from hakari.messages import Message
from hakari.questions.characters import excerpt, unescape
from hakari.questions.numbers import parse_number

_IN_TEXT = re.compile(r"\{=((?:[^{}]++|\{[^{}]++\})++)\}|\{([^{}]++)\}")
_TOKEN = re.compile(
    r"\{(?P<variable>[^{}]++)\}|(?P<number>[0-9.]++(?:e[-+]?[0-9]++)?)"
    r"|(?P<pi>pi ?\( ?\)|m_pi\b)|(?P<function>[a-z]\w*+) ?(?=\()|(?P<sign>\*\*|[-+*/(), ])|.",
    re.I,
)
_LONGEST = 1000  # far more than a formula may be
_SIGNS = {"**": "^", ",": ", ", " ": ""}
_RELATIVE, _GEOMETRIC = "1", "3"


class Datasets:
    """Moodle asks only the sets of values that it has stored, which may be hand-picked."""

    def __init__(self, question: Element) -> None:
        self._question = question
        self._values: dict[str, dict[str, str]] = {}
        self._definitions = question.findall("dataset_definitions/dataset_definition")
        for one in self._definitions:
            self._values[text_of(one.find("name"))] = {
                text_of(item.find("number")): text_of(item.find("value"))
                for item in one.findall("dataset_items/dataset_item")
            }
        drafts.check_count(self._values)
        self._names = drafts.variable_names(self._values)
        self._used: dict[str, None] = {}

    def apply(self, draft: Draft) -> None:
        """Turn the draft's wildcards into slots, and give it their values."""
        draft.stem = [self._text(text) for text in draft.stem]
        draft.feedback = [self._text(text) for text in draft.feedback]
        for answer, element in zip(draft.answers, self._question.findall("answer"), strict=True):
            answer.feedback = [self._text(text) for text in answer.feedback]
            if draft.kind != "number":
                answer.text = self._text(answer.text, _rounding(element))
            elif answer.credit > 0 and answer.text.text != "*":
                answer.text = Text(self._key(answer.text.text, element, draft))
            else:
                answer.feedback = []  # it would be headed by a formula
        names = self._used or dict.fromkeys(list(self._values)[:1])
        if names and not any(self._values.values()):
            draft.variables = {
                self._names[name]: _range(one)
                for one in self._definitions
                if (name := text_of(one.find("name"))) in names
            }
            why = Message("It has no stored values, so its ranges are used. Check them.")
            draft.notes.append(why)
            return
        columns = [self._values[name] for name in names]
        numbers = [n for n in next(iter(columns), ()) if all(n in column for column in columns)]
        rows = ([parse_number(column[n]) for column in columns] for n in numbers)
        draft.variables = drafts.drawn_together(map(self._names.__getitem__, names), rows)

    def _name(self, written: str) -> str:
        if written not in self._names:
            raise InvalidError(
                'A formula uses "{name}", which has no values. Give it a dataset in Moodle.',
                name=excerpt(written),
            )
        self._used[written] = None
        return self._names[written]

    def _text(self, text: Text, shown: str = "1.0*({})") -> Text:
        def replace(found: re.Match[str]) -> str:
            if found[1] is not None:
                return slot(shown.format(self._formula(unescape(found[1]))))
            return slot(self._name(found[2])) if found[2] in self._names else found[0]

        return text._replace(text=_IN_TEXT.sub(replace, text.text))

    def _key(self, written: str, answer: Element, draft: Draft) -> str:
        formula = self._formula(written)
        tolerance = abs(parse_number(text_of(answer.find("tolerance")) or "0"))
        kind = text_of(answer.find("tolerancetype")) or _RELATIVE
        if kind == _GEOMETRIC and tolerance:
            tolerance = round(tolerance / (1 + tolerance), 12)
            draft.notes.append(Message("The geometric tolerance is now the same on both sides."))
        margin = drafts.decimal_text(Fraction(tolerance))
        if kind in (_RELATIVE, _GEOMETRIC):
            margin = slot(f"abs({formula})*{margin}")
        return slot(f"1.0*({formula})") + (f" ± {margin}" if tolerance else "")

    def _formula(self, php: str) -> str:
        parts = []
        for token in _TOKEN.finditer(" ".join(php.split())):
            if token["variable"]:
                parts.append(self._name(token["variable"]))
            elif name := (token["function"] or "").lower():
                parts.append(name)
            elif token["number"] or token["sign"] or token["pi"]:
                parts.append("pi" if token["pi"] else _SIGNS.get(token[0], token[0].rstrip(".")))
            else:  # such as ^, which is not a power in PHP
                raise UnusableError(
                    'The formula "{formula}" has "{sign}", which cannot be worked out here.',
                    formula=excerpt(php),
                    sign=token[0],
                )
        return _without_fmod("".join(parts))


def _without_fmod(formula: str) -> str:
    """PHP's remainder has the sign of the number that is divided."""
    while (start := formula.rfind("fmod(")) >= 0 and len(formula) < _LONGEST:
        rest = formula[start + len("fmod") :]
        depths = list(accumulate((sign == "(") - (sign == ")") for sign in rest))
        end = depths.index(0) if 0 in depths else 0
        commas = [at for at in range(end) if rest[at] == "," and depths[at] == 1]
        if len(commas) != 1:
            break
        x, y = rest[1 : commas[0]], rest[commas[0] + 1 : end].strip()
        formula = f"{formula[:start]}(sign({x})*mod(abs({x}), abs({y}))){rest[end + 1 :]}"
    return formula


def _range(definition: Element) -> str:
    """What Moodle would generate the values from, for a question that has none yet."""
    low, high = (text_of(definition.find(tag)) for tag in ("minimum", "maximum"))
    places = text_of(definition.find("decimals"))
    unit = Fraction(1, 10 ** (int(places) if re.fullmatch("[0-9]", places) else 0))
    first, last = ceil(parse_number(low) / unit), floor(parse_number(high) / unit)
    return "{:f}..{:f} step {:f}".format(
        *(Decimal(drafts.decimal_text(count * unit)) for count in (first, last, 1))
    )


def _rounding(answer: Element) -> str:
    """How an option shows its formulas: to decimal places, or to significant figures."""
    length = text_of(answer.find("correctanswerlength"))
    if not re.fullmatch("[0-9]{1,2}", length):
        return "1.0*({})"
    is_figures = text_of(answer.find("correctanswerformat")) == "2"
    return f"sig({{}}, {max(int(length), 1)})" if is_figures else f"fixed({{}}, {length})"
