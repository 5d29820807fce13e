"""Collects a file's entries as validated items, each with a code of its own."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from hakari.errors import InvalidError, Problem, TooLargeError
from hakari.formats.questions.types import ReadItems
from hakari.messages import Message
from hakari.questions.characters import excerpt, unescape
from hakari.questions.item import parse_item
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

    def add(self, where: str, raw: Mapping[str, Any], *, may_skip: bool = False) -> bool:
        """Validate and keep an item's fields, or list their faults and return False.

        With `may_skip`, its reader found it sound, so a fault is a limit of ours and no error.
        """
        self._check_size()
        if not raw.get("code"):
            raw = {**raw, "code": self.generate_code(raw)}
        try:
            item = parse_item(raw)
        except InvalidError as error:
            if may_skip or all(isinstance(one.why, Unshowable) for one in error.problems):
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

    def generate_code(self, raw: Mapping[str, Any], title: str = "") -> str:
        """The title and a digest of what is asked, as titles like "Question 1" recur.

        The key and the order of the options are left out, so that a file that is sent again
        with a corrected key updates its question.
        """
        options = sorted(
            str(one.get("text", one.get("left")) if isinstance(one, Mapping) else one)
            for name in ("options", "pairs", "sequence")
            if isinstance(raw.get(name), list)
            for one in raw[name]
        )
        asked = "\0".join([str(raw.get("kind")), str(raw.get("stem")), *options])
        code = code_for(title, asked)
        self._generated[code] += 1
        return code if self._generated[code] == 1 else f"{code}-{self._generated[code]}"


def code_for(title: str, content: str) -> str:
    digest = hashlib.sha256(content.encode(errors="replace")).hexdigest()[:10]
    slug = re.sub(r"[\W_]+", "-", title.lower())[:_TITLE_LENGTH].strip("-")
    return f"{slug or 'q'}-{digest}"


def place(line: int, *opening: str) -> Message:
    """An entry's line and its first words, since nobody counts the lines of an exported file."""
    parts = (unescape(_NOT_WORDS.sub(" ", one[:1000])).split() for one in opening)
    text = " / ".join(dict.fromkeys(" ".join(part) for part in parts if part))
    if not text:
        return Message("line {line}", line=line)
    return Message('line {line} ("{words}")', line=line, words=excerpt(text, 50))
