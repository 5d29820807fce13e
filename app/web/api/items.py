from typing import Annotated

from fastapi import APIRouter, Body, Query
from pydantic import BaseModel, SkipValidation

from app.questions.item import Item, parse_items
from app.services import banks
from app.services.fields import Input
from app.services.items import flags, reading, saving
from app.web.api.auth import Me
from app.web.api.lists import Listing, Paging
from app.web.deps import Db, Now

router = APIRouter(prefix="/banks/{bank_id}/items", tags=["items"])

_EXAMPLE = [
    {
        "code": "alg-14",
        "kind": "choice",
        "stem": "Solve $2x = 6$.",
        "options": [{"text": "$3$", "correct": True}, {"text": "$4$"}, {"text": "$12$"}],
        "difficulty": "easy",
    },
    {"code": "frac-2", "kind": "number", "stem": "What is $1/2 + 1/4$?", "answers": ["3/4"]},
]


class FlagOut(BaseModel):
    kind: str
    detail: str
    suggested_option: int | None  # counts from 1, in the author's order


class ItemOut(Item):
    """An item with its live parameters. It can be sent back as it is."""

    id: str
    revision: int
    answer_count: int
    flags: list[FlagOut]
    resting: bool
    retired: bool


class ItemChange(Input):
    retired: bool


def item_out(record: reading.ItemRecord) -> ItemOut:
    return ItemOut(
        **dict(record.item),
        id=record.row.id,
        revision=record.row.revision,
        answer_count=record.answer_count,
        flags=[
            FlagOut(
                kind=flag.kind,
                detail=flag.detail,
                suggested_option=None
                if flag.suggested_option is None
                else flag.suggested_option + 1,
            )
            for flag in record.flags
        ],
        resting=record.resting,
        retired=record.row.retired_at is not None,
    )


@router.post("")
def save_items(
    bank_id: str,
    # parse_items checks these, and names each fault by its item.
    sent: Annotated[
        list[SkipValidation[Item]], Body(examples=[_EXAMPLE], max_length=saving.BANK_LIMIT)
    ],
    db: Db,
    me: Me,
    now: Now,
    earlier_answers: Annotated[
        saving.EarlierAnswers,
        Query(description="For edited items. `auto` keeps the answers unless the key changes."),
    ] = "auto",
) -> saving.Saved:
    """Add items, all or nothing. A known code is updated, as a new revision."""
    with db.reading() as session:
        banks.get_managed_bank(session, bank_id, me)
    upload = saving.prepare(parse_items(sent))  # type: ignore[arg-type]
    with db.writing() as session:
        bank = banks.lock_managed_bank(session, bank_id, me)
        return saving.save_items(
            session, bank, upload, earlier_answers=earlier_answers, user=me, now=now
        )


@router.get("")
def list_items(
    bank_id: str, db: Db, me: Me, paging: Paging, retired: bool = False
) -> Listing[ItemOut]:
    """The items in use, or the retired ones."""
    with db.reading() as session:
        bank = banks.get_bank(session, bank_id, me)
        page = reading.list_items(session, bank, paging.window, retired=retired)
        return paging.listing(page, item_out)


@router.get("/{item_id}")
def get_item(bank_id: str, item_id: str, db: Db, me: Me) -> ItemOut:
    with db.reading() as session:
        bank = banks.get_bank(session, bank_id, me)
        row = reading.get_item(session, bank, item_id)
        return item_out(reading.describe(session, bank, [row])[0])


@router.patch("/{item_id}")
def retire_item(
    bank_id: str, item_id: str, change: ItemChange, db: Db, me: Me, now: Now
) -> ItemOut:
    """Retire an item, or bring it back. Its answers stay."""
    with db.writing() as session:
        bank = banks.lock_managed_bank(session, bank_id, me)
        row = reading.get_item(session, bank, item_id)
        saving.set_retired(bank, row, retired=change.retired, now=now)
        return item_out(reading.describe(session, bank, [row])[0])


@router.post("/{item_id}/serve-again")
def serve_again(bank_id: str, item_id: str, db: Db, me: Me, now: Now) -> ItemOut:
    """You have looked at the item and it is sound: dismiss its flags and end its rest."""
    with db.writing() as session:
        bank = banks.lock_managed_bank(session, bank_id, me)
        row = reading.get_item(session, bank, item_id)
        flags.serve_again(session, bank, row, now=now)
        return item_out(reading.describe(session, bank, [row])[0])
