"""Reads and writes Moodle XML, and the category paths that GIFT shares with it."""

import base64
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from html import escape
from urllib.parse import unquote
from xml.etree.ElementTree import Element

from hakari.errors import InvalidError
from hakari.formats.questions import drafts, exporting, xml_tree
from hakari.formats.questions.collector import Quiz, place
from hakari.formats.questions.drafts import Answer, Draft, unsupported
from hakari.formats.questions.exporting import Losses
from hakari.formats.questions.markup import Text, declared_text, from_base64, without_verdicts
from hakari.formats.questions.types import Export, ItemOptions, ReadItems, UnusableError
from hakari.formats.questions.xml_tree import text_of, xml_text
from hakari.messages import Message
from hakari.questions import kinds
from hakari.questions.characters import excerpt
from hakari.questions.item import Item

_FORMATS = {"html": "html", "markdown": "markdown", "plain_text": "plain"}
_MULTI_TYPES = ("multichoiceset", "oumultiresponse")
_UNSUPPORTED = {
    "essay": drafts.ESSAY,
    "description": drafts.DESCRIPTION,
    "ordering": drafts.ORDERING,
    **dict.fromkeys(("match", "matching", "randomsamatch", "ddmatch"), drafts.MATCHING),
    **dict.fromkeys(("cloze", "multianswer", "gapselect", "ddwtos"), drafts.CLOZE),
    **dict.fromkeys(("calculated", "calculatedsimple", "calculatedmulti"), drafts.CALCULATED),
}

_TYPES = {
    "choice": "multichoice",
    "multi": "multichoice",
    "number": "numerical",
    "text": "shortanswer",
}

# Moodle has no way back to "no category" once a file has named one.
_NO_TOPIC = "No topic"
_CONTEXT = re.compile(r"^\$\w+\$(?:/|$)")
_TOP = re.compile(r"^top(?:/|$)")


def read_moodle_xml(data: bytes, name: str, options: ItemOptions) -> ReadItems:
    text, encoding = xml_tree.decode_xml(data, options.encoding)
    quiz, topic = Quiz("moodle-xml", encoding), ""
    for question, line, _ in xml_tree.entries(text, {"question"}):
        if question.get("type") == "category":
            topic = topic_of(text_of(question.find("category")))
        else:
            opening = (text_of(question.find(tag)) for tag in ("name", "questiontext/text"))
            quiz.take(place(line, *opening), partial(_question, question, topic))
    return quiz.read


def _question(question: Element, topic: str) -> Draft:
    kind = question.get("type", "").strip().lower()
    stem = question.find("questiontext")
    format = "html" if stem is None else stem.get("format", "html")
    if kind == "multichoice" or kind in _MULTI_TYPES:
        draft = _choice(question, format, several=kind in _MULTI_TYPES)
    elif kind == "truefalse":
        draft = _true_false(question, format)
    elif kind == "shortanswer":
        answers = [_typed(answer, format) for answer in question.findall("answer")]
        draft = Draft("text", answers, wildcards=True)
        draft.case_sensitive = _is_on(question, "usecase", default=False)
    elif kind == "numerical":
        draft = _numerical(question, format)
    elif kind:
        raise unsupported(_UNSUPPORTED.get(kind, kind))
    else:
        raise InvalidError('The question has no type. Give it one, as in type="multichoice".')
    draft.stem = [_text(stem, format), *_old_image(question), *draft.stem]
    verdicts = [
        _text(question.find(tag), format) for tag in ("correctfeedback", "incorrectfeedback")
    ]
    draft.feedback = [_text(question.find("generalfeedback"), format), *without_verdicts(verdicts)]
    draft.title, draft.topic = text_of(question.find("name")), topic
    draft.code = text_of(question.find("idnumber"))
    return draft


def _choice(question: Element, format: str, *, several: bool) -> Draft:
    single = not several and _is_on(question, "single", default=True)
    options = [_answer(one, _text(one, format), format) for one in question.findall("answer")]
    shuffle = _is_on(question, "shuffleanswers", default=False)
    return Draft("choice" if single else "multi", options, shuffle=shuffle)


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


