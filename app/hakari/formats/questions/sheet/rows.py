"""One row of a question table as an item's fields, apart from its key."""

import json
import re
from collections import defaultdict
from decimal import Decimal
from itertools import chain, repeat
from typing import Any

from hakari.errors import InvalidError
from hakari.formats.parameters import UnusableRow, convert_row, read_number
from hakari.formats.questions.collector import code_for
from hakari.formats.questions.markup import to_html
from hakari.formats.questions.sheet import parts
from hakari.formats.questions.sheet.columns import (
    DIFFICULTIES,
    TICKS,
    QuestionColumns,
    kind_of,
    meaning,
)
from hakari.formats.tables.answers import is_label
from hakari.formats.tables.cells import (
    DateCell,
    EmphasisedCell,
    ErrorCell,
    NumberCell,
    brief,
    plain,
    to_number,
)
from hakari.formats.tables.reading import Table
from hakari.irt.data import D
from hakari.messages import Message
from hakari.questions.markup.rendering import TextFormat, find_formulas

_SWITCHES = ("shuffle", "case_sensitive", "wildcards", "provisional")
_NO_MEDIA = ("", "-", "na", "n/a", "none", "null", "なし")
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
# How Excel writes 3/4 to a CSV once it has taken it for a date.
_SAVED_DATE = re.compile(
    rf"\d\d?-{_MONTH}|{_MONTH}-\d\d|\d\d?月\d\d?日|\d{{4}}[-/]\d\d?[-/]\d\d?|\d\d?[/.]\d\d?[/.]\d{{4}}"
)
# A typed 3/4 gets no year in four digits, and a typed 1:2 becomes 1:02 or 01:02:00.
_MEANT_DATE = re.compile(r".*\d{4}.*|\d\d?/\d\d?|\d\d?:(?!0[1-9])\d\d|\d\d?:\d\d [AP]M")
_FRACTION = re.compile(r"-?\d+/\d+")
_HTML = re.compile(r"<(p|div)[ >].*</(p|div)>", re.DOTALL | re.IGNORECASE)
_PICTURE = Message(
    "The row has a picture, shape or equation that cannot be taken. Save the workbook as XLSX with "
    "an uncropped picture lying over the cell of the question or option, inside its row. "
    "Or delete it, and add it in the editor."
)
_EMPHASIS_LOST = Message(
    "Underlining, bold and italics were left out of the options, as they could give the key away. "
    "They are kept if each option has its own cell, and all have some."
)
# Unicode keeps these code points for a program's own use.
_TAG = re.compile("\ufdd4(/?[ubis])\ufdd5")


