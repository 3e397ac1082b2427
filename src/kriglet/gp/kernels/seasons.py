"""A band of a cycle's harmonics, which may drift."""

from dataclasses import dataclass, field

import numpy as np

from kriglet.gp.kernels.base import Kernel
from kriglet.gp.kernels.trends import Seasons, Trend, phases, ramps
from kriglet.runtime.arrays import Floats


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Harmonics(Trend):
    """Waves of orders `first` to `last` in its first column, which counts cycles.

    With `knots` along its second column, their sizes take a random walk from one knot to the next,
    and stay as they are beyond the ends.
    """

    first: int
    last: int
    knots: Floats = field(default_factory=lambda: np.empty(0), repr=False)

    def typical(self, X: Floats, spread: float) -> dict[str, float | Floats]:
        return {"amplitude": spread}

    def functions(self, X: Floats) -> Floats:
        steady = waves(X[:, 0], self.first, self.last)
        if not len(self.knots):
            return steady
        steps = ramps(X[:, 1:], self.knots)
        products = steady[:, :, None] * steps[:, None]
        return products.reshape(len(X), steady.shape[1] * steps.shape[1])


def wave_sizes(first: int, last: int) -> Floats:
    """They fall as 1 / order, as the harmonics of a step do, and their squares sum to 1."""
    sizes = 1 / np.arange(first, last + 1)
    return sizes / np.linalg.norm(sizes)


def waves(cycles: Floats, first: int, last: int) -> Floats:
    """The cosines and then the sines of some orders, each at its size; zeros at a blank."""
    turns = phases(cycles)[:, None]
    powers = np.cumprod(np.broadcast_to(turns, (len(cycles), last)), axis=1)[:, first - 1 :]
    unit: Floats = np.c_[powers.real, powers.imag]
    return unit * np.tile(wave_sizes(first, last), 2)


def cycle_amplitude(kernel: Kernel, column: int) -> float:
    """The largest amplitude of a tuned kernel's waves in one column."""
    amplitudes = [0.0]
    for leaf in kernel.leaves():
        columns = list(leaf.columns or ()) if isinstance(leaf, Harmonics | Seasons) else []
        if isinstance(leaf, Harmonics) and columns[0] == column:
            amplitudes.append(leaf.amplitude)
        elif isinstance(leaf, Seasons) and column in columns:
            amplitudes.append(np.broadcast_to(leaf.amplitude, len(columns))[columns.index(column)])
    return max(amplitudes)
