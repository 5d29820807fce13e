"""What a recalibration is given, and how its examinees are grouped into cohorts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hakari.irt.data import Bools, Cohorts, Floats, Ints, Prior, Responses
from hakari.irt.models.parameters import Parameters
from hakari.messages import Message

# The attempts that the gate needs.
USEFUL_SIZE = 20
_MERGED_SIZE = 50
# Smaller bands would have their means and SDs fitted to noise.
_BAND_SIZE, _MOST_BANDS = 15, 4


@dataclass(frozen=True)
class AnswerList:
    """The different answers to one item, as a sentence names them, and which of them are right.

    If it is open_ended, as for a typed item, it holds only the commonest, and the index after the
    last stands for any other. extendable says that the key could take one more of them.
    """

    names: Sequence[Message] = ()
    right: Sequence[int] = ()
    open_ended: bool = False
    extendable: bool = False
    parts: Sequence["PartList"] = ()


@dataclass(frozen=True, eq=False)
class PartList:
    """The different answers to one gap or pair of an item, which then lists none of its own.

    chosen gives the index here for each index that the evidence has for the item, or −1.
    """

    name: str
    answers: AnswerList
    chosen: Ints


@dataclass(frozen=True, eq=False)
class Evidence:
    """Everything that is known about one bank.

    For each answer: chosen is its index in its item's list, or −1 for a skip or a bare mark.

    For each item: listed (the answers that can be told apart, if any), chance (the share of the
    marks that a random guess gets), the prior that it came with, whether that was measured, and
    the live parameters. topic is any integer, the same for the items of one topic.

    For each person, earliest first: cohort, numbered from 0 in order of time, and earlier_theta,
    their mean θ at earlier tests or NaN. For each cohort: group (any integer, the same for one
    test's cohorts) and whether the live set has seen it.
    outdated says that marks which it was fitted to have since been changed or removed.
    """

    responses: Responses
    chosen: Ints
    listed: Sequence[AnswerList]
    chance: Floats
    prior: Prior
    measured: Bools
    live: Parameters
    cohort: Ints
    group: Ints
    seen: Bools
    outdated: bool = False
    topic: Ints | None = None
    earlier_theta: Floats | None = None


@dataclass(frozen=True, eq=False)
class Sample:
    """Some of the evidence's examinees, renumbered, with their answers in order of person.

    original holds each one's number in the evidence.
    """

    responses: Responses
    chosen: Ints
    cohort: Ints
    original: Ints

    @classmethod
    def of(cls, evidence: Evidence) -> "Sample":
        """All who gave an answer."""
        return cls.in_order(evidence.responses, evidence.chosen, evidence.cohort)

    @classmethod
    def in_order(cls, given: Responses, chosen: Ints, cohort: Ints) -> "Sample":
        order = np.argsort(given.person, kind="stable")
        marks = given.marks[order].astype(np.int8)
        ordered = Responses(
            given.person[order], given.item[order], marks, given.n_persons, given.n_items
        )
        whole = cls(ordered, chosen[order], cohort, np.arange(given.n_persons))
        return whole.keep(whole.lengths > 0)

    @property
    def lengths(self) -> Ints:
        """How many answers each person gave."""
        return np.bincount(self.responses.person, minlength=self.responses.n_persons)

    @property
    def answers(self) -> Ints:
        """How many answers each item got."""
        return np.bincount(self.responses.item, minlength=self.responses.n_items)

    def total(self, per_answer: Floats | Ints) -> Floats:
        """Each person's sum of a value that every answer has."""
        return sums(self.responses.person, per_answer, self.responses.n_persons)

    def keep(self, persons: Bools) -> "Sample":
        old = self.responses
        kept = persons[old.person]
        number = np.cumsum(persons, dtype=np.int32) - 1
        responses = Responses(
            number[old.person[kept]],
            old.item[kept],
            old.marks[kept],
            int(np.count_nonzero(persons)),
            old.n_items,
        )
        return Sample(responses, self.chosen[kept], self.cohort[persons], self.original[persons])


def arrange_cohorts(evidence: Evidence, sample: Sample) -> Cohorts:
    """Merge each test's small cohorts with its next ones. None is fixed: items hold the scale."""
    sizes = np.bincount(sample.cohort, minlength=len(evidence.group))
    merged = np.zeros(len(sizes), int)
    merged_sizes: list[int] = []
    latest: dict[int, int] = {}
    for cohort in np.flatnonzero(sizes):
        group = int(evidence.group[cohort])
        if group not in latest or merged_sizes[latest[group]] >= _MERGED_SIZE:
            latest[group] = len(merged_sizes)
            merged_sizes.append(0)
        merged[cohort] = latest[group]
        merged_sizes[merged[cohort]] += sizes[cohort]
    return Cohorts(merged[sample.cohort], np.zeros(len(merged_sizes), bool))


def split_returning(evidence: Evidence, sample: Sample, cohorts: Cohorts) -> Cohorts:
    """The cohorts, with those who took earlier tests put in bands by their θ there.

    They are not asked the same items again, so an able examinee, who has used up the hard ones,
    gets easy ones. Taken for an average examinee, they would make those look easier still.
    """
    if evidence.earlier_theta is None:
        return cohorts
    earlier = evidence.earlier_theta[sample.original]
    returning = np.flatnonzero(~np.isnan(earlier))
    returning = returning[np.lexsort([earlier[returning], cohorts.of_person[returning]])]
    own = cohorts.of_person[returning]
    size, rank = np.bincount(own)[own], np.arange(len(own)) - own.searchsorted(own)
    band = np.zeros(len(earlier), int)
    band[returning] = rank * np.minimum(size // _BAND_SIZE, _MOST_BANDS) // size
    if not band.any():
        return cohorts
    band[returning] += size >= 2 * _BAND_SIZE  # newcomers get a band of their own
    found, of_person = np.unique(cohorts.of_person * (_MOST_BANDS + 1) + band, return_inverse=True)
    return Cohorts(of_person, np.zeros(len(found), bool))


def sums(labels: Ints, values: Floats | Ints | Bools, size: int) -> Floats:
    """The sum of the values under each label from 0 to size − 1."""
    return np.bincount(labels, values, size).astype(np.float64, copy=False)
