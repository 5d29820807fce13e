"""Response files: wide or long, marks or chosen options."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Callable, Mapping

import numpy as np

from app.errors import InvalidError, Problem
from app.formats.responses.long import read_long
from app.formats.responses.marking import NO_ANSWER, Marks, mark_cells
from app.formats.responses.rows import holds_answers
from app.formats.responses.shapes import (
    MAX_PROBLEMS,
    ItemKey,
    Layout,
    ResponseFile,
    ResponseOptions,
    check_size,
)
from app.formats.responses.wide import read_wide
from app.formats.tables.cells import brief, fold
from app.formats.tables.reading import read_table
from app.irt.data import Bools, Ints, Responses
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
    layout, marks, notes = _read_cells(data, name, options, keys)
    kept = _settle_no_answers(layout, marks.mark, options, notes)
    kept = _drop_repeats(layout, kept, options, notes)
    if not len(kept):
        raise InvalidError("The file holds no answers.")
    persons, person = _with_answers(layout.persons, layout.person_of_row[layout.row[kept]])
    items, item = _with_answers([one.code for one in layout.items], layout.item[kept])
    if count := len(layout.persons) - len(persons):
        notes.append(Message("People with no answer, who were left out: {count}.", count=count))
    if unanswered := sorted({one.code for one in layout.items} - set(items)):
        codes = ", ".join(map(brief, unanswered[:20]))
        notes.append(
            Message("Questions with no answer, which were left out: {codes}.", codes=codes)
        )
    responses = Responses(person, item, marks.mark[kept], len(persons), len(items))
    chosen = marks.chosen[kept]
    digest = _digest(persons, items, responses, chosen)
    return ResponseFile(
        persons, items, responses, chosen if chosen.max() >= 0 else None, notes, digest
    )


def _read_cells(
    data: bytes, name: str, options: ResponseOptions, keys: Mapping[str, ItemKey] | None
) -> tuple[Layout, Marks, list[Message]]:
    """All that needs the table, whose memory is free again afterwards."""
    table = read_table(
        data,
        name,
        encoding=options.encoding,
        sheet=options.sheet,
        prefer=holds_answers,
        spaces=True,
    )
    find_code = _code_finder(keys or {})
    layout = read_long(table, options) or read_wide(table, options, find_code)
    check_size(len(layout.row))
    if keys is not None:
        _adopt_codes(layout, find_code)
    marks = mark_cells(table, layout, [(keys or {}).get(one.code) for one in layout.items], options)
    notes = [*table.notes, *layout.notes, *marks.notes]
    if table.encoding not in (None, "UTF-8"):
        notes.insert(0, Message("The text was read as {encoding}.", encoding=table.encoding))
    return layout, marks, notes


def _code_finder(keys: Mapping[str, ItemKey]) -> Callable[[str], str | None]:
    """Finds the bank's code that a heading is, or alone resembles."""
    alike = defaultdict(list)
    for code in keys:
        alike[fold(code)].append(code)

    def find(heading: str) -> str | None:
        codes = [heading] if heading in keys else alike.get(fold(heading) or heading, [])
        return codes[0] if heading and len(codes) == 1 else None

    return find


def _adopt_codes(layout: Layout, find_code: Callable[[str], str | None]) -> None:
    answered = np.bincount(layout.item[layout.value > 0], minlength=len(layout.items))
    problems = []
    first_with: dict[str, int] = {}
    for index, item in enumerate(layout.items):
        code = find_code(item.code)
        if code is None and answered[index]:
            why = Message(
                'The bank has no question "{code}". Type one of its codes, or leave the column out '
                "with the ignore option.",
                code=brief(item.code),
            )
            problems.append(Problem(item.where, why))
        item.code = code or item.code
        if layout.items[first_with.setdefault(item.code, index)].column != item.column:
            why = Message('"{code}" heads another column too.', code=brief(item.code))
            problems.append(Problem(item.where, why))
    if problems:
        raise InvalidError(
            "Questions that do not match the bank's: {count}.",
            count=len(problems),
            problems=problems[:MAX_PROBLEMS],
        )
    # A long file may spell one code in two ways.
    layout.item = np.array([first_with[item.code] for item in layout.items], np.int32)[layout.item]


def _settle_no_answers(
    layout: Layout, mark: Ints, options: ResponseOptions, notes: list[Message]
) -> Ints:
    """The cells that are answers, once those that count as wrong are marked so."""
    absent = mark == NO_ANSWER
    took_part: Bools = np.zeros(len(layout.person_of_row), bool)
    took_part[layout.row[~absent]] = True
    if layout.unfinished is not None:
        took_part &= ~layout.unfinished
    passed_over = absent & (took_part[layout.row] | layout.is_long)
    if options.no_answer == "wrong":
        mark[passed_over] = 0
    elif layout.unfinished is not None and (count := int(passed_over.sum())):
        note = Message(
            "Questions with no mark in finished attempts, which were left out: {count}. To count "
            "them as wrong, set the no_answer option to wrong.",
            count=count,
        )
        notes.append(note)
    return np.flatnonzero(mark >= 0)


def _drop_repeats(
    layout: Layout, cells: Ints, options: ResponseOptions, notes: list[Message]
) -> Ints:
    """One answer for each person and item, in the order of persons and then items."""
    last = options.repeats == "last"
    cells = cells[::-1] if last else cells  # an item's cells are in the order of their rows
    count = len(cells)
    if layout.from_platform:  # one whole attempt: a later one may fill its gaps knowing the keys
        rows = np.unique(layout.row[cells])[:: -1 if last else 1]
        whole = rows[np.unique(layout.person_of_row[rows], return_index=True)[1]]
        cells = cells[np.isin(layout.row[cells], whole)]
    pairs = layout.person_of_row[layout.row[cells]].astype(np.int64) * len(layout.items)
    pairs += layout.item[cells]
    cells = cells[np.unique(pairs, return_index=True)[1]]
    if count := count - len(cells):
        notes.append(
            Message("Repeated answers that gave way to the last in the file: {count}.", count=count)
            if last
            else Message(
                "Repeated answers that gave way to the first in the file: {count}.", count=count
            )
        )
    return cells


def _with_answers(names: list[str], index: Ints) -> tuple[list[str], Ints]:
    used = np.bincount(index, minlength=len(names)) > 0
    kept = [name for name, is_used in zip(names, used.tolist(), strict=True) if is_used]
    return kept, (np.cumsum(used, dtype=np.int32) - 1)[index]


def _digest(persons: list[str], items: list[str], responses: Responses, chosen: Ints) -> str:
    """Of what was chosen where that is known, so that a corrected key makes no new file."""
    digest = hashlib.sha256(json.dumps([sorted(persons), sorted(items)]).encode())
    cell = _ranks(persons)[responses.person] * len(items) + _ranks(items)[responses.item]
    answer = np.where(chosen >= 0, chosen + 2, responses.correct)
    digest.update(np.sort(cell << 16 | answer).astype("<i8").tobytes())
    return digest.hexdigest()


def _ranks(names: list[str]) -> Ints:
    return np.argsort(sorted(range(len(names)), key=names.__getitem__)).astype(np.int64)
