"""What the reader of response files takes and gives, and what its steps pass along."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from hakari.errors import TooLargeError
from hakari.formats.roster import PERSON_ROLES, role_of
from hakari.formats.tables.answers import is_label, is_no_answer, to_mark
from hakari.formats.tables.cells import column_letter, fold, plain
from hakari.formats.tables.layout import Preview
from hakari.formats.tables.reading import Table
from hakari.irt.data import Bools, Ints, Responses
from hakari.messages import Message

MAX_ANSWERS = 20_000_000
MAX_MARKS = 20  # of an item that no bank describes
MAX_PROBLEMS = 1000  # listed, of however many there are
MOST_LISTED = 10  # of an item's different answers
_SAMPLE = 500  # a column is classified by this many of its commonest texts

ROLES = {
    "marks": Message("Marks or answers"),
    **PERSON_ROLES,
    "serial": Message("Number in class"),
    "email": Message("E-mail or login"),
    "group": Message("Class or group"),
    "attempt": Message("Attempt number"),
    "question": Message("Which question (a row for each answer)"),
}


@dataclass(frozen=True)
class ResponseOptions:
    """What a person may say about a response file. Whatever is None is found from the file."""

    encoding: str | None = None
    sheet: str | None = None
    layout: str | None = None
    # Headings or letters of columns to leave out, with commas between them.
    ignore: str | None = None
    # More values that mean no answer, with commas between them.
    missing: str | None = None
    no_answer: Literal["missing", "wrong"] = "missing"
    # Which of one person's answers to an item counts. With "all", each row is a person.
    repeats: Literal["first", "last", "all"] | None = None
    # The number of the first option, where cells are the numbers of chosen options.
    count_from: Literal["0", "1"] | None = None
    # The heading or letter of the column that has each person's group.
    group: str | None = None


@dataclass(frozen=True)
class ItemKey:
    """A bank's item: its number of options (0 if it has none) and the right ones, from 0.

    With `multi` an answer must be all of the right options, and otherwise any one of them. If it
    has several marks too, an answer gets its right options less its wrong ones.
    """

    n_options: int = 0
    right: tuple[int, ...] = ()
    multi: bool = False
    max_marks: int = 1


@dataclass(frozen=True, eq=False)
class Written:
    """What was answered, in a file that has a key row, or options beside its marks.

    `answers` has each item's key and then its commonest other answers. `index` has each cell's
    place there, the next place for a rarer answer, and −1 for none. With `are_options`, every key
    is a letter or a digit.
    """

    answers: list[list[str]]
    index: Ints
    are_options: bool


class Numbers(Sequence[str]):
    """ "1", "2" and so on, made when they are read: for a large array that takes a fit's time."""

    def __init__(self, count: int) -> None:
        self._numbers = range(1, count + 1)

    def __len__(self) -> int:
        return len(self._numbers)

    def __iter__(self) -> Iterator[str]:
        return map(str, self._numbers)

    def __getitem__(self, index: Any) -> Any:
        found = self._numbers[index]
        return list(map(str, found)) if isinstance(found, range) else str(found)


class Listed(NamedTuple):
    """All the people or items that were listed, and the places there of those with an answer."""

    labels: Sequence[str]
    places: Ints


@dataclass(frozen=True, eq=False)
class ResponseFile:
    """Every person and item here has an answer. The `listed` ones of a frame or array need not.

    `chosen` is (n_answers,): the option's index in the author's order, or −1. It is None if the
    file holds only marks. `names` has each person's name where `persons` are ids, and `groups`
    their group if its column was named; otherwise they are empty. `lowest` is the number in the
    file that stands for no marks.
    """

    persons: Sequence[str]
    items: list[str]
    responses: Responses
    chosen: Ints | None = None
    notes: list[Message] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    preview: Preview = field(default_factory=lambda: Preview("", 0, False, {}, {}, [], None, []))
    written: Written | None = None
    groups: list[str] = field(default_factory=list)
    lowest: int = 0
    listed_persons: Listed | None = None
    listed_items: Listed | None = None

    @cached_property
    def digest(self) -> str:
        """The same for the same answers, however they were saved.

        It hashes chosen options where known, so that a corrected key leaves it the same.
        """
        persons, items, responses = self.persons, self.items, self.responses
        digest = hashlib.sha256(json.dumps([sorted(persons), sorted(items)]).encode())
        cell = _ranks(persons)[responses.person] * len(items) + _ranks(items)[responses.item]
        marks = responses.marks.astype(np.int16)
        answer = np.where(marks > 1, marks << 8, marks)
        if self.chosen is not None:
            answer = np.where(self.chosen >= 0, self.chosen + 2, answer)
        digest.update(np.sort(cell << 16 | answer).astype("<i8").tobytes())
        return digest.hexdigest()


