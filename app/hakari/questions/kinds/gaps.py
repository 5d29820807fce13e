"""Filling gaps in a text. Each gap is a question of another kind, with no stem of its own.

shown and answered are {"gaps": [...]}, with what that kind stores. An empty gap is {}.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, model_validator

from hakari.errors import InvalidError, Problem, error_of, field_error
from hakari.messages import Message
from hakari.questions.content import (
    MAX_MARKS,
    Content,
    Form,
    FormReply,
    Json,
    Part,
    name_of_parts,
    within,
)
from hakari.questions.kinds import gap_forms
from hakari.questions.kinds.choice import ChoiceReply
from hakari.questions.kinds.gap import Gap, corrected_gap, gap_kinds
from hakari.questions.kinds.typed import TypedReply
from hakari.questions.markup.gaps import GAP, SHOWN_GAP, render_with_gaps
from hakari.questions.markup.rendering import plain_text
from hakari.questions.rules import listing

__all__ = ["GAP", "MAX_GAPS", "Gaps"]

MAX_GAPS = MAX_MARKS
MAX_GAP_OPTIONS = 500  # of all the gaps together
_PLACE = re.compile(r"gaps\[(\d+)\]\.?(.*)")
_HOW_MANY = Message("Give a list of 1 to {limit} gaps.", limit=MAX_GAPS)


class GapReply(ChoiceReply, TypedReply):
    """As the answer to a question of the gap's kind. Empty leaves the gap unanswered."""

    model_config = ConfigDict(extra="forbid")

    skip: bool = False


class GapsReply(BaseModel):
    gaps: list[GapReply | None] = Field(default_factory=list, max_length=MAX_GAPS)


