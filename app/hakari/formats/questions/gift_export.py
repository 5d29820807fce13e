"""Writes GIFT."""

from collections.abc import Sequence

from hakari.formats.questions.categories import with_categories
from hakari.formats.questions.exporting import (
    Losses,
    decimal_keys,
    html_texts,
    moodle_fractions,
    moodle_patterns,
    truth,
)
from hakari.formats.questions.types import Export
from hakari.messages import Message
from hakari.questions.item import Item

_ESCAPES = str.maketrans({**{sign: "\\" + sign for sign in "\\:#={}~"}, "\n": r"\n", "\r": ""})


def write_gift(items: Sequence[Item], title: str) -> Export:
    losses = Losses(items)
    blocks = [f"// {' '.join(title.split()).replace('[id:', '[id ')}"]
    for category, item in with_categories(items):
        if category:
            blocks.append("$CATEGORY: " + category.replace("\\", "\\\\"))
        blocks.append(_question(item, losses))
    data = ("\n\n".join(blocks) + "\n").encode()
    return Export(data, "text/plain; charset=utf-8", "gift", losses.problems())


def _question(item: Item, losses: Losses) -> str:
    stem, options, explanation = html_texts(item)
    lines = _answers(item, options, losses)
    if explanation:
        lines.append(f"####[html]{_escaped(explanation)}")
    if any("<img" in html for html in (stem, explanation, *options)):
        why = Message("Images are written into the text, and not every system shows those.")
        losses.add(item, why)
    code = item.code.replace("]", r"\]")
    opening = "{#" if item.kind == "number" else "{"
    body = "".join(f"\t{line}\n" for line in lines)
    return f"// [id:{code} ]\n::{_escaped(item.code)}::[html]{_escaped(stem)}{opening}\n{body}}}"


def _answers(item: Item, options: list[str], losses: Losses) -> list[str]:
    if item.kind == "number":
        return [f"={value}:{tolerance}" for value, tolerance in decimal_keys(item, losses)]
    if item.kind == "text":
        return _typed(item, losses)
    if (is_true := truth(item)) is not None:
        return ["TRUE" if is_true else "FALSE"]
    if not item.shuffle:
        losses.add(item, Message("GIFT cannot say that the options must stay in order."))
    signs = [f"~%{fraction}%" for fraction in moodle_fractions(item, losses)]
    if item.kind == "choice":
        signs = ["=" if option.correct else "~" for option in item.options]
        if "~" not in signs:  # with no ~ at all, the answers would have to be typed
            signs[-1] = "~%100%"
    # The marker keeps an option such as "%5%" or "[plain]" from being read as syntax.
    return [
        sign + ("[html]" if html.startswith(("%", "[")) else "") + _escaped(html)
        for sign, html in zip(signs, options, strict=True)
    ]


def _typed(item: Item, losses: Losses) -> list[str]:
    if item.case_sensitive:
        losses.add(item, Message("GIFT cannot say that capitals matter in an answer."))
    patterns = moodle_patterns(item, losses)
    if any("->" in pattern for pattern in patterns):
        losses.add(item, Message("Moodle takes an answer with -> in it for a matching question."))
    return [f"=%100%{'[plain]' * one.startswith('[')}{_escaped(one)}" for one in patterns]


def _escaped(text: str) -> str:
    return text.translate(_ESCAPES)
