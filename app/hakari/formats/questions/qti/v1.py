"""Reads the items of QTI 1.2, as Canvas, Blackboard, Brightspace and others write them."""

from xml.etree.ElementTree import Element

from hakari.formats.questions import drafts
from hakari.formats.questions.drafts import Answer, Draft, check_count, unsupported
from hakari.formats.questions.markup import Files, Text, without_verdicts
from hakari.formats.questions.qti import canvas, v1_material, v1_rules
from hakari.formats.questions.qti.v1_material import BOX, in_a_row, option_text
from hakari.formats.questions.types import UnusableError
from hakari.formats.questions.xml_tree import Entry, text_of
from hakari.messages import Message

_UNSUPPORTED = {
    **dict.fromkeys(("essay_question", "cc.essay.v0p1", "essay", "long answer"), drafts.ESSAY),
    **dict.fromkeys(("calculated", "arithmetic"), drafts.CALCULATED),
    **dict.fromkeys(("file_upload_question", "file upload"), drafts.UPLOAD),
    "short response": drafts.ESSAY,
    "hot_spot_question": "hot spot",
    "opinion scale": "opinion scale",
}
_KIND_FIELDS = ("question_type", "qmd_questiontype", "cc_profile", "qmd_itemtype")
_SEVERAL = ("multiple_answers_question", "cc.multiple_response.v0p1", "multiple answer")
_RESPONSES = ("response_lid", "response_str", "response_num", "response_xy", "response_grp")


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
    responses = [part for part in item.iter() if part.tag in _RESPONSES]
    is_ordering = [one.get("rcardinality", "").lower() for one in responses] == ["ordered"]
    hidden = _RESPONSES if is_ordering or kind in canvas.READERS else ()
    shown = [] if presentation is None else list(v1_material.shown(presentation, files, hidden))
    by_quiz = context.shuffles(entry) and kind != "true_false_question"
    check_count(responses)
    if kind in _UNSUPPORTED:
        raise unsupported(_UNSUPPORTED[kind])
    if not responses or kind == "text_only_question":
        draft = Draft("description", stem=shown)
        context.passages[item.get("ident", "")] = shown
    elif kind in canvas.READERS:
        draft = canvas.READERS[kind](canvas.Question(item, responses, shown, files, by_quiz))
    elif is_ordering:
        draft = _ordering(item, responses[0], files)
        draft.stem[:0] = shown
    elif len(responses) > 1:
        raise unsupported(drafts.SEVERAL_PARTS)
    else:
        if (response := responses[0]).tag == "response_lid":
            draft = _choice(item, response, files, several=kind in _SEVERAL, by_quiz=by_quiz)
        elif response.tag in ("response_str", "response_num"):
            draft = _typed(item, response, numeric=kind.startswith("numeric"))
        else:
            raise unsupported(response.tag)
        draft.stem = _with_gap(shown)

    shared, draft.topic = context.of(entry, files)
    if passage := fields.get("parent_stimulus_item_ident"):
        if passage not in context.passages:
            raise UnusableError(drafts.NO_PASSAGE)
        shared += context.passages[passage]
    draft.title = item.get("title", "")
    if draft.kind != "description":
        draft.passage, draft.feedback = shared, _feedback(item, files)[1]
        draft.stem[:0] = _shared_texts(item, files)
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
        for text in v1_material.shown(part, files)
    ]


def _choice(
    item: Element, response: Element, files: Files, *, several: bool, by_quiz: bool
) -> Draft:
    cardinality, choices = response.get("rcardinality", "").lower(), response.find("render_choice")
    if choices is None:
        raise unsupported(next((part.tag for part in response if "render" in part.tag), "?"))
    several = several or (cardinality == "multiple" and choices.get("maxnumber") != "1")
    labels = list(choices.iter("response_label"))
    check_count(labels)
    idents = [label.get("ident", "").strip() for label in labels]
    rules = _rules(item, response, idents)
    credits = v1_rules.option_credits(rules, idents, several=several)
    notes = []
    if several and not any(credits) and len(named := v1_rules.named_sets(rules)) == 1:
        # Canvas reads only the options that a rule wants, whatever else it says of them.
        credits = [ident in named[0] for ident in idents]
        notes.append(Message("Its rule contradicts itself. The options that it wants are the key."))
    feedback = _feedback(item, files)[0]
    options = [
        Answer(option_text(label, files), credit, feedback.get(ident, []))
        for label, ident, credit in zip(labels, idents, credits, strict=True)
    ]
    fixed = any(label.get("rshuffle", "").lower() == "no" for label in labels)
    shuffle = choices.get("shuffle", "").lower() == "yes" and not fixed
    is_open = by_quiz and not fixed and "shuffle" not in choices.attrib
    kind: drafts.Kind = "multi" if several else "choice"
    return Draft(kind, options, shuffle=None if is_open else shuffle, notes=notes)


