"""Every route and command, on small and large data: python -m benchmarks.service.timings

The baseline of each is itself on the small data, in the same run. Times are CPU time. Give words
to time only the lines that hold one of them. It fails if a teacher's page is slow, or if its
queries grow.
"""

import gc
import json
import logging
import resource
import subprocess
import sys
import time
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import typer
from sqlalchemy import event

from hakari.cli import cli
from hakari.config import Settings
from hakari.irt.simulate import simulate_bank, simulate_responses
from hakari.services.installation import open_database
from tests.support.accounts import PASSWORD
from tests.support.api import spread_items
from tests.support.calls import ANYONE, EXAMINEE, pattern_of, routes_of
from tests.support.page_calls import PAGE_CALLS
from tests.support.rest_calls import REST_CALLS
from tests.support.school import SMALL, empty_school
from tests.support.server import HAKARI, environment, serving

# Each is given the files of _write_files, and the installation that the routes were timed on.
COMMANDS = [
    "user add newcomer --password-stdin",
    "user password newcomer --password-stdin",
    "token create newcomer",
    "backup backup.hakari",
    "restore backup.hakari",
    "move sqlite:///moved.sqlite3",
    "calibrate answers.csv --json",
    "calibrate answers.csv --report report.html",
    "calibrate answers.csv --evidence --out results.xlsx",
    "evaluate wide.csv --splits 3",
    "equate answers.csv answers.csv",
    "items check items.json",
    "simulate attempts items.json",
    "simulate recovery wide.csv --runs 3",
    "demo demo --no-serve",
]
LARGE = {"n_items": 5000, "n_attempts": 100_000, "class_size": 500}
PAGE_LIMIT_MS = 300
SLOWEST = 12

# The dearer ways to ask for a route that the tables already hold.
_VARIANTS = [
    "/banks/{bank}?q=what+12&sort=answers",
    "/tests/{test}",
    "/tests/{test}/results?order=theta&rescore=true",
    "/tests/{test}/results?search=99",
    "/tests/{test}/results/export?format=xlsx",
    "/tests/{test}/answers?format=xlsx",
    "/tests/{exit_test}/results",
    "/tests/{exit_test}/figures",
    "/tests/{test}/change?earlier={entry_test}",
    "/tests/{exit_test}/change?earlier={entry_test}&rescore=true",
]
_BY_PATTERN = {call.pattern: call for call in PAGE_CALLS}
CALLS = [
    *PAGE_CALLS,
    *(replace(_BY_PATTERN[pattern_of("GET", path)], line=f"GET {path}") for path in _VARIANTS),
    *REST_CALLS,
]


def time_commands(settings, folder, size, words):
    """Gives the milliseconds by line, and the commands that were not timed."""
    lines = [f"hakari {line}" for line in ("serve", *COMMANDS)]
    lines = [line for line in lines if not words or any(word in line for word in words)]
    if lines:
        _write_files(folder, size["n_items"], size["n_attempts"])
    found = {}
    for line in lines:
        began = _children_seconds()
        _run(line, settings, folder)
        found[line] = 1000 * (_children_seconds() - began)
    names = _names(typer.main.get_command(cli), "hakari")
    return found, {name for name in names if not any(line.startswith(name) for line in lines)}


