"""A JSON list of items, as the REST API takes it. It holds everything that an item has."""

import json
from collections.abc import Sequence

from hakari.errors import InvalidError, TooLargeError
from hakari.formats.questions.collector import Collector
from hakari.formats.questions.types import Export, ItemOptions, ReadItems
from hakari.formats.text import decode
from hakari.messages import Message
from hakari.questions.item import Item, RetiredItem

MAX_VALUES = 10_000_000


def read_json(data: bytes, name: str, options: ItemOptions) -> ReadItems:
    text, encoding = decode(data, options.encoding)
    if sum(map(text.count, ",[{")) > MAX_VALUES:  # each takes far more memory than its text
        raise TooLargeError(
            "The JSON has more than {limit} values. Split it into smaller files.", limit=MAX_VALUES
        )
    try:
        entries = json.loads(text)
    except json.JSONDecodeError as error:
        raise InvalidError(
            "The JSON is broken at line {line}, column {column}. "
            "Look there for a missing comma, quote or bracket.",
            line=error.lineno,
            column=error.colno,
        ) from error
    except (RecursionError, ValueError) as error:
        raise TooLargeError(
            "The JSON is nested too deeply, or has a number with too many digits."
        ) from error
    if isinstance(entries, dict):  # what `hakari items check --json` prints, or a single item
        entries = entries.get("items", [entries])
    if not isinstance(entries, list):
        raise InvalidError("The JSON must be a list of questions, between [ and ].")
    collector = Collector("json", encoding)
    items = collector.read.items
    for number, entry in enumerate(entries, 1):
        where = Message("question {number}", number=number)
        if not isinstance(entry, dict):
            why = Message("A question must be an object with a kind, a stem and a key.")
            collector.error(where, why)
        elif collector.add(where, entry) and entry.get("retired") is True:
            items[-1] = RetiredItem.model_validate(dict(items[-1], retired=True))
    return collector.read


def write_json(items: Sequence[Item], title: str) -> Export:
    lines = ",\n".join(item.model_dump_json(exclude_defaults=True) for item in items)
    return Export(f"[\n{lines}\n]\n".encode(), "application/json", "json")
