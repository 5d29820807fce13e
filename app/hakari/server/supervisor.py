"""Keeps child processes running until a signal says to stop, and then sees them all end."""

import gc
import logging
import multiprocessing
import signal
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from multiprocessing.connection import wait
from typing import NoReturn

from hakari.children import STOP_SIGNALS, start_child

log = logging.getLogger(__name__)

DRAIN_SECONDS = 8  # Docker kills after 10
# A child that cannot start must not keep a core busy with trying.
_BETWEEN_STARTS = 0.5
_BETWEEN_CHORES = 0.5


@contextmanager
def ending_children() -> Iterator[None]:
    """SIGTERM or Ctrl-C leaves the block, and the children then finish what they have in hand."""
    _on_stop_signal(lambda: sys.exit(0))
    try:
        yield
    finally:
        _on_stop_signal(lambda: None)  # make and uv pass on a signal that came here too
        children = multiprocessing.active_children()
        for child in children:
            child.terminate()
        deadline = time.monotonic() + DRAIN_SECONDS + 1
        for child in children:
            child.join(max(0, deadline - time.monotonic()))
            child.kill()
            child.join()


def keep_running(roles: Mapping[str, Callable[[], None]], chore: Callable[[], None]) -> NoReturn:
    """The chore is done about twice a second."""
    gc.freeze()  # what is imported stays shared with the children, and out of their collections
    running, started = {}, 0.0
    while True:
        for name, run in roles.items():
            if name not in running:
                running[name], started = start_child(name, run), time.monotonic()
                log.info("Started %s as process %s.", name, running[name].pid)
        ended = wait([child.sentinel for child in running.values()], _BETWEEN_CHORES)
        for name in [name for name, child in running.items() if child.sentinel in ended]:
            child = running.pop(name)
            child.join()
            log.error("%s ended with status %s, and is replaced.", name, child.exitcode)
        time.sleep(max(0, started + _BETWEEN_STARTS - time.monotonic()))
        chore()


def _on_stop_signal(act: Callable[[], None]) -> None:
    for number in STOP_SIGNALS:
        signal.signal(number, lambda *_: act())
