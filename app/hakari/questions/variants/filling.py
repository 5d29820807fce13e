"""An item's fields with each [[formula]] worked out, and the check of every variant."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from hakari.errors import InvalidError, Problem, error_of, field_error
from hakari.messages import Message
from hakari.questions.characters import excerpt
from hakari.questions.content import Json
from hakari.questions.numbers import PLUS_OR_MINUS
from hakari.questions.variants.formulas import read_formula
from hakari.questions.variants.values import Value
from hakari.questions.variants.variables import (
    MAX_FORMULA_SIZE,
    TOO_LONG,
    Draw,
    Variables,
    variables_of,
    with_draw,
)
from hakari.questions.variants.wording import FORMULA, filled, runs_of

_KEYS = "answers"  # the field, of any kind or gap, that is written as examinees type


class Filler:
    """Puts one draw into an item's fields, whatever its kind."""

    def __init__(self, variables: Variables, draw: Draw, text_format: str) -> None:
        self._names, self._draw, self._text_format = variables.names, draw, text_format
        self._values = dict(variables.values(draw))  # and then those of formulas, by their text

    def fields(self, fields: Mapping[str, Any], names: Collection[str], where: str = "") -> Json:
        """A copy, with those that are named filled in."""
        lenient = bool(fields.get("tolerance"))
        return {
            name: self._any(one, where + name, name == _KEYS, lenient) if name in names else one
            for name, one in fields.items()
        }

    def _any(self, given: Any, where: str, is_key: bool, lenient: bool) -> Any:
        if isinstance(given, str):
            return self._text(given, where, is_key, lenient) if "[[" in given else given
        if isinstance(given, list):
            return [self._any(v, f"{where}[{n}]", is_key, lenient) for n, v in enumerate(given)]
        return self.fields(given, given, f"{where}.") if isinstance(given, dict) else given

    def _text(self, text: str, where: str, is_key: bool, lenient: bool) -> str:
        exactly = is_key and not lenient and not PLUS_OR_MINUS.search(text)
        digits = 10 if is_key else 6  # of a decimal that does not end
        return "".join(
            filled(run, [self._value(one, where, exactly) for one in run.formulas], digits)
            if run.formulas
            else run.texts[0]
            for run in runs_of(text, None if is_key else self._text_format)
        )

    def _worked_out(self, text: str, where: str) -> Value | str:
        try:
            formula = read_formula(text, self._names)
        except InvalidError as error:
            raise field_error(where, error.message) from None
        try:
            return formula.value(self._values)
        except InvalidError as error:
            raise field_error(where, with_draw(self._draw, error.message)) from None

    def _value(self, text: str, where: str, exactly: bool) -> Value | str:
        if text not in self._values:
            self._values[text] = self._worked_out(text, where)
        value = self._values[text]
        if not exactly or isinstance(value, str) or value.places is not None:
            return value
        if not value.exact:
            why = Message(
                "Nobody can type [[{formula}]] exactly. Give a tolerance, or round it, as in "
                "[[round({formula}, 2)]].",
                formula=text,
            )
            raise field_error(where, with_draw(self._draw, why))
        return value._replace(decimal=value.decimal and value.ends)


def check_variants(
    fields: Json,
    names: Collection[str],
    text_format: str,
    check: Callable[[Json, bool], list[Problem]],
) -> None:
    """Raise the faults of the first variant with any. check gets each, and if it is first."""
    fields = dict(fields)
    variables = variables_of(fields.pop("variables", {}), fields.pop("conditions", []))
    varying = {name: size for name in names if (size := formula_size(fields.get(name)))}
    if sum(varying.values()) > MAX_FORMULA_SIZE:
        raise field_error("stem", TOO_LONG)
    for index, draw in enumerate(variables.draws()):
        variant = Filler(variables, draw, text_format).fields(fields, varying)
        twins = [twin for name in varying for twin in _twins(fields[name], variant[name], name)]
        if problems := twins[:1] or check(variant, index == 0):
            problems = [
                Problem(one.where, with_draw(draw, one.why))
                if field_of(one.where) in varying
                else one
                for one in problems
            ]
            raise error_of(problems)


def formula_size(given: Any, depth: int = 0) -> int:
    """The characters of the formulas in a field."""
    if isinstance(given, str):
        return sum(len(one) + 1 for one in FORMULA.findall(given))
    if depth > 10:  # deeper than any kind's fields, so it is refused
        return MAX_FORMULA_SIZE + 1
    inner = given.values() if isinstance(given, dict) else given if isinstance(given, list) else ()
    return sum(formula_size(one, depth + 1) for one in inner)


def field_of(where: str) -> str:
    return re.split(r"[.\[]", where)[0]


def _twins(template: Any, variant: Any, where: str) -> Iterator[Problem]:
    """Entries of a list that were written differently, and came out the same."""
    if isinstance(template, dict):
        for name, one in template.items():
            yield from _twins(one, variant[name], f"{where}.{name}")
    if not isinstance(template, list) or where.endswith(_KEYS):
        return
    sources: dict[tuple[str, str], str] = {}
    for index, (before, after) in enumerate(zip(template, variant, strict=True)):
        yield from _twins(before, after, f"{where}[{index}]")
        if not isinstance(before, dict):
            before, after = {"": before}, {"": after}
        for name, text in after.items():
            if not isinstance(text, str):
                continue
            look = (name, "".join(text.replace("$", "").split()))
            first = sources.setdefault(look, before[name])
            if first != before[name] and "[[" in first + before[name]:
                why = Message(
                    'Two options both read "{text}". Change one, or add a condition such as a ≠ b.',
                    text=excerpt(text),
                )
                yield Problem(f"{where}[{index}].{name}".rstrip("."), why)
