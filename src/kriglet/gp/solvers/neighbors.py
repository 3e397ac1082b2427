"""The solver for large tables, in which only the rows near a place bear on it directly."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import pairwise
from typing import ClassVar

import numpy as np

from kriglet.gp.solvers.batch import BatchSolver, OneByOne
from kriglet.gp.solvers.exact import ExactSolver
from kriglet.gp.solvers.experts import LocalExperts
from kriglet.gp.solvers.interface import Posterior, Process, Scorer, Solver
from kriglet.gp.solvers.local_plus_trend import LocalPlusTrend
from kriglet.gp.solvers.nearest import NearestPosterior
from kriglet.gp.solvers.ordering import Blocking
from kriglet.gp.solvers.regression import RegressionPosterior, RegressionScorer
from kriglet.gp.solvers.vecchia import VecchiaScorer, approximate_scorer
from kriglet.runtime.arrays import Ints

# The first experts to be considered. A large table's are smaller, since it has more to pay for.
_FIRST_EXPERT_BUDGET, _FIRST_EXPERT_ROWS = 2_500_000, (128, 320)
# Beyond this, finding each row's experts would cost more than sharing them saves.
_MOST_PARTITIONED_ROWS = 100_000
# The table's rows times an expert's, or a row's neighbours. Factors take 16 bytes for each.
_BUDGET = 32_000_000
# The fall in log predictive variance that pays for doubling the smallest experts, and the factor by
# which each further doubling must bring more.
_PRICE_OF_DOUBLING = 0.07
_DEARER = 1.1
# On real tables, each doubling gains about this share of what the one before did.
_FADING = 0.75
# Where distant rows still matter once the near ones are known, small blocks mislead the tuning,
# and fewer large ones do better. By an expert's rows: the share of tuning rows, and a block's size.
_BLOCKS = {640: (1.0, 32, 96), 1280: (1.0, 64, 128), 2560: (0.5, 128, 384)}
_NEIGHBOR_COUNTS = (31, 47, 63, 95)
# The fall in log predictive variance that one more neighbour must bring.
_PRICE_OF_NEIGHBOR = 1.1e-3


@dataclass(frozen=True)
class NeighborSolver:
    """Tunes on `tuning_rows` rows. For the trend and for folds, a row has `tuning_neighbors`.

    It predicts from each row's own `neighbors` if they are set, and otherwise from experts of
    `expert_rows`. With neither, `settled` chooses; a process that then wants experts of half its
    rows is conditioned exactly instead, if it has at most `exact_rows`.
    """

    uses_neighbors: ClassVar[bool] = True
    least_block_rows: ClassVar[int] = 1

    neighbors: int | None = None
    tuning_neighbors: int = 23
    tuning_rows: int = 4000
    exact_rows: int = 0
    expert_rows: int | None = None

    def approximate_scorer(self, process: Process) -> Scorer | None:
        return None if _is_trend_alone(process) else approximate_scorer(process)

    def scorer(self, process: Process, folds: Sequence[Ints] = ()) -> Scorer:
        if _is_trend_alone(process):
            return RegressionScorer(process, folds, self.tuning_rows)
        wanted = _worthwhile_expert_rows(
            self._nearest(process), _FIRST_EXPERT_ROWS[1], max(_BLOCKS)
        )
        share, own, shared = _BLOCKS[max(wanted, min(_BLOCKS))]
        own = max(own, self.least_block_rows)
        shared = max(shared, 3 * own // 2, self.tuning_neighbors)
        blocking = Blocking(int(share * self.tuning_rows), own, shared)
        return VecchiaScorer(process, blocking, folds, self.tuning_neighbors)

    def condition(self, process: Process) -> Posterior:
        if _is_trend_alone(process):
            return RegressionPosterior(process)
        if self.neighbors is None and (self.expert_rows or _has_room_for_experts(process)):
            expert_rows = self.expert_rows or _first_expert_rows(process)
            return LocalExperts(process, expert_rows, self.tuning_neighbors)
        return self._nearest(process)

    def settled(self, process: Process) -> Solver:
        if self.neighbors or self.expert_rows or _is_trend_alone(process):
            return self
        probe, rows = self._nearest(process), len(process.X)
        if not _has_room_for_experts(process):
            return replace(self, neighbors=_worthwhile_neighbors(probe, _BUDGET // rows))
        expert_rows = _worthwhile_expert_rows(probe, _first_expert_rows(process), _BUDGET // rows)
        if rows <= min(2 * expert_rows, self.exact_rows):
            return ExactSolver()
        return replace(self, expert_rows=expert_rows)

    def with_neighbors(self, count: int) -> Solver:
        return replace(self, neighbors=count) if self.neighbors else self

    def for_batches(self) -> BatchSolver:
        return OneByOne(self)

    def _nearest(self, process: Process) -> NearestPosterior:
        count = self.neighbors or self.tuning_neighbors
        return NearestPosterior(process, count, self.tuning_neighbors)


class ExactAfterTuning(NeighborSolver):
    """Tunes on Vecchia's likelihood, with large blocks, and then conditions exactly."""

    least_block_rows = 128

    def settled(self, process: Process) -> Solver:
        return ExactSolver()


def _is_trend_alone(process: Process) -> bool:
    return not LocalPlusTrend(process.kernel).local.terms


def _has_room_for_experts(process: Process) -> bool:
    return len(process.X) <= _MOST_PARTITIONED_ROWS


def _first_expert_rows(process: Process) -> int:
    return int(np.clip(_FIRST_EXPERT_BUDGET / len(process.X), *_FIRST_EXPERT_ROWS))


def _worthwhile_expert_rows(probe: NearestPosterior, rows: int, most: int) -> int:
    """The smallest experts beyond which the model itself expects little gain.

    An expert is worth about half as many neighbours. Many are dear to try, so the gain from
    doubling them is carried forward from a few.
    """
    gain = probe.log_variance(rows // 4) - probe.log_variance(rows // 2)
    price = _PRICE_OF_DOUBLING
    while rows < most and gain > price:
        rows, gain, price = 2 * rows, gain * _FADING, price * _DEARER
    return min(rows, most)


def _worthwhile_neighbors(probe: NearestPosterior, most: int) -> int:
    """The fewest neighbours beyond which the model itself expects little gain."""
    log_variance = cache(probe.log_variance)
    for fewer, more in pairwise(_NEIGHBOR_COUNTS):
        if more > most:
            return fewer
        gain = log_variance(fewer) - log_variance(more)
        if gain < _PRICE_OF_NEIGHBOR * (more - fewer):
            return fewer
    return _NEIGHBOR_COUNTS[-1]
