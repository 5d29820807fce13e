"""Writes a QTI 2.1 package: a file for each item, their images, a test and a manifest."""

import io
import zipfile
from collections.abc import Sequence

from hakari.formats.questions import exporting
from hakari.formats.questions.drafts import SLOT
from hakari.formats.questions.exporting import Lose, Losses
from hakari.formats.questions.markup import to_html
from hakari.formats.questions.qti import export_keys
from hakari.formats.questions.qti.export_keys import flag, gap_id, option_id
from hakari.formats.questions.qti.v2 import CLASS_PREFIX, TOOL_NAME
from hakari.formats.questions.qti.xhtml import mathml_with_source, to_xhtml
from hakari.formats.questions.types import Export
from hakari.formats.questions.xml_tree import xml_text
from hakari.messages import Message
from hakari.questions.item import Content, Item, TextFormat
from hakari.questions.kinds import Gaps, Match, Options

_DECLARATION = '<?xml version="1.0" encoding="UTF-8"?>\n'
_NAMESPACE = 'xmlns="http://www.imsglobal.org/xsd/imsqti_v2p1"'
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
_BOX = '<p><textEntryInteraction responseIdentifier="RESPONSE"/></p>'
_FORMATTING = Message("QTI 2.1 lacks some formatting, such as underlining and ruby.")


def write_qti(items: Sequence[Item], title: str) -> Export:
    losses = Losses()
    items = exporting.writable(items, losses, "gaps", "match", "order")
    names = [f"item-{number}" for number in range(1, len(items) + 1)]
    files: dict[str, bytes] = {}
    resources = []
    for name, item in zip(names, items, strict=True):
        writer = _ItemWriter(exporting.one_variant(item, losses.of(item)), losses.of(item))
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
    def __init__(self, item: Item, lose: Lose) -> None:
        self.item, self.lose = item, lose
        self.images: dict[str, bytes] = {}

    def document(self, name: str) -> str:
        item = self.item
        declarations, processing = export_keys.key_of(item, self.lose)
        label = f' label="{xml_text(item.topic)}"' if item.topic else ""
        feedback = ""
        if item.explanation:
            explanation = self._xhtml(item.explanation, item.text_format, inline=False)
            feedback = f"{_FEEDBACK}{explanation}</modalFeedback>\n"
        stem = self._converted(exporting.stem_html(item, mathml_with_source))
        if isinstance(item, Gaps):
            stem = SLOT.sub(lambda at: self._gap(item.gaps[int(at[1]) - 1], int(at[1])), stem)
        stem = exporting.below_passage(item, stem, self._xhtml, "label")
        return (
            f'{_DECLARATION}<assessmentItem {_NAMESPACE} identifier="{name}" '
            f'title="{xml_text(item.code)}"{label} adaptive="false" timeDependent="false" '
            f'toolName="{TOOL_NAME}">\n{declarations}\n'
            '<outcomeDeclaration identifier="SCORE" cardinality="single" baseType="float"/>\n'
            f"{_FEEDBACK_OUTCOME if feedback else ''}"
            f'<itemBody><div class="{CLASS_PREFIX}body">{stem}</div>\n'
            f"{self._interaction()}</itemBody>\n{processing}\n{feedback}</assessmentItem>\n"
        )

    def _xhtml(self, text: str, format: TextFormat, *, inline: bool) -> str:
        return self._converted(to_html(text, format, inline=inline, write=mathml_with_source))

    def _converted(self, html: str) -> str:
        xhtml, is_whole = to_xhtml(exporting.with_media_files(html, self._store))
        if not is_whole:
            self.lose(_FORMATTING)
        return xhtml

    def _store(self, name: str, data: bytes) -> str:
        self.images[f"images/{name}"] = data
        return f"images/{name}"

    def _gap(self, gap: Content, number: int) -> str:
        response = f'responseIdentifier="{gap_id(number)}"'
        if not isinstance(gap, Options):
            return f"<textEntryInteraction {response}/>"
        choices = "".join(
            f'<inlineChoice identifier="{option_id(index)}">'
            f"{xml_text(exporting.option_words(gap, text, self.lose))}</inlineChoice>"
            for index, text in enumerate(gap.option_texts)
        )
        tag = "inlineChoiceInteraction"
        return f'<{tag} {response} shuffle="{flag(gap.shuffle)}">{choices}</{tag}>'

    def _interaction(self) -> str:
        item, settings = self.item, ""
        indices = range(len(item.option_texts))
        if isinstance(item, Match):
            count, tag = len(item.pairs), "simpleAssociableChoice"
            sets = [self._choices(tag, indices[:count], 1), self._choices(tag, indices[count:], 0)]
            choices = "".join(f"<simpleMatchSet>{one}</simpleMatchSet>" for one in sets)
            settings = f' maxAssociations="{count}"'
        elif indices and not isinstance(item, Gaps):
            choices = self._choices("simpleChoice", indices)
        else:
            return "" if isinstance(item, Gaps) else _BOX
        if isinstance(item, Options):
            settings = f' maxChoices="{int(item.kind == "choice")}"'
        tag = "choiceInteraction" if isinstance(item, Options) else f"{item.kind}Interaction"
        shuffle = flag(item.shuffle or item.kind == "order")
        opening = f'<{tag} responseIdentifier="RESPONSE" shuffle="{shuffle}"{settings}>'
        return f"{opening}\n{choices}</{tag}>"

    def _choices(self, tag: str, indices: range, match_max: int | None = None) -> str:
        limit = "" if match_max is None else f' matchMax="{match_max}"'
        texts, format = self.item.option_texts, self.item.text_format
        return "".join(
            f'<{tag} identifier="{option_id(index)}"{limit}>'
            f"{self._xhtml(texts[index], format, inline=True)}</{tag}>\n"
            for index in indices
        )
