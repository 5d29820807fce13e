"""What the readers and writers of question files take and give."""

from dataclasses import dataclass, field
from typing import Literal

from hakari.errors import HakariError, Problem
from hakari.formats.tables.layout import Preview
from hakari.questions.item import Item

ImportFormat = Literal["json", "table", "gift", "aiken", "moodle-xml", "qti"]
ExportFormat = Literal["json", "csv", "xlsx", "gift", "moodle-xml", "qti"]


@dataclass(frozen=True)
class ItemOptions:
    """What a person may say about a file. Whatever is None is found from the file itself."""

    format: ImportFormat | None = None
    encoding: str | None = None
    sheet: str | None = None
    # How a table's keys name the right option. With "separate", the others are all wrong.
    key_style: Literal["letter", "from-1", "from-0", "text", "separate"] | None = None
    # The D that a table's slopes go with.
    scale_constant: Literal["1", "1.7"] | None = None
    # Which row and columns of a table hold what, as in "header=1,A=question,B-E=option,F=answer".
    layout: str | None = None
    # What becomes of a question whose code a different question in the bank has.
    taken_codes: Literal["replace", "add"] = "replace"


@dataclass(frozen=True)
class Choice:
    """A value of an option, and what it means in words."""

    value: str
    label: str


@dataclass(frozen=True)
class Ambiguity(Problem):
    """An error or a note that goes away once the option so named is set to one of the choices."""

    option: str
    choices: tuple[Choice, ...]


@dataclass(frozen=True)
class ItemParameters:
    """A row of a table that holds parameters and no questions, on our metric."""

    code: str
    a: float
    b: float
    c: float | None = None
    steps: list[float] | None = None


@dataclass
class ReadItems:
    """A file's questions, and all there is to say about the entries that gave none.

    `skipped` holds sound entries that cannot be used here, `errors` broken ones, and `notes`
    what changed in the entries that were taken.
    """

    format: str
    encoding: str | None = None
    items: list[Item] = field(default_factory=list)
    parameters: list[ItemParameters] = field(default_factory=list)
    skipped: list[Problem] = field(default_factory=list)
    errors: list[Problem] = field(default_factory=list)
    notes: list[Problem] = field(default_factory=list)
    preview: Preview | None = None  # of a table


@dataclass(frozen=True)
class Export:
    """A file, and what its format could not hold. The extension has no dot."""

    data: bytes
    media_type: str
    extension: str
    losses: list[Problem] = field(default_factory=list)


class UnusableError(HakariError):
    """The entry is sound, but cannot be shown or marked here. It is skipped."""
