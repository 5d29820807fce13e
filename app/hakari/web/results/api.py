from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from hakari.formats.tables.writing import XLSX_TYPE
from hakari.services.corrections import attempts
from hakari.services.fields import Reference
from hakari.services.results import comparison, detail, missed, patterns, rows, summary
from hakari.services.tests import tests
from hakari.web.http.deps import Db, Now
from hakari.web.http.rest import Listing, Me, Paging
from hakari.web.http.transfers import export_reply

router = APIRouter(prefix="/tests/{test_id}", tags=["results"])

Rescore = Annotated[bool, Query(description="Score the same answers on the live parameter set.")]


class AnswerOut(BaseModel):
    """theta is the ability after this answer, and b the question's difficulty."""

    correct: bool
    marks: int
    max_marks: int
    theta: float
    b: float


class FiguresOut(BaseModel):
    """Of the attempts that count, each as its scored answers. If sampled, only the latest."""

    attempts: list[list[AnswerOut]]
    topics: list[patterns.TopicResult]
    most_missed: list[missed.MissedQuestion]
    sampled: bool


@router.get(
    "/results",
    response_model=Listing[rows.ResultRow],
    responses={200: {"content": {"text/csv": {}, XLSX_TYPE: {}}}},
)
def list_results(
    test_id: str,
    db: Db,
    me: Me,
    now: Now,
    paging: Paging,
    format: rows.Format = "json",
    rescore: Rescore = False,
    readable: Annotated[
        bool, Query(description="A file for people: by name, with headings and absentees.")
    ] = False,
    order: rows.Order = "started",
    search: Annotated[Reference, Query(description="Part of a name, or a student number.")] = "",
) -> Listing[rows.ResultRow] | Response:
    """A row an attempt. A csv or xlsx file holds every row, in the order of starting."""
    with db.reading() as session:
        test = tests.get_test(session, test_id, me)
        if format != "json":
            export = rows.export_results(
                session, test, format, now, rescore=rescore, readable=readable
            )
            return export_reply(export, test.title)
        page = rows.list_results(
            session, test, paging.window, now, order=order, search=search, rescore=rescore
        )
        return paging.listing(page, lambda row: row)


@router.get("/progress")
def get_progress(test_id: str, db: Db, me: Me, now: Now) -> summary.Progress:
    """The attempts by state, the results by level, and who has not taken the test."""
    with db.reading() as session:
        return summary.get_progress(session, tests.get_test(session, test_id, me), now)


@router.get("/figures")
def get_figures(test_id: str, db: Db, me: Me) -> FiguresOut:
    """The questions most missed, the results by topic, and the θ after each answer."""
    with db.reading() as session:
        test = tests.get_test(session, test_id, me)
        found = patterns.get_patterns(session, test)
        most_missed = missed.most_missed(session.connection(), test.bank_id, found.attempt_pks)
    cells = found.responses
    taken: list[list[AnswerOut]] = [[] for _ in found.theta]
    answers = (cells.person, cells.item, cells.marks.tolist(), found.max_marks.tolist())
    for person, item, marks, most in zip(*answers, strict=True):
        theta = found.paths[person, len(taken[person])]
        taken[person].append(
            AnswerOut(
                correct=marks == most, marks=marks, max_marks=most, theta=theta, b=found.b[item]
            )
        )
    return FiguresOut(
        attempts=taken, topics=found.topics, most_missed=most_missed, sampled=found.sampled
    )


@router.get("/change")
def get_change(
    test_id: str,
    earlier: Annotated[Reference, Query(description="The id of the test to compare with.")],
    db: Db,
    me: Me,
    rescore: Rescore = False,
) -> comparison.Comparison:
    """The change in θ since another test, and whether it is within the noise."""
    with db.reading() as session:
        before, test = (tests.get_test(session, one, me) for one in (earlier, test_id))
        return comparison.compare(session, before, test, rescore=rescore)


@router.get("/attempts/{attempt_id}")
def describe_attempt(
    test_id: str, attempt_id: str, db: Db, me: Me, now: Now
) -> detail.AttemptDetail:
    """An attempt step by step, with any results that a corrected key has replaced."""
    with db.reading() as session:
        test = tests.get_test(session, test_id, me)
        return detail.describe_attempt(session, test, attempt_id, now)


@router.post("/attempts/{attempt_id}/void")
def void_attempt(test_id: str, attempt_id: str, db: Db, me: Me, now: Now) -> rows.ResultRow:
    """It then counts neither as a result nor in calibration, and its examinee may try again."""
    with db.writing() as session:
        test = tests.get_test(session, test_id, me)
        attempt = attempts.void(session, test, attempt_id, user=me, now=now)
        return rows.result_row(session, test, attempt, now)


@router.post("/attempts/{attempt_id}/restore")
def restore_attempt(test_id: str, attempt_id: str, db: Db, me: Me, now: Now) -> rows.ResultRow:
    """Undo a voiding."""
    with db.writing() as session:
        test = tests.get_test(session, test_id, me)
        attempt = attempts.restore(session, test, attempt_id, user=me, now=now)
        return rows.result_row(session, test, attempt, now)


@router.post("/attempts/{attempt_id}/reopen")
def reopen_attempt(
    test_id: str, attempt_id: str, more: attempts.Reopening, db: Db, me: Me, now: Now
) -> rows.ResultRow:
    """Give more time to an attempt that ran out, even if the test has closed."""
    with db.writing() as session:
        test = tests.get_test(session, test_id, me)
        attempt = attempts.reopen(session, test, attempt_id, more, user=me, now=now)
        return rows.result_row(session, test, attempt, now)
