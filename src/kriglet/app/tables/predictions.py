"""Stream a table through a fitted model, and write the predictions beside its rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kriglet.app.tables.cells import Cells, open_cells
from kriglet.app.tables.columns import ColumnReader, check_noise
from kriglet.app.tables.names import counted, find_name, listing, loose
from kriglet.app.tables.options import ReadOptions
from kriglet.app.tables.writers import open_writer
from kriglet.encoding.columns import Column
from kriglet.encoding.encoder import TableEncoder
from kriglet.runtime import progress
from kriglet.runtime.arrays import blocks
from kriglet.runtime.files import PathLike
from kriglet.runtime.parallel import distribute

_BLOCK_ROWS = 5_000


@dataclass(frozen=True)
class Request:
    """What to add to each row, beyond its prediction and sd.

    Attributes
    ----------
    level : the chance that the interval from `lower` to `upper` holds the response.
    quantiles : levels, each of which gets a column.
    thresholds : values, each of which gets a column with the chance of exceeding it.
    noise : the column that holds each new measurement's known sd.
    """

    level: float = 0.95
    quantiles: tuple[float, ...] = ()
    thresholds: tuple[float, ...] = ()
    noise: str | None = None

    @property
    def names(self) -> list[str]:
        return [
            *("prediction", "sd", "lower", "upper"),
            *(f"q{level:.15g}" for level in self.quantiles),
            *(f"p_above_{value:.15g}" for value in self.thresholds),
            "unfamiliar",
        ]


def write_predictions(
    model: Any,
    request: Request,
    table: PathLike,
    options: ReadOptions,
    output: PathLike | None,
) -> list[str]:
    """Write every row of `table` with its results, and return notes on what was read."""
    encoder: TableEncoder = model.encoder_
    columns = list(encoder.columns)
    if request.noise and request.noise not in [column.name for column in columns]:
        columns.append(Column(request.noise, "number"))
    names = [column.name for column in columns]
    rows = unfamiliar = 0
    with open_cells(table, options, names if encoder.by_name else (), streamed=True) as cells:
        sources = _sources(cells, encoder, names)
        units = dict(getattr(model, "units_", {}))
        reader = ColumnReader(options, cells.source.delimiter, cells.notes, units)
        header = cells.header + _added_names(cells, request)
        with open_writer(output, header, [table]) as write, progress.task("Predicting"):
            for chunk in cells.chunks():
                values = reader.convert(chunk[sources].set_axis(names, axis=1), columns)
                parts = [(values.iloc[part], request) for part in blocks(len(values), _BLOCK_ROWS)]
                results = pd.concat(distribute(_results, model, parts, "These rows"))
                write(pd.concat([chunk, results], axis=1))
                rows += len(chunk)
                unfamiliar += int((results["unfamiliar"] == "yes").sum())
    if unfamiliar:
        cells.notes.append(
            f"Marked {unfamiliar:,} of {counted(rows, 'row')} as unfamiliar: "
            "they are unlike the training rows, so trust their predictions less."
        )
    return cells.notes


def _sources(cells: Cells, encoder: TableEncoder, names: list[str]) -> list[str]:
    """The file's name for each of the model's. A model fitted on an array goes by position."""
    placed = {}
    if not encoder.by_name and len(cells.names) == len(encoder.names):
        placed = dict(zip(encoder.names, cells.names, strict=True))
    return [
        placed.get(name) or find_name(name, cells.names, "the model needs it") for name in names
    ]


def _added_names(cells: Cells, request: Request) -> list[str]:
    added, taken = request.names, set(map(loose, cells.names))
    clashes = [name for name in added if name in taken]
    while taken.intersection(added):
        added = [f"kriglet_{name}" for name in added]
    if clashes:
        cells.notes.append(f"The table has {listing(clashes)}, so results start at {added[0]!r}.")
    return added


def _results(model: Any, job: tuple[pd.DataFrame, Request]) -> pd.DataFrame:
    values, request = job
    known = {"noise_sd": check_noise(values[request.noise])} if request.noise else {}
    # A model fitted on an array counts the columns, those that it left out too.
    inputs = values.reindex(columns=list(model.encoder_.names))
    predictive = model.predict_distribution(inputs, **known)
    results = [
        predictive.mean,
        predictive.sd,
        *predictive.interval(request.level),
        *(predictive.quantile(level) for level in request.quantiles),
        *(np.clip(1 - predictive.cdf(value), 0, 1) for value in request.thresholds),
        pd.array(np.where(model.unfamiliar(inputs), "yes", "no"), dtype="string[pyarrow]"),
    ]
    return pd.DataFrame(dict(enumerate(results)), values.index).set_axis(request.names, axis=1)
