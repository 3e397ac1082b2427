"""Members with weights."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from kriglet.model.member import Belief, KernelMember, Member
from kriglet.model.schemes.interface import Scheme
from kriglet.runtime.arrays import Floats, Ints, blocks
from kriglet.runtime.rows import label_rows

_ENTRIES_AT_ONCE = 2_000_000


class Imputed(NamedTuple):
    """What a stack believes of rows with unknown inputs, over groups of imputations.

    Attributes
    ----------
    beliefs : by group, moment, row and component: the mean of the imputations' beliefs.
    spreads : by group and row: the variance of their means.
    means : by imputation and row.
    """

    beliefs: Floats
    spreads: Floats
    means: Floats


@dataclass(frozen=True)
class Stack:
    """Its beliefs have a row for each row, and a column for each component.

    Attributes
    ----------
    is_mixture : whether each member is a component, as draws from a posterior are. Otherwise they
        blend into one, with the mean `m = Σ w mᵢ` and the variance `Σ w (vᵢ + (mᵢ − m)²)`.
    is_frugal : whether the members are too many to keep their factorisations between calls.
    """

    members: tuple[Member, ...]
    weights: Floats
    is_mixture: bool = False
    is_frugal: bool = False

    @property
    def component_weights(self) -> Floats:
        return self.weights if self.is_mixture else np.ones(1)

    @property
    def kernel_members(self) -> list[tuple[float, KernelMember]]:
        """Those that have a variance, after their weights, the heaviest first."""
        pairs: list[Any] = list(zip(self.weights, self.members, strict=True))
        with_variance = [(weight, member) for weight, member in pairs if member.has_variance]
        return sorted(with_variance, key=lambda pair: -pair[0])

    @property
    def heaviest(self) -> KernelMember:
        return self.kernel_members[0][1]

    def describe(self) -> str:
        shares: Counter[str] = Counter()
        for member, weight in zip(self.members, self.weights, strict=True):
            shares[member.name] += weight
        return ", ".join(f"{share:.0%} on {name}" for name, share in shares.most_common())

    def mean(self, matrix: Floats) -> Floats:
        """The blended function, with blanks simply filled in."""
        return self.weights @ [member.mean(matrix) for member in self._each()]

    def moments(self, matrix: Floats) -> Belief:
        """With blanks simply filled in."""
        return self._blended([each.moments(matrix) for each in self._each()])

    def imputed(self, copies: Floats, groups: int) -> Imputed:
        """Rubin's rules, within equal `groups` of each row's `copies`, ordered by their means."""
        count, rows, width = copies.shape
        flat = copies.reshape(-1, width)
        _, first, labels = np.unique(label_rows(flat), return_index=True, return_inverse=True)
        of_distinct = np.array([member.moments(flat[first]) for member in self._each()])
        moments = of_distinct[..., labels.reshape(count, rows)]  # member, moment, imputation, row
        means = np.tensordot(self.weights, moments[:, 0], 1)

        ordered = np.take_along_axis(moments, means.argsort(axis=0)[None, None], axis=2)
        beliefs, spreads = [], []
        for group in np.split(ordered, groups, axis=2):
            beliefs.append(self._blended([Belief(*own) for own in group.mean(axis=2)]))
            spreads.append(self.weights @ group[:, 0].var(axis=1))
        return Imputed(np.array(beliefs), np.array(spreads), means)

    def held_out(self, scheme: Scheme, entries: Ints | None = None) -> Belief:
        """About some of the scheme's entries; by default, all."""
        entries = np.arange(len(scheme.entries.rows)) if entries is None else entries
        return self._blended([scheme.belief(member).take(entries) for member in self._each()])

    def correlation(self, matrix: Floats) -> Floats:
        """Of the blended function between the rows, built in a single square matrix."""
        total, means = np.zeros((len(matrix), len(matrix))), []
        for weight, member in zip(self._variance_weights, self._each(), strict=True):
            member.add_covariance(matrix, weight, total)
            means.append(member.mean(matrix))
        offsets = np.sqrt(self.weights)[:, None] * (np.array(means) - self.weights @ means)
        sds = np.sqrt(np.maximum(total.diagonal() + np.sum(offsets**2, axis=0), 1e-300))
        for rows in blocks(len(matrix), _ENTRIES_AT_ONCE // len(matrix)):
            covariance = total[rows] + offsets[:, rows].T @ offsets
            total[rows] = np.clip(covariance / sds[rows, None] / sds, -1, 1)
        np.fill_diagonal(total, 1.0)
        return total

    def _blended(self, beliefs: list[Belief]) -> Belief:
        if len(beliefs) == 1:
            return Belief(*(each[:, None] for each in beliefs[0]))
        means, variances, noises = np.transpose(beliefs, (1, 2, 0))
        if self.is_mixture:
            return Belief(means, variances, noises)
        weights, variance_weights = self.weights[:, None], self._variance_weights[:, None]
        mean = means @ weights
        disagreement = (means - mean) ** 2 @ weights
        return Belief(mean, variances @ variance_weights + disagreement, noises @ variance_weights)

    @property
    def _variance_weights(self) -> Floats:
        weights = self.weights * [member.has_variance for member in self.members]
        return weights / weights.sum()

    def _each(self) -> Iterator[Member]:
        for member in self.members:
            yield member
            if self.is_frugal:
                member.release()
