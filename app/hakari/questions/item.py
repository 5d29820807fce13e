"""An item as it is uploaded, stored and exported: content of any kind, a code and parameters."""

import math
from collections.abc import Iterable, Iterator, Mapping
from statistics import fmean
from typing import Annotated, Any, Literal, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StrictBool,
    StrictFloat,
    StrictStr,
    ValidationError,
    create_model,
)
from pydantic.fields import FieldInfo

from hakari.errors import InvalidError, Problem
from hakari.messages import Message
from hakari.questions.characters import excerpt
from hakari.questions.content import KINDS, Content, FormReply, KindName
from hakari.questions.kinds import Option
from hakari.questions.markup.rendering import TextFormat
from hakari.questions.rules import Checking, line, number, one_of, problems_of, rule
from hakari.questions.variants.filling import check_variants
from hakari.questions.variants.varied import Varied

__all__ = ["KINDS", "Content", "FormReply", "KindName", "Option", "TextFormat", "Varied"]

Difficulty = Literal["easy", "medium", "hard"]

MAX_CODE_LENGTH = 200
MAX_TOPIC_LENGTH = 200

# What a bank adds to an item that is read, so that the item can be sent back as it is.
_READ_ONLY = frozenset({"id", "answer_count", "flags", "revision", "retired", "resting"})
_A = number(lambda a: 0 < a <= 10, Message("Give a number above 0 and at most 10, such as 0.8."))
_B = number(lambda b: -10 <= b <= 10, Message("Give a number from -10 to 10, such as -0.5."))
_C = number(lambda c: 0 <= c < 1, Message("Give a number from 0 to below 1, such as 0.25."))
_SE = number(lambda se: 0 < se <= 1000, Message("Give a number above 0 and at most 1000."))
_STEPS_ADVICE = Message("Give a list of numbers from -20 to 20, such as [-0.9, 0.2, 0.8].")
_STEPS = rule(
    lambda steps, _: () if all(-20 <= step <= 20 for step in steps) else [_STEPS_ADVICE],
    mistyped=_STEPS_ADVICE,
)
_ROUNDED_B = 0.051  # a b that comes with its steps may have been rounded to one decimal
_AS_READ = rule(mistyped=Message("Leave the prior as it was read, or leave it out."))
_STRIPPED = AfterValidator(str.strip)


class ItemPrior(BaseModel):
    """What an item came with, before any calibration. Every calibration starts again from it."""

    model_config = ConfigDict(extra="forbid", frozen=True, strict=True, allow_inf_nan=False)

    a: float = Field(gt=0, le=10)
    b: float = Field(ge=-10, le=10)
    c: float = Field(ge=0, lt=1)
    se_a: float = Field(gt=0)
    se_b: float = Field(gt=0)
    provisional: bool
    se_given: bool = Field(
        default=False,
        exclude_if=lambda given: not given,
        description="The item was measured, and came with its se_b.",
    )
    steps: list[float] | None = Field(default=None, exclude_if=lambda steps: steps is None)

    @property
    def max_marks(self) -> int:
        return len(self.steps or ()) or 1


class Item(Content):
    """A question with its key and parameters. Only code, kind, stem and the key are required."""

    code: Annotated[StrictStr, line(MAX_CODE_LENGTH, required=True), _STRIPPED] = Field(
        description="Unique in its bank. Sending a known code updates that item.",
        examples=["alg-14"],
    )
    topic: Annotated[StrictStr, line(MAX_TOPIC_LENGTH, required=False), _STRIPPED] = Field(
        default="", description="Groups the results.", examples=["algebra"]
    )
    a: Annotated[StrictFloat | None, _A] = Field(
        default=None, description="Discrimination, above 0 and at most 10.", examples=[1.1]
    )
    b: Annotated[StrictFloat | None, _B] = Field(
        default=None, description="Difficulty, from -10 to 10.", examples=[-0.4]
    )
    c: Annotated[StrictFloat | None, _C] = Field(
        default=None, description="The chance of a right guess, from 0 to below 1.", examples=[0]
    )
    steps: Annotated[list[StrictFloat] | None, _STEPS] = Field(
        default=None,
        exclude_if=lambda steps: steps is None,
        description="For an item with several marks, the difficulty of each. b is their mean.",
    )
    se_a: Annotated[StrictFloat | None, _SE] = Field(
        default=None, description="The standard error of a measured a.", examples=[0.1]
    )
    se_b: Annotated[StrictFloat | None, _SE] = Field(
        default=None, description="The standard error of a measured b.", examples=[0.2]
    )
    difficulty: Annotated[Difficulty | None, one_of(get_args(Difficulty))] = Field(
        default=None, description="A guess to start from, for an item with no b."
    )
    provisional: StrictBool | None = Field(
        default=None, description="True marks the given a and b as guesses.", examples=[False]
    )
    prior: Annotated[ItemPrior | None, _AS_READ] = Field(
        default=None, description="Written by hakari, so that an export loses nothing."
    )


class RetiredItem(Item):
    """An item that a JSON file marks as retired. A bank that lacks it adds it as retired."""

    retired: Literal[True]


def _fields_of(models: Iterable[type[BaseModel]]) -> dict[str, FieldInfo]:
    return {name: field for model in models for name, field in model.model_fields.items()}


