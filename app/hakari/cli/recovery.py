"""hakari simulate recovery: how closely a fit finds known true values."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from hakari.cli import files, options
from hakari.cli.terminal import print_json, print_table, progress, tell
from hakari.errors import TooLargeError

MOST_CELLS = 10_000_000
LABELS = {"p": "p, hidden cells", "random": "p, filled at random"}


@options.reads_responses
def recovery(
    file: Annotated[
        Path | None,
        Argument(help="Responses whose fit is taken as the truth, in place of a random bank."),
    ] = None,
    *,
    persons: Annotated[int, Option(min=2, help="Examinees, when no file is given.")] = 87,
    items: Annotated[int, Option(min=2, help="Items, when no file is given.")] = 40,
    keep: Annotated[float, options.share_option("The share of cells that the fit sees.")] = 0.8,
    runs: Annotated[int, Option(min=1, max=10_000, help="How many matrices to simulate.")] = 20,
    fill: options.Fill = "posterior",
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
    reading: options.Reading,
) -> None:
    """Simulate answers from known values, hide some, and see how well a fit recovers them."""
    import numpy as np

    from hakari.irt.estimation.fit import Method
    from hakari.irt.experiments.evaluate import fit_with_abilities
    from hakari.irt.experiments.recovery import Truth, recover, simulate_truth

    source = files.load_responses(file, reading).responses if file else None
    if source:
        persons, items = source.n_persons, source.n_items
    if persons * items > MOST_CELLS:
        raise TooLargeError(
            "A matrix of {persons:,} by {items:,} is past the limit of {limit:,} cells. "
            "Use fewer examinees or items.",
            persons=persons,
            items=items,
            limit=MOST_CELLS,
        )
    given = None
    if source:
        fit, theta = fit_with_abilities(source, Method())
        given = Truth(fit.parameters, theta)
    with progress("Simulating") as update:
        result = recover(
            lambda rng: given or simulate_truth(persons, items, rng),
            runs=runs,
            keep=keep,
            method=Method(fill=fill),
            rng=np.random.default_rng(seed),
            progress=update,
        )
    tell("Warning", result.warnings)
    if as_json:
        print_json(asdict(result))
        return
    print_table(
        ["Estimate", "bias", "var"],
        (
            [LABELS.get(name, name), f"{error.bias:.2e}", f"{error.var:.2e}"]
            for name, error in result.mean.items()
        ),
    )
    print(f"\nMatrices: {runs}, each {persons} by {items} with {result.kept_share:.0%} kept.")
