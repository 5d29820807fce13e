"""Request metrics, in memory that all the web processes of one `hakari serve` share.

Each process writes only its own rows, so counting takes no lock, and any of them can add up the
whole. A process that replaces a dead one carries on from its counts.
"""

from bisect import bisect_left
from ctypes import Array, c_double
from multiprocessing.sharedctypes import RawArray
from typing import Self

import numpy as np
from prometheus_client.core import CounterMetricFamily, HistogramMetricFamily, Metric
from prometheus_client.utils import floatToGoString

_AREAS = ("start", "answer", "attempt", "api", "page", "static", "monitoring")
_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 10.0, float("inf"))

# An area's row: a count for each HTTP status, a count for each bucket, and the sum of seconds.
_FIRST_BUCKET = 600
_SECONDS = _FIRST_BUCKET + len(_BUCKETS)
_ROW = _SECONDS + 1


class RequestMetrics:
    def __init__(self, cells: "Array[c_double]", process: int) -> None:
        self._cells = cells
        self._rows = {area: (process * len(_AREAS) + n) * _ROW for n, area in enumerate(_AREAS)}

    @classmethod
    def shared_by(cls, processes: int) -> list[Self]:
        cells = RawArray(c_double, processes * len(_AREAS) * _ROW)
        return [cls(cells, process) for process in range(processes)]

    def count(self, area: str, status: int, seconds: float) -> None:
        cells, row = self._cells, self._rows[area]
        cells[row + status] += 1
        cells[row + _FIRST_BUCKET + bisect_left(_BUCKETS, seconds)] += 1
        cells[row + _SECONDS] += seconds

    def collect(self) -> list[Metric]:
        counts = CounterMetricFamily("hakari_requests", "Replies.", labels=["area", "status"])
        times = HistogramMetricFamily("hakari_request_seconds", "Time to reply.", labels=["area"])
        rows = np.ctypeslib.as_array(self._cells).reshape(-1, len(_AREAS), _ROW).sum(axis=0)
        for area, row in zip(_AREAS, rows, strict=True):
            # A series that starts at zero lets an alert see its first failure.
            for status in sorted({500, 503, *np.flatnonzero(row[:_FIRST_BUCKET])}):
                counts.add_metric([area, str(status)], row[status])
            within = row[_FIRST_BUCKET:_SECONDS].cumsum()
            buckets = list(zip(map(floatToGoString, _BUCKETS), within, strict=True))
            times.add_metric([area], buckets, row[_SECONDS])
        return [counts, times]
