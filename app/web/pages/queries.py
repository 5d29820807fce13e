"""Settings that a form sends in a page's address."""

from typing import TypeVar

from fastapi import Request
from pydantic import TypeAdapter, ValidationError

from app.services.fields import invalid, problem_from

T = TypeVar("T")


def from_query(kind: type[T], request: Request) -> T:
    """A dataclass of settings. A browser sends a field that was left empty too."""
    given = {name: value for name, value in request.query_params.items() if value}
    try:
        return TypeAdapter(kind).validate_python(given)
    except ValidationError as error:
        raise invalid([problem_from(fault) for fault in error.errors()]) from None
