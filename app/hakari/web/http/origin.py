"""Refuses a form that another site makes a browser send, with or without a login."""

from fastapi import Request

from hakari.errors import ForbiddenError
from hakari.web.http.deps import public_url


async def refuse_other_sites(request: Request) -> None:
    """A request with neither header comes from a program, which carries nobody's cookies."""
    if request.method in ("GET", "HEAD"):
        return
    # Browsers send the first only to HTTPS and to loopback.
    site, origin = request.headers.get("sec-fetch-site"), request.headers.get("origin")
    if site is not None:
        ours = site in ("same-origin", "none")
    else:
        hosts = (request.headers.get("host", "").lower(), _host(public_url(request, "")))
        ours = origin is None or _host(origin) in hosts
    if not ours:
        raise ForbiddenError("This form was sent from another site. Open the page here instead.")


def _host(origin: str) -> str:
    return origin.rpartition("://")[2].lower()
