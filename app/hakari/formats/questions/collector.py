"""Gathers a file's entries as checked items, each with a code of its own."""

import hashlib
import re
from collections import Counter
from collections.abc import Mapping
from typing import Any

from hakari.errors import InvalidError, Problem, TooLargeError
from hakari.formats.questions.types import ReadItems
from hakari.messages import Message
from hakari.questions.item import parse_item
from hakari.questions.markup.checks import Unshowable

MAX_ENTRIES = 100_000
_TITLE_LENGTH = 32
_ABOUT_OTHER_OPTIONS = re.compile(
    r"(?i:\b(?:all|none|both|neither|any) (?:of )?(?:the )?(?:\w+ )?above\b|\banteriores\b)"
    r"|上記|以上(?:の|すべて|全て|都|均)"
    r"|^(?:<p>)?(?i:both |only )?[A-F](?:, [A-F])*,?(?: and | & |と)[A-F]\b"
)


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
        self._made_up: Counter[str] = Counter()

    def add(self, where: str, raw: Mapping[str, Any], *, title: str = "") -> bool:
        """Take an ITEM, or list its faults and return False. It may lack a code."""
        self._check_size()
        if not raw.get("code"):
            raw = {**raw, "code": self._make_up_code(raw, title)}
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
        order_is_open = item.options and raw.get("shuffle") is None and self.read.format != "json"
        if order_is_open and any(_ABOUT_OTHER_OPTIONS.search(one.text) for one in item.options):
            item = item.model_copy(update={"shuffle": False})
            self.note(where, Message("One option refers to others, so they stay in order."))
        self.read.items.append(item)
        return True

    def has_code(self, code: str) -> bool:
        return code in self._places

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

    def _make_up_code(self, raw: Mapping[str, Any], title: str) -> str:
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
        self._made_up[code] += 1
        return code if self._made_up[code] == 1 else f"{code}-{self._made_up[code]}"
