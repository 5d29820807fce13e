"""An author's HTML, sanitised, with its LaTeX and MathML made ready for a browser."""

import re
from collections import Counter
from collections.abc import Callable
from html import escape

import nh3

from hakari.questions.characters import unescape
from hakari.questions.markup.formulas import (
    BRACKETED_FORMULA,
    MAX_DEPTH,
    formula_html,
    matched_formula,
)
from hakari.questions.markup.mathml import MATHML_ATTRIBUTES, expand_fences
from hakari.questions.markup.sources import is_own_media, is_sound, media_html

MAX_TAGS = 3000

_TEXT_TAGS = """
    abbr b bdi bdo big blockquote br caption center cite code col colgroup dd del dfn div dl dt em
    figcaption figure h1 h2 h3 h4 h5 h6 hr i ins kbd li mark p pre q rb rp rt ruby s samp small
    span strike strong sub sup table tbody tfoot thead tr tt u ul var
"""
_ATTRIBUTES = {
    "a": {"href"},
    "audio": {"src", "aria-label"},
    "source": {"src"},
    "img": {"src", "alt", "width", "height"},
    "ol": {"start", "type"},
    "span": {"style"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan", "scope"},
    **MATHML_ATTRIBUTES,
}
# Tags that have no end tag, or may leave it out.
_UNNESTED = re.compile(
    r"area|br|col|dd|dt|hr|img|input|li|link|meta|option|p|r[bpt]|source|t[dhr]|wbr"
)

_TAG_NAME = re.compile(r"<(/?)([a-zA-Z][^\s/<>]*+)(?:[^<>]*+(?<=(/))>)?")
_MEDIA_SOURCE = re.compile(
    r"""(<(?:img|audio|source)(?=\s)(?:"[^"]*+"|'[^']*+'|[^<>"'])*?\ssrc\s*+=\s*+)"""
    r"""(?:"([^"]*+)"|'([^']*+)'|([^\s>]++))""",
    re.I,
)
_MATHML_PREFIX = re.compile(r"(</?)(?:m|mml|mathml):")
_LESS_THAN_IN_FORMULA = re.compile(r"""<(?=[a-zA-Z][^<>"']*?(?:\\[)\]]|\$\$))""")
_TAG_START = re.compile(
    r"<(?P<name>[a-zA-Z][\w:-]*+)"
    r"(?=(?P<bare>\s*+/?>)|(?P<attribute>[\s/]++[\w:-]++\s*+=)|(?P<closed>[\s/][^<>]*+>)|)"
)
_END_TAG = re.compile(r"</([\w:-]++)")
# The sanitiser removes these, and a question would not be the same without them.
_MISSED = "applet canvas embed frame iframe input object select svg textarea video"
_KNOWN = {*f"{_TEXT_TAGS} {_MISSED} body font html script source style".split(), *_ATTRIBUTES}
_LOST = re.compile(
    rf"""<!--.*?(?:-->|\Z)|<({_MISSED.replace(" ", "|")})(?=[\s/>])(?![^<>]*?type=["']?hidden)"""
    r"""|<(a)\s(?:[^<>]*?\s)?href\s*+=\s*+["']?+\s*+(?!https?://|mailto:|javascript:|[#"'])""",
    re.I | re.S,
)
# In the sanitiser's output: any tag but <br>, which editors put inside long formulas.
_CLEAN_TAG = re.compile(r'(<(?!br>)(?:"[^"]*+"|[^">])++>)')
_VERBATIM_TAG = re.compile(r"<(/?)(?:code|kbd|math|pre|samp|tt)[ >]")
_IMAGE_WITHOUT_SOURCE = re.compile(r'<img(?: (?:alt="([^"]*+)"|(?!src=)\w++="[^"]*+"))*+>')
_PLAYER = re.compile(
    r'<audio(?:"[^"]*+"|[^">])*+>.*?</audio>|<(?:img|source)(?:"[^"]*+"|[^">])*+>', re.S
)
_CLEAN_ATTRIBUTE = re.compile(r' ([\w-]++)="([^"]*+)"')
_BARE_PARAGRAPH = re.compile(r"(?:<p>)?([^<]*+)(?:</p>)?")
_SOLE_PARAGRAPH = re.compile(r"<p(?: dir=\"ltr\")?>((?:(?!</?p[ >]).)*+)</p>", re.S)
_FORMULA = re.compile(BRACKETED_FORMULA)
# Editors write emphasis as a style, and a question may ask about "the underlined word".
_EMPHASIS = re.compile(
    "text-decoration(?:-line)?:(?:underline|line-through)|font-weight:(?:bold|700)"
    "|font-style:italic"
)


def _keep_attribute(_tag: str, name: str, value: str) -> str | None:
    if name == "src":
        return value.strip() if is_own_media(value.strip()) else None
    if name == "href":
        return value if value.lower().startswith(("http://", "https://", "mailto:")) else None
    if name == "style":
        return ";".join(_EMPHASIS.findall("".join(value.lower().split()))) or None
    return value


_CLEANER = nh3.Cleaner(
    tags={*_TEXT_TAGS.split(), *_ATTRIBUTES},
    clean_content_tags={"annotation", "annotation-xml", "iframe", "script", "style", "title"},
    attributes={"*": {"dir", "lang"}, **_ATTRIBUTES},
    attribute_filter=_keep_attribute,
    url_schemes={"data", "http", "https", "mailto"},
)


def render_html(text: str, *, inline: bool) -> str:
    if is_too_deep(text):
        return escape(text, quote=False)
    html = _convert_formulas(expand_fences(_sanitise(text)), formula_html)
    html = _IMAGE_WITHOUT_SOURCE.sub(lambda match: escape(unescape(match[1] or "")), html).strip()
    html = _PLAYER.sub(_player, html)
    paragraph = inline and _SOLE_PARAGRAPH.fullmatch(html)
    return paragraph[1] if paragraph else html


def _player(element: re.Match[str]) -> str:
    """One player for each sound, without its fallback content, which often names the file."""
    tags = "".join(_CLEAN_TAG.findall(element[0]))
    given = dict(reversed(_CLEAN_ATTRIBUTE.findall(tags)))
    if not is_sound(given.get("src", "")):
        return element[0] if element[0].startswith("<img") else ""
    return media_html(given["src"], given.get("aria-label") or given.get("alt", ""))


def find_formulas(text: str) -> list[tuple[str, bool]]:
    if bare := _BARE_PARAGRAPH.fullmatch(text):  # most options, and there is nothing to sanitise
        return [_read_formula(match) for match in _FORMULA.finditer(bare[1])]
    found: list[tuple[str, bool]] = []

    def note(latex: str, display: bool) -> str:
        found.append((latex, display))
        return ""

    _convert_formulas(_sanitise(text), note)
    return found


def replace_media(text: str, replace: Callable[[str], str]) -> str:
    """The HTML with each image's address passed through `replace`."""

    def replace_source(match: re.Match[str]) -> str:
        source = unescape(match[2] or match[3] or match[4] or "").strip()
        new = replace(source)
        return match[0] if new == source else f'{match[1]}"{escape(new)}"'

    return _MEDIA_SOURCE.sub(replace_source, text)


def is_too_deep(text: str) -> bool:
    """Whether the tags are too many or too deep: repairing those takes a parser quadratic time."""
    if text.count("<") <= MAX_DEPTH:
        return False
    unclosed: Counter[str] = Counter()
    tags = depth = 0
    for closing, written, self_closing in _TAG_NAME.findall(text):
        name = written.lower()
        tags += not closing
        is_empty = self_closing and name in MATHML_ATTRIBUTES  # in HTML, <div/> still opens one
        if is_empty or _UNNESTED.fullmatch(name) or (closing and not unclosed[name]):
            continue
        step = -1 if closing else 1
        unclosed[name] += step
        depth += step
        if depth > MAX_DEPTH:
            return True
    return tags > MAX_TAGS


def lost_tags(text: str) -> list[str]:
    """What an examinee would miss: media, boxes to fill in, and as "a", links to nowhere."""
    found = _LOST.findall(_escape_less_than(text))
    lost = list(dict.fromkeys(filter(None, ("".join(names).lower() for names in found))))
    if "<audio" in text.lower():
        players = (one for one in _PLAYER.finditer(_sanitise(text)) if one[0].startswith("<audio"))
        lost += [] if all(map(_player, players)) else ["audio"]
    return lost


def _sanitise(text: str) -> str:
    return _CLEANER.clean(_escape_less_than(_MATHML_PREFIX.sub(r"\1", text)))


def _escape_less_than(text: str) -> str:
    """In x<y and List<String> the < opens no tag, though a parser would swallow what follows."""
    ended = set(_END_TAG.findall(text.lower()))

    def keep_tag(start: re.Match[str]) -> str:
        name = start["name"].lower()
        is_known = name in _KNOWN or ":" in name or _UNNESTED.fullmatch(name)
        is_tag = name in ended or (is_known and (start["bare"] or len(name) > 1))
        if start["attribute"] or (is_tag and start.lastgroup != "name"):
            return start[0]
        return "&lt;" + start["name"]

    return _TAG_START.sub(keep_tag, _LESS_THAN_IN_FORMULA.sub("&lt;", text))


def _read_formula(match: re.Match[str]) -> tuple[str, bool]:
    source, display = matched_formula(match)
    return unescape(source.replace("<br>", " ")).replace("\xa0", " "), display


def _convert_formulas(clean_html: str, convert: Callable[[str, bool], str]) -> str:
    pieces = _CLEAN_TAG.split(clean_html)  # text and tags by turns
    verbatim = 0
    for index, piece in enumerate(pieces):
        if tag := _VERBATIM_TAG.match(piece):
            verbatim += -1 if tag[1] else 1
        elif index % 2 == 0 and not verbatim:
            pieces[index] = _FORMULA.sub(lambda match: convert(*_read_formula(match)), piece)
    return "".join(pieces)
