"""kill -9 under load, again and again: python -m benchmarks.kills [--postgres]

Each kill ends the web process or, one time in five, the supervisor, which is then started again
on its port. Every other time the worker is killed too, with a calibration just asked for.
"""

import argparse
import os
import random
import signal
import statistics
import subprocess
import time
from contextlib import ExitStack

from benchmarks import load_site
from benchmarks.witnesses import assert_stored_once, witnessed
from tests.support.api import Caller
from tests.support.processes import child_named
from tests.support.server import serving


def run(settings, token, *, kills, examinees=32):
    """Gives the examinees' Memory, and the seconds from each kill of each kind to an answer."""
    chance, pauses = random.Random(0), {"web process": [], "supervisor": []}
    with ExitStack() as stack:

        def start(port):
            options = ("--port", str(port), "--workers", "1")
            return stack.enter_context(serving(settings, *options, stderr=subprocess.DEVNULL))

        server = start(0)
        teacher, port = Caller(server.client, token), server.port
        bank = teacher.bank()
        with witnessed([port], teacher.test(bank), examinees=examinees) as seen:
            for number in range(1, kills + 1):
                worker_too = number % 2 == 1
                victim = "web process" if number % 5 else "supervisor"
                seen.await_answers(chance.randint(1, 3 * examinees))
                if worker_too:
                    teacher.post(f"/banks/{bank}/calibrations", {}, headers={"Connection": "close"})
                time.sleep(chance.uniform(0.4, 0.8))
                if worker_too:
                    os.kill(child_named(server.process.pid, "worker"), signal.SIGKILL)
                pids = {"web process": server.web_pid, "supervisor": server.process.pid}
                killed_at = time.monotonic()
                os.kill(pids[victim], signal.SIGKILL)
                if victim == "supervisor":
                    server = start(port)
                    teacher = Caller(server.client, token)
                seen.await_answers(examinees + 1)  # more than can have been on their way
                pauses[victim].append(time.monotonic() - killed_at)
    assert_stored_once(seen, settings)
    assert seen.resumed >= kills
    return seen, pauses


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=55)
    load_site.add_database_option(parser)
    options = parser.parse_args()
    with load_site.installed(postgres=options.postgres) as (settings, token):
        seen, pauses = run(settings, token, kills=options.kills)
    print(f"{seen.acknowledged:,} answers were acknowledged, and each is stored once.")
    print(f"{seen.resumed:,} attempts were cut off, and each resumed on its question.")
    for victim, seconds in pauses.items():
        if seconds:
            median = statistics.median(seconds)
            print(
                f"{len(seconds)} kills of the {victim}: answering again in a median {median:.2f} s."
            )


if __name__ == "__main__":
    main()
