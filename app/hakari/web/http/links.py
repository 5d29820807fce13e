"""A test's link, as it is handed to examinees."""

from io import BytesIO
from ipaddress import ip_address
from urllib.parse import urlsplit

import segno
from fastapi import Request, Response

from hakari.models import Test
from hakari.web.http.deps import public_url

SVG = "image/svg+xml; charset=utf-8"


def link_to(request: Request, test: Test) -> str:
    return public_url(request, f"/t/{test.id}")


def qr_reply(request: Request, test: Test) -> Response:
    """On white, which a camera needs on a dark page too."""
    drawn = BytesIO()
    code = segno.make_qr(link_to(request, test), error="m")
    code.save(drawn, kind="svg", scale=8, light="white")
    return Response(drawn.getvalue(), media_type=SVG)


def links_are_local(request: Request) -> bool:
    """Whether a link would lead anyone else to their own computer, and not to this one."""
    host = urlsplit(public_url(request, "")).hostname or ""
    try:
        address = ip_address(host)
    except ValueError:
        return host.rstrip(".").rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified
