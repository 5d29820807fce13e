"""Reads the items of QTI 1.2, as Canvas, Blackboard, Brightspace and others write them."""

import re
from collections.abc import Iterator
from html import escape
from xml.etree.ElementTree import Element

from hakari.formats.questions import drafts
from hakari.formats.questions.drafts import Answer, Draft, check_count, unsupported
from hakari.formats.questions.markup import (
    Files,
    Text,
    declared_text,
    from_base64,
    in_format,
    without_verdicts,
    words,
)
from hakari.formats.questions.qti import v1_rules
from hakari.formats.questions.types import UnusableError
from hakari.formats.questions.xml_tree import Entry, embedded_markup, text_of

_UNSUPPORTED = {
    **dict.fromkeys(("essay_question", "cc.essay.v0p1", "essay", "long answer"), drafts.ESSAY),
    **dict.fromkeys(("matching_question", "categorization_question", "matching"), drafts.MATCHING),
    **dict.fromkeys(("calculated_question", "calculated", "arithmetic"), drafts.CALCULATED),
    **dict.fromkeys(("ordering_question", "ordering"), drafts.ORDERING),
    **dict.fromkeys(("file_upload_question", "file upload"), drafts.UPLOAD),
    "multiple_dropdowns_question": drafts.CLOZE,
    "short response": drafts.ESSAY,
    "text_only_question": drafts.DESCRIPTION,
    "hot_spot_question": "hot spot",
    "opinion scale": "opinion scale",
}
_KIND_FIELDS = ("question_type", "qmd_questiontype", "cc_profile", "qmd_itemtype")
_SEVERAL = ("multiple_answers_question", "cc.multiple_response.v0p1", "multiple answer")
_RESPONSES = ("response_lid", "response_str", "response_num", "response_xy", "response_grp")

_MEDIA = ("mataudio", "matvideo", "matapplet", "matapplication")
_NOT_SHOWN = ("altmaterial", "render_choice", "qticomment")
# Blackboard writes the options Yes and No as yes_no.true and yes_no.false.
_EITHER_OR = re.compile(r"(yes|agree|right|true)_(no|disagree|wrong|false)\.(true|false)")
_GAP = Text(drafts.GAP)


def _metadata(element: Element) -> dict[str, str]:
    parents = [*element.findall("qtimetadata"), *element.findall("itemmetadata/qtimetadata")]
    return {
        text_of(field.find("fieldlabel")): text_of(field.find("fieldentry"))
        for parent in parents
        for field in parent
    }


class Context:
    """What a file says outside an item: the passages that it is about, and its topic."""

    def __init__(self, shuffled: dict[str, bool]) -> None:
        self._shuffled = shuffled
        self.passages: dict[str, list[Text]] = {}
        self._parents: dict[Element, tuple[list[Text], str]] = {}

    def shuffles(self, entry: Entry) -> bool:
        """As the item's quiz does. A bank's item is shuffled if any quiz is."""
        own = [self._shuffled.get(parent.get("ident", "")) for parent in entry.ancestors]
        return True in own or (False not in own and any(self._shuffled.values()))

    def of(self, entry: Entry, files: Files) -> tuple[list[Text], str]:
        for parent in entry.ancestors:
            if parent not in self._parents:
                # A whole quiz's rubric is its instructions, such as its time limit.
                shared = [] if parent.tag == "assessment" else _shared_texts(parent, files)
                self._parents[parent] = shared, _title(parent)
        found = [self._parents[parent] for parent in entry.ancestors]
        texts = [text for shared, _ in found for text in shared]
        check_count(texts)
        return texts, next((title for _, title in found if title), "")


