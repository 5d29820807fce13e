"""For whatever watches over the service."""

from fastapi import APIRouter
from sqlalchemy import select

from app.web.deps import Db

router = APIRouter(tags=["health"])


@router.get("/healthz")
def health(db: Db) -> dict[str, str]:
    """200 while the service and its database answer."""
    with db.snapshot() as connection:
        connection.execute(select(1))
    return {"status": "ok"}
