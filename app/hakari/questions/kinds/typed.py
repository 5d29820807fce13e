"""What the kinds share that are answered by typing one line. answered is {"text": "3/4"}."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, Strict

from hakari.errors import Problem, field_error
from hakari.messages import Message
from hakari.questions.characters import UNSTORABLE
from hakari.questions.content import Content, Form, Json
from hakari.questions.markup.typed_maths import as_typed, is_latex
from hakari.questions.numbers import number_text
from hakari.questions.rules import Checking, listing, rule, string_fault
from hakari.questions.typed_text import is_blank

MAX_ANSWERS = 100
MAX_ANSWER_LENGTH = 1000


class TypedReply(BaseModel):
    text: str | None = None


def _as_text(raw: Any) -> Any:
    """A key may be sent as a JSON number."""
    if isinstance(raw, bool) or not isinstance(raw, int | float):
        return raw
    if not abs(raw) < 1e308:
        raise ValueError(Message("Give a finite number."))
    return number_text(raw) if isinstance(raw, float) else str(raw)


def _key_faults(key: str, _: Checking) -> Iterator[Message]:
    if why := string_fault(key, required=True, limit=MAX_ANSWER_LENGTH):
        yield why


def _latex_faults(key: str, _: Checking) -> Iterator[Message]:
    if is_latex(key):
        yield Message("This LaTeX cannot be read as an answer. Write it as it would be typed.")


Key = Annotated[str, Strict(), BeforeValidator(_as_text), rule(_key_faults)]
MathsKey = Annotated[Key, AfterValidator(as_typed), rule(_latex_faults)]
_HOW_MANY = Message("Give a list of 1 to {limit} right answers.", limit=MAX_ANSWERS)
KEYS = listing(1, MAX_ANSWERS, _HOW_MANY)
ANSWERS = Field(
    default=[],
    validate_default=True,
    description="For `number`, `expression` and `text`: every answer that is right. A number "
    "may carry its own tolerance, as in `42 ± 0.5`.",
    examples=[[]],
)


class Typed(Content):
    fragments = Path(__file__).with_suffix(".html").read_text("utf-8")
    reply = TypedReply
    open_ended = takes_variants = True

    answers: Annotated[list[Key], KEYS] = ANSWERS

    def is_right(self, text: str) -> bool:
        raise NotImplementedError

    def fault_in(self, text: str) -> Message | None:
        """Why the examinee must type it again."""
        if len(text) > MAX_ANSWER_LENGTH:
            return Message(
                "That answer is too long. Use at most {limit} characters.", limit=MAX_ANSWER_LENGTH
            )
        if UNSTORABLE.search(text):
            return Message("That answer holds a character that cannot be saved. Type it again.")
        return Message("Type your answer.") if is_blank(text) else None

    @property
    def key_texts(self) -> list[str]:
        return self.answers

    def parts(self) -> dict[str, int]:
        return {"answer": len(self.answers)}

    def answered(self, reply: TypedReply, shown: Json, prefix: str) -> Json:
        text = (reply.text or "").strip()
        if why := self.fault_in(text):
            raise field_error("text", why)
        return {"text": text}

    def mark(self, shown: Json, answered: Json) -> int:
        return int("text" in answered and self.is_right(answered["text"]))

    def review(self, shown: Json, answered: Json, prefix: str) -> Json:
        return {"text": self.typed(answered), "right_answers": list(self.answers)}

    def typed(self, answered: Json) -> str | None:
        return answered.get("text")

    def as_key(self, text: str) -> str:
        """What an examinee typed, written as a key that means just that."""
        raise NotImplementedError

    def key_for(self, answered: Json, *, as_well: bool = False) -> Json | None:
        text = " ".join(answered.get("text", "").split())
        kept = self.answers if as_well else []
        return {"answers": [*kept, self.as_key(text)]} if text else None

    def corrected(self, key: Mapping[str, Any]) -> Json:
        if "options" in key:
            why = Message("This question is answered by typing, not by choosing.")
            raise field_error("options", why)
        return super().corrected(key)

    def to_form(self) -> Form:
        return Form({"answers": "\n".join(self.answers)})

    @classmethod
    def from_form(cls, form: Form, before: Content | None) -> Json:
        written = form.get("answers", "")
        if isinstance(before, Typed) and written == before.to_form()["answers"]:
            return {"answers": before.answers}  # an uploaded key may hold a line break
        return {"answers": [line.strip() for line in written.split("\n") if line.strip()]}

    @classmethod
    def form_problem(cls, problem: Problem, form: Form) -> Problem:
        if problem.where == "answers" and not form.get("answers", "").strip():
            return Problem("answers", Message("Type the right answer."))
        return super().form_problem(problem, form)
