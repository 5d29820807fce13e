"""Makes a job rest often while a crowd is sitting a test.

Niceness is not enough: the job would still share a core's two threads, the disk and the database
server with the examinees, whose slowest answers then take several times as long.
"""

import atexit
import signal
import time
from collections.abc import Callable

from sqlalchemy import Engine, event

_WORK_SECONDS = 0.004
_REST_FOR_WORK = 4
_LONGEST_REST_SECONDS = 1.0


class Pacer:
    """A rest that falls due in a transaction is taken after it, as others may be waiting."""

    def __init__(self, wanted: Callable[[], bool]) -> None:
        self._wanted, self._working_since = wanted, time.monotonic()
        self._in_use: set[object] = set()

    def start(self, engine: Engine) -> None:
        """For the rest of this process's life."""
        event.listen(engine, "checkout", self._entered)
        event.listen(engine, "checkin", self._left)
        signal.signal(signal.SIGALRM, self._tick)
        signal.siginterrupt(signal.SIGALRM, False)
        # As Python exits it drops its handlers, and the next alarm would then kill the process.
        atexit.register(signal.signal, signal.SIGALRM, signal.SIG_IGN)
        self._tick()

    def _entered(self, _connection: object, record: object, _proxy: object) -> None:
        self._in_use.add(record)

    def _left(self, _connection: object, record: object) -> None:
        """A connection that could not be opened comes here too, without having entered."""
        if self._in_use == {record}:
            self._rest()
        self._in_use.discard(record)

    def _tick(self, *_: object) -> None:
        if not self._in_use:
            self._rest()
        signal.setitimer(signal.ITIMER_REAL, _WORK_SECONDS)

    def _rest(self) -> None:
        if self._wanted():
            worked = time.monotonic() - self._working_since
            time.sleep(min(_REST_FOR_WORK * worked, _LONGEST_REST_SECONDS))
        self._working_since = time.monotonic()
