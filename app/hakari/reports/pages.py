"""The calibration and equating reports, each one self-contained HTML file."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from importlib.resources import files
from itertools import groupby, islice
from operator import itemgetter
from typing import TYPE_CHECKING, Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from hakari.charts.svg import stylesheet
from hakari.irt.data import RANGE_Z
from hakari.irt.diagnostics import dependence, unusual
from hakari.messages import Message, signed
from hakari.reports import evidence
from hakari.reports.analysis import Analysis
from hakari.reports.concerns import DEPENDENT, Concern, harder_for, what_was_seen
from hakari.reports.figures import Figures
from hakari.reports.tables import item_table, parameter_table, person_table

if TYPE_CHECKING:
    from hakari.irt.equating import Equating

# Every question and examinee is listed. Charts are heavy, so only this many of a list get one.
MOST_CURVES = 200
# A long list is split into <details> elements, which a browser lays out only when opened.
ROWS_IN_A_PART = 1000
MOST_PAIRS, MOST_UNUSUAL = 10, 50

_RELIABILITY = (
    (0.9, Message("That is high enough for decisions about individuals.")),
    (0.8, Message("That is good: enough for marks in a class, with care near a boundary.")),
    (0.7, Message("That is fair: enough for feedback, but not for an important decision alone.")),
    (0.0, Message("That is low: use the scores to describe the group, not to rank its members.")),
)


def calibration_report(
    analysis: Analysis,
    name: str,
    *,
    cuts: Sequence[float] | None = None,
    gettext: Callable[[str], str] = str,
    language: str = "en",
) -> str:
    responses, theta = analysis.file.responses, analysis.abilities.theta
    items = _items(analysis)
    # Not by b, which for a flat curve can contradict the share of right answers shown beside it.
    everyone = np.quantile(theta, np.linspace(0.01, 0.99, 50))
    by_difficulty = np.argsort(-analysis.fit.parameters.probability(everyone[:, None]).mean(axis=0))
    return _render(
        "calibration.html",
        gettext,
        language,
        name=name,
        analysis=analysis,
        several_marks=any(analysis.fit.parameters.steps),
        share_right=analysis.right.sum() / analysis.possible.sum(),
        share_filled=analysis.answers.sum() / (responses.n_persons * responses.n_items),
        share_asked=analysis.answers / responses.n_persons,
        verdict=next(words for least, words in _RELIABILITY if analysis.reliability >= least),
        range_z=RANGE_Z,
        margin=RANGE_Z * float(np.median(analysis.abilities.se)),
        middle=np.quantile(theta, [0.1, 0.9]).tolist(),
        easiest=items[by_difficulty[0]],
        hardest=items[by_difficulty[-1]],
        **_findings(analysis),
        **_evidence(analysis, cuts),
        items=items,
        most_curves=MOST_CURVES,
        persons=person_table(analysis).records(),
        names=dict(zip(analysis.file.persons, analysis.file.names, strict=False)),
        rows_in_a_part=ROWS_IN_A_PART,
        traces={
            Message("RMSE of the answers (S)"): analysis.fit.rmse_trace,
            Message("Log-likelihood"): analysis.fit.log_likelihood_trace,
        },
    )


def _findings(analysis: Analysis) -> dict[str, Any]:
    """flagged has each concern once, with its items or its pairs of items."""
    flagged: dict[Concern, list[tuple[int, ...]]] = defaultdict(list)
    for item, concern in analysis.concerns.items():
        flagged[concern].append((item,))
    biased = set()
    for comparison in analysis.comparisons:
        found, groups = comparison.main, (comparison.group, analysis.reference or "")
        for item in np.flatnonzero(found.beyond_chance).tolist():
            flagged[harder_for(*groups[:: 1 if found.delta[item] < 0 else -1])].append((item,))
            biased.add(item)
    pairs = analysis.dependence
    for pair in np.flatnonzero(pairs.flagged)[:MOST_CURVES]:
        flagged[DEPENDENT].append((pairs.first[pair], pairs.second[pair]))
    n_checks = 1 + (analysis.seconds is not None)
    return {
        "flagged": flagged,
        "flagged_items": {item for found in flagged.values() for one in found for item in one},
        "n_biased": len(biased),
        "unusual": list(evidence.unusual_table(analysis).records()),
        "most_unusual": MOST_UNUSUAL,
        "by_chance": n_checks * unusual.FALSE_ALARMS * len(analysis.file.persons),
        "seen": what_was_seen,
    }


def _evidence(analysis: Analysis, cuts: Sequence[float] | None) -> dict[str, Any]:
    biases = evidence.bias_table(analysis).records()
    options = groupby(evidence.option_table(analysis).records(), itemgetter("code"))
    return {
        "dimensions": evidence.dimensions(analysis),
        "pairs": list(evidence.pair_table(analysis, MOST_PAIRS).records()),
        "decisions": list(evidence.decision_table(analysis, cuts).records()),
        "options": [(code, list(own)) for code, own in options],
        "biases": [
            (one, list(islice(biases, len(analysis.file.items)))) for one in analysis.comparisons
        ],
        "limits": {
            "variance": dependence.LEAST_VARIANCE,
            "dimension_items": dependence.FEWEST_ITEMS,
            "dimension_persons": dependence.FEWEST_PERSONS,
            "q3": dependence.LEAST_Q3,
            "pair": dependence.FEWEST_WITH_BOTH,
        },
    }


def _p_value(p: float | None) -> str:
    return "< 0.001" if p is not None and p < 0.001 else signed(p, 3)


def _items(analysis: Analysis) -> list[dict[str, Any]]:
    found, curves = analysis.fit.parameters, analysis.curves
    return [
        record
        | {
            "concern": analysis.concerns.get(index),
            "curve": (found[[index]], curves.theta[index], curves.observed[index]),
        }
        for index, record in enumerate(item_table(analysis).records())
    ]


def equating_report(equating: "Equating") -> str:
    merged = parameter_table(equating.merged.codes, equating.merged.parameters)
    return _render("equating.html", str, "en", equating=equating, items=list(merged.records()))


def _render(template: str, gettext: Callable[[str], str], language: str, **values: Any) -> str:
    environment: Any = Environment(
        loader=PackageLoader("hakari.reports"),
        extensions=["jinja2.ext.i18n"],
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    # Every sentence is worded to suit any count, so there are no plural forms.
    environment.install_gettext_callables(gettext, None, newstyle=True)
    figures = Figures(gettext)
    environment.filters |= {"say": figures.say, "signed": signed, "percent": "{:.0%}".format}
    environment.filters["p_value"] = _p_value
    own = files("hakari.reports").joinpath("templates/report.css").read_text(encoding="utf-8")
    page: str = environment.get_template(template).render(
        values, figures=figures, language=language, styles=Markup(own + stylesheet())
    )
    return page
