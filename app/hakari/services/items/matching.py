"""Which of a bank's items each question of a file is.

A file's codes may be row numbers that every other file has too, or made up from the wording.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from itertools import count

from hakari.questions.comparing import is_another_question, is_typo_mended
from hakari.questions.item import MAX_CODE_LENGTH, Item
from hakari.questions.markup.rendering import plain_text

_MADE_UP = re.compile(r"(.+)-[0-9a-f]{10}(?:-\d+)?")  # as formats.collector makes them
_NUMBERED = re.compile(r"(.+)-\d+")
_MOST_COMPARED = 20


def match_codes(sent: Sequence[Item], held: Mapping[str, Item], *, add_others: bool) -> list[str]:
    """The code to save each under: that of the item which it is, or else a free one."""
    codes = [item.code for item in sent]
    homeless = [
        index
        for index, item in enumerate(sent)
        if (
            add_others and is_another_question(held[item.code], item)
            if item.code in held
            else held and (add_others or _MADE_UP.fullmatch(item.code))
        )
    ]
    if not homeless:
        return codes
    settled = set(codes) - {codes[index] for index in homeless}
    unclaimed = {code: item for code, item in held.items() if code not in settled}
    finder = _Finder(unclaimed, is_known_file=not settled.isdisjoint(held))
    # Where rows have moved down, the last has a number that is new to the bank.
    renumbered = any(codes[index] in held for index in homeless)
    homeless = [one for one in homeless if renumbered or _MADE_UP.fullmatch(codes[one])]
    for find in (finder.identical, finder.edited):
        found = {index: code for index in homeless if (code := find(sent[index]))}
        homeless = [index for index in homeless if index not in found]
        codes = [found.get(index, code) for index, code in enumerate(codes)]
    taken = {*held, *codes}
    for index in homeless:
        if codes[index] in held:
            codes[index] = _free_code(codes[index], taken)
            taken.add(codes[index])
    return codes


def _free_code(code: str, taken: Collection[str]) -> str:
    stem = code[: MAX_CODE_LENGTH - 10]
    return next(free for number in count(2) if (free := f"{stem}-{number}") not in taken)


class _Finder:
    """Gives out each item once."""

    def __init__(self, items: dict[str, Item], *, is_known_file: bool) -> None:
        self._items, self._is_known_file = items, is_known_file
        self._index: dict[Hashable, list[str]] = defaultdict(list)
        for code, item in items.items():
            self._index[_asked(item)].append(code)
            if _MADE_UP.fullmatch(code):
                for trait in _traits(item):
                    self._index[trait].append(code)
            elif numbered := _NUMBERED.fullmatch(code):
                self._index[numbered[1]].append(code)

    def identical(self, item: Item) -> str | None:
        return self._claim(_asked(item), lambda old: not is_another_question(old, item))

    def edited(self, item: Item) -> str | None:
        if not _MADE_UP.fullmatch(item.code):  # an earlier upload may have added it as CODE-2
            return self._claim(item.code, lambda old: not is_another_question(old, item))

        def is_mended(old: Item) -> bool:
            # Two true statements may differ by a letter, and two questions by their right option.
            is_doubtful = len(item.option_texts) == 2 or not item.same_key(old)
            return (self._is_known_file or not is_doubtful) and is_typo_mended(old, item)

        return next(filter(None, (self._claim(one, is_mended) for one in _traits(item))), None)

    def _claim(self, trait: Hashable, fits: Callable[[Item], bool]) -> str | None:
        for code in self._index.get(trait, [])[-_MOST_COMPARED:]:
            if code in self._items and fits(self._items[code]):
                return self._items.pop(code).code
        return None


def _title(item: Item) -> str | None:
    """What a made-up code starts with. Questions with other titles are never taken for one."""
    made_up = _MADE_UP.fullmatch(item.code)
    return made_up[1] if made_up else None


def _asked(item: Item) -> Hashable:
    return (_title(item), item.kind, item.stem, *sorted(item.option_texts))


def _traits(item: Item) -> list[Hashable]:
    """A typo leaves one of these as it was."""
    texts = [item.stem, *(item.option_texts[index] for index in item.right_options)]
    stem, *right = (plain_text(text, item.text_format, pictures=False) for text in texts)
    key = (*item.key_texts, *right)
    parts = [stem[:20], stem[-20:]]
    traits = [stem, *((part, key) for part in parts), key, *parts]
    return [(_title(item), trait) for trait in traits]
