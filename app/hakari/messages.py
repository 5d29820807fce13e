"""Sentences for people, written in English and translated where they are shown."""

from collections.abc import Callable
from typing import Any, Self


class Message(str):
    """English text that remembers its template, so that a page can say it in another language.

    The template must be a literal, for the catalogue to find it. A value may be a Message too.
    """

    template: str
    values: dict[str, Any]

    def __new__(cls, template: str, /, **values: Any) -> Self:
        message = super().__new__(cls, template.format(**values))
        message.template, message.values = template, values
        return message

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.template,), self.values


def translate(text: str, gettext: Callable[[str], str]) -> str:
    """A Message in the catalogue's language. Any other text is a user's, and stays as it is."""
    if not isinstance(text, Message):
        return text
    values = {
        name: translate(value, gettext) if isinstance(value, Message) else value
        for name, value in text.values.items()
    }
    return gettext(text.template).format(**values)


def signed(value: float | None, decimals: int = 2) -> str:
    """A number as a page shows it: with a true minus sign, never −0.00, and a dash for none."""
    return "–" if value is None else f"{value:z,.{decimals}f}".replace("-", "−")


def to_stored(value: Any) -> Any:
    """JSON-ready data in which every Message keeps its template."""
    if isinstance(value, Message):
        return {"$message": value.template, "values": to_stored(value.values)}
    if isinstance(value, dict):
        return {name: to_stored(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [to_stored(part) for part in value]
    return value


def from_stored(value: Any) -> Any:
    if isinstance(value, dict):
        if "$message" in value:
            return Message(value["$message"], **from_stored(value["values"]))
        return {name: from_stored(part) for name, part in value.items()}
    if isinstance(value, list):
        return [from_stored(part) for part in value]
    return value
