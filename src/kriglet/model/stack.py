"""Members with weights."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kriglet.encoding.blanks import BlankFiller
from kriglet.model.holdout import Holdout
from kriglet.model.member import Belief, Member
from kriglet.runtime.arrays import Floats, Ints, blocks

_COMPLETIONS = 12
_ENTRIES_AT_ONCE = 2_000_000


@dataclass(frozen=True)
class Stack:
    """Its beliefs have a row for each row, and a column for each component.

    Attributes
    ----------
    is_mixture : whether each member is a component, as draws from a posterior are. Otherwise they
        blend into one, and their disagreement counts as the function's variance.
    is_frugal : whether the members are too many to keep their factorisations between calls.
    """

    members: tuple[Member, ...]
    weights: Floats
    filler: BlankFiller
    is_mixture: bool = False
    is_frugal: bool = False

    @property
    def component_weights(self) -> Floats:
        return self.weights if self.is_mixture else np.ones(1)

    @property
    def shares(self) -> str:
        """The weights, in words."""
        shares: Counter[str] = Counter()
        for member, weight in zip(self.members, self.weights, strict=True):
            shares[member.name] += weight
        return ", ".join(f"{share:.0%} on {name}" for name, share in shares.most_common())

    def mean(self, matrix: Floats) -> Floats:
        """The blended function, with blanks simply filled in."""
        return self.weights @ [member.mean(matrix) for member in self._each()]

    def moments(self, matrix: Floats) -> tuple[Belief, Floats]:
        """The belief, and the variance that comes of not knowing any unexpected blanks."""
        unsure = np.flatnonzero(self.filler.is_unexpected(matrix))
        if not len(unsure):
            beliefs = [member.moments(matrix) for member in self._each()]
            return self.blended(beliefs), np.zeros(len(matrix))
        rows = np.vstack([matrix, *self.filler.completions(matrix[unsure], _COMPLETIONS)])
        beliefs, input_variance = [], np.zeros(len(matrix))
        for weight, member in zip(self.weights, self._each(), strict=True):
            stated, guessed = np.hsplit(np.array(member.moments(rows)), [len(matrix)])
            guessed = guessed.reshape(3, _COMPLETIONS, len(unsure))
            stated[:, unsure] = guessed.mean(axis=1)
            input_variance[unsure] += weight * guessed[0].var(axis=0)
            beliefs.append(Belief(*stated))
        return self.blended(beliefs), input_variance

    def held_out(self, holdout: Holdout, rows: Ints) -> Belief:
        return self.blended([member.held_out(holdout).take(rows) for member in self._each()])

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

    def blended(self, beliefs: list[Belief]) -> Belief:
        if len(beliefs) == 1:
            return Belief(*(each[:, None] for each in beliefs[0]))
        means, variances, noises = np.transpose(beliefs, (1, 2, 0))
        if self.is_mixture:
            return Belief(means, variances, noises)
        weights, doubts = self.weights[:, None], self._variance_weights[:, None]
        mean = means @ weights
        return Belief(mean, variances @ doubts + (means - mean) ** 2 @ weights, noises @ doubts)

    @property
    def _variance_weights(self) -> Floats:
        weights = self.weights * [member.has_variance for member in self.members]
        return weights / weights.sum()

    def _each(self) -> Iterator[Member]:
        for member in self.members:
            yield member
            if self.is_frugal:
                member.release()
