"""Which answers a corrected key applies to. It writes nothing, so it serves the preview too."""

from dataclasses import dataclass

import numpy as np
from pydantic import ConfigDict, Field
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from hakari.errors import ConflictError
from hakari.models import BankItem, ImportedAnswers, Revision, Step
from hakari.questions.item import Content, Item, KeyFields, parse_item
from hakari.services.attempts.caches import get_rendered
from hakari.services.corrections.remarking import mark_imported
from hakari.services.fields import Input
from hakari.services.items.passages import with_texts


class NewKey(Input, KeyFields):  # type: ignore[misc]
    """Whatever is left out stays as it is."""

    model_config = ConfigDict(
        extra="allow",  # the item's kind refuses the fields that it does not know
        json_schema_extra={
            "additionalProperties": False,
            "examples": [{"options": [3], "revision": 1}],
        },
    )

    explanation: str | None = None
    revision: int | None = Field(
        default=None, description="The preview's. If the item has changed since, it is a 409."
    )
    reach_back: bool = Field(
        default=True, description="Also mark the answers from before an edit of the key alone."
    )
    keep_imported_marks: bool = Field(
        default=False,
        description="Imported marks that do not say what was chosen are set aside, unless you "
        "know that they were made by the right key.",
    )


@dataclass(frozen=True)
class CorrectionPlan:
    """revision is the item's, before the correction. The answers to revisions are marked again."""

    key: Item
    revision: int
    is_new: bool
    key_differs: bool  # from some revision's, which a new explanation alone does not
    revisions: list[int]
    counts_from: int
    imported_marks: dict[ImportedAnswers, bytes]
    set_aside: list[ImportedAnswers]
    left_alone: int

    def imported_changes(self, since_revision: int = 0) -> int:
        return sum(
            int((np.frombuffer(column.marks, "i1") != np.frombuffer(marks, "i1")).sum())
            for column, marks in self.imported_marks.items()
            if column.revision >= since_revision
        )


def check_revision(item: BankItem, revision: int | None, *, is_busy: bool = False) -> None:
    if is_busy or revision not in (None, item.revision):
        raise ConflictError(
            "This question was changed in the meantime. Look at it again, and preview once more."
        )


def keyed_item(session: Session, item: BankItem, new: NewKey) -> Item:
    """The item as it will be, checked like any other."""
    present = get_rendered(session.connection(), item.bank_id, item.pk, item.revision).content
    settings = {"revision", "reach_back", "keep_imported_marks"}
    raw = present.corrected(new.model_dump(exclude=settings, exclude_none=True))
    return parse_item({**raw, "code": item.code, "topic": item.topic})


def plan_correction(session: Session, item: BankItem, key: Item, new: NewKey) -> CorrectionPlan:
    contents, counts_from = _same_question(session, item, reach_back=new.reach_back)
    revisions = [
        number
        for number, old in contents.items()
        if bool(old.variables) == bool(key.variables) and key.can_mark(old)
    ]
    other_keys = [number for number, old in contents.items() if not key.same_key(old)]

    # Marks out of another maximum cannot count unless they are marked again.
    resized = {number for number in other_keys if contents[number].max_marks != key.max_marks}
    trusted = {*other_keys} - resized if new.keep_imported_marks else set()

    imported_marks, set_aside = {}, []
    columns = select(ImportedAnswers).filter_by(item_pk=item.pk)
    for column in session.scalars(columns.where(ImportedAnswers.revision.in_(contents))):
        marks = mark_imported(column, key) if column.revision in revisions else None
        if marks is not None:
            imported_marks[column] = marks
        elif column.revision in other_keys and column.revision not in trusted:
            set_aside.append(column)

    cannot_mark = select(func.count(), func.max(Step.revision)).where(
        Step.item_pk == item.pk, Step.counted, Step.revision.in_({*other_keys} - {*revisions})
    )
    left_alone, latest = session.execute(cannot_mark).one()
    return CorrectionPlan(
        key,
        revision=item.revision,
        is_new=key.stored() != contents[item.revision].stored(),
        key_differs=bool(other_keys),
        revisions=revisions,
        counts_from=max(counts_from, max([latest or 0, *resized.difference(revisions)]) + 1),
        imported_marks=imported_marks,
        set_aside=set_aside,
        left_alone=left_alone,
    )


def _same_question(
    session: Session, item: BankItem, *, reach_back: bool
) -> tuple[dict[int, Content], int]:
    """The revisions that ask the present question, and the item's counts_from after a correction.

    An edit of the key alone restarted the item's calibration, but left the question as it was.
    reach_back includes the revisions before such an edit.
    """
    query = select(Revision.number, Revision.content).filter_by(item_pk=item.pk)
    stored = dict(session.execute(query).all())
    whole = with_texts(session.connection(), item.bank_id, list(stored.values()))
    every = dict(zip(stored, map(Content.model_validate, whole), strict=True))
    first, fresh = item.counts_from, every[item.counts_from]
    while reach_back and first > 1 and _as_shown(every[first - 1]) == _as_shown(fresh):
        first -= 1
    # If the key was the same, calibration restarted for some other reason, which still holds.
    was_for_key = first < item.counts_from and not fresh.same_key(every[item.counts_from - 1])
    contents = {number: content for number, content in every.items() if number >= first}
    return contents, first if was_for_key else item.counts_from


def _as_shown(content: Content) -> tuple[str | None, ...]:
    passage = content.passage.text if content.passage else None
    return (content.kind, passage, content.stem, *content.option_texts)
