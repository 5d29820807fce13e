"""Taking jobs from the queue, one at a time, and queueing the calibrations that are due."""

import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial

from app.config import Settings
from app.db.database import Database
from app.logs import working_on
from app.services import banks, jobs
from app.services.calibration import runs
from app.worker.heartbeat import run_watched
from app.worker.running import carrying_on, run_job

_IDLE_SECONDS = 0.25
_AFTER_AN_ERROR_SECONDS = 1.0
_DUE_CHECK_SECONDS = 5.0


def work(settings: Settings, database: Database, stop: threading.Event) -> None:
    run = partial(run_watched, settings, stop)
    next_due_check = 0.0
    while not stop.is_set():
        pause = _AFTER_AN_ERROR_SECONDS
        with carrying_on():
            if time.monotonic() >= next_due_check:
                next_due_check = time.monotonic() + _DUE_CHECK_SECONDS
                queue_due(database, settings.auto_calibrate_answers, datetime.now(UTC))
            pause = 0 if run_next(database, run) else _IDLE_SECONDS
        stop.wait(pause)


def queue_due(database: Database, least_answers: int, now: datetime) -> None:
    with database.reading() as session:
        gathered = runs.banks_with_news(session, least_answers, now)
    for bank_id, new_answers in gathered.items():
        with carrying_on():  # one bad bank must not hold up the others
            with database.reading() as session:
                if not runs.is_time(session, bank_id, new_answers, now):
                    continue
            with database.writing() as session:
                bank = banks.lock(session, bank_id)
                if runs.is_time(session, bank_id, new_answers, now):  # another worker may be first
                    runs.request_run(session, bank, runs.Choices(), user=None, now=now)


def run_next(database: Database, run: Callable[[Database, jobs.Lease], None] = run_job) -> bool:
    """Run one job to its end, by default in this process, and say whether there was one."""
    with database.reading() as session:
        if not jobs.has_work(session, datetime.now(UTC)):
            return False
    with database.writing() as session:
        lease = jobs.claim(session, datetime.now(UTC))
    if lease is None:
        return False
    earlier = working_on.set(lease.job_id)
    with carrying_on():
        run(database, lease)
    working_on.reset(earlier)
    return True
