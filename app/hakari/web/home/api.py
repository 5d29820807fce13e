import asyncio
from functools import partial

from fastapi import APIRouter, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import ConfigDict, Field

from hakari.errors import HakariError
from hakari.services.attempts.starting import Started
from hakari.services.fields import Input, Reference
from hakari.services.home import access, overview, practice, setting_aside
from hakari.web.attempts.api import NewAttemptOut, attempt_out
from hakari.web.http.deps import Db, Now, site_of
from hakari.web.http.rate_limits import PAUSE_SECONDS, address_of
from hakari.web.http.rest import Listing, Me, Paging

router = APIRouter(tags=["home"])


class Code(Input):
    model_config = ConfigDict(json_schema_extra={"examples": [{"access_code": "K7M2-Q9XD"}]})

    access_code: Reference


class NewRound(Code):
    model_config = ConfigDict(
        json_schema_extra={
            "examples": [{"access_code": "K7M2-Q9XD", "bank_id": "BANK_ID", "topic": "algebra"}]
        }
    )

    bank_id: Reference
    topic: str = Field(default="", description="Empty for the questions that have none.")


async def check_code(request: Request, typed: str) -> access.Student:
    site = site_of(request)
    check = partial(access.check_code, typed=typed, address=address_of(request), now=site.clock())
    outcome, slowed = await site.writer.write(check)
    if slowed:
        await asyncio.sleep(PAUSE_SECONDS)
    if isinstance(outcome, HakariError):
        raise outcome
    return outcome


@router.post("/home")
async def open_home(given: Code, request: Request, db: Db, now: Now) -> overview.Home:
    """A student's tests, results and practice. It takes their access code, and no token."""
    student = await check_code(request, given.access_code)

    def read() -> overview.Home:
        with db.reading() as session:
            return overview.home_of(session, student, now)

    return await run_in_threadpool(read)


@router.post("/home/practice", status_code=201)
async def start_practice(new: NewRound, request: Request, db: Db, now: Now) -> NewAttemptOut:
    """A round of practice, which is answered like any attempt and counts for nothing."""
    student = await check_code(request, new.access_code)

    def write() -> Started:
        with db.writing() as session:
            return practice.start_round(session, student, new.bank_id, new.topic, now)

    started = await run_in_threadpool(write)
    return NewAttemptOut(**vars(attempt_out(started.attempt)), token=started.token)


@router.get("/classes/{class_id}/practice")
def list_practice(
    class_id: str, db: Db, me: Me, paging: Paging
) -> Listing[setting_aside.PracticeBank]:
    """The banks that the class practises on, or could."""
    with db.reading() as session:
        page = setting_aside.list_banks(session, class_id, me, paging.window)
    return paging.listing(page, lambda offer: offer)


@router.put("/classes/{class_id}/practice/{bank_id}", status_code=204)
def turn_practice_on(class_id: str, bank_id: str, db: Db, me: Me, now: Now) -> None:
    """Up to a third of each topic is set aside, which only tests for practice then ask."""
    with db.writing() as session:
        setting_aside.turn_on(session, class_id, bank_id, user=me, now=now)


@router.delete("/classes/{class_id}/practice/{bank_id}", status_code=204)
def turn_practice_off(class_id: str, bank_id: str, db: Db, me: Me, now: Now) -> None:
    """Tests get the questions back once no class practises on them, or has seen their keys."""
    with db.writing() as session:
        setting_aside.turn_off(session, class_id, bank_id, user=me, now=now)
