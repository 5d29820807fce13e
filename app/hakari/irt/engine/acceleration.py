"""Anderson acceleration (Walker and Ni, 2011) of an iteration that climbs an objective."""

import numpy as np

from hakari.irt.data import Floats

MEMORY = 10
RIDGE = 1e-6
LONGEST_LEAP = 1.0


class Anderson:
    """Remembers how the last steps differed, and leaps to where they would vanish."""

    def __init__(self, size: int) -> None:
        self.step_changes, self.image_changes = np.empty((2, MEMORY, size))
        self.count = 0
        self.last: tuple[Floats, Floats] | None = None
        self.radius = LONGEST_LEAP

    def leap(self, step: Floats, image: Floats, weight: Floats) -> Floats:
        """How far to go on from image, which a plain step has just reached.

        weight is each entry's information, under which the iteration is nearly symmetric.
        """
        if self.last is not None:
            slot = self.count % MEMORY
            self.step_changes[slot] = step - self.last[0]
            self.image_changes[slot] = image - self.last[1]
            self.count += 1
        self.last = step, image
        if not self.count:
            return np.zeros_like(step)
        changes = self.step_changes[: self.count]
        weighted = changes * weight
        gram = weighted @ changes.T
        gram += np.diag(RIDGE * gram.diagonal() + np.finfo(float).tiny)
        leap: Floats = -np.linalg.solve(gram, weighted @ step) @ self.image_changes[: self.count]
        # Steps vanish at a saddle too. A leap that leads downhill is heading for one.
        return -leap if (step + leap) @ (weight * step) < 0 else leap

    def shorten(self, leap: Floats) -> Floats:
        """The part of a leap that is trusted. Trust grows until a leap fails."""
        self.radius = min(1.3 * self.radius, LONGEST_LEAP)
        longest: float = np.abs(leap).max()
        return leap * (self.radius / longest) if longest > self.radius else leap

    def fail(self) -> None:
        """The last leap lost ground."""
        self.count, self.last = 0, None
        self.radius /= 3
