"""The fan chart: a series' latest rows, and its forecast."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from kriglet.encoding.columns import Column, as_label
from kriglet.explain.plots.canvas import BLUE, GREY, INK, label, mark_response, mark_values, panels
from kriglet.runtime.arrays import Floats, Ints, spread_sample

_LEVELS = {0.95: "#dbe6f3", 0.8: "#b7cde7", 0.5: "#8cb0d9"}
_MOST_PANELS, _MOST_ASKED = 9, 60
_ALONE_INCHES, _PANEL_INCHES = (9.0, 3.8), (3.7, 2.5)
# The past is shown for so many times the forecast's length, and for no fewer moments than this.
_PAST_LENGTHS, _FEWEST_MOMENTS = 4, 60
_MOST_POINTS = 4_000


class Future(NamedTuple):
    """The rows to forecast, with their times, their series and, if the model has one, exposures."""

    table: pd.DataFrame
    times: Floats
    codes: Ints
    exposures: Floats | None

    @classmethod
    def of(cls, model: Any, periods: int | pd.DataFrame, exposure: Any) -> "Future":
        table = periods if isinstance(periods, pd.DataFrame) else model.future(periods)
        model.axes_.require_time()
        output, name = model.outputs_.first, model.exposure_name_
        if exposure is None and model.exposure_ is not None:
            exposure = table[name] if name in table else output.usual_exposures(table)
        rows = output.rows(table, exposure=exposure)
        exposures = None if exposure is None else rows.exposure * model.exposure_
        times, codes = rows.matrix[:, model.axes_.time], model.axes_.series_of(rows.matrix)
        if np.isnan(times).all():
            raise ValueError("no row has a time to draw it at")
        return cls(table, times, codes, exposures).take(np.flatnonzero(~np.isnan(times)))

    def of_series(self, code: int) -> "Future":
        """In order of time."""
        own = np.flatnonzero(self.codes == code)
        return self.take(own[np.argsort(self.times[own], kind="stable")])

    def take(self, rows: Ints) -> "Future":
        exposures = None if self.exposures is None else self.exposures[rows]
        return Future(self.table.iloc[rows], self.times[rows], self.codes[rows], exposures)


def fan_chart(
    models: Mapping[str, Any], periods: int | pd.DataFrame, series: Any, exposure: Any, ax: Any
) -> Figure:
    """A panel for each of the fitted models, which are named by response, and each series shown."""
    shown, left_off, most = [], 0, _MOST_PANELS if ax is None else np.size(ax)
    for response, model in models.items():
        future = Future.of(model, periods, exposure)
        chosen = chosen_series(model, future.codes, series, max(most // len(models), 1))
        shown += [(model, response, future.of_series(code)) for code in chosen]
        left_off = len(np.unique(future.codes)) - len(chosen) if series is None else 0

    across = 2 if len(shown) == 4 else min(len(shown), 3)
    width, height = _ALONE_INCHES if len(shown) == 1 else _PANEL_INCHES
    inches = width * across, height * -(-len(shown) // across) + 0.4
    figure, all_axes = panels(len(shown), across, ax, inches)
    for at, (axes, (model, response, future)) in enumerate(zip(all_axes, shown, strict=True)):
        _fan(axes, model, future)
        mark_response(axes.yaxis, response, model.response_kind_)
        if len(models) == 1 and ax is None and at % across:
            axes.set_ylabel("")
    handles, names = all_axes[0].get_legend_handles_labels()
    if ax is not None:  # the rest of the figure is the user's
        all_axes[0].legend(handles[::-1], names[::-1], frameon=False, fontsize="small")
        return figure
    figure.legend(handles[::-1], names[::-1], frameon=False, ncols=5, loc="outside lower center")
    if left_off:
        title = f"the {len(chosen)} largest of {len(chosen) + left_off:,} series"
        figure.suptitle(title, fontsize="medium", color=GREY)
    return figure


def series_title(model: Any, rows: pd.DataFrame) -> str:
    """The labels of the first row's series, if the model has several."""
    cells = {each.name: as_label(rows[each.name].iloc[0]) for each in _labels(model).values()}
    # A number says nothing without its column's name.
    title = ", ".join(f"{n} {c}" if c.isdigit() else c or "(blank)" for n, c in cells.items())
    return label(title, 30)


