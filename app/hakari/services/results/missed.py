"""The questions at which a test's examinees lost the most marks, and what they answered."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from html import escape
from typing import Annotated, NamedTuple

from pydantic import Field, SkipValidation
from pydantic.json_schema import SkipJsonSchema
from sqlalchemy import Connection, func, select

from hakari.models import BankItem, Step
from hakari.questions.characters import excerpt
from hakari.questions.content import Content, Json
from hakari.questions.variants.varied import values_text
from hakari.services.attempts.caches import RenderedItem, get_rendered, get_variant

_QUESTIONS, _ANSWERS = 10, 4
_MOST_READ = 300  # of one question's wrong answers
_FEWEST_BY_FORMULA = 3  # fewer may fit one by chance


@dataclass(frozen=True)
class WrongAnswer:
    """part names the gap or the pair, where each has a mark. html is empty if it was left out.

    Where a question has variables, a typed answer comes with the values that it was given for. If
    one formula of them explains several such answers, they count as one, with an example.
    """

    examinees: int
    html: str
    part: SkipValidation[str] = ""  # validation would turn a Message into plain text
    values: str = ""
    formula: str = ""


@dataclass(frozen=True)
class MissedQuestion:
    """missed counts those without full marks, among them partly_right and skipped.

    wrong_answers are the commonest among the latest `read`. The question is as it was last asked,
    and values says which variant that was.
    """

    item_id: str
    code: str
    topic: str
    stem_html: str
    values: str
    asked: int
    missed: int
    partly_right: int
    skipped: int
    read: int
    wrong_answers: list[WrongAnswer]
    wording: Annotated[SkipJsonSchema[object], Field(exclude=True)]  # a RenderedItem, for pages


class _Given(NamedTuple):
    revision: int
    shown: Json
    answer: Json


def most_missed(
    connection: Connection, bank_id: str, attempt_pks: Sequence[int]
) -> list[MissedQuestion]:
    """By marks lost, with each question counted as one mark. Unscored questions are left out."""
    theirs = Step.attempt_pk.in_(attempt_pks), Step.scored
    missed = Step.marks < Step.max_marks
    lost = func.sum(1 - Step.marks * 1.0 / Step.max_marks)
    count = func.count()
    in_part, skips = count.filter(missed, Step.marks > 0), count.filter(Step.skipped.is_(True))
    tally = (
        select(Step.item_pk, count, count.filter(missed), in_part, skips)
        .where(*theirs)
        .group_by(Step.item_pk)
        .having(lost > 0)
        .order_by(lost.desc(), count, Step.item_pk)
    )
    counts = {row[0]: row for row in connection.execute(tally.limit(_QUESTIONS))}
    given: dict[int, list[_Given]] = {pk: [] for pk in counts}
    # Adding 0 keeps SQLite off the item's index, which holds the answers of every test.
    marked_by = func.coalesce(Step.key_revision, Step.revision)
    steps = select(Step.item_pk, marked_by, Step.shown, Step.answer)
    steps = steps.where(*theirs, missed, (Step.item_pk + 0).in_(counts))
    for pk, revision, shown, answer in connection.execute(steps.order_by(Step.attempt_pk.desc())):
        given[pk].append(_Given(revision, shown, answer or {}))
    named = select(BankItem.pk, BankItem.id, BankItem.code, BankItem.topic)
    names = {pk: rest for pk, *rest in connection.execute(named.where(BankItem.pk.in_(counts)))}

    def describe(pk: int) -> MissedQuestion:
        latest, (item_id, code, topic) = given[pk][0], names[pk]
        wording = get_variant(connection, bank_id, pk, latest.revision, latest.shown)
        read = [one for one in given[pk] if one.answer][:_MOST_READ]
        _, asked, missed, partly_right, skipped = counts[pk]
        return MissedQuestion(
            *(item_id, code, topic, wording.stem_html, values_text(latest.shown)),
            *(asked, missed, partly_right, skipped, len(read)),
            wrong_answers=_commonest(connection, bank_id, pk, latest, read),
            wording=wording,
        )

    return list(map(describe, counts))


def _commonest(
    connection: Connection, bank_id: str, item_pk: int, latest: _Given, read: list[_Given]
) -> list[WrongAnswer]:
    counts, examples = Counter[object](), dict[object, WrongAnswer]()
    for revision in dict.fromkeys(one.revision for one in read):
        own = [one for one in read if one.revision == revision]
        content = get_rendered(connection, bank_id, item_pk, revision).content
        shown = (latest if revision == latest.revision else own[0]).shown
        wording = get_variant(connection, bank_id, item_pk, revision, shown)
        described: dict[str, list[WrongAnswer]] = {}
        for one, formula in zip(own, _formulas(content, own), strict=True):
            if (alike := repr((one.shown.get("values"), one.answer))) not in described:
                described[alike] = list(_faults(content, wording, one))
            for fault in described[alike]:
                key = formula or (fault.part, " ".join(fault.html.casefold().split()), fault.values)
                examples.setdefault(key, replace(fault, formula=formula))
                counts[key] += 1
    return [replace(examples[key], examinees=count) for key, count in counts.most_common(_ANSWERS)]


def _formulas(content: Content, given: list[_Given]) -> list[str]:
    """For each typed answer to a variant, the slip that it shares with others, such as p + q."""
    if not (content.variables and content.takes_variants):
        return [""] * len(given)
    alike = content.comparable([(one.shown, one.answer) for one in given])
    texts = [
        "" if new == one.answer or content.accepts(new) else content.typed(new) or ""
        for new, one in zip(alike, given, strict=True)
    ]
    counts = Counter(texts)
    return [text.strip("[]") if counts[text] >= _FEWEST_BY_FORMULA else "" for text in texts]


def _faults(content: Content, wording: RenderedItem, given: _Given) -> Iterator[WrongAnswer]:
    """What is wrong in one answer. A choice reads as in `wording`, whichever variant it was for."""
    asked, values = content.variant(given.shown), values_text(given.shown)
    answer = asked.answer_to(wording.content, given.answer)
    if parts := wording.content.marked_parts(answer):
        own = asked.marked_parts(given.answer) if values else parts
        for part, as_asked in zip(parts, own, strict=True):
            if not as_asked.correct:
                typed_for = values if part.takes_variants and part.given else ""
                yield WrongAnswer(1, escape(excerpt(part.given)), part.name, typed_for)
    elif (text := wording.content.typed(answer)) is not None:
        yield WrongAnswer(1, escape(text), values=values if content.takes_variants else "")
    else:
        yield WrongAnswer(1, "; ".join(wording.options_html[at] for at in content.chosen(answer)))
