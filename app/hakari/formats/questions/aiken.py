"""Reads Aiken: a question, options lettered A) or A., and a line such as ANSWER: B."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from hakari.errors import InvalidError
from hakari.formats.questions.collector import place
from hakari.formats.questions.drafts import Answer, Draft
from hakari.formats.questions.markup import Text
from hakari.formats.questions.quiz import Quiz
from hakari.formats.questions.types import ItemOptions, ReadItems
from hakari.formats.text import decode, numbered_lines
from hakari.messages import Message
from hakari.questions.characters import excerpt, normal

KEY_LINE = re.compile(r"(?:correct )?(?:answer|正解)\s*+[:：](.*)", re.I)
OPTION_LINE = re.compile(r"([A-Za-zＡ-Ｚ])([.)．）])(.*)")
_FEEDBACK_LINE = re.compile(r"(?:feedback|explanation|解説)\s*+[:：](.*)", re.I)
_LETTERS = re.compile(r"[A-Z]++|[A-Za-z](?:(?:\s*+[,;&、]\s*+|\s++(?:and\s++)?)[A-Za-z])*+")
_TYPE_WORDS = {"multichoice", "truefalse", "shortanswer"}


class _Line(NamedTuple):
    number: int
    text: str


class _Label(NamedTuple):
    position: int
    style: tuple[bool, str]


def read_aiken(data: bytes, name: str, options: ItemOptions) -> ReadItems:
    text, encoding = decode(data, options.encoding)
    lines = [_Line(number, line.strip()) for number, line in numbered_lines(text) if line.strip()]
    for before, line in pairwise(lines):
        if line.text in _TYPE_WORDS and line.number > before.number + 1:
            raise InvalidError(
                'Line {line} names a question type ("{word}"), so this is an extension of Aiken '
                "that only its own converter reads. Convert the file to Moodle XML first.",
                line=line.number,
                word=line.text,
            )
    quiz = Quiz("aiken", encoding)
    for entry in _entries(lines):
        quiz.take(place(*entry[0]), partial(_question, entry))
    return quiz.finish()


def _entries(lines: list[_Line]) -> Iterator[list[_Line]]:
    """Each question's lines. One ends at its key, or where the next starts if it has none."""
    entry: list[_Line] = []
    has_key = False
    for line in lines:
        if has_key and not _FEEDBACK_LINE.match(line.text):
            yield from _split_unfinished(entry)
            entry, has_key = [], False
        entry.append(line)
        has_key = has_key or bool(KEY_LINE.match(line.text))
    if entry:
        yield from _split_unfinished(entry)


def _split_unfinished(lines: list[_Line]) -> Iterator[list[_Line]]:
    labels = [_label(line) for line in lines]
    firsts = [at for at, label in enumerate(labels) if label and label.position == 0]
    start = 0
    for first, following in pairwise(firsts):
        # Statements that are lettered in another style than the options belong to the stem.
        style, end = (labels[following] or _Label(0, (False, ""))).style, first
        while labels[end] == (end - first, style) and end < following:
            end += 1
        if end - first > 1 and end < following:
            yield lines[start:end]
            start = end
    has_no_stem = firsts[-1:] == [start] and start < len(lines) - 1
    if has_no_stem and KEY_LINE.match(lines[-1].text) and lines[-1].number > lines[-2].number + 1:
        yield lines[start:-1]  # stray options, and apart from them a stray key
        start = len(lines) - 1
    yield lines[start:]


def _label(line: _Line) -> _Label | None:
    option = OPTION_LINE.match(line.text)
    if not option:
        return None
    letter = normal("NFKC", option[1])
    return _Label(ord(letter.upper()) - ord("A"), (letter.isupper(), option[2]))


def _question(lines: list[_Line]) -> Draft:
    feedback = [found[1] for line in lines if (found := _FEEDBACK_LINE.match(line.text))]
    lines = [line for line in lines if not _FEEDBACK_LINE.match(line.text)]
    firsts = [at for at, line in enumerate(lines) if (one := _label(line)) and not one.position]
    if firsts == [0]:
        raise InvalidError("The options have no question before them. Write it above option A.")
    key = KEY_LINE.match(lines[-1].text) if lines else None
    if not key:
        raise InvalidError("The question has no key. End it with a line such as ANSWER: B.")
    if not firsts:
        raise InvalidError(
            "The key has no options before it. Write the question, then its options as A) and B)."
        )
    stem, options = lines[: firsts[-1]], _options(lines[firsts[-1] : -1])
    right = _positions(key[1].strip(), options)
    draft = Draft(
        "multi" if len(right) > 1 else "choice",
        [Answer(Text(text), position in right) for position, text in enumerate(options)],
        stem=[Text("\n".join(line.text for line in stem))],
        feedback=[Text(text.strip()) for text in feedback],
    )
    if stem[-1].number - stem[0].number >= len(stem):
        draft.notes.append(
            Message(
                "Lines {first} to {last} were all read as the question's text.",
                first=stem[0].number,
                last=stem[-1].number,
            )
        )
    return draft


def _options(lines: list[_Line]) -> list[str]:
    options: list[list[str]] = []
    for line in lines:
        label = _label(line)
        if label and label.position == len(options):
            options.append([line.text[2:].strip()])
        elif label or line is lines[-1]:
            raise InvalidError(
                "Line {line} should be option {letter}, or the key. "
                "Letter the options in order, and keep each on one line.",
                line=line.number,
                letter=chr(ord("A") + len(options)),
            )
        else:
            options[-1].append(line.text)
    return [" ".join(parts) for parts in options]


def _positions(key: str, options: list[str]) -> set[int]:
    """The key may be letters, an option's text, or a letter with its option's text."""
    plain = normal("NFKC", key).rstrip(".)")
    if len(plain) > 1 and options.count(key) == 1 and not _LETTERS.fullmatch(plain):
        return {options.index(key)}
    if (label := _label(_Line(0, key))) and key[2:].strip() in options[label.position :][:1]:
        return {label.position}
    if _LETTERS.fullmatch(plain):
        letters = re.findall("[A-Z]", re.sub(r"\band\b", "", plain).upper())
        positions = {ord(letter) - ord("A") for letter in letters}
        is_text_too = len(letters) > 1 and key in options
        if max(positions) < len(options) and not is_text_too:
            return positions
        if max(positions) >= len(options) and len(letters) > 1 and options.count(key) == 1:
            return {options.index(key)}
    raise InvalidError(
        'The key "{key}" does not name one of the options. Give its letter, from A to {last}.',
        key=excerpt(key),
        last=chr(ord("A") + len(options) - 1),
    )
