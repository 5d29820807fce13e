from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Header, Query, Response
from pydantic import BaseModel, Field, SkipValidation

from hakari.models import Flag
from hakari.questions.item import FlatItem, Item, parse_item, parse_items
from hakari.services.banks import banks
from hakari.services.fields import Input
from hakari.services.items import editing, flags, planning, reading, saving
from hakari.services.items.history import History, item_history
from hakari.services.items.searching import Search, search_items
from hakari.services.items.usage import Usage, item_usage
from hakari.web.http.deps import Db, Now
from hakari.web.http.rest import Listing, Me, Paging

router = APIRouter(prefix="/banks/{bank_id}/items", tags=["items"])

EXAMPLES = [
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
    suggested_option: int | None = Field(
        description="The one option that looks right, from 1 in the author's order."
    )
    suggested_answer: str | None = Field(description="The typed answer that looks right.")
    suggested_key: dict[str, Any] | None = Field(
        description="On any kind, the body to POST to the item's `key` to follow the suggestion.",
        examples=[{"answers": ["colour", "color"]}],
    )


class ItemOut(FlatItem):  # type: ignore[misc]
    """An item with its live parameters. It can be sent back as it is."""

    id: str
    revision: int
    answer_count: int
    flags: list[FlagOut]
    resting: bool
    retired: bool


class ItemChange(Input):
    retired: bool


def _flag_out(flag: Flag, item: Item) -> FlagOut:
    chosen = item.chosen(flag.suggested or {})
    return FlagOut(
        kind=flag.kind,
        detail=flag.detail,
        suggested_option=chosen[0] + 1 if chosen and item.single_choice else None,
        suggested_answer=item.typed(flag.suggested or {}),
        suggested_key=flags.suggested_key(flag, item),
    )


def item_out(record: reading.ItemRecord) -> ItemOut:
    return ItemOut(
        **dict(record.item),
        id=record.row.id,
        revision=record.row.revision,
        answer_count=record.answer_count,
        flags=[_flag_out(flag, record.item) for flag in record.flags],
        resting=record.resting,
        retired=record.row.retired_at is not None,
    )


EarlierAnswers = Annotated[
    planning.EarlierAnswers,
    Query(
        description="For edited items. `auto` keeps the answers unless the key changes, "
        "or it is another question."
    ),
]


@router.post("")
def save_items(
    bank_id: str,
    # parse_items checks these, and names each fault by its item.
    sent: Annotated[
        list[SkipValidation[FlatItem]], Body(examples=[EXAMPLES], max_length=planning.BANK_LIMIT)
    ],
    db: Db,
    me: Me,
    now: Now,
    earlier_answers: EarlierAnswers = "auto",
    only_new: Annotated[bool, Query(description="Refuse a known code with a 409.")] = False,
) -> saving.Saved:
    """Add items, all or nothing. A known code is updated, as a new revision."""
    with db.reading() as session:
        banks.get_managed_bank(session, bank_id, me)
    upload = saving.prepare(parse_items(sent))
    plan = saving.save_many(
        db, bank_id, upload, earlier_answers=earlier_answers, only_new=only_new, user=me, now=now
    )
    return saving.summarise(plan)


@router.get("")
def list_items(
    bank_id: str, search: Annotated[Search, Depends()], db: Db, me: Me, paging: Paging
) -> Listing[ItemOut]:
    """The items in use, or those in one `state`.

    Each word of `q` must be in the code, the topic, the stem, an option or a key.
    """
    with db.reading() as session:
        bank = banks.get_bank(session, bank_id, me)
        return paging.listing(search_items(session, bank, search, paging.window).page, item_out)


@router.get("/{item_id}")
def get_item(bank_id: str, item_id: str, reply: Response, db: Db, me: Me) -> ItemOut:
    """The reply's `ETag` is what an edit sends as `If-Match`."""
    with db.reading() as session:
        record = reading.get_record(session, banks.get_bank(session, bank_id, me), item_id)
        reply.headers["ETag"] = f'"{editing.version_of(record.row)}"'
        return item_out(record)


@router.put("/{item_id}")
def edit_item(
    bank_id: str,
    item_id: str,
    sent: Annotated[SkipValidation[FlatItem], Body(examples=EXAMPLES)],
    if_match: Annotated[str, Header(description="The `ETag` that the item was read with.")],
    reply: Response,
    db: Db,
    me: Me,
    now: Now,
    earlier_answers: EarlierAnswers = "auto",
) -> ItemOut:
    """Save one item, unless someone has changed it since you read it. That is a 409."""
    editing.save_edit(
        db,
        bank_id,
        item_id,
        parse_item(sent),
        version=if_match.removeprefix("W/").strip('"'),
        earlier_answers=earlier_answers,
        user=me,
        now=now,
    )
    return get_item(bank_id, item_id, reply, db, me)


@router.get("/{item_id}/statistics")
def item_statistics(bank_id: str, item_id: str, db: Db, me: Me) -> Usage:
    """How often each option was chosen, and the right answers at each ability."""
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, me)
        return item_usage(session, bank, reading.get_item(session, bank, item_id))


@router.get("/{item_id}/history", summary="Item history")
def history(bank_id: str, item_id: str, db: Db, me: Me) -> History:
    """The item's wordings, and the changes to its live parameters."""
    with db.reading() as session:
        bank = banks.get_managed_bank(session, bank_id, me)
        return item_history(session, reading.get_item(session, bank, item_id))


@router.post("/{item_id}/revisions/{number}/restore")
def restore_wording(bank_id: str, item_id: str, number: int, db: Db, me: Me, now: Now) -> ItemOut:
    """Save an earlier wording and its key again, as the newest revision."""
    editing.restore_wording(db, bank_id, item_id, number, user=me, now=now)
    with db.reading() as session:
        return item_out(reading.get_record(session, banks.get_bank(session, bank_id, me), item_id))


@router.patch("/{item_id}")
def retire_item(
    bank_id: str, item_id: str, change: ItemChange, db: Db, me: Me, now: Now
) -> ItemOut:
    """Retire an item, or bring it back. Its answers stay."""
    with db.writing() as session:
        bank = banks.lock_managed_bank(session, bank_id, me)
        row = reading.get_item(session, bank, item_id)
        saving.set_retired(session, bank, row, retired=change.retired, user=me, now=now)
        return item_out(reading.describe(session, bank, [row])[0])


@router.post("/{item_id}/serve-again")
def serve_again(bank_id: str, item_id: str, db: Db, me: Me, now: Now) -> ItemOut:
    """You have looked at the item and it is sound: dismiss its flags and end its rest."""
    with db.writing() as session:
        bank = banks.lock_managed_bank(session, bank_id, me)
        row = reading.get_item(session, bank, item_id)
        flags.serve_again(session, bank, row, now=now)
        return item_out(reading.describe(session, bank, [row])[0])
