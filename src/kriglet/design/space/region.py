"""The feasible region of some linear constraints, and the repair of settings outside it."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag, qr
from scipy.optimize import Bounds, LinearConstraint, milp

from kriglet.design.space.constraints import Constraint
from kriglet.design.space.factors import Factor, Number, columns_by_name
from kriglet.runtime.arrays import Bools, Floats

_PROJECTIONS = 30
_VERTICES = 24
_SOLVER_SECONDS = 2.0


class Region:
    """Constraints on some of the numbers among `factors`. The other factors pass through."""

    def __init__(self, factors: Sequence[Factor], constraints: Sequence[Constraint]) -> None:
        named = {name for constraint in constraints for name in constraint.weights}
        self.constraints = constraints
        self.places = [place for place, factor in enumerate(factors) if factor.name in named]
        self._numbers = [f for f in factors if f.name in named and isinstance(f, Number)]
        self._low, self._high = np.array([(each.low, each.high) for each in self._numbers]).T
        self._weights = np.array(
            [[each.weights.get(f.name, 0.0) for f in self._numbers] for each in constraints]
        )
        self._bounds = np.array([each.bound for each in constraints])
        self._is_equality = np.array([each.is_equality for each in constraints])

    def repaired(self, settings: Floats) -> tuple[Floats, Bools]:
        """Each setting moved to a nearby one that can be set, and whether that one is inside."""
        moved = settings.copy()
        values = self._rounded(self._projected(settings[:, self.places]))
        moved[:, self.places] = values
        return moved, self._holds(values)

    def vertices(self, rng: np.random.Generator) -> Floats:
        """Values of the constrained factors at some of the region's vertices; none if it is empty.

        An integer program finds them however small the region is, and whatever the steps.
        """
        bases, tops, wholes = zip(*map(_as_unknowns, self._numbers), strict=True)
        basis = block_diag(*bases)
        coefficients = self._weights @ basis
        scales = np.maximum(abs(coefficients).max(axis=1), 1e-300)
        is_strict = np.array([each.is_strict for each in self.constraints])
        upper = (self._bounds - self._weights @ self._low) / scales - 1e-5 * is_strict
        lower = np.where(self._is_equality, upper, -np.inf)
        limits = [
            LinearConstraint(coefficients / scales[:, None], lower, upper),
            # Of a list's values, one at most is added to the lowest.
            LinearConstraint(block_diag(*map(np.ones_like, tops)), ub=[top[0] for top in tops]),
        ]
        found = []
        for _ in range(_VERTICES):
            direction = rng.standard_normal(len(basis)) / self._widths
            result = milp(
                direction @ basis,
                integrality=np.concatenate(wholes),
                bounds=Bounds(0, np.concatenate(tops)),
                constraints=limits,
                options={"time_limit": _SOLVER_SECONDS, "mip_rel_gap": 0.5},
            )
            if result.x is not None:
                found.append(self._low + basis @ result.x)
            if not result.success:
                break
        exact = np.reshape(found, (-1, len(basis)))
        rounded = self._rounded(exact)
        reals_exact = self._rounded(exact, reals_too=False)
        values = np.where(self._holds(rounded)[:, None], rounded, reals_exact)
        return values[self._holds(values)]

    @cached_property
    def _widths(self) -> Floats:
        return np.maximum(self._high - self._low, 1e-100)

    @cached_property
    def _balancing(self) -> list[int]:
        """For each independent equality, a factor that takes up the others' rounding."""
        # Pivoting takes the largest columns first: those of real and finely set factors.
        preference = [
            (each.count > 1) * (1e3 if each.count == np.inf and not each.is_log else 1.0)
            for each in self._numbers
        ]
        weights = self._weights[self._is_equality]
        sizes = np.linalg.norm(weights, axis=0) + 1e-100
        steps = np.array([each.resolution for each in self._numbers]) * sizes + 1e-100
        rank = np.linalg.matrix_rank(weights / sizes * np.sign(preference)) if len(weights) else 0
        if not rank:
            return []
        fineness = 1 + np.argsort(np.argsort(-steps, kind="stable"))
        pivots = qr(weights / sizes * preference * fineness, pivoting=True)[2]
        return pivots[:rank].tolist()

    def _projected(self, values: Floats) -> Floats:
        """Alternating projections onto the box and each constraint, in shares of the ranges."""
        for _ in range(_PROJECTIONS):
            before = values
            for weights, bound, is_equality in zip(
                self._weights, self._bounds, self._is_equality, strict=True
            ):
                excess = (values @ weights - bound)[:, None]
                excess = excess if is_equality else np.maximum(excess, 0)
                # A factor that has reached its end leaves the move to the others.
                is_free = np.where(excess * weights > 0, values > self._low, values < self._high)
                direction = is_free * weights * self._widths**2
                step = excess * direction / (direction @ weights + 1e-300)[:, None]
                values = np.clip(values - step, self._low, self._high)
            if np.all(abs(values - before) <= 1e-6 * self._widths):
                break
        return values

    def _rounded(self, values: Floats, reals_too: bool = True) -> Floats:
        def column_at(place: int, is_exact: bool) -> Floats:
            factor, column = self._numbers[place], values[:, place]
            if is_exact and factor.count == np.inf:
                return np.clip(factor.cleaned(column), factor.low, factor.high)
            return factor.rounded(column)

        values = np.column_stack([column_at(j, not reals_too) for j in range(len(self._numbers))])
        if self._balancing:
            weights = self._weights[self._is_equality]
            shortfall = self._bounds[self._is_equality] - values @ weights.T
            values[:, self._balancing] += shortfall @ np.linalg.pinv(weights[:, self._balancing]).T
            for place in self._balancing:
                values[:, place] = column_at(place, is_exact=True)
        return values

    def _holds(self, values: Floats) -> Bools:
        columns = columns_by_name(self._numbers, values)
        return np.logical_and.reduce([each.holds(columns) for each in self.constraints])


def _as_unknowns(factor: Number) -> tuple[Floats, Floats, Floats]:
    """What each unknown adds to the lowest value, its largest value, and whether it is whole."""
    if factor.listed is not None:
        return factor.listed - factor.low, np.ones(len(factor.listed)), np.ones(len(factor.listed))
    if factor.step:
        return np.array([factor.step]), np.array([factor.count - 1.0]), np.ones(1)
    return np.array([factor.high - factor.low]), np.ones(1), np.zeros(1)
