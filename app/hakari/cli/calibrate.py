"""hakari calibrate and hakari evaluate, which fit one response file."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option

import hakari
from hakari.cli import files, options
from hakari.cli.evidence import print_evidence
from hakari.cli.options import output_option
from hakari.cli.terminal import number, print_json, print_table, printable, progress, tell
from hakari.errors import TooLargeError

if TYPE_CHECKING:
    from hakari.library.calibration import Calibration

MOST_MATRIX_CELLS = 10_000_000
EVIDENCE = "dimensions", "pairs", "options", "unusual"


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
    group: Annotated[
        str | None, Option(metavar="COLUMN", help="Look for bias between this column's groups.")
    ] = None,
    reference: Annotated[
        str | None, Option(metavar="NAME", help="The group to compare with, if not the largest.")
    ] = None,
    seconds: Annotated[
        Path | None, Option(metavar="FILE", help="Each answer's time, to find very fast attempts.")
    ] = None,
    cut: Annotated[
        list[float] | None,
        Option(metavar="THETA", help="Judge passing and failing at this ability."),
    ] = None,
    evidence: Annotated[
        bool, Option("--evidence", help="Also check dimensions, pairs, options and patterns.")
    ] = False,
    trust_marks: options.TrustMarks = False,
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
    files.check_outputs([file, seconds or file], [out, persons, matrix, trace], report)

    from hakari.reports import tables
    from hakari.reports.evidence import bias_table

    with progress("Calibrating") as update:
        analysis = hakari.calibrate(
            file,
            model,
            prior,
            group=group,
            reference=reference,
            seconds=seconds,
            fill=fill,
            first_fill=first_fill,
            estimator=estimator,
            seed=seed,
            trust_marks=trust_marks,
            trace=bool(trace or report),
            progress=update,
            **reading,
        )
    if analysis.converged:  # or else they have been told
        tell("Warning", analysis.warnings)
    cells = len(analysis.file.persons) * len(analysis.file.items)
    if matrix and cells > MOST_MATRIX_CELLS:
        raise TooLargeError(
            "The completed matrix would have {cells:,} cells, and the limit is {limit:,}. Leave "
            "out --matrix: any cell can be worked out from the items and the persons.",
            cells=cells,
            limit=MOST_MATRIX_CELLS,
        )

    more: dict[str, Any] = {"decisions": analysis.decisions(cut)} if cut or evidence else {}
    if evidence:
        more |= {name: getattr(analysis, name) for name in EVIDENCE}
    sheets = {"items": tables.item_table, "persons": tables.person_table}
    wanted = [
        (out, sheets | ({"bias": bias_table} if group else {})),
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
        outputs[report] = analysis.report(cuts=cut).encode(errors="replace")
    files.write_outputs(outputs)
    if as_json:
        print_json(analysis.fields() | more)
    else:
        _print_summary(analysis)
        print_evidence(analysis, more.get("decisions"), in_full=evidence)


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
        f"Log-likelihood {analysis.log_likelihood:.2f}, RMSE {analysis.rmse:.4f}.\n"
        f"AIC {analysis.aic:.1f}, BIC {analysis.bic:.1f}."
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
    model: options.Model = "2pl",
    trust_marks: options.TrustMarks = False,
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
    with progress("Evaluating") as update:
        result = hakari.evaluate(
            file,
            model,
            test_share=test_share,
            splits=splits,
            methods=None if methods is None else [name.strip() for name in methods.split(",")],
            seed=seed,
            trust_marks=trust_marks,
            progress=update,
            **reading,
        )
    if as_json:
        print_json(result.fields())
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
