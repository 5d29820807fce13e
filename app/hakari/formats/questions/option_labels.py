"""Letters and numbers that stand for options, such as B, (b), ウ, ACD or 1;3."""

import re

from hakari.formats.tables.cells import plain

_KANA = "アイウエオカキクケコ"
_POSITIONS = {
    letter: position
    for alphabet in ("abcdefghijklmnopqrstuvwxyz", _KANA, "あいうえおかきくけこ")
    for position, letter in enumerate(alphabet)
}
_WORDS = re.compile(r"\b(option|choice|answer|and)(?![a-z]{2})|選択肢|番目?|と")
_GAPS = re.compile(r"[\s,;|/&+、・()\[\]_]+|\.(?![0-9])")
_WHOLE_NUMBER = re.compile(r"([0-9]{1,3})(\.0+)?")
CIRCLED = re.compile(r"[①-⑳]")


def _parts(text: str) -> list[str]:
    spaced = CIRCLED.sub(r" \g<0> ", text)
    return _GAPS.sub(" ", _WORDS.sub(" ", plain(spaced))).split() if len(text) < 250 else []


def letter_positions(text: str) -> list[int] | None:
    """The positions, from 0, if the text is letters of which none is repeated."""
    letters = "".join(_parts(text))
    if letters and len(set(letters)) == len(letters) and set(letters) <= _POSITIONS.keys():
        return [_POSITIONS[letter] for letter in letters]
    return None


def whole_numbers(text: str) -> list[int] | None:
    """The numbers as written, if the text is whole numbers of which none is repeated."""
    matches = [_WHOLE_NUMBER.fullmatch(part) for part in _parts(text)]
    numbers = [int(match[1]) for match in matches if match]
    return numbers if numbers and len(set(numbers)) == len(matches) else None


def is_label(text: str) -> bool:
    """Whether the text is one letter or one digit."""
    numbers = whole_numbers(text) or [10]
    return len(letter_positions(text) or ()) == 1 or (len(numbers) == 1 and numbers[0] < 10)
