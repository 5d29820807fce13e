"""Who each row of a response file belongs to."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hakari.errors import InvalidError
from hakari.formats.responses.types import Cells, Column, Parts
from hakari.formats.roster import ID
from hakari.formats.tables.answers import is_no_answer
from hakari.formats.tables.cells import fold, is_rounded_id, tidy_id
from hakari.formats.tables.reading import Table
from hakari.irt.data import Ints
from hakari.messages import Message

_MAX_IDENTIFYING = 12
_IDENTIFYING = ("id", "serial", "name", "first", "last", "email")


class People(NamedTuple):
    labels: list[str]
    names: list[str]  # empty unless the file has them beside the labels
    of_row: Ints  # each row's person, or −1
    shown: list[Column]  # where the labels and names came from


def distinct_texts(table: Table, cells: Ints, tidy: Callable[[str], str]) -> tuple[list[str], Ints]:
    """The texts in order of first occurrence, and each cell's index among them."""
    values, inverse = _by_first_occurrence(cells)
    texts = list(map(tidy, map(table.texts.__getitem__, values.tolist())))
    if len(set(texts)) == len(texts):
        return texts, inverse
    indices: dict[str, int] = {}
    merged = [indices.setdefault(text, len(indices)) for text in texts]
    return list(indices), np.array(merged, np.int32)[inverse]


def first_indices(values: Ints) -> Ints:
    """The index at which each of 0, 1, 2… first occurs, or the length if it never does."""
    first = np.full(int(values.max(initial=-1)) + 1, len(values), np.int32)
    np.minimum.at(first, values, np.arange(len(values), dtype=np.int32))
    return first


def _by_first_occurrence(values: Ints) -> tuple[Ints, Ints]:
    """The distinct values, and each one's index among them. Sorting would take far more memory."""
    first = first_indices(values)
    distinct = values[np.sort(first[first < len(values)])]
    first[distinct] = np.arange(len(distinct))
    return distinct, first[values]


def identifying(columns: Sequence[Column]) -> list[Column]:
    """Rows are one person's only if all of these agree: two classes both have a number 1."""
    found = [column for column in columns if column.size and column.role in _IDENTIFYING]
    groups = [column for column in columns if column.role == "group"]
    return found and (found + groups)[:_MAX_IDENTIFYING]


def _best(columns: Sequence[Column], *choices: tuple[str, ...]) -> list[Column]:
    for roles in choices:
        if found := [column for column in columns if column.role in roles]:
            return found[: len(roles)]
    return []


def find_people(table: Table, parts: Parts, cells: Cells, mark: Ints) -> People:
    """With no ids, two sets of answers under one name and attempt number are two people's."""
    is_long, repeats = bool(parts.having("question")), parts.options.repeats
    people = _people(table, parts, merge=is_long or repeats != "all")
    has_ids = any(
        one.size and (one.role in ("id", "serial", "email") or all(map(ID.fullmatch, one.cells)))
        for one in parts.having(*_IDENTIFYING)
    )
    count = int(parts.people.sum()) - len(people.labels)
    if is_long or repeats or has_ids or not count:
        return people
    attempt_of_row = people.of_row
    for column in parts.having("attempt"):
        if not (parts.from_platform and fold(column.heading) == "id"):  # Forms numbers all rows
            attempt_of_row = _paired(attempt_of_row, table.column(column.index))
    pairs = cells.pairs(np.flatnonzero(mark >= 0), attempt_of_row)
    if len(np.unique(pairs)) == len(pairs):
        return people
    note = Message(
        "Rows that repeat a name, and were taken for other people: {count}. If they are "
        "second attempts, choose which of repeated answers counts.",
        count=count,
    )
    parts.notes.append(note)
    return _people(table, parts, merge=False)


def _people(table: Table, parts: Parts, *, merge: bool) -> People:
    """A person's label is their id, or else their name. Without either they count from 1."""
    people, identity = parts.people, identifying(parts.columns)
    names = _best(identity, ("name",), ("first", "last"))
    if parts.from_platform:  # a bank keeps the labels, and needs no names
        numbers = parts.having("id", "attempt")
        labels = [one for one in numbers if one in identity or one.is_distinct][:1]
    else:
        labels = _best(identity, ("id",)) or names or _best(identity, ("email",), ("serial",))
    count = int(people.sum())
    person: Ints = np.zeros(count, np.int32)
    unknown = np.ones(count, bool)
    read = {
        one: distinct_texts(table, table.column(one.index)[people], tidy_id)
        for one in {*identity, *labels}
    }
    for column in identity:
        texts, cells = read[column]
        if rounded := next(filter(is_rounded_id, texts), None):
            raise InvalidError(
                'The id "{id}" has lost its last digits. Format the ids as text, and save again.',
                id=rounded,
            )
        person = _paired(person, cells) if person.any() else cells.copy()
        if column.role != "group":
            unknown &= np.fromiter(map(_is_blank, texts), bool, len(texts))[cells]
    alone = np.flatnonzero(unknown | (not merge))
    person[alone] = count + np.arange(len(alone))
    person = _by_first_occurrence(person)[1]
    first_rows = first_indices(person)

    def joined(columns: list[Column]) -> list[str]:
        texts = [
            np.array(read[one][0], object)[read[one][1][first_rows]].tolist() for one in columns
        ]
        return list(map(str.strip, map(" ".join, zip(*texts, strict=True))))

    of_row = np.full(len(table), -1, np.int32)
    of_row[people] = person
    called = enumerate(joined(labels) or [""] * len(first_rows), 1)
    distinct = made_distinct([label or str(number) for number, label in called])
    return People(distinct, joined(names) if names != labels else [], of_row, labels + names)


def _paired(left: Ints, right: Ints) -> Ints:
    return np.unique(left.astype(np.int64) << 32 | right, return_inverse=True)[1]


def _is_blank(text: str) -> bool:
    return text in ("", "NA", "anonymous") or (not text[-1].isalnum() and is_no_answer(text))


def made_distinct(names: list[str]) -> list[str]:
    """The second Ann becomes Ann (2)."""
    taken = set(names)
    if len(taken) == len(names):
        return names
    seen: Counter[str] = Counter()
    distinct = []
    for name in names:
        seen[name] += 1
        while seen[name] > 1 and f"{name} ({seen[name]})" in taken:
            seen[name] += 1
        distinct.append(name if seen[name] == 1 else f"{name} ({seen[name]})")
    return distinct
