"""Response files: wide or long, marks or chosen options."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from hakari.errors import InvalidError, Problem, field_error
from hakari.formats.responses.long import chosen_column, find_long, long_cells
from hakari.formats.responses.marking import NO_ANSWER, mark_cells
from hakari.formats.responses.people import distinct_texts, find_people, first_indices
from hakari.formats.responses.types import (
    MAX_MARKS,
    MAX_PROBLEMS,
    ROLES,
    Cells,
    ItemKey,
    Listed,
    Parts,
    ResponseFile,
    ResponseOptions,
    check_size,
)
from hakari.formats.responses.wide import find_wide, holds_answers, total_notes, wide_cells
from hakari.formats.responses.written import written_beside
from hakari.formats.tables.answers import is_no_answer
from hakari.formats.tables.cells import brief, column_letter, fold, plain, tidy_id, to_number
from hakari.formats.tables.layout import LayoutError, parse_layout, preview_of
from hakari.formats.tables.reading import Table, read_table, some_of
from hakari.irt.data import Bools, Floats, Ints, Responses
from hakari.messages import Message

__all__ = ["ItemKey", "ResponseFile", "ResponseOptions", "read_responses"]

_NO_OPTIONS = ResponseOptions()


def read_responses(
    data: bytes,
    name: str,
    *,
    options: ResponseOptions = _NO_OPTIONS,
    keys: Mapping[str, ItemKey] | None = None,
    several_marks: bool = False,
) -> ResponseFile:
    """Read a response file. With a bank's `keys`, each item must be one of those codes.

    With no bank, `several_marks` allows marks above 1, which count from the lowest in the file.
    """
    source, turned = (options.encoding, options.sheet), parse_layout(options.layout, ROLES).turned
    file = read_response_table(
        read_table(data, name, *source, turned=turned, prefer=holds_answers, spaces=True),
        options,
        keys,
        several_marks=several_marks,
    )
    return replace(file, listed_persons=None, listed_items=None)


def read_response_table(
    table: Table,
    options: ResponseOptions,
    keys: Mapping[str, ItemKey] | None,
    *,
    several_marks: bool,
    labels: Sequence[str] = (),
) -> ResponseFile:
    """`labels` name the rows below the header, if no column does. An empty row is then listed."""
    given = parse_layout(options.layout, ROLES)
    find_code = _code_finder(keys or {})
    most = max((key.max_marks for key in (keys or {}).values()), default=1)
    most = MAX_MARKS if several_marks else most
    parts = find_long(table, given, options, most) or find_wide(
        table, given, options, find_code, most
    )
    roles = given.apply({one.index: one.role for one in parts.columns if one.role in ROLES}, table)
    for column in parts.columns:
        column.role = roles.get(column.index)
    taken = {one.index: one.role for one in parts.columns if one.role}
    preview = preview_of(table, parts.header, taken, ROLES)
    try:
        cells = _read_cells(table, parts, keys)
        mark, chosen, written = mark_cells(table, parts, cells)
        people = find_people(table, parts, cells, mark)
    except InvalidError as error:
        raise LayoutError(error.message, preview, error.problems) from None
    notes = parts.notes = [*table.notes, *parts.notes, *total_notes(table, parts, cells, mark)]
    read = {*people.shown, *parts.having("marks", "question", "attempt")}
    beside = chosen_column(parts) if keys is None else None
    if beside and (written := written_beside(table, beside, cells, mark)):
        read.add(beside)
    unread = [one for one in parts.columns if one.size and one not in read]
    if unread and not parts.from_platform:
        named = some_of([one.heading or column_letter(one.index) for one in unread])
        notes.append(Message("These columns were not read as questions: {names}.", names=named))
    attempt = next(
        (table.map_column(one.index, to_number, float) for one in parts.having("attempt")), None
    )
    groups = _groups(table, parts, people.of_row)
    listed: Sequence[str] = people.labels
    place = None
    if labels and not people.shown and len(listed) == parts.people.sum():
        listed, place = labels, table.row_numbers[people.of_row >= 0] - 2
    del table  # what follows needs the memory

    kept = _apply_no_answer(parts, cells, mark)
    kept = _drop_repeats(parts, cells, kept, people.of_row, attempt)
    person, chosen = people.of_row[cells.row[kept]], chosen[kept]
    if place is not None:
        person = place[person]
        by_place = dict(zip(place.tolist(), groups, strict=False))
        groups = groups and [by_place.get(at, "") for at in range(len(listed))]
    codes = [item.code for item in cells.items]
    return keep_answered(
        ResponseFile(
            listed,
            codes,
            Responses(person, cells.item[kept], mark[kept], len(listed), len(codes)),
            chosen if chosen.max() >= 0 else None,
            notes,
            people.names,
            preview,
            written and replace(written, index=written.index[kept]),
            groups,
            parts.lowest,
        )
    )


def keep_answered(file: ResponseFile) -> ResponseFile:
    """Without the people and the items that have no answer."""
    responses = file.responses
    if len(responses.marks) == responses.n_persons * responses.n_items:
        return file
    present, person = _renumbered(responses.person, responses.n_persons)
    answered, item = _renumbered(responses.item, responses.n_items)
    if count := len(file.persons) - len(present):
        file.notes.append(
            Message("People with no answer, who were left out: {count}.", count=count)
        )
        file = replace(
            file,
            persons=[file.persons[at] for at in present.tolist()],
            names=file.names and [file.names[at] for at in present],
            groups=file.groups and [file.groups[at] for at in present],
            listed_persons=Listed(file.persons, present),
        )
    items, written = [file.items[at] for at in answered], file.written
    if unanswered := sorted(set(file.items) - set(items)):
        codes = some_of(unanswered)
        note = Message("Questions with no answer, which were left out: {codes}.", codes=codes)
        file.notes.append(note)
        file = replace(file, listed_items=Listed(file.items, answered))
    return replace(
        file,
        items=items,
        responses=Responses(person, item, responses.marks, len(present), len(items)),
        written=written and replace(written, answers=[written.answers[at] for at in answered]),
    )


def _groups(table: Table, parts: Parts, of_row: Ints) -> list[str]:
    """Each person's group, or "" for none. In a long file, any of their rows may give it."""
    if not parts.options.group:
        return []
    if parts.group is None:
        why = Message('There is no column "{name}" of groups.', name=brief(parts.options.group))
        raise field_error("group", why)
    rows = np.flatnonzero(of_row >= 0)
    spellings: dict[str, str] = {}  # "F" and "f" are one group, as it was first typed

    def as_first_typed(text: str) -> str:
        return spellings.setdefault(plain(tidy_id(text)), tidy_id(text))

    texts, cells = distinct_texts(table, table.column(parts.group)[rows], as_first_typed)
    is_given = np.array([not is_no_answer(text) for text in texts])[cells]
    rows, cells = rows[is_given], cells[is_given]
    of_person = np.full(of_row.max() + 1, -1)
    of_person[of_row[rows]] = cells
    if len(clashes := rows[of_person[of_row[rows]] != cells]):
        why = Message("Another row gives this person another group. Type the same in both.")
        raise InvalidError(why, problems=[Problem(table.where(clashes[0], parts.group), why)])
    texts.append("")
    return [texts[at] for at in of_person.tolist()]


