"""Child processes that never outlive their parent."""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.process import BaseProcess
from pathlib import Path

STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def start_child(name: str, run: Callable[[], None]) -> BaseProcess:
    """The caller must have no database connection open: a child would inherit it.

    A fork has everything imported already, and is at work in milliseconds. It is unsafe with
    the system libraries of macOS, so there run is pickled and the child starts afresh.
    """
    if sys.platform == "linux":
        process = multiprocessing.get_context("fork").Process
    else:
        process = multiprocessing.get_context("spawn").Process
    child = process(name=name, target=_child_main, args=(run,))
    # Until it has set its own handlers, the child would answer a signal with its parent's.
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    try:
        child.start()
    finally:
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    return child


def _child_main(run: Callable[[], None]) -> None:
    threading.Thread(target=_end_with_parent, daemon=True).start()
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches all, and the parent decides
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    with suppress(OSError):  # the name in ps and top, on Linux
        Path("/proc/self/comm").write_text(f"hakari {multiprocessing.current_process().name}")
    run()


def _end_with_parent() -> None:
    """At once, to free the port. Whatever was acknowledged is on the disk already."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
