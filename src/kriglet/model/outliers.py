"""Outliers: responses that no input explains, and that could come again."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
from scipy.special import expit

from kriglet.distributions.composed import Mixed
from kriglet.distributions.continuous import StudentMixture
from kriglet.distributions.discrete import Rounded
from kriglet.distributions.predictive import UNBOUNDED, Bounds, Predictive
from kriglet.encoding.axes import SeriesIndex
from kriglet.gp.likelihoods.observations import Rows
from kriglet.runtime.arrays import Floats, Ints

if TYPE_CHECKING:  # a compact model has outliers, and must load without Numba
    from kriglet.model.member import Member

# However long a row's exposure, its chance of being an outlier stops here.
_MOST_CHANCE = 0.9


def _no_floats() -> Floats:
    return np.empty(0)


@dataclass(frozen=True)
class Risk:
    """A factor on a row's chance of being an outlier: `expit(log odds + offset) / share`.

    Attributes
    ----------
    offset : gives the training rows the `share` of outliers that they had.
    highest : the log odds of the riskiest training row, which no other passes.
    """

    log_odds: "Member"
    highest: float
    offset: float
    share: float

    def __call__(self, matrix: Floats) -> Floats:
        log_odds = np.minimum(self.log_odds.mean(matrix), self.highest)
        return expit(log_odds + self.offset) / self.share + 1e-12


@dataclass(frozen=True)
class Outliers:
    """A contamination model: members leave these `rows` out, and they return as a rare, wide part.

    Attributes
    ----------
    chance : that of an outlier in a unit of exposure; 0 if the user had them dropped.
    excesses, widths, weights : a mixture of normals, for how far one passes its prediction.
    lift_sd : the sd of the lift that so few rows give to the mean.
    bounds : the likelihood's, unless an outlier has been seen to pass them.
    series, shares : in a panel, its series, and for each of their codes a factor on the
        chance. One series' outliers say nothing of another's, which may be far smaller.
    keeps_mean : as in `Rounded`.
    risk : how the chance follows the inputs, if it does.
    discounted : how many lay so far beyond all others that they count only as the next largest.
    """

    rows: Ints = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    chance: float = 0.0
    excesses: Floats = field(default_factory=_no_floats)
    widths: Floats = field(default_factory=_no_floats)
    weights: Floats = field(default_factory=_no_floats)
    lift_sd: float = 0.0
    bounds: Bounds = UNBOUNDED
    series: SeriesIndex | None = None
    shares: Floats = field(default_factory=_no_floats)
    keeps_mean: bool = False
    risk: Risk | None = None
    discounted: int = 0

    @property
    def lift(self) -> float:
        """What they add to the mean of a row with a unit of exposure."""
        return float(self.chance * (self.weights @ self.excesses))

    def exposures(self, rows: Rows) -> Floats:
        """How exposed each row is to outliers."""
        if self.series is None:
            return rows.exposure * (self.risk(rows.matrix) if self.risk else 1.0)
        codes = self.series.codes(rows.matrix)
        return rows.exposure * self.shares.take(codes, mode="clip")

    def added_to(self, usual: Predictive, rows: Rows, is_whole: bool) -> Predictive:
        if not self.chance:
            return usual
        locations = usual.mean[:, None] + self.excesses
        scales = np.broadcast_to(self.widths, locations.shape)
        rare = StudentMixture(locations, scales, self.weights, bounds=self.bounds)
        chances = np.minimum(self.chance * self.exposures(rows), _MOST_CHANCE)
        return Mixed(usual, Rounded(rare, self.keeps_mean) if is_whole else rare, chances, is_whole)
