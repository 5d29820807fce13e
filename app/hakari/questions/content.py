"""What every kind of question has, and the methods by which the rest of hakari uses any kind.

A kind is a subclass of Content in `kinds/`. Validating a Content gives the subclass that `kind`
names, so it is a union on `kind` that a subclass joins by having a `name`. See docs/developing.md.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from typing import Annotated, Any, ClassVar, NamedTuple, Self, get_args, get_origin

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StrictBool,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from werkzeug.datastructures import MultiDict

from hakari.errors import Problem, error_of, field_error
from hakari.messages import Message
from hakari.questions.characters import excerpt
from hakari.questions.markup.checks import raw_maths
from hakari.questions.markup.rendering import TextFormat, render
from hakari.questions.passage import GroupName, MaybePassage, Passage
from hakari.questions.rules import Markup, OptionalMarkup, no_such_field, one_of, problems_of

Json = dict[str, Any]

# Not an index, as in x[[i]], nor a nested list.
_FORMULA = re.compile(r"(?<![A-Za-z_\]])\[\[[^\[\],A-Za-z]{0,50}[A-Za-z][^\[\],]{0,50}\]\]")
FormReply = dict[str, list[str]]  # the fields of an examinee's form, as they were sent
Form = MultiDict[str, str]  # a teacher's form. A box that is not ticked is absent.

KINDS: dict[str, type["Content"]] = {}
MAX_MARKS = 50
MIXINS: dict[str, type["Content"]] = {}  # joined to the kind of an item that has this field


def _list_kinds(schema: Json) -> None:
    schema["enum"] = list(KINDS)


KindName = Annotated[str, one_of(KINDS), Field(json_schema_extra=_list_kinds)]


class Part(NamedTuple):
    """One part of an answer. given is plain text, and empty if the part was left out."""

    name: str
    given: str
    correct: bool
    takes_variants: bool = False


class Content(BaseModel):
    """What an examinee is shown and how it is marked. A change to it makes a new revision."""

    model_config = ConfigDict(frozen=True)

    name: ClassVar[str]  # the value of `kind`
    label: ClassVar[Message]  # its name on pages
    fragments: ClassVar[str]  # Jinja source with the macros ask, review, key and edit
    reply: ClassVar[type[BaseModel]]  # the fields of an examinee's REST answer
    single_choice: ClassVar[bool] = False  # whether an answer is exactly one of option_texts

    kind: KindName = Field(description="How the question is answered and marked.")
    stem: Markup = Field(description="The question.", examples=["Solve $2x = 6$."])
    text_format: Annotated[TextFormat, one_of(get_args(TextFormat))] = Field(
        default="markdown",
        description="Of the stem, options and explanation. `markdown` and `plain` take `$LaTeX$` "
        "and show HTML as text. `html` is sanitised, and keeps MathML.",
    )
    shuffle: StrictBool = Field(
        default=True, description='False keeps the options in order, as for "all of the above".'
    )
    explanation: OptionalMarkup = Field(
        default="", description="Shown in the review.", examples=["Divide both sides by $2$."]
    )
    passage: MaybePassage = Field(default=None, description="What the question is about.")
    never_with: GroupName = Field(
        default="",
        description="A name that items share, or another item's code. An attempt asks one of them.",
    )
    variables: Json = Field(
        default={},
        description='By name: a range, as in `"2..9"` or `"1..4 step 0.5"`, a list, or a formula '
        "of the others. Each `[[formula]]` in the texts and the key is then worked out.",
        examples=[{}],
    )
    conditions: list[str] = Field(
        default=[], description="What the variables must meet, such as `a != b`.", examples=[[]]
    )

    @classmethod
    def __pydantic_init_subclass__(cls, **kwargs: Any) -> None:
        if "name" in vars(cls):
            KINDS[cls.name] = cls

    @model_validator(mode="wrap")
    @classmethod
    def _as_its_kind(cls, raw: Any, handler: Callable[[Any], Self], info: ValidationInfo) -> Any:
        name = raw.get("kind") if isinstance(raw, dict) else None
        kind = KINDS.get(name) if isinstance(name, str) else None
        for field, mixin in MIXINS.items():
            kind = _combined(mixin, kind) if kind and raw.get(field) else kind
        if kind is None or issubclass(cls, kind):
            return handler(raw)
        extra = "ignore" if info.context is None else "forbid"
        return _combined(cls, kind).model_validate(raw, context=info.context, extra=extra)  # type: ignore[arg-type]

    def __copy__(self) -> Self:
        """A copy is made to be changed, so it drops the cached properties, which begin with _."""
        copy = super().__copy__()
        for name in [name for name in vars(copy) if name[0] == "_"]:
            del vars(copy)[name]
        return copy

    def stored(self) -> Json:
        """As a revision holds it."""
        return self.model_dump(include=set(KINDS[self.kind].model_fields), exclude_defaults=True)

    @property
    def formatted_passage(self) -> Passage | None:
        """Its passage with a text_format, which is the item's unless it has its own."""
        if self.passage is None or self.passage.text_format:
            return self.passage
        return self.passage.model_copy(update={"text_format": self.text_format})

    # Its texts, apart from the passage.

    @property
    def option_texts(self) -> list[str]:
        """What is written in the text format besides the stem and explanation."""
        return []

    @property
    def option_places(self) -> list[str]:
        """The field that holds each of option_texts, as a fault names it."""
        return [f"options[{index}].text" for index in range(len(self.option_texts))]

    @property
    def texts(self) -> list[str]:
        return [self.stem, self.explanation, *self.option_texts]

    @property
    def shuffles_options(self) -> bool:
        return self.shuffle and bool(self.option_texts)

    def render_stem(self) -> str:
        return render(self.stem, self.text_format)

    def with_texts(self, texts: Sequence[str]) -> Self:
        """A copy with each of `texts` replaced."""
        return self.model_copy(update={"stem": texts[0], "explanation": texts[1]})

    @property
    def right_options(self) -> list[int]:
        """Indices into option_texts."""
        return []

    @property
    def key_texts(self) -> list[str]:
        """The key as plain text, for a search or a listing, unless right_options gives it."""
        return []

    def parts(self) -> dict[str, int]:
        """How many it has of each thing that an upload is warned about losing."""
        return {"option": len(self.option_texts)}

    def doubts(self) -> Iterator[Problem]:
        """What is allowed, but probably not meant. The editor asks, and an upload warns."""
        places = ["stem", "explanation", *self.option_places]
        for where, text in zip(places, self.texts, strict=False):
            if why := raw_maths(text, self.text_format):
                yield Problem(where, why)
        if not self.variables and (found := _FORMULA.search(self.stem)):
            why = Message(
                "Examinees will see {text} as it stands. For a number that varies, give its "
                "variable some values. For a gap, choose “Fill the gaps”.",
                text=excerpt(found[0]),
            )
            yield Problem("stem", why)

    # Variants. An item without variables has one: itself. See variants/varied.py.

    @classmethod
    def fields_with_formulas(cls) -> list[str]:
        return ["stem", *cls.own_fields(), "explanation"]

    def draw(self) -> Json:
        """What `shown` holds to say which variant it was."""
        return {}

    def samples(self, count: int) -> list[Json]:
        """Some different draws, always the same."""
        return [{}]

    def variant(self, shown: Json) -> "Content":
        """The plain item that an examinee saw."""
        return self

    def answer_to(self, other: "Content", answered: Json) -> Json:
        """An answer to this variant, as it is stored for another or for the item as written."""
        return answered

    # Asking and marking. A step stores `shown` and `answered`, and {} is "I don't know".
    # Any id that an examinee sees starts with `prefix`, so that it fits no other step.

    @property
    def max_marks(self) -> int:
        """At most MAX_MARKS. It may hint at the key, so it is not shown with the question."""
        return 1

    @property
    def guess_chance(self) -> float:
        """The share of the marks that someone who answers at random can expect."""
        return 0.0

    @property
    def hint(self) -> Message | None:
        return None

    def show(self) -> Json:
        """Draw whatever differs between examinees, such as the order of the options."""
        return {}

    def ask(self, shown: Json, prefix: str, options_html: Sequence[str]) -> Json:
        """The fields that this kind adds to a question. None may hint at the key."""
        return {}

    def read_reply(self, reply: BaseModel | FormReply, shown: Json, prefix: str) -> Json:
        """What was answered, or an InvalidError if the examinee must be asked again."""
        if isinstance(reply, BaseModel):
            fields = vars(reply) | (reply.model_extra or {})
            sent = {name: value for name, value in fields.items() if not _is_empty(value)}
        else:
            sent = {"skip": True} if "skip" in reply else self.reply_from_form(reply)
        if sent.pop("skip", False):
            if sent:
                why = Message("Either answer the question or skip it, not both.")
                raise field_error("skip", why)
            return {}
        try:
            own = self.reply.model_validate(sent, extra="forbid")
        except ValidationError as error:
            problems = list(problems_of(error, self.reply.model_fields))
            raise error_of(problems) from None
        return self.answered(own, shown, prefix)

    def reply_from_form(self, form: FormReply) -> Json:
        """By default the ask fragment's inputs are named as the reply's fields."""
        return {
            name: form[name] if is_list else form[name][-1]
            for name, is_list in _list_fields(self.reply).items()
            if form.get(name)
        }

    def answered(self, reply: Any, shown: Json, prefix: str) -> Json:
        """Check an instance of `reply`, and give the JSON to store."""
        raise NotImplementedError

    def mark(self, shown: Json, answered: Json) -> int:
        """From 0 to max_marks. It never raises: an answer that does not fit gets 0."""
        raise NotImplementedError

    def review(self, shown: Json, answered: Json, prefix: str) -> Json:
        """The fields that this kind adds to a review: the answer and the key."""
        raise NotImplementedError

    def chosen(self, answered: Json) -> list[int]:
        """For statistics, as indices into option_texts."""
        return []

    def typed(self, answered: Json) -> str | None:
        """For statistics and exports."""
        parts = self.marked_parts(answered) if answered else []
        return "; ".join(f"{part.name}: {part.given or '–'}" for part in parts) or None

    def marked_parts(self, answered: Json) -> list[Part]:
        """For statistics, if each part of an answer has a mark of its own."""
        return []

    def only_part(self, answered: Json, index: int) -> Json:
        """The answer with its other parts left out, for key_for."""
        raise NotImplementedError

    def mark_option(self, index: int) -> int:
        """The mark of an imported answer that says which option was chosen."""
        return 0

    # Finding a wrong key. Two answers are the same if one, as the key, accepts the other.

    open_ended: ClassVar[bool] = False  # whether to search the answers given, with key_for
    takes_variants: ClassVar[bool] = False  # whether a key often lacks one more right answer

    @property
    def possible_answers(self) -> list[Json]:
        """If an answer is exactly one of option_texts, each as it is stored."""
        return []

    def accepts(self, answered: Json) -> bool:
        """The marks of an open_ended kind may not depend on what was shown."""
        return self.mark({}, answered) == self.max_marks

    def comparable(self, steps: Sequence[tuple[Json, Json]]) -> list[Json]:
        """From each step's shown and answered, answers that mean the same in every variant."""
        return [answered for _, answered in steps]

    def key_for(self, answered: Json, *, as_well: bool = False) -> Json | None:
        """What `corrected` takes to make this the right answer, or one more. None if it cannot."""
        return None

    def answer_name(self, answered: Json) -> Message:
        """As a sentence names it."""
        return answer_name(self.typed(answered) or "", self.chosen(answered))

    # Comparing with an earlier revision, and correcting the key.

    def same_key(self, old: "Content") -> bool:
        """Whether the same answers are right."""
        return old.kind == self.kind and all(
            getattr(old, name) == getattr(self, name) for name in self.own_fields()
        )

    def can_mark(self, old: "Content") -> bool:
        """Whether this key can mark an answer that was given to the old revision."""
        return old.kind == self.kind

    def corrected(self, key: Mapping[str, Any]) -> Json:
        """Its fields with the key replaced, still to be checked as an item."""
        allowed = {"explanation", *(name for kind in KINDS.values() for name in kind.key_fields())}
        if unknown := [name for name in key if name not in allowed]:
            raise field_error(excerpt(unknown[0]), no_such_field(unknown[0], sorted(allowed)))
        return {**self.stored(), **key}

    @classmethod
    def key_fields(cls) -> dict[str, Any]:
        """The fields of a correction, as pydantic's create_model takes them. Each is optional."""
        types: Json = {name: cls.model_fields[name].annotation for name in cls.own_fields()}
        return {name: (one | None, None) for name, one in types.items()}

    @classmethod
    def own_fields(cls) -> list[str]:
        return [name for name in KINDS[cls.name].model_fields if name not in Content.model_fields]

    # The editor's form, and that of a key correction. Both hold the kind's own fields only.

    def to_form(self) -> Form:
        raise NotImplementedError

    @classmethod
    def tidy_form(cls, form: Form) -> Form:
        """The editor's form as it is read and drawn again, if some fields follow from others."""
        return form

    @classmethod
    def from_form(cls, form: Form, before: "Content | None") -> Json:
        """Unchecked fields. before is the revision that is being edited."""
        raise NotImplementedError

    @classmethod
    def form_texts(cls, form: Form) -> dict[str, Message]:
        """The form's fields that hold option_texts, with their labels. An image can go in each."""
        return {}

    @classmethod
    def form_problem(cls, problem: Problem, form: Form) -> Problem:
        """A fault of the item, placed at the form's field that caused it."""
        return Problem(problem.where.partition("[")[0], problem.why)

    def key_to_form(self) -> Form:
        """For the macro `correct`, or `edit` if there is none."""
        return self.to_form()

    def key_from_form(self, form: Form) -> Json:
        """What `corrected` takes."""
        return self.from_form(form, self)

    def key_problem(self, problem: Problem) -> Problem:
        """A fault of a correction, at its form's field. That has one for a whole list."""
        return Problem(problem.where.partition("[")[0], problem.why)


