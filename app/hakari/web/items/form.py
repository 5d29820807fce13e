"""The editor's form, and its way to and from an item. Each kind converts its own fields."""

import re
from html import escape
from typing import Any, Self

from pydantic import ValidationError
from starlette.datastructures import FormData

from hakari.errors import InvalidError, Problem, field_error
from hakari.messages import Message
from hakari.questions.content import Form
from hakari.questions.item import KINDS, Content, Item, parse_item
from hakari.questions.markup.sources import STORED_MEDIA, is_sound, media_html
from hakari.questions.numbers import form_number
from hakari.services.secrets import digest
from hakari.web.items import passage_fields, variables

_LINE_END = re.compile(r"\r\n?")
_WIDE_BRACKETS = re.compile("［［([^［］\\n]{0,200})］］")
_TEXT_FIELDS = ("code", "topic", "kind", "stem", "text_format", "explanation", "never_with")
_DEFAULTS = {
    **passage_fields.DEFAULTS,
    **dict.fromkeys((*_TEXT_FIELDS, "difficulty", "item_id", "version", "image_alt"), ""),
    **dict.fromkeys("abc", ""),  # empty unless they are to be replaced
    "kind": next(iter(KINDS)),
    "text_format": "markdown",
    "earlier_answers": "auto",
    "blank": "",  # names the form of a new question, so that it is saved only once
    "meant": "",  # a digest of the doubts that the author has dismissed
    "chosen_image": "",  # stored, and not yet placed
    "image_place": "stem",
}


