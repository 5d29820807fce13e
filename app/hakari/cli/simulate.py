"""hakari simulate: how well a fit recovers known values, and what a test will be like."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Argument, Option

from hakari.cli import files, options
from hakari.cli.items import placed
from hakari.cli.terminal import number, print_json, print_table, printable, progress, tell
from hakari.errors import InvalidError, TooLargeError, field_error
from hakari.messages import Message

if TYPE_CHECKING:
    from hakari.services.tests.forecasts import Outlook
    from hakari.services.tests.pools import BankPool

MOST_CELLS = 10_000_000
LABELS = {"p": "p, hidden cells", "random": "p, filled at random"}

_MOST_SEEN = 5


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


def _setting(help: str, **limits: Any) -> Any:
    return Option(help=help, rich_help_panel="The test", **limits)


def attempts(
    file: Annotated[
        Path | None,
        Argument(help="Questions, or a table of code, a and b, in place of a random bank."),
    ] = None,
    *,
    items: Annotated[int, Option(min=1, max=20_000, help="Items, when no file is given.")] = 96,
    scale_constant: options.ScaleConstant = None,
    length: Annotated[int | None, _setting("The most scored questions.", show_default="5")] = None,
    selection: Annotated[
        Literal["nearest", "informative", "precise", "up-down", "explore", "random", "fixed"]
        | None,
        _setting("How the next question is chosen.", show_default="nearest"),
    ] = None,
    target_se: Annotated[float | None, _setting("Stop once se is this small.")] = None,
    pass_theta: Annotated[float | None, _setting("Decide pass or fail at this θ.")] = None,
    confidence: Annotated[
        float | None, _setting("Stop once this sure of the decision.", show_default="0.95")
    ] = None,
    min_length: Annotated[int | None, _setting("But not before this many questions.")] = None,
    topic: Annotated[
        list[str] | None, _setting("Draw only from this topic. Give it once for each.")
    ] = None,
    topic_share: Annotated[
        list[str] | None, _setting("Such as algebra=0.4. Give it once for each topic.")
    ] = None,
    exposure_limit: Annotated[
        float | None, _setting("The greatest fraction of attempts that may see one question.")
    ] = None,
    top_k: Annotated[int, _setting("Pick at random among this many best questions.")] = 1,
    pretest_count: Annotated[int, _setting("Unscored extra questions.")] = 0,
    form: Annotated[str, _setting("A fixed test's codes, with commas.")] = "",
    cuts: Annotated[
        str, _setting("The θ at which each level after the first begins, with commas.")
    ] = "-1.5,-0.5,0.5,1.5",
    answers: Annotated[
        int, Option(min=1000, max=2_000_000, help="About how many answers to simulate.")
    ] = 60_000,
    seed: options.Seed = 0,
    as_json: options.AsJson = False,
) -> None:
    """Forecast a test's error, length and exposure, and where its bank needs more items."""
    from hakari.services.fields import parse
    from hakari.services.tests import forecasts
    from hakari.services.tests.settings import Design

    given = {
        "length": length,
        "selection": selection,
        "target_se": target_se,
        "pass_theta": pass_theta,
        "confidence": confidence,
        "min_length": min_length,
        "topics": topic,
        "topic_shares": dict(map(_share, topic_share or [])) or None,
        "exposure_limit": exposure_limit,
        "top_k": top_k,
        "pretest_count": pretest_count,
        "form": [code.strip() for code in form.split(",") if code.strip()],
        "levels": [{"name": "level", "min_theta": cut} for cut in [None, *cuts.split(",")]],
    }
    design = parse(Design, {name: value for name, value in given.items() if value is not None})
    bank_pool = _read_bank(file, scale_constant) if file else _random_bank(items, seed)
    outlook = forecasts.simulate(bank_pool, design, size=answers, seed=seed)
    if outlook.forecast.provisional:
        count = outlook.forecast.provisional
        tell("Warning", [f"Guessed parameters make the forecast rough. Items with them: {count}."])
    if as_json:
        print_json(outlook.as_fields())
    else:
        _print(outlook)


def _share(text: str) -> tuple[str, str]:
    topic, equals, share = text.rpartition("=")
    if not equals:
        raise field_error("--topic-share", Message("Write a topic share as algebra=0.4."))
    return topic, share


def _read_bank(path: Path, scale_constant: Literal["1", "1.7"] | None) -> "BankPool":
    from hakari.formats.questions.files import read_items
    from hakari.formats.questions.types import ItemOptions
    from hakari.services.banks.parameter_sets import Entry
    from hakari.services.items.planning import entry_from, stated_values
    from hakari.services.tests.pools import unstored_pool

    read = read_items(files.read_bytes(path), path.name, ItemOptions(scale_constant=scale_constant))
    tell("Skipped", placed(read.skipped))
    if read.errors:
        tell("Error", placed(read.errors))
        raise InvalidError('"{name}" cannot be used as it is.', name=path.name)
    return unstored_pool(
        [(one.code, one.topic or "", entry_from(stated_values(one), one, 1)) for one in read.items]
        + [
            (
                row.code,
                "",
                Entry(1, row.a, row.b, row.c or 0.0, 0.0, provisional=False, steps=row.steps),
            )
            for row in read.parameters
        ],
        () if read.parameters else read.items,
    )


def _random_bank(count: int, seed: int) -> "BankPool":
    import numpy as np

    from hakari.irt.simulate import simulate_bank
    from hakari.services.banks.parameter_sets import Entry
    from hakari.services.tests.pools import unstored_pool

    bank = simulate_bank(count, np.random.default_rng(seed))
    return unstored_pool(
        [
            (f"q{place}", "", Entry(1, a, b, 0.0, 0.0, provisional=False))
            for place, (a, b) in enumerate(zip(bank.a, bank.b, strict=True), start=1)
        ]
    )


def _print(outlook: "Outlook") -> None:
    found = outlook.forecast
    print_table(
        ["True theta", "RMSE", "bias", "mean se", "length"],
        (
            [number(row.theta, 0), *map(number, (row.rmse, row.bias, row.se)), f"{row.length:.1f}"]
            for row in found.by_ability
        ),
    )
    most_seen = (f"{code} {share:.0%}" for code, share in outlook.exposure.items())
    grading = "no short test on this bank is precise enough"
    if found.long_enough:
        grading = "this test is long enough"
    if wanted := found.suggestion:
        grading = f"a length of {wanted.length} ({wanted.wrong_level} in 100 at the wrong level)"
    wrong = [f"  At the wrong level: {found.wrong_level} in 100"]
    if found.wrong_decision is not None:
        wrong.append(f"  Wrongly passed or failed: {found.wrong_decision} in 100")
    print(
        f"\nOver {found.attempts} attempts by typical examinees:",
        f"  RMSE: {found.rmse:.2f}",
        *wrong,
        f"  Length: {found.mean_length:.1f} on average, from {found.shortest} to {found.longest}",
        f"  Seen most: {printable(', '.join(list(most_seen)[:_MOST_SEEN]))}",
        f"  Never seen: {found.unused} of {len(outlook.codes)} items",
        f"For grading: {grading}.",
        sep="\n",
    )
    if found.gaps:
        print("\nThe bank needs more items:")
        rows = ([number(gap.b, 0), str(gap.items), str(gap.needed)] for gap in found.gaps)
        print_table(["Near b", "has", "needs"], rows)
