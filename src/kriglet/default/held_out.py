"""Members' held-out errors, and a test of whether a further member foresees them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kriglet.default.task import Task
from kriglet.gp.fit import Targets
from kriglet.model.member import Belief
from kriglet.model.schemes.interface import OutOfSample, Scheme
from kriglet.runtime.arrays import Floats, Ints, count_labels, sum_by


@dataclass(frozen=True)
class HeldOutErrors:
    """On the latent scale, at the `entries` of a scheme that stand for `unique` rows.

    Attributes
    ----------
    errors : a row for each member.
    precisions : one over the variance that an error is expected to have in its series.
    function_share : the part of that variance that is the function's, and not the noise's.
    """

    entries: Ints
    unique: Ints
    errors: Floats
    precisions: Floats
    clusters: Ints
    function_share: float

    @classmethod
    def of(cls, task: Task, targets: Targets, table: OutOfSample) -> Self:
        rows, own = table.entries.rows, targets.unique
        entries = np.flatnonzero(own.rows[own.of_row[rows]] == rows)
        rows = rows[entries]
        unique, series = own.of_row[rows], task.series[rows]
        means, variances, noises = np.swapaxes([each.take(entries) for each in table.beliefs], 0, 1)

        sizes = np.maximum(np.bincount(series), 1)
        # A row's own variance would excuse a member wherever it is unsure, so means are used.
        by_member = [
            (sum_by(series, variance) / sizes)[series]
            + (sum_by(series, noise) / sizes)[series] / task.data.precision[rows]
            for variance, noise in zip(variances, noises, strict=True)
            if variance.any() or noise.any()
        ]
        variance = np.min(by_member, axis=0) if by_member else 1.0
        precisions = 1 / (variance + (own.known + own.site_variances + own.shocks)[unique] + 1e-100)
        clusters = np.unique(table.entries.clusters[entries], return_inverse=True)[1]
        shares = [each @ precisions / len(each) for each in variances if each.any()]
        errors = own.targets[unique] - means
        return cls(entries, unique, errors, precisions, clusters, min([*shares, 1.0]))

    @classmethod
    def of_belief(cls, task: Task, targets: Targets, scheme: Scheme, belief: Belief) -> Self:
        """Of a stack's blend, which has one component."""
        return cls.of(task, targets, OutOfSample(scheme.entries, [belief.single()]))

    @property
    def standardized(self) -> Floats:
        """The best member's errors, over their sds."""
        z = self.errors * np.sqrt(self.precisions)
        return z[np.argmin(np.sum(z**2, axis=1))]

    def effective_sample_sizes(self) -> tuple[float, float]:
        """How many independent errors these are worth: for their mean, and for their size.

        In clusters of m with the intraclass correlation ρ, Kish's design effect is 1 + (m − 1) ρ.
        The squares of such errors correlate by ρ².
        """
        z, sizes = self.standardized, np.bincount(self.clusters)
        others = np.mean(sizes[self.clusters]) - 1
        design_effect = np.sum(sum_by(self.clusters, z) ** 2) / (z @ z + 1e-300)
        correlation = np.clip((design_effect - 1) / max(others, 1e-9), 0, 1)
        worth = count_labels(self.unique) / (1 + others * correlation ** np.array([1, 2]))
        for_mean, for_size = np.maximum(worth, len(sizes)).tolist()
        return for_mean, for_size


@dataclass(frozen=True)
class EncompassingTest:
    """Forecast encompassing: held-out errors regressed on how a further member differs.

    Attributes
    ----------
    weight : the slope, which is the weight that would serve it best.
    t : the slope over its heteroscedasticity-robust standard error.
    gain : the share of the squared error that it removes, with the slope a standard error lower.
    """

    weight: float
    t: float
    gain: float

    @classmethod
    def of(cls, errors: Floats, differences: Floats, precisions: Floats) -> Self:
        """Rows whose difference is NaN are passed over."""
        seen = ~np.isnan(differences)
        errors, differences = (np.sqrt(precisions) * [errors, differences])[:, seen]
        products, squares = errors * differences, differences @ differences + 1e-300
        spread = np.linalg.norm(products) + 1e-300
        gain = max(products.sum() - spread, 0) ** 2 / squares / (errors @ errors + 1e-300)
        return cls(products.sum() / squares, products.sum() / spread, gain)
