from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, Query, Response
from pydantic import BaseModel
from sqlalchemy.orm import Session

from hakari.formats.tables.writing import XLSX_TYPE
from hakari.models import SchoolClass
from hakari.services.classes import classes
from hakari.services.fields import Reference
from hakari.services.gradebook import gradebook, reports, sheet
from hakari.web.http.deps import Db, Now
from hakari.web.http.rest import Listing, Me, Paging
from hakari.web.http.transfers import export_reply

router = APIRouter(prefix="/classes/{class_id}/gradebook", tags=["classes"])

OfBank = Annotated[
    Reference, Query(description="The bank that standings are on. By default, the latest test's.")
]


@dataclass
class View:
    """Which of the gradebook's rows are wanted, and in what order."""

    search: Annotated[Reference, Query(description="Part of a name or a student number.")] = ""
    attention: Annotated[bool, Query(description="Only those who need attention.")] = False
    order: Annotated[
        Reference, Query(description="name, standing or a test's id. A leading - reverses it.")
    ] = "name"
    bank_id: OfBank = ""

    def open(
        self, session: Session, school_class: SchoolClass, now: datetime
    ) -> tuple[gradebook.Gradebook, list[int]]:
        book = gradebook.get_gradebook(session, school_class, now, bank_id=self.bank_id)
        return book, book.find(search=self.search, attention=self.attention, order=self.order)


Wanted = Annotated[View, Depends()]


class ColumnOut(BaseModel):
    id: str
    title: str
    bank_id: str


class GradebookOut(Listing[gradebook.Row]):
    """bank_id is the bank that the standings are on."""

    tests: list[ColumnOut]
    bank_id: str | None


@router.get(
    "", response_model=GradebookOut, responses={200: {"content": {"text/csv": {}, XLSX_TYPE: {}}}}
)
def get_gradebook(
    class_id: str,
    db: Db,
    me: Me,
    now: Now,
    paging: Paging,
    view: Wanted,
    format: Literal["json", "csv", "xlsx"] = "json",
) -> GradebookOut | Response:
    """A row a student. A csv or xlsx file is not paged, and Moodle's grade import takes the csv."""
    with db.reading() as session:
        school_class = classes.get_class(session, class_id, me)
        book, places = view.open(session, school_class, now)
        if format != "json":
            return export_reply(sheet.export_gradebook(book, places, format), school_class.name)
        listed = paging.listing(paging.window.within(places), int)
        return GradebookOut(
            data=book.rows(listed.data),
            next=listed.next,
            tests=[ColumnOut.model_validate(one, from_attributes=True) for one in book.tests],
            bank_id=book.term.bank_id if book.term else None,
        )


@router.get("/{examinee_id}")
def get_report(
    class_id: str, examinee_id: str, db: Db, me: Me, now: Now, bank_id: OfBank = ""
) -> reports.Report:
    """One student's row, their standing after each test, and their topics."""
    with db.reading() as session:
        school_class = classes.get_class(session, class_id, me)
        book = gradebook.get_gradebook(session, school_class, now, bank_id=bank_id)
        return reports.get_reports(session, book, [gradebook.place_of(book, examinee_id)])[0]
