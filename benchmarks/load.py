"""Whole attempts flat out, beside an empty FastAPI endpoint: python -m benchmarks.load

64 connections, one process each side. The cases take turns, and each gives its median round.
"""

import argparse
import socket
import subprocess
import sys
from collections import defaultdict
from contextlib import contextmanager
from functools import partial

import numpy as np
from fastapi import FastAPI

from benchmarks import load_client, load_site, usage

EMPTY = "empty endpoint"


def empty_app():
    app = FastAPI()

    @app.get("/")
    async def nothing():
        return {}

    return app


@contextmanager
def empty_server():
    """Gives its port and its process id."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        command = [sys.executable, "-m", "uvicorn", "--factory", "benchmarks.load:empty_app"]
        command += ["--fd", str(listener.fileno()), "--no-access-log", "--log-level", "warning"]
        with subprocess.Popen(command, pass_fds=[listener.fileno()]) as process:
            try:
                yield listener.getsockname()[1], process.pid
            finally:
                process.terminate()


def measure(port, pid, examinee, seconds):
    cpu = usage.cpu_seconds(pid)
    tally, took = load_client.run(load_client.flat_out(port, examinee, seconds=seconds))
    if tally.errors:
        sys.exit(f"Requests failed: {dict(tally.errors)}")
    requests, cpu = len(tally.took), usage.cpu_seconds(pid) - cpu
    return requests / took, tally.attempts / took, tally.percentile_ms(99), 1e6 * cpu / requests


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=4, help="of each case in each round")
    parser.add_argument("--rounds", type=int, default=3)
    load_site.add_database_option(parser)
    options = parser.parse_args()

    rounds = defaultdict(list)
    one_process = load_site.running("--workers", "1", postgres=options.postgres)
    with one_process as site, empty_server() as empty:
        ours, test_id = (site.port, site.server.web_pid), site.new_test()
        rest = partial(load_client.over_rest, test_id=test_id)
        cases = {
            EMPTY: (*empty, lambda link: link.send("GET", "/")),
            "REST, anonymous": (*ours, rest),
            "REST, owner's token": (*ours, partial(rest, token=site.teacher.token)),
            "pages": (*ours, partial(load_client.through_pages, test_id=site.new_test())),
        }
        for case in cases.values():
            measure(*case, seconds=0.5)
        for _ in range(options.rounds):
            for name, case in cases.items():
                rounds[name].append(measure(*case, options.seconds))

    medians = {name: np.median(figures, axis=0) for name, figures in rounds.items()}
    print("| case | requests/s | of empty | attempts/s | p99, ms | server CPU a request, µs |")
    print("| --- | --- | --- | --- | --- | --- |")
    for name, (rate, attempts, p99, cpu) in medians.items():
        share, whole = rate / medians[EMPTY][0], "" if name == EMPTY else f"{attempts:,.0f}"
        print(f"| {name} | {rate:,.0f} | {share:.0%} | {whole} | {p99:.0f} | {cpu:.0f} |")


if __name__ == "__main__":
    main()
