"""All of a test's results as a file."""

from collections.abc import Callable
from dataclasses import fields
from datetime import datetime
from operator import attrgetter
from typing import Any, Literal
from zoneinfo import ZoneInfo

from pydantic_core import to_json
from sqlalchemy.orm import Session

from app.formats.item_types import Export
from app.formats.tables.writing import SHEET_TYPES, write_table
from app.messages import translate
from app.models import Test
from app.services.results.rows import ResultRow, all_results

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
    rows = all_results(session, test, now, rescore=rescore)
    if file_format == "json":
        return Export(to_json({"data": rows, "next": None}), "application/json", "json")
    header = [f.name for f in fields(ResultRow) if rescore or not f.name.startswith("live_")]
    zone, values = ZoneInfo(test.time_zone), attrgetter(*header)

    def cell(value: Any) -> Any:
        if isinstance(value, datetime):
            return value.astimezone(zone).isoformat(" ", "seconds")
        return translate(value, gettext)

    table = (list(map(cell, values(row))) for row in rows)
    data = write_table(file_format, "Results", header, table)
    return Export(data, SHEET_TYPES[file_format], file_format)
