"""Trying an answer in the editor, by the code that asks and marks an examinee's."""

import json
from dataclasses import dataclass

from hakari.errors import InvalidError
from hakari.questions.content import Content, Form, FormReply, Json, within
from hakari.services.attempts.caches import render_item
from hakari.services.attempts.view import Question, question_of
from hakari.services.secrets import digest


@dataclass
class Trial:
    """state goes with the button, so that the answer is marked by what was shown."""

    question: Question
    state: str
    reply: FormReply
    error: str | None = None
    marks: tuple[int, int] | None = None  # earned, and out of


def trial_of(content: Content, form: Form) -> Trial:
    """The question asked anew, or marked if the form tries an answer to it as it still is."""
    state = form.get("try", "")
    drawn = state.partition(" ")[2]
    is_tried = state == _state(content, drawn)
    shown: Json = json.loads(drawn) if is_tried else content.show()
    reply = within(form, "try-").to_dict(flat=False) if is_tried else {}
    question = question_of(render_item(content.variant(shown)), shown, position=1, prefix="")
    trial = Trial(question, _state(content, json.dumps(shown)), reply)
    if is_tried:
        try:
            answered = content.read_reply(reply, shown, "")
            trial.marks = content.mark(shown, answered), content.max_marks
        except InvalidError as error:
            trial.error = error.message
    return trial


def _state(content: Content, drawn: str) -> str:
    return f"{digest(content.model_dump_json() + drawn)} {drawn}"
