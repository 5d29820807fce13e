"""How the library tells its caller of bad input and of doubts."""

import warnings
from collections.abc import Callable, Iterable
from functools import wraps
from typing import Any, ParamSpec, TypeVar, get_args

from hakari.errors import InvalidError, TooLargeError

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_PROBLEMS_SHOWN = 10


class InputError(InvalidError, ValueError):
    """The input cannot be used. `problems` has each fault's `where` and `why`."""

    def __str__(self) -> str:
        faults = [f"  {one.where}: {one.why}" for one in self.problems[:_PROBLEMS_SHOWN]]
        return "\n".join([self.message, *faults])


class InputWarning(UserWarning):
    """Something in the input was left out or assumed."""


class FitWarning(UserWarning):
    """A result is in doubt."""


def public(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Bad input raises InputError, whose traceback ends at the call."""

    @wraps(function)
    def checked(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        try:
            return function(*args, **kwargs)
        except (InvalidError, TooLargeError) as error:
            raise InputError(error.message, problems=error.problems) from None

    return checked


def warn(messages: Iterable[str], source: str = "", kind: type[Warning] = InputWarning) -> None:
    for message in messages:
        warnings.warn(f"{source}: {message}" if source else message, kind, stacklevel=2)


def check_choice(name: str, value: object, choices: Any) -> None:
    """choices is a Literal."""
    if value not in get_args(choices):
        raise InvalidError(
            'There is no {name} "{value}". Choose from: {known}.',
            name=name,
            value=str(value),
            known=", ".join(get_args(choices)),
        )
