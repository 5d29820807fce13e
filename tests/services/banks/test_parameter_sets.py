"""A set stores only what changed, and reads as a whole."""

import random
from datetime import UTC, datetime

from sqlalchemy import select

from hakari.library.entries import Entry
from hakari.models import Bank, ParameterSet
from hakari.services.banks import parameter_sets
from hakari.services.banks.parameter_sets import amend_set, read_entries, read_entry_in
from tests.support.api import choice_item, spread_items


def test_adding_a_question_stores_one_entry_by_name(teacher, database):
    bank = teacher.bank(spread_items(200))
    teacher.post(f"/banks/{bank}/items", [choice_item("new", a=1.5, b=0.25)])
    with database.reading() as session:
        live = session.get(ParameterSet, session.get(Bank, bank).live_set_id)
        assert {len(column) for column in live.entries.values()} == {1}
        assert (live.entries["a"], live.entries["b"]) == ([1.5], [0.25])
        assert len(read_entries(session, live.id)) == 201


def test_every_set_of_a_branching_history_reads_as_a_plain_copy_would(
    teacher, database, monkeypatch
):
    monkeypatch.setattr(parameter_sets, "_LONGEST_CHAIN", 5)
    bank_id, rng = teacher.post("/banks", {"name": "Bank"})["id"], random.Random(1)
    with database.writing() as session:
        bank = session.get(Bank, bank_id)
        copies = {bank.live_set_id: {}}
        for _ in range(40):
            source = session.get(ParameterSet, rng.choice(list(copies)[-3:]))
            changes = {
                rng.randrange(15): Entry(1, rng.random(), rng.random(), 0, 1, True, bool(n))
                for n in range(2)
            }
            made = amend_set(session, bank, source, changes, origin="items", now=datetime.now(UTC))
            copies[made.id] = copies[source.id] | changes
    with database.reading() as session:
        for set_id, copy in copies.items():
            assert list(read_entries(session, set_id).items()) == sorted(copy.items())
        for pk in range(16):
            expected = {set_id: copy[pk] for set_id, copy in copies.items() if pk in copy}
            assert read_entry_in(session, copies, pk) == expected
        whole = session.scalars(select(ParameterSet.id).filter_by(bank_id=bank_id, parent_id=None))
        assert 1 < len(whole.all()) < 15
