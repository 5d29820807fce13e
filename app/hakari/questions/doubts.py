"""What is allowed in an item, but is probably not what its author meant."""

import re
from collections.abc import Iterator

from hakari.errors import Problem
from hakari.messages import Message
from hakari.questions.characters import excerpt
from hakari.questions.item import Content
from hakari.questions.keys import right_options
from hakari.questions.markup.formulas import BRACKETED_FORMULA, DOLLAR_FORMULA
from hakari.questions.markup.rendering import TextFormat, find_formulas, plain_text

_CODE = r"```[\s\S]*?(?:```|\Z)|`[^`]++`|<(?:code|pre|math)\b[\s\S]*?(?:</(?:code|pre|math)>|\Z)"
_SHOWN_AS_MEANT = re.compile(rf"{_CODE}|\\\$|{BRACKETED_FORMULA}|{DOLLAR_FORMULA}")
_SHOWN_AS_MEANT_IN_HTML = re.compile(rf"{_CODE}|{BRACKETED_FORMULA}")
_COMMAND = r"\\(?:[dt]?frac|sqrt|times|div|cdot|pi|theta|alpha|[lg]eq?|sum|int)(?![a-zA-Z])"
_RAW_MATHS = re.compile(
    # Between two prices stand words, or no letter at all.
    r"\$(?=[^$\n]{0,200}?(?:[\^\\]|\b[a-zA-Z]\b|\d[a-z]\b))"
    r"(?:\\[a-zA-Z]++|(?![^\W\d]{3})[^$\n]){1,200}+\$(?!\d)"
    rf"|\$[^\s$^]{{0,40}}+\^\S*|{_COMMAND}\S*"
)


def doubts(content: Content) -> Iterator[Problem]:
    """The editor asks about these before it saves, and an upload's reply warns of them."""
    right = right_options(content)
    if twins := [index for index in right if not content.options[index].correct]:
        why = Message(
            'Two options read "{text}", and only one is marked as right. Either will count, '
            "unless you change or remove one.",
            text=excerpt(content.options[twins[0]].text),
        )
        yield Problem(f"options[{twins[0]}].text", why)
    elif content.kind == "choice" and len(right) > 1:
        why = Message(
            "Several options are right, but examinees can choose only one, and any of them "
            "counts. If they must choose them all, make it “Choose several”."
        )
        yield Problem("options", why)
    if content.kind == "text":
        for index, key in enumerate(content.answers):
            if doubt := _key_doubt(key, content.wildcards):
                yield Problem(f"answers[{index}]", doubt)
    places = ["stem", "explanation", *(f"options[{n}].text" for n in range(len(content.options)))]
    for where, text in zip(places, content.texts, strict=True):
        if doubt := _text_doubt(text, content.text_format):
            yield Problem(where, doubt)


def _key_doubt(key: str, wildcards: bool) -> Message | None:
    if any(find_formulas(key, "plain")):
        return Message(
            'Examinees do not type LaTeX. Write "{key}" as they would type it: {typed}',
            key=excerpt(key),
            typed=excerpt(plain_text(key, "plain")),
        )
    if _RAW_MATHS.search(key):
        return Message(
            'Examinees do not type LaTeX. Write "{key}" as they would type it, such as 3x^2.',
            key=excerpt(key),
        )
    if wildcards and not key.strip("* "):
        return Message("A * alone makes every answer right.")
    return None


def _text_doubt(text: str, text_format: TextFormat) -> Message | None:
    if "$" not in text and "\\" not in text:
        return None
    as_meant = _SHOWN_AS_MEANT_IN_HTML if text_format == "html" else _SHOWN_AS_MEANT
    if not (raw := _RAW_MATHS.search(as_meant.sub("\n", text))):
        return None
    return Message(
        'Examinees would see "{text}" just as it is typed. For a formula, write {example}, with '
        "no space just inside the marks.",
        text=excerpt(raw[0]),
        example=r"\(x^3\)" if text_format == "html" else "$x^3$",
    )
