"""Words as people type them: which differences from a key a fair teacher overlooks."""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise

from hakari.questions.characters import INVISIBLE, RAISED, VULGAR_FRACTION, normal
from hakari.questions.markup.rendering import find_formulas, plain_text

_ANY = "\0"  # a wildcard, once it has been told from an asterisk. No answer can hold a NUL.
_WILDCARD = re.compile(r"(?<!\\)[*＊]")
_LOOKALIKES = str.maketrans(
    {
        **dict.fromkeys("‘’‚‛´ʼʻ′", "'"),
        **dict.fromkeys("“”„«»″「」『』", '"'),
        **dict.fromkeys("−‐‑‒–—―", "-"),
        **dict.fromkeys("×·⋅∗", "*"),
        **dict.fromkeys("⁄∕÷", "/"),
        **dict.fromkeys("º˚", "°"),
        **dict.fromkeys("≤≦⩽", "<="),
        **dict.fromkeys("≥≧⩾", ">="),
        **{"。": ".", "、": ",", "〜": "~", "→": "->", "œ": "oe", "Œ": "Oe"},
        **{"∶": ":", "±": "+/-", "゛": "\u3099", "゜": "\u309a", "\N{ARABIC TATWEEL}": ""},
    }
)
_LOOKALIKES_IN_PLACE = [
    (re.compile(r"(?<=\w)`(?=\w)"), "'"),
    (re.compile(r"''"), '"'),
    (re.compile(r"(?<=[\w)])\*\*(?=[\w(-])"), "^"),
    (re.compile(r"(?<=[ァ-ヺ]) ?-(?! ?[0-9a-zA-Z])"), "ー"),  # a dash for the long vowel mark
    (re.compile(r"(?<![ぁ-ヿ])ー(?![ぁ-ヿ])"), "-"),  # the minus key of a Japanese keyboard
    (re.compile(r"(?<=\d) ?~ ?(?=\d)"), "-"),
    (re.compile(r"(?<=[ァ-ー])[・=](?=[ァ-ー])"), " "),  # between the parts of a foreign name
]
_OTHER_DIGIT = re.compile(r"(?![0-9])\d")
# Keyboards lack these signs. What stands in for one has other meanings too, so only keys get it.
_STAND_INS = str.maketrans({"×": "x", "≠": "!="})
_LOWERED = re.compile("[₀-₎ₐ-ₜᵢ]+")
_BASE = re.compile("(?<=[0-9])(?=[₀-₉])")  # 101₂ is not 1012
_NO_POWER = re.compile(r"\d*[+-]|st|nd|rd|th|e|er|re")  # an ion's charge, or an ordinal's ending
_GROUP = re.compile(r"([_^])[({]([^(){}]*)[)}]")
_ONE_TERM = re.compile(r"[+-]?(?:[\d.]+|[^\W\d])|\d*[+-]")
# Where it cannot be misread, as in Ca2+ and cm3, nobody types the caret.
_IDLE_CARET = re.compile(
    r"^\^(?=\d)|(?<=[\w)\]])[ ^](?=\d?[+-](?![\w(\[{|\\.√]))"
    r"|(?:(?<=(?<![a-z])m)|(?<=(?<![a-z])[mcdk]m)|(?<=m/s))\^(?=[23](?!\d))"
)
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0eff\u2e80-\u9fff\uf900-\ufaff\U00020000-\U0003ffff]")
_FULL_STOP = re.compile(r"(?<=[^.\s\0]) ?[.।۔]$")
# After a digit or a lone letter, ! is a factorial.
_END_MARK = re.compile(
    r"(?:(?<=[^\W\d]{2})|(?<=[\u2e80-\u9fff])) ?[!?.]+$|(?<=[\w)]) ?[,;]$|^[¿¡](?=\w)"
)
_ABBREVIATION = re.compile(r"(?:\b[a-z]\.){2,}(?:[a-z]\b)?|\b[a-z]{1,3}\.(?= [^\W\d])")
_QUOTED = re.compile(r"""(["'])(.+)\1""")


def is_blank(text: str) -> bool:
    return not INVISIBLE.sub("", text).strip()


