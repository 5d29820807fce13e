from fastapi import APIRouter

from app.services import results, tests
from app.web.api.auth import Me
from app.web.api.lists import Listing, Paging
from app.web.deps import Db, Now

router = APIRouter(tags=["results"])


@router.get("/tests/{test_id}/results")
def list_results(
    test_id: str, db: Db, me: Me, now: Now, paging: Paging
) -> Listing[results.ResultRow]:
    """A row an attempt, in the order of starting."""
    with db.reading() as session:
        test = tests.get_test(session, test_id, me)
        page = results.list_results(session, test, paging.window, now)
        return paging.listing(page, lambda row: row)
