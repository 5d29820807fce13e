"""Writes a QTI 2.1 package: a file for each item, their images, a test and a manifest."""

import io
import re
import zipfile
from collections.abc import Sequence
from html import escape, unescape

from hakari.formats.questions.exporting import Losses, decimal_keys, spellings, with_image_files
from hakari.formats.questions.markup import to_html
from hakari.formats.questions.qti.v2 import CLASS_PREFIX, TOOL_NAME
from hakari.formats.questions.types import Export
from hakari.formats.questions.xml_tree import VOID_TAGS, without_controls, xml_text
from hakari.messages import Message
from hakari.questions.item import Item
from hakari.questions.kinds import Number, Options, Text

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_NAMESPACE = 'xmlns="http://www.imsglobal.org/xsd/imsqti_v2p1"'
_TEMPLATE = (
    '<responseProcessing template="http://www.imsglobal.org/question/qti_v2p1/rptemplates/{}"/>'
)
_MANIFEST = """<manifest xmlns="http://www.imsglobal.org/xsd/imscp_v1p1" identifier="manifest">
<metadata><schema>QTIv2.1 Package</schema><schemaversion>1.0.0</schemaversion></metadata>
<organizations/><resources>
{resources}</resources></manifest>
"""
_TEST = """<assessmentTest {namespace} identifier="test" title="{title}">
<testPart identifier="part" navigationMode="nonlinear" submissionMode="simultaneous">
<assessmentSection identifier="section" title="{title}" visible="true">
{items}</assessmentSection></testPart></assessmentTest>
"""
_FEEDBACK_OUTCOME = (
    '<outcomeDeclaration identifier="FEEDBACK" cardinality="single" baseType="identifier"/>\n'
)
# FEEDBACK is never set, so this is never hidden.
_FEEDBACK = '<modalFeedback outcomeIdentifier="FEEDBACK" identifier="hidden" showHide="hide">'
_RESPONSE = '<variable identifier="RESPONSE"/>'
_FORMATTING = Message("QTI 2.1 lacks some formatting, such as underlining and ruby.")

_QTI_TAGS = """
    a abbr b big blockquote br caption cite code col colgroup dd dfn div dl dt em h1 h2 h3 h4 h5 h6
    hr i img kbd li ol p pre q samp small span strong sub sup table tbody td tfoot th thead tr tt
    ul var
"""
_KNOWN = frozenset(_QTI_TAGS.split())
_BLOCKS = ("center", "figcaption", "figure")
_ATTRIBUTES = ("alt", "colspan", "height", "href", "rowspan", "scope", "src", "width")
_OWN_MATH = f'<math class="{CLASS_PREFIX}latex"'
_MATHML = "http://www.w3.org/1998/Math/MathML"
# The renderer quotes every attribute, and escapes every < in text.
_TOKEN = re.compile(rf'({_OWN_MATH}.*?</math>)|<(/?)(\w+)((?:"[^"]*+"|[^">])*+)>|([^<]++)', re.S)
_NOT_IN_MATHML_2 = re.compile(
    r' (?:displaystyle|scriptlevel)="[^"]*+"(?=[^<>]*+>)|</?(?:b|code|em|i|span)\b[^<>]*+>'
)
_LENGTH = re.compile(r"[0-9]+%?")
_ATTRIBUTE = re.compile(r'([\w-]+)="([^"]*)"')


def write_qti(items: Sequence[Item], title: str) -> Export:
    losses = Losses(items)
    names = [f"item-{number}" for number in range(1, len(items) + 1)]
    files: dict[str, bytes] = {}
    resources = []
    for name, item in zip(names, items, strict=True):
        writer = _ItemWriter(item, losses)
        own = {f"{name}.xml": writer.document(name).encode(), **writer.images}
        files |= own
        resources.append(_resource(name, "imsqti_item_xmlv2p1", list(own), []))
    if items:  # a test must have a question
        refs = "".join(f'<assessmentItemRef identifier="{x}" href="{x}.xml"/>\n' for x in names)
        test = _TEST.format(namespace=_NAMESPACE, title=xml_text(title), items=refs)
        files["test.xml"] = (_DECLARATION + test).encode()
        resources.append(_resource("test", "imsqti_test_xmlv2p1", ["test.xml"], names))
    manifest = _DECLARATION + _MANIFEST.format(resources="".join(resources))
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for path, data in {"imsmanifest.xml": manifest.encode(), **files}.items():
            archive.writestr(zipfile.ZipInfo(path), data, zipfile.ZIP_DEFLATED)
    return Export(output.getvalue(), "application/zip", "zip", losses.problems())


