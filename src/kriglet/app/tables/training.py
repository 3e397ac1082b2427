"""Read a table that has responses, as a labeled table for each."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd

from kriglet.app.phrases import counted
from kriglet.app.tables.cells import Cells, display_name, open_cells
from kriglet.app.tables.columns import ColumnReader
from kriglet.app.tables.inputs import screened
from kriglet.app.tables.labeled import LabeledTable, Provenance
from kriglet.app.tables.labels import with_found_labels, with_labels_as_numbers
from kriglet.app.tables.names import find_name
from kriglet.app.tables.options import ReadOptions
from kriglet.app.tables.per_row import check_exposure, check_noise, check_weight
from kriglet.app.tables.roles import Roles
from kriglet.encoding.columns import Column
from kriglet.encoding.responses import typed_responses, with_limits
from kriglet.encoding.text.kinds import Kind
from kriglet.encoding.text.labels import label_key
from kriglet.runtime import progress
from kriglet.runtime.arrays import Ints
from kriglet.runtime.files import PathLike
from kriglet.runtime.rows import group_codes

# For each response, its cells as `typed_responses` gives them.
_Typed = Mapping[str, pd.DataFrame]

_TO_SCORE = "it is needed to score the model"


def read_training(
    path: PathLike, roles: Roles, options: ReadOptions | None = None
) -> list[LabeledTable]:
    """Read a table to learn from, working out what each column holds."""
    options = options or ReadOptions()
    expected = [name for each in roles.targets for name in (each, *each.split(","))]
    with progress.task("Reading"), open_cells(path, options, expected, roles.target) as cells:
        if cells.wide and "time" not in roles.unsought:
            roles = replace(roles, time=roles.time or cells.wide.time)
        is_named, roles = bool(roles.use), roles.resolved(cells.names)
        reader = ColumnReader(cells, options)
        parts = (*roles.targets, roles.group, roles.time, *roles.per_row)
        text = cells.whole([name for name in cells.names if name in (*roles.use, *parts)])
        text = _with_weight(text, roles, reader)
        roles = with_found_labels(roles, text, reader)
        text = with_labels_as_numbers(text, roles, reader)
        typed = {target: typed_responses(text[target], reader) for target in roles.targets}
        codes, answered = {*roles.categorical, *cells.source.categorical}, _lines(typed)
        stated: dict[str | None, Kind] = dict.fromkeys(roles.coordinates, "number")
        stated |= dict.fromkeys([*codes, *roles.series], "category")
        kinds = {
            name: stated.get(name) or reader.kind_of(text[name][answered])
            for name in cells.names
            if name in (*roles.use, roles.time)
        }
        is_open = roles.time in roles.use and not roles.series and "series" not in roles.unsought
        if cells.wide and roles.time == cells.wide.time and is_open:
            labels = [name for name in cells.wide.labels if kinds.get(name) == "category"]
            roles = replace(roles, series=cells.wide.series(text, labels))
        if roles.group:
            kinds.setdefault(roles.group, "category")
        tables = _convert(path, cells, reader, text, typed, kinds, roles)
        kept = {*(roles.use if is_named else ()), *roles.axes}
        return screened(tables, reader, kinds, codes, kept)


def read_test(
    path: PathLike, training: LabeledTable, options: ReadOptions | None = None
) -> list[LabeledTable]:
    """Read a table to score on, whose columns hold what those of `training` do."""
    known = training.reading
    roles = replace(known.roles, group=None, time=None)
    return read_as_known(path, roles, known.columns, known.measured, options or ReadOptions())


def read_as_known(
    path: PathLike,
    roles: Roles,
    columns: list[Column],
    measured: Sequence[Column],
    options: ReadOptions,
    positions: Sequence[str] = (),
) -> list[LabeledTable]:
    """Read the responses and the `columns`, whose kinds are known.

    A model that was fitted on an array has `positions`: its names for the file's other columns.
    """
    wanted = list(dict.fromkeys([*roles.targets, *roles.use, *roles.per_row]))
    expected = [name for name in wanted if name not in positions]
    with progress.task("Reading"), open_cells(path, options, expected, roles.target) as cells:
        found = {name: find_name(name, cells.names, _TO_SCORE) for name in expected}
        others = [name for name in cells.names if name not in found.values()]
        if len(others) != len(positions):
            others = [find_name(name, cells.names, _TO_SCORE) for name in positions]
        found |= zip(positions, others, strict=True)
        reader = ColumnReader(cells, options, [*columns, *measured])
        text = cells.whole([found[name] for name in wanted]).set_axis(wanted, axis=1)
        text = _with_weight(text, roles, reader)
        kinds = {column.name: column.kind for column in columns}
        text = with_labels_as_numbers(text, roles, reader)
        typed = {target: typed_responses(text[target], reader) for target in roles.targets}
        tables = _convert(path, cells, reader, text, typed, kinds, roles)
        return [replace(t, reading=replace(t.reading, columns=columns)) for t in tables]


def _with_weight(text: pd.DataFrame, roles: Roles, reader: ColumnReader) -> pd.DataFrame:
    """The rows whose weight is not zero. Nothing else in the others is read."""
    if roles.weight is None:
        return text
    is_zero = reader.convert(text, {roles.weight: "number"})[roles.weight] == 0
    if not is_zero.any():
        return text
    if is_zero.all():
        raise ValueError(f"the weight, {roles.weight!r}, is 0 in every row")
    lines = text.index[is_zero]
    reader.note(f"Left out {counted(len(lines), 'row')} whose {roles.weight!r} is 0 {_at(lines)}.")
    return text[~is_zero]


def _at(lines: pd.Index) -> str:
    return f"({'the first on ' if len(lines) > 1 else ''}line {lines[0]})"


def _convert(
    path: PathLike,
    cells: Cells,
    reader: ColumnReader,
    text: pd.DataFrame,
    typed: _Typed,
    kinds: Mapping[str, Kind],
    roles: Roles,
) -> list[LabeledTable]:
    measured: dict[str, Kind] = dict.fromkeys([*roles.targets, *roles.per_row], "number")
    answered = text.loc[_lines(typed)]
    for target, own in typed.items():
        answered[target] = own["text"].reindex(answered.index, fill_value="")
    values = reader.convert(answered, {**kinds, **measured})
    responses = {t: _response(values[t], typed[t], text.index, roles, reader) for t in typed}
    values = values.loc[_lines(responses)]
    for target, own in responses.items():
        values[target] = own["y"].where((own["low"] < own["y"]) & (own["y"] < own["high"]))
    reader.refuse_likely_codes(values)
    for name in roles.axes:
        if values[name].isna().all():
            raise ValueError(f"{name!r} is blank in every row, and so cannot say when or where")

    reading = Provenance(
        file=display_name(path),
        description=cells.source.description,
        roles=roles,
        names=cells.names,
        columns=[],
        measured=[Column(name, "number", notation=reader.notation(name)) for name in measured],
        left_out={},
        notes=cells.notes,
        warnings=[],
    )
    groups = _groups(values[roles.group], roles) if roles.group else None
    times = _moments(values[roles.time]) if roles.time else None
    noise_sd = check_noise(values[roles.noise]) if roles.noise else None
    exposure = check_exposure(values[roles.exposure]) if roles.exposure else None
    weight = check_weight(values[roles.weight]) if roles.weight else None
    inputs, tables = values[[name for name in kinds if name in roles.use]], []
    for target, own in responses.items():
        others = tuple(name for name in roles.targets if name != target)
        known = replace(reading, roles=replace(roles, target=target, other_targets=others))
        y, low, high = own.reindex(values.index).to_numpy().T
        whole = LabeledTable(inputs, y, low, high, groups, times, noise_sd, exposure, weight, known)
        tables.append(data := whole.take(np.flatnonzero(~np.isnan(y))))
        if data.is_censored:
            reader.note(_censoring_note(data))
    return tables


def _response(
    values: pd.Series, typed: pd.DataFrame, lines: pd.Index, roles: Roles, reader: ColumnReader
) -> pd.DataFrame:
    """The response, `y`, and its limits, `low` and `high`, on those of the `lines` that have it."""
    # A code for missing is known only once it has been read as a number.
    typed = typed[values[typed.index].notna() | typed["below"] | typed["above"]]
    if typed.empty:
        raise ValueError(f"the response, {values.name!r}, is blank in every row")
    if len(blank := lines.difference(typed.index)):
        rows, where = counted(len(blank), "row"), _at(blank)
        reader.note(
            f"{values.name!r} has no value in {rows} {where}."
            if roles.other_targets
            else f"Left out {rows} without a value for {values.name!r} {where}."
        )
    low = -np.inf if roles.censor_low is None else roles.censor_low
    high = np.inf if roles.censor_high is None else roles.censor_high
    if not low < high:
        raise ValueError("--censor-low must be below --censor-high")
    return with_limits(values[typed.index], typed, low, high, reader)


def _censoring_note(data: LabeledTable) -> str:
    roles, below, above = data.reading.roles, np.sum(data.side < 0), np.sum(data.side > 0)
    whose = f" of {roles.target!r}" if roles.other_targets else ""
    return (
        f"Took {counted(int(below + above), 'response')}{whose} as censored: "
        f"{below:,} below a limit and {above:,} above one."
    )


def _lines(by_response: Mapping[str, pd.DataFrame]) -> pd.Index:
    """Those that have any response."""
    return reduce(pd.Index.union, (each.index for each in by_response.values()))


def _groups(labels: pd.Series, roles: Roles) -> Ints | None:
    if isinstance(labels.dtype, pd.CategoricalDtype) and roles.group not in roles.categorical:
        labels = labels.map(label_key, na_action="ignore")
    return group_codes(labels)


def _moments(times: pd.Series) -> np.ndarray:
    if isinstance(times.dtype, pd.CategoricalDtype):
        example = "".join(f", such as {label[:40]!r}" for label in times.cat.categories[:1])
        raise ValueError(
            f"--time needs dates or numbers, but {times.name!r} holds categories{example}"
        )
    if times.isna().any():
        raise ValueError(f"line {times.isna().idxmax()} has no {times.name!r}, which --time needs")
    has_zone = isinstance(times.dtype, pd.DatetimeTZDtype)
    return (times.dt.tz_convert(None) if has_zone else times).to_numpy()
