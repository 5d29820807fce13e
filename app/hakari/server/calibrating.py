"""One calibration, from its stored answers to its stored verdict."""

from datetime import UTC, datetime

from hakari.db.database import Database
from hakari.irt.estimation.fit import Method, Progress
from hakari.irt.recalibration.run import recalibrate
from hakari.models import Job
from hakari.services.banks import banks
from hakari.services.calibration import cohorts
from hakari.services.calibration.snapshot import take_snapshot
from hakari.services.calibration.workflow import conclude
from hakari.services.jobs import jobs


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
