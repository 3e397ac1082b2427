"""What a kernel is, and how kernels combine."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import lru_cache
from typing import Any, ClassVar

import numpy as np

from kriglet.gp.kernels.pairs import Pairs, by_column
from kriglet.gp.kernels.space import Slot
from kriglet.runtime.arrays import Floats, Ints, thinning
from kriglet.runtime.buffers import scratch

# Takes a weight a pair. Gives the gradient of Σ weight · covariance in the logarithms of the
# kernel's hyperparameters, flat and in their order.
Pullback = Callable[[Floats], Floats]

# More rows than this give no better starting values.
_TYPICAL_ROWS = 100_000


@dataclass(frozen=True, eq=False, repr=False)
class Kernel:
    """A covariance function. A subclass is a frozen dataclass with three things of its own:

    `hyperparameters`, the names of the fields to tune; `typical`, their starting values; and
    `evaluate`.

    Parameters
    ----------
    columns : sequence of names or positions, optional
        The inputs that the kernel sees; all of them by default.
    """

    hyperparameters: ClassVar[tuple[str, ...]] = ()

    columns: Sequence[Any] | None = field(default=None, kw_only=True)

    def evaluate(self, pairs: Pairs) -> tuple[Floats, Pullback]:
        """The covariance of each pair, and a function from a weight a pair to the gradient.

        The gradient is that of `Σ weight · covariance` in the hyperparameters' logarithms.
        """
        raise NotImplementedError

    def typical(self, X: Floats, spread: float) -> dict[str, float | Floats]:
        """A start for each hyperparameter, from the kernel's columns and the response's spread."""
        raise NotImplementedError

    def __call__(self, X: Any, other: Any = None) -> Floats:
        """The covariance matrix between two arrays of rows; hyperparameters must be numbers."""
        left = by_column(np.asarray(X, dtype=float))
        right = left if other is None else by_column(np.asarray(other, dtype=float))
        if left.ndim != 2 or right.ndim != 2 or len(left) != len(right):
            raise ValueError("a kernel takes two-dimensional arrays with the same columns")
        return self.evaluate(Pairs.grid(left, right))[0].reshape(left.shape[1], right.shape[1])

    def diagonal(self, X: Floats) -> Floats:
        return self.evaluate(Pairs.diagonal(by_column(X)))[0]

    def variogram(self, center: Floats, steps: Floats) -> Floats:
        """Half the variance of the change from `center`, along each input by its row of `steps`."""
        losses, own = np.empty(steps.shape), self.diagonal(center[None])
        for column, along in enumerate(steps):
            moved = np.tile(center, (len(along), 1))
            moved[:, column] += along
            losses[column] = (own + self.diagonal(moved)) / 2 - self(center[None], moved)[0]
        return losses

    def active(self, width: int) -> Ints:
        """The positions of the kernel's columns among `width` inputs."""
        return _positions(None if self.columns is None else tuple(self.columns), width)

    @property
    def code_columns(self) -> tuple[int, ...]:
        """The positions of the inputs that it takes for the codes of categories."""
        return ()

    def leaves(self) -> Iterator["Kernel"]:
        yield self

    def map_leaves(self, change: Callable[["Kernel"], "Kernel"]) -> "Kernel":
        return change(self)

    def slots(self, X: Floats, spread: float) -> list[Slot]:
        X = X[thinning(len(X), _TYPICAL_ROWS)]
        typical = self.typical(X[:, self.active(X.shape[1])], spread)
        kind = type(self).__name__
        return [
            Slot(f"{kind}.{name}", getattr(self, name), typical[name], name == "amplitude")
            for name in self.hyperparameters
        ]

    def with_values(self, values: Sequence[float | Floats]) -> "Kernel":
        """A copy with numbers for its hyperparameters, given in the order of `slots`."""
        remaining: Iterator[Any] = iter(values)
        return self.map_leaves(
            lambda leaf: replace(leaf, **{name: next(remaining) for name in leaf.hyperparameters})
        )

    def gradient_length(self) -> int:
        leaves = self.leaves()
        return sum(np.size(getattr(leaf, name)) for leaf in leaves for name in leaf.hyperparameters)

    def __add__(self, other: "Kernel") -> "Sum":
        return Sum((*Sum.parts(self), *Sum.parts(other)))

    def __mul__(self, other: "Kernel") -> "Product":
        return Product((*Product.parts(self), *Product.parts(other)))

    def __repr__(self) -> str:
        shown = [
            f"{each.name}={_brief(getattr(self, each.name))}"
            for each in sorted(fields(self), key=lambda each: bool(each.kw_only))
            if each.repr and repr(getattr(self, each.name)) != repr(each.default)
        ]
        return f"{type(self).__name__}({', '.join(shown)})"


