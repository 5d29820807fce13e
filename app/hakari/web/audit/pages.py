"""The audit log."""

from fastapi import APIRouter, Request, Response

from hakari.services.audit import log
from hakari.services.audit.recording import Action
from hakari.services.banks import banks
from hakari.web.http.deps import Db
from hakari.web.http.staff import Shown, Staff, page

router = APIRouter()


@router.get("/audit")
def audit(
    request: Request,
    db: Db,
    me: Staff,
    window: Shown,
    action: Action | None = None,
    bank_id: str | None = None,
) -> Response:
    with db.reading() as session:
        bank = None if bank_id is None else banks.get_bank(session, bank_id, me)
        events = log.list_events(session, me, window, action=action, bank=bank)
    return page(
        request, "audit/log.html", events=events, window=window, kind=action, bank_id=bank_id
    )
