"""A perceptron in training, whose first output is monotone in some inputs by construction.

Every unit has a direction: it rises (+1), falls (−1) or stays level (0) as a constrained input
moves its own way. A weight between units of directions `a` and `b` has the sign `a · b`, and a
level unit takes only level ones. The rectifier keeps a direction, and so does a sum.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from kriglet.compact.network import Singles
from kriglet.compact.soap import Soap
from kriglet.runtime.arrays import Floats

_WIDTH, _DEPTH = 96, 3


class Perceptron:
    """`directions` are those of its inputs. Each layer has its biases for a last row."""

    def __init__(self, directions: Floats, outputs: int, rng: np.random.Generator) -> None:
        hidden = np.resize([1, -1, 0, 0], _WIDTH) * directions.any()
        units = [directions, *[hidden] * _DEPTH, np.arange(outputs) == 0]
        self._signs, self._is_free, self._parameters = [], [], []
        for before, after in pairwise(units):
            before = np.append(before, 0)
            signs = np.outer(before, after).astype(np.float32)
            from_level_units = np.tile(before == 0, (len(after), 1)).T
            is_free = signs == 0 if after is units[-1] else from_level_units
            draws = rng.normal(scale=len(before) ** -0.5, size=signs.shape)
            self._signs.append(signs)
            self._is_free.append(is_free.astype(np.float32))
            self._parameters.append((draws * (is_free + signs / 2)).astype(np.float32))
        self._is_constrained = directions.any()
        self._optimizers = [Soap(*each.shape) for each in self._parameters]

    @property
    def layers(self) -> list[Singles]:
        """A weight of fixed sign is that sign times its parameter's size."""
        if not self._is_constrained:
            return self._parameters
        each = zip(self._parameters, self._signs, self._is_free, strict=True)
        return [signs * abs(values) + is_free * values for values, signs, is_free in each]

    def gradients(self, X: Singles, slope: Callable[[Singles], Singles]) -> list[Singles]:
        """By backpropagation, given the `slope` of the loss as a function of the outputs."""
        layers, activations = self.layers, [X]
        for layer in layers[:-1]:
            activations.append(np.maximum(activations[-1] @ layer[:-1] + layer[-1], 0))
        upstream = slope(activations[-1] @ layers[-1][:-1] + layers[-1][-1])
        gradients = []
        for at in reversed(range(len(layers))):
            gradient = np.vstack([activations[at].T @ upstream, upstream.sum(axis=0)])
            if self._is_constrained:
                gradient *= self._signs[at] * np.sign(self._parameters[at]) + self._is_free[at]
            gradients.append(gradient)
            if at:
                upstream = upstream @ layers[at][:-1].T * (activations[at] > 0)
        return gradients[::-1]

    def descend(self, gradients: list[Singles], rate: float) -> None:
        each = zip(self._parameters, self._optimizers, gradients, strict=True)
        for values, optimizer, gradient in each:
            values -= rate * optimizer.direction(gradient)
