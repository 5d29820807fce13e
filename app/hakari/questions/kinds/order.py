"""Putting entries in order. shown and answered are both {"order": [2, 0, 1]}."""

import random
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, Field

from hakari.errors import Problem, field_error
from hakari.messages import Message
from hakari.questions.content import MAX_MARKS, Content, Form, FormReply, Json
from hakari.questions.kinds.arranged import Arranged
from hakari.questions.kinds.choice import form_rows, look, option_ids, shown_options
from hakari.questions.rules import Markup, listing

MAX_ENTRIES = MAX_MARKS
_HOW_MANY = Message("Give a list of 2 to {limit} entries, in the right order.", limit=MAX_ENTRIES)
_EACH_ONCE = Message("Give each entry a place of its own.")


class OrderReply(BaseModel):
    order: list[str] = Field(default_factory=list, max_length=MAX_ENTRIES)


def _must_differ(entries: list[Any]) -> Iterator[Message]:
    if len({look(str(entry)) for entry in entries}) == 1:
        yield Message("The entries are all the same, so any order would be right.")


class Order(Arranged):
    name = "order"
    label = Message("Put in order")
    fragments = Path(__file__).with_suffix(".html").read_text("utf-8")
    reply = OrderReply
    open_ended = True

    sequence: Annotated[list[Markup], listing(2, MAX_ENTRIES, _HOW_MANY, _must_differ)] = Field(
        default=[],
        validate_default=True,
        description="For `order`: the entries in the right order. The marks are the most entries "
        "of an answer that are in order, less one.",
        examples=[[]],
    )

    @property
    def _sorted(self) -> list[int]:
        """Where each of option_texts is in the sequence."""
        return sorted(range(len(self.sequence)), key=self.sequence.__getitem__)

    @property
    def option_texts(self) -> list[str]:
        return sorted(self.sequence)

    @property
    def option_places(self) -> list[str]:
        return [f"sequence[{index}]" for index in self._sorted]

    @property
    def arrangement(self) -> list[int]:
        return sorted(range(len(self.sequence)), key=self._sorted.__getitem__)

    def with_texts(self, texts: Sequence[str]) -> Self:
        sequence = [texts[2 + index] for index in self.arrangement]
        return super().with_texts(texts).model_copy(update={"sequence": sequence})

    @property
    def key_texts(self) -> list[str]:
        return [" → ".join(map(self.plain, self.arrangement))]

    @property
    def max_marks(self) -> int:
        return max(len(self.sequence) - 1, 1)

    @property
    def guess_chance(self) -> float:
        return _marks_by_chance(len(self.sequence)) / self.max_marks

    def show(self) -> Json:
        """Never solved already, except that of two entries this would give the key away."""
        order = list(range(len(self.sequence)))
        random.shuffle(order)
        may_be_solved = len(order) < 3 or len(set(map(look, self.sequence))) < 2
        while not may_be_solved and self.accepts({"order": order}):
            random.shuffle(order)
        return {"order": order}

    def ask(self, shown: Json, prefix: str, options_html: Sequence[str]) -> Json:
        return {"options": shown_options(shown["order"], prefix, options_html)}

    def reply_from_form(self, form: FormReply) -> Json:
        """The field place-ID holds the place given to that entry."""
        places = {name[6:]: sent[-1] for name, sent in form.items() if name.startswith("place-")}
        return {"order": _by_place(places, "order")}

    def answered(self, reply: OrderReply, shown: Json, prefix: str) -> Json:
        ids = option_ids(shown["order"], prefix)
        if sorted(reply.order) != sorted(ids):
            raise field_error("order", Message("Give the id of every option, each once."))
        return {"order": [ids[one] for one in reply.order]}

    @cached_property
    def _places(self) -> dict[int, list[int]]:
        """Where each of option_texts is right. Twins can swap."""
        right: dict[str, list[int]] = {}
        for place, text in enumerate(self.sequence):
            right.setdefault(look(text), []).append(place)
        return {index: right[look(text)] for index, text in enumerate(self.option_texts)}

    def _in_order(self, answered: Json) -> list[int]:
        """The places in the answer of the most entries that are in order."""
        return _longest_rise([self._places.get(index, []) for index in answered.get("order", ())])

    def mark(self, shown: Json, answered: Json) -> int:
        return max(len(self._in_order(answered)) - 1, 0)

    def review(self, shown: Json, answered: Json, prefix: str) -> Json:
        ids = {index: one for one, index in option_ids(shown["order"], prefix).items()}
        order = [ids[index] for index in answered.get("order", ())]
        return {
            "order": order,
            "in_order": [order[place] for place in self._in_order(answered)],
            "right_order": [ids[index] for index in self.arrangement],
        }

    def typed(self, answered: Json) -> str | None:
        return " → ".join(map(self.plain, answered["order"])) if answered else None

    def key_for(self, answered: Json, *, as_well: bool = False) -> Json | None:
        texts = self.option_texts
        return None if as_well else {"sequence": [texts[index] for index in answered["order"]]}

    def to_form(self) -> Form:
        return Form({f"entry-{n}": text for n, text in enumerate(self.sequence, 1)})

    @classmethod
    def from_form(cls, form: Form, before: Content | None) -> Json:
        return {"sequence": [form[name] for name in cls._filled(form)]}

    @classmethod
    def _filled(cls, form: Form) -> list[str]:
        return [name for name in cls.form_texts(form) if form.get(name, "").strip()]

    @classmethod
    def form_texts(cls, form: Form) -> dict[str, Message]:
        return {f"entry-{n}": Message("Entry {number}", number=n) for n in form_rows(form, "entry")}

    @classmethod
    def form_problem(cls, problem: Problem, form: Form) -> Problem:
        if entry := re.match(r"sequence\[(\d+)\]", problem.where):
            return Problem(cls._filled(form)[int(entry[1])], problem.why)
        return problem

    def key_to_form(self) -> Form:
        return Form({f"place-{n}": str(n) for n in range(1, len(self.sequence) + 1)})

    def key_from_form(self, form: Form) -> Json:
        places = {n: form.get(f"place-{n + 1}", "") for n in range(len(self.sequence))}
        return {"sequence": [self.sequence[n] for n in _by_place(places, "sequence")]}


def _by_place(places: dict[Any, str], field: str) -> list[Any]:
    at = {place: entry for entry, place in places.items()}
    numbers = [str(n) for n in range(1, len(places) + 1)]
    if not at or at.keys() != set(numbers):
        raise field_error(field, _EACH_ONCE)
    return [at[number] for number in numbers]


def _longest_rise(choices: Iterable[list[int]]) -> list[int]:
    """The places of the longest rising subsequence, if each place may take any of its values."""
    ends: list[int] = []  # the lowest last value of a rise of each length
    rises: list[list[int]] = [[]]
    for place, values in enumerate(choices):
        for value in reversed(values):  # falling, so that one place is not used twice
            length = bisect_left(ends, value)
            ends[length : length + 1] = [value]
            rises[length + 1 : length + 2] = [[*rises[length], place]]
    return rises[-1]


@cache
def _marks_by_chance(count: int) -> float:
    """The mean over seeded draws, as it has no closed form."""
    rng, entries, draws = random.Random(0), [[n] for n in range(count)], 1000
    return sum(len(_longest_rise(rng.sample(entries, count))) - 1 for _ in range(draws)) / draws
