"""What members make of the rows that turns hide from them, and how those errors go together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import pandas as pd

from kriglet.default import turns
from kriglet.default.calibration import Residuals
from kriglet.gp.likelihoods.observations import Observations
from kriglet.gp.likelihoods.unique_rows import UniqueRows
from kriglet.model.member import Belief, Member
from kriglet.runtime.arrays import Bools, Floats, Ints, sum_by
from kriglet.runtime.threads import map_threads


@dataclass(frozen=True)
class Rehearsal:
    """The hidden rows of all turns, one turn after another."""

    data: Observations
    unique: UniqueRows
    turns: list[turns.Turn]

    @cached_property
    def rows(self) -> Ints:
        return np.hstack([turn.hidden for turn in self.turns])

    @property
    def is_usual(self) -> Bools:
        return self.unique.of_row[self.rows] >= 0

    def beliefs(self, members: Sequence[Member]) -> list[Belief]:
        def predicted(job: tuple[Member, turns.Turn]) -> Belief:
            member, turn = job
            blind = member.given(self.data, self.unique.among(turn.seen))
            return blind.moments(self.data.matrix[turn.hidden])

        found, count = map_threads(predicted, list(product(members, self.turns))), len(self.turns)
        return [Belief(*np.hstack(found[at : at + count])) for at in range(0, len(found), count)]

    def residuals(self, mean: Floats, variance: Floats, noise: Floats) -> Residuals:
        """Of the usual rows' sites, each with a weight of 1."""
        unique, usual = self.unique, self.is_usual
        site = unique.of_row[self.rows[usual]]
        variance = variance[usual] + noise[usual] / unique.counts[site] + 1e-300
        known, ones = (unique.known + unique.site_variances)[site], np.ones(len(site))
        return Residuals(unique.targets[site] - mean[usual], variance, known, 0 * ones, ones, 1.0)

    def evidence(self, errors: Floats) -> tuple[float, float]:
        """How many independent errors these are worth: for their mean, and for their size.

        Errors go together within a cluster. Where they correlate by ρ, their squares do by ρ².
        """
        clusters = [len(self.data) * at + turn.clusters for at, turn in enumerate(self.turns)]
        labels = np.unique(np.hstack(clusters)[self.is_usual], return_inverse=True)[1]
        others = np.mean(np.bincount(labels)[labels]) - 1
        redundancy = np.sum(sum_by(labels, errors) ** 2) / (errors @ errors + 1e-300)
        correlation = np.clip((redundancy - 1) / max(others, 1e-9), 0, 1)
        worth = len(np.unique(self.rows)) / (1 + others * correlation ** np.array([1, 2]))
        of_mean, of_size = np.maximum(worth, labels.max() + 1).tolist()
        return of_mean, of_size

    def correlation(self, errors: Floats) -> float:
        """The mean one between the summed errors of two clusters in the same turn."""
        turn = np.repeat(np.arange(len(self.turns)), [len(each.hidden) for each in self.turns])
        cluster = np.hstack([each.clusters for each in self.turns])
        sums = pd.Series(errors).groupby([turn[self.is_usual], cluster[self.is_usual]]).sum()
        squares, by_turn = (sums**2).groupby(level=0).sum(), sums.groupby(level=0)
        pairs, most = (by_turn.sum() ** 2 - squares).sum(), ((by_turn.size() - 1) * squares).sum()
        return float(np.clip(pairs / (most + 1e-300), 0, 1))
