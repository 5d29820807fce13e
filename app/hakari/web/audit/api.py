from fastapi import APIRouter

from hakari.services.audit import log
from hakari.services.audit.recording import Action
from hakari.services.banks import banks
from hakari.web.http.deps import Db
from hakari.web.http.rest import Listing, Me, Paging

router = APIRouter(tags=["audit log"])


@router.get("/audit")
def list_events(
    db: Db, me: Me, paging: Paging, action: Action | None = None, bank_id: str | None = None
) -> Listing[log.Event]:
    """Newest first. A teacher reads what they did, and what was done to their banks."""
    with db.reading() as session:
        bank = None if bank_id is None else banks.get_bank(session, bank_id, me)
        events = log.list_events(session, me, paging.window, action=action, bank=bank)
    return paging.listing(events, lambda event: event)
