"""Comparing two wordings: whether they ask the same question, and which option is which."""

import re
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import takewhile
from operator import eq

from hakari.errors import InvalidError
from hakari.questions import typed_text
from hakari.questions.characters import search_fold
from hakari.questions.content import Content
from hakari.questions.markup.rendering import TextFormat, find_media, plain_text
from hakari.questions.numbers import parse_number
from hakari.questions.passage import Passage

_SHORTEST_NAME = 4  # in shorter words capitals carry meaning, as in CO and Co
_SHORTEST_MISSPELLING = 5
_MOST_TOKENS = 300
_MOST_TYPOS = 4
_WORD = re.compile(r"[^\W\d_]+")
# A Japanese character, a word, a number or a sign.
_TOKEN = re.compile(r"[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+|\d+|[-+*/=<>^×÷√]")
_MATHS = re.compile(r"\d+|[+*/=<>^×÷√≤≥]|(?<![a-z]{2})-")
_VARIABLE = re.compile(r"\b[b-z]\b")


def replaced_options(old: Content, new: Content) -> set[int]:
    """The places at which the new wording has another option than the old."""
    return {index for index, place in enumerate(former_places(old, new)) if place != index}


def is_another_question(old: Content, new: Content) -> bool:
    """Whether the new wording is more than an edit of the old."""
    if _has_other_passage(old, new):
        return True
    if (old.stem, old.option_texts) == (new.stem, new.option_texts) and (
        old.right_options == new.right_options
    ):
        return False
    stems = [_stem(old), _stem(new)]
    shared = sum(place is not None for place in former_places(old, new))
    shares_options = 2 * shared >= min(len(old.option_texts), len(new.option_texts))
    less_maths, more_maths = sorted(map(_maths, stems), key=len)
    if less_maths == more_maths and _edits(*stems) <= 2:
        # "Which is true?" may head any options, and a picture may be the whole question.
        return (_has_other_picture(old, new) or not shares_options) and not new.same_key(old)
    if not new.same_key(old):
        return not (_likeness(*stems) >= 0.9 and less_maths == more_maths and shares_options)
    if _has_distinctive_options(new) and shares_options:
        return False
    least = 0.75 if new.option_texts else 0.5
    return _likeness(*stems) < least or less_maths not in more_maths


