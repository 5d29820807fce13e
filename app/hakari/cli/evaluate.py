"""hakari evaluate: which method best predicts the answers that it was not shown."""

from dataclasses import asdict
from typing import Annotated

from typer import Option

from hakari.cli import files, options
from hakari.cli.terminal import print_json, print_table, progress, tell
from hakari.errors import InvalidError


@options.reads_responses
def evaluate(
    file: options.ResponsePath,
    *,
    test_share: Annotated[float, options.share_option("The share of answers to hide.")] = 0.1,
    splits: Annotated[int, Option(min=1, max=10_000, help="How many random splits.")] = 30,
    methods: Annotated[
        str | None, Option(help="Only these methods, with commas, such as em-posterior,md.")
    ] = None,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
    reading: options.Reading,
) -> None:
    """Compare EM-type IRT with matrix decomposition on answers hidden from the fit."""
    from hakari.irt.experiments import evaluate as evaluation

    names = evaluation.METHODS if methods is None else [x.strip() for x in methods.split(",")]
    if unknown := [name for name in names if name not in evaluation.METHODS]:
        raise InvalidError(
            'There is no method "{name}". Choose from: {known}.',
            name=unknown[0],
            known=", ".join(evaluation.METHODS),
        )
    responses = files.load_responses(file, reading).responses
    with progress("Evaluating") as update:
        result = evaluation.evaluate(
            responses,
            test_share=test_share,
            splits=splits,
            seed=seed,
            methods=[name for name in evaluation.METHODS if name in names],
            progress=update,
        )
    tell("Warning", result.warnings)
    if as_json:
        print_json(asdict(result))
        return
    print_table(
        ["Method", "Train RMSE", "SD", "Test RMSE", "SD", "Misclassified", "SD"],
        (
            [name]
            + [
                f"{figure:.4f}"
                for spread in (found.train_rmse, found.test_rmse, found.misclassification)
                for figure in (spread.mean, spread.sd)
            ]
            for name, found in result.methods.items()
        ),
    )
    print(
        f"\nSplits: {splits}, each hiding {result.test_share:.1%} of the answers. Lower is better."
    )
