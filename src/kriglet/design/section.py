"""A cut through a predicted response: one or two factors vary, and the rest stay at a centre."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kriglet.design.brief import Brief
from kriglet.design.evidence import RunEvidence
from kriglet.design.space.factors import Category, Factor, every_value
from kriglet.runtime.arrays import Floats

_POINTS, _MOST_LEVELS = 60, 24


@dataclass(frozen=True)
class Section:
    """Predictions on a line or a grid.

    Attributes
    ----------
    grids : the values of each factor that varies, by its place.
    values : the predictions, with the first factor along the rows; NaN where nothing is allowed.
    balancing : the places of factors that move to keep an equality, as in a mixture.
    """

    grids: dict[int, Floats]
    values: Floats
    balancing: list[int]

    @classmethod
    def steepest(cls, brief: Brief, evidence: RunEvidence, name: str, center: Floats) -> Self:
        """Along the two factors that move the response most. A category comes second."""
        factors = brief.space.factors
        grids = list(map(_grid, factors, center))

        def swing(place: int) -> float:
            values = cls.along({place: grids[place]}, brief, evidence, name, center).values
            known = values[~np.isnan(values)]
            return float(np.ptp(known)) if len(known) > 1 else -1.0

        swings = list(map(swing, range(len(factors))))
        first, *others = np.argsort(np.negative(swings), kind="stable").tolist()
        tied = [set(each.weights) for each in brief.constraints if each.is_equality]
        free = [
            place
            for place in others
            if swings[place] >= 0 and {factors[first].name, factors[place].name} not in tied
        ]
        shown = sorted([first, *free[:1]], key=lambda j: (isinstance(factors[j], Category), j))
        return cls.along({place: grids[place] for place in shown}, brief, evidence, name, center)

    @classmethod
    def along(
        cls,
        grids: dict[int, Floats],
        brief: Brief,
        evidence: RunEvidence,
        name: str,
        center: Floats,
    ) -> Self:
        factors, mesh = brief.space.factors, np.meshgrid(*grids.values())
        settings = np.tile(center, (mesh[0].size, 1))
        settings[:, list(grids)] = np.column_stack([each.ravel() for each in mesh])
        balancing: list[int] = []
        for equality in (each for each in brief.constraints if each.is_equality):
            weights = np.array([equality.weights.get(factor.name, 0.0) for factor in factors])
            others = [j for j in np.flatnonzero(weights).tolist() if j not in (*grids, *balancing)]
            if others and weights[list(grids)].any():
                largest = max(others, key=lambda j: abs(weights[j] * center[j]))
                settings[:, largest] += (equality.bound - settings @ weights) / weights[largest]
                balancing.append(largest)
        values = evidence.posteriors[name].median(evidence.view(settings))
        values[~brief.allows(settings)] = np.nan
        return cls(grids, values.reshape(mesh[0].shape), balancing)


def _grid(factor: Factor, center: float) -> Floats:
    if isinstance(factor, Category):
        return np.union1d(np.arange(min(factor.count, _MOST_LEVELS - 1)), [center])
    if factor.count <= _POINTS:
        return every_value(factor)
    return np.clip(factor.unscaled(np.linspace(0, 1, _POINTS)), factor.low, factor.high)
