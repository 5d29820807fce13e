"""What either fill hands back, and how it reports on the way."""

import math
from dataclasses import dataclass, field

from hakari.irt.data import Floats
from hakari.irt.engine.state import State
from hakari.irt.fit import Posterior, Progress


@dataclass(frozen=True, eq=False)
class Estimate:
    """As in Fit. trace holds S and log L for each iteration."""

    state: State
    converged: bool
    iterations: int
    trace: list[tuple[float, float]] = field(default_factory=list)
    theta: Floats | None = None
    posterior: Posterior | None = None


class Meter:
    """Tells a listener how much of the work is done, from 0 to 1, and never goes back."""

    def __init__(self, listener: Progress | None) -> None:
        self.listener, self.done = listener, 0.0

    def report(self, done: float) -> None:
        self.done = max(self.done, done)
        if self.listener:
            self.listener(self.done)

    def approach(self, remaining: float, tolerance: float, *, span: float = 0.95) -> None:
        """An iteration gains digits at a steady rate, so its progress is their number."""
        self.report(span * math.log(max(remaining, tolerance)) / math.log(tolerance))
