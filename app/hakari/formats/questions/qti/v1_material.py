"""The texts, images and sounds that QTI 1.2 calls material."""

import re
from collections.abc import Collection, Iterator
from html import escape
from xml.etree.ElementTree import Element

from hakari.formats.questions import drafts
from hakari.formats.questions.markup import Files, Text, declared_text, from_base64, in_format
from hakari.formats.questions.types import UnusableError
from hakari.formats.questions.xml_tree import embedded_markup, text_of

_MEDIA = ("mataudio", "matvideo", "matapplet", "matapplication")
_NOT_SHOWN = ("altmaterial", "render_choice", "qticomment")
# Blackboard writes the options Yes and No as yes_no.true and yes_no.false.
_EITHER_OR = re.compile(r"(yes|agree|right|true)_(no|disagree|wrong|false)\.(true|false)")
BOX = Text(drafts.GAP)


def shown(element: Element, files: Files, without: Collection[str] = ()) -> Iterator[Text]:
    """What the element shows, in order, with a gap for each box to type in."""
    for part in element:
        if part.get("label") == "suggested_solution":  # ILIAS's link to a page of its own
            continue
        if part.tag in ("mattext", "matemtext", "mat_formattedtext"):
            written = part.get("texttype", part.get("type", "")).lower()
            format = "plain" if "plain" in written else ""
            format = "html" if "html" in written or len(part) else format
            yield declared_text(embedded_markup(part), format, files)
        elif part.tag == "matimage":
            yield _image(part, files)
        elif part.tag == "mataudio" and part.get("uri"):
            yield Text(f'<audio src="{escape(part.get("uri", ""))}"></audio>', "html", files)
        elif part.tag in _MEDIA and (part.get("uri") or text_of(part)):
            yield Text("<embed>", "html")
        elif part.tag in ("matref", "material_ref"):
            raise UnusableError("It refers to a text that is kept outside the question.")
        elif part.tag == "response_label" or (part.tag == "render_fib" and not len(part)):
            yield BOX
        elif part.tag not in _NOT_SHOWN and part.tag not in without:
            yield from shown(part, files, without)


def _image(image: Element, files: Files) -> Text:
    tag = f'<img src="{escape(image.get("uri", image.get("label", "")))}" alt="">'
    if image.get("uri"):
        return Text(tag, "html", files)
    return Text(tag, "html", lambda _: from_base64(text_of(image)))


def in_a_row(texts: list[Text]) -> Text:
    if len(texts) == 1:
        return texts[0]
    if all(text.format == "plain" for text in texts):
        return Text(" ".join(text.text for text in texts))

    def find(address: str) -> bytes | None:
        return next(filter(None, (text.files(address) for text in reversed(texts))), None)

    return Text(" ".join(in_format(text, "html", inline=True) for text in texts), "html", find)


def option_text(label: Element, files: Files) -> Text:
    texts = [text for text in shown(label, files) if text.text]
    if len(texts) == 1 and (words := _EITHER_OR.fullmatch(texts[0].text)):
        return Text(words[1 if words[3] == "true" else 2].title())
    return in_a_row(texts or [Text((label.text or "").strip())])
