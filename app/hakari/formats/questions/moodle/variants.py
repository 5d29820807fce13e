"""An item's variants as a calculated question, with a dataset for each formula and each key.

Moodle is given values and no formulas, so the conditions hold there, and every function works.
"""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from hakari.formats.questions import exporting
from hakari.formats.questions.drafts import decimal_text
from hakari.messages import Message
from hakari.questions import kinds
from hakari.questions.item import Item
from hakari.questions.numbers import NumberKey
from hakari.questions.variants.formulas import read_formula
from hakari.questions.variants.values import written
from hakari.questions.variants.variables import variables_of
from hakari.questions.variants.wording import FORMULA

_MOST_VARIANTS = 100  # Moodle's limit
_SETTINGS = (
    "<tolerance>{}</tolerance><tolerancetype>{}</tolerancetype>"
    "<correctanswerformat>2</correctanswerformat><correctanswerlength>6</correctanswerlength>"
)
_RELATIVE, _NOMINAL = 1, 2
OPTION_SETTINGS = _SETTINGS.format(0, _NOMINAL)
_LATEX = re.compile(r"\\\(.*?\\\)|\\\[.*?\\\]", re.S)


class Calculated(NamedTuple):
    texts: tuple[str, list[str], str]  # as html_texts gives them
    elements: list[str]


def calculated(item: Item, lose: exporting.Lose) -> Calculated | None:
    """None if Moodle cannot hold the variants: of another kind, or with words or fractions."""
    if not item.variables or not isinstance(item, kinds.Number | kinds.Options):
        return None
    samples = item.samples(_MOST_VARIANTS)
    variables = variables_of(item.variables, item.conditions)
    drawn = [variables.values(sample["values"]) for sample in samples]
    formulas = dict.fromkeys(found[1] for text in item.texts for found in FORMULA.finditer(text))
    names = {formula: f"var{number}" for number, formula in enumerate(formulas, 1)}
    columns: dict[str, list[str]] = {}
    for formula, name in names.items():
        values = [read_formula(formula, variables.names).value(one) for one in drawn]
        shown = [written(one, latex=False, digits=6) for one in values if not isinstance(one, str)]
        if len(shown) < len(values) or any(one.compound for one in shown):
            return None
        columns[name] = ["-" * one.negative + one.digits for one in shown]
    answers = []
    numbers = [one for one in map(item.variant, samples) if isinstance(one, kinds.Number)]
    for number, keys in enumerate(zip(*(one.number_keys for one in numbers), strict=True), 1):
        if not (settings := _tolerance(keys, lose)):
            return None
        columns[f"key{number}"] = [decimal_text(key.value) for key in keys]
        answers.append(f'<answer fraction="100"><text>{{key{number}}}</text>{settings}</answer>')
    if not columns:
        return None
    lose(
        Message(
            "Moodle gets the values of up to {limit} variants, and not their formulas. "
            "It leaves 1x and + -3 as they are.",
            limit=_MOST_VARIANTS,
        )
    )
    texts = [FORMULA.sub(lambda found: f"{{{names[found[1]]}}}", text) for text in item.texts]
    stem, options, explanation = exporting.html_texts(item.with_texts(texts))
    datasets = ["<dataset_definitions>", *_datasets(columns), "</dataset_definitions>"]
    grouped = _grouped(stem), [*map(_grouped, options)], _grouped(explanation)
    return Calculated(grouped, [*answers, *datasets])


def _grouped(html: str) -> str:
    """Moodle takes a wildcard's braces away, and LaTeX needs its own, as in x^{12}."""
    return _LATEX.sub(lambda latex: re.sub(r"\{var[0-9]+\}", r"{\g<0>}", latex[0]), html)


def _tolerance(keys: tuple[NumberKey, ...], lose: exporting.Lose) -> str | None:
    margins = {key.tolerance for key in keys}
    if margins == {0} and any(Fraction(decimal_text(key.value)) != key.value for key in keys):
        lose(exporting.ROUNDED)
        return _SETTINGS.format("0.00001", _RELATIVE)
    if len(margins) == 1:
        return _SETTINGS.format(decimal_text(margins.pop()), _NOMINAL)
    shares = {f"{float(key.tolerance / abs(key.value)):.3g}" for key in keys if key.value}
    return _SETTINGS.format(shares.pop(), _RELATIVE) if len(shares) == 1 else None


def _datasets(columns: dict[str, list[str]]) -> Iterator[str]:
    for name, values in columns.items():
        fields = {
            "status": "private",
            "name": name,
            "distribution": "uniform",
            "minimum": min(values, key=Fraction),
            "maximum": max(values, key=Fraction),
            "decimals": min(max(len(one.partition(".")[2]) for one in values), 10),
        }
        settings = "".join(f"<{tag}><text>{one}</text></{tag}>" for tag, one in fields.items())
        items = "".join(
            f"<dataset_item><number>{number}</number><value>{value}</value></dataset_item>"
            for number, value in enumerate(values, 1)
        )
        yield (
            f"<dataset_definition>{settings}<type>calculated</type>"
            f"<itemcount>{len(values)}</itemcount><dataset_items>{items}</dataset_items>"
            f"<number_of_items>{len(values)}</number_of_items></dataset_definition>"
        )