def _series_codes(model: Any, future: pd.DataFrame) -> Ints:
    """The series of each row, from its labels alone."""
    matrix = np.zeros((len(future), len(model.encoder_.columns)))
    for at, column in _labels(model).items():
        matrix[:, at] = column.encode(future[column.name])
    return model.axes_.series_of(matrix)


def _labels(model: Any) -> dict[int, Column]:
    return {at: model.encoder_.columns[at] for at in model.axes_.labels}


def chosen_series(model: Any, codes: Ints, series: Any, most: int) -> Ints:
    """The codes of the series that were asked for, or else of the largest."""
    if series is None:
        data = model.model_.data
        sizes = pd.Series(abs(data.y)).groupby(model.axes_.series_of(data.matrix)).mean()
        present = pd.unique(codes)
        return present[np.isin(present, sizes.reindex(present).fillna(0).nlargest(most).index)]
    if model.axes_.series is None:
        raise ValueError("this model has one series; fit it with series=COLUMN")
    names = [column.name for column in _labels(model).values()]
    if len(names) == 1:
        labels = pd.Series(series).tolist()
    else:
        labels = [series] if isinstance(series, tuple | str) else list(series)
        if any(np.shape(each) != (len(names),) for each in labels):
            raise ValueError(f"name each series by a tuple of its {' and '.join(map(repr, names))}")
    if not 0 < len(labels) <= _MOST_ASKED:
        raise ValueError(f"series must name from 1 to {_MOST_ASKED}, not {len(labels):,}")
    chosen = _series_codes(model, pd.DataFrame(labels, columns=names))
    if len(unknown := np.flatnonzero(~np.isin(chosen, codes))):
        where = " and ".join(map(repr, names))
        raise ValueError(f"there is no series {labels[unknown[0]]!r} in {where} to forecast")
    return chosen


def _fan(axes: Axes, model: Any, future: Future) -> None:
    column, data = model.encoder_.columns[model.axes_.time], model.model_.data
    ahead, is_binary = future.times, model.response_kind_ == "binary"
    said = model.predict_distribution(
        future.table, include_noise=not is_binary, exposure=future.exposures
    )
    times = column.decode(ahead)
    for level, color in _LEVELS.items():
        if len(ahead) > 1:
            axes.fill_between(times, *said.interval(level), color=color, lw=0, label=f"{level:.0%}")
        else:
            axes.vlines(times, *said.interval(level), color=color, lw=8, label=f"{level:.0%}")
    axes.plot(times, said.mean, "-" if len(ahead) > 1 else "o", color=BLUE, label="forecast")

    own = np.flatnonzero(model.axes_.series_of(data.matrix) == future.codes[0])
    past = data.matrix[own, model.axes_.time]
    recent = _recent(past, ahead)
    is_line = len(np.unique(past[recent])) == len(recent) and not is_binary
    moments, values = column.decode(past[recent]), data.y[own[recent]]
    axes.plot(moments, values, "-" if is_line else ".", color=INK, lw=1, ms=3, label="data")
    mark_values(axes, pd.Series(times))
    if column.kind != "date":
        axes.set_xlabel(label(column.name))
    if title := series_title(model, future.table):
        axes.set_title(title, fontsize="medium", loc="left")


def _recent(past: Floats, ahead: Floats) -> Ints:
    """The positions of the times to show, in order."""
    moments = np.unique(past[~np.isnan(past)])[-_FEWEST_MOMENTS:]
    start = np.min(moments, initial=ahead[0] - _PAST_LENGTHS * np.ptp(ahead))
    recent = np.flatnonzero(past >= start)
    recent = recent[spread_sample(len(recent), _MOST_POINTS)]
    return recent[np.argsort(past[recent])]
