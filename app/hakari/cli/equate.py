"""hakari equate: booklets with common items, put on one scale."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from hakari.cli import files, options
from hakari.cli.terminal import number, print_json, print_table, progress, tell
from hakari.errors import HakariError, InvalidError, Problem

if TYPE_CHECKING:
    from hakari.formats.parameters import ScaleConstant
    from hakari.irt.equating import Booklet, Equating
    from hakari.irt.models.mixed import ModelName


@options.reads_responses
def equate(
    base: Annotated[Path, Argument(help="The responses or parameter table that set the scale.")],
    new: Annotated[list[Path], Argument(help="The booklets to carry onto that scale.")],
    *,
    method: Annotated[
        Literal["mean-sigma", "mean-mean", "haebara", "stocking-lord"],
        Option(help="The last two match whole curves, so a poorly measured item sways them less."),
    ] = "mean-sigma",
    weights: Annotated[
        Literal["uniform", "normal"], Option(help="How the curve methods weigh each ability.")
    ] = "uniform",
    symmetric: Annotated[
        bool, Option("--symmetric", help="Match the curves on both scales, not the base alone.")
    ] = False,
    exclude: Annotated[
        list[str] | None, Option(metavar="CODE", help="Leave an item out of the links. Repeatable.")
    ] = None,
    model: options.Model = "2pl",
    scale_constant: options.ScaleConstant = None,
    as_json: options.AsJson = False,
    out: Annotated[
        Path | None, options.output_option("Write every item on the base scale: .csv or .xlsx.")
    ] = None,
    report: options.Report = None,
    reading: options.Reading,
) -> None:
    """Put booklets that share some items on one scale."""
    paths = [base, *new]
    files.check_outputs(paths, [out], report)
    contents = [files.read_bytes(path) for path in paths]

    from hakari.irt import equating as linking
    from hakari.irt.equating import Criterion
    from hakari.reports.tables import parameter_table

    distinct = len({path.name for path in paths}) == len(paths)
    first, *others = (
        _booklet(data, path.name if distinct else str(path), model, scale_constant, reading)
        for path, data in zip(paths, contents, strict=True)
    )
    result = linking.equate(first, others, Criterion(method, weights, symmetric), exclude or ())
    for link in result.links:
        tell("Warning", link.warnings, link.booklet.name)
    table = parameter_table(result.merged.codes, result.merged.parameters)
    outputs = {out: files.as_spreadsheet(out, {"items": table})} if out else {}
    if report:
        from hakari.reports.pages import equating_report

        outputs[report] = equating_report(result).encode(errors="replace")
    files.write_outputs(outputs)
    if as_json:
        print_json({"method": method, "links": _links(result), "items": table})
        return
    flat = table.flat()
    print_table(
        flat.header, ([x if isinstance(x, str) else number(x) for x in row] for row in flat.rows())
    )
    print()
    print_table(
        ["Booklet", "A", "B", "Common items", "Disagreeing"],
        (
            [
                link.booklet.name,
                number(link.line.slope, 4),
                number(link.line.shift, 4),
                str(len(link.anchors.codes)),
                ", ".join(link.disagreeing),
            ]
            for link in result.links
        ),
        notes=True,
    )
    print(f"\nBy {method}: ability on the base scale = A * ability in the booklet + B.")


def _links(result: "Equating") -> list[dict[str, object]]:
    return [
        {
            "file": link.booklet.name,
            "A": link.line.slope,
            "B": link.line.shift,
            "common": len(link.anchors.codes),
            "disagreeing": list(link.disagreeing),
            "warnings": link.warnings,
        }
        for link in result.links
    ]


def _booklet(
    data: bytes,
    name: str,
    model: "ModelName",
    scale_constant: "ScaleConstant | None",
    reading: options.Reading,
) -> "Booklet":
    """A parameter table as it is, or a response file calibrated on its own examinees."""
    from hakari.formats.parameters import is_parameter_table, read_parameters
    from hakari.irt.equating import Booklet
    from hakari.irt.estimation.fit import Method
    from hakari.reports.analysis import analyse

    where = {"encoding": reading["encoding"], "sheet": reading["sheet"]}
    try:
        if is_parameter_table(data, name, **where):
            table = read_parameters(data, name, scale_constant=scale_constant, model=model, **where)
            tell("Note", table.notes, name)
            tell("Skipped", (f"{row.where}: {row.why}" for row in table.skipped), name)
            return Booklet(name, table.codes, table.parameters)
        file = files.parse_responses(data, name, reading, model)
    except HakariError as error:
        problems = error.problems or [Problem(name, error.message)]
        raise InvalidError(
            'Cannot use "{name}" as responses, or as a table of code, a and b.',
            name=name,
            problems=problems,
        ) from error
    with progress(f"Calibrating {name}") as update:
        analysis = analyse(file, Method(model), progress=update)
    tell("Warning", analysis.warnings, name)
    return Booklet(name, file.items, analysis.fit.parameters)
