"""What an item with variables does differently, whatever its kind.

It is mixed into the kind, and hands each step to the plain item that the step's values give.
A step's shown gains {"values": {"p": "3"}}.
"""

import random
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice

from pydantic import BaseModel

from hakari.errors import InvalidError, Problem
from hakari.messages import Message
from hakari.questions.content import KINDS, MIXINS, Content, FormReply, Json
from hakari.questions.variants.filling import Filler, formula_size
from hakari.questions.variants.likely_formulas import formulas_behind, likely_formulas
from hakari.questions.variants.variables import (
    MAX_VARIANTS,
    Draw,
    Variables,
    draw_text,
    variables_of,
)
from hakari.questions.variants.wording import FORMULA

_COMPARED = 20  # variants of two revisions
_WRONG_UNDER_A_WRONG_KEY = 0.6  # a wrong formula leaves few right, so the search is mostly spared


class Varied(Content):
    @cached_property
    def _variables(self) -> Variables:
        return variables_of(self.variables, self.conditions)

    @cached_property
    def _template(self) -> tuple[Json, list[str]]:
        """The fields of a plain item, and those of them that hold formulas."""
        fields = self.stored()
        del fields["variables"]
        fields.pop("conditions", None)
        return fields, [one for one in self.fields_with_formulas() if formula_size(fields.get(one))]

    def draw(self) -> Json:
        variables = self._variables
        return {"values": variables.draw(random.choice(variables.numbers))}

    def samples(self, count: int) -> list[Json]:
        return [{"values": draw} for draw in islice(self._variables.draws(), count)]

    def variant(self, shown: Json) -> Content:
        """An imported answer has no values, and gets the first variant."""
        variables = self._variables
        draw: Draw = shown["values"] if "values" in shown else next(variables.draws())
        fields = Filler(variables, draw, self.text_format).fields(*self._template)
        return KINDS[self.kind].model_validate(fields)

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
        if not self._template[1]:
            why = Message("No variable is used. Write [[p]] wherever the value of p should stand.")
            yield Problem("variables", why)
        with suppress(InvalidError):  # a draft
            yield from self._bare_variables()
            yield from self.variant({}).doubts()

    def _bare_variables(self) -> Iterator[Problem]:
        for key in self.key_texts if self.takes_variants else []:
            words = re.findall(r"[^\W\d]\w*", FORMULA.sub(" ", key))
            if name := next((one for one in words if one in self._variables.names), None):
                why = Message(
                    "The answer has the letter {name}, not its value. Write [[{name}]] for that.",
                    name=name,
                )
                yield Problem("answers", why)

    @property
    def _formula_keys(self) -> list[str]:
        """Its typed keys without their tolerances, if they vary."""
        keys = self.key_texts if self.takes_variants else []
        return [key.partition(" ± ")[0] for key in keys] if formula_size(keys) else []

    def comparable(self, steps: Sequence[tuple[Json, Json]]) -> list[Json]:
        """A typed number becomes the formula that gives it, or else a blank that names no key."""
        if not (keys := self._formula_keys):
            return [self._as_written(shown, answered) for shown, answered in steps]
        answers: list[Json] = []
        wrong = {}
        for index, (shown, answered) in enumerate(steps):
            try:
                is_right = bool(answered and self.mark({"values": {}} | shown, answered))
            except InvalidError:  # it was given to an earlier revision
                answered, is_right = {}, False
            answers.append(answered and {"text": keys[0] if is_right else ""})
            if answered and not is_right:
                wrong[index] = (shown["values"], self.typed(answered) or "")
        if len(wrong) > _WRONG_UNDER_A_WRONG_KEY * sum(map(bool, answers)):
            written = FORMULA.findall(" ".join([*keys, *self.texts]))
            likely = likely_formulas(self._variables, written)
            found = formulas_behind(self._variables, likely, list(wrong.values()))
            for index, formula in zip(wrong, found, strict=True):
                answers[index] = {"text": f"[[{formula}]]" if formula else ""}
        return answers

    def _as_written(self, shown: Json, answered: Json) -> Json:
        try:
            return self.variant(shown).answer_to(self, answered)
        except InvalidError:  # it was given to an earlier revision
            return {}

    def accepts(self, answered: Json) -> bool:
        """Of an answer that `comparable` gave."""
        if keys := self._formula_keys:
            return self.typed(answered) in keys
        return super().mark({}, answered) == self.max_marks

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
