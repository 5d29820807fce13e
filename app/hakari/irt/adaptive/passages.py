"""Keeping a passage's questions together, and items apart that must not meet.

Both come as labels, (n_items,), in which 0 is none.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hakari.irt.adaptive.topics import Topics
from hakari.irt.data import Bools, Ints

# A passage gets about a third of a test. Fewer questions would not repay the reading, and more
# would measure little but how well that one text suits the examinee.
_SHORTEST_RUN, _LONGEST_RUN = 3, 6


class Place(NamedTuple):
    """The items that may come next, and those of the open passage if it should go on."""

    allowed: Bools
    staying: Bools | None = None


def sharing(labels: Ints, items: Sequence[int]) -> Bools:
    """The items that have a label of any of these."""
    is_held = np.zeros(len(labels) + 1, bool)
    is_held[labels.take(items)] = True
    is_held[0] = False
    return is_held.take(labels)


def most_apart(labels: Ints) -> int:
    """How many of these items one attempt can ask."""
    return int(np.count_nonzero(labels == 0)) + len(np.unique(labels[labels > 0]))


def together(form: Sequence[int], passage: Ints) -> list[int]:
    """The form with each passage's items moved up to the first of them."""
    groups: dict[int, list[int]] = {}
    for item in form:
        groups.setdefault(int(passage[item]) or -1 - item, []).append(item)
    return [item for group in groups.values() for item in group]


def place_in_form(passage: Ints, asked: Sequence[int], to_come: Sequence[int]) -> Place:
    """What an unscored item may be, in a fixed test or after the last scored one."""
    current = sharing(passage, asked[-1:])
    if len(to_come) and current[to_come[0]]:
        return Place(current, current)
    return Place(current | ~sharing(passage, [*asked, *to_come]))


def place_in_test(
    passage: Ints,
    asked: Sequence[int],
    scored: Sequence[int],
    usable: Bools,
    length: int,
    topics: Topics | None,
) -> Place:
    """A passage is not taken up again, so it is left only if the rest can fill the test."""
    fresh, current = ~sharing(passage, asked), sharing(passage, asked[-1:])
    to_come = length - len(scored)
    if not np.count_nonzero(remaining := current & usable):
        return Place(fresh | current)
    elsewhere = fresh & usable
    is_needed = bool(np.count_nonzero(elsewhere) < to_come)
    if topics and not is_needed:
        is_needed = bool((remaining & topics.short_of(scored, elsewhere)).any())
    if is_needed:
        return Place(current, current)
    run = np.count_nonzero(current.take(asked))
    # Nobody should have to read a new passage for one last question.
    if run < min(max(length // 3, _SHORTEST_RUN), _LONGEST_RUN) or to_come == 1:
        return Place(fresh | current, current)
    return Place(fresh)
