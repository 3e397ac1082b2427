"""A table ready to learn from, and the record of how it was read."""

from dataclasses import dataclass, replace
from typing import TypeVar

import numpy as np
import pandas as pd

from kriglet.app.tables.roles import Roles
from kriglet.encoding.columns import Column
from kriglet.runtime.arrays import Floats, Ints

PerRow = TypeVar("PerRow", Floats, Ints)


@dataclass(frozen=True)
class Provenance:
    """How a file was read.

    Attributes
    ----------
    names : all of the file's columns.
    columns : what each input holds.
    measured : how the response, its sd and its exposure were written.
    left_out : why each column that was offered as an input is not one.
    notes : what was skipped or assumed.
    warnings : reasons to doubt any result from this table.
    """

    file: str
    description: str
    roles: Roles
    names: list[str]
    columns: list[Column]
    measured: list[Column]
    left_out: dict[str, str]
    notes: list[str]
    warnings: list[str]


@dataclass(frozen=True)
class LabeledTable:
    """Inputs, indexed by line number, and what else is known of each row.

    Attributes
    ----------
    low, high : each row's censoring limits; infinite where it has none.
    groups, times : codes that number the groups, and the moments in their order.
    """

    X: pd.DataFrame
    y: Floats
    low: Floats
    high: Floats
    groups: Ints | None
    times: Ints | None
    noise_sd: Floats | None
    exposure: Floats | None
    reading: Provenance

    def __len__(self) -> int:
        return len(self.y)

    @property
    def side(self) -> Floats:
        """−1 for a response censored from below, +1 from above, 0 for one that was measured."""
        return (self.y >= self.high).astype(float) - (self.y <= self.low)

    @property
    def is_censored(self) -> bool:
        return bool(np.any(self.side))

    def take(self, rows: Ints) -> "LabeledTable":
        """Some of the rows, by position."""

        def part(values: PerRow | None) -> PerRow | None:
            return None if values is None else values[rows]

        return replace(
            self,
            X=self.X.iloc[rows],
            y=self.y[rows],
            low=self.low[rows],
            high=self.high[rows],
            groups=part(self.groups),
            times=part(self.times),
            noise_sd=part(self.noise_sd),
            exposure=part(self.exposure),
        )
