"""Which of an item's earlier wordings a corrected key applies to."""

from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from hakari.models import BankItem, Revision
from hakari.questions.item import Content
from hakari.questions.keys import key_differs, options_line_up


@dataclass(frozen=True)
class History:
    """The revisions, by number, that ask the same question as the present one."""

    contents: dict[int, Content]
    counts_from: int  # where calibration may start, once all of them are marked alike

    def lining_up(self, key: Content) -> list[int]:
        """Those whose answers this key can mark."""
        return [number for number, old in self.contents.items() if options_line_up(old, key)]

    def keyed_otherwise(self, key: Content) -> list[int]:
        return [number for number, old in self.contents.items() if key_differs(old, key)]


def history_of(session: Session, item: BankItem, *, reach_back: bool) -> History:
    """An edit that changed only the key started the item afresh, yet left the question as it was.

    reach_back takes in the revisions before such an edit.
    """
    query = select(Revision.number, Revision.content).filter_by(item_pk=item.pk)
    every = {number: Content.model_validate(stored) for number, stored in session.execute(query)}
    first, fresh = item.counts_from, every[item.counts_from]
    while reach_back and first > 1 and _as_shown(every[first - 1]) == _as_shown(fresh):
        first -= 1
    # A fresh start with the same key had some other reason, which still holds.
    was_for_key = first < item.counts_from and key_differs(every[item.counts_from - 1], fresh)
    return History(
        {number: content for number, content in every.items() if number >= first},
        counts_from=first if was_for_key else item.counts_from,
    )


def _as_shown(content: Content) -> tuple[str, ...]:
    return (content.kind, content.stem, *(option.text for option in content.options))
