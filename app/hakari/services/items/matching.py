"""A file that updates a bank: which item each question is, and what that item keeps or loses.

A file's codes may be row numbers that every other file has too, or generated from the wording.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Mapping, Sequence
from itertools import count
from typing import Any, Literal

from hakari.questions.comparing import former_places, is_another_question, is_typo_mended
from hakari.questions.item import MAX_CODE_LENGTH, Item, TextFormat
from hakari.questions.markup.media import media_digests
from hakari.questions.markup.rendering import find_media, plain_text, render

_GENERATED = re.compile(r"(.+)-[0-9a-f]{10}(?:-\d+)?")  # as the file readers make them
_NUMBERED = re.compile(r"(.+)-\d+")
_MOST_COMPARED = 20

Removal = Literal["picture", "explanation", "topic", "passage", "option", "answer", "tolerance"]

_SIMPLE_FORMATS = ("table", "aiken", "gift")
_PICTURE = re.compile(
    r"\s*(?:!\[(?:[^\[\]\\]|\\.)*+\]\(/images/[^()]*+\)|<img\b[^<>]*/images/[^<>]*+>)", re.I
)


def match_codes(sent: Sequence[Item], stored: Mapping[str, Item], *, add_others: bool) -> list[str]:
    """The code to save each under: that of the item which it is, or else a free one."""
    codes = [item.code for item in sent]
    unmatched = [
        index
        for index, item in enumerate(sent)
        if (
            add_others and is_another_question(stored[item.code], item)
            if item.code in stored
            else stored and (add_others or _GENERATED.fullmatch(item.code))
        )
    ]
    if not unmatched:
        return codes
    settled = set(codes) - {codes[index] for index in unmatched}
    unclaimed = {code: item for code, item in stored.items() if code not in settled}
    matcher = _Matcher(unclaimed, is_known_file=not settled.isdisjoint(stored))
    # Where rows have moved down, the last has a number that is new to the bank.
    renumbered = any(codes[index] in stored for index in unmatched)
    unmatched = [one for one in unmatched if renumbered or _GENERATED.fullmatch(codes[one])]
    for find in (matcher.identical, matcher.edited):
        found = {index: code for index in unmatched if (code := find(sent[index]))}
        unmatched = [index for index in unmatched if index not in found]
        codes = [found.get(index, code) for index, code in enumerate(codes)]
    taken = {*stored, *codes}
    for index in unmatched:
        if codes[index] in stored:
            codes[index] = _free_code(codes[index], taken)
            taken.add(codes[index])
    return codes


def _free_code(code: str, taken: Collection[str]) -> str:
    stem = code[: MAX_CODE_LENGTH - 10]
    return next(free for number in count(2) if (free := f"{stem}-{number}") not in taken)


class _Matcher:
    """Matches each stored item to one question at most."""

    def __init__(self, items: dict[str, Item], *, is_known_file: bool) -> None:
        self._items, self._is_known_file = items, is_known_file
        self._index: dict[Hashable, list[str]] = defaultdict(list)
        for code, item in items.items():
            self._index[_asked(item)].append(code)
            if _GENERATED.fullmatch(code):
                for fingerprint in _fingerprints(item):
                    self._index[fingerprint].append(code)
            elif numbered := _NUMBERED.fullmatch(code):
                self._index[numbered[1]].append(code)

    def identical(self, item: Item) -> str | None:
        return self._claim(_asked(item), lambda old: not is_another_question(old, item))

    def edited(self, item: Item) -> str | None:
        if not _GENERATED.fullmatch(item.code):  # an earlier upload may have added it as CODE-2
            return self._claim(item.code, lambda old: not is_another_question(old, item))

        def is_mended(old: Item) -> bool:
            # Two true statements may differ by a letter, and two questions by their right option.
            is_doubtful = len(item.option_texts) == 2 or not item.same_key(old)
            return (self._is_known_file or not is_doubtful) and is_typo_mended(old, item)

        return next(
            filter(None, (self._claim(one, is_mended) for one in _fingerprints(item))), None
        )

    def _claim(self, fingerprint: Hashable, fits: Callable[[Item], bool]) -> str | None:
        for code in self._index.get(fingerprint, [])[-_MOST_COMPARED:]:
            if code in self._items and fits(self._items[code]):
                return self._items.pop(code).code
        return None


def _title(item: Item) -> str | None:
    """What a generated code starts with. Questions with other titles are never taken for one."""
    generated = _GENERATED.fullmatch(item.code)
    return generated[1] if generated else None


def _asked(item: Item) -> Hashable:
    return (_title(item), item.kind, item.stem, *sorted(item.option_texts))


def _fingerprints(item: Item) -> list[Hashable]:
    """A typo leaves one of these as it was."""
    texts = [item.stem, *(item.option_texts[index] for index in item.right_options)]
    stem, *right = (plain_text(text, item.text_format, pictures=False) for text in texts)
    key = (*item.key_texts, *right)
    parts = [stem[:20], stem[-20:]]
    fingerprints = [stem, *((part, key) for part in parts), key, *parts]
    return [(_title(item), fingerprint) for fingerprint in fingerprints]


def merged(old: Item, new: Item, file_format: str) -> Item:
    """The new item with the old one's pictures, and the fields for which its file has no column."""
    unsaid = [
        name for name in ("passage", "never_with") if getattr(old, name) and not getattr(new, name)
    ]
    if unsaid and file_format != "json" and not is_another_question(old, new):
        new = new.model_copy(update={name: getattr(old, name) for name in unsaid})
    if file_format not in _SIMPLE_FORMATS or old.kind != new.kind:
        return new
    given = new.model_fields_set
    kept = {
        name: getattr(old, name)
        for name in ("topic", "shuffle", *new.own_fields())
        if name not in given and getattr(old, name) != getattr(new, name)
    }
    whole = new
    if (old.explanation and "explanation" not in given) or media_digests(old):
        texts, kept["text_format"] = _merged_texts(old, new)
        whole = new.with_texts(texts)
    return whole.model_copy(update=kept) if kept and not is_another_question(old, new) else new


def removals(old: Item, new: Item) -> list[Removal]:
    lost: dict[Any, object] = {
        "picture": media_digests(old) - media_digests(new),
        "explanation": old.explanation and not new.explanation,
        "topic": old.topic and not new.topic,
        "passage": old.passage and not new.passage,
        **{what: count > new.parts().get(what, 0) for what, count in old.parts().items()},
    }
    return [what for what, is_lost in lost.items() if is_lost]


def _merged_texts(old: Item, new: Item) -> tuple[list[str], TextFormat]:
    """In the old text format if the new texts read the same in it, or else in HTML."""
    places = former_places(old, new)
    old_texts = [
        old.stem,
        old.explanation,
        *("" if n is None else old.option_texts[n] for n in places),
    ]
    bare = [_PICTURE.sub("", text).strip() for text in old_texts]
    fits = all(
        text == was or render(text, old.text_format) == render(text, new.text_format)
        for text, was in zip(new.texts, bare, strict=True)
    )
    target: TextFormat = old.text_format if fits else "html"
    texts = []
    for index, (was, text) in enumerate(zip(old_texts, new.texts, strict=True)):
        is_option = index > 1
        is_omitted = index == 1 and "explanation" not in new.model_fields_set
        is_same = is_omitted or text == bare[index]
        if old.text_format != target:
            was = render(was, old.text_format, inline=is_option)
        if not fits and new.text_format != target:
            text = render(text, new.text_format, inline=is_option)
        if is_same:
            text = was
        elif text and not find_media(text, target):
            text += "".join(_PICTURE.findall(was))
        texts.append(text)
    return texts, target
