"""The category paths and the tags that Moodle XML and GIFT share."""

import re
from collections.abc import Iterator, Sequence

from hakari.questions.item import Item

# Moodle gives partial credit for several ticks. Our exports tag a question that has none here.
ALL_OR_NOTHING = "all-or-nothing"
# And a matching question that stands for an ordering.
IN_ORDER = "in-order"

# Moodle has no way back to "no category" once a file has named one.
_NO_TOPIC = "No topic"
_CONTEXT = re.compile(r"^\$\w+\$(?:/|$)")
_TOP = re.compile(r"^top(?:/|$)")
# Moodle makes this category for each course and quiz, in the site's language.
_DEFAULT = re.compile(
    r"(?:Default for|Standard für|Por defecto en|Défaut pour|Padrão para|默认) (.+)"
    r"|(.+?) ?(?:のデフォルト|的預設)"
)
_SLASH = re.compile(r"(?<!/)/(?!/)")


def topic_of(category: str) -> str:
    path = _TOP.sub("", _CONTEXT.sub("", category.strip()))
    first, *below = _SLASH.split(path, maxsplit=1)
    if default := _DEFAULT.fullmatch(first):
        path = below[0] if below else default[1] or default[2]
    return "" if path == _NO_TOPIC else path.replace("//", "/")  # a / within a name is doubled


def with_categories(items: Sequence[Item]) -> Iterator[tuple[str | None, Item]]:
    """Each item, after the category to switch to if its topic differs from the last one's."""
    topic = ""
    for item in items:
        path = item.topic.replace("//", "////") or _NO_TOPIC
        yield (f"$course$/top/{path}" if item.topic != topic else None), item
        topic = item.topic
