"""What every kriglet model offers, given its predictive distribution for a block of rows.

A compact model imports this, so it must not import scikit-learn.
"""

from collections.abc import Callable
from functools import partial
from operator import attrgetter, methodcaller
from typing import Any, Generic, TypeVar

import numpy as np

from kriglet.distributions.predictive import Predictive
from kriglet.estimators.blocks import in_blocks, table_blocks
from kriglet.estimators.by_response import ByResponse
from kriglet.runtime import cluster
from kriglet.runtime.arrays import Floats

Held = TypeVar("Held", bound=ByResponse[Any])


class TablePredictor:
    """Takes a table as it is, and predicts a distribution for each row.

    A subclass's `options`, such as `include_noise`, are accepted by every predicting method; arrays
    hold one value a row.
    """

    def predict(self, X: Any, return_std: bool = False, **options: Any) -> Any:
        """The mean of each row's predictive distribution, and its sd if `return_std`.

        A Dask data frame gives lazy Dask series with the same partitions.
        """
        if return_std:
            both = partial(self._read, attrgetter("mean", "sd"))
            return self._answer(both, X, options, ["prediction", "sd"])
        return self._answer(self._mean, X, options, ["prediction"])

    def predict_interval(
        self, X: Any, level: float = 0.95, **options: Any
    ) -> tuple[Floats, Floats]:
        """The lower and upper ends of each row's central interval, which holds `level`.

        A Dask data frame gives lazy Dask series with the same partitions.
        """
        ends = partial(self._read, methodcaller("interval", level))
        return self._answer(ends, X, options, ["lower", "upper"])

    def unfamiliar(self, X: Any, return_reason: bool = False) -> Any:
        """Whether each row is unlike the training rows, judged on all inputs together.

        About one ordinary row in a hundred is marked too. An unseen category is always marked, as
        is a blank in a column that had none. With `return_reason`, a second array names the input
        most to blame, as in `"'area' is far outside the training range"`; it is `""` for the rest.
        """
        self._check_fitted()
        reasons = np.concatenate([self._reasons(block) for _, block in table_blocks(X)])
        return (reasons != "", reasons) if return_reason else reasons != ""

    def _read(self, read: Callable[[Predictive], Any], X: Any, **options: Any) -> Any:
        """An array, or a tuple of them, read from the distribution of a block of rows."""
        raise NotImplementedError

    def _mean(self, X: Any, **options: Any) -> Floats:
        return self._read(attrgetter("mean"), X, **options)

    def _reasons(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    def _several_names(self) -> list[str]:
        """Those of the responses, if there are several."""
        return []

    def _check_fitted(self) -> None:
        """Refuse to answer before a fit, if it can be without one."""

    def _answer(self, ask: Callable, X: Any, options: dict[str, Any], names: list[str]) -> Any:
        self._check_fitted()
        if not cluster.is_dask_frame(X):
            return in_blocks(ask, X, options)
        for name, value in options.items():
            if np.ndim(value):
                raise ValueError(f"{name} must be a single value when X is a Dask data frame")
        whole = partial(in_blocks, ask, options=options)
        return cluster.lazy_columns(X, whole, names, self._several_names())


class OutputsPredictor(TablePredictor, Generic[Held]):
    """Answers from an output for each response, as a Gaussian process and its compact model do."""

    outputs_: Held

    def predict_distribution(self, X: Any, **options: Any) -> Predictive:
        """Each row's whole distribution: `.mean`, `.sd`, `.quantile(q)`, `.cdf(value)`."""
        return self._outputs.each(lambda output: in_blocks(output.distribution, X, options))

    @property
    def exposure_(self) -> float | None:
        return self._outputs.first.exposure

    @property
    def weight_(self) -> float | None:
        sizes = (output.model.parts[-1] for output in self._outputs.by_name.values())
        return self._outputs.first.weight if all(s.likelihood.has_noise for s in sizes) else None

    @property
    def response_name_(self) -> str | None:
        return None if self._outputs.are_several else next(iter(self._outputs.by_name))

    @property
    def response_kind_(self) -> str | None:
        return None if self._outputs.are_several else self._outputs.first.model.kind

    @property
    def _outputs(self) -> Held:
        self._check_fitted()
        return self.outputs_

    def _read(self, read: Callable[[Predictive], Any], X: Any, **options: Any) -> Any:
        return self.outputs_.side_by_side(lambda output: read(output.distribution(X, **options)))

    def _mean(self, X: Any, **options: Any) -> Floats:
        return self.outputs_.side_by_side(lambda output: output.mean(X, **options))

    def _several_names(self) -> list[str]:
        return list(self._outputs.by_name) if self._outputs.are_several else []
