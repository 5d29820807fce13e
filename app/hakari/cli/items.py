"""hakari items check: what an import of a question file would give."""

import sys
from collections.abc import Sequence
from dataclasses import asdict
from io import TextIOWrapper
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Exit, Option, Typer

from hakari.cli import options
from hakari.cli.terminal import number, print_json, print_table, tell
from hakari.errors import HakariError, Problem

if TYPE_CHECKING:
    from hakari.formats.questions.types import ReadItems
    from hakari.questions.item import Item

commands = Typer(help="Work with files of questions.", no_args_is_help=True)


@commands.command()
def check(
    file: Annotated[
        Path, Argument(help="A spreadsheet, or a JSON, GIFT, Aiken, Moodle XML or QTI file.")
    ],
    *,
    format: Annotated[
        Literal["json", "table", "gift", "aiken", "moodle-xml", "qti"] | None,
        Option(help="The file's format, if its name and content mislead."),
    ] = None,
    encoding: Annotated[str | None, Option(help="The text's encoding, such as cp932.")] = None,
    sheet: Annotated[str | None, Option(help="The sheet of a workbook to read.")] = None,
    layout: Annotated[
        str | None,
        Option(help="What a table's columns hold, as in header=1,A=question,B-E=option,F=answer."),
    ] = None,
    key_style: Annotated[
        Literal["letter", "from-1", "from-0", "text", "separate"] | None,
        Option(help="How a table's keys name the right option, if that is not clear."),
    ] = None,
    scale_constant: options.ScaleConstant = None,
    as_json: options.AsJson = False,
) -> None:
    """Show the questions and keys in a file, and what an import would skip or refuse."""
    from hakari.formats.questions.files import read_items
    from hakari.formats.questions.types import ItemOptions, ReadItems
    from hakari.formats.tables.layout import LayoutError
    from hakari.formats.text import read_bytes

    given = ItemOptions(format, encoding, sheet, key_style, scale_constant, layout)
    try:
        read = read_items(read_bytes(file), file.name, given)
    except HakariError as error:
        if not as_json:
            raise
        read = ReadItems(format or "", errors=[Problem(file.name, error.message), *error.problems])
        read.preview = error.preview if isinstance(error, LayoutError) else None
    if as_json:
        _print_json(read)
    else:
        _print_preview(read)
        tell("Note", placed(read.notes))
        tell("Skipped", placed(read.skipped))
    tell("Error", placed(read.errors))
    if read.errors:
        raise Exit(1)


def _print_json(read: "ReadItems") -> None:
    from hakari.questions.item import FlatItem

    print_json(
        {
            "format": read.format or None,
            "encoding": read.encoding,
            "layout": read.preview and read.preview.layout,
            "items": (FlatItem(**dict(item)).model_dump(exclude_none=True) for item in read.items),
            "parameters": map(asdict, read.parameters),
            "skipped": map(asdict, read.skipped),
            "errors": map(asdict, read.errors),
            "notes": map(asdict, read.notes),
        }
    )


def _print_preview(read: "ReadItems") -> None:
    if isinstance(sys.stdout, TextIOWrapper):  # its encoding may lack a question's characters
        sys.stdout.reconfigure(errors="replace")
    if read.items:
        print_table(["Code", "Kind", "Question and key"], map(_row, read.items), notes=True)
    if read.parameters:
        rows = (
            [one.code, *map(number, (one.a, one.b, one.c)), " ".join(map(number, one.steps or []))]
            for one in read.parameters
        )
        print_table(["Code", "a", "b", "c", "Steps"], rows, notes=True)
    source = ", ".join(filter(None, [read.format, read.encoding]))
    print(
        f"\nRead as {source}. Usable: {len(read.items) + len(read.parameters)}. "
        f"Skipped: {len(read.skipped)}. Errors: {len(read.errors)}."
    )
    if read.preview:
        print(f"The columns were taken as: --layout {read.preview.layout}")


def _row(item: "Item") -> list[str]:
    from hakari.questions.characters import excerpt
    from hakari.questions.markup.rendering import plain_text

    right = [
        plain_text(item.option_texts[index], item.text_format) or f"option {index + 1}"
        for index in item.right_options
    ]
    key = "; ".join(right or item.key_texts)
    stem = excerpt(plain_text(item.stem, item.text_format), 50)
    return [item.code, item.kind, f"{stem} → {excerpt(key)}"]


def placed(problems: Sequence[Problem]) -> list[str]:
    from hakari.formats.questions.types import Ambiguity

    lines = []
    for problem in problems:
        line = f"{problem.where}: {problem.why}"
        if isinstance(problem, Ambiguity):
            flag = "--" + problem.option.replace("_", "-")
            choices = (f"{flag} {choice.value} ({choice.label})" for choice in problem.choices)
            line += f" Add {' or '.join(choices)}."
        lines.append(line)
    return lines
