"""Topic shares: each attempt gets every topic's quota, rounded up or down without bias."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from hakari.errors import field_error
from hakari.irt.data import Bools, Ints
from hakari.messages import Message

# Shares typed as 0.33, 0.33 and 0.33 are meant to be the whole test.
_ROUNDING = 0.021


class Topics:
    """A test's groups of items: each topic with a share, then all other topics if any is left.

    group_of is (n_items,). An item with no place in the test is in one more group, with no quota.
    """

    def __init__(self, shares: Mapping[int, float], topic: Ints, length: int) -> None:
        quotas = _quotas(shares, length)
        self.labels, self.quotas, self.length = list(quotas), list(quotas.values()), length
        place = {label: group for group, label in enumerate(quotas)}
        self.group_of = np.full(len(topic), place.get(None, len(place)))
        for label in shares:
            self.group_of[topic == label] = place.get(label, len(place))

    def within_shares(self) -> Bools:
        return self.group_of < len(self.quotas)

    def count(self, items: Sequence[int] | Ints) -> list[int]:
        """How many of these items each group has."""
        counts = np.bincount(self.group_of.take(items), minlength=len(self.quotas))
        return list(counts[: len(self.quotas)].tolist())

    def due_items(self, asked: Sequence[int], rng: np.random.Generator) -> Bools:
        """The items whose topic the next question should have, given those already asked."""
        is_due = np.zeros(len(self.quotas) + 1, bool)
        for group in self._due_groups(asked, rng):
            is_due[group] = True
        return is_due.take(self.group_of)

    def short_of(self, asked: Sequence[int], supply: Bools | None = None) -> Bools:
        """The items whose topic would lack a question, even with all of this supply."""
        had = [*asked] if supply is None else [*asked, *supply.nonzero()[0].tolist()]
        lacking = np.subtract(self.quotas, self.count(had))
        # Without a supply, a fraction of a question is left to due_items, which draws for it.
        return np.append(lacking >= 1 if supply is None else lacking > 0, False).take(self.group_of)

    def _due_groups(self, asked: Sequence[int], rng: np.random.Generator) -> list[int]:
        tally = list(enumerate(zip(self.quotas, self.count(asked), strict=True)))
        # Whole questions first, furthest behind first, so that an early stop is balanced too.
        done = (len(asked) + 1) / self.length
        behind = {group: quota * done - had for group, (quota, had) in tally if had + 1 <= quota}
        if behind:
            most = max(behind.values())
            return [group for group, gap in behind.items() if gap > most - 1e-6]

        # Brewer's (1975) sampling: a topic's chance of one more question is its quota's fraction.
        fractions = {group: quota - had for group, (quota, had) in tally if quota > had}
        left, total = self.length - len(asked), sum(fractions.values())
        weights = [f * (total - f + 1e-9) / max(total - f * left, 1e-9) for f in fractions.values()]
        place = np.searchsorted(np.cumsum(weights), rng.random() * sum(weights))
        return list(fractions)[place : place + 1]


def check_shares(shares: Mapping[int, float], topic: Ints, length: int) -> list[tuple[float, int]]:
    """Refuse shares that cannot be met. Gives each group's quota and its number of items.

    topic holds the topics of the available items.
    """
    if not all(0 <= share <= 1 for share in shares.values()):
        raise field_error("topic_shares", Message("Each topic share must be from 0% to 100%."))
    if sum(shares.values()) > 1 + _ROUNDING:
        raise field_error(
            "topic_shares",
            Message(
                "The topic shares add up to {percent}%. Lower them to 100% or less.",
                percent=round(100 * sum(shares.values())),
            ),
        )
    groups, demands = Topics(shares, topic, length), []
    sizes = groups.count(np.arange(len(topic)))
    for label, quota, items in zip(groups.labels, groups.quotas, sizes, strict=True):
        percent = round(100 * quota / length)
        if label is not None and quota < 1:
            why = Message(
                "A share of {percent}% is less than one question at a length of {length}. "
                "Make the length {needed} or more, or use fewer topics.",
                percent=percent,
                length=length,
                needed=math.ceil(1 / shares[label] - 1e-6) if shares[label] > 1e-6 else 10**6,
            )
        elif items >= quota:
            demands.append((quota, items))
            continue
        elif label is None:
            why = Message(
                "The shares leave {percent}% of the test to other topics, which have too few "
                "questions in use ({items}). Make the shares add up to 100%.",
                percent=percent,
                items=items,
            )
        else:
            why = Message(
                "The topic with a share of {percent}% has too few questions in use ({items}, and "
                "it needs {needed}). Lower its share or add questions.",
                percent=percent,
                items=items,
                needed=math.ceil(quota),
            )
        raise field_error("topic_shares", why)
    return demands


def _quotas(shares: Mapping[int, float], length: int) -> dict[int | None, float]:
    """Questions an attempt for each topic with a share, and under None for all other topics."""
    groups: dict[int | None, float] = {label: share for label, share in shares.items() if share}
    total = sum(groups.values())
    if total < 1 - _ROUNDING:
        groups[None], total = 1 - total, 1
    quotas = {group: length * share / total for group, share in groups.items()}
    return {
        group: round(quota) if quota > 0.5 and abs(quota - round(quota)) < 0.04 else quota
        for group, quota in quotas.items()
    }
