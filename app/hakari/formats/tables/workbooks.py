"""The rows of XLSX, XLS and ODS files, read by a process of their own within limits."""

import io
import pickle
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hakari.errors import InvalidError, TooLargeError
from hakari.formats.archive import Archive, is_zip
from hakari.formats.tables.cells import Picture
from hakari.messages import Message

# A typed cell is sent as (class, *arguments), since a DateCell equals the same plain text.
RawCell = str | float | tuple[Any, ...]
Rows = list[list[RawCell]]

HAS_PASSWORD = 3
PAST_LIMIT = 4

_BASE_MEMORY = 400 * 2**20
_MEMORY_PER_BYTE = 8
_MAX_MEMORY = 2 * 2**30
_BASE_SECONDS = 30
_BYTES_PER_SECOND = 2**20
_TOO_LARGE = Message(
    "A sheet spans too many rows and columns. Delete any cells that lie far from the table, "
    "or save it as CSV."
)


def read_workbook(data: bytes, sheet: str | None) -> Iterator[str | Picture | Rows]:
    """Each sheet's name, then its pictures and batches of rows if it is visible or is named."""
    size = _unpacked_size(data)
    memory = min(_BASE_MEMORY + _MEMORY_PER_BYTE * size, _MAX_MEMORY)
    wanted = (sheet or "").replace("\0", "")[:255]
    try:
        child = subprocess.run(
            [sys.executable, "-m", "hakari.formats.tables.workbook_child", str(memory), wanted],
            input=data,
            capture_output=True,
            cwd=Path(__file__).parents[3],
            timeout=_BASE_SECONDS + size / _BYTES_PER_SECOND,
            check=False,
        )
    except subprocess.TimeoutExpired as error:
        raise TooLargeError(_TOO_LARGE) from error
    if child.returncode == HAS_PASSWORD:
        raise InvalidError("The workbook has a password. Save it without one.")
    if child.returncode == PAST_LIMIT or b"memory allocation" in child.stderr:
        raise TooLargeError(_TOO_LARGE)
    if child.returncode:
        raise InvalidError(
            "The file is not a spreadsheet, or it is damaged. Save it again as XLSX or CSV."
        )
    parts = io.BytesIO(child.stdout)
    while parts.tell() < len(child.stdout):
        yield pickle.load(parts)


def _unpacked_size(data: bytes) -> int:
    if not is_zip(data):
        return len(data)
    archive = Archive(data)
    archive.check_sizes()
    return sum(map(archive.size, archive.paths))
