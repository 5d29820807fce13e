"""What was answered to each item, grouped into distinct answers, for finding a wrong key."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
from sqlalchemy import Text, bindparam, cast, func, select

from hakari.db.database import Database
from hakari.irt.data import Bools, Ints
from hakari.irt.recalibration.evidence import AnswerList, PartList
from hakari.irt.recalibration.keys import FEWEST_ANSWERS, FEWEST_GIVERS
from hakari.models import Step
from hakari.questions.content import Content, Json, Part, answer_name
from hakari.services.banks.answers import Answers

# Of an item with open answers, this many of the latest are read, the commonest texts among
# them are compared, and a few wrong answers are listed.
_MOST_READ = 400
_MOST_COMPARED = 20
_MOST_LISTED = 3
_LEAST_SHARE = 0.03  # of the answers, for one to be listed
_LATEST = select(
    func.aggregate_strings(cast(Step.attempt_pk, Text), " "),
    func.aggregate_strings(cast(Step.answer, Text), "\n"),  # JSON holds no raw line break
    func.aggregate_strings(cast(Step.shown, Text), "\n"),
).where(
    Step.item_pk == bindparam("item_pk"),
    Step.counted,
    Step.revision.in_(bindparam("revisions", expanding=True)),  # lets the index skip old attempts
    Step.attempt_pk >= bindparam("first"),
)

Named = dict[int | None, list[Json]]  # an item's listed answers, by its part or under None


def read_open_answers(
    database: Database, answers: Answers, contents: dict[int, Content]
) -> tuple[Answers, dict[int, list[str]]]:
    """For open-ended items, chosen becomes an index into the item's stored JSON texts.

    contents and the texts are by the item's pk.
    """
    chosen, texts = answers.chosen.copy(), {}
    for pk, rows in _open_items(answers, contents):
        chosen[rows] = -1
        rows = rows[answers.person[rows] > 0]  # an imported file has only their marks
        if len(rows) < FEWEST_ANSWERS:
            continue
        rows = rows[np.argsort(answers.person[rows])[-_MOST_READ:]]
        attempts = answers.person[rows].tolist()
        revisions = np.unique(answers.revision[rows]).tolist()
        latest = {"item_pk": pk, "revisions": revisions, "first": attempts[0]}
        with database.reading() as session:
            pks, stored, shown = session.execute(_LATEST, latest).one()
        if not pks:
            continue
        given = stored.split("\n")
        if contents[pk].variables:
            steps = zip(map(json.loads, shown.split("\n")), map(json.loads, given), strict=True)
            given = list(map(json.dumps, contents[pk].comparable(list(steps))))
        text_of = dict(zip(map(int, pks.split()), given, strict=True))
        index = {"{}": -1}  # "I don't know"
        chosen[rows] = [
            index.setdefault(text_of.get(one, "{}"), len(index) - 1) for one in attempts
        ]
        texts[pk] = list(index)[1:]
    return replace(answers, chosen=chosen), texts


def list_answers(
    answers: Answers, contents: dict[int, Content], texts: dict[int, list[str]]
) -> tuple[Ints, list[AnswerList], list[Named]]:
    """Each answer's index in its item's list, the lists, and the answers that they name.

    An answer whose mark the present key would not give is left unknown.
    """
    chosen = np.full(len(answers.chosen), -1)
    listed = {pk: AnswerList() for pk in contents}
    named: dict[int, Named] = {pk: {} for pk in contents}
    for pk, rows in _by_item(answers, answers.chosen >= 0):
        content, given = contents[pk], answers.chosen[rows]
        if _has_parts(content):
            chosen[rows] = given
            listed[pk], named[pk] = _list_parts(content, texts[pk], given)
            continue
        is_right = answers.marks[rows] == content.max_marks
        whole, right = content.possible_answers, content.right_options
        if content.open_ended:
            whole, given = _group_answers(content, texts[pk], given, is_right)
            right = [0]
        chosen[rows] = np.where(np.isin(given, right) == is_right, given, -1)
        names, named[pk] = [content.answer_name(one) for one in whole], {None: whole}
        listed[pk] = AnswerList(names, right, content.open_ended, content.takes_variants)
    return chosen, list(listed.values()), list(named.values())


def _group_answers(
    content: Content, texts: Sequence[str], given: Ints, is_right: Bools
) -> tuple[list[Json], Ints]:
    """The listed answers, of which the first stands for the key, and the index of each given one.

    A text is the same answer as a commoner one if it would be right with that as the key.
    """
    counts = np.bincount(given)
    commonest = np.argsort(-counts, kind="stable")[: min(_MOST_COMPARED, np.count_nonzero(counts))]
    unsorted = {index: json.loads(texts[index]) for index in commonest.tolist()}
    listed: list[Json] = []
    place = np.full(len(counts), -1)
    place[given[is_right]] = 0

    def take(key: Content, answer: Json) -> None:
        for index in [index for index, one in unsorted.items() if key.accepts(one)]:
            place[index] = len(listed)
            del unsorted[index]
        listed.append(answer)

    place[commonest] = -1
    take(content, {})
    fewest = max(FEWEST_GIVERS, _LEAST_SHARE * len(given))
    for index in commonest[counts[commonest] >= fewest].tolist():
        if index in unsorted and len(listed) <= _MOST_LISTED:
            answer = unsorted[index]
            if key := content.key_for(answer):
                take(Content.model_validate(content.corrected(key)), answer)
    return listed, np.where(place < 0, len(listed), place)[given]


def _has_parts(content: Content) -> bool:
    """What was given for one variant says nothing about the key of another."""
    return not content.variables and bool(content.marked_parts({}))


def _list_parts(content: Content, texts: Sequence[str], given: Ints) -> tuple[AnswerList, Named]:
    answers, counts = list(map(json.loads, texts)), np.bincount(given, minlength=len(texts))
    lists, named = [], Named()
    for number, parts in enumerate(zip(*map(content.marked_parts, answers), strict=True)):
        examples, chosen = _group_part(parts, counts)
        names = [answer_name(""), *(answer_name(parts[one].given) for one in examples)]
        listed = AnswerList(names, [0], open_ended=True, extendable=parts[0].takes_variants)
        lists.append(PartList(parts[0].name, listed, chosen))
        named[number] = [{}, *(content.only_part(answers[one], number) for one in examples)]
    return AnswerList(parts=lists), named


def _group_part(parts: Sequence[Part], counts: Ints) -> tuple[list[int], Ints]:
    """An example of each common wrong answer to one part, and each answer's index in its list."""
    looks = [" ".join(part.given.casefold().split()) for part in parts]
    wrong = Counter[str]()
    for part, look, count in zip(parts, looks, counts.tolist(), strict=True):
        wrong[look] += count if look and not part.correct else 0
    fewest = max(FEWEST_GIVERS, _LEAST_SHARE * counts.sum())
    common = [look for look, count in wrong.most_common(_MOST_LISTED) if count >= fewest]
    place = {"": -1} | {look: index for index, look in enumerate(common, 1)}
    chosen = np.array([place.get(look, len(common) + 1) for look in looks])
    chosen[[part.correct for part in parts]] = 0
    return [chosen.tolist().index(place[look]) for look in common], chosen


def _open_items(answers: Answers, contents: dict[int, Content]) -> Iterator[tuple[int, Ints]]:
    pks = [pk for pk, content in contents.items() if content.open_ended or _has_parts(content)]
    return _by_item(answers, np.isin(answers.item_pk, pks))


def _by_item(answers: Answers, among: Bools) -> Iterator[tuple[int, Ints]]:
    """Each item's pk, with the rows of its answers."""
    rows = np.flatnonzero(among)
    rows = rows[np.argsort(answers.item_pk[rows])]
    pks, starts = np.unique(answers.item_pk[rows], return_index=True)
    return zip(pks.tolist(), np.split(rows, starts)[1:], strict=True)
