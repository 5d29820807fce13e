"""One analysis, from its uploaded file to the report that replaces it."""

from datetime import UTC, datetime

from app.db.database import Database
from app.errors import HakariError
from app.formats.responses.reading import ResponseOptions, read_responses
from app.irt.fit import Progress
from app.models import Job
from app.reports.calibration import report_on_file
from app.services import analyses, jobs
from app.services.languages import catalogue


def analyse_file(database: Database, lease: jobs.Lease, progress: Progress) -> None:
    with database.reading() as session:
        if (job := session.get(Job, lease.job_id)) is None:
            return  # deleted by its owner
        file, language = analyses.file_of(job), job.options["language"]
        reading = ResponseOptions(**job.options["reading"])
    try:
        answers = read_responses(file.data, file.name, options=reading)
        gettext = catalogue(language).gettext
        html = report_on_file(
            answers, file.name, gettext=gettext, language=language, progress=progress
        )
    except HakariError as error:
        analyses.store_refusal(database, lease, error, now=datetime.now(UTC))
    else:
        analyses.store_report(database, lease, html, now=datetime.now(UTC))
