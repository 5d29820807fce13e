"""The exam hall, with and without a recalibration: python -m benchmarks.load_recalibration

The examinees' own bank holds a million answers that no calibration has seen. It is recalibrated
again and again, and only the requests sent while a run was under way count as "with".
"""

import argparse
import asyncio
import sys
import time
from datetime import datetime
from functools import partial

import numpy as np

from app.db.database import Database
from benchmarks import large_data, load_client, load_site
from tests.support.api import Caller

# By then all the examinees' pace has built up.
_FIRST_RUN_AFTER = 3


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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examinees", type=int, default=2000)
    parser.add_argument("--answers", type=int, default=1_000_000)
    load_site.add_database_option(parser)
    options = parser.parse_args()

    with load_site.installed(postgres=options.postgres) as (settings, _):
        database = Database.from_settings(settings)
        filled = large_data.fill(database, n_items=500, n_attempts=options.answers // 5)
        database.engine.dispose()
        with load_site.quietly_serving(settings) as server:
            teacher = Caller(server.client, filled.token)
            examinee = partial(load_client.over_rest, test_id=teacher.test(filled.bank_id))
            hall = partial(load_client.at_a_pace, server.port, [examinee] * options.examinees)
            load_client.run(load_client.flat_out(server.port, examinee, attempts=500))
            alone = load_client.run(hall())
            beside, runs = load_client.run(hall_with_runs(hall(), teacher, filled.bank_id))

    sent = np.array(beside.sent)
    during = np.any([(began <= sent) & (sent <= ended) for began, ended in map(span, runs)], axis=0)
    beside.took = np.array(beside.took)[during]
    print("| recalibration | requests | errors | median, ms | p99, ms |")
    print("| --- | --- | --- | --- | --- |")
    for name, tally in (("without", alone), ("with", beside)):
        print(
            f"| {name} | {len(tally.took):,} | {dict(tally.errors) or 0} "
            f"| {tally.percentile_ms(50):.1f} | {tally.percentile_ms(99):.1f} |"
        )
    seconds = ", ".join(f"{ended - began:.1f}" for began, ended in map(span, runs))
    ratio = beside.percentile_ms(99) / alone.percentile_ms(99)
    print(f"\np99 with, to p99 without: {ratio:.2f}. The runs took {seconds} s.")


if __name__ == "__main__":
    main()
