"""The admin's pages for connecting an LMS."""

from collections.abc import Mapping
from typing import Any

from fastapi import APIRouter, Request, Response

from hakari.errors import ConflictError, HakariError, InvalidError
from hakari.messages import Message
from hakari.models.lti import Platform
from hakari.services.fields import parse
from hakari.services.lti import keys, platforms, registration
from hakari.services.lti.platforms import PlatformSettings
from hakari.services.paging import Window
from hakari.web.http.deps import Db, Now, public_url
from hakari.web.http.forms import ChangedError, acted, check_unchanged
from hakari.web.http.staff import Admin, Sent, confirm, done, page, typed

router = APIRouter(prefix="/platforms")

_FIELDS = tuple(PlatformSettings.model_fields)


@router.get("")
def list_platforms(request: Request, db: Db, _: Admin) -> Response:
    return _list_page(request, db)


@router.post("")
def add(request: Request, db: Db, me: Admin, form: Sent, now: Now) -> Response:
    sent = typed(form, *_FIELDS)
    try:
        with db.writing() as session:
            platforms.add_platform(session, _settings(sent), user=me, now=now)
    except (InvalidError, ConflictError) as error:
        return _list_page(request, db, sent, error)
    return done(request, "/platforms", Message("The LMS is connected."))


@router.post("/link")
def make_link(request: Request, db: Db, me: Admin, now: Now) -> Response:
    with db.writing() as session:
        secret = registration.invite(session, me, now)
    acted(request)
    return _list_page(request, db, link=public_url(request, registration.path_of(secret)))


@router.post("/key")
def replace_key(request: Request, db: Db, me: Admin, now: Now) -> Response:
    keys.rotate(db, user=me, now=now)
    return done(request, "/platforms", Message("hakari now signs with a new key."))


@router.get("/{platform_id}")
def platform_page(platform_id: str, request: Request, db: Db, _: Admin) -> Response:
    return _platform_page(request, db, platform_id)


@router.post("/{platform_id}")
def change(platform_id: str, request: Request, db: Db, me: Admin, form: Sent, now: Now) -> Response:
    sent = dict.fromkeys(_FIELDS, "") | typed(form, *_FIELDS)
    try:
        with db.writing() as session:
            platform = platforms.get_platform(session, platform_id, lock=True)
            check_unchanged(request, sent, _as_typed(platform))
            platforms.change_platform(session, platform, _settings(sent), user=me, now=now)
    except (InvalidError, ConflictError) as error:
        shown = error.values if isinstance(error, ChangedError) else sent
        return _platform_page(request, db, platform_id, shown, error)
    return done(request, "/platforms", Message("The connection was changed."))


@router.get("/{platform_id}/delete")
def ask_to_delete(platform_id: str, request: Request, db: Db, _: Admin) -> Response:
    with db.reading() as session:
        name = platforms.get_platform(session, platform_id).name
    return confirm(
        request,
        Message('Disconnect "{name}"?', name=name),
        Message(
            "Its activities stop working, and grades that have not arrived are not sent. Classes "
            "and results stay. If you connect it again, its courses get new classes."
        ),
        button=Message("Disconnect"),
        back=f"/platforms/{platform_id}",
    )


@router.post("/{platform_id}/delete")
def delete(platform_id: str, request: Request, db: Db, me: Admin, now: Now) -> Response:
    with db.writing() as session:
        platform = platforms.get_platform(session, platform_id, lock=True)
        platforms.delete_platform(session, platform, user=me, now=now)
    return done(request, "/platforms", Message("The LMS was disconnected."))


def _settings(sent: Mapping[str, str]) -> PlatformSettings:
    ids = sent.get("deployment_ids", "").replace(",", " ").split()
    return parse(PlatformSettings, {**sent, "deployment_ids": ids})


def _as_typed(platform: Platform) -> dict[str, Any]:
    stored = {name: getattr(platform, name) for name in _FIELDS}
    return stored | {"deployment_ids": " ".join(platform.deployment_ids)}


def _list_page(
    request: Request,
    db: Db,
    sent: Mapping[str, str] = {},
    error: HakariError | None = None,
    link: str | None = None,
) -> Response:
    with db.reading() as session:
        listed = platforms.list_platforms(session, Window()).rows
    return page(
        request,
        "lti/platforms.html",
        error=error,
        platforms=listed,
        sent=sent,
        link=link,
        days=registration.DAYS,
        own_url=public_url(request, ""),
    )


def _platform_page(
    request: Request,
    db: Db,
    platform_id: str,
    sent: Mapping[str, str] | None = None,
    error: HakariError | None = None,
) -> Response:
    with db.reading() as session:
        platform = platforms.get_platform(session, platform_id)
    stored = _as_typed(platform)
    return page(
        request,
        "lti/platform.html",
        error=error,
        platform=platform,
        stored=stored,
        sent=sent or stored,
    )
