"""All of a test's results as a file."""

from collections.abc import Callable
from dataclasses import asdict, fields
from datetime import datetime
from functools import cache, partial
from operator import attrgetter
from typing import Any, Literal
from zoneinfo import ZoneInfo

from pydantic_core import to_json
from sqlalchemy import true
from sqlalchemy.orm import Session

from hakari.formats.questions.types import Export
from hakari.formats.tables.writing import SHEET_TYPES, write_table
from hakari.messages import Message, translate
from hakari.models import Test
from hakari.questions.characters import name_key
from hakari.services.results.progress import Absentee, absentees
from hakari.services.results.rows import ResultRow, results_among

Format = Literal["json", "csv", "xlsx"]
Columns = dict[str, list[Any]]

_FIELDS = [field.name for field in fields(ResultRow)]
_TIMES = ("started_at", "ended_at")
_WORDS = ("status", "counts", "corrected", "level", "live_level")
_YES, _NOT_TAKEN, _DOES_NOT_COUNT = Message("Yes"), Message("Not taken"), Message("Does not count")
_STATES = {
    None: Message("Under way"),
    "completed": Message("Finished"),
    "time": Message("Incomplete: time ran out"),
    "closing": Message("Incomplete: the test closed"),
    "voiding": Message("Voided"),
}


def export_results(
    session: Session,
    test: Test,
    file_format: Format,
    now: datetime,
    *,
    rescore: bool,
    readable: bool = False,
    gettext: Callable[[str], str] = str,
) -> Export:
    """A table is for programs or, if readable, for people. Its times are in the test's zone."""
    rows = results_among(session, test, true(), now, rescore=rescore)
    if file_format == "json":
        return Export(to_json({"data": rows, "next": None}), "application/json", "json")
    zone, say = ZoneInfo(test.time_zone), cache(partial(translate, gettext=gettext))
    columns: Columns = {name: list(map(attrgetter(name), rows)) for name in _FIELDS}
    for name in _TIMES:
        local = (time and time.astimezone(zone).replace(microsecond=0) for time in columns[name])
        # Spreadsheets read a time with an offset as text.
        columns[name] = (
            [time and time.replace(tzinfo=None) for time in local] if readable else list(local)
        )
    for index, row in enumerate(rows):
        if row.voided:
            columns["status"][index] = "voided"
        # A column of scores must not take in one that was struck out, or for people a part of one.
        if row.voided or (readable and row.level is None):
            columns["theta"][index] = columns["se"][index] = None
    headings = {name: name for name in _FIELDS}
    if readable:
        columns, headings = (
            _class_list(columns, absentees(session, test)),
            _headings(test.time_zone),
        )
    names = [name for name in headings if rescore or not name.startswith("live_")]
    cells = (map(say, columns[name]) if name in _WORDS else columns[name] for name in names)
    header = [say(headings[name]) for name in names]
    data = write_table(file_format, "Results", header, zip(*cells, strict=True))
    return Export(data, SHEET_TYPES[file_format], file_format)


def _class_list(columns: Columns, absent: list[Absentee]) -> Columns:
    """Everyone by name, in the words of the results page."""
    states = zip(columns["status"], columns["end_reason"], columns["counts"], strict=True)
    worded = columns | {"status": [_state(*one) for one in states]}
    for name in ("counts", "corrected"):
        worded[name] = [_YES if value else None for value in columns[name]]
    missing = [asdict(one) | {"status": _NOT_TAKEN} for one in absent]
    whole = {name: cells + [one.get(name) for one in missing] for name, cells in worded.items()}
    people = zip(whole["examinee"], whole["student_number"], strict=True)
    keys = [(name_key(str(name)), number or "") for name, number in people]
    order = sorted(range(len(keys)), key=keys.__getitem__)
    return {name: [cells[index] for index in order] for name, cells in whole.items()}


def _state(status: str, reason: str | None, counts: bool) -> Message:
    return _DOES_NOT_COUNT if status == "finished" and not counts else _STATES[reason]


def _headings(zone: str) -> dict[str, str]:
    return {
        "examinee": Message("Examinee"),
        "student_number": Message("Student number"),
        "status": Message("Status"),
        "counts": Message("Counts"),
        "level": Message("Level"),
        "theta": Message("Ability θ"),
        "low": Message("Likely from"),
        "high": Message("Likely up to"),
        "se": Message("Standard error"),
        "live_level": Message("Level now"),
        "live_theta": Message("θ now"),
        "live_se": Message("Standard error now"),
        "correct": Message("Right answers"),
        "answered": Message("Questions answered"),
        "started_at": Message("Started ({zone})", zone=zone),
        "ended_at": Message("Ended ({zone})", zone=zone),
        "corrected": Message("Corrected"),
        "parameter_set": Message("Set"),
    }
