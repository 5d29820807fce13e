"""A question as a quiz file states it, before it is made right-or-wrong."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from hakari.errors import HakariError, InvalidError
from hakari.messages import Message
from hakari.questions.characters import excerpt
from hakari.questions.item import Kind, TextFormat
from hakari.questions.numbers import NumberKey

# Gives the bytes that an address names, if the upload holds them.
Files = Callable[[str], bytes | None]

GAP = "_____"

ESSAY = Message("essay")
MATCHING = Message("matching")
ORDERING = Message("ordering")
CLOZE = Message("cloze, or several parts")
CALCULATED = Message("calculated")
UPLOAD = Message("file upload")
DESCRIPTION = Message("text with no question")


class UnusableError(HakariError):
    """The entry is sound, but cannot be shown or marked here. It is skipped."""


def unsupported(kind: str) -> UnusableError:
    return UnusableError(
        "This kind of entry ({kind}) cannot be marked here. "
        "Only choice, number and short-text questions can.",
        kind=kind if isinstance(kind, Message) else excerpt(kind),
    )


def unknown_rules() -> UnusableError:
    return UnusableError(
        "The question is marked by rules that cannot be followed here. "
        "Give it a plain list of right answers."
    )


def no_key() -> UnusableError:
    return UnusableError("The question has no key, as in a survey, so it cannot be marked.")


def several_keys() -> UnusableError:
    return UnusableError("Several different sets of options get full credit.")


def no_passage() -> UnusableError:
    return UnusableError("It is about a passage that is not in the file.")


def unknown_option(name: str) -> InvalidError:
    return InvalidError(
        'The key names "{option}", which is none of the options. Give the identifier of one.',
        option=excerpt(name),
    )


def no_files(address: str) -> None:
    return None


class Text(NamedTuple):
    text: str
    format: TextFormat = "plain"
    files: Files = no_files


@dataclass
class Answer:
    """An option, or something that may be typed. Full credit is 1."""

    text: Text
    credit: float
    feedback: list[Text] = field(default_factory=list)
    number: NumberKey | None = None


@dataclass
class Draft:
    """Of typed answers, the first that fits decides the credit."""

    kind: Kind
    answers: list[Answer]
    stem: list[Text] = field(default_factory=list)
    feedback: list[Text] = field(default_factory=list)
    title: str = ""
    code: str = ""
    topic: str = ""
    shuffle: bool | None = None  # where the file cannot say
    case_sensitive: bool = False
    wildcards: bool = False
    notes: list[Message] = field(default_factory=list)


def true_false(is_true: bool, if_true: list[Text], if_false: list[Text]) -> Draft:
    answers = [Answer(Text("True"), is_true, if_true), Answer(Text("False"), not is_true, if_false)]
    return Draft("choice", answers, shuffle=False)
