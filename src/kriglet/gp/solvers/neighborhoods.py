"""Many small Gaussian conditionals at once: each of some rows, given its neighbours."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array, vstack

from kriglet.gp.kernels.base import Kernel, Pullback
from kriglet.gp.kernels.pairs import Pairs, by_column
from kriglet.gp.solvers import compiled
from kriglet.gp.solvers.dense import PAIRS_AT_ONCE
from kriglet.gp.solvers.interface import Process
from kriglet.gp.solvers.local_plus_trend import LocalPlusTrend
from kriglet.runtime.arrays import Floats, Ints, blocks, sum_by
from kriglet.runtime.buffers import scratch
from kriglet.runtime.threads import map_threads

# Keeps repeated rows without noise apart, relative to the prior variance.
JITTER = 1e-12
MEMBERS_AT_ONCE = 15_000


class Neighborhoods:
    """Blocks of rows, each a row's neighbours followed by the row itself.

    Attributes
    ----------
    used : the distinct rows that appear.
    members : every block's rows, end to end, as positions within `used`.
    """

    def __init__(self, rows: Ints, neighbors: Ints) -> None:
        table = np.column_stack([neighbors, rows])
        self.sizes = np.sum(table >= 0, axis=1)
        self.edges = np.r_[0, np.cumsum(self.sizes)]
        self.used, self.members = np.unique(table[table >= 0], return_inverse=True)
        self.batches = blocks(len(rows), 2 * PAIRS_AT_ONCE // table.shape[1] ** 2)

    def span(self, batch: slice) -> slice:
        """Where a batch of blocks lies in `members`."""
        return slice(self.edges[batch.start], self.edges[batch.stop])

    def pairs(self, X: Floats, batch: slice) -> Pairs:
        """A batch's pairs, from the inputs of the `used` rows."""
        return Pairs.triangles(
            by_column(X.take(self.members[self.span(batch)], axis=0)), self.sizes[batch]
        )


class Conditionals:
    """Each block's last row given the others. `X` and `variances` are those of the `used` rows.

    Attributes
    ----------
    contrasts : a sparse matrix that turns values at the `used` rows into each block's residual.
    variance : the residuals' variances.
    """

    def __init__(
        self,
        kernel: Kernel,
        layout: Neighborhoods,
        X: Floats,
        variances: Floats,
        pairs: list[Pairs] | None = None,
    ) -> None:
        """Passing every batch's `pairs` keeps what `pull_back` needs."""
        self._layout = layout
        self._contrast = np.empty(len(layout.members))
        self.variance = np.empty(len(layout.sizes))
        noise = variances[layout.members]

        def condition(index: int) -> list[tuple[Floats, Pullback]]:
            batch = layout.batches[index]
            span = layout.span(batch)
            values, pullback = kernel.evaluate(pairs[index] if pairs else layout.pairs(X, batch))
            factors = np.positive(values, out=scratch(len(values))) if pairs else values
            outputs = self._contrast[span], self.variance[batch]
            compiled.condition(factors, layout.sizes[batch], noise[span], JITTER, *outputs)
            return [(factors, pullback)] if pairs else []

        results = map_threads(condition, range(len(layout.batches)))
        self._kept = [each for kept in results for each in kept]
        shape = len(layout.sizes), len(layout.used)
        self.contrasts = csr_array((self._contrast, layout.members, layout.edges), shape=shape)

    def pull_back(self, adjoints: Floats) -> tuple[Floats, Floats]:
        """The gradient in the kernel and in the `used` rows' noise variances; call it once.

        The objective's gradient is `−adjoints` in each member's contrast.
        """
        layout = self._layout

        def gradient(index: int) -> Floats:
            batch, (factors, pullback) = layout.batches[index], self._kept[index]
            span = layout.span(batch)
            compiled.pair_weights(
                factors, layout.sizes[batch], self._contrast[span], adjoints[span]
            )
            return pullback(factors)

        by_kernel = np.sum(map_threads(gradient, range(len(layout.batches))), axis=0)
        return by_kernel, sum_by(layout.members, adjoints, len(layout.used))


class Contrasts(NamedTuple):
    """What its neighbours leave of each row's trend features and target, and the variance of that.

    `weights` is the sparse matrix that makes them from the values at all rows.
    """

    features: Floats
    residuals: Floats
    variance: Floats
    weights: csr_array


def contrast(process: Process, rows: Ints, neighbors: Ints) -> Contrasts:
    """Condition some training rows on their neighbours, under the kernel's local part."""
    terms = LocalPlusTrend(process.kernel)

    def contrast_block(part: slice) -> tuple[Floats, Floats, csr_array]:
        layout = Neighborhoods(rows[part], neighbors[part])
        used = process.take(layout.used)
        given = Conditionals(terms.local, layout, used.X, used.variances)
        entries = given.contrasts.data, layout.used[layout.members], layout.edges
        weights = csr_array(entries, shape=(len(layout.sizes), len(process.X)))
        return terms.features(used.X, given.contrasts), given.variance, weights

    parts = blocks(len(rows), MEMBERS_AT_ONCE // (neighbors.shape[1] + 1))
    features, variance, strips = zip(*map_threads(contrast_block, parts), strict=True)
    weights = vstack(strips, format="csr")
    return Contrasts(np.vstack(features), weights @ process.targets, np.hstack(variance), weights)


def contrasted_features(terms: LocalPlusTrend, X: Floats, weights: csr_array) -> Floats:
    """The trend's features at the rows of `X`, combined by the `weights` of some contrasts."""

    def combined(part: slice) -> Floats:
        own = weights[part]
        used, members = np.unique(own.indices, return_inverse=True)
        return terms.features(X.take(used, axis=0), csr_array((own.data, members, own.indptr)))

    count = weights.shape[0]
    return np.vstack(map_threads(combined, blocks(count, MEMBERS_AT_ONCE * count // weights.nnz)))
