"""A limit on the time that marking may take, for a caller who can start again where there is none.

It never changes a mark: the work is either done in full or given up.
"""

from contextvars import ContextVar
from math import inf
from time import perf_counter

DEADLINE = ContextVar("deadline", default=inf)  # by perf_counter


class TooSlowError(Exception):
    pass


def check_deadline(needed_seconds: float = 0.0) -> None:
    if perf_counter() + needed_seconds > DEADLINE.get():
        raise TooSlowError
