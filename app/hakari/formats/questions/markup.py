"""A question's texts: brought into one format, with their images embedded."""

import base64
import re
from collections.abc import Callable, Sequence
from functools import partial
from html import escape
from typing import NamedTuple
from urllib.parse import unquote

from hakari.errors import InvalidError, TooLargeError
from hakari.formats.questions.types import UnusableError
from hakari.questions.characters import excerpt, unescape
from hakari.questions.item import TextFormat
from hakari.questions.markup.checks import MAX_TEXT_LENGTH, needs_media, too_long
from hakari.questions.markup.formulas import formula_html
from hakari.questions.markup.rendering import find_formulas, plain_text, render, replace_media
from hakari.questions.markup.sources import data_address, is_own_media, is_sound

# The bound keeps a search linear in a text full of unclosed tags.
_TAG_BODY = r"""(?:[^<>"']++|"[^"]*+"|'[^']*+'){0,200}+"""
_TAG = rf"</?[a-zA-Z][\w:-]*+(?=[\s/>]){_TAG_BODY}>"
_TAGS = re.compile(f"({_TAG})")
# A lone <p> or List<String> is a question's subject matter, and not markup.
_MARKUP = re.compile(
    r"</(?:[abipsu]|blockquote|center|code|div|em|font|h[1-6]|li|math|[ou]l|pre|span|strong|su[bp]"
    r"|table|tt|audio|video|iframe|object|svg)>|<br\s*/?>|<(?:img|embed)\s[^<>]*?src"
    r"|&(?:[a-z]{2,8}|#\d{2,6}|#x[\da-f]{2,5});",
    re.I,
)
_SHOWS_MEDIA = re.compile(r"<(?:img|audio|video|iframe|object|embed|svg)\b", re.I)
_STARTS_WITH_WORDS = re.compile(rf"(?:\s*+{_TAG}){{0,5}}+\s*+[^\s<&]")
_MARKDOWN = re.compile(r"(?<![\w*)])\*\*\w[^*\n]*+\*\*(?![\w*(])|^```", re.M)
_CODE = r"```[\s\S]*?(?:```|\Z)|`[^`\n]*+`"
_CODE_SPANS = re.compile(_CODE)
_CODE_OR_HTML = re.compile(rf"{_CODE}|({_TAG}|&#?\w++;)")
_STARTS_WITH_BLOCK = re.compile(r"<(?:div|h[1-6]|[ou]l|p|pre|table)[\s>]", re.I)
_LINE_BREAK = re.compile(rf"{_TAG}(?:\s++(?=</?(?:t[a-z]+|li|[ou]l|p|div)\b))?|(\n)")
_BLANK_LINES = re.compile(r"(?:(?:<br ?/?>|<p>(?:\s|&nbsp;|<br ?/?>)*+</p>)\s*+)++")
_BLOCK_END = re.compile(r"<br ?/?>|</(?:div|h[1-6]|li|p|t[dh])>", re.I)
_FORMULA_MARK = re.compile(r"(?<=\\)[(\[]|(?<=\$)\$")
_KEPT_ON_ONE_LINE = re.compile(r'<span class="unbroken">(.*?</math>[^<]*+)</span>', re.S)
_TAG_PLACEHOLDER = re.compile("\ufdd2([0-9]+)\ufdd3")
_BASE64 = re.compile(r"[A-Za-z0-9+/]{60,}+")
_VERDICT = re.compile(
    "correct|right|wrong|well done|good|richtig|falsch|corret|errad|juste|faux|正解|誤|正确|错误",
    re.I,
)


# Gives the bytes that an address names, if the upload holds them.
Files = Callable[[str], bytes | None]

Write = Callable[[str, str], str]  # see to_html

MAX_EMBEDDED_BYTES = 200 * 2**20

_MEDIA_TAG = re.compile(
    rf"<(a|img|audio|video|iframe|object|embed|applet|svg|canvas)(?=[\s/>])({_TAG_BODY})>", re.I
)
_ATTRIBUTE = re.compile(r"""(?<![\w-])([\w-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s>]++))""")
_ATTACHMENT = re.compile(
    r"@@PLUGINFILE@@|@X@|IMS.CC.FILE|/media_objects/"
    r"|\.(?:m4[av]|mov|mp[34]|og[agv]|wav|webm)(?:[?#]|$)",
    re.I,
)
# Moodle and Canvas turn a link to a sound into a player.
_PLAYER = re.compile(
    rf"<(audio|a(?=\s[^<>]*?\.(?:mp3|og[ag])\b)){_TAG_BODY}>(?:(?!</?\1\b).)*+</\1>", re.I | re.S
)
_EQUATION_ADDRESS = re.compile(r"/equation_images/([^?]+)")


def no_files(address: str) -> None:
    """For a text that came with no files."""


class Text(NamedTuple):
    text: str
    format: TextFormat = "plain"
    files: Files = no_files


def check_length(text: str) -> None:
    """Refuse a text that is far too long, apart from its images, before it is parsed."""
    limit = 4 * MAX_TEXT_LENGTH
    if len(text) > limit and len(_BASE64.sub("", text)) > limit:
        raise InvalidError(too_long(MAX_TEXT_LENGTH))


