"""Which options a key names: by letter, by number or by their text. Decided for a whole column."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from hakari.formats.tables.answers import (
    CIRCLED,
    is_label,
    letter_positions,
    option_positions,
    whole_numbers,
)
from hakari.formats.tables.cells import brief, fold, plain, to_number
from hakari.messages import Message

Picks = frozenset[int]
Doubt = Literal["base", "text", "separate"]

_NONE: Picks = frozenset()
_LABELLED = re.compile(r"\(?(\w)[.):] ?(.+)", re.DOTALL)
_INITIALS = {"T": "true", "F": "false"}
_RAISED = re.compile("[²³¹⁰-₎]")


@dataclass(frozen=True)
class Readings:
    """The options that one key names when it is read in each way. Empty where it cannot be."""

    key: str
    text: Picks
    letter: Picks
    from_1: Picks
    from_0: Picks
    headed_from_0: bool  # the options' headings count from 0
    among_letters: bool  # some option is a letter itself

    @property
    def number(self) -> Picks:
        return self.from_1 or self.from_0


@dataclass(frozen=True)
class Decision:
    """The right options, or else what is in doubt. `remark` is for a key with a second reading."""

    picks: Picks = _NONE
    doubt: Doubt | None = None
    remark: Message | None = None


def read_key(key: str, options: Sequence[str], headings: Sequence[str]) -> Readings:
    """`options` may have empty ones among them, which keep their place and cannot be right."""

    def valid(places: Sequence[int]) -> Picks:
        exist = all(0 <= place < len(options) and options[place] for place in places)
        return frozenset(places) if exist else _NONE

    numbers = whole_numbers(key) or []
    letters = letter_positions(key) or []
    if len(letters) > 1 and key.isalpha() and (letters != sorted(letters) or key.istitle()):
        letters = []  # a word, such as "bad"
    if CIRCLED.search(key):  # these never count from 0
        letters, numbers = [number - 1 for number in numbers], []
    elif len(key) > 2 and not key.isdigit() and headings.count(fold(key)) == 1:  # "Option 2"
        letters, numbers = [headings.index(fold(key))], []
    headed_from_0 = bool(headings) and headings[0].endswith("0")
    return Readings(
        key,
        text=_by_text(key, options),
        letter=valid(letters),
        from_1=_NONE if headed_from_0 else valid([number - 1 for number in numbers]),
        from_0=valid(numbers),
        headed_from_0=headed_from_0,
        among_letters=any(len(option) == 1 and option.isalpha() for option in options),
    )


def _by_text(key: str, options: Sequence[str]) -> Picks:
    if picks := _matching(key, options):
        return picks
    labelled = _LABELLED.fullmatch(key)  # "B) Paris"
    if labelled and (picks := _matching(labelled[2], options) & set(option_positions(labelled[1]))):
        return picks
    if len(key) > 2 and (picks := _matching(key, _without_labels(options))):
        return picks
    if (word := _INITIALS.get(key)) and {*map(plain, filter(None, options))} == {"true", "false"}:
        return _matching(word, options)
    for separator in (one for one in "\n|;、," if one in key):
        parts = [_matching(part.strip(), options) for part in key.split(separator, len(options))]
        if all(parts):
            return _NONE.union(*parts)
    return _NONE


def _without_labels(options: Sequence[str]) -> list[str]:
    """Paris for "B) Paris". There are none unless all are lettered in turn, as "E. coli" is not."""
    found = [_LABELLED.fullmatch(option) for option in filter(None, options)]
    texts = [one[2] for at, one in enumerate(found) if one and letter_positions(one[1]) == [at]]
    return texts if len(texts) == len(found) and all(options[: len(found)]) else []


def _matching(text: str, options: Sequence[str]) -> Picks:
    """The option with this text. Case and a number's spelling may differ if only one fits."""
    if text and text in options:
        return frozenset([options.index(text)])
    forms: tuple[Callable[[str], object], ...] = (_loose, to_number)
    for form in forms:
        if (wanted := form(text)) not in (None, ""):
            found = [place for place, option in enumerate(options) if form(option) == wanted]
            if len(found) == 1:
                return frozenset(found)
    return _NONE


def _loose(text: str) -> str:
    # Width is folded by `plain`, which would also make 2² into 22.
    return plain(_RAISED.sub(lambda raised: f"^{ord(raised[0])}", text))


def decide_keys(rows: Sequence[Readings], style: str | None, *, ours: bool) -> list[Decision]:
    """`style` is the one that the user gave. Our own exports have letters or count from 1."""
    if style or ours:
        return [Decision(_in_given_style(row, style)) for row in rows]
    unmatched = sum(not (row.number or row.letter or is_label(row.key)) for row in rows)
    if unmatched > max(1, len(rows) / 2) and not any(row.text for row in rows):
        return [Decision(doubt="separate")] * len(rows)
    # True-or-false questions have their words for keys in any column.
    worded = [row for row in rows if row.text and plain(row.key) not in ("true", "false", "t", "f")]
    texts = sum(not (row.letter or row.number) for row in worded)
    letters = sum(bool(row.letter) and not row.text for row in rows)
    numbers = sum(bool(row.number) and not row.text for row in rows)
    # Among keys that are positions, a text key such as "Paris" is harmless, but 42 is not.
    numerals = sum(bool(row.text and whole_numbers(row.key)) and not row.number for row in rows)
    base = _find_base(rows)
    return [
        _decide_number(row, base, numbers, numerals, texts, letters)
        if row.number
        else _decide_letter(row, letters, texts)
        for row in rows
    ]


def _in_given_style(row: Readings, style: str | None) -> Picks:
    if style is None:
        return row.letter or row.from_1 or row.text
    told = {"letter": row.letter, "from-0": row.from_0, "from-1": row.from_1, "text": row.text}
    # A key that is plainly no label, such as "True", can only be an option's text.
    return told[style] or (_NONE if is_label(row.key) else row.text)


def _find_base(rows: Sequence[Readings]) -> int | None:
    """0 if a key is 0, 1 if a key equals the number of options, and None if both or neither."""
    from_0 = any(0 in row.from_0 and not row.text for row in rows)
    from_1 = any(row.from_1 and not row.from_0 for row in rows)
    from_0 = from_0 or all(row.headed_from_0 for row in rows)
    return None if from_0 == from_1 else int(from_1)


def _decide_letter(row: Readings, letters: int, texts: int) -> Decision:
    if not row.letter or row.letter == row.text:
        return Decision(row.text)
    if not row.text:
        may_be_text = texts > letters and (row.among_letters or not is_label(row.key))
        return Decision(doubt="text") if may_be_text else Decision(row.letter)
    if bool(letters) == bool(texts):
        return Decision(doubt="text")
    return Decision(row.letter, remark=_read_as_place(row)) if letters else Decision(row.text)


def _decide_number(
    row: Readings, base: int | None, numbers: int, numerals: int, texts: int, letters: int
) -> Decision:
    if not numbers:
        agreed = row.text == row.number
        return Decision(row.text) if agreed or (texts and not letters) else Decision(doubt="text")
    if max(texts, letters) >= numbers:
        return Decision(row.text) if row.text and row.text == row.from_1 else Decision(doubt="text")
    if base is None:
        return Decision(doubt="base")
    picks = row.from_1 if base else row.from_0
    if row.text in (_NONE, picks):
        return Decision(picks)
    return Decision(doubt="text") if numerals else Decision(picks, remark=_read_as_place(row))


def _read_as_place(row: Readings) -> Message:
    return Message(
        'The key "{key}" is also the text of another option. It was read as a position, like the '
        "other keys.",
        key=brief(row.key),
    )
