"""How an imported response file is stored: each item's column as arrays of bytes."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Select, select

from hakari.irt.data import Ints
from hakari.models import BankItem, ImportedAnswers


def pack(persons: Ints, marks: Ints, chosen: Ints) -> dict[str, int | bytes]:
    """One item's answers, each (n_answers,), as the fields of an ImportedAnswers row."""
    return {
        "count": len(persons),
        "persons": persons.astype("<i4").tobytes(),
        "marks": marks.astype("i1").tobytes(),
        "chosen": chosen.astype("i1").tobytes(),
    }


def counting_columns(import_id: str) -> Select[int, bytes, bytes]:
    """An import's columns, for unpack, without those whose item has since started afresh."""
    query = select(ImportedAnswers.item_pk, ImportedAnswers.persons, ImportedAnswers.marks)
    return query.join(BankItem).where(
        ImportedAnswers.import_id == import_id, ImportedAnswers.revision >= BankItem.counts_from
    )


def unpack(columns: Sequence[tuple[int, bytes, bytes]]) -> Ints:
    """(3, n_answers): the row in the file, the item's pk and the mark."""
    sizes = np.array([len(marks) for _, _, marks in columns], int)
    return np.array(
        [
            np.frombuffer(b"".join(persons for _, persons, _ in columns), "<i4"),
            np.repeat(np.array([item_pk for item_pk, _, _ in columns], np.int32), sizes),
            np.frombuffer(b"".join(marks for _, _, marks in columns), "i1"),
        ]
    )
