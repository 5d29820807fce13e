"""The dependencies that routes take: the settings, the database and the time.

A route opens its own transaction, so that the commit plainly comes before the reply and no write
lock is held while a request waits for a thread. What needs no thread is async.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Annotated

from fastapi import Depends, Form, Request
from starlette.types import Scope

from hakari.config import Settings
from hakari.db.batching import Reader, Writer
from hakari.db.database import Database


@dataclass(frozen=True)
class Site:
    settings: Settings
    database: Database
    writer: Writer
    clock: Callable[[], datetime]

    @cached_property
    def reader(self) -> Reader:
        return Reader(self.database)


def site_of(request: Request) -> Site:
    site: Site = request.scope["app"].state["site"]
    return site


def public_url(request: Request, path: str) -> str:
    """An address to hand to someone else."""
    base = site_of(request).settings.public_url or str(request.base_url)
    return base.rstrip("/") + path


def is_https(scope: Scope) -> bool:
    """Whether people reach the service by HTTPS, whatever a proxy passes on."""
    site: Site = scope["app"].state["site"]
    return (site.settings.public_url or scope["scheme"]).startswith("https")


async def _database(request: Request) -> Database:
    return site_of(request).database


async def _now(request: Request) -> datetime:
    return site_of(request).clock()


Db = Annotated[Database, Depends(_database)]
Now = Annotated[datetime, Depends(_now)]
Typed = Annotated[str, Form()]
