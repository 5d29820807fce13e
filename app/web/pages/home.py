"""The home page, the language switch and the API's own page."""

from typing import Annotated

from fastapi import APIRouter, Form, Request, Response

from app.services import starter
from app.services.languages import LANGUAGES
from app.web.cookies import set_cookie
from app.web.deps import Db, Now
from app.web.pages.replies import acted, local_path, see
from app.web.pages.staff import visitor
from app.web.templating import LANGUAGE_COOKIE, language_of, render

router = APIRouter()

_YEAR = 365 * 24 * 3600


@router.get("/")
def home(request: Request, db: Db, now: Now) -> Response:
    with db.reading() as session:
        demo_id = starter.demo_test_id(session, language_of(request))
    return render(request, "home.html", demo_id=demo_id, me=visitor(request, db, now))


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
    return render(request, "api_docs.html")
