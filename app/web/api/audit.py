from fastapi import APIRouter

from app.services import audit_log
from app.services.audit import Action
from app.web.api.auth import Me
from app.web.api.lists import Listing, Paging
from app.web.deps import Db

router = APIRouter(tags=["audit log"])


@router.get("/audit")
def list_events(
    db: Db, me: Me, paging: Paging, action: Action | None = None, bank_id: str | None = None
) -> Listing[audit_log.Event]:
    """Newest first. A teacher reads what they did, and what was done to their banks."""
    with db.reading() as session:
        events = audit_log.list_events(session, me, paging.window, action=action, bank_id=bank_id)
    return paging.listing(events, lambda event: event)
