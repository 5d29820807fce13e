"""A text, or a sound, that several questions are about. A bank stores it once, by its code."""

from collections.abc import Callable
from typing import Annotated, Any, get_args

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    StrictStr,
    TypeAdapter,
    ValidationError,
    ValidationInfo,
    WrapValidator,
    field_validator,
)

from hakari.errors import Problem
from hakari.messages import Message
from hakari.questions.markup.rendering import TextFormat
from hakari.questions.rules import Checking, Markup, line, one_of, problems_of

MAX_NAME_LENGTH = 200

_MARKUP: TypeAdapter[str] = TypeAdapter(Markup)


class Passage(BaseModel):
    """What several questions are about. It stays in view while they are asked."""

    model_config = ConfigDict(frozen=True)

    code: Annotated[StrictStr, line(MAX_NAME_LENGTH, required=True), AfterValidator(str.strip)] = (
        Field(description="Its name in the bank. Examinees do not see it.", examples=["bees"])
    )
    text_format: Annotated[TextFormat | None, one_of(get_args(TextFormat))] = Field(
        default=None,
        exclude_if=lambda given: given is None,
        description="Only if it is not the item's.",
    )
    text: StrictStr | None = Field(
        default=None,
        description="Leave it out to use the text that the code has. A new text changes the "
        "passage for all its questions.",
        examples=["A hive has one queen."],
    )

    @field_validator("text")
    @classmethod
    def _check_text(cls, text: Any, info: ValidationInfo) -> Any:
        if info.context is None or text is None:
            return text
        checking = Checking(info.data.get("text_format") or info.context.text_format)
        return _MARKUP.validate_python(text, context=checking)


def _as_an_object(raw: Any, handler: Callable[[Any], Any]) -> Any:
    if not isinstance(raw, dict | Passage | None):
        raise ValueError(Message('Give an object with "code" and "text".'))
    try:
        return handler(raw)
    except ValidationError as error:
        faults = problems_of(error, Passage.model_fields)
        raise ValueError(*(Problem(f".{one.where}", one.why) for one in faults)) from None


MaybePassage = Annotated[Passage | None, WrapValidator(_as_an_object)]
GroupName = Annotated[StrictStr, line(MAX_NAME_LENGTH, required=False), AfterValidator(str.strip)]
