"""The training table, from which tables to predict are made: its future, and a grid."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kriglet.encoding.axes import Axes
from kriglet.encoding.columns import Column
from kriglet.encoding.encoder import TableEncoder
from kriglet.encoding.growth import with_new_levels
from kriglet.encoding.text.labels import BLANK
from kriglet.runtime.arrays import Floats

MOST_ROWS = 25_000_000


@dataclass(frozen=True)
class Domain:
    """All the rows that a model was given, whichever responses they have."""

    encoder: TableEncoder
    axes: Axes
    matrix: Floats

    def with_rows(self, table: Any) -> "Domain":
        encoder = with_new_levels(self.encoder, table)
        matrix = np.vstack([self.matrix, encoder.encode(table)])
        return Domain(encoder, self.axes.with_rows(matrix), matrix)

    def decoded(self, matrix: Floats) -> pd.DataFrame:
        """A table fitted as an array is read by position, and so needs its idle columns too."""
        encoder = self.encoder
        cells = {c.name: _cells(c, v) for c, v in zip(encoder.columns, matrix.T, strict=True)}
        return pd.DataFrame(cells).reindex(
            columns=encoder.in_use if encoder.by_name else encoder.names
        )


def _cells(column: Column, values: Floats) -> Any:
    if column.kind != "category":
        return column.as_cells(values)
    is_known = values < len(column.levels)
    labels: pd.Series = pd.Series(column.levels)
    # Labels that were numbers must match those in the user's other tables.
    if column.notation.typical and labels.str.fullmatch("(?:-?[0-9]{1,18})?").all():
        labels = pd.to_numeric(labels.mask(labels == BLANK))
    elif column.levels == ("False", "True"):
        labels = labels == "True"
    codes = np.where(is_known, values, 0).astype(int)
    return labels.take(codes).reset_index(drop=True).where(is_known)


def check_size(rows: float) -> None:
    if rows > MOST_ROWS:
        raise ValueError(f"that would make {rows:,.0f} rows, and the limit is {MOST_ROWS:,}")
