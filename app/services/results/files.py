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

from app.formats.item_types import Export
from app.formats.tables.writing import SHEET_TYPES, write_table
from app.messages import Message, translate
from app.models import Test
from app.questions.characters import name_key
from app.services.results.progress import Absentee, absentees
from app.services.results.rows import ResultRow, results_among

Format = Literal["json", "csv", "xlsx"]
Record = dict[str, Any]

_FIELDS = [field.name for field in fields(ResultRow)]
_values_of = attrgetter(*_FIELDS)
_TIMES = ("started_at", "ended_at")
_YES, _DOES_NOT_COUNT = Message("Yes"), Message("Does not count")
_STATES = {
    "active": Message("Under way"),
    "finished": Message("Finished"),
    "expired": Message("Incomplete"),
    "voided": Message("Voided"),
    "absent": Message("Not taken"),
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
    records = [_record(row, zone) for row in rows]
    headings = {name: name for name in _FIELDS}
    if readable:
        records = _class_list(records, absentees(session, test))
        headings = _headings(test.time_zone)
    names = [name for name in headings if rescore or not name.startswith("live_")]
    table = (
        [say(cell) if isinstance(cell, Message) else cell for cell in map(record.get, names)]
        for record in records
    )
    data = write_table(file_format, "Results", [say(headings[name]) for name in names], table)
    return Export(data, SHEET_TYPES[file_format], file_format)


def _record(row: ResultRow, zone: ZoneInfo) -> Record:
    record: Record = dict(zip(_FIELDS, _values_of(row), strict=True))
    for name in _TIMES:
        record[name] = record[name] and record[name].astimezone(zone).replace(microsecond=0)
    if row.voided:  # a column of scores must not take in one that was struck out
        record |= {"status": "voided", "theta": None, "se": None}
    return record


def _class_list(records: list[Record], absent: list[Absentee]) -> list[Record]:
    """Everyone by name, in the words of the results page. Only a full result has a score."""
    for record in records:
        passed_over = record["status"] == "finished" and not record["counts"]
        record["status"] = _DOES_NOT_COUNT if passed_over else _STATES[record["status"]]
        record |= {name: _YES if record[name] else None for name in ("counts", "corrected")}
        # Spreadsheets read a time with an offset as text.
        record |= {name: record[name].replace(tzinfo=None) for name in _TIMES if record[name]}
        if record["level"] is None:
            record["theta"] = record["se"] = None
    missing = [asdict(one) | {"status": _STATES["absent"]} for one in absent]
    return sorted(
        records + missing, key=lambda one: (name_key(one["examinee"]), one["student_number"] or "")
    )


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
