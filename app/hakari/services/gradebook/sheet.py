"""The gradebook as one sheet, in the form that Moodle's grade import takes.

Moodle finds a user by the first column unless told otherwise, and stops at a grade that is not a
number or is over 100. So a test's column holds the score from 0 to 100, or nothing.
"""

from collections.abc import Callable, Sequence

import numpy as np

from hakari.formats.questions.types import Export
from hakari.formats.responses.people import made_distinct
from hakari.formats.tables.writing import SHEET_TYPES, SheetFormat, write_table
from hakari.messages import Message, translate
from hakari.services.gradebook.gradebook import Gradebook


def export_gradebook(
    book: Gradebook,
    places: Sequence[int],
    file_format: SheetFormat,
    gettext: Callable[[str], str] = str,
) -> Export:
    """Scores are whole numbers, as on the pages, since a pass mark applies to the rounded score."""
    header = [
        Message("Student number"),
        Message("Name"),
        *(test.title for test in book.tests),
        Message("Standing"),
        Message("Tests missed"),
        Message("Needs attention"),
    ]
    scores = np.column_stack([book.grid.score, book.standing_scores[0, :, -1]]).round()
    rows = [
        [
            row.student_number,
            row.name,
            *(None if np.isnan(score) else int(score) for score in scores[row.place].tolist()),
            row.states.count("missed"),
            " ".join(translate(reason, gettext) for reason in row.reasons),
        ]
        for row in book.rows(places)
    ]
    # Columns are chosen by their headings, and weekly tests may share a title.
    headings = made_distinct([translate(one, gettext) for one in header])
    data = write_table(file_format, "Gradebook", headings, rows)
    return Export(data, SHEET_TYPES[file_format], file_format)
