"""Messages in the database read in both languages, however the code has been reworded since."""

import json

from sqlalchemy import select

from hakari.messages import from_stored, new_key, stored_templates, to_stored, translate
from hakari.models import AuditEvent, Calibration, Flag, FormerResult
from hakari.services.installation import open_database
from hakari.services.languages import catalogue
from tests.support.stored import load_dump
from tools.messages import APP, ISSUED_KEYS, extract, unkeyed, value_names

JAPANESE = catalogue("ja").gettext


def test_every_message_that_may_be_stored_has_a_key():
    assert unkeyed(APP) == [], "Run `make messages`."


def test_no_issued_key_is_gone_or_needs_a_value_that_old_entries_lack():
    issued, templates = json.loads(ISSUED_KEYS.read_bytes()), stored_templates()
    assert issued.keys() == templates.keys()
    for key, names in issued.items():
        assert set(value_names(templates[key])) <= set(names.split()), templates[key]


def test_a_new_audit_entry_needs_a_key_and_the_old_wording_stays_in_the_catalogue(tmp_path):
    (folder := tmp_path / "services").mkdir()
    (folder / "banks.py").write_text('audit.record(Message("Reworded."))')
    (tmp_path / "stored.json").write_text('{"0123abcd": "As released."}')
    assert unkeyed(tmp_path) == ["Reworded."]
    assert list(extract(tmp_path)) == ["Reworded.", "As released."]


def test_an_entry_follows_its_key_to_a_new_wording():
    released = (
        '"{text}" is not a mark. Type 1 for right, 0 for wrong or nothing for no answer, or leave '
        "the column out with the ignore option."
    )
    message = from_stored({"$message": released, "key": new_key(released), "values": {"text": "?"}})
    assert message.template == stored_templates()[new_key(released)] != released
    assert translate(message, JAPANESE).startswith("「?」")
    assert to_stored(message)["key"] == new_key(released)


def test_an_entry_with_an_unknown_key_reads_as_it_was_stored():
    assert from_stored({"$message": "Set {n}.", "key": "unknown", "values": {"n": 2}}) == "Set 2."


def test_what_the_first_schema_stored_reads_in_both_languages(empty_settings):
    load_dump(empty_settings, "0001")
    database = open_database(empty_settings)
    with database.reading() as session:
        for column in (AuditEvent.detail, Flag.detail, FormerResult.reason, Calibration.verdict):
            messages = session.scalars(select(column)).all()
            assert messages
            assert [one for one in messages if translate(one, JAPANESE) == one] == []
        entry = session.get(AuditEvent, 2).detail
    database.engine.dispose()
    assert entry == "A calibration put set 3 in use."
    assert "セット3" in translate(entry, JAPANESE).replace(" ", "")
