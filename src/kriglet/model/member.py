"""What a stack asks of its members."""

from typing import NamedTuple, Protocol, Self

from kriglet.gp.likelihoods.observations import Observations
from kriglet.gp.likelihoods.unique_rows import UniqueRows
from kriglet.model.holdout import Holdout
from kriglet.runtime.arrays import Floats, Ints


class Belief(NamedTuple):
    """Latent: the function's mean and variance, and the noise's variance at unit exposure."""

    mean: Floats
    variance: Floats
    noise: Floats

    def take(self, rows: Ints) -> "Belief":
        return Belief(self.mean[rows], self.variance[rows], self.noise[rows])


class Member(Protocol):
    """Anything that predicts the latent value at encoded rows."""

    @property
    def name(self) -> str:
        """What sets it apart from the other members, to follow "weight on" in a sentence."""

    @property
    def unique(self) -> UniqueRows:
        """What it learns from. The members of a stack have the same."""

    @property
    def has_variance(self) -> bool:
        """Whether its variances mean anything. If not they are 0, and the others' stand for it."""

    def mean(self, matrix: Floats) -> Floats: ...

    def moments(self, matrix: Floats) -> Belief: ...

    def held_out(self, holdout: Holdout) -> Belief:
        """Its belief about every training row, without the rows that the holdout hides from it."""

    def given(self, data: Observations, unique: UniqueRows) -> Self:
        """As it is tuned, but learning from these sites: some of its own, or those and more."""

    def add_covariance(self, matrix: Floats, weight: float, out: Floats) -> None:
        """Add `weight` times the function's covariance between the rows to `out`."""

    def release(self) -> None:
        """Let go of anything large that can be computed again."""
