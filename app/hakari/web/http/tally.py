"""Counts of requests, in memory that all the web processes of one `hakari serve` share.

Each process writes only its own part, so counting takes no lock, and any of them can add up the
whole. A process that replaces a dead one carries on from its counts.
"""

from bisect import bisect_left
from ctypes import Array, c_double
from dataclasses import dataclass
from multiprocessing.sharedctypes import RawArray
from typing import Self

import numpy as np

AREAS = ("start", "answer", "attempt", "api", "page", "static", "monitoring")
BOUNDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, float("inf"))

# An area's row: a count for each HTTP status, a count for each bound, and the sum of seconds.
_FIRST_BOUND = 600
_SECONDS = _FIRST_BOUND + len(BOUNDS)
_ROW = _SECONDS + 1


@dataclass(frozen=True)
class Totals:
    by_status: dict[int, float]
    within_bound: list[float]
    seconds: float


class Tally:
    def __init__(self, cells: "Array[c_double]", process: int) -> None:
        self._cells = cells
        self._rows = {area: (process * len(AREAS) + n) * _ROW for n, area in enumerate(AREAS)}

    @classmethod
    def shared_by(cls, processes: int) -> list[Self]:
        cells = RawArray(c_double, processes * len(AREAS) * _ROW)
        return [cls(cells, process) for process in range(processes)]

    def count(self, area: str, status: int, seconds: float) -> None:
        cells, row = self._cells, self._rows[area]
        cells[row + status] += 1
        cells[row + _FIRST_BOUND + bisect_left(BOUNDS, seconds)] += 1
        cells[row + _SECONDS] += seconds

    def totals(self) -> dict[str, Totals]:
        rows = np.ctypeslib.as_array(self._cells).reshape(-1, len(AREAS), _ROW).sum(axis=0)
        return {
            area: Totals(
                {int(status): float(row[status]) for status in np.flatnonzero(row[:_FIRST_BOUND])},
                row[_FIRST_BOUND:_SECONDS].cumsum().tolist(),
                float(row[_SECONDS]),
            )
            for area, row in zip(AREAS, rows, strict=True)
        }
