"""A limit on the time that marking may take, for a caller who can start again where there is none.

It never changes a mark: the work is either done in full or given up.
"""

from contextvars import ContextVar
from math import inf
from time import thread_time

DEADLINE = ContextVar(
    "deadline", default=inf
)  # by thread_time, so that a busy machine does not count


class TooSlowError(Exception):
    pass


def check_deadline(needed_seconds: float = 0.0) -> None:
    if (deadline := DEADLINE.get()) < inf and thread_time() + needed_seconds > deadline:
        raise TooSlowError
