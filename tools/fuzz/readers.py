"""Each reader, called with random options, and what must hold of whatever it accepts."""

from collections.abc import Callable
from functools import partial
from random import Random
from typing import Any, get_args

import numpy as np

from hakari.formats.parameters import read_parameters
from hakari.formats.questions.files import read_items, write_items
from hakari.formats.questions.types import ExportFormat, ImportFormat, ItemOptions
from hakari.formats.questions.xml_tree import xml_text
from hakari.formats.responses.reading import read_responses
from hakari.formats.responses.seconds import read_seconds
from hakari.formats.responses.types import ItemKey, ResponseOptions
from hakari.formats.roster import read_roster
from hakari.formats.tables.reading import read_table
from hakari.messages import Message
from tools.fuzz import expressions, mutations

Reader = Callable[[Random, bytes], list[Message]]

_KEYS = {"q1": ItemKey(4, (1,)), "q2": ItemKey(3, (0, 2), True), "q3": ItemKey()}


def _seldom(rng: Random, **choices: list[Any]) -> dict[str, Any]:
    return {name: rng.choice(values) for name, values in choices.items() if rng.random() < 0.25}


def _questions(format: ImportFormat, rng: Random, data: bytes) -> list[Message]:
    options = _seldom(
        rng,
        format=[None],
        key_style=["letter", "from-0", "from-1", "text", "separate"],
        scale_constant=["1", "1.7"],
        layout=["turned", "header=none,A=question,B=answer,C-Z=wrong", "B-C=option,D-E=tick"],
    )
    read = read_items(data, "file", ItemOptions(**{"format": format, **options}))
    problems = read.errors + read.notes + read.skipped
    if rng.random() < 0.1:
        problems += write_items(read.items, rng.choice(get_args(ExportFormat)), title="t").losses
    return [message for problem in problems for message in (problem.where, problem.why)]


def _cloze(rng: Random, data: bytes) -> list[Message]:
    """The mutations go to the gaps alone, so that none is spent on breaking the XML."""
    format, text = rng.choice(["html", "markdown", "plain_text"]), data.decode(errors="replace")
    stem = f'<questiontext format="{format}"><text>{xml_text(text)}</text></questiontext>'
    xml = f'<quiz><question type="cloze">{stem}</question></quiz>'
    return _questions("moodle-xml", rng, xml.encode())


def _responses(rng: Random, data: bytes) -> list[Message]:
    options = _seldom(
        rng,
        no_answer=["wrong"],
        repeats=["last", "all"],
        count_from=["0", "1"],
        ignore=["B"],
        missing=["9"],
    )
    keys = rng.choice([None, _KEYS])
    read = read_responses(data, "file", keys=keys, options=ResponseOptions(**options))
    answers = read.responses
    assert set(answers.marks.tolist()) <= {0, 1}
    assert len(set(zip(answers.person, answers.item, strict=True))) == len(answers.marks)
    assert len(set(read.persons)) == answers.n_persons == answers.person.max() + 1
    assert len(set(read.items)) == answers.n_items == answers.item.max() + 1
    return read.notes


def _seconds(rng: Random, data: bytes) -> list[Message]:
    answers = read_responses(b"id,q1,q2\ns1,1,0\ns2,0,1\ns3,1,", "answers")
    seconds = read_seconds(read_table(data, "file", spaces=True), answers)
    assert seconds.shape == answers.responses.marks.shape and not (seconds <= 0).any()
    return []


def _parameters(rng: Random, data: bytes) -> list[Message]:
    read = read_parameters(data, "file", scale_constant=rng.choice([None, "1", "1.7"]))
    values = read.parameters
    assert np.isfinite([values.a, values.b, values.c]).all() and (values.a > 0).all()
    return read.notes + [problem.why for problem in read.skipped]


def _roster(rng: Random, data: bytes) -> list[Message]:
    read = read_roster(data, "file")
    assert all(entry.name.strip() for entry in read.entries)
    return read.notes


def _any_table(rng: Random, data: bytes) -> list[Message]:
    return rng.choice([partial(_questions, "table"), _responses, _parameters, _roster])(rng, data)


READERS: dict[str, tuple[Reader, mutations.Mutation]] = {
    "gift": (partial(_questions, "gift"), mutations.mutate_text),
    "aiken": (partial(_questions, "aiken"), mutations.mutate_text),
    "moodle-xml": (partial(_questions, "moodle-xml"), mutations.mutate_xml),
    "cloze": (_cloze, mutations.mutate_text),
    "qti1": (partial(_questions, "qti"), mutations.mutate_xml),
    "qti2": (partial(_questions, "qti"), mutations.mutate_xml),
    "json": (partial(_questions, "json"), mutations.mutate_json),
    "question-table": (partial(_questions, "table"), mutations.mutate_table),
    "responses": (_responses, mutations.mutate_table),
    "seconds": (_seconds, mutations.mutate_table),
    "parameters": (_parameters, mutations.mutate_table),
    "roster": (_roster, mutations.mutate_table),
    "expression": (expressions.read, expressions.mutate),
    "workbook": (_any_table, mutations.mutate_workbook),
}