class QuestionRow:
    """Reading a faulty cell raises UnusableRow. What was assumed builds up in `notes`."""

    def __init__(self, table: Table, index: int, columns: QuestionColumns) -> None:
        self.table, self.index, self.columns = table, index, columns
        self.cells = table.row(index)
        self.notes: list[tuple[int | None, Message]] = []
        self._pictures = self._read_pictures()
        self.kind = self._read_kind()
        self.key = self._read_key()
        self.options = self._read_options()
        is_typed = self.kind in (None, "typed") and not any(self.options)
        if is_typed and parts.has_gaps(self.field("question"), self.key):
            self.kind = "gaps"
        self.responses = self._read_responses()
        self._check_saved_dates()

    def note(self, why: Message, column: int | None = None) -> None:
        self.notes.append((column, why))

    def text(self, column: int | None) -> str:
        """A cell as its author saw it."""
        cell = "" if column is None else self.cells[column]
        if isinstance(cell, ErrorCell):
            why = Message("The cell holds the error {error}. Type its text.", error=cell)
            raise UnusableRow(why, column)
        if isinstance(cell, DateCell):
            if not _MEANT_DATE.fullmatch(cell.shown):
                raise _date_error(cell.shown or cell, column)
            cell = cell.shown
        if isinstance(cell, NumberCell) and cell == repr(cell.value):  # it has no format
            notation = "f" if 1e-12 < abs(cell.value) < 1e20 else "g"
            cell = format(Decimal(f"{cell.value:.15g}"), notation)
        if pictures := self._pictures.get(column):
            cell = _paragraphs(cell, *pictures)
        # An option shown as £2.00 keeps its value, for a key of 2 to find it by.
        is_typed = isinstance(cell, NumberCell | EmphasisedCell)
        return cell if is_typed else cell.strip().replace("\r\n", "\n")

    def _read_pictures(self) -> dict[int | None, list[str]]:
        """As Markdown, by column. One that stands beside the table goes with the stem."""
        fields = self.columns.fields
        pictures: dict[int | None, list[str]] = defaultdict(list)
        texts = [*self.columns.options, *map(fields.get, ("question", "passage", "explanation"))]
        for one in self.table.pictures_by_row.get(self.index, ()):
            if one.column > self.table.width + 1 and not one.source:
                continue  # such as a template's box of instructions
            is_beside = one.column >= self.table.width or one.column == fields.get("media")
            if not one.source or not (is_beside or one.column in texts):
                raise UnusableRow(_PICTURE)
            alt = re.sub(r"[\s\[\]\\]+", " ", one.description)
            pictures[fields["question"] if is_beside else one.column].append(
                f"![{alt}]({one.source})"
            )
        return pictures

    def field(self, name: str) -> str:
        return self.text(self.columns.fields.get(name))

    def is_empty(self) -> bool:
        """Templates come with their rows numbered, and a kind or a time limit filled in."""
        return not (self.key or any(self.options) or self.field("question"))

    def _read_kind(self) -> str | None:
        written = self.field("kind")
        kind = kind_of(written)
        if written and kind in (None, "other"):
            raise _other_kind(written)
        if plain(media := self.field("media")) not in _NO_MEDIA:
            why = Message(
                'The question needs "{name}", which is not in the file.', name=brief(media)
            )
            raise UnusableRow(why)
        return kind

    def _read_key(self) -> str:
        if ticks := self.columns.ticks:
            return ", ".join(str(at) for at, one in enumerate(ticks, 1) if self._switch(one))
        return "\n".join(filter(None, map(self.text, self.columns.of("answer", "either"))))

    def _read_options(self) -> list[str]:
        if not (packed := self.text(self.columns.packed)):
            return [self.text(column) for column in self.columns.options]
        options = parts.unpack(packed)
        if len(options) > 1 or len(pieces := parts.split_at_commas(options[0])) == 1:
            return options
        # A key that is a position would name another option if the commas are misread.
        if not self.columns.only_wrong and (self.key not in pieces or is_label(self.key)):
            why = Message("The options may have commas of their own. Put | between them.")
            raise UnusableRow(why, self.columns.packed)
        self.note(Message("The options were parted at their commas."))
        return pieces

    def _read_responses(self) -> list[tuple[str, str, float]]:
        """Concerto gives each a label, a value and a score: in columns, or in a cell of JSON."""
        if not self.key.startswith("{") or '"scoreMap"' not in self.key:
            scores = [to_number(self.text(column)) or 0 for column in self.columns.scores]
            labels, values = self.options, map(self.text, self.columns.values)
            padded = (chain(texts, repeat("")) for texts in (labels, values))
            return list(zip(*padded, scores, strict=False))
        try:
            given = json.loads(self.key)
            self.kind = self.kind or kind_of(given.get("type") or "options") or "other"
            scored = {str(one["value"]): float(one["score"]) for one in given["scoreMap"][::-1]}
            shown = [(one["label"], one["value"]) for one in given.get("options") or ()]
            default = float(given.get("defaultScore") or 0)
        except (ValueError, TypeError, KeyError, OverflowError, RecursionError):
            why = Message("The cell is not the JSON that Concerto writes for responses.")
            raise UnusableRow(why, self.columns.keys[0]) from None
        if self.kind == "other":
            raise _other_kind(given["type"])
        if self.kind == "typed":
            shown = [("", value) for value in reversed(scored)]
        return [(str(text or ""), str(one), scored.get(str(one), default)) for text, one in shown]

    def _check_saved_dates(self) -> None:
        if self.columns.is_ours or self.table.sheet:
            return
        columns = self.columns.of("option", "wrong", "answer", "either")
        dates = [one for one in columns if _SAVED_DATE.fullmatch(plain(self.cells[one][:20]))]
        if not dates:
            return
        numeric = any(
            _FRACTION.fullmatch(one) or to_number(one) is not None for one in self.options
        )
        # 3月4日 is how a real date is written too, but nobody types 4-Mar.
        if numeric or self.kind == "number" or re.search(_MONTH, plain(self.cells[dates[0]])):
            raise _date_error(self.cells[dates[0]], dates[0])

    def common_fields(self) -> dict[str, Any]:
        stem = _paragraphs(self.field("question"))
        if not self.field("question"):
            raise UnusableRow(Message("Type the question."), self.columns.fields["question"])
        raw: dict[str, Any] = {
            name: self.field(name)
            for name in ("code", "topic", "explanation", "never_with")
            if name in self.columns.fields
        }
        raw |= {"stem": stem, "text_format": plain(self.field("text_format")) or self._format(stem)}
        if self._pictures:
            if raw["text_format"] == "html":
                raise UnusableRow(_PICTURE)
            raw["text_format"] = "markdown"
        raw |= {name: self._switch(self.columns.fields.get(name)) for name in _SWITCHES}
        raw |= self._passage(raw["text_format"]) | self._variables()
        if self.columns.is_ours and self.field("steps"):  # elsewhere, those of a solution
            raw["steps"] = [to_number(step) for step in parts.lines(self.field("steps"))]
        raw |= {name: self.number(name) for name in ("se_a", "se_b")}
        if written := self.field("difficulty"):
            raw["difficulty"] = meaning(written, DIFFICULTIES)
            if not raw["difficulty"]:
                why = Message(
                    '"{text}" is not easy, medium or hard, and was left out.', text=brief(written)
                )
                self.note(why, self.columns.fields["difficulty"])
        return raw

    def _passage(self, format: TextFormat) -> dict[str, Any]:
        text, code = _paragraphs(self.field("passage")), self.field("passage_code")
        if not (text or code):
            return {}
        own = plain(self.field("passage_format")) or plain(self.field("text_format"))
        written = "markdown" if self._pictures else own or self._format(text)
        if isinstance(text, EmphasisedCell) and written in ("plain", "markdown"):
            text, written = _html(text, "plain" if written == "plain" else "markdown"), "html"
        passage = {"code": code or code_for("passage", text), "text": text or None}
        is_same = written == format and not isinstance(self.field("question"), EmphasisedCell)
        return {"passage": passage | {"text_format": None if is_same or not text else written}}

    def _variables(self) -> dict[str, Any]:
        """A column so headed means something else in a row that has no formula."""
        if not (cell := self.field("variables")) or not any("[[" in one for one in self.cells):
            return {}
        try:
            variables = parts.read_variables(cell)
        except InvalidError as error:
            raise UnusableRow(error.message, self.columns.fields["variables"]) from None
        return {"variables": variables, "conditions": parts.lines(self.field("conditions"))}

    def in_parts(self) -> dict[str, Any]:
        """The kind and key of gaps, pairs or a sequence."""
        try:
            raw = parts.read_parts(self.kind or "", self.field("question"), self.options, self.key)
        except InvalidError as error:  # other programs have layouts of their own, so it is skipped
            raise UnusableRow(error.message) from None
        if self.kind == "order" and not (self.key or self.columns.is_ours):
            self.note(Message("The options were taken to be in the right order."))
        return raw | {"kind": self.kind}

    def is_partial(self) -> bool | None:
        return self._switch(self.columns.fields.get("partial_credit"))

    def with_emphasis(self, raw: dict[str, Any]) -> dict[str, Any]:
        """The fields as HTML, if a part of the stem or of every option is underlined or the like.

        In only some of the options, emphasis may be how the author marked the key.
        """
        if raw["kind"] in parts.KINDS or "variables" in raw:
            if any(
                isinstance(one, EmphasisedCell) for one in (self.field("question"), *self.options)
            ):
                self.note(Message("Underlining, bold and italics were left out."))
            return raw
        options = raw.get("options", [])
        emphasised = [isinstance(option["text"], EmphasisedCell) for option in options]
        is_lost = any(emphasised) and not all(emphasised)
        if is_lost or isinstance(self.text(self.columns.packed), EmphasisedCell):
            self.note(_EMPHASIS_LOST)
            options = [option | {"text": str(option["text"])} for option in options]
        texts = [raw["stem"], *(option["text"] for option in options)]
        written = raw["text_format"]
        if written not in ("plain", "markdown") or EmphasisedCell not in map(type, texts):
            return raw
        html = {name: _html(raw[name], written) for name in ("stem", "explanation") if name in raw}
        for option in options:
            option["text"] = _html(option["text"], written, inline=True)
        return raw | html | {"text_format": "html"} | ({"options": options} if options else {})

    def _format(self, stem: str) -> str:
        if self.responses or _HTML.fullmatch(stem):
            return "html"
        return "markdown" if "](data:" in stem or "```" in stem else "plain"

    def _switch(self, column: int | None) -> bool | None:
        if (written := plain(self.text(column))) and written not in TICKS:
            raise UnusableRow(Message("Type true or false, or nothing."), column)
        return TICKS.get(written)

    def number(self, name: str) -> float | None:
        return read_number(self.cells, self.columns.fields.get(name))

    def parameters(self, scale: float) -> dict[str, float | None]:
        """Those that fit no model of ours are left out, as the question is valid without them."""
        columns = self.columns.parameters
        if not columns.keys() & {"p1", "a1", "d", "u", "g"}:
            raw = {name: self.number(name) for name in "abc"}
            return raw | {"a": raw["a"] and raw["a"] * (scale / D)}
        if {self.number(name) for name in columns if name != "model"} == {None}:
            return {}
        try:
            return dict(zip("abc", convert_row(self.cells, columns, scale), strict=True))
        except UnusableRow as fault:
            note = Message("The question's parameters were left out. {why}", why=fault.why)
            self.note(note, fault.column)
            return {}


