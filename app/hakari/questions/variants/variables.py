"""An item's variables and conditions, and the values that are drawn from them."""

import json
import math
import random
import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cached_property, lru_cache
from graphlib import CycleError, TopologicalSorter
from itertools import islice
from typing import Any

from hakari.errors import InvalidError, field_error
from hakari.messages import Message
from hakari.questions.characters import excerpt
from hakari.questions.numbers import number_text
from hakari.questions.rules import string_fault
from hakari.questions.variants.formulas import Formula, Values, read_formula
from hakari.questions.variants.values import literal, with_places

MAX_VARIABLES = 30
MAX_CONDITIONS = 30
MAX_ENTRIES = 1000
MAX_ENTRY_LENGTH = 200
MAX_VARIANTS = 200  # of one item. Saving checks each, so none can fail when it is served.
MAX_FORMULA_SIZE = 4000  # characters, in the texts, and again in the variables and conditions
TOO_LONG = Message(
    "The formulas are too long. Use at most {limit} characters in all.", limit=MAX_FORMULA_SIZE
)
_MOST_TRIES = 5000
_MOST_WORK = 250_000  # tries, times the characters that each works out

Draw = dict[str, str]  # the variables that are drawn, each as it is written

_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,29}")
_NUMBER = r"\s*(-?[0-9]{1,30}(?:\.[0-9]{1,30})?)\s*"
_RANGE = re.compile(rf"{_NUMBER}\.{{2,3}}{_NUMBER}(?:step{_NUMBER})?")


@dataclass(frozen=True)
class _Range(Sequence[Any]):
    first: int  # in units of the last decimal place
    step: int
    size: int
    places: int

    def __len__(self) -> int:
        return self.size

    def __getitem__(self, index: Any) -> Any:
        return [format(Decimal(f"{self.first + index * self.step}e-{self.places}"), "f")]