class Gaps(Content):
    name = "gaps"
    label = Message("Fill the gaps")
    fragments = Path(__file__).with_suffix(".html").read_text("utf-8")
    reply = GapsReply

    gaps: Annotated[list[Gap], listing(1, MAX_GAPS, _HOW_MANY)] = Field(
        default=[],
        validate_default=True,
        description="For `gaps`: a mark each. The stem has `[[1]]` where the first one stands.",
        examples=[[]],
    )

    @model_validator(mode="after")
    def _checked(self, info: ValidationInfo) -> Self:
        if info.context is not None and info.context.markup and (problems := list(self._faults())):
            raise ValueError(*problems)
        return self

    def _faults(self) -> Iterator[Problem]:
        places = Counter(map(int, SHOWN_GAP.findall(self.render_stem())))
        for number, count in places.items():
            if not 1 <= number <= len(self.gaps):
                why = Message("There is a [[{number}]] here, but no gap {number}.", number=number)
                yield Problem("stem", why)
            elif count > 1:
                why = Message("[[{number}]] stands more than once. Use it once.", number=number)
                yield Problem("stem", why)
        for number in range(1, len(self.gaps) + 1):
            if number not in places:
                why = Message("The text of the stem has no [[{number}]] for it.", number=number)
                yield Problem(f"gaps[{number - 1}]", why)
        if len(self.option_texts) > MAX_GAP_OPTIONS:
            why = Message("Use at most {limit} options in all the gaps.", limit=MAX_GAP_OPTIONS)
            yield Problem("gaps", why)

    def render_stem(self) -> str:
        return render_with_gaps(self.stem, self.text_format)

    @staticmethod
    def split_stem(stem_html: str) -> list[str]:
        """HTML and the numbers of gaps, by turns."""
        return SHOWN_GAP.split(stem_html)

    def by_gap(self, values: Sequence[str]) -> list[list[str]]:
        """What there is for each of option_texts, gap by gap."""
        rest = iter(values)
        return [list(islice(rest, len(gap.option_texts))) for gap in self.gaps]

    @property
    def option_texts(self) -> list[str]:
        return [text for gap in self.gaps for text in gap.option_texts]

    @property
    def option_places(self) -> list[str]:
        return [f"gaps[{n}].{one}" for n, gap in enumerate(self.gaps) for one in gap.option_places]

    def with_texts(self, texts: Sequence[str]) -> Self:
        pairs = zip(self.gaps, self.by_gap(texts[2:]), strict=True)
        gaps = [gap.with_texts([gap.stem, "", *own]) for gap, own in pairs]
        return super().with_texts(texts).model_copy(update={"gaps": gaps})

    def _plain(self, gap: Content, indices: Sequence[int]) -> list[str]:
        return [plain_text(gap.option_texts[index], self.text_format) for index in indices]

    @property
    def key_texts(self) -> list[str]:
        keys = (gap.key_texts or self._plain(gap, gap.right_options) for gap in self.gaps)
        return [text for key in keys for text in key]

    def parts(self) -> dict[str, int]:
        return dict(sum((Counter(gap.parts()) for gap in self.gaps), Counter[str]()))

    def doubts(self) -> Iterator[Problem]:
        own = [
            Problem(f"gaps[{n}].{doubt.where}", doubt.why)
            for n, gap in enumerate(self.gaps)
            for doubt in gap.doubts()
        ]
        yield from own
        yield from (doubt for doubt in super().doubts() if doubt not in own)

    @property
    def max_marks(self) -> int:
        return max(len(self.gaps), 1)

    @property
    def guess_chance(self) -> float:
        return sum(gap.guess_chance for gap in self.gaps) / self.max_marks

    @property
    def shuffles_options(self) -> bool:
        return self.shuffle and any(gap.shuffles_options for gap in self.gaps)

    def show(self) -> Json:
        fixed = {"shuffle": False}
        gaps = self.gaps if self.shuffle else (gap.model_copy(update=fixed) for gap in self.gaps)
        return {"gaps": [gap.show() for gap in gaps]}

    def _each(self, shown: Json, prefix: str) -> Iterator[tuple[Content, Json, str]]:
        """Each gap, what was shown of it, and the prefix of its ids."""
        for number, (gap, own) in enumerate(zip(self.gaps, shown["gaps"], strict=True), 1):
            yield gap, own, f"{prefix}{number:02}"

    def _answers(self, answered: Json) -> list[Json]:
        return [*answered.get("gaps", ()), *[{}] * len(self.gaps)][: len(self.gaps)]

    def ask(self, shown: Json, prefix: str, options_html: Sequence[str]) -> Json:
        each = zip(self._each(shown, prefix), self.by_gap(options_html), strict=True)
        return {
            "gaps": [
                {"kind": gap.kind, "hint": gap.hint, "options": [], **gap.ask(own, ids, html)}
                for (gap, own, ids), html in each
            ]
        }

    def reply_from_form(self, form: FormReply) -> Json:
        sent = (form.get(f"gap-{n}", [""])[-1] for n in range(1, len(self.gaps) + 1))
        return {
            "gaps": [
                {"choice": [one] if one else []} if gap.option_texts else {"text": one}
                for gap, one in zip(self.gaps, sent, strict=True)
            ]
        }

    def answered(self, reply: GapsReply, shown: Json, prefix: str) -> Json:
        if len(reply.gaps) != len(self.gaps):
            why = Message("Give one answer for each of the gaps: {count}.", count=len(self.gaps))
            raise field_error("gaps", why)
        answers, problems = [], []
        for index, (gap, own, ids) in enumerate(self._each(shown, prefix)):
            one = reply.gaps[index]
            try:
                is_filled = one and (one.choice or (one.text or "").strip())
                answers.append(gap.read_reply(one, own, ids) if one and is_filled else {})
            except InvalidError as error:
                why = Message("Gap {gap}: {why}", gap=index + 1, why=error.message)
                problems.append(Problem(f"gaps[{index}]", why))
        if problems:
            raise error_of(problems)
        if not any(answers):
            raise field_error("gaps", Message("Fill at least one gap."))
        return {"gaps": answers}

    def mark(self, shown: Json, answered: Json) -> int:
        return sum(map(_is_right, self.gaps, self._answers(answered)))

    def review(self, shown: Json, answered: Json, prefix: str) -> Json:
        each = zip(self._each(shown, prefix), self._answers(answered), strict=True)
        return {
            "gaps": [
                {"correct": _is_right(gap, one), "skipped": not one, **gap.review(own, one, ids)}
                for (gap, own, ids), one in each
            ]
        }

    def marked_parts(self, answered: Json) -> list[Part]:
        answers = zip(self.gaps, self._answers(answered), strict=True)
        return [
            Part(
                Message("Gap {number}", number=number),
                gap.typed(one) or "".join(self._plain(gap, gap.chosen(one))),
                _is_right(gap, one),
                gap.takes_variants,
            )
            for number, (gap, one) in enumerate(answers, 1)
        ]

    def only_part(self, answered: Json, index: int) -> Json:
        return {"gaps": [one if n == index else {} for n, one in enumerate(answered["gaps"])]}

    def key_for(self, answered: Json, *, as_well: bool = False) -> Json | None:
        each = zip(self.gaps, self._answers(answered), strict=True)
        keys = [gap.key_for(one, as_well=as_well) if one else {} for gap, one in each]
        return None if None in keys else {"gaps": keys}

    def answer_name(self, answered: Json) -> Message:
        return name_of_parts(self.marked_parts(answered))

    def _beside(self, old: Content) -> list[tuple[Content, Content]]:
        """Each gap with the old revision's, or nothing if they do not correspond."""
        if not isinstance(old, Gaps) or len(old.gaps) != len(self.gaps):
            return []
        return list(zip(self.gaps, old.gaps, strict=True))

    def same_key(self, old: Content) -> bool:
        return bool(pairs := self._beside(old)) and all(new.same_key(was) for new, was in pairs)

    def can_mark(self, old: Content) -> bool:
        return bool(pairs := self._beside(old)) and all(new.can_mark(was) for new, was in pairs)

    @classmethod
    def key_fields(cls) -> dict[str, Any]:
        about = "For each gap, a correction of its kind, or the whole gap. `{}` leaves it as it is."
        return {"gaps": (list[Json] | None, Field(None, max_length=MAX_GAPS, description=about))}

    def corrected(self, key: Mapping[str, Any]) -> Json:
        fields = super().corrected(key)
        if "gaps" not in key:
            return fields
        if len(key["gaps"]) != len(self.gaps):
            why = Message("Give one answer for each of the gaps: {count}.", count=len(self.gaps))
            raise field_error("gaps", why)
        gaps = []
        for index, (gap, own) in enumerate(zip(self.gaps, key["gaps"], strict=True)):
            try:
                gaps.append(own if "kind" in own else corrected_gap(gap, own))
            except InvalidError as error:
                problems = [Problem(f"gaps[{index}].{p.where}", p.why) for p in error.problems]
                raise InvalidError(error.message, problems=problems) from None
        return fields | {"gaps": gaps}

    @classmethod
    def gap_kinds(cls) -> dict[str, type[Content]]:
        return gap_kinds()

    def to_form(self) -> Form:
        return gap_forms.to_form(self.stem, self.gaps)

    @classmethod
    def tidy_form(cls, form: Form) -> Form:
        return gap_forms.with_gaps_made(form)

    @classmethod
    def form_gaps(cls, form: Form) -> dict[str, Form]:
        return gap_forms.of_each_gap(form)

    @classmethod
    def from_form(cls, form: Form, before: Content | None) -> Json:
        return gap_forms.from_form(form, before.gaps if isinstance(before, Gaps) else [])

    @classmethod
    def form_texts(cls, form: Form) -> dict[str, Message]:
        return {
            prefix + name: Message("Gap {number}: {field}", number=number, field=label)
            for number, (prefix, own) in enumerate(cls.form_gaps(form).items(), 1)
            for name, label in gap_forms.kind_of(own).form_texts(own).items()
        }

    @classmethod
    def form_problem(cls, problem: Problem, form: Form) -> Problem:
        gaps = list(cls.form_gaps(form).items())
        if place := _PLACE.match(problem.where):
            prefix, own = gaps[int(place[1])]
            inner = gap_forms.kind_of(own).form_problem(Problem(place[2], problem.why), own)
            return Problem(prefix + (inner.where or "kind"), inner.why)
        if problem.where == "gaps" and not gaps:
            why = Message("Make a gap in the question, as in: A cube has [[6]] faces.")
            return Problem("gaps", why)
        return problem

    def key_to_form(self) -> Form:
        return gap_forms.joined([gap.key_to_form() for gap in self.gaps])

    def key_from_form(self, form: Form) -> Json:
        keys = (g.key_from_form(within(form, f"gap-{n}-")) for n, g in enumerate(self.gaps, 1))
        return {"gaps": list(keys)}

    def key_problem(self, problem: Problem) -> Problem:
        where = _PLACE.sub(lambda place: f"gap-{int(place[1]) + 1}-{place[2]}", problem.where)
        return super().key_problem(Problem(where, problem.why))


def _is_right(gap: Content, answered: Json) -> bool:
    return bool(answered) and gap.accepts(answered)
