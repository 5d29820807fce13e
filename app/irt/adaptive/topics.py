"""Topic shares: each attempt gets every topic's quota, rounded up or down without bias."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from app.errors import field_error
from app.irt.data import Bools, Ints
from app.messages import Message

# Shares typed as 0.33, 0.33 and 0.33 are meant to be the whole test.
_ROUNDING = 0.021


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
    demands = []
    for group, quota in _quotas(shares, length).items():
        percent = round(100 * quota / length)
        items = int(np.count_nonzero(_members(group, shares, topic)))
        if group is not None and quota < 1:
            why = Message(
                "A share of {percent}% is less than one question at a length of {length}. "
                "Make the length {needed} or more, or use fewer topics.",
                percent=percent,
                length=length,
                needed=math.ceil(1 / shares[group] - 1e-6) if shares[group] > 1e-6 else 10**6,
            )
        elif items >= quota:
            demands.append((quota, items))
            continue
        elif group is None:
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


def within_shares(shares: Mapping[int, float], topic: Ints) -> Bools:
    """The items whose topic has a place in the test."""
    return _any_of(list(_quotas(shares, 1)), shares, topic)


def due_items(
    shares: Mapping[int, float],
    topic: Ints,
    asked: Sequence[int],
    length: int,
    rng: np.random.Generator,
) -> Bools:
    """The items whose topic the next question should have, given those already asked."""
    quotas = _quotas(shares, length)
    counts = Counter(label if label in shares else None for label in topic.take(asked).tolist())
    # Whole questions first, furthest behind first, so that an early stop is balanced too.
    behind = {
        group: round(quota * (len(asked) + 1) / length - counts[group], 6)
        for group, quota in quotas.items()
        if counts[group] + 1 <= quota
    }
    if behind:
        most = max(behind.values())
        return _any_of([group for group, gap in behind.items() if gap == most], shares, topic)

    # Brewer's (1975) draws give a topic one more with just the chance that its fraction asks for.
    fractions = {group: q - counts[group] for group, q in quotas.items() if q > counts[group]}
    left, total = length - len(asked), sum(fractions.values())
    weights = [f * (total - f + 1e-9) / max(total - f * left, 1e-9) for f in fractions.values()]
    place = np.searchsorted(np.cumsum(weights), rng.random() * sum(weights))
    return _any_of(list(fractions)[place : place + 1], shares, topic)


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


def _members(group: int | None, shares: Mapping[int, float], topic: Ints) -> Bools:
    members: Bools = ~_any_of(list(shares), shares, topic) if group is None else topic == group
    return members


def _any_of(groups: Sequence[int | None], shares: Mapping[int, float], topic: Ints) -> Bools:
    members = np.zeros(len(topic), bool)
    for group in groups:
        members |= _members(group, shares, topic)
    return members
