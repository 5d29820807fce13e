"""The editor's rows of variables, and its conditions."""

import re
import unicodedata
from typing import Any

from hakari.errors import Problem
from hakari.questions.content import Content, Form, Json
from hakari.questions.variants.variables import MAX_VARIABLES

_SPARE_ROWS = 2
_RANGE_WORD = re.compile(r"(?<=\d)\s*(?:to|[~〜～]|から)\s*(?=[-−]?\d)")
_DASHED = re.compile(r"\A(-?\d[\d.]*)\s*[-–−]\s*(?=\d[\d.]*( step .*)?\Z)")  # 2-9 is no sum
_BRACKETS = re.compile(r"\(.*\)")
_COMMA = re.compile("[,，、]")
_WHOLE = re.compile(r"0|-?[1-9][0-9]{0,14}")


def variables_to_form(content: Content) -> dict[str, str]:
    form = {"conditions": "\n".join(content.conditions)}
    for number, (name, given) in enumerate(content.variables.items(), 1):
        form[f"variable-{number}"], form[f"values-{number}"] = name, _text(given)
    return form


def variables_from_form(form: Form, before: Content | None) -> Json:
    # What is left untouched stays as stored: an uploaded word may hold a comma.
    stored = {_text(given): given for given in before.variables.values()} if before else {}
    variables: Json = {}
    for name, text in _filled_rows(form).values():
        # A name that is used twice is kept apart by a space, for the item's rules to refuse.
        name += " " * (name in variables)
        variables[name] = stored.get(text) or _given(name, text)
    lines = form.get("conditions", "").split("\n")
    return {"variables": variables, "conditions": [one.strip() for one in lines if one.strip()]}


def variable_rows(form: Form) -> range:
    last = max(_filled_rows(form), default=1)
    if "more_variables" in form:
        last = max(last, sum(name.startswith("variable-") for name in form))
    return range(1, min(last + _SPARE_ROWS, MAX_VARIABLES) + 1)


def variable_problem(problem: Problem, form: Form) -> Problem:
    """A variable's fault, placed at its row."""
    for number, (name, _) in _filled_rows(form).items():
        if problem.where == f"variables.{name}":
            return Problem(f"values-{number}", problem.why)
    return problem


def _filled_rows(form: Form) -> dict[int, tuple[str, str]]:
    rows = {
        n: (
            _COMMA.sub(",", form.get(f"variable-{n}", "")).strip(),
            form.get(f"values-{n}", "").strip(),
        )
        for n in range(1, MAX_VARIABLES + 1)
    }
    return {number: row for number, row in rows.items() if any(row)}


def _text(given: Any) -> str:
    if not isinstance(given, list):
        return str(given).replace("..", " to ")
    return ("; " if isinstance(given[0], list) else ", ").join(map(_text, given))


def _given(name: str, text: str) -> Any:
    if "," in name:
        return [_entries(row) for row in re.split("[;；]", text) if row.strip()]
    if _COMMA.search(_BRACKETS.sub("", text)):
        return _entries(text)
    plain = unicodedata.normalize("NFKC", text)
    ranged = _DASHED.sub(r"\1..", _RANGE_WORD.sub("..", plain))
    return ranged if ranged != plain else text


def _entries(text: str) -> list[int | str]:
    entries = filter(None, map(str.strip, _COMMA.split(text)))
    return [int(one) if _WHOLE.fullmatch(one) else one for one in entries]
