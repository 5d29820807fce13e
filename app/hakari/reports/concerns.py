"""What to doubt in a calibrated file: items to look at again, and warnings."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from hakari.formats.responses.reading import ResponseFile
from hakari.formats.tables.reading import some_of
from hakari.irt.adaptive.pool import weak_items
from hakari.irt.data import Cohorts, Ints
from hakari.irt.diagnostics.curves import ItemFit
from hakari.irt.estimation.fit import Fit
from hakari.irt.models.parameters import Parameters
from hakari.irt.priors import PROVISIONAL_B_SD, generic_prior
from hakari.irt.recalibration.evidence import AnswerList, Sample
from hakari.irt.recalibration.keys import find_rivals
from hakari.irt.recalibration.leave_one_out import leave_out
from hakari.irt.recalibration.screening import Screened
from hakari.messages import Message, signed
from hakari.questions.characters import excerpt

FEWEST_TO_JUDGE = 20
SWEEPS_TO_LINK = 12
ENOUGH_ANSWERS = 30
FEWEST_ITEMS = 3
EXTREME_SHARE = 0.05
# Lenient, as a fit that takes every slope to be positive hides part of a negative one.
BACKWARDS_Z = -1.5
MISFIT_GAP = 0.08
# Beyond the 99th percentile of chi-square for eight groups and two parameters.
MISFIT_CHI_SQUARE = 17.0
MOST_GROUPS_NAMED = 5


@dataclass(frozen=True)
class Concern:
    kind: str
    title: Message
    why: Message
    answer: str | None = None  # one that looks right, as the file writes it


BACKWARDS = Concern(
    "wrong_key",
    Message("Check the key"),
    Message(
        "Stronger examinees got this wrong more often than weaker ones. That usually means that "
        "the wrong answer is marked as right."
    ),
)
ALL_WRONG = Concern(
    "all_wrong",
    Message("Nobody got it right"),
    Message(
        "The answers show only that it is very hard, so its difficulty is a rough guess. "
        "Check its key, and that the topic was taught."
    ),
)
FLAT = Concern(
    "no_discrimination",
    Message("Says little about ability"),
    Message(
        "Stronger examinees did little or no better here than weaker ones. Look for unclear "
        "wording, a second defensible answer or a wrong key."
    ),
)
MISFIT = Concern(
    "misfit",
    Message("Does not follow its curve"),
    Message(
        "At some levels of ability the share of right answers is far from the curve. It may be "
        "easy to guess, or test something that the other questions do not."
    ),
)
ALL_RIGHT = Concern(
    "all_right",
    Message("Everybody got it right"),
    Message(
        "The answers show only that it is very easy, so its difficulty is a rough guess. "
        "It does not help to tell these examinees apart."
    ),
)
VERY_HARD = Concern(
    "very_hard",
    Message("Very hard"),
    Message("Almost nobody got it right, so it tells apart only the very strongest examinees."),
)
VERY_EASY = Concern(
    "very_easy",
    Message("Very easy"),
    Message("Almost everybody got it right, so it tells apart only the very weakest examinees."),
)
DEPENDENT = Concern(
    "dependent",
    Message("Answered alike"),
    Message(
        "These go together more than ability explains. One may give the other away, or both may "
        "ask the same thing, which makes the scores look more exact than they are."
    ),
)


def harder_for(group: str, other: str) -> Concern:
    why = Message(
        "The group “{group}” did worse on these than equally able examinees of “{other}”. Look "
        "for wording or a setting that is more familiar to one group.",
        group=group,
        other=other,
    )
    return Concern("unfair", Message("Harder for “{group}”", group=group), why)


def what_was_seen(speed: float | None, is_unlikely: bool) -> list[Message]:
    """Of an attempt that is worth a look. It has a speed if it was far faster than the others."""
    fast = Message("{ratio} times as fast as is usual on these questions.", ratio=signed(speed, 1))
    unlikely = Message("Hard questions right and easy ones wrong, more than is likely.")
    return [fast] * (speed is not None) + [unlikely] * is_unlikely


def named_keys(file: ResponseFile, fit: Fit) -> dict[int, Concern]:
    """Where the file says what was answered, the items on which another answer looks right."""
    if not (written := file.written):
        return {}
    options, people = written.are_options, file.responses.n_persons
    listed = [
        AnswerList(
            [
                Message("option {number}", number=one)
                if options
                else Message("the answer “{text}”", text=excerpt(one))
                for one in own
            ],
            right=[0],
            open_ended=not options,
            extendable=not options,
        )
        for own in written.answers
    ]
    sample = Sample.in_order(file.responses, written.index, np.zeros(people, int))
    everyone = Screened(
        sample, Cohorts(sample.cohort, np.ones(1, bool)), fit, None, np.ones(people)
    )
    prior = replace(generic_prior(len(listed)), b_sd=np.full(len(listed), PROVISIONAL_B_SD))
    return {
        one.item: Concern(
            "wrong_key", BACKWARDS.title, one.detail, written.answers[one.item][one.answer]
        )
        for one in find_rivals(
            listed, prior, fit.parameters, fit.parameters.c, sample, leave_out(everyone)
        )
    }


def find_concerns(
    answers: Ints, right: Ints, fit: Fit, curves: ItemFit, named: dict[int, Concern]
) -> dict[int, Concern]:
    """Each flagged item's most serious concern, with the most serious first."""
    judged, possible = answers >= FEWEST_TO_JUDGE, answers * fit.parameters.max_marks
    share, is_weak = right / possible, weak_items(fit.parameters)
    misfit = (curves.gap > MISFIT_GAP) & (curves.chi_square > MISFIT_CHI_SQUARE)
    # In a sparse file, an item's few answers may all agree by chance.
    has_enough = judged | (answers == answers.max())
    mixed = (right > 0) & (right < possible)
    tests = {
        BACKWARDS: mixed & (curves.correlation * np.sqrt(answers) < BACKWARDS_Z),
        ALL_WRONG: has_enough & (right == 0),
        FLAT: mixed & judged & (is_weak | (curves.correlation < 0)),
        MISFIT: mixed & judged & misfit,
        ALL_RIGHT: has_enough & (right == possible),
        VERY_HARD: judged & (share < EXTREME_SHARE),
        VERY_EASY: judged & (share > 1 - EXTREME_SHARE),
    }
    concerns = dict(named)
    for concern, items in tests.items():
        for item in np.flatnonzero(items).tolist():
            concerns.setdefault(item, concern)
    return concerns


