"""The editor's form, and its way to and from an item."""

import re
from dataclasses import dataclass, field, fields
from html import escape
from typing import Any, Self, get_args

from starlette.datastructures import FormData

from hakari.errors import InvalidError, Problem, field_error
from hakari.messages import Message
from hakari.questions.checks import MAX_OPTIONS, OPTION_KINDS
from hakari.questions.item import Content, Item, Option, TextFormat, parse_item
from hakari.questions.markup.sources import STORED_IMAGE
from hakari.questions.numbers import parse_number
from hakari.services.secrets import digest

_LINE_END = re.compile(r"\r\n?")
_FEWEST_ROWS = 4


@dataclass
class OptionRow:
    text: str = ""
    correct: bool = False


@dataclass
class ItemForm:
    """All as it was typed. a, b and c are empty unless they are to be replaced."""

    code: str = ""
    topic: str = ""
    kind: str = "choice"
    stem: str = ""
    text_format: str = "markdown"
    shuffle: bool = True
    answers: str = ""
    tolerance: str = ""
    case_sensitive: bool = False
    wildcards: bool = False
    explanation: str = ""
    difficulty: str = ""
    a: str = ""
    b: str = ""
    c: str = ""
    item_id: str = ""
    version: str = ""
    earlier_answers: str = "auto"
    doubted: str = ""  # a digest of the doubts that were last shown
    meant: str = ""  # the same, once the author has waved them aside
    chosen_image: str = ""  # stored, and not yet placed
    image_alt: str = ""
    image_place: str = "stem"
    options: list[OptionRow] = field(default_factory=list)

    @classmethod
    def of(cls, item: Item, *, item_id: str, version: str) -> Self:
        as_they_are = {"code", "topic", "kind", "stem", "text_format", "explanation"}
        return cls(
            **item.model_dump(include=as_they_are | {"shuffle", "case_sensitive", "wildcards"}),
            options=[OptionRow(option.text, option.correct) for option in item.options],
            answers="\n".join(item.answers),
            tolerance=item.tolerance_text,
            item_id=item_id,
            version=version,
        )

    @classmethod
    def sent(cls, form: FormData) -> Self:
        texts = {name: _unix(text) for name, text in form.items() if isinstance(text, str)}
        values: dict[str, Any] = {
            **{
                one.name: texts[one.name]
                for one in fields(cls)
                if one.type is str and one.name in texts
            },
            **{one.name: one.name in texts for one in fields(cls) if one.type is bool},
        }
        rows = [
            OptionRow(texts[f"option-{number}"], f"right-{number}" in texts)
            for number in range(1, MAX_OPTIONS + 1)
            if f"option-{number}" in texts
        ]
        if not STORED_IMAGE.fullmatch(values.get("chosen_image", "")):
            values["chosen_image"] = ""
        return cls(**values, options=rows)

    def pad(self, *, more: bool = False) -> None:
        """Add the empty rows that the page shows."""
        wanted = min(max(len(self.options) + more, _FEWEST_ROWS), MAX_OPTIONS)
        self.options += [OptionRow() for _ in range(wanted - len(self.options))]

    def add_image(self) -> None:
        """Put the chosen image at the end of the text that image_place names."""
        if self.text_format == "plain":
            why = Message("Plain text cannot show an image. Choose another text format first.")
            raise field_error("image", why)
        if not (alt := " ".join(self.image_alt.split())):
            why = Message("Describe the image.")
            raise field_error("image_alt", why)
        url = self.chosen_image
        markup = f'<img src="{url}" alt="{escape(alt)}">'
        if self.text_format != "html":
            markup = "![{}]({})".format(re.sub(r"[\\\[\]`$<*_&]", r"\\\g<0>", alt), url)
        rows = {f"option-{number}": row for number, row in enumerate(self.options, 1)}
        if self.kind in OPTION_KINDS and (row := rows.get(self.image_place)):
            row.text = f"{row.text} {markup}".lstrip()
        elif self.image_place == "explanation":
            self.explanation = f"{self.explanation}\n\n{markup}".lstrip()
        else:
            self.stem = f"{self.stem}\n\n{markup}".lstrip()
        self.chosen_image = self.image_alt = ""

    def draft(self) -> Content:
        """Whatever there is so far, to be shown and never saved."""
        options = [Option(text=row.text, correct=row.correct) for _, row in self._used_rows()]
        has_options = self.kind in OPTION_KINDS
        return Content.model_validate(
            {
                # A key that is half typed is no number yet.
                "kind": self.kind if has_options else "text",
                "stem": self.stem,
                "text_format": self.text_format
                if self.text_format in get_args(TextFormat)
                else "plain",
                "options": options if has_options else [],
                "answers": [] if has_options else self._answer_lines(),
                "explanation": self.explanation,
            }
        )

    def to_item(self, before: Item | None) -> Item:
        """Faults are named by the form's fields."""
        self.doubted = ""
        try:
            item = parse_item({**self._content(before), **self._parameters(before)})
        except InvalidError as error:
            raise not_saved(list(map(self._at_its_field, error.problems))) from None
        settled = {doubt.why for doubt in before.doubts()} if before else set()
        if new := [doubt for doubt in item.doubts() if doubt.why not in settled]:
            self.doubted = digest(" ".join(doubt.why for doubt in new))
            if self.meant != self.doubted:
                raise not_saved(list(map(self._at_its_field, new)))
        return item

    def _content(self, before: Item | None) -> dict[str, Any]:
        # A browser rewrites line ends, which must not make a new revision of an untouched text.
        as_stored = {_unix(text): text for text in before.texts} if before else {}
        raw: dict[str, Any] = {
            "code": before.code
            if before
            else self.code.strip() or "new",  # one is chosen on saving
            "topic": self.topic,
            "kind": self.kind,
            "stem": as_stored.get(self.stem, self.stem),
            "text_format": self.text_format,
            "shuffle": self.shuffle,
            "explanation": as_stored.get(self.explanation, self.explanation),
        }
        if self.kind in OPTION_KINDS:
            raw["options"] = [
                {"text": as_stored.get(row.text, row.text), "correct": row.correct}
                for _, row in self._used_rows()
            ]
        elif before and self.answers == _unix("\n".join(before.answers)):
            raw["answers"] = before.answers
        else:
            raw["answers"] = self._answer_lines()
        if self.kind == "number":
            raw["tolerance"] = _number(self.tolerance)
        elif self.kind == "text":
            raw.update(case_sensitive=self.case_sensitive, wildcards=self.wildcards)
        return raw

    def _parameters(self, before: Item | None) -> dict[str, Any]:
        given = {
            name: _number(getattr(self, name)) for name in "abc" if getattr(self, name).strip()
        }
        if "b" in given:
            given["provisional"] = False
        if before and given:
            # What is left empty stays as it is, and a guess stays a guess.
            kept = {"a": None if before.provisional else before.a, "c": before.c}
            if "b" not in given and not self.difficulty:
                kept.update(b=before.b, provisional=before.provisional)
            given = kept | given
        return {**given, "difficulty": self.difficulty or None}

    def _used_rows(self) -> list[tuple[int, OptionRow]]:
        rows = enumerate(self.options, 1)
        return [(number, row) for number, row in rows if row.text.strip() or row.correct]

    def _has_a_key(self) -> bool:
        return len(self._used_rows()) > 1 and any(row.correct for row in self.options)

    def _answer_lines(self) -> list[str]:
        return [line.strip() for line in self.answers.split("\n") if line.strip()]

    def _at_its_field(self, problem: Problem) -> Problem:
        where, why = problem.where, problem.why
        if option := re.match(r"options\[(\d+)\]", where):
            where = f"option-{self._used_rows()[int(option[1])][0]}"
        elif where == "options" and not self._has_a_key():
            why = Message("Write at least two options, and tick what is right.")
        elif where == "answers" and not self._answer_lines():
            why = Message("Type the right answer.")
        return Problem(where.partition("[")[0], why)


def not_saved(problems: list[Problem]) -> InvalidError:
    return InvalidError("The question was not saved. See what is marked below.", problems=problems)


def _unix(text: str) -> str:
    return _LINE_END.sub("\n", text)


def _number(text: str) -> float | str | None:
    """Text that is no number is passed on, for the item's checks to say what is wanted."""
    try:
        return float(parse_number(text)) if text.strip() else None
    except (InvalidError, OverflowError):
        return text