def is_typo_mended(old: Content, new: Content) -> bool:
    """Whether the two are so alike that they are one question, though no code says so."""
    before, after = _stem(old), _stem(new)
    if abs(len(before) - len(after)) > _MOST_TYPOS or _maths(before) != _maths(after):
        return False
    if _VARIABLE.findall(before) != _VARIABLE.findall(after):
        return False
    if _has_other_picture(old, new) or _has_other_passage(old, new):
        return False
    edits = _edits(before, after)
    replaced = former_places(old, new).count(None)
    if not new.same_key(old):
        return not edits and replaced <= 1 < len(new.option_texts) - 1 and old.kind == new.kind
    allowed = _MOST_TYPOS if _has_distinctive_options(new) else 2
    return edits <= min(allowed, len(after) // 4) and replaced <= (not edits)


def former_places(old: Content, new: Content) -> list[int | None]:
    """For each new option, where it was among the old. Exact matches are made first."""
    before, after = old.option_texts, new.option_texts
    if before == after:
        return list(range(len(after)))
    formats = old.text_format, new.text_format
    places: list[int | None] = [None] * len(after)
    free = dict(enumerate(before))
    for closeness in (0, 1, 2):
        for index, text in enumerate(after):
            alike = (
                place
                for place, was in free.items()
                if was == text or (closeness and _distance(was, text, *formats) == closeness)
            )
            if places[index] is None and (place := next(alike, None)) is not None:
                places[index] = place
                del free[place]
    return places


def _distance(old: str, new: str, old_format: TextFormat, new_format: TextFormat) -> int:
    """Between two options: 1 if only written otherwise, 2 if one is misspelt, or else 3."""
    pictures = find_media(old, old_format), find_media(new, new_format)
    if all(pictures) and pictures[0] != pictures[1]:
        return 3
    before, after = _option(old, old_format), _option(new, new_format)
    if before == after:
        return 1
    if _WORD.sub("a", before) != _WORD.sub("a", after):
        return 3
    words = zip(_WORD.findall(before), _WORD.findall(after), strict=True)
    return 2 if all(one == other or _is_typo(one, other) for one, other in words) else 3


@lru_cache(4096)
def _option(text: str, text_format: TextFormat) -> str:
    words = plain_text(text, text_format, pictures=False) or plain_text(text, text_format)
    try:
        return str(parse_number(words))
    except InvalidError:
        shown = typed_text.meaning(words.removesuffix("."), case_sensitive=True)
    return _WORD.sub(lambda w: w[0].lower() if len(w[0]) >= _SHORTEST_NAME else w[0], shown)


def _is_typo(one: str, other: str) -> bool:
    """A letter left out or two swapped. A changed one may make another word: alkane, alkene."""
    if max(len(one), len(other)) < _SHORTEST_MISSPELLING or one[0] != other[0]:
        return False
    if one[-1] != other[-1] and len(one) != len(other):  # walk, walks
        return False
    short, long = sorted(_differing(one, other), key=len)
    is_swap = len(long) == 2 and short == long[::-1]
    return max(one + other) < "\u3000" and (is_swap or (not short and len(long) == 1))


def _stem(content: Content) -> str:
    return _folded(content.stem, content.text_format)


@lru_cache(4096)
def _folded(text: str, text_format: TextFormat) -> str:
    return search_fold(plain_text(text, text_format, pictures=False))


def _has_other_picture(old: Content, new: Content) -> bool:
    before, after = (set(find_media(one.stem, one.text_format)) for one in (old, new))
    return bool(before and after) and before != after


def _has_other_passage(old: Content, new: Content) -> bool:
    """A code that a reader made from the text changes with a typo, so the texts decide."""
    before, after = old.formatted_passage, new.formatted_passage
    if not (before and after) or before.code == after.code:
        return False
    return not _are_alike(before, after)


@lru_cache(64)  # its questions all ask the same
def _are_alike(*passages: Passage) -> bool:
    texts = [(one.text or "", one.text_format or "markdown") for one in passages]
    before, after = (_folded(*text) for text in texts)
    media = {frozenset(find_media(*text)) for text in texts}
    if len(media) > 1 or _maths(before) != _maths(after):
        return False
    return before == after or _likeness(before, after) >= 0.75


def _has_distinctive_options(content: Content) -> bool:
    """True and False, or A to D, would suit any question."""
    return len(content.option_texts) > 2 and any(len(text) > 1 for text in content.option_texts)


def _maths(text: str) -> str:
    return "".join(f" {part} " for part in _MATHS.findall(text))


def _differing(one: str, other: str) -> tuple[str, str]:
    """Both without the start and the end that they share."""
    for _ in range(2):
        shared = sum(takewhile(bool, map(eq, one, other)))
        one, other = one[shared:][::-1], other[shared:][::-1]
    return one, other


def _edits(one: str, other: str) -> int:
    """About how many characters must change."""
    one, other = _differing(one, other)
    if (longest := max(len(one), len(other))) > _MOST_TOKENS:
        return longest
    changes = SequenceMatcher(None, one, other, autojunk=False).get_opcodes()
    return sum(max(b - a, d - c) for tag, a, b, c, d in changes if tag != "equal")


def _likeness(one: str, other: str) -> float:
    """The share of the shorter text's words that the other has too, in the same order."""
    first, second = (_TOKEN.findall(text)[:_MOST_TOKENS] for text in (one, other))
    blocks = SequenceMatcher(None, first, second, autojunk=False).get_matching_blocks()
    return sum(block.size for block in blocks) / max(min(len(first), len(second)), 1)
