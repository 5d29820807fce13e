from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Request, Response, UploadFile
from pydantic import BaseModel

from hakari.errors import Problem
from hakari.models import Analysis
from hakari.services.analyses import analyses
from hakari.services.analyses.analyses import AnalysisOptions
from hakari.web.http.deps import Db, Now
from hakari.web.http.rest import Listing, Me, Paging
from hakari.web.http.templating import language_of
from hakari.web.http.transfers import export_reply, received

router = APIRouter(prefix="/analyses", tags=["analyses"])


class AnalysisOut(BaseModel):
    """A file that cannot be read fails, with each fault's place and cause in errors."""

    id: str
    name: str
    status: Literal["queued", "running", "succeeded", "failed"]
    progress: float
    reason: str | None
    errors: list[Problem]
    created_at: datetime


def analysis_out(analysis: Analysis) -> AnalysisOut:
    own = {"name": analysis.name, "reason": analysis.reason, "errors": analysis.problems}
    return AnalysisOut.model_validate(vars(analysis.job) | own)


@router.post("", status_code=202)
def request_analysis(
    file: UploadFile,
    reading: Annotated[AnalysisOptions, Depends()],
    request: Request,
    db: Db,
    me: Me,
    now: Now,
) -> AnalysisOut:
    """Queue the report of `hakari calibrate` on a response file, in the Accept-Language."""
    language = language_of(request)
    return analysis_out(
        analyses.request_analysis(db, received(file), reading, language=language, user=me, now=now)
    )


@router.get("")
def list_analyses(db: Db, me: Me, paging: Paging) -> Listing[AnalysisOut]:
    """Your own, newest first. Only the latest are kept."""
    with db.reading() as session:
        return paging.listing(analyses.list_analyses(session, me, paging.window), analysis_out)


@router.get("/{analysis_id}")
def get_analysis(analysis_id: str, db: Db, me: Me) -> AnalysisOut:
    with db.reading() as session:
        return analysis_out(analyses.get_analysis(session, analysis_id, me))


@router.get(
    "/{analysis_id}/report",
    response_class=Response,
    responses={200: {"content": {"text/html": {}}}},
)
def download_report(analysis_id: str, db: Db, me: Me) -> Response:
    """One HTML file that needs nothing else."""
    with db.reading() as session:
        analysis = analyses.get_analysis(session, analysis_id, me)
        return export_reply(analyses.report_of(analysis), analysis.name)


@router.delete("/{analysis_id}", status_code=204)
def delete_analysis(analysis_id: str, db: Db, me: Me) -> None:
    with db.writing() as session:
        analyses.delete_analysis(session, analysis_id, me)
