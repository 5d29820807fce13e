"""Taking jobs from the queue, queueing the calibrations that are due, and keeping the courier."""

import threading
import time
from collections.abc import Sequence
from datetime import UTC, datetime
from multiprocessing.connection import wait

from hakari.config import Settings
from hakari.db.database import Database
from hakari.server import courier
from hakari.server.running import HANDLERS, JobProcess, logging_errors, run_job
from hakari.services.banks import banks
from hakari.services.calibration import runs
from hakari.services.corrections import backlog
from hakari.services.jobs import jobs

# Jobs run one at a time, unless all that are running have taken longer than this.
_SLOW_SECONDS = 2.0
_MOST_AT_ONCE = 4
_IDLE_SECONDS = 0.25
_AFTER_AN_ERROR_SECONDS = 1.0
_DUE_CHECK_SECONDS = 5.0
_GRACE_SECONDS = 2.0


def work(settings: Settings, database: Database, stop: threading.Event) -> None:
    running: list[JobProcess] = []
    next_due_check, lms_child = 0.0, None
    while not stop.is_set():
        running = [job for job in running if job.poll()]
        pause = _AFTER_AN_ERROR_SECONDS
        with logging_errors():
            if time.monotonic() >= next_due_check:
                next_due_check = time.monotonic() + _DUE_CHECK_SECONDS
                lms_child = courier.keep_running(lms_child, settings, database)
                finish_corrections(database, datetime.now(UTC))
                queue_due(database, settings.auto_calibrate_answers, datetime.now(UTC))
            all_slow = all(job.seconds > _SLOW_SECONDS for job in running)
            has_room = all_slow and len(running) < _MOST_AT_ONCE
            if has_room and (lease := _take_next(database, [job.lease.job_id for job in running])):
                running.append(JobProcess(settings, database, lease))
            pause = _IDLE_SECONDS
        if running:
            wait([job.child.sentinel for job in running], pause)
        else:
            stop.wait(pause)
    if lms_child:
        lms_child.kill()  # what it was sending is sent again
        lms_child.join()
    deadline = time.monotonic() + _GRACE_SECONDS
    for job in running:
        job.child.join(max(0, deadline - time.monotonic()))
        job.stop()


def finish_corrections(database: Database, now: datetime) -> None:
    with database.reading() as session:
        item_pks = backlog.abandoned(session, now)
    for item_pk in item_pks:
        with logging_errors():
            backlog.finish(database, item_pk)


def queue_due(database: Database, least_answers: int, now: datetime) -> None:
    with database.reading() as session:
        gathered = runs.banks_with_new_answers(session, least_answers, now)
    for bank_id, new_answers in gathered.items():
        with logging_errors():  # one bad bank must not hold up the others
            with database.reading() as session:
                if not runs.is_due(session, bank_id, new_answers, now):
                    continue
            with database.writing() as session:
                bank = banks.lock(session, bank_id)
                if runs.is_due(session, bank_id, new_answers, now):  # another worker may be first
                    runs.request_run(session, bank, runs.Choices(), user=None, now=now)


def run_next(database: Database) -> bool:
    """Run one job to its end in this process, and say whether there was one."""
    if lease := _take_next(database):
        with logging_errors():
            run_job(database, lease)
    return lease is not None


def _take_next(database: Database, besides: Sequence[str] = ()) -> jobs.Lease | None:
    with database.reading() as session:
        if not jobs.has_work(session, datetime.now(UTC)):
            return None
    with database.writing() as session:
        return jobs.claim(session, HANDLERS, datetime.now(UTC), besides)
