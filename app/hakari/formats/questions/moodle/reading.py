"""Reads Moodle XML."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from html import escape
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from hakari.errors import InvalidError
from hakari.formats.questions import drafts, xml_tree
from hakari.formats.questions.collector import place
from hakari.formats.questions.drafts import Answer, Draft, slot, unsupported
from hakari.formats.questions.markup import Text, declared_text, from_base64, without_verdicts
from hakari.formats.questions.moodle.calculated import Datasets
from hakari.formats.questions.moodle.categories import ALL_OR_NOTHING, IN_ORDER, topic_of
from hakari.formats.questions.moodle.cloze import read_cloze
from hakari.formats.questions.quiz import Quiz
from hakari.formats.questions.types import ItemOptions, ReadItems, UnusableError
from hakari.formats.questions.xml_tree import text_of
from hakari.messages import Message
from hakari.questions.characters import excerpt

_FORMATS = {"html": "html", "markdown": "markdown", "plain_text": "plain"}
_PLACE = re.compile(r"\[\[([0-9]{1,4})\]\]")


def read_moodle_xml(data: bytes, name: str, options: ItemOptions) -> ReadItems:
    text, encoding = xml_tree.decode_xml(data, options.encoding)
    quiz, topic = Quiz("moodle-xml", encoding), ""
    for question, line, _ in xml_tree.entries(text, {"question"}):
        if question.get("type") == "category":
            topic = topic_of(text_of(question.find("category")))
        else:
            opening = (text_of(question.find(tag)) for tag in ("name", "questiontext/text"))
            quiz.take(place(line, *opening), partial(_question, question, topic))
    return quiz.finish()


def _question(question: Element, topic: str) -> Draft:
    kind = question.get("type", "").strip().lower()
    if not kind:
        raise InvalidError('The question has no type. Give it one, as in type="multichoice".')
    if kind not in _READERS:
        raise unsupported(drafts.ESSAY if kind == "essay" else kind)
    stem = question.find("questiontext")
    format = "html" if stem is None else stem.get("format", "html")
    draft = _READERS[kind](question, format)
    draft.stem = [*(draft.stem or [_text(stem, format)]), *_old_image(question)]
    draft.stem.append(_text(question.find("instructions"), format))
    verdicts = [
        _text(question.find(tag), format) for tag in ("correctfeedback", "incorrectfeedback")
    ]
    draft.feedback = [_text(question.find("generalfeedback"), format), *without_verdicts(verdicts)]
    draft.title, draft.topic = text_of(question.find("name")), topic
    draft.code = text_of(question.find("idnumber"))
    if kind.startswith("calculated"):
        Datasets(question).apply(draft)
    return draft


def _choice(question: Element, format: str, *, several: bool = False) -> Draft:
    single = not several and _is_on(question, "single", default=True)
    options = [_answer(one, _text(one, format), format) for one in question.findall("answer")]
    shuffle = _is_on(question, "shuffleanswers", default=False)
    tags = [question.get("type"), *map(text_of, question.findall("tags/tag"))]
    is_partial = not single and {"multichoiceset", ALL_OR_NOTHING}.isdisjoint(tags)
    return Draft(
        "choice" if single else "multi", options, shuffle=shuffle, partial_credit=is_partial
    )


def _short_answer(question: Element, format: str) -> Draft:
    answers = [_typed(answer, format) for answer in question.findall("answer")]
    exact = _is_on(question, "usecase", default=False)
    return Draft("text", answers, wildcards=True, case_sensitive=exact)


def _matching(question: Element, format: str) -> Draft:
    pairs = []
    for one in question.findall("subquestion"):
        answer = one.find("answer")
        is_formatted = answer is not None and "format" in answer.attrib
        right = _text(answer, "") if is_formatted else declared_text(text_of(answer), "")
        pairs.append((_text(one, format), right))
    places = [text_of(one) for one in question.findall("subquestion/answer")]
    is_numbered = places == [str(place) for place in range(1, len(pairs) + 1)]
    if is_numbered and IN_ORDER in map(text_of, question.findall("tags/tag")):
        return drafts.sequence(left for left, _ in pairs)
    return Draft("match", pairs=pairs, shuffle=_is_on(question, "shuffleanswers", default=True))


def _ordering(question: Element, format: str) -> Draft:
    """Moodle goes by the order of the answers in the file, whatever their fractions."""
    draft = drafts.sequence(_text(one, format) for one in question.findall("answer"))
    count = text_of(question.find("selectcount"))
    is_part = text_of(question.find("selecttype")).upper() not in ("ALL", "0")
    if is_part and count in map(str, range(1, len(draft.answers))):
        draft.notes.append(Message("Moodle shows only some of the things to order. Here all are."))
    return draft


def _cloze(question: Element, format: str) -> Draft:
    stem = question.find("questiontext")
    source = xml_tree.embedded_markup(question.find("questiontext/text"))
    return read_cloze(source, lambda text: _text(stem, format, text), is_html=format == "html")


def _missing_words(question: Element, format: str) -> Draft:
    """In the stem, [[3]] is a gap for the third choice, among those of its group."""
    choices = [*question.findall("selectoption"), *question.findall("dragbox")]
    drafts.check_count(choices)
    texts = [declared_text(text_of(one.find("text")), "") for one in choices]
    groups = [text_of(one.find("group")) or "1" for one in choices]
    draft, shuffle = Draft("gaps"), _is_on(question, "shuffleanswers", default=True)

    def gap(place: re.Match[str]) -> str:
        if not 0 <= (right := int(place[1]) - 1) < len(choices):
            raise drafts.unknown_option(place[0])
        offered = {
            one: None for one, group in zip(texts, groups, strict=True) if group == groups[right]
        }
        if len(offered) == 1:
            draft.notes.append(Message("A gap with only one option was filled in."))
            return texts[right].text
        answers = [Answer(text, text == texts[right]) for text in offered]
        draft.gaps.append(Draft("choice", answers, shuffle=shuffle))
        drafts.check_count(draft.gaps)
        return slot(len(draft.gaps))

    source = _PLACE.sub(gap, xml_tree.embedded_markup(question.find("questiontext/text")))
    if not draft.gaps:
        raise UnusableError(drafts.NO_GAP)
    draft.stem = [_text(question.find("questiontext"), format, source)]
    return draft


def _true_false(question: Element, format: str) -> Draft:
    answers = [_typed(answer, format) for answer in question.findall("answer")]
    right = [answer for answer in answers if answer.credit == 1]
    if len(right) != 1 or len(answers) > 2:
        raise InvalidError('Give fraction="100" to just one of the answers true and false.')
    if any(answer.text.text.lower() not in ("true", "false") for answer in answers):
        # Old exports translate the two words. They are shown as two options.
        return Draft("choice", answers, shuffle=False)
    feedback = {answer.text.text.lower() == "true": answer.feedback for answer in answers}
    if len(feedback) < len(answers):
        raise InvalidError("The two answers are the same. Make one true and the other false.")
    return drafts.true_false(right[0].text.text.lower() == "true", feedback)


def _numerical(question: Element, format: str, *, formulas: bool = False) -> Draft:
    read = _typed if formulas else _number
    draft = Draft("number", [read(answer, format) for answer in question.findall("answer")])
    if unit := text_of(question.find("units/unit/unit_name")):
        if _is_on(question, "unitgradingtype", default=False):
            raise UnusableError("The unit is part of the answer, and only numbers are marked here.")
        draft.notes.append(
            Message(
                'The answer is a number with no unit. Check that the question asks for "{unit}".',
                unit=excerpt(unit),
            )
        )
    return draft


def _number(element: Element, format: str) -> Answer:
    typed = _typed(element, format)
    if typed.text.text == "*":
        return typed
    tolerance = text_of(element.find("tolerance"))
    answer = drafts.written_answer(typed.text.text, typed.credit, tolerance)
    return replace(answer, feedback=typed.feedback)


def _typed(answer: Element, format: str) -> Answer:
    text = text_of(answer.find("text")) or (answer.text or "").strip()
    return _answer(answer, Text(text), format)


def _answer(answer: Element, text: Text, format: str) -> Answer:
    return Answer(text, _credit(answer), [_text(one, format) for one in answer.findall("feedback")])


def _credit(answer: Element) -> float:
    old = text_of(answer.find("fraction"))  # from 0 to 1
    written = old or answer.get("fraction", "").strip().removesuffix("%") or "0"
    try:
        credit = float(written.replace(",", ".")) / (1 if old else 100)
    except ValueError:
        credit = float("nan")
    if not -10 <= credit <= 1.001:
        raise InvalidError(
            'The fraction "{fraction}" is not a percentage. Give 100 for right and 0 for wrong.',
            fraction=excerpt(written),
        )
    return credit


def _is_on(question: Element, tag: str, *, default: bool) -> bool:
    word = text_of(question.find(tag)).lower()
    return word not in ("0", "false", "no") if word else default


def _text(holder: Element | None, format: str, source: str | None = None) -> Text:
    """The holder's text, or else `source` with the holder's format and files."""
    if holder is None:
        return Text("")
    inner = holder.find("text")
    format = "html" if inner is not None and len(inner) else holder.get("format", format)
    files = {
        (file.get("path", "/") + file.get("name", "")).lstrip("/"): file.text or ""
        for file in holder.findall("file")
    }
    source = xml_tree.embedded_markup(inner) if source is None else source
    return declared_text(source, _FORMATS.get(format, ""), partial(_file, files))


def _file(beside: dict[str, str], address: str) -> bytes | None:
    """Names repeat across a file, so only the files beside the text count."""
    path = address.removeprefix("@@PLUGINFILE@@").partition("?")[0].lstrip("/")
    data = beside.get(unquote(path), beside.get(path))
    return None if data is None else from_base64(data)


def _old_image(question: Element) -> list[Text]:
    name, data = text_of(question.find("image")), text_of(question.find("image_base64"))
    if not name and not data:
        return []
    tag = f'<img src="{escape(name)}" alt="">'
    return [Text(tag, "html", lambda _: from_base64(data) if data else None)]


_READERS: dict[str, Callable[[Element, str], Draft]] = {
    "truefalse": _true_false,
    "shortanswer": _short_answer,
    "numerical": _numerical,
    "ordering": _ordering,
    "description": lambda *_: Draft("description"),
    **dict.fromkeys(("multichoice", "calculatedmulti"), _choice),
    **dict.fromkeys(("multichoiceset", "oumultiresponse"), partial(_choice, several=True)),
    **dict.fromkeys(("matching", "match", "ddmatch"), _matching),
    **dict.fromkeys(("cloze", "multianswer"), _cloze),
    **dict.fromkeys(("gapselect", "ddwtos"), _missing_words),
    **dict.fromkeys(("calculated", "calculatedsimple"), partial(_numerical, formulas=True)),
}
