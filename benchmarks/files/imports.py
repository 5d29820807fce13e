"""Imports through a real server, while attempts go on: python -m benchmarks.files.imports [CASE...]

10,000 questions in each format, and a million responses, each also at a tenth of that. Every case
has a fresh server, on loopback, where one examinee after another takes a test. The baseline for
their worst wait is the second before the import. CPU time and memory are those of the server's
processes, read from /proc, so this runs on Linux.
"""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

from benchmarks import usage
from benchmarks.files.questions import STARTER_CHOICES, WRITERS, exported, variants
from benchmarks.files.tables import long_responses, wide_responses
from hakari.formats.tables.writing import write_csv, write_xlsx
from hakari.questions.item import parse_items
from tests.support.api import Caller, spread_items
from tests.support.databases import installed
from tests.support.server import serving

QUESTIONS = {**WRITERS, "csv": exported("csv"), "xlsx": exported("xlsx")}
RESPONSES = {
    "wide-csv": (wide_responses, write_csv),
    "long-csv": (long_responses, write_csv),
    "wide-xlsx": (wide_responses, lambda *table: write_xlsx({"responses": table})),
}
HEADINGS = [
    *("Size", "File", "Seconds", "CPU seconds", "Memory added, MB"),
    *("Examinee's median wait, ms", "Worst wait", "Worst with no import"),
]


@cache
def questions(count):
    return parse_items(variants(STARTER_CHOICES, count))


def make_file(case, count):
    if case in QUESTIONS:
        return QUESTIONS[case](questions(count))
    rows, write = RESPONSES[case]
    return write(*rows(count, np.random.default_rng(0)))


def take_tests(teacher, test_id, stop):
    """How long each request took, until told to stop."""
    waits, sitting = [], None
    while not stop.wait(0.02):
        start = time.perf_counter()
        if sitting and sitting.state["question"]:
            sitting.answer()
        else:
            sitting = teacher.start(test_id)
        waits.append(time.perf_counter() - start)
    return waits


def beside_attempts(teacher, test_id, work):
    """What work gives, its seconds, and the examinees' waits meanwhile."""
    stop = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        waits = pool.submit(take_tests, teacher, test_id, stop)
        start = time.perf_counter()
        try:
            outcome = work()
        finally:
            stop.set()
        return outcome, time.perf_counter() - start, waits.result()


def used(pid):
    """CPU seconds so far and the peak of resident megabytes, with those of living children."""
    return sum(
        np.array([usage.cpu_seconds(one, ended_children=True), usage.peak_resident_megabytes(one)])
        for one in usage.family(pid)
    )


def measure(case, count, settings, token):
    what, counted = ("items", "created") if case in QUESTIONS else ("responses", "answers")
    upload = {"file": ("upload", make_file(case, count))}
    with serving(settings, "--no-worker", variables={"HAKARI_LOG_LEVEL": "error"}) as server:
        teacher = Caller(server.client, token)
        test_id = teacher.test()
        bank = teacher.bank([] if case in QUESTIONS else spread_items(96))
        teacher.start(test_id).finish()
        *_, quiet = beside_attempts(teacher, test_id, lambda: time.sleep(1))
        before = used(server.process.pid)
        reply, seconds, waits = beside_attempts(
            teacher, test_id, lambda: teacher.post(f"/banks/{bank}/imports/{what}", files=upload)
        )
        cpu, memory = used(server.process.pid) - before
    assert reply[counted] == count, reply
    waited = (f"{1000 * one:.0f}" for one in (np.median(waits), max(waits), max(quiet)))
    cells = [f"{count:,} {what}", case]
    print("|", " | ".join([*cells, f"{seconds:.2f}", f"{cpu:.2f}", f"{memory:.0f}", *waited]), "|")


def main():
    print("|", " | ".join(HEADINGS), "|\n|" + " --- |" * len(HEADINGS))
    for case in sys.argv[1:] or [*QUESTIONS, *RESPONSES]:
        full = 10_000 if case in QUESTIONS else 1_000_000
        with installed() as (settings, token):
            for count in (full // 10, full):
                measure(case, count, settings, token)


if __name__ == "__main__":
    main()