def declared_text(text: str, format: str, files: Files = no_files) -> Text:
    """A text whose file calls it html, markdown or plain. With any other, it is detected."""
    check_length(text)
    text = text.strip()
    if format == "html":
        return Text(_BLANK_LINES.sub(_unless_at_an_end, text), "html", files)
    if format == "plain":
        return Text(text, "plain", files)
    if format == "markdown":
        return _markdown_with_html(text, files)
    if _MARKUP.search(text) and not is_blank(Text(text, "html")):
        html = _LINE_BREAK.sub(lambda match: "<br>" if match[1] else match[0], text)
        return Text(html, "html", files)
    return Text(text, "markdown" if _MARKDOWN.search(text) else "plain", files)


def _unless_at_an_end(blank: re.Match[str]) -> str:
    """Editors leave empty paragraphs around a text, which would make one option stand out."""
    is_outside = blank.start() == 0 or blank.end() == len(blank.string)
    return "" if is_outside and "</p>" in blank[0] else blank[0]


def _markdown_with_html(text: str, files: Files) -> Text:
    """Moodle's Markdown passes HTML through, where ours shows it as typed."""
    if not _MARKUP.search(_CODE_SPANS.sub("", text)):
        return Text(text, "markdown", files)
    if _STARTS_WITH_BLOCK.match(text):
        return Text(text, "html", files)
    tags: list[str] = []

    def set_aside(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]
        tags.append(match[1])
        return f"\ufdd2{len(tags) - 1}\ufdd3"

    text = re.sub(r"!\[([^\[\]]*+)\]\(([^\s()]++)\)", _image_tag, text.replace("\ufdd2", ""))
    html = to_html(_CODE_OR_HTML.sub(set_aside, text), "markdown", inline=False)
    return Text(_TAG_PLACEHOLDER.sub(lambda match: tags[int(match[1])], html), "html", files)


def _image_tag(image: re.Match[str]) -> str:
    return f'<img src="{escape(image[2])}" alt="{escape(image[1])}">'


def is_blank(text: Text) -> bool:
    if text.format != "html" or not text.text:
        return not text.text.strip()
    if _STARTS_WITH_WORDS.match(text.text) or _SHOWS_MEDIA.search(text.text):
        return False
    return not words(text)


def words(text: Text) -> str:
    return plain_text(text.text, text.format)


def bare_words(text: Text) -> str:
    """Roughly the words, a line for each block, at little cost."""
    if text.format != "html":
        return text.text
    return unescape(_TAGS.sub("", _BLOCK_END.sub("\n", text.text)))


def without_verdicts(feedback: Sequence[Text]) -> list[Text]:
    """Leave out the likes of "Your answer is correct.", which explain nothing."""
    return [
        text
        for text in feedback
        if not (_VERDICT.search(text.text) and len(_TAGS.sub("", text.text).strip()) < 40)
    ]


def common_format(texts: Sequence[Text]) -> TextFormat:
    """The simplest format in which all of the texts can be written."""
    formats = {text.format for text in texts}
    if "html" in formats:
        return "html"
    if "markdown" not in formats:
        return "plain"
    alike = all(
        render(text.text, "plain") == render(text.text, "markdown")
        for text in texts
        if text.format == "plain"
    )
    return "markdown" if alike else "html"


def in_format(text: Text, format: TextFormat, *, inline: bool = False) -> str:
    if format == "html" and text.format != "html":
        return to_html(text.text, text.format, inline=inline)
    return text.text


def joined(texts: Sequence[Text], format: TextFormat) -> str:
    """The texts one below the other."""
    parts = [in_format(text, format) for text in texts]
    if format == "html" and len(parts) > 1:
        return "".join(f"<div>{part}</div>" for part in parts)
    return "\n\n".join(parts)


def as_source(formula: str, _mathml: str) -> str:
    return escape(formula, quote=False)


def to_html(text: str, format: TextFormat, *, inline: bool, write: Write = as_source) -> str:
    """Safe HTML in which formulas stay LaTeX, between the brackets that learning systems read.

    `write` is given each formula in that form and as MathML, and returns its HTML.
    """
    html = _KEPT_ON_ONE_LINE.sub(r"\1", render(text, format, inline=inline))
    if _FORMULA_MARK.search(html):  # these were shown as typed, so they must open no formula
        pieces = _TAGS.split(html)
        pieces[::2] = [_FORMULA_MARK.sub(r"<span>\g<0></span>", piece) for piece in pieces[::2]]
        html = "".join(pieces)
    done = []
    for latex, display in find_formulas(text, format):
        before, mathml, after = html.partition(formula_html(latex, display))
        if mathml:
            source = latex.replace("\n", " ")
            done += [before, write(rf"\[{source}\]" if display else rf"\({source}\)", mathml)]
            html = after
    return "".join(done) + html


