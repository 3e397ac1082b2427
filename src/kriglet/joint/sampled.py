"""How far the rows under one label err together, without the covariance matrix of them all."""

from collections.abc import Iterator

import numpy as np

from kriglet.gp.likelihoods.observations import Rows
from kriglet.joint.copula import Copula
from kriglet.model.predictor import Predictor
from kriglet.runtime import progress
from kriglet.runtime.arrays import Floats, Ints, rows_by_label

# A label that does not fit one matrix gets a smaller sample, whose half a million pairs are enough.
_MATRIX_ROWS, _LARGEST_SAMPLE = 2000, 1000
# Labels share this many sampled rows by their sizes. Small ones get more than their share, until
# the most that is allowed in all.
_SHARED_ROWS, _FEWEST_OF_A_LABEL, _MOST_ROWS = 4000, 30, 10_000


def mean_correlations(
    model: Predictor, rows: Rows, sds: Floats, labels: Ints, weights: Floats
) -> Floats:
    """By label, the mean correlation between two rows' responses, weighted by `weights` × `sds`.

    It is exact for a small table, and otherwise comes from a sample of each label's rows. Of very
    many labels only some are sampled, and the others get the mean of those.
    """
    found = np.full(labels.max() + 1, np.nan)
    batches = list(_batches(weights * sds, labels))
    with progress.task("Finding shared errors", len(batches)) as advance:
        for batch in batches:
            chosen = np.concatenate([sample for sample, _ in batch])
            covariance, start = Copula.of(model, rows.take(chosen), True).covariance(), 0
            np.fill_diagonal(covariance, 0)
            for sample, stands_for in batch:
                own, counts = slice(start, start + len(sample)), stands_for * weights[sample]
                sizes = counts * sds[sample]
                pairs = sizes.sum() ** 2 - sizes @ sizes
                found[labels[sample[0]]] = counts @ covariance[own, own] @ counts / (pairs or 1.0)
                start = own.stop
            advance()
    return np.where(np.isnan(found), np.nanmean(found) if batches else 0.0, found)


def _batches(sds: Floats, labels: Ints) -> Iterator[list[tuple[Ints, Floats]]]:
    """Each label's sample and its weights, gathered into batches that fill one matrix each."""
    rng, groups = np.random.default_rng(0), rows_by_label(labels, at_least=2)
    batch: list[tuple[Ints, Floats]] = []
    in_batch = in_all = 0
    # Larger labels tend to come first, since correlation counts for more in their sums.
    for group in sorted(groups, key=lambda group: rng.uniform() / len(group)):
        due = max(_SHARED_ROWS * len(group) // len(labels), _FEWEST_OF_A_LABEL)
        count = min(len(group) if len(group) <= _MATRIX_ROWS else _LARGEST_SAMPLE, due)
        if in_all + count > _MOST_ROWS:
            break
        if in_batch + count > _MATRIX_ROWS:
            yield batch
            batch, in_batch = [], 0
        sample, weights = _by_priority(sds[group], count, rng)
        batch.append((group[sample], weights))
        in_batch, in_all = in_batch + count, in_all + count
    if batch:
        yield batch


def _by_priority(sds: Floats, count: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """A sample that favours large sds, and how many rows each stands for (Duffield et al. 2007)."""
    priorities = sds / (1 - rng.uniform(size=len(sds)))
    order = np.argsort(-priorities)
    threshold = priorities[order[count]] if count < len(sds) else 0.0
    return order[:count], np.maximum(threshold / np.maximum(sds[order[:count]], 1e-300), 1)
