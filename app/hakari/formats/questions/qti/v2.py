"""Reads the items of QTI 2.0, 2.1, 2.2 and 3.0."""

import re
from collections.abc import Callable, Collection
from html import escape
from xml.etree.ElementTree import Element

from hakari.errors import InvalidError
from hakari.formats.questions import drafts
from hakari.formats.questions.drafts import Answer, Draft, check_count, slot, unsupported
from hakari.formats.questions.markup import Files, Text, without_verdicts
from hakari.formats.questions.qti.v2_rules import Rules
from hakari.formats.questions.types import UnusableError
from hakari.formats.questions.xml_tree import inner_html, text_of

# Our exports give this toolName, the code as the title and the topic as the label. They write
# an element that QTI 2.1 lacks, such as <u>, as a span or a div whose class is "html-u".
TOOL_NAME = "hakari"
CLASS_PREFIX = "html-"

_OWN_FORMULA = re.compile(
    rf'<math class="{CLASS_PREFIX}latex" alttext="([^"<]*+)"(?:[^<]++|<(?!/?math))*+</math>'
)
_UNSUPPORTED = {"extendedTextInteraction": drafts.ESSAY, "uploadInteraction": drafts.UPLOAD}
_INLINE = ("textEntryInteraction", "inlineChoiceInteraction")
_SLOT = "\0slot"  # an attribute that no file can have, for where a gap stands
_FEEDBACK = ("modalFeedback", "feedbackBlock", "feedbackInline")
_NOT_SHOWN = (*_FEEDBACK, "endAttemptInteraction", "printedVariable", "stylesheet", "catalogInfo")
_NOT_ANSWERED = ("endAttemptInteraction", "mediaInteraction")


def with_own_latex(document: str) -> str:
    """Our exports give each formula's source, so its MathML, most of the file, needs no parsing."""
    return "".join(_OWN_FORMULA.split(document))


def read_item(item: Element, files: Files, passage: Callable[[str], Text]) -> Draft:
    """`passage` gives the text in another file of the package."""
    body = item.find("itemBody")
    parts = [] if body is None else list(body.iter())
    interactions = [
        part for part in parts if part.tag.endswith("Interaction") and part.tag not in _NOT_ANSWERED
    ]
    if item.get("adaptive") == "true":
        raise UnusableError("The question changes as it is answered, so it cannot be used here.")
    if item.find("templateDeclaration") is not None:
        raise unsupported(drafts.CALCULATED)
    if body is None or not interactions:
        raise unsupported(drafts.DESCRIPTION)
    check_count(interactions)
    first = interactions[0]
    is_own_gap = item.get("toolName") == TOOL_NAME and first.get("responseIdentifier") != "RESPONSE"
    if len(interactions) > 1 or is_own_gap:
        draft = Draft("gaps", gaps=[_read(item, one, files) for one in interactions])
        if any(gap.kind not in ("choice", "number", "text") for gap in draft.gaps):
            raise unsupported(drafts.SEVERAL_PARTS)
        for number, interaction in enumerate(interactions, 1):
            interaction.set(_SLOT, slot(number))
    else:
        draft = _read(item, first, files)
        _drop_box_on_last_line(body, first)

    links = [*item.findall("assessmentStimulusRef"), *body.iter("include")]
    check_count(links)
    draft.passage = [passage(link.get("href", "")) for link in links]
    draft.stem = [content(body, files)]
    in_options = {part for interaction in interactions for part in interaction.iter()}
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


def _read(item: Element, interaction: Element, files: Files) -> Draft:
    if interaction.tag not in _READERS:
        raise unsupported(_UNSUPPORTED.get(interaction.tag, interaction.tag))
    return _READERS[interaction.tag](item, interaction, files)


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
    drafts.check_distinct(identifiers)
    rules = Rules(item, declaration)
    key = rules.key(several=several)
    credits: dict[str, float] = {}
    for answer in key.answers:
        if answer.credit > 0 and answer.text.text not in identifiers:
            raise drafts.unknown_option(answer.text.text)
        credits.setdefault(answer.text.text, answer.credit)
    if several and limit in map(str, range(2, sum(credit > 0 for credit in credits.values()))):
        raise UnusableError(drafts.SEVERAL_KEYS)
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
    draft = Draft("multi" if several else "choice", options, shuffle=shuffle, notes=key.notes)
    draft.partial_credit = several and rules.uses_mapping and bool(rules.mapping)
    return draft


def _typed(item: Element, interaction: Element, _: Files) -> Draft:
    return Rules(item, _declaration(item, interaction)).key(several=False)


def _texts(holder: Element, files: Files, *tags: str) -> dict[str, Text]:
    choices = [part for part in holder if part.tag in tags]
    check_count(choices)
    identifiers = [choice.get("identifier", "").strip() for choice in choices]
    drafts.check_distinct(identifiers)
    return {name: content(one, files) for name, one in zip(identifiers, choices, strict=True)}