def _resource(name: str, kind: str, paths: list[str], needs: list[str]) -> str:
    parts = [f'<file href="{path}"/>' for path in paths]
    parts += [f'<dependency identifierref="{other}"/>' for other in needs]
    opening = f'<resource identifier="{name}" type="{kind}" href="{paths[0]}">'
    return f"{opening}{''.join(parts)}</resource>\n"


class _ItemWriter:
    def __init__(self, item: Item, losses: Losses) -> None:
        self.item, self.losses = item, losses
        self.images: dict[str, bytes] = {}

    def document(self, name: str) -> str:
        item = self.item
        declaration, processing = self._key()
        label = f' label="{xml_text(item.topic)}"' if item.topic else ""
        feedback = ""
        if item.explanation:
            feedback = f"{_FEEDBACK}{self._xhtml(item.explanation)}</modalFeedback>\n"
        return (
            f'{_DECLARATION}<assessmentItem {_NAMESPACE} identifier="{name}" '
            f'title="{xml_text(item.code)}"{label} adaptive="false" timeDependent="false" '
            f'toolName="{TOOL_NAME}">\n{declaration}\n'
            '<outcomeDeclaration identifier="SCORE" cardinality="single" baseType="float"/>\n'
            f"{_FEEDBACK_OUTCOME if feedback else ''}"
            f'<itemBody><div class="{CLASS_PREFIX}body">{self._xhtml(item.stem)}</div>\n'
            f"{self._interaction()}</itemBody>\n{processing}\n{feedback}</assessmentItem>\n"
        )

    def _xhtml(self, text: str, *, inline: bool = False) -> str:
        html = to_html(text, self.item.text_format, inline=inline, write=_mathml_with_source)
        xhtml, is_whole = _to_xhtml(with_image_files(html, self._store))
        if not is_whole:
            self.losses.add(self.item, _FORMATTING)
        return xhtml

    def _store(self, name: str, data: bytes) -> str:
        self.images[f"images/{name}"] = data
        return f"images/{name}"

    def _interaction(self) -> str:
        item = self.item
        if not isinstance(item, Options):
            return '<p><textEntryInteraction responseIdentifier="RESPONSE"/></p>'
        choices = "".join(
            f'<simpleChoice identifier="option-{number}">'
            f"{self._xhtml(option.text, inline=True)}</simpleChoice>\n"
            for number, option in enumerate(item.options, 1)
        )
        return (
            f'<choiceInteraction responseIdentifier="RESPONSE" shuffle="{_flag(item.shuffle)}" '
            f'maxChoices="{int(item.kind == "choice")}">\n{choices}</choiceInteraction>'
        )

    def _key(self) -> tuple[str, str]:
        """The response's declaration and its processing. Standard templates are the best known."""
        item = self.item
        if isinstance(item, Number):
            keys = decimal_keys(item, self.losses.of(item))
            tests = [
                f'<equal toleranceMode="absolute" tolerance="{tolerance} {tolerance}">'
                f'<baseValue baseType="float">{value}</baseValue>{_RESPONSE}</equal>'
                for value, tolerance in keys
            ]
            return _declaration("float", [keys[0][0]]), _any_of(tests)
        if isinstance(item, Text) and item.wildcards:
            tests = [
                f'<patternMatch pattern="{xml_text(_pattern(answer, item.case_sensitive))}">'
                f"{_RESPONSE}</patternMatch>"
                for answer in spellings(item, self.losses.of(item))
            ]
            return _declaration("string", []), _any_of(tests)
        if isinstance(item, Text):
            base_type, right, exact = (
                "string",
                spellings(item, self.losses.of(item)),
                item.case_sensitive,
            )
        else:
            assert isinstance(item, Options)
            base_type, exact = "identifier", True
            right = [f"option-{at}" for at, one in enumerate(item.options, 1) if one.correct]
            if item.kind == "multi" or len(right) == 1:
                cardinality = "multiple" if item.kind == "multi" else "single"
                declaration = _declaration(base_type, right, cardinality=cardinality)
                return declaration, _TEMPLATE.format("match_correct")
        entries = "".join(
            f'<mapEntry mapKey="{xml_text(key)}" mappedValue="1" caseSensitive="{_flag(exact)}"/>'
            for key in right
        )
        mapping = f'<mapping defaultValue="0">{entries}</mapping>'
        declaration = _declaration(base_type, right[:1], mapping)
        return declaration, _TEMPLATE.format("map_response")


