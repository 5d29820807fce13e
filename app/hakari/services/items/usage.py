"""How an item has been answered, in attempts and in imported files."""

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any

import numpy as np
from sqlalchemy import Text, cast, func, select
from sqlalchemy.orm import Session

from hakari.irt.data import Ints, Responses
from hakari.irt.diagnostics.curves import item_fit
from hakari.library.entries import Entry, parameters_of
from hakari.models import Bank, BankItem, ImportedAnswers, ResponseImport, Revision, Step
from hakari.questions.comparing import replaced_options
from hakari.questions.item import Content
from hakari.questions.variants.varied import values_text
from hakari.services.banks.imported_answers import counting_columns, unpack
from hakari.services.banks.parameter_sets import read_entries

_MOST_TYPED, _MOST_OF_A_PART = 10, 4
# The curve is set against a sample: the latest attempts, and people spread over the latest files.
_PEOPLE_A_SOURCE = 1000
_MOST_FILES = 3
_CELLS_A_FILE = 1_000_000


@dataclass(frozen=True)
class Typed:
    text: str
    correct: bool
    count: int


@dataclass(frozen=True)
class PartUsage:
    """One gap or pair, with its commonest answers. An empty text is a part that was left out."""

    name: str
    answers: int
    right: int
    given: list[Typed]


@dataclass(frozen=True)
class AbilityGroup:
    """Examinees of about one ability: their share of the marks, and the curve's."""

    theta: float
    observed: float
    expected: float


@dataclass
class Usage:
    """chosen is by option, in the author's order, and typed holds the commonest replies.

    Of the answers, unknown have only a mark: they come from a file of marks, or were given to
    options that have since been rearranged or replaced. Imported counts those that came from files.
    by_marks counts the answers with each number of marks, from 0, and right those with them all.
    """

    chosen: list[int]
    by_marks: list[int]
    answers: int = 0
    right: int = 0
    imported: int = 0
    skipped: int = 0
    unknown: int = 0
    typed: list[Typed] = field(default_factory=list)
    parts: list[PartUsage] = field(default_factory=list)
    groups: list[AbilityGroup] = field(default_factory=list)


def item_usage(session: Session, bank: Bank, row: BankItem) -> Usage:
    query = select(Revision).where(Revision.item_pk == row.pk, Revision.number >= row.counts_from)
    contents = {one.number: Content.model_validate(one.content) for one in session.scalars(query)}
    content = contents[row.revision]
    kept = {number: _options_kept(one, content) for number, one in contents.items()}
    files = session.scalars(
        select(ImportedAnswers)
        .where(ImportedAnswers.item_pk == row.pk, ImportedAnswers.revision >= row.counts_from)
        .join(ResponseImport)
        .order_by(ResponseImport.created_at.desc())
    ).all()
    usage = Usage(
        [0] * len(content.option_texts) * bool(content.right_options), [0] * (content.max_marks + 1)
    )
    _count_steps(session, row, contents, kept, usage)
    for column in files:
        _count_column(column, kept[column.revision] if content.single_choice else [], usage)
    usage.right = usage.by_marks[-1]
    if usage.answers:
        live = read_entries(session, bank.live_set_id)
        samples = (_sample_of_file(session, column) for column in files[:_MOST_FILES])
        usage.groups = list(_groups([_sample_of_attempts(session, row), *samples], row.pk, live))
    return usage


def _options_kept(old: Content, new: Content) -> list[int]:
    """The places at which whoever chose among the old options saw what is there now."""
    places = set(range(len(new.option_texts))) if old.kind == new.kind else set()
    return sorted(places - replaced_options(old, new))


