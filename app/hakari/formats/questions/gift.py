"""Reads and writes GIFT, Moodle's text format."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise

from hakari.errors import InvalidError
from hakari.formats.questions import drafts, exporting, gift_syntax
from hakari.formats.questions.collector import place
from hakari.formats.questions.drafts import Answer, Draft, unsupported
from hakari.formats.questions.exporting import Losses
from hakari.formats.questions.gift_syntax import Block, Source, unescaped
from hakari.formats.questions.markup import Text, check_length, declared_text
from hakari.formats.questions.moodle.categories import ALL_OR_NOTHING, topic_of, with_categories
from hakari.formats.questions.quiz import Quiz
from hakari.formats.questions.types import Export, ItemOptions, ReadItems, UnusableError
from hakari.formats.text import decode
from hakari.messages import Message
from hakari.questions import kinds
from hakari.questions.item import Item
from hakari.questions.numbers import parse_number

_TITLE = re.compile(r"::((?:\\.|[^\\:]|:(?!:))*+)::", re.S)
_FORMAT = re.compile(r"\[(html|markdown|plain|moodle)\]")
_WEIGHT = re.compile(r"%\s*+([-+]?\d{1,3}(?:[.,]\d{0,20})?)\s*+%")
_ORDERING = re.compile(r">[0-9]*+(?: [\w ]*+)?\n")  # with settings, as in >3 ALL VERTICAL
_TRUTH = {"T": True, "TRUE": True, "F": False, "FALSE": False}
_LOOKS_LIKE_ANSWERS = re.compile(r"\{\s*+(?:[=~#]|(?:T|F|TRUE|FALSE)\s*+[#}]|\d*+:\w++:)", re.I)
_ONLY_PUNCTUATION = re.compile(r"""[\s.;"。]*+""")

_ESCAPES = str.maketrans({**{sign: "\\" + sign for sign in "\\:#={}~"}, "\n": r"\n", "\r": ""})


def read_gift(data: bytes, name: str, options: ItemOptions) -> ReadItems:
    text, encoding = decode(data, options.encoding)
    quiz = Quiz("gift", encoding)
    for block in gift_syntax.blocks(text):
        quiz.take(
            place(block.line, *" ".join(block.lines[:3]).split("::", 2)), partial(_question, block)
        )
    return quiz.finish()


def _question(block: Block) -> Draft:
    text = "\n".join(block.lines).strip()
    check_length(text)
    title = _TITLE.match(text)
    source = Source.of(text[title.end() :] if title else text).strip()
    format = marked[1] if (marked := _FORMAT.match(source.text)) else "moodle"
    if gift_syntax.brace_groups(source):
        draft = _with_answers(source, format)
    else:
        draft = Draft("description", stem=[_text(source.text, format)])
    draft.title = unescaped(title[1]) if title else ""
    draft.code, draft.topic = block.code, topic_of(block.category)
    draft.partial_credit = draft.kind == "multi" and f"[tag:{ALL_OR_NOTHING}]" not in block.comment
    return draft


def _with_answers(source: Source, format: str) -> Draft:
    start, end = _answer_block(source)
    after, late_feedback = source[end:].split("####")
    answers, feedback = source[start + 1 : end - 1].split("####")
    draft = _answers(answers, format)

    stem = source.text[:start]
    is_true_false = answers.split("#")[0].text.upper() in _TRUTH
    is_complete = stem.rstrip().endswith((".", "?", "!", "。", "？", ">")) or is_true_false
    if after.text and not (is_complete and _ONLY_PUNCTUATION.fullmatch(after.text)):
        stem += drafts.GAP + source.text[end:][: len(source.syntax[end:].partition("####")[0])]
    draft.stem = [_text(stem, format)]
    draft.feedback = [_text(part.text, format) for part in (feedback, late_feedback)]
    return draft