class Embedder:
    """Serves one upload, and counts what it embeds: a small file can use one image many times."""

    def __init__(self) -> None:
        self._bytes = 0

    def count(self, size: int) -> None:
        self._bytes += size
        if self._bytes > MAX_EMBEDDED_BYTES:
            raise TooLargeError(
                "The questions' images and passages come to more than {limit} MB. "
                "Split the file into smaller ones.",
                limit=MAX_EMBEDDED_BYTES // 2**20,
            )

    def embed(self, text: Text, left_out: list[str] | None = None) -> Text:
        """The text with data: addresses for its images and sounds.

        Other media raise UnusableError, unless there is a list to name them in.
        """

        def attempt(embed: Callable[..., str], *arguments: object) -> str:
            try:
                return embed(*arguments)
            except UnusableError as error:
                if left_out is None:
                    raise
                left_out.append(error.message)
                return ""

        if text.format == "html":
            done = _PLAYER.sub(_bare_player, text.text)
            done = _MEDIA_TAG.sub(lambda tag: attempt(self._embed_tag, tag, text), done)
        else:
            done = attempt(replace_media, text.text, text.format, partial(self._image, text))
        return text._replace(text=done)

    def _embed_tag(self, tag: re.Match[str], text: Text) -> str:
        name = tag[1].lower()
        attributes = dict(_attributes(tag[2]))
        if name == "audio" or attributes.get("type", "").startswith("audio/"):
            sound = self._sound(text, attributes.get("src") or attributes.get("data", ""))
            label = attributes.get("aria-label")
            named = f' aria-label="{escape(label)}"' if label else ""
            return f'<audio src="{escape(sound)}"{named}>' + "</audio>" * (name != "audio")
        if name == "a":
            address = attributes.get("href", "")
            if _ATTACHMENT.search(address) or self._file(address, text):
                raise UnusableError(
                    'It needs the attached file "{name}", and only images and sound can be used.',
                    name=_file_name(address),
                )
            return tag[0]
        if name == "img" and (latex := _equation(attributes)):
            return rf"\({escape(latex, quote=False)}\)"
        if name == "img":
            address = attributes.get("src", "")
        elif attributes.get("type", "").startswith("image/"):
            address = attributes.get("data") or attributes.get("src", "")
        else:
            raise UnusableError(needs_media(name))
        kept = {"src": self._image(text, address)}
        kept |= {key: attributes[key] for key in ("alt", "width", "height") if key in attributes}
        return "<img" + "".join(f' {key}="{escape(value)}"' for key, value in kept.items()) + ">"

    def _file(self, address: str, text: Text) -> bytes | None:
        data = text.files(address)
        self.count(len(data or b""))
        return data

    def _sound(self, text: Text, address: str) -> str:
        if is_sound(address) and is_own_media(address):
            return address
        embedded = data_address(self._file(address, text) or b"") or ""
        if not is_sound(embedded):
            raise UnusableError(
                'The sound "{name}" is not in the file as MP3 or Ogg.', name=_file_name(address)
            )
        return embedded

    def _image(self, text: Text, address: str) -> str:
        if address.startswith("data:") and is_own_media(address):
            return address
        data = b"" if address.startswith("data:") else self._file(address, text)
        if data is None:
            raise UnusableError(
                'The image "{name}" is not in the file, and nothing is fetched from elsewhere. '
                "Export the questions with their images, as Moodle XML or a QTI package.",
                name=_file_name(address),
            )
        if not (embedded := data_address(data)):
            raise UnusableError(
                'The image "{name}" is not a PNG, JPEG, GIF or WebP. Replace it with one of those.',
                name=_file_name(address),
            )
        return embedded


def _attributes(tag: str) -> list[tuple[str, str]]:
    found = _ATTRIBUTE.findall(tag)
    return [(key.lower(), unescape("".join(value)).strip()) for key, *value in found]


def _bare_player(player: re.Match[str]) -> str:
    """With one address, and without its fallback text, which may name the answer."""
    attributes = _attributes(player[0])
    addresses = [value for key, value in attributes if key in ("src", "href") and value]
    address = min(addresses, key=lambda one: not re.search(r"\.(mp3|og[ag])", one), default="")
    if player[1].lower() == "a" and address.startswith("http"):
        return player[0]  # a link to another site stays a link
    label = escape(dict(attributes).get("aria-label", ""))
    return f'<audio src="{escape(address)}" aria-label="{label}"></audio>'


def _equation(attributes: dict[str, str]) -> str:
    """The LaTeX behind an image that Canvas draws on its own server."""
    if latex := attributes.get("data-equation-content"):
        return latex
    address = _EQUATION_ADDRESS.search(attributes.get("src", ""))
    return unquote(unquote(address[1])) if address else ""


def _file_name(address: str) -> str:
    if address.startswith("data:"):
        return excerpt(address, 20)
    return excerpt(unquote(address.partition("?")[0].rpartition("/")[2]) or address)


def from_base64(text: str) -> bytes:
    """Damaged data gives no bytes, which are then refused as no image."""
    try:
        return base64.b64decode(text + "==")
    except ValueError:
        return b""