def _declaration(
    base_type: str, correct: list[str], mapping: str = "", cardinality: str = "single"
) -> str:
    values = "".join(f"<value>{xml_text(value)}</value>" for value in correct)
    stated = f"<correctResponse>{values}</correctResponse>" if values else ""
    return (
        f'<responseDeclaration identifier="RESPONSE" cardinality="{cardinality}" '
        f'baseType="{base_type}">{stated}{mapping}</responseDeclaration>'
    )


def _any_of(tests: list[str]) -> str:
    score = (
        '<setOutcomeValue identifier="SCORE"><baseValue baseType="float">{}</baseValue>'
        "</setOutcomeValue>"
    )
    test = tests[0] if len(tests) == 1 else f"<or>{''.join(tests)}</or>"
    return (
        f"<responseProcessing><responseCondition><responseIf>{test}{score.format(1)}</responseIf>"
        f"<responseElse>{score.format(0)}</responseElse></responseCondition></responseProcessing>"
    )


def _pattern(answer: str, case_sensitive: bool) -> str:
    """An answer with wildcards as a regular expression of XML Schema, which has no flags."""
    parts = []
    for token in re.findall(r"\\\*|.", answer):
        other = token.swapcase()
        if token == "*":
            parts.append(".*")
        elif not case_sensitive and other != token and re.fullmatch(r"\w", other):
            parts.append(f"[{token}{other}]")
        else:
            parts.append("\\" + token if token in r"\.[](){}+?|" else token)
    return "".join(parts)


def _flag(value: bool) -> str:
    return str(value).lower()


def _mathml_with_source(formula: str, mathml: str) -> str:
    """Other systems draw the MathML, and our reader gets the LaTeX from its alttext."""
    opening = f'{_OWN_MATH} alttext="{escape(formula)}" xmlns="{_MATHML}"'
    return _NOT_IN_MATHML_2.sub("", mathml).replace("<math", opening, 1)


def _to_xhtml(html: str) -> tuple[str, bool]:
    """The XHTML, and whether it shows all of the formatting to a reader other than ours."""
    parts, in_math, is_whole = [], 0, True
    for formula, closing, tag, written, text in _TOKEN.findall(html):
        if not tag:
            parts.append(without_controls(formula) or xml_text(unescape(text)))
            continue
        attributes = {name: unescape(value) for name, value in _ATTRIBUTE.findall(written)}
        if tag == "math":
            in_math += -1 if closing else 1
            attributes["xmlns"] = _MATHML
        elif not in_math:
            is_whole &= tag in _KNOWN and not attributes.keys() & {"dir", "start", "type"}
            tag, attributes = _allowed(tag, attributes)
        if closing:
            parts.append("</div></blockquote>" if tag == "blockquote" else f"</{tag}>")
        else:
            pairs = "".join(f' {name}="{xml_text(value)}"' for name, value in attributes.items())
            slash = "/" if tag in VOID_TAGS or written.endswith("/") else ""
            parts.append(f"<{tag}{pairs}{slash}>")
            if tag == "blockquote":  # it may hold only blocks, and our reader takes this one off
                parts.append(f'<div class="{CLASS_PREFIX}body">')
    return "".join(parts), is_whole


def _allowed(tag: str, attributes: dict[str, str]) -> tuple[str, dict[str, str]]:
    if tag not in _KNOWN:
        return "div" if tag in _BLOCKS else "span", {"class": CLASS_PREFIX + tag}
    kept = {name: value for name, value in attributes.items() if name in _ATTRIBUTES}
    for name in ("width", "height"):
        if length := _LENGTH.match(kept.pop(name, "")):  # 100px is 100
            kept[name] = length[0]
    if attributes.get("lang"):
        kept["xml:lang"] = attributes["lang"]
    required = {"img": "alt", "a": "href"}.get(tag)
    if required:
        kept.setdefault(required, "")
    return tag, kept
