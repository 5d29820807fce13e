"""Analyse a file: a spreadsheet of answers in, and a report out."""

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from app.errors import HakariError, InvalidError, TooLargeError, TooManyError
from app.formats.responses.reading import ResponseOptions
from app.messages import Message
from app.services import analyses
from app.services.fields import Input, parse
from app.services.paging import Window
from app.web.deps import Db, Now
from app.web.pages.replies import see
from app.web.pages.staff import Sent, Staff, confirm, done, page, typed
from app.web.templating import language_of
from app.web.transfers import export_reply, received

router = APIRouter(prefix="/analyses")

_REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; form-action 'none'; base-uri 'none'; "
    "frame-ancestors 'none'"
)


class _Asked(Input):
    reading: ResponseOptions


@router.get("")
def listing(request: Request, db: Db, me: Staff) -> Response:
    return _list_page(request, db, me, {})


@router.post("")
def upload(request: Request, db: Db, me: Staff, form: Sent, now: Now) -> Response:
    sent = typed(form, *ResponseOptions.__annotations__)
    try:
        file, reading = received(form.get("file")), parse(_Asked, {"reading": sent}).reading
        job = analyses.request_analysis(
            db, file, reading, language=language_of(request), user=me, now=now
        )
    except (InvalidError, TooLargeError, TooManyError) as error:
        return _list_page(request, db, me, sent, error)
    return see(f"/analyses/{job.id}")


@router.get("/{analysis_id}")
def analysis(analysis_id: str, request: Request, db: Db, me: Staff) -> Response:
    with db.reading() as session:
        job = analyses.get_analysis(session, analysis_id, me)
    return page(
        request,
        "analyses/analysis.html",
        job=job,
        problems=analyses.problems_of(job),
        sent=job.options["reading"],
        most_megabytes=analyses.MOST_MEGABYTES,
    )


@router.get("/{analysis_id}/report")
def report(analysis_id: str, db: Db, me: Staff, download: bool = False) -> Response:
    with db.reading() as session:
        job = analyses.get_analysis(session, analysis_id, me)
        made = analyses.report_of(job)
    if download:
        return export_reply(made, job.options["name"])
    return HTMLResponse(made.data, headers={"Content-Security-Policy": _REPORT_POLICY})


@router.get("/{analysis_id}/delete")
def ask_to_delete(analysis_id: str, request: Request, db: Db, me: Staff) -> Response:
    with db.reading() as session:
        job = analyses.get_analysis(session, analysis_id, me)
    return confirm(
        request,
        Message('Delete the analysis of "{name}"?', name=job.options["name"]),
        Message("To see its report again, you would have to send the file again."),
        button=Message("Delete the analysis"),
        back=f"/analyses/{job.id}",
    )


@router.post("/{analysis_id}/delete")
def delete(analysis_id: str, request: Request, db: Db, me: Staff) -> Response:
    with db.writing() as session:
        analyses.delete_analysis(session, analysis_id, me)
    return done(request, "/analyses", Message("The analysis was deleted."))


def _list_page(
    request: Request, db: Db, me: Staff, sent: dict[str, str], error: HakariError | None = None
) -> Response:
    with db.reading() as session:
        listed = analyses.list_analyses(session, me, Window()).rows
    return page(
        request,
        "analyses/list.html",
        error=error,
        jobs=listed,
        sent=sent,
        most_kept=analyses.MOST_KEPT,
        most_megabytes=analyses.MOST_MEGABYTES,
    )