class ItemForm:
    """values holds everything as it was typed, the fields of the other kinds too."""

    def __init__(self, values: Form) -> None:
        for name, default in _DEFAULTS.items():
            values.setdefault(name, default)
        self.kind = KINDS.get(values["kind"])
        self.values = self.kind.tidy_form(values) if self.kind else values
        self.doubted = ""  # a digest of the doubts that kept it from being saved

    @classmethod
    def new(cls, topic: str, passage: str, blank: str) -> Self:
        picked = passage_fields.picking(passage)
        return cls(Form({"topic": topic, "passage": picked, "shuffle": "on", "blank": blank}))

    @classmethod
    def of(cls, item: Item, *, item_id: str, version: str) -> Self:
        common = {name: getattr(item, name) for name in _TEXT_FIELDS} | passage_fields.to_form(item)
        shuffle = {"shuffle": "on"} if item.shuffle else {}
        common |= variables.variables_to_form(item)
        return cls(item.to_form() | common | shuffle | {"item_id": item_id, "version": version})

    @classmethod
    def sent(cls, form: FormData) -> Self:
        values = text_values(form)
        if not STORED_MEDIA.fullmatch(values.get("chosen_image", "")):
            values["chosen_image"] = ""
        # As a Japanese keyboard gives them.
        typed = values.items(multi=True)
        return cls(Form([(name, _WIDE_BRACKETS.sub(r"[[\1]]", text)) for name, text in typed]))

    def option_fields(self) -> dict[str, Message]:
        """Of every kind, since the page switches kind without being drawn again."""
        fields = (kind.form_texts(self.values) for kind in KINDS.values())
        return {name: label for own in fields for name, label in own.items()}

    def option_owners(self) -> dict[str, list[str]]:
        """The kinds that have each of option_fields."""
        owners: dict[str, list[str]] = {}
        for kind in KINDS.values():
            for name in kind.form_texts(self.values):
                owners.setdefault(name, []).append(kind.name)
        return owners

    def variable_rows(self) -> range:
        return variables.variable_rows(self.values)

    def add_image(self) -> None:
        """Put the chosen image or sound at the end of the text that image_place names."""
        values = self.values
        url, place, text_format = (
            values["chosen_image"],
            values["image_place"],
            values["text_format"],
        )
        if place == "passage_text":
            values["passage"] = values["passage"] or passage_fields.NEW
            if not passage_fields.is_written(values):
                why = Message("To add to this passage, save the question and then edit it.")
                raise field_error("image", why)
            text_format = passage_fields.text_format(values)
        if text_format == "plain":
            why = Message(
                "Plain text cannot show an image or play a sound. Choose another text format first."
            )
            raise field_error("image", why)
        if not (alt := " ".join(values["image_alt"].split())) and not is_sound(url):
            raise field_error("image_alt", Message("Describe the image."))
        markup = media_html(url, escape(alt))
        if text_format != "html":
            markup = "![{}]({})".format(re.sub(r"[\\\[\]`$<*_&]", r"\\\g<0>", alt), url)
        if self.kind and place in self.kind.form_texts(values):
            values[place] = f"{values.get(place, '')} {markup}".lstrip()
        else:
            place = place if place in ("explanation", "passage_text") else "stem"
            values[place] = f"{values[place]}\n\n{markup}".lstrip()
        values["chosen_image"] = values["image_alt"] = ""

    def draft(self) -> Content:
        """Whatever can be shown so far. It is not checked, and never saved."""
        raw = self._content(None) | ({} if self.kind else {"kind": _DEFAULTS["kind"]})
        try:
            return Content.model_validate(raw)
        except ValidationError as error:
            mistyped = {fault["loc"][0] for fault in error.errors()}
            return Content.model_validate({name: raw[name] for name in raw.keys() - mistyped})

    def whole(self) -> Item | None:
        """The item, if nothing in its wording or key keeps it from being saved."""
        try:
            return parse_item(self._content(None) | {"code": "draft"})
        except InvalidError:
            return None

    def to_item(self, before: Item | None) -> Item:
        """Faults are named by the form's fields."""
        try:
            item = parse_item({**self._content(before), **self._parameters(before)})
        except InvalidError as error:
            raise self._not_saved(error.problems) from None
        settled = {doubt.why for doubt in before.doubts()} if before else set()
        if new := [doubt for doubt in item.doubts() if doubt.why not in settled]:
            self.doubted = digest(" ".join(doubt.why for doubt in new))
            if self.values["meant"] != self.doubted:
                raise self._not_saved(new)
        return item

    def _content(self, before: Item | None) -> dict[str, Any]:
        # A browser rewrites line ends, which must not make a new revision of an untouched text.
        stored = [*before.texts, *before.to_form().values()] if before else []
        stored += passage_fields.to_form(before).values() if before else []
        as_stored = {_LINE_END.sub("\n", text): text for text in stored}
        values = Form([(name, as_stored.get(v, v)) for name, v in self.values.items(multi=True)])
        return {
            **{name: values[name] for name in _TEXT_FIELDS},
            "code": before.code if before else values["code"].strip() or "new",  # chosen on saving
            "shuffle": "shuffle" in values,
            **variables.variables_from_form(values, before),
            "passage": passage_fields.from_form(values),
            **(self.kind.from_form(values, before) if self.kind else {}),
        }

    def _parameters(self, before: Item | None) -> dict[str, Any]:
        given = {
            name: form_number(self.values[name]) for name in "abc" if self.values[name].strip()
        }
        difficulty = self.values["difficulty"] or None
        if "b" in given:
            given["provisional"] = False
        if before and given:
            # What is left empty stays as it is, and a guess stays a guess.
            kept = {"a": before.a, "c": before.c}
            if before.provisional:
                kept = {"a": None, "c": (before.prior and before.prior.c) or None}
            if "b" not in given and not difficulty:
                kept.update(b=before.b, provisional=before.provisional)
            given = kept | given
        return {**given, "difficulty": difficulty}

    def _not_saved(self, problems: list[Problem]) -> InvalidError:
        problems = list(map(passage_fields.placed, problems))
        placed = ((self.kind or Content).form_problem(p, self.values) for p in problems)
        return not_saved([variables.variable_problem(p, self.values) for p in placed])


def text_values(form: FormData) -> Form:
    """The form without its files, and with Unix line ends."""
    texts = ((name, value) for name, value in form.multi_items() if isinstance(value, str))
    return Form([(name, _LINE_END.sub("\n", text)) for name, text in texts])


def not_saved(problems: list[Problem]) -> InvalidError:
    return InvalidError("The question was not saved. See what is marked below.", problems=problems)
