"""What an item with variables does differently, whatever its kind.

It is mixed into the kind, and hands each step to the plain item that the step's values give.
A step's shown gains {"values": {"p": "3"}}.
"""

import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice

from pydantic import BaseModel

from hakari.errors import InvalidError, Problem
from hakari.messages import Message
from hakari.questions.content import MIXINS, Content, FormReply, Json
from hakari.questions.variants.filling import Filler, formula_size
from hakari.questions.variants.variables import (
    MAX_VARIANTS,
    Draw,
    Variables,
    draw_text,
    variables_of,
)

_COMPARED = 20  # variants of two revisions


class Varied(Content):
    @property
    def _variables(self) -> Variables:
        return variables_of(self.variables, self.conditions)

    def draw(self) -> Json:
        variables = self._variables
        return {"values": variables.draw(random.choice(variables.numbers))}

    def samples(self, count: int) -> list[Json]:
        return [{"values": draw} for draw in islice(self._variables.draws(), count)]

    def variant(self, shown: Json) -> Content:
        """An imported answer has no values, and gets the first variant."""
        draw: Draw = (shown if "values" in shown else self.samples(1)[0])["values"]
        fields = self.stored()
        del fields["variables"]
        fields.pop("conditions", None)
        filler = Filler(self._variables, draw, self.text_format)
        return Content.model_validate(filler.fields(fields, self.fields_with_formulas()))

    def show(self) -> Json:
        drawn = self.draw()
        return self.variant(drawn).show() | drawn

    def ask(self, shown: Json, prefix: str, options_html: Sequence[str]) -> Json:
        return self.variant(shown).ask(shown, prefix, options_html)

    def read_reply(self, reply: BaseModel | FormReply, shown: Json, prefix: str) -> Json:
        return self.variant(shown).read_reply(reply, shown, prefix)

    def mark(self, shown: Json, answered: Json) -> int:
        return self.variant(shown).mark(shown, answered)

    def review(self, shown: Json, answered: Json, prefix: str) -> Json:
        return self.variant(shown).review(shown, answered, prefix)

    @property
    def hint(self) -> Message | None:
        with suppress(InvalidError):  # a draft
            return self.variant({}).hint
        return None

    def doubts(self) -> Iterator[Problem]:
        if not formula_size([self.stored().get(name) for name in self.fields_with_formulas()]):
            why = Message("No variable is used. Write [[p]] wherever the value of p should stand.")
            yield Problem("variables", why)
        with suppress(InvalidError):
            yield from self.variant({}).doubts()

    @property
    def open_ended(self) -> bool:  # type: ignore[override]
        """What was typed for one variant says nothing about the key of another."""
        if not super().open_ended:
            return False
        fields = self.stored()
        return bool(self.right_options) or not formula_size([*map(fields.get, self.own_fields())])

    def same_key(self, old: Content) -> bool:
        pairs = self._beside(old, _COMPARED)
        return bool(pairs) and all(new.same_key(before) for new, before in pairs)

    def can_mark(self, old: Content) -> bool:
        """The key must work for any values that were drawn, and take them as they were shown."""
        pairs = self._beside(old, MAX_VARIANTS)[:_COMPARED]
        reworked = old.model_copy(update={"variables": self.variables})
        as_asked = reworked._beside(old, _COMPARED) if isinstance(reworked, Varied) else []
        return (
            bool(pairs and as_asked)
            and all(new.can_mark(before) for new, before in pairs)
            and all(new.stem == before.stem for new, before in as_asked)
        )

    def _beside(self, old: Content, count: int) -> list[tuple[Content, Content]]:
        """Its variant and the old one's, for the old one's values. Nothing if any do not fit."""
        if not isinstance(old, Varied):
            return []
        try:
            return [(self.variant(shown), old.variant(shown)) for shown in old.samples(count)]
        except InvalidError:
            return []


def values_text(shown: Json) -> str:
    """As in "p = 3, q = 2". It is empty for a plain item."""
    return draw_text(shown.get("values", {}))


MIXINS["variables"] = Varied