def _numerical(question: Element, format: str) -> Draft:
    draft = Draft("number", [_number(answer, format) for answer in question.findall("answer")])
    draft.stem = [_text(question.find("instructions"), format)]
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


def _text(holder: Element | None, format: str) -> Text:
    if holder is None:
        return Text("")
    inner = holder.find("text")
    format = "html" if inner is not None and len(inner) else holder.get("format", format)
    files = {
        (file.get("path", "/") + file.get("name", "")).lstrip("/"): file.text or ""
        for file in holder.findall("file")
    }
    return declared_text(
        xml_tree.embedded_markup(inner), _FORMATS.get(format, ""), partial(_file, files)
    )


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


def write_moodle_xml(items: Sequence[Item], title: str) -> Export:
    losses = Losses(items)
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', "<quiz>"]
    for category, item in with_categories(items):
        if category:
            lines.append(
                f'  <question type="category"><category>{_text_tag(category)}</category></question>'
            )
        lines.append(f'  <question type="{_type(item)}">')
        lines += [f"    {line}" for line in _write_question(item, losses)]
        lines.append("  </question>")
    data = "\n".join([*lines, "</quiz>", ""]).encode()
    return Export(data, "application/xml", "xml", losses.problems())


def _type(item: Item) -> str:
    return _TYPES[item.kind] if exporting.true_false_key(item) is None else "truefalse"


def _write_question(item: Item, losses: Losses) -> Iterator[str]:
    stem, options, explanation = exporting.html_texts(item)
    yield f"<name>{_text_tag(item.code)}</name>"
    yield f"<idnumber>{xml_text(item.code)}</idnumber>"
    yield f'<questiontext format="html">{_html_tags(stem)}</questiontext>'
    yield f'<generalfeedback format="html">{_html_tags(explanation)}</generalfeedback>'
    if isinstance(item, kinds.Number):
        for value, tolerance in exporting.decimal_keys(item, losses.of(item)):
            margin = f"<tolerance>{tolerance}</tolerance>"
            yield f'<answer fraction="100">{_text_tag(value)}{margin}</answer>'
    elif isinstance(item, kinds.Text):
        yield f"<usecase>{item.case_sensitive:d}</usecase>"
        for pattern in exporting.moodle_patterns(item, losses.of(item)):
            yield f'<answer fraction="100">{_text_tag(pattern)}</answer>'
    elif (is_true := exporting.true_false_key(item)) is not None:
        yield f'<answer fraction="{100 * is_true}">{_text_tag("true")}</answer>'
        yield f'<answer fraction="{100 * (not is_true)}">{_text_tag("false")}</answer>'
    elif isinstance(item, kinds.Options):
        yield f"<single>{str(item.kind == 'choice').lower()}</single>"
        yield f"<shuffleanswers>{str(item.shuffle).lower()}</shuffleanswers>"
        for html, fraction in zip(
            options, exporting.moodle_fractions(item, losses.of(item)), strict=True
        ):
            yield f'<answer fraction="{fraction}" format="html">{_html_tags(html)}</answer>'


def _text_tag(text: str) -> str:
    return f"<text>{xml_text(text)}</text>"


def _html_tags(html: str) -> str:
    """The text, and beside it the images that it shows."""
    files: dict[str, str] = {}

    def store(name: str, data: bytes) -> str:
        encoded = base64.b64encode(data).decode()
        files[name] = f'<file name="{name}" path="/" encoding="base64">{encoded}</file>'
        return f"@@PLUGINFILE@@/{name}"

    return _text_tag(exporting.with_image_files(html, store)) + "".join(files.values())


def topic_of(category: str) -> str:
    path = _TOP.sub("", _CONTEXT.sub("", category.strip()))
    return "" if path == _NO_TOPIC else path.replace("//", "/")  # a / within a name is doubled


def with_categories(items: Sequence[Item]) -> Iterator[tuple[str | None, Item]]:
    """Each item, after the category to switch to if its topic differs from the last one's."""
    topic = ""
    for item in items:
        path = item.topic.replace("//", "////") or _NO_TOPIC
        yield (f"$course$/top/{path}" if item.topic != topic else None), item
        topic = item.topic
