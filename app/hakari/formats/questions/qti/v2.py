"""Reads the items of QTI 2.0, 2.1, 2.2 and 3.0."""

import re
from collections.abc import Callable
from html import escape
from xml.etree.ElementTree import Element

from hakari.errors import InvalidError
from hakari.formats.questions import draft as kinds
from hakari.formats.questions.draft import Answer, Draft, Files, Text, UnusableError, unsupported
from hakari.formats.questions.limits import check_count
from hakari.formats.questions.markup import without_verdicts
from hakari.formats.questions.qti.v2_rules import Rules
from hakari.formats.questions.xml_tree import inner_html, text_of

# Our exports give this toolName, the code as the title and the topic as the label. They write
# an element that QTI 2.1 lacks, such as <u>, as a span or a div whose class is "html-u".
TOOL_NAME = "hakari"
STAND_IN = "html-"

_OWN_FORMULA = re.compile(
    rf'<math class="{STAND_IN}latex" alttext="([^"<]*+)"(?:[^<]++|<(?!/?math))*+</math>'
)
_UNSUPPORTED = {
    "extendedTextInteraction": kinds.ESSAY,
    "uploadInteraction": kinds.UPLOAD,
    "orderInteraction": kinds.ORDERING,
    "gapMatchInteraction": kinds.CLOZE,
    **dict.fromkeys(("matchInteraction", "associateInteraction"), kinds.MATCHING),
}
_FEEDBACK = ("modalFeedback", "feedbackBlock", "feedbackInline")
_NOT_SHOWN = (*_FEEDBACK, "endAttemptInteraction", "printedVariable", "stylesheet", "catalogInfo")


def with_own_latex(document: str) -> str:
    """Our exports give each formula's source, so its MathML, most of the file, needs no parsing."""
    return "".join(_OWN_FORMULA.split(document))


def read_item(item: Element, files: Files, passage: Callable[[str], Text]) -> Draft:
    """`passage` gives the text in another file of the package."""
    body = item.find("itemBody")
    parts = [] if body is None else list(body.iter())
    interactions = [
        part for part in parts if part.tag.endswith("Interaction") and part.tag not in _NOT_SHOWN
    ]
    if item.get("adaptive") == "true":
        raise UnusableError("The question changes as it is answered, so it cannot be used here.")
    if item.find("templateDeclaration") is not None:
        raise unsupported(kinds.CALCULATED)
    if body is None or not interactions:
        raise unsupported(kinds.DESCRIPTION)
    if len(interactions) > 1:
        raise unsupported(kinds.CLOZE)
    interaction = interactions[0]
    if interaction.tag in ("choiceInteraction", "inlineChoiceInteraction"):
        draft = _choice(item, interaction, files)
    elif interaction.tag == "textEntryInteraction":
        draft = Rules(item, _declaration(item, interaction)).key(several=False)
    else:
        raise unsupported(_UNSUPPORTED.get(interaction.tag, interaction.tag))

    links = [*item.findall("assessmentStimulusRef"), *body.iter("include")]
    check_count(links)
    _drop_box_on_last_line(body, interaction)
    draft.stem = [*(passage(link.get("href", "")) for link in links), content(body, files)]
    in_options = set(interaction.iter())
    feedback = [
        content(part, files)
        for part in item.iter()
        if part.tag in _FEEDBACK and part not in in_options
    ]
    draft.title = item.get("title") or item.get("identifier", "")
    if item.get("toolName") == TOOL_NAME:
        draft.code, draft.topic, draft.feedback = draft.title, item.get("label", ""), feedback
    else:
        draft.feedback = without_verdicts(feedback)
    return draft


def _declaration(item: Element, interaction: Element) -> Element:
    for declaration in item.iterfind("responseDeclaration"):
        if declaration.get("identifier") == interaction.get("responseIdentifier"):
            return declaration
    raise InvalidError("The question has no responseDeclaration to give its key. Export it again.")


def _choice(item: Element, interaction: Element, files: Files) -> Draft:
    declaration, limit = _declaration(item, interaction), interaction.get("maxChoices", "0")
    several = declaration.get("cardinality") == "multiple" and limit != "1"
    choices = [part for part in interaction if part.tag in ("simpleChoice", "inlineChoice")]
    identifiers = [choice.get("identifier", "").strip() for choice in choices]
    if len(set(identifiers)) < len(choices):
        raise InvalidError("Two options have the same identifier. Give each its own.")
    key = Rules(item, declaration).key(several=several)
    credits: dict[str, float] = {}
    for answer in key.answers:
        if answer.credit > 0 and answer.text.text not in identifiers:
            raise kinds.unknown_option(answer.text.text)
        credits.setdefault(answer.text.text, answer.credit)
    if several and limit in map(str, range(2, sum(credit > 0 for credit in credits.values()))):
        raise kinds.several_keys()
    options = [
        Answer(
            content(choice, files),
            credits.get(identifier, 0),
            [content(part, files) for part in choice.iter() if part.tag in _FEEDBACK],
        )
        for choice, identifier in zip(choices, identifiers, strict=True)
    ]
    fixed = any(choice.get("fixed") == "true" for choice in choices)
    shuffle = interaction.get("shuffle") == "true" and not fixed
    return Draft("multi" if several else "choice", options, shuffle=shuffle, notes=key.notes)


def _drop_box_on_last_line(body: Element, interaction: Element) -> None:
    """A box on a line of its own, below the question, is no gap in a sentence."""
    last = body[-1]
    if list(last) == [interaction] and not text_of(last) and not (last.tail or "").strip():
        body.remove(last)


def content(element: Element, files: Files) -> Text:
    return Text(inner_html(element, _replace).strip(), "html", files)


def _replace(part: Element) -> str | None:
    if part.tag in _NOT_SHOWN or part.tag == "include":
        return ""
    if part.tag in ("textEntryInteraction", "inlineChoiceInteraction"):
        return kinds.GAP
    if part.tag == "choiceInteraction":
        return "".join(_block(prompt) for prompt in part.iterfind("prompt"))
    if part.tag == "rubricBlock":  # those for scorers may give the answer away
        return _block(part) if "candidate" in part.get("view", "") else ""
    if part.tag == "object" and part.get("type", "").startswith("image/"):
        return f'<img src="{escape(part.get("data", ""))}" alt="{escape(text_of(part))}">'
    style = part.get("class", "")
    if part.tag == "contentBody" or style == STAND_IN + "body":
        return inner_html(part, _replace)
    if style.startswith(STAND_IN) or "qti-underline" in style:
        tag = "u" if "qti-underline" in style else escape(style.removeprefix(STAND_IN))
        return f"<{tag}>{inner_html(part, _replace)}</{tag}>"
    return None


def _block(element: Element) -> str:
    return f"<div>{inner_html(element, _replace).strip()}</div>"
