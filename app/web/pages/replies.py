"""Redirects and cookies."""

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from app.web.deps import public_url


def see(path: str) -> RedirectResponse:
    return RedirectResponse(path, status_code=303)


def local_path(wanted: str) -> str:
    """A visitor's "go back to", which must not lead to another site."""
    is_local = wanted.startswith("/") and not wanted.startswith(("//", "/\\"))
    return wanted if is_local and wanted.isprintable() else "/"


def set_cookie(
    request: Request,
    reply: Response,
    name: str,
    value: str,
    *,
    path: str = "/",
    max_age: int | None = None,
) -> None:
    secure = public_url(request, "").startswith("https:")
    reply.set_cookie(name, value, max_age, path=path, secure=secure, httponly=True, samesite="lax")
