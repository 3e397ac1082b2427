"""A student's prediction: network → likelihood → predictive distribution."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kriglet.compact.features import Bins, Columns
from kriglet.compact.network import Network
from kriglet.distributions.predictive import Bounds, Predictive
from kriglet.distributions.stated import WithMean
from kriglet.distributions.within import Within
from kriglet.gp.likelihoods.interface import Latent, Likelihood
from kriglet.gp.likelihoods.observations import Rows
from kriglet.model.hurdle import HurdleModel
from kriglet.model.outliers import Outliers
from kriglet.runtime.arrays import Floats


class Heads(NamedTuple):
    """The network's outputs, for a unit of exposure. Only the first is ever constrained.

    Attributes
    ----------
    mean : the expected response, outliers and all, through the link.
    offset : how far the latent location lies from that.
    log_total, log_function : the logs of the squared latent scale, with and without the noise.
    log_risk : that of the factor on the chance of an outlier.
    """

    mean: Floats
    offset: Floats
    log_total: Floats
    log_function: Floats
    log_risk: Floats


@dataclass(frozen=True)
class Student:
    """Stands in for a `Model`, and holds none of its rows.

    Through a curve or at a bound, a distribution's mean moves with its variance. So the mean has
    an output of its own, which a constraint can hold whatever the variance does.

    Attributes
    ----------
    dof, known : as in `Latent`.
    widening : the share of its variance that is added, for its greater error on new rows.
    """

    columns: Columns
    bins: Bins
    network: Network
    likelihood: Likelihood
    outliers: Outliers
    dof: float
    known: float
    widening: float = 0.0

    @property
    def kind(self) -> str:
        return self.likelihood.kind

    @property
    def parts(self) -> tuple["Student", ...]:
        return (self,)

    @property
    def is_sound(self) -> bool:
        has_columns = np.isin(self.bins.sources, np.arange(self.columns.width)).all()
        return bool(has_columns) and self.network.fits(len(self.bins.sources), len(Heads._fields))

    def mean(self, rows: Rows, include_noise: bool) -> Floats:
        return self._mean(self._heads(rows), rows)

    def distribution(self, rows: Rows, include_noise: bool) -> Predictive:
        heads = self._heads(rows)
        latent = self._latent(heads, rows)
        risky = rows._replace(exposure=rows.exposure * np.exp(heads.log_risk))
        if not include_noise:
            usual_sd = self.likelihood.function(latent, rows).sd
            sd = np.hypot(usual_sd, self.outliers.lift_sd * risky.exposure)
            return Within(self._mean(heads, rows), sd, self._bounds)
        usual = self.likelihood.located(latent, rows)
        if not (self.likelihood.has_noise or self.outliers.chance):
            return usual  # which was made from its mean
        shape = self.outliers.added_to(usual, risky, self.likelihood.is_whole)
        return WithMean(shape, self._mean(heads, rows))

    @property
    def _bounds(self) -> Bounds:
        return self.outliers.bounds if self.outliers.chance else self.likelihood.bounds

    def _heads(self, rows: Rows) -> Heads:
        return Heads(*self.network(self.bins(self.columns(rows.matrix))).T)

    def _mean(self, heads: Heads, rows: Rows) -> Floats:
        return self.likelihood.mean_at(heads.mean, rows.exposure, self._bounds)

    def _latent(self, heads: Heads, rows: Rows) -> Latent:
        total = np.exp(heads.log_total)
        function = np.minimum(np.exp(heads.log_function), total)
        noise = (total - function) / rows.exposure
        function = function + self.widening * total
        columns = heads.mean + heads.offset, function, function + noise
        means, function, total = (each[:, None] for each in columns)
        latent = Latent(means, function, total, dof=self.dof, known=self.known, is_unrounded=True)
        return latent.weighted(rows.weight)


@dataclass(frozen=True)
class TwoPartStudent(HurdleModel):
    """Stands in for a `TwoPart`. A constraint holds for both parts, and so for their product."""

    chance: Student
    size: Student

    @property
    def parts(self) -> tuple[Student, ...]:
        return self.chance, self.size


AnyStudent = Student | TwoPartStudent
