"""hakari calibrate and hakari evaluate, which fit one response file."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Option

import hakari
from hakari.cli import files, options
from hakari.cli.options import output_option
from hakari.cli.terminal import number, print_json, print_table, printable, progress, tell
from hakari.errors import InvalidError, TooLargeError

if TYPE_CHECKING:
    from hakari.library.calibration import Calibration

MOST_MATRIX_CELLS = 10_000_000


@options.reads_responses
def calibrate(
    file: options.ResponsePath,
    *,
    model: options.Model = "2pl",
    fill: options.Fill = "posterior",
    first_fill: Annotated[
        Literal["item-mean", "person-mean"], Option(help="What the point fill starts from.")
    ] = "item-mean",
    estimator: Annotated[
        Literal["two-stage", "mcmc"], Option(help="mcmc is slower, and gives credible intervals.")
    ] = "two-stage",
    prior: options.Prior = "default",
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
    out: Annotated[
        Path | None, output_option("Write the items as .csv, or items and persons as .xlsx.")
    ] = None,
    persons: Annotated[Path | None, output_option("Write each examinee's ability.")] = None,
    matrix: Annotated[
        Path | None, output_option("Write the answers, with a prediction in every empty cell.")
    ] = None,
    trace: Annotated[
        Path | None, output_option("Write the RMSE and log-likelihood of each iteration.")
    ] = None,
    report: options.Report = None,
    reading: options.Reading,
) -> None:
    """Estimate item parameters and abilities from a file of marked answers."""
    files.check_outputs([file], [out, persons, matrix, trace], report)
    answers = files.load_responses(file, reading, model)
    if matrix and (cells := len(answers.persons) * len(answers.items)) > MOST_MATRIX_CELLS:
        raise TooLargeError(
            "The completed matrix would have {cells:,} cells, and the limit is {limit:,}. Leave "
            "out --matrix: any cell can be worked out from the items and the persons.",
            cells=cells,
            limit=MOST_MATRIX_CELLS,
        )

    from hakari.reports import tables

    with progress("Calibrating") as update:
        analysis = hakari.calibrate(
            answers,
            model=model,
            prior=prior,
            fill=fill,
            first_fill=first_fill,
            estimator=estimator,
            seed=seed,
            trace=bool(trace or report),
            progress=update,
        )
    tell("Warning", analysis.warnings)

    wanted = [
        (out, {"items": tables.item_table, "persons": tables.person_table}),
        (persons, {"persons": tables.person_table}),
        (matrix, {"matrix": tables.matrix_table}),
        (trace, {"trace": tables.trace_table}),
    ]
    outputs = {
        path: files.as_spreadsheet(path, {name: make(analysis) for name, make in sheets.items()})
        for path, sheets in wanted
        if path
    }
    if report:
        from hakari.reports.pages import calibration_report

        outputs[report] = calibration_report(analysis, file.name).encode(errors="replace")
    files.write_outputs(outputs)
    if as_json:
        print_json(analysis.fields())
    else:
        _print_summary(analysis)


def _print_summary(analysis: "Calibration") -> None:
    fit, table = analysis.fit, analysis.items
    headings = {"a": "Slope a", "se_a": "SE", "a_low": "2.5%", "a_high": "97.5%"}
    headings |= {"b": "Difficulty b", "se_b": "SE", "b_low": "2.5%", "b_high": "97.5%"}
    headings |= {"c": "Guessing c", "se_c": "SE"}
    shown = [name for name in headings if name in table.header]
    titles = {item: concern.title for item, concern in analysis.concerns.items()}
    steps = ["Steps"] if "steps" in table.header else []
    share = "Marks" if steps else "Right"
    print_table(
        ["Item", "Answers", share, *(headings[name] for name in shown), *steps, "Look at"],
        (
            [
                item["code"],
                str(item["answers"]),
                f"{item['share_right']:.0%}",
                *(number(item[name]) for name in shown),
                *(" ".join(map(number, item["steps"] or [])) for _ in steps),
                titles.get(index, ""),
            ]
            for index, item in enumerate(table.records())
        ),
        notes=True,
    )
    for item, concern in analysis.concerns.items():
        if concern.answer:
            print("\n" + printable(f"{analysis.file.items[item]}: {concern.why}"))
    print(
        f"\nRead as --layout {analysis.file.preview.layout}\n"
        f"Examinees: {len(analysis.file.persons):,}. Items: {len(analysis.file.items):,}. "
        f"Reliability: {analysis.reliability:.2f}.\n"
        f"{fit.method.model.upper()}, {fit.method.fill} fill, {fit.method.estimator}: "
        f"{'converged' if fit.converged else 'NOT CONVERGED'} at iteration {fit.iterations}. "
        f"Log-likelihood {analysis.log_likelihood:.2f}, RMSE {analysis.rmse:.4f}."
    )
    if posterior := fit.posterior:
        parts = [part for part in (posterior.a, posterior.b, posterior.c) if part]
        print(
            f"MCMC: {posterior.draws:,} draws, "
            f"largest R-hat {max(part.r_hat.max() for part in parts):.3f}, "
            f"least effective sample size {min(part.effective_size.min() for part in parts):.0f}."
        )
    print(
        "A higher slope tells examinees apart more sharply; a higher difficulty is harder.\n"
        "For abilities, add --out results.xlsx. For charts and advice, add --report report.html."
    )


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
