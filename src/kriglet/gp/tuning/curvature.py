"""What the optimiser has learned of an objective's curvature, and the step that it suggests."""

from dataclasses import dataclass, replace

import numpy as np

from kriglet.runtime.arrays import Bools, Floats

# The steps that are kept, and the factor by which each older one counts less in the diagonal.
_MEMORY, _FORGETTING = 25, 0.8
_LEAST_DAMPING = 0.05


@dataclass(frozen=True)
class Curvature:
    """Limited-memory BFGS around a diagonal that is itself learned.

    The noise may be known a hundred times as sharply as a minor input's length scale. The usual
    single scale for all of θ spends most of its steps finding that out.

    Attributes
    ----------
    least : the curvature that each entry has from its prior alone.
    steps, falls : a row for each recent step, and for the fall in the gradient over it.
    """

    least: Floats
    diagonal: Floats
    steps: Floats
    falls: Floats

    @classmethod
    def guessed(cls, gradient: Floats, least: Floats) -> "Curvature":
        nothing = np.empty((0, len(gradient)))
        return cls(least, np.maximum(2 * abs(gradient), least + 1), nothing, nothing)

    def scaled(self, factor: float) -> "Curvature":
        """That of the same prior with `factor` times the data."""
        if factor < 1:
            return replace(self, diagonal=self.diagonal * factor, falls=self.falls * factor)
        diagonal = factor * self.diagonal - (factor - 1) * np.minimum(self.least, self.diagonal)
        falls = factor * self.falls - (factor - 1) * self.least * self.steps
        is_peak = np.sum(self.steps * falls, axis=1) > np.sum(self.steps * self.falls, axis=1) / 2
        return Curvature(self.least, diagonal, self.steps[is_peak], falls[is_peak])

    def after(self, step: Floats, fall: Floats) -> "Curvature":
        """With the news that the gradient fell by `fall` over a step, if that shows a peak."""
        if not step @ fall > 1e-9 * np.linalg.norm(step) * np.linalg.norm(fall):
            return self
        steps = np.vstack([self.steps, step])[-_MEMORY:]
        falls = np.vstack([self.falls, fall])[-_MEMORY:]
        weights = _FORGETTING ** np.arange(len(steps))[::-1] / np.sum(steps * falls, axis=1)
        # An entry is as sharp as its gradient is changeable; the steps give the common factor.
        changes = np.sqrt(weights @ falls**2)
        factor = np.sqrt(changes.sum() / (weights @ steps**2 @ changes))
        return Curvature(self.least, np.maximum(factor * changes, self.least), steps, falls)

    def step(self, gradient: Floats, is_free: Bools, reach: float) -> Floats:
        """Newton's step in the free entries, damped until none moves further than `reach`."""
        # The compact form of Byrd, Nocedal and Schnabel: the matrix is D − WᵀM⁻¹W.
        count, products = len(self.steps), self.steps @ self.falls.T
        outer = np.vstack([self.steps * self.diagonal, self.falls])
        middle = np.diag(np.concatenate([np.zeros(count), -products.diagonal()]))
        middle[:count, count:] = np.tril(products, -1)
        middle[count:, :count] = middle[:count, count:].T
        middle[:count, :count] = outer[:count] @ self.steps.T
        damping = 0.0
        while True:
            inverse = is_free / (self.diagonal + damping)
            scaled = outer * inverse
            mixture = np.linalg.solve(middle - scaled @ outer.T, scaled @ gradient)
            step = inverse * gradient + mixture @ scaled
            if not abs(step).max() > reach:
                return step
            damping = max(3 * damping, _LEAST_DAMPING)
