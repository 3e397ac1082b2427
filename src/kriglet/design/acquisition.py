"""What a run at a setting is expected to add to the best so far.

It is the expected gain in the volume under the front, times the chance of keeping to the limits.
With one objective that is expected improvement. It is computed as a logarithm, so that settings
can still be ranked where the gain is tiny (Ament et al. 2023).
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import erfcx, log_ndtr, logsumexp, ndtr

from kriglet.design.front import on_front, open_boxes
from kriglet.design.goals import Limit, Objective
from kriglet.design.policy import MARGIN_OF_THE_FRONT
from kriglet.design.posterior import Surrogate
from kriglet.runtime.arrays import Floats, Ints, blocks

_BOX_ENTRIES = 1_000_000
_LEADS = 5


@dataclass(frozen=True)
class Improvement:
    """`incumbents` are the scaled settings to improve on, each taken at its posterior mean."""

    posteriors: Mapping[str, Surrogate]
    objectives: Sequence[Objective]
    limits: Sequence[Limit]
    incumbents: Floats

    def __call__(self, X: Floats) -> Floats:
        moments = {name: each.scores(X) for name, each in self.posteriors.items()}
        beliefs = {name: (mean, np.sqrt(variance)) for name, (mean, variance) in moments.items()}
        excesses = [
            self._log_excess(objective, *beliefs[objective.name], levels)
            for objective, (levels, _) in zip(self.objectives, self._edges, strict=True)
        ]
        gains = np.empty(len(X))
        for rows in blocks(len(X), _BOX_ENTRIES // self._edges[0][1].size):
            sides = (
                _log_difference(excess[rows][:, low], excess[rows][:, high])
                for excess, (_, (low, high)) in zip(excesses, self._edges, strict=True)
            )
            volumes = sum(sides, np.zeros(1))
            gains[rows] = logsumexp(volumes, axis=1) if volumes.shape[1] > 1 else volumes[:, 0]
        for limit in self.limits:
            gains += _log_chance_between(*beliefs[limit.name], *self._ends(limit))
        return gains

    def believing(self, X: Floats) -> Self:
        """As if these settings had been run, and had come out as predicted."""
        posteriors = {name: each.believing(X) for name, each in self.posteriors.items()}
        return replace(self, posteriors=posteriors, incumbents=np.r_[self.incumbents, X])

    @cached_property
    def leads(self) -> Ints:
        """The rivals near which a gain is likeliest: those on the front, and the best few."""
        worths, is_allowed = self._standing
        is_lead = on_front(np.where(is_allowed[:, None], worths, -np.inf))
        is_lead[np.lexsort((-worths.sum(axis=1), ~is_allowed))[:_LEADS]] = True
        return np.flatnonzero(is_lead)

    @cached_property
    def _standing(self) -> tuple[Floats, np.ndarray]:
        """Each rival's worth in each objective, and whether it keeps to the limits."""
        moments = {name: each.scores(self.incumbents) for name, each in self.posteriors.items()}
        worths = []
        for each in self.objectives:
            mean, variance = moments[each.name]
            # A mean that is on target still misses it by about an sd.
            miss = np.sqrt((mean - self._aim(each)) ** 2 + variance + 1e-6)
            worths.append(each.sign * mean if each.sign else -miss)
        is_allowed = np.ones(len(self.incumbents), dtype=bool)
        for limit in self.limits:
            is_allowed &= Limit(limit.name, *self._ends(limit)).holds(moments[limit.name].mean)
        return np.column_stack(worths), is_allowed

    @cached_property
    def _edges(self) -> list[tuple[Floats, Ints]]:
        """For each objective, the finite levels at which boxes end, and each box's two of them."""
        worths, is_allowed = self._standing
        allowed = worths[is_allowed]
        floor = worths.min(axis=0, initial=-1.0) - MARGIN_OF_THE_FRONT
        low, high = open_boxes(allowed[on_front(allowed)], floor)
        edges = (np.unique(ends, return_inverse=True) for ends in np.stack([low.T, high.T], 1))
        return [(levels[:-1], places.reshape(2, -1)) for levels, places in edges]

    def _log_excess(self, objective: Objective, mean: Floats, sd: Floats, levels: Floats) -> Floats:
        """`log E[max(worth − level, 0)]` by setting and level, and last at an infinite one."""
        mean, sd = mean[:, None], sd[:, None]
        if objective.sign:
            excess = log_ramp((objective.sign * mean - levels) / sd)
        else:
            # The gain is a tent over the aim, which is three ramps.
            miss = abs(mean - self._aim(objective))
            near, peak, far = (log_ramp((side * levels - miss) / sd) for side in (-1, 0, 1))
            excess = _log_difference(np.logaddexp(near, far), peak + np.log(2))
        return np.c_[excess + np.log(sd), np.full(len(sd), -np.inf)]

    def _aim(self, objective: Objective) -> Floats:
        return self.posteriors[objective.name].warp.forward(np.array(objective.aim))

    def _ends(self, limit: Limit) -> Floats:
        return self.posteriors[limit.name].warp.forward(np.array([limit.low, limit.high]))


def log_ramp(z: Floats) -> Floats:
    """`log E[max(z + ε, 0)]` for a standard normal ε."""
    low, high = np.clip(z, -1e6, 0), np.maximum(z, 0)
    tail = np.log1p(low * np.sqrt(np.pi / 2) * erfcx(-low / np.sqrt(2))) - low**2 / 2
    bulk = np.log(np.exp(-(high**2) / 2) + np.sqrt(2 * np.pi) * high * ndtr(high))
    return np.where(z < 0, tail, bulk) - np.log(2 * np.pi) / 2


def _log_chance_between(mean: Floats, sd: Floats, low: float, high: float) -> Floats:
    below, above = (low - mean) / sd, (high - mean) / sd
    # Only the lower tail keeps its digits, so the upper one is mirrored.
    below, above = np.where(below > 0, [-above, -below], [below, above])
    return _log_difference(log_ndtr(above), log_ndtr(below))


def _log_difference(larger: Floats, smaller: Floats) -> Floats:
    return larger + np.log(np.maximum(-np.expm1(np.minimum(smaller - larger, 0)), 1e-300))
