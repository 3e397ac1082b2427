"""A table ready to learn from, and the record of how it was read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from kriglet.app.tables.roles import Roles
from kriglet.distributions.scores import Outcomes
from kriglet.encoding.columns import Column
from kriglet.runtime.arrays import Floats, Ints


@dataclass(frozen=True)
class Provenance:
    """How a file was read.

    Attributes
    ----------
    names : all of the file's columns.
    columns : what each input holds.
    measured : how the response, its sd, its exposure and its weight were written.
    left_out : why each column that was offered as an input is not one.
    notes : what was skipped or assumed.
    warnings : reasons to distrust any result from this table.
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
    groups : codes that number the groups.
    times : numbers or dates.
    weight : as typed, and above zero.
    """

    X: pd.DataFrame
    y: Floats
    low: Floats
    high: Floats
    groups: Ints | None
    times: np.ndarray | None
    noise_sd: Floats | None
    exposure: Floats | None
    weight: Floats | None
    reading: Provenance

    def __len__(self) -> int:
        return len(self.y)

    @property
    def outcomes(self) -> Outcomes:
        return Outcomes(self.y, self.low, self.high)

    @property
    def side(self) -> Floats:
        return self.outcomes.side

    @property
    def is_censored(self) -> bool:
        return bool(np.any(self.side))

    @property
    def weight_or_one(self) -> Floats:
        return np.ones(len(self)) if self.weight is None else self.weight

    def with_roles(self, **changes: Any) -> "LabeledTable":
        roles = replace(self.reading.roles, **changes)
        return replace(self, reading=replace(self.reading, roles=roles))

    def take(self, rows: Ints) -> "LabeledTable":
        """Some of the rows, by position."""

        def part(values: np.ndarray | None) -> np.ndarray | None:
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
            weight=part(self.weight),
        )


def all_inputs(tables: Sequence[LabeledTable]) -> pd.DataFrame:
    """The rows that have any of a file's responses."""
    inputs = pd.concat(table.X for table in tables)
    return inputs[~inputs.index.duplicated()].sort_index()


def side_by_side(tables: Sequence[LabeledTable]) -> tuple[LabeledTable, pd.DataFrame]:
    """The rows of a file's several responses, and a column for each, blank where it has no value.

    A row's limits would apply to all its responses, so a censored one gets a row to itself.
    """

    def joined(name: str) -> Any:
        parts = [getattr(table, name) for table in tables]
        return None if parts[0] is None else np.concatenate(parts)

    names = "y", "low", "high", "groups", "times", "noise_sd", "exposure", "weight"
    inputs = pd.concat(table.X for table in tables)
    inputs.attrs = tables[0].X.attrs
    stacked = replace(tables[0], X=inputs, **{name: joined(name) for name in names})
    whose = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    keys = np.c_[inputs.index, np.where(stacked.side, whose, -1)]
    _, first, places = np.unique(keys, axis=0, return_index=True, return_inverse=True)
    responses = np.full((len(first), len(tables)), np.nan)
    responses[places.ravel(), whose] = stacked.y
    data = stacked.take(first)
    low, high = np.where(data.side, [data.low, data.high], [[-np.inf], [np.inf]])
    columns = [table.reading.roles.target for table in tables]
    return replace(data, low=low, high=high), pd.DataFrame(responses, data.X.index, columns)
