"""What would keep a stem, an option or an explanation from being shown as it was meant."""

import re
from collections.abc import Iterator

from hakari.errors import InvalidError
from hakari.messages import Message
from hakari.questions.characters import excerpt
from hakari.questions.markup import html_text, markdown_text
from hakari.questions.markup.formulas import BRACKETED_FORMULA, DOLLAR_FORMULA, MAX_DEPTH, to_mathml
from hakari.questions.markup.media import embedded_media
from hakari.questions.markup.rendering import TextFormat, find_formulas, find_media, replace_media
from hakari.questions.markup.sources import EMBEDDED_MEDIA, STORED_MEDIA

MAX_TEXT_LENGTH = 50_000  # without the images' addresses
MAX_IMAGES = 50

_MAY_HAVE_MEDIA = re.compile(r"!\[|<i|data:audio", re.I)
_CODE = r"```[\s\S]*?(?:```|\Z)|`[^`]++`|<(?:code|pre|math)\b[\s\S]*?(?:</(?:code|pre|math)>|\Z)"
_SHOWN_AS_MEANT = re.compile(rf"{_CODE}|\\\$|{BRACKETED_FORMULA}|{DOLLAR_FORMULA}")
_SHOWN_AS_MEANT_IN_HTML = re.compile(rf"{_CODE}|{BRACKETED_FORMULA}")
_COMMAND = r"\\(?:[dt]?frac|sqrt|times|div|cdot|pi|theta|alpha|[lg]eq?|sum|int)(?![a-zA-Z])"
RAW_MATHS = re.compile(
    # Between two prices stand words, or no letter at all.
    r"\$(?=[^$\n]{0,200}?(?:[\^\\]|\b[a-zA-Z]\b|\d[a-z]\b))"
    r"(?:\\[a-zA-Z]++|(?![^\W\d]{3})[^$\n]){1,200}+\$(?!\d)"
    rf"|\$[^\s$^]{{0,40}}+\^\S*|{_COMMAND}\S*"
)


class Unshowable(Message):
    """The fault of a text that may be sound elsewhere. It costs a file only that question."""


def text_faults(text: str, text_format: TextFormat) -> list[Message]:
    if len(text) > MAX_TEXT_LENGTH and _is_too_long(text, text_format):
        return [too_long(MAX_TEXT_LENGTH)]
    if text_format == "html" and html_text.is_too_deep(text):
        why = Message(
            "The HTML has more than {tags} tags, or is nested more than {depth} deep. Simplify it.",
            tags=html_text.MAX_TAGS,
            depth=MAX_DEPTH,
        )
        return [why]
    if text_format == "markdown" and markdown_text.is_too_deep(text):
        return [Message("Lists or quotes are nested too deeply here. Use fewer levels.")]
    faults = list(_media_faults(text, text_format)) if _MAY_HAVE_MEDIA.search(text) else []
    faults += [Unshowable(why.template, **why.values) for why in _unshowable(text, text_format)]
    return list(dict.fromkeys(faults))


def raw_maths(text: str, text_format: TextFormat) -> Message | None:
    """A warning about maths that would be shown as its source."""
    if "$" not in text and "\\" not in text:
        return None
    as_meant = _SHOWN_AS_MEANT_IN_HTML if text_format == "html" else _SHOWN_AS_MEANT
    if not (raw := RAW_MATHS.search(as_meant.sub("\n", text))):
        return None
    return Message(
        'Examinees would see "{text}" just as it is typed. For a formula, write {example}, with '
        "no space just inside the marks.",
        text=excerpt(raw[0]),
        example=r"\(x^3\)" if text_format == "html" else "$x^3$",
    )


def _unshowable(text: str, text_format: TextFormat) -> Iterator[Message]:
    for tag in html_text.lost_tags(text) if text_format == "html" else ():
        if tag == "a":
            yield Message("A link leads nowhere from here. Give its full address, with https://.")
        else:
            yield needs_media(tag)
    for latex, display in find_formulas(text, text_format):
        try:
            to_mathml(latex, display)
        except InvalidError as error:
            yield error.message


def needs_media(tag: str) -> Message:
    return Message(
        "It needs sound, video or other embedded content (<{tag}>). Only uploaded images and "
        "MP3 or Ogg files can be used.",
        tag=tag,
    )


def too_long(limit: int) -> Message:
    return Message("This is too long. Use at most {limit} characters.", limit=limit)


def _is_too_long(text: str, text_format: TextFormat) -> bool:
    # The quick count comes first, so that a huge text is refused before it is scanned.
    return (
        len(EMBEDDED_MEDIA.sub("", text)) > 2 * MAX_TEXT_LENGTH
        or len(replace_media(text, text_format, lambda _: "")) > MAX_TEXT_LENGTH
    )


def _media_faults(text: str, text_format: TextFormat) -> Iterator[Message]:
    sources = dict.fromkeys(find_media(text, text_format))
    if len(sources) > MAX_IMAGES:
        yield Message("There are too many images. Use at most {limit}.", limit=MAX_IMAGES)
        return
    for source in sources:
        try:
            if not STORED_MEDIA.fullmatch(source) and not embedded_media(source):
                yield Message(
                    'The image "{source}" cannot be shown, as nothing is loaded from elsewhere. '
                    "Upload it, or embed a PNG, JPEG, GIF, WebP, MP3 or Ogg as a data: address.",
                    source=excerpt(source),
                )
        except InvalidError as error:
            yield error.message