def _order(item: Element, interaction: Element, files: Files) -> Draft:
    texts = _texts(interaction, files, "simpleChoice")
    order = Rules(item, _declaration(item, interaction)).correct
    if sorted(order) != sorted(texts):
        raise UnusableError(drafts.UNKNOWN_RULES if order else drafts.NO_KEY)
    return drafts.sequence(texts[identifier] for identifier in order)


def _links(
    item: Element, interaction: Element, sources: Collection[str], targets: Collection[str]
) -> list[tuple[str, str]]:
    """The right pairs, each from a source to a target."""
    key = Rules(item, _declaration(item, interaction)).key(several=True)
    links = []
    for written in dict.fromkeys(one.text.text for one in key.answers if one.credit > 0):
        source, _, target = " ".join(written.split()).partition(" ")
        if source in targets and source not in sources:
            source, target = target, source
        if source not in sources or target not in targets:
            raise drafts.unknown_option(written)
        links.append((source, target))
    return links


def _match(item: Element, interaction: Element, files: Files) -> Draft:
    sets = interaction.findall("simpleMatchSet")
    if len(sets) != 2:
        raise InvalidError("A matchInteraction needs two sets of choices. Export it again.")
    lefts, rights = (_texts(one, files, "simpleAssociableChoice") for one in sets)
    links = _links(item, interaction, lefts, rights)
    if len(dict(links)) < len(links) or len(links) < len(lefts):  # it may fit the other way round
        turned = {right: left for left, right in links}
        if len(turned) == len(links) == len(rights):
            lefts, rights, links = rights, lefts, list(turned.items())
    if len(matched := dict(links)) < len(links):
        raise UnusableError("One thing has several matches, which cannot be marked here.")
    draft = Draft("match", notes=[drafts.UNMATCHED] * (len(links) < len(lefts)))
    draft.shuffle = interaction.get("shuffle") == "true"
    draft.pairs = [(text, rights[matched[name]]) for name, text in lefts.items() if name in matched]
    draft.pairs += [(Text(""), text) for text in rights.values()]
    return draft


def _gap_match(item: Element, interaction: Element, files: Files) -> Draft:
    texts = _texts(interaction, files, "gapText", "gapImg")
    gaps = list(interaction.iter("gap"))
    check_count(gaps)
    links = _links(item, interaction, texts, [gap.get("identifier", "") for gap in gaps])
    draft, shuffle = Draft("gaps"), interaction.get("shuffle") == "true"
    for number, gap in enumerate(gaps, 1):
        gap.set(_SLOT, slot(number))
        right = {source for source, target in links if target == gap.get("identifier")}
        if not right:
            raise UnusableError(drafts.UNKNOWN_RULES)
        options = [Answer(text, name in right) for name, text in texts.items()]
        draft.gaps.append(Draft("choice", options, shuffle=shuffle))
    return draft


def _drop_box_on_last_line(body: Element, interaction: Element) -> None:
    """A box on a line of its own, below the question, is no gap in a sentence."""
    last = body[-1]
    if (
        interaction.tag in _INLINE
        and list(last) == [interaction]
        and not text_of(last)
        and not (last.tail or "").strip()
    ):
        body.remove(last)


def content(element: Element, files: Files) -> Text:
    return Text(inner_html(element, _replace).strip(), "html", files)


def _replace(part: Element) -> str | None:
    if part.tag in _NOT_SHOWN or part.tag in ("include", "gapText", "gapImg"):
        return ""
    if part.tag in (*_INLINE, "gap"):
        return part.get(_SLOT, drafts.GAP)
    if part.tag in ("gapMatchInteraction", "prompt"):
        return _block(part)
    if part.tag in _READERS:
        return "".join(map(_block, part.iterfind("prompt"))) + part.get(_SLOT, "")
    if part.tag == "rubricBlock":  # those for scorers may give the answer away
        return _block(part) if "candidate" in part.get("view", "") else ""
    if part.tag == "object" and part.get("type", "").startswith("image/"):
        return f'<img src="{escape(part.get("data", ""))}" alt="{escape(text_of(part))}">'
    if part.tag == "object" and part.get("type", "").startswith("audio/"):
        return f'<audio src="{escape(part.get("data", ""))}"></audio>'
    style = part.get("class", "")
    if part.tag in ("contentBody", "mediaInteraction") or style == CLASS_PREFIX + "body":
        return inner_html(part, _replace)
    if style.startswith(CLASS_PREFIX) or "qti-underline" in style:
        tag = "u" if "qti-underline" in style else escape(style.removeprefix(CLASS_PREFIX))
        return f"<{tag}>{inner_html(part, _replace)}</{tag}>"
    return None


def _block(element: Element) -> str:
    return f"<div>{inner_html(element, _replace).strip()}</div>"


_READERS: dict[str, Callable[[Element, Element, Files], Draft]] = {
    "choiceInteraction": _choice,
    "inlineChoiceInteraction": _choice,
    "textEntryInteraction": _typed,
    "orderInteraction": _order,
    "matchInteraction": _match,
    "gapMatchInteraction": _gap_match,
}
