"""Lone extremes: responses that no input explains, and that could come again anywhere."""

from dataclasses import dataclass, field

import numpy as np

from kriglet.distributions.composed import Mixed
from kriglet.distributions.continuous import StudentMixture
from kriglet.distributions.discrete import Rounded
from kriglet.distributions.predictive import UNBOUNDED, Bounds, Predictive
from kriglet.gp.likelihoods.observations import Rows
from kriglet.runtime.arrays import Floats, Ints

_MOST_CHANCE = 0.9


def _no_floats() -> Floats:
    return np.empty(0)


@dataclass(frozen=True)
class Outliers:
    """The members leave these `rows` out of the curve, and they return as a rare, wide part.

    Attributes
    ----------
    chance : that of a stray in a unit of exposure; 0 if the user had them dropped.
    excesses, widths, weights : a mixture of normals, for how far a stray passes its prediction.
    doubt : the sd of the lift that so few rows give to the mean.
    bounds : the likelihood's, unless a stray has been seen to pass them.
    series, shares : in a panel, the column of series, and for each of its codes a factor on the
        chance. One series' strays say nothing of another's, which may be far smaller.
    """

    rows: Ints = field(default_factory=lambda: np.empty(0, dtype=np.intp))
    chance: float = 0.0
    excesses: Floats = field(default_factory=_no_floats)
    widths: Floats = field(default_factory=_no_floats)
    weights: Floats = field(default_factory=_no_floats)
    lift_sd: float = 0.0
    bounds: Bounds = UNBOUNDED
    series: int | None = None
    shares: Floats = field(default_factory=_no_floats)

    @property
    def lift(self) -> float:
        """What they add to the mean of a row with a unit of exposure."""
        return float(self.chance * (self.weights @ self.excesses))

    def exposures(self, rows: Rows) -> Floats:
        """How exposed each row is to strays."""
        if self.series is None:
            return rows.exposure
        codes = rows.matrix[:, self.series].astype(np.intp)
        return rows.exposure * self.shares.take(codes, mode="clip")

    def added_to(self, usual: Predictive, exposure: Floats, is_whole: bool) -> Predictive:
        if not self.chance:
            return usual
        rare = self._rare(usual, is_whole)
        return Mixed(usual, rare, self._chances(exposure), is_whole)

    def draw_into(
        self,
        draws: Floats,
        usual: Predictive,
        exposure: Floats,
        is_whole: bool,
        rng: np.random.Generator,
    ) -> None:
        """Replace some of the `draws` from the usual distribution by strays."""
        if self.chance:
            rows, columns = np.nonzero(
                rng.uniform(size=draws.shape) < self._chances(exposure)[:, None]
            )
            rare = self._rare(usual, is_whole).take(rows)
            draws[rows, columns] = rare.quantiles(rng.uniform(size=(len(rows), 1)))[:, 0]

    def _chances(self, exposure: Floats) -> Floats:
        return np.minimum(self.chance * exposure, _MOST_CHANCE)

    def _rare(self, usual: Predictive, is_whole: bool) -> Predictive:
        locations = usual.mean[:, None] + self.excesses
        scales = np.broadcast_to(self.widths, locations.shape)
        rare = StudentMixture(locations, scales, self.weights, bounds=self.bounds)
        return Rounded(rare) if is_whole else rare
