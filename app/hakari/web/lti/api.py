from datetime import datetime

from fastapi import APIRouter, Request
from pydantic import BaseModel
from sqlalchemy import true

from hakari.models.lti import Platform
from hakari.services.lti import courses, grades, keys, platforms, registration, teachers
from hakari.services.lti.platforms import PlatformSettings
from hakari.services.tests import tests
from hakari.web.http.deps import Db, Now, public_url
from hakari.web.http.rest import Admin, Listing, Me, Paging

router = APIRouter(tags=["LMS"])


class PlatformOut(BaseModel):
    id: str
    name: str
    issuer: str
    client_id: str
    deployment_ids: list[str]
    auth_url: str
    token_url: str
    jwks_url: str


class RegistrationLink(BaseModel):
    """Give it to the LMS. It works once, within a week, and is not shown again."""

    url: str


class LtiLink(BaseModel):
    """custom holds a secret: whoever has it can add the test to a course of theirs."""

    url: str
    custom: dict[str, str]


class Resent(BaseModel):
    grades: int


class IdentityOut(BaseModel):
    id: str
    platform: str
    created_at: datetime


def _platform_out(platform: Platform) -> PlatformOut:
    return PlatformOut.model_validate(platform, from_attributes=True)


@router.post("/platforms", status_code=201)
def add_platform(settings: PlatformSettings, db: Db, me: Admin, now: Now) -> PlatformOut:
    """Connect an LMS by hand. Its addresses are https, or on loopback."""
    with db.writing() as session:
        return _platform_out(platforms.add_platform(session, settings, user=me, now=now))


@router.get("/platforms")
def list_platforms(db: Db, _: Admin, paging: Paging) -> Listing[PlatformOut]:
    with db.reading() as session:
        return paging.listing(platforms.list_platforms(session, paging.window), _platform_out)


@router.put("/platforms/{platform_id}")
def change_platform(
    platform_id: str, settings: PlatformSettings, db: Db, me: Admin, now: Now
) -> PlatformOut:
    with db.writing() as session:
        platform = platforms.get_platform(session, platform_id, lock=True)
        platforms.change_platform(session, platform, settings, user=me, now=now)
        return _platform_out(platform)


@router.delete("/platforms/{platform_id}", status_code=204)
def delete_platform(platform_id: str, db: Db, me: Admin, now: Now) -> None:
    """Its classes and their results stay."""
    with db.writing() as session:
        platform = platforms.get_platform(session, platform_id, lock=True)
        platforms.delete_platform(session, platform, user=me, now=now)


@router.post("/registration-links", status_code=201)
def make_registration_link(request: Request, db: Db, me: Admin, now: Now) -> RegistrationLink:
    """For LTI's dynamic registration."""
    with db.writing() as session:
        secret = registration.invite(session, me, now)
    return RegistrationLink(url=public_url(request, registration.path_of(secret)))


@router.post("/lti-keys", status_code=204)
def replace_signing_key(db: Db, me: Admin, now: Now) -> None:
    """The old key stays in /lti/jwks for an hour."""
    keys.rotate(db, user=me, now=now)


@router.post("/tests/{test_id}/lti-link")
def get_lti_link(test_id: str, request: Request, db: Db, me: Me) -> LtiLink:
    """What deep linking would hand the LMS."""
    with db.writing() as session:
        custom = courses.custom_of(tests.lock_test(session, test_id, me))
    return LtiLink(url=public_url(request, "/lti/launch"), custom=custom)


@router.delete("/tests/{test_id}/lti-link", status_code=204)
def revoke_lti_link(test_id: str, db: Db, me: Me, now: Now) -> None:
    """Activities that have been opened go on. The old link opens no others."""
    with db.writing() as session:
        courses.renew_key(session, tests.lock_test(session, test_id, me), user=me, now=now)


@router.get("/tests/{test_id}/lti-grades")
def list_lti_grades(test_id: str, db: Db, me: Me, paging: Paging) -> Listing[grades.Delivery]:
    """For each student of each activity: whether their grade has reached the LMS, or why not."""
    with db.reading() as session:
        query = grades.deliveries(tests.get_test(session, test_id, me), true())
        page = paging.window.page(list(session.execute(paging.window.over(query))))
        return paging.listing(page, lambda row: grades.Delivery(*row))


@router.post("/tests/{test_id}/lti-grades/resend")
def resend_lti_grades(test_id: str, db: Db, me: Me, now: Now) -> Resent:
    """Send again every grade that is not held back, and read the courses' rosters again."""
    with db.writing() as session:
        among = grades.seen_activities(tests.get_test(session, test_id, me))
        return Resent(grades=grades.send_again(session, among, now))


@router.get("/lti-identities")
def list_lti_identities(db: Db, me: Me, paging: Paging) -> Listing[IdentityOut]:
    """The LMS users that are linked to your account."""
    with db.reading() as session:
        return paging.listing(
            paging.window.within(teachers.list_identities(session, me)),
            lambda row: IdentityOut(id=row[0].id, platform=row[1], created_at=row[0].created_at),
        )


@router.delete("/lti-identities/{identity_id}", status_code=204)
def unlink_lti_identity(identity_id: str, db: Db, me: Me, now: Now) -> None:
    with db.writing() as session:
        teachers.unlink(session, identity_id, me, now)
