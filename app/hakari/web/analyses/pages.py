"""Analyse a file: a spreadsheet of answers in, and a report out."""

from datetime import datetime

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse

from hakari.errors import HakariError, InvalidError, TooLargeError, TooManyError
from hakari.messages import Message
from hakari.services import uploads
from hakari.services.analyses import analyses
from hakari.services.analyses.analyses import AnalysisOptions
from hakari.services.paging import Window
from hakari.web.http.deps import Db, Now
from hakari.web.http.forms import from_query, reading_query, see
from hakari.web.http.staff import Sent, Staff, confirm, done, page
from hakari.web.http.templating import language_of
from hakari.web.http.transfers import export_reply, received

router = APIRouter(prefix="/analyses")

_REPORT_POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; form-action 'none'; base-uri 'none'; "
    "frame-ancestors 'none'"
)


@router.get("")
def listing(request: Request, db: Db, me: Staff) -> Response:
    return _list_page(request, db, me)


@router.post("")
def upload(request: Request, db: Db, me: Staff, form: Sent, now: Now) -> Response:
    try:
        analyses.check_size(file := received(form.get("file")))
    except (InvalidError, TooLargeError) as error:
        return _list_page(request, db, me, error)
    return see(f"/analyses/uploads/{uploads.keep(db, None, file, user=me, now=now)}")


@router.get("/uploads/{file_id}")
def preview(file_id: str, request: Request, db: Db, me: Staff, now: Now) -> Response:
    return _preview_page(request, _uploaded_file(db, file_id, me, now))


@router.post("/uploads/{file_id}")
def analyse(file_id: str, request: Request, db: Db, me: Staff, form: Sent, now: Now) -> Response:
    file, next_page = _uploaded_file(db, file_id, me, now), "/analyses"
    if "cancel" not in form:
        if query := reading_query(AnalysisOptions, request, form):
            return see(f"{request.url.path}?{query}")
        reading, language = from_query(AnalysisOptions, request), language_of(request)
        try:
            found = analyses.request_analysis(
                db, file, reading, language=language, user=me, now=now
            )
        except TooManyError as error:
            return _preview_page(request, file, error)
        next_page = f"/analyses/{found.id}"
    with db.writing() as session:
        uploads.discard(session, file_id, user=me)
    return see(next_page)


@router.get("/{analysis_id}")
def analysis(analysis_id: str, request: Request, db: Db, me: Staff) -> Response:
    with db.reading() as session:
        found = analyses.get_analysis(session, analysis_id, me)
    return page(
        request,
        "analyses/analysis.html",
        analysis=found,
        problems=found.problems,
        most_megabytes=analyses.MOST_MEGABYTES,
    )


@router.get("/{analysis_id}/report")
def report(analysis_id: str, db: Db, me: Staff, download: bool = False) -> Response:
    with db.reading() as session:
        found = analyses.get_analysis(session, analysis_id, me)
        made = analyses.report_of(found)
    if download:
        return export_reply(made, found.name)
    return HTMLResponse(made.data, headers={"Content-Security-Policy": _REPORT_POLICY})


@router.get("/{analysis_id}/delete")
def ask_to_delete(analysis_id: str, request: Request, db: Db, me: Staff) -> Response:
    with db.reading() as session:
        found = analyses.get_analysis(session, analysis_id, me)
    return confirm(
        request,
        Message('Delete the analysis of "{name}"?', name=found.name),
        Message("To see its report again, you would have to send the file again."),
        button=Message("Delete the analysis"),
        back=f"/analyses/{found.id}",
    )


@router.post("/{analysis_id}/delete")
def delete(analysis_id: str, request: Request, db: Db, me: Staff) -> Response:
    with db.writing() as session:
        analyses.delete_analysis(session, analysis_id, me)
    return done(request, "/analyses", Message("The analysis was deleted."))


def _uploaded_file(db: Db, file_id: str, me: Staff, now: datetime) -> uploads.File:
    with db.reading() as session:
        return uploads.fetch(session, None, file_id, user=me, now=now)


def _preview_page(
    request: Request, file: uploads.File, error: HakariError | None = None
) -> Response:
    options, found, refusal = from_query(AnalysisOptions, request), None, None
    try:
        found = options.read(file.data, file.name)
    except (InvalidError, TooLargeError) as refused:
        refusal = refused
    return page(
        request,
        "analyses/preview.html",
        error=error,
        file=file,
        options=options,
        found=found,
        refusal=refusal,
    )


def _list_page(request: Request, db: Db, me: Staff, error: HakariError | None = None) -> Response:
    with db.reading() as session:
        listed = analyses.list_analyses(session, me, Window()).rows
    return page(
        request,
        "analyses/list.html",
        error=error,
        analyses=listed,
        most_kept=analyses.MOST_KEPT,
        most_megabytes=analyses.MOST_MEGABYTES,
    )
