"""One target for each distinct row of inputs, so that repeated rows cannot fake a low noise."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from kriglet.distributions.transforms import Transform
from kriglet.observations.dataset import Dataset, label_rows
from kriglet.runtime.arrays import Bools, Floats, Ints


@dataclass(frozen=True)
class Sites:
    """Targets on the latent scale. Under noise variance `v`, a target has `v / counts + extra`.

    Attributes
    ----------
    of_row : each training row's site; −1 for a row that is left out.
    rows : each site's first row.
    counts, scatter : its number of independent responses, and their sum of squares about the mean.
    known : the variance of its known measurement error.
    slack : the further variance that stands in for a censored response.
    offset : what censoring adds to the log likelihood.
    """

    of_row: Ints
    rows: Ints
    targets: Floats
    counts: Floats
    scatter: Floats
    known: Floats
    slack: Floats
    offset: float = 0.0

    @classmethod
    def of(
        cls, data: Dataset, transform: Transform, left_out: Bools, copies_count: bool
    ) -> "Sites":
        """Unless `copies_count`, rows that merely repeat the same responses count once."""
        kept = np.flatnonzero(~left_out)
        site = pd.factorize(data.merging_labels()[kept])[0]
        z, sizes = transform.forward(data.y[kept]), np.bincount(site)
        targets = np.bincount(site, z) / sizes
        counts = sizes / (1 if copies_count else _repeats(site, z))
        scatter = np.bincount(site, (z - targets[site]) ** 2) * counts / sizes
        of_row = np.full(len(data), -1)
        of_row[kept] = site
        rows = kept[np.unique(site, return_index=True)[1]]
        known = known_variance(transform, data.y[rows], data.known_sd[rows])
        slack = np.abs(data.side[rows]) * 0.1 * (targets.var() or 1.0)
        return cls(of_row, rows, targets, counts, scatter, known, slack)

    def variances(self, noise: Floats) -> Floats:
        return noise / self.counts + self.known + self.slack

    def log_likelihood(self, noise: Floats) -> tuple[float, Floats]:
        """What the scatter within sites adds to the log likelihood, and its gradient in `noise`."""
        repeated, gradient = np.flatnonzero(self.counts > 1), np.zeros(len(noise))
        counts, scatter = self.counts[repeated], self.scatter[repeated]
        noise = np.maximum(noise[repeated], 1e-100)
        gradient[repeated] = 0.5 * (scatter / noise - (counts - 1)) / noise
        misfit = (counts - 1) * np.log(2 * np.pi * noise) + scatter / noise + np.log(counts)
        return self.offset - 0.5 * float(misfit.sum()), gradient


def known_variance(transform: Transform, y: Floats, sd: Floats | float) -> Floats:
    """A measurement error at `y`, carried to the latent scale by the transform's slope."""
    if not transform.is_linear:
        # The log-normal's relation, which stays modest when the error rivals the value itself.
        size = np.maximum(y + transform.shift, 1e-100)
        sd = size * np.sqrt(np.log1p((sd / size) ** 2))
    return (sd * np.exp(transform.log_slope(y))) ** 2


def _repeats(site: Ints, z: Floats) -> Ints:
    """How many times over each site's responses are repeated as a whole."""
    _, first, copies = np.unique(label_rows(np.c_[site, z]), return_index=True, return_counts=True)
    repeats = np.zeros(site.max() + 1, dtype=np.intp)
    np.gcd.at(repeats, site[first], copies)
    return repeats