def _rules(item: Element, response: Element, idents: list[str]) -> list[v1_rules.Rule]:
    if item.find("resprocessing/respcondition") is None:
        raise UnusableError(drafts.NO_KEY)
    options = set(idents) - {response.get("ident")}
    for test in item.iter("varequal"):
        # ILIAS's Kprim asks whether each statement is 0 or 1, and those are options' idents too.
        if test.get("respident") in options and text_of(test) not in ("", test.get("respident")):
            raise unsupported(drafts.SEVERAL_PARTS)
    return v1_rules.scoring_rules(item)


def _ordering(item: Element, response: Element, files: Files) -> Draft:
    """The right order is that of the best rule's tests, unless each test gives its place."""
    labels = {one.get("ident", "").strip(): one for one in response.iter("response_label")}
    rules = sorted(v1_rules.scoring_rules(item), key=lambda rule: -rule.points)
    tests = [v1_rules.wanted(rule.condition) for rule in rules if rule.points > 0]
    placed = {test.get("index", ""): test for some in reversed(tests) for test in some}
    places = [str(at + ("0" not in placed)) for at in range(len(labels))]
    best = [placed[at] for at in places] if set(places) == placed.keys() else next(iter(tests), [])
    order = [text_of(test) for test in best]
    if sorted(order) != sorted(labels):
        raise UnusableError(drafts.UNKNOWN_RULES)
    draft = drafts.sequence(option_text(labels[ident], files) for ident in order)
    ends = [one for one in response.iter("material") if one.get("position") in ("top", "bottom")]
    names = [text for end in ends for text in v1_material.shown(end, files) if text.text]
    draft.stem = [in_a_row([names[0], Text("→"), names[1]])] if len(names) == 2 else names
    return draft


def _typed(item: Element, response: Element, *, numeric: bool) -> Draft:
    rules = [rule for rule in v1_rules.scoring_rules(item) if rule.points > 0]
    tests = {test.tag for rule in rules for test in rule.condition.iter()}
    if not any(tag.startswith("var") for tag in tests):
        raise unsupported(drafts.ESSAY)
    boxes = response.findall("render_fib")
    if len(list(response.iter("response_label"))) > 1:
        raise unsupported(drafts.SEVERAL_PARTS)
    if any(text_of(flag).lower() == "yes" for flag in item.iter("answer_is_regexp")):
        raise UnusableError(drafts.UNKNOWN_RULES)
    numeric |= response.tag == "response_num" or not tests.isdisjoint(v1_rules.BOUNDS)
    numeric |= any(box.get("fibtype") in ("Integer", "Decimal", "Scientific") for box in boxes)
    if numeric:
        numbers = [v1_rules.number_answers(rule.condition, rule.points) for rule in rules]
        return Draft("number", [answer for answers in numbers for answer in answers])
    return v1_rules.text_draft(rules)


def _with_gap(texts: list[Text]) -> list[Text]:
    """A box that has text after it stands in a sentence. One at the end needs no mark."""
    texts = [text for text in texts if text.text]
    at = next((at for at, text in enumerate(texts) if text is BOX), len(texts))
    if at >= len(texts) - 1:
        return texts[:at]
    start = max(at - 1, 0)
    return [*texts[:start], in_a_row(texts[start : at + 2]), *texts[at + 2 :]]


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
    texts = {
        one.get("ident", ""): list(v1_material.shown(one, files))
        for one in item.findall("itemfeedback")
    }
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
