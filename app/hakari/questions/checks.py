"""Going: these are in `item` and `kinds`."""

from hakari.questions.item import MAX_CODE_LENGTH, MAX_TOPIC_LENGTH
from hakari.questions.kinds.choice import MAX_OPTIONS
from hakari.questions.kinds.typed import MAX_ANSWER_LENGTH, MAX_ANSWERS

__all__ = ["MAX_ANSWERS", "MAX_ANSWER_LENGTH", "MAX_CODE_LENGTH", "MAX_OPTIONS", "MAX_TOPIC_LENGTH"]
OPTION_KINDS = ("choice", "multi")
