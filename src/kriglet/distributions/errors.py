"""The size and tails of a model's errors, for models that have no likelihood of their own."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kriglet.distributions import student
from kriglet.distributions.continuous import StudentMixture
from kriglet.distributions.predictive import Predictive
from kriglet.runtime.arrays import Floats

_TAILS = (np.inf, 20.0, 10.0, 6.0, 4.0, 3.0)


@dataclass(frozen=True)
class ErrorDistribution:
    """A Student-t centred on zero."""

    scale: float
    dof: float

    @classmethod
    def of_held_out(cls, errors: Floats) -> Self:
        """The likeliest Student-t among those whose sd is the errors' root mean square.

        Pinning the sd keeps a pile of exact zeros from collapsing the scale. Few errors leave that
        sd uncertain, which the degrees of freedom then reflect.
        """
        rms = float(np.sqrt(np.mean(errors**2)))
        z = errors / (rms or 1.0)

        def log_likelihood(dof: float) -> float:
            stretch = np.sqrt(student.variance(dof))
            return np.mean(student.log_pdf(z * stretch, dof)) + np.log(stretch)

        dof = max(_TAILS, key=log_likelihood)
        return cls(rms / student.variance(dof) ** 0.5, min(dof, max(len(errors), _TAILS[-1])))

    def around(self, mean: Floats, leverage: Floats, weight: Floats | float = 1.0) -> Predictive:
        """Each row's distribution, with the variance times `1 / weight + leverage`."""
        # Even a perfect fit is only as sure as its rounding, and a zero scale has no density.
        rounding = np.finfo(float).eps * np.abs(mean) + np.sqrt(np.finfo(float).tiny)
        scale = np.maximum(self.scale * np.sqrt(1 / weight + leverage), rounding)
        return StudentMixture.single(mean, scale, self.dof)
