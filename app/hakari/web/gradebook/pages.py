"""The class's main page, its sheet, and the reports on its students."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from fastapi import APIRouter, Request, Response
from markupsafe import Markup
from sqlalchemy.orm import Session

from hakari.charts.plots import Axis, Band, Line, Points, plot
from hakari.formats.tables.writing import SheetFormat
from hakari.messages import Message
from hakari.models import SchoolClass
from hakari.services.classes import classes
from hakari.services.gradebook import gradebook, reports, sheet
from hakari.services.gradebook.gradebook import Gradebook
from hakari.services.paging import Window
from hakari.web.gradebook.api import OfBank, Wanted
from hakari.web.http.deps import Db, Now
from hakari.web.http.forms import see
from hakari.web.http.staff import Shown, Staff, page
from hakari.web.http.templating import gettext_of, say
from hakari.web.http.transfers import export_reply

router = APIRouter(prefix="/classes/{class_id}")

_REPORTS_AT_ONCE = 200


@router.get("")
def show(
    class_id: str, request: Request, db: Db, me: Staff, now: Now, window: Shown, view: Wanted
) -> Response:
    with db.reading() as session:
        school_class = classes.get_class(session, class_id, me)
        book, places = view.open(session, school_class, now)
        if not book.grid.students:
            return see(f"/classes/{class_id}/people")
        shown = window.within(places)
        return page(
            request,
            "gradebook/gradebook.html",
            school_class=school_class,
            book=book,
            view=view,
            shown=shown,
            window=window,
            rows=book.rows(shown.rows),
            attempt_ids=gradebook.attempt_ids(session, book, shown.rows),
        )


@router.get("/gradebook.{file_format}")
def download(
    class_id: str,
    file_format: SheetFormat,
    request: Request,
    db: Db,
    me: Staff,
    now: Now,
    view: Wanted,
) -> Response:
    with db.reading() as session:
        school_class = classes.get_class(session, class_id, me)
        book, places = view.open(session, school_class, now)
        export = sheet.export_gradebook(book, places, file_format, gettext_of(request))
        return export_reply(export, school_class.name)


@router.get("/reports")
def all_reports(
    class_id: str, request: Request, db: Db, me: Staff, now: Now, shown: Shown, view: Wanted
) -> Response:
    with db.reading() as session:
        school_class = classes.get_class(session, class_id, me)
        book, places = view.open(session, school_class, now)
        window = Window(_REPORTS_AT_ONCE, shown.offset)
        some = window.within(places)
        values = _reports(request, session, school_class, book, some.rows)
        return page(request, "gradebook/reports.html", window=window, shown=some, now=now, **values)


@router.get("/students/{examinee_id}")
def one_report(
    class_id: str,
    examinee_id: str,
    request: Request,
    db: Db,
    me: Staff,
    now: Now,
    bank_id: OfBank = "",
) -> Response:
    with db.reading() as session:
        school_class = classes.get_class(session, class_id, me)
        book = gradebook.get_gradebook(session, school_class, now, bank_id=bank_id)
        places = [gradebook.place_of(book, examinee_id)]
        values = _reports(request, session, school_class, book, places)
        values["attempt_ids"] = gradebook.attempt_ids(session, book, places)
        return page(request, "gradebook/student.html", now=now, **values)


def _reports(
    request: Request,
    session: Session,
    school_class: SchoolClass,
    book: Gradebook,
    places: Sequence[int],
) -> dict[str, Any]:
    return {
        "school_class": school_class,
        "book": book,
        "reports": reports.get_reports(session, book, places),
        "chart_of": partial(_chart, request, book),
        "attempt_ids": {},
    }


def _chart(request: Request, book: Gradebook, report: reports.Report) -> Markup:
    """Tests are numbered as in the list below it."""
    words = partial(say, request)
    number = {test.id: column for column, test in enumerate(book.tests, start=1)}
    at = np.array([number[point.test_id] for point in report.course], float)
    own = book.grid.score[report.student.place, at.astype(int) - 1]
    course = [(one.score, one.score_low, one.score_high, one.class_score) for one in report.course]
    across = at
    if len(course) == 1:  # a line needs two ends
        course, across = course * 2, at + np.array([-0.2, 0.2])
    score, low, high, of_class = np.array(course).T
    marks = [
        Band(across, high, words(Message("Likely range")), base=low),
        Line(across, of_class, words(Message("The class")), "muted", dashed=True),
        Line(across, score, words(Message("Standing"))),
        Points(at, own, words(Message("Test score")), "ink"),
    ]
    return plot(
        words(Message("The standing after each test, beside the class's")),
        marks,
        x=Axis(words(Message("Test")), at[0] - 0.5, at[-1] + 0.5, whole=True),
        y=Axis(words(Message("Score")), 0, 100),
        height=180,
    )
