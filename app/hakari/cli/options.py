"""Options that several of the analysis commands take."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, BadParameter, Option

# The fields of ResponseOptions, which is not imported here because it loads NumPy.
Reading = dict[str, Any]


def _share(value: float) -> float:
    if not 0 < value < 1:
        raise BadParameter(f"{value} is not a share between 0 and 1, such as 0.2.")
    return value


def share_option(help: str) -> Any:
    return Option(help=help, callback=_share)


def output_option(help: str, *names: str) -> Any:
    return Option(*names, help=help, metavar="FILE", rich_help_panel="Output")


ResponsePath = Annotated[
    Path,
    Argument(help="CSV or Excel: a row an examinee, or the columns person, item and correct."),
]
AsJson = Annotated[
    bool, Option("--json", help="Print JSON instead of a table.", rich_help_panel="Output")
]
Report = Annotated[Path | None, output_option("Write a report, as one .html file.")]
Seed = Annotated[int, Option(min=0, help="The same seed gives the same result.")]
Model = Annotated[
    Literal["1pl", "2pl", "3pl", "gpcm", "graded"],
    Option(
        help="1pl has one slope for all items; 3pl adds guessing. Marks above 1 need gpcm (partial "
        "credit) or graded (ratings).",
        case_sensitive=False,
    ),
]
Fill = Annotated[
    Literal["posterior", "point"],
    Option(help="Fill empty cells over each examinee's posterior, or at one ability."),
]
Prior = Annotated[
    Literal["default", "none"],
    Option(help="default keeps estimates finite; none is plain marginal maximum likelihood."),
]
TrustMarks = Annotated[
    bool,
    Option("--trust-marks", help="Take numbers for marks even if they behave like options."),
]
ScaleConstant = Annotated[
    Literal["1", "1.7"] | None,
    Option(help="The D that a table's slopes go with, if it does not say."),
]

_READING: list[tuple[str, Any, str | None, str]] = [
    ("sheet", str | None, None, "The sheet of a workbook to read."),
    ("encoding", str | None, None, "The text's encoding, such as cp932."),
    (
        "layout",
        str | None,
        None,
        "What is where, if it was misread: header=2, turned=yes for questions in rows, and "
        "columns as in A=id,B=name,C-H=marks,I=ignore.",
    ),
    ("ignore", str | None, None, "Columns to leave out, by heading or letter, with commas."),
    ("missing", str | None, None, "More values that mean no answer, with commas."),
    ("no_answer", Literal["missing", "wrong"], "missing", "What an empty cell counts as."),
    (
        "repeats",
        Literal["first", "last", "all"] | None,
        None,
        "Which of a person's repeated answers counts: the first, unless this says otherwise. "
        "With all, each row is a person.",
    ),
    (
        "count_from",
        Literal["0", "1"] | None,
        None,
        "The first option's number, if cells hold them.",
    ),
]


def reads_responses(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options of the response reader, gathered in its `reading` argument."""

    @functools.wraps(command)
    def with_reading(**given: Any) -> None:
        reading = {name: given.pop(name) for name, *_ in _READING}
        command(**given, reading=reading)

    own = [one for one in inspect.signature(command).parameters.values() if one.name != "reading"]
    added = [
        inspect.Parameter(
            name,
            inspect.Parameter.KEYWORD_ONLY,
            default=default,
            annotation=Annotated[kind, Option(help=help, rich_help_panel="Reading the file")],
        )
        for name, kind, default, help in _READING
    ]
    with_reading.__signature__ = inspect.Signature(own + added)  # type: ignore[attr-defined]
    with_reading.__annotations__ = {one.name: one.annotation for one in own + added}
    return with_reading
