"""Sentences for people, written in English and translated where they are shown."""

import json
from collections.abc import Callable
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any, Self

# The present English of every message that the database may hold, by key. See docs/developing.md.
STORED = Path(__file__).parent / "locales" / "stored.json"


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


@cache
def stored_templates() -> dict[str, str]:
    return dict(json.loads(STORED.read_bytes()))


@cache
def _stored_keys() -> dict[str, str]:
    return {template: key for key, template in stored_templates().items()}


def new_key(template: str) -> str:
    """A message's key is a hash of its first wording, and stays when it is reworded."""
    return sha256(template.encode()).hexdigest()[:8]


def to_stored(value: Any) -> Any:
    """JSON-ready data in which every Message keeps its key, its values and its wording of today."""
    if isinstance(value, Message):
        key = _stored_keys().get(value.template) or new_key(value.template)
        return {"$message": value.template, "key": key, "values": to_stored(value.values)}
    if isinstance(value, dict):
        return {name: to_stored(part) for name, part in value.items()}
    if isinstance(value, list | tuple):
        return [to_stored(part) for part in value]
    return value


def from_stored(value: Any) -> Any:
    """A message whose key is not listed reads as it was worded when it was stored."""
    if isinstance(value, dict):
        if "$message" in value:
            template = stored_templates().get(value["key"]) or value["$message"]
            return Message(template, **from_stored(value["values"]))
        return {name: from_stored(part) for name, part in value.items()}
    if isinstance(value, list):
        return [from_stored(part) for part in value]
    return value