@dataclass(frozen=True, eq=False, repr=False)
class _Combination(Kernel):
    terms: tuple[Kernel, ...]

    @classmethod
    def parts(cls, kernel: Kernel) -> tuple[Kernel, ...]:
        if not isinstance(kernel, Kernel):
            raise TypeError(
                f"a kernel combines only with kernels; set its amplitude, not {kernel!r}"
            )
        return kernel.terms if isinstance(kernel, cls) else (kernel,)

    def leaves(self) -> Iterator[Kernel]:
        for term in self.terms:
            yield from term.leaves()

    def map_leaves(self, change: Callable[[Kernel], Kernel]) -> Kernel:
        return type(self)(tuple(term.map_leaves(change) for term in self.terms))


class Sum(_Combination):
    """The sum of `terms`, written `a + b`."""

    def evaluate(self, pairs: Pairs) -> tuple[Floats, Pullback]:
        results = [term.evaluate(pairs) for term in self.terms]
        pullbacks = [pullback for _, pullback in results]
        total = results[0][0] if results else np.zeros(pairs.size)
        for values, _ in results[1:]:
            total = np.add(total, values, out=scratch(pairs.size))
        return total, lambda weights: np.concatenate([[], *(each(weights) for each in pullbacks)])

    def diagonal(self, X: Floats) -> Floats:
        return sum((term.diagonal(X) for term in self.terms), np.zeros(len(X)))

    def variogram(self, center: Floats, steps: Floats) -> Floats:
        return sum((term.variogram(center, steps) for term in self.terms), np.zeros(steps.shape))

    def slots(self, X: Floats, spread: float) -> list[Slot]:
        share = spread / np.sqrt(len(self.terms))
        return [slot for term in self.terms for slot in term.slots(X, share)]

    def __repr__(self) -> str:
        return " + ".join(map(repr, self.terms))


class Product(_Combination):
    """The product of `terms`, written `a * b`."""

    def evaluate(self, pairs: Pairs) -> tuple[Floats, Pullback]:
        values, pullbacks = zip(*(term.evaluate(pairs) for term in self.terms), strict=True)

        def pullback(weights: Floats) -> Floats:
            others = (np.prod([*values[:i], *values[i + 1 :]], axis=0) for i in range(len(values)))
            return np.concatenate(
                [each(weights * rest) for each, rest in zip(pullbacks, others, strict=True)]
            )

        return np.prod(values, axis=0), pullback

    def slots(self, X: Floats, spread: float) -> list[Slot]:
        # The first factor carries the response's units; the others are pure numbers.
        first, *rest = self.terms
        ratios = [replace(slot, is_size=False) for term in rest for slot in term.slots(X, 1.0)]
        return first.slots(X, spread) + ratios

    def __repr__(self) -> str:
        return " * ".join(
            f"({term})" if isinstance(term, Sum) else repr(term) for term in self.terms
        )


@lru_cache(maxsize=256)
def _positions(columns: tuple[int, ...] | None, width: int) -> Ints:
    return np.arange(width) if columns is None else np.arange(width).take(columns)


def spreads(X: Floats) -> Floats:
    """Each column's sd, or 1 where it is constant."""
    return np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), 1.0)


def is_vector(setting: Any) -> bool:
    """Whether a setting states one value an input."""
    setting = getattr(setting, "param", setting)
    return np.ndim(getattr(setting, "value", setting)) > 0


def is_per_input(ard: Any, setting: Any) -> bool:
    """Whether the hyperparameter that `ard` governs has a value for each input."""
    if np.ndim(ard):
        raise ValueError(
            "ard is True or False. Give one setting an input to the hyperparameter itself, "
            "as in length_scale=[Param(...), Param(...)]"
        )
    return bool(ard) or is_vector(setting)


def _brief(value: Any) -> str:
    if isinstance(value, np.ndarray):
        return f"[{', '.join(map(_brief, value.tolist()))}]"
    return f"{value:.4g}" if isinstance(value, float) else repr(value)
