"""The editor's fields for a passage: none, a new one, or one of the bank's.

Only the passage that the question came with can be reworded, as the form holds no other's text.
"""

from collections.abc import Collection
from typing import Any

from hakari.errors import Problem
from hakari.messages import Message
from hakari.questions.content import Content, Form

NEW, _STORED = "new", "="  # the list's values: NEW, or _STORED and a code
DEFAULTS = dict.fromkeys(
    ("passage", "passage_code", "passage_text", "passage_format", "own_passage"), ""
)


def picking(code: str) -> str:
    return code and _STORED + code


def to_form(content: Content) -> dict[str, str]:
    if not (passage := content.formatted_passage):
        return {}
    return {
        "passage": picking(passage.code),
        "own_passage": picking(passage.code),
        "passage_text": passage.text or "",
        "passage_format": passage.text_format or "",
    }


def is_written(form: Form) -> bool:
    """Whether the form's text is that of the chosen passage."""
    return form["passage"] in (NEW, form["own_passage"] or NEW)


def text_format(form: Form) -> str:
    return form["text_format" if form["passage"] == NEW else "passage_format"]


def from_form(form: Form) -> dict[str, Any] | None:
    if not (chosen := form["passage"]):
        return None
    code = form["passage_code"] if chosen == NEW else chosen.removeprefix(_STORED)
    if not is_written(form):
        return {"code": code}
    return {"code": code, "text": form["passage_text"], "text_format": text_format(form)}


def placed(problem: Problem) -> Problem:
    return Problem(problem.where.replace("passage.", "passage_"), problem.why)


def problems(form: Form, taken: Collection[str]) -> list[Problem]:
    """A new passage under a known name would replace that one's text."""
    if form["passage"] != NEW or form["passage_code"].strip() not in taken:
        return []
    why = Message("A passage has this name already. Choose it in the list, or use another name.")
    return [Problem("passage_code", why)]
