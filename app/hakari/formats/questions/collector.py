"""Collects a file's entries as validated items, each with a code of its own."""

import hashlib
import re
from collections import Counter
from collections.abc import Callable, Mapping
from html import unescape
from typing import Any

from hakari.errors import InvalidError, Problem, TooLargeError
from hakari.formats.questions.drafts import (
    OPTION_KINDS,
    Draft,
    check_count,
    check_credits,
    is_right,
    number_key,
    text_key,
)
from hakari.formats.questions.markup import (
    Embedder,
    Text,
    check_length,
    common_format,
    in_format,
    is_blank,
    joined,
    words,
)
from hakari.formats.questions.types import ReadItems, UnusableError
from hakari.messages import Message
from hakari.questions.characters import excerpt
from hakari.questions.item import MAX_TOPIC_LENGTH, parse_item
from hakari.questions.markup.checks import Unshowable

MAX_ENTRIES = 100_000
_TITLE_LENGTH = 32
_ABOUT_OTHER_OPTIONS = re.compile(
    r"(?i:\b(?:all|none|both|neither|any) (?:of )?(?:the )?(?:\w+ )?above\b|\banteriores\b)"
    r"|上記|以上(?:の|すべて|全て|都|均)"
    r"|^(?:<p>)?(?i:both |only )?[A-F](?:, [A-F])*,?(?: and | & |と)[A-F]\b"
)

# Tags, and GIFT's format and answers.
_NOT_WORDS = re.compile(r"</?[a-z][^<>]*+>|\[(?:html|markdown|plain|moodle)\]|\{\s*+(?:[=~#}].*|$)")
_PARAGRAPH = re.compile(r"<p(?: [^<>]*+)?>")


def check_entry_count(count: int) -> None:
    if count > MAX_ENTRIES:
        raise TooLargeError(
            "The file has more than {limit} entries. Split it into smaller files.",
            limit=MAX_ENTRIES,
        )


class Collector:
    """Takes each entry with its place, such as "line 40". The outcome builds up in `read`."""

    def __init__(self, format: str, encoding: str | None = None) -> None:
        self.read = ReadItems(format, encoding)
        self._places: dict[str, str] = {}
        self._generated: Counter[str] = Counter()

    def add(self, where: str, raw: Mapping[str, Any], *, title: str = "") -> bool:
        """Validate and keep an item's fields, or list their faults and return False."""
        self._check_size()
        if not raw.get("code"):
            raw = {**raw, "code": self._generate_code(raw, title)}
        try:
            item = parse_item(raw)
        except InvalidError as error:
            if all(isinstance(problem.why, Unshowable) for problem in error.problems):
                self.skip(where, error.problems[0].why)
                return False
            for problem in error.problems:
                self.error(Message("{place}, {part}", place=where, part=problem.where), problem.why)
            return False
        if item.code in self._places:
            why = Message(
                'The code "{code}" is already used at {place}. Give each question its own code.',
                code=item.code,
                place=self._places[item.code],
            )
            self.error(where, why)
            return False
        self._places[item.code] = where
        # JSON leaves out what is the default; other files may have no way to say.
        order_is_open = raw.get("shuffle") is None and self.read.format != "json"
        if order_is_open and any(_ABOUT_OTHER_OPTIONS.search(text) for text in item.option_texts):
            item = item.model_copy(update={"shuffle": False})
            self.note(where, Message("One option refers to others, so they stay in order."))
        self.read.items.append(item)
        return True

    def skip(self, where: str, why: str) -> None:
        self._check_size()
        self.read.skipped.append(Problem(where, why))

    def error(self, where: str, why: str) -> None:
        self._check_size()
        self.read.errors.append(Problem(where, why))

    def note(self, where: str, why: str) -> None:
        self.read.notes.append(Problem(where, why))

    def _check_size(self) -> None:
        read = self.read
        check_entry_count(len(read.items) + len(read.skipped) + len(read.errors) + 1)

    def _generate_code(self, raw: Mapping[str, Any], title: str) -> str:
        """The title and a digest of what is asked, as titles like "Question 1" recur.

        The key and the order of the options are left out, so that a file that is sent again
        with a corrected key updates its question.
        """
        given = raw["options"] if isinstance(raw.get("options"), list) else []
        options = sorted(str(one.get("text")) for one in given if isinstance(one, Mapping))
        asked = "\0".join([str(raw.get("kind")), str(raw.get("stem")), *options])
        digest = hashlib.sha256(asked.encode(errors="replace")).hexdigest()[:10]
        slug = re.sub(r"[\W_]+", "-", title.lower())[:_TITLE_LENGTH].strip("-")
        code = f"{slug or 'q'}-{digest}"
        self._generated[code] += 1
        return code if self._generated[code] == 1 else f"{code}-{self._generated[code]}"


