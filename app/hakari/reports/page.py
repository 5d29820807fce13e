"""Rendering a report's template into one HTML file that needs nothing else."""

from collections.abc import Callable
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from hakari.charts.svg import stylesheet
from hakari.messages import signed
from hakari.reports.figures import Figures


def render(template: str, gettext: Callable[[str], str], language: str, **values: Any) -> str:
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