def _flat(name: str, models: Iterable[type[BaseModel]], doc: str | None = None) -> Any:
    """One model with the fields of all these. It passes on those of a kind that is added later."""
    fields: dict[str, Any] = {n: (one.annotation, one) for n, one in _fields_of(models).items()}
    config = ConfigDict(extra="allow", json_schema_extra=lambda s: s.pop("additionalProperties"))
    return create_model(name, __config__=config, __doc__=doc, **fields)


# REST and the command line show every item with the fields of all the kinds.
FlatContent = _flat("Content", KINDS.values(), Content.__doc__)
FlatItem = _flat("Item", [*KINDS.values(), Item], Item.__doc__)
_KEY_FIELDS = {name: one for kind in KINDS.values() for name, one in kind.key_fields().items()}
KeyFields: Any = create_model("KeyFields", **_KEY_FIELDS)


class Reply(_flat("Reply", [kind.reply for kind in KINDS.values()])):  # type: ignore[misc]
    """The one field that the question's kind takes, or skip for "I don't know"."""

    model_config = ConfigDict(
        json_schema_extra={
            "additionalProperties": False,  # the question's kind refuses them
            "examples": [
                {"choice": ["OPTION_ID"]},
                {"text": "3/4"},
                {"gaps": [{"text": "6"}, {"choice": ["OPTION_ID"]}, {}]},
                {"matches": {"PROMPT_ID": "OPTION_ID"}},
                {"order": ["OPTION_ID", "OTHER_ID"]},
                {"skip": True},
            ],
        }
    )

    skip: bool = False


def parse_item(raw: Mapping[str, Any]) -> Item:
    """A checked item, or an InvalidError with a problem for each faulty field."""
    if not isinstance(raw, Mapping):
        why = Message('Give an object with "code", "kind", "stem" and the key.')
        raise InvalidError(why, problems=[Problem("item", why)])
    known = _fields_of([*KINDS.values(), Item])
    fields = {"kind": ""} | {
        excerpt(str(name)): value  # pydantic gives up at a name with a lone surrogate
        for name, value in raw.items()
        if name not in _READ_ONLY and not (value is None and name in known)
    }
    kind = KINDS.get(str(fields["kind"]))
    others = (fields.keys() & known) - Item.model_fields.keys() - (kind or Item).model_fields.keys()
    # An item that was read has the other kinds' fields at their defaults.
    foreign = {name: fields.pop(name) for name in known if name in others}
    misplaced = [
        name for name, value in foreign.items() if value not in (known[name].default, [], 0)
    ]
    problems = [Problem(name, _not_for(kind.name)) for name in misplaced if kind]
    text_format = fields.get("text_format", "markdown")
    checking = Checking(text_format if text_format in get_args(TextFormat) else "plain")  # type: ignore[arg-type]
    try:
        if kind and (fields.get("variables") or fields.get("conditions")):
            item = _with_variants(fields, kind, checking)
        else:
            item = Item.model_validate(fields, context=checking, extra="forbid")
        problems += step_problems(item)
    except ValidationError as error:
        problems += problems_of(error, known)
    except InvalidError as error:
        problems += error.problems
    if problems:
        raise InvalidError("The item cannot be used as it is.", problems=problems)
    if item.steps and (item.b is None or not math.isclose(item.b, fmean(item.steps), abs_tol=1e-9)):
        return item.model_copy(update={"b": fmean(item.steps)})
    return item


def step_problems(item: Item) -> Iterator[Problem]:
    if item.steps is None:
        return
    if len(item.steps) != item.max_marks:
        why = Message(
            "Give one step for each mark, or leave the steps out. Marks: {marks}. Steps: {steps}.",
            marks=item.max_marks,
            steps=len(item.steps),
        )
        yield Problem("steps", why)
    elif abs(mean := fmean(item.steps)) > 10:
        yield Problem("steps", Message("The mean of the steps must be from -10 to 10."))
    elif item.b is not None and abs(item.b - mean) > _ROUNDED_B:
        why = Message(
            "With steps, b is their mean, {mean}. Leave out b, or leave out the steps.",
            mean=round(mean, 3),
        )
        yield Problem("b", why)


def _with_variants(fields: dict[str, Any], kind: type[Content], checking: Checking) -> Item:
    """The rules apply to each variant. The item itself holds formulas where they want numbers."""

    def faults(variant: dict[str, Any], is_first: bool) -> list[Problem]:
        if not is_first:
            variant = {name: one for name, one in variant.items() if name in again}
        try:
            (Item if is_first else kind).model_validate(
                variant, context=checking._replace(markup=is_first), extra="forbid"
            )
        except ValidationError as error:
            return list(problems_of(error, _fields_of([*KINDS.values(), Item])))
        return []

    again = {"kind", "text_format", *kind.fields_with_formulas()}
    check_variants(fields, kind.fields_with_formulas(), checking.text_format, faults)
    return Item.model_validate(fields)


def _not_for(kind: str) -> Message:
    return Message(
        'An item of the kind "{kind}" does not take this. Remove it, or change the kind.', kind=kind
    )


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


def _place(position: int, code: str, field: str) -> Message:
    if not code:
        return Message("item {position}, {field}", position=position, field=field)
    return Message(
        "item {position} ({code}), {field}", position=position, code=excerpt(code), field=field
    )