def find_warnings(file: ResponseFile, answers: Ints, right: Ints, fit: Fit) -> list[Message]:
    """Reasons to doubt the estimates as a whole."""
    warnings = []
    if not fit.converged:
        warnings.append(
            Message(
                "The fit did not converge (iterations: {count}), so treat its values as rough. "
                "More answers, the default prior or a simpler model may help.",
                count=fit.iterations,
            )
        )
    if len(file.items) < FEWEST_ITEMS:
        warnings.append(
            Message(
                "With fewer than {count} questions, the answers cannot show how well a question "
                "tells examinees apart. The discrimination shown is not a measurement.",
                count=FEWEST_ITEMS,
            )
        )
    if thin := int((answers < ENOUGH_ANSWERS).sum()):
        warnings.append(
            Message(
                "Questions with fewer than {enough} answers, whose values are rough: "
                "{count} of {total}.",
                enough=ENOUGH_ANSWERS,
                count=thin,
                total=len(answers),
            )
        )
    if uniform := int(((right == 0) | (right == answers * fit.parameters.max_marks)).sum()):
        warnings.append(
            Message(
                "Questions whose answers are all right or all wrong, so that their values are "
                "guesses: {count}.",
                count=uniform,
            )
        )
    if any(fit.parameters.steps):
        warnings += _doubts_about_marks(file, fit.parameters)
    if len(groups := _unlinked_groups(file)) > 1:
        warnings.append(
            Message(
                "The file holds {count} unlinked booklets that share no question, starting with: "
                "{codes}. Their scores can be compared only if their examinees are equally able.",
                count=len(groups),
                codes=", ".join(groups[:MOST_GROUPS_NAMED]),
            )
        )
    return warnings


def _doubts_about_marks(file: ResponseFile, found: Parameters) -> Iterator[Message]:
    categories, several = found.categories, found.max_marks > 1
    flat = np.flatnonzero(weak_items(found) & several)
    if 2 * len(flat) > several.sum():
        yield Message(
            "In most questions, a higher number does not go with a higher ability: {codes}. If "
            "the numbers are chosen options and not marks, these results mean nothing: add a row "
            'of the right ones, labelled "key". If they are ratings, reverse those that run the '
            "other way.",
            codes=some_of([file.items[item] for item in flat]),
        )
    unseen = np.bincount(categories.of(file.responses), minlength=len(categories)) == 0
    if len(gappy := np.unique(categories.item[unseen & several[categories.item]])):
        yield Message(
            "Questions with a mark that nobody got, so that the steps to it and from it are "
            "guesses: {codes}.",
            codes=some_of([file.items[item] for item in gappy]),
        )


def _unlinked_groups(file: ResponseFile) -> list[str]:
    """The first item of each set of items that no examinee connects with the others."""
    responses = file.responses
    one_of_theirs = np.empty(responses.n_persons, np.int32)
    one_of_theirs[responses.person] = responses.item
    edges = (responses.item, one_of_theirs[responses.person])
    reached = np.arange(responses.n_items) == responses.item[0]
    for _ in range(SWEEPS_TO_LINK):
        for start, end in (edges, edges[::-1]):
            reached[end[reached.take(start)]] = True
        if reached.all():
            return file.items[:1]
    # Imported here, as it takes longer than the whole fit of a large table.
    from scipy.sparse.csgraph import connected_components

    graph = sparse.coo_array((np.ones(len(edges[0]), bool), edges), (responses.n_items,) * 2)
    _, first = np.unique(connected_components(graph, directed=False)[1], return_index=True)
    return [file.items[item] for item in sorted(first)]
