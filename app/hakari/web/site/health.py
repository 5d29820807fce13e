"""For whatever watches over the service."""

from fastapi import APIRouter
from sqlalchemy import select

from hakari.services import installation
from hakari.web.http.deps import Db
from hakari.web.http.problems import REFUSALS

router = APIRouter(tags=["health"], responses={"503": REFUSALS["503"]})


@router.get("/livez")
async def live() -> dict[str, str]:
    """200 while this process answers, whatever the state of the database."""
    return {"status": "ok"}


@router.get("/healthz")
def health(db: Db) -> dict[str, str]:
    """200 while the service and its database answer."""
    with db.snapshot() as connection:
        connection.execute(select(1))
    return {"status": "ok"}


@router.get("/readyz")
def ready(db: Db) -> dict[str, str]:
    """200 while an answer can be stored: the database has the right schema, and takes writes."""
    installation.check_ready(db)
    return {"status": "ok"}
