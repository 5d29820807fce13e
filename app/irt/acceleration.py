"""Anderson acceleration (Walker and Ni, 2011) of an iteration that climbs an objective."""

import numpy as np

from app.irt.data import Floats

MEMORY = 12
RIDGE = 1e-9


class Anderson:
    """Remembers how the last steps differed, and proposes the point where they would vanish."""

    def __init__(self, size: int) -> None:
        self.step_changes = np.empty((MEMORY, size))
        self.image_changes = np.empty((MEMORY, size))
        self.count = 0
        self.last: tuple[Floats, Floats] | None = None

    def forget(self) -> None:
        self.count, self.last = 0, None

    def leap(self, step: Floats, image: Floats, weight: Floats) -> Floats:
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
        gram.flat[:: len(gram) + 1] *= 1 + RIDGE
        gram.flat[:: len(gram) + 1] += 1e-300
        return -np.linalg.solve(gram, weighted @ step) @ self.image_changes[: self.count]
