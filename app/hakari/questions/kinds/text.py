"""Typing a word or a phrase."""

import re
from collections.abc import Iterator

from pydantic import Field, StrictBool

from hakari.errors import Problem
from hakari.messages import Message
from hakari.questions import typed_text
from hakari.questions.characters import excerpt
from hakari.questions.content import Content, Form, Json
from hakari.questions.kinds.typed import Typed
from hakari.questions.markup.checks import RAW_MATHS
from hakari.questions.markup.rendering import find_formulas, plain_text


class Text(Typed):
    name = "text"
    label = Message("Type a word")

    case_sensitive: StrictBool = Field(
        default=False, description="For `text`: whether capitals matter."
    )
    wildcards: StrictBool = Field(
        default=False,
        description="For `text`: whether `*` in an answer stands for any characters. "
        "`\\*` is then an asterisk.",
    )

    @property
    def switches(self) -> dict[str, bool]:
        return {"case_sensitive": self.case_sensitive, "wildcards": self.wildcards}

    def is_right(self, text: str) -> bool:
        return any(typed_text.matches(text, key, **self.switches) for key in self.answers)

    def as_key(self, text: str) -> str:
        return re.sub("[*＊]", r"\\*", text) if self.wildcards else text

    def same_key(self, old: Content) -> bool:
        return isinstance(old, Text) and old._meanings() == self._meanings()

    def _meanings(self) -> set[tuple[str, bool]]:
        """Each with whether capitals matter to it: they cannot to a key with no letters."""
        meanings = (typed_text.meaning(key, **self.switches) for key in self.answers)
        return {(one, self.case_sensitive and one.lower() != one.upper()) for one in meanings}

    def doubts(self) -> Iterator[Problem]:
        for index, key in enumerate(self.answers):
            if why := self._key_doubt(key):
                yield Problem(f"answers[{index}]", why)
        yield from super().doubts()

    def _key_doubt(self, key: str) -> Message | None:
        if any(find_formulas(key, "plain")):
            return Message(
                'Examinees do not type LaTeX. Write "{key}" as they would type it: {typed}',
                key=excerpt(key),
                typed=excerpt(plain_text(key, "plain")),
            )
        if RAW_MATHS.search(key):
            return Message(
                'Examinees do not type LaTeX. Write "{key}" as they would type it, such as 3x^2.',
                key=excerpt(key),
            )
        if self.wildcards and not key.strip("* "):
            return Message("A * alone makes every answer right.")
        return None

    def to_form(self) -> Form:
        return super().to_form() | {name: "on" for name, on in self.switches.items() if on}

    @classmethod
    def from_form(cls, form: Form, before: Content | None) -> Json:
        switches = {name: name in form for name in ("case_sensitive", "wildcards")}
        return super().from_form(form, before) | switches
