"""Running one job in a child process, while the worker renews its lease.

A process can be killed when it hangs, cannot hold up the heartbeat, and gives its memory back.
"""

import logging
import signal
import time
from collections.abc import Iterator
from contextlib import contextmanager
from ctypes import c_double
from datetime import UTC, datetime
from functools import partial
from multiprocessing.sharedctypes import RawValue

from hakari.children import start_child
from hakari.config import Settings
from hakari.db.database import OUTAGES, Database
from hakari.errors import HakariError
from hakari.irt.estimation.fit import Progress
from hakari.logs import start_logging, working_on
from hakari.messages import Message
from hakari.services.analyses import analyses
from hakari.services.calibration import workflow
from hakari.services.jobs import jobs

log = logging.getLogger(__name__)

HANDLERS = {
    "calibration": jobs.Handler(workflow.calibrate_bank, workflow.record_failure),
    "analysis": jobs.Handler(analyses.analyse_file, analyses.drop_file),
}

_HEARTBEAT_SECONDS = 1.0


def run_job(database: Database, lease: jobs.Lease, progress: Progress = lambda _: None) -> None:
    try:
        lease.handler.run(database, lease, progress)
        return
    except jobs.LeaseLostError:
        raise
    except OUTAGES as error:
        _log_outage(error)
        cause = Message("the database could not be reached or had no room")
        with database.writing() as session:
            jobs.interrupt(session, lease, cause, datetime.now(UTC))
        return
    except HakariError as error:
        reason = error.message
    except Exception as error:
        log.exception("The job failed.")
        reason = Message(
            "The job failed ({error}) and changed nothing. The worker's log has the details.",
            error=type(error).__name__,
        )
    with database.writing() as session:
        jobs.fail(session, lease, reason, datetime.now(UTC))


@contextmanager
def logging_errors() -> Iterator[None]:
    """Log any error in the block and suppress it, so that the worker keeps running."""
    try:
        yield
    except jobs.LeaseLostError:
        log.warning("The job was cancelled, deleted or passed to another worker, and is dropped.")
    except OUTAGES as error:
        _log_outage(error)
    except Exception:
        log.exception("The worker met an error, and goes on.")


def _log_outage(error: Exception) -> None:
    cause = str(error.__cause__ or error).partition("\n")[0]
    log.warning("The database cannot be used now: %s", cause)


class JobProcess:
    def __init__(self, settings: Settings, database: Database, lease: jobs.Lease) -> None:
        self.lease, self._database, self._ended = lease, database, False
        self._time_limit = settings.job_time_limit_seconds
        self._began = self._last_beat = time.monotonic()
        self._progress = RawValue(c_double)
        with self._logged():
            log.info("Took a job: %s, try %s.", lease.kind, lease.try_number)
            database.engine.dispose()
            self.child = start_child("job", partial(_run, settings, lease, self._progress))

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._began

    def poll(self) -> bool:
        """To be called often. Says whether the job still runs."""
        with self._logged(), logging_errors():
            if not self.child.is_alive() or self.seconds > self._time_limit:
                self._end(stopping=False)
            elif time.monotonic() - self._last_beat > _HEARTBEAT_SECONDS:
                self._beat()
        return not self._ended

    def stop(self) -> None:
        """An unfinished job is handed back for the next worker."""
        with self._logged(), logging_errors():
            self._end(stopping=True)

    def _beat(self) -> None:
        self._last_beat, progress = time.monotonic(), self._progress.value
        try:
            with self._database.writing() as session:
                jobs.renew(session, self.lease, progress=progress, now=datetime.now(UTC))
        except jobs.LeaseLostError:
            self.child.join(_HEARTBEAT_SECONDS)  # it may have just stored its result
            if self.child.is_alive():
                self._kill()
                raise

    def _end(self, *, stopping: bool) -> None:
        status = self.child.exitcode
        self._kill()
        if status == 0:
            log.info("The job ended after %.1f s.", self.seconds)
            return
        log.warning(
            "The job was cut short after %.1f s, with status %s.", self.seconds, self.child.exitcode
        )
        with self._database.writing() as session:
            now = datetime.now(UTC)
            if stopping:
                jobs.hand_back(session, self.lease, now)
            elif status is None:
                reason = Message(
                    "The job was stopped at its time limit of {seconds} s, and changed nothing. "
                    "An admin can raise HAKARI_JOB_TIME_LIMIT_SECONDS.",
                    seconds=self._time_limit,
                )
                jobs.fail(session, self.lease, reason, now)
            else:
                cause = Message("its process was killed, perhaps for lack of memory")
                jobs.interrupt(session, self.lease, cause, now)

    def _kill(self) -> None:
        self.child.kill()
        self.child.join()
        self._ended = True

    @contextmanager
    def _logged(self) -> Iterator[None]:
        earlier = working_on.set(self.lease.job_id)
        try:
            yield
        finally:
            working_on.reset(earlier)


def _run(settings: Settings, lease: jobs.Lease, progress: c_double) -> None:
    signal.signal(signal.SIGTERM, signal.SIG_IGN)  # the worker decides
    start_logging(settings.log_level)
    with logging_errors():
        database = Database.from_settings(settings)
        run_job(database, lease, partial(setattr, progress, "value"))
