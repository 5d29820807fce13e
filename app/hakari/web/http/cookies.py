"""Cookies. Over HTTPS their names get a prefix that a browser lets no plain HTTP reply set."""

from fastapi import Request, Response

from hakari.web.http.deps import is_https


def read_cookie(request: Request, name: str) -> str:
    """Empty if it is not there."""
    return request.cookies.get(_named(request, name), "")


def set_cookie(
    request: Request,
    reply: Response,
    name: str,
    value: str,
    *,
    path: str = "/",
    max_age: int | None = None,
) -> None:
    name, secure = _named(request, name), is_https(request.scope)
    reply.set_cookie(name, value, max_age, path=path, secure=secure, httponly=True, samesite="lax")


def delete_cookie(request: Request, reply: Response, name: str) -> None:
    set_cookie(request, reply, name, "", max_age=0)


def _named(request: Request, name: str) -> str:
    return f"__Secure-{name}" if is_https(request.scope) else name
