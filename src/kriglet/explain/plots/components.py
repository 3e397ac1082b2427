"""One series' components, past and forecast, a panel for each."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.dates import DateFormatter, DayLocator
from matplotlib.figure import Figure

from kriglet.explain.components import TREND, component_table, seasons_of
from kriglet.explain.plots.canvas import BLUE, GREY, label, mark_response, mark_values, panels
from kriglet.explain.plots.fan import Future, chosen_series, series_title
from kriglet.runtime.arrays import spread_sample

_WIDTH, _PANEL_INCHES = 9.0, 1.75
_MOST_POINTS = 4_000
# A season is drawn over all the rows, unless they hold more cycles than the eye can follow.
_MOST_CYCLES, _SHOWN_CYCLES = 30, 3


def components_chart(
    model: Any, periods: int | pd.DataFrame, series: Any, response: str, exposure: Any, ax: Any
) -> Figure:
    future, data = Future.of(model, periods, exposure), model.model_.data
    chosen = chosen_series(model, future.codes, series, 1)
    if len(chosen) > 1:
        raise ValueError(f"components are drawn for one series, and {len(chosen)} were named")
    time, future = model.axes_.time, future.of_series(chosen[0])
    column = model.encoder_.columns[time]
    own = np.flatnonzero(model.axes_.series_of(data.matrix) == chosen[0])
    own = own[np.argsort(data.matrix[own, time])]
    # The latest rows are all kept, to show the short seasons.
    own = np.r_[
        own[:-_MOST_POINTS][spread_sample(len(own[:-_MOST_POINTS]), _MOST_POINTS)],
        own[-_MOST_POINTS:],
    ]

    past, is_date = data.take(own).as_rows(), column.kind == "date"
    tables = [component_table(model.model_, past, is_date)] if len(own) else []
    table = pd.concat([*tables, model.components(future.table, future.exposures)])
    times = np.r_[data.matrix[own, time], future.times]
    order, seasons = np.argsort(times, kind="stable"), seasons_of(model.model_, is_date)
    table, times = table.iloc[order], times[order]

    inches = _WIDTH, _PANEL_INCHES * table.shape[1] + 1
    figure, all_axes = panels(table.shape[1], 1, ax, inches)
    end = np.nanmax(data.matrix[own, time], initial=-np.inf)
    for axes, (name, values) in zip(all_axes, table.items(), strict=True):
        period, is_shown = seasons.get(str(name), np.inf), ~np.isnan(times)
        if times[is_shown][-1] - times[0] > _MOST_CYCLES * period:
            is_shown = times >= times[is_shown][-1] - _SHOWN_CYCLES * period
        moments = column.decode(times[is_shown])
        if name == TREND:
            axes.plot(
                column.decode(data.matrix[own, time]), data.y[own], ".", color="#b9c0ca", ms=3
            )
            mark_response(axes.yaxis, response, model.response_kind_)
        else:
            axes.axhline(0, color=GREY, linewidth=0.8)
        axes.plot(moments, values[is_shown], color=BLUE, linewidth=1.3)
        if len(ahead := moments[times[is_shown] > end]):
            axes.axvspan(np.min(ahead), np.max(ahead), color="#dbe6f3", zorder=0, linewidth=0)
        mark_values(axes, pd.Series(moments))
        if name == "weekly" and not is_shown.all():
            zone = pd.Series(moments).dt.tz
            axes.xaxis.set_major_locator(DayLocator(tz=zone))
            axes.xaxis.set_major_formatter(DateFormatter("%a", zone))
        axes.set_title(str(name), fontsize="medium", loc="left")
    if not is_date:
        all_axes[-1].set_xlabel(label(column.name))
    all_axes[0].set_title(
        series_title(model, future.table), fontsize="medium", loc="right", color=GREY
    )
    return figure
