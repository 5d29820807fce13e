"""The home page, the language switch and the API's own page."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from hakari.services import installation
from hakari.services.languages import LANGUAGES
from hakari.web.http.cookies import set_cookie
from hakari.web.http.deps import Db, Now
from hakari.web.http.forms import acted, local_path, see
from hakari.web.http.staff import visitor
from hakari.web.http.templating import LANGUAGE_COOKIE, language_of, render

router = APIRouter()

_YEAR = 365 * 24 * 3600


@router.get("/")
def home(request: Request, db: Db, now: Now) -> Response:
    with db.reading() as session:
        demo_id = installation.demo_test_id(session, language_of(request))
    return render(request, "site/home.html", demo_id=demo_id, me=visitor(request, db, now))


@router.post("/language")
async def choose_language(
    request: Request, language: Annotated[str, Form()], back: Annotated[str, Form()] = "/"
) -> Response:
    acted(request, False)
    reply = see(local_path(back))
    if language in LANGUAGES:
        set_cookie(request, reply, LANGUAGE_COOKIE, language, max_age=_YEAR)
    return reply


@router.get("/docs")
async def api_docs(request: Request) -> Response:
    return render(request, "site/api_docs.html")
