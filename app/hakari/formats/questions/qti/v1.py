"""Reads the items of QTI 1.2, as Canvas, Blackboard, Brightspace and others write them."""

from xml.etree.ElementTree import Element

from hakari.formats.questions import draft as kinds
from hakari.formats.questions.draft import Answer, Draft, Files, Text, unsupported
from hakari.formats.questions.limits import check_count
from hakari.formats.questions.markup import words
from hakari.formats.questions.qti import v1_material as material
from hakari.formats.questions.qti import v1_rules
from hakari.formats.questions.xml_tree import Entry, text_of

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
    "opinion scale": "opinion scale",
}
_KIND_FIELDS = ("question_type", "qmd_questiontype", "cc_profile", "qmd_itemtype")
_SEVERAL = ("multiple_answers_question", "cc.multiple_response.v0p1", "multiple answer")
_RESPONSES = ("response_lid", "response_str", "response_num", "response_xy", "response_grp")


def _metadata(element: Element) -> dict[str, str]:
    holders = [*element.findall("qtimetadata"), *element.findall("itemmetadata/qtimetadata")]
    return {
        text_of(field.find("fieldlabel")): text_of(field.find("fieldentry"))
        for holder in holders
        for field in holder
    }


class Surroundings:
    """What a file says outside an item: the passages that it is about, and its topic."""

    def __init__(self, shuffled: dict[str, bool]) -> None:
        self._shuffled = shuffled
        self.passages: dict[str, list[Text]] = {}
        self._holders: dict[Element, tuple[list[Text], str]] = {}

    def shuffles(self, entry: Entry) -> bool:
        """As the item's quiz does. A bank's item is shuffled if any quiz is."""
        own = [self._shuffled.get(holder.get("ident", "")) for holder in entry.ancestors]
        return True in own or (False not in own and any(self._shuffled.values()))

    def of(self, entry: Entry, files: Files) -> tuple[list[Text], str]:
        for holder in entry.ancestors:
            if holder not in self._holders:
                # A whole quiz's rubric is its instructions, such as its time limit.
                shared = [] if holder.tag == "assessment" else _shared_texts(holder, files)
                self._holders[holder] = shared, _title(holder)
        found = [self._holders[holder] for holder in entry.ancestors]
        texts = [text for shared, _ in found for text in shared]
        check_count(texts)
        return texts, next((title for _, title in found if title), "")


def read_item(entry: Entry, files: Files, surroundings: Surroundings) -> Draft:
    item, fields = entry.element, _metadata(entry.element)
    names = [fields.get(name, "") for name in _KIND_FIELDS]
    kind = next(filter(None, names), text_of(item.find("itemmetadata/bbmd_questiontype"))).lower()
    presentation = item.find("presentation")
    shown = [] if presentation is None else list(material.shown(presentation, files))
    responses = [part for part in item.iter() if part.tag in _RESPONSES]
    if not responses:
        surroundings.passages[item.get("ident", "")] = shown
    if kind in _UNSUPPORTED or len(responses) != 1:
        raise unsupported(_UNSUPPORTED.get(kind, kinds.CLOZE if responses else kinds.DESCRIPTION))

    response = responses[0]
    if kind == "fill_in_multiple_blanks_question":
        draft = _canvas_gap(response, files)
        gap = f"[{response.get('ident', '').removeprefix('response_')}]"
        label = len(list(material.shown(response, files)))  # the gap's name, or even its answer
        shown = [one._replace(text=one.text.replace(gap, kinds.GAP)) for one in shown]
        shown = shown[: len(shown) - label]
    elif response.tag == "response_lid":
        by_quiz = surroundings.shuffles(entry) and kind != "true_false_question"
        draft = _choice(item, response, files, several=kind in _SEVERAL, by_quiz=by_quiz)
    elif response.tag in ("response_str", "response_num"):
        draft = _typed(item, response, numeric=kind.startswith("numeric"))
    else:
        raise unsupported(response.tag)

    shared, draft.topic = surroundings.of(entry, files)
    if passage := fields.get("parent_stimulus_item_ident"):
        if passage not in surroundings.passages:
            raise kinds.no_passage()
        shared += surroundings.passages[passage]
    draft.stem = [*shared, *_shared_texts(item, files), *material.with_gap(shown)]
    draft.feedback, draft.title = material.general_feedback(item, files), item.get("title", "")
    return draft


