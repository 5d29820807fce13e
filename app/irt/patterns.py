"""Answers as indicator matrices, whose product with a table of log chances is a log-likelihood.

A row is an examinee. With J items, column j marks a wrong answer to item j and column J + j a
right one. Column 2J + g marks a member of cohort g.
"""

import numpy as np
from scipy import sparse

from app.irt.data import Responses


def indicator(responses: Responses, dtype: type[np.floating] = np.float64) -> sparse.csr_array:
    """The answer columns alone, (n_persons, 2 n_items)."""
    column = responses.item + responses.n_items * responses.correct.astype(np.int32)
    shape = (responses.n_persons, 2 * responses.n_items)
    return sparse.csr_array((np.ones(len(column), dtype), (responses.person, column)), shape)
