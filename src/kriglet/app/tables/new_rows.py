"""A table's rows, read as a fitted model's training table was."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd

from kriglet.app.tables.cells import Cells
from kriglet.app.tables.columns import ColumnReader
from kriglet.app.tables.names import counted, find_name
from kriglet.app.tables.options import ReadOptions
from kriglet.app.tables.results import Request
from kriglet.encoding.columns import Column
from kriglet.encoding.encoder import TableEncoder


class NewRows:
    """The columns of an open table that a model and a request need."""

    def __init__(self, cells: Cells, options: ReadOptions, model: Any, request: Request) -> None:
        if request.exposure:
            find_name(request.exposure, cells.names, "the exposure; --exposure names another")
        columns = _columns(model, request)
        self._cells, self._kinds = cells, {column.name: column.kind for column in columns}
        self._sources = _sources(cells, model.encoder_, list(self._kinds))
        self._reader = ColumnReader(cells, options, columns)

    @staticmethod
    def expected(model: Any, request: Request) -> list[str]:
        """The names by which to find the table's header."""
        return [each.name for each in _columns(model, request)] if model.encoder_.by_name else []

    def name_of(self, source: str) -> str | None:
        """The model's name for one of the file's columns, if it reads that one."""
        return dict(zip(self._sources, self._kinds, strict=True)).get(source)

    def chunks(self, also: Sequence[str] = ()) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        """Cells as typed, and their values. The columns in `also` must be whole too."""
        for chunk in self._cells.chunks([*self._sources, *also]):
            needed = chunk[self._sources].set_axis(list(self._kinds), axis=1)
            yield chunk, self._reader.convert(needed, self._kinds)


def unfamiliar_notes(reasons: Counter[str], rows: int, verb: str) -> list[str]:
    if not reasons:
        return []
    commonest = "; ".join(f"in {count:,}, {why}" for why, count in reasons.most_common(3))
    return [
        f"{verb} {reasons.total():,} of {counted(rows, 'row')} as unfamiliar, "
        f"so trust their predictions less: {commonest}{'; …' if len(reasons) > 3 else '.'}"
    ]


def _columns(model: Any, request: Request) -> list[Column]:
    columns = list(model.encoder_.columns)
    for name in (request.noise, request.exposure):
        if name and name not in [column.name for column in columns]:
            columns.append(Column(name, "number"))
    return columns


def _sources(cells: Cells, encoder: TableEncoder, names: list[str]) -> list[str]:
    """The file's name for each of the model's. A model fitted on an array goes by position."""
    placed = {}
    if not encoder.by_name and len(cells.names) == len(encoder.names):
        placed = dict(zip(encoder.names, cells.names, strict=True))
    return [
        placed.get(name) or find_name(name, cells.names, "the model needs it") for name in names
    ]