@lru_cache(4096)  # a class types few different words
def matches(text: str, key: str, *, case_sensitive: bool, wildcards: bool) -> bool:
    typed = _fold(text, case_sensitive)
    readings = {typed, bare := _FULL_STOP.sub("", typed), _END_MARK.sub("", typed)}
    if _LOWERED.search(text):
        readings.add(_fold(_with_underscores(text), case_sensitive))
    if not case_sensitive:
        quoted = _QUOTED.fullmatch(bare)
        readings.update(_without_stops(quoted[2].strip() if quoted else typed))
    return any(
        _fits(_tighten(reading), _tighten(spelling)) or _fits(reading, spelling)
        for spelling in _spellings(key, case_sensitive, wildcards)
        for reading in readings
    )


def meaning(key: str, *, case_sensitive: bool, wildcards: bool = False) -> str:
    """Equal for two ways to write one key."""
    return _tighten(_spellings(key, case_sensitive, wildcards)[-1])


@lru_cache(4096)
def _spellings(key: str, case_sensitive: bool, wildcards: bool) -> list[str]:
    """The plainest is last."""
    written = [key.translate(_STAND_INS), _with_underscores(key), key]
    if any(find_formulas(key, "plain")):
        linear = plain_text(key, "plain")
        written += [linear, linear.replace("_", "")]
    if wildcards:
        written = [_WILDCARD.sub(_ANY, one).replace(r"\*", "*") for one in written]
    folded = [_fold(one, case_sensitive) for one in written]
    # A key whose capitals matter may be a sentence to punctuate, so its full stop matters too.
    return folded if case_sensitive else [each for one in folded for each in _without_stops(one)]


def _with_underscores(text: str) -> str:
    return _LOWERED.sub(r"_{\g<0>}", text)


def _without_stops(text: str) -> list[str]:
    """Without the last one, and then without those of U.S.A. and St. Paul too."""
    unabbreviated = _ABBREVIATION.sub(lambda short: short[0].replace(".", ""), text)
    return [_FULL_STOP.sub("", one) for one in (text, unabbreviated)]


def _fold(text: str, case_sensitive: bool) -> str:
    """One form for the characters that look alike, or that keyboards give for one another."""
    if not text.isascii():
        text = _BASE.sub("_", VULGAR_FRACTION.sub(" ", INVISIBLE.sub("", text)))
        text = RAISED.sub(_power, text).translate(_LOOKALIKES)
        text = normal("NFKC", text).translate(_LOOKALIKES)
        text = _OTHER_DIGIT.sub(lambda digit: str(int(digit[0])), text)
    if not case_sensitive:
        text = normal("NFKC", text.replace("İ", "i").casefold())  # folding can decompose a letter
    text = " ".join(text.split())
    for pattern, plain in _LOOKALIKES_IN_PLACE:
        text = pattern.sub(plain, text)
    return text


def _power(raised: re.Match[str]) -> str:
    flat = normal("NFKC", raised[0]).translate(_LOOKALIKES)
    has_base = raised.string[: raised.start()][-1:].strip()  # ¹⁴C has none
    return f"^({flat})" if has_base and not _NO_POWER.fullmatch(flat) else flat


@lru_cache(4096)
def _tighten(text: str) -> str:
    """Without the spaces and brackets that change no meaning."""
    words = text.split()
    spaced = (" " * _are_kept_apart(left[-1], right[0]) + right for left, right in pairwise(words))
    text = "".join([*words[:1], *spaced])
    text = _GROUP.sub(
        lambda group: group[1] + (group[2] if _ONE_TERM.fullmatch(group[2]) else f"({group[2]})"),
        text,
    )
    return _IDLE_CARET.sub("", text)


def _are_kept_apart(left: str, right: str) -> bool:
    """A space counts between two words or two numbers."""
    return bool(_classes(left) & _classes(right))


def _classes(character: str) -> set[str]:
    if character == _ANY:
        return {"letter", "digit"}
    if character.isdigit():
        return {"digit"}
    is_letter = unicodedata.category(character)[0] in "LM"
    return {"letter"} if is_letter and not _UNSPACED_SCRIPT.match(character) else set()


def _fits(text: str, pattern: str) -> bool:
    """A wildcard takes any run of characters. The earliest place for each part is always safe."""
    first, *rest = pattern.split(_ANY)
    if not rest:
        return text == first
    if not text.startswith(first):
        return False
    remainder = text.removeprefix(first)
    for part in filter(None, rest[:-1]):
        _, found, remainder = remainder.partition(part)
        if not found:
            return False
    return remainder.endswith(rest[-1])
