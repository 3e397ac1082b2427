"""Which rows each model learns from, and on which it is scored."""

import re
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np
import pandas as pd

from kriglet.app.models.catalog import Settings
from kriglet.app.models.fitting import domain_of
from kriglet.app.phrases import counted
from kriglet.app.tables.labeled import LabeledTable
from kriglet.encoding.encoder import Settled, TableEncoder
from kriglet.encoding.find_axes import find_axes
from kriglet.evaluation.origins import ORIGINS, Origins
from kriglet.runtime.arrays import Ints, spread_sample
from kriglet.runtime.rows import label_rows, shuffled_folds, splits

FOLDS = 5
FEWEST_ROWS = 6
# Unless the user sets the folds, scoring stops at the fold that reaches this many rows.
ENOUGH_ROWS = 1_000
MOST_ROWS_A_FOLD = 20_000
# Errors close in time are alike, so standard errors count stretches of time and not rows.
_STRETCHES = 40
_TIME_NAME = re.compile(r"(^|[\W_])(date|year|month|week|day|timestamp)$", re.IGNORECASE)


@dataclass(frozen=True)
class Validation:
    """Pairs of row positions, in `training` to learn from and in `testing` to score on.

    Attributes
    ----------
    clusters : for each row of `testing`, a code shared by rows whose errors are not independent.
    description : all this in words.
    forecasts : in a backtest, each row's `time`, `origin` and `step`, by its line.
    """

    training: LabeledTable
    testing: LabeledTable
    folds: list[tuple[Ints, Ints]]
    clusters: Ints
    description: str
    warnings: list[str] = field(default_factory=list)
    forecasts: pd.DataFrame | None = None

    @property
    def scored(self) -> Ints:
        """The positions of the scored rows, fold after fold."""
        return np.concatenate([test for _, test in self.folds])

    @property
    def notes(self) -> list[str]:
        """What was skipped or assumed in reading the tables."""
        test_notes = [] if self.testing is self.training else self.testing.reading.notes
        return self.training.reading.notes + [f"Test table: {note}" for note in test_notes]


def on_test_table(data: LabeledTable, test: LabeledTable) -> Validation:
    """Learn from one table and score on another."""
    _check_rows(data)
    rows = np.arange(len(test))
    description = f"Scored on the {counted(len(test), 'row')} of the test table."
    copies = _copies(data, test)
    repeats = np.isin(copies[len(data) :], copies[: len(data)]).sum()
    warnings = []
    if repeats and _inputs_mostly_differ(data):
        warnings.append(
            f"{repeats:,} of the {len(test):,} test rows are also training rows, "
            "which flatters the models that can remember them."
        )
    return Validation(data, test, [(np.arange(len(data)), rows)], rows, description, warnings)


def with_found_axes(data: LabeledTable, settings: Settings, may_order: bool) -> LabeledTable:
    """With the default model's time and series named, so that all models and folds share them.

    That model is judged on its future, so its time orders the rows too, if it `may_order` them and
    every row has one. On a map with depth it holds out whole cores, so those become the groups.
    """
    domain = domain_of(data, settings)
    axes, names = domain.axes, domain.encoder.in_use
    cores = axes.cores_of(domain.matrix)
    if data.groups is None and cores is not None and cores.any():
        data = replace(data, groups=cores)
    if axes.time is None:
        return data
    time, series = names[axes.time], tuple(names[at] for at in axes.labels)
    if data.reading.roles.time:
        return data.with_roles(series=series)
    if not may_order or data.X[time].hasnans:
        return data
    times = pd.to_datetime(data.X[time], utc=True).dt.tz_convert(None).to_numpy()
    return replace(data.with_roles(time=time, series=series, is_time_assumed=True), times=times)


def cross_validation(data: LabeledTable, folds: int | None = None) -> Validation:
    """Hold out shuffled rows, whole groups or later rows, as the dataset's roles ask."""
    _check_rows(data)
    roles, count = data.reading.roles, folds or FOLDS
    warnings = []
    if data.times is not None:
        pairs = _forward_splits(np.unique(data.times, return_inverse=True)[1], count)
        clusters = _stretches(data.times)
        manner = f"each predicted from the rows with an earlier {roles.time!r}"
        if roles.is_time_assumed:
            manner += ", since a dated table is usually asked about its future"
            manner += " (--time none shuffles the rows instead)"
    else:
        clusters, manner = _units(data)
        pairs = splits(shuffled_folds(clusters, count, np.random.default_rng(0)))
        if "time" not in roles.unsought and (dates := _dated_columns(data)):
            warnings.append(
                "The rows are dated, and shuffling lets the models learn from the future. "
                f"To judge a forecast, use --time {dates[0]!r}."
            )

    chosen = pairs if folds else _enough_of(pairs)
    rows = sum(len(test) for _, test in chosen)
    extent = counted(len(pairs), "fold")
    if len(chosen) < len(pairs):
        extent = f"{len(chosen)} of {extent} (enough for a table this large; --folds runs all)"
    description = f"Scored on {counted(rows, 'held-out row')} in {extent}, {manner}."
    return Validation(data, data, chosen, clusters, description, warnings)


