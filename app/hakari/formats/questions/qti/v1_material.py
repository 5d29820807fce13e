"""What a QTI 1.2 item shows: its texts, images, gaps and feedback."""

import re
from collections.abc import Iterator
from html import escape
from xml.etree.ElementTree import Element

from hakari.formats.questions import draft as kinds
from hakari.formats.questions.draft import Files, Text, UnusableError
from hakari.formats.questions.markup import declared_text, in_format, without_verdicts
from hakari.formats.questions.media import from_base64
from hakari.formats.questions.qti import v1_rules
from hakari.formats.questions.xml_tree import embedded_markup, text_of

_MEDIA = ("mataudio", "matvideo", "matapplet", "matapplication")
_NOT_SHOWN = ("altmaterial", "render_choice", "qticomment")
# Blackboard writes the options Yes and No as yes_no.true and yes_no.false.
_EITHER_OR = re.compile(r"(yes|agree|right|true)_(no|disagree|wrong|false)\.(true|false)")
_GAP = Text(kinds.GAP)


def shown(element: Element, files: Files) -> Iterator[Text]:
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
        elif part.tag in _MEDIA and (part.get("uri") or text_of(part)):
            yield Text("<embed>", "html")
        elif part.tag in ("matref", "material_ref"):
            raise UnusableError("It refers to a text that is kept outside the question.")
        elif part.tag == "response_label" or (part.tag == "render_fib" and not len(part)):
            yield _GAP
        elif part.tag not in _NOT_SHOWN:
            yield from shown(part, files)


def _image(image: Element, files: Files) -> Text:
    tag = f'<img src="{escape(image.get("uri", image.get("label", "")))}" alt="">'
    if image.get("uri"):
        return Text(tag, "html", files)
    return Text(tag, "html", lambda _: from_base64(text_of(image)))


def with_gap(texts: list[Text]) -> list[Text]:
    """A box that has text after it stands in a sentence. One at the end needs no mark."""
    texts = [text for text in texts if text.text]
    at = next((at for at, text in enumerate(texts) if text is _GAP), len(texts))
    if at >= len(texts) - 1:
        return texts[:at]
    start = max(at - 1, 0)
    return [*texts[:start], _in_a_row(texts[start : at + 2]), *texts[at + 2 :]]


def _in_a_row(texts: list[Text]) -> Text:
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
    return _in_a_row(texts or [Text((label.text or "").strip())])


def _feedback_texts(item: Element, files: Files) -> dict[str, list[Text]]:
    holders = item.findall("itemfeedback")
    return {holder.get("ident", ""): list(shown(holder, files)) for holder in holders}


def _shown_for_one_answer(item: Element) -> dict[str, str]:
    """The answer that each feedback is about, where a condition names just one."""
    about: dict[str, str] = {}
    for condition in item.findall("resprocessing/respcondition"):
        tests = condition.findall("conditionvar/*")
        if len(tests) == 1 and tests[0].tag == "varequal":
            for ident in v1_rules.shown(condition):
                is_shared = about.setdefault(ident, text_of(tests[0])) != text_of(tests[0])
                if is_shared or "correct" in ident.lower():
                    about[ident] = ""
    return {ident: answer for ident, answer in about.items() if answer}


def option_feedback(item: Element, files: Files) -> dict[str, list[Text]]:
    texts = _feedback_texts(item, files)
    by_option = dict(texts)  # Blackboard gives the feedback its option's ident
    if texts:
        by_option |= {
            one: texts.get(ident, []) for ident, one in _shown_for_one_answer(item).items()
        }
    return by_option


def general_feedback(item: Element, files: Files) -> list[Text]:
    texts = _feedback_texts(item, files)
    if not texts:
        return []
    options = {label.get("ident") for label in item.iter("response_label")}
    taken = options | {
        one for one, about in _shown_for_one_answer(item).items() if about in options
    }
    return [
        text
        for ident, feedback in texts.items()
        if ident not in taken
        for text in (feedback if ident == "general_fb" else without_verdicts(feedback))
    ]
