"""Choosing exactly the right options, or with partial credit as many of them as one can."""

from math import comb

from pydantic import Field, StrictBool

from hakari.messages import Message
from hakari.questions.content import Content, Form, Json
from hakari.questions.kinds.choice import Options, look


class Multi(Options):
    name = "multi"
    label = Message("Choose several")
    key_hint = Message("Only an answer with exactly these options is right.")
    open_ended = True

    partial_credit: StrictBool = Field(
        default=False,
        description="For `multi`: the marks are the right ticks less the wrong ones, and at "
        "least 0. Without it, the answer is all or nothing.",
    )

    @property
    def right_looks(self) -> set[str]:
        return {look(option.text) for option in self.options if option.correct}

    @property
    def max_marks(self) -> int:
        return max(len(self.right_looks), 1) if self.partial_credit else 1

    @property
    def guess_chance(self) -> float:
        """A guess is any set of options but the empty one."""
        if not self.partial_credit:
            return 1 / ((1 << len(self.options)) - 1)
        count, right = len(set(self.looks)), self.max_marks
        # The marks are the options that were rightly ticked or left, less the wrong options.
        total = sum(marks * comb(count, right - marks) for marks in range(right + 1))
        return total / ((1 << count) - 1) / right

    @property
    def hint(self) -> Message | None:
        if not self.partial_credit:
            return None
        return Message("Each right tick earns a mark, and each wrong one loses a mark.")

    def mark(self, shown: Json, answered: Json) -> int:
        looks, right = dict(enumerate(self.looks)), self.right_looks
        chosen = {looks.get(index) for index in self.chosen(answered)}
        if self.partial_credit:
            return max(len(chosen & right) - len(chosen - right), 0)
        return int(chosen == right)

    def same_key(self, old: Content) -> bool:
        return super().same_key(old) and old.max_marks == self.max_marks

    def to_form(self) -> Form:
        return super().to_form() | ({"partial_credit": "on"} if self.partial_credit else {})

    @classmethod
    def from_form(cls, form: Form, before: Content | None) -> Json:
        return super().from_form(form, before) | {"partial_credit": "partial_credit" in form}
