"""What hakari calibrate prints of bias, decisions, dimensions and unusual attempts."""

from itertools import islice
from typing import TYPE_CHECKING

from hakari.cli.terminal import number, print_table, printable

if TYPE_CHECKING:
    from hakari.library.calibration import Calibration
    from hakari.reports.columns import Table

MOST_ROWS = 50


def print_evidence(fit: "Calibration", decisions: "Table | None", *, in_full: bool) -> None:
    """Only what was asked for, and of that only what stands out."""
    if fit.reference is not None:
        rows = [
            [row["code"], row["group"], number(row["delta"]), number(row["chi2"]), row["class"]]
            for row in fit.bias.records()
            if row["class"] in ("B", "C")
        ]
        title = f"Moderate (B) or large (C) bias against {fit.reference}, harder if below 0"
        _section(title, ["Item", "Group", "Delta", "Chi2", "Class"], rows)
    if decisions is not None:
        names = ["cut", "score", "passed", "accuracy", "consistency"]
        rows = [[number(row[name]) for name in names] for row in decisions.records()]
        _section("Decisions at each cut", [name.title() for name in names], rows)
    if in_full:
        _print_dependence(fit)
    if in_full or fit.seconds is not None:
        from hakari.reports.concerns import what_was_seen

        seen = [
            [
                row["id"],
                " ".join(what_was_seen(row["speed"] if row["fast"] else None, row["unlikely"])),
            ]
            for row in fit.unusual.records()
        ]
        title = "Attempts worth a look, among which chance puts up to 1 in 100"
        _section(title, ["Examinee", "What was seen"], seen, notes=True)


def _print_dependence(fit: "Calibration") -> None:
    verdict = "cannot be told from so few answers"
    if found := fit.dimensions:
        verdict = f"{'yes' if found['one_is_enough'] else 'no'} (a second has a variance of "
        verdict += f"{found['second_variance']:.2f}, p = {found['p']:.3f})"
    print(f"\nOne ability is enough: {verdict}.")
    rows = [
        [row["first"], row["second"], number(row["q3"]), number(row["adjusted"])]
        for row in fit.pairs.records()
        if row["flagged"]
    ]
    _section("Pairs of items that depend on each other", ["Item", "Item", "Q3", "Adjusted"], rows)


def _section(title: str, headings: list[str], rows: list[list[str]], notes: bool = False) -> None:
    more = f" The first {MOST_ROWS} are shown." * (len(rows) > MOST_ROWS)
    print("\n" + printable(f"{title}: {len(rows):,}.{more}"))
    if rows:
        print_table(headings, islice(rows, MOST_ROWS), notes=notes)