def _answer_block(source: Source) -> tuple[int, int]:
    groups = gift_syntax.brace_groups(source)
    likely = [group for group in groups if _LOOKS_LIKE_ANSWERS.match(source.syntax, group[0])]
    if len(likely) > 1 or any(source.syntax[start + 1] in "0123456789:" for start, _ in likely):
        raise UnusableError(
            "GIFT has no questions with several gaps (cloze): export those as Moodle XML. "
            "If these are separate questions, put a blank line between them."
        )
    if not likely and not source.syntax[groups[-1][0] + 1 : groups[-1][1] - 1].strip():
        raise unsupported(drafts.ESSAY)
    if not likely and len(groups) > 1:
        raise InvalidError(
            "It is not clear which braces hold the answers. Start each answer with = or ~, "
            "and write \\{{ or \\}} for a brace that is text."
        )
    return (likely or groups)[0]


def _answers(block: Source, format: str) -> Draft:
    if not block.text:
        raise unsupported(drafts.ESSAY)
    word, feedback = block.split("#")
    if word.text.upper() in _TRUTH:
        if_wrong, if_right = ([_text(part.text, format)] for part in feedback.split("#"))
        is_true = _TRUTH[word.text.upper()]
        return drafts.true_false(is_true, {is_true: if_right, not is_true: if_wrong})
    if _ORDERING.match(block.text):
        lines = block.text.splitlines()[1:]
        return drafts.sequence(_text(line, format) for line in lines if line.strip())
    notes: list[Message] = []
    if block.syntax.startswith("#"):
        parts = gift_syntax.split_answers(block[1:].strip(), notes)
        return Draft("number", [_number(part, format) for part in parts], notes=notes)
    parts = gift_syntax.split_answers(block, notes)
    if any(part.syntax.startswith("~") for part in parts):
        single = any(part.syntax.startswith("=") for part in parts)
        options = [_option(part, format) for part in parts]
        return Draft("choice" if single else "multi", options, notes=notes)
    unweighted = (part for part in parts if not _WEIGHT.match(part.syntax, 1))
    if "=" in block.syntax and any("->" in part.split("#")[0].syntax for part in unweighted):
        if any(part.syntax.count("->") > 1 for part in parts):  # every = counts, as in Moodle
            starts = [sign.start() for sign in re.finditer("=|$", block.syntax)]
            parts, notes = [block[start:end] for start, end in pairwise(starts)], []
        return Draft("match", pairs=[_pair(part, format) for part in parts], notes=notes)
    if not block.syntax.startswith("="):
        notes.append(Message("The text between the braces was read as the answer to type."))
    answers = [_typed(part, format) for part in parts]
    return Draft("text", answers, wildcards=True, notes=notes)


def _split_answer(part: Source, format: str, unsigned: float) -> tuple[str, float, list[Text]]:
    """An answer's text, credit and feedback. `unsigned` is the credit if it has no = or ~."""
    credit = {"=": 1.0, "~": 0.0}.get(part.syntax[:1], unsigned)
    body = part[1:].strip() if part.syntax.startswith(("=", "~")) else part
    if weight := _WEIGHT.match(body.syntax):
        credit, body = float(weight[1].replace(",", ".")) / 100, body[weight.end() :]
    answer, feedback = body.split("#")
    return answer.text, credit, [_text(feedback.text, format)] if feedback.text else []


def _option(part: Source, format: str) -> Answer:
    text, credit, feedback = _split_answer(part, format, unsigned=0)
    return Answer(_text(text, format), credit, feedback)


def _pair(part: Source, format: str) -> tuple[Text, Text]:
    body = part[1:] if part.syntax.startswith("=") else part
    if "->" not in body.syntax:
        raise InvalidError("Each pair of a matching question needs a ->, as in =Peru -> Lima.")
    left, right = body.split("->")
    return _text(left.text, format), declared_text(unescaped(right.text), "")


def _typed(part: Source, format: str) -> Answer:
    text, credit, feedback = _split_answer(part, format, unsigned=1)
    return Answer(_text(text, "plain")._replace(format="plain"), credit, feedback)


