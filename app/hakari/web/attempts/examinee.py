"""What the examinee's pages share: a quick route, and a form that outlives an outage."""

from urllib.parse import parse_qsl

from fastapi import Request, Response

from hakari.db.database import OUTAGES
from hakari.errors import UnavailableError
from hakari.web.http.direct import DirectRoute, Handler
from hakari.web.http.forms import refuse_other_sites
from hakari.web.http.problems import retry_after
from hakari.web.http.templating import render


async def sent_fields(request: Request) -> list[tuple[str, str]]:
    """Those of a plain form that are not empty."""
    return parse_qsl((await request.body()).decode(errors="replace"))


async def offer_to_try_again(request: Request) -> Response:
    page = render(request, "attempts/try_again.html", status=503, fields=await sent_fields(request))
    page.headers.update(retry_after(503))
    return page


class ExamineeRoute(DirectRoute):
    def get_route_handler(self) -> Handler:
        handle = super().get_route_handler()

        async def or_offer_to_try_again(request: Request) -> Response:
            await refuse_other_sites(request)
            try:
                return await handle(request)
            except (UnavailableError, *OUTAGES):
                return await offer_to_try_again(request)

        return or_offer_to_try_again
