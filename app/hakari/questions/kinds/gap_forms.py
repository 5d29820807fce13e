"""Gaps in the editor, where the author writes `A cube has [[6]] faces`.

That becomes `[[#1]]`, and the fields of a gap whose answer is 6. They are named as its kind names
them, after `gap-1-`. The # tells a gap that has its fields from one whose answer is a number.
"""

import re
from collections.abc import Sequence

from hakari.questions.content import KINDS, MAX_MARKS, Content, Form, Json, within
from hakari.questions.kinds.gap import gap_kinds
from hakari.questions.markup.gaps import GAP
from hakari.questions.markup.typed_maths import as_typed
from hakari.questions.numbers import is_number_key

_BRACKETS = re.compile(r"\[\[([^\[\]\n]*)\]\]")
_MADE = re.compile(r"\[\[#([0-9]{1,3})\]\]")
# Signs or digits, with no letters but single small ones: 2x + 1, and not H2O or x-ray.
_ALGEBRA = re.compile(r"(?=.*[\d+^=√π])(?:[\d\s+\-−*/^=<>().√π²³]|[a-z](?![a-z])){2,200}")
_WORDS = re.compile(r"[\w\s'’.-]+")
_FIELD = re.compile(r"gap-[0-9]+-")


def kind_of(gap: Form) -> type[Content]:
    return gap_kinds().get(gap.get("kind", ""), KINDS["text"])


def of_each_gap(form: Form) -> dict[str, Form]:
    """By the prefix of its fields. There may be one too many, which saving refuses."""
    prefixes = (f"gap-{n}-" for n in range(1, MAX_MARKS + 2))
    return {prefix: within(form, prefix) for prefix in prefixes if prefix + "kind" in form}


def joined(gaps: Sequence[Form]) -> Form:
    numbered = enumerate(gaps, 1)
    return Form([(f"gap-{n}-{k}", v) for n, gap in numbered for k, v in gap.items(multi=True)])


def to_form(stem: str, gaps: Sequence[Content]) -> Form:
    own = [g.to_form() | {"kind": g.kind} | ({"shuffle": "on"} if g.shuffle else {}) for g in gaps]
    numbered = GAP.sub(lambda gap: f"[[#{int(gap[1])}]]", stem)
    # Other brackets in an uploaded stem are text, and must stay so.
    return joined(own) | {"stem": numbered, "not_gaps": _BRACKETS.findall(GAP.sub("", stem))}


def from_form(form: Form, before: Sequence[Content]) -> Json:
    gaps, earlier = [], dict(enumerate(before))
    for index, own in enumerate(of_each_gap(form).values()):
        kind = kind_of(own)
        shuffle = {"shuffle": "shuffle" in own} if kind.single_choice else {}
        gaps.append({"kind": kind.name, **shuffle, **kind.from_form(own, earlier.get(index))})
    return {"stem": _MADE.sub(r"[[\1]]", form["stem"]), "gaps": gaps}


def with_gaps_made(form: Form) -> Form:
    """The form with fields for each gap of its stem, and for no other."""
    made = {f"#{n}": own for n, own in enumerate(of_each_gap(form).values(), 1)}
    written = [text for text in _BRACKETS.findall(form["stem"]) if _is_gap(text, form)]
    if sorted(written) == sorted(made):
        return form
    # [[1]] and [[2]], as files have them, are numbers of gaps and not answers.
    are_numbers = len(written) > 1 and written == [str(n + 1) for n in range(len(written))]
    gaps: list[Form] = []

    def make(brackets: re.Match[str]) -> str:
        if not _is_gap(text := brackets[1], form) or len(gaps) > MAX_MARKS:
            return brackets[0]
        is_number = are_numbers or _MADE.fullmatch(brackets[0])
        gaps.append(made.get(text) or _new_gap("" if is_number else text.strip()))
        return f"[[#{len(gaps)}]]"

    stem = _BRACKETS.sub(make, form["stem"])
    rest = Form([pair for pair in form.items(multi=True) if not _FIELD.match(pair[0])])
    rest["stem"] = stem
    rest.update(joined(gaps))
    return rest


def _is_gap(text: str, form: Form) -> bool:
    """Where there are variables, `[[p + 1]]` is a formula."""
    has_variables = any(name.startswith("variable-") and form[name].strip() for name in form)
    if has_variables and not re.fullmatch("#?[0-9]*", text.strip()):
        return False
    return text not in form.getlist("not_gaps")


def _new_gap(answer: str) -> Form:
    """The answer is filled in for every kind, so that it survives a change of kind."""
    spellings = [one.strip() for one in re.split("[|｜]", answer)]
    if len(spellings) > 1 and all(map(_WORDS.fullmatch, spellings)):
        return Form(_new_gap(spellings[0]).to_dict() | {"answers": "\n".join(spellings)})
    other = "expression" if _ALGEBRA.fullmatch(as_typed(answer)) else "text"
    kind = "number" if is_number_key(as_typed(answer)) else other
    fields = {"answers": answer, "option-1": answer, "right-1": "on", "shuffle": "on"}
    return Form({"kind": kind, **fields})
