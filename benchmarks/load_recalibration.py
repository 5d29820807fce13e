"""The exam hall, with and without a recalibration: python -m benchmarks.load_recalibration

The examinees' own bank holds a million answers that no calibration has seen. In one hall the first
run takes them in, and in the next, later runs read and fit them again. Only the requests that were
sent while a run was under way count.
"""

import argparse
import asyncio
import os
import sys
import time
from dataclasses import replace
from datetime import datetime
from functools import partial

import numpy as np

from benchmarks import large_data, load_client, load_site
from hakari.db.database import Database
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


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--examinees", type=int, default=2000)
    parser.add_argument("--answers", type=int, default=1_000_000)
    load_site.add_database_option(parser)
    options = parser.parse_args()

    with load_site.installed(postgres=options.postgres) as (settings, _):
        database = Database.from_settings(settings)
        filled = large_data.fill(database, n_items=500, n_attempts=options.answers // 5)
        settle(database)
        database.engine.dispose()
        with load_site.quietly_serving(settings) as server:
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


if __name__ == "__main__":
    main()
