"""The report on booklets that were put on one scale."""

from hakari.irt.equating import Equating
from hakari.reports.page import render
from hakari.reports.tables import parameter_table


def equating_report(equating: Equating) -> str:
    merged = parameter_table(equating.merged.codes, equating.merged.parameters)
    return render("equating.html", str, "en", equating=equating, items=list(merged.records()))
