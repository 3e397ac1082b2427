"""The width and tails of the predictive distribution, regressed on held-out residuals."""

from dataclasses import dataclass

import numpy as np

from kriglet.distributions import student
from kriglet.runtime.arrays import Floats

_DOFS = (3.0, 4.0, 6.0, 10.0)
# From fewer rows than this, the scale's own uncertainty shows in the tails.
_MANY_ROWS = 100
_PRIOR_SD_OF_LEVEL = 0.3
_PRIOR_SD_OF_SLOPES = 0.15
# Gains in held-out log density that heavy tails, and each feature, must bring to be kept.
_PRICE_OF_TAILS = 1.5
_PRICE_OF_FEATURE = 1.2


@dataclass(frozen=True)
class Residuals:
    """Held-out residuals on the latent scale, with the variances that were claimed for them.

    `weights` sum to one over a site, which has `replicates` independent responses on average.
    """

    values: Floats
    variance: Floats
    known: Floats
    side: Floats
    weights: Floats
    replicates: float


@dataclass(frozen=True)
class Calibration:
    """The scale is the model's own sd times `exp(level + slopes · features)`.

    Features are held within their training range, so beyond it the model's sd governs.
    """

    level: float
    dof: float
    slopes: Floats
    center: Floats
    low: Floats
    high: Floats

    @classmethod
    def learn(cls, residuals: Residuals, features: Floats) -> "Calibration":
        """The best of an even or uneven scale, with normal or heavy tails."""
        low, high = np.quantile(features, [0.005, 0.995], axis=0)
        features = np.clip(features, low, high)
        center, spread = features.mean(axis=0), np.where(high > low, features.std(axis=0), np.inf)
        design = np.column_stack([np.ones(len(features)), (features - center) / spread])
        options = []
        for width in (1, design.shape[1]):
            coefficients = np.zeros(width)
            # A scale that follows a few neighbours is itself uncertain: no light tails.
            for dof in (*_DOFS, 20.0, np.inf) if width == 1 else _DOFS:
                coefficients, fit = _regress(residuals, design[:, :width], dof, coefficients)
                price = _PRICE_OF_TAILS * np.isfinite(dof) + _PRICE_OF_FEATURE * (width - 1)
                options.append(
                    (fit - price, dof, np.pad(coefficients, (0, design.shape[1] - width)))
                )
        _, dof, coefficients = max(options, key=lambda option: option[0])
        if (count := residuals.weights.sum() * residuals.replicates) < _MANY_ROWS:
            dof = min(dof, max(float(count) - 1, _DOFS[0]))
        return cls(float(coefficients[0]), dof, coefficients[1:] / spread, center, low, high)

    @property
    def is_uneven(self) -> bool:
        return bool(self.slopes.any())

    def factors(self, features: Floats) -> Floats:
        return np.exp(
            self.level + (np.clip(features, self.low, self.high) - self.center) @ self.slopes
        )


def _regress(
    residuals: Residuals, design: Floats, dof: float, start: Floats
) -> tuple[Floats, float]:
    """Fisher scoring for the coefficients of the log scale; also the log posterior reached."""
    weights, censored = residuals.weights, np.flatnonzero(residuals.side)
    precision = np.r_[_PRIOR_SD_OF_LEVEL, np.full(len(start) - 1, _PRIOR_SD_OF_SLOPES)] ** -2.0
    # Replicates have measured the noise directly, so the level has less reason to move.
    precision *= residuals.replicates
    # The level expected of a t whose variance is the model's own.
    expected = np.r_[-0.5 * np.log(student.variance(dof)), np.zeros(len(start) - 1)]
    information = 2 / (1 + 3 / dof) * (design.T * weights) @ design + np.diag(precision)
    coefficients = start
    for _ in range(30):
        modelled = residuals.variance * np.exp(2 * design @ coefficients)
        variance = modelled + residuals.known
        z = residuals.values / np.sqrt(variance)
        densities = student.log_pdf(z, dof) - 0.5 * np.log(variance)
        slopes = (1 + 1 / dof) * z**2 / (1 + z**2 / dof) - 1
        margin = -residuals.side[censored] * z[censored]
        densities[censored] = np.maximum(student.log_cdf(margin, dof), -700)
        slopes[censored] = -margin * np.exp(student.log_pdf(margin, dof) - densities[censored])
        offsets = coefficients - expected
        gradient = (weights * slopes * modelled / variance) @ design - precision * offsets
        step = np.linalg.solve(information, gradient)
        if abs(step).max() < 2e-3:
            break
        coefficients = coefficients + step * min(1, 0.3 / abs(step).max())
    return coefficients, float(weights @ densities - 0.5 * precision @ offsets**2)
