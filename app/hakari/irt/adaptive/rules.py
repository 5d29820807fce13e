"""A test's settings for choosing items and stopping, and whether its bank can meet them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np

from hakari.errors import field_error
from hakari.irt.adaptive.passages import most_apart
from hakari.irt.adaptive.pool import Pool
from hakari.irt.adaptive.topics import check_shares
from hakari.irt.data import Bools
from hakari.messages import Message

Selection = Literal["nearest", "informative", "precise", "up-down", "explore", "random", "fixed"]
SELECTIONS: tuple[Selection, ...] = get_args(Selection)
CONFIDENCE = 0.95
_FARTHEST_PASS_THETA = 4


@dataclass(frozen=True)
class Rules:
    """length is the greatest number of scored items; pretest and link items come on top of it.

    An attempt stops sooner once its se is target_se or less, or once its side of pass_theta is
    known with this confidence, but not before min_length. topics are the only ones to draw from.
    topic_shares are fractions of the scored items; what they leave goes to the other topics.
    exposure_limit is the greatest fraction of attempts that may see any one item.
    top_k picks at random among that many best items. form is a fixed test's items, in order.
    """

    selection: str = "nearest"
    length: int = 5
    min_length: int | None = None
    target_se: float | None = None
    topic_shares: Mapping[int, float] | None = None
    exposure_limit: float | None = None
    top_k: int = 1
    pretest_count: int = 0
    form: Sequence[int] = ()
    topics: Sequence[int] | None = None
    link_count: int = 0
    pass_theta: float | None = None
    confidence: float | None = CONFIDENCE

    @property
    def unscored(self) -> int:
        return self.pretest_count + self.link_count

    @property
    def stops_once_sure(self) -> bool:
        """A fixed form is sat whole."""
        has_mark = self.pass_theta is not None and self.selection != "fixed"
        return has_mark and self.confidence is not None

    @property
    def shortest(self) -> int:
        """The fewest scored items after which an attempt may stop."""
        may_stop = self.target_se is not None or self.stops_once_sure
        return self.min_length or 1 if may_stop else self.length

    def in_topics(self, pool: Pool, available: Bools) -> Bools:
        return available if self.topics is None else available & np.isin(pool.topic, self.topics)

    def askable(self, pool: Pool, available: Bools) -> Bools:
        """The items that may be asked for the score."""
        if self.selection == "fixed":
            return available & np.isin(np.arange(pool.n_items), self.form)
        return self.in_topics(pool, available)


def passed(theta: float | None, pass_theta: float | None) -> bool | None:
    """The decision. It follows the reported θ, so a score and its verdict never disagree."""
    return None if theta is None or pass_theta is None else theta >= pass_theta


def check_rules(pool: Pool, rules: Rules, available: Bools) -> None:
    """Refuse settings that the available items cannot meet, naming the field at fault."""
    _check_ranges(rules)
    if rules.selection == "fixed":
        _check_form(rules, available)
    elif len(rules.form):
        raise field_error("form", Message("Only a fixed test takes a list of questions."))
    if rules.topics is not None:
        available = rules.in_topics(pool, available)
        _check_topics(rules, rules.topics, int(np.count_nonzero(available)))
    usable = int(np.count_nonzero(available))
    if rules.length + rules.pretest_count > usable:
        raise field_error(
            "length" if rules.length > usable else "pretest_count",
            Message(
                "The test needs more questions ({needed}) than the bank has in use ({usable}). "
                "Shorten the test or add questions.",
                needed=rules.length + rules.pretest_count,
                usable=usable,
            ),
        )
    _check_apart(pool, rules, available)
    # The questions that each group of items must supply to an attempt, and the items in it.
    demands = [(float(rules.length + rules.pretest_count), usable)]
    if rules.topic_shares:
        demands += check_shares(rules.topic_shares, pool.topic[available], rules.length)
    least = max(questions / items for questions, items in demands)
    if rules.exposure_limit is not None and rules.exposure_limit < least - 1e-9:
        raise field_error(
            "exposure_limit",
            Message(
                "With this bank and this length, some questions must appear in {percent}% of "
                "attempts. Raise the exposure limit to that, shorten the test or add questions.",
                percent=math.ceil(least * 1000 - 1e-6) / 10,
            ),
        )


def _check_apart(pool: Pool, rules: Rules, available: Bools) -> None:
    first: dict[int, int] = {}
    for place, item in enumerate(rules.form, start=1):
        if (label := int(pool.never_with[item])) and first.setdefault(label, place) != place:
            why = Message(
                "Questions {first} and {second} of the list are never to be asked together. "
                "Remove one.",
                first=first[label],
                second=place,
            )
            raise field_error("form", why)
    if rules.length > (most := most_apart(pool.never_with[available])):
        why = Message(
            "Some questions are never to be asked together, so an attempt can have {most} at "
            "most. Shorten the test or add questions.",
            most=most,
        )
        raise field_error("length", why)


def _check_ranges(rules: Rules) -> None:
    if rules.selection not in SELECTIONS:
        raise field_error(
            "selection", Message("Choose one of: {choices}.", choices=", ".join(SELECTIONS))
        )
    lowest = {"length": 1, "min_length": 1, "top_k": 1, "pretest_count": 0, "link_count": 0}
    for field, least in lowest.items():
        value = getattr(rules, field)
        if value is not None and value < least:
            raise field_error(field, Message("Enter {least} or more.", least=least))
    if rules.min_length is not None and rules.min_length > rules.length:
        raise field_error(
            "min_length",
            Message("The least length cannot be above the greatest, {most}.", most=rules.length),
        )
    if rules.target_se is not None and not 0 < rules.target_se < 1:
        raise field_error("target_se", Message("Enter a precision between 0 and 1, such as 0.35."))
    if rules.exposure_limit is not None and not 0 < rules.exposure_limit <= 1:
        raise field_error(
            "exposure_limit", Message("The exposure limit must be above 0% and at most 100%.")
        )
    check_pass_mark(rules.pass_theta, "pass_theta")
    if rules.confidence is not None and not 0.5 < rules.confidence < 1:
        raise field_error("confidence", Message("The confidence must be above 50% and below 100%."))


def check_pass_mark(pass_theta: float | None, field: str) -> None:
    if pass_theta is not None and not abs(pass_theta) <= _FARTHEST_PASS_THETA:
        raise field_error(field, Message("Nearly everyone would be on one side of this pass mark."))


def _check_topics(rules: Rules, topics: Sequence[int], usable: int) -> None:
    if any(share and one not in topics for one, share in (rules.topic_shares or {}).items()):
        raise field_error(
            "topic_shares", Message("A topic with a share must be one of the test's topics.")
        )
    if rules.length + rules.pretest_count > usable:
        raise field_error(
            "topics",
            Message(
                "The test needs more questions ({needed}) than these topics have in use "
                "({usable}). Shorten the test or choose more topics.",
                needed=rules.length + rules.pretest_count,
                usable=usable,
            ),
        )


def _check_form(rules: Rules, available: Bools) -> None:
    if not len(rules.form):
        raise field_error("form", Message("Choose the questions of this fixed test."))
    if len(set(rules.form)) < len(rules.form):
        raise field_error("form", Message("A question is listed twice. List each one once."))
    for place, item in enumerate(rules.form, start=1):
        if not (0 <= item < len(available) and available[item]):
            raise field_error(
                "form",
                Message("Question {place} of the list is not in use. Replace it.", place=place),
            )
    if rules.length != len(rules.form):
        raise field_error(
            "length",
            Message(
                "A fixed test is as long as its list of questions. Set the length to {count}.",
                count=len(rules.form),
            ),
        )
    if rules.topics is not None:
        raise field_error(
            "topics", Message("A fixed test's topics follow from its questions. Choose no topics.")
        )
    if rules.topic_shares:
        raise field_error(
            "topic_shares",
            Message("A fixed test's topics follow from its questions. Remove the topic shares."),
        )
    if rules.exposure_limit is not None and rules.exposure_limit < 1:
        raise field_error(
            "exposure_limit",
            Message("Everyone sees every question of a fixed test. Remove the exposure limit."),
        )
