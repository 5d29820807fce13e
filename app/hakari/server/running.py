"""One job, from its lease to its result or to the reason why it has none."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from hakari.db.database import OUTAGES, Database
from hakari.errors import HakariError
from hakari.irt.estimation.fit import Progress
from hakari.messages import Message
from hakari.services.analyses import analyses
from hakari.services.calibration import workflow
from hakari.services.jobs import jobs

log = logging.getLogger(__name__)

HANDLERS = {
    "calibration": jobs.Handler(workflow.calibrate_bank, workflow.record_failure),
    "analysis": jobs.Handler(analyses.analyse_file, analyses.drop_file),
}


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
def carrying_on() -> Iterator[None]:
    """Whatever goes wrong in the block, the worker says so and goes on."""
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
