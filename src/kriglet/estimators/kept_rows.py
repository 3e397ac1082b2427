"""A table to learn from, less the rows whose weight is zero."""

from typing import Any, NamedTuple

import numpy as np

from kriglet.encoding.frames import take_rows
from kriglet.estimators.output import Outputs
from kriglet.estimators.per_row import PerRow
from kriglet.estimators.responses import Responses
from kriglet.runtime.arrays import Ints


class KeptRows(NamedTuple):
    """`rows` are their positions in the whole table, and `dropped` is as in `Outputs`."""

    X: Any
    responses: Responses
    given: PerRow
    rows: Ints
    dropped: dict[Any, Ints]

    @classmethod
    def of(cls, X: Any, responses: Responses, given: PerRow) -> "KeptRows":
        if given.weight is None or given.weight.all():
            return cls(X, responses, given, np.arange(len(given.limits)), {})
        rows = np.flatnonzero(given.weight)
        dropped = {
            name: np.flatnonzero(given.weight[~np.isnan(y)] == 0) for name, y in responses.items()
        }
        kept = {name: y[rows] for name, y in responses.items()}
        return cls(take_rows(X, rows), kept, given.take(rows), rows, dropped)

    def dropped_after(self, earlier: Outputs) -> dict[Any, Ints]:
        """With those of the rows that came before."""
        dropped = dict(earlier.dropped)
        for name, rows in self.dropped.items():
            before = dropped.get(name, np.empty(0, np.intp))
            given_before = len(earlier.by_name[name].model.data) + len(before)
            dropped[name] = np.r_[before, given_before + rows]
        return dropped
