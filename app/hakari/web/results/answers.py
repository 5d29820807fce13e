"""A test's answers as a file, and its attempts that are worth a look."""

from fastapi import APIRouter, Response

from hakari.formats.tables.writing import XLSX_TYPE, SheetFormat
from hakari.services.fields import Reference
from hakari.services.results import answers
from hakari.services.tests import tests
from hakari.web.http.deps import Db
from hakari.web.http.rest import Listing, Me, Paging
from hakari.web.http.staff import Staff
from hakari.web.http.transfers import export_reply

api = APIRouter(prefix="/tests/{test_id}", tags=["results"])
pages = APIRouter(prefix="/tests/{test_id}")


@api.get(
    "/answers",
    response_class=Response,
    responses={200: {"content": {"text/csv": {}, XLSX_TYPE: {}}}},
)
def export_answers(
    test_id: str, db: Db, me: Me, format: SheetFormat = "csv", class_id: Reference = ""
) -> Response:
    """A row for each answer, with its person, option and seconds. `hakari calibrate` reads it."""
    with db.reading() as session:
        test = tests.get_test(session, test_id, me)
        tests.choose_class(session, test, class_id)
        file = answers.export_answers(session, test, format)
    return export_reply(file, f"{test.title[:50]} answers")


@pages.get("/answers")
def download_answers(
    test_id: str, db: Db, me: Staff, format: SheetFormat = "csv", class_id: Reference = ""
) -> Response:
    return export_answers(test_id, db, me, format, class_id)


@api.get("/unusual")
def list_unusual(test_id: str, db: Db, me: Me, paging: Paging) -> Listing[answers.UnusualAttempt]:
    """Attempts far faster than the others, or with an unlikely pattern, the most unusual first."""
    with db.reading() as session:
        found = answers.unusual_attempts(session, tests.get_test(session, test_id, me))
    return paging.listing(paging.window.within(found), lambda one: one)
