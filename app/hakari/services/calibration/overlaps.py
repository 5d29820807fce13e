"""Which answers of a response file a bank has already, from the files that it took before.

An id alone proves nothing: two classes both have a number 1, and a class may sit a test twice.
So two files hold the same people only if most ids that are in both have the same answers in both.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
from sqlalchemy.orm import Session

from hakari.formats.responses.people import made_distinct
from hakari.formats.responses.reading import ResponseFile
from hakari.irt.data import Bools, Ints
from hakari.models import ResponseImport
from hakari.services.banks.imported_answers import counting_columns, unpack

_MOST_CORRECTED = 0.2  # of a row's marks. A row with more changes is another sitting.


class Overlap(NamedTuple):
    known: Bools  # (n_answers,)
    differing: int  # how many of those have another mark in the bank


def exported_names(files: Sequence[ResponseImport]) -> list[str]:
    return made_distinct(list(chain.from_iterable(file.persons for file in files)))


def find_overlap(
    session: Session, earlier: Sequence[ResponseImport], file: ResponseFile, item_pks: Ints
) -> Overlap:
    """earlier is the bank's imports, in order. item_pks is by the file's items."""
    known, same = np.zeros((2, len(file.responses.marks)), bool)
    if not earlier:
        return Overlap(known, 0)
    sent, exported = _Sent(file, item_pks), iter(exported_names(earlier))
    for old in earlier:
        renamed = list(islice(exported, old.person_count))
        if sent.is_numbered or not sent.row_of.keys().isdisjoint([*old.persons, *renamed]):
            person, item_pk, mark = unpack(session.execute(counting_columns(old.id)).all())
            for rows in sent.pairings(old.persons, renamed, _patterns(person, item_pk, mark)):
                cells, marks = sent.repeated(rows[person], item_pk, mark)
                known[cells] = True
                same[cells[marks == file.responses.marks[cells]]] = True
    return Overlap(known, int((known & ~same).sum()))


class _Sent:
    """The file that is being imported, ready to be compared with each earlier one."""

    def __init__(self, file: ResponseFile, item_pks: Ints) -> None:
        self.row_of = {name: row for row, name in enumerate(file.persons)}
        self.is_numbered = all(name.isdecimal() for name in file.persons)
        self._cells = cells = file.responses
        self._patterns = _patterns(cells.person, item_pks[cells.item], cells.marks)
        keys = _keys(cells.person, item_pks[cells.item])
        self._order = np.argsort(keys)
        self._keys = keys[self._order]
        self._sizes = np.bincount(cells.person)
        # How likely a stranger is to have each mark, from the share of the file's people who do.
        answer = cells.item.astype(np.int64) << 7 | cells.marks
        share = np.bincount(answer)[answer] / (np.bincount(cells.item)[cells.item] + 1)
        self._log_chance = np.log(share)

    def pairings(self, names: list[str], renamed: list[str], patterns: Ints) -> Iterator[Ints]:
        """Each gives, for every row of an earlier file, the row here that it may be, or −1."""
        for labels in [names] if names == renamed else [names, renamed]:
            yield np.array([self.row_of.get(label, -1) for label in labels])
        if self.is_numbered and all(name.isdecimal() for name in names):
            # Without ids, people are numbered by their rows, which move when others come or go.
            _, here, there = np.intersect1d(self._patterns, patterns, return_indices=True)
            shifts, counts = np.unique(here - there, return_counts=True)
            if counts.max(initial=0) > 2:
                rows = np.arange(len(names)) + shifts[counts.argmax()]
                yield np.where((rows >= 0) & (rows < len(self.row_of)), rows, -1)

    def repeated(self, row: Ints, item_pk: Ints, mark: Ints) -> tuple[Ints, Ints]:
        """The cells here that repeat these earlier answers, and the marks that they had then."""
        row, item_pk, mark = (one[row >= 0] for one in (row, item_pk, mark))

        def by_row(rows: Ints, weights: np.ndarray | None = None) -> np.ndarray:
            return np.bincount(rows, weights, minlength=len(self._sizes))

        # One row must hold the other: a person may have answered more since, but two tests that
        # only share some questions are two sittings.
        size = np.minimum(by_row(row), self._sizes)
        keys = _keys(row, item_pk)
        places = np.searchsorted(self._keys, keys).clip(max=len(self._keys) - 1)
        found = self._keys[places] == keys
        row, mark, cells = row[found], mark[found], self._order[places[found]]
        agreeing = by_row(row, mark == self._cells.marks[cells])
        compared = by_row(row) > 0
        chances = np.exp(by_row(row, self._log_chance[cells]))[compared]
        if not _is_beyond_chance(int((agreeing == size)[compared].sum()), chances):
            return cells[:0], mark[:0]
        theirs = (size - agreeing <= _MOST_CORRECTED * size)[row]
        return cells[theirs], mark[theirs]


def _is_beyond_chance(equal: int, chances: np.ndarray) -> bool:
    """Whether all the pairs of rows are equal, or clearly most of those that chance would part."""
    expected, spread = chances.sum(), np.sqrt((chances * (1 - chances)).sum())
    margin = max((len(chances) - expected) / 2, 3 * spread)
    return equal == len(chances) or bool(equal > expected + margin)


def _keys(row: Ints, item_pk: Ints) -> Ints:
    return row.astype(np.int64) << 32 | item_pk


def _patterns(row: Ints, item_pk: Ints, mark: Ints) -> Ints:
    """A hash of each row's answers."""
    mixed = (item_pk.astype(np.int64) << 7 | mark) * 0x2545F4914F6CDD1D
    hashes = np.zeros(row.max(initial=-1) + 1, np.int64)
    np.add.at(hashes, row, mixed ^ mixed >> 29)
    return hashes