def _paragraphs(*texts: str) -> str:
    if EmphasisedCell not in map(type, texts):
        return "\n\n".join(filter(None, map(str.strip, texts)))
    parts = (getattr(text, "runs", [(text, "")]) for text in texts if text)
    return EmphasisedCell(*(run for runs in parts for run in [("\n\n", ""), *runs]))


def _html(text: str, written: TextFormat, *, inline: bool = False) -> str:
    """Emphasis goes through the conversion as placeholders, unless it would break a formula."""
    marked = ""
    for part, tags in getattr(text, "runs", [(text, "")]):
        for tag in tags:
            part = f"\ufdd4{tag}\ufdd5{part}\ufdd4/{tag}\ufdd5"
        marked += part
    if list(find_formulas(marked, written)) != list(find_formulas(text, written)):
        marked = text
    return _TAG.sub(r"<\1>", to_html(marked, written, inline=inline))


def _other_kind(written: str) -> UnusableRow:
    why = Message(
        'Questions of the kind "{kind}" cannot be marked here. The kinds are choice, '
        "multi, true/false, number, text, expression, gaps, match and order.",
        kind=brief(written),
    )
    return UnusableRow(why)


def _date_error(text: str, column: int | None) -> UnusableRow:
    why = Message(
        'The cell holds the date or time "{text}", which may be how the spreadsheet read a '
        "fraction or ratio. Format the cell as text and type it again, as in '3/4.",
        text=brief(text),
    )
    return UnusableRow(why, column)
