"""hakari.equate, and its result."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any, Unpack

from hakari.errors import HakariError, InvalidError, Problem
from hakari.formats.parameters import ScaleConstant
from hakari.formats.tables.frames import is_frame
from hakari.irt import equating as linking
from hakari.irt.equating import Booklet, Criterion, LinkMethod, Weights
from hakari.irt.estimation.fit import Progress
from hakari.irt.models.mixed import ModelName
from hakari.library.calibration import calibrate
from hakari.library.errors import FitWarning, check_choice, public, warn
from hakari.library.inputs import (
    Answers,
    FilePath,
    Items,
    KnownItems,
    Reading,
    holds_items,
    options_of,
    read_items,
)
from hakari.library.results import Result, write_report
from hakari.reports.columns import Table
from hakari.reports.tables import parameter_table


@dataclass(frozen=True, eq=False, repr=False)
class Equating(Result):
    """What equate gives: a link for each new booklet, and every item on the base scale."""

    found: linking.Equating

    @cached_property
    def links(self) -> Table:
        """θ on the base scale = A × θ in the booklet + B."""
        links = self.found.links
        return Table(
            file=[link.booklet.name for link in links],
            A=[link.line.slope for link in links],
            B=[link.line.shift for link in links],
            common=[len(link.anchors.codes) for link in links],
            disagreeing=[list(link.disagreeing) for link in links],
            warnings=[link.warnings for link in links],
        )

    @cached_property
    def items(self) -> Table:
        return parameter_table(self.found.merged.codes, self.found.merged.parameters)

    def fields(self) -> dict[str, Any]:
        """As `hakari equate --json` names them."""
        return {"method": self.found.criterion.method, "links": self.links, "items": self.items}

    def known_items(self) -> KnownItems:
        return KnownItems(self.found.merged.codes, self.found.merged.parameters)

    def report(self, path: FilePath | None = None) -> str:
        """The HTML report, which is also written to the path if one is given."""
        from hakari.reports.pages import equating_report

        return write_report(equating_report(self.found), path)


@public
def equate(
    base: Answers | Items,
    *new: Answers | Items,
    method: LinkMethod = "mean-sigma",
    weights: Weights = "uniform",
    symmetric: bool = False,
    exclude: Collection[str] = (),
    model: ModelName = "2pl",
    scale_constant: ScaleConstant | None = None,
    trust_marks: bool = False,
    progress: Progress | None = None,
    **reading: Unpack[Reading],
) -> Equating:
    """Put booklets on the base's scale, through the items with the same code.

    Each is a result of calibrate, a table of code, a and b, or answers, which are calibrated by
    the model. The items in exclude play no part in any link.
    """
    check_choice("method", method, LinkMethod)
    check_choice("weights", weights, Weights)
    if not new:
        raise InvalidError("Give a base, and at least one booklet to put on its scale.")
    sources, options = [base, *new], options_of(reading)
    where = {"encoding": options.encoding, "sheet": options.sheet}

    def booklet(source: Any, name: str) -> Booklet:
        try:
            if not holds_items(source, **where):
                if not (isinstance(source, str | PathLike) or is_frame(source)):
                    raise InvalidError("An array has no codes to link by. Give a data frame.")
                source = calibrate(
                    source, model, trust_marks=trust_marks, progress=progress, **reading
                )
                warn(source.warnings if source.converged else (), name, FitWarning)
            known = read_items(source, scale_constant, model, name, **where)
        except HakariError as error:
            raise InvalidError(
                'Cannot use "{name}" as responses, or as a table of code, a and b.',
                name=name,
                problems=error.problems or [Problem(name, error.message)],
            ) from error
        return Booklet(name, known.codes, known.parameters)

    first, *others = map(booklet, sources, _names(sources))
    excluded = [exclude] if isinstance(exclude, str) else exclude
    found = linking.equate(first, others, Criterion(method, weights, symmetric), excluded)
    for link in found.links:
        warn(link.warnings, link.booklet.name, FitWarning)
    return Equating(found)


def _names(sources: list[Any]) -> list[str]:
    """A file's name, with its folder if two have the same."""
    paths = [
        Path(one if isinstance(one, str | PathLike) else f"booklet {at}" if at else "base")
        for at, one in enumerate(sources)
    ]
    are_distinct = len({path.name for path in paths}) == len(paths)
    return [path.name if are_distinct else str(path) for path in paths]
