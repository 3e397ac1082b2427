"""One target for each distinct row of inputs, so that repeated rows cannot fake a low noise."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from kriglet.distributions import student
from kriglet.runtime.arrays import Bools, Floats, Ints
from kriglet.runtime.rows import label_rows


@dataclass(frozen=True)
class UniqueRows:
    """Targets on the latent scale. Under noise variance `v`, a target has `v / counts + extra`.

    Attributes
    ----------
    of_row : each training row's site; −1 for a row that is left out.
    rows : each site's first row.
    counts, scatter : its number of independent responses, and their sum of squares about the mean.
    known : the variance of its known measurement error.
    slack : the further variance of a Gaussian stand-in for what is not Gaussian; otherwise 0.
    offset : what the stand-ins add to the log likelihood.
    """

    of_row: Ints
    rows: Ints
    targets: Floats
    counts: Floats
    scatter: Floats
    known: Floats
    site_variances: Floats
    offset: float = 0.0

    @classmethod
    def of(cls, labels: Ints, z: Floats, left_out: Bools, copies_count: bool) -> "UniqueRows":
        """The mean of `z` under each label. Unless `copies_count`, mere copies count once."""
        kept = np.flatnonzero(~left_out)
        site, z = pd.factorize(labels[kept])[0], z[kept]
        sizes = np.bincount(site)
        targets = np.bincount(site, z) / sizes
        counts = sizes / (1 if copies_count else _repeats(site, z))
        scatter = np.bincount(site, (z - targets[site]) ** 2) * counts / sizes
        of_row = np.full(len(labels), -1)
        of_row[kept] = site
        rows = kept[np.unique(site, return_index=True)[1]]
        return cls(of_row, rows, targets, counts, scatter, *np.zeros((2, len(rows))))

    @property
    def ep_sites(self) -> Ints:
        return np.flatnonzero(self.site_variances)

    def among(self, is_kept: Bools) -> "UniqueRows":
        """With the sites left out whose first row is not kept."""
        kept = np.flatnonzero(is_kept[self.rows])
        numbers = np.full(len(self.rows) + 1, -1)
        numbers[kept] = np.arange(len(kept))
        names = "rows", "targets", "counts", "scatter", "known", "site_variances"
        return UniqueRows(
            numbers[self.of_row], **{name: getattr(self, name)[kept] for name in names}
        )

    def variances(self, noise: Floats) -> Floats:
        return noise / self.counts + self.known + self.site_variances

    def log_likelihood(self, noise: Floats) -> tuple[float, Floats]:
        """What the scatter within sites adds to the log likelihood, and its gradient in `noise`."""
        repeated, gradient = np.flatnonzero(self.counts > 1), np.zeros(len(noise))
        counts, scatter = self.counts[repeated], self.scatter[repeated]
        noise = np.maximum(noise[repeated], 1e-100)
        gradient[repeated] = 0.5 * (scatter / noise - (counts - 1)) / noise
        misfit = (counts - 1) * np.log(2 * np.pi * noise) + scatter / noise + np.log(counts)
        return self.offset - 0.5 * float(misfit.sum()), gradient

    def moved(self, tilt: "TiltedMoments", damping: float) -> "UniqueRows":
        """With each stand-in moved towards the Gaussian that has the effect of its `tilt`."""
        at, targets, site_variances = self.ep_sites, self.targets.copy(), self.site_variances.copy()
        # In precision, where a stand-in that says nothing weighs nothing.
        old = damping / site_variances[at]
        new = (1 - damping) * tilt.shrinkage / (tilt.variance * (1 - tilt.shrinkage))
        goal = tilt.mean + tilt.shift / tilt.shrinkage
        targets[at], site_variances[at] = (
            (old * targets[at] + new * goal) / (old + new),
            1 / (old + new),
        )
        total = np.sqrt(tilt.variance + site_variances[at])
        density = student.log_pdf((targets[at] - tilt.mean) / total, np.inf) - np.log(total)
        offset = float(np.sum(tilt.log_chance - density))
        return replace(self, targets=targets, site_variances=site_variances, offset=offset)


@dataclass(frozen=True)
class TiltedMoments:
    """What a site's responses do to the `mean` and `variance` that all other sites predict there.

    They `shift` the mean, remove the share `shrinkage` of the variance, and had `log_chance`.
    """

    mean: Floats
    variance: Floats
    shift: Floats
    shrinkage: Floats
    log_chance: Floats


def _repeats(site: Ints, z: Floats) -> Ints:
    """How many times over each site's responses are repeated as a whole."""
    _, first, copies = np.unique(label_rows(np.c_[site, z]), return_index=True, return_counts=True)
    repeats = np.zeros(site.max() + 1, dtype=np.intp)
    np.gcd.at(repeats, site[first], copies)
    return repeats
