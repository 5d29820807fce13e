"""An item as it is uploaded, stored and exported."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from hakari.errors import InvalidError, Problem
from hakari.messages import Message
from hakari.questions.characters import excerpt
from hakari.questions.checks import Difficulty, Kind, item_problems
from hakari.questions.markup.rendering import TextFormat
from hakari.questions.numbers import number_text

__all__ = [
    "Content",
    "Difficulty",
    "Item",
    "ItemPrior",
    "Kind",
    "Option",
    "RetiredItem",
    "TextFormat",
    "parse_item",
    "parse_items",
]

# What a bank adds to an item that is read, so that the item can be sent back as it is.
_READ_ONLY = frozenset({"id", "answer_count", "flags", "revision", "retired", "resting"})


class Option(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    text: str = Field(description="In the item's text format.", examples=["$3$"])
    correct: bool = Field(default=False, description="Whether this option is right.")


class Content(BaseModel):
    """What an examinee is shown and how it is marked. A change to it makes a new revision."""

    model_config = ConfigDict(frozen=True)

    kind: Kind = Field(
        description="`choice`: any one right option. `multi`: exactly the right options. "
        "`number` and `text`: a typed answer."
    )
    stem: str = Field(description="The question.", examples=["Solve $2x = 6$."])
    text_format: TextFormat = Field(
        default="markdown",
        description="Of the stem, options and explanation. `markdown` and `plain` take `$LaTeX$` "
        "and show HTML as text. `html` is sanitised, and keeps MathML.",
    )
    options: list[Option] = Field(
        default=[],
        description="For `choice` and `multi`: two or more, of which at least one is right.",
        examples=[[{"text": "$3$", "correct": True}, {"text": "$4$", "correct": False}]],
    )
    shuffle: bool = Field(
        default=True, description='False keeps the options in order, as for "all of the above".'
    )
    answers: list[str] = Field(
        default=[],
        description="For `number` and `text`: every answer that is right. A number may carry its "
        "own tolerance, as in `42 ± 0.5`.",
        examples=[[]],
    )
    tolerance: float = Field(
        default=0.0, description="For `number`: how far from the key an answer may be."
    )
    case_sensitive: bool = Field(default=False, description="For `text`: whether capitals matter.")
    wildcards: bool = Field(
        default=False,
        description="For `text`: whether `*` in an answer stands for any characters. "
        "`\\*` is then an asterisk.",
    )
    explanation: str = Field(
        default="", description="Shown in the review.", examples=["Divide both sides by $2$."]
    )

    @property
    def tolerance_text(self) -> str:
        return number_text(self.tolerance).removesuffix(".0") if self.tolerance else ""

    @property
    def texts(self) -> list[str]:
        """All that is written in the text format."""
        return [self.stem, self.explanation, *(option.text for option in self.options)]


class ItemPrior(BaseModel):
    """What an item came with, before any calibration. Every calibration starts again from it."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    a: float = Field(gt=0, le=10)
    b: float = Field(ge=-10, le=10)
    c: float = Field(ge=0, lt=1)
    se_a: float = Field(gt=0)
    se_b: float = Field(gt=0)
    provisional: bool


class Item(Content):
    """A question with its key and parameters. Only code, kind, stem and the key are required."""

    code: str = Field(
        description="Unique in its bank. Sending a known code updates that item.",
        examples=["alg-14"],
    )
    topic: str = Field(default="", description="Groups the results.", examples=["algebra"])
    a: float | None = Field(
        default=None, description="Discrimination, above 0 and at most 10.", examples=[1.1]
    )
    b: float | None = Field(
        default=None, description="Difficulty, from -10 to 10.", examples=[-0.4]
    )
    c: float | None = Field(
        default=None, description="The chance of a right guess, from 0 to below 1.", examples=[0]
    )
    se_a: float | None = Field(
        default=None, description="The standard error of a measured a.", examples=[0.1]
    )
    se_b: float | None = Field(
        default=None, description="The standard error of a measured b.", examples=[0.2]
    )
    difficulty: Difficulty | None = Field(
        default=None, description="A guess to start from, for an item with no b."
    )
    provisional: bool | None = Field(
        default=None, description="True marks the given a and b as guesses.", examples=[False]
    )
    prior: ItemPrior | None = Field(
        default=None, description="Written by hakari, so that an export loses nothing."
    )


class RetiredItem(Item):
    """As a JSON file has an item that is no longer served. It stays so in a bank that lacks it."""

    retired: Literal[True]


_FIELDS = dict.fromkeys(Item.model_fields)


def parse_item(raw: Mapping[str, Any]) -> Item:
    """A checked item, or an InvalidError with a problem for each faulty field."""
    if not isinstance(raw, Mapping):
        why = Message('Give an object with "code", "kind", "stem" and the key.')
        raise InvalidError(why, problems=[Problem("item", why)])
    fields = {
        name: value
        for name, value in raw.items()
        if name not in _READ_ONLY and not (value is None and name in _FIELDS)
    }
    if problems := [*item_problems(fields, _FIELDS), *_prior_problems(fields)]:
        raise InvalidError("The item cannot be used as it is.", problems=problems)
    fields["code"] = fields["code"].strip()
    if "topic" in fields:
        fields["topic"] = fields["topic"].strip()
    fields["answers"] = [
        number_text(answer) if isinstance(answer, float) else str(answer)
        for answer in fields.get("answers") or ()
    ]
    fields["options"] = fields.get("options") or []
    return Item.model_validate(fields)


def parse_items(raws: Iterable[Mapping[str, Any]]) -> list[Item]:
    """The checked items of one upload, or an InvalidError that names each faulty item and field."""
    items: list[Item] = []
    problems: list[Problem] = []
    first_with_code: dict[str, int] = {}
    for position, raw in enumerate(raws, start=1):
        faults: list[Problem] = []
        try:
            items.append(parse_item(raw))
        except InvalidError as error:
            faults = error.problems
        given = raw.get("code") if isinstance(raw, Mapping) else None
        code = given.strip() if isinstance(given, str) else ""
        if code and (first := first_with_code.setdefault(code, position)) != position:
            why = Message("Item {first} has this code too. Give each its own.", first=first)
            faults.append(Problem("code", why))
        problems += [Problem(_place(position, code, fault.where), fault.why) for fault in faults]
    if problems:
        raise InvalidError("Some items cannot be used, so none was saved.", problems=problems)
    return items


def _prior_problems(fields: Mapping[str, Any]) -> list[Problem]:
    try:
        if "prior" in fields:
            ItemPrior.model_validate(fields["prior"])
    except ValidationError:
        return [Problem("prior", Message("Leave the prior as it was read, or leave it out."))]
    return []


def _place(position: int, code: str, field: str) -> Message:
    if not code:
        return Message("item {position}, {field}", position=position, field=field)
    return Message(
        "item {position} ({code}), {field}", position=position, code=excerpt(code), field=field
    )
