"""A multilayer perceptron in fixed-point arithmetic."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from kriglet.runtime.arrays import Floats
from kriglet.runtime.caching import Cached

Singles = NDArray[np.float32]

# Weights and activations are whole multiples of the inverses of these.
_WEIGHT_STEPS, _ACTIVATION_STEPS = 2.0**16, 2.0**20


@dataclass(frozen=True)
class Network(Cached):
    """Rectified linear layers, `h ← max(h W + b, 0)`, and then a linear one.

    Sums of such multiples are exact in double precision, in whatever order BLAS takes them. So a
    row gets the same bits in any company, and rounding error cannot break a monotone constraint.

    Attributes
    ----------
    layers : each `W`, with `b` for its last row.
    center, scale : what each output is then multiplied by, and moved by.
    """

    layers: tuple[Singles, ...]
    center: Floats
    scale: Floats

    @classmethod
    def of(cls, layers: list[Singles], center: Floats, scale: Floats) -> Self:
        rounded = (np.rint(layer * _WEIGHT_STEPS) / _WEIGHT_STEPS for layer in layers)
        return cls(tuple(rounded), center, scale)

    def __call__(self, features: Floats) -> Floats:
        *hidden, (last_weights, last_biases) = self._in_steps
        units = np.rint(features * _ACTIVATION_STEPS)
        for weights, biases in hidden:
            units = np.rint(np.maximum(units @ weights + biases, 0))
        outputs = np.rint(units @ last_weights + last_biases) / _ACTIVATION_STEPS
        return self.center + self.scale * outputs

    def fits(self, inputs: int, outputs: int) -> bool:
        """Whether each layer takes what the one before it gives."""
        widths = [inputs, *(layer.shape[1] for layer in self.layers)]
        shapes = [(before + 1, after) for before, after in pairwise(widths)]
        is_chained = shapes == [layer.shape for layer in self.layers]
        return is_chained and widths[-1] == outputs == len(self.center)

    @cached_property
    def _in_steps(self) -> list[tuple[Floats, Floats]]:
        doubles = (layer.astype(float) for layer in self.layers)
        return [(layer[:-1], layer[-1] * _ACTIVATION_STEPS) for layer in doubles]
