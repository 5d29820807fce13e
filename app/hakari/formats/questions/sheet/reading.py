"""Questions, parameters or both from a spreadsheet."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from hakari.errors import Problem
from hakari.formats.parameters import (
    MANY_GRADES,
    SCALE_QUESTION,
    SUMS_UP,
    ParameterColumns,
    UnusableRow,
    find_parameter_columns,
    read_parameter_rows,
    scale_notes,
    scale_of,
)
from hakari.formats.questions.collector import Collector, check_entry_count
from hakari.formats.questions.sheet import detection, parts
from hakari.formats.questions.sheet.columns import ROLES, USUAL_ROLES, QuestionColumns
from hakari.formats.questions.sheet.keys import Decision, Doubt, Picks, decide_keys, read_key
from hakari.formats.questions.sheet.rows import QuestionRow
from hakari.formats.questions.sheet.typed_keys import typed_answer
from hakari.formats.questions.types import Ambiguity, Choice, ItemOptions, ItemParameters, ReadItems
from hakari.formats.tables.answers import is_label, letter_positions
from hakari.formats.tables.cells import SUMMARY_LABELS, brief, fold, plain
from hakari.formats.tables.layout import LayoutError, parse_layout, preview_of
from hakari.formats.tables.reading import Table, read_table, unread_notes
from hakari.irt.data import D
from hakari.messages import Message

MAX_COLUMNS = 250

_FILE = Message("the file")
_SCALES = (
    Choice("1", Message("D = 1, the default of catR and Concerto")),
    Choice("1.7", Message("D = 1.7, the normal metric")),
)
_WHICH_SCALE = Ambiguity(_FILE, SCALE_QUESTION, "scale_constant", _SCALES)
_FROM_1 = Choice("from-1", Message("The first option is 1"))
_FROM_0 = Choice("from-0", Message("The first option is 0"))
_LETTER = Choice("letter", Message("Keys are letters: the first option is A"))
_TEXT = Choice("text", Message("Keys are the text of the right option"))
_SEPARATE = Choice("separate", Message("The key is the right option, and the others are wrong"))
_TRUE = dict.fromkeys(["true", "○", "〇", "◯", "vrai", "wahr", "verdadero", "verdadeiro"], True)
_TRUE |= dict.fromkeys(["false", "×", "✕", "faux", "falsch", "falso"], False)
# These may be typed answers too, so they mean true or false only if both of a pair occur.
_OPPOSITES = "t/f o/x o/× ○/x 〇/x yes/no 正/誤 正しい/誤り はい/いいえ 对/错"
_PAIRS = [pair.split("/") for pair in _OPPOSITES.split()]
_MAYBE_TRUE = _TRUE | {word: word == pair[0] for pair in _PAIRS for word in pair}
_ASKS_FOR_ALL = re.compile(r"(choose|select|tick) all|all that|(すべて|全て)選", re.IGNORECASE)
_BARE_LATEX = re.compile(r"(?!.*(\$|\\[(\[])).*?\\(d?frac|sqrt|pi|times)\b.*+", re.DOTALL)
# Options that begin "A. ", "B. " would look odd in any other order.
_LABELLED = re.compile(r"\(?\w[.)] ")


def read_question_table(data: bytes, name: str, options: ItemOptions) -> ReadItems:
    given = parse_layout(options.layout, ROLES)
    read = partial(read_table, data, name, options.encoding, options.sheet)
    table = read(turned=given.turned, prefer=_is_headed, max_columns=MAX_COLUMNS)
    if table.width == 1 and find_parameter_columns(spaced := read(spaces=True)):
        table = spaced  # as R writes them
    check_entry_count(len(table))
    known = detection.find_header(table)
    if parameters := find_parameter_columns(table) if known is None else None:
        known = parameters.header
    header = given.header_in(
        table, detection.find_unknown_header(table) if known is None else known
    )
    headings = [""] * table.width if header is None else [one.strip() for one in table.top[header]]
    sample = detection.sample_below(table, header)
    headed = known is not None and header == known
    if parameters and headed:
        found = parameters.roles
    else:
        found = {} if headed else detection.by_content(sample)
        found = found or detection.by_headings(headings, sample)
    roles = given.apply(found, table)
    if header is not None and not table.sheet and "question" in roles.values():
        # In a text file, an unquoted comma shifts a row's cells past the header.
        above = [at for row in table.top[: header + 1] for at, one in enumerate(row) if one]
        past = range(max([*above, *roles]) + 1, table.width)
        roles |= {at: "surplus" for at in past if at not in given.columns}
    columns = QuestionColumns(headings, roles)
    offered = USUAL_ROLES | {role: ROLES[role] for role in (*found.values(), *columns.fields)}
    preview = preview_of(table, header, columns.roles, offered)
    # The user confirms a guess by giving the options' columns, or the keys' if there are none.
    is_guessed = bool(set(columns.of("option", "options") or columns.keys) - given.columns.keys())
    if why := columns.fault() or (
        is_guessed and detection.find_doubt(columns, sample, headed=headed)
    ):
        raise LayoutError(why, preview)

    collector = Collector("table", table.encoding)
    collector.read.preview = preview
    notes = [*table.notes]
    if not headed and header is not None and given.header is None:
        notes.append(Message("Row {row} was taken for a header, and left out.", row=preview.header))
    if not headed and is_guessed:
        notes.append(Message("No heading was known, so the columns were told by what they hold."))
    if columns.is_parameters:
        scale = parameters.scale if parameters and columns.roles == found else None
        code, steps = columns.fields.get("code"), columns.of("b1", "b2", "step")
        if parameters and columns.roles == found:  # in the order of their headings' numbers
            steps = list(parameters.steps)
        top = -1 if header is None else header
        where = ParameterColumns(top, columns.parameters, code, scale, steps)
        notes += _read_parameters(table, where, options, collector.read)
    else:
        unread = detection.unread_columns({**given.columns, **columns.roles}, sample)
        notes += unread_notes({column: headings[column] for column in unread})
        notes += _Reader(table, header, columns, options, collector).read()
    collector.read.notes[:0] = [Problem(_FILE, note) for note in notes]
    return collector.read


def _is_headed(table: Table) -> bool:
    return detection.find_header(table) is not None or find_parameter_columns(table) is not None


def _read_parameters(
    table: Table, found: ParameterColumns, options: ItemOptions, read: ReadItems
) -> list[Message]:
    scale = float(options.scale_constant or 0) or found.scale or scale_of(found.columns, ours=False)
    if scale is None:
        read.errors.append(_WHICH_SCALE)
        return []
    rows = read_parameter_rows(table, found, scale, for_bank=True)
    read.parameters += [ItemParameters(*values) for values in rows.values]
    read.skipped += rows.skipped
    read.errors += rows.errors
    return rows.notes


class _Reader:
    def __init__(
        self,
        table: Table,
        header: int | None,
        columns: QuestionColumns,
        options: ItemOptions,
        collector: Collector,
    ) -> None:
        self._table, self._columns, self._collector = table, columns, collector
        self._first_row = 0 if header is None else header + 1
        self._style = options.key_style
        if columns.only_wrong or columns.ticks:
            self._style = "separate" if columns.only_wrong else "from-1"
        self._scale = float(options.scale_constant or 0) or scale_of(columns.parameters, ours=True)
        self._truths = _TRUE

    def read(self) -> list[Message]:
        """Gives the notes on the file as a whole."""
        read = self._collector.read
        for index, cells in enumerate(self._table.top[: max(self._first_row - 1, 0)]):
            if sum(map(bool, cells)) > 3:  # too full for a title
                self._collector.skip(self._table.where(index), Message("It is above the header."))
        rows = list(self._rows())
        typed = {plain(row.key) for row in rows if not any(row.options) and not row.kind}
        if typed.difference(_TRUE, *filter(typed.issuperset, _PAIRS)) <= {""}:
            self._truths = _MAYBE_TRUE
        chosen = (row for row in rows if row.kind not in parts.KINDS)
        decisions = self._decide_keys([row for row in chosen if any(row.options) and row.key])
        for row in rows:
            with self._reporting_faults(row.index):
                self._add(row, decisions.get(row.index))
        has_slopes = any(item.a for item in read.items)
        if has_slopes and self._scale is None:
            read.errors.append(_WHICH_SCALE)
        for problems in (read.errors, read.skipped):
            problems.sort(key=lambda problem: _row_number(problem.where))
        return scale_notes(self._scale or D) if has_slopes else []

    def _rows(self) -> Iterator[QuestionRow]:
        table, headings = self._table, self._columns.headings
        surplus = self._columns.of("surplus")
        for index in range(self._first_row, len(table)):
            cells = table.row(index)
            if [cell.strip() for cell in cells] == headings:
                continue  # concatenated files repeat the header
            with self._reporting_faults(index):
                if any(cells[at] for at in surplus):
                    why = Message(
                        "The row has more cells than the header. Put quotation marks around any "
                        "text that has a comma in it, or leave this column out."
                    )
                    raise UnusableRow(why, surplus[0])
                if not (row := QuestionRow(table, index, self._columns)).is_empty():
                    yield row

    @contextmanager
    def _reporting_faults(self, index: int) -> Iterator[None]:
        try:
            yield
        except UnusableRow as fault:
            report = self._collector.skip if fault.column is None else self._collector.error
            report(self._table.where(index, fault.column), fault.why)

    def _decide_keys(self, rows: list[QuestionRow]) -> dict[int, Decision]:
        if self._style == "separate":
            return {}
        columns = self._columns
        named = [] if columns.ticks else columns.options  # a key may go by their headings
        headings = ["" if at is None else fold(columns.headings[at]) for at in named]
        readings = [read_key(row.key, row.options, headings) for row in rows]
        decisions = decide_keys(readings, self._style, ours=columns.is_ours)
        return {row.index: decision for row, decision in zip(rows, decisions, strict=True)}

    def _add(self, row: QuestionRow, decision: Decision | None) -> None:
        raw = row.common_fields() | row.parameters(self._scale or D)
        if decision and decision.doubt:
            self._ask_about_key(row, decision.doubt)
            return
        if row.kind in parts.KINDS:
            answer = row.in_parts()
        else:
            answer = self._from_scores(row) if row.responses else self._from_key(row, decision)
        if raw["shuffle"] is not None:
            answer.pop("shuffle", None)
        raw = row.with_emphasis(raw | answer)
        if "passage" in raw and not raw.get("code"):  # one question may be asked of many passages
            whole = "\n\n".join([raw["passage"]["text"] or raw["passage"]["code"], raw["stem"]])
            raw["code"] = self._collector.generate_code(raw | {"stem": whole})
        if self._collector.add(self._table.where(row.index), raw):
            for column, note in dict.fromkeys(row.notes):
                self._collector.note(self._table.where(row.index, column), note)

    def _from_key(self, row: QuestionRow, decision: Decision | None) -> dict[str, Any]:
        key_column = self._columns.keys[0]
        if not row.key and row.kind == "typed":  # Quizizz lists what may be typed as the options
            row.key, row.options = "\n".join(filter(None, row.options)), []
        if not row.key and not (row.kind or any(row.options)):
            raise UnusableRow(Message("The row has no options and no key, so it cannot be marked."))
        if not row.key:
            raise UnusableRow(Message("Type the right answer."), key_column)
        if not any(row.options):
            return self._without_options(row)
        if row.kind in ("number", "text", "typed", "expression"):
            why = Message("An answer that is typed has no options. Clear them, or change the kind.")
            raise UnusableRow(why, self._columns.fields["kind"])
        if decision is None:
            if row.key in row.options:
                why = Message('"{key}" is among the wrong options too.', key=brief(row.key))
                raise UnusableRow(why, key_column)
            right = [text for column in self._columns.keys if (text := row.text(column))]
            return _choice(row, [*right, *row.options], frozenset(range(len(right))))
        if not decision.picks:
            why = Message(
                'The key "{key}" names none of the options. Name the right one as the other '
                "rows do: by its letter, its number or its text.",
                key=brief(row.key),
            )
            raise UnusableRow(why, key_column)
        if decision.remark:
            where = self._table.where(row.index)
            note = Ambiguity(where, decision.remark, "key_style", (_TEXT,))
            self._collector.read.notes.append(note)
        return _choice(row, row.options, decision.picks)

    def _without_options(self, row: QuestionRow) -> dict[str, Any]:
        key = plain(row.key)
        if fold(row.field("question")) in SUMMARY_LABELS and self._columns.options and not row.kind:
            raise UnusableRow(SUMS_UP)
        truth = (_MAYBE_TRUE if row.kind == "truth" else self._truths).get(key)
        if truth is not None and row.kind not in ("number", "text", "typed", "expression"):
            if not (row.kind or key in _TRUE):
                note = Message(
                    '"{key}" was read as true or false. If it is to be typed, put "text" in a '
                    'column headed "kind".',
                    key=row.key,
                )
                row.note(note)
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
        return typed_answer(row)

    def _from_scores(self, row: QuestionRow) -> dict[str, Any]:
        labels, values, scores = zip(*row.responses, strict=True)
        if len(set(scores) - {0}) > 1:
            raise UnusableRow(MANY_GRADES)
        right = frozenset(place for place, score in enumerate(scores) if score > 0)
        texts = [label or value for label, value in zip(labels, values, strict=True)]
        if not right or not all(texts[place] for place in right):
            raise UnusableRow(Message("Give the right response the score 1."), row.columns.keys[0])
        if row.kind in ("typed", "text", "number") or not (row.kind or any(labels)):
            row.key = "\n".join(values[place] or texts[place] for place in sorted(right))
            return typed_answer(row)
        row.kind = "choice"
        return _choice(row, texts, right)

    def _ask_about_key(self, row: QuestionRow, doubt: Doubt) -> None:
        choices: tuple[Choice, ...] = (_FROM_1, _FROM_0)
        if doubt == "text":
            why = Message(
                "The key \"{key}\" could be an option's position or an option's text.",
                key=brief(row.key),
            )
            choices = (_LETTER, _TEXT) if letter_positions(row.key) else (*choices, _TEXT)
        elif doubt == "base":
            why = Message("The keys could count from 0 or from 1.")
        else:
            why = Message("No key is the text of an option. Are those only the wrong ones?")
            choices = (_SEPARATE,)
        where = self._table.where(row.index, self._columns.keys[0])
        self._collector.read.errors.append(Ambiguity(where, why, "key_style", choices))


def _choice(row: QuestionRow, options: list[str], right: Picks) -> dict[str, Any]:
    shown = [
        {"text": text, "correct": place in right} for place, text in enumerate(options) if text
    ]
    texts = [text for text in options if text]
    if len({str(getattr(text, "runs", text)) for text in texts}) < len(texts):
        row.note(Message("Two or more of the options are the same."))
    if any(_BARE_LATEX.fullmatch(text) for text in texts) and not row.columns.is_ours:
        row.note(Message("An option has LaTeX with no $ around it, so it shows as typed."))
    kind = "choice" if "either" in row.columns.fields and row.kind != "multi" else row.kind
    multi = kind == "multi" or (len(right) > 1 and kind != "choice")
    is_plain = kind == "multi" or (multi and _ASKS_FOR_ALL.search(row.field("question")))
    if len(right) > 1 and not (is_plain or row.columns.is_ours or row.is_partial()):
        any_one = Message("Any one of the keys counts as right.")
        row.note(Message("All of the keys must be ticked.") if multi else any_one)
    raw: dict[str, Any] = {"kind": "multi" if multi else "choice", "options": shown}
    raw |= {"partial_credit": True} if multi and row.is_partial() else {}
    return raw | {"shuffle": False} if all(map(_LABELLED.match, texts)) else raw


def _row_number(where: str) -> int:
    number = re.search(r"\d+", where)
    return int(number[0]) if number else 0
