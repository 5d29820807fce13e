"""Taking jobs from the queue, one at a time, and queueing the calibrations that are due."""

import logging
import threading
import time
from collections.abc import Callable
from datetime import UTC, datetime

from sqlalchemy.exc import OperationalError

from app.config import Settings
from app.db.database import Database
from app.errors import HakariError
from app.irt.fit import Progress
from app.messages import Message
from app.services import banks, jobs
from app.services.calibration import runs
from app.worker.analysing import analyse_file
from app.worker.calibrating import calibrate_bank
from app.worker.heartbeat import Heartbeat

log = logging.getLogger(__name__)

_IDLE_SECONDS = 0.1
_DUE_CHECK_SECONDS = 5.0

HANDLERS: dict[str, Callable[[Database, jobs.Lease, Progress], None]] = {
    "calibration": calibrate_bank,
    "analysis": analyse_file,
}


def work(settings: Settings, database: Database, stop: threading.Event) -> None:
    next_due_check = 0.0
    while not stop.is_set():
        try:
            if time.monotonic() >= next_due_check:
                next_due_check = time.monotonic() + _DUE_CHECK_SECONDS
                queue_due(database, settings.auto_calibrate_answers, datetime.now(UTC))
            if not run_next(database):
                stop.wait(_IDLE_SECONDS)
        except OperationalError as error:
            log.warning("The database does not answer, and will be tried again: %s", error.orig)
            stop.wait(1)


def queue_due(database: Database, least_answers: int, now: datetime) -> None:
    with database.reading() as session:
        due = runs.banks_due(session, least_answers, now)
    for bank_id in due:
        with database.writing() as session:
            bank = banks.lock(session, bank_id)
            runs.request_run(session, bank, runs.Choices(), user=None, now=now)


def run_next(database: Database) -> bool:
    """Run one job to its end, and say whether there was one."""
    with database.reading() as session:
        if not jobs.has_work(session, datetime.now(UTC)):
            return False
    with database.writing() as session:
        lease = jobs.claim(session, datetime.now(UTC))
    if lease is None:
        return False
    try:
        _run(database, lease)
    except jobs.LeaseLostError:
        log.warning("Job %s passed to another worker, so this result was dropped.", lease.job_id)
    return True


def _run(database: Database, lease: jobs.Lease) -> None:
    try:
        with Heartbeat(database, lease) as heartbeat:
            HANDLERS[lease.kind](database, lease, heartbeat.report)
        return
    except (jobs.LeaseLostError, OperationalError):
        raise  # no fault of the job's, which is taken again when its lease runs out
    except HakariError as error:
        reason = error.message
    except Exception as error:
        log.exception("Job %s failed.", lease.job_id)
        reason = Message(
            "The job failed ({error}) and changed nothing. The worker's log has the details.",
            error=type(error).__name__,
        )
    with database.writing() as session:
        jobs.end(jobs.hold(session, lease), succeeded=False, reason=reason, now=datetime.now(UTC))
