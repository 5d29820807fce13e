"""A limit on the time that marking may take, for a caller who can start again where there is none.

It never changes a mark: the work is either done in full or given up.
"""

from contextvars import ContextVar
from dataclasses import dataclass
from time import thread_time


@dataclass(slots=True)
class Deadline:
    """In CPU time, so that a busy machine does not count.

    It runs from the first check, since most kinds make none and that clock is a system call.
    """

    seconds: float
    began: float | None = None


DEADLINE: ContextVar[Deadline | None] = ContextVar("deadline", default=None)


class TooSlowError(Exception):
    pass


def check_deadline(needed_seconds: float = 0.0) -> None:
    if deadline := DEADLINE.get():
        now = thread_time()
        deadline.began = deadline.began or now
        if now + needed_seconds - deadline.began >= deadline.seconds:
            raise TooSlowError