def place(line: int, *opening: str) -> Message:
    """An entry's line and its first words, since nobody counts the lines of an exported file."""
    parts = (unescape(_NOT_WORDS.sub(" ", one[:1000])).split() for one in opening)
    text = " / ".join(dict.fromkeys(" ".join(part) for part in parts if part))
    if not text:
        return Message("line {line}", line=line)
    return Message('line {line} ("{words}")', line=line, words=excerpt(text, 50))


class Quiz(Collector):
    """A collector for the formats whose readers give drafts."""

    def __init__(self, format: str, encoding: str | None = None) -> None:
        super().__init__(format, encoding)
        self.embedder = Embedder()
        self._firsts: dict[object, str] = {}

    def take(self, where: str, read_draft: Callable[[], Draft]) -> None:
        """Add the entry, skip it if it raises UnusableError, or list its InvalidError."""
        try:
            draft = read_draft()
            raw = self._item(draft)
        except UnusableError as error:
            self.skip(where, error.message)
            return
        except InvalidError as error:
            self.error(where, error.message)
            return
        # Moodle's ID numbers are unique only within a category.
        if draft.code and draft.code not in self._places:
            raw["code"] = draft.code
        # A course's export has a bank's question again in each quiz that uses it.
        options = frozenset((one["text"], one["correct"]) for one in raw.get("options", ()))
        asked = raw["kind"], raw["stem"], options, *raw.get("answers", ()), raw.get("tolerance")
        if asked in self._firsts and self.read.format == "qti" and not draft.code:
            why = Message("It repeats {place}, so it was taken once.", place=self._firsts[asked])
            self.note(where, why)
        elif self.add(where, raw, title=draft.code or draft.title):
            self._firsts.setdefault(asked, where)
            for note in dict.fromkeys(draft.notes):
                self.note(where, note)

    def _item(self, draft: Draft) -> dict[str, Any]:
        check_count(draft.answers)
        of_answers = (text for one in draft.answers for text in (one.text, *one.feedback))
        for text in (*draft.stem, *draft.feedback, *of_answers):
            check_length(text.text)
        stem = [self.embedder.embed(text) for text in draft.stem if not is_blank(text)]
        has_options = draft.kind in OPTION_KINDS
        _drop_blank_answers(draft)
        if has_options and len(draft.answers) < 2:
            raise InvalidError("The question has fewer than two options. Add another.")
        options = [self.embedder.embed(one.text) for one in draft.answers] if has_options else []
        check_credits(draft)
        explanation = self._explanation(draft)
        format = common_format([*stem, *options, *explanation])
        raw: dict[str, Any] = {
            "kind": draft.kind,
            "stem": joined(stem, format),
            "text_format": format,
            "explanation": joined(explanation, format) or None,
            "topic": " ".join(draft.topic.split())[-MAX_TOPIC_LENGTH:] or None,
        }
        if not has_options:
            return raw | (number_key if draft.kind == "number" else text_key)(draft)
        raw["shuffle"] = draft.shuffle
        raw["options"] = [
            {"text": in_format(text, format, inline=True), "correct": is_right(draft, answer)}
            for text, answer in zip(options, draft.answers, strict=True)
        ]
        return raw

    def _explanation(self, draft: Draft) -> list[Text]:
        """The general feedback, then each answer's below its name."""
        parts = [text for text in draft.feedback if not is_blank(text)]
        explained = [
            (answer, feedback)
            for answer in draft.answers
            if answer.text.text != "*"
            and (feedback := [text for text in answer.feedback if not is_blank(text)])
        ]
        for answer, feedback in explained:
            if len(explained) > 1 or not is_right(draft, answer):
                feedback = _labelled(answer.text, feedback)
            parts += feedback
        left_out: list[str] = []
        parts = [self.embedder.embed(text, left_out) for text in parts]
        for why in left_out:
            draft.notes.append(Message("Part of the explanation was left out. {why}", why=why))
        return [text for text in dict.fromkeys(parts) if not is_blank(text)]


def _drop_blank_answers(draft: Draft) -> None:
    blank = [answer for answer in draft.answers if is_blank(answer.text)]
    if not blank:
        return
    if draft.kind in OPTION_KINDS and any(is_right(draft, answer) for answer in blank):
        raise InvalidError("An option that is marked as right is blank. Fill it in.")
    draft.answers = [answer for answer in draft.answers if not is_blank(answer.text)]
    draft.notes.append(Message("Blank answers were left out: {count}.", count=len(blank)))


def _labelled(answer: Text, feedback: list[Text]) -> list[Text]:
    # In words only: an option's images would count twice towards the item's size.
    name = excerpt(words(answer), 100)
    name = name.replace("\\", "\\\u2060").replace("$", r"\$")  # neither may open a formula
    first, *rest = feedback
    if not name:
        return feedback
    if first.format == "plain":
        return [first._replace(text=f"{name}: {first.text}"), *rest]
    if first.format == "html":
        label = in_format(Text(f"{name}:"), "html", inline=True)
        at = opening.end() if (opening := _PARAGRAPH.match(first.text)) else 0
        return [first._replace(text=f"{first.text[:at]}{label} {first.text[at:]}"), *rest]
    return [Text(f"{name}:"), *feedback]
