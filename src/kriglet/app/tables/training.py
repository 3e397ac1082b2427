"""Read a table that has a response."""

from dataclasses import replace

import numpy as np
import pandas as pd

from kriglet.app.tables.cells import Cells, display_name, open_cells
from kriglet.app.tables.columns import ColumnReader, check_noise
from kriglet.app.tables.labeled import LabeledTable, Provenance
from kriglet.app.tables.leaks import near_copies
from kriglet.app.tables.limits import check_limit
from kriglet.app.tables.names import counted, find_name
from kriglet.app.tables.options import ReadOptions
from kriglet.app.tables.roles import Roles
from kriglet.app.tables.values.blanks import NO_NUMBER
from kriglet.app.tables.values.numbers import Numbers, split_bounds
from kriglet.encoding.columns import Column
from kriglet.encoding.encoder import TableEncoder
from kriglet.estimators.validation import check_groups
from kriglet.runtime import progress
from kriglet.runtime.arrays import Floats, Ints
from kriglet.runtime.files import PathLike


def read_training(path: PathLike, roles: Roles, options: ReadOptions | None = None) -> LabeledTable:
    """Read a table to learn from, working out what each column holds."""
    options = options or ReadOptions()
    with progress.task("Reading"), open_cells(path, options, [roles.target]) as cells:
        roles = roles.resolved(cells.names)
        reader = ColumnReader(options, cells.source.delimiter, cells.notes)
        text = _rows_with_response(cells, reader, roles.target)
        codes = {*roles.categorical, *cells.source.categorical}
        names = [name for name in cells.names if name in (*roles.use, roles.time)]
        columns = [reader.infer(text[name], name in codes) for name in names]
        if roles.group and roles.group not in names:
            columns.append(reader.categories(text[roles.group]))
        data = _convert(path, cells, reader, text, columns, roles)
        return _without_useless_inputs(data)


def read_test(
    path: PathLike, training: LabeledTable, options: ReadOptions | None = None
) -> LabeledTable:
    """Read a table to score on, whose columns hold what those of `training` do."""
    options = options or ReadOptions()
    known = training.reading
    roles = replace(known.roles, group=None, time=None)
    wanted = [roles.target, *roles.use, *filter(None, [roles.noise])]
    with progress.task("Reading"), open_cells(path, options, wanted) as cells:
        found = [find_name(name, cells.names, "the training table has it") for name in wanted]
        reader = ColumnReader(options, cells.source.delimiter, cells.notes, dict(known.units))
        text = _rows_with_response(cells, reader, found[0])[found].set_axis(wanted, axis=1)
        return _convert(path, cells, reader, text, known.columns, roles)


def _rows_with_response(cells: Cells, reader: ColumnReader, target: str) -> pd.DataFrame:
    text = cells.whole()
    responses = reader.filled(text[target], NO_NUMBER)
    if responses.empty:
        raise ValueError(f"the response, {target!r}, is blank in every row")
    if Numbers.scan(split_bounds(responses.iloc[:1000])[0]).share < 0.5:
        raise ValueError(
            f"the response must be a number, but {target!r} holds text "
            f"such as {responses.iloc[0][:60]!r}"
        )
    if len(blank := text.index.difference(responses.index)):
        cells.notes.append(
            f"Left out {counted(len(blank), 'row')} without a value for {target!r} "
            f"({'the first on ' if len(blank) > 1 else ''}line {blank[0]})."
        )
    return text.loc[responses.index].assign(**{target: responses})


def _convert(
    path: PathLike,
    cells: Cells,
    reader: ColumnReader,
    text: pd.DataFrame,
    columns: list[Column],
    roles: Roles,
) -> LabeledTable:
    text[roles.target], below, above = split_bounds(text[roles.target])
    numeric = [Column(name, "number") for name in (roles.target, roles.noise) if name]
    values = reader.convert(text, [*columns, *numeric])
    y = values[roles.target].to_numpy(dtype=float)
    if np.isnan(y).any():
        raise ValueError(
            f"line {text.index[np.isnan(y)][0]}: the response is a sign with no number"
        )

    inputs = [column for column in columns if column.name in roles.use]
    reading = Provenance(
        file=display_name(path),
        description=cells.source.description,
        roles=roles,
        names=cells.names,
        columns=inputs,
        left_out={},
        units=reader.units,
        notes=cells.notes,
        warnings=[],
    )
    data = LabeledTable(
        values[[column.name for column in inputs]],
        y,
        *_limits(y, below.to_numpy(dtype=bool), above.to_numpy(dtype=bool), roles),
        groups=check_groups(values[roles.group], len(y)) if roles.group else None,
        times=_moments(values[roles.time]) if roles.time else None,
        noise_sd=check_noise(values[roles.noise]) if roles.noise else None,
        reading=reading,
    )
    if data.is_censored:
        cells.notes.append(
            f"Took {counted(int(np.sum(data.side != 0)), 'response')} as censored: "
            f"{np.sum(data.side < 0):,} below a limit and {np.sum(data.side > 0):,} above one."
        )
    return data


def _limits(y: Floats, below: np.ndarray, above: np.ndarray, roles: Roles) -> tuple[Floats, Floats]:
    """A bound typed in a cell takes the place of the limits that were given for every row."""
    low = -np.inf if roles.censor_low is None else roles.censor_low
    high = np.inf if roles.censor_high is None else roles.censor_high
    if not low < high:
        raise ValueError("--censor-low must be below --censor-high")
    return np.select([below, above], [y, -np.inf], low), np.select(
        [above, below], [y, np.inf], high
    )


def _moments(times: pd.Series) -> Ints:
    if isinstance(times.dtype, pd.CategoricalDtype):
        raise ValueError(f"--time needs dates or numbers, but {times.name!r} holds categories")
    if times.isna().any():
        raise ValueError(f"line {times.isna().idxmax()} has no {times.name!r}, which --time needs")
    return pd.factorize(times, sort=True)[0]


def _without_useless_inputs(data: LabeledTable) -> LabeledTable:
    known = data.reading
    marked = [name for name in known.roles.categorical if name in data.X]
    encoder = TableEncoder.learn(data.X, marked)
    for column in encoder.columns:
        advice = "leave it out with --drop"
        check_limit("categories", len(column.levels), f"column {column.name!r}", advice)

    kept = [column.name for column in encoder.columns]
    reading = replace(
        known,
        roles=replace(known.roles, use=tuple(kept), categorical=tuple(marked)),
        columns=[column for column in known.columns if column.name in kept],
        left_out=encoder.left_out,
        notes=known.notes
        + [f"Left out {name!r}, {why}." for name, why in encoder.left_out.items()],
        warnings=near_copies(data.X[kept], data.y, known.roles.target),
    )
    return replace(data, X=data.X[kept], reading=reading)
