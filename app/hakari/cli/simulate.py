"""hakari simulate: how well a fit recovers known values, and what a test will be like."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal, cast

from typer import Argument, Option

import hakari
from hakari.cli import options
from hakari.cli.items import placed
from hakari.cli.terminal import number, print_json, print_table, printable, progress, tell
from hakari.errors import InvalidError, TooLargeError, field_error
from hakari.messages import Message

if TYPE_CHECKING:
    from hakari.library.adaptive import Bank, Forecast
    from hakari.library.inputs import Items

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
    from hakari.library.inputs import Reading, options_of, read_answers

    with progress("Reading"):
        source = read_answers(file, options_of(cast(Reading, reading))).responses if file else None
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
    given: dict[str, Any] = {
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
    }
    found = hakari.forecast(
        _read_bank(file, scale_constant) if file else _random_bank(items, seed),
        cuts=[_number(cut, "--cuts") for cut in cuts.split(",")],
        answers=answers,
        seed=seed,
        **{name: value for name, value in given.items() if value is not None},
    )
    if count := found.provisional:
        tell("Warning", [f"Guessed parameters make the forecast rough. Items with them: {count}."])
    if as_json:
        print_json(found.fields())
    else:
        _print(found)


def _share(text: str) -> tuple[str, float]:
    topic, equals, share = text.rpartition("=")
    if not equals:
        raise field_error("--topic-share", Message("Write a topic share as algebra=0.4."))
    return topic, _number(share, "--topic-share")


def _number(text: str, option: str) -> float:
    from hakari.formats.tables.cells import to_number

    if (value := to_number(text)) is None:
        raise field_error(
            option, Message('"{text}" is no number. Type one, such as 0.75.', text=text)
        )
    return value


def _read_bank(path: Path, scale_constant: Literal["1", "1.7"] | None) -> "Items | Bank":
    from hakari.formats.questions.files import read_items
    from hakari.formats.questions.types import ItemOptions
    from hakari.formats.text import read_bytes
    from hakari.library import entries
    from hakari.library.adaptive import Bank

    read = read_items(read_bytes(path), path.name, ItemOptions(scale_constant=scale_constant))
    tell("Skipped", placed(read.skipped))
    if read.errors:
        tell("Error", placed(read.errors))
        raise InvalidError('"{name}" cannot be used as it is.', name=path.name)
    if read.parameters:
        names = ("code", "a", "b", "c", "steps")
        columns = {name: [getattr(row, name) for row in read.parameters] for name in names}
        return columns | {"model": ["gpcm"] * len(read.parameters)}

    # Questions start as they would in a bank.
    codes = [one.code for one in read.items]
    pool, topics = entries.pool_from(
        [entries.entry_from(entries.stated_values(one), one, 1) for one in read.items],
        [one.topic or "" for one in read.items],
        entries.labels_of([one.passage.code if one.passage else "" for one in read.items]),
        entries.kept_apart(codes, [one.never_with for one in read.items]),
    )
    return Bank(pool, {code: index for index, code in enumerate(codes)}, topics)


def _random_bank(count: int, seed: int) -> "Items":
    import numpy as np

    from hakari.irt.simulate import simulate_bank

    bank = simulate_bank(count, np.random.default_rng(seed))
    return {"code": [f"q{place + 1}" for place in range(count)], "a": bank.a, "b": bank.b}


def _print(found: "Forecast") -> None:
    print_table(
        ["True theta", "RMSE", "bias", "mean se", "length"],
        (
            [number(row.theta, 0), *map(number, (row.rmse, row.bias, row.se)), f"{row.length:.1f}"]
            for row in found.by_ability
        ),
    )
    most_seen = (f"{code} {share:.0%}" for code, share in found.most_seen(found.codes).items())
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
        f"  Never seen: {found.unused} of {len(found.codes)} items",
        f"For grading: {grading}.",
        sep="\n",
    )
    if found.gaps:
        print("\nThe bank needs more items:")
        rows = ([number(gap.b, 0), str(gap.items), str(gap.needed)] for gap in found.gaps)
        print_table(["Near b", "has", "needs"], rows)
