import pytest

from hakari.questions.characters import unescape


@pytest.mark.parametrize("digits", [9, 5000])
def test_a_reference_to_no_character_is_replaced(digits):
    assert unescape(f"&lt;&#{'9' * digits};&#65;") == "<\ufffdA"
