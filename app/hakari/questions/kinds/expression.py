"""Typing maths, which is right if it is equivalent to a key and has the form asked for.

hakari.questions.maths is imported where it is used, so that it slows no command's start.
"""

from collections.abc import Iterator
from typing import Annotated, Literal, NamedTuple, get_args

from pydantic import Field

from hakari.errors import Problem
from hakari.messages import Message
from hakari.questions.content import Content, Form, Json
from hakari.questions.kinds.typed import ANSWERS, KEYS, MathsKey, Typed
from hakari.questions.rules import Checking, one_of, rule

FormName = Literal["any", "factorised", "expanded", "simplified", "antiderivative"]

_FORMS = {
    "any": Message("Any form"),
    "factorised": Message("Fully factorised"),
    "expanded": Message("Expanded, with like terms collected"),
    "simplified": Message("Simplified"),
    "antiderivative": Message("An antiderivative: any constant may be added"),
}
_HINTS = {
    "factorised": Message("Factorise your answer fully."),
    "expanded": Message("Expand your answer, and collect like terms."),
    "simplified": Message("Simplify your answer as far as you can."),
    "antiderivative": Message("You may leave out the constant of integration."),
}
_HOW = Message("Give an exact answer. Type ^ for a power, / for a fraction, and sqrt or pi.")


class Reading(NamedTuple):
    """How a text was read: as MathML, in one way or two, or not at all."""

    formulas: list[str]
    fault: Message | None = None
    parts: tuple[str, ...] = ()  # the text before the fault, at it and after it


def _key_faults(key: str, _: Checking) -> Iterator[Message]:
    from hakari.questions.maths.marking import key_fault

    if why := key_fault(key):
        yield why


class Expression(Typed):
    name = "expression"
    label = Message("Type an expression")

    answers: Annotated[list[Annotated[MathsKey, rule(_key_faults)]], KEYS] = ANSWERS
    form: Annotated[FormName, one_of(get_args(FormName))] = Field(
        default="any",
        description="For `expression`: how the answer must be written. An `antiderivative` may "
        "differ from the key by a constant.",
    )

    @staticmethod
    def form_labels() -> list[tuple[str, Message]]:
        return list(_FORMS.items())

    @staticmethod
    def reading(text: str, both: str = "and", either: str = "or") -> Reading:
        """It depends on the text alone, so it says nothing of the key."""
        from hakari.questions.maths.latex import typeset
        from hakari.questions.maths.marking import readings
        from hakari.questions.maths.tokens import UnreadableError

        try:
            return Reading([typeset(tree, both, either) for tree in readings(text)])
        except UnreadableError as error:
            start, end = error.start, error.end
            return Reading([], error.message, (text[:start], text[start:end], text[end:]))

    @property
    def hint(self) -> Message:
        form = _HINTS.get(self.form)
        return Message("{form} {how}", form=form, how=_HOW) if form else _HOW

    def fault_in(self, text: str) -> Message | None:
        from hakari.questions.maths.marking import reading_fault

        return super().fault_in(text) or reading_fault(text)

    def is_right(self, text: str) -> bool:
        from hakari.questions.maths.marking import is_right

        return is_right(text, tuple(self.answers), self.form)

    def doubts(self) -> Iterator[Problem]:
        from hakari.questions.maths.marking import key_doubt

        yield from super().doubts()
        for index, key in enumerate(self.answers):
            if why := key_doubt(key, self.form):
                yield Problem(f"answers[{index}]", why)

    def as_key(self, text: str) -> str:
        from hakari.questions.maths.marking import as_key

        return as_key(text)

    def key_for(self, answered: Json, *, as_well: bool = False) -> Json | None:
        """None for an answer that could not be a key, such as 1/0 or one in another form."""
        from hakari.questions.maths.marking import is_right, key_fault

        key = super().key_for(answered, as_well=as_well)
        if key is None or key_fault(last := key["answers"][-1]):
            return None
        return key if is_right(last, (last,), self.form) else None

    def same_key(self, old: Content) -> bool:
        """Each accepts the other's keys, so x + 1 is the key 1 + x."""
        if not isinstance(old, Expression) or old.form != self.form:
            return False
        pairs = ((self, old), (old, self))
        return all(k in one.answers or one.is_right(k) for one, two in pairs for k in two.answers)

    def to_form(self) -> Form:
        return super().to_form() | {"form": self.form}

    @classmethod
    def from_form(cls, form: Form, before: Content | None) -> Json:
        return super().from_form(form, before) | {"form": form.get("form", "any")}
