"""What the reader of response files takes and gives, and what its steps pass along."""

from dataclasses import dataclass
from typing import Literal

from app.errors import TooLargeError
from app.formats.tables.cells import plain
from app.irt.data import Bools, Ints, Responses
from app.messages import Message

MAX_ANSWERS = 20_000_000
MAX_PROBLEMS = 1000  # listed, of however many there are


@dataclass(frozen=True)
class ResponseOptions:
    """What a person may say about a response file. Whatever is None is found from the file."""

    encoding: str | None = None
    sheet: str | None = None
    # Headings or letters of columns to leave out, with commas between them.
    ignore: str | None = None
    # More values that mean no answer, with commas between them.
    missing: str | None = None
    no_answer: Literal["missing", "wrong"] = "missing"
    # Which of one person's answers to an item counts. With "all", each row is a person.
    repeats: Literal["first", "last", "all"] = "first"
    # The number of the first option, where cells are the numbers of chosen options.
    count_from: Literal["0", "1"] | None = None


@dataclass(frozen=True)
class ItemKey:
    """A bank's item: its number of options (0 if it has none) and the right ones, from 0.

    With `multi` an answer must be all of the right options, and otherwise any one of them.
    """

    n_options: int = 0
    right: tuple[int, ...] = ()
    multi: bool = False


@dataclass(frozen=True, eq=False)
class ResponseFile:
    """Every person and item here has an answer.

    `chosen` is (n_answers,): the option's index in the author's order, or −1. It is None if the
    file holds only marks. `digest` is the same for the same answers, however they were saved.
    """

    persons: list[str]
    items: list[str]
    responses: Responses
    chosen: Ints | None
    notes: list[Message]
    digest: str


@dataclass
class FileItem:
    """An item as the file has it."""

    code: str
    where: Message
    column: int
    key: str = ""  # from a key row
    maximum: float | None = None  # where its cells are points


@dataclass(eq=False)
class Layout:
    """Whose answer to what each cell is. `row`, `item` and `value` are (n_cells,)."""

    persons: list[str]
    items: list[FileItem]
    person_of_row: Ints
    row: Ints
    item: Ints
    value: Ints
    notes: list[Message]
    is_long: bool = False
    from_platform: bool = False  # then a row is an attempt, and a word is a mark yet to be given
    unfinished: Bools | None = None  # for each row


def check_size(n_cells: int) -> None:
    if n_cells > MAX_ANSWERS:
        raise TooLargeError(
            "The file has more than {limit} answers. Split it into smaller files.",
            limit=MAX_ANSWERS,
        )


def listed(option: str | None) -> set[str]:
    return {plain(part) for part in (option or "").split(",")} - {""}
