"""Writes Moodle XML."""

import base64
from collections.abc import Iterator, Sequence

from hakari.formats.questions.categories import with_categories
from hakari.formats.questions.exporting import (
    Losses,
    decimal_keys,
    html_texts,
    moodle_fractions,
    moodle_patterns,
    truth,
    with_image_files,
)
from hakari.formats.questions.types import Export
from hakari.formats.questions.xml_tree import xml_text
from hakari.questions.item import Item

_TYPES = {
    "choice": "multichoice",
    "multi": "multichoice",
    "number": "numerical",
    "text": "shortanswer",
}


def write_moodle_xml(items: Sequence[Item], title: str) -> Export:
    losses = Losses(items)
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', "<quiz>"]
    for category, item in with_categories(items):
        if category:
            lines.append(
                f'  <question type="category"><category>{_text(category)}</category></question>'
            )
        lines.append(f'  <question type="{_type(item)}">')
        lines += [f"    {line}" for line in _question(item, losses)]
        lines.append("  </question>")
    data = "\n".join([*lines, "</quiz>", ""]).encode()
    return Export(data, "application/xml", "xml", losses.problems())


def _type(item: Item) -> str:
    return _TYPES[item.kind] if truth(item) is None else "truefalse"


def _question(item: Item, losses: Losses) -> Iterator[str]:
    stem, options, explanation = html_texts(item)
    yield f"<name>{_text(item.code)}</name>"
    yield f"<idnumber>{xml_text(item.code)}</idnumber>"
    yield f'<questiontext format="html">{_html(stem)}</questiontext>'
    yield f'<generalfeedback format="html">{_html(explanation)}</generalfeedback>'
    if item.kind == "number":
        for value, tolerance in decimal_keys(item, losses):
            margin = f"<tolerance>{tolerance}</tolerance>"
            yield f'<answer fraction="100">{_text(value)}{margin}</answer>'
    elif item.kind == "text":
        yield f"<usecase>{item.case_sensitive:d}</usecase>"
        for pattern in moodle_patterns(item, losses):
            yield f'<answer fraction="100">{_text(pattern)}</answer>'
    elif (is_true := truth(item)) is not None:
        yield f'<answer fraction="{100 * is_true}">{_text("true")}</answer>'
        yield f'<answer fraction="{100 * (not is_true)}">{_text("false")}</answer>'
    else:
        yield f"<single>{str(item.kind == 'choice').lower()}</single>"
        yield f"<shuffleanswers>{str(item.shuffle).lower()}</shuffleanswers>"
        for html, fraction in zip(options, moodle_fractions(item, losses), strict=True):
            yield f'<answer fraction="{fraction}" format="html">{_html(html)}</answer>'


def _text(text: str) -> str:
    return f"<text>{xml_text(text)}</text>"


def _html(html: str) -> str:
    """The text, and beside it the images that it shows."""
    files: dict[str, str] = {}

    def store(name: str, data: bytes) -> str:
        encoded = base64.b64encode(data).decode()
        files[name] = f'<file name="{name}" path="/" encoding="base64">{encoded}</file>'
        return f"@@PLUGINFILE@@/{name}"

    return _text(with_image_files(html, store)) + "".join(files.values())
