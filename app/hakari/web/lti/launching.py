"""The addresses that an LMS is given: login, launch, hakari's keys, and registration."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any
from urllib.parse import parse_qsl, urlencode

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import RedirectResponse

from hakari.errors import ForbiddenError
from hakari.models.lti import Platform
from hakari.services.fields import parse
from hakari.services.lti import keys, launches, registration, teachers, visits
from hakari.services.lti.calls import origin_of, quoted
from hakari.services.lti.claims import Launch
from hakari.services.lti.launches import LOGIN_SECONDS, State, Token
from hakari.services.secrets import digest, new_secret
from hakari.web.http.deps import Db, Now, public_url
from hakari.web.http.direct import sent_fields
from hakari.web.http.forms import acted, refuse_other_sites, see
from hakari.web.http.frames import VISIT_COOKIE, read_frame_cookie, set_frame_cookie
from hakari.web.http.templating import render
from hakari.web.lti.visit import sign_in_page

router = APIRouter(prefix="/lti", include_in_schema=False)

_PROBE_COOKIE = "hakari_probe"
_OF_A_LOGIN = ("iss", "login_hint", "lti_message_hint", "client_id", "lti_storage_target")


@router.get("/jwks")
def jwks(db: Db, now: Now) -> dict[str, Any]:
    return keys.public_keys(db, now)


@router.get("/login")
@router.post("/login")
async def login(request: Request, db: Db, now: Now) -> Response:
    """In a frame, it first finds out whether cookies work: Moodle answers a login only once."""
    asked = dict([*parse_qsl(request.url.query), *await sent_fields(request)])

    def find() -> Platform:
        with db.reading() as session:
            platform = launches.platform_for_login(session, asked)
            session.expunge(platform)
            return platform

    platform, secret = await run_in_threadpool(find), new_secret()
    in_frame = request.headers.get("sec-fetch-dest") in ("iframe", "frame")
    has_cookies = not in_frame or bool(read_frame_cookie(request, _PROBE_COOKIE))
    state = State(platform.id, int(now.timestamp()), not has_cookies, digest(secret))
    onward = launches.auth_url(platform, state, asked, public_url(request, "/lti/launch"))
    again = "/lti/login?" + urlencode({name: asked[name] for name in _OF_A_LOGIN if name in asked})
    reply: Response
    if has_cookies:
        reply = RedirectResponse(onward, 302)
        set_frame_cookie(request, reply, state.name, secret, LOGIN_SECONDS)
    elif "probed" not in asked:
        reply = see(f"{again}&probed=1")
        set_frame_cookie(request, reply, _PROBE_COOKIE, "1", LOGIN_SECONDS)
    else:
        reply = _storage_page(
            request, platform, state, asked, secret=secret, onward=onward, again=again
        )
    return reply


def _storage_page(
    request: Request, platform: Platform, state: State, sent: Mapping[str, str], **values: Any
) -> Response:
    frame, origin = sent.get("lti_storage_target"), origin_of(platform.auth_url)
    return render(request, "lti/storage.html", frame=frame, origin=origin, state=state, **values)


@router.post("/launch")
async def launch(request: Request, db: Db, now: Now) -> Response:
    sent = dict(await sent_fields(request))
    if "error" in sent:
        said = quoted(f"{sent['error']} {sent.get('error_description', '')}")
        raise ForbiddenError("The LMS refused the login: {said}", said=said)
    token, state = Token(sent.get("id_token", "")), State.read(sent.get("state", ""))

    def find() -> Platform:
        with db.reading() as session:
            platform = launches.platform_for_launch(session, state, token)
            visits.refuse_used(session, state.nonce)
            session.expunge(platform)
            return platform

    platform = await run_in_threadpool(find)
    checked = await launches.check(platform, state, token, own_url=public_url(request, ""), now=now)
    if not state.in_storage:
        held = read_frame_cookie(request, state.name)
    elif "held" in sent:
        await refuse_other_sites(request)  # only the page below may say what the storage holds
        held = sent["held"]
    else:
        return _storage_page(request, platform, state, sent, id_token=sent["id_token"])
    if not state.is_held_by(held):
        raise ForbiddenError(
            "This launch's state does not belong to this browser. Open the test from your course "
            "again. If that does not help, allow cookies, or ask for it to open in a new window."
        )
    return await run_in_threadpool(_accept, request, db, platform, checked, state, now)


def _accept(
    request: Request, db: Db, platform: Platform, checked: Launch, state: State, now: datetime
) -> Response:
    cookie = None if state.in_storage else read_frame_cookie(request, VISIT_COOKIE)
    new = visits.new_keys(platform, checked, cookie)
    with db.writing() as session:
        visit = visits.begin(session, platform, checked, new, now)
        is_unlinked = visit.teacher_subject and not teachers.account_of(session, visit)
    root = f"/lti/visits/{new.key}"
    reply = sign_in_page(request, root) if is_unlinked else see(root)
    if not state.in_storage:
        set_frame_cookie(request, reply, VISIT_COOKIE, new.secret)
        set_frame_cookie(request, reply, state.name, "", 0)
    return reply


@router.get("/register")
def ask_to_register(request: Request, db: Db, now: Now, invitation: str = "") -> Response:
    """Opening the link does not use it up, and calls nobody."""
    with db.reading() as session:
        registration.inviter(session, invitation, now)
    has_offer = "openid_configuration" in request.query_params
    site = origin_of(_offer(request).openid_configuration) if has_offer else None
    return render(request, "lti/register.html", site=site, added=None)


@router.post("/register")
async def register(request: Request, db: Db, now: Now, invitation: str = "") -> Response:
    await refuse_other_sites(request)
    own_url = public_url(request, "")
    added = await registration.register(db, invitation, _offer(request), own_url=own_url, now=now)
    acted(request)
    return render(request, "lti/register.html", site=None, added=added)


def _offer(request: Request) -> registration.Offer:
    names = registration.Offer.model_fields
    return parse(registration.Offer, {k: v for k, v in request.query_params.items() if k in names})
