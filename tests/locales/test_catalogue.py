from tools.messages import APP, extract, faults


def test_no_message_lacks_its_japanese_translation():
    """After a change of wording, run `make messages` and fill in the catalogue, ja.po."""
    assert faults(extract(APP), APP / "locales" / "ja.po") == []
