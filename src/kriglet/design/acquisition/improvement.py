"""Expected hypervolume improvement (EHVI), which for one objective is expected improvement.

The region that the incumbents do not dominate is cut into boxes `[l, u]`. The objectives are
independent, so with Uⱼ the utility of the j-th,

    EHVI(x) = Σ_boxes Πⱼ ∫ P(Uⱼ(x) > t) dt,   from lⱼ to uⱼ.

A hypervolume is counted from a reference point, and here it is a weighted mean over two. One lies
below every run, and values the whole front. The other is a typical setting, and values the part of
the front that beats it in every objective.

It is multiplied by the probability of feasibility, and computed as a logarithm, so that settings
can still be ranked where it is tiny (Ament et al. 2023).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.special import logsumexp

from kriglet.design import policy
from kriglet.design.acquisition.feasibility import log_feasibility
from kriglet.design.acquisition.normal import log_difference, log_h
from kriglet.design.goals import Limit, Objective
from kriglet.design.pareto import is_non_dominated, non_dominated_boxes
from kriglet.design.surrogate import Surrogate
from kriglet.runtime.arrays import Bools, Floats, Ints, blocks

_BOX_ENTRIES = 1_000_000
_BEST_STARTS = 5
# Scores between which a warp is taken to be linear.
_KNOTS = np.linspace(-4, 4, 17)


class _Boxes(NamedTuple):
    """A row for each box. Its weight is that of the reference point that it was cut from."""

    lower: Floats
    upper: Floats
    log_weights: Floats


class _Axis(NamedTuple):
    """The boxes along one objective.

    Attributes
    ----------
    levels : ascending utilities on the scale of scores. Their count is the position of infinity.
    log_slopes : from each level to the next, of the unit in which volume is measured.
    lower, upper : each box's ends, as positions among the levels.
    """

    levels: Floats
    log_slopes: Floats
    lower: Ints
    upper: Ints


@dataclass(frozen=True)
class ExpectedImprovement:
    """
    Attributes
    ----------
    incumbents : the scaled settings to improve on, each taken at its posterior mean.
    typical : the utilities of a typical setting, if there are objectives to trade.
    """

    surrogates: Mapping[str, Surrogate]
    objectives: Sequence[Objective]
    limits: Sequence[Limit]
    incumbents: Floats
    typical: Floats | None = None

    def __call__(self, X: Floats) -> Floats:
        pairs = zip(self.objectives, self._axes, strict=True)
        tails = [self._log_tail_integrals(objective, axis, X) for objective, axis in pairs]
        log_weights = self._boxes.log_weights
        boxes = len(log_weights)
        improvement = np.empty(len(X))
        for rows in blocks(len(X), _BOX_ENTRIES // boxes):
            volumes = log_weights
            for tail, axis in zip(tails, self._axes, strict=True):
                side = log_difference(tail[rows][:, axis.lower], tail[rows][:, axis.upper])
                volumes = volumes + side
            improvement[rows] = logsumexp(volumes, axis=1) if boxes > 1 else volumes[:, 0]
        return improvement + log_feasibility(self.surrogates, self.limits, X)

    def with_pending(self, X: Floats) -> Self:
        surrogates = {name: each.with_pending(X) for name, each in self.surrogates.items()}
        return replace(self, surrogates=surrogates, incumbents=np.r_[self.incumbents, X])

    def with_typical(self, X: Floats, masses: Floats) -> Self:
        """A typical utility is its median over these settings, whose masses sum to 1."""
        utilities = self._utilities_at(X)
        order = np.argsort(utilities, axis=0)
        middle = np.argmax(np.cumsum(masses[order], axis=0) >= 0.5, axis=0)
        return replace(self, typical=np.sort(utilities, axis=0)[middle, np.arange(len(middle))])

    @cached_property
    def starts(self) -> Ints:
        """The incumbents near which to search: those on the Pareto front, and the best few."""
        utilities, is_feasible = self._utilities, self._is_feasible
        is_start = is_non_dominated(np.where(is_feasible[:, None], utilities, -np.inf))
        best_first = np.lexsort((-utilities.sum(axis=1), ~is_feasible))
        is_start[best_first[:_BEST_STARTS]] = True
        return np.flatnonzero(is_start)

    @cached_property
    def _utilities(self) -> Floats:
        return self._utilities_at(self.incumbents)

    def _utilities_at(self, X: Floats) -> Floats:
        """By setting and objective, on the scale of scores."""
        columns = []
        for objective in self.objectives:
            mean, variance = self.surrogates[objective.name].scores(X)
            # A mean that is on target still misses it by about an sd.
            miss = np.sqrt((mean - self._aim(objective)) ** 2 + variance + 1e-6)
            columns.append(objective.sign * mean if objective.sign else -miss)
        return np.column_stack(columns)

    @cached_property
    def _is_feasible(self) -> Bools:
        is_feasible = np.ones(len(self.incumbents), dtype=bool)
        for limit in self.limits:
            surrogate = self.surrogates[limit.name]
            means = surrogate.scores(self.incumbents).mean
            is_feasible &= limit.holds(surrogate.warp.inverse(means))
        return is_feasible

    @cached_property
    def _reference_points(self) -> list[tuple[Floats, float]]:
        """Each with its weight. An objective's limit takes the place of either."""
        lowest = self._utilities.min(axis=0, initial=-1.0) - policy.REFERENCE_MARGIN
        lowest = np.maximum(lowest, self._least_utilities)
        if self.typical is None:
            return [(lowest, 1.0)]
        has_limit = np.isfinite(self._least_utilities)
        typical = np.where(has_limit, lowest, np.maximum(self.typical, lowest))
        return [(lowest, policy.WHOLE_FRONT_WEIGHT), (typical, 1 - policy.WHOLE_FRONT_WEIGHT)]

    @cached_property
    def _least_utilities(self) -> Floats:
        """That each objective's limit allows; −∞ without one."""
        least = np.full(len(self.objectives), -np.inf)
        limits = {limit.name: limit for limit in self.limits}
        for place, objective in enumerate(self.objectives):
            if objective.sign and objective.name in limits:
                limit, warp = limits[objective.name], self.surrogates[objective.name].warp
                worst = warp.forward(np.array(limit.low if objective.sign > 0 else limit.high))
                least[place] = objective.sign * worst
        return least

    @cached_property
    def _boxes(self) -> _Boxes:
        """Those that improve on the feasible front, above each reference point."""
        feasible = self._utilities[self._is_feasible]
        front, parts = feasible[is_non_dominated(feasible)], []
        for point, weight in self._reference_points:
            lower, upper = non_dominated_boxes(front, point)
            parts.append((lower, upper, np.full(len(lower), np.log(weight))))
        return _Boxes(*map(np.concatenate, zip(*parts, strict=True)))

    @cached_property
    def _axes(self) -> list[_Axis]:
        return list(map(self._axis, self.objectives, self._boxes.lower.T, self._boxes.upper.T))

    def _axis(self, objective: Objective, lower: Floats, upper: Floats) -> _Axis:
        """Objectives are traded in their own units. One alone needs no more than its scores."""
        levels = np.unique(np.r_[lower, upper[np.isfinite(upper)]])
        slopes = np.ones(len(levels))
        if objective.sign and len(self.objectives) > 1:
            levels = np.union1d(levels, _KNOTS[levels[0] < _KNOTS])
            scores = objective.sign * np.r_[levels, levels[-1] + 1]
            slopes = self.surrogates[objective.name].slopes(scores)
        log_slopes = np.log(np.maximum(slopes, 1e-300))
        return _Axis(levels, log_slopes, levels.searchsorted(lower), levels.searchsorted(upper))

    def _log_tail_integrals(self, objective: Objective, axis: _Axis, X: Floats) -> Floats:
        """`log ∫ P(U > t) dt` from each level up, with a row a setting and infinity last."""
        nothing = np.full((len(X), 1), -np.inf)
        excess = np.c_[self._log_expected_excess(objective, axis.levels, X), nothing]
        segments = axis.log_slopes + log_difference(excess[:, :-1], excess[:, 1:])
        from_the_top = np.logaddexp.accumulate(segments[:, ::-1], axis=1)
        return np.c_[from_the_top[:, ::-1], nothing]

    def _log_expected_excess(self, objective: Objective, levels: Floats, X: Floats) -> Floats:
        """`log E[max(U − level, 0)]` on the scale of scores, by setting and level."""
        moments = self.surrogates[objective.name].scores(X)
        mean, sd = moments.mean[:, None], np.sqrt(moments.variance)[:, None]
        if objective.sign:
            return np.log(sd) + log_h((objective.sign * mean - levels) / sd)
        # The excess is a tent over the aim, which is a sum of three ramps.
        miss = abs(mean - self._aim(objective))
        near, peak, far = (log_h((side * levels - miss) / sd) for side in (-1, 0, 1))
        return np.log(sd) + log_difference(np.logaddexp(near, far), peak + np.log(2))

    def _aim(self, objective: Objective) -> Floats:
        return self.surrogates[objective.name].warp.forward(np.array(objective.aim))
