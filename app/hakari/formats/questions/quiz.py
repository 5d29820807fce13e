"""Turns the drafts of a quiz file into items, each with its passage."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from hakari.errors import InvalidError
from hakari.formats.questions import drafts, passages
from hakari.formats.questions.collector import Collector, check_entry_count, code_for
from hakari.formats.questions.drafts import OPTION_KINDS, Draft, is_right, with_slots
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
from hakari.questions.characters import excerpt, unescape
from hakari.questions.content import Json
from hakari.questions.item import MAX_TOPIC_LENGTH, TextFormat, parse_item

_PARAGRAPH = re.compile(r"<p(?: [^<>]*+)?>")
_OWN_PASSAGE = re.compile(rf'<div class="{drafts.PASSAGE_CLASS}" (?:title|label)="([^"]*+)">')
_OWN_QUESTION = f'</div><div class="{drafts.QUESTION_CLASS}">'
_MOST_VALUE_SETS = 200  # that are tried one by one
_LONG_PASSAGE = 20_000
_IN_PARTS = ("gaps", "match", "order")


class _Passage:
    def __init__(self, texts: list[Text]) -> None:
        self.texts, self._format = texts, common_format(texts)
        self._text = joined(texts, self._format)
        self._code = code_for("passage", self._text)
        self.opening = excerpt(words(texts[0]), 40)
        self.is_given = False

    def field(self, code: str, item_format: TextFormat) -> Json:
        """A long one, as with a recording, goes with its first question only."""
        if self.is_given and len(self._text) > _LONG_PASSAGE:
            return {"code": code or self._code}
        own_format = None if self._format == item_format else self._format
        return {"code": code or self._code, "text": self._text, "text_format": own_format}


class Quiz(Collector):
    """A collector for the formats whose readers give drafts."""

    def __init__(self, format: str, encoding: str | None = None) -> None:
        super().__init__(format, encoding)
        self.embedder = Embedder()
        self._firsts: dict[str, str] = {}
        self._waiting: list[tuple[str, Draft | InvalidError | UnusableError]] = []
        self._topic = ""
        self._passages: dict[tuple[Text, ...], _Passage | None] = {}

    def take(self, where: str, read_draft: Callable[[], Draft]) -> None:
        """Add the entry, skip it if it raises UnusableError, or list its InvalidError.

        That waits for the end of its topic, any part of which may hold its passage.
        """
        check_entry_count(len(self._waiting) + 1)
        try:
            draft = read_draft()
        except (InvalidError, UnusableError) as error:
            self._waiting.append((where, error.with_traceback(None)))
            return
        if draft.topic != self._topic:
            self.finish()
        self._topic = draft.topic
        self._waiting.append((where, draft))

    def finish(self) -> ReadItems:
        waiting, self._waiting = self._waiting, []
        found = passages.attach([entry for _, entry in waiting if isinstance(entry, Draft)])
        for where, entry in waiting:
            with self._reporting_faults(where):
                if not isinstance(entry, Draft):
                    raise entry
                if entry.kind != "description":
                    self._add(where, entry, found.get(id(entry)))
                elif id(entry) in found:
                    self.note(where, Message("It is the passage of the questions about it."))
                else:
                    raise drafts.unsupported(drafts.DESCRIPTION)
        return self.read

    @contextmanager
    def _reporting_faults(self, where: str) -> Iterator[None]:
        try:
            yield
        except UnusableError as error:
            self.skip(where, error.message)
        except InvalidError as error:
            self.error(where, error.message)

    def _add(self, where: str, draft: Draft, description: Draft | None) -> None:
        name = _split_own_passage(draft)
        if not name and passages.is_instruction(draft.passage):
            draft.stem, draft.passage = [*draft.passage, *draft.stem], []
        passage = self._passage(description.stem if description else draft.passage)
        stem = self._embedded(draft.stem)
        raw = self._item(draft, stem)
        if passage:
            raw["passage"] = passage.field(name, raw["text_format"])
        if passage and description:
            why = Message('It seems to be about "{text}", now its passage.', text=passage.opening)
            draft.notes.append(why)
        # A course's export has a bank's question again in each quiz that uses it.
        asked = _asked(raw) if self.read.format == "qti" else ""
        if asked and asked in self._firsts and not draft.code:
            why = Message("It repeats {place}, so it was taken once.", place=self._firsts[asked])
            self.note(where, why)
            return
        # Moodle's ID numbers are unique only within a category.
        raw["code"] = draft.code
        if not draft.code or draft.code in self._places:
            # A guess at the passage must not change the code.
            whole = [*passage.texts, *stem] if passage and not description else stem
            stated = {"stem": joined(whole, common_format(whole))} if whole is not stem else {}
            raw["code"] = self.generate_code(raw | stated, draft.code or draft.title)
        is_added = self.add(where, raw, may_skip=draft.kind in _IN_PARTS or bool(draft.variables))
        if not is_added and draft.variables and (sound := _with_sound_values(raw, draft)):
            self.read.skipped.pop()
            is_added = self.add(where, sound, may_skip=True)
        if is_added:
            self._firsts.setdefault(asked, where)
            if passage:
                passage.is_given = True
            of_gaps = (note for gap in draft.gaps for note in gap.notes)
            for note in dict.fromkeys([*draft.notes, *of_gaps]):
                self.note(where, note)

    def _passage(self, texts: list[Text]) -> _Passage | None:
        if (key := tuple(texts)) not in self._passages:
            embedded = self._embedded(texts)
            self._passages[key] = _Passage(embedded) if embedded else None
        return self._passages[key]

    def _embedded(self, texts: list[Text]) -> list[Text]:
        for text in texts:
            check_length(text.text)
        return [self.embedder.embed(text) for text in texts if not is_blank(text)]

    def _item(self, draft: Draft, stem: list[Text]) -> Json:
        drafts.check_count(draft.gaps)
        shown = [text for part in (draft, *draft.gaps) for text in self._prepare(part)]
        explanation = self._explanation(draft)
        format = common_format([*stem, *shown, *explanation])
        raw: Json = {
            "stem": joined(stem, format),
            "explanation": joined(explanation, format) or None,
            **_key(draft, format),
        }
        if draft.variables:
            raw = _with_slots(raw) | {"variables": draft.variables}
        elif draft.gaps:
            raw["stem"] = with_slots(raw["stem"])
        topic = " ".join(draft.topic.split())[-MAX_TOPIC_LENGTH:] or None
        return raw | {"text_format": format, "topic": topic}

    def _prepare(self, draft: Draft) -> list[Text]:
        """Check the key of a question or a gap. Gives the texts that it shows, images embedded."""
        drafts.check_count([*draft.answers, *draft.pairs])
        of_answers = (text for one in draft.answers for text in (one.text, *one.feedback))
        for text in (*draft.feedback, *of_answers, *(one for pair in draft.pairs for one in pair)):
            check_length(text.text)
        embed = self.embedder.embed
        draft.pairs = [(embed(left), embed(right)) for left, right in draft.pairs]
        if draft.kind in ("gaps", "match"):
            return [text for pair in draft.pairs for text in pair if not is_blank(text)]
        _drop_blank_answers(draft)
        if draft.kind in OPTION_KINDS and len(draft.answers) < 2:
            raise InvalidError("The question has fewer than two options. Add another.")
        if is_shown := draft.kind in (*OPTION_KINDS, "order"):
            for answer in draft.answers:
                answer.text = embed(answer.text)
        drafts.check_credits(draft)
        return [answer.text for answer in draft.answers if is_shown]

    def _explanation(self, draft: Draft) -> list[Text]:
        """The general feedback, then each answer's below its name."""
        parts = [text for text in draft.feedback if not is_blank(text)]
        explained = [
            (answer, feedback)
            for part in (draft, *draft.gaps)
            for answer in part.answers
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


def _split_own_passage(draft: Draft) -> str:
    """Take out the passage that an export of ours put above the question, and give its code."""
    first = draft.stem[0] if draft.stem else Text("")
    if not (own := _OWN_PASSAGE.match(first.text)) or _OWN_QUESTION not in first.text:
        return ""
    passage, _, stem = first.text[own.end() :].removesuffix("</div>").partition(_OWN_QUESTION)
    draft.passage, draft.stem[0] = [first._replace(text=passage)], first._replace(text=stem)
    return unescape(own[1])


def _with_sound_values(raw: Json, draft: Draft) -> Json | None:
    """Without the sets of values for which the key fails or two options coincide."""
    names, rows = next(iter(draft.variables.items()))
    if not isinstance(rows, list):
        return None
    sound = []
    for row in rows[:_MOST_VALUE_SETS]:
        with suppress(InvalidError):
            parse_item(raw | {"variables": {names: [row]}, "passage": None})
            sound.append(row)
    why = Message(
        "Sets of values were left out, as the key fails or two options coincide: {count}.",
        count=min(len(rows), _MOST_VALUE_SETS) - len(sound),
    )
    draft.notes.append(why)
    return raw | {"variables": {names: sound}} if sound else None


def _key(draft: Draft, format: TextFormat) -> Json:
    """The fields of the draft's kind."""
    raw: Json = {"kind": draft.kind}
    if draft.kind in ("number", "text"):
        return raw | (drafts.number_key if draft.kind == "number" else drafts.text_key)(draft)
    if draft.kind == "gaps":
        return raw | {"gaps": [_key(gap, format) for gap in draft.gaps]}
    if draft.kind == "match":
        return raw | _pairs(draft, format)
    texts = [in_format(answer.text, format, inline=True) for answer in draft.answers]
    if draft.kind == "order":
        return raw | {"sequence": texts}
    right = [is_right(draft, answer) for answer in draft.answers]
    raw["options"] = [
        {"text": text, "correct": one} for text, one in zip(texts, right, strict=True)
    ]
    if draft.partial_credit and sum(right) > 1:
        raw["partial_credit"] = True
    return raw if draft.shuffle is None else raw | {"shuffle": draft.shuffle}


def _pairs(draft: Draft, format: TextFormat) -> Json:
    rows = [
        ["" if is_blank(text) else in_format(text, format, inline=True) for text in pair]
        for pair in draft.pairs
    ]
    pairs = {(left, right): None for left, right in rows if left}
    if not pairs or not all(right for _, right in pairs):
        raise InvalidError("Something that is to be matched has no match. Give it one.")
    used = {"", *(right for _, right in pairs)}
    matching: Json = {
        "pairs": [{"left": left, "right": right} for left, right in pairs],
        "decoys": list(dict.fromkeys(right for _, right in rows if right not in used)),
    }
    return matching if draft.shuffle is None else matching | {"shuffle": draft.shuffle}


def _with_slots(value: Any) -> Any:
    if isinstance(value, dict):
        return {name: _with_slots(one) for name, one in value.items()}
    if isinstance(value, list):
        return [_with_slots(one) for one in value]
    return with_slots(value) if isinstance(value, str) else value


def _asked(raw: Json) -> str:
    """Equal for two copies of a question."""
    options = sorted((one["text"], one["correct"]) for one in raw.get("options", ()))
    names = ("kind", "stem", "answers", "tolerance", "gaps", "pairs", "sequence", "variables")
    passage = raw.get("passage", {}).get("code")
    return code_for("", repr([options, passage, *map(raw.get, names)]))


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
