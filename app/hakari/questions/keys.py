"""Going: use the methods of Content, and `comparing`."""

from hakari.questions.comparing import (
    former_places,
    is_another_question,
    is_typo_mended,
    replaced_options,
)
from hakari.questions.item import Content

__all__ = ["former_places", "is_another_question", "is_typo_mended", "replaced_options"]


def right_options(content: Content) -> list[int]:
    return content.right_options


def option_looks(content: Content) -> list[str]:
    return list(content.looks)


def key_differs(old: Content, new: Content) -> bool:
    return not new.same_key(old)


def options_line_up(old: Content, new: Content) -> bool:
    return new.can_mark(old)
