"""One question's page: how it looks, how it is answered, and what it has been."""

import numpy as np
from fastapi import APIRouter, Request, Response
from markupsafe import Markup

from hakari.irt.models.parameters import Parameters
from hakari.messages import Message
from hakari.questions.item import Item
from hakari.reports.figures import Figures
from hakari.services.attempts.caches import render_item
from hakari.services.banks import banks
from hakari.services.calibration.fairness import wronged_group
from hakari.services.items import editing, flags, reading, saving
from hakari.services.items.history import item_history
from hakari.services.items.usage import AbilityGroup, item_usage
from hakari.web.http.deps import Db, Now
from hakari.web.http.staff import Shown, Staff, done, page
from hakari.web.http.templating import gettext_of

router = APIRouter(prefix="/banks/{bank_id}/items/{item_id}")


@router.get("")
def item(
    bank_id: str, item_id: str, request: Request, db: Db, me: Staff, window: Shown
) -> Response:
    with db.reading() as session:
        bank = banks.get_bank(session, bank_id, me)
        record = reading.get_record(session, bank, item_id)
        manages = banks.may_manage(bank, me)
        usage = item_usage(session, bank, record.row) if manages else None
        history = item_history(session, record.row) if manages else None
        wronged = wronged_group(session, bank.id, record.flags, me)
    return page(
        request,
        "items/item.html",
        bank=bank,
        manages=manages,
        record=record,
        usage=usage,
        history=history,
        wronged=wronged,
        window=window,
        curve=_curve(request, record.item, usage.groups if usage else []),
        word=render_item,
    )


@router.post("/retire")
def retire(bank_id: str, item_id: str, request: Request, db: Db, me: Staff, now: Now) -> Response:
    _set_retired(db, bank_id, item_id, me, now, retired=True)
    return done(request, f"/banks/{bank_id}/items/{item_id}", Message("The question was retired."))


@router.post("/restore")
def restore(bank_id: str, item_id: str, request: Request, db: Db, me: Staff, now: Now) -> Response:
    _set_retired(db, bank_id, item_id, me, now, retired=False)
    back = Message("The question is in use again.")
    return done(request, f"/banks/{bank_id}/items/{item_id}", back)


@router.post("/revisions/{number}/restore")
def restore_wording(
    bank_id: str, item_id: str, number: int, request: Request, db: Db, me: Staff, now: Now
) -> Response:
    editing.restore_wording(db, bank_id, item_id, number, user=me, now=now)
    restored = Message("Version {number} is in use again.", number=number)
    return done(request, f"/banks/{bank_id}/items/{item_id}", restored)


@router.post("/serve-again")
def serve_again(
    bank_id: str, item_id: str, request: Request, db: Db, me: Staff, now: Now
) -> Response:
    with db.writing() as session:
        bank = banks.lock_managed_bank(session, bank_id, me)
        flags.serve_again(session, bank, reading.get_item(session, bank, item_id), now=now)
    served = Message("The question is asked as usual, and its warnings are dismissed.")
    return done(request, f"/banks/{bank_id}/items/{item_id}", served)


def _set_retired(db: Db, bank_id: str, item_id: str, me: Staff, now: Now, *, retired: bool) -> None:
    with db.writing() as session:
        bank = banks.lock_managed_bank(session, bank_id, me)
        row = reading.get_item(session, bank, item_id)
        saving.set_retired(session, bank, row, retired=retired, user=me, now=now)


def _curve(request: Request, item: Item, groups: list[AbilityGroup]) -> Markup:
    a, b, c = np.array([[item.a], [item.b], [item.c]], float)
    return Figures(gettext_of(request)).item_curve(
        item.code,
        Parameters.of(a, b, c, [item.steps]),
        np.array([group.theta for group in groups]),
        np.array([group.observed for group in groups]),
        legend=bool(groups),
        height=190,
    )
