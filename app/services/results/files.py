"""All of a test's results as a file."""

from collections.abc import Callable
from dataclasses import fields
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
from app.messages import translate
from app.models import Test
from app.services.results.rows import ResultRow, results_among

Format = Literal["json", "csv", "xlsx"]


def export_results(
    session: Session,
    test: Test,
    file_format: Format,
    now: datetime,
    *,
    rescore: bool,
    gettext: Callable[[str], str] = str,
) -> Export:
    """A table's columns are the row's fields, and its times are in the test's zone."""
    rows = results_among(session, test, true(), now, rescore=rescore)
    if file_format == "json":
        return Export(to_json({"data": rows, "next": None}), "application/json", "json")
    header = [f.name for f in fields(ResultRow) if rescore or not f.name.startswith("live_")]
    columns = {name: map(attrgetter(name), rows) for name in header}
    zone, say = ZoneInfo(test.time_zone), cache(partial(translate, gettext=gettext))

    def local(time: datetime | None) -> str | None:
        return time.astimezone(zone).isoformat(" ", "seconds") if time else None

    shown: dict[str, Callable[[Any], Any]] = {
        "started_at": local,
        "ended_at": local,
        "level": say,
        "live_level": say,
    }
    columns |= {name: map(shown[name], columns[name]) for name in shown if name in columns}
    data = write_table(file_format, "Results", header, zip(*columns.values(), strict=True))
    return Export(data, SHEET_TYPES[file_format], file_format)
