"""Writes Moodle XML."""

import base64
from collections.abc import Iterator, Sequence

from hakari.formats.questions import exporting
from hakari.formats.questions.exporting import Lose, Losses
from hakari.formats.questions.moodle import variants
from hakari.formats.questions.moodle.categories import ALL_OR_NOTHING, IN_ORDER, with_categories
from hakari.formats.questions.moodle.cloze import write_cloze
from hakari.formats.questions.types import Export
from hakari.formats.questions.xml_tree import xml_text
from hakari.messages import Message
from hakari.questions import kinds
from hakari.questions.item import Item

_TYPES = {
    "choice": "multichoice",
    "multi": "multichoice",
    "number": "numerical",
    "text": "shortanswer",
    "gaps": "cloze",
    "match": "matching",
    "order": "matching",  # before 4.4, Moodle refuses a whole file that has an "ordering"
}


def write_moodle_xml(items: Sequence[Item], title: str) -> Export:
    losses = Losses()
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', "<quiz>"]
    for category, item in with_categories(exporting.writable(items, losses, *_TYPES)):
        if category:
            lines.append(
                f'  <question type="category"><category>{_text_tag(category)}</category></question>'
            )
        lines += ["  " + "\n    ".join(_question(item, losses.of(item))), "  </question>"]
    data = "\n".join([*lines, "</quiz>", ""]).encode()
    return Export(data, "application/xml", "xml", losses.problems())


def _question(item: Item, lose: Lose) -> Iterator[str]:
    if calculated := variants.calculated(item, lose):
        kind = "calculated" if item.kind == "number" else "calculatedmulti"
        stem, options, explanation = calculated.texts
    else:
        item = exporting.one_variant(item, lose)
        kind = _TYPES[item.kind] if exporting.true_false_key(item) is None else "truefalse"
        stem, options, explanation = exporting.html_texts(item)
    if isinstance(item, kinds.Gaps):
        stem = write_cloze(item, stem, lose)
    yield f'<question type="{kind}">'
    yield f"<name>{_text_tag(item.code)}</name>"
    yield f"<idnumber>{xml_text(item.code)}</idnumber>"
    yield f'<questiontext format="html">{_html_tags(stem)}</questiontext>'
    yield f'<generalfeedback format="html">{_html_tags(explanation)}</generalfeedback>'
    if item.max_marks > 1:
        yield f"<defaultgrade>{item.max_marks}</defaultgrade>"
    if isinstance(item, kinds.Options) and kind != "truefalse":
        yield from _options(item, options, variants.OPTION_SETTINGS if calculated else "", lose)
    elif not calculated:
        yield from _key(item, lose)
    if calculated:
        yield from calculated.elements


def _options(item: kinds.Options, options: list[str], settings: str, lose: Lose) -> Iterator[str]:
    yield f"<single>{str(item.kind == 'choice').lower()}</single>"
    yield f"<shuffleanswers>{str(item.shuffle).lower()}</shuffleanswers>"
    for html, fraction in zip(options, exporting.moodle_fractions(item, lose), strict=True):
        yield f'<answer fraction="{fraction}" format="html">{_html_tags(html)}{settings}</answer>'
    if exporting.is_all_or_nothing(item):
        yield f"<tags><tag>{_text_tag(ALL_OR_NOTHING)}</tag></tags>"


def _key(item: Item, lose: Lose) -> Iterator[str]:
    if isinstance(item, kinds.Number):
        for value, tolerance in exporting.decimal_keys(item, lose):
            margin = f"<tolerance>{tolerance}</tolerance>"
            yield f'<answer fraction="100">{_text_tag(value)}{margin}</answer>'
    elif isinstance(item, kinds.Text):
        yield f"<usecase>{item.case_sensitive:d}</usecase>"
        for pattern in exporting.moodle_patterns(item, lose):
            yield f'<answer fraction="100">{_text_tag(pattern)}</answer>'
    elif isinstance(item, kinds.Match):
        yield from _pairs(exporting.moodle_pairs(item, lose), shuffle=item.shuffle)
    elif isinstance(item, kinds.Order):
        lose(Message("In Moodle, each thing to order is matched to its place, for a mark each."))
        places = enumerate((exporting.option_html(item, text) for text in item.sequence), 1)
        yield from _pairs([(html, str(place)) for place, html in places], shuffle=True)
        yield f"<tags><tag>{_text_tag(IN_ORDER)}</tag></tags>"
    elif (is_true := exporting.true_false_key(item)) is not None:
        yield f'<answer fraction="{100 * is_true}">{_text_tag("true")}</answer>'
        yield f'<answer fraction="{100 * (not is_true)}">{_text_tag("false")}</answer>'


def _pairs(pairs: list[tuple[str, str]], *, shuffle: bool) -> Iterator[str]:
    yield f"<shuffleanswers>{str(shuffle).lower()}</shuffleanswers>"
    for left, right in pairs:
        answer = f"<answer>{_text_tag(right)}</answer>"
        yield f'<subquestion format="html">{_html_tags(left)}{answer}</subquestion>'


def _text_tag(text: str) -> str:
    return f"<text>{xml_text(text)}</text>"


def _html_tags(html: str) -> str:
    """The text, and beside it the images that it shows."""
    files: dict[str, str] = {}

    def store(name: str, data: bytes) -> str:
        encoded = base64.b64encode(data).decode()
        files[name] = f'<file name="{name}" path="/" encoding="base64">{encoded}</file>'
        return f"@@PLUGINFILE@@/{name}"

    return _text_tag(exporting.with_media_files(html, store)) + "".join(files.values())