def within(form: Mapping[str, Any], prefix: str) -> Form:
    """The fields whose names start with prefix, without it."""
    pairs = (form if isinstance(form, MultiDict) else Form(form)).items(multi=True)
    return Form([(name[len(prefix) :], value) for name, value in pairs if name.startswith(prefix)])


def answer_name(text: str, options: Sequence[int] = ()) -> Message:
    """Of a typed answer, or of the options chosen, from 0."""
    if len(options) == 1:
        return Message("option {number}", number=options[0] + 1)
    if options:
        numbers = ", ".join(str(index + 1) for index in options)
        return Message("the choice of options {numbers}", numbers=numbers)
    return Message("the answer “{text}”", text=excerpt(text))


def name_of_parts(parts: Sequence[Part]) -> Message:
    return answer_name(", ".join(part.given for part in parts if part.given))


@cache
def _combined(model: type[Content], kind: type[Content]) -> type[Content]:
    """The class of, say, an Item that is a Choice."""
    if issubclass(kind, model):
        return kind
    return type(kind.__name__ + model.__name__, (model, kind), {})


@cache
def _list_fields(model: type[BaseModel]) -> dict[str, bool]:
    """Whether each field takes a list."""
    return {name: get_origin(one.annotation) is list for name, one in model.model_fields.items()}


def _is_empty(value: object) -> bool:
    return not value.strip() if isinstance(value, str) else value in (None, [], {})
