"""A table's rows, read as a fitted model's training table was."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import pandas as pd

from kriglet.app.phrases import counted
from kriglet.app.predicting.made_rows import MadeRows
from kriglet.app.predicting.map_rows import MapRows
from kriglet.app.predicting.request import Request
from kriglet.app.tables.cells import Cells, open_cells
from kriglet.app.tables.columns import ColumnReader
from kriglet.app.tables.names import find_name, name_key
from kriglet.app.tables.options import ReadOptions
from kriglet.encoding.columns import Column
from kriglet.encoding.encoder import TableEncoder
from kriglet.encoding.novelty import NAMED_REASONS, commonest_reasons
from kriglet.runtime.files import PathLike


class NewRows:
    """The columns of an open table that a model and a request need."""

    is_future = False
    least_count = 0  # a streamed table's length is known only at its end

    def __init__(
        self,
        path: PathLike,
        cells: Cells,
        options: ReadOptions,
        model: Any,
        request: Request,
        optional: Sequence[str] = (),
    ) -> None:
        lacking = set(optional) if model.encoder_.by_name else set()
        lacking -= {name for name in lacking if name_key(name) in map(name_key, cells.names)}
        columns = [each for each in _columns(model, request) if each.name not in lacking]
        self.files = [path]
        self.names, self.header, self.notes = cells.names, cells.header, cells.notes
        self._cells, self._kinds = cells, {column.name: column.kind for column in columns}
        self._sources = _sources(cells, model.encoder_, self._kinds, request)
        self._reader = ColumnReader(cells, options, columns)
        self._kept: list[pd.DataFrame] | None = None

    def keep(self) -> None:
        """Remember the values as they pass, for `table`. A stream cannot be read twice."""
        self._kept = []

    @property
    def table(self) -> pd.DataFrame:
        return pd.concat(self._kept or [], ignore_index=True)

    @property
    def originals(self) -> Sequence[Sequence[str]]:
        """The latest chunk's cells, as the format gave them."""
        return self._cells.latest

    def name_of(self, source: str) -> str | None:
        """The model's name for one of the file's columns, if it reads that one."""
        return dict(zip(self._sources, self._kinds, strict=True)).get(source)

    def chunks(self, also: Sequence[str] = ()) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        """Cells as typed, and their values. The columns in `also` must be whole too."""
        for chunk in self._cells.chunks([*self._sources, *also]):
            needed = chunk[self._sources].set_axis(list(self._kinds), axis=1)
            values = self._reader.convert(needed, self._kinds)
            for source, name in zip(self._sources, self._kinds, strict=True):
                chunk[source] = self._reader.unambiguous(chunk[source], name)
            if self._kept is not None:
                self._kept.append(values)
            yield chunk, values


Rows = NewRows | MadeRows | MapRows


@contextmanager
def open_rows(
    table: PathLike,
    options: ReadOptions,
    model: Any,
    request: Request,
    optional: Sequence[str] = (),
) -> Iterator[NewRows]:
    """Open a table of any length, to predict it. It may lack the `optional` inputs."""
    expected = [each.name for each in _columns(model, request)] if model.encoder_.by_name else []
    with open_cells(table, options, expected, streamed=True) as cells:
        yield NewRows(table, cells, options, model, request, optional)


def unfamiliar_notes(rows: Rows, reasons: Counter[str], count: int, verb: str) -> list[str]:
    """A forecast lies beyond the data by design, and its interval is sized for that."""
    if not reasons or rows.is_future:
        return []
    end = "; …" if len(reasons) > NAMED_REASONS else "."
    return [
        f"{verb} {reasons.total():,} of {counted(count, 'row')} as unfamiliar, "
        f"so trust their predictions less: {commonest_reasons(reasons)}{end}"
    ]


def _columns(model: Any, request: Request) -> list[Column]:
    columns = {column.name: column for column in model.encoder_.columns}
    for name in filter(None, (request.noise, request.exposure, request.weight)):
        columns.setdefault(name, Column(name, "number"))
    return list(columns.values())


def _sources(
    cells: Cells, encoder: TableEncoder, kinds: Mapping[str, str], request: Request
) -> list[str]:
    """The file's name for each of the model's. A model fitted on an array goes by position."""
    purposes = {
        request.exposure: "the exposure; --exposure names another",
        request.weight: "given to --weight",
        request.noise: "given to --noise-column",
    }

    def found(name: str) -> str:
        return find_name(name, cells.names, purposes.get(name) or _need(name, kinds[name]))

    placed = {}
    if not encoder.by_name:
        beside = [found(name) for name in kinds if name not in encoder.names]
        for names in (cells.names, [name for name in cells.names if name not in beside]):
            if len(names) == len(encoder.names):
                placed = dict(zip(encoder.names, names, strict=True))
    return [placed.get(name) or found(name) for name in kinds]


def _need(name: str, kind: str) -> str:
    """What has not happened yet, such as a sale, often comes without its date."""
    advice = f": add the date to predict for, or fit again with --drop {name!r}"
    return "the model needs it" + (advice if kind == "date" else "")
