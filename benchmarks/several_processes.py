"""Two `hakari serve` and two `hakari worker` on one database:
python -m benchmarks.several_processes --postgres

Attempts are interleaved, and each request goes to either server. Meanwhile a second bank gets
bursts of 20 requests to calibrate.
"""

import argparse
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from itertools import cycle, islice, pairwise

from sqlalchemy import select

from benchmarks import load_site
from benchmarks.witnesses import assert_stored_once, witnessed
from hakari.models import Job
from tests.support.answers import response_file
from tests.support.api import Caller, spread_items
from tests.support.databases import connected
from tests.support.processes import eventually
from tests.support.results import eap
from tests.support.server import serving, working

AT_ONCE = 20


def run(settings, token, *, attempts, runs):
    """Gives the worst error in θ, the number of triggers, and the calibrations."""
    quiet = {"stderr": subprocess.DEVNULL}
    with ExitStack() as stack:
        for _ in range(2):
            stack.enter_context(working(settings, **quiet))
        servers = [stack.enter_context(serving(settings, "--no-worker", **quiet)) for _ in range(2)]
        teachers = [Caller(server.client, token) for server in servers]
        ports = [server.port for server in servers]
        test_id, other_bank = teachers[0].test(), teachers[1].bank(spread_items(40))
        teachers[0].import_responses(other_bank, response_file(spread_items(40), 5000))
        with witnessed(ports, test_id, examinees=attempts, attempts=attempts) as seen:
            triggers = trigger_until(teachers, other_bank, runs)
            eventually(lambda: len(seen.results) == attempts)
    assert_stored_once(seen, settings)
    return worst_theta_error(seen), triggers, calibrations_in_turn(settings)


def trigger_until(teachers, bank_id, runs):
    def trigger(teacher):
        return teacher.post(f"/banks/{bank_id}/calibrations", {}, status=202)["id"]

    run_ids, triggers, deadline = set(), 0, time.monotonic() + 120
    with ThreadPoolExecutor(AT_ONCE) as pool:
        while len(run_ids) < runs:
            assert time.monotonic() < deadline
            run_ids.update(pool.map(trigger, islice(cycle(teachers), AT_ONCE)))
            triggers += AT_ONCE
            time.sleep(0.2)
    assert all(teachers[0].await_run(run_id)["status"] == "succeeded" for run_id in run_ids)
    return triggers


def worst_theta_error(seen):
    items = {item["code"]: item for item in spread_items()}
    worst = 0.0
    for attempt_id, answers in seen.answers.items():
        theta, _ = eap([items[answer.code] for answer in answers], [a.right for a in answers])
        worst = max(worst, abs(seen.results[attempt_id]["theta"] - theta))
    assert worst < 1e-4
    return worst


def calibrations_in_turn(settings):
    with connected(settings) as database, database.reading() as session:
        jobs = session.scalars(select(Job).order_by(Job.started_at)).all()
    assert all(job.tries == 1 for job in jobs)
    assert all(earlier.ended_at <= later.started_at for earlier, later in pairwise(jobs))
    return jobs


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    load_site.add_database_option(parser)
    with load_site.installed(postgres=parser.parse_args().postgres) as (settings, token):
        worst, triggers, jobs = run(settings, token, attempts=200, runs=5)
    waited = sum(later.created_at < earlier.ended_at for earlier, later in pairwise(jobs))
    print(f"200 interleaved attempts: θ is within {worst:.0e} of a brute-force integral.")
    print(f"{triggers} triggers, {AT_ONCE} at once, made {len(jobs)} calibrations.")
    print(f"None overlapped, though {waited} were queued while the one before was running.")


if __name__ == "__main__":
    main()
