"""Read a table that has a response."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from kriglet.app.tables.cells import Cells, display_name, open_cells
from kriglet.app.tables.columns import ColumnReader, check_exposure, check_noise, spelled_as
from kriglet.app.tables.labeled import LabeledTable, Provenance
from kriglet.app.tables.leaks import near_copies
from kriglet.app.tables.limits import check_limit
from kriglet.app.tables.names import counted, find_name, listing
from kriglet.app.tables.options import ReadOptions
from kriglet.app.tables.responses import limits_of, typed_responses
from kriglet.app.tables.roles import Roles
from kriglet.encoding.columns import Column
from kriglet.encoding.encoder import Settled
from kriglet.encoding.screening import UNKNOWN_FORM, Screening, looks_measured
from kriglet.encoding.text.kinds import Kind
from kriglet.encoding.text.labels import label_key
from kriglet.estimators.validation import check_groups
from kriglet.runtime import progress
from kriglet.runtime.arrays import Ints
from kriglet.runtime.files import PathLike

_FEW_LEVELS = 12


def read_training(path: PathLike, roles: Roles, options: ReadOptions | None = None) -> LabeledTable:
    """Read a table to learn from, working out what each column holds."""
    options = options or ReadOptions()
    with progress.task("Reading"), open_cells(path, options, [roles.target]) as cells:
        is_named, roles = bool(roles.use), roles.resolved(cells.names)
        reader = ColumnReader(cells, options)
        parts = (roles.target, roles.group, roles.time, roles.noise, roles.exposure)
        text = cells.whole([name for name in cells.names if name in (*roles.use, *parts)])
        typed = typed_responses(text[roles.target], reader)
        codes = {*roles.categorical, *cells.source.categorical}
        kinds: dict[str, Kind] = {
            name: "category" if name in codes else reader.kind_of(text[name][typed.index])
            for name in cells.names
            if name in (*roles.use, roles.time)
        }
        if roles.group:
            kinds.setdefault(roles.group, "category")
        data = _convert(path, cells, reader, text, typed, kinds, roles)
        kept = {*(roles.use if is_named else ()), *filter(None, [roles.time])}
        return _screened(data, reader, kinds, codes, kept)


def read_test(
    path: PathLike, training: LabeledTable, options: ReadOptions | None = None
) -> LabeledTable:
    """Read a table to score on, whose columns hold what those of `training` do."""
    options = options or ReadOptions()
    known = training.reading
    roles = replace(known.roles, group=None, time=None)
    wanted = [roles.target, *roles.use, *filter(None, [roles.noise, roles.exposure])]
    with progress.task("Reading"), open_cells(path, options, wanted) as cells:
        found = [find_name(name, cells.names, "the training table has it") for name in wanted]
        reader = ColumnReader(cells, options, [*known.columns, *known.measured])
        text = cells.whole(found).set_axis(wanted, axis=1)
        kinds = {column.name: column.kind for column in known.columns}
        typed = typed_responses(text[roles.target], reader)
        data = _convert(path, cells, reader, text, typed, kinds, roles)
        return replace(data, reading=replace(data.reading, columns=known.columns))


def _convert(
    path: PathLike,
    cells: Cells,
    reader: ColumnReader,
    text: pd.DataFrame,
    typed: pd.DataFrame,
    kinds: Mapping[str, Kind],
    roles: Roles,
) -> LabeledTable:
    numbers = (roles.target, roles.noise, roles.exposure)
    measured: dict[str, Kind] = {name: "number" for name in numbers if name}
    answered = text.loc[typed.index]
    answered[roles.target] = typed["text"]
    values = reader.convert(answered, {**kinds, **measured})
    # A code for missing is known only once it has been read as a number.
    is_bound = typed["below"] | typed["above"]
    values = values[values[roles.target].notna() | is_bound]
    if values.empty:
        raise ValueError(f"the response, {roles.target!r}, is blank in every row")
    if len(blank := text.index.difference(values.index)):
        reader.note(
            f"Left out {counted(len(blank), 'row')} without a value for {roles.target!r} "
            f"({'the first on ' if len(blank) > 1 else ''}line {blank[0]})."
        )
    y, low, high = limits_of(values[roles.target], typed.loc[values.index], roles, reader)
    values[roles.target] = np.where((y <= low) | (y >= high), np.nan, y)
    reader.refuse_likely_codes(values)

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
    data = LabeledTable(
        values[[name for name in kinds if name in roles.use]],
        y,
        low,
        high,
        groups=_groups(values[roles.group], roles) if roles.group else None,
        times=_moments(values[roles.time]) if roles.time else None,
        noise_sd=check_noise(values[roles.noise]) if roles.noise else None,
        exposure=check_exposure(values[roles.exposure]) if roles.exposure else None,
        reading=reading,
    )
    if data.is_censored:
        reader.note(
            f"Took {counted(int(np.sum(data.side != 0)), 'response')} as censored: "
            f"{np.sum(data.side < 0):,} below a limit and {np.sum(data.side > 0):,} above one."
        )
    return data


def _groups(labels: pd.Series, roles: Roles) -> Ints | None:
    if isinstance(labels.dtype, pd.CategoricalDtype) and roles.group not in roles.categorical:
        labels = labels.map(label_key, na_action="ignore")
    return check_groups(labels, len(labels))


def _moments(times: pd.Series) -> Ints:
    if isinstance(times.dtype, pd.CategoricalDtype):
        raise ValueError(f"--time needs dates or numbers, but {times.name!r} holds categories")
    if times.isna().any():
        raise ValueError(f"line {times.isna().idxmax()} has no {times.name!r}, which --time needs")
    return pd.factorize(times, sort=True)[0]


def _screened(
    data: LabeledTable,
    reader: ColumnReader,
    kinds: Mapping[str, Kind],
    codes: set[str],
    kept: set[str],
) -> LabeledTable:
    """The table without its useless inputs, and with one spelling for each category."""
    known = data.reading
    found = {n: Column.learn(data.X[n], kinds[n], reader.notation(n)) for n in data.X.columns}
    columns, left_out = Screening(data.X, list(found.values()), data.y, codes, kept).inputs()
    inputs = data.X[[column.name for column in columns]].copy()
    for column in columns:
        name, advice = column.name, "leave it out with --drop"
        check_limit("categories", len(column.levels), f"column {name!r}", advice)
        if merged := sorted(set(found[name].levels) - set(column.levels)):
            inputs[name] = spelled_as(column.levels, inputs[name])
            reader.note(
                f"In {name!r}, {listing(merged)} counted as other spellings of a category; "
                "--categorical keeps spellings apart."
            )
        elif name not in codes and len(set(map(label_key, column.levels))) < len(column.levels):
            reader.note(f"In {name!r}, like spellings stay apart, since their responses differ.")

    warnings = near_copies(inputs, data.y, known.roles.target)
    warnings += [
        f"Read {each.name!r} as categories, in no order, since cells such as "
        f"{each.levels[-1][:40]!r} are in no known form of number or date."
        for each in columns
        if each.name not in codes and len(each.levels) > _FEW_LEVELS and looks_measured(each)
    ]
    for name, why in left_out.items():
        advice = "" if why.startswith("blank") else " Naming it in --use keeps it."
        said = warnings if why.startswith(UNKNOWN_FORM) else known.notes
        said.append(f"Left out {name!r}, {why}.{advice}")
    marked = tuple(name for name in known.roles.categorical if name in inputs)
    reading = replace(
        known,
        roles=replace(known.roles, use=tuple(inputs.columns), categorical=marked),
        columns=list(columns),
        left_out=left_out,
        warnings=warnings,
    )
    settled = Settled({column.name: column.notation for column in columns})
    return replace(data, X=settled.mark(inputs), reading=reading)
