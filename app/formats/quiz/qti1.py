"""Reads the items of QTI 1.2, as Canvas, Blackboard, Brightspace and others write them."""

from collections.abc import Iterator
from html import escape
from xml.etree.ElementTree import Element

from app.formats.quiz import draft as kinds
from app.formats.quiz import qti1_rules
from app.formats.quiz.draft import Answer, Draft, Files, Text, UnusableError, unsupported
from app.formats.quiz.keys import check_count, scale_credits
from app.formats.quiz.markup import declared_text, in_format, without_verdicts, words
from app.formats.quiz.media import from_base64
from app.formats.quiz.xml_tree import Entry, embedded_markup, text_of

_UNSUPPORTED = {
    **dict.fromkeys(("essay_question", "cc.essay.v0p1", "essay", "long answer"), kinds.ESSAY),
    **dict.fromkeys(("matching_question", "categorization_question", "matching"), kinds.MATCHING),
    **dict.fromkeys(("calculated_question", "calculated", "arithmetic"), kinds.CALCULATED),
    **dict.fromkeys(("ordering_question", "ordering"), kinds.ORDERING),
    **dict.fromkeys(("file_upload_question", "file upload"), kinds.UPLOAD),
    "multiple_dropdowns_question": kinds.CLOZE,
    "short response": kinds.ESSAY,
    "text_only_question": kinds.DESCRIPTION,
    "hot_spot_question": "hot spot",
}
_KIND_FIELDS = ("question_type", "qmd_questiontype", "cc_profile", "qmd_itemtype")
_SEVERAL = ("multiple_answers_question", "cc.multiple_response.v0p1", "multiple answer")
_RESPONSES = ("response_lid", "response_str", "response_num", "response_xy", "response_grp")
_MEDIA = ("mataudio", "matvideo", "matapplet", "matapplication")
_NOT_SHOWN = ("altmaterial", "render_choice", "qticomment")


def metadata(element: Element) -> dict[str, str]:
    holders = [*element.findall("qtimetadata"), *element.findall("itemmetadata/qtimetadata")]
    return {
        text_of(field.find("fieldlabel")): text_of(field.find("fieldentry"))
        for holder in holders
        for field in holder
    }


def read_item(entry: Entry, files: Files, passages: dict[str, list[Text]]) -> Draft:
    """`passages` gathers the file's texts that later questions may be about."""
    item, fields = entry.element, metadata(entry.element)
    names = [fields.get(name, "") for name in _KIND_FIELDS]
    kind = next(filter(None, names), text_of(item.find("itemmetadata/bbmd_questiontype"))).lower()
    presentation = item.find("presentation")
    shown = [] if presentation is None else list(_texts(presentation, files))
    responses = [part for part in item.iter() if part.tag in _RESPONSES]
    if not responses:
        passages[item.get("ident", "")] = shown
    if kind in _UNSUPPORTED or len(responses) != 1:
        raise unsupported(_UNSUPPORTED.get(kind, kinds.CLOZE if responses else kinds.DESCRIPTION))

    response = responses[0]
    if kind == "fill_in_multiple_blanks_question":
        draft = _canvas_gap(response, files)
        gap = f"[{response.get('ident', '').removeprefix('response_')}]"
        label = len(list(_texts(response, files)))  # the gap's name, or even its answer
        shown = [one._replace(text=one.text.replace(gap, kinds.GAP)) for one in shown]
        shown = shown[: len(shown) - label]
    elif response.tag == "response_lid":
        draft = _choice(item, response, files, several=kind in _SEVERAL)
    elif response.tag in ("response_str", "response_num"):
        draft = _typed(item, response, numeric=kind.startswith("numeric"))
    else:
        raise unsupported(response.tag)

    shared = [
        text
        for holder in (*entry.ancestors, item)
        for part in holder
        if part.tag == "presentation_material" or _is_instruction(part)
        for text in _texts(part, files)
    ]
    if passage := fields.get("parent_stimulus_item_ident"):
        if passage not in passages:
            raise UnusableError("It is about a passage that is not in the file.")
        shared += passages[passage]
    draft.stem = [*shared, *_with_gap(shown)]
    draft.feedback = _general_feedback(item, files)
    draft.title, draft.topic = item.get("title", ""), _topic(entry.ancestors)
    return draft


def _topic(ancestors: list[Element]) -> str:
    for holder in ancestors:
        if holder.tag in ("assessment", "objectbank"):
            return holder.get("title") or metadata(holder).get("bank_title", "")
    return ""


def _is_instruction(part: Element) -> bool:
    return part.tag == "rubric" and part.get("view", "All").lower() in ("all", "candidate")


