"""Takes a plain request for a direct route past FastAPI's middleware and its router.

Whatever needs one of them, such as a large body, a form's key or an error, goes the general way.
"""

from collections import defaultdict
from collections.abc import Iterable

from starlette.routing import BaseRoute
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hakari.web.http.direct import ERROR, DirectRoute, SmallRequest
from hakari.web.http.idempotency import FORM_KEY
from hakari.web.http.middleware import is_within_limits


class Shortcut:
    def __init__(self, general: ASGIApp, routes: Iterable[BaseRoute]) -> None:
        self.app = general
        self._routes: dict[str, list[DirectRoute]] = defaultdict(list)
        for route in routes:
            if isinstance(route, DirectRoute):
                for method in route.methods or ():
                    self._routes[method].append(route)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        for route in self._routes.get(scope.get("method", ""), ()):
            if (found := route.path_regex.match(scope["path"])) and is_within_limits(scope):
                break
        else:
            await self.app(scope, receive, send)
            return
        scope["route"], scope["path_params"] = route, found.groupdict()
        request, body = SmallRequest(scope, receive, send), b""
        try:
            body = await request.body()
            reply = None if FORM_KEY.search(body) else await route.reply_to(request)
        except Exception as error:
            scope[ERROR], reply = error, None
        if reply is None:
            await self.app(scope, _again(body, receive), send)
        else:
            await reply(scope, receive, send)


def _again(body: bytes, receive: Receive) -> Receive:
    read: list[Message] = [{"type": "http.request", "body": body}]

    async def receive_again() -> Message:
        return read.pop() if read else await receive()

    return receive_again
