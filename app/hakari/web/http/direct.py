"""The few routes that an exam runs on, with a short way from a request to its endpoint.

FastAPI's general handling of parameters and replies costs more than an answer itself. A request
that is not plainly valid still goes that way, so errors and the OpenAPI document are FastAPI's.
"""

import inspect
from collections.abc import Awaitable, Callable
from typing import Any, get_type_hints
from urllib.parse import parse_qsl

from fastapi import Request, Response
from fastapi.routing import APIRoute, RouteContext, iter_route_contexts, request_response
from fastapi.security.base import SecurityBase
from pydantic import TypeAdapter, ValidationError
from starlette.requests import ClientDisconnect
from starlette.routing import Match
from starlette.types import ASGIApp, Receive, Scope, Send

from hakari.db.database import OUTAGES
from hakari.errors import UnavailableError
from hakari.web.http.forms import refuse_other_sites
from hakari.web.http.problems import retry_after
from hakari.web.http.templating import render

# It gives None for a request that is not plainly valid.
Handler = Callable[[Request], Awaitable[Response | None]]
ERROR = "hakari.error"  # in a scope: what its endpoint has raised already, on the shortcut


def find_route(scope: Scope) -> RouteContext | None:
    """For middleware, which runs before the router has chosen one."""
    for route in iter_route_contexts(scope["app"].routes):
        if scope["method"] in (route.methods or ()) and route.path_regex.match(scope["path"]):
            return route
    return None


class SmallRequest(Request):
    async def body(self) -> bytes:
        """As Starlette's, without its async generator, which costs more than the reading."""
        if not hasattr(self, "_body"):
            body, more = b"", True
            while more:
                message = await self.receive()
                if message["type"] == "http.disconnect":
                    raise ClientDisconnect
                body, more = body + message.get("body", b""), message.get("more_body", False)
            self._body = body
        return self._body


class DirectRoute(APIRoute):
    """Its endpoint is async, and takes only `request`, path parameters, a JSON body and a token.

    It has no other dependencies, so it goes on the application itself, in no included router.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.reply_to, general = self.direct_handler(), self.get_route_handler()

        async def app(scope: Scope, receive: Receive, send: Send) -> None:
            if ERROR in scope:
                raise scope.pop(ERROR)
            request = SmallRequest(scope, receive, send)

            async def in_full(_: Request) -> Response:
                return await general(request)  # this one holds the body that was read

            reply: ASGIApp = await self.reply_to(request) or request_response(in_full)
            await reply(scope, receive, send)

        self.app = app

    def matches(self, scope: Scope) -> tuple[Match, Scope]:
        """Every request is tried against these routes, so a miss must be quick."""
        return super().matches(scope) if self.path_regex.match(scope["path"]) else (Match.NONE, {})

    def direct_handler(self) -> Handler:
        hints = get_type_hints(self.endpoint)
        in_path = {name: TypeAdapter(hints[name]).validator for name in self.param_convertors}
        bodies = {
            field.name: TypeAdapter(hints[field.name]).validator
            for field in self.dependant.body_params
        }
        tokens: dict[str, Any] = {
            str(one.name): one.call
            for one in self.dependant.dependencies
            if isinstance(one.call, SecurityBase)
        }
        taken = inspect.signature(self.endpoint).parameters.keys()
        if self.dependencies or taken != {"request", *in_path, *bodies, *tokens}:
            raise TypeError(f"{self.name} takes what a DirectRoute cannot give: {list(taken)}")
        replies = TypeAdapter(self.response_model).serializer if self.response_model else None

        async def directly(request: Request) -> Response | None:
            if bodies and request.headers.get("content-type") != "application/json":
                return None
            values, path = {}, request.path_params
            try:
                for name, validator in in_path.items():
                    values[name] = validator.validate_python(path[name])
                for name, validator in bodies.items():
                    values[name] = validator.validate_json(await request.body())
            except ValidationError:
                return None
            for name, scheme in tokens.items():
                values[name] = await scheme(request)
            reply: Response = await self.endpoint(request=request, **values)
            if replies is None:
                return reply
            return Response(
                replies.to_json(reply), self.status_code or 200, None, "application/json"
            )

        return directly


async def sent_fields(request: Request) -> list[tuple[str, str]]:
    """The fields of a URL-encoded form that are not empty."""
    return parse_qsl((await request.body()).decode(errors="replace"))


async def offer_to_try_again(request: Request) -> Response:
    page = render(request, "attempts/try_again.html", status=503, fields=await sent_fields(request))
    page.headers.update(retry_after(503))
    return page


class ExamineeRoute(DirectRoute):
    """An examinee's page. During an outage, its form is kept and can be sent again."""

    def direct_handler(self) -> Handler:
        handle = super().direct_handler()

        async def or_offer_to_try_again(request: Request) -> Response | None:
            await refuse_other_sites(request)
            try:
                return await handle(request)
            except (UnavailableError, *OUTAGES):
                return await offer_to_try_again(request)

        return or_offer_to_try_again