def read_item(entry: Entry, files: Files, context: Context) -> Draft:
    item, fields = entry.element, _metadata(entry.element)
    names = [fields.get(name, "") for name in _KIND_FIELDS]
    kind = next(filter(None, names), text_of(item.find("itemmetadata/bbmd_questiontype"))).lower()
    presentation = item.find("presentation")
    shown = [] if presentation is None else list(_shown(presentation, files))
    responses = [part for part in item.iter() if part.tag in _RESPONSES]
    if not responses:
        context.passages[item.get("ident", "")] = shown
    if kind in _UNSUPPORTED or len(responses) != 1:
        raise unsupported(_UNSUPPORTED.get(kind, drafts.CLOZE if responses else drafts.DESCRIPTION))

    response = responses[0]
    if kind == "fill_in_multiple_blanks_question":
        draft = _canvas_gap(response, files)
        gap = f"[{response.get('ident', '').removeprefix('response_')}]"
        label = len(list(_shown(response, files)))  # the gap's name, or even its answer
        shown = [one._replace(text=one.text.replace(gap, drafts.GAP)) for one in shown]
        shown = shown[: len(shown) - label]
    elif response.tag == "response_lid":
        by_quiz = context.shuffles(entry) and kind != "true_false_question"
        draft = _choice(item, response, files, several=kind in _SEVERAL, by_quiz=by_quiz)
    elif response.tag in ("response_str", "response_num"):
        draft = _typed(item, response, numeric=kind.startswith("numeric"))
    else:
        raise unsupported(response.tag)

    shared, draft.topic = context.of(entry, files)
    if passage := fields.get("parent_stimulus_item_ident"):
        if passage not in context.passages:
            raise UnusableError(drafts.NO_PASSAGE)
        shared += context.passages[passage]
    draft.stem = [*shared, *_shared_texts(item, files), *_with_gap(shown)]
    draft.feedback, draft.title = _feedback(item, files)[1], item.get("title", "")
    return draft


def _title(parent: Element) -> str:
    if parent.tag not in ("assessment", "objectbank"):
        return ""
    return parent.get("title") or _metadata(parent).get("bank_title", "")


def _shared_texts(parent: Element, files: Files) -> list[Text]:
    return [
        text
        for part in parent
        if part.tag in ("presentation_material", "rubric")
        and part.get("view", "All").lower() in ("all", "candidate")
        for text in _shown(part, files)
    ]


def _choice(
    item: Element, response: Element, files: Files, *, several: bool, by_quiz: bool
) -> Draft:
    cardinality, choices = response.get("rcardinality", "").lower(), response.find("render_choice")
    if cardinality == "ordered":
        raise unsupported(drafts.ORDERING)
    if choices is None:
        raise unsupported(next((part.tag for part in response if "render" in part.tag), "?"))
    several = several or (cardinality == "multiple" and choices.get("maxnumber") != "1")
    labels = list(choices.iter("response_label"))
    check_count(labels)
    idents = [label.get("ident", "").strip() for label in labels]
    credits = v1_rules.option_credits(_rules(item, response, idents), idents, several=several)
    feedback = _feedback(item, files)[0]
    options = [
        Answer(_option_text(label, files), credit, feedback.get(ident, []))
        for label, ident, credit in zip(labels, idents, credits, strict=True)
    ]
    fixed = any(label.get("rshuffle", "").lower() == "no" for label in labels)
    shuffle = choices.get("shuffle", "").lower() == "yes" and not fixed
    is_open = by_quiz and not fixed and "shuffle" not in choices.attrib
    return Draft("multi" if several else "choice", options, shuffle=None if is_open else shuffle)


def _rules(item: Element, response: Element, idents: list[str]) -> list[v1_rules.Rule]:
    if item.find("resprocessing/respcondition") is None:
        raise UnusableError(drafts.NO_KEY)
    options = set(idents) - {response.get("ident")}
    for test in item.iter("varequal"):
        # ILIAS's Kprim asks whether each statement is 0 or 1, and those are options' idents too.
        if test.get("respident") in options and text_of(test) not in ("", test.get("respident")):
            raise unsupported(drafts.CLOZE)
    return v1_rules.scoring_rules(item)