def rolling_origin(data: LabeledTable, horizon: int, count: int | None = None) -> Validation:
    """Forecast each of the table's last horizons from the rows before it."""
    _check_rows(data)
    roles = data.reading.roles
    if data.times is None or roles.time is None:
        raise ValueError("--horizon needs a time in every row; name its column with --time")
    keys = data.X[list(roles.series)].copy()
    keys[roles.time] = data.X.get(roles.time, data.times)
    encoder = TableEncoder.learn(Settled({}).mark(keys), list(roles.series))
    matrix = encoder.encode(keys)
    axes = find_axes(encoder, matrix, roles.time, roles.series or None, None, None)
    cuts = Origins.of(encoder.columns, axes, matrix, horizon, count or ORIGINS)
    forecasts = cuts.rows.set_axis(data.X.index)
    rows = sum(len(test) for _, test in cuts.folds)
    description = (
        f"Scored on {counted(rows, 'held-out row')}, in forecasts {counted(horizon, 'period')} "
        f"ahead from {counted(len(cuts.folds), 'origin')} in {roles.time!r}."
    )
    if set(data.X) - set(roles.axes):
        description += " The other inputs count as known in advance."
    return Validation(data, data, cuts.folds, _stretches(data.times), description, [], forecasts)


def _stretches(times: np.ndarray) -> Ints:
    moments = np.unique(times, return_inverse=True)[1]
    return moments * _STRETCHES // (moments.max() + 1)


def _check_rows(data: LabeledTable) -> None:
    if len(data) < FEWEST_ROWS:
        raise ValueError(
            f"comparing models takes at least {FEWEST_ROWS} rows with a response, "
            f"and {data.reading.file} has {len(data)}"
        )


def _dated_columns(data: LabeledTable) -> list[str]:
    """The dates among the inputs, and any rising number that is named like one."""
    return [
        str(name)
        for name, cells in data.X.items()
        if pd.api.types.is_datetime64_any_dtype(cells)
        or (_TIME_NAME.search(str(name)) and cells.dtype == float and _is_rising(cells))
    ]


def _is_rising(cells: pd.Series) -> bool:
    return cells.is_monotonic_increasing and cells.iloc[0] < cells.iloc[-1]


def _units(data: LabeledTable) -> tuple[Ints, str]:
    """A code for each set of rows that is held out as one, and how to say so."""
    if data.groups is not None:
        if np.ptp(data.groups) == 0:
            raise ValueError("--group needs at least two groups, so that one can be held out")
        if group := data.reading.roles.group:
            return data.groups, f"keeping rows with the same {group!r} together"
        return data.groups, "keeping all the depths at a place together"
    copies = _copies(data)
    if copies.max() + 1 < len(data) and _inputs_mostly_differ(data):
        return copies, "shuffled, keeping copies of a row together"
    return np.arange(len(data)), "shuffled"


def _copies(*tables: LabeledTable) -> Ints:
    """A label for each row of the tables in turn, shared by rows equal in inputs and response."""
    inputs = pd.concat(table.X for table in tables)
    codes = [pd.factorize(cells)[0] for _, cells in inputs.items()]
    return label_rows(np.column_stack([*codes, np.concatenate([table.y for table in tables])]))


def _inputs_mostly_differ(data: LabeledTable) -> bool:
    """If they do not, equal rows arise by chance, and will in new data too."""
    return bool(data.X.duplicated().mean() < 0.5)


def _forward_splits(times: Ints, count: int) -> list[tuple[Ints, Ints]]:
    """The later half of the moments, in consecutive stretches, the latest first."""
    moments = times.max() + 1
    if moments < 2:
        raise ValueError("--time needs at least two different moments")
    count = min(count, moments // 2)
    edges = np.linspace(moments, moments - moments // 2, count + 1).round()
    return [
        (np.flatnonzero(times < start), np.flatnonzero((start <= times) & (times < end)))
        for end, start in pairwise(edges)
    ]


def _enough_of(pairs: list[tuple[Ints, Ints]]) -> list[tuple[Ints, Ints]]:
    reached = np.cumsum([len(test) for _, test in pairs])
    needed = pairs[: np.searchsorted(reached, ENOUGH_ROWS) + 1]
    return [(train, test[spread_sample(len(test), MOST_ROWS_A_FOLD)]) for train, test in needed]