def _number(part: Source, format: str) -> Answer:
    text, credit, feedback = _split_answer(part, format, unsigned=1)
    if text.rstrip(":0 ") == "*" or (not text and not credit):
        return Answer(Text("*"), credit)
    if ".." in text:
        low, high = map(parse_number, text.split("..", 1))
        answer = drafts.range_answer(low, high, credit)
    else:
        value, _, tolerance = text.partition(":")
        answer = drafts.written_answer(value, credit, tolerance)
    return replace(answer, feedback=feedback)


def _text(text: str, format: str) -> Text:
    if marked := _FORMAT.match(text):
        text, format = text[marked.end() :], marked[1]
    return declared_text(unescaped(text), format)


def write_gift(items: Sequence[Item], title: str) -> Export:
    losses = Losses()
    blocks = [f"// {' '.join(title.split()).replace('[id:', '[id ')}"]
    for category, item in with_categories(exporting.writable(items, losses, "match")):
        if category:
            blocks.append("$CATEGORY: " + category.replace("\\", "\\\\"))
        blocks.append(_write_question(exporting.one_variant(item, losses.of(item)), losses))
    data = ("\n\n".join(blocks) + "\n").encode()
    return Export(data, "text/plain; charset=utf-8", "gift", losses.problems())


def _write_question(item: Item, losses: Losses) -> str:
    stem, options, explanation = exporting.html_texts(item)
    lines = _write_answers(item, options, losses)
    if explanation:
        lines.append(f"####[html]{_escaped(explanation)}")
    if any(re.search("<img|<audio", html) for html in (stem, explanation, *options)):
        why = Message(
            "Images and sounds are written into the text, and not every system shows those."
        )
        losses.add(item, why)
    code = item.code.replace("]", r"\]")
    opening = "{#" if isinstance(item, kinds.Number) else "{"
    body = "".join(f"\t{line}\n" for line in lines)
    tag = f" [tag:{ALL_OR_NOTHING}]" * exporting.is_all_or_nothing(item)
    return (
        f"// [id:{code} ]{tag}\n::{_escaped(item.code)}::[html]{_escaped(stem)}{opening}\n{body}}}"
    )


def _write_answers(item: Item, options: list[str], losses: Losses) -> list[str]:
    if isinstance(item, kinds.Number):
        return [
            f"={value}:{tolerance}"
            for value, tolerance in exporting.decimal_keys(item, losses.of(item))
        ]
    if isinstance(item, kinds.Text):
        return _write_typed(item, losses.of(item))
    if isinstance(item, kinds.Match):
        pairs = exporting.moodle_pairs(item, losses.of(item))
        return [f"={_option_text(left)} -> {_escaped(right)}" for left, right in pairs]
    assert isinstance(item, kinds.Options)
    if (is_true := exporting.true_false_key(item)) is not None:
        return ["TRUE" if is_true else "FALSE"]
    if not item.shuffle:
        losses.add(item, Message("GIFT cannot say that the options must stay in order."))
    signs = [f"~%{fraction}%" for fraction in exporting.moodle_fractions(item, losses.of(item))]
    if item.kind == "choice":
        signs = ["=" if option.correct else "~" for option in item.options]
        if "~" not in signs:  # with no ~ at all, the answers would have to be typed
            signs[-1] = "~%100%"
    return [sign + _option_text(html) for sign, html in zip(signs, options, strict=True)]


def _option_text(html: str) -> str:
    """The marker keeps an option such as "%5%" or "[plain]" from being read as syntax."""
    return ("[html]" if html.startswith(("%", "[")) else "") + _escaped(html)


def _write_typed(item: kinds.Text, lose: exporting.Lose) -> list[str]:
    if item.case_sensitive:
        lose(Message("GIFT cannot say that capitals matter in an answer."))
    patterns = exporting.moodle_patterns(item, lose)
    if any("->" in pattern for pattern in patterns):
        lose(Message("Moodle takes an answer with -> in it for a matching question."))
    return [f"=%100%{'[plain]' * one.startswith('[')}{_escaped(one)}" for one in patterns]


def _escaped(text: str) -> str:
    return text.translate(_ESCAPES)
