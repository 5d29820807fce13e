"""The service under load: python -m benchmarks.service.load CASE [--postgres]"""

import argparse
import asyncio
import os
import socket
import subprocess
import sys
import time
from collections import defaultdict
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from functools import partial

import numpy as np
from fastapi import FastAPI

from benchmarks import usage
from benchmarks.service.site import add_command, quietly_serving, running
from hakari.db.database import Database
from tests.support import large_data, load_client
from tests.support.api import Caller
from tests.support.classes import make_class
from tests.support.databases import installed

EMPTY = "empty endpoint"
STAGES = 10
# By then all the examinees' pace has built up.
_FIRST_RUN_AFTER = 3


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
        command = [
            sys.executable,
            "-m",
            "uvicorn",
            "--factory",
            "benchmarks.service.load:empty_app",
        ]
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


def throughput(options):
    """Whole attempts flat out on 64 connections, beside an empty endpoint: the median round."""
    rounds = defaultdict(list)
    one_process = running("--workers", "1", postgres=options.postgres)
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


def halls(site, size):
    yield "REST, open test", [partial(load_client.over_rest, test_id=site.new_test())] * size
    class_id, people = make_class(site.teacher, *(f"Student {n}" for n in range(size)))
    pages = partial(load_client.through_pages, test_id=site.new_test(class_id=class_id))
    yield "pages, access codes", [partial(pages, access_code=one["access_code"]) for one in people]


def exam(options):
    """2,000 examinees start within ten seconds, and answer a question every 2 to 4 seconds."""
    print("| case | finished | errors | requests | median, ms | p99, ms | web-1: CPU, memory |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    workers = ("--workers", options.workers) if options.workers else ()
    with running(*workers, postgres=options.postgres) as site:
        pid = site.server.web_pid
        for name, examinees in halls(site, options.examinees):
            cpu, began = usage.cpu_seconds(pid), time.monotonic()
            tally = load_client.run(
                load_client.at_a_pace(site.port, examinees, within=options.within)
            )
            busy = (usage.cpu_seconds(pid) - cpu) / (time.monotonic() - began)
            print(
                f"| {name} | {tally.attempts:,} | {dict(tally.errors) or 0} | {len(tally.took):,} "
                f"| {tally.percentile_ms(50):.1f} | {tally.percentile_ms(99):.1f} "
                f"| {busy:.0%}, {usage.resident_megabytes(pid):.0f} MB |"
            )


def memory(options):
    """A web process's memory over 100,000 whole attempts."""
    print("| attempts | errors | attempts/s | resident, MB |")
    print("| --- | --- | --- | --- |")
    with running("--workers", "1", postgres=options.postgres) as site:
        test_id = site.new_test(length=options.length)
        stage, finished = options.attempts // STAGES, 0
        # One attempt in ten is anonymous and goes through the pages.
        mix = (
            (partial(load_client.over_rest, test_id=test_id, token=site.teacher.token), 0.9),
            (partial(load_client.through_pages, test_id=test_id), 0.1),
        )
        for _ in range(STAGES):
            errors = seconds = 0
            for examinee, share in mix:
                load = load_client.flat_out(site.port, examinee, attempts=round(share * stage))
                tally, took = load_client.run(load)
                finished += tally.attempts
                errors, seconds = errors + tally.errors.total(), seconds + took
            memory = usage.resident_megabytes(site.server.web_pid)
            print(f"| {finished:,} | {errors} | {stage / seconds:.0f} | {memory:.1f} |", flush=True)


async def hall_with_runs(hall, teacher, bank_id):
    """Gives the hall's tally, and the runs."""
    sitting, runs = asyncio.ensure_future(hall), []
    await asyncio.sleep(_FIRST_RUN_AFTER)
    while not sitting.done():
        run = await asyncio.to_thread(teacher.post, f"/banks/{bank_id}/calibrations", {})
        while run["status"] in ("queued", "running"):
            await asyncio.sleep(0.5)
            run = await asyncio.to_thread(teacher.get, f"/calibrations/{run['id']}")
        if run["status"] != "succeeded":
            sys.exit(f"A run failed: {run['reason']}")
        runs.append(run)
    return sitting.result(), runs


def span(run):
    """Its start and its end, by time.monotonic."""
    ends = (datetime.fromisoformat(run[name]) for name in ("created_at", "ended_at"))
    return [end.timestamp() - time.time() + time.monotonic() for end in ends]


def settle(database):
    """The work that a bulk load leaves behind would otherwise fall into one of the halls."""
    if not database.is_sqlite:
        with database.engine.connect().execution_options(
            isolation_level="AUTOCOMMIT"
        ) as connection:
            connection.exec_driver_sql("VACUUM ANALYZE")
            connection.exec_driver_sql("CHECKPOINT")
    os.sync()


def only_during(runs, tally):
    sent = np.array(tally.sent)
    during = np.any([(began <= sent) & (sent <= ended) for began, ended in map(span, runs)], axis=0)
    return replace(tally, sent=sent[during], took=np.array(tally.took)[during])


def recalibration(options):
    """The exam, with and without a recalibration.

    The examinees' own bank holds a million answers that no calibration has seen. In one hall the
    first run takes them in, and in the next, later runs read and fit them again. Only the requests
    that were sent while a run was under way count.
    """
    with installed(postgres=options.postgres) as (settings, _):
        database = Database.from_settings(settings)
        filled = large_data.fill(database, "owner", n_items=500, n_attempts=options.answers // 5)
        settle(database)
        database.engine.dispose()
        with quietly_serving(settings) as server:
            teacher = Caller(server.client, filled.token)
            examinee = partial(load_client.over_rest, test_id=teacher.test(filled.bank_id))
            hall = partial(load_client.at_a_pace, server.port, [examinee] * options.examinees)
            load_client.run(load_client.flat_out(server.port, examinee, attempts=500))
            alone = load_client.run(hall())
            cases = {"none": (alone, [])}
            for name in ("the first", "later ones"):
                tally, runs = load_client.run(hall_with_runs(hall(), teacher, filled.bank_id))
                cases[name] = only_during(runs, tally), runs

    print("| runs | their seconds | requests | errors | median, ms | p99, ms | p99, to none's |")
    print("| --- | --- | --- | --- | --- | --- | --- |")
    for name, (tally, runs) in cases.items():
        seconds = ", ".join(f"{ended - began:.0f}" for began, ended in map(span, runs))
        median, p99 = tally.percentile_ms(50), tally.percentile_ms(99)
        print(
            f"| {name} | {seconds} | {len(tally.took):,} | {dict(tally.errors) or 0} "
            f"| {median:.1f} | {p99:.1f} | {p99 / alone.percentile_ms(99):.2f} |"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    option = add_command(commands, throughput)
    option("--seconds", type=float, default=4, help="of each case in each round")
    option("--rounds", type=int, default=3)
    option = add_command(commands, exam)
    option("--examinees", type=int, default=2000)
    option("--within", type=float, default=10, help="seconds, for the starts")
    option("--workers", help="web processes, if not the default")
    option = add_command(commands, memory)
    option("--attempts", type=int, default=100_000)
    option("--length", type=int, default=5, help="questions in an attempt")
    option = add_command(commands, recalibration)
    option("--examinees", type=int, default=2000)
    option("--answers", type=int, default=1_000_000)
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