def _ranks(names: Sequence[str]) -> Ints:
    return np.argsort(sorted(range(len(names)), key=names.__getitem__)).astype(np.int64)


@dataclass(eq=False)
class Column:
    index: int
    heading: str
    role: str | None
    cells: Counter[str] = field(default_factory=Counter)  # a sample, less those that are no answer
    marks: int = 0  # how many of the sample are marks
    labels: int = 0  # and how many are marks, a letter or a digit
    code: str = ""  # of its question, where that is not its heading
    maximum: float | None = None  # where its cells are points

    @property
    def size(self) -> int:
        return self.cells.total()

    @property
    def is_distinct(self) -> bool:
        return 0 < len(self.cells) == self.size

    @property
    def is_binary(self) -> bool:
        return None not in map(to_mark, self.cells)

    @property
    def pattern(self) -> str:
        """What Q1 and Q12 have in common."""
        return re.sub(r"\d+", "0", fold(self.heading)) if re.search(r"\d", self.heading) else ""


@dataclass(eq=False)
class Parts:
    """The parts found in a table: special rows, people's rows, and columns with their roles.

    `header`, `key` and `maximum` are indices of rows. `people` is a mask over the rows.
    `max_marks` is the most that any item may have.
    """

    options: ResponseOptions
    header: int | None
    people: Bools
    max_marks: int
    key: int | None = None
    maximum: int | None = None
    columns: list[Column] = field(default_factory=list)
    notes: list[Message] = field(default_factory=list)
    doubt: Message | None = None  # why the user must confirm or change the layout
    from_platform: bool = False  # then a row is an attempt, and a word means not yet marked
    unfinished: Bools | None = None  # for each row
    lowest: int = 0  # as in ResponseFile
    group: int | None = None  # the column that the options name

    def having(self, *roles: str) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    def describe_columns(self, table: Table, headings: list[str]) -> None:
        """Fill `columns` with each one that is not to be ignored."""
        ignored, missing = map(split_option, (self.options.ignore, self.options.missing))
        named, group = {plain(heading) for heading in headings}, plain(self.options.group or "")
        kinds: dict[int, tuple[bool, bool, bool]] = {}
        for index, heading in enumerate(headings):
            letter = column_letter(index).lower()
            if group and group in (plain(heading), letter if group not in named else ""):
                self.group = index
                if role_of(heading) != "group":  # a class also tells its people apart
                    continue
            if plain(heading) in ignored or letter in ignored - named:
                continue
            rows, values = table.filled(index)
            values = values[self.people[rows]]
            column = Column(index, heading.strip(), role_of(heading))
            distinct, counts = table.tally(values)
            sample = np.argsort(-counts, kind="stable")[:_SAMPLE]
            distinct, counts = distinct[sample].tolist(), counts[sample].tolist()
            for value, count in zip(distinct, counts, strict=True):
                text = table.texts[value]
                if value not in kinds:
                    absent = is_no_answer(text) or plain(text) in missing
                    kinds[value] = absent, to_mark(text, self.max_marks) is not None, is_label(text)
                absent, mark, label = kinds[value]
                if not absent:
                    column.cells[text] += count
                    column.marks += count * mark
                    column.labels += count * (mark or label)
            self.columns.append(column)


@dataclass
class FileItem:
    """An item as the file has it."""

    code: str
    where: Message
    column: int
    key: str = ""  # from a key row
    maximum: float | None = None
    bank_key: ItemKey | None = None


@dataclass(eq=False)
class Cells:
    """The cells that hold answers. `row`, `item` and `value` are (n_cells,)."""

    items: list[FileItem]
    row: Ints
    item: Ints
    value: Ints

    def pairs(self, chosen: Ints, person_of_row: Ints) -> Ints:
        """A number for the person and the item of each of these cells."""
        person = person_of_row[self.row[chosen]].astype(np.int64)
        return person * len(self.items) + self.item[chosen]


def check_size(n_cells: int) -> None:
    if n_cells > MAX_ANSWERS:
        raise TooLargeError(
            "The file has more than {limit} answers. Split it into smaller files.",
            limit=MAX_ANSWERS,
        )


def split_option(option: str | None) -> set[str]:
    return {plain(part) for part in (option or "").split(",")} - {""}
