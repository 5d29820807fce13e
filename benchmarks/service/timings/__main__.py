"""Every route and command, on small and large data: python -m benchmarks.service.timings

The baseline of each is itself on the small data, in the same run. Times are CPU time. Give words
to time only the lines that hold one of them, or `lti` for those in an LMS. It fails if a teacher's
page is slow, or if its queries grow.
"""

import gc
import logging
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.service.timings.commands import time_commands
from benchmarks.service.timings.routes import CALLS, Meter, Timing
from hakari.config import Settings
from hakari.services.installation import open_database
from tests.support.calls import pattern_of, routes_of
from tests.support.school import SMALL, empty_school

LARGE = {"n_items": 5000, "n_attempts": 100_000, "class_size": 500}
PAGE_LIMIT_MS = 300
SLOWEST = 6


def at_size(size, words):
    """Gives the timings by line, and the routes and commands that were not timed."""
    calls = [call for call in CALLS if not words or any(word in call.line for word in words)]
    with TemporaryDirectory() as folder:
        settings = Settings(data_dir=Path(folder, "data"), database_url=None, public_url=None)
        database = open_database(settings)
        with empty_school(settings, database) as school:
            school.add_owner(**size)
            meter = Meter(school)
            for _ in range(1 + (size is SMALL)):  # the first compiles templates and imports modules
                gc.freeze()  # as `hakari serve` does
                found = meter.time_calls(calls)
                if not words or "lti" in words:
                    found |= meter.time_lms(size["class_size"])
            timed = {pattern_of(*line.partition(",")[0].split()) for line in found}
            app = school.client.app
            missed = (routes_of(app) | routes_of(app, in_lms=True)) - timed
        database.engine.dispose()
        commands, untimed = time_commands(settings, Path(folder), size, words)
    return found | {line: Timing(ms, ms) for line, ms in commands.items()}, missed | untimed


def show(kind, small, large):
    lines = sorted(
        (line for line in large if large[line].kind == kind), key=lambda line: -large[line].first_ms
    )
    columns = "small, ms | large, ms | ratio | large, first call | queries"
    print(f"\n| {kind}: the slowest of {len(lines)} | {columns} |\n{'| --- ' * 6}|")
    for line in lines[:SLOWEST]:
        base, one = small[line], large[line]
        queries = "" if one.queries is None else f"{base.queries} → {one.queries}"
        times = f"{base.ms:,.0f} | {one.ms:,.0f} | {one.ms / base.ms:.1f} | {one.first_ms:,.0f}"
        print(f"| `{line}` | {times} | {queries} |")


def main(words):
    logging.disable(logging.WARNING)  # of slow requests
    gc.set_threshold(50_000)  # as every command does
    (small, _), (large, missed) = at_size(SMALL, words), at_size(LARGE, words)
    for kind in dict.fromkeys(one.kind for one in large.values()):
        show(kind, small, large)
    pages = {line: one for line, one in large.items() if one.kind == "teacher's page"}
    slow = [line for line, one in pages.items() if one.first_ms >= PAGE_LIMIT_MS]
    growing = [line for line, one in pages.items() if one.queries > small[line].queries]
    print(f"\n- Teacher's pages of {PAGE_LIMIT_MS} ms or more:", ", ".join(slow) or "none")
    print("- Teacher's pages whose queries grow:", ", ".join(growing) or "none")
    print("- Not timed:", len(missed) if words else ", ".join(sorted(missed)) or "none")
    return bool(slow or growing)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
