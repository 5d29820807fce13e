"""The tables that defend a test: bias, pairs, dimensions, options, decisions and odd attempts."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import numpy as np

from hakari.errors import InvalidError
from hakari.irt.curve import ScoreCurve
from hakari.irt.diagnostics.decisions import decisions
from hakari.irt.diagnostics.options import options_chosen
from hakari.reports.analysis import Analysis
from hakari.reports.columns import Table

# With no cut given, the cuts are those that about these shares of the examinees pass.
_SHARES_PASSING = np.array([0.9, 0.75, 0.5, 0.25, 0.1])
_ITEMS_A_SIDE = 8


def bias_table(analysis: Analysis) -> Table:
    """A row for each item and each group but the reference."""
    found, codes = analysis.comparisons, analysis.file.items

    def column(path: str) -> Any:
        return np.concatenate([attrgetter(path)(one) for one in found] or [[]])

    methods = ["mantel-haenszel" if one.mantel_haenszel else "irt" for one in found]
    return Table(
        {
            "code": codes * len(found),
            "group": [one.group for one in found for _ in codes],
            "method": [method for method in methods for _ in codes],
            **{name: column(f"main.{name}") for name in ("delta", "se", "chi2", "p")},
            "class": [grade for one in found for grade in one.main.classes],
            **{f"irt_{name}": column(f"irt.{name}") for name in ("delta", "chi2", "p")},
            "irt_class": [grade for one in found for grade in one.irt.classes],
        }
    )


def pair_table(analysis: Analysis, most: int | None = None) -> Table:
    """The most dependent first."""
    pairs, codes = analysis.dependence, analysis.file.items
    figures = "answers", "q3", "adjusted", "z", "flagged"
    return Table(
        first=[codes[item] for item in pairs.first[:most].tolist()],
        second=[codes[item] for item in pairs.second[:most].tolist()],
        **{name: getattr(pairs, name)[:most] for name in figures},
    )


def dimensions(analysis: Analysis) -> dict[str, Any] | None:
    """sides has the items that lie furthest to either end of the contrast."""
    if (second := analysis.second_ability) is None:
        return None
    # A loading that rests on little information is mostly chance.
    weighted = second.loadings * analysis.fit.parameters.steepness * np.sqrt(analysis.answers)
    ends = (
        np.argsort(-own)[: min(_ITEMS_A_SIDE, (own > 0).sum())] for own in (weighted, -weighted)
    )
    return {
        "one_is_enough": not second.matters,
        "second_variance": second.variance,
        "p": second.p,
        "sides": sorted([analysis.file.items[item] for item in sorted(end)] for end in ends),
    }


def option_table(analysis: Analysis) -> Table:
    """Empty unless the file says what was answered. The option None is all the other answers."""
    names = "code", "option", "is_key", "count", "share", "theta", "correlation"
    if not (written := analysis.file.written):
        return Table({name: [] for name in names})
    responses = analysis.file.responses
    listed = np.array([len(own) for own in written.answers])
    chosen = np.where(written.index < listed[responses.item], written.index, -1)
    found = options_chosen(responses, chosen, analysis.abilities.theta)
    cells = [
        (item, place, name)
        for item, own in enumerate(written.answers)
        for place, name in [*sorted(enumerate(own), key=lambda pair: pair[1]), (-1, None)]
        if place == 0 or (own and place < found.count.shape[1] - 1 and found.count[item, place])
    ]
    item, place, option = map(list, zip(*cells, strict=True))
    first = [analysis.file.items[one] for one in item], option, np.array(place) == 0
    rest = (getattr(found, name)[item, place] for name in names[3:])
    return Table(zip(names, (*first, *rest), strict=True))


def decision_table(analysis: Analysis, cuts: float | Sequence[float] | None = None) -> Table:
    if cuts is None:
        cuts = sorted(set(np.quantile(analysis.abilities.theta, 1 - _SHARES_PASSING).round(1)))
    at, parameters = np.atleast_1d(np.asarray(cuts, float)), analysis.fit.parameters
    if not (np.abs(at) <= 6).all():
        raise InvalidError("A cut is an ability from -6 to 6, where the average examinee is at 0.")
    found = decisions(analysis.file.responses, parameters, at)
    return Table({"cut": at, "score": ScoreCurve(parameters).at(at)} | vars(found))


def unusual_table(analysis: Analysis) -> Table:
    """The attempts worth a look, the most unusual first."""
    found, rows = analysis.oddities, analysis.oddities.ranked
    table = Table(id=[analysis.file.persons[row] for row in rows.tolist()])
    table |= {"fast": found.is_fast[rows], "unlikely": found.is_unlikely[rows]}
    if analysis.speeds:
        table |= {"speed": analysis.speeds.ratio[rows], "speed_z": analysis.speeds.z[rows]}
    table["pattern_z"] = analysis.person_fit.pattern_z[rows]
    return table
