from fastapi import APIRouter
from pydantic import BaseModel

from hakari.models import User
from hakari.services.banks import banks, sharing
from hakari.web.http.auth import Me
from hakari.web.http.deps import Db, Now
from hakari.web.http.lists import Listing, Paging

router = APIRouter(prefix="/banks/{bank_id}/shares", tags=["banks"])


class ShareOut(BaseModel):
    user_id: str
    name: str


def share_out(colleague: User) -> ShareOut:
    return ShareOut(user_id=colleague.id, name=colleague.name)


@router.get("")
def list_shares(bank_id: str, db: Db, me: Me, paging: Paging) -> Listing[ShareOut]:
    """The colleagues with whom the bank is shared."""
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, me)
        return paging.listing(sharing.list_colleagues(session, bank, paging.window), share_out)


@router.post("", status_code=201)
def share_bank(bank_id: str, new: sharing.NewShare, db: Db, me: Me, now: Now) -> ShareOut:
    """Let a colleague use and change the bank. For its owner and admins."""
    with db.writing() as session:
        return share_out(sharing.share(session, bank_id, new, user=me, now=now))


@router.delete("/{user_id}", status_code=204)
def stop_sharing(bank_id: str, user_id: str, db: Db, me: Me, now: Now) -> None:
    """The colleague keeps the tests that they have made. For the owner and admins."""
    with db.writing() as session:
        sharing.stop(session, bank_id, user_id, user=me, now=now)
