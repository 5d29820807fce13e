"""Brings the texts of a question into one format that shows them as their author saw them."""

import re
from collections.abc import Callable, Sequence
from html import escape

from hakari.formats.questions.draft import Files, Text, no_files
from hakari.formats.questions.limits import check_length
from hakari.questions.item import TextFormat
from hakari.questions.markup.formulas import formula_html
from hakari.questions.markup.rendering import find_formulas, plain_text, render

# The bound keeps a search linear in a text full of unclosed tags.
TAG_BODY = r"""(?:[^<>"']++|"[^"]*+"|'[^']*+'){0,200}+"""
_TAG = rf"</?[a-zA-Z][\w:-]*+(?=[\s/>]){TAG_BODY}>"
_TAGS = re.compile(f"({_TAG})")
# A lone <p> or List<String> is what a question is about, not how it is set.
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
_FORMULA_MARK = re.compile(r"(?<=\\)[(\[]|(?<=\$)\$")
_KEPT_ON_ONE_LINE = re.compile(r'<span class="unbroken">(.*?</math>[^<]*+)</span>', re.S)
_LIFTED = re.compile("\ufdd2([0-9]+)\ufdd3")
_VERDICT = re.compile(
    "correct|right|wrong|well done|good|richtig|falsch|corret|errad|juste|faux|正解|誤|正确|错误",
    re.I,
)


def declared_text(text: str, format: str, files: Files = no_files) -> Text:
    """A text whose file calls it html, markdown or plain. Any other word leaves it to be seen."""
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

    def lift(match: re.Match[str]) -> str:
        if not match[1]:
            return match[0]
        tags.append(match[1])
        return f"\ufdd2{len(tags) - 1}\ufdd3"

    text = re.sub(r"!\[([^\[\]]*+)\]\(([^\s()]++)\)", _image_tag, text.replace("\ufdd2", ""))
    html = to_html(_CODE_OR_HTML.sub(lift, text), "markdown", inline=False)
    return Text(_LIFTED.sub(lambda match: tags[int(match[1])], html), "html", files)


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


def _source(formula: str, _mathml: str) -> str:
    return escape(formula, quote=False)


def to_html(
    text: str, format: TextFormat, *, inline: bool, write: Callable[[str, str], str] = _source
) -> str:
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
