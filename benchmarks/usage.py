"""The time and memory that a process uses. What takes a pid reads /proc, so it needs Linux."""

import os
import re
import resource
import sys
import time
from pathlib import Path


def cpu_timed(work, *arguments, **options):
    """What work gives, and the CPU seconds that it takes in this process."""
    start = time.process_time()
    result = work(*arguments, **options)
    return result, time.process_time() - start


def peak_megabytes(who=resource.RUSAGE_SELF):
    return resource.getrusage(who).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def cpu_seconds(pid, *, ended_children=False):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    ticks = fields[11:15] if ended_children else fields[11:13]
    return sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def resident_megabytes(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE") / 1e6


def peak_resident_megabytes(pid):
    return int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def family(pid):
    """The process and its living descendants."""
    yield pid
    for task in Path(f"/proc/{pid}").glob("task/*/children"):
        for child in task.read_text().split():
            yield from family(child)
