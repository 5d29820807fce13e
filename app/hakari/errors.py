"""Errors that a person can act on. The web and the command line each show them in one place."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hakari.messages import Message


@dataclass(frozen=True)
class Problem:
    """One fault in some input: its place, and its cause with what to do instead."""

    where: str
    why: str


class HakariError(Exception):
    """Takes a Message, or a literal template with its values."""

    def __init__(self, text: str, /, *, problems: Sequence[Problem] = (), **values: Any) -> None:
        self.message = text if isinstance(text, Message) else Message(text, **values)
        self.problems = list(problems)
        super().__init__(self.message)


class InvalidError(HakariError):
    """The input cannot be used as it is."""


class UnauthorizedError(HakariError):
    """The caller has not shown who they are."""


class ForbiddenError(HakariError):
    """The caller is known, and may not do this."""


class NotFoundError(HakariError):
    """There is no such thing, or it is someone else's."""


class ConflictError(HakariError):
    """The request does not fit the present state."""


class TooLargeError(HakariError):
    """The input is past a stated limit."""


class TooManyError(HakariError):
    """The caller must slow down."""


class UnavailableError(HakariError):
    """The service cannot do this now, and the same request may be sent again."""


def field_error(field: str, why: Message) -> InvalidError:
    """An error that a form can show beside the field that caused it."""
    return InvalidError(why, problems=[Problem(field, why)])


def error_of(problems: Sequence[Problem]) -> InvalidError:
    """An error that lists these faults, and reads as the first."""
    return InvalidError(problems[0].why, problems=problems)
