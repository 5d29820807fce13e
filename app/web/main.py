"""The web application."""

from collections.abc import Callable
from datetime import UTC, datetime
from importlib.metadata import version

from fastapi import FastAPI

from app.config import Settings
from app.db.database import Database
from app.db.writer import Writer
from app.web import api, assets, health, pages, problems
from app.web.deps import Site
from app.web.guards import Guards

DESCRIPTION = """
Send `Authorization: Bearer TOKEN`. A teacher's or admin's token comes from
`hakari token create NAME`; an attempt has a token of its own, given when it starts.

Errors are RFC 9457 problem details. A list is `{"data": [...], "next": URL or null}`.
"""


def create_app(
    settings: Settings,
    database: Database,
    clock: Callable[[], datetime] = lambda: datetime.now(UTC),
) -> FastAPI:
    app = FastAPI(
        title="hakari",
        version=version("hakari"),
        description=DESCRIPTION,
        docs_url=None,  # FastAPI's own pages load from a CDN
        redoc_url=None,
    )
    app.state.site = Site(settings, database, Writer(database), clock)
    for router in (api.router, pages.router, health.router, assets.router):
        app.include_router(router)
    problems.install(app)
    app.add_middleware(Guards)
    return app


def serve_app() -> FastAPI:
    """What each web process runs, on a database that `hakari serve` has made ready."""
    settings = Settings()
    return create_app(settings, Database.from_settings(settings))
