"""Finding the processes that a test has started, and waiting for things. Linux only."""

import time
from contextlib import suppress
from pathlib import Path


def eventually(find, seconds=60):
    """What find gives, once that is something."""
    deadline = time.monotonic() + seconds
    while not (found := find()):
        assert time.monotonic() < deadline, f"still waiting after {seconds} s"
        time.sleep(0.02)
    return found


def _living():
    """The id, the name and the parent's id of each process."""
    for stat in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            name, _, rest = stat.read_text().partition("(")[2].rpartition(")")
            state, parent = rest.split()[:2]
            if state != "Z":
                yield int(stat.parent.name), name, int(parent)


def child_named(parent, name, *, other_than=None):
    """Waits for it. hakari's are named worker, job, web-1, web-2 and so on."""

    def find():
        fitting = (pid for pid, *its in _living() if its == [f"hakari {name}", parent])
        return next((pid for pid in fitting if pid != other_than), None)

    return eventually(find)


def all_ended(*pids):
    return not any(pid in pids for pid, _, _ in _living())
