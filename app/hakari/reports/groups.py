"""A response file's groups of examinees, each compared with a reference group."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hakari.errors import InvalidError
from hakari.formats.responses.types import ResponseFile
from hakari.formats.tables.cells import brief, plain
from hakari.formats.tables.reading import some_of
from hakari.irt.diagnostics import bias
from hakari.irt.diagnostics.bias import FEWEST_IN_A_GROUP, Bias
from hakari.irt.diagnostics.totals import Form
from hakari.irt.models.parameters import Parameters
from hakari.messages import Message

MOST_GROUPS = 100
# Mantel-Haenszel leaves out whoever skipped an item, so nearly everyone must have answered all.
_COMPLETE = 0.9


@dataclass(frozen=True, eq=False)
class Comparison:
    group: str
    size: int
    irt: Bias
    mantel_haenszel: Bias | None

    @property
    def main(self) -> Bias:
        return self.mantel_haenszel or self.irt


def _sizes(groups: Sequence[str]) -> dict[str, int]:
    """The largest first."""
    return dict(Counter(filter(None, groups)).most_common())


def choose_reference(groups: Sequence[str], wanted: str | None, column: str) -> str | None:
    """The group that is wanted, or else the largest. It raises if there is nothing to compare."""
    if not groups:
        if wanted is None:
            return None
        raise InvalidError("A reference group needs a column of groups. Name that column too.")
    sizes = _sizes(groups)
    large = [name for name, size in sizes.items() if size >= FEWEST_IN_A_GROUP]
    found = some_of([f"{brief(name)} ({size})" for name, size in sizes.items()]) or "–"
    if not 2 <= len(large) <= MOST_GROUPS:
        raise InvalidError(
            'To look for bias, the column "{column}" needs from 2 to {most} groups of {fewest} '
            "examinees or more. It has: {found}.",
            column=brief(column),
            most=MOST_GROUPS,
            fewest=FEWEST_IN_A_GROUP,
            found=found,
        )
    matching = [name for name in large if wanted is None or plain(name) == plain(wanted)]
    if not matching:
        raise InvalidError(
            'The column "{column}" has no group "{name}" of {fewest} examinees or more. '
            "It has: {found}.",
            column=brief(column),
            name=brief(wanted or ""),
            fewest=FEWEST_IN_A_GROUP,
            found=found,
        )
    return wanted if wanted in matching else matching[0]


def small_groups(groups: Sequence[str]) -> list[Message]:
    small = [name for name, size in _sizes(groups).items() if size < FEWEST_IN_A_GROUP]
    warning = Message(
        "Groups of fewer than {fewest} examinees, which were not checked for bias: {names}.",
        fewest=FEWEST_IN_A_GROUP,
        names=some_of(small),
    )
    return [warning] if small else []


def compare(
    file: ResponseFile, parameters: Parameters, forms: list[Form], reference: str
) -> list[Comparison]:
    responses = file.responses
    sizes = {name: size for name, size in _sizes(file.groups).items() if size >= FEWEST_IN_A_GROUP}
    numbers = {name: number for number, name in enumerate(sizes)}
    group = np.array([numbers.get(name, len(sizes)) for name in file.groups])
    left = bias.residuals_by_cohort(responses, parameters, group)
    common = [form for form in forms if len(form.persons) >= _COMPLETE * responses.n_persons]
    found, base = [], group == numbers.pop(reference)
    for name, number in numbers.items():
        focal = group == number
        by_total = (bias.mantel_haenszel(form, base, focal, responses.n_items) for form in common)
        by_model = bias.irt_bias(left, parameters, base, focal)
        found.append(Comparison(name, sizes[name], by_model, next(by_total, None)))
    return found
