"""One target for each distinct row of inputs, so that replicates cannot fake a low noise."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from kriglet.distributions import student
from kriglet.runtime.arrays import Bools, Floats, Ints
from kriglet.runtime.rows import label_rows

_PER_UNIQUE_ROW = "rows", "targets", "counts", "scatter", "known", "site_variances", "shocks"


@dataclass(frozen=True)
class UniqueRows:
    """Gaussian observations on the latent scale, with replicates pooled.

    Under a noise variance σ², a target has the variance `σ² / counts + known + site_variances`,
    plus any `shocks`. A response that is not Gaussian is represented by its site from expectation
    propagation (EP): the target is the site's mean.

    Attributes
    ----------
    of_row : each training row's unique row; −1 for a row that is left out.
    rows : each unique row's first training row.
    counts, scatter : its number of independent responses, and their sum of squares about the mean.
    known : the variance of its known measurement error.
    site_variances : the variance of its EP site; 0 where the response is Gaussian.
    shocks : a further variance for learning from a row that lies in the tails of its series' noise.
    offset : what the EP sites' normalising constants add to the log likelihood.
    """

    of_row: Ints
    rows: Ints
    targets: Floats
    counts: Floats
    scatter: Floats
    known: Floats
    site_variances: Floats
    shocks: Floats
    offset: float = 0.0

    @classmethod
    def of(cls, labels: Ints, z: Floats, left_out: Bools, copies_count: bool) -> "UniqueRows":
        """The mean of `z` under each label. Unless `copies_count`, mere copies count once."""
        kept = np.flatnonzero(~left_out)
        labels_kept, z = pd.factorize(labels[kept])[0], z[kept]
        sizes = np.bincount(labels_kept)
        targets = np.bincount(labels_kept, z) / sizes
        counts = sizes / (1 if copies_count else _times_copied(labels_kept, z))
        scatter = np.bincount(labels_kept, (z - targets[labels_kept]) ** 2) * counts / sizes
        of_row = np.full(len(labels), -1)
        of_row[kept] = labels_kept
        rows = kept[np.unique(labels_kept, return_index=True)[1]]
        return cls(of_row, rows, targets, counts, scatter, *np.zeros((3, len(rows))))

    @property
    def ep_sites(self) -> Ints:
        """The unique rows whose targets are EP sites."""
        return np.flatnonzero(self.site_variances)

    def among(self, is_kept: Bools) -> "UniqueRows":
        """With those left out whose first training row is not kept."""
        kept = np.flatnonzero(is_kept[self.rows])
        numbers = np.full(len(self.rows) + 1, -1)
        numbers[kept] = np.arange(len(kept))
        parts = {name: getattr(self, name)[kept] for name in _PER_UNIQUE_ROW}
        return UniqueRows(numbers[self.of_row], **parts)

    def as_table(self, chosen: Ints) -> "UniqueRows":
        """Some of them, for a table that holds just their first rows."""
        parts = {name: getattr(self, name)[chosen] for name in _PER_UNIQUE_ROW}
        order = np.arange(len(chosen))
        return replace(UniqueRows(order, **parts), rows=order)

    def variances(self, noise: Floats) -> Floats:
        return noise / self.counts + self.known + self.site_variances + self.shocks

    def log_likelihood(self, noise: Floats) -> tuple[float, Floats]:
        """What EP sites and replicates add to the log likelihood, and its gradient in σ²."""
        values, gradient = self.within_replicates(noise)
        return self.offset + float(values.sum()), gradient

    def within_replicates(self, noise: Floats) -> Floats:
        """The log likelihood of each one's scatter, and its derivative in σ².

        For n replicates with the sum of squares S: `−½ ((n − 1) log 2πσ² + S / σ² + log n)`.
        """
        repeated, found = np.flatnonzero(self.counts > 1), np.zeros((2, len(noise)))
        if not len(repeated):
            return found
        counts, scatter = self.counts[repeated], self.scatter[repeated]
        noise = np.maximum(noise[repeated], 1e-100)
        misfit = (counts - 1) * np.log(2 * np.pi * noise) + scatter / noise + np.log(counts)
        found[:, repeated] = -0.5 * misfit, 0.5 * (scatter / noise - (counts - 1)) / noise
        return found

    def matched(self, tilted: "TiltedMoments", damping: float) -> "UniqueRows":
        """EP's parallel update: each site becomes its tilted distribution over its cavity.

        The sites keep the share `damping` of their old natural parameters.
        """
        at, targets, variances = self.ep_sites, self.targets.copy(), self.site_variances.copy()
        matched_mean = tilted.cavity_mean + tilted.shift / tilted.shrinkage
        old_precision = damping / variances[at]
        tilted_variance = tilted.cavity_variance * (1 - tilted.shrinkage)
        new_precision = (1 - damping) * tilted.shrinkage / tilted_variance
        precision = old_precision + new_precision
        targets[at] = (old_precision * targets[at] + new_precision * matched_mean) / precision
        variances[at] = 1 / precision

        sd = np.sqrt(tilted.cavity_variance + variances[at])
        log_density = student.log_pdf((targets[at] - tilted.cavity_mean) / sd, np.inf) - np.log(sd)
        offset = float(np.sum(tilted.log_normalizer - log_density))
        return replace(self, targets=targets, site_variances=variances, offset=offset)


@dataclass(frozen=True)
class TiltedMoments:
    """The moments of cavity × likelihood at each EP site, as changes to the cavity's.

    The cavity is what all other rows predict there. The likelihood moves its mean by `shift`, and
    removes the share `shrinkage` of its variance.
    """

    cavity_mean: Floats
    cavity_variance: Floats
    shift: Floats
    shrinkage: Floats
    log_normalizer: Floats


def _times_copied(labels: Ints, z: Floats) -> Ints:
    """How many times over each label's responses are repeated as a whole."""
    pairs = label_rows(np.c_[labels, z])
    _, first, copies = np.unique(pairs, return_index=True, return_counts=True)
    times = np.zeros(labels.max() + 1, dtype=np.intp)
    np.gcd.at(times, labels[first], copies)
    return times
