"""The audit log."""

from fastapi import APIRouter, Request, Response

from app.services import audit_log
from app.services.audit import Action
from app.web.deps import Db
from app.web.pages.staff import Shown, Staff, page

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
        events = audit_log.list_events(session, me, window, action=action, bank_id=bank_id)
    return page(
        request, "accounts/audit.html", events=events, window=window, kind=action, bank_id=bank_id
    )
