from fastapi import APIRouter

from hakari.services.audit import log
from hakari.services.audit.recording import Action
from hakari.web.http.auth import Me
from hakari.web.http.deps import Db
from hakari.web.http.lists import Listing, Paging

router = APIRouter(tags=["audit log"])


@router.get("/audit")
def list_events(
    db: Db, me: Me, paging: Paging, action: Action | None = None, bank_id: str | None = None
) -> Listing[log.Event]:
    """Newest first. A teacher reads what they did, and what was done to their banks."""
    with db.reading() as session:
        events = log.list_events(session, me, paging.window, action=action, bank_id=bank_id)
    return paging.listing(events, lambda event: event)