def _read_cells(table: Table, parts: Parts, keys: Mapping[str, ItemKey] | None) -> Cells:
    if parts.doubt:
        raise InvalidError(parts.doubt)
    if not parts.people.any():
        raise InvalidError("The file has no answers below its header.")
    cells = long_cells(table, parts) if parts.having("question") else wide_cells(table, parts)
    check_size(len(cells.row))
    _match_codes(cells, str if keys is None else _code_finder(keys))
    for item in cells.items:
        item.bank_key = (keys or {}).get(item.code)
    return cells


def _code_finder(keys: Mapping[str, ItemKey]) -> Callable[[str], str | None]:
    """Finds the bank's code that equals a heading, or the only one that resembles it."""
    alike = defaultdict(list)
    for code in keys:
        alike[fold(code)].append(code)

    def find(heading: str) -> str | None:
        codes = [heading] if heading in keys else alike.get(fold(heading) or heading, [])
        return codes[0] if heading and len(codes) == 1 else None

    return find


def _match_codes(cells: Cells, find_code: Callable[[str], str | None]) -> None:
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


def _apply_no_answer(parts: Parts, cells: Cells, mark: Ints) -> Ints:
    """Marks empty cells as wrong if the options say so, and gives the cells that have a mark."""
    absent = mark == NO_ANSWER
    took_part: Bools = np.full(len(parts.people), bool(parts.having("question")))
    took_part[cells.row[~absent]] = True
    if parts.unfinished is not None:
        took_part &= ~parts.unfinished
    passed_over = absent & took_part[cells.row]
    if parts.options.no_answer == "wrong":
        mark[passed_over] = 0
    elif parts.unfinished is not None and (count := int(passed_over.sum())):
        note = Message(
            "Questions with no mark in finished attempts, which were left out: {count}. To count "
            "them as wrong, say that no answer means wrong.",
            count=count,
        )
        parts.notes.append(note)
    return np.flatnonzero(mark >= 0)


def _drop_repeats(
    parts: Parts, cells: Cells, kept: Ints, of_row: Ints, attempt: Floats | None
) -> Ints:
    """One answer for each person and item, in the order of persons and then items."""
    count, last = len(kept), parts.options.repeats == "last"
    # An item's cells are in the order of their rows already.
    if attempt is not None or parts.from_platform:
        rows = cells.row[kept]
        kept = kept[np.lexsort([rows] if attempt is None else [rows, attempt[rows]])]
    kept = kept[::-1] if last else kept
    if parts.from_platform:  # one whole attempt: in a later one, the keys may be known
        rows = cells.row[kept]
        kept = kept[rows == rows[first_indices(of_row[rows])[of_row[rows]]]]
    kept = kept[np.unique(cells.pairs(kept, of_row), return_index=True)[1]]
    if count := count - len(kept):
        parts.notes.append(
            Message("Repeated answers that gave way to the last: {count}.", count=count)
            if last
            else Message("Repeated answers that gave way to the first: {count}.", count=count)
        )
    return kept


def _renumbered(index: Ints, size: int) -> tuple[Ints, Ints]:
    """The values that occur, and each one's place among them."""
    used = np.zeros(size, bool)
    used[index] = True
    places = index if used.all() else (np.cumsum(used, dtype=np.int32) - 1)[index]
    return np.flatnonzero(used), places
