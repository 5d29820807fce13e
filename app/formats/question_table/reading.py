"""Questions, parameters or both from a spreadsheet."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from app.errors import InvalidError
from app.formats.collector import Collector, check_entry_count
from app.formats.item_types import Ambiguity, Choice, ItemOptions, ItemParameters, ReadItems
from app.formats.option_labels import is_label, letter_positions
from app.formats.parameter_rows import MANY_GRADES, SUMS_UP, UnusableRow, scale_notes, scale_of
from app.formats.parameters import SCALE_QUESTION, find_parameter_columns, read_parameter_rows
from app.formats.question_table.columns import find_header, read_header
from app.formats.question_table.keys import Doubt, Picks, Ruling, read_key, rule_on_keys
from app.formats.question_table.layout import QuestionColumns
from app.formats.question_table.rows import QuestionRow
from app.formats.question_table.unheaded import guess_columns
from app.formats.tables.cells import SUMMARY_LABELS, brief, fold, plain, to_number
from app.formats.tables.reading import Table, read_table
from app.irt.data import D
from app.messages import Message

MAX_COLUMNS = 250

_FILE = Message("the file")
_SCALES = (
    Choice("1", Message("D = 1, the default of catR and Concerto")),
    Choice("1.7", Message("D = 1.7, the normal metric")),
)
_FROM_1 = Choice("from-1", Message("The first option is 1"))
_FROM_0 = Choice("from-0", Message("The first option is 0"))
_LETTER = Choice("letter", Message("Keys are letters: the first option is A"))
_TEXT = Choice("text", Message("Keys are the text of the right option"))
_SEPARATE = Choice("separate", Message("The key is the right option, and the others are wrong"))
_TRUE = dict.fromkeys(["true", "○", "〇", "◯", "vrai", "wahr", "verdadero", "verdadeiro"], True)
_TRUE |= dict.fromkeys(["false", "×", "✕", "faux", "falsch", "falso"], False)
# These are answers to other questions as well.
_MAYBE_TRUE = _TRUE | dict.fromkeys(["t", "o", "yes", "正", "正しい", "はい", "对"], True)
_MAYBE_TRUE |= dict.fromkeys(["f", "x", "no", "誤", "誤り", "いいえ", "错"], False)
_BARE_LATEX = re.compile(r"(?!.*(\$|\\[(\[])).*?\\(d?frac|sqrt|pi|times)\b.*+", re.DOTALL)
# Options that begin "A. ", "B. " would look odd in any other order.
_LABELLED = re.compile(r"\(?\w[.)] ")


def read_question_table(data: bytes, name: str, options: ItemOptions) -> ReadItems:
    table = read_table(
        data,
        name,
        encoding=options.encoding,
        sheet=options.sheet,
        prefer=_is_headed,
        max_columns=MAX_COLUMNS,
    )
    if table.width == 1:  # R parts parameters by spaces
        spaced = read_table(data, name, encoding=table.encoding, spaces=True)
        table = spaced if find_parameter_columns(spaced) else table
    check_entry_count(len(table))
    collector = Collector("table", table.encoding)
    for note in table.notes:
        collector.note(_FILE, note)
    if (header := find_header(table)) is not None:
        _Reader(table, read_header(table, header), options, collector).read()
    elif find_parameter_columns(table):
        _read_parameters(table, options, collector)
    elif columns := guess_columns(table):
        _Reader(table, columns, options, collector).read()
    else:
        raise InvalidError(
            'No header was found. Head the columns "question", "option A", "option B" and so on, '
            'and "answer", as in the template.'
        )
    return collector.read


def _is_headed(table: Table) -> bool:
    return find_header(table) is not None or find_parameter_columns(table) is not None


def _read_parameters(table: Table, options: ItemOptions, collector: Collector) -> None:
    found = find_parameter_columns(table)
    assert found
    read = collector.read
    if (scale := float(options.scale_constant or 0) or found.scale) is None:
        read.errors.append(Ambiguity(_FILE, SCALE_QUESTION, "scale_constant", _SCALES))
        return
    rows = read_parameter_rows(table, found, scale, for_bank=True)
    read.parameters += [ItemParameters(*values) for values in rows.values]
    read.skipped += rows.skipped
    read.errors += rows.errors
    for note in rows.notes:
        collector.note(_FILE, note)


class _Reader:
    def __init__(
        self, table: Table, columns: QuestionColumns, options: ItemOptions, collector: Collector
    ) -> None:
        self._table, self._columns, self._collector = table, columns, collector
        self._style = options.key_style
        if columns.only_wrong or columns.ticked:
            self._style = "separate" if columns.only_wrong else "from-1"
        self._scale = float(options.scale_constant or 0) or scale_of(columns.parameters, ours=True)
        self._all_true_or_false = False

    def read(self) -> None:
        columns = self._columns
        for note in columns.notes:
            self._collector.note(_FILE, note)
        if self._scale is None:
            self._ask(_FILE, SCALE_QUESTION, "scale_constant", *_SCALES)
        elif self._scale != D and columns.parameters:
            self._collector.note(_FILE, *scale_notes(self._scale))
        for index, cells in enumerate(
            self._table.top[: columns.first_row - bool(columns.headings)]
        ):
            if sum(map(bool, cells)) > 3:  # too full for a title
                self._collector.skip(self._table.where(index), Message("It is above the header."))
        rows = list(self._rows())
        typed = {plain(row.key) for row in rows if not any(row.options) and not row.kind}
        self._all_true_or_false = len(typed) > 1 and typed <= _MAYBE_TRUE.keys()
        rulings = self._rule([row for row in rows if any(row.options) and row.key])
        for row in rows:
            with self._reporting(row.index):
                self._add(row, rulings.get(row.index))
        for problems in (self._collector.read.errors, self._collector.read.skipped):
            problems.sort(key=lambda problem: _row_number(problem.where))

    def _rows(self) -> Iterator[QuestionRow]:
        table, headings = self._table, self._columns.headings
        used = [column for column, heading in enumerate(headings) if heading]
        end = max(used + self._columns.options, default=0) + 1
        for index in range(self._columns.first_row, len(table)):
            cells = table.row(index)
            if [cell.strip() for cell in cells] == headings:
                continue  # files that were joined end to end repeat it
            with self._reporting(index):
                if headings and not table.sheet and any(cells[end:]):
                    why = Message(
                        "The row has more cells than the header. Put quotation marks around any "
                        "text that has a comma in it, or give this column a heading."
                    )
                    raise UnusableRow(why, end)
                if not (row := QuestionRow(table, index, self._columns)).is_vacant():
                    yield row

    @contextmanager
    def _reporting(self, index: int) -> Iterator[None]:
        try:
            yield
        except UnusableRow as fault:
            report = self._collector.skip if fault.column is None else self._collector.error
            report(self._table.where(index, fault.column), fault.why)

    def _rule(self, rows: list[QuestionRow]) -> dict[int, Ruling]:
        if self._style == "separate":
            return {}
        columns = self._columns
        named = columns.headings and not columns.ticked  # whether a key may go by the headings
        headings = [fold(columns.headings[one]) for one in columns.options if named]
        readings = [read_key(row.key, row.options, headings) for row in rows]
        rulings = rule_on_keys(readings, self._style, ours=columns.is_ours)
        return {row.index: ruling for row, ruling in zip(rows, rulings, strict=True)}

    def _add(self, row: QuestionRow, ruling: Ruling | None) -> None:
        raw = row.common_fields() | row.parameters(self._scale)
        if ruling and ruling.doubt:
            self._ask_about_key(row, ruling.doubt)
            return
        answer = self._scored(row) if self._columns.scores else self._keyed(row, ruling)
        if raw["shuffle"] is not None:
            answer.pop("shuffle", None)
        if self._collector.add(self._table.where(row.index), raw | answer):
            for column, note in dict.fromkeys(row.notes):
                self._collector.note(self._table.where(row.index, column), note)

    def _keyed(self, row: QuestionRow, ruling: Ruling | None) -> dict[str, Any]:
        key_column = self._columns.keys[0]
        if not row.key and row.kind == "typed":  # Quizizz lists what may be typed as the options
            row.key, row.options = "\n".join(filter(None, row.options)), []
        if not row.key and not (row.kind or any(row.options)):
            raise UnusableRow(Message("The row has no options and no key, so it cannot be marked."))
        if not row.key:
            raise UnusableRow(Message("Type the right answer."), key_column)
        if not any(row.options):
            return self._without_options(row)
        if row.kind in ("number", "text", "typed"):
            why = Message("An answer that is typed has no options. Clear them, or change the kind.")
            raise UnusableRow(why, self._columns.fields["kind"])
        if ruling is None:
            if row.key in row.options:
                why = Message('"{key}" is among the wrong options too.', key=brief(row.key))
                raise UnusableRow(why, key_column)
            return _choice(row, [row.key, *row.options], frozenset([0]))
        if not ruling.picks:
            why = Message(
                'The key "{key}" names none of the options. Name the right one as the other '
                "rows do: by its letter, its number or its text.",
                key=brief(row.key),
            )
            raise UnusableRow(why, key_column)
        if ruling.remark:
            row.notes.append((None, ruling.remark))
        return _choice(row, row.options, ruling.picks)

    def _without_options(self, row: QuestionRow) -> dict[str, Any]:
        key = plain(row.key)
        if fold(row.field("stem")) in SUMMARY_LABELS and self._columns.options and not row.kind:
            raise UnusableRow(SUMS_UP)
        lenient = row.kind == "truth" or self._all_true_or_false
        truth = (_MAYBE_TRUE if lenient else _TRUE).get(key)
        if truth is not None and row.kind not in ("number", "text", "typed"):
            options = [{"text": "True", "correct": truth}, {"text": "False", "correct": not truth}]
            return {"kind": "choice", "options": options, "shuffle": False}
        if row.kind == "truth":
            raise UnusableRow(Message("Type true or false."), self._columns.keys[0])
        is_letter = is_label(key) and (letter_positions(key) or [5])[0] < 5
        if row.kind in ("choice", "multi", "options") or (is_letter and not row.kind):
            why = Message(
                'The key is "{key}", but the row has no options. Give each a column, or if the '
                'answer is to be typed, put "text" in a column headed "kind".',
                key=brief(row.key),
            )
            raise UnusableRow(why, self._columns.keys[0])
        return row.typed_answer()

    def _scored(self, row: QuestionRow) -> dict[str, Any]:
        """Concerto gives each response a label, a value and a score."""
        columns = self._columns
        scores = [to_number(row.cells[column]) or 0 for column in columns.scores]
        values = [row.text(column) for column in columns.values] + [""] * len(scores)
        if len(set(scores) - {0}) > 1:
            raise UnusableRow(MANY_GRADES)
        right = frozenset(place for place, score in enumerate(scores) if score > 0)
        labels = row.options + [""] * len(scores)
        texts = [labels[place] or values[place] for place in range(len(scores))]
        if not right or not all(texts[place] for place in right):
            raise UnusableRow(Message("Give the right response the score 1."), columns.scores[0])
        if row.kind in ("typed", "text", "number") or not (row.kind or any(labels)):
            row.key = "\n".join(values[place] or texts[place] for place in sorted(right))
            return row.typed_answer()
        return _choice(row, texts, right) | {"kind": "choice"}

    def _ask_about_key(self, row: QuestionRow, doubt: Doubt) -> None:
        where = self._table.where(row.index, self._columns.keys[0])
        if doubt == "text":
            why = Message(
                "The key \"{key}\" could be an option's position or an option's text. Write all "
                "keys in one way, or set the key_style option to from-1, from-0, letter or text.",
                key=brief(row.key),
            )
            places = (_LETTER,) if letter_positions(row.key) else (_FROM_1, _FROM_0)
            self._ask(where, why, "key_style", *places, _TEXT)
        elif doubt == "base":
            why = Message(
                "The keys could count from 0 or from 1. Set the key_style option to from-0 or "
                "from-1, or type letters instead."
            )
            self._ask(where, why, "key_style", _FROM_1, _FROM_0)
        else:
            why = Message(
                "No key is the text of an option. If those are only the wrong ones, set the "
                "key_style option to separate. Otherwise type the letter of the right one."
            )
            self._ask(where, why, "key_style", _SEPARATE)

    def _ask(self, where: str, why: str, option: str, *choices: Choice) -> None:
        self._collector.read.errors.append(Ambiguity(where, why, option, choices))


def _choice(row: QuestionRow, options: list[str], right: Picks) -> dict[str, Any]:
    shown = [
        {"text": text, "correct": place in right} for place, text in enumerate(options) if text
    ]
    texts = [text for text in options if text]
    if len(set(texts)) < len(texts):
        row.notes.append((None, Message("Two or more of the options are the same.")))
    if any(_BARE_LATEX.fullmatch(text) for text in texts) and not row.columns.is_ours:
        row.notes.append(
            (None, Message("An option has LaTeX with no $ around it, so it shows as typed."))
        )
    if row.kind == "choice" and len(right) > 1 and not row.columns.is_ours:
        row.notes.append((None, Message("Any one of the keys counts as right.")))
    multi = row.kind == "multi" or (len(right) > 1 and row.kind != "choice")
    raw = {"kind": "multi" if multi else "choice", "options": shown}
    return raw | {"shuffle": False} if all(map(_LABELLED.match, texts)) else raw


def _row_number(where: str) -> int:
    number = re.search(r"\d+", where)
    return int(number[0]) if number else 0
