"""What the series of a panel have in common: seasons, holidays, a slope, the effects of inputs."""

from dataclasses import dataclass, replace

import numpy as np

from kriglet.gp.kernels.base import Kernel, Sum
from kriglet.gp.kernels.trends import Constant
from kriglet.gp.solvers.batch import Batch, BatchSolver
from kriglet.gp.solvers.local_plus_trend import Basis, LocalPlusTrend
from kriglet.runtime.arrays import Floats, Ints, blocks
from kriglet.runtime.rows import label_rows

_ENTRIES_AT_ONCE = 1_000_000
# Passes over the factors, when labels have effects of their own.
_BACKFITS = 4


@dataclass(frozen=True)
class LabelEffects:
    """How the coefficients of the series with each label in one `column` differ from the rest."""

    column: int
    labels: Floats
    coefficients: Floats

    def at(self, X: Floats) -> Floats:
        """A row of coefficients for each row; zeros for a label that training lacked."""
        places = self.places(X)
        return self.coefficients[places] * (self.labels[places] == X[:, self.column])[:, None]

    def places(self, X: Floats) -> Ints:
        """Where each row's label stands among the `labels`."""
        return np.searchsorted(self.labels[:-1], X[:, self.column])


@dataclass(frozen=True)
class Common:
    """The basis functions of some `trends`, whose coefficients have standard normal priors."""

    trends: Kernel
    coefficients: Floats
    effects: tuple[LabelEffects, ...] = ()

    @classmethod
    def of(cls, kernel: Kernel, X: Floats, columns: list[int]) -> "Common":
        """At zero, for all of a kernel's trends but its level, with effects for some columns."""
        trends = Sum(tuple(t for t in LocalPlusTrend(kernel).trends if not isinstance(t, Constant)))
        width, effects = LocalPlusTrend(trends).features(X[:1]).shape[1], []
        for column in columns:
            labels = np.unique(X[:, column])
            effects.append(LabelEffects(column, labels, np.zeros((len(labels), width))))
        return cls(trends, np.zeros(width), tuple(effects))

    def __call__(self, X: Floats) -> Floats:
        columns = [each.active(X.shape[1]) for each in Sum.parts(self.trends)]
        if not columns:
            return np.zeros(len(X))
        used = np.unique(np.hstack([*columns, *(each.column for each in self.effects)]))
        # Series share their dates, so each distinct row is worked out once.
        _, first, places = np.unique(label_rows(X[:, used]), return_index=True, return_inverse=True)
        values, terms = np.empty(len(first)), LocalPlusTrend(self.trends)
        for part in blocks(len(first), _ENTRIES_AT_ONCE // (len(self.coefficients) + 1)):
            own = X[first[part]]
            coefficients = self.coefficients + sum(each.at(own) for each in self.effects)
            values[part] = np.sum(terms.features(own) * coefficients, axis=1)
        return values[places]

    def fitted(self, solver: BatchSolver, batch: Batch, loadings: Floats) -> "Common":
        """By generalised least squares, given each series' own process, and backfitting.

        The batch's targets are `loading · common + process`, with a loading for each series.
        """
        if not len(self.coefficients):
            return self
        terms, own = LocalPlusTrend(batch.kernel), LocalPlusTrend(self.trends)
        widths = Basis(terms, batch.X[:1]).widths
        is_common = np.repeat([not isinstance(each, Constant) for each in terms.trends], widths)
        kept = np.r_[np.flatnonzero(is_common), len(is_common)]
        scales = own.scales(Basis(own, batch.X[:1]).widths)

        # Series with the same labels have the same coefficients, so their evidence is summed.
        rows = np.zeros(len(batch.values), np.intp)
        rows[batch.series] = np.arange(len(batch.series))
        places = np.column_stack([0 * rows, *(each.places(batch.X[rows]) for each in self.effects)])
        places, cells = np.unique(places, axis=0, return_inverse=True)
        grams = np.zeros((len(places), len(kept), len(kept)))
        for series, evidence in solver.evidence(batch):
            units = np.c_[np.outer(loadings[series], scales), np.ones(len(series))]
            scaled = evidence[:, kept][:, :, kept] * units[:, :, None] * units[:, None]
            for cell in np.unique(cells[series]):
                grams[cell] += scaled[cells[series] == cell].sum(axis=0)

        counts = [1, *(len(each.labels) for each in self.effects)]
        overall, *by_label = _backfitted(grams[:, :-1, :-1], grams[:, :-1, -1], places.T, counts)
        effects = (replace(e, coefficients=c) for e, c in zip(self.effects, by_label, strict=True))
        return Common(self.trends, overall[0], tuple(effects))


def _backfitted(
    precisions: Floats, shifts: Floats, places: Ints, counts: list[int]
) -> list[Floats]:
    """The mode of each factor's coefficients, by Gauss–Seidel steps under standard normal priors.

    A cell's coefficients β are the sum of those at its `places`, one in each factor. Its log
    likelihood is `shift · β − ½ βᵀ precision β`. A factor has `counts` levels.
    """
    width, covariances = shifts.shape[1], []
    for own, count in zip(places, counts, strict=True):
        totals = np.tile(np.eye(width), (count, 1, 1))
        np.add.at(totals, own, precisions)
        covariances.append(np.linalg.inv(totals))
    factors, sums = [np.zeros((count, width)) for count in counts], np.zeros(shifts.shape)
    for _ in range(_BACKFITS if len(counts) > 1 else 1):
        for own, factor, covariance in zip(places, factors, covariances, strict=True):
            sums -= factor[own]
            totals = np.zeros(factor.shape)
            np.add.at(totals, own, shifts - np.einsum("cij,cj->ci", precisions, sums))
            factor[:] = np.einsum("lij,lj->li", covariance, totals)
            sums += factor[own]
    return factors
