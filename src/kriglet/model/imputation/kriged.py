"""A number on a map, interpolated from the samples by a Gaussian process of its own."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats import skew

from kriglet.distributions.transforms import Transform
from kriglet.encoding.axes import Axes
from kriglet.gp.fit import Fit, Spec, Targets
from kriglet.gp.inputs.spatial import points_of
from kriglet.gp.kernels import Constant, Kernel, Matern
from kriglet.gp.kernels.fields import field
from kriglet.gp.kernels.params import Param, around
from kriglet.gp.likelihoods.measured import Measured
from kriglet.gp.likelihoods.observations import Observations
from kriglet.gp.methods import TuningPlan, tune
from kriglet.gp.solvers.exact import ExactSolver
from kriglet.gp.solvers.neighbors import NeighborSolver
from kriglet.model.process import ProcessMember
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.rows import label_rows

_MOST_EXACT_ROWS = 500
# A positive input that is more skewed than this is interpolated as its logarithm.
_SKEWED = 1.0
# A field may pass the samples' range by this share of it, as a slope does at a map's corners.
_MARGIN = 0.2
# One extreme value among a row's given inputs should not carry the others with it.
_MOST_SCORE = 4.0


@dataclass(frozen=True)
class _Points:
    """Places, then any depth and time, about their `origin` and in units of their `spread`."""

    warped = None

    axes: Axes
    origin: Floats
    spread: Floats

    @classmethod
    def of(cls, axes: Axes, matrix: Floats) -> Self:
        points = cls(axes, np.zeros(1), np.ones(1))(matrix)
        variances, along = points.var(axis=0), 2 + axes.is_spherical
        variances[:along] = variances[:along].sum() / 2
        return cls(axes, points.mean(axis=0), np.where(variances > 0, np.sqrt(variances), 1.0))

    def __call__(self, matrix: Floats) -> Floats:
        points = points_of(self.axes, matrix)
        if self.axes.time is not None:
            points = np.column_stack([points, matrix[:, self.axes.time]])
        return (points - self.origin) / self.spread

    def in_own_units(self, lengths: Floats) -> None:
        return None


@dataclass(frozen=True)
class Kriged:
    """`transform(x)` is normal, with the kriging mean, and the kriging variance plus the nugget.

    Attributes
    ----------
    rows : the training rows that give the input.
    """

    member: ProcessMember
    transform: Transform
    bounds: tuple[float, float]
    rows: Ints

    @classmethod
    def fit(cls, axes: Axes, matrix: Floats, values: Floats) -> Self:
        """Tuned by marginal likelihood. Its few hyperparameters need only the approximate one."""
        rows = np.flatnonzero(~np.isnan(values))
        matrix, values = matrix[rows], values[rows]
        is_skewed = values.min() > 0 and skew(values) > _SKEWED
        transform = Transform(power=0.0 if is_skewed else None).standardized(values)

        points = _Points.of(axes, matrix)
        places = label_rows(points(matrix))
        data = Observations.plain(matrix, values, places)
        targets = Targets.of(data, Measured(transform), left_out=np.zeros(len(rows), dtype=bool))
        solver = ExactSolver() if places.max() < _MOST_EXACT_ROWS else NeighborSolver()
        spec = Spec("an input's map", points, _kernel(axes), around(0.2, 2.0))
        plan = TuningPlan(trusts_approximation=True)
        fit = tune(Fit.begin(spec, targets, solver), plan).settled()

        low, high = values.min(), values.max()
        margin = _MARGIN * (high - low)
        bounds = max(low - margin, 0.0 if low >= 0 else -np.inf), high + margin
        return cls(ProcessMember.of(fit, fit.theta), transform, bounds, rows)

    def values(self, matrix: Floats, scores: Floats) -> Floats:
        mean, variance, nugget = self.member.moments(matrix)
        latent = mean + np.sqrt(variance + nugget) * scores
        return np.clip(self.transform.inverse(latent), *self.bounds)

    def scores(self, matrix: Floats, values: Floats) -> Floats:
        return self._scores(values, *self.member.moments(matrix))

    def held_out_scores(self, rows: Ints) -> Floats:
        data = self.member.data
        scores = self._scores(data.y, *self.member.leave_out(data.replicates))
        at = np.searchsorted(self.rows[:-1], rows)
        return np.where(self.rows[at] == rows, scores[at], np.nan)

    def correlation(self, matrix: Floats) -> Floats:
        covariance = np.diag(self.member.noise_at(matrix))
        self.member.add_covariance(matrix, 1.0, covariance)
        sds = np.sqrt(np.maximum(covariance.diagonal(), 1e-300))
        covariance /= sds
        covariance /= sds[:, None]
        return covariance

    def _scores(self, values: Floats, mean: Floats, variance: Floats, nugget: Floats) -> Floats:
        scores = (self.transform.forward(values) - mean) / np.sqrt(variance + nugget)
        return np.clip(scores, -_MOST_SCORE, _MOST_SCORE)


def _kernel(axes: Axes) -> Kernel:
    """A smooth field and a rough one. A time adds a common trend, and a field that moves."""
    place = tuple(range(2 + axes.is_spherical))
    depth = None if axes.depth is None else len(place)
    smooth = field(2.5, around(1.0), around(1.0), place, depth)
    rough = field(0.5, around(0.3, 2.0), around(1.0), place, depth)
    kernel = smooth + rough + Constant(Param(1.0, fixed=True))
    if axes.time is None:
        return kernel
    time = len(place) + (depth is not None)
    trend = Matern(
        nu=0.5, amplitude=around(0.5, 2.0), length_scale=around(0.3, 2.0), columns=(time,)
    )
    return kernel + trend + field(1.5, around(0.3, 2.0), around(1.0), place, time)
