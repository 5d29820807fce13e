"""Being shown inside an LMS. Only what is served under /lti/ may be framed, or has such cookies."""

from fastapi import Request, Response

from hakari.web.http.deps import is_https

FRAMED = "/lti/"
VISIT_COOKIE = "hakari_visit"

# MathML and emphasis need style attributes. Authors' other styles are dropped in rendering.
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; style-src-attr 'unsafe-inline'; "
    "img-src 'self' data:; media-src 'self' data:; font-src 'self'; connect-src 'self'; "
    "form-action {form_action}; base-uri 'none'; frame-ancestors {ancestors}"
)


def policy(*, framed: bool, form_action: str = "'self'") -> str:
    """Any site may frame: a Canvas has its school's own address, which no registration gives.

    What can be clicked there has an address that the framing site does not know.
    """
    return _POLICY.format(form_action=form_action, ancestors="*" if framed else "'none'")


def root_of(request: Request) -> str:
    """What an examinee's addresses begin with: their visit from an LMS, or nothing."""
    key = request.scope.get("path_params", {}).get("visit_key")
    return f"{FRAMED}visits/{key}" if key and key.isalnum() else ""


def visit_secret(request: Request) -> str:
    return read_frame_cookie(request, VISIT_COOKIE) or request.path_params["visit_key"]


def read_frame_cookie(request: Request, name: str) -> str:
    return next(filter(None, map(request.cookies.get, _names(request, name))), "")


def set_frame_cookie(
    request: Request, reply: Response, name: str, value: str, max_age: int | None = None
) -> None:
    """Partitioned, which browsers that block third-party cookies still keep for one LMS."""
    secure, *plain = _names(request, name)
    rest = f"={value}; Path={FRAMED}; HttpOnly" + (
        "" if max_age is None else f"; Max-Age={max_age}"
    )
    reply.headers.append("set-cookie", f"{secure}{rest}; Secure; SameSite=None; Partitioned")
    for one in plain:
        reply.headers.append("set-cookie", one + rest)


def _names(request: Request, name: str) -> list[str]:
    """Over HTTP on loopback, some clients keep only a Secure cookie in a frame, and some never."""
    return [f"__Secure-{name}"] if is_https(request.scope) else [f"{name}_framed", name]