class Variables:
    """Raises an InvalidError that names the faulty variable or condition."""

    def __init__(self, variables: Any, conditions: Any) -> None:
        self._rows: dict[tuple[str, ...], Sequence[list[str]]] = {}
        self._worked_out: dict[str, Formula] = {}
        self._conditions: list[Formula] = []
        self.names = _names_in(variables)
        if not _are_texts(conditions) or len(conditions) > MAX_CONDITIONS:
            why = Message("Give a list of up to {limit}, such as a ≠ b.", limit=MAX_CONDITIONS)
            raise field_error("conditions", why)
        self._size = sum(len(one) for one in (*variables.values(), *conditions) if type(one) is str)
        if self._size > MAX_FORMULA_SIZE:
            raise field_error("variables", TOO_LONG)
        for key, given in sorted(variables.items()):  # a database may reorder them
            with _at(f"variables.{key}"):
                self._add(_split(key), given)
        needs = {name: one.names for name, one in self._worked_out.items()}
        try:
            self._order = [
                name for name in TopologicalSorter(needs).static_order() if name in needs
            ]
        except CycleError as error:
            why = Message("This is worked out from itself. Give it a range or a list.")
            raise field_error(f"variables.{error.args[1][0]}", why) from None
        for index, text in enumerate(conditions):
            with _at(f"conditions[{index}]"):
                self._conditions.append(read_formula(text, self.names))

    def _add(self, names: tuple[str, ...], given: Any) -> None:
        if isinstance(given, list):
            self._rows[names] = _listed(given, len(names))
        elif len(names) > 1 or not isinstance(given, str):
            self._rows[names] = _listed([given], len(names))
        elif ".." in (text := unicodedata.normalize("NFKC", given).replace("−", "-")):
            self._rows[names] = _range(text)
        else:
            self._worked_out[names[0]] = read_formula(given, self.names)

    def values(self, draw: Draw) -> Values:
        """With those that are worked out from the draw, which may be an earlier revision's."""
        if self.names - self._worked_out.keys() - draw.keys():
            raise InvalidError("These values were drawn for other variables.")
        values = {name: literal(text) for name, text in draw.items()}
        for name in self._order:
            with _at(f"variables.{name}", draw):
                values[name] = self._worked_out[name].value(values)
        return values

    def draw(self, number: int) -> Draw:
        draw: Draw = {}
        for names, rows in self._rows.items():
            number, row = divmod(number, len(rows))
            draw.update(zip(names, rows[row], strict=True))
        return draw

    def draws(self) -> Iterator[Draw]:
        return map(self.draw, self.numbers)

    @cached_property
    def numbers(self) -> list[int]:
        """Of the draws in use: all that meet the conditions, or always the same sample of them."""
        size, chance = math.prod(map(len, self._rows.values())), random.Random(0)
        tries: Iterable[int]
        if size <= _MOST_TRIES:
            tries = chance.sample(range(size), size)
        else:
            tries = _distinct(chance.randrange(size) for _ in range(_MOST_TRIES))
        found = []
        for number in islice(tries, max(_MOST_WORK // (self._size + 1), MAX_VARIANTS)):
            if not self._conditions or self._allows(self.draw(number)):
                found.append(number)
                if len(found) == MAX_VARIANTS:
                    break
        if not found:
            why = Message("No values were found that meet all of these. Loosen one of them.")
            raise field_error("conditions", why)
        return found

    def _allows(self, draw: Draw) -> bool:
        """A condition such as b ≠ 0 may be there to keep another formula from failing."""
        values, fault = {name: literal(text) for name, text in draw.items()}, None
        for name in self._order:
            if self._worked_out[name].names <= values.keys():
                try:
                    values[name] = self._worked_out[name].value(values)
                except InvalidError:
                    continue  # reported when the draw is used
        for index, condition in enumerate(self._conditions):
            try:
                if condition.names <= values.keys() and not condition.holds(values):
                    return False
            except InvalidError as error:
                fault = field_error(f"conditions[{index}]", with_draw(draw, error.message))
        if fault:
            raise fault
        return True


def variables_of(variables: Any, conditions: Any) -> Variables:
    return _read(json.dumps([variables, conditions], default=repr))


@lru_cache(2048)
def _read(stored: str) -> Variables:
    return Variables(*json.loads(stored))


def draw_text(draw: Mapping[str, str]) -> str:
    return ", ".join(f"{name} = {excerpt(text)}" for name, text in draw.items())


def with_draw(draw: Draw, why: str) -> Message:
    return Message("With {values}: {why}", values=draw_text(draw), why=why)


@contextmanager
def _at(where: str, draw: Draw | None = None) -> Iterator[None]:
    try:
        yield
    except InvalidError as error:
        raise field_error(
            where, with_draw(draw, error.message) if draw else error.message
        ) from None


def _split(key: str) -> tuple[str, ...]:
    return tuple(name.strip() for name in key.split(","))


def _are_texts(given: Any) -> bool:
    return isinstance(given, list) and all(isinstance(one, str) for one in given)


def _distinct(numbers: Iterable[int]) -> Iterator[int]:
    seen = set()
    for number in numbers:
        if number not in seen:
            seen.add(number)
            yield number


def _names_in(variables: Any) -> frozenset[str]:
    names = [n for key in variables for n in _split(key)] if isinstance(variables, dict) else []
    if not 0 < len(names) <= MAX_VARIABLES:
        why = Message("Give 1 to {limit} variables, each with its values.", limit=MAX_VARIABLES)
        raise field_error("variables", why)
    for name in names:
        if not _NAME.fullmatch(name) or names.count(name) > 1:
            why = Message(
                '"{name}" cannot be a name here. Give each variable its own, such as p or x1.',
                name=excerpt(name),
            )
            raise field_error("variables", why)
    return frozenset(names)


def _range(text: str) -> _Range:
    """Without a step, that of the last decimal place that is written."""
    if not (found := _RANGE.fullmatch(text)):
        raise InvalidError("Write a range as 2..9, 1.5..4.0 or 10..100 step 5.")
    places = max(len(one.partition(".")[2]) for one in found.groups(""))
    first, last = Fraction(found[1]), Fraction(found[2])
    step = Fraction(found[3]) if found[3] else Fraction(1, 10**places)
    if last < first or step <= 0:
        raise InvalidError("This range is empty. Start with the lower end, and step upwards.")
    if (size := (last - first) // step + 1) > 10**18:
        raise InvalidError("This range has too many values. Give it a larger step.")
    return _Range(int(first * 10**places), int(step * 10**places), size, places)


def _listed(entries: list[Any], width: int) -> list[list[str]]:
    """Variables that are named together are drawn together, as one row."""
    rows = [one if isinstance(one, list) else [one] for one in entries]
    if not 0 < len(rows) <= MAX_ENTRIES:
        raise InvalidError("Give a list of 1 to {limit} values.", limit=MAX_ENTRIES)
    if any(len(row) != width for row in rows):
        raise InvalidError("Give one value for each name, in every row.")
    return [[_entry(one) for one in row] for row in rows]


def _entry(given: Any) -> str:
    if type(given) in (int, float) and abs(given) < 1e50:
        return with_places(Fraction(number_text(given)), 50).rstrip("0").rstrip(".")
    if not isinstance(given, str) or "[[" in given:
        raise InvalidError("Give a range, a formula, or a list of numbers or words.")
    if why := string_fault(given, required=True, limit=MAX_ENTRY_LENGTH):
        raise field_error("", why)
    return given.strip()
