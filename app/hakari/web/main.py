"""The web application."""

from collections.abc import Callable
from datetime import UTC, datetime
from functools import cached_property
from importlib.metadata import version
from typing import Any

from fastapi import FastAPI
from starlette.types import ASGIApp

from hakari.config import Settings
from hakari.db.batching import Writer
from hakari.db.database import Database
from hakari.web import lti, routes
from hakari.web.attempts import api as attempts
from hakari.web.attempts import attempt, entrance
from hakari.web.http import openapi, problems
from hakari.web.http.deps import Site
from hakari.web.http.idempotency import Idempotency
from hakari.web.http.metrics import RequestMetrics
from hakari.web.http.middleware import Limits, Monitoring
from hakari.web.http.shortcut import Shortcut
from hakari.web.site import assets, monitoring


class _Application(FastAPI):
    def build_middleware_stack(self) -> ASGIApp:
        """Outside all other middleware, to see the reply to an unforeseen error too."""
        general = super().build_middleware_stack()
        return Monitoring(Shortcut(general, self.routes), self.state.metrics)

    def openapi(self) -> dict[str, Any]:
        return self._document

    @cached_property
    def _document(self) -> dict[str, Any]:
        return openapi.tidy(super().openapi())


def create_app(
    settings: Settings,
    database: Database,
    clock: Callable[[], datetime] = lambda: datetime.now(UTC),
) -> FastAPI:
    app = _Application(
        title="hakari",
        version=version("hakari"),
        description=openapi.DESCRIPTION,
        openapi_tags=openapi.TAGS,
        docs_url=None,  # FastAPI's own pages load from a CDN
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False},
    )
    app.state.site = Site(settings, database, Writer(database), clock)
    app.state.metrics = RequestMetrics.shared_by(1)[0]
    # Routes are tried in order, and each level of included routers takes time. Exams run on these.
    for router in (attempts.router, attempt.router, entrance.router, assets.router, lti.ATTEMPTS):
        app.routes.extend(router.routes)
    for router in (lti.OPEN, lti.VISITS, routes.api, routes.pages, monitoring.router):
        app.include_router(router)
    problems.install(app)
    app.add_middleware(Limits)
    # Inside the handlers of errors, so that its own are shown like any route's.
    app.router.middleware_stack = Idempotency(app.router.middleware_stack)
    return app
