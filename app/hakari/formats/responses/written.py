"""What was chosen or typed, where a long file has it beside the marks."""

from collections import Counter

import numpy as np

from hakari.formats.responses.people import distinct_texts
from hakari.formats.responses.types import MOST_LISTED, Cells, Column, Written
from hakari.formats.tables.answers import is_label, is_no_answer
from hakari.formats.tables.reading import Table
from hakari.irt.data import Ints


def written_beside(table: Table, column: Column, cells: Cells, mark: Ints) -> Written | None:
    """An item's key is its commonest right answer.

    It has none if it has several marks, or if the answer does not decide the mark, as where each
    person had other numbers or another order of options.
    """
    texts, text = distinct_texts(table, table.column(column.index)[cells.row], str.strip)
    is_given = (mark >= 0) & ~np.array(list(map(is_no_answer, texts)))[text]
    pair = cells.item[is_given].astype(np.int64) * len(texts) + text[is_given]
    pairs, inverse, counts = np.unique(pair, return_inverse=True, return_counts=True)
    items, n_right = pairs // len(texts), np.bincount(inverse, mark[is_given], len(pairs))
    unclear = {*cells.item[mark > 1].tolist(), *items[(n_right > 0) & (n_right < counts)].tolist()}
    all_right = Counter(cells.item[is_given & (mark > 0)].tolist())

    answers: list[list[str]] = [[] for _ in cells.items]
    places = np.full(len(pairs), -1, np.int8)
    for at in np.lexsort([-counts, n_right == 0]).tolist():  # the right answers first
        item, own = divmod(int(pairs[at]), len(texts))
        listed = answers[item]
        if item in unclear or not (listed or 2 * n_right[at] >= max(all_right[item], 1)):
            continue
        places[at] = 0 if n_right[at] else len(listed)
        if places[at] == len(listed) < MOST_LISTED:
            listed.append(texts[own])
    if not any(answers):
        return None
    index = np.full(len(mark), -1, np.int8)
    index[is_given] = places[inverse]
    return Written(answers, index, all(is_label(own[0]) for own in answers if own))
