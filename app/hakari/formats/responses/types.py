"""What the reader of response files takes and gives, and what its steps pass along."""

import re
from collections import Counter
from dataclasses import dataclass, field
from typing import Literal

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
_SAMPLE = 500  # a column is classified by this many of its commonest texts

ROLES = {
    "marks": Message("Marks"),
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
    """What the cells say, in a file that is marked against its own key row.

    `answers` has each item's key and then its commonest other answers. `index` has each cell's
    place there, the next place for a rarer answer, and −1 for none. With `are_options`, every key
    is a letter or a digit.
    """

    answers: list[list[str]]
    index: Ints
    are_options: bool


@dataclass(frozen=True, eq=False)
class ResponseFile:
    """Every person and item here has an answer.

    `chosen` is (n_answers,): the option's index in the author's order, or −1. It is None if the
    file holds only marks. `digest` is the same for the same answers, however they were saved.
    `names` has each person's name where `persons` are ids, and is otherwise empty.
    """

    persons: list[str]
    items: list[str]
    responses: Responses
    chosen: Ints | None
    notes: list[Message]
    digest: str
    names: list[str]
    preview: Preview
    written: Written | None = None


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

    def having(self, *roles: str) -> list[Column]:
        return [column for column in self.columns if column.role in roles]

    def describe_columns(self, table: Table, headings: list[str]) -> None:
        """Fill `columns` with each one that is not to be ignored."""
        ignored, missing = map(split_option, (self.options.ignore, self.options.missing))
        named = {plain(heading) for heading in headings}
        kinds: dict[int, tuple[bool, bool, bool]] = {}
        for index, heading in enumerate(headings):
            if plain(heading) in ignored or column_letter(index).lower() in ignored - named:
                continue
            rows, values = table.filled(index)
            values = values[self.people[rows]]
            column = Column(index, heading.strip(), role_of(heading))
            distinct, counts = np.unique(values, return_counts=True)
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
