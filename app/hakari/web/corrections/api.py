from typing import Annotated

from fastapi import APIRouter, Query

from hakari.services.banks import banks
from hakari.services.corrections.keys import Effect, correct_key, preview
from hakari.services.corrections.planning import NewKey
from hakari.services.items.reading import get_item
from hakari.web.http.deps import Db, Now
from hakari.web.http.rest import Me, Paging

router = APIRouter(tags=["results"])


@router.post("/banks/{bank_id}/items/{item_id}/key")
def correct_item_key(
    bank_id: str,
    item_id: str,
    new: NewKey,
    db: Db,
    me: Me,
    now: Now,
    paging: Paging,
    dry_run: Annotated[bool, Query(description="Only show who would be affected.")] = False,
) -> Effect:
    """Correct a key, and mark the stored answers again. The old results stay on record.

    limit and offset apply to affected, which is newest first.
    """
    if not dry_run:
        return correct_key(db, bank_id, item_id, new, paging.window, user=me, now=now)
    with db.reading() as session:
        item = get_item(session, banks.get_managed_bank(session, bank_id, me), item_id)
        return preview(session, item, new, paging.window, user=me, now=now)
