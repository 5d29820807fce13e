"""One calibration, from its stored answers to its stored verdict."""

from datetime import UTC, datetime

from app.db.database import Database
from app.irt.fit import Method, Progress
from app.irt.recalibration.run import recalibrate
from app.models import Job
from app.services import banks, jobs
from app.services.calibration import cohorts
from app.services.calibration.concluding import conclude
from app.services.calibration.evidence import take_snapshot


def calibrate_bank(database: Database, lease: jobs.Lease, progress: Progress) -> None:
    began = datetime.now(UTC)
    with database.reading() as session:
        job = session.get_one(Job, lease.job_id)
        # One thread leaves the other cores to the examinees.
        bank_id, method = str(job.bank_id), Method(**job.options, threads=1)
        sources = cohorts.new_sources(session, bank_id, began)

    for source_id in sources:
        with database.writing() as session:
            jobs.hold(session, lease)
            number = cohorts.open_cohort(session, bank_id, source_id, began)
        with database.reading() as session:
            lots = cohorts.new_attempts(session, source_id, began)
        for pks in lots:
            with database.writing() as session:
                jobs.hold(session, lease)
                cohorts.fill_cohort(session, pks, number, began)

    snapshot = take_snapshot(database, bank_id)
    outcome = recalibrate(snapshot.evidence, method=method, progress=progress)
    with database.writing() as session:
        bank = banks.lock(session, bank_id)
        conclude(session, bank, jobs.hold(session, lease), snapshot, outcome, datetime.now(UTC))
