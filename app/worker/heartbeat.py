"""Runs a job in a process of its own, and meanwhile keeps its lease alive and its progress seen.

A process can be killed when it hangs, cannot hold up the heartbeat, and gives its memory back.
"""

import logging
import signal
import threading
import time
from contextlib import suppress
from ctypes import c_bool, c_double
from datetime import UTC, datetime
from functools import partial
from multiprocessing.process import BaseProcess
from multiprocessing.sharedctypes import RawValue

from app.children import start_child
from app.config import Settings
from app.db.database import OUTAGES, Database
from app.logs import start_logging
from app.messages import Message
from app.services import jobs
from app.services.attempts.crowds import crowd_is_sitting
from app.worker.pacing import Pacer
from app.worker.running import carrying_on, log_outage, run_job

log = logging.getLogger(__name__)

_BEAT_SECONDS = 1.0
_LAST_CHANCE_SECONDS = 2.0


def run_watched(
    settings: Settings, stop: threading.Event, database: Database, lease: jobs.Lease
) -> None:
    log.info("Took a job: %s, try %s.", lease.kind, lease.try_number)
    began, progress = time.monotonic(), RawValue(c_double)
    deadline = began + settings.job_time_limit_seconds
    crowded = RawValue(c_bool, _is_crowded(database))
    database.engine.dispose()
    child = start_child("job", partial(_run, settings, lease, progress, crowded))
    try:
        while _still_runs(child, _BEAT_SECONDS) and time.monotonic() < deadline:
            if stop.is_set():
                child.join(_LAST_CHANCE_SECONDS)
                break
            _beat(database, lease, progress.value, child)
            crowded.value = _is_crowded(database)
        status = child.exitcode
    finally:
        child.kill()
        child.join()
    seconds = time.monotonic() - began
    if status == 0:
        log.info("The job ended after %.1f s.", seconds)
        return
    log.warning("The job was cut short after %.1f s, with status %s.", seconds, child.exitcode)
    with database.writing() as session:
        now = datetime.now(UTC)
        if stop.is_set():
            jobs.hand_back(session, lease, now)
        elif status is None:
            reason = Message(
                "The job was stopped at its time limit of {seconds} s, and changed nothing. "
                "An admin can raise HAKARI_JOB_TIME_LIMIT_SECONDS.",
                seconds=settings.job_time_limit_seconds,
            )
            jobs.fail(session, lease, reason, now)
        else:
            cause = Message("its process was killed, perhaps for lack of memory")
            jobs.interrupt(session, lease, cause, now)


def _is_crowded(database: Database) -> bool:
    with suppress(*OUTAGES), database.reading() as session:
        return crowd_is_sitting(session, datetime.now(UTC))
    return False


def _still_runs(child: BaseProcess, after_seconds: float) -> bool:
    child.join(after_seconds)
    return child.is_alive()


def _beat(database: Database, lease: jobs.Lease, progress: float, child: BaseProcess) -> None:
    try:
        with database.writing() as session:
            jobs.renew(session, lease, progress=progress, now=datetime.now(UTC))
    except OUTAGES as error:
        log_outage(error)
    except jobs.LeaseLostError:
        if _still_runs(child, _BEAT_SECONDS):  # otherwise it had just stored its result
            raise


def _run(settings: Settings, lease: jobs.Lease, progress: c_double, crowded: c_bool) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the worker decides
    start_logging(settings.log_level)
    with carrying_on():
        database = Database.from_settings(settings)
        Pacer(lambda: crowded.value).start(database.engine)
        run_job(database, lease, partial(setattr, progress, "value"))
