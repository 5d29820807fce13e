"""Markdown and plain text as HTML.

Formulas and images are lifted out before Markdown sees the text, so that it cannot change them,
and so that checking a text seldom needs a Markdown pass.
"""

import re
from collections.abc import Callable, Iterator
from html import escape
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.common.utils import unescapeAll

from hakari.questions.markup.formulas import (
    BRACKETED_FORMULA,
    DOLLAR_FORMULA,
    formula_html,
    matched_formula,
)
from hakari.questions.markup.sources import is_own_media, media_html

MAX_NESTING = 40

_FORMULA = f"{BRACKETED_FORMULA}|{DOLLAR_FORMULA}"
_FORMULA_GROUPS = ("display", "bracket", "paren", "dollar", "spaced")
_FENCE = r"^[ \t>]*+(?P<fence>`{3,}+(?!.*`)|~{3,}+)[\s\S]*?(?:^[ \t>]*+(?P=fence)|\Z)"
_CODE = r"(?P<ticks>`++)(?:(?:[^`\n]|\n(?![ \t]*\n)|(?!(?P=ticks)(?!`))`++)++(?P=ticks))?"
_IMAGE = (
    r"!\[(?P<alt>(?:[^\[\]\\]|\\.|\[[^\[\]]*+\])*+)\]"
    r"""\(\s*+<?(?P<source>[^\s()<>]++)>?(?:\s++(?:"[^"]*+"|'[^']*+'))?\s*+\)"""
)
_LINK_TARGET = r"\]\(https?://[^\s()\]]*+"
_OPERAND = r"[^\W_\u2e80-\U0010ffff]"  # Japanese has no spaces to put around **bold**
_AS_TYPED = (
    r"(?P<typed>(?<=[\w)\]$|'!%])\*(?=[\w(\[$|√])"  # 2*3*4
    rf"|(?:(?<={_OPERAND})|(?<=[)\]]))\*\*(?={_OPERAND}|\()"  # x**2 + y**2
    r"|\]\((?=\s*+(?:<>)?\))"  # f[x]() would be a link to nowhere
    r"|_{3,}+|\\[()\[\]])"  # a gap to fill, or half of a formula's brackets
)
_MARKDOWN_PARTS = re.compile(
    rf"{_FENCE}|(?=[$\\`!\]*_])(?:{_FORMULA}|{_CODE}|{_IMAGE}|{_LINK_TARGET}|{_AS_TYPED}|\\.)", re.M
)
_PLAIN_PARTS = re.compile(rf"{_FORMULA}|\\(?P<typed>\$)")

# Unicode keeps these two code points for a program's own use.
_OPEN, _CLOSE = "\ufdd0", "\ufdd1"
_PLACEHOLDER = re.compile(f"{_OPEN}([0-9]+){_CLOSE}")
_INLINE_SYNTAX = re.compile(r"[*_`\\\n]|~~|\]\(")
_CODE_BLOCK = re.compile(r"^ *(?:```|~~~)", re.M)
_LONG_INDENT = re.compile(rf"^[-+*>\d.) \t]{{{MAX_NESTING // 4}}}", re.M)


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Only a full address makes a link, so f[x](y) stays as typed."""
        return url.lower().startswith(("http://", "https://", "mailto:"))


def _link_open(_renderer: Any, tokens: Any, index: int, *_: Any) -> str:
    return f'<a href="{escape(tokens[index].attrs["href"])}" rel="noopener noreferrer">'


def _code_block(_renderer: Any, tokens: Any, index: int, *_: Any) -> str:
    return f"<pre><code>{escape(tokens[index].content, quote=False)}</code></pre>\n"


_MARKDOWN = _Markdown("js-default", {"breaks": True, "maxNesting": MAX_NESTING + 1})
_MARKDOWN.disable(["autolink", "code", "entity", "image", "lheading", "reference"])
# These drop a link's title and a code block's language: no placeholder may land in an attribute.
_MARKDOWN.add_render_rule("link_open", _link_open)
_MARKDOWN.add_render_rule("fence", _code_block)


def render_markdown(text: str, *, inline: bool) -> str:
    masked, parts = _lift_parts(text, _MARKDOWN_PARTS)
    # A lone line is never a list, quote or heading: "- 3" and "> 5" are maths.
    if "\n" in masked and (not inline or _CODE_BLOCK.search(masked)):
        return _restore_parts(_MARKDOWN.render(masked).rstrip(), parts)
    has_syntax = _INLINE_SYNTAX.search(masked)
    line = _MARKDOWN.renderInline(masked) if has_syntax else escape(masked, quote=False)
    return _restore_parts(line if inline else f"<p>{line}</p>", parts)


def render_plain(text: str, *, inline: bool) -> str:
    masked, parts = _lift_parts(text, _PLAIN_PARTS)
    lines = escape(masked, quote=False).replace("\n", "<br>\n")
    return _restore_parts(lines if inline else f"<p>{lines}</p>", parts)


def find_formulas(text: str, *, markdown: bool) -> Iterator[tuple[str, bool]]:
    for match in (_MARKDOWN_PARTS if markdown else _PLAIN_PARTS).finditer(text):
        if match.lastgroup in _FORMULA_GROUPS:
            yield matched_formula(match)


def replace_media(text: str, replace: Callable[[str], str]) -> str:
    """The Markdown with each image's address passed through `replace`."""

    def replace_part(match: re.Match[str]) -> str:
        if match.lastgroup != "source":
            return match[0]
        start, end = match.span("source")
        return text[match.start() : start] + replace(match["source"]) + text[end : match.end()]

    return _MARKDOWN_PARTS.sub(replace_part, text) if "![" in text else text


def is_too_deep(text: str) -> bool:
    """Whether lists and quotes nest past the depth at which Markdown drops their text."""
    if "\n" not in text or not _LONG_INDENT.search(text):
        return False
    return any(token.level >= MAX_NESTING for token in _MARKDOWN.parse(text))


def _lift_parts(text: str, pattern: re.Pattern[str]) -> tuple[str, list[str]]:
    """The text with a numbered placeholder for each formula, image and literal, and their HTML."""
    parts: list[str] = []

    def lift(match: re.Match[str]) -> str:
        if match.lastgroup in _FORMULA_GROUPS:
            parts.append(formula_html(*matched_formula(match)))
        elif match.lastgroup == "source":
            parts.append(_image_html(match["source"], match["alt"]))
        elif match.lastgroup == "typed":
            parts.append(match["typed"])
        else:
            return match[0]
        return f"{_OPEN}{len(parts) - 1}{_CLOSE}"

    return pattern.sub(lift, text.replace(_OPEN, "\ufffd")), parts


def _restore_parts(html: str, parts: list[str]) -> str:
    return _PLACEHOLDER.sub(lambda match: parts[int(match[1])], html)


def _image_html(source: str, alt: str) -> str:
    label = escape(unescapeAll(alt))
    return media_html(source, label) if is_own_media(source) else label