def _run(line, settings, folder):
    if line == "hakari serve":  # up to its first reply
        with serving(settings, "--no-worker", stderr=subprocess.DEVNULL) as server:
            server.client.get("/healthz").raise_for_status()
        return
    ran = subprocess.run(
        [*HAKARI, *line.split()[1:]],
        input=PASSWORD,
        cwd=folder,
        env=environment(settings),
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, (line, ran.stderr)


def _children_seconds():
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    return used.ru_utime + used.ru_stime


def _names(command, name):
    if not hasattr(command, "commands"):
        return [name]
    return [
        one for word, inner in command.commands.items() for one in _names(inner, f"{name} {word}")
    ]


def _write_files(folder, n_items, n_attempts):
    """answers.csv has five answers a person. wide.csv has 24, from a fiftieth of the people."""
    rng = np.random.default_rng(0)
    for name, items, people, length in (
        ("answers.csv", n_items, n_attempts, 5),
        ("wide.csv", 24, max(n_attempts // 50, 100), 24),
    ):
        bank, theta = simulate_bank(items, rng), rng.normal(size=people)
        given = simulate_responses(bank, theta, rng, length=length, adaptive=False)
        cells = np.column_stack([given.person, given.item, given.marks])
        np.savetxt(folder / name, cells, "p%d,q%d,%d", header="person,item,correct", comments="")
    (folder / "items.json").write_text(json.dumps(spread_items(n_items)))


@dataclass(frozen=True)
class Timing:
    """Of the first call, which may fill a cache, and of the next."""

    first_ms: float
    ms: float
    queries: int | None = None
    kind: str = "command"


def kind_of(call, reply):
    if "attachment" in reply.headers.get("content-disposition", ""):
        return "download"
    if not call.is_page:
        return "REST"
    if call.method == "POST":
        return "form"
    return "other page" if call.allowed in (ANYONE, EXAMINEE) else "teacher's page"


def time_calls(school, calls):
    reads = []

    @event.listens_for(school.database.engine, "checkout")
    def count_reads(connection, *_):  # at the driver, which prepared statements go to directly
        connection.set_trace_callback(lambda sql: reads.append(sql.startswith(("SELECT", "WITH"))))

    def once(call):
        reads.clear()
        began = time.process_time()
        reply = school.send(call, call.user)
        spent = 1000 * (time.process_time() - began)
        assert reply.status_code == call.status, (call.line, reply.text)
        return Timing(spent, spent, sum(reads), kind_of(call, reply))

    found = {}
    for call in calls:
        found[call.line] = first = once(call)
        if call.method != "GET":
            school.put_back()
        elif first.kind != "download":
            found[call.line] = replace(once(call), first_ms=first.ms)
    return found


def at_size(size, words):
    """Gives the timings by line, and the routes and commands that were not timed."""
    calls = [call for call in CALLS if not words or any(word in call.line for word in words)]
    with TemporaryDirectory() as folder:
        settings = Settings(data_dir=Path(folder, "data"), database_url=None, public_url=None)
        database = open_database(settings)
        with empty_school(settings, database) as school:
            school.add_owner(**size)
            if size is SMALL:
                time_calls(school, calls)  # templates are compiled, and modules imported, once
            gc.freeze()  # as `hakari serve` does
            found = time_calls(school, calls)
            missed = routes_of(school.client.app) - {call.pattern for call in calls}
        database.engine.dispose()
        commands, untimed = time_commands(settings, Path(folder), size, words)
    return found | {line: Timing(ms, ms) for line, ms in commands.items()}, missed | untimed


def show(kind, small, large):
    lines = sorted(
        (line for line in large if large[line].kind == kind), key=lambda line: -large[line].first_ms
    )
    print(f"\n{f'{kind}: the slowest of {len(lines)}':72}   small   large  ratio   first  queries")
    for line in lines[:SLOWEST]:
        base, one = small[line], large[line]
        queries = "" if one.queries is None else f"{base.queries:4} → {one.queries}"
        times = f"{base.ms:8.0f}{one.ms:8.0f}{one.ms / base.ms:7.1f}{one.first_ms:8.0f}"
        print(f"{line:72}{times} {queries}")


def main(words):
    logging.disable(logging.WARNING)  # of slow requests
    gc.set_threshold(50_000)  # as every command does
    (small, _), (large, missed) = at_size(SMALL, words), at_size(LARGE, words)
    for kind in dict.fromkeys(one.kind for one in large.values()):
        show(kind, small, large)
    pages = {line: one for line, one in large.items() if one.kind == "teacher's page"}
    slow = [line for line, one in pages.items() if one.first_ms >= PAGE_LIMIT_MS]
    growing = [line for line, one in pages.items() if one.queries > small[line].queries]
    print(f"\nTeacher's pages of {PAGE_LIMIT_MS} ms or more:", ", ".join(slow) or "none")
    print("Teacher's pages whose queries grow:", ", ".join(growing) or "none")
    print("Not timed:", len(missed) if words else ", ".join(sorted(missed)) or "none")
    return bool(slow or growing)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
