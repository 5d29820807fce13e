"""From what a keyboard gives to the grammar's tokens. Each keeps its place in the typed text."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

from lark import Token

from hakari.errors import InvalidError
from hakari.messages import Message
from hakari.questions.characters import INVISIBLE, RAISED, VULGAR_FRACTION, excerpt

INVERTIBLE = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
# The least and the most arguments of each.
FUNCTIONS = {
    **dict.fromkeys((*INVERTIBLE, *("a" + name for name in INVERTIBLE)), (1, 1)),
    **dict.fromkeys(("sec", "csc", "cot", "sech", "csch", "coth", "exp", "ln"), (1, 1)),
    **dict.fromkeys(("sqrt", "cbrt", "abs", "floor", "ceil", "sign", "factorial"), (1, 1)),
    **dict.fromkeys(("root", "pow", "mod", "binomial", "atan2", "fixed", "sig"), (2, 2)),
    **dict.fromkeys(("deg2rad", "rad2deg"), (1, 1)),
    **dict.fromkeys(("log", "round"), (1, 2)),
    **dict.fromkeys(("min", "max", "gcd", "lcm"), (2, 20)),
}
_GREEK = "alpha beta gamma delta theta lambda mu rho sigma tau phi omega"
_NONE = ("no solution", "no real solution", "no root", "no real root")
_WORDS = {
    **{name: ("FUNCTION", name) for name in FUNCTIONS},
    **{"arc" + name: ("FUNCTION", "a" + name) for name in INVERTIBLE},
    **{name: ("NAME", letter) for name, letter in zip(_GREEK.split(), "αβγδθλμρστφω", strict=True)},
    **dict.fromkeys(("infinity", "inf", "oo"), ("NAME", "∞")),
    **dict.fromkeys(("constant", "const"), ("NAME", "C")),
    **dict.fromkeys((*_NONE, *(words + "s" for words in _NONE), "none", "解なし"), ("EMPTY", "")),
    **dict.fromkeys(("or", "または"), ("_OR", "")),
    **dict.fromkeys(("and", "かつ"), ("_AND", "")),
    "arctg": ("FUNCTION", "atan"),
    "cosec": ("FUNCTION", "csc"),
    "sgn": ("FUNCTION", "sign"),
    "pi": ("CONSTANT", "π"),
}
_SIGNS = {
    **{sign: ("SIGN", sign) for sign in "+-±∓"},
    **{sign: ("RELATION", sign) for sign in "=≠<≤>≥"},
    **{sign: ("OPEN", sign) for sign in "([{"},
    **{sign: ("CLOSE", sign) for sign in ")]}"},
    **dict.fromkeys(("<=", "=<", "≦", "⩽"), ("RELATION", "≤")),
    **dict.fromkeys((">=", "≧", "⩾"), ("RELATION", "≥")),
    **dict.fromkeys(("!=", "<>", "=/="), ("RELATION", "≠")),
    **dict.fromkeys("*×·⋅∗・•", ("TIMES", "*")),
    **dict.fromkeys("/÷⁄∕", ("TIMES", "/")),
    **dict.fromkeys(("^", "**", "ˆ"), ("_POWER", "")),
    **dict.fromkeys(",;", ("_COMMA", "")),
    **dict.fromkeys("∅Ø", ("EMPTY", "")),
    "==": ("RELATION", "="), "+/-": ("SIGN", "±"), "-/+": ("SIGN", "∓"),
    "!": ("AFTER", "!"), "°": ("AFTER", "°"),
    "√": ("FUNCTION", "sqrt"), "∛": ("FUNCTION", "cbrt"), "π": ("CONSTANT", "π"),
    "∞": ("NAME", "∞"), "|": ("BAR", "|"),
    **dict.fromkeys("∨∪", ("_OR", "")), **dict.fromkeys("∧∩&", ("_AND", "")),
}  # fmt: skip
_KNOWN = _WORDS | _SIGNS
_ENDS_A_VALUE = ("NUMBER", "NAME", "CONSTANT", "CLOSE", "AFTER")
# A Japanese keyboard gives ー for the minus key, and 。 and 、 for the full stop and the comma.
_LOOKALIKES = str.maketrans(
    {**dict.fromkeys("−‐‒–—ー", "-"), "。": ".", "٫": ".", "、": ",", "∣": "|", "Π": "π"}
    | dict.fromkeys("’‘′", "'")
)
_SPECIAL = re.compile(
    rf"(?P<cube_root>(?<![\w)])³√)|(?P<raised>{RAISED.pattern})|(?P<lowered>[₀-₉ₐ-ₜ]+)"
    rf"|(?P<vulgar>{VULGAR_FRACTION.pattern}.)|(?s:.)"
)
# What may follow a function's name: a base as in log_2 x and log10(x), or a power as in sin²x.
_BASE = re.compile(r"_(?:[({](\d+|[a-z])[)}]|(\d+|[a-z]))|(\d+)(?=\()")
_POWER = re.compile(r" ?(?:\^|\*\*)(?:[({](-?\d+)[)}]|(-?\d+))")
_WORD = re.compile(r"\w+")
# What only answers have. A `label` names the answer, and a `lead` adds nothing to it.
_IN_ANSWERS = (
    r"(?P<label>^(?:d[a-z]/d[a-z]|[a-zA-Z](?:'*\([a-z]\)|'+))(?= *=[^<]))"
    r"|(?P<lead>^(?:=(?!<)|[a-zA-Z] *∈|\(x, ?y(?:, ?z)?\) *=)|,(?= *(?:or|and) ))"
    r"|(?P<misread>In(?=[(|]| ?x)|(?<=[)\]])U(?=[(\[])|(?<=[)\]] )U(?= [(\[]))|"
)
_MISREAD = {"In": "ln", "U": "∪"}


class UnreadableError(InvalidError):
    """`start` and `end` are the place of the fault in the typed text."""

    def __init__(self, why: Message, start: int, end: int) -> None:
        super().__init__(why)
        self.start, self.end = start, end

    def placed_in(self, text: str) -> Message:
        """The message, after the text with the place marked."""
        before, after = text[: self.start], text[self.end :]
        before = before if len(before) <= 30 else "…" + before[-30:]
        marked = f"{excerpt(before)}▸{excerpt(text[self.start : self.end])}◂{excerpt(after, 30)}"
        return Message("Look at {marked}: {why}", marked=marked, why=self.message)


def plain(text: str) -> tuple[str, list[int]]:
    """The text in ordinary characters, and where each of those, and the end, was in it."""
    if text.isascii():
        return text, list(range(len(text) + 1))
    result, places = "", []
    for match in _SPECIAL.finditer(text):
        part = unicodedata.normalize("NFKC", INVISIBLE.sub("", match[0].replace("º", "°")))
        part = part.translate(_LOOKALIKES).replace("⁄", "/")
        if match["cube_root"]:
            part = "∛"
        elif match["raised"]:
            part = f"^({part})"
        elif match["lowered"]:
            part = f"_{{{part}}}"
        elif match["vulgar"]:
            part = f" {part}" if result.rstrip()[-1:].isdigit() else f"({part})"
        elif part.isdecimal():
            part = str(int(part))
        result += part
        places += [match.start()] * len(part)
    return result, [*places, len(text)]


@lru_cache(256)
def _pattern(names: frozenset[str] | None, decimal_comma: bool) -> re.Pattern[str]:
    def either(words: list[str]) -> str:
        return "|".join(map(re.escape, sorted(words, key=len, reverse=True))) or "(?!)"

    # A variable called s must not take the start of sin.
    own = [
        re.escape(name)
        + "".join(f"(?!{word[len(name) :]})" for word in _WORDS if word[:-1].startswith(name))
        for name in sorted(names or (), key=len, reverse=True)
    ]
    point = r"(?:\.|(?<=\d),)" if decimal_comma else r"\."
    return re.compile(
        (_IN_ANSWERS if names is None else "")
        + r"(?P<space>\s+|\.\s*$)|(?P<mixed>\d+ +\d+/\d+(?![\d.^]))"
        rf"|(?P<number>(?P<digits>\d*{point}\d+|\d+)(?P<tens>[eE][+-]?\d+(?![\d.]))?)"
        rf"|(?P<own>{'|'.join(own) or '(?!)'})"
        rf"|(?P<known>(?ai:{either(list(_WORDS))})|{either(list(_SIGNS))})"
        r"|(?P<letter>[a-zA-Zα-ωΑ-Ω](?:_(?:[({][a-zA-Z\d]+[)}]|\d+|[a-zA-Z]))?)",
        re.ASCII,
    )


def tokens(text: str, names: frozenset[str] | None, *, decimal_comma: bool) -> Iterator[Token]:
    """Without `names`, every letter is a variable. The text is plain."""
    pattern = _pattern(names, decimal_comma)
    opened: list[str] = []
    at, last = 0, ""
    while at < len(text):
        match = pattern.match(text, at)
        if not match:
            raise UnreadableError(Message("This character cannot be used here."), at, at + 1)
        value: object
        kind, value, end = "", match[0], match.end()
        if match.lastgroup in ("mixed", "own", "label"):
            kind = "NUMBER" if match["mixed"] else "NAME"
        elif match.lastgroup == "misread":
            kind, value = _KNOWN[_MISREAD[match[0]]]
        elif match["number"]:
            kind, value = "NUMBER", _number(match, in_formula=names is not None)
        elif match["letter"]:
            kind, value = _letter(match, names)
        elif match["known"]:
            kind, value = _KNOWN[match[0].lower() if match[0].isascii() else match[0]]
            if kind == "NAME" and names is not None:  # such as theta, which is no variable here
                raise UnreadableError(_unknown(match[0]), at, end)
        if kind == "FUNCTION":
            kind, value, end = _function(text, str(value), end)
        elif kind == "BAR":
            kind = "CLOSE" if opened[-1:] == ["|"] and last in _ENDS_A_VALUE else "OPEN"
        if kind == "OPEN":
            opened.append(str(value))
        elif kind == "CLOSE":
            del opened[-1:]
        if kind:
            yield Token(kind, value, start_pos=at, end_pos=end)
        at, last = end, kind or last


def _number(match: re.Match[str], *, in_formula: bool) -> str:
    digits, tens = match["digits"].replace(",", "."), match["tens"] or ""
    if tens[:2] in ("e+", "e-") and digits.isdigit() and digits != "1" and not in_formula:
        why = Message("This can be read in two ways. Write it as in 2*10^-3, or as in 2e - 3.")
        raise UnreadableError(why, *match.span())
    if tens and abs(int(tens[1:])) > 999:
        raise UnreadableError(Message("This number is too large or too small."), *match.span())
    return digits + tens.lower()


def _letter(match: re.Match[str], names: frozenset[str] | None) -> tuple[str, str]:
    if names is None:
        return "CONSTANT" if match[0] in ("e", "i") else "NAME", re.sub(r"[(){}]", "", match[0])
    word = next(one for one in _WORD.finditer(match.string) if one.end() > match.start())
    name = word[0].lstrip("0123456789")
    if name != "e":
        raise UnreadableError(_unknown(name), word.end() - len(name), word.end())
    return "CONSTANT", "e"


def _unknown(name: str) -> Message:
    return Message('There is no variable or function called "{name}".', name=excerpt(name))


def _function(text: str, name: str, end: int) -> tuple[str, tuple[str, str, str], int]:
    """A CALL has its argument in brackets. The value is the name, the base and the power."""
    base = power = ""
    if name == "log" and (match := _BASE.match(text, end)):
        base, end = match[match.lastindex or 0], match.end()
    if match := _POWER.match(text, end):
        power, end = match[match.lastindex or 0], match.end()
    is_call = text[end:].lstrip().startswith(("(", "[", "{"))
    if name == "root" and "," not in text:  # as in 5 root 2
        name = "sqrt"
    return "CALL" if is_call else "FUNCTION", (name, base, power), end
