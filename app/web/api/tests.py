from datetime import datetime

from fastapi import APIRouter, Request

from app.models import Test
from app.services import tests
from app.services.test_settings import NewTest, TestSettings
from app.web.api.auth import Me
from app.web.api.lists import Listing, Paging
from app.web.deps import Db, Now, public_url

router = APIRouter(prefix="/tests", tags=["tests"])


class TestOut(TestSettings):
    """A test. url is the page to give to its examinees."""

    id: str
    bank_id: str
    url: str
    pinned_set_id: str | None
    created_at: datetime


def test_out(request: Request, test: Test) -> TestOut:
    return TestOut(
        **dict(tests.settings_of(test)),
        id=test.id,
        bank_id=test.bank_id,
        url=public_url(request, f"/t/{test.id}"),
        pinned_set_id=test.pinned_set_id,
        created_at=test.created_at,
    )


@router.post("", status_code=201)
def create_test(new: NewTest, request: Request, db: Db, me: Me, now: Now) -> TestOut:
    """Settings that the bank cannot meet are refused, with the reason."""
    with db.writing() as session:
        return test_out(request, tests.create_test(session, new, owner=me, now=now))


@router.get("")
def list_tests(request: Request, db: Db, me: Me, paging: Paging) -> Listing[TestOut]:
    """Your tests, newest first."""
    with db.reading() as session:
        page = tests.list_tests(session, me, paging.window)
        return paging.listing(page, lambda test: test_out(request, test))


@router.get("/{test_id}")
def get_test(test_id: str, request: Request, db: Db, me: Me) -> TestOut:
    with db.reading() as session:
        return test_out(request, tests.get_test(session, test_id, me))


@router.patch("/{test_id}")
def change_test(
    test_id: str, change: TestSettings, request: Request, db: Db, me: Me, now: Now
) -> TestOut:
    """Once a test has been taken, how it chooses questions and who takes it are fixed."""
    with db.writing() as session:
        test = tests.lock_test(session, test_id, me)
        tests.change_test(session, test, change, user=me, now=now)
        return test_out(request, test)


@router.post("/{test_id}/close")
def close_test(test_id: str, request: Request, db: Db, me: Me, now: Now) -> TestOut:
    """Close it now. Attempts under way run out."""
    with db.writing() as session:
        test = tests.lock_test(session, test_id, me)
        tests.close_test(session, test, now=now)
        return test_out(request, test)


@router.post("/{test_id}/move-to-live-set")
def move_to_live_set(test_id: str, request: Request, db: Db, me: Me, now: Now) -> TestOut:
    """A roster test keeps the parameters of its first attempt until you move it on."""
    with db.writing() as session:
        test = tests.lock_test(session, test_id, me)
        tests.move_to_live_set(session, test, user=me, now=now)
        return test_out(request, test)