def _canvas_gap(response: Element, files: Files) -> Draft:
    """Canvas writes even a single gap as a choice, whose options are all that may be typed."""
    labels = list(response.iter("response_label"))
    if any(label.get("answer_type", "openEntry") != "openEntry" for label in labels):
        raise unsupported(drafts.CLOZE)
    methods = {label.get("scoring_algorithm", "TextInChoices") for label in labels}
    given = [_option_text(label, files) for label in labels]
    texts = [words(text) if text.format == "html" else text.text for text in given]
    contains = methods == {"TextContainsAnswer"}
    if contains:
        texts = ["*{}*".format(text.replace("*", r"\*")) for text in texts]
    elif not methods <= {"TextInChoices", "TextEquivalence"}:
        raise UnusableError(drafts.UNKNOWN_RULES)
    exact = any(label.get("ignore_case") == "false" for label in labels)
    answers = [Answer(Text(text), 1) for text in texts]
    return Draft("text", answers, wildcards=contains, case_sensitive=exact)


def _typed(item: Element, response: Element, *, numeric: bool) -> Draft:
    rules = [rule for rule in v1_rules.scoring_rules(item) if rule.points > 0]
    tests = {test.tag for rule in rules for test in rule.condition.iter()}
    if not any(tag.startswith("var") for tag in tests):
        raise unsupported(drafts.ESSAY)
    boxes = response.findall("render_fib")
    if len(list(response.iter("response_label"))) > 1:
        raise unsupported(drafts.CLOZE)
    if any(text_of(flag).lower() == "yes" for flag in item.iter("answer_is_regexp")):
        raise UnusableError(drafts.UNKNOWN_RULES)
    numeric |= response.tag == "response_num" or not tests.isdisjoint(v1_rules.BOUNDS)
    numeric |= any(box.get("fibtype") in ("Integer", "Decimal", "Scientific") for box in boxes)
    if numeric:
        numbers = [v1_rules.number_answers(rule.condition, rule.points) for rule in rules]
        return Draft("number", [answer for answers in numbers for answer in answers])
    return v1_rules.text_draft(rules)


def _shown(element: Element, files: Files) -> Iterator[Text]:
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
            yield from _shown(part, files)


def _image(image: Element, files: Files) -> Text:
    tag = f'<img src="{escape(image.get("uri", image.get("label", "")))}" alt="">'
    if image.get("uri"):
        return Text(tag, "html", files)
    return Text(tag, "html", lambda _: from_base64(text_of(image)))


def _with_gap(texts: list[Text]) -> list[Text]:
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


def _option_text(label: Element, files: Files) -> Text:
    texts = [text for text in _shown(label, files) if text.text]
    if len(texts) == 1 and (words := _EITHER_OR.fullmatch(texts[0].text)):
        return Text(words[1 if words[3] == "true" else 2].title())
    return _in_a_row(texts or [Text((label.text or "").strip())])


def _shown_for_one_answer(item: Element) -> dict[str, str]:
    """The answer that each feedback is about, where a condition names just one."""
    about: dict[str, str] = {}
    for condition in item.findall("resprocessing/respcondition"):
        tests = condition.findall("conditionvar/*")
        if len(tests) == 1 and tests[0].tag == "varequal":
            for ident in v1_rules.feedback_idents(condition):
                is_shared = about.setdefault(ident, text_of(tests[0])) != text_of(tests[0])
                if is_shared or "correct" in ident.lower():
                    about[ident] = ""
    return {ident: answer for ident, answer in about.items() if answer}


def _feedback(item: Element, files: Files) -> tuple[dict[str, list[Text]], list[Text]]:
    """Each option's feedback by its ident, and the general feedback."""
    texts = {one.get("ident", ""): list(_shown(one, files)) for one in item.findall("itemfeedback")}
    about = _shown_for_one_answer(item) if texts else {}
    options = {label.get("ident") for label in item.iter("response_label")}
    general = [
        text
        for ident, feedback in texts.items()
        if options.isdisjoint([ident, about.get(ident, ident)])
        for text in (feedback if ident == "general_fb" else without_verdicts(feedback))
    ]
    # Blackboard gives the feedback its option's ident.
    return texts | {option: texts.get(ident, []) for ident, option in about.items()}, general
