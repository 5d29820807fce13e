"""A kind that is defined here alone works everywhere that the built-in ones do."""

import html
import random
import re
from typing import Annotated

import numpy as np
import pytest
from pydantic import BaseModel, StrictInt

from hakari.errors import field_error
from hakari.messages import Message
from hakari.questions.content import KINDS, Content, Form
from hakari.questions.rules import number


class DialReply(BaseModel):
    turns: int | None = None


class Dial(Content):
    """Turn a dial of ten places, from where it happens to start, to the target."""

    name = "dial"
    label = Message("Turn a dial")
    reply = DialReply
    guess_chance = property(lambda self: 0.1)
    fragments = """
    {% macro ask(question, form, error) %}
    At {{ question.start }}: <input name="turns">{% endmacro %}
    {% macro review(step, given, right) %}
    Left at {{ step.left_at }} of {{ step.target }}{% endmacro %}
    {% macro key(wording, numbered) %}Target {{ wording.content.target }}{% endmacro %}
    {% macro edit(form, errors, redraw) %}
    <input name="target" value="{{ form.get('target', '') }}">{{ errors.get('target', '') }}
    {% endmacro %}
    """

    target: Annotated[StrictInt, number(lambda n: 0 <= n <= 9, Message("Give 0 to 9."))] = 0

    def show(self):
        return {"start": random.randrange(10)}

    def ask(self, shown, prefix, options_html):
        return shown

    def answered(self, reply, shown, prefix):
        if reply.turns is None:
            raise field_error("turns", Message("Turn the dial."))
        return {"turns": reply.turns}

    def mark(self, shown, answered):
        return int(self.review(shown, answered, "")["left_at"] == self.target)

    def review(self, shown, answered, prefix):
        left_at = (shown["start"] + answered["turns"]) % 10 if answered else None
        return {"left_at": left_at, "target": self.target}

    def to_form(self):
        return Form({"target": str(self.target)})

    @classmethod
    def from_form(cls, form, before):
        return {"target": int(form.get("target") or 0)}


del KINDS["dial"]  # other tests must not meet it


@pytest.fixture(autouse=True)
def dial(client, monkeypatch):
    monkeypatch.setitem(KINDS, "dial", Dial)


def dials(count):
    return [
        {"code": f"d{n}", "kind": "dial", "stem": f"Dial {n}", "target": 7} for n in range(count)
    ]


def turn_to(place, attempt):
    return attempt.reply({"turns": (place - attempt.state["question"]["start"]) % 10})


def test_it_is_uploaded_checked_found_and_exported(teacher):
    bank = teacher.bank(dials(2))
    path, item = f"/banks/{bank}", teacher.items(bank)["d0"]
    assert (item["kind"], item["target"]) == ("dial", 7)
    assert teacher.post(f"{path}/items", [item])["revised"] == 0
    assert len(teacher.get(f"{path}/items?kind=dial&q=dial 1")["data"]) == 1

    faulty = [item | {"target": 12, "answers": ["7"], "stem": ""}]
    faults = teacher.post(f"{path}/items", faulty, status=422)["errors"]
    assert {fault["where"].split()[-1] for fault in faults} == {"target", "answers", "stem"}

    assert [one["target"] for one in teacher.get(f"{path}/exports/items?format=json")] == [7, 7]
    for format in ("csv", "xlsx", "gift", "moodle-xml", "qti"):
        [loss] = teacher.get(f"{path}/exports/items/losses?format={format}")["data"]
        assert loss["where"] == "d0, d1" and "no such kind" in loss["why"]


def test_it_is_served_marked_reviewed_and_corrected_over_rest(teacher):
    bank = teacher.bank(dials(1))
    test = teacher.test(bank, length=1, feedback="review")
    right, wrong = teacher.start(test, "Right"), teacher.start(test, "Wrong")
    for misfit in ({}, {"text": "7"}, {"turns": "many"}):
        right.put(1, misfit, status=422)
    assert turn_to(7, right)["result"]["correct"] == 1
    [step] = turn_to(3, wrong)["review"]
    assert (step["correct"], step["left_at"], step["target"]) == (False, 3, 7)

    item = f"/banks/{bank}/items/{teacher.items(bank)['d0']['id']}"
    teacher.post(f"{item}/key", {"stem": "Another"}, status=422)
    effect = teacher.post(f"{item}/key", {"target": 3})
    assert (effect["now_right"], effect["now_wrong"]) == (1, 1)
    [step] = wrong.reload()["review"]
    assert (step["correct"], step["target"]) == (True, 3)
    assert right.reload()["result"]["correct"] == 0
    assert teacher.get(f"{item}/statistics")["right"] == 1
    assert [w["content"]["target"] for w in teacher.get(f"{item}/history")["wordings"]] == [3, 7]


def test_it_is_written_sat_reviewed_and_corrected_on_the_pages(teacher, pages_of, client):
    bank, pages = teacher.bank([]), pages_of(teacher)
    assert 'name="target"' in pages.get(f"/banks/{bank}/items/new").text
    written = {"kind": "dial", "code": "d", "stem": "Turn it.", "target": "12"}
    assert "Give 0 to 9." in pages.post(f"/banks/{bank}/items/new", written).text
    assert "Target 7" in pages.post(f"/banks/{bank}/items/new", written | {"target": "7"}).text
    item = f"/banks/{bank}/items/{teacher.items(bank)['d']['id']}"
    assert 'name="target" value="7"' in pages.get(f"{item}/edit").text

    test = teacher.test(bank, length=1, feedback="review")
    asked = client.post(f"/t/{test}", data={"examinee": "Student 01"})
    start = int(re.search(r"At (\d):", asked.text)[1])
    action = re.search(r'action="(/attempts/[^"]+/answers/1)"', asked.text)[1]
    assert "Left at 3 of 7" in client.post(action, data={"turns": (3 - start) % 10}).text

    assert 'name="target" value="7"' in pages.get(f"{item}/key").text
    assert "Marks changed: 1." in html.unescape(pages.post(f"{item}/key", {"target": "3"}).text)
    assert teacher.results(test)[0]["correct"] == 1


def test_it_is_calibrated(teacher, calibrate):
    bank = teacher.bank(dials(3))
    test, rng = teacher.test(bank, length=3), np.random.default_rng(0)
    for person, theta in enumerate(rng.normal(size=60)):
        attempt = teacher.start(test, f"Student {person}")
        while question := attempt.state["question"]:
            b = 1.5 * (int(re.search(r"Dial (\d)", question["stem_html"])[1]) - 1)
            turn_to(7 if theta + rng.logistic() / 1.7 > b else 0, attempt)
    assert calibrate(bank)["published"]
    easy, middle, hard = (teacher.items(bank)[code]["b"] for code in ("d0", "d1", "d2"))
    assert easy + 0.5 < middle < hard - 0.5