def _choice(item: Element, response: Element, files: Files, *, several: bool) -> Draft:
    cardinality, choices = response.get("rcardinality", "").lower(), response.find("render_choice")
    if cardinality == "ordered":
        raise unsupported(kinds.ORDERING)
    if choices is None:
        raise unsupported(next((part.tag for part in response if "render" in part.tag), "?"))
    several = several or (cardinality == "multiple" and choices.get("maxnumber") != "1")
    labels = list(choices.iter("response_label"))
    check_count(labels)
    idents = [label.get("ident", "").strip() for label in labels]
    credits = qti1_rules.option_credits(_rules(item), idents, several=several)
    feedback = _option_feedback(item, files)
    options = [
        Answer(_option_text(label, files), credit, feedback.get(ident, []))
        for label, ident, credit in zip(labels, idents, credits, strict=True)
    ]
    scale_credits(options)
    fixed = any(label.get("rshuffle", "").lower() == "no" for label in labels)
    shuffle = choices.get("shuffle", "").lower() == "yes" and not fixed
    return Draft("multi" if several else "choice", options, shuffle=shuffle)


def _rules(item: Element) -> list[qti1_rules.Rule]:
    if item.find("resprocessing/respcondition") is None:
        raise UnusableError("The question has no key, as in a survey, so it cannot be marked.")
    return qti1_rules.scoring_rules(item)


def _canvas_gap(response: Element, files: Files) -> Draft:
    """Canvas writes even a single gap as a choice, whose options are all that may be typed."""
    labels = list(response.iter("response_label"))
    if any(label.get("answer_type", "openEntry") != "openEntry" for label in labels):
        raise unsupported(kinds.CLOZE)
    methods = {label.get("scoring_algorithm", "TextInChoices") for label in labels}
    given = [_option_text(label, files) for label in labels]
    texts = [words(text) if text.format == "html" else text.text for text in given]
    contains = methods == {"TextContainsAnswer"}
    if contains:
        texts = ["*{}*".format(text.replace("*", r"\*")) for text in texts]
    elif not methods <= {"TextInChoices", "TextEquivalence"}:
        raise kinds.unknown_rules()
    exact = any(label.get("ignore_case") == "false" for label in labels)
    answers = [Answer(Text(text), 1) for text in texts]
    return Draft("text", answers, wildcards=contains, case_sensitive=exact)


def _typed(item: Element, response: Element, *, numeric: bool) -> Draft:
    rules = [rule for rule in qti1_rules.scoring_rules(item) if rule.points > 0]
    tests = {test.tag for rule in rules for test in rule.condition.iter()}
    if not any(tag.startswith("var") for tag in tests):
        raise unsupported(kinds.ESSAY)
    boxes = response.findall("render_fib")
    if len(list(response.iter("response_label"))) > 1:
        raise unsupported(kinds.CLOZE)
    if any(text_of(flag).lower() == "yes" for flag in item.iter("answer_is_regexp")):
        raise kinds.unknown_rules()
    numeric |= response.tag == "response_num" or not tests.isdisjoint(qti1_rules.BOUNDS)
    numeric |= any(box.get("fibtype") in ("Integer", "Decimal", "Scientific") for box in boxes)
    if numeric:
        numbers = [qti1_rules.number_answers(rule.condition, rule.points) for rule in rules]
        draft = Draft("number", [answer for answers in numbers for answer in answers])
    else:
        answers, exact, wildcards = qti1_rules.text_answers(rules)
        draft = Draft("text", answers, case_sensitive=exact, wildcards=wildcards)
    scale_credits(draft.answers)
    draft.answers.sort(key=lambda answer: -answer.credit)
    return draft


_GAP = Text(kinds.GAP)


def _texts(element: Element, files: Files) -> Iterator[Text]:
    """What the element shows, in order, with a gap for each box to type in."""
    for part in element:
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
            yield from _texts(part, files)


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
    texts = [text for text in _texts(label, files) if text.text]
    return _in_a_row(texts or [Text((label.text or "").strip())])


def _feedback_texts(item: Element, files: Files) -> dict[str, list[Text]]:
    holders = item.findall("itemfeedback")
    return {holder.get("ident", ""): list(_texts(holder, files)) for holder in holders}


def _shown_for_one_answer(item: Element) -> dict[str, str]:
    """The answer that each feedback is about, where a condition names just one."""
    about: dict[str, str] = {}
    for condition in item.findall("resprocessing/respcondition"):
        tests = condition.findall("conditionvar/*")
        if len(tests) == 1 and tests[0].tag == "varequal":
            for ident in qti1_rules.shown(condition):
                is_shared = about.setdefault(ident, text_of(tests[0])) != text_of(tests[0])
                if is_shared or "correct" in ident.lower():
                    about[ident] = ""
    return {ident: answer for ident, answer in about.items() if answer}


def _option_feedback(item: Element, files: Files) -> dict[str, list[Text]]:
    texts = _feedback_texts(item, files)
    by_option = dict(texts)  # Blackboard gives the feedback its option's ident
    if texts:
        by_option |= {
            one: texts.get(ident, []) for ident, one in _shown_for_one_answer(item).items()
        }
    return by_option


def _general_feedback(item: Element, files: Files) -> list[Text]:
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
