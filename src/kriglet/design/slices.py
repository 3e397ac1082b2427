"""A slice through a prediction: one or two factors vary, and the rest stay at a centre."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from kriglet.design.problem import DesignProblem
from kriglet.design.space.factors import Category, Factor, every_value
from kriglet.runtime.arrays import Floats

_POINTS, _MOST_LEVELS = 60, 24

# Something that is predicted at each of a matrix of settings.
Quantity = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Slice:
    """A quantity on a line or a grid.

    Attributes
    ----------
    grids : the values of each factor that varies, by its place.
    values : with the first factor along the rows; NaN where no setting is allowed.
    balancing : the places of factors that move to keep an equality, as in a mixture.
    """

    grids: dict[int, Floats]
    values: Floats
    balancing: list[int]

    @classmethod
    def steepest(cls, problem: DesignProblem, quantity: Quantity, center: Floats) -> Self:
        """Along the two factors that move the quantity most. A category comes second."""
        factors = problem.space.factors
        grids = list(map(_grid, factors, center))

        def effect(place: int) -> float:
            """The quantity's range along one factor; −1 if that cannot move."""
            values = cls.along({place: grids[place]}, problem, quantity, center).values
            known = values[~np.isnan(values)]
            return float(np.ptp(known)) if len(known) > 1 else -1.0

        effects = np.array(list(map(effect, range(len(factors)))))
        first, *others = np.argsort(-effects, kind="stable").tolist()
        tied = [set(each.weights) for each in problem.constraints if each.is_equality]
        free = [
            place
            for place in others
            if effects[place] >= 0 and {factors[first].name, factors[place].name} not in tied
        ]
        shown = sorted([first, *free[:1]], key=lambda j: (isinstance(factors[j], Category), j))
        return cls.along({place: grids[place] for place in shown}, problem, quantity, center)

    @classmethod
    def along(
        cls, grids: dict[int, Floats], problem: DesignProblem, quantity: Quantity, center: Floats
    ) -> Self:
        factors, mesh = problem.space.factors, np.meshgrid(*grids.values())
        settings = np.tile(center, (mesh[0].size, 1))
        settings[:, list(grids)] = np.column_stack([each.ravel() for each in mesh])
        balancing: list[int] = []
        for equality in (each for each in problem.constraints if each.is_equality):
            weights = np.array([equality.weights.get(factor.name, 0.0) for factor in factors])
            others = [j for j in np.flatnonzero(weights).tolist() if j not in (*grids, *balancing)]
            if others and weights[list(grids)].any():
                largest = max(others, key=lambda j: abs(weights[j] * center[j]))
                shortfall = equality.bound - settings @ weights
                settings[:, largest] += shortfall / weights[largest]
                balancing.append(largest)
        values = np.where(problem.allows(settings), quantity(settings), np.nan)
        return cls(grids, values.reshape(mesh[0].shape), balancing)


def _grid(factor: Factor, center: float) -> Floats:
    if isinstance(factor, Category):
        return np.union1d(np.arange(min(factor.count, _MOST_LEVELS - 1)), [center])
    if factor.count <= _POINTS:
        return every_value(factor)
    return np.clip(factor.unscaled(np.linspace(0, 1, _POINTS)), factor.low, factor.high)
