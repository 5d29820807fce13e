"""Response files: wide or long, marks or chosen options."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Mapping

import numpy as np

from app.errors import InvalidError, Problem
from app.formats.person_headings import ID
from app.formats.responses.long import find_long, long_cells
from app.formats.responses.marking import NO_ANSWER, Marks, mark_cells
from app.formats.responses.people import People, find_people, first_places, identifying
from app.formats.responses.rows import holds_answers
from app.formats.responses.shapes import (
    MAX_PROBLEMS,
    ROLES,
    Cells,
    ItemKey,
    Parts,
    ResponseFile,
    ResponseOptions,
    check_size,
)
from app.formats.responses.wide import find_wide, total_notes, wide_cells
from app.formats.tables.cells import brief, fold
from app.formats.tables.layout import LayoutError, parse_layout, preview_of
from app.formats.tables.reading import Table, column_letter, read_table, some_of
from app.irt.data import Bools, Floats, Ints, Responses
from app.messages import Message

__all__ = ["ItemKey", "ResponseFile", "ResponseOptions", "read_responses"]

_NO_OPTIONS = ResponseOptions()


def read_responses(
    data: bytes,
    name: str,
    *,
    options: ResponseOptions = _NO_OPTIONS,
    keys: Mapping[str, ItemKey] | None = None,
) -> ResponseFile:
    """Read a response file. With a bank's `keys`, each item must be one of those codes."""
    said = parse_layout(options.layout, ROLES)
    table = read_table(
        data,
        name,
        encoding=options.encoding,
        sheet=options.sheet,
        turned=said.turned,
        prefer=holds_answers,
        spaces=True,
    )
    find_code = _code_finder(keys or {})
    parts = find_long(table, said, options) or find_wide(table, said, options, find_code)
    roles = said.over({one.index: one.role for one in parts.columns if one.role in ROLES}, table)
    for column in parts.columns:
        column.role = roles.get(column.index)
    taken = {one.index: one.role for one in parts.columns if one.role}
    preview = preview_of(table, parts.header, taken, ROLES)
    try:
        cells, marks = _read_marks(table, parts, options, keys)
        people = _read_people(table, parts, cells, marks.mark, options)
    except InvalidError as error:
        raise LayoutError(error.message, preview, error.problems) from None
    notes = [*table.notes, *parts.notes, *marks.notes]
    if table.encoding not in (None, "UTF-8"):
        notes.insert(0, Message("The text was read as {encoding}.", encoding=table.encoding))
    attempt = next((table.numbers(one.index) for one in parts.having("attempt")), None)
    del table  # what follows needs the memory

    kept = _settle_no_answers(parts, cells, marks.mark, options, notes)
    count = len(kept)
    kept = _drop_repeats(parts, cells, kept, people.of_row, attempt, last=options.repeats == "last")
    if count := count - len(kept):
        notes.append(
            Message("Repeated answers that gave way to the last: {count}.", count=count)
            if options.repeats == "last"
            else Message("Repeated answers that gave way to the first: {count}.", count=count)
        )
    present, person = _renumbered(people.of_row[cells.row[kept]])
    answered, item = _renumbered(cells.item[kept])
    persons, items = (
        [people.labels[at] for at in present],
        [cells.items[at].code for at in answered],
    )
    if count := len(people.labels) - len(persons):
        notes.append(Message("People with no answer, who were left out: {count}.", count=count))
    if unanswered := sorted({one.code for one in cells.items} - set(items)):
        codes = some_of(unanswered)
        notes.append(
            Message("Questions with no answer, which were left out: {codes}.", codes=codes)
        )
    responses = Responses(person, item, marks.mark[kept], len(persons), len(items))
    digest = _digest(persons, items, responses, marks.chosen[kept])
    chosen = marks.chosen[kept] if marks.chosen[kept].max() >= 0 else None
    names = people.names and [people.names[at] for at in present]
    return ResponseFile(persons, items, responses, chosen, notes, digest, names, preview)


def _read_marks(
    table: Table, parts: Parts, options: ResponseOptions, keys: Mapping[str, ItemKey] | None
) -> tuple[Cells, Marks]:
    if parts.doubt:
        raise InvalidError(parts.doubt)
    if not parts.people.any():
        raise InvalidError("The file has no answers below its header.")
    is_long = parts.having("question")
    cells = long_cells(table, parts) if is_long else wide_cells(table, parts, options)
    check_size(len(cells.row))
    _settle_codes(cells, str if keys is None else _code_finder(keys))
    item_keys = [(keys or {}).get(one.code) for one in cells.items]
    marks = mark_cells(table, cells, item_keys, options, from_platform=parts.from_platform)
    if marks.mark.max(initial=-1) < 0:
        raise InvalidError("The file holds no answers.")
    if not is_long:
        marks.notes += total_notes(table, parts, cells, marks.mark)
    return cells, marks


