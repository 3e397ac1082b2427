"""Whether the test rows can tell two sets of predictions apart."""

from dataclasses import dataclass

import numpy as np

from kriglet.runtime.arrays import Floats


@dataclass(frozen=True)
class Difference:
    """One mean squared error minus another, with its standard error paired by row."""

    mean: float
    standard_error: float

    @classmethod
    def between(cls, errors: Floats, other_errors: Floats) -> "Difference":
        gaps = errors**2 - other_errors**2
        return cls(float(gaps.mean()), float(gaps.std() / np.sqrt(max(len(gaps) - 1, 1))))

    @property
    def is_clear(self) -> bool:
        return abs(self.mean) > 2 * self.standard_error

    def __str__(self) -> str:
        return f"{'−' if self.mean < 0 else '+'}{abs(self.mean):.2g} ± {self.standard_error:.2g}"
