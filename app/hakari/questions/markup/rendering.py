"""An item's text as safe HTML with MathML, or as one line of plain text."""

import re
from collections.abc import Callable, Iterable
from typing import Literal

from hakari.questions.characters import UNSTORABLE, unescape
from hakari.questions.markup import html_text, markdown_text
from hakari.questions.markup.mathml import linearise

TextFormat = Literal["markdown", "plain", "html"]

# A browser would otherwise start a line with the full stop that follows a formula.
_FORMULA_AND_PUNCTUATION = re.compile(r"<math>(?:[^<]++|<(?!/?math))*+</math>[.,:;?!)、。）]++")
_IMAGE_TAG = re.compile(r'<img(?: (?:alt="([^"]*+)"|\w++="[^"]*+"))*+>')
_SOUND_TAG = re.compile(r'<audio controls [^<>]*?(?: aria-label="([^"]*+)")?></audio>')
_RUBY_BRACKET = re.compile(r"<rp>[^<]*+</rp>")
_BREAK_TAG = re.compile(r"<(?=/?(?:blockquote|br|d[dt]|div|h[1-6r]|li|p|pre|t[dh])\b)")
_TAG = re.compile(r'<(?:"[^"]*+"|[^">])*+>')


def render(text: str, text_format: TextFormat, *, inline: bool = False) -> str:
    """HTML that is safe to put in a page. With `inline`, as for an option, it has no <p> around it.

    This never fails, so that a draft can be previewed: a broken formula shows as its source, and
    an image from elsewhere as its description.
    """
    text = UNSTORABLE.sub("\ufffd", text).replace("\r\n", "\n").strip()
    if not text:
        return ""
    if text_format == "html":
        html = html_text.render_html(text, inline=inline)
    elif text_format == "markdown":
        html = markdown_text.render_markdown(text, inline=inline)
    else:
        html = markdown_text.render_plain(text, inline=inline)
    return _FORMULA_AND_PUNCTUATION.sub(
        lambda kept: f'<span class="unbroken">{kept[0]}</span>', html
    )


def plain_text(text: str, text_format: TextFormat, *, pictures: bool = True) -> str:
    """The words on one line, for search and lists, with maths as in (x+1)/2. It is not HTML.

    A picture stands as its description, or is left out.
    """
    html = render(text, text_format)
    return one_line(html if pictures else _SOUND_TAG.sub(" ", _IMAGE_TAG.sub(" ", html)))


def one_line(rendered: str) -> str:
    """The plain text of what `render` gave."""
    html = _IMAGE_TAG.sub(lambda image: f" {image[1] or ''} ", linearise(rendered))
    html = _SOUND_TAG.sub(lambda sound: f" {sound[1] or '♪'} ", html)
    html = _RUBY_BRACKET.sub("", html).replace("<rt>", "(").replace("</rt>", ")")
    return " ".join(unescape(_TAG.sub("", _BREAK_TAG.sub(" <", html))).split())


def find_formulas(text: str, text_format: TextFormat) -> Iterable[tuple[str, bool]]:
    """The LaTeX of each formula, and whether it is set on its own line."""
    if "$" not in text and "\\" not in text:
        return ()
    if text_format == "html":
        return html_text.find_formulas(text)
    return markdown_text.find_formulas(text, markdown=text_format == "markdown")


def replace_media(text: str, text_format: TextFormat, replace: Callable[[str], str]) -> str:
    """The text with each image's or sound's address passed through `replace`."""
    if text_format == "html":
        return html_text.replace_media(text, replace)
    return markdown_text.replace_media(text, replace) if text_format == "markdown" else text


def find_media(text: str, text_format: TextFormat) -> list[str]:
    """The address of each image and sound."""
    sources: list[str] = []

    def note(source: str) -> str:
        sources.append(source)
        return source

    replace_media(text, text_format, note)
    return sources
