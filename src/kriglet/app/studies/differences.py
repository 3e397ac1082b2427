"""Whether the test rows can tell two sets of predictions apart."""

from dataclasses import dataclass

import numpy as np

from kriglet.runtime.arrays import Floats


@dataclass(frozen=True)
class Difference:
    """One model's mean score minus another's, with its standard error paired by row."""

    mean: float
    standard_error: float

    @classmethod
    def between(cls, errors: Floats, other_errors: Floats) -> "Difference":
        """In mean squared error."""
        return cls.of(errors**2 - other_errors**2)

    @classmethod
    def of(cls, gaps: Floats) -> "Difference":
        return cls(float(gaps.mean()), float(gaps.std() / np.sqrt(max(len(gaps) - 1, 1))))

    @property
    def is_clear(self) -> bool:
        return abs(self.mean) > 2 * self.standard_error

    def __str__(self) -> str:
        return f"{'−' if self.mean < 0 else '+'}{abs(self.mean):.2g} ± {self.standard_error:.2g}"
