"""Stream a table through a fitted model, and write the predictions beside its rows."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from kriglet.app.tables.cells import Cells, open_cells
from kriglet.app.tables.columns import ColumnReader, check_exposure, check_noise
from kriglet.app.tables.names import counted, find_name, listing
from kriglet.app.tables.options import ReadOptions
from kriglet.app.tables.writers import open_writer
from kriglet.encoding.columns import Column
from kriglet.encoding.encoder import TableEncoder
from kriglet.encoding.text.labels import loose
from kriglet.runtime import progress
from kriglet.runtime.arrays import Floats, blocks
from kriglet.runtime.files import PathLike
from kriglet.runtime.parallel import distribute

_BLOCK_ROWS = 5_000
# An sd warrants two digits at most. The rest keep sums and differences of predictions sound.
_DIGITS = 5


@dataclass(frozen=True)
class Request:
    """What to add to each row, beyond its prediction and sd.

    Attributes
    ----------
    level : the chance that the interval from `lower` to `upper` holds the response.
    quantiles : levels, each of which gets a column.
    thresholds : values, each of which gets a column with the chance of exceeding it.
    noise : the column that holds each new measurement's known sd.
    reasons : whether to add why each unfamiliar row is so.
    exposure : the column that holds each row's exposure.
    """

    level: float = 0.95
    quantiles: tuple[float, ...] = ()
    thresholds: tuple[float, ...] = ()
    noise: str | None = None
    reasons: bool = False
    exposure: str | None = None

    @property
    def names(self) -> list[str]:
        return [
            *("prediction", "sd", "lower", "upper"),
            *(f"q{level:.15g}" for level in self.quantiles),
            *(f"p_above_{value:.15g}" for value in self.thresholds),
            "unfamiliar",
            *["unfamiliar_reason"] * self.reasons,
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
    for name in (request.noise, request.exposure):
        if name and name not in [column.name for column in columns]:
            columns.append(Column(name, "number"))
    names = [column.name for column in columns]
    rows, reasons = 0, Counter[str]()
    with open_cells(table, options, names if encoder.by_name else (), streamed=True) as cells:
        if request.exposure:
            find_name(request.exposure, cells.names, "the exposure; --exposure names another")
        sources = _sources(cells, encoder, names)
        reader = ColumnReader(cells, options, columns)
        kinds = {column.name: column.kind for column in columns}
        header = cells.header + _added_names(cells, request)
        with open_writer(output, header, [table]) as write, progress.task("Predicting"):
            for chunk in cells.chunks(sources):
                values = reader.convert(chunk[sources].set_axis(names, axis=1), kinds)
                parts = [(values.iloc[part], request) for part in blocks(len(values), _BLOCK_ROWS)]
                results = pd.concat(distribute(_results, model, parts, "These rows"))
                write(
                    pd.concat([chunk, results.iloc[:, : len(request.names)]], axis=1), cells.latest
                )
                rows += len(chunk)
                reasons.update(filter(None, results.iloc[:, -1]))
    if reasons:
        commonest = "; ".join(f"in {count:,}, {why}" for why, count in reasons.most_common(3))
        cells.notes.append(
            f"Marked {reasons.total():,} of {counted(rows, 'row')} as unfamiliar, "
            f"so trust their predictions less: {commonest}{'; …' if len(reasons) > 3 else '.'}"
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
    """A column for each of the request's names; the last holds the reasons, asked for or not."""
    values, request = job
    known = {"noise_sd": check_noise(values[request.noise])} if request.noise else {}
    if request.exposure:
        known["exposure"] = check_exposure(values[request.exposure])
    # A model fitted on an array counts the columns, those that it left out too.
    inputs = values.reindex(columns=list(model.encoder_.names))
    predictive = model.predict_distribution(inputs, **known)
    amounts = [
        predictive.mean,
        predictive.sd,
        *predictive.interval(request.level),
        *(predictive.quantile(level) for level in request.quantiles),
    ]
    # Heavy tails may have no finite sd, and a rare event's interval no width.
    width = amounts[3] - amounts[2]
    spread = np.fmin(amounts[1], np.where(width > 0, width, np.nan))
    chances = [np.clip(1 - predictive.cdf(value), 0, 1) for value in request.thresholds]
    marks, reasons = model.unfamiliar(inputs, return_reason=True)
    results = [
        *(_rounded(amount, spread) for amount in amounts),
        *(_rounded(chance, 1 - chance) for chance in chances),
        pd.array(np.where(marks, "yes", "no"), dtype="string[pyarrow]"),
        pd.array(reasons, dtype="string[pyarrow]"),
    ]
    return pd.DataFrame(dict(enumerate(results)), values.index)


def _rounded(values: Floats, scale: Floats) -> Floats:
    """Each value to the leading digits of its `scale`, or to its own if it is the smaller."""
    with np.errstate(all="ignore"):
        size = np.fmax(np.fmin(scale, np.abs(values)), 1e-10 * np.abs(values))
        places = _DIGITS - 1 - np.floor(np.log10(size))
    places = np.nan_to_num(places, posinf=0, neginf=0).astype(int)
    return np.array(list(map(round, values.tolist(), places.tolist())))
