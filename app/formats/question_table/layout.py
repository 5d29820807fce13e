"""Where a question table has each part of a question."""

from dataclasses import dataclass, field

from app.formats.option_labels import letter_positions, whole_numbers
from app.formats.tables.cells import plain
from app.formats.tables.reading import Table
from app.messages import Message

_SAMPLE_ROWS = 300

Sample = list[list[str]]


@dataclass
class QuestionColumns:
    first_row: int
    headings: list[str]  # none if the table has no header
    fields: dict[str, int]
    keys: list[int] = field(default_factory=list)
    options: list[int] = field(default_factory=list)
    only_wrong: bool = False  # the options are distractors, and the key is the right one's text
    ticked: bool = False  # each option has a key column of its own, with true or false in it
    values: list[int] = field(default_factory=list)  # Concerto's, with a score for each
    scores: list[int] = field(default_factory=list)
    parameters: dict[str, int] = field(default_factory=dict)
    notes: list[Message] = field(default_factory=list)

    @property
    def is_ours(self) -> bool:
        return {"kind", "text_format"} <= self.fields.keys()

    def unread(self, sample: Sample) -> list[int]:
        read = {*self.fields.values(), *self.keys, *self.options, *self.values, *self.scores}
        read |= set(self.parameters.values())
        width = len(sample[0]) if sample else 0
        return [one for one in range(width) if one not in read and any(row[one] for row in sample)]


def sample_rows(table: Table, first: int) -> Sample:
    return [table.row(index) for index in range(first, min(first + _SAMPLE_ROWS, len(table)))]


def points_at(key: str, row: list[str], options: list[int]) -> bool:
    """Whether the key could name one of the options, in any way."""
    places = letter_positions(key) or [number - 1 for number in whole_numbers(key) or ()]
    by_text = bool(key) and plain(key) in (plain(row[column]) for column in options)
    return by_text or (bool(places) and max(places) < len(options))
