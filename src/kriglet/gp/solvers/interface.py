"""What every solver has in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

from kriglet.gp.kernels.base import Kernel
from kriglet.runtime.arrays import Floats, Ints

if TYPE_CHECKING:
    from kriglet.gp.solvers.batch import BatchSolver

# Added to the diagonal in turn, relative to its size, until a covariance matrix factorises.
JITTERS = (0.0, 1e-13, 1e-11, 1e-9, 1e-7, 1e-5, 1e-3)
NOT_POSITIVE_DEFINITE = (
    "the covariance matrix is far from positive definite; check the kernel and its hyperparameters"
)
# Rounding leaves no meaning in a variance below this share of the prior's.
SMALLEST_VARIANCE = 1e-15


@dataclass(frozen=True)
class Process:
    """A zero-mean Gaussian process, observed at the rows of `X` with independent noise."""

    kernel: Kernel
    X: Floats
    targets: Floats
    variances: Floats

    def take(self, rows: Ints) -> "Process":
        return Process(
            self.kernel, self.X.take(rows, axis=0), self.targets[rows], self.variances[rows]
        )


class Score(NamedTuple):
    """An objective, with its gradient in the kernel's log hyperparameters and in the variances."""

    value: float
    by_kernel: Floats
    by_variance: Floats


class Moments(NamedTuple):
    """The mean and variance of the noise-free function at some rows."""

    mean: Floats
    variance: Floats


class Scorer(Protocol):
    """Objectives for processes that share their rows and differ in their hyperparameters."""

    @property
    def rows(self) -> int:
        """About how many rows the objectives are summed over."""

    def log_likelihood(self, process: Process) -> float: ...

    def likelihood_score(self, process: Process) -> Score: ...

    def error_score(self, process: Process) -> Score:
        """The mean squared error of predicting each fold from the others."""


class Posterior(Protocol):
    def mean(self, X: Floats) -> Floats:
        """The mean that `predict` gives, at less cost."""

    def predict(self, X: Floats) -> Moments: ...

    def add_covariance(self, X: Floats, weight: float, out: Floats) -> None:
        """Add `weight` times the covariance between the rows of `X` to `out`, tile by tile."""

    def held_out(self, rows: Ints, groups: Ints) -> Moments:
        """Predict some training rows, each without the rows that share its label in `groups`."""


class Solver(Protocol):
    @property
    def uses_neighbors(self) -> bool:
        """Whether a scorer is only good near the hyperparameters that it was made with."""

    def approximate_scorer(self, process: Process) -> Scorer | None:
        """A far cheaper, approximate likelihood with much the same optimum, if there is one."""

    def scorer(self, process: Process, folds: Sequence[Ints] = ()) -> Scorer: ...

    def condition(self, process: Process) -> Posterior: ...

    def settled(self, process: Process) -> "Solver":
        """The solver to predict with, now that the process is tuned."""

    def with_neighbors(self, count: int) -> "Solver":
        """With so many neighbours, if it predicts from each row's own; otherwise itself."""

    def for_batches(self) -> "BatchSolver":
        """The same method for many series: `OneByOne`, unless it has a quicker way."""
