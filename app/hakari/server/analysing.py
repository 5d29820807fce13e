"""One analysis, from its uploaded file to the report that replaces it."""

from datetime import UTC, datetime

from hakari.db.database import Database
from hakari.errors import HakariError
from hakari.formats.responses.reading import ResponseOptions, read_responses
from hakari.irt.estimation.fit import Progress
from hakari.models import Job
from hakari.reports.pages import report_on_file
from hakari.services.analyses import analyses
from hakari.services.jobs import jobs
from hakari.services.languages import catalogue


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
