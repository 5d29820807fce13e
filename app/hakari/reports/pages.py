"""The calibration and equating reports, each one self-contained HTML file."""

from collections.abc import Callable
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from hakari.charts.svg import stylesheet
from hakari.formats.responses.reading import ResponseFile
from hakari.irt.data import RANGE_Z
from hakari.irt.estimation.fit import Method, Progress
from hakari.messages import Message, signed
from hakari.reports.analysis import Analysis, analyse
from hakari.reports.figures import Figures
from hakari.reports.tables import item_table, parameter_table, person_table

if TYPE_CHECKING:
    from hakari.irt.equating import Equating

# Every question and examinee is listed. Charts are heavy, so only this many of a list get one.
MOST_CURVES = 200
# A long list is split into <details> elements, which a browser lays out only when opened.
ROWS_IN_A_PART = 1000

_RELIABILITY = (
    (0.9, Message("That is high enough for decisions about individuals.")),
    (0.8, Message("That is good: enough for marks in a class, with care near a boundary.")),
    (0.7, Message("That is fair: enough for feedback, but not for an important decision alone.")),
    (0.0, Message("That is low: use the scores to describe the group, not to rank its members.")),
)


def report_on_file(
    file: ResponseFile,
    name: str,
    *,
    gettext: Callable[[str], str] = str,
    language: str = "en",
    progress: Progress | None = None,
) -> str:
    """Calibrate a file by the default method, and give its report as HTML."""
    analysis = analyse(file, Method(trace=True), progress=progress)
    return calibration_report(analysis, name, gettext=gettext, language=language)


def calibration_report(
    analysis: Analysis, name: str, *, gettext: Callable[[str], str] = str, language: str = "en"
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
        flagged=[items[index] for index in analysis.concerns],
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
    own = files("hakari.reports").joinpath("templates/report.css").read_text(encoding="utf-8")
    page: str = environment.get_template(template).render(
        values, figures=figures, language=language, styles=Markup(own + stylesheet())
    )
    return page
