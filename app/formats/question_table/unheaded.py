"""The columns of a question table that has no heading that we know."""

from app.formats.option_labels import is_label
from app.formats.question_table.headings import kind_of
from app.formats.question_table.layout import QuestionColumns, Sample, points_at, sample_rows
from app.formats.tables.reading import Table, column_letter
from app.messages import Message


def guess_columns(table: Table) -> QuestionColumns | None:
    """Perhaps a number, the question, its options and its key."""
    first = next((i for i, row in enumerate(table.top) if sum(map(bool, row)) > 3), len(table))
    if not (sample := sample_rows(table, first)):
        return None
    key = max(column for row in sample for column, cell in enumerate(row) if cell)
    stem = next((one for one in range(key) if _is_prose(sample[-20:], one)), key)
    options = list(range(stem + 1, key))
    keyed = [points_at(row[key], row, options) for row in sample]
    # A header in another language has no key, and no numbers for options.
    has_header = not keyed[0] and len(sample) > 1 and not is_label(sample[0][key])
    if len(options) < 2 or sum(keyed) <= 0.6 * (len(sample) - has_header):
        return None
    note = Message(
        "No heading was known, so column {stem} was read as the question, the next {count} as its "
        "options and column {key} as its key.",
        stem=column_letter(stem),
        count=len(options),
        key=column_letter(key),
    )
    columns = QuestionColumns(first + has_header, [], {"stem": stem}, [key], options, notes=[note])
    if has_header:
        columns.headings = sample[0]
        row = int(table.row_numbers[first])
        columns.notes.append(Message("Row {row} was taken for a header, and left out.", row=row))
    return columns


def _is_prose(sample: Sample, column: int) -> bool:
    """Not numbers, codes like Q12, kinds, or a topic that many rows share."""
    cells = [row[column].strip() for row in sample]
    coded = all(
        len(cell) < 12 and cell.replace("-", "").replace("_", "").encode().isalnum()
        for cell in cells
    )
    are_kinds = 3 * sum(kind_of(cell) is not None for cell in cells) > len(cells)
    return not (coded or are_kinds) and 2 * len(set(cells)) > len(cells) and any(cells)