def _read_people(
    table: Table, parts: Parts, cells: Cells, mark: Ints, options: ResponseOptions
) -> People:
    is_long = bool(parts.having("question"))
    people = find_people(table, parts, merge=is_long or options.repeats != "all")
    # Unless a row is known to be an attempt, two sets of answers under one name are two people's.
    are_attempts = is_long or parts.from_platform or parts.having("attempt") or options.repeats
    has_ids = any(
        one.role in ("id", "serial", "email") or all(map(ID.fullmatch, one.cells))
        for one in identifying(parts.columns)
        if one.role != "group"
    )
    if not (are_attempts or has_ids) and (count := parts.people.sum() - len(people.labels)):
        pairs = _pairs(cells, np.flatnonzero(mark >= 0), people.of_row)
        if len(np.unique(pairs)) < len(pairs):
            people = find_people(table, parts, merge=False)
            note = Message(
                "Rows that repeat a name, and were taken for other people: {count}. If they are "
                "second attempts, choose which of repeated answers counts (repeats).",
                count=int(count),
            )
            parts.notes.append(note)
    read = {*people.shown, *parts.having("marks", "question", "attempt")}
    unread = [one for one in parts.columns if one.size and one not in read]
    if unread and not parts.from_platform:
        names = some_of([one.heading or column_letter(one.index) for one in unread])
        parts.notes.append(
            Message("These columns were not read as questions: {names}.", names=names)
        )
    return people


def _code_finder(keys: Mapping[str, ItemKey]) -> Callable[[str], str | None]:
    """Finds the bank's code that a heading is, or alone resembles."""
    alike = defaultdict(list)
    for code in keys:
        alike[fold(code)].append(code)

    def find(heading: str) -> str | None:
        codes = [heading] if heading in keys else alike.get(fold(heading) or heading, [])
        return codes[0] if heading and len(codes) == 1 else None

    return find


def _settle_codes(cells: Cells, find_code: Callable[[str], str | None]) -> None:
    answered = np.bincount(cells.item[cells.value > 0], minlength=len(cells.items))
    problems = []
    first_with: dict[str, int] = {}
    for index, item in enumerate(cells.items):
        code = find_code(item.code)
        if code is None and answered[index]:
            why = Message(
                'The bank has no question "{code}". Type one of its codes, or leave the column '
                "out.",
                code=brief(item.code),
            )
            problems.append(Problem(item.where, why))
        item.code = code or item.code
        if cells.items[first_with.setdefault(item.code, index)].column != item.column:
            why = Message('"{code}" heads another column too.', code=brief(item.code))
            problems.append(Problem(item.where, why))
    if problems:
        raise InvalidError(
            "Questions whose code cannot be used: {count}.",
            count=len(problems),
            problems=problems[:MAX_PROBLEMS],
        )
    # A long file may spell one code in two ways.
    cells.item = np.array([first_with[item.code] for item in cells.items], np.int32)[cells.item]


def _settle_no_answers(
    parts: Parts, cells: Cells, mark: Ints, options: ResponseOptions, notes: list[Message]
) -> Ints:
    """The cells that are answers, once those that count as wrong are marked so."""
    absent = mark == NO_ANSWER
    took_part: Bools = np.full(len(parts.people), bool(parts.having("question")))
    took_part[cells.row[~absent]] = True
    if parts.unfinished is not None:
        took_part &= ~parts.unfinished
    passed_over = absent & took_part[cells.row]
    if options.no_answer == "wrong":
        mark[passed_over] = 0
    elif parts.unfinished is not None and (count := int(passed_over.sum())):
        note = Message(
            "Questions with no mark in finished attempts, which were left out: {count}. To count "
            "them as wrong, set the no_answer option to wrong.",
            count=count,
        )
        notes.append(note)
    return np.flatnonzero(mark >= 0)


def _drop_repeats(
    parts: Parts, cells: Cells, kept: Ints, of_row: Ints, attempt: Floats | None, *, last: bool
) -> Ints:
    """One answer for each person and item, in the order of persons and then items."""
    # An item's cells are in the order of their rows already.
    if attempt is not None or parts.from_platform:
        rows = cells.row[kept]
        kept = kept[np.lexsort([rows] if attempt is None else [rows, attempt[rows]])]
    kept = kept[::-1] if last else kept
    if parts.from_platform:  # one whole attempt: a later one may fill its gaps knowing the keys
        rows = cells.row[kept]
        kept = kept[rows == rows[first_places(of_row[rows])[of_row[rows]]]]
    return kept[np.unique(_pairs(cells, kept, of_row), return_index=True)[1]]


def _pairs(cells: Cells, chosen: Ints, of_row: Ints) -> Ints:
    """A number for the person and the item of each of these cells."""
    return of_row[cells.row[chosen]].astype(np.int64) * len(cells.items) + cells.item[chosen]


def _renumbered(index: Ints) -> tuple[list[int], Ints]:
    """The values that occur, and each one's place among them."""
    used = np.bincount(index) > 0
    return np.flatnonzero(used).tolist(), (np.cumsum(used, dtype=np.int32) - 1)[index]


def _digest(persons: list[str], items: list[str], responses: Responses, chosen: Ints) -> str:
    """Of what was chosen where that is known, so that a corrected key makes no new file."""
    digest = hashlib.sha256(json.dumps([sorted(persons), sorted(items)]).encode())
    cell = _ranks(persons)[responses.person] * len(items) + _ranks(items)[responses.item]
    answer = np.where(chosen >= 0, chosen + 2, responses.correct)
    digest.update(np.sort(cell << 16 | answer).astype("<i8").tobytes())
    return digest.hexdigest()


def _ranks(names: list[str]) -> Ints:
    return np.argsort(sorted(range(len(names)), key=names.__getitem__)).astype(np.int64)
