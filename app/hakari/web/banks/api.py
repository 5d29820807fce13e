"""Banks and their sharing, over REST."""

from typing import Annotated

from fastapi import APIRouter, Body
from pydantic import BaseModel

from hakari.models import Bank, User
from hakari.services.banks import banks, sharing
from hakari.services.fields import Input, Name
from hakari.services.items.saving import copy_bank
from hakari.web.http.deps import Db, Now
from hakari.web.http.rest import Listing, Me, Paging

router = APIRouter(tags=["banks"])


class BankOut(BaseModel):
    id: str
    name: str
    item_count: int
    starter: bool
    auto_calibrate: bool
    needs_approval: bool
    live_set_id: str


class CopyIn(Input):
    name: Name | None = None


def bank_out(bank: Bank, item_count: int) -> BankOut:
    return BankOut(
        id=bank.id,
        name=bank.name,
        item_count=item_count,
        starter=bank.starter_language is not None,
        auto_calibrate=bank.auto_calibrate,
        needs_approval=bank.needs_approval,
        live_set_id=bank.live_set_id,
    )


@router.post("/banks", status_code=201)
def create_bank(
    new: Annotated[banks.NewBank, Body(examples=[{"name": "Algebra"}])], db: Db, me: Me, now: Now
) -> BankOut:
    """An empty bank. With `auto_calibrate` off, it is calibrated only when you ask."""
    with db.writing() as session:
        return bank_out(banks.create_bank(session, new, owner=me, now=now), item_count=0)


@router.get("/banks")
def list_banks(db: Db, me: Me, paging: Paging) -> Listing[BankOut]:
    """Your banks, those shared with you, and the starter bank."""
    with db.reading() as session:
        page = banks.list_banks(session, me, paging.window)
        return paging.listing(page, lambda row: bank_out(*row))


@router.get("/banks/{bank_id}")
def get_bank(bank_id: str, db: Db, me: Me) -> BankOut:
    with db.reading() as session:
        bank = banks.get_bank(session, bank_id, me)
        return bank_out(bank, banks.count_items(session, bank))


@router.patch("/banks/{bank_id}")
def change_bank(bank_id: str, change: banks.BankChange, db: Db, me: Me) -> BankOut:
    with db.writing() as session:
        bank = banks.lock_managed_bank(session, bank_id, me)
        banks.change_bank(bank, change)
        return bank_out(bank, banks.count_items(session, bank))


@router.post("/banks/{bank_id}/copies", status_code=201, summary="Copy bank")
def copy(bank_id: str, db: Db, me: Me, now: Now, wanted: CopyIn | None = None) -> BankOut:
    """A bank of your own with the same items and parameters, and none of the answers."""
    copy_id = copy_bank(db, bank_id, name=wanted.name if wanted else None, user=me, now=now)
    return get_bank(copy_id, db, me)


@router.delete("/banks/{bank_id}", status_code=204)
def delete_bank(bank_id: str, db: Db, me: Me, now: Now) -> None:
    """Delete a bank that no test uses, with its items and imported answers. For its owner."""
    with db.writing() as session:
        banks.delete_bank(session, bank_id, user=me, now=now)


class ShareOut(BaseModel):
    user_id: str
    name: str


def share_out(colleague: User) -> ShareOut:
    return ShareOut(user_id=colleague.id, name=colleague.name)


@router.get("/banks/{bank_id}/shares")
def list_shares(bank_id: str, db: Db, me: Me, paging: Paging) -> Listing[ShareOut]:
    """The colleagues with whom the bank is shared."""
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, me)
        return paging.listing(sharing.list_colleagues(session, bank, paging.window), share_out)


@router.post("/banks/{bank_id}/shares", status_code=201)
def share_bank(bank_id: str, new: sharing.NewShare, db: Db, me: Me, now: Now) -> ShareOut:
    """Let a colleague use and change the bank. For its owner and admins."""
    with db.writing() as session:
        return share_out(sharing.share(session, bank_id, new, user=me, now=now))


@router.delete("/banks/{bank_id}/shares/{user_id}", status_code=204)
def stop_sharing(bank_id: str, user_id: str, db: Db, me: Me, now: Now) -> None:
    """The colleague keeps the tests that they have made. For the owner and admins."""
    with db.writing() as session:
        sharing.stop(session, bank_id, user_id, user=me, now=now)
