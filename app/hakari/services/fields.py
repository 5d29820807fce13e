"""What people send, checked alike for pages, REST and the command line."""

import unicodedata
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints, ValidationError

from hakari.errors import InvalidError, Problem
from hakari.messages import Message
from hakari.questions.characters import normal

NAME_LIMIT = 200


def check_name(text: str) -> str:
    name = " ".join(normal("NFC", text).split())
    if not name:
        raise ValueError(Message("This cannot be left empty."))
    if len(name) > NAME_LIMIT:
        raise ValueError(Message("Use at most {limit} characters.", limit=NAME_LIMIT))
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise ValueError(Message("This holds a character that cannot be shown. Type it again."))
    return name


def fold(name: str) -> str:
    """The form in which two spellings of one name compare equal."""
    return " ".join(normal("NFKC", name).casefold().split())


Name = Annotated[str, AfterValidator(check_name)]
Reference = Annotated[str, StringConstraints(max_length=100, pattern=r"^[^\x00]*$")]


class Input(BaseModel):
    """A misspelt field is refused, where ignoring it would lose a setting in silence."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


InputT = TypeVar("InputT", bound=Input)


def parse(model: type[InputT], raw: Mapping[str, Any]) -> InputT:
    """For input that the web framework has not checked: a form, or a command's arguments."""
    try:
        return model.model_validate(raw)
    except ValidationError as error:
        raise invalid([problem_from(fault) for fault in error.errors()]) from None


def invalid(problems: list[Problem]) -> InvalidError:
    return InvalidError("Some of this cannot be used as it is.", problems=problems)


def problem_from(fault: Mapping[str, Any]) -> Problem:
    """Convert a pydantic error. Those that a form can cause get a translatable message."""
    kind, context = fault["type"], fault.get("ctx", {})
    why: str = fault["msg"]
    if kind == "value_error":
        why = context["error"].args[0]
    elif kind == "missing" or fault.get("input", 0) in ("", None):
        why = Message("This cannot be left empty.")
    elif kind == "greater_than_equal":
        why = Message("Enter {least} or more.", least=context["ge"])
    elif kind == "less_than_equal":
        why = Message("Enter {most} or less.", most=context["le"])
    elif kind.startswith("int_"):
        why = Message("Enter a whole number.")
    elif kind.startswith("float_") or kind == "finite_number":
        why = Message("Enter a number.")
    elif kind == "literal_error":
        choices = context["expected"].replace("'", "").replace(" or ", ", ")
        why = Message("Choose one of: {choices}.", choices=choices)
    elif kind.startswith("bool_"):
        why = Message("Give true or false.")
    elif kind in ("string_too_long", "too_long"):
        why = Message("This is too long. The limit is {most}.", most=context["max_length"])
    elif kind == "too_short":
        why = Message("Give at least {least}.", least=context["min_length"])
    elif kind.startswith("datetime_") or kind == "timezone_naive":
        why = Message("Enter a date and a time.")
    elif kind == "json_invalid":
        why = f"This is not valid JSON: {context['error']}."
    return Problem(".".join(map(str, fault["loc"])), why)


def person_label(name: str, student_number: str | None) -> str:
    """A person in one line of text, which tells namesakes apart."""
    return f"{name} ({student_number})" if student_number else name
