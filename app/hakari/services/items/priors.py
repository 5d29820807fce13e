"""What an item came with, kept apart from what calibration has since made of it."""

import math
from collections.abc import Iterable

from hakari.irt import priors
from hakari.questions.item import Item, ItemPrior
from hakari.services.banks.parameter_sets import Entry


def stated_values(item: Item) -> ItemPrior:
    """The item's own a, b and c, with defaults for whatever it leaves out."""
    provisional = bool(item.provisional) or item.b is None
    a = item.a or priors.PROVISIONAL_A
    guessed_b = priors.DIFFICULTY_B.get(item.difficulty or "", priors.PROVISIONAL_B)
    a_is_guessed = provisional or item.a is None
    log_a_sd = priors.PROVISIONAL_LOG_A_SD if a_is_guessed else priors.MEASURED_LOG_A_SD
    return ItemPrior(
        a=a,
        b=guessed_b if item.b is None else item.b,
        c=item.c or 0.0,
        se_a=item.se_a or a * log_a_sd,
        se_b=item.se_b or (priors.PROVISIONAL_B_SD if provisional else priors.MEASURED_B_SD),
        provisional=provisional,
    )


def entry_from(values: ItemPrior, counts_from: int) -> Entry:
    return Entry(counts_from, values.a, values.b, values.c, values.se_b, values.provisional)


def says_something_new(item: Item, known: Iterable[Entry]) -> bool:
    """False if the item leaves its parameters out, or only repeats values that it was given."""
    b = priors.DIFFICULTY_B[item.difficulty] if item.b is None and item.difficulty else item.b
    stated = (item.a, b, item.c, item.se_b)

    def repeats(entry: Entry) -> bool:
        pairs = zip(stated, (entry.a, entry.b, entry.c, entry.b_sd), strict=True)
        # A spreadsheet keeps fewer digits than we send.
        same = all(new is None or math.isclose(new, old, abs_tol=1e-9) for new, old in pairs)
        return same and item.provisional in (None, entry.provisional)

    return not any(map(repeats, known))
