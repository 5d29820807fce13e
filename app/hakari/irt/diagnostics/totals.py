"""Total scores, where they can be compared: who had the same items, and S-X²."""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc

from hakari.irt.data import Floats, Ints, Responses
from hakari.irt.models.parameters import Parameters

FEWEST_ON_A_FORM = 50
# If the items that people had explain this much of their abilities, the test adapted to them.
_ADAPTED = 1 / 3
_LEAST_EXPECTED = 1.0


@dataclass(frozen=True, eq=False)
class Form:
    """Some examinees who all answered the same items. marks is (n_persons, n_items) of those."""

    persons: Ints
    items: Ints
    marks: Ints


def fixed_forms(responses: Responses, theta: Floats) -> list[Form]:
    """The sets of items that enough people had, the commonest first.

    There are none if most people had items of their own, or if the items were chosen by the
    answers: a total then says which items were asked, and no longer how well they were answered.
    """
    form = np.zeros(responses.n_persons, int)
    if len(responses.item) < responses.n_persons * responses.n_items:
        # The sum of whole random keys is exact in any order, and as good as unique to a set.
        keys = np.random.default_rng(0).integers(2**52 // responses.n_items, size=responses.n_items)
        sums = np.bincount(responses.person, keys.astype(float)[responses.item], len(form))
        form = np.unique(sums, return_inverse=True)[1]
    sizes = np.bincount(form)
    large = np.flatnonzero(sizes >= min(FEWEST_ON_A_FORM, len(form)))
    between = (np.bincount(form, theta - theta.mean())[large] ** 2 / sizes[large]).sum()
    covered = sizes[large].sum()
    is_complete = np.bincount(responses.person, minlength=len(form)) == responses.n_items
    is_typical = 2 * covered >= len(form) or is_complete.sum() >= FEWEST_ON_A_FORM
    if not is_typical or between > _ADAPTED * covered * theta.var() + 1e-9:
        return []
    forms, (row, column) = [], np.zeros((2, max(len(form), responses.n_items)), np.int32)
    of_answer = form[responses.person] if len(sizes) > 1 else None
    for one in large[np.argsort(-sizes[large], kind="stable")]:
        own = slice(None) if of_answer is None else np.flatnonzero(of_answer == one)
        persons, item = np.flatnonzero(form == one), responses.item[own]
        items = np.flatnonzero(np.bincount(item))
        row[persons], column[items] = np.arange(len(persons)), np.arange(len(items))
        marks = np.empty((len(persons), len(items)), np.int8)
        marks[row[responses.person[own]], column[item]] = responses.marks[own]
        forms.append(Form(persons, items, marks))
    return forms


@dataclass(frozen=True, eq=False)
class TotalsFit:
    """All (n_items,), and NaN for an item that is on no form or has too few groups to test."""

    s_x2: Floats
    df: Floats
    p: Floats


def s_x2(forms: list[Form], parameters: Parameters, n_free: Ints) -> TotalsFit:
    """Each item's marks at each total beside the model's (Orlando and Thissen, 2000; Kang and
    Chen, 2008), added up over the forms. n_free is each item's number of fitted parameters.
    """
    chi_square, df = np.zeros((2, len(parameters.b)))
    for form in forms:
        if len(form.items) > 2:
            chances = _chances_by_total(parameters[form.items])
            observed = count_by_total(form.marks, *chances.shape[:2])
            expected = chances * observed.sum(axis=1, keepdims=True)
            own, own_df = _pearson(observed[1:-1], expected[1:-1])
            chi_square[form.items] += own
            df[form.items] += own_df
    df = np.where(df > n_free, df - n_free, np.nan)
    return TotalsFit(chi_square + 0 * df, df, chdtrc(df, chi_square))


def count_by_total(marks: Ints, n_totals: int, n_marks: int) -> Floats:
    """How many got each total, and each mark on each item: (n_totals, n_marks, n_items)."""
    n_items = marks.shape[1]
    cell = (marks.sum(axis=1, keepdims=True) * n_marks + marks) * n_items + np.arange(n_items)
    counts = np.bincount(cell.ravel(), minlength=n_totals * n_marks * n_items)
    return counts.reshape(n_totals, n_marks, n_items).astype(float)


def _chances_by_total(items: Parameters) -> Floats:
    """The chance of each mark on each item at each total, shaped as count_by_total's.

    The distribution of a total is a product of Fourier transforms, and leaving out one item a
    division. Lord and Wingersky's recursion would take n_items times as long.
    """
    n_totals, categories = items.max_marks.sum() + 1, items.categories
    length = n_totals | 1  # odd, as the transform of an even chance is 0 at half a turn
    spacing = min((items.most_information.sum() + 1) ** -0.5, 0.2)
    nodes = np.arange(-6, 6, max(spacing, 0.05))
    chances = np.zeros((len(nodes), len(items.b), len(categories.row)))
    chances[:, categories.item, categories.marks] = np.exp(items.log_table(nodes)).T
    angles = np.outer(np.arange(len(categories.row)), np.arange(length // 2 + 1)) / length
    turns = np.exp(-2j * np.pi * angles)
    joint = np.zeros((*chances.shape[1:], turns.shape[1]), complex)
    for at_node, weight in zip(chances, np.exp(-(nodes**2) / 2), strict=True):
        own = at_node @ turns
        whole = weight * own.prod(axis=0)
        # A long test's transform is next to nothing at all but the lowest frequencies.
        kept = np.flatnonzero(np.abs(whole) > 1e-18).max(initial=0) + 1
        joint[..., :kept] += at_node[..., None] * (whole[:kept] / own[:, :kept])[:, None]
    found = np.fft.irfft(joint * turns, length)[..., :n_totals].T
    found = np.where(found > 1e-13, found, 0)  # rounding, where a mark cannot go with a total
    return np.asarray(found / found.sum(axis=1, keepdims=True).clip(1e-300))


def _pearson(observed: Floats, expected: Floats) -> tuple[Floats, Floats]:
    """Each item's χ² and its free cells, after merging cells in which too few are expected.

    Totals are merged upwards until two marks expect enough, and what is left at the top joins the
    last group. Within a group, a rare mark joins its neighbour toward the commonest.
    """
    n_totals, n_marks, n_items = expected.shape
    group, running = np.zeros((n_totals, n_items), int), np.zeros((n_marks, n_items))
    closed = np.zeros(n_items, int)
    for total in np.flatnonzero(observed[..., 0].any(axis=1)):
        group[total] = closed
        running += expected[total]
        is_full = (running >= _LEAST_EXPECTED).sum(axis=0) > 1
        closed += is_full
        running[:, is_full] = 0
    cell = (np.minimum(group, (closed - 1).clip(0)) * n_items + np.arange(n_items)).ravel()
    seen, due = (
        np.array([np.bincount(cell, one.ravel(), cell.size) for one in table.swapaxes(0, 1)])
        for table in (observed, expected)
    )
    commonest = due.argmax(axis=0)
    for step, order in ((1, range(n_marks - 1)), (-1, range(n_marks - 1, 0, -1))):
        for mark in order:
            is_rare = (due[mark] < _LEAST_EXPECTED) & (step * (commonest - mark) > 0)
            for table in (seen, due):
                table[mark + step] += table[mark] * is_rare
                table[mark] *= ~is_rare
    squares = ((seen - due) ** 2 / due.clip(1e-12)).sum(axis=0)
    free = ((due > 0).sum(axis=0) - 1).clip(0)
    return (squares * (free > 0)).reshape(-1, n_items).sum(0), free.reshape(-1, n_items).sum(0)