def _title(holder: Element) -> str:
    if holder.tag not in ("assessment", "objectbank"):
        return ""
    return holder.get("title") or _metadata(holder).get("bank_title", "")


def _shared_texts(holder: Element, files: Files) -> list[Text]:
    return [
        text
        for part in holder
        if part.tag in ("presentation_material", "rubric")
        and part.get("view", "All").lower() in ("all", "candidate")
        for text in material.shown(part, files)
    ]


def _choice(
    item: Element, response: Element, files: Files, *, several: bool, by_quiz: bool
) -> Draft:
    cardinality, choices = response.get("rcardinality", "").lower(), response.find("render_choice")
    if cardinality == "ordered":
        raise unsupported(kinds.ORDERING)
    if choices is None:
        raise unsupported(next((part.tag for part in response if "render" in part.tag), "?"))
    several = several or (cardinality == "multiple" and choices.get("maxnumber") != "1")
    labels = list(choices.iter("response_label"))
    check_count(labels)
    idents = [label.get("ident", "").strip() for label in labels]
    credits = v1_rules.option_credits(_rules(item, response, idents), idents, several=several)
    feedback = material.option_feedback(item, files)
    options = [
        Answer(material.option_text(label, files), credit, feedback.get(ident, []))
        for label, ident, credit in zip(labels, idents, credits, strict=True)
    ]
    fixed = any(label.get("rshuffle", "").lower() == "no" for label in labels)
    shuffle = choices.get("shuffle", "").lower() == "yes" and not fixed
    is_open = by_quiz and not fixed and "shuffle" not in choices.attrib
    return Draft("multi" if several else "choice", options, shuffle=None if is_open else shuffle)


def _rules(item: Element, response: Element, idents: list[str]) -> list[v1_rules.Rule]:
    if item.find("resprocessing/respcondition") is None:
        raise kinds.no_key()
    options = set(idents) - {response.get("ident")}
    for test in item.iter("varequal"):
        # ILIAS's Kprim asks whether each statement is 0 or 1, and those are options' idents too.
        if test.get("respident") in options and text_of(test) not in ("", test.get("respident")):
            raise unsupported(kinds.CLOZE)
    return v1_rules.scoring_rules(item)


def _canvas_gap(response: Element, files: Files) -> Draft:
    """Canvas writes even a single gap as a choice, whose options are all that may be typed."""
    labels = list(response.iter("response_label"))
    if any(label.get("answer_type", "openEntry") != "openEntry" for label in labels):
        raise unsupported(kinds.CLOZE)
    methods = {label.get("scoring_algorithm", "TextInChoices") for label in labels}
    given = [material.option_text(label, files) for label in labels]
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
    rules = [rule for rule in v1_rules.scoring_rules(item) if rule.points > 0]
    tests = {test.tag for rule in rules for test in rule.condition.iter()}
    if not any(tag.startswith("var") for tag in tests):
        raise unsupported(kinds.ESSAY)
    boxes = response.findall("render_fib")
    if len(list(response.iter("response_label"))) > 1:
        raise unsupported(kinds.CLOZE)
    if any(text_of(flag).lower() == "yes" for flag in item.iter("answer_is_regexp")):
        raise kinds.unknown_rules()
    numeric |= response.tag == "response_num" or not tests.isdisjoint(v1_rules.BOUNDS)
    numeric |= any(box.get("fibtype") in ("Integer", "Decimal", "Scientific") for box in boxes)
    if numeric:
        numbers = [v1_rules.number_answers(rule.condition, rule.points) for rule in rules]
        return Draft("number", [answer for answers in numbers for answer in answers])
    return v1_rules.text_draft(rules)
