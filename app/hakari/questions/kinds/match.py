"""Matching each prompt with an option.

shown is {"prompts": [1, 0], "options": [3, 4, 2]}, and answered is {"matches": [4, None]}, with an
entry for each pair. All are indices into option_texts, in which the prompts come first.
"""

import random
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from hakari.errors import Problem, field_error
from hakari.messages import Message
from hakari.questions.characters import excerpt
from hakari.questions.content import MAX_MARKS, Content, Form, FormReply, Json, Part, name_of_parts
from hakari.questions.kinds.arranged import Arranged
from hakari.questions.kinds.choice import form_rows, look, option_ids, shown_options
from hakari.questions.rules import Markup, listing

MAX_PAIRS = MAX_DECOYS = MAX_MARKS
_PAIRS = Message("Give a list of 2 to {limit} pairs.", limit=MAX_PAIRS)
_DECOYS = Message("Give a list of at most {limit} texts.", limit=MAX_DECOYS)
_PROMPT = "p"  # sets a prompt's id apart from an option's


class MatchPair(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    left: Markup = Field(description="The prompt.", examples=["Peru"])
    right: Markup = Field(description="Its match. Pairs may share one.", examples=["Lima"])


class MatchReply(BaseModel):
    matches: dict[str, str | None] = Field(default_factory=dict, max_length=MAX_PAIRS)


def _an_object(raw: Any) -> Any:
    if not isinstance(raw, Mapping | MatchPair):
        raise ValueError(Message('Give an object with "left" and "right".'))
    return raw


class Match(Arranged):
    name = "match"
    label = Message("Match pairs")
    fragments = Path(__file__).with_suffix(".html").read_text("utf-8")
    reply = MatchReply

    pairs: Annotated[
        list[Annotated[MatchPair, BeforeValidator(_an_object)]],
        listing(2, MAX_PAIRS, _PAIRS, fields=MatchPair.model_fields),
    ] = Field(
        default=[], validate_default=True, description="For `match`: a mark each.", examples=[[]]
    )
    decoys: Annotated[list[Markup], listing(0, MAX_DECOYS, _DECOYS)] = Field(
        default=[], description="For `match`: options that match nothing.", examples=[[]]
    )

    @cached_property
    def _options(self) -> dict[str, str]:
        """The text of each option, once and sorted, by its look."""
        texts = sorted([*(pair.right for pair in self.pairs), *self.decoys])
        return {look(text): text for text in texts}

    @cached_property
    def _indices(self) -> dict[str, int]:
        return {one: index for index, one in enumerate(self._options, len(self.pairs))}

    @property
    def option_texts(self) -> list[str]:
        return [*(pair.left for pair in self.pairs), *self._options.values()]

    @property
    def option_places(self) -> list[str]:
        places = {look(text): f"decoys[{n}]" for n, text in enumerate(self.decoys)}
        places |= {look(pair.right): f"pairs[{n}].right" for n, pair in enumerate(self.pairs)}
        lefts = (f"pairs[{n}].left" for n in range(len(self.pairs)))
        return [*lefts, *(places[one] for one in self._options)]

    @property
    def arrangement(self) -> list[int]:
        indices = self._indices
        return [indices[look(pair.right)] for pair in self.pairs]

    def with_texts(self, texts: Sequence[str]) -> Self:
        own, indices = texts[2:], self._indices
        pairs = [
            MatchPair(left=own[n], right=own[index]) for n, index in enumerate(self.arrangement)
        ]
        decoys = [own[indices[look(text)]] for text in self.decoys]
        return super().with_texts(texts).model_copy(update={"pairs": pairs, "decoys": decoys})

    @property
    def key_texts(self) -> list[str]:
        return [f"{self.plain(n)} → {self.plain(to)}" for n, to in enumerate(self.arrangement)]

    def doubts(self) -> Iterator[Problem]:
        matches: dict[str, str] = {}
        for index, pair in enumerate(self.pairs):
            if matches.setdefault(look(pair.left), look(pair.right)) != look(pair.right):
                why = Message(
                    'Two prompts read "{text}", so their matches count in either order.',
                    text=excerpt(pair.left),
                )
                yield Problem(f"pairs[{index}].left", why)
        if len(self.pairs) > 1 and len(self._options) == 1:
            yield Problem("pairs", Message("There is only one option, so nobody can go wrong."))
        yield from super().doubts()

    @property
    def max_marks(self) -> int:
        return max(len(self.pairs), 1)

    @property
    def guess_chance(self) -> float:
        return 1 / len(self._options)

    def show(self) -> Json:
        prompts, options = list(range(len(self.pairs))), list(self._indices.values())
        if self.shuffle:
            random.shuffle(prompts)
        random.shuffle(options)
        return {"prompts": prompts, "options": options}

    def ask(self, shown: Json, prefix: str, options_html: Sequence[str]) -> Json:
        return {
            "prompts": shown_options(shown["prompts"], prefix + _PROMPT, options_html),
            "options": shown_options(shown["options"], prefix, options_html),
        }

    def reply_from_form(self, form: FormReply) -> Json:
        """The field match-ID holds the option chosen for that prompt."""
        return {"matches": {n[6:]: sent[-1] for n, sent in form.items() if n.startswith("match-")}}

    def answered(self, reply: MatchReply, shown: Json, prefix: str) -> Json:
        prompts = option_ids(shown["prompts"], prefix + _PROMPT)
        options = option_ids(shown["options"], prefix)
        matches: list[int | None] = [None] * len(prompts)
        for prompt, option in reply.matches.items():
            if prompt not in prompts:
                raise field_error("matches", Message("That is not one of this question's prompts."))
            if option and option not in options:
                raise field_error("matches", Message("That is not one of this question's options."))
            matches[prompts[prompt]] = options.get(option or "")
        if not any(matches):
            raise field_error("matches", Message("Choose at least one match."))
        return {"matches": matches}

    def _marked(self, answered: Json) -> list[tuple[int | None, bool]]:
        """Each pair's answer, and whether it is right. Prompts that look the same can swap."""
        given, lefts = dict(enumerate(answered.get("matches", ()))), self._lefts
        unused: list[tuple[str, int | None]] = list(zip(lefts, self.arrangement, strict=True))
        marked = []
        for index, left in enumerate(lefts):
            if is_right := (left, given.get(index)) in unused:
                unused.remove((left, given[index]))
            marked.append((given.get(index), is_right))
        return marked

    @cached_property
    def _lefts(self) -> list[str]:
        return [look(pair.left) for pair in self.pairs]

    def mark(self, shown: Json, answered: Json) -> int:
        return sum(is_right for _, is_right in self._marked(answered))

    def review(self, shown: Json, answered: Json, prefix: str) -> Json:
        prompts = option_ids(shown["prompts"], prefix + _PROMPT).items()
        ids: dict[int | None, str] = {
            index: one for one, index in option_ids(shown["options"], prefix).items()
        }
        marked, right = self._marked(answered), self.arrangement
        return {
            "pairs": [
                {
                    "prompt": one,
                    "option": ids.get(marked[n][0]),
                    "right_option": ids[marked[n][0] if marked[n][1] else right[n]],
                    "correct": marked[n][1],
                }
                for one, n in prompts
            ]
        }

    def marked_parts(self, answered: Json) -> list[Part]:
        return [
            Part(self.plain(n), self.plain(given) if given else "", is_right)
            for n, (given, is_right) in enumerate(self._marked(answered))
        ]

    def only_part(self, answered: Json, index: int) -> Json:
        return {"matches": [to if n == index else None for n, to in enumerate(answered["matches"])]}

    def key_for(self, answered: Json, *, as_well: bool = False) -> Json | None:
        texts, each = self.option_texts, zip(self.pairs, self._marked(answered), strict=True)
        pairs = [
            {"left": one.left, "right": texts[to] if to else one.right} for one, (to, _) in each
        ]
        return None if as_well else {"pairs": pairs}

    def answer_name(self, answered: Json) -> Message:
        return name_of_parts(self.marked_parts(answered))

    def same_arrangement(self, old: Arranged, places: list[int | None]) -> bool:
        pairs = {(places[n], places[to]) for n, to in enumerate(self.arrangement)}
        return pairs == set(enumerate(old.arrangement))

    def corrected(self, key: Mapping[str, Any]) -> Json:
        """An option that no longer matches anything becomes a decoy."""
        if "pairs" in key and "decoys" not in key:
            used = {look(pair["right"]) for pair in key["pairs"]}
            texts = dict.fromkeys([*self.decoys, *(pair.right for pair in self.pairs)])
            key = {**key, "decoys": [text for text in texts if look(text) not in used]}
        return super().corrected(key)

    def to_form(self) -> Form:
        form = Form({f"decoy-{n}": text for n, text in enumerate(self.decoys, 1)})
        for n, pair in enumerate(self.pairs, 1):
            form |= {f"prompt-{n}": pair.left, f"match-{n}": pair.right}
        return form

    @classmethod
    def from_form(cls, form: Form, before: Content | None) -> Json:
        return {
            "pairs": [
                {"left": form.get(f"prompt-{n}", ""), "right": form.get(f"match-{n}", "")}
                for n in _filled(form, "prompt", "match")
            ],
            "decoys": [form[f"decoy-{n}"] for n in _filled(form, "decoy")],
        }

    @classmethod
    def form_texts(cls, form: Form) -> dict[str, Message]:
        texts = {}
        for n in form_rows(form, "prompt"):
            texts[f"prompt-{n}"] = Message("Prompt {number}", number=n)
            texts[f"match-{n}"] = Message("Match {number}", number=n)
        decoys = form_rows(form, "decoy", fewest=1)
        return texts | {f"decoy-{n}": Message("Decoy {number}", number=n) for n in decoys}

    @classmethod
    def form_problem(cls, problem: Problem, form: Form) -> Problem:
        if pair := re.match(r"pairs\[(\d+)\]\.(left)?", problem.where):
            row = _filled(form, "prompt", "match")[int(pair[1])]
            return Problem(f"{'prompt' if pair[2] else 'match'}-{row}", problem.why)
        if decoy := re.match(r"decoys\[(\d+)\]", problem.where):
            return Problem(f"decoy-{_filled(form, 'decoy')[int(decoy[1])]}", problem.why)
        return problem

    def key_to_form(self) -> Form:
        return Form({f"match-{n}": str(index) for n, index in enumerate(self.arrangement, 1)})

    def key_from_form(self, form: Form) -> Json:
        texts = {str(index): text for index, text in enumerate(self.option_texts)}
        return {
            "pairs": [
                {"left": pair.left, "right": texts.get(form.get(f"match-{n}", ""), pair.right)}
                for n, pair in enumerate(self.pairs, 1)
            ]
        }


def _filled(form: Form, *names: str) -> list[int]:
    rows = form_rows(form, names[0])
    return [n for n in rows if any(form.get(f"{name}-{n}", "").strip() for name in names)]