def _count_steps(
    session: Session,
    row: BankItem,
    contents: dict[int, Content],
    kept: dict[int, list[int]],
    usage: Usage,
) -> None:
    varies = any(one.variables for one in contents.values())
    as_shown = [cast(Step.shown, Text)] if varies else []
    alike = (Step.revision, cast(Step.answer, Text), Step.marks, *as_shown)
    query = select(*alike, func.count()).where(
        Step.item_pk == row.pk, Step.counted, Step.revision >= row.counts_from
    )
    typed: Counter[tuple[str, bool]] = Counter()
    present = contents[row.revision]
    parts = [] if present.variables else present.marked_parts({})
    of_parts = [Counter[tuple[str, bool]]() for _ in parts]
    alike_parts = {number for number, one in contents.items() if parts and present.can_mark(one)}
    variants: dict[tuple[object, ...], Content] = {}
    rows: Iterable[Sequence[Any]] = session.execute(query.group_by(*alike))
    for revision, stored, marks, *drawn, count in rows:
        answer, content, shown = json.loads(stored), contents[revision], {}
        if content.variables:
            shown = json.loads(drawn[0])
            if (variant := (revision, *shown["values"].values())) not in variants:
                variants[variant] = content.variant(shown)
            content = variants[variant]
        chosen, text = content.chosen(answer), content.typed(answer)
        usage.answers += count
        usage.by_marks[marks] += count
        if not answer:
            usage.skipped += count
        elif revision in alike_parts:
            for counts, part in zip(of_parts, content.marked_parts(answer), strict=True):
                counts[" ".join(part.given.split()), part.correct] += count
        elif text is not None and not parts and not usage.chosen:
            text += f" ({values})" if (values := values_text(shown)) else ""
            typed[" ".join(text.split()), marks == len(usage.by_marks) - 1] += count
        elif not chosen or not set(chosen) <= set(kept[revision]):
            usage.unknown += count
        else:
            for option in chosen:
                usage.chosen[option] += count
    usage.typed = [Typed(*reply, count) for reply, count in typed.most_common(_MOST_TYPED)]
    usage.parts = [
        PartUsage(
            part.name,
            counts.total(),
            sum(count for (_, correct), count in counts.items() if correct),
            [Typed(*reply, count) for reply, count in counts.most_common(_MOST_OF_A_PART)],
        )
        for part, counts in zip(parts, of_parts, strict=True)
        if counts
    ]


def _count_column(column: ImportedAnswers, kept: list[int], usage: Usage) -> None:
    chosen = np.frombuffer(column.chosen, "i1")
    known = chosen[np.isin(chosen, kept)]
    usage.answers += column.count
    usage.imported += column.count
    usage.by_marks = [count + column.marks.count(one) for one, count in enumerate(usage.by_marks)]
    usage.unknown += column.count - len(known)
    for option, count in enumerate(np.bincount(known).tolist()):
        usage.chosen[option] += count


def _sample_of_attempts(session: Session, row: BankItem) -> Ints:
    """Rows of person, item pk and mark: all the answers of some who met the item."""
    met = select(Step.attempt_pk).where(
        Step.item_pk == row.pk, Step.counted, Step.revision >= row.counts_from
    )
    latest = met.order_by(Step.attempt_pk.desc()).limit(_PEOPLE_A_SOURCE).correlate(None)
    query = (
        select(Step.attempt_pk, Step.item_pk, Step.marks)
        .join(BankItem)
        .where(Step.attempt_pk.in_(latest), Step.counted, Step.revision >= BankItem.counts_from)
    )
    rows = session.connection().execute(query).all()
    return np.fromiter(chain.from_iterable(rows), np.int64).reshape(-1, 3).T


def _sample_of_file(session: Session, own: ImportedAnswers) -> Ints:
    """The same from one file. Of a huge one, some of the other columns tell ability well enough."""
    others = counting_columns(own.import_id).where(ImportedAnswers.item_pk != own.item_pk)
    some = others.order_by(ImportedAnswers.item_pk).limit(max(_CELLS_A_FILE // own.count, 10))
    cells = unpack([(own.item_pk, own.persons, own.marks), *session.execute(some).all()])
    spread = np.frombuffer(own.persons, "<i4")[:: 1 + own.count // _PEOPLE_A_SOURCE]
    return cells[:, np.isin(cells[0], spread)]


def _groups(
    samples: Sequence[Ints], item_pk: int, live: dict[int, Entry]
) -> Iterator[AbilityGroup]:
    source = np.repeat(np.arange(len(samples)), [sample.shape[1] for sample in samples])
    people, pks, marks = np.concatenate(samples, axis=1)
    everyone, person = np.unique(source << 32 | people, return_inverse=True)
    met, item = np.unique(pks, return_inverse=True)
    fit = item_fit(
        Responses(person, item, marks.astype(np.int8), len(everyone), len(met)),
        parameters_of([live[pk] for pk in met.tolist()]),
    )
    own = np.searchsorted(met, item_pk)
    for group in np.array([fit.theta[own], fit.observed[own], fit.expected[own]]).T:
        if np.isfinite(group).all():
            yield AbilityGroup(*group.tolist())
