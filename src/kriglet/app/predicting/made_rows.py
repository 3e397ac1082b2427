"""Rows that a model makes for itself, its future or a grid, in place of a table's."""

from collections.abc import Iterator, Sequence

import pandas as pd

from kriglet.app.phrases import listing
from kriglet.runtime.arrays import blocks

_CHUNK_ROWS = 50_000


class MadeRows:
    """They are written as a person would type them. `is_future` rows are meant to be unfamiliar."""

    files: Sequence[str] = ()
    originals: Sequence[Sequence[str]] = ()

    def __init__(self, table: pd.DataFrame, is_future: bool) -> None:
        self.table, self.is_future = table, is_future
        self.names = self.header = list(map(str, table.columns))
        self.least_count = len(table)
        self.notes: list[str] = []
        if is_future and (unknown := [name for name in self.names if table[name].isna().all()]):
            self.notes.append(
                f"The future of {listing(unknown)} is not known, which widens the intervals. "
                "If you know it, give a table of those rows in place of --ahead."
            )

    def name_of(self, source: str) -> str:
        return source

    def chunks(self, also: Sequence[str] = ()) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        for part in blocks(len(self.table), _CHUNK_ROWS):
            values = self.table.iloc[part]
            yield values.apply(_typed).astype("string[pyarrow]"), values


def _typed(values: pd.Series) -> pd.Series:
    text = values.map("{:.10g}".format) if values.dtype == float else values.astype(str)
    return text.where(values.notna(), "")
