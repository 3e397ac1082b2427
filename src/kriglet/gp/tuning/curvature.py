"""What a climb has learned of an objective's curvature, and the step that it suggests."""

import numpy as np

from kriglet.runtime.arrays import Bools, Floats

_MEMORY = 25
_FORGETTING = 0.8
_LEAST_DAMPING = 0.05


class Curvature:
    """Limited-memory BFGS around a diagonal that is itself learned.

    The noise may be known a hundred times as sharply as a minor input's length scale. The usual
    single scale for all of θ spends most of a climb finding that out.
    """

    def __init__(self, gradient: Floats, least: Floats) -> None:
        """`least` is the curvature that each entry has from its prior alone."""
        self._least, self._diagonal = least, np.maximum(2 * abs(gradient), least + 1)
        self._steps = self._falls = np.empty((0, len(gradient)))

    def learn(self, step: Floats, fall: Floats) -> None:
        """Note that the gradient fell by `fall` over a step, if that shows a peak."""
        if not step @ fall > 1e-9 * np.linalg.norm(step) * np.linalg.norm(fall):
            return
        self._steps = steps = np.vstack([self._steps, step])[-_MEMORY:]
        self._falls = falls = np.vstack([self._falls, fall])[-_MEMORY:]
        weights = _FORGETTING ** np.arange(len(steps))[::-1] / np.sum(steps * falls, axis=1)
        # An entry is as sharp as its gradient is changeable; the steps give the common factor.
        changes = np.sqrt(weights @ falls**2)
        factor = np.sqrt(changes.sum() / (weights @ steps**2 @ changes))
        self._diagonal = np.maximum(factor * changes, self._least)

    def step(self, gradient: Floats, is_free: Bools, reach: float) -> Floats:
        """Newton's step in the free entries, damped until none moves further than `reach`."""
        # The compact form of Byrd, Nocedal and Schnabel: the matrix is D − WᵀM⁻¹W.
        count, products = len(self._steps), self._steps @ self._falls.T
        outer = np.vstack([self._steps * self._diagonal, self._falls])
        middle = np.diag(np.concatenate([np.zeros(count), -products.diagonal()]))
        middle[:count, count:] = np.tril(products, -1)
        middle[count:, :count] = middle[:count, count:].T
        middle[:count, :count] = outer[:count] @ self._steps.T
        damping = 0.0
        while True:
            inverse = is_free / (self._diagonal + damping)
            scaled = outer * inverse
            mixture = np.linalg.solve(middle - scaled @ outer.T, scaled @ gradient)
            step = inverse * gradient + mixture @ scaled
            if not abs(step).max() > reach:
                return step
            damping = max(3 * damping, _LEAST_DAMPING)
