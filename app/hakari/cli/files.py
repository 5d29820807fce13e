"""The files that the analysis commands read and write."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hakari.cli.terminal import tell
from hakari.errors import InvalidError

if TYPE_CHECKING:
    from hakari.reports.columns import Table

SHEETS = (".csv", ".xlsx")
PAGES = (".html", ".htm")


def check_outputs(
    inputs: Sequence[Path], sheets: Sequence[Path | None], report: Path | None
) -> None:
    """Refuse, before any long work, an output that could not be written or would destroy data."""
    taken = {os.path.realpath(path) for path in inputs}
    for path, endings in [*((sheet, SHEETS) for sheet in sheets), (report, PAGES)]:
        if path is None:
            continue
        if path.suffix.lower() not in endings:
            raise InvalidError(
                'The name "{path}" must end in {first} or {second}.',
                path=str(path),
                first=endings[0],
                second=endings[1],
            )
        if os.path.realpath(path) in taken:
            raise InvalidError(
                '"{path}" is already read or written by this command. Choose another name.',
                path=str(path),
            )
        taken.add(os.path.realpath(path))
        is_new = not os.path.lexists(path)
        _write(path, b"", "ab")
        if is_new:
            path.unlink()


def as_spreadsheet(path: Path, tables: Mapping[str, "Table"]) -> bytes:
    """A workbook gets a sheet for each table, and a CSV file the first table alone."""
    from hakari.formats.tables.writing import write_csv, write_xlsx

    flat = {name: table.flat() for name, table in tables.items()}
    if path.suffix.lower() == ".xlsx":
        return write_xlsx({name: (table.header, table.rows()) for name, table in flat.items()})
    first = next(iter(flat.values()))
    return write_csv(first.header, first.rows())


def write_outputs(outputs: Mapping[Path, bytes]) -> None:
    """Takes finished contents, so that nothing is written if making one of them fails."""
    for path, data in outputs.items():
        _write(path, data, "wb")
        tell("Wrote", [str(path)])


def _write(path: Path, data: bytes, mode: str) -> None:
    try:
        with path.open(mode) as file:
            file.write(data)
    except OSError as error:
        raise InvalidError(
            'Cannot write "{path}": {cause}.', path=str(path), cause=error.strerror
        ) from error
