"""hakari equate: booklets with common items, put on one scale."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import hakari
from hakari.cli import files, options
from hakari.cli.terminal import number, print_json, print_table, progress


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
    trust_marks: options.TrustMarks = False,
    scale_constant: options.ScaleConstant = None,
    as_json: options.AsJson = False,
    out: Annotated[
        Path | None, options.output_option("Write every item on the base scale: .csv or .xlsx.")
    ] = None,
    report: options.Report = None,
    reading: options.Reading,
) -> None:
    """Put booklets that share some items on one scale."""
    files.check_outputs([base, *new], [out], report)
    with progress("Calibrating") as update:
        result = hakari.equate(
            base,
            *new,
            method=method,
            weights=weights,
            symmetric=symmetric,
            exclude=exclude or (),
            model=model,
            scale_constant=scale_constant,
            trust_marks=trust_marks,
            progress=update,
            **reading,
        )
    outputs = {out: files.as_spreadsheet(out, {"items": result.items})} if out else {}
    if report:
        outputs[report] = result.report().encode(errors="replace")
    files.write_outputs(outputs)
    if as_json:
        print_json(result.fields())
        return
    flat = result.items.flat()
    print_table(
        flat.header, ([x if isinstance(x, str) else number(x) for x in row] for row in flat.rows())
    )
    print()
    print_table(
        ["Booklet", "A", "B", "Common items", "Disagreeing"],
        (
            [name, number(slope, 4), number(shift, 4), str(common), ", ".join(disagreeing)]
            for name, slope, shift, common, disagreeing, _ in result.links.rows()
        ),
        notes=True,
    )
    print(f"\nBy {method}: ability on the base scale = A * ability in the booklet + B.")
