"""Choosing one option, and what every kind with a list of right and wrong options shares.

shown is {"order": [2, 0, 1]} and answered is {"choice": [0]}, both as the author's indices.
"""

import random
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Annotated, Any, ClassVar, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, StrictBool

from hakari.errors import Problem, field_error
from hakari.messages import Message
from hakari.questions.characters import excerpt
from hakari.questions.comparing import former_places
from hakari.questions.content import Content, Form, Json
from hakari.questions.rules import Markup, listing

MAX_OPTIONS = 50
_PLACES = [f"{place:02}" for place in range(1, 2 * MAX_OPTIONS + 1)]  # as in a match
_FEWEST_ROWS = 4
_FORMULA = re.compile(r"\$[^$\\\s][^$\\]*(?<! )\$")  # one in which spaces do not show


class Option(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    text: Markup = Field(description="In the item's text format.", examples=["$3$"])
    correct: StrictBool = Field(default=False, description="Whether this option is right.")


class ChoiceReply(BaseModel):
    choice: list[str] = Field(default_factory=list, max_length=100)


def _an_object(raw: Any) -> Any:
    if not isinstance(raw, Mapping | Option):
        raise ValueError(Message('Give an object with "text" and "correct".'))
    return raw


def _needs_a_key(options: list[Any]) -> Iterator[Message]:
    if all(isinstance(one, Mapping) and one.get("correct", False) is False for one in options):
        yield Message("No option is right. Mark at least one as correct.")


_HOW_MANY = Message("Give a list of 2 to {limit} options.", limit=MAX_OPTIONS)


class Options(Content):
    fragments = Path(__file__).with_suffix(".html").read_text("utf-8")
    reply = ChoiceReply
    key_hint: ClassVar[Message]  # what ticking several options as right means

    options: Annotated[
        list[Annotated[Option, BeforeValidator(_an_object)]],
        listing(2, MAX_OPTIONS, _HOW_MANY, _needs_a_key, fields=Option.model_fields),
    ] = Field(
        default=[],
        validate_default=True,
        description="For `choice` and `multi`: two or more, of which at least one is right. "
        "`choice` takes any one right option, and `multi` exactly the right options.",
        examples=[[{"text": "$3$", "correct": True}, {"text": "$4$", "correct": False}]],
    )

    @property
    def option_texts(self) -> list[str]:
        return [option.text for option in self.options]

    def with_texts(self, texts: Sequence[str]) -> Self:
        pairs = zip(self.options, texts[2:], strict=True)
        options = [option.model_copy(update={"text": text}) for option, text in pairs]
        return super().with_texts(texts).model_copy(update={"options": options})

    @property
    def looks(self) -> list[str]:
        return [look(option.text) for option in self.options]

    @property
    def right_options(self) -> list[int]:
        return list(self._right)

    @cached_property
    def _right(self) -> list[int]:
        """An option that looks the same as a right one is right too."""
        right = {look(option.text) for option in self.options if option.correct}
        return [index for index, option in enumerate(self.options) if look(option.text) in right]

    def doubts(self) -> Iterator[Problem]:
        right = self.right_options
        if twins := [index for index in right if not self.options[index].correct]:
            why = Message(
                'Two options read "{text}", and only one is marked as right. Either will count, '
                "unless you change or remove one.",
                text=excerpt(self.options[twins[0]].text),
            )
            yield Problem(f"options[{twins[0]}].text", why)
        elif self.single_choice and len(right) > 1:
            why = Message(
                "Several options are right, but examinees can choose only one, and any of them "
                "counts. If they must choose them all, make it “Choose several”."
            )
            yield Problem("options", why)
        yield from super().doubts()

    def show(self) -> Json:
        order = list(range(len(self.options)))
        if self.shuffle:
            random.shuffle(order)
        return {"order": order}

    def ask(self, shown: Json, prefix: str, options_html: Sequence[str]) -> Json:
        return {"options": shown_options(shown["order"], prefix, options_html)}

    def answered(self, reply: ChoiceReply, shown: Json, prefix: str) -> Json:
        ids = option_ids(shown["order"], prefix)
        if not ids.keys() >= set(reply.choice):
            raise field_error("choice", Message("That is not one of this question's options."))
        choice = sorted({ids[one] for one in reply.choice})
        if self.single_choice and len(choice) != 1:
            raise field_error("choice", Message("Choose one option."))
        if not choice:
            raise field_error("choice", Message("Choose at least one option."))
        return {"choice": choice}

    def review(self, shown: Json, answered: Json, prefix: str) -> Json:
        ids, chosen, right = (
            option_ids(shown["order"], prefix).items(),
            self.chosen(answered),
            self.right_options,
        )
        return {
            "choice": [one for one, index in ids if index in chosen],
            "right_choice": [one for one, index in ids if index in right],
        }

    def chosen(self, answered: Json) -> list[int]:
        return list(answered.get("choice", ()))

    def mark_option(self, index: int) -> int:
        return self.mark({}, {"choice": [index]})

    def key_for(self, answered: Json, *, as_well: bool = False) -> Json | None:
        return None if as_well else {"options": [index + 1 for index in self.chosen(answered)]}

    def same_key(self, old: Content) -> bool:
        """The right options may have moved, or had a typo mended."""
        if old.kind != self.kind:
            return False
        places = former_places(old, self)
        return {places[index] for index in self.right_options} == set(old.right_options)

    def can_mark(self, old: Content) -> bool:
        """No option may have moved, and only wrong ones may have been replaced."""
        if (old.kind, len(old.option_texts)) != (self.kind, len(self.options)):
            return False
        return all(
            place == index or (place is None and not self.options[index].correct)
            for index, place in enumerate(former_places(old, self))
        )

    @classmethod
    def key_fields(cls) -> dict[str, Any]:
        about = "Every right option, counted from 1 in the author's order."
        return {
            "options": (list[int] | None, Field(None, max_length=MAX_OPTIONS, description=about))
        }

    def corrected(self, key: Mapping[str, Any]) -> Json:
        fields = super().corrected(key)
        if (right := key.get("options")) is not None:
            if not all(1 <= number <= len(self.options) for number in right):
                why = Message("Give option numbers from 1 to {count}.", count=len(self.options))
                raise field_error("options", why)
            texts = enumerate(self.option_texts, 1)
            fields["options"] = [{"text": text, "correct": n in right} for n, text in texts]
        return fields

    def to_form(self) -> Form:
        form = Form()
        for number, option in enumerate(self.options, 1):
            form[f"option-{number}"] = option.text
            if option.correct:
                form[f"right-{number}"] = "on"
        return form

    @classmethod
    def from_form(cls, form: Form, before: Content | None) -> Json:
        return {"options": list(_filled_rows(form).values())}

    @classmethod
    def form_texts(cls, form: Form) -> dict[str, Message]:
        rows = form_rows(form, "option")
        return {f"option-{n}": Message("Option {number}", number=n) for n in rows}

    @classmethod
    def form_problem(cls, problem: Problem, form: Form) -> Problem:
        rows = _filled_rows(form)
        if option := re.match(r"options\[(\d+)\]", problem.where):
            return Problem(list(rows)[int(option[1])], problem.why)
        has_key = len(rows) > 1 and any(row["correct"] for row in rows.values())
        if problem.where == "options" and not has_key:
            why = Message("Write at least two options, and tick what is right.")
            return Problem("options", why)
        return problem

    def key_to_form(self) -> Form:
        return Form({"options": [str(index + 1) for index in self.right_options]})

    def key_from_form(self, form: Form) -> Json:
        return {"options": form.getlist("options")}


class Choice(Options):
    name = "choice"
    label = Message("Choose one")
    key_hint = Message("If you tick several, any one of them is right.")
    single_choice = True

    @property
    def possible_answers(self) -> list[Json]:
        return [{"choice": [index]} for index in range(len(self.options))]

    @property
    def guess_chance(self) -> float:
        return len(self.right_options) / len(self.options)

    def mark(self, shown: Json, answered: Json) -> int:
        chosen = self.chosen(answered)
        return int(len(chosen) == 1 and chosen[0] in self._right)


@lru_cache(8192)
def look(text: str) -> str:
    """Equal for texts that look the same to an examinee."""
    text = text.strip()
    return text.replace(" ", "") if _FORMULA.fullmatch(text) else text


def option_ids(order: Sequence[int], prefix: str) -> dict[str, int]:
    """The author's index by option id. An id tells only the place on the screen."""
    return {prefix + _PLACES[place]: index for place, index in enumerate(order)}


def shown_options(order: Sequence[int], prefix: str, html: Sequence[str]) -> list[Json]:
    return [{"id": one, "html": html[index]} for one, index in option_ids(order, prefix).items()]


def form_rows(form: Form, name: str, fewest: int = _FEWEST_ROWS) -> range:
    """The numbers of a list's fields in the editor. The button more=NAME adds one."""
    count = max((n for n in range(1, MAX_OPTIONS + 1) if f"{name}-{n}" in form), default=0)
    return range(1, min(max(count + (form.get("more") == name), fewest), MAX_OPTIONS) + 1)


def _filled_rows(form: Form) -> dict[str, Json]:
    rows = (
        (f"option-{n}", form.get(f"option-{n}", ""), f"right-{n}" in form)
        for n in range(1, MAX_OPTIONS + 1)
    )
    return {
        name: {"text": text, "correct": ticked}
        for name, text, ticked in rows
        if text.strip() or ticked
    }
