"""What is given for each row beside its responses: limits, errors, exposures, weights, labels."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kriglet.encoding.encoder import TableEncoder
from kriglet.encoding.frames import as_frame, find_column
from kriglet.estimators.exposure import exposures
from kriglet.estimators.new_rows import known_errors
from kriglet.estimators.validation import check_groups
from kriglet.estimators.weights import in_units, training_weights
from kriglet.gp.likelihoods.observations import Observations, censor
from kriglet.runtime.arrays import Floats, Ints


class PerRow(NamedTuple):
    """The further arguments of `fit`, checked, with an entry for each row.

    `limits` has a lower and an upper one for each response, as `read_responses` gives them.
    """

    limits: Floats
    groups: Ints | None
    known_sd: Floats | None
    exposure: Floats | None
    weight: Floats | None

    @classmethod
    def of(
        cls, rows: int, groups: Any, noise_sd: Any, limits: Floats, exposure: Any, weight: Any
    ) -> "PerRow":
        return cls(
            limits,
            check_groups(groups, rows),
            None if noise_sd is None else known_errors(noise_sd, rows),
            None if exposure is None else exposures(exposure, rows),
            None if weight is None else training_weights(weight, rows),
        )

    def take(self, rows: Ints | slice) -> "PerRow":
        return PerRow._make(None if each is None else each[rows] for each in self)

    def of_response(self, position: int) -> "PerRow":
        return self._replace(limits=self.limits[:, [position]])

    def observations(
        self, matrix: Floats, y: Floats, unit_exposure: float | None, unit_weight: float | None
    ) -> Observations:
        """No row is yet a replicate of another."""
        y, side = censor(y, *self.limits.reshape(len(y), 2).T)
        zeros, ones = np.zeros(len(y)), np.ones(len(y))
        known_sd = zeros if self.known_sd is None else self.known_sd
        exposure = ones if self.exposure is None else self.exposure / (unit_exposure or 1.0)
        weight = ones if self.weight is None else in_units(self.weight, unit_weight or 1.0)
        return Observations(matrix, y, side, known_sd, exposure, np.arange(len(y)), weight)


def labels(X: Any, by: Any, encoder: TableEncoder) -> tuple[Ints, pd.Index]:
    """Each row's label under `by` as a number from 0, and what those numbers stand for.

    Spellings that are one category to the model are one label.
    """
    frame = as_frame(X)[0]
    if by is None:
        return np.zeros(len(frame), dtype=np.intp), pd.RangeIndex(1)
    names = list(frame.columns)
    wanted = [by] if np.ndim(by) == 0 else by
    is_named = isinstance(by, list) and all(isinstance(n, str) and n in names for n in by)
    if np.ndim(by) == 0 or (is_named and by):
        keys = frame[[names[find_column(name, names, "by")] for name in wanted]]
        for column in (each for each in encoder.columns if each.name in keys):
            keys = keys.assign(**{column.name: column.respelled(keys[column.name])})
    else:
        keys = pd.DataFrame(by) if np.ndim(by) == 2 else pd.Series(by).to_frame()
    if len(keys) != len(frame):
        raise ValueError(
            f"by must name columns of X, or give a label for each of its {len(frame):,} rows, "
            f"but it has {len(keys):,}"
        )
    groups = keys.reset_index(drop=True).groupby(list(keys), dropna=False, observed=True)
    index = groups.size().index
    return np.asarray(groups.ngroup(), np.intp), index.rename(None) if index.name == 0 else index
